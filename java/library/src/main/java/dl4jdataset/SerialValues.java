package dl4jdataset;

import java.io.File;
import java.io.Serializable;
import java.net.URI;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.UUID;

/**
 * What the objects in saved metadata become. Boxed values, URIs, files, UUIDs and DataVec's records are made again by
 * their constructors. A collection becomes a List, a map a Map, and any other object a Map of its fields.
 */
final class SerialValues {
    private static final String WRITTEN = "<data>";
    private static final String COPIES = "java.util.Collections$CopiesList";
    private static final int IMMUTABLE_MAP = 3; // the tag of what Map.of makes

    private SerialValues() {}

    /** {@code written} holds the objects that the class wrote by itself. */
    static Serializable of(String name, LinkedHashMap<String, Serializable> fields, ArrayList<Serializable> written) {
        Serializable known;
        try {
            known = name.startsWith(DataVecMetadata.PREFIX)
                    ? DataVecMetadata.of(name, fields) : ofJdk(name, fields, written);
        } catch (RuntimeException otherLayout) { // a known name with other fields is like any unknown class
            known = null;
        }
        if (known != null) {
            return known;
        }
        if (!written.isEmpty()) {
            fields.put(WRITTEN, written);
        }
        return fields;
    }

    /** What an object amounts to beyond the values in its fields: their copies, or a text that it takes apart. */
    static double extraValues(String name, LinkedHashMap<String, Serializable> fields, long inFields) {
        if (name.equals(COPIES) && fields.get("n") instanceof Integer) {
            return (double) Math.max(0, (Integer) fields.get("n")) * inFields;
        }
        boolean isFile = name.equals("java.io.File");
        Object text = fields.get(isFile ? "path" : "string");
        boolean isParsed = text instanceof String && (isFile || name.equals("java.net.URI"));
        return isParsed ? ((String) text).length() / Long.BYTES : 0;
    }

    private static Serializable ofJdk(String name, LinkedHashMap<String, Serializable> fields,
            ArrayList<Serializable> written) {
        switch (name) {
            case "java.lang.Boolean":
            case "java.lang.Character":
            case "java.lang.Byte":
            case "java.lang.Short":
            case "java.lang.Integer":
            case "java.lang.Long":
            case "java.lang.Float":
            case "java.lang.Double":
                return fields.get("value");
            case "java.net.URI":
                return URI.create((String) fields.get("string"));
            case "java.io.File":
                return new File((String) fields.get("path"));
            case "java.util.UUID":
                return new UUID((Long) fields.get("mostSigBits"), (Long) fields.get("leastSigBits"));
            case "java.util.ArrayList":
            case "java.util.LinkedList":
            case "java.util.ArrayDeque":
            case "java.util.HashSet":
            case "java.util.LinkedHashSet":
            case "java.util.concurrent.CopyOnWriteArrayList":
            case "java.util.Collections$EmptyList":
                return written;
            case "java.util.Arrays$ArrayList":
                return fields.get("a");
            case "java.util.Vector":
                ArrayList<?> slots = (ArrayList<?>) fields.get("elementData");
                slots.subList((Integer) fields.get("elementCount"), slots.size()).clear();
                return slots;
            case "java.util.Collections$SingletonList":
                return new ArrayList<>(Collections.singletonList(fields.get("element")));
            case COPIES:
                return (Serializable) Collections.nCopies((Integer) fields.get("n"), fields.get("element"));
            case "java.util.Collections$UnmodifiableList":
            case "java.util.Collections$SynchronizedList":
                return fields.get("c");
            case "com.google.common.collect.ImmutableList$SerializedForm":
            case "org.nd4j.shade.guava.collect.ImmutableList$SerializedForm":
                return fields.get("elements");
            case "java.util.CollSer":
                return ((Integer) fields.get("tag") & 0xFF) == IMMUTABLE_MAP ? map(written) : written;
            case "java.util.HashMap":
            case "java.util.LinkedHashMap":
            case "java.util.TreeMap":
            case "java.util.Hashtable":
                return map(written);
            default:
                return null;
        }
    }

    /** Null unless the keys are plain, since hashing nested lists that share their entries can take for ever. */
    private static Serializable map(List<Serializable> keysAndValues) {
        LinkedHashMap<Serializable, Serializable> map = new LinkedHashMap<>();
        for (int at = 0; at < keysAndValues.size(); at += 2) {
            Serializable key = keysAndValues.get(at);
            if (!(key instanceof String || key instanceof Number)) {
                return null;
            }
            map.put(key, keysAndValues.get(at + 1));
        }
        return map;
    }
}
