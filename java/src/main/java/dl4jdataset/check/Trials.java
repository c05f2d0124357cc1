package dl4jdataset.check;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.util.ModelSerializer;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.ExistingMiniBatchDataSetIterator;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.shade.jackson.databind.ObjectMapper;

/**
 * Does to data what a user's program would, and tells what happened. Each line of input is a time limit in seconds, an
 * action and its arguments, between tabs. Each answer is a line of JSON.
 */
final class Trials {
    interface Action {
        Map<String, Object> run(List<String> arguments) throws Exception;
    }

    private final Map<String, Supplier<Model>> networks;
    private final Map<String, Action> actions = new HashMap<>();

    Trials(Map<String, Supplier<Model>> networks) {
        this.networks = networks;
        add("save-model", words -> {
            ModelSerializer.writeModel(network(words.get(0)), new File(words.get(1)), false);
            return Map.of();
        });
        add("fit", words -> fit(network(words.get(0)), load(words.get(1))));
        add("fit-multi", words -> fitMulti((ComputationGraph) network(words.get(0)), new File(words.get(1))));
        add("read-folder", words -> readFolder(new File(words.get(0))));
        add("fit-folder", words -> fitFolder((MultiLayerNetwork) network(words.get(0)), words.subList(1, words.size())));
    }

    void add(String name, Action action) {
        actions.put(name, action);
    }

    void serve() throws IOException, InterruptedException {
        PrintStream answers = System.out;
        System.setOut(System.err);
        Nd4j.zeros(2, 2); // loads the native code, outside any time limit
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        ObjectMapper json = new ObjectMapper();
        ExecutorService worker = Executors.newSingleThreadExecutor();
        for (String line; (line = requests.readLine()) != null; ) {
            List<String> words = Arrays.asList(line.split("\t"));
            Map<String, Object> answer;
            try {
                answer = worker.submit(() -> actions.get(words.get(1)).run(words.subList(2, words.size())))
                        .get(Long.parseLong(words.get(0)), TimeUnit.SECONDS);
            } catch (ExecutionException failure) {
                answer = Map.of("error", describe(failure.getCause()));
            } catch (TimeoutException hang) {
                answer = Map.of("hung", true);
            }
            if (answer.containsKey("error") || answer.containsKey("hung")) {
                worker.shutdownNow(); // a failure can leave the thread's workspaces open
                worker = Executors.newSingleThreadExecutor();
            }
            answers.println("answer " + json.writeValueAsString(answer));
            answers.flush();
        }
        Runtime.getRuntime().halt(0); // a hung trial never ends
    }

    static DataSet load(String path) {
        DataSet data = new DataSet();
        data.load(new File(path));
        return data;
    }

    Model network(String name) {
        Model network = networks.get(name).get();
        network.init();
        return network;
    }

    private static Map<String, Object> fit(Model network, DataSet data) {
        double[] before = weights(network);
        if (network instanceof ComputationGraph) {
            ((ComputationGraph) network).fit(data);
        } else {
            ((MultiLayerNetwork) network).fit(data);
        }
        return outcome(network, before);
    }

    private static Map<String, Object> fitMulti(ComputationGraph network, File file) throws IOException {
        double[] before = weights(network);
        MultiDataSet data = new MultiDataSet();
        data.load(file);
        network.fit(data);
        return outcome(network, before);
    }

    /** The arguments are a folder to train on and, for an accuracy, the number of epochs and a folder to test on. */
    private static Map<String, Object> readFolder(File folder) {
        int batches = 0;
        for (var iterator = new ExistingMiniBatchDataSetIterator(folder); iterator.hasNext(); iterator.next()) {
            batches++;
        }
        return Map.of("batches", batches);
    }

    private static Map<String, Object> fitFolder(MultiLayerNetwork network, List<String> words) {
        double[] before = weights(network);
        for (int epoch = words.size() > 1 ? Integer.parseInt(words.get(1)) : 1; epoch > 0; epoch--) {
            network.fit(new ExistingMiniBatchDataSetIterator(new File(words.get(0))));
        }
        Map<String, Object> outcome = outcome(network, before);
        outcome.put("batches", network.getLayerWiseConfigurations().getIterationCount());
        if (words.size() > 1) {
            outcome.put("accuracy", network.evaluate(new ExistingMiniBatchDataSetIterator(new File(words.get(2)))).accuracy());
        }
        return outcome;
    }

    private static Map<String, Object> outcome(Model network, double[] before) {
        double[] after = weights(network);
        Map<String, Object> outcome = new HashMap<>();
        outcome.put("score", network.score());
        outcome.put("weights", after);
        outcome.put("learned", !Arrays.equals(before, after));
        return outcome;
    }

    private static double[] weights(Model network) {
        return network.params().dup().data().asDouble();
    }

    private static String describe(Throwable failure) {
        return failure + (failure.getCause() == null ? "" : " <- " + describe(failure.getCause()));
    }
}
