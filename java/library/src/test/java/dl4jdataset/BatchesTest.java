package dl4jdataset;

import static dl4jdataset.BatchSamples.all;
import static dl4jdataset.BatchSamples.points;
import static dl4jdataset.BatchSamples.save;
import static dl4jdataset.BatchSamples.sequences;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.ExistingMiniBatchDataSetIterator;
import org.nd4j.linalg.dataset.api.iterator.DataSetIterator;
import org.nd4j.linalg.dataset.api.iterator.MultiDataSetIterator;
import org.nd4j.linalg.dataset.api.preprocessor.MultiNormalizerStandardize;
import org.nd4j.linalg.dataset.api.preprocessor.NormalizerStandardize;
import org.nd4j.linalg.factory.Nd4j;

/** The iterators of Batches. Their values are compared with Python's in tests/feeding. */
class BatchesTest {
    @TempDir
    Path folder;

    @Test
    void givesWhatDl4jsOwnIteratorGives() throws IOException {
        File saved = save(folder, 12, file -> sequences(file, 3, 2 + file, file % 2 == 0 ? 'c' : 'f'));
        assertEquals(all(new ExistingMiniBatchDataSetIterator(saved)), all(Batches.open(folder).dataSets()));
    }

    @Test
    void theMemoryThatItMayHoldChangesNoBatch() throws IOException {
        save(folder, 6, file -> {
            DataSet batch = sequences(file, 3, 2 + file % 3, file % 2 == 0 ? 'c' : 'f');
            INDArray permuted = Nd4j.rand(new int[] {3, 4, 5}).permute(1, 0, 2); // the examples on the middle axis
            batch.setLabels(permuted);
            batch.setLabelsMaskArray(null);
            return batch;
        });
        List<File> files = BatchFolder.filesOf(folder.toFile());
        for (BatchSettings settings : Arrays.asList(new BatchSettings(1L, 5, false), new BatchSettings(null, 5, true),
                new BatchSettings(null, 7, false))) {
            List<DataSet> expected = all(new DataSetBatches(new Epochs(new SavedExamples(files), settings)));
            for (long bytes : new long[] {1, 2000, 6000}) {
                assertEquals(expected, all(new DataSetBatches(new Epochs(new SavedExamples(files, bytes), settings))));
            }
        }
    }

    @Test
    void everyOrderIsEquallyLikely() {
        Map<String, Integer> counts = new HashMap<>();
        Random random = new Random(1);
        for (int draw = 0; draw < 24_000; draw++) {
            counts.merge(Arrays.toString(EpochOrder.shuffled(4, random)), 1, Integer::sum);
        }
        assertEquals(24, counts.size());
        assertTrue(counts.values().stream().allMatch(count -> Math.abs(count - 1000) < 120), counts::toString);
    }

    @Test
    void resetStartsTheNextEpochOnlyOnceThisOneHasBegun() throws IOException {
        Batches batches = Batches.open(save(folder, 3, file -> points(file, 0))).shuffle(1);
        DataSetIterator one = batches.dataSets();
        List<DataSet> first = all(one);
        assertThrows(NoSuchElementException.class, one::next);
        one.reset();
        List<DataSet> second = all(one);
        assertNotEquals(first, second);

        DataSetIterator other = batches.dataSets();
        other.reset();
        assertEquals(first.get(0), other.next());
        other.reset();
        other.reset();
        assertEquals(second, all(other));
    }

    @Test
    void nextTakesAnyNumberOfExamples() throws IOException {
        DataSetIterator batches = Batches.open(save(folder, 4, file -> points(file, 0))).dataSets();
        List<DataSet> taken = Arrays.asList(batches.next(3), batches.next(), batches.next(), batches.next(99));
        assertEquals(Arrays.asList(3, 7, 10, 20),
                taken.stream().map(DataSet::numExamples).collect(Collectors.toList()));
        assertFalse(batches.hasNext());
        assertEquals(DataSet.merge(all(new ExistingMiniBatchDataSetIterator(folder.toFile()))), DataSet.merge(taken));
    }

    @Test
    void aPreprocessorScalesEachBatchOnceInEveryEpoch() throws IOException {
        Batches batches = Batches.open(save(folder, 4, file -> points(file, file % 2))).shuffle(1).batchSize(40);
        DataSetIterator single = batches.dataSets();
        NormalizerStandardize normalizer = new NormalizerStandardize();
        normalizer.fit(single);
        single.setPreProcessor(normalizer);
        MultiDataSetIterator multi = batches.multiDataSets();
        MultiNormalizerStandardize ofEach = new MultiNormalizerStandardize();
        ofEach.fit(multi);
        multi.setPreProcessor(ofEach);
        for (int epoch = 0; epoch < 2; epoch++) {
            single.reset();
            multi.reset();
            for (INDArray features : Arrays.asList(single.next().getFeatures(), multi.next().getFeatures(0))) {
                assertEquals(0, features.mean(0).getDouble(0), 1e-5);
                assertEquals(1, features.std(false, 0).getDouble(0), 1e-5);
            }
        }
    }
}
