package dl4jdataset;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.linalg.dataset.api.DataSetPreProcessor;
import org.nd4j.linalg.dataset.api.iterator.DataSetIterator;

/** What {@link Batches#dataSets} returns. */
@SuppressWarnings("serial") // the interface claims Serializable, but a pass over files cannot be
final class DataSetBatches implements DataSetIterator {
    private final Epochs epochs;
    private DataSetPreProcessor preProcessor;

    DataSetBatches(Epochs epochs) {
        this.epochs = epochs;
    }

    @Override
    public boolean hasNext() {
        return epochs.hasNext();
    }

    @Override
    public DataSet next() {
        return prepared(epochs::next);
    }

    @Override
    public DataSet next(int count) {
        return prepared(() -> epochs.next(count));
    }

    private DataSet prepared(Supplier<MultiDataSet> next) {
        return PrefetchFailure.guard(epochs, () -> prepared(next.get()), failing -> new DataSet(failing, failing));
    }

    private DataSet prepared(MultiDataSet arrays) {
        DataSet batch = new DataSet(only(arrays.getFeatures()), only(arrays.getLabels()),
                only(arrays.getFeaturesMaskArrays()), only(arrays.getLabelsMaskArrays()));
        batch.setExampleMetaData(arrays.getExampleMetaData());
        if (epochs.source.labelNames() != null) {
            batch.setLabelNames(getLabels());
        }
        if (preProcessor != null) {
            preProcessor.preProcess(batch);
        }
        return batch;
    }

    private static INDArray only(INDArray[] arrays) {
        return arrays == null ? null : arrays[0];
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
    public int batch() {
        return epochs.batchSize();
    }

    @Override
    public int inputColumns() {
        return epochs.source.channels(0);
    }

    @Override
    public int totalOutcomes() {
        return epochs.source.outputs() == 0 ? 0 : epochs.source.channels(1);
    }

    @Override
    public List<String> getLabels() {
        List<String> names = epochs.source.labelNames();
        return names == null ? null : new ArrayList<>(names);
    }

    @Override
    public void setPreProcessor(DataSetPreProcessor preProcessor) {
        this.preProcessor = preProcessor;
    }

    @Override
    public DataSetPreProcessor getPreProcessor() {
        return preProcessor;
    }
}
