package dl4jdataset;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The forms that one input or output has in the files of a folder, and which of its axes holds the steps.
 *
 * <p>A file does not say whether its sequences have their channels first or last. But the steps are the axis on which
 * files differ, or else the only one that the masks fit. Where neither tells, nothing needs padding.
 */
final class ArrayForms {
    static final int NO_STEPS = -1;

    final int index;
    final List<BatchFile> files; // one of each form
    final List<BatchFile> masked; // those in which this array has a mask
    final int rank;
    final int differingAxis;

    ArrayForms(int index, List<BatchFile> files) {
        this.index = index;
        this.files = files;
        masked = files.stream().filter(file -> file.masks[index] != null).collect(Collectors.toList());
        rank = shapeIn(files.get(0)).length;
        differingAxis = findDifferingAxis();
    }

    int[] shapeIn(BatchFile file) {
        return file.arrays[index].shape;
    }

    int[] maskShapeIn(BatchFile file) {
        return file.masks[index].shape;
    }

    /** The axis of the steps, or NO_STEPS. Where this array leaves it open, it is that of the other sequences. */
    int stepAxis(int ofOthers) {
        if (differingAxis != NO_STEPS || rank != 3) {
            return differingAxis;
        }
        if (masked.isEmpty()) {
            return ofOthers;
        }
        int[] fitting = IntStream.of(1, 2).filter(axis -> masked.stream().allMatch(file -> maskFits(file, axis)))
                .filter(this::isSpannedByAMask).toArray();
        if (fitting.length == 1 && masked.stream().anyMatch(file -> maskShapeIn(file).length == 2)) {
            return fitting[0];
        }
        return Arrays.stream(fitting).anyMatch(axis -> axis == ofOthers) ? ofOthers : NO_STEPS;
    }

    boolean maskFits(BatchFile file, int stepAxis) {
        return stretchesTo(aligned(maskShapeIn(file), rank, stepAxis), shapeIn(file));
    }

    /** A mask's shape, brought to a rank by axes of extent 1. Null if it is unclear where they belong. */
    static int[] aligned(int[] mask, int rank, int stepAxis) {
        if (mask.length == rank) {
            return mask;
        }
        int[] aligned = new int[rank];
        Arrays.fill(aligned, 1);
        aligned[0] = mask[0];
        if (mask.length == 2 && rank == 3 && stepAxis != NO_STEPS) {
            aligned[stepAxis] = mask[1];
            return aligned;
        }
        return Arrays.stream(mask).skip(1).allMatch(extent -> extent == 1) ? aligned : null;
    }

    /** Whether an example's part of an aligned mask can be repeated into the full shape. */
    static boolean stretchesTo(int[] mask, int[] full) {
        return mask != null && IntStream.range(1, full.length).allMatch(at -> mask[at] == 1 || mask[at] == full[at]);
    }

    IllegalStateException refusal(BatchFile file, String fix) {
        BatchFile other = file == files.get(0) ? files.get(files.size() - 1) : files.get(0);
        return new IllegalStateException("examples of these files cannot share a batch: the " + file.nameOf(index)
                + " are " + described(file) + ", and " + described(other) + ". " + fix);
    }

    private String described(BatchFile file) {
        StoredArray mask = file.masks[index];
        return file.arrays[index].type + " " + Arrays.toString(shapeIn(file))
                + (mask == null ? "" : " with a mask of " + mask.type + " " + Arrays.toString(mask.shape))
                + " in " + file.file;
    }

    private int findDifferingAxis() {
        for (BatchFile file : files) {
            if (shapeIn(file).length != rank) {
                throw refusal(file, "All batches need the same rank");
            }
        }
        int[] first = shapeIn(files.get(0));
        int differing = NO_STEPS;
        for (BatchFile file : files) {
            for (int axis = 1; axis < rank; axis++) {
                if (shapeIn(file)[axis] == first[axis] || axis == differing) {
                    continue;
                }
                // Token ids of rank 2 and sentences of rank 4 show by their masks that they have steps.
                if (differing != NO_STEPS || rank != 3 && !isSpannedByAMask(axis)) {
                    throw refusal(file, "Only the number of examples, and of a sequence's steps, may differ");
                }
                differing = axis;
            }
        }
        return differing;
    }

    private boolean isSpannedByAMask(int axis) {
        return masked.stream().filter(file -> maskFits(file, axis))
                .anyMatch(file -> aligned(maskShapeIn(file), rank, axis)[axis] > 1);
    }
}
