package dl4jdataset;

import java.io.Serializable;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.net.URI;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Makes DataVec's records of where an example came from. They are looked up by a fixed list of names, so the library
 * does not depend on DataVec, and a file cannot choose what is constructed.
 */
final class DataVecMetadata {
    static final String PREFIX = "org.datavec.api.records.metadata.RecordMetaData";
    private static final Class<?> RECORD = found(PREFIX);
    private static final Map<String, Kind> KINDS = new HashMap<>();

    static {
        add("URI", "uri readerClass", URI.class, Class.class);
        add("Line", "lineNumber uri readerClass", int.class, URI.class, Class.class);
        add("Index", "index uri readerClass", long.class, URI.class, Class.class);
        add("Interval", "from to uri readerClass", long.class, long.class, URI.class, Class.class);
        add("LineInterval", "lineNumberStart lineNumberEnd uri readerClass",
                int.class, int.class, URI.class, Class.class);
        add("ImageURI", "uri readerClass origC origH origW", URI.class, Class.class, int.class, int.class, int.class);
        add("ComposableMap", "readerClass meta", Class.class, Map.class);
        if (RECORD != null) {
            add("Composable", "readerClass meta", Class.class, Array.newInstance(RECORD, 0).getClass());
        }
    }

    private DataVecMetadata() {}

    /** Null if DataVec is not on the class path, or if this is none of its records. */
    static Serializable of(String name, Map<String, Serializable> fields) {
        Kind kind = KINDS.get(name);
        if (kind == null) {
            return null;
        }
        Object[] arguments = new Object[kind.fields.length];
        for (int index = 0; index < arguments.length; index++) {
            arguments[index] = argument(kind.types[index], fields.get(kind.fields[index]));
        }
        try {
            return (Serializable) kind.constructor.newInstance(arguments);
        } catch (ReflectiveOperationException refused) {
            return null;
        }
    }

    private static Object argument(Class<?> type, Serializable field) {
        if (type == Class.class) { // only DataVec's own readers are looked up
            return field != null && ((String) field).startsWith("org.datavec.") ? found((String) field) : null;
        }
        return type.isArray() ? ((List<?>) field).toArray((Object[]) Array.newInstance(RECORD, 0)) : field;
    }

    private static void add(String suffix, String fields, Class<?>... types) {
        Class<?> record = found(PREFIX + suffix);
        for (Constructor<?> constructor : record == null ? new Constructor<?>[0] : record.getConstructors()) {
            if (Arrays.equals(constructor.getParameterTypes(), types)) {
                KINDS.put(PREFIX + suffix, new Kind(constructor, fields.split(" "), types));
            }
        }
    }

    /** The class is not initialized, so none of its code runs. */
    private static Class<?> found(String name) {
        try {
            return Class.forName(name, false, DataVecMetadata.class.getClassLoader());
        } catch (ClassNotFoundException | LinkageError absent) {
            return null;
        }
    }

    /** A class of records, and the fields that its constructor takes. */
    private static final class Kind {
        final Constructor<?> constructor;
        final String[] fields;
        final Class<?>[] types;

        Kind(Constructor<?> constructor, String[] fields, Class<?>[] types) {
            this.constructor = constructor;
            this.fields = fields;
            this.types = types;
        }
    }
}
