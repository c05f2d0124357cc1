package dl4jdataset;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.ObjectStreamConstants;
import java.io.Serializable;
import java.io.UTFDataFormatException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Parses a Java serialization stream as data. ObjectInputStream would run the code of whatever classes the file names.
 * {@link SerialValues} says what each object becomes.
 */
final class SerialStream implements ObjectStreamConstants {
    private static final int MOST_DEPTH = 100;
    // With every shared object counted each time it is used, a stream may hold so many values, as in Python.
    private static final long MOST_VALUES = 10_000_000;
    private static final long MOST_VALUES_PER_BYTE = 20;
    private static final int LONGEST_TEXT = 0xFFFF;
    private static final String UNFINISHED = "<cycle>"; // what a reference to an enclosing object gives

    private final FileInput input;
    private final List<Object> handles = new ArrayList<>();
    private final long mostValues;
    private long values;

    private SerialStream(FileInput input) {
        this.input = input;
        mostValues = MOST_VALUES + MOST_VALUES_PER_BYTE * input.remaining();
    }

    /** The entries of the list that starts here. Any other object is a list of itself. */
    static List<Serializable> readList(FileInput input, String part) throws IOException {
        input.part = part;
        if ((short) input.readNumber(2) != STREAM_MAGIC || input.readNumber(2) != STREAM_VERSION) {
            throw input.damaged("a Java serialization stream");
        }
        Serializable root = new SerialStream(input).value(input.readByte(), 0);
        List<?> entries = root instanceof List ? (List<?>) root : Collections.singletonList(root);
        @SuppressWarnings("unchecked") // SerialValues makes lists of nothing else
        List<Serializable> typed = (List<Serializable>) entries;
        return typed;
    }

    private Serializable value(int tag, int depth) throws IOException {
        checkDepth(depth);
        count(1);
        switch (tag) {
            case TC_NULL:
                return null;
            case TC_REFERENCE:
                Object known = reference();
                if (known instanceof Made) {
                    count(((Made) known).values);
                    return ((Made) known).value;
                }
                return known instanceof Description ? ((Description) known).name : (Serializable) known;
            case TC_STRING:
                return remembered(text(input.readNumber(Short.BYTES)));
            case TC_LONGSTRING:
                return remembered(text(input.readNumber(Long.BYTES)));
            case TC_CLASS:
                return remembered(presentDescription(depth).name);
            case TC_OBJECT:
            case TC_ARRAY:
            case TC_ENUM:
                Description description = presentDescription(depth);
                int handle = handles.size();
                handles.add(UNFINISHED);
                long before = values;
                Serializable value = contents(tag, description, depth + 1);
                handles.set(handle, new Made(value, values - before));
                return value;
            default:
                throw input.damaged("a Java object");
        }
    }

    private Serializable contents(int tag, Description description, int depth) throws IOException {
        if (tag == TC_ENUM) {
            return value(input.readByte(), depth);
        }
        return tag == TC_ARRAY ? array(description, depth) : object(description, depth);
    }

    private Serializable object(Description description, int depth) throws IOException {
        LinkedHashMap<String, Serializable> fields = new LinkedHashMap<>();
        ArrayList<Serializable> written = new ArrayList<>();
        long before = values;
        if ((description.flags & SC_EXTERNALIZABLE) == 0) {
            readParts(description, fields, written, depth);
        } else if ((description.flags & SC_BLOCK_DATA) != 0) {
            readWritten(written, depth);
        } else {
            throw input.error("only Java's deserialization can read a " + description.name + ". Save plainer metadata");
        }
        count(SerialValues.extraValues(description.name, fields, values - before));
        return SerialValues.of(description.name, fields, written);
    }

    /** The fields of each class, from the topmost down, and the objects that its writeObject added. */
    private void readParts(Description description, Map<String, Serializable> fields, List<Serializable> written,
            int depth) throws IOException {
        if (description.parent != null) {
            readParts(description.parent, fields, written, depth);
        }
        for (int index = 0; index < description.codes.length; index++) {
            fields.put(description.fields[index], field(description.codes[index], depth));
        }
        if ((description.flags & SC_WRITE_METHOD) != 0) {
            readWritten(written, depth);
        }
    }

    private void readWritten(List<Serializable> written, int depth) throws IOException {
        for (int tag = input.readByte(); tag != TC_ENDBLOCKDATA; tag = input.readByte()) {
            if (tag == TC_BLOCKDATA || tag == TC_BLOCKDATALONG) {
                input.readBytes(input.readNumber(tag == TC_BLOCKDATA ? 1 : Integer.BYTES));
            } else {
                written.add(value(tag, depth));
            }
        }
    }

    private Serializable array(Description description, int depth) throws IOException {
        long count = input.readNumber(Integer.BYTES);
        if (description.name.length() < 2 || description.name.charAt(0) != '[') {
            throw input.damaged("the class of an array");
        }
        char code = description.name.charAt(1);
        if (code == 'B') {
            return input.readBytes(count);
        }
        input.require(count, 1);
        ArrayList<Serializable> entries = new ArrayList<>();
        while (entries.size() < count) {
            entries.add(field(code, depth));
        }
        return entries;
    }

