package dl4jdataset;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** A number, or a list of a fixed size: filled, scaled and, on request, followed by flags for its gaps. */
final class NumberEncoder extends Encoder {
    private final boolean isList;
    private final int count;
    private final boolean isCarried;
    private final boolean flagsMissing;
    private final double[] fillers;
    private final ColumnScale scale;
    private final TrainingRanges.Range range;

    NumberEncoder(SourceColumn column, RecipeSettings settings, EncoderCatalog catalog) {
        super(column);
        isList = settings.has("size");
        count = settings.whole("size", 1, 1);
        Object fill = settings.take("fill");
        isCarried = "previous".equals(fill);
        fillers = fill == null ? null : fillersOf(fill, settings, count);
        if (fillers != null && catalog.options.type.isWhole()) {
            Arrays.setAll(fillers, entry -> Math.rint(fillers[entry]));
        }
        flagsMissing = settings.flag("flag_missing");
        scale = new ColumnScale(settings, count);
        range = catalog.options.ranges.of(column);
        settings.finish("fill_value", "center", "spread");
    }

    private static double[] fillersOf(Object fill, RecipeSettings settings, int count) {
        if (Arrays.asList("mean", "median", "mode", "previous").contains(fill)) {
            return settings.numbers("fill_value", count);
        }
        double[] same = new double[count];
        Arrays.fill(same, RecipeSettings.as(Number.class, fill, "fill").doubleValue());
        return same;
    }

    @Override
    RawColumn raw() {
        return raw(RawColumn.Kind.NUMBER);
    }

    @Override
    int width() {
        return flagsMissing ? 2 * count : count;
    }

    @Override
    boolean holdsQuantities() {
        return true;
    }

    @Override
    List<String> channels(String name) {
        List<String> values = isList ? numbered(name, count) : Collections.singletonList(name);
        List<String> names = new ArrayList<>(values);
        if (flagsMissing) {
            values.forEach(value -> names.add(value + " is missing"));
        }
        return names;
    }

    @Override
    boolean encode(Object cell, double[] out, int at, double[] before, RowNotes notes) {
        List<?> entries = entriesOf(cell);
        boolean isWhole = true;
        for (int entry = 0; entry < count; entry++) {
            double value = column.number(entries == null ? cell : entries.get(entry));
            if (Double.isNaN(value)) {
                isWhole = false;
                fill(entry, out, at, before);
            } else {
                range.mind(value, column, notes);
                out[at + entry] = scale.scaled(value, entry);
            }
        }
        return isWhole;
    }

    /** Null if the cell itself is the value of every entry. */
    private List<?> entriesOf(Object cell) {
        boolean isPlain = cell instanceof String || !(cell instanceof List); // a class is quicker to test for
        List<?> entries = isPlain ? null : (List<?>) cell;
        int found = isPlain ? 1 : entries.size();
        if (cell != null && found != count) {
            throw Refusals.of("it has " + found + " values, and the recipe needs " + count);
        }
        return entries;
    }

    private void fill(int entry, double[] out, int at, double[] before) {
        if (isCarried && before != null) {
            out[at + entry] = before[at + entry];
        } else {
            out[at + entry] = fillers == null ? Double.NaN : scale.scaled(fillers[entry], entry);
        }
        if (flagsMissing) {
            out[at + count + entry] = 1;
        }
    }

    @Override
    Object decode(double[] values) {
        List<Double> numbers = new ArrayList<>();
        for (int entry = 0; entry < count; entry++) {
            numbers.add(scale.unscaled(values[entry], entry));
        }
        return isList ? numbers : numbers.get(0);
    }
}
