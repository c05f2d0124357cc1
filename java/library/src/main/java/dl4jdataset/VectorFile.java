package dl4jdataset;

import java.io.BufferedOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Word vectors in the formats of word2vec, text and binary, and of GloVe. All of them are held in memory. */
final class VectorFile implements Serializable {
    private static final long serialVersionUID = 1;
    private static final int MOST_SIZE = 16_384;
    private static final long MOST_STORED_BYTES = 2_000_000_000; // ModelSerializer reads each entry into one array
    private static final Pattern HEADER = Pattern.compile(" *(\\d{1,12}) +(\\d{1,9})(?: \\d+)? *\r?\n");
    private static final Pattern NUMBERS = Pattern.compile("[-+0-9.eE \t\r]+");
    private static final Pattern WITH_TAB = Pattern.compile("[^ \t]+\t" + NUMBERS.pattern());
    private static final Pattern DECIMAL = Pattern.compile("[-+]?(\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d+)?");
    private static final String BYTE_ORDER_MARK = "\u00ef\u00bb\u00bf";
    private static final String IN_BASE64 = "B64:"; // as DL4J writes words

    /** The length of a vector. */
    final int size;
    private final LinkedHashMap<String, float[]> vectors = new LinkedHashMap<>();

    private VectorFile(int size) throws IOException {
        if (size < 1 || size > MOST_SIZE) {
            throw new IOException("these are no word vectors as word2vec or GloVe write them");
        }
        this.size = size;
    }

    /** Null if the file has another fingerprint. It may be packed. */
    static VectorFile read(File file, String fingerprint) throws IOException {
        try (InputStream stored = new FileInputStream(file); InputStream stream = VectorInput.unpacked(stored)) {
            VectorInput input = new VectorInput(stream);
            byte[] length = (file.length() + " ").getBytes(StandardCharsets.US_ASCII);
            return TokenFiles.fingerprintOf(length, input.head()).equals(fingerprint) ? read(input, false) : null;
        }
    }

    /** Reads what {@link #store} wrote. */
    static VectorFile readStored(InputStream stream) throws IOException {
        return read(new VectorInput(stream), true);
    }

    private static VectorFile read(VectorInput input, boolean isStored) throws IOException {
        String head = new String(input.head(), StandardCharsets.ISO_8859_1);
        int start = head.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length() : 0;
        Matcher header = HEADER.matcher(head).region(start, head.length());
        boolean hasHeader = header.lookingAt();
        start = hasHeader ? header.end() : start;
        input.take(start);

        String line = head.substring(start).split("\n", 2)[0];
        char separator = WITH_TAB.matcher(line).matches() ? '\t' : ' ';
        String numbers = line.substring(line.indexOf(separator) + 1);
        int inText = NUMBERS.matcher(numbers).matches() ? wordsOf(numbers).size() : 0;
        VectorFile file = new VectorFile(hasHeader ? Integer.parseInt(header.group(2)) : inText);
        long count = isStored || inText != file.size ? file.readBinary(input) : file.readText(input, separator);
        if (hasHeader && count != Long.parseLong(header.group(1))) {
            throw new IOException("it has " + count + " words, and its first line says " + header.group(1)
                    + ". It is damaged or cut short");
        }
        return file;
    }

    private long readBinary(VectorInput input) throws IOException {
        long count = 0;
        for (String word = input.upTo(' '); word != null; word = input.upTo(' ')) {
            byte[] bytes = input.take(4 * size);
            if (bytes.length < 4 * size) {
                if (!wordsOf(word + new String(bytes, StandardCharsets.ISO_8859_1)).isEmpty()) {
                    throw new IOException("the last vector is cut short. Copy or download the file again");
                }
                break;
            }
            float[] vector = new float[size];
            ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer().get(vector);
            int first = 0;
            while (word.startsWith("\n", first)) {
                first++;
            }
            add(word.substring(first), vector);
            count++;
        }
        return count;
    }

