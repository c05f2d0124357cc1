package dl4jdataset;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.NotSerializableException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.Collections;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;

/** The calls of a recipe that only Java has. Its agreement with Python is tested from Python, in tests/serving. */
class RecipeTest {
    private static final String TOWNS = "'features': [{'column': 'size', 'encoder': 'Number'},"
            + "{'column': 'town', 'encoder': 'Category', 'categories': ['Arl', 'Bex']}],"
            + "'labels': [{'column': 'y', 'encoder': 'Classes', 'classes': ['no', 'yes']},"
            + "{'column': 'price', 'encoder': 'Number', 'scale': 'standardize', 'center': 10, 'spread': 2}]";

    @Test
    void answersHaveTypedGettersAndAreStillMaps() throws IOException {
        Answers answers = Recipes.of(TOWNS).decode(Nd4j.create(new float[][] {{0.25f, 0.75f, 1}, {1, 0, -1}}));
        assertEquals("yes", answers.get(0).getPrediction("y").getName());
        assertEquals(0.75, answers.get(0).getPrediction("y").getProbability());
        assertEquals(8, answers.each().get(1).getNumber("price"));

        List<Map<String, Object>> maps = answers;
        assertEquals("no", ((Recipe.Prediction) maps.get(1).get("y")).getName());
        assertRefused("is the Double '12.0', which is no Prediction", () -> answers.get(0).getPrediction("price"));
        assertRefused("The answer has [y, price]", () -> answers.get(0).getNumber("cost"));
    }

    @Test
    void listsAndPartsHaveGettersToo() throws IOException {
        Answer answer = Recipes.of("'features': [{'column': 'x', 'encoder': 'Number'}], 'labels': ["
                + "{'column': 'n', 'encoder': 'Number', 'size': 2},"
                + "{'column': 't', 'encoder': 'Tags', 'tags': ['a', 'b']},"
                + "{'column': 'd', 'encoder': 'Time', 'parts': ['hour']}]")
                .decode(Nd4j.create(new float[][] {{1, 2, 0.1f, 0.9f, 7}})).get(0);
        assertEquals(Arrays.asList(1.0, 2.0), answer.getNumbers("n"));
        assertEquals("[b]", answer.getPredictions("t").toString());
        assertEquals(Collections.singletonMap("hour", 7.0), answer.getParts("d"));
    }

    @Test
    void anOutputWithNaNIsNoAnswer() throws IOException {
        Recipe recipe = Recipes.of(TOWNS);
        for (int channel = 0; channel < 3; channel++) {
            INDArray output = Nd4j.ones(2, 3).putScalar(1, channel, Float.NaN);
            assertRefused("NaN in example 1", () -> recipe.decode(output));
        }
    }

    @Test
    void naNInPaddingDoesNoHarm() throws IOException {
        Recipe recipe = Recipes.of("'features': [{'column': 'x', 'encoder': 'Number'}], 'id': 'k',"
                + "'labels': [{'column': 'y', 'encoder': 'Number'}]");
        INDArray output = Nd4j.create(new float[][][] {{{3, Float.NaN}}});
        assertEquals(3, recipe.decode(output, Nd4j.create(new float[][] {{1, 0}})).get(0).getNumber("y"));
    }

    @Test
    void aRefusalCarriesItsRowAndColumn() throws IOException {
        Recipe recipe = Recipes.of(TOWNS);
        Object good = Recipes.row("size", 1, "town", "Arl");
        RowException problem = assertThrows(RowException.class,
                () -> recipe.toDataSet(Recipes.rows(good, Recipes.row("SIZE", 1, "size", "big", "town", "Arl"))));
        assertEquals(1, problem.getRow());
        assertEquals("size", problem.getColumn());

        problem = assertThrows(RowException.class, () -> recipe.toDataSet(Recipes.rows(good, good, "no row")));
        assertEquals(2, problem.getRow());
        assertNull(problem.getColumn());

        Recipe dropping = Recipes.of(TOWNS + ", 'missing': 'drop'");
        problem = assertThrows(RowException.class,
                () -> dropping.toDataSet(Recipes.rows(Recipes.row("size", 1, "town", null))));
        assertEquals("town", problem.getColumn());
    }

