package dl4jdataset;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;

/** Any number of names, with a channel for each. */
final class TagsEncoder extends Encoder {
    private final List<String> names;
    private final NameList known;
    private final Pattern separator;
    private final boolean refusesUnseen;

    TagsEncoder(SourceColumn column, RecipeSettings settings) {
        super(column);
        names = Collections.unmodifiableList(settings.names("tags"));
        known = new NameList(names, settings.names("rare"));
        String given = settings.take("separator", String.class, "");
        separator = Pattern.compile(given.isEmpty() ? "[,;|]" : Pattern.quote(given));
        refusesUnseen = settings.is("unseen", "error", "warn");
        settings.finish("max_tags", "min_count");
    }

    @Override
    RawColumn raw() {
        return new RawColumn(column, RawColumn.Kind.TAGS, known.names());
    }

    @Override
    int width() {
        return names.size();
    }

    @Override
    ListMeaning listMeaning() {
        return ListMeaning.VALUE;
    }

    @Override
    List<String> labelNames() {
        return names;
    }

    @Override
    List<String> channels(String name) {
        return prefixed(name + "=", names);
    }

    @Override
    boolean encode(Object cell, double[] out, int at, double[] before, RowNotes notes) {
        if (cell instanceof List) {
            for (Object tag : (List<?>) cell) {
                set(column.name(tag), out, at, notes);
            }
            return true;
        }
        String text = column.name(cell);
        if (text != null && !CellValues.MISSING.contains(text)) {
            for (String tag : separator.split(text)) {
                set(tag, out, at, notes);
            }
        }
        return text != null;
    }

    private void set(String given, double[] out, int at, RowNotes notes) {
        String tag = given == null ? "" : CellValues.stripped(given);
        int position = tag.isEmpty() ? NameList.GAP : known.position(tag);
        if (position == NameList.UNSEEN) {
            if (refusesUnseen || tag.contains("\0")) {
                throw known.lacking(tag, "tags");
            }
            notes.warn(column, "a tag that training lacked was left out", tag);
        } else if (0 <= position && position < names.size()) {
            out[at + position] = 1;
        }
    }

    @Override
    Object decode(double[] values) {
        List<Recipe.Prediction> likely = new ArrayList<>();
        for (int tag = 0; tag < values.length; tag++) {
            if (values[tag] >= 0.5) {
                likely.add(new Recipe.Prediction(names, values, tag));
            }
        }
        return likely;
    }
}
