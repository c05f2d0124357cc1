package dl4jdataset;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Turns one output of a network back into names and units. */
final class OutputDecoder {
    private final RecipePlan plan;
    private Slot slot;
    private final boolean anyWidth;
    private final SeriesScale.Scale[] scales; // of each example, with nulls where the recipe has no scale_by

    private OutputDecoder(RecipePlan plan, Slot slot, SeriesScale.Scale[] scales) {
        this.scales = scales;
        this.plan = plan;
        this.slot = slot;
        anyWidth = slot.encoders.size() == 1 && slot.encoders.get(0).decodesAnyWidth();
    }

    /** For the outputs of a DataSet with these features, masks and metadata. The last two may be null. */
    static Answers decode(RecipePlan plan, INDArray[] outputs, INDArray features, INDArray[] masks, List<?> metadata) {
        Refusals.require(outputs.length == 0 || examplesIn(outputs[0]) == features.size(0),
                "the output has another number of examples than the data that was fed");
        INDArray[] own = new INDArray[plan.outputs.size()];
        for (int index = 0; masks != null && index < own.length; index++) {
            int input = tagsPieces(plan) ? 0 : inputWithTheMask(plan, plan.outputs.get(index));
            own[index] = input < 0 || input >= masks.length ? null : masks[input];
        }
        boolean hasEach = metadata != null && metadata.size() == features.size(0);
        return decode(plan, outputs, own, hasEach ? metadata : null);
    }

    /** Whether words have several pieces, of which only the labels' mask shows the first. */
    static boolean tagsPieces(RecipePlan plan) {
        return plan.words != null && plan.words.hasPieces()
                && plan.outputs.stream().allMatch(output -> output.form == Slot.Form.STEPS);
    }

    /** The input whose steps an output has, or -1. A window's label is at its last step, even if that is masked. */
    private static int inputWithTheMask(RecipePlan plan, Slot output) {
        if (plan.options.window > 0 && !plan.hasText && output.form == Slot.Form.LAST) {
            return -1;
        }
        int first = -1;
        for (int index = plan.inputs.size() - 1; index >= 0; index--) {
            Slot input = plan.inputs.get(index);
            if (output.makesSteps && input.indexOf(output.encoders.get(0).column.key) >= 0) {
                return index; // the decoder's
            }
            first = input.form == Slot.Form.STEPS && (input.makesSteps || !plan.hasText) ? index : first;
        }
        return first;
    }

    /** {@code masks} is empty if the caller gave none, which differs from a null mask. The metadata may be null. */
    static Answers decode(RecipePlan plan, INDArray[] outputs, INDArray[] masks, List<?> metadata) {
        int count = plan.outputs.size();
        Refusals.require(count > 0, "the recipe has no labels, so there is nothing to decode");
        if (outputs.length != count) {
            throw Refusals.of("the recipe has " + count + " outputs, so pass an array for each");
        }
        Refusals.require(masks.length <= 1 || masks.length == count, "pass one mask, or one for each output");
        Answers answers = new Answers(examplesIn(outputs[0]));
        SeriesScale.Scale[] scales = new SeriesScale.Scale[answers.size()];
        for (int example = 0; example < scales.length; example++) {
            ExampleNames.Origin origin = metadata == null
                    ? new ExampleNames.Origin() : ExampleNames.originOf(metadata, example, plan.seriesScale);
            addIdAndTime(plan, origin, answers.get(example));
            scales[example] = plan.seriesScale == null ? null : scaleOf(plan, origin);
        }
        for (int index = 0; index < count; index++) {
            Refusals.require(examplesIn(outputs[index]) == answers.size(),
                    "the outputs differ in their number of examples");
            OutputDecoder decoder = new OutputDecoder(plan, plan.outputs.get(index), scales);
            if (decoder.slot.shape != null) {
                decoder.decodeShaped(outputs[index], answers);
            } else if (masks.length == 0) {
                decoder.decodeUnpadded(outputs[index], answers);
            } else {
                decoder.decode(outputs[index], masks[Math.min(index, masks.length - 1)], answers);
            }
        }
        return answers;
    }

    private static void addIdAndTime(RecipePlan plan, ExampleNames.Origin origin, Answer answer) {
        SourceColumn naming = plan.options.id == null ? plan.options.metadata : plan.options.id;
        if (naming != null && origin.id != null) {
            answer.put(naming.key.toString(), origin.id);
        }
        if (origin.times != null && plan.outputs.stream().noneMatch(output -> output.form == Slot.Form.STEPS)) {
            List<Object> times = origin.times.stream().map(StepTime::value).collect(Collectors.toList());
            answer.put(plan.options.time.column.key.toString(), times.size() > 1 ? times : times.get(0));
        }
    }

    private static SeriesScale.Scale scaleOf(RecipePlan plan, ExampleNames.Origin origin) {
        SeriesScale.Scale scale = origin.scale == null ? plan.seriesScale.ofSeries(origin.id) : origin.scale;
        Refusals.require(scale != null, "each " + RecipeSettings.spelling(plan.options.windows.scaleBy)
                + " has its own scale, which the examples' metadata tells. Pass the DataSet that this recipe made, "
                + "with its metadata: decode(output, data)");
        return scale;
    }

