package dl4jdataset;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.zip.GZIPInputStream;

/** Reads a file of word vectors entry by entry, through a buffer that also limits the length of an entry. */
final class VectorInput {
    private static final int PIECE_BYTES = 1 << 20;

    private final InputStream stream;
    private final byte[] buffer = new byte[PIECE_BYTES];
    private int start;
    private int end;

    VectorInput(InputStream stream) throws IOException {
        this.stream = stream;
        refill();
    }

    /** The content of a stream that may be packed with gzip, bzip2 or xz. */
    static InputStream unpacked(InputStream stored) throws IOException {
        InputStream stream = new BufferedInputStream(stored);
        byte[] head = new byte[10];
        stream.mark(head.length);
        String magic = new String(head, 0, Math.max(0, stream.read(head)), StandardCharsets.ISO_8859_1);
        stream.reset();
        if (magic.startsWith("\u001f\u008b")) {
            return new GZIPInputStream(stream, 1 << 16);
        }
        if (magic.matches("BZh[1-9]1AY&SY")) {
            return throughCommonsCompress("bzip2.BZip2", stream, "org.apache.commons:commons-compress");
        }
        if (magic.startsWith("\u00fd7zXZ")) {
            return throughCommonsCompress("xz.XZ", stream, "org.tukaani:xz");
        }
        return stream;
    }

    /** ND4J brings that library along. It is called by name, so that this one compiles without it. */
    private static InputStream throughCommonsCompress(String kind, InputStream stream, String needed)
            throws IOException {
        String name = "org.apache.commons.compress.compressors." + kind + "CompressorInputStream";
        try {
            return (InputStream) Class.forName(name)
                    .getConstructor(InputStream.class, boolean.class).newInstance(stream, true);
        } catch (ReflectiveOperationException | LinkageError problem) {
            if (problem.getCause() instanceof IOException) {
                throw (IOException) problem.getCause();
            }
            throw new IOException("unpacking it needs " + needed + " on the class path", problem);
        }
    }

    /** The first piece of the file, as long as nothing has been taken. */
    byte[] head() {
        return Arrays.copyOf(buffer, end);
    }

    /** The bytes before the next such one, or before the end, each as a character. It is null at the end. */
    String upTo(char mark) throws IOException {
        int length = 0;
        while ((start + length < end || refill()) && buffer[start + length] != mark) {
            length++;
        }
        if (start == end) {
            return null;
        }
        String text = new String(buffer, start, length, StandardCharsets.ISO_8859_1);
        start = Math.min(end, start + length + 1);
        return text;
    }

    /** So many bytes, or fewer at the end. */
    byte[] take(int count) throws IOException {
        if (end - start < count) {
            refill();
        }
        byte[] bytes = Arrays.copyOfRange(buffer, start, Math.min(end, start + count));
        start += bytes.length;
        return bytes;
    }

    /** Moves what is left to the front and fills the rest. It tells whether there was more. */
    private boolean refill() throws IOException {
        int left = end - start;
        if (left == buffer.length) {
            throw new IOException("an entry is longer than 1 MB, so it is damaged");
        }
        System.arraycopy(buffer, start, buffer, 0, left);
        start = 0;
        end = left;
        while (end < buffer.length) {
            int count = stream.read(buffer, end, buffer.length - end);
            if (count < 0) {
                break;
            }
            end += count;
        }
        return end > left;
    }
}
