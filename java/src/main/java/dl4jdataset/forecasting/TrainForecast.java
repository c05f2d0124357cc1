package dl4jdataset.forecasting;

import dl4jdataset.Answer;
import dl4jdataset.Batches;
import dl4jdataset.Recipe;
import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.layers.LSTM;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.conf.layers.recurrent.LastTimeStep;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.api.iterator.DataSetIterator;
import org.nd4j.linalg.learning.config.Adam;
import org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction;

/**
 * Trains the same small LSTM on each folder that convert wrote, and writes its forecasts for the test part to a file
 * beside the folder, with a line for each window. The arguments are the number of updates, and then the folders.
 */
public final class TrainForecast {
    private static final int UNITS = 32;

    private TrainForecast() {}

    public static void main(String[] args) throws IOException {
        for (int index = 1; index < args.length; index++) {
            File folder = new File(args[index]);
            MultiLayerNetwork network = trained(folder, Integer.parseInt(args[0]));
            Recipe recipe = Recipe.load(folder);
            DataSetIterator test = Batches.open(new File(folder, "test")).dataSets();
            try (PrintWriter forecasts = new PrintWriter(folder + ".txt", "UTF-8")) {
                while (test.hasNext()) {
                    DataSet batch = test.next();
                    for (Answer answer : recipe.decode(network.output(batch.getFeatures()), batch).each()) {
                        forecasts.println(answer.values().toArray()[answer.size() - 1]);
                    }
                }
            }
        }
    }

    private static MultiLayerNetwork trained(File folder, int updates) throws IOException {
        DataSetIterator train = Batches.open(new File(folder, "train")).shuffle(1).batchSize(64).dataSets();
        MultiLayerNetwork network = new MultiLayerNetwork(new NeuralNetConfiguration.Builder()
                .seed(1).updater(new Adam(0.01)).list(
                        new LastTimeStep(new LSTM.Builder().nIn(train.inputColumns()).nOut(UNITS)
                                .activation(Activation.TANH).build()),
                        new OutputLayer.Builder(LossFunction.MEAN_ABSOLUTE_ERROR).nIn(UNITS).nOut(train.totalOutcomes())
                                .activation(Activation.IDENTITY).build())
                .build());
        network.init();
        for (int update = 0; update < updates; update++) {
            if (!train.hasNext()) {
                train.reset();
            }
            network.setLearningRate(0.01 * (updates - update) / updates);
            network.fit(train.next());
        }
        return network;
    }
}
