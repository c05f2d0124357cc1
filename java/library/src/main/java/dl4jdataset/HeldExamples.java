package dl4jdataset;

import java.util.Arrays;

/**
 * A stretch of an epoch's order, in memory. Each file is visited once for all the examples that it gives, so a small
 * folder is read straight through, and the order never depends on the memory.
 */
final class HeldExamples {
    final int stop; // in the order
    private final int start;
    private final BatchMerger.Member[] members;
    private final int[] rows;

    HeldExamples(SavedExamples source, int start, int[] examples, boolean trims) {
        this.start = start;
        stop = start + examples.length;
        members = new BatchMerger.Member[examples.length];
        rows = new int[examples.length];
        long[] wanted = new long[examples.length]; // each example's number, and its turn
        Arrays.setAll(wanted, turn -> (long) examples[turn] << Integer.SIZE | turn);
        Arrays.sort(wanted);
        int from = 0;
        while (from < wanted.length) {
            int file = source.fileOf(exampleOf(wanted[from]));
            int to = from;
            while (to < wanted.length && exampleOf(wanted[to]) < source.startOf(file + 1)) {
                to++;
            }
            read(source, file, Arrays.copyOfRange(wanted, from, to), trims);
            from = to;
        }
    }

    BatchMerger.Member memberAt(int position) {
        return members[position - start];
    }

    int rowAt(int position) {
        return rows[position - start];
    }

    private void read(SavedExamples source, int file, long[] wanted, boolean trims) {
        int[] inFile = new int[wanted.length];
        Arrays.setAll(inFile, at -> exampleOf(wanted[at]) - source.startOf(file));
        RawBatch stored = source.visit(file, (batch, input) -> batch.read(input, inFile));
        BatchMerger.Member member = source.merger().member(stored, trims);
        for (int row = 0; row < wanted.length; row++) {
            int turn = (int) wanted[row];
            members[turn] = member;
            rows[turn] = row;
        }
    }

    private static int exampleOf(long wanted) {
        return (int) (wanted >>> Integer.SIZE);
    }
}
