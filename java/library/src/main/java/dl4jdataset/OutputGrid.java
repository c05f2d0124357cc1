package dl4jdataset;

import java.util.Arrays;
import org.nd4j.linalg.api.ndarray.INDArray;

/** A network's output, or a mask of the same form. */
final class OutputGrid {
    final boolean hasSteps;
    final int examples;
    final int channels;
    final int steps;
    private final boolean channelsLast;
    private final double[] values;

    OutputGrid(INDArray array, boolean channelsLast) {
        int rank = array.rank();
        if (rank < 1 || rank > 3) {
            throw Refusals.of("an output or a mask has the shape " + Arrays.toString(array.shape())
                    + ", and must be of rank 2 or 3");
        }
        this.channelsLast = channelsLast;
        hasSteps = rank == 3;
        examples = rank == 1 ? 1 : Math.toIntExact(array.size(0));
        channels = Math.toIntExact(array.size(hasSteps && !channelsLast ? 1 : rank - 1));
        steps = hasSteps ? Math.toIntExact(array.size(channelsLast ? 1 : 2)) : 1;
        values = array.dup('c').data().asDouble();
    }

    double[] at(int example, int step) {
        double[] found = new double[channels];
        Arrays.setAll(found, channel -> values[example * channels * steps
                + (channelsLast ? step * channels + channel : channel * steps + step)]);
        return found;
    }

    /** For each example and step, whether the mask shows it. A null mask shows every step. */
    boolean[][] realSteps(INDArray mask) {
        OutputGrid flags = mask == null || !hasSteps ? null : new OutputGrid(mask, channelsLast);
        if (flags != null
                && (flags.examples != examples || (flags.hasSteps ? flags.steps : flags.channels) != steps)) {
            throw Refusals.of("the mask has the shape " + Arrays.toString(mask.shape()) + ", for "
                    + examples + " examples of " + steps + " steps");
        }
        boolean[][] real = new boolean[examples][steps];
        for (int example = 0; example < examples; example++) {
            for (int step = 0; step < steps; step++) {
                real[example][step] = flags == null || flags.shows(example, step);
            }
        }
        return real;
    }

    private boolean shows(int example, int step) {
        if (hasSteps) {
            return Arrays.stream(at(example, step)).anyMatch(flag -> flag != 0);
        }
        return values[example * channels + step] != 0;
    }
}
