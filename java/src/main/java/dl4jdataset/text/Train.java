package dl4jdataset.text;

import java.io.File;
import org.deeplearning4j.datasets.iterator.file.FileMultiDataSetIterator;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.RNNFormat;
import org.deeplearning4j.nn.conf.graph.rnn.DuplicateToTimeSeriesVertex;
import org.deeplearning4j.nn.conf.graph.rnn.LastTimeStepVertex;
import org.deeplearning4j.nn.conf.layers.EmbeddingSequenceLayer;
import org.deeplearning4j.nn.conf.layers.LSTM;
import org.deeplearning4j.nn.conf.layers.RnnOutputLayer;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.evaluation.classification.Evaluation;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.dataset.ExistingMiniBatchDataSetIterator;
import org.nd4j.linalg.learning.config.Adam;
import org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction;

/**
 * Trains three networks on text, and prints the test accuracy of each. Its arguments are the folder that holds the
 * splits "reviews", "book" and "pairs", and then the number of ids or characters of each: two numbers for the pairs.
 */
public final class Train {
    private static final int WIDTH = 32;

    private Train() {}

    public static void main(String[] args) {
        int words = Integer.parseInt(args[1]);
        int characters = Integer.parseInt(args[2]);
        MultiLayerNetwork sentiment = new MultiLayerNetwork(
                settings().list().layer(embedding(words)).layer(lstm(WIDTH)).layer(output(2)).build());
        MultiLayerNetwork language = new MultiLayerNetwork(
                settings().list().layer(lstm(characters)).layer(output(characters)).build());
        System.out.println("reviews " + accuracy(sentiment, new File(args[0], "reviews"), 6));
        System.out.println("book " + accuracy(language, new File(args[0], "book"), 10));
        System.out.println(
                "pairs " + translate(new File(args[0], "pairs"), Integer.parseInt(args[3]), Integer.parseInt(args[4])));
    }

    private static double accuracy(MultiLayerNetwork network, File split, int epochs) {
        network.init();
        network.fit(new ExistingMiniBatchDataSetIterator(new File(split, "train")), epochs);
        Evaluation result = network.evaluate(new ExistingMiniBatchDataSetIterator(new File(split, "test")));
        return result.accuracy();
    }

    private static double translate(File split, int sourceIds, int targetIds) {
        ComputationGraph graph = new ComputationGraph(settings()
                .graphBuilder()
                .addInputs("source", "before")
                .addLayer("words", embedding(sourceIds), "source")
                .addLayer("encoder", lstm(WIDTH), "words")
                .addVertex("thought", new LastTimeStepVertex("source"), "encoder")
                .addVertex("thoughts", new DuplicateToTimeSeriesVertex("before"), "thought")
                .addLayer("earlier", embedding(targetIds), "before")
                .addLayer("decoder", lstm(2 * WIDTH), "earlier", "thoughts")
                .addLayer("next", output(targetIds), "decoder")
                .setOutputs("next")
                .build());
        graph.init();
        graph.fit(new FileMultiDataSetIterator(new File(split, "train")), 15);
        Evaluation result = graph.evaluate(new FileMultiDataSetIterator(new File(split, "test")));
        return result.accuracy();
    }

    private static NeuralNetConfiguration.Builder settings() {
        return new NeuralNetConfiguration.Builder().seed(1).updater(new Adam(0.02));
    }

    private static EmbeddingSequenceLayer embedding(int ids) {
        return new EmbeddingSequenceLayer.Builder().nIn(ids).nOut(WIDTH).activation(Activation.IDENTITY).build();
    }

    private static LSTM lstm(int inputs) {
        return new LSTM.Builder().nIn(inputs).nOut(WIDTH).activation(Activation.TANH).build();
    }

    private static RnnOutputLayer output(int classes) {
        return new RnnOutputLayer.Builder(LossFunction.MCXENT)
                .nIn(WIDTH)
                .nOut(classes)
                .dataFormat(RNNFormat.NCW)
                .activation(Activation.SOFTMAX)
                .build();
    }
}
