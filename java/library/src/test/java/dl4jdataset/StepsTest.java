package dl4jdataset;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.util.List;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.layers.LSTM;
import org.deeplearning4j.nn.conf.layers.RnnOutputLayer;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.ndarray.INDArray;

/** A real network that is fed row by row. */
class StepsTest {
    @Test
    void rnnTimeStepAnswersAsForTheWholeSequence() throws IOException {
        Recipe recipe = Recipes.of("'features': [{'column': 'v', 'encoder': 'Number', 'fill': 'previous',"
                + "'fill_value': 0}], 'lists': 'steps', 'labels_per': 'step',"
                + "'labels': [{'column': 'y', 'encoder': 'Classes', 'classes': ['no', 'yes']}]");
        MultiLayerNetwork network = new MultiLayerNetwork(new NeuralNetConfiguration.Builder().seed(1).list(
                new LSTM.Builder().nIn(1).nOut(4).activation(Activation.TANH).build(),
                new RnnOutputLayer.Builder().nIn(4).nOut(2).activation(Activation.SOFTMAX).build()).build());
        network.init();
        List<Object> rows = Recipes.rows(
                Recipes.row("v", 2), Recipes.row("v", null), Recipes.row("v", -1), Recipes.row("v", ""));
        INDArray output = network.output(recipe.toDataSet(rows).getFeatures());
        List<Recipe.Prediction> whole = recipe.decode(output).get(0).getPredictions("y");

        Recipe.Steps steps = recipe.steps();
        for (int row = 0; row < rows.size(); row++) {
            Answer answer = recipe.decode(network.rnnTimeStep(steps.next(rows.get(row)))).get(0);
            assertEquals(whole.get(row).getProbability(), answer.getPredictions("y").get(0).getProbability(), 1e-6);
        }
    }
}
