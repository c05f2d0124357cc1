package dl4jdataset;

/** Makes the encoders of one side of a recipe, and tells them what they need to know of the rest of it. */
final class EncoderCatalog {
    final boolean isLabel;
    final RecipeOptions options;
    final TokenFiles files;

    EncoderCatalog(boolean isLabel, RecipeOptions options, TokenFiles files) {
        this.isLabel = isLabel;
        this.options = options;
        this.files = files;
    }

    Encoder encoderOf(Object entry) {
        RecipeSettings settings = new RecipeSettings(entry);
        settings.add(settings.take("learnt"));
        settings.take("fitted_with"); // a network is served with what was learnt, whatever was edited since
        Refusals.require(settings.has("column"), "an entry has no column");
        SourceColumn column = options.source.column(settings.take("column"), settings.names("na"));
        try {
            String kind = String.valueOf(settings.text("encoder"));
            switch (kind) {
                case "Number": return new NumberEncoder(column, settings, this);
                case "Category": return new CategoryEncoder(column, settings, this);
                case "Classes": return new ClassesEncoder(column, settings);
                case "Tags": return new TagsEncoder(column, settings);
                case "Time": return new TimeEncoder(column, settings);
                case "Ids": return new IdsEncoder(column, settings, this);
                case "Text":
                    return settings.flag("by_word")
                            ? new WordEncoder(column, settings, this) : new TextEncoder(column, settings, this);
                case "Image": return new ImageEncoder(column, settings, this);
                case "Array": return new ArrayEncoder(column, settings, this);
                default: throw Refusals.of("this Java library has no encoder " + Refusals.quoted(kind)
                        + Refusals.UPGRADE);
            }
        } catch (IllegalArgumentException problem) {
            throw new IllegalArgumentException(column + ": " + problem.getMessage(), problem);
        }
    }
}
