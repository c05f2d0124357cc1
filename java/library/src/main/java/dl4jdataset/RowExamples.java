package dl4jdataset;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.MultiDataSet;

/** The examples that a recipe makes of raw rows. Their arrays are made batch by batch. */
final class RowExamples implements ExampleSource {
    private static final int BATCH_SIZE = 32;

    private final EncodedRows encoded;
    private final int inputs;
    private final int[] channels;

    RowExamples(Recipe recipe, Iterable<?> rows) {
        List<Object> all = new ArrayList<>();
        for (Object row : rows) {
            all.add(rows instanceof Collection ? row : copied(row));
        }
        encoded = recipe.encode(all);
        // DL4J's fit ends in silence at a batch without labels.
        Refusals.require(!encoded.lacksLabels(),
                "the rows have no labels. To feed a network with their features alone, use recipe.withoutLabels()");
        MultiDataSet first = encoded.multiDataSet(new int[] {0});
        inputs = first.numFeatureArrays();
        channels = new int[inputs + first.numLabelsArrays()];
        Arrays.setAll(channels, at -> channelsOf(at < inputs ? first.getFeatures(at) : first.getLabels(at - inputs)));
    }

    /** A cursor may fill one and the same object with each row. */
    private static Object copied(Object row) {
        if (row instanceof Map) {
            return new HashMap<>((Map<?, ?>) row);
        }
        return row instanceof List ? new ArrayList<>((List<?>) row) : CellValues.unwrapped(row);
    }

    private int channelsOf(INDArray array) {
        return (int) array.size(encoded.isChannelsLast() ? array.rank() - 1 : 1);
    }

    @Override
    public int count() {
        return encoded.size();
    }

    @Override
    public int inputs() {
        return inputs;
    }

    @Override
    public int outputs() {
        return channels.length - inputs;
    }

    @Override
    public int channels(int array) {
        return channels[array];
    }

    @Override
    public List<String> labelNames() {
        return encoded.labelNames().isEmpty() ? null : encoded.labelNames();
    }

    @Override
    public int batchSize() {
        return BATCH_SIZE;
    }

    @Override
    public int[] lengths() {
        return IntStream.range(0, count()).map(encoded::length).toArray();
    }

    @Override
    public Pass read(int[] order, boolean trims) {
        return new RowPass(order);
    }

    /** A recipe pads each batch only to its longest sequence, so there is nothing to trim. */
    private final class RowPass implements Pass {
        private final int[] order;
        private int position;

        RowPass(int[] order) {
            this.order = order;
        }

        @Override
        public MultiDataSet next(int count) {
            int[] examples = EpochOrder.stretch(order, position, count);
            position += count;
            return encoded.multiDataSet(examples);
        }

        @Override
        public MultiDataSet nextAsStored() {
            return next(Math.min(BATCH_SIZE, count() - position));
        }
    }
}
