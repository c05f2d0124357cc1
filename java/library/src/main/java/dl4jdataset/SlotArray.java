package dl4jdataset;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Lays out one input or output of some examples: padded, scaled and masked. */
final class SlotArray {
    private final SlotTrack track;
    private final Slot slot;
    private final RowNotes notes = new RowNotes();
    private final boolean channelsLast;
    private final boolean isFlat;
    private final int count;
    private final int width;
    private final int length;
    private final ValueType maskType;
    final ValueType type;
    final double[] values;
    private final double[] spare;
    private final double[] shown; // for each step
    private final double[] shownEach; // for each value of labels that may be masked one by one
    private final List<GivenMask> givenMasks = new ArrayList<>();
    private final int[] scaledEntries; // for each channel, which number of scale_by it holds, or -1
    private SeriesScale.Scale ownScale; // of the example at hand, or null
    private int shownSteps;
    private boolean differsByOutput;

    /**
     * The steps of a track and of its partner end together, unless the recipe says that they start so. {@code hidden}
     * marks the examples that lose their labels, and may be null.
     */
    SlotArray(RecipePlan plan, SlotTrack track, SlotTrack partner, List<EncodedExample> examples,
            SeriesScale.Scale[] scales, boolean[] hidden) {
        RecipeOptions options = plan.options;
        this.track = track;
        slot = track.slot;
        channelsLast = options.channelsLast || slot.arrangement == Arrangement.CNN2D;
        isFlat = track.form == Slot.Form.FLAT;
        count = examples.size();
        width = slot.stepWidth();
        length = longest(examples, partner);
        maskType = slot.arrangement == Arrangement.BERT ? ValueType.INT32 : options.type;
        type = slot.scale != null && maskType.isWhole() ? ValueType.FLOAT32 : maskType;
        values = new double[Slot.sizeOf(count, width, length)];
        spare = slot.waits ? new double[width] : null;
        shown = new double[count * length];
        boolean masksEach = slot.isLabel && slot.policy == GapPolicy.MASK && !slot.waits;
        shownEach = masksEach ? new double[values.length] : null;
        scaledEntries = plan.seriesScale == null ? null
                : IntStream.range(0, width).map(channel -> plan.seriesScale.entryOf(slot, channel)).toArray();
        boolean endTogether = !isFlat && options.alignLabels != RecipeOptions.Alignment.START;
        try {
            for (int index = 0; index < count; index++) {
                EncodedExample example = examples.get(index);
                int shift = endTogether ? Math.max(0, example.length(partner) - example.length(track)) : 0;
                ownScale = scales[index];
                put(example, index, shift, hidden != null && hidden[index]);
            }
        } catch (IllegalArgumentException problem) {
            throw notes.placed(problem);
        }
    }

    private int longest(List<EncodedExample> examples, SlotTrack partner) {
        int longest = slot.isLabel ? 1 : slot.encoders.get(0).leastSteps();
        for (EncodedExample example : examples) {
            longest = Math.max(longest, Math.max(example.length(track), example.length(partner)));
        }
        return longest;
    }

    private void put(EncodedExample example, int index, int shift, boolean isHidden) {
        int steps = example.length(track);
        for (int time = 0; time < steps; time++) {
            if (!slot.isLabel || example.step(track, time, slot.offsets[0]).isMarked) {
                putStep(example, index, time, shift + time, isHidden);
            }
        }
    }

    /** Lays an example's step of this time at a position of the array's steps. */
    private void putStep(EncodedExample example, int index, int time, int position, boolean isHidden) {
        int gaps = slot.policy == GapPolicy.MASK ? example.gaps(track, time) : 0;
        if (!isHidden && (gaps == 0 || (isFlat && !slot.isLabel))) {
            shown[index * length + position] = 1;
            shownSteps++;
        }
        differsByOutput |= slot.isLabel && !isHidden && 0 < gaps && gaps < width;
        boolean isMasked = isHidden || (gaps > 0 && !slot.isLabel && !isFlat);
        int start = index * width * length + position * (channelsLast ? width : 1);
        for (int ahead = 0; ahead < slot.offsets.length; ahead++) {
            put(example.step(track, time, slot.offsets[ahead]), start, ahead * slot.width, isMasked);
        }
    }

