package dl4jdataset;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Recipes and rows for tests, written with single quotes. */
final class Recipes {
    private Recipes() {}

    /** The recipe with these entries beside its version. */
    static Recipe of(String entries) throws IOException {
        String json = ("{'recipe_version': 1, " + entries + "}").replace('\'', '"');
        return Recipe.load(new ByteArrayInputStream(json.getBytes(StandardCharsets.UTF_8)));
    }

    /** From names and cells in turn. */
    static Map<String, Object> row(Object... pairs) {
        Map<String, Object> row = new HashMap<>();
        for (int at = 0; at < pairs.length; at += 2) {
            row.put((String) pairs[at], pairs[at + 1]);
        }
        return row;
    }

    static List<Object> rows(Object... rows) {
        return Arrays.asList(rows);
    }

    static float[] valuesOf(INDArray array) {
        return array.dup('c').data().asFloat();
    }
}