    private static int examplesIn(INDArray output) {
        return output.rank() < 2 ? 1 : Math.toIntExact(output.size(0));
    }

    /** For an image or an array, whose axes are no steps. */
    private void decodeShaped(INDArray output, Answers answers) {
        int[] found = new int[Math.max(0, output.rank() - 1)];
        Arrays.setAll(found, axis -> Math.toIntExact(output.size(axis + 1)));
        slot = slot.shapedAs(found);
        if (!Arrays.equals(found, slot.shape)) {
            throw Refusals.of("the output has the shape " + Arrays.toString(output.shape())
                    + ", and each example of the "
                    + "recipe's labels " + Arrays.toString(slot.shape) + Refusals.OTHER_NETWORK);
        }
        double[] all = output.dup('c').data().asDouble();
        Encoder encoder = slot.encoders.get(0);
        for (int example = 0; example < answers.size(); example++) {
            double[] values = Arrays.copyOfRange(all, example * slot.width, (example + 1) * slot.width);
            answers.get(example).put(encoder.column.key.toString(), encoder.decode(unscaled(values, example)));
        }
    }

    private void decodeUnpadded(INDArray output, Answers answers) {
        boolean mayBePadded = output.rank() == 3 && answers.size() > 1 && (plan.options.window == 0 || plan.hasText);
        Refusals.require(!mayBePadded,
                "the sequences may be padded, so pass decode the mask of their features too, even if it is null");
        decode(output, null, answers);
    }

    private void decode(INDArray output, INDArray mask, Answers answers) {
        OutputGrid grid = new OutputGrid(output, plan.options.channelsLast);
        boolean[][] real = grid.realSteps(mask);
        if (grid.channels != slot.stepWidth() && (!anyWidth || slot.scale != null)) {
            throw Refusals.of("the output has " + grid.channels + " channels, and the recipe's labels have "
                    + slot.stepWidth() + Refusals.OTHER_NETWORK);
        }
        boolean eachStep = grid.hasSteps
                && (slot.per == Slot.LabelsPer.STEP || plan.labelsAreFeatures || slot.makesSteps);
        if (eachStep && plan.words != null && plan.words.startsWithSpecial()) {
            Refusals.require(Arrays.stream(real).noneMatch(steps -> steps[0]), "a word may have several pieces, so "
                    + "decode needs the mask of the first ones: pass data.getLabelsMaskArray()");
        }
        for (int example = 0; example < grid.examples; example++) {
            List<double[]> steps = stepsOf(grid, example, real[example], eachStep);
            for (int index = 0; index < slot.encoders.size(); index++) {
                List<Object> byStep = new ArrayList<>();
                for (double[] values : steps) {
                    byStep.add(decodeStep(index, values));
                }
                String column = slot.encoders.get(index).column.key.toString();
                answers.get(example).put(column, eachStep ? byStep : byStep.get(0));
            }
        }
    }

    /** The values at each real step, or only at the last. */
    private List<double[]> stepsOf(OutputGrid grid, int example, boolean[] real, boolean eachStep) {
        List<double[]> steps = new ArrayList<>();
        for (int step = real.length - 1; step >= 0 && (eachStep || steps.isEmpty()); step--) {
            if (real[step]) {
                steps.add(unscaled(grid.at(example, step), example));
            }
        }
        if (!eachStep && steps.isEmpty()) {
            throw Refusals.of("the mask is all zero in example " + example + ", which so has no last step");
        }
        Collections.reverse(steps);
        return steps;
    }

    /** The answer of one encoder, or a list of them for a horizon of several steps. */
    private Object decodeStep(int index, double[] values) {
        Encoder encoder = slot.encoders.get(index);
        if (anyWidth) {
            return encoder.decode(values);
        }
        List<Object> ahead = new ArrayList<>();
        for (int offset = 0; offset < slot.offsets.length; offset++) {
            int start = offset * slot.width + slot.start(index);
            ahead.add(encoder.decode(Arrays.copyOfRange(values, start, start + encoder.width())));
        }
        return ahead.size() > 1 ? ahead : ahead.get(0);
    }

    private double[] unscaled(double[] values, int example) {
        if (EncodedStep.countGaps(values, 0, values.length) > 0) {
            throw Refusals.of("the output has NaN in example " + example + ", which is no answer. "
                    + "The network has diverged in training, or a feature was NaN");
        }
        if (slot.scale != null) {
            slot.scale.unscale(values);
        }
        for (int channel = 0; scales[example] != null && channel < values.length; channel++) {
            int entry = plan.seriesScale.entryOf(slot, channel);
            if (entry >= 0) {
                values[channel] = values[channel] * scales[example].spreads[entry] + scales[example].centers[entry];
            }
        }
        return values;
    }
}
