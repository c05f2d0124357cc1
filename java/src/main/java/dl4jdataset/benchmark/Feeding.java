package dl4jdataset.benchmark;

import dl4jdataset.Batches;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.deeplearning4j.datasets.iterator.ExistingDataSetIterator;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.LSTM;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.conf.layers.RnnOutputLayer;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.ExistingMiniBatchDataSetIterator;
import org.nd4j.linalg.dataset.api.iterator.DataSetIterator;
import org.nd4j.linalg.learning.config.Adam;

/**
 * One epoch for each input line, which is "read" or "fit", an iterator and a folder. The answer is "done", the seconds,
 * and the number of examples or of updates. Opening the folder is on the clock, except for "opened".
 */
public final class Feeding {
    private static final Map<File, List<DataSet>> IN_MEMORY = new HashMap<>();
    private static final Map<File, Batches> OPENED = new HashMap<>();

    private Feeding() {}

    public static void main(String[] args) throws IOException {
        BufferedReader jobs = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = jobs.readLine(); line != null; line = jobs.readLine()) {
            String[] words = line.split(" ", 3);
            File folder = new File(words[2]);
            MultiLayerNetwork network = words[0].equals("fit") ? network(loaded(folder).get(0)) : null;
            long start = System.nanoTime();
            DataSetIterator batches = iterator(words[1], folder);
            long result = 0;
            if (network != null) {
                network.fit(batches);
                result = network.getIterationCount();
            }
            while (network == null && batches.hasNext()) {
                result += batches.next().numExamples();
            }
            System.out.println("done " + (System.nanoTime() - start) / 1e9 + " " + result);
        }
    }

    private static DataSetIterator iterator(String name, File folder) throws IOException {
        switch (name) {
            case "existing":
                return new ExistingMiniBatchDataSetIterator(folder);
            case "ordered":
                return Batches.open(folder).dataSets();
            case "opened":
                if (!OPENED.containsKey(folder)) {
                    OPENED.put(folder, Batches.open(folder));
                }
                return OPENED.get(folder).dataSets();
            case "mixed":
                return Batches.open(folder).shuffle(1).dataSets();
            case "memory":
                return new ExistingDataSetIterator(loaded(folder));
            default:
                throw new IllegalArgumentException("unknown iterator " + name);
        }
    }

    private static List<DataSet> loaded(File folder) {
        return IN_MEMORY.computeIfAbsent(folder, unused -> {
            List<DataSet> batches = new ArrayList<>();
            new ExistingMiniBatchDataSetIterator(folder).forEachRemaining(batches::add);
            return batches;
        });
    }

    private static MultiLayerNetwork network(DataSet example) {
        int inputs = example.numInputs();
        int outputs = example.numOutcomes();
        Layer[] dense = {
            new DenseLayer.Builder().nIn(inputs).nOut(32).activation(Activation.RELU).build(),
            new OutputLayer.Builder().nIn(32).nOut(outputs).build()};
        Layer[] recurrent = {
            new LSTM.Builder().nIn(inputs).nOut(32).activation(Activation.TANH).build(),
            new RnnOutputLayer.Builder().nIn(32).nOut(outputs).build()};
        MultiLayerNetwork network = new MultiLayerNetwork(new NeuralNetConfiguration.Builder()
                .seed(1).updater(new Adam()).list(example.getFeatures().rank() == 3 ? recurrent : dense).build());
        network.init();
        return network;
    }
}