    private Serializable field(int code, int depth) throws IOException {
        if (code == 'L' || code == '[') {
            return value(input.readByte(), depth);
        }
        count(1);
        switch (code) {
            case 'Z':
                return input.readByte() != 0;
            case 'B':
                return (byte) input.readByte();
            case 'C':
                return (char) input.readNumber(Character.BYTES);
            case 'S':
                return (short) input.readNumber(Short.BYTES);
            case 'I':
                return (int) input.readNumber(Integer.BYTES);
            case 'J':
                return input.readNumber(Long.BYTES);
            case 'F':
                return Float.intBitsToFloat((int) input.readNumber(Float.BYTES));
            case 'D':
                return Double.longBitsToDouble(input.readNumber(Double.BYTES));
            default:
                throw input.damaged("the type of a field");
        }
    }

    private Description presentDescription(int depth) throws IOException {
        Description description = description(depth);
        if (description == null) {
            throw input.damaged("a class");
        }
        return description;
    }

    private Description description(int depth) throws IOException {
        checkDepth(depth);
        int tag = input.readByte();
        if (tag == TC_NULL) {
            return null;
        }
        if (tag == TC_CLASSDESC) {
            return newDescription(depth);
        }
        Object known = tag == TC_REFERENCE ? reference() : null;
        if (!(known instanceof Description)) {
            throw input.damaged("a class");
        }
        return (Description) known;
    }

    private Description newDescription(int depth) throws IOException {
        int handle = handles.size();
        handles.add(UNFINISHED);
        Description description = new Description();
        description.name = text(input.readNumber(Short.BYTES));
        input.readNumber(Long.BYTES); // the serialVersionUID
        description.flags = input.readByte();
        int count = (int) input.readNumber(Short.BYTES);
        description.codes = new int[count];
        description.fields = new String[count];
        for (int index = 0; index < count; index++) {
            description.codes[index] = input.readByte();
            description.fields[index] = text(input.readNumber(Short.BYTES));
            if (description.codes[index] == 'L' || description.codes[index] == '[') {
                value(input.readByte(), depth + 1); // the name of the field's class
            }
        }
        if (input.readByte() != TC_ENDBLOCKDATA) {
            throw input.damaged("the end of the class " + description.name);
        }
        description.parent = description(depth + 1);
        description.ancestors = description.parent == null ? 0 : description.parent.ancestors + 1;
        checkDepth(description.ancestors);
        handles.set(handle, description);
        return description;
    }

    private Object reference() throws IOException {
        long index = input.readNumber(Integer.BYTES) - baseWireHandle;
        if (index < 0 || index >= handles.size()) {
            throw input.damaged("a reference to an earlier object");
        }
        return handles.get((int) index);
    }

    private String remembered(String text) {
        handles.add(text);
        return text;
    }

    /** Modified UTF-8, which the JDK decodes only in pieces of up to 65,535 bytes with their length in front. */
    private String text(long length) throws IOException {
        byte[] bytes = input.readBytes(length);
        String plain = new String(bytes, StandardCharsets.UTF_8);
        if (plain.indexOf('\uFFFD') < 0) {
            return plain;
        }
        StringBuilder text = new StringBuilder();
        int start = 0;
        while (start < bytes.length) {
            int count = Math.min(LONGEST_TEXT, bytes.length - start);
            while (count > 1 && start + count < bytes.length && (bytes[start + count] & 0xC0) == 0x80) {
                count--; // so as not to cut a character
            }
            byte[] piece = ByteBuffer.allocate(2 + count).putShort((short) count).put(bytes, start, count).array();
            try {
                text.append(new DataInputStream(new ByteArrayInputStream(piece)).readUTF());
            } catch (UTFDataFormatException wrong) {
                throw input.damaged("text in Java's modified UTF-8");
            }
            start += count;
        }
        return text.toString();
    }

    private void checkDepth(int depth) throws IOException {
        if (depth > MOST_DEPTH) {
            throw input.error("objects are nested more than " + MOST_DEPTH + " deep. Save plainer metadata");
        }
    }

    private void count(double more) throws IOException {
        if (values + more > mostValues) {
            throw input.error("the list reuses its objects so often that it amounts to over " + mostValues
                    + " values, the limit for its size. Save plainer metadata");
        }
        values += (long) more;
    }

    /** An object that is read, with the number of values in it. */
    private static final class Made {
        final Serializable value;
        final long values;

        Made(Serializable value, long values) {
            this.value = value;
            this.values = values;
        }
    }

    /** What a stream says of a class. */
    private static final class Description {
        String name;
        int flags;
        int[] codes; // the type of each field
        String[] fields;
        Description parent;
        int ancestors;
    }
}
