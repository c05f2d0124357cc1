package dl4jdataset;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import java.io.IOException;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Rows that come from a cursor. */
class BatchesOfRowsTest {
    @Test
    void aCursorMayFillOneMapWithEachRow() throws IOException {
        Recipe recipe = Recipes.of("'features': [{'column': 'x', 'encoder': 'Array', 'shape': [1]}]");
        Map<String, Object> row = Recipes.row();
        Iterable<Map<String, Object>> cursor = () -> IntStream.of(1, 2, 3).mapToObj(value -> {
            row.put("x", value);
            return row;
        }).iterator();
        assertArrayEquals(new float[] {1, 2, 3},
                Recipes.valuesOf(Batches.of(recipe, cursor).dataSets().next().getFeatures()));
    }
}
