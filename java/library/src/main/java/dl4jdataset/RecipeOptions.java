package dl4jdataset;

/** The settings of a recipe that hold for all its inputs and outputs: how rows are grouped, and how arrays are made. */
final class RecipeOptions {
    /** Where the labels lie when they have other steps than the features. */
    enum Alignment { START, END }

    final SourceFormat source;
    final TrainingRanges ranges;
    final SourceColumn id;
    /** Of the column that sorts steps, or null. */
    final TimeReader time;
    /** Of a second column, whose clock or hours are added to those times; or null. */
    final TimeReader timeOfDay;
    final SourceColumn metadata;
    /** The column of 0 and 1 that says which steps of lists are real, or null. */
    final SourceColumn attentionMask;
    /** The most steps of a sequence, or 0. */
    final int maxLength;
    /** Whether a longer sequence loses its start, and not its end. */
    final boolean losesStart;
    /** 0 without windows. */
    final int window;
    final int stride;
    final WindowOptions windows;
    final boolean listsAreSteps;
    final boolean channelsLast;
    /** Null if the labels have the steps of the features. */
    final Alignment alignLabels;
    /** Whether the recipe has a policy for gaps. Without one, some encoders fill them and warn. */
    final boolean namesPolicy;
    final GapPolicy missing;
    final GapPolicy missingLabels;
    final ValueType type;

    RecipeOptions(RecipeSettings file) {
        source = new SourceFormat(file.object("source"));
        ranges = new TrainingRanges(file.list("profile"));
        id = source.column(file.take("id"));
        SourceColumn ofTimes = source.column(file.take("time"));
        time = ofTimes == null ? null : new TimeReader(ofTimes, null);
        SourceColumn ofHours = source.column(file.take("time_of_day"));
        timeOfDay = ofHours == null ? null : new TimeReader(ofHours, null);
        Refusals.require(timeOfDay == null || time != null, "time_of_day needs a column of dates");
        metadata = source.column(file.take("metadata"));
        attentionMask = source.column(file.take("attention_mask"));
        maxLength = file.whole("max_length", 1, 0);
        losesStart = file.is("truncate", "start", "end");
        window = file.whole("window", 1, 0);
        stride = file.whole("stride", 1, 1);
        windows = new WindowOptions(file, window, time != null);
        listsAreSteps = file.is("lists", "steps", "columns");
        channelsLast = file.is("layout", "NWC", "NCW");
        alignLabels = file.choice("align_labels", Alignment.class, null);
        namesPolicy = file.has("missing");
        missing = file.choice("missing", GapPolicy.class, GapPolicy.ERROR);
        GapPolicy ofLabels = file.choice("missing_labels", GapPolicy.class, missing);
        boolean insertsSteps = windows.gaps == WindowOptions.Gaps.FILL; // which are never targets
        missingLabels = insertsSteps && ofLabels == GapPolicy.ERROR ? GapPolicy.DROP : ofLabels;
        type = file.choice("dtype", ValueType.class, ValueType.FLOAT32);
        Refusals.require(maxLength == 0 || window == 0, "max_length is for whole sequences");
        Refusals.require(window == 0 || !listsAreSteps, "a window does not apply to lists of steps");
    }

    /** Whether several rows may be the steps of one example. */
    boolean groupsRows() {
        return id != null || window > 0 || listsAreSteps;
    }
}
