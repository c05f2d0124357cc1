package dl4jdataset.example;

import dl4jdataset.Recipe;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.util.ModelSerializer;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.ExistingMiniBatchDataSetIterator;

/** Trains on what convert made of samples/customers.csv, saves one zip, and answers a raw row from that zip alone. */
public final class TrainAndServe {
    private static final int EPOCHS = 5;

    private TrainAndServe() {}

    public static void main(String[] args) throws IOException {
        if (args.length != 2) {
            System.err.println("Usage: TrainAndServe OUTPUT_OF_CONVERT MODEL_ZIP");
            System.exit(2);
        }
        train(new File(args[0]), new File(args[1]));
        serve(new File(args[1]));
    }

    private static void train(File folder, File zip) throws IOException {
        Recipe recipe = Recipe.load(folder);
        MultiLayerNetwork network = new MultiLayerNetwork(
                TrainClassifier.configuration(recipe.featureNames().size(), recipe.classes().size()));
        network.init();
        for (int epoch = 0; epoch < EPOCHS; epoch++) {
            network.fit(new ExistingMiniBatchDataSetIterator(new File(folder, "train")));
        }
        double accuracy = network.evaluate(new ExistingMiniBatchDataSetIterator(new File(folder, "test"))).accuracy();
        System.out.printf(Locale.ROOT, "Test accuracy: %.3f%n", accuracy);
        ModelSerializer.writeModel(network, zip, false);
        recipe.addToModel(zip);
        System.out.println("Saved the network and its recipe to " + zip);
    }

    private static void serve(File zip) throws IOException {
        MultiLayerNetwork network = ModelSerializer.restoreMultiLayerNetwork(zip);
        Recipe recipe = Recipe.load(zip);
        Map<String, Object> row = new TreeMap<>(
                Map.of("plan", "basic", "country", "Germany", "fee", "", "calls", 6, "joined", "03/02/2024"));
        DataSet data = recipe.toDataSet(List.of(row));
        Recipe.Prediction left = (Recipe.Prediction) recipe.decode(network.output(data.getFeatures())).get(0)
                .get("left");
        System.out.println("A new customer: " + row);
        System.out.printf(Locale.ROOT, "Prediction: left = %s, with probability %.2f%n", left, left.getProbability());
    }
}
