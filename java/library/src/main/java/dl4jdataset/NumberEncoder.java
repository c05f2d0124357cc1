package dl4jdataset;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** A number, or a list of a fixed size: read in its unit, filled, scaled, and perhaps followed by flags for gaps. */
final class NumberEncoder extends Encoder {
    private static final double NEARLY_ONE = 1 - 0x1p-24; // the largest share of the clip that float32 can tell from it
    private static final double LARGEST_LOG = 709;
    private static final double USUAL_CLIP = 5;

    private final Unit unit;
    private final boolean takesLog;
    /** 0 for none. */
    private final double clip;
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
        unit = settings.has("unit") ? new Unit(settings.text("unit")) : null;
        flagsMissing = isChosen(settings, "flag_missing", "has_flag");
        takesLog = isChosen(settings, "log", "has_log");
        clip = clipOf(settings);
        scale = new ColumnScale(settings, count);
        range = catalog.options.ranges.of(column);
        settings.finish("fill_value", "center", "spread", "has_flag", "has_log", "has_clip");
    }

    /** A switch that may be "auto", in which case fitting has set it under another name. */
    private static boolean isChosen(RecipeSettings settings, String name, String learnt) {
        Object value = settings.take(name);
        if ("auto".equals(value)) {
            return choiceOfFitting(settings, learnt);
        }
        return value != null && RecipeSettings.as(Boolean.class, value, name);
    }

    private static double clipOf(RecipeSettings settings) {
        Object value = settings.take("clip");
        if ("auto".equals(value)) {
            return choiceOfFitting(settings, "has_clip") ? USUAL_CLIP : 0;
        }
        double limit = value == null ? 0 : RecipeSettings.as(Number.class, value, "clip").doubleValue();
        Refusals.require(value == null || (limit > 0 && Double.isFinite(limit)), "clip must be above 0");
        return limit;
    }

    private static boolean choiceOfFitting(RecipeSettings settings, String name) {
        Refusals.require(settings.has(name), "it lacks " + name + ", so " + Refusals.UNFITTED);
        return settings.flag(name);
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
    double quantity(Object cell) {
        return column.number(cell, unit);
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
            double value = quantity(entries == null ? cell : entries.get(entry));
            if (Double.isNaN(value)) {
                isWhole = false;
                fill(entry, out, at, before);
            } else {
                range.mind(value, column, notes);
                out[at + entry] = encoded(value, entry);
            }
        }
        return isWhole;
    }

    private double encoded(double value, int entry) {
        double scaled = scale.scaled(takesLog ? Math.copySign(Math.log1p(Math.abs(value)), value) : value, entry);
        return clip == 0 ? scaled : scaled / Math.hypot(1, scaled / clip);
    }

    private double decoded(double output, int entry) {
        double scaled = output;
        if (clip != 0) {
            double share = Math.max(-NEARLY_ONE, Math.min(NEARLY_ONE, output / clip));
            scaled = clip * share / Math.sqrt(1 - share * share);
        }
        double value = scale.unscaled(scaled, entry);
        return takesLog ? Math.copySign(Math.expm1(Math.min(Math.abs(value), LARGEST_LOG)), value) : value;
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
            out[at + entry] = fillers == null ? Double.NaN : encoded(fillers[entry], entry);
        }
        if (flagsMissing) {
            out[at + count + entry] = 1;
        }
    }

    @Override
    Object decode(double[] values) {
        List<Double> numbers = new ArrayList<>();
        for (int entry = 0; entry < count; entry++) {
            numbers.add(decoded(values[entry], entry));
        }
        return isList ? numbers : numbers.get(0);
    }
}
