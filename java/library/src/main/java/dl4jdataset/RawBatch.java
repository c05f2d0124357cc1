package dl4jdataset;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.MultiDataSet;

/** Examples on the Java heap: some of one file, or a batch that was put together from several. */
final class RawBatch {
    final RawArray[] arrays; // the inputs, and then the outputs. Labels that are the features are the same object
    final RawArray[] masks; // one for each array, or null where it has none
    final List<Serializable> metadata; // or null

    RawBatch(RawArray[] arrays, RawArray[] masks, List<Serializable> metadata) {
        this.arrays = arrays;
        this.masks = masks;
        this.metadata = metadata;
    }

    MultiDataSet toNd4j(int inputs) {
        INDArray[] values = new INDArray[arrays.length];
        INDArray[] shown = new INDArray[arrays.length];
        for (int index = 0; index < arrays.length; index++) {
            values[index] = index > 0 && arrays[index] == arrays[0] ? values[0] : arrays[index].toNd4j();
            shown[index] = masks[index] == null ? null : masks[index].toNd4j();
        }
        MultiDataSet batch = new MultiDataSet(side(values, 0, inputs), side(values, inputs, arrays.length),
                side(shown, 0, inputs), side(shown, inputs, arrays.length));
        batch.setExampleMetaData(metadata == null ? null : new ArrayList<>(metadata));
        return batch;
    }

    private static INDArray[] side(INDArray[] all, int start, int stop) {
        INDArray[] side = Arrays.copyOfRange(all, start, stop);
        return Arrays.stream(side).allMatch(Objects::isNull) ? null : side;
    }
}
