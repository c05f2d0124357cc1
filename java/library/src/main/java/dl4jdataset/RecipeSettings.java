package dl4jdataset;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.nd4j.shade.jackson.core.JsonParser;
import org.nd4j.shade.jackson.databind.ObjectMapper;

/** An object of a recipe's JSON. Reading a setting removes it, so that one which the library lacks is noticed. */
final class RecipeSettings {
    private static final int LARGEST = 1 << 24;

    private final Map<Object, Object> left = new LinkedHashMap<>();

    RecipeSettings(Object object) {
        add(object);
    }

    static RecipeSettings parse(byte[] json) throws IOException {
        ObjectMapper mapper = new ObjectMapper().enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION);
        try (JsonParser parser = mapper.getFactory().createParser(json)) {
            RecipeSettings settings = new RecipeSettings(mapper.readValue(parser, Object.class));
            Refusals.require(parser.nextToken() == null, "more follows the recipe's JSON. Correct it");
            return settings;
        } catch (StackOverflowError nested) {
            throw new IOException("this JSON is nested too deeply to be a recipe");
        }
    }

    /** Adds those settings of another object that this one lacks. */
    void add(Object object) {
        if (object != null) {
            Map<?, ?> given = as(Map.class, object, "an object of the recipe");
            given.forEach(left::putIfAbsent);
        }
    }

    static <T> T as(Class<T> kind, Object value, String name) {
        if (!kind.isInstance(value)) {
            throw Refusals.of(name + " cannot be " + Refusals.quoted(value));
        }
        return kind.cast(value);
    }

    boolean has(String name) {
        return left.get(name) != null;
    }

    Object take(String name) {
        return left.remove(name);
    }

    <T> T take(String name, Class<T> kind, T otherwise) {
        Object value = take(name);
        return value == null ? otherwise : as(kind, value, name);
    }

    RecipeSettings object(String name) {
        return new RecipeSettings(take(name));
    }

    List<?> list(String name) {
        return take(name, List.class, Collections.emptyList());
    }

    Map<?, ?> map(String name) {
        return take(name, Map.class, Collections.emptyMap());
    }

    String text(String name) {
        return take(name, String.class, null);
    }

    boolean flag(String name) {
        return take(name, Boolean.class, false);
    }

    int whole(String name, int least, int otherwise) {
        Integer value = take(name, Integer.class, null);
        Refusals.require(value == null || (least <= value && value <= LARGEST), name + " cannot be " + value);
        return value == null ? otherwise : value;
    }

    int[] wholes(String name, int least, int most) {
        int[] values = list(name).stream().mapToInt(value -> as(Integer.class, value, name)).toArray();
        for (int value : values) {
            Refusals.require(least <= value && value <= most, name + " cannot have " + value);
        }
        return values;
    }

    /** One of these words, or null. */
    String word(String name, String... allowed) {
        String value = text(name);
        Refusals.require(value == null || Arrays.asList(allowed).contains(value),
                name + " cannot be " + Refusals.quoted(value));
        return value;
    }

    /** Whether the setting is the first word. It may also be one of the others, or absent. */
    boolean is(String name, String... words) {
        return words[0].equals(word(name, words));
    }

    /** The constant whose name in lower case the setting has. */
    <E extends Enum<E>> E choice(String name, Class<E> kind, E otherwise) {
        String value = text(name);
        if (value == null) {
            return otherwise;
        }
        for (E constant : kind.getEnumConstants()) {
            if (spelling(constant).equals(value)) {
                return constant;
            }
        }
        throw Refusals.of(name + " cannot be " + Refusals.quoted(value));
    }

    static String spelling(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    List<String> names(String name) {
        return list(name).stream().map(RecipeSettings::name).collect(Collectors.toList());
    }

    static String name(Object value) {
        return value instanceof Integer ? value.toString() : as(String.class, value, "a name");
    }

    double[] numbers(String name, long count) {
        Refusals.require(has(name), "it lacks " + name + ", so " + Refusals.UNFITTED);
        Object value = take(name);
        List<?> values = value instanceof List ? (List<?>) value : Collections.singletonList(value);
        Refusals.require(values.size() == count,
                name + " has " + values.size() + " numbers, and the columns need " + count);
        double[] numbers = values.stream().mapToDouble(one -> as(Number.class, one, name).doubleValue()).toArray();
        Refusals.require(Arrays.stream(numbers).allMatch(Double::isFinite), name + " must be finite");
        return numbers;
    }

    double[] divisors(String name, int count) {
        double[] numbers = numbers(name, count);
        Refusals.require(Arrays.stream(numbers).allMatch(number -> number != 0), name + " cannot be 0");
        return numbers;
    }

    /** For settings that have one value, or a list with one for each input or output. */
    List<RecipeSettings> forEachSlot(int count, String... names) {
        List<RecipeSettings> each = new ArrayList<>();
        while (each.size() < count) {
            each.add(new RecipeSettings(null));
        }
        for (String name : names) {
            Object value = take(name);
            List<?> values = value instanceof List ? (List<?>) value : Collections.nCopies(count, value);
            Refusals.require(values.size() == count, name + " needs one value, or one for each input or output");
            for (int slot = 0; slot < count; slot++) {
                each.get(slot).left.put(name, values.get(slot));
            }
        }
        return each;
    }

    /** The ignored settings are those that only fitting, or only the reading of a file, needs. */
    void finish(String... ignored) {
        left.keySet().removeAll(Arrays.asList(ignored));
        if (!left.isEmpty()) {
            throw Refusals.of("this Java library does not know the setting "
                    + Refusals.quoted(left.keySet().iterator().next()) + Refusals.UPGRADE);
        }
    }
}
