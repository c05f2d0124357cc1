package dl4jdataset;

import java.util.Arrays;
import org.nd4j.linalg.dataset.MultiDataSet;

/**
 * One pass over saved examples, in any order and in bounded memory.
 *
 * <p>It reads ahead as many examples of the order as it may hold, and visits each file only once for all of them. So a
 * small folder is read straight through, and the order never depends on the memory.
 */
final class SavedPass implements ExampleSource.Pass {
    private final SavedExamples source;
    private final int[] order; // or null for the files' own
    private final boolean trims;
    private int position; // in the order
    private BatchMerger.Member[] members = {}; // where each example lies that was read ahead
    private int[] rows = {};
    private int taken; // of those

    SavedPass(SavedExamples source, int[] order, boolean trims) {
        this.source = source;
        this.order = order;
        this.trims = trims;
    }

    @Override
    public MultiDataSet next(int count) {
        BatchMerger.Member[] ownMembers = new BatchMerger.Member[count];
        int[] ownRows = new int[count];
        for (int at = 0; at < count; at++) {
            if (taken == rows.length) {
                readAhead();
            }
            ownMembers[at] = members[taken];
            ownRows[at] = rows[taken];
            taken++;
            position++;
        }
        return source.merger().merge(ownMembers, ownRows).toNd4j(source.inputs());
    }

    @Override
    public MultiDataSet nextAsStored() {
        int file = source.fileOf(position);
        int count = source.startOf(file + 1) - position;
        if (position != source.startOf(file)) { // next(count) took a part of it
            return next(count);
        }
        position += count;
        return source.visit(file, (batch, input) -> batch.read(input, SavedExamples.rows(0, count)))
                .toNd4j(source.inputs());
    }

    private void readAhead() {
        int end = order == null ? source.startOf(source.fileOf(position) + 1) : order.length;
        int count = Math.min(source.examplesHeld(), end - position);
        members = new BatchMerger.Member[count];
        rows = new int[count];
        taken = 0;
        long[] wanted = new long[count]; // each example's number, and its turn
        Arrays.setAll(wanted, turn -> (long) exampleAt(position + turn) << Integer.SIZE | turn);
        Arrays.sort(wanted);
        int from = 0;
        while (from < count) {
            int file = source.fileOf(exampleOf(wanted[from]));
            int to = from;
            while (to < count && exampleOf(wanted[to]) < source.startOf(file + 1)) {
                to++;
            }
            read(file, Arrays.copyOfRange(wanted, from, to));
            from = to;
        }
    }

    private void read(int file, long[] wanted) {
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

    private int exampleAt(int place) {
        return order == null ? place : order[place];
    }

    private static int exampleOf(long wanted) {
        return (int) (wanted >>> Integer.SIZE);
    }
}
