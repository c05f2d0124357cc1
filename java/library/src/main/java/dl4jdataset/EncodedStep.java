package dl4jdataset;

/** What a slot makes of one row, or of one step of a row's lists. It never changes, so windows can share it. */
final class EncodedStep {
    private static final boolean[] ONE_GIVEN = {true};

    final int row;
    /** Null while the cell waits. */
    final double[] values;
    /** A cell whose numbers are many, such as an image, and so are made only for the batch at hand. */
    final Object cell;
    /** For each encoder, whether its cell had a value. */
    final boolean[] given;
    /** The count of values that are missing, and so NaN. */
    final int gaps;
    /** From the slot's column of masks, or null. */
    final GivenMask mask;
    /** What the encoders that look back need of this step at the next one, or null. */
    final Object[] remembered;
    /** For a label, whether the step has one. For a piece of a word, whether it is the first. */
    final boolean isMarked;

    EncodedStep(int row, double[] values, boolean[] given) {
        this(row, values, given, null);
    }

    EncodedStep(int row, double[] values, boolean[] given, Object[] remembered) {
        this(row, values, null, given, countGaps(values, 0, values.length), null, remembered, true);
    }

    private EncodedStep(int row, double[] values, Object cell, boolean[] given, int gaps, GivenMask mask,
            Object[] remembered, boolean isMarked) {
        this.remembered = remembered;
        this.isMarked = isMarked;
        this.row = row;
        this.values = values;
        this.cell = cell;
        this.given = given;
        this.gaps = gaps;
        this.mask = mask;
    }

    static EncodedStep waiting(int row, Object cell) {
        return new EncodedStep(row, null, cell, ONE_GIVEN, 0, null, null, true);
    }

    /** A step of labels that has none, and is masked. */
    static EncodedStep hidden(int row) {
        return new EncodedStep(row, null, null, ONE_GIVEN, 0, null, null, false);
    }

    EncodedStep marked(boolean mark) {
        return new EncodedStep(row, values, cell, given, gaps, mask, remembered, mark);
    }

    EncodedStep with(GivenMask own) {
        return new EncodedStep(row, values, cell, given, gaps, own, remembered, isMarked);
    }

    /** The same with this mask. A missing value that it hides is no gap, and becomes 0. */
    EncodedStep withGapsHiddenBy(GivenMask own) {
        double[] whole = values.clone();
        for (int at = 0; gaps > 0 && at < whole.length; at++) {
            if (Double.isNaN(whole[at]) && own.hides(at)) {
                whole[at] = 0;
            }
        }
        return new EncodedStep(row, whole, given).with(own);
    }

    static int countGaps(double[] values, int from, int to) {
        int count = 0;
        for (int at = from; at < to; at++) {
            if (Double.isNaN(values[at])) {
                count++;
            }
        }
        return count;
    }

    boolean isAllGiven() {
        for (boolean one : given) {
            if (!one) {
                return false;
            }
        }
        return true;
    }
}