    @Test
    void theEndsOfTimeAreRefusedAsRows() throws IOException {
        Recipe recipe = Recipes.of("'features': [{'column': 'when', 'encoder': 'Time'}]");
        for (Object time : Arrays.asList(Instant.MAX, Instant.MIN, OffsetDateTime.MAX, OffsetDateTime.MIN,
                LocalDate.MAX, LocalDateTime.MIN, new Date(Long.MAX_VALUE))) {
            assertRefused("rows[0], column 'when': the time is outside the years",
                    () -> recipe.toDataSet(Recipes.rows(Recipes.row("when", time))));
        }
    }

    @Test
    void columnsAreThoseThatARequestNeeds() throws IOException {
        List<RawColumn> columns = Recipes.of(TOWNS + ", 'id': 'who', 'time': 'day'").columns();
        assertEquals("[who: ID, day: TIME, size: NUMBER, town: CATEGORY]", columns.toString());
        assertEquals(Arrays.asList("Arl", "Bex"), columns.get(3).getValues());

        String text = "{'encoder': 'Text', 'vocabulary': ['a'], 'column': ";
        Recipe translating = Recipes.of("'features': [[" + text + "'en'}], [" + text + "'de', 'start': true}]],"
                + "'labels': [[" + text + "'de', 'end': true, 'one_hot': true}]]");
        assertEquals("[en: TEXT]", translating.columns().toString());
    }

    @Test
    void aSerializedRecipeKeepsItsModeAndItsListener() throws Exception {
        Recipe recipe = Recipes.of(TOWNS).withoutLabels().onWarning((Consumer<String> & Serializable) warning -> {
            throw new UnsupportedOperationException(warning);
        });
        Recipe copy = (Recipe) serializedAndBack(recipe);
        DataSet data = copy.toDataSet(Recipes.rows(Recipes.row("size", 5, "town", "Bex", "y", "perhaps")));
        assertArrayEquals(new float[] {5, 0, 1}, Recipes.valuesOf(data.getFeatures()));
        assertThrows(UnsupportedOperationException.class,
                () -> copy.toDataSet(Recipes.rows(Recipes.row("size", 5, "town", "Cor"))));

        Answers answers = (Answers) serializedAndBack(copy.decode(Nd4j.create(new float[][] {{0, 1, 0}})));
        assertEquals("yes", answers.get(0).getPrediction("y").getName());
        assertThrows(NotSerializableException.class, () -> serializedAndBack(recipe.onWarning(warning -> { })));
    }

    @Test
    void windowsAreCutWhenTheyAreAskedFor() throws IOException {
        Recipe recipe = Recipes.of("'features': [{'column': 0, 'encoder': 'Number'}], 'window': 50000,"
                + "'labels': [{'column': 0, 'encoder': 'Number'}], 'labels_2d': true, 'horizon': 2");
        List<Object> rows = IntStream.range(0, 200_000).mapToObj(Arrays::asList).collect(Collectors.toList());
        EncodedRows encoded = recipe.encode(rows); // all its windows would take 30 GB
        assertEquals(149_999, encoded.size());
        assertEquals(50_000, encoded.length(7));
        DataSet data = encoded.dataSet(new int[] {149_998, 7});
        assertEquals(149_998, data.getFeatures().getFloat(new int[] {0, 0, 0}));
        assertArrayEquals(new float[] {199_998, 199_999, 50_007, 50_008}, Recipes.valuesOf(data.getLabels()));
    }

    private static Object serializedAndBack(Object value) throws IOException, ClassNotFoundException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream stream = new ObjectOutputStream(bytes)) {
            stream.writeObject(value);
        }
        return new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    private static void assertRefused(String part, Runnable call) {
        String message = assertThrows(IllegalArgumentException.class, call::run).getMessage();
        assertTrue(message.contains(part), message);
    }
}
