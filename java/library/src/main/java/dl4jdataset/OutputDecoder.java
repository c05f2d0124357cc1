package dl4jdataset;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Turns one output of a network back into names and units. */
final class OutputDecoder {
    private final RecipePlan plan;
    private Slot slot;
    private final boolean anyWidth;

    private OutputDecoder(RecipePlan plan, Slot slot) {
        this.plan = plan;
        this.slot = slot;
        anyWidth = slot.encoders.size() == 1 && slot.encoders.get(0).decodesAnyWidth();
    }

    /** {@code masks} is empty if the caller gave none, which differs from a null mask. */
    static Answers decode(RecipePlan plan, INDArray[] outputs, INDArray[] masks) {
        int count = plan.outputs.size();
        Refusals.require(count > 0, "the recipe has no labels, so there is nothing to decode");
        if (outputs.length != count) {
            throw Refusals.of("the recipe has " + count + " outputs, so pass an array for each");
        }
        Refusals.require(masks.length <= 1 || masks.length == count, "pass one mask, or one for each output");
        Answers answers = new Answers(examplesIn(outputs[0]));
        for (int index = 0; index < count; index++) {
            Refusals.require(examplesIn(outputs[index]) == answers.size(),
                    "the outputs differ in their number of examples");
            OutputDecoder decoder = new OutputDecoder(plan, plan.outputs.get(index));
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
        return values;
    }
}
