package dl4jdataset;

import java.util.Arrays;

/** The mask that a column gives one example of an array: for the whole of it, for each step or pixel, or each value. */
final class GivenMask {
    final int[] shape;
    final double[] values;
    private final int run; // of the array's values that one of the mask's stands for

    GivenMask(Object cell, Slot slot, boolean channelsLast) {
        Refusals.require(cell != null, "the mask is missing");
        ArrayCell given = ArrayCell.of(cell, slot.maskColumn);
        values = given.values;
        boolean isImage = slot.shape != null && slot.shape.length > 2;
        shape = given.isFlat() && !isImage ? new int[] {values.length} : given.shape;
        int channels = slot.shape == null ? slot.width : slot.shape[channelsLast ? slot.shape.length - 1 : 0];
        if (values.length != 1 && values.length != slot.width && values.length != slot.width / channels) {
            throw Refusals.of("a mask of the shape " + Arrays.toString(given.shape) + " does not fit its array");
        }
        Refusals.require(Arrays.stream(values).allMatch(Double::isFinite), "the mask lacks a value");
        run = channelsLast ? slot.width / values.length : 1;
    }

    private GivenMask(double[] steps, int run) {
        shape = new int[] {steps.length};
        values = steps;
        this.run = run;
    }

    /**
     * For an array with a step axis: the mask that also hides each step with a gap. If the example has a mask of
     * another form than that of its steps, it is that one.
     */
    static GivenMask hidingGaps(EncodedStep example, Slot slot, boolean channelsLast) {
        int steps = slot.shape[channelsLast ? 0 : 1];
        if (example.mask != null && example.mask.values.length != steps) {
            return example.mask;
        }
        double[] shown = new double[steps];
        Arrays.setAll(shown, step -> example.mask == null ? 1 : example.mask.values[step]);
        GivenMask mask = new GivenMask(shown, channelsLast ? slot.width / steps : 1);
        for (int position = 0; position < slot.width; position++) {
            if (Double.isNaN(example.values[position])) {
                shown[position / mask.run % steps] = 0;
            }
        }
        return mask;
    }

    boolean hidesAll() {
        return Arrays.stream(values).allMatch(flag -> flag == 0);
    }

    /** Whether it hides the value at this place of the example's array. */
    boolean hides(int position) {
        return values[position / run % values.length] == 0;
    }
}
