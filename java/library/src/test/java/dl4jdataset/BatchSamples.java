package dl4jdataset;

import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;

/** Folders for the tests of Batches, written by DL4J itself. */
final class BatchSamples {
    private BatchSamples() {}

    static File save(Path folder, int files, IntFunction<DataSet> batch) {
        for (int index = 0; index < files; index++) {
            batch.apply(index).save(file(folder, index));
        }
        return folder.toFile();
    }

    static File file(Path folder, int index) {
        return folder.resolve("dataset-" + index + ".bin").toFile();
    }

    /** Ten points of one class, so that a folder of them is sorted by class. */
    static DataSet points(int file, int label) {
        Random random = new Random(file);
        float[][] features = new float[10][2];
        float[][] labels = new float[10][2];
        for (int row = 0; row < features.length; row++) {
            features[row][0] = 4 * label + random.nextFloat();
            features[row][1] = random.nextFloat();
            labels[row][label] = 1;
        }
        return new DataSet(Nd4j.create(features), Nd4j.create(labels));
    }

    /** Four sequences with masks. Every value of one is its number from 1, which is also its metadata. */
    static DataSet sequences(int file, int channels, int steps, char order) {
        INDArray features = Nd4j.zeros(new int[] {4, channels, steps}, order);
        INDArray mask = Nd4j.zeros(new int[] {4, steps}, order);
        List<Integer> numbers = new ArrayList<>();
        for (int row = 0; row < 4; row++) {
            numbers.add(4 * file + row + 1);
            for (int step = 0; step < Math.max(1, steps - row); step++) {
                mask.putScalar(row, step, 1);
                features.tensorAlongDimension(row, 1, 2).getColumn(step).assign(numbers.get(row));
            }
        }
        DataSet batch = new DataSet(features, features.dup(order), mask, mask.dup(order));
        batch.setExampleMetaData(numbers);
        return batch;
    }

    static <T> List<T> all(Iterator<T> batches) {
        List<T> all = new ArrayList<>();
        batches.forEachRemaining(all::add);
        return all;
    }
}
