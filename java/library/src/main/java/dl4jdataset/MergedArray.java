package dl4jdataset;

import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** The type and the shape that one input or output has, with its mask, once examples of any files are merged. */
final class MergedArray {
    final StoredType type;
    final StoredType maskType;
    final int stepAxis;
    private final ArrayForms forms;
    private final int[] shape; // the largest on each axis
    private final int[] maskShape; // likewise. For sequences it has the rank of the array
    private final boolean hasFlatMasks; // [examples, steps], on an array of rank 3

    MergedArray(ArrayForms forms, int stepAxis) {
        this.forms = forms;
        this.stepAxis = stepAxis;
        type = commonType(forms.files, file -> file.arrays[forms.index].type);
        maskType = forms.masked.isEmpty() ? type : commonType(forms.masked, file -> file.masks[forms.index].type);
        shape = new int[forms.rank];
        forms.files.forEach(file -> enlarge(shape, forms.shapeIn(file)));
        int maskRank = forms.masked.stream().mapToInt(file -> forms.maskShapeIn(file).length).max().orElse(1);
        hasFlatMasks = hasSteps() && forms.rank == 3 && maskRank < 3;
        maskShape = commonMaskShape(hasSteps() ? forms.rank : maskRank);
    }

    boolean hasSteps() {
        return stepAxis != ArrayForms.NO_STEPS;
    }

    boolean lengthsDiffer() {
        return forms.differingAxis != ArrayForms.NO_STEPS;
    }

    /** Those of the longest sequences. */
    int steps() {
        return stepsOf(shape);
    }

    int stepsOf(int[] own) {
        return hasSteps() ? own[stepAxis] : 0;
    }

    int stepsIn(BatchFile file) {
        return stepsOf(forms.shapeIn(file));
    }

    boolean hasExtent(int extent) {
        return Arrays.stream(shape).skip(1).anyMatch(own -> own == extent);
    }

    /** The shape of so many examples with so many steps. */
    int[] shape(int examples, int steps) {
        return resized(shape, examples, steps);
    }

    int[] maskShape(int examples, int steps) {
        return resized(maskShape, examples, steps);
    }

    /** A file's mask in the type and the shape of merged ones, but with its own steps. */
    RawArray fitted(RawArray mask, int steps) {
        int[] aligned = ArrayForms.aligned(mask.shape, maskShape.length, stepAxis);
        return mask.widened(maskType).reshaped(aligned).broadcast(maskShape(mask.shape[0], steps));
    }

    /** A merged mask in the rank that the files' masks have. */
    RawArray finished(RawArray mask) {
        return hasFlatMasks ? mask.reshaped(new int[] {mask.shape[0], mask.shape[stepAxis]}) : mask;
    }

    private int[] resized(int[] full, int examples, int steps) {
        int[] own = full.clone();
        own[0] = examples;
        if (hasSteps()) {
            own[stepAxis] = steps;
        }
        return own;
    }

    private StoredType commonType(List<BatchFile> files, Function<BatchFile, StoredType> typeIn) {
        Set<StoredType> types = new LinkedHashSet<>();
        for (BatchFile file : files) {
            if (types.add(typeIn.apply(file)) && StoredType.holding(types) == null) {
                throw forms.refusal(file, "No type holds every value of " + types + ". Save all batches in one type");
            }
        }
        return StoredType.holding(types);
    }

    private int[] commonMaskShape(int rank) {
        String fix = "A mask must fit its array, and have the same form in all batches";
        int[] common = new int[rank];
        Arrays.fill(common, 1);
        for (BatchFile file : forms.masked) {
            int[] own = ArrayForms.aligned(forms.maskShapeIn(file), rank, stepAxis);
            if (own == null || hasSteps() && !forms.maskFits(file, stepAxis)) {
                throw forms.refusal(file, fix);
            }
            enlarge(common, own);
        }
        for (BatchFile file : forms.masked) {
            int[] own = ArrayForms.aligned(forms.maskShapeIn(file), rank, stepAxis);
            if (!ArrayForms.stretchesTo(own, resized(common, 0, stepsIn(file)))) {
                throw forms.refusal(file, fix);
            }
        }
        return common;
    }

    private static void enlarge(int[] largest, int[] own) {
        Arrays.setAll(largest, axis -> Math.max(largest[axis], own[axis]));
    }
}
