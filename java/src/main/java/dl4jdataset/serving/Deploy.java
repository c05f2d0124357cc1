package dl4jdataset.serving;

import dl4jdataset.Batches;
import dl4jdataset.RawColumn;
import dl4jdataset.Recipe;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer;
import org.deeplearning4j.nn.conf.layers.EmbeddingSequenceLayer;
import org.deeplearning4j.nn.conf.layers.GlobalPoolingLayer;
import org.deeplearning4j.nn.conf.layers.LSTM;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.conf.layers.RnnOutputLayer;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.util.ModelSerializer;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.learning.config.Adam;

/**
 * The two ends of a network on photos or texts.
 *
 * <ul>
 *   <li>train FOLDER...: trains on photos, pieces and vectors in that order, and writes FOLDER.zip for each.
 *   <li>answer (ZIP INPUT)...: prints the class that each zip alone gives a photo's file or a text.
 * </ul>
 */
public final class Deploy {
    private Deploy() {}

    public static void main(String[] args) throws IOException {
        if (args[0].equals("answer")) {
            for (int at = 1; at < args.length; at += 2) {
                System.out.println(answer(new File(args[at]), args[at + 1]));
            }
            return;
        }
        train(args[1], InputType.convolutional(12, 12, 3),
                new ConvolutionLayer.Builder(3, 3).nOut(8).activation(Activation.RELU).build(),
                new GlobalPoolingLayer.Builder().build(),
                new OutputLayer.Builder().nOut(2).activation(Activation.SOFTMAX).build());
        int ids = Recipe.load(new File(args[2])).tokens("review").size();
        train(args[2], InputType.recurrent(ids),
                new EmbeddingSequenceLayer.Builder().nOut(8).build(), new LSTM.Builder().nOut(8).build(), lastLayer());
        int size = Recipe.load(new File(args[3])).featureNames().size();
        train(args[3], InputType.recurrent(size), new LSTM.Builder().nOut(8).build(), lastLayer());
    }

    private static Layer lastLayer() {
        return new RnnOutputLayer.Builder().nOut(2).activation(Activation.SOFTMAX).build();
    }

    private static void train(String folder, InputType input, Layer... layers) throws IOException {
        MultiLayerNetwork network = new MultiLayerNetwork(new NeuralNetConfiguration.Builder()
                .seed(1).updater(new Adam(0.02)).activation(Activation.TANH).list(layers).setInputType(input).build());
        network.init();
        network.fit(Batches.open(new File(folder, "train")).shuffle(1).dataSets(), 12);
        System.out.println(network.evaluate(Batches.open(new File(folder, "test")).dataSets()).accuracy());
        File zip = new File(folder + ".zip");
        ModelSerializer.writeModel(network, zip, false);
        Recipe.load(new File(folder)).addToModel(zip);
    }

    private static String answer(File zip, String input) throws IOException {
        Recipe recipe = Recipe.load(zip);
        RawColumn column = recipe.columns().get(0);
        Object cell = column.getKind() == RawColumn.Kind.IMAGE ? Files.readAllBytes(Path.of(input)) : input;
        DataSet data = recipe.toDataSet(List.of(Map.of(column.getName(), cell)));
        INDArray output = ModelSerializer.restoreMultiLayerNetwork(zip).output(data.getFeatures());
        return recipe.decode(output).get(0).getPrediction("class").getName();
    }
}