    private long readText(VectorInput input, char separator) throws IOException {
        long count = 0;
        for (String line = input.upTo('\n'); line != null; line = input.upTo('\n')) {
            int end = line.indexOf(separator);
            List<String> numbers = wordsOf(line.substring(end + 1));
            if (numbers.isEmpty() && wordsOf(line).isEmpty()) {
                continue;
            }
            count++;
            boolean hasSeveralWords = numbers.size() > size // as some entries of GloVe have
                    && !NUMBERS.matcher(numbers.get(0).replaceAll("^\\.+|\\.+$", "")).matches();
            if (!hasSeveralWords) {
                add(end < 0 ? line : line.substring(0, end), parsed(numbers));
            }
        }
        return count;
    }

    /** A faulty entry gets NaN, because Python too refuses it only when a text has its word. */
    private float[] parsed(List<String> numbers) {
        float[] vector = new float[size];
        if (numbers.size() != size) {
            vector[0] = Float.NaN;
            return vector;
        }
        for (int entry = 0; entry < size; entry++) {
            String text = numbers.get(entry);
            double value = DecimalMark.POINT.readUsual(text);
            if (Double.isNaN(value) && DECIMAL.matcher(text).matches()) {
                value = Double.parseDouble(text);
            }
            vector[entry] = (float) value;
        }
        return vector;
    }

    private static List<String> wordsOf(String text) {
        List<String> words = new ArrayList<>();
        int first = 0;
        for (int at = 0; at <= text.length(); at++) {
            char sign = at < text.length() ? text.charAt(at) : ' ';
            if (sign == ' ' || ('\t' <= sign && sign <= '\r')) {
                if (first < at) {
                    words.add(text.substring(first, at));
                }
                first = at + 1;
            }
        }
        return words;
    }

    /** The word has a character for each of its bytes. Of a word that comes twice, the first counts. */
    private void add(String stored, float[] vector) {
        byte[] bytes = stored.getBytes(StandardCharsets.ISO_8859_1);
        if (stored.startsWith(IN_BASE64)) {
            bytes = fromBase64(stored.substring(IN_BASE64.length()), bytes);
        }
        String word = new String(bytes, StandardCharsets.UTF_8);
        if (Arrays.equals(word.getBytes(StandardCharsets.UTF_8), bytes)) { // word2vec cuts long words inside a letter
            vectors.putIfAbsent(word, vector);
        }
    }

    private static byte[] fromBase64(String text, byte[] otherwise) {
        try {
            return Base64.getDecoder().decode(text);
        } catch (IllegalArgumentException plainWord) {
            return otherwise;
        }
    }

    /** Null for a word that the file lacks. The caller must not change it. */
    float[] vectorOf(String word) {
        float[] vector = vectors.get(word);
        for (int entry = 0; vector != null && entry < size; entry++) {
            if (!Float.isFinite(vector[entry])) {
                throw Refusals.of("the vector of " + Refusals.quoted(word) + " is not " + size
                        + " finite numbers. Correct it");
            }
        }
        return vector;
    }

    /** Writes word2vec's binary format, which is small and quick to read, with every word in Base64. */
    void store(OutputStream target) throws IOException {
        OutputStream stream = new BufferedOutputStream(target, 1 << 16);
        stream.write((vectors.size() + " " + size + "\n").getBytes(StandardCharsets.US_ASCII));
        ByteBuffer bytes = ByteBuffer.allocate(4 * size).order(ByteOrder.LITTLE_ENDIAN);
        long written = 0;
        for (Map.Entry<String, float[]> entry : vectors.entrySet()) {
            byte[] inUtf8 = entry.getKey().getBytes(StandardCharsets.UTF_8);
            String word = IN_BASE64 + Base64.getEncoder().encodeToString(inUtf8);
            written += word.length() + 1 + bytes.capacity();
            if (written > MOST_STORED_BYTES) {
                throw new IOException("the word vectors take over 2 GB, which DL4J cannot pass over in a model's zip. "
                        + "Deploy the recipe's file with the vectors beside it");
            }
            stream.write((word + " ").getBytes(StandardCharsets.US_ASCII));
            bytes.asFloatBuffer().put(entry.getValue());
            stream.write(bytes.array());
        }
        stream.flush();
    }
}
