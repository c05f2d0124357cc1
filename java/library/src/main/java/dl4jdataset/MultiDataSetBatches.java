package dl4jdataset;

import java.util.function.Supplier;
import org.nd4j.linalg.dataset.api.MultiDataSet;
import org.nd4j.linalg.dataset.api.MultiDataSetPreProcessor;
import org.nd4j.linalg.dataset.api.iterator.MultiDataSetIterator;

/** What {@link Batches#multiDataSets} returns. */
@SuppressWarnings("serial") // the interface claims Serializable, but a pass over files cannot be
final class MultiDataSetBatches implements MultiDataSetIterator {
    private final Epochs epochs;
    private MultiDataSetPreProcessor preProcessor;

    MultiDataSetBatches(Epochs epochs) {
        this.epochs = epochs;
    }

    @Override
    public boolean hasNext() {
        return epochs.hasNext();
    }

    @Override
    public MultiDataSet next() {
        return prepared(epochs::next);
    }

    @Override
    public MultiDataSet next(int count) {
        return prepared(() -> epochs.next(count));
    }

    private MultiDataSet prepared(Supplier<MultiDataSet> next) {
        return PrefetchFailure.guard(epochs, () -> prepared(next.get()),
                failing -> new org.nd4j.linalg.dataset.MultiDataSet(failing, failing));
    }

    private MultiDataSet prepared(MultiDataSet batch) {
        if (preProcessor != null) {
            preProcessor.preProcess(batch);
        }
        return batch;
    }

    @Override
    public void reset() {
        epochs.reset();
    }

    @Override
    public boolean resetSupported() {
        return true;
    }

    @Override
    public boolean asyncSupported() {
        return true;
    }

    @Override
    public void setPreProcessor(MultiDataSetPreProcessor preProcessor) {
        this.preProcessor = preProcessor;
    }

    @Override
    public MultiDataSetPreProcessor getPreProcessor() {
        return preProcessor;
    }
}
