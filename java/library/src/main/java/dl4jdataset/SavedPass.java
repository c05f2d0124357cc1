package dl4jdataset;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.nd4j.linalg.dataset.MultiDataSet;

/**
 * One pass over saved examples, in any order and in bounded memory.
 *
 * <p>It holds one stretch of the order at a time. In a mixed order a stretch is as long as memory allows, and takes a
 * while to read, so a thread reads the next one meanwhile. That thread ends by itself, so nothing needs closing.
 */
final class SavedPass implements ExampleSource.Pass {
    private final SavedExamples source;
    private final int[] order; // or null for the files' own
    private final boolean trims;
    private int position; // in the order
    private HeldExamples held;
    private CompletableFuture<HeldExamples> coming;

    SavedPass(SavedExamples source, int[] order, boolean trims) {
        this.source = source;
        this.order = order;
        this.trims = trims;
    }

    @Override
    public MultiDataSet next(int count) {
        BatchMerger.Member[] members = new BatchMerger.Member[count];
        int[] rows = new int[count];
        for (int at = 0; at < count; at++) {
            if (held == null || position >= held.stop) {
                advance();
            }
            members[at] = held.memberAt(position);
            rows[at] = held.rowAt(position);
            position++;
        }
        return source.merger().merge(members, rows).toNd4j(source.inputs());
    }

    @Override
    public MultiDataSet nextAsStored() {
        int file = source.fileOf(position);
        int count = source.startOf(file + 1) - position;
        if (position != source.startOf(file)) { // next(count) took a part of it
            return next(count);
        }
        position += count;
        return source.visit(file, (batch, input) -> batch.read(input, EpochOrder.inOrder(count)))
                .toNd4j(source.inputs());
    }

    private void advance() {
        try {
            held = coming == null ? readFrom(position) : coming.join();
        } catch (CompletionException failure) {
            throw failure.getCause() instanceof RuntimeException ? (RuntimeException) failure.getCause() : failure;
        }
        int next = held.stop;
        if (order != null && next < order.length) {
            coming = CompletableFuture.supplyAsync(() -> readFrom(next), SavedPass::inBackground);
        }
    }

    private HeldExamples readFrom(int start) {
        int end = order == null ? source.startOf(source.fileOf(start) + 1) : order.length;
        int count = Math.min(source.examplesHeld(), end - start);
        return new HeldExamples(source, start, EpochOrder.stretch(order, start, count), trims);
    }

    private static void inBackground(Runnable reading) {
        Thread thread = new Thread(reading, "Batches read-ahead");
        thread.setDaemon(true);
        thread.start();
    }
}
