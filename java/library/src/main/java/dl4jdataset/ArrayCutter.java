package dl4jdataset;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.nd4j.linalg.api.ndarray.INDArray;

/**
 * Cuts arrays of three axes, which are padded already, to max_length. Each sequence then starts at step 0, and its one
 * label stays, at its new last step. Arrays of one length share their steps, so that they stay aligned.
 */
final class ArrayCutter {
    private final RecipeOptions options;
    private final List<SlotArray> arrays; // the inputs, and then the outputs
    private final int inputs;
    private final List<ArrayCell> masks = new ArrayList<>();
    private final List<BitSet[]> realSteps = new ArrayList<>(); // by array and example

    ArrayCutter(RecipeOptions options, List<SlotArray> arrays, int inputs) {
        this.options = options;
        this.arrays = arrays;
        this.inputs = inputs;
        for (SlotArray array : arrays) {
            INDArray mask = array.mask();
            masks.add(mask == null ? null : ArrayCell.of(mask, null));
            realSteps.add(array.shape().length == 3 ? real(array.shape(), masks.get(masks.size() - 1)) : null);
        }
        Refusals.require(realSteps.subList(0, inputs).stream().anyMatch(real -> real != null),
                "max_length is for whole sequences");
    }

    /** Replaces those that have steps in these lists, which begin with the array of the index {@code first}. */
    void cut(int first, List<INDArray> made, List<INDArray> madeMasks) {
        for (int index = first; index < first + made.size(); index++) {
            if (realSteps.get(index) == null) {
                continue;
            }
            SlotArray array = arrays.get(index);
            int[][] positions = new int[array.shape()[0]][];
            for (int example = 0; example < positions.length; example++) {
                positions[example] = positions(index, example);
            }
            double[] values = picked(array.values, array.shape(), positions);
            made.set(index - first, array.type.array(values, cutShape(array.shape())));
            ArrayCell mask = masks.get(index);
            if (mask != null && steps(mask.shape) == steps(array.shape())) {
                double[] flags = picked(mask.values, mask.shape, positions);
                boolean showsAll = Arrays.stream(flags).allMatch(flag -> flag == 1);
                madeMasks.set(index - first, showsAll ? null : options.type.array(flags, cutShape(mask.shape)));
            }
        }
    }

    private BitSet[] real(int[] shape, ArrayCell mask) {
        BitSet[] real = new BitSet[shape[0]];
        Arrays.setAll(real, example -> new BitSet());
        boolean hasSteps = mask != null && steps(mask.shape) == steps(shape);
        int size = mask == null ? 1 : mask.values.length / real.length;
        for (int at = 0; at < size * real.length; at++) {
            if (mask != null && mask.values[at] == 0) {
                continue;
            }
            if (hasSteps) {
                real[at / size].set(at / stride(mask.shape) % steps(shape));
            } else {
                real[at / size].set(0, steps(shape));
            }
        }
        return real;
    }

    /** The step that each new one is taken from, or -1 for padding. */
    private int[] positions(int index, int example) {
        int steps = steps(arrays.get(index).shape());
        BitSet own = realSteps.get(index)[example];
        BitSet occupied = new BitSet();
        boolean isOneLabel = false;
        for (int other = 0; other < arrays.size(); other++) {
            if (realSteps.get(other) != null && steps(arrays.get(other).shape()) == steps) {
                BitSet real = realSteps.get(other)[example];
                occupied.or(real);
                isOneLabel |= other < inputs && index >= inputs && own.cardinality() == 1
                        && own.length() == real.length();
            }
        }
        int start = Math.max(0, occupied.nextSetBit(0));
        int[] positions = new int[Math.min(options.maxLength, steps)];
        Arrays.setAll(positions, at -> start + at < occupied.length() ? start + at : -1);
        if (isOneLabel && own.length() >= start + positions.length) {
            positions[positions.length - 1] = own.length() - 1;
        }
        Refusals.require(index >= inputs || own.nextSetBit(0) < start + positions.length,
                "max_length would leave an input nothing but its padding. Pad the sequences at their end");
        return positions;
    }

    private double[] picked(double[] values, int[] shape, int[][] positions) {
        int[] cut = cutShape(shape);
        double[] kept = new double[Slot.sizeOf(cut)];
        int size = kept.length / shape[0];
        int stride = stride(shape);
        int length = steps(cut);
        for (int at = 0; at < kept.length; at++) {
            int step = positions[at / size][at / stride % length];
            if (step >= 0) {
                kept[at] = values[(at / stride / length * steps(shape) + step) * stride + at % stride];
            }
        }
        return kept;
    }

    private int[] cutShape(int[] shape) {
        int[] cut = shape.clone();
        cut[stepAxis(shape)] = Math.min(options.maxLength, steps(shape));
        return cut;
    }

    private int stepAxis(int[] shape) {
        return options.channelsLast ? 1 : shape.length - 1;
    }

    private int steps(int[] shape) {
        return shape[stepAxis(shape)];
    }

    /** From a value to that of the next step. */
    private int stride(int[] shape) {
        return options.channelsLast && shape.length == 3 ? shape[2] : 1;
    }
}
