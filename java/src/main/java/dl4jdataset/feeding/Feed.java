package dl4jdataset.feeding;

import dl4jdataset.Batches;
import dl4jdataset.Recipe;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.datavec.api.records.reader.RecordReader;
import org.datavec.api.records.reader.impl.csv.CSVRecordReader;
import org.datavec.api.split.FileSplit;
import org.nd4j.linalg.dataset.AsyncDataSetIterator;
import org.nd4j.linalg.dataset.AsyncMultiDataSetIterator;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.api.iterator.DataSetIterator;
import org.nd4j.linalg.dataset.api.iterator.MultiDataSetIterator;
import org.nd4j.shade.jackson.databind.JsonNode;
import org.nd4j.shade.jackson.databind.ObjectMapper;

/** Each input line asks in JSON for epochs of Batches. DL4J itself saves them, as OUT/EPOCH/dataset-N.bin. */
public final class Feed {
    private static final ObjectMapper JSON = new ObjectMapper();

    private Feed() {}

    public static void main(String[] args) throws IOException {
        BufferedReader lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
            JsonNode request = JSON.readTree(line);
            Map<String, Object> answer = new LinkedHashMap<>();
            try {
                if (request.path("drain").asBoolean()) {
                    drain(batches(request).dataSets(), request, answer);
                } else if (request.path("multi").asBoolean()) {
                    saveMultiDataSets(batches(request).multiDataSets(), request);
                } else {
                    saveDataSets(batches(request).dataSets(), request, answer);
                }
            } catch (IOException | IllegalStateException | IllegalArgumentException refusal) {
                answer.put("refused", refusal.getMessage());
            }
            System.out.println("answer " + JSON.writeValueAsString(answer));
        }
    }

    private static Batches batches(JsonNode request) throws IOException {
        File source = new File(request.get("source").asText());
        Batches batches = request.has("recipe") ? ofRows(request, source) : Batches.open(source);
        if (request.hasNonNull("seed")) {
            batches = batches.shuffle(request.get("seed").asLong());
        }
        if (request.hasNonNull("size")) {
            batches = batches.batchSize(request.get("size").asInt());
        }
        return request.path("by_length").asBoolean() ? batches.byLength() : batches;
    }

    private static Batches ofRows(JsonNode request, File table) throws IOException {
        Recipe recipe = Recipe.load(new File(request.get("recipe").asText()));
        try (RecordReader reader = new CSVRecordReader(1)) {
            reader.initialize(new FileSplit(table));
            return Batches.of(request.path("unlabelled").asBoolean() ? recipe.withoutLabels() : recipe,
                    reader.next(Integer.MAX_VALUE));
        } catch (InterruptedException never) {
            throw new AssertionError(never);
        }
    }

    /** Keeps no batch, and tells the sum of their features and the most memory that the process has had. */
    private static void drain(DataSetIterator batches, JsonNode request, Map<String, Object> answer)
            throws IOException {
        double sum = 0;
        for (int epoch = 0; epoch < request.get("epochs").asInt(); epoch++) {
            while (batches.hasNext()) {
                sum += batches.next().getFeatures().sumNumber().doubleValue();
            }
            batches.reset();
        }
        answer.put("sum", sum);
        answer.put("status", Files.readString(Path.of("/proc/self/status")));
    }

    private static void saveDataSets(DataSetIterator own, JsonNode request, Map<String, Object> answer) {
        DataSetIterator batches = request.path("prefetch").asBoolean() ? new AsyncDataSetIterator(own, 2) : own;
        for (int epoch = 0; epoch < request.get("epochs").asInt(); epoch++) {
            for (int index = 0; batches.hasNext(); index++) {
                DataSet batch = batches.next();
                answer.put("label_names", batch.getLabelNamesList()); // which beta7 does not save
                batch.save(file(request, epoch, index));
            }
            if (epoch + 1 < request.get("epochs").asInt()) {
                batches.reset();
            }
        }
        answer.put("sizes", new int[] {own.batch(), own.inputColumns(), own.totalOutcomes()});
    }

    private static void saveMultiDataSets(MultiDataSetIterator own, JsonNode request) throws IOException {
        MultiDataSetIterator batches =
                request.path("prefetch").asBoolean() ? new AsyncMultiDataSetIterator(own, 2) : own;
        for (int epoch = 0; epoch < request.get("epochs").asInt(); epoch++) {
            for (int index = 0; batches.hasNext(); index++) {
                batches.next().save(file(request, epoch, index));
            }
            if (epoch + 1 < request.get("epochs").asInt()) {
                batches.reset();
            }
        }
    }

    private static File file(JsonNode request, int epoch, int index) {
        File folder = new File(request.get("out").asText(), String.valueOf(epoch));
        folder.mkdirs();
        return new File(folder, "dataset-" + index + ".bin");
    }
}
