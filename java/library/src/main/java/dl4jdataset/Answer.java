package dl4jdataset;

import java.time.LocalDateTime;
import java.time.temporal.Temporal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.nd4j.linalg.api.ndarray.INDArray;

/** What a network said of one example, by the name of each label column. The getters spare the caller a cast. */
public final class Answer extends LinkedHashMap<String, Object> {
    private static final long serialVersionUID = 1;

    Answer() {}

    /** The class, category or token of a column. */
    public Recipe.Prediction getPrediction(String column) {
        return one(column, Recipe.Prediction.class);
    }

    /** The tags of a column, or the class or token of each of its steps. */
    public List<Recipe.Prediction> getPredictions(String column) {
        return several(column, Recipe.Prediction.class);
    }

    /** The number of a column, in its own units. */
    public double getNumber(String column) {
        return one(column, Double.class);
    }

    /** The numbers of a column: its entries, the steps of its horizon, or one for each step. */
    public List<Double> getNumbers(String column) {
        return several(column, Double.class);
    }

    /** The id of the example, from the column that names it. */
    public String getId(String column) {
        return one(column, String.class);
    }

    /** The time of a forecast, as its own clock shows it. Where the times are numbers, call getNumber. */
    public LocalDateTime getTime(String column) {
        return LocalDateTime.from(one(column, Temporal.class));
    }

    /** The time of each step of a forecast's horizon. */
    public List<LocalDateTime> getTimes(String column) {
        return several(column, Temporal.class).stream().map(LocalDateTime::from).collect(Collectors.toList());
    }

    /** The parts of a column of times, such as "hour". */
    public Map<String, Double> getParts(String column) {
        Map<?, ?> found = one(column, Map.class);
        Map<String, Double> parts = new LinkedHashMap<>();
        found.forEach((part, value) -> parts.put((String) part, (Double) value));
        return parts;
    }

    /** The image, the mask or the array of a column. */
    public INDArray getArray(String column) {
        return one(column, INDArray.class);
    }

    private <T> T one(String column, Class<T> kind) {
        if (!containsKey(column)) {
            throw Refusals.of("there is no label column " + Refusals.quoted(column) + ". The answer has " + keySet());
        }
        return cast(get(column), kind, "the answer of " + Refusals.quoted(column));
    }

    private <T> List<T> several(String column, Class<T> kind) {
        List<T> entries = new ArrayList<>();
        for (Object entry : one(column, List.class)) {
            entries.add(cast(entry, kind, "each entry of " + Refusals.quoted(column)));
        }
        return entries;
    }

    private static <T> T cast(Object value, Class<T> kind, String subject) {
        if (!kind.isInstance(value)) {
            String found = value == null ? "null" : Refusals.described(value);
            throw Refusals.of(subject + " is " + found + ", which is no " + kind.getSimpleName());
        }
        return kind.cast(value);
    }
}
