package dl4jdataset.serving;

import dl4jdataset.Recipe;
import dl4jdataset.RowException;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.temporal.Temporal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.Date;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.stream.Collectors;
import javax.imageio.ImageIO;
import org.datavec.api.writable.BooleanWritable;
import org.datavec.api.writable.DoubleWritable;
import org.datavec.api.writable.FloatWritable;
import org.datavec.api.writable.IntWritable;
import org.datavec.api.writable.LongWritable;
import org.datavec.api.writable.NullWritable;
import org.datavec.api.writable.Text;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.util.ModelSerializer;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.linalg.dataset.api.preprocessor.NormalizerStandardize;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction;
import org.nd4j.shade.jackson.databind.ObjectMapper;

/** Calls Recipe as a service would. Each line of input is a request in JSON, and each line of output its answer. */
public final class Judge {
    private static final ObjectMapper JSON = new ObjectMapper();

    private Judge() {}

    public static void main(String[] args) throws Exception {
        PrintStream answers = new PrintStream(System.out, true, "UTF-8");
        System.setOut(System.err);
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = requests.readLine()) != null; ) {
            Map<String, Object> answer = new HashMap<>();
            try {
                run(JSON.readValue(line, Map.class), answer);
            } catch (RowException refusal) {
                answer.put("error", refusal.getMessage());
                answer.put("row", refusal.getRow());
                answer.put("column", refusal.getColumn());
            } catch (IllegalArgumentException | IllegalStateException | IOException refusal) { // others end the program
                answer.put("error", refusal.getMessage());
            }
            answers.println(JSON.writeValueAsString(answer));
        }
    }

    private static void run(Map<?, ?> request, Map<String, Object> answer) throws Exception {
        List<String> warnings = Collections.synchronizedList(new ArrayList<>());
        answer.put("warnings", warnings);
        if (request.containsKey("model")) {
            model((String) request.get("action"), new File((String) request.get("model")), request, answer);
            return;
        }
        Recipe loaded = withTokenizers(recipe(request), (Map<?, ?>) request.get("tokenizers"));
        loaded = (request.containsKey("serialized") ? serializedAndBack(loaded) : loaded).onWarning(warnings::add);
        Object mode = request.get("mode");
        Recipe recipe = "latest".equals(mode) ? loaded.latestWindow() : "no labels".equals(mode)
                ? loaded.withoutLabels() : loaded;
        answer.put("feature_names", recipe.featureNames());
        answer.put("classes", recipe.classes());
        answer.put("columns", recipe.columns());
        if (request.containsKey("steps")) {
            answer.put("steps", stepByStep(recipe.steps(), each(request.get("steps"), Judge::row)));
        }
        if (request.containsKey("tokens")) {
            answer.put("tokens", recipe.tokens((String) request.get("tokens")));
        }
        if (request.containsKey("ids")) {
            answer.put("ids", recipe.idCount((String) request.get("ids")));
        }
        if (request.containsKey("sentence")) {
            answer.put("words", recipe.words((String) request.get("column"), (String) request.get("sentence")));
        }
        boolean multi = Boolean.TRUE.equals(request.get("multi"));
        if (request.containsKey("rows")) {
            List<?> rows = each(request.get("rows"), Judge::row);
            answer.putAll(prepared(recipe, rows, multi));
            if (request.containsKey("threads")) {
                answer.put("threads_agree", threadsAgree(recipe, rows, multi, (Integer) request.get("threads")));
            }
        }
        if (request.containsKey("fed_outputs")) {
            answer.put("answers", plain(decodedWithTheData(recipe, request, multi)));
        }
        if (request.containsKey("outputs")) {
            INDArray[] outputs = each(request.get("outputs"), Judge::array).toArray(new INDArray[0]);
            INDArray[] masks = each(request.get("masks"), Judge::array).toArray(new INDArray[0]);
            answer.put("answers", plain(multi ? recipe.decode(outputs, masks)
                    : masks.length == 0 ? recipe.decode(outputs[0]) : recipe.decode(outputs[0], masks[0])));
        }
    }

    /** The data is made of the request's rows, or is a saved DataSet. */
    private static List<?> decodedWithTheData(Recipe recipe, Map<?, ?> request, boolean multi) {
        INDArray[] outputs = each(request.get("fed_outputs"), Judge::array).toArray(new INDArray[0]);
        if (request.containsKey("saved")) {
            DataSet saved = new DataSet();
            saved.load(new File((String) request.get("saved")));
            return recipe.decode(outputs[0], saved);
        }
        List<?> rows = each(request.get("rows"), Judge::row);
        if (request.containsKey("save")) {
            recipe.toDataSet(rows).save(new File((String) request.get("save")));
        }
        return multi ? recipe.decode(outputs, recipe.toMultiDataSet(rows))
                : recipe.decode(outputs[0], recipe.toDataSet(rows));
    }

    private static Recipe recipe(Map<?, ?> request) throws IOException {
        if (request.containsKey("stream")) {
            try (InputStream stream = new FileInputStream((String) request.get("stream"))) {
                return Recipe.load(stream);
            }
        }
        if (request.containsKey("file")) {
            return Recipe.load(new File((String) request.get("file")));
        }
        return Recipe.load(new ByteArrayInputStream(((String) request.get("json")).getBytes(StandardCharsets.UTF_8)));
    }

    /** For each column, the request has the ids that a real tokenizer gave each text. */
    private static Recipe withTokenizers(Recipe recipe, Map<?, ?> tokenizers) {
        Recipe changed = recipe;
        for (Object column : tokenizers == null ? List.of() : tokenizers.keySet()) {
            Map<?, ?> ids = (Map<?, ?>) tokenizers.get(column);
            changed = changed.withTokenizer((String) column,
                    text -> ((List<?>) ids.get(text)).stream().mapToInt(id -> (Integer) id).toArray());
        }
        return changed;
    }

    private static Recipe serializedAndBack(Recipe recipe) throws IOException, ClassNotFoundException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream stream = new ObjectOutputStream(bytes)) {
            stream.writeObject(recipe);
        }
        return (Recipe) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    /** For each row its arrays, or the message with which it was refused. */
    private static List<Object> stepByStep(Recipe.Steps steps, List<?> rows) {
        List<Object> found = new ArrayList<>();
        for (Object row : rows) {
            try {
                found.add(plain(steps.nextInputs(row)));
            } catch (RowException refusal) {
                found.add(refusal.getMessage());
            }
        }
        return found;
    }

    private static Map<String, Object> prepared(Recipe recipe, List<?> rows, boolean multi) {
        Map<String, Object> found = new HashMap<>();
        if (multi) {
            MultiDataSet data = recipe.toMultiDataSet(rows);
            found.put("features", plain(data.getFeatures()));
            found.put("labels", plain(data.getLabels()));
            found.put("features_masks", plain(data.getFeaturesMaskArrays()));
            found.put("labels_masks", plain(data.getLabelsMaskArrays()));
            found.put("metadata", data.getExampleMetaData());
        } else {
            DataSet data = recipe.toDataSet(rows);
            found.put("features", plain(new INDArray[] {data.getFeatures()}));
            found.put("labels", plain(data.getLabels() == null ? null : new INDArray[] {data.getLabels()}));
            found.put("features_masks", plain(new INDArray[] {data.getFeaturesMaskArray()}));
            found.put("labels_masks", plain(new INDArray[] {data.getLabelsMaskArray()}));
            found.put("metadata", data.getExampleMetaData());
            found.put("label_names", data.getLabelNamesList());
        }
        return found;
    }

    /** Each thread takes other rows, so that state which the calls shared would mix them up. */
    private static boolean threadsAgree(Recipe recipe, List<?> rows, boolean multi, int threads) throws Exception {
        List<Callable<Boolean>> calls = new ArrayList<>();
        for (int start = 0; start < rows.size(); start++) {
            List<?> own = rows.subList(start, rows.size());
            Object alone = prepared(recipe, own, multi);
            calls.addAll(Collections.nCopies(threads, () -> prepared(recipe, own, multi).equals(alone)));
        }
        Collections.shuffle(calls, new java.util.Random(0));
        ExecutorService pool = Executors.newFixedThreadPool(threads);
        try {
            boolean agree = true;
            for (Future<Boolean> result : pool.invokeAll(calls)) {
                agree &= result.get();
            }
            return agree;
        } finally {
            pool.shutdown();
        }
    }

    private static void model(String action, File zip, Map<?, ?> request, Map<String,
            Object> answer) throws IOException {
        boolean isGraph = Boolean.TRUE.equals(request.get("graph"));
        int inputs = (Integer) request.get("inputs");
        OutputLayer layer = new OutputLayer.Builder(LossFunction.MCXENT).activation(Activation.SOFTMAX).nIn(inputs)
                .nOut(2).build();
        NeuralNetConfiguration.Builder start = new NeuralNetConfiguration.Builder().seed(1);
        if (action.equals("save") && isGraph) {
            ComputationGraph graph = new ComputationGraph(start.graphBuilder().addInputs("in")
                    .addLayer("out", layer, "in").setOutputs("out").build());
            graph.init();
            ModelSerializer.writeModel(graph, zip, true);
        } else if (action.equals("save")) {
            MultiLayerNetwork network = new MultiLayerNetwork(start.list(layer).build());
            network.init();
            ModelSerializer.writeModel(network, zip, true);
        } else if (action.equals("add recipe")) {
            recipe(request).addToModel(zip);
        } else if (action.equals("add normalizer")) {
            NormalizerStandardize normalizer = new NormalizerStandardize();
            normalizer.fit(new DataSet(Nd4j.rand(9, inputs), Nd4j.ones(9, 2)));
            ModelSerializer.addNormalizerToModel(zip, normalizer);
            answer.put("normalizer", ModelSerializer.restoreNormalizerFromFile(zip).getClass().getSimpleName());
        } else {
            try (InputStream stream = new FileInputStream(zip)) {
                answer.put("weights", plain(isGraph
                        ? new INDArray[] {ModelSerializer.restoreComputationGraph(zip).params(),
                        ModelSerializer.restoreComputationGraph(stream).params()}
                        : new INDArray[] {ModelSerializer.restoreMultiLayerNetwork(zip).params(),
                        ModelSerializer.restoreMultiLayerNetwork(stream).params()}));
            }
        }
    }

    private static <T> List<T> each(Object list, Function<Object, T> change) {
        return ((List<?>) list).stream().map(change).collect(Collectors.toList());
    }

    private static Object row(Object given) {
        if (!(given instanceof Map)) {
            return cell(given);
        }
        Map<Object, Object> row = new LinkedHashMap<>();
        ((Map<?, ?>) given).forEach((name, cell) -> row.put(name, cell(cell)));
        return row;
    }

    /** A value of a class that JSON lacks comes as an object, with the name of the class and its text. */
    private static Object cell(Object given) {
        if (!(given instanceof Map)) {
            return given instanceof List ? each(given, Judge::cell) : given;
        }
        if (((Map<?, ?>) given).containsKey("shape")) {
            return array(given);
        }
        String text = (String) ((Map<?, ?>) given).get("text");
        switch ((String) ((Map<?, ?>) given).get("class")) {
            case "Double": return Double.valueOf(text);
            case "Float": return Float.valueOf(text);
            case "BigDecimal": return new BigDecimal(text);
            case "StringBuilder": return new StringBuilder(text);
            case "Enum": return DayOfWeek.valueOf(text);
            case "double[]": return Arrays.stream(text.split(" ")).mapToDouble(Double::parseDouble).toArray();
            case "LocalDate": return LocalDate.parse(text);
            case "LocalTime": return LocalTime.parse(text);
            case "LocalDateTime": return LocalDateTime.parse(text);
            case "Duration": return java.time.Duration.parse(text);
            case "OffsetDateTime": return OffsetDateTime.parse(text);
            case "Instant": return Instant.parse(text);
            case "Date": return Date.from(Instant.parse(text));
            case "Timestamp": return java.sql.Timestamp.valueOf(text);
            case "Text": return new Text(text);
            case "NullWritable": return new NullWritable();
            case "BooleanWritable": return new BooleanWritable(Boolean.parseBoolean(text));
            case "IntWritable": return new IntWritable(Integer.parseInt(text));
            case "LongWritable": return new LongWritable(Long.parseLong(text));
            case "FloatWritable": return new FloatWritable(Float.parseFloat(text));
            case "DoubleWritable": return new DoubleWritable(Double.parseDouble(text));
            case "base64": return Base64.getDecoder().decode(text);
            case "File": return new File(text);
            case "Path": return Path.of(text);
            case "byte[]": return contentOf(text, false);
            case "BufferedImage": return contentOf(text, true);
            default: return new Object();
        }
    }

    private static Object contentOf(String path, boolean isDecoded) {
        try {
            return isDecoded ? ImageIO.read(new File(path)) : Files.readAllBytes(Path.of(path));
        } catch (IOException problem) {
            throw new UncheckedIOException(problem);
        }
    }

    private static INDArray array(Object given) {
        if (given == null) {
            return null;
        }
        Map<?, ?> parts = (Map<?, ?>) given;
        int[] shape = ((List<?>) parts.get("shape")).stream().mapToInt(size -> (Integer) size).toArray();
        double[] values = ((List<?>) parts.get("values")).stream().mapToDouble(value -> ((Number) value).doubleValue())
                .toArray();
        return Nd4j.create(values, shape, 'c').dup('f'); // as DL4J's outputs mostly are
    }

    private static Object plain(Object value) {
        if (value instanceof INDArray) {
            INDArray array = (INDArray) value;
            return Map.of("shape", JSON.convertValue(array.shape(), List.class), "type", array.data().dataType().name(),
                    "values", Arrays.stream(array.dup('c').data().asDouble()).boxed().collect(Collectors.toList()));
        }
        if (value instanceof Recipe.Prediction) {
            Recipe.Prediction one = (Recipe.Prediction) value;
            return Map.of("name", one.getName(), "probability", one.getProbability(),
                    "probabilities", one.getProbabilities());
        }
        if (value instanceof Temporal) {
            return value.toString();
        }
        if (value instanceof Map) {
            return ((Map<?, ?>) value).entrySet().stream().collect(LinkedHashMap::new,
                    (all, one) -> all.put(one.getKey(), plain(one.getValue())), Map::putAll);
        }
        return value instanceof Object[] ? plain(Arrays.asList((Object[]) value)) : value instanceof List
                ? each(value, Judge::plain) : value;
    }
}
