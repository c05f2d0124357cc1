import java.io.File;
import java.io.IOException;
import java.util.*;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.layers.*;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.learning.config.Adam;

/** Trains a character model on the folder "comments" of docs/serving.md, and continues a prompt with it. */
public class Complete {
    public static void main(String[] args) throws IOException {
        Recipe recipe = Recipe.load(new File("comments")).latestWindow();
        int tokens = recipe.tokens("comment").size();
        MultiLayerNetwork network = new MultiLayerNetwork(new NeuralNetConfiguration.Builder()
                .seed(1).updater(new Adam(0.03)).list(
                        new LSTM.Builder().nIn(tokens).nOut(32).activation(Activation.TANH).build(),
                        new RnnOutputLayer.Builder().nIn(32).nOut(tokens).activation(Activation.SOFTMAX).build())
                .build());
        network.init();
        network.fit(Batches.open(new File("comments")).dataSets(), 3);

        StringBuilder text = new StringBuilder("wrote about a brok");
        while (text.length() < 27) {
            DataSet prompt = recipe.toDataSet(Arrays.asList(Collections.singletonMap("comment", text)));
            Answer answer = recipe.decode(network.output(prompt.getFeatures())).get(0);
            List<Recipe.Prediction> steps = answer.getPredictions("comment");
            text.append(steps.get(steps.size() - 1));
        }
        System.out.println(text);
    }
}
