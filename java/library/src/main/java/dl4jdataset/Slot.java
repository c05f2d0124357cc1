package dl4jdataset;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/** One input or output: its encoders, its form, its offsets in a window and its policy for gaps. */
final class Slot {
    /** What an example has of a slot. */
    enum Form {
        /** One row of values. */
        FLAT,
        /** Values at each step. */
        STEPS,
        /** One row of values, which is laid at the example's last step. */
        LAST
    }

    /** What a sequence's labels belong to. */
    enum LabelsPer { SEQUENCE, STEP, LAST }

    /** What a recipe says of a slot, apart from its encoders. */
    static final class Role {
        private boolean isLabel;
        private boolean isFlat;
        private LabelsPer per;
        private int[] offsets = {0};
        private GapPolicy policy;
        private int[] known = {};
        private int ahead;
        private int futureSteps;
        private SourceColumn maskColumn;

        static Role ofInput(boolean isStatic, GapPolicy policy) {
            Role role = new Role();
            role.isFlat = isStatic;
            role.policy = policy;
            return role;
        }

        static Role ofOutput(boolean isFlat, LabelsPer per, GapPolicy policy) {
            Role role = ofInput(isFlat, policy);
            role.isLabel = true;
            role.per = per;
            return role;
        }

        /** For an output. */
        void forecast(int lead, int horizon) {
            if (horizon > 0) {
                offsets = IntStream.rangeClosed(lead + 1, lead + horizon).toArray();
            }
        }

        /** For an input with steps, which may be those of the horizon, or may show its known columns ahead. */
        void lookAhead(List<Encoder> encoders, WindowOptions windows, int horizon) {
            if (encoders.stream().allMatch(encoder -> windows.future.contains(encoder.column.key))) {
                futureSteps = horizon;
            } else {
                known = IntStream.range(0, encoders.size())
                        .filter(index -> windows.known.contains(encoders.get(index).column.key)).toArray();
            }
            ahead = futureSteps > 0 || known.length > 0 ? windows.lead + horizon : 0;
        }

        /** The column may be null. */
        Role maskedBy(SourceColumn column) {
            maskColumn = column;
            return this;
        }
    }

    final List<Encoder> encoders;
    final boolean isLabel;
    /** Its form where the examples are sequences. */
    final Form form;
    /** Null for an input, and where the recipe does not say. */
    final LabelsPer per;
    /** In a window, a step holds the rows that lie so far ahead of it, side by side. They ascend. */
    final int[] offsets;
    /** For an input whose steps are those of the horizon, their count; otherwise 0. */
    final int futureSteps;
    final GapPolicy policy;
    /** The column that holds the mask of an array, or null. */
    final SourceColumn maskColumn;
    /** The count of numbers that one row becomes. */
    final int width;
    /** Null without a normalizer. */
    final RecipeNormalizer.Scale scale;
    // What its only encoder declares, or else what is usual.
    final boolean standsAlone;
    final boolean waits;
    final boolean makesSteps;
    final int[] shape;
    final Arrangement arrangement;

    private final int[] starts; // of each encoder's numbers
    private final int[] known; // the encoders whose numbers each step has a second time, from `ahead` rows later
    private final int[] knownStarts; // of those numbers, and then their end
    private final int ahead;
    private final ValueType beforeScaling;
    private final Function<Encoder, Slot> withEncoder;
    private final boolean looksBack;

    Slot(List<Encoder> encoders, Role role, RecipeOptions options, RecipeNormalizer.Statistics statistics) {
        Refusals.require(encoders.size() == 1 || encoders.stream().noneMatch(one -> one.standsAlone() || one.waits()),
                "a text, an image or an array is an input or output by itself");
        this.encoders = encoders;
        Encoder first = encoders.get(0);
        standsAlone = first.standsAlone();
        waits = first.waits();
        makesSteps = first.makesSteps();
        looksBack = encoders.stream().anyMatch(Encoder::looksBack);
        shape = first.shape();
        arrangement = role.isLabel ? Arrangement.SEQUENCE : first.arrangement();
        isLabel = role.isLabel;
        per = role.per;
        offsets = role.offsets;
        policy = role.policy;
        maskColumn = role.maskColumn;
        if (role.isFlat) {
            form = Form.FLAT;
        } else {
            form = !isLabel || makesSteps || per == LabelsPer.STEP ? Form.STEPS : Form.LAST;
        }
        starts = new int[encoders.size() + 1];
        for (int index = 0; index < encoders.size(); index++) {
            starts[index + 1] = starts[index] + encoders.get(index).width();
            Refusals.require(starts[index + 1] >= 0, "an example has too many values for one array");
        }
        width = starts[encoders.size()];
        known = role.known;
        ahead = role.ahead;
        futureSteps = role.futureSteps;
        knownStarts = new int[known.length + 1];
        knownStarts[0] = width;
        for (int index = 0; index < known.length; index++) {
            knownStarts[index + 1] = knownStarts[index] + encoders.get(known[index]).width();
        }
        boolean isScaledLater = statistics.inFloat64 || options.windows.scaleBy != null;
        beforeScaling = isScaledLater ? ValueType.FLOAT64 : options.type;
        scale = scaleOf(statistics, options);
        withEncoder = other -> new Slot(Collections.singletonList(other), role, options, statistics);
    }

