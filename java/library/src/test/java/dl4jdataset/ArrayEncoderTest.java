package dl4jdataset;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** The Java values that an array's cell may be. */
class ArrayEncoderTest {
    private static final String ENTRY = "[{'column': 'x', 'encoder': 'Array', 'shape': [2, 3]}]";
    private static final float[] VALUES = {1, 2, 3, 4, 5, 6};

    @Test
    void nestedAndFlatCellsGiveTheSameArray() throws IOException {
        Recipe recipe = Recipes.of("'features': " + ENTRY);
        INDArray inRows = Nd4j.create(VALUES, new int[] {2, 3}, 'c');
        for (Object cell : Arrays.asList(inRows, inRows.dup('f'), Nd4j.create(VALUES), VALUES,
                new int[][] {{1, 2, 3}, {4, 5, 6}}, new byte[][] {{1, 2, 3}, {4, 5, 6}},
                Arrays.asList(Arrays.asList(1, 2.0, 3L), new double[] {4, 5, 6}))) {
            INDArray features = recipe.toDataSet(Recipes.rows(Recipes.row("x", cell))).getFeatures();
            assertArrayEquals(new long[] {1, 2, 3}, features.shape());
            assertArrayEquals(VALUES, Recipes.valuesOf(features));
        }
    }

    @Test
    void anotherShapeIsRefused() throws IOException {
        Recipe recipe = Recipes.of("'features': " + ENTRY);
        for (Object cell : Arrays.asList(Nd4j.ones(3, 2), new int[3][2], new int[5], new int[2][3][1], 7,
                new int[][] {{1, 2, 3}, {4, 5}}, new int[0])) {
            RowException problem =
                    assertThrows(RowException.class, () -> recipe.toDataSet(Recipes.rows(Recipes.row("x", cell))));
            assertTrue(problem.getMessage().matches(".*(\\[2, 3]|differ in length|empty.*)"), problem.getMessage());
        }
    }

    @Test
    void anOutputIsDecodedUnchanged() throws IOException {
        INDArray output = Nd4j.rand(new int[] {4, 2, 3});
        Answers answers = Recipes.of("'features': " + ENTRY + ", 'labels': 'features'").decode(output);
        assertEquals(output.slice(3), answers.get(3).getArray("x"));
    }
}
