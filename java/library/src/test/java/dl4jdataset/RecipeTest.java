package dl4jdataset;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import org.junit.jupiter.api.Test;

/** The calls of a recipe. Its agreement with Python is tested from Python, in tests/serving. */
class RecipeTest {
    @Test
    void encodesARow() throws IOException {
        String json = "{\"recipe_version\": 1, \"features\": [{\"column\": \"x\", \"encoder\": \"Number\"}]}";
        Recipe recipe = Recipe.load(new ByteArrayInputStream(json.getBytes(StandardCharsets.UTF_8)));
        assertArrayEquals(new float[] {1.5f}, recipe.toDataSet(
                Collections.singletonList(Collections.singletonMap("x", "1.5"))).getFeatures().data().asFloat());
    }
}
