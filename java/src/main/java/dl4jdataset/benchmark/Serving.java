package dl4jdataset.benchmark;

import dl4jdataset.Recipe;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.datavec.api.transform.TransformProcess;
import org.datavec.api.transform.schema.Schema;
import org.datavec.api.transform.transform.doubletransform.StandardizeNormalizer;
import org.datavec.api.transform.transform.string.ReplaceEmptyStringTransform;
import org.datavec.api.writable.Text;
import org.datavec.api.writable.Writable;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.shade.jackson.databind.JsonNode;
import org.nd4j.shade.jackson.databind.ObjectMapper;

/**
 * Times Recipe beside the same job as a TransformProcess: numbers filled and scaled, and categories one-hot. Both start
 * from cells of text and end with an INDArray. Each line of output has the rows, the job, and its seconds.
 */
public final class Serving {
    private Serving() {}

    public static void main(String[] args) throws IOException {
        Recipe recipe = Recipe.load(new File(args[0]));
        List<String> lines = Files.readAllLines(Path.of(args[1]));
        int rounds = Integer.parseInt(args[2]);
        String[] names = lines.get(0).split(",");
        TransformProcess process = sameJob(new ObjectMapper().readTree(new File(args[0])));
        List<List<Writable>> records = new ArrayList<>();
        List<Map<String, String>> maps = new ArrayList<>();
        for (String line : lines.subList(1, lines.size())) {
            String[] cells = line.split(",", -1);
            records.add(Arrays.stream(cells).map(Text::new).collect(Collectors.toList()));
            maps.add(new HashMap<>());
            for (int at = 0; at < cells.length; at++) {
                maps.get(maps.size() - 1).put(names[at], cells[at]);
            }
        }
        for (int size : new int[] {1, records.size()}) {
            Map<String, Supplier<INDArray>> jobs = Map.of(
                    "datavec", () -> withDataVec(process, records.subList(0, size)),
                    "writables", () -> recipe.toDataSet(records.subList(0, size)).getFeatures(),
                    "maps", () -> recipe.toDataSet(maps.subList(0, size)).getFeatures());
            int calls = records.size() / size;
            for (int round = 0; round < rounds; round++) {
                jobs.forEach((name, job) -> {
                    if (!job.get().equalsWithEps(jobs.get("datavec").get(), 1e-6)) {
                        throw new IllegalStateException(name + " gave a wrong result");
                    }
                    long start = System.nanoTime();
                    for (int call = 0; call < calls; call++) {
                        job.get();
                    }
                    System.out.println(size + " " + name + " " + (System.nanoTime() - start) / 1e9 / calls);
                });
            }
        }
    }

    private static TransformProcess sameJob(JsonNode recipe) {
        Schema.Builder schema = new Schema.Builder();
        for (JsonNode entry : recipe.get("features")) {
            List<String> categories = new ArrayList<>();
            entry.get("learnt").path("categories").forEach(name -> categories.add(name.asText()));
            if (categories.isEmpty()) {
                schema.addColumnString(entry.get("column").asText());
            } else {
                schema.addColumnCategorical(entry.get("column").asText(), categories);
            }
        }
        TransformProcess.Builder steps = new TransformProcess.Builder(schema.build());
        for (JsonNode entry : recipe.get("features")) {
            String column = entry.get("column").asText();
            JsonNode learnt = entry.get("learnt");
            if (learnt.has("categories")) {
                steps.categoricalToOneHot(column);
            } else {
                steps.transform(new ReplaceEmptyStringTransform(column, learnt.get("fill_value").asText()));
                steps.convertToDouble(column);
                steps.transform(new StandardizeNormalizer(
                        column, learnt.get("center").asDouble(), learnt.get("spread").asDouble()));
            }
        }
        return steps.build();
    }

    /** It fills a float array itself, which is quicker than DataVec's RecordConverter. */
    private static INDArray withDataVec(TransformProcess process, List<List<Writable>> records) {
        int width = process.getFinalSchema().numColumns();
        float[] values = new float[records.size() * width];
        int at = 0;
        for (List<Writable> record : records) {
            for (Writable cell : process.execute(record)) {
                values[at++] = cell.toFloat();
            }
        }
        return Nd4j.create(values, new int[] {records.size(), width}, 'c');
    }
}