    /** Whether it is an array of two axes, one of which holds steps. */
    boolean hasStepAxis() {
        return shape != null && shape.length == 2;
    }

    /** The slot for examples of this shape, if they differ from its own only in their steps; otherwise itself. */
    Slot shapedAs(int[] found) {
        Encoder shaped = encoders.get(0).shapedAs(found);
        return shaped == encoders.get(0) ? this : withEncoder.apply(shaped);
    }

    private RecipeNormalizer.Scale scaleOf(RecipeNormalizer.Statistics statistics, RecipeOptions options) {
        if (shape == null) {
            return statistics.scale(stepWidth(), 1, options.type);
        }
        if (options.channelsLast) {
            return statistics.scale(shape[shape.length - 1], 1, options.type);
        }
        return statistics.scale(shape[0], width / shape[0], options.type);
    }

    /** The count of values in an array of this shape, which must fit a Java array. */
    static int sizeOf(int... shape) {
        long size = 1;
        for (int side : shape) {
            size *= side;
            Refusals.require(size < Integer.MAX_VALUE - 8, "there are too many values for one array");
        }
        return (int) size;
    }

    /** Where the numbers of an encoder start. Those of the next start at its end. */
    int start(int encoder) {
        return starts[encoder];
    }

    /** The count of numbers in one step of its array. */
    int stepWidth() {
        return sizeOf(offsets.length, knownStarts[known.length]);
    }

    /** The rows that must follow a window. */
    int reach() {
        return Math.max(ahead, offsets[offsets.length - 1]);
    }

    /** The position of a column's encoder, or -1. */
    int indexOf(Object key) {
        return IntStream.range(0, encoders.size()).filter(index -> encoders.get(index).column.key.equals(key))
                .findFirst().orElse(-1);
    }

    /** Appends to each step of a series the numbers that its known columns will have, as far as the series goes. */
    void addKnownFuture(List<EncodedStep> steps) {
        for (int time = 0; known.length > 0 && time + ahead < steps.size(); time++) {
            EncodedStep step = steps.get(time);
            double[] values = Arrays.copyOf(step.values, stepWidth());
            for (int index = 0; index < known.length; index++) {
                System.arraycopy(steps.get(time + ahead).values, starts[known[index]], values, knownStarts[index],
                        knownStarts[index + 1] - knownStarts[index]);
            }
            steps.set(time, new EncodedStep(step.row, values, step.given));
        }
    }

    List<String> channels() {
        List<String> names = new ArrayList<>();
        for (Encoder encoder : encoders) {
            names.addAll(encoder.channels(nameOf(encoder)));
        }
        for (int index : known) {
            names.addAll(encoders.get(index).channels(nameOf(encoders.get(index)) + "+" + ahead));
        }
        return names;
    }

    private static String nameOf(Encoder encoder) {
        Object key = encoder.column.key;
        return key instanceof String ? (String) key : "x" + key;
    }

    /** One row or step, from a cell for each encoder. {@code before} is the step before it, or null. */
    EncodedStep encode(int row, Object[] cells, EncodedStep before, RowNotes notes) {
        if (waits) {
            notes.at(row, encoders.get(0).column);
            cells[0] = encoders.get(0).kept(cells[0], notes);
            if (cells[0] != null) {
                return EncodedStep.waiting(row, cells[0]);
            }
        }
        double[] values = new double[width];
        double[] earlier = before == null ? null : before.values;
        boolean[] given = new boolean[cells.length];
        for (int index = 0; index < cells.length; index++) {
            Encoder encoder = encoders.get(index);
            notes.at(row, encoder.column);
            if (looksBack) {
                cells[index] = encoder.following(cells[index], before == null ? null : before.remembered[index]);
            }
            given[index] = encoder.encode(cells[index], values, starts[index], earlier, notes);
            narrow(values, starts[index], starts[index + 1]);
        }
        return new EncodedStep(row, values, given, looksBack ? cells : null);
    }

    /** The numbers of a step. Those of a cell that has waited are made now, in {@code spare}. */
    double[] valuesOf(EncodedStep step, double[] spare, RowNotes notes) {
        if (step.values != null) {
            return step.values;
        }
        Arrays.fill(spare, 0);
        notes.at(step.row, encoders.get(0).column);
        encoders.get(0).encode(step.cell, spare, 0, null, notes);
        narrow(spare, 0, width);
        return spare;
    }

    private void narrow(double[] values, int from, int to) {
        for (int at = from; at < to; at++) {
            values[at] = beforeScaling.narrowed(values[at]);
        }
    }

    /** The count of an encoder's numbers that are missing in a step. */
    int gapsOf(int encoder, EncodedStep step) {
        if (step.gaps == 0) {
            return 0;
        }
        int index = step.values.length > width ? Arrays.binarySearch(known, encoder) : -1;
        int later = index < 0 ? 0 : EncodedStep.countGaps(step.values, knownStarts[index], knownStarts[index + 1]);
        return later + EncodedStep.countGaps(step.values, starts[encoder], starts[encoder + 1]);
    }
}
