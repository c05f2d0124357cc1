package dl4jdataset;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Puts examples of any files into one batch. Sequences are padded at the end, and masks stay on their examples.
 *
 * <p>Padding that no example of the batch needs is cut. But where all files have one length, that is done only if it is
 * asked for, since a network may have been built for that length.
 */
final class BatchMerger {
    private final MergedArray[] merged;
    private final int[] groups; // arrays that have equal steps in every file keep them equal, and share a number here
    private final boolean[] mayTrim;
    private final boolean labelsAreFeatures;
    private final boolean keepsMetadata;

    /** Takes a file of each form, and throws an IllegalStateException unless they go together. */
    BatchMerger(List<BatchFile> files, boolean keepsMetadata) {
        this.keepsMetadata = keepsMetadata;
        int count = files.get(0).arrays.length;
        labelsAreFeatures = count == 2 && files.stream().allMatch(file -> file.arrays[0] == file.arrays[1]);
        ArrayForms[] forms = new ArrayForms[count];
        Arrays.setAll(forms, index -> new ArrayForms(index, files));
        int shownAxis = Arrays.stream(forms).filter(array -> array.rank == 3)
                .mapToInt(array -> array.stepAxis(ArrayForms.NO_STEPS)).filter(axis -> axis != ArrayForms.NO_STEPS)
                .findFirst().orElse(ArrayForms.NO_STEPS);
        merged = new MergedArray[count];
        Arrays.setAll(merged, index -> new MergedArray(forms[index], forms[index].stepAxis(shownAxis)));
        groups = new int[count];
        Arrays.setAll(groups, index -> firstWithTheStepsOf(merged[index], files));
        mayTrim = new boolean[count];
        for (int index = 0; index < count; index++) {
            mayTrim[index] = merged[index].hasSteps() && !mayShareStepsWithAnother(index);
        }
    }

    private int firstWithTheStepsOf(MergedArray array, List<BatchFile> files) {
        return IntStream.range(0, merged.length)
                .filter(other -> files.stream().allMatch(file -> merged[other].stepsIn(file) == array.stepsIn(file)))
                .findFirst().orElseThrow(IllegalStateException::new);
    }

    /** Such as token ids of rank 2, which would keep their length while their labels were cut. */
    private boolean mayShareStepsWithAnother(int index) {
        return IntStream.range(0, merged.length)
                .anyMatch(other -> groups[other] != groups[index] && merged[other].hasExtent(merged[index].steps()));
    }

    boolean hasSteps() {
        return Arrays.stream(merged).anyMatch(MergedArray::hasSteps);
    }

    /** Whether an array is known to hold sequences as [examples, steps, channels]. */
    boolean isChannelsLast(int index) {
        return merged[index].stepAxis == 1;
    }

    /** The most steps that each of these examples uses in any array, given its masks as the file has them. */
    int[] lengths(BatchFile file, RawArray[] masks, int examples) {
        int[] lengths = new int[examples];
        for (int index = 0; index < merged.length; index++) {
            if (merged[index].hasSteps()) {
                int steps = merged[index].stepsIn(file);
                RawArray mask = masks[index] == null ? null : merged[index].fitted(masks[index], steps);
                int[] used = usedSteps(index, mask, examples, steps);
                Arrays.setAll(lengths, row -> Math.max(lengths[row], used[row]));
            }
        }
        return lengths;
    }

    private int[] usedSteps(int index, RawArray fittedMask, int examples, int steps) {
        if (fittedMask != null) {
            return fittedMask.usedSteps(merged[index].stepAxis);
        }
        int[] all = new int[examples];
        Arrays.fill(all, steps);
        return all;
    }

    /** Brings examples of a file to the types and the forms of merged batches. */
    Member member(RawBatch stored, boolean trims) {
        Member member = new Member(merged.length, stored.metadata);
        for (int index = 0; index < merged.length; index++) {
            MergedArray form = merged[index];
            RawArray array = stored.arrays[index];
            int steps = form.stepsOf(array.shape);
            member.arrays[index] = array.widened(form.type);
            member.masks[index] = stored.masks[index] == null ? null : form.fitted(stored.masks[index], steps);
            if (form.lengthsDiffer() || trims && mayTrim[index]) {
                member.usedSteps[index] = usedSteps(index, member.masks[index], array.shape[0], steps);
            }
        }
        return member;
    }

    /** The batch of one row of each of these members. */
    RawBatch merge(Member[] members, int[] rows) {
        int[] steps = stepsOfEachGroup(members, rows);
        RawArray[] arrays = new RawArray[merged.length];
        RawArray[] masks = new RawArray[merged.length];
        for (int index = 0; index < merged.length; index++) {
            boolean isShared = labelsAreFeatures && index > 0;
            arrays[index] = isShared ? arrays[0] : mergeArray(index, members, rows, steps[groups[index]]);
            masks[index] = mergeMask(index, members, rows, steps[groups[index]]);
        }
        List<Serializable> metadata = keepsMetadata ? new ArrayList<>(rows.length) : null;
        for (int at = 0; keepsMetadata && at < rows.length; at++) {
            metadata.add(members[at].metadata.get(rows[at]));
        }
        return new RawBatch(arrays, masks, metadata);
    }

    private int[] stepsOfEachGroup(Member[] members, int[] rows) {
        int[] steps = new int[merged.length];
        for (int index = 0; index < merged.length; index++) {
            boolean isTrimmed = members[0].usedSteps[index] != null;
            int longest = isTrimmed ? 1 : merged[index].steps();
            for (int at = 0; isTrimmed && at < rows.length; at++) {
                longest = Math.max(longest, members[at].usedSteps[index][rows[at]]);
            }
            steps[groups[index]] = Math.max(steps[groups[index]], longest);
        }
        return steps;
    }

    private RawArray mergeArray(int index, Member[] members, int[] rows, int steps) {
        RawArray array = RawArray.zeros(merged[index].type, merged[index].shape(rows.length, steps));
        for (int at = 0; at < rows.length; at++) {
            members[at].arrays[index].copyExample(rows[at], array, at);
        }
        return array;
    }

    /** Null if no example has a mask or is padded. */
    private RawArray mergeMask(int index, Member[] members, int[] rows, int steps) {
        MergedArray form = merged[index];
        boolean isNeeded = false;
        for (Member member : members) {
            isNeeded |= member.masks[index] != null || form.stepsOf(member.arrays[index].shape) < steps;
        }
        if (!isNeeded) {
            return null;
        }
        RawArray mask = RawArray.zeros(form.maskType, form.maskShape(rows.length, steps));
        for (int at = 0; at < rows.length; at++) {
            RawArray own = members[at].masks[index];
            if (own == null) {
                int[] shape = members[at].arrays[index].shape;
                own = RawArray.ones(form.maskType, form.maskShape(shape[0], form.stepsOf(shape)));
            }
            own.copyExample(rows[at], mask, at);
        }
        return form.finished(mask);
    }

    /** Examples of one file, ready to be merged. */
    static final class Member {
        private final RawArray[] arrays;
        private final RawArray[] masks;
        private final int[][] usedSteps; // by array and row. Null for an array that keeps its length
        private final List<Serializable> metadata;

        private Member(int count, List<Serializable> metadata) {
            arrays = new RawArray[count];
            masks = new RawArray[count];
            usedSteps = new int[count][];
            this.metadata = metadata;
        }
    }
}
