package dl4jdataset;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.nd4j.shade.jackson.core.io.JsonStringEncoder;

/**
 * The metadata of examples, which also carries what {@code decode} needs. A window with a scale of its own has a text
 * of JSON, so that saved batches keep it. The times of forecasts stay in memory.
 */
final class ExampleNames extends ArrayList<String> {
    private static final long serialVersionUID = 1;
    private static final String SCALED = "{\"center\": ";

    /** What one entry says. Each part may be null. */
    static final class Origin {
        String id;
        List<StepTime> times;
        SeriesScale.Scale scale;
    }

    private final transient Map<Object, List<StepTime>> times = new IdentityHashMap<>(); // which survives a shuffle

    /** Each part may be null. Without an id or a scale, the first time is the entry. */
    void add(String id, SeriesScale.Scale scale, List<StepTime> ahead) {
        String entry = id;
        if (scale != null && scale.isOwn) {
            String own = id == null ? "" : ", \"id\": \"" + new String(new JsonStringEncoder().quoteAsString(id)) + '"';
            entry = SCALED + Arrays.toString(scale.centers) + ", \"spread\": " + Arrays.toString(scale.spreads)
                    + own + "}";
        }
        if (ahead != null) {
            entry = new StringBuilder(entry == null ? ahead.get(0).toString() : entry).toString(); // a text of its own
            times.put(entry, ahead);
        }
        add(entry);
    }

    /** For the metadata of any DataSet that the recipe made, in either language. */
    static Origin originOf(List<?> metadata, int example, SeriesScale scaling) {
        Object entry = metadata.get(example);
        Origin origin = new Origin();
        origin.times = metadata instanceof ExampleNames ? ((ExampleNames) metadata).times.get(entry) : null;
        if (scaling != null && entry instanceof String && ((String) entry).startsWith(SCALED)) {
            RecipeSettings parts = parsed((String) entry);
            origin.scale = new SeriesScale.Scale(
                    parts.numbers("center", scaling.size()), parts.divisors("spread", scaling.size()), true);
            entry = parts.take("id");
        }
        boolean isPlain = entry instanceof String || entry instanceof Number || entry instanceof Boolean;
        boolean isWhole = entry instanceof Double && (Double) entry % 1 == 0;
        origin.id = isPlain ? String.valueOf(isWhole ? (Object) ((Double) entry).longValue() : entry) : null;
        return origin;
    }

    private static RecipeSettings parsed(String entry) {
        try {
            return RecipeSettings.parse(entry.getBytes(StandardCharsets.UTF_8));
        } catch (IOException problem) {
            throw Refusals.of("the metadata " + Refusals.quoted(entry) + " is damaged");
        }
    }

    private Object writeReplace() {
        return new ArrayList<>(this);
    }
}