    /** Writes the numbers of a row into the step that begins at {@code start}, from {@code firstChannel} on. */
    private void put(EncodedStep step, int start, int firstChannel, boolean isStepMasked) {
        notes.at(step.row, null);
        double[] numbers = slot.valuesOf(step, spare, notes);
        if (step.mask != null) {
            keepMask(step, isStepMasked);
        }
        boolean masksGaps = step.gaps > 0 && slot.policy == GapPolicy.MASK;
        boolean scalesMasked = scalesMasked();
        int stride = channelsLast ? 1 : length;
        int at = start + firstChannel * stride;
        for (int channel = 0; channel < numbers.length; channel++, at += stride) {
            boolean isGap = masksGaps && Double.isNaN(numbers[channel]);
            boolean isMasked = isStepMasked || isGap || (step.mask != null && step.mask.hides(channel));
            double value = isGap ? 0 : inOwnScale(numbers[channel], firstChannel + channel);
            if (slot.scale != null) {
                value = isMasked && !scalesMasked ? 0 : slot.scale.scaled(value, firstChannel + channel);
            }
            values[at] = type.narrowed(value);
            if (shownEach != null && !isMasked) {
                shownEach[at] = 1;
            }
        }
    }

    private double inOwnScale(double value, int channel) {
        int entry = ownScale == null ? -1 : scaledEntries[channel];
        return entry < 0 ? value : (value - ownScale.centers[entry]) / ownScale.spreads[entry];
    }

    /** Only in plain rows of labels does a normalizer scale what is masked. Elsewhere it leaves 0. */
    private boolean scalesMasked() {
        return isFlat && slot.isLabel && (slot.shape == null || slot.shape.length == 1);
    }

    private void keepMask(EncodedStep step, boolean isHidden) {
        notes.at(step.row, slot.maskColumn);
        Refusals.require(givenMasks.isEmpty() || Arrays.equals(givenMasks.get(0).shape, step.mask.shape),
                "the mask has another shape than those before it");
        Refusals.require(!isHidden && (step.gaps == 0 || slot.policy != GapPolicy.MASK),
                "a value is missing, and the example has a mask already. Hide the value with that");
        givenMasks.add(step.mask);
    }

    INDArray array() {
        return type.array(values, shape());
    }

    /** Null if it would hide nothing. */
    INDArray mask() {
        if (!givenMasks.isEmpty()) {
            double[] all = givenMasks.stream().flatMapToDouble(mask -> Arrays.stream(mask.values)).toArray();
            boolean showsAll = Arrays.stream(all).allMatch(flag -> flag == 1);
            return showsAll ? null : maskType.array(all, forAll(givenMasks.get(0).shape));
        }
        if (differsByOutput) {
            return maskType.array(shownEach, shape());
        }
        if (shownSteps == shown.length) {
            return null;
        }
        if (slot.shape != null && slot.shape.length > 1) {
            return maskOfWholeArrays();
        }
        return maskType.array(shown, slot.arrangement.maskShape(count, length));
    }

    /** DL4J needs a flag for each step or pixel, even to hide a whole example. */
    private INDArray maskOfWholeArrays() {
        int[] shapeOfOne = slot.shape.clone();
        shapeOfOne[channelsLast ? shapeOfOne.length - 1 : 0] = 1;
        int size = Slot.sizeOf(shapeOfOne);
        double[] flags = IntStream.range(0, count * size).mapToDouble(at -> shown[at / size]).toArray();
        return maskType.array(flags, slot.hasStepAxis() ? new int[] {count, size} : forAll(shapeOfOne));
    }

    int[] shape() {
        if (!isFlat) {
            return slot.arrangement.shape(count, width, length, channelsLast);
        }
        if (slot.shape == null) {
            return new int[] {count, width};
        }
        return forAll(slot.shape);
    }

    private int[] forAll(int[] shapeOfOne) {
        return IntStream.concat(IntStream.of(count), Arrays.stream(shapeOfOne)).toArray();
    }
}
