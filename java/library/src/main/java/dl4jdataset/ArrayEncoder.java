package dl4jdataset;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** An array of any rank, whose values and axes stay as they are. */
final class ArrayEncoder extends Encoder {
    private final int[] shape;
    private final int width;
    private final ValueType type;
    private final List<String> names; // of its classes, if it is one-hot already
    private final boolean isOfClasses;
    private final boolean isFlattened;
    private final double[] fillers; // for each channel, or one for all; or null
    private final boolean channelsLast;
    private final int run; // of the values of one channel

    ArrayEncoder(SourceColumn column, RecipeSettings settings, EncoderCatalog catalog) {
        super(column);
        shape = settings.wholes("shape", 1, Integer.MAX_VALUE);
        Refusals.require(shape.length > 0, Refusals.UNFITTED);
        width = Slot.sizeOf(shape);
        type = catalog.options.type;
        names = Collections.unmodifiableList(settings.names("names"));
        isFlattened = settings.flag("flatten");
        isOfClasses = !settings.flag("regression") && names.size() == width && (isFlattened || shape.length == 1);
        channelsLast = catalog.options.channelsLast;
        run = channelsLast ? 1 : width / shape[0];
        Object fill = settings.take("fill");
        if ("mean".equals(fill)) {
            fillers = settings.numbers("fill_value", shape[channelsLast ? shape.length - 1 : 0]);
        } else {
            fillers = fill == null ? null : new double[] {RecipeSettings.as(Number.class, fill, "fill").doubleValue()};
        }
        settings.finish("fill_value", "keep_type"); // the recipe does not say which type that was
    }

    private ArrayEncoder(ArrayEncoder trained, int[] shape) {
        super(trained.column);
        this.shape = shape;
        width = Slot.sizeOf(shape);
        type = trained.type;
        names = trained.names;
        isFlattened = false;
        isOfClasses = false;
        fillers = trained.fillers;
        channelsLast = trained.channelsLast;
        run = channelsLast ? 1 : width / shape[0];
    }

    @Override
    Encoder shapedAs(int[] found) {
        return differsOnlyInSteps(found) ? new ArrayEncoder(this, found) : this;
    }

    private boolean differsOnlyInSteps(int[] found) {
        if (isFlattened || shape.length != 2 || found.length != 2) {
            return false;
        }
        int steps = stepAxis();
        return found[1 - steps] == shape[1 - steps] && found[steps] != shape[steps] && found[steps] > 0;
    }

    private int stepAxis() {
        return channelsLast ? 0 : 1;
    }

    @Override
    RawColumn raw() {
        return raw(RawColumn.Kind.ARRAY);
    }

    @Override
    int width() {
        return width;
    }

    @Override
    int[] shape() {
        return isFlattened ? null : shape;
    }

    @Override
    boolean holdsQuantities() {
        return true;
    }

    @Override
    List<String> labelNames() {
        return names;
    }

    @Override
    boolean standsAlone() {
        return true;
    }

    @Override
    List<String> channels(String name) {
        return Collections.emptyList();
    }

    @Override
    boolean encode(Object cell, double[] out, int at, double[] before, RowNotes notes) {
        if (cell == null) {
            leaveGap(out, at);
        } else {
            ArrayCell given = ArrayCell.of(cell, column);
            if (differsOnlyInSteps(given.shape)) {
                throw Refusals.of("it has " + given.shape[stepAxis()] + " steps, and an earlier row has "
                        + shape[stepAxis()] + ". Pad them to one length, or pass each in a call of its own");
            }
            if (given.values.length != width || !(given.isFlat() || Arrays.equals(given.shape, shape))) {
                throw Refusals.of("it has the shape " + Arrays.toString(given.shape) + ", and the recipe "
                        + Arrays.toString(shape));
            }
            System.arraycopy(given.values, 0, out, at, width);
        }
        boolean isWhole = true;
        for (int position = 0; position < width; position++) {
            if (Double.isNaN(out[at + position])) {
                isWhole = false;
                out[at + position] = fillers == null ? Double.NaN : fillers[position / run % fillers.length];
            }
        }
        return isWhole;
    }

    @Override
    Object decode(double[] values) {
        if (isOfClasses) {
            return Recipe.Prediction.likeliest(names, values);
        }
        boolean needsDoubles = type == ValueType.FLOAT64 || type == ValueType.INT64 || type == ValueType.INT32;
        ValueType ofAnswer = needsDoubles ? ValueType.FLOAT64 : ValueType.FLOAT32;
        return ofAnswer.array(values, isFlattened ? new int[] {width} : shape);
    }
}
