package dl4jdataset;

import java.util.NoSuchElementException;
import java.util.Random;
import org.nd4j.linalg.dataset.MultiDataSet;

/** The state of one iterator: which epoch it is in, and how far. */
final class Epochs {
    final ExampleSource source;
    private final BatchSettings settings;
    private final Random random;
    private final int[] lengths;
    private ExampleSource.Pass pass; // begun by the first batch, so that a reset() before that skips no epoch
    private int left;

    Epochs(ExampleSource source, BatchSettings settings) {
        this.source = source;
        this.settings = settings;
        if (settings.regroups()) {
            source.checkMergeable();
        }
        random = settings.seed == null ? null : new Random(settings.seed);
        lengths = settings.byLength ? source.lengths() : null;
        left = source.count();
    }

    int batchSize() {
        return settings.size == null ? source.batchSize() : settings.size;
    }

    boolean hasNext() {
        return left > 0;
    }

    MultiDataSet next() {
        return settings.regroups() ? next(batchSize()) : counted(pass().nextAsStored());
    }

    MultiDataSet next(int count) {
        BatchSettings.checkSize(count);
        return counted(pass().next(Math.min(count, left)));
    }

    void reset() {
        pass = null;
        left = source.count();
    }

    /** Ends the epoch after a failure, which may have left the pass in the middle of a batch. */
    void abandon() {
        pass = null;
        left = 0;
    }

    private MultiDataSet counted(MultiDataSet batch) {
        left -= (int) batch.getFeatures(0).size(0);
        return batch;
    }

    private ExampleSource.Pass pass() {
        if (!hasNext()) {
            throw new NoSuchElementException("the epoch has ended. Call reset() to start the next");
        }
        if (pass == null) {
            pass = source.read(order(), settings.byLength);
        }
        return pass;
    }

    private int[] order() {
        if (random == null) {
            return lengths == null ? null : EpochOrder.byLength(lengths);
        }
        if (lengths == null) {
            return EpochOrder.shuffled(source.count(), random);
        }
        return EpochOrder.shuffledByLength(lengths, batchSize(), random);
    }
}
