package dl4jdataset.example;

import java.io.File;
import java.util.Locale;
import org.deeplearning4j.nn.conf.MultiLayerConfiguration;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.nn.weights.WeightInit;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.ExistingMiniBatchDataSetIterator;
import org.nd4j.linalg.dataset.api.iterator.DataSetIterator;
import org.nd4j.linalg.dataset.api.preprocessor.NormalizerStandardize;
import org.nd4j.linalg.learning.config.Adam;
import org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction;

/** Trains a dense classifier on one folder of batches, and tests it on another. */
public final class TrainClassifier {
    private static final int HIDDEN_UNITS = 32;
    private static final int EPOCHS = 40;

    private TrainClassifier() {}

    public static void main(String[] args) {
        if (args.length != 2) {
            System.err.println("Usage: TrainClassifier TRAIN_FOLDER TEST_FOLDER");
            System.exit(2);
        }
        // Each folder holds dataset-0.bin, dataset-1.bin and so on, as dl4j-dataset writes them.
        DataSetIterator train = new ExistingMiniBatchDataSetIterator(new File(args[0]));
        DataSetIterator test = new ExistingMiniBatchDataSetIterator(new File(args[1]));

        // Both sets are scaled by the statistics of the training set.
        NormalizerStandardize normalizer = new NormalizerStandardize();
        normalizer.fit(train);
        train.setPreProcessor(normalizer);
        test.setPreProcessor(normalizer);

        DataSet first = train.next();
        MultiLayerNetwork network = new MultiLayerNetwork(configuration(first.numInputs(), first.numOutcomes()));
        network.init();
        for (int epoch = 0; epoch < EPOCHS; epoch++) {
            train.reset();
            network.fit(train);
        }
        double accuracy = network.evaluate(test).accuracy();
        System.out.printf(Locale.ROOT, "Test accuracy: %.3f%n", accuracy);
    }

    static MultiLayerConfiguration configuration(int inputs, int classes) {
        return new NeuralNetConfiguration.Builder()
                .seed(42)
                .weightInit(WeightInit.XAVIER)
                .updater(Adam.builder().learningRate(0.01).build())
                .list()
                .layer(0, new DenseLayer.Builder().nIn(inputs).nOut(HIDDEN_UNITS).activation(Activation.RELU).build())
                .layer(1, new OutputLayer.Builder(LossFunction.MCXENT)
                        .nIn(HIDDEN_UNITS).nOut(classes).activation(Activation.SOFTMAX).build())
                .build();
    }
}
