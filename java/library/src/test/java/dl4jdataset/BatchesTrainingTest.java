package dl4jdataset;

import static dl4jdataset.BatchSamples.all;
import static dl4jdataset.BatchSamples.points;
import static dl4jdataset.BatchSamples.save;
import static dl4jdataset.BatchSamples.sequences;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import org.deeplearning4j.earlystopping.EarlyStoppingConfiguration;
import org.deeplearning4j.earlystopping.EarlyStoppingResult;
import org.deeplearning4j.earlystopping.scorecalc.DataSetLossCalculator;
import org.deeplearning4j.earlystopping.termination.MaxEpochsTerminationCondition;
import org.deeplearning4j.earlystopping.trainer.EarlyStoppingTrainer;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.nd4j.evaluation.classification.Evaluation;
import org.nd4j.linalg.dataset.AsyncDataSetIterator;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.api.iterator.DataSetIterator;
import org.nd4j.linalg.learning.config.Adam;

/** Batches under DL4J's own loops, which take its batches on a prefetch thread. */
class BatchesTrainingTest {
    @TempDir
    Path folder;
    private Batches sorted;

    @BeforeEach
    void saveAFolderThatIsSortedByClass() throws IOException {
        sorted = Batches.open(save(folder, 20, file -> points(file, file / 10)));
    }

    private static MultiLayerNetwork network() {
        MultiLayerNetwork network = new MultiLayerNetwork(new NeuralNetConfiguration.Builder().seed(1)
                .updater(new Adam(0.1)).list(new OutputLayer.Builder().nIn(2).nOut(2).build()).build());
        network.init();
        return network;
    }

    @Test
    void fitLearnsExactlyWhatAPlainLoopOverTheEpochsDoes() {
        Batches mixed = sorted.shuffle(1).batchSize(16);
        MultiLayerNetwork fitted = network();
        fitted.fit(mixed.dataSets(), 3);
        ComputationGraph graph = network().toComputationGraph();
        graph.fit(mixed.multiDataSets(), 3);
        MultiLayerNetwork looped = network();
        DataSetIterator batches = mixed.dataSets();
        for (int epoch = 0; epoch < 3; epoch++) {
            batches.forEachRemaining(looped::fit);
            batches.reset();
        }
        assertEquals(looped.params(), fitted.params());
        assertEquals(looped.params(), graph.params());
        Evaluation evaluation = fitted.evaluate(sorted.dataSets());
        assertEquals(200, evaluation.getNumRowCounter());
        assertEquals(1, evaluation.accuracy());
    }

    @Test
    void earlyStoppingRunsItsEpochs() {
        EarlyStoppingConfiguration<MultiLayerNetwork> stopping =
                new EarlyStoppingConfiguration.Builder<MultiLayerNetwork>()
                        .epochTerminationConditions(new MaxEpochsTerminationCondition(4))
                        .scoreCalculator(new DataSetLossCalculator(sorted.batchSize(64).dataSets(), true)).build();
        MultiLayerNetwork network = network();
        EarlyStoppingResult<MultiLayerNetwork> result =
                new EarlyStoppingTrainer(stopping, network, sorted.shuffle(1).batchSize(25).dataSets()).fit();
        assertEquals(EarlyStoppingResult.TerminationReason.EpochTerminationCondition, result.getTerminationReason());
        assertEquals(4 * 8, network.getIterationCount());
        assertTrue(result.getBestModelScore() < result.getScoreVsEpoch().get(0));
    }

    @Test
    void prefetchKeepsBatchesOfVeryDifferentSizesWholeWhileTheyWait(@TempDir Path other) throws Exception {
        Batches batches = Batches.open(save(other, 24, file -> sequences(file, 1500, 1 + file * file / 4, 'c')))
                .byLength().batchSize(6);
        AsyncDataSetIterator prefetched = new AsyncDataSetIterator(batches.dataSets(), 2);
        prefetched.next();
        prefetched.reset(); // which interrupts the thread that reads
        for (DataSet expected : all(batches.dataSets())) {
            assertTrue(prefetched.hasNext());
            DataSet batch = prefetched.next();
            Thread.sleep(20);
            assertEquals(expected.getExampleMetaData(), batch.getExampleMetaData());
            assertTrue(expected.equals(batch));
        }
        assertFalse(prefetched.hasNext());
        prefetched.shutdown();
    }

    @Test
    void aFileThatIsDamagedAfterOpeningFailsTheLoopAndDoesNotHangIt() throws IOException {
        Path damaged = BatchSamples.file(folder, 15).toPath();
        DataSet.merge(Collections.nCopies(100, points(0, 0))).save(damaged.toFile()); // too large to be remembered
        Batches opened = Batches.open(folder);
        Files.write(damaged, Arrays.copyOf(Files.readAllBytes(damaged), 200));
        for (Batches batches : Arrays.asList(opened, opened.shuffle(1).batchSize(10))) {
            for (Executable loop : Arrays.<Executable>asList(
                    () -> all(batches.dataSets()),
                    () -> network().fit(batches.dataSets(), 2),
                    () -> network().fit(new AsyncDataSetIterator(batches.dataSets())),
                    () -> network().fit(batches.multiDataSets()),
                    () -> network().evaluate(batches.dataSets()),
                    () -> network().toComputationGraph().fit(batches.dataSets()),
                    () -> network().toComputationGraph().fit(batches.multiDataSets(), 2),
                    () -> network().toComputationGraph().evaluate(batches.dataSets()),
                    () -> network().toComputationGraph().evaluate(batches.multiDataSets()))) {
                UncheckedIOException failure = assertTimeoutPreemptively(Duration.ofSeconds(60),
                        () -> assertThrows(UncheckedIOException.class, loop));
                assertTrue(failure.getMessage().startsWith(damaged + ", "), failure::getMessage);
            }
        }
    }

    @Test
    void aPreprocessorThatThrowsFailsTheLoopToo() {
        DataSetIterator batches = sorted.dataSets();
        batches.setPreProcessor(batch -> {
            throw new ArithmeticException();
        });
        assertTimeoutPreemptively(Duration.ofSeconds(60),
                () -> assertThrows(ArithmeticException.class, () -> network().fit(batches)));
    }
}
