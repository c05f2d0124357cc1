package dl4jdataset;

import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;

/**
 * A file that is read at any position through a small buffer, and whose errors name it and the place.
 *
 * <p>It is no FileChannel, which would close when DL4J interrupts its prefetch thread.
 */
final class FileInput implements Closeable {
    private static final int BUFFER_BYTES = 8 << 10;
    private static final int BYTES_WORTH_A_READ = 1 << 10;
    private static final int MOST_BYTES_IN_A_READ = 256 << 10; // the JVM copies each read through native memory
    private static final int LONGEST_NAME = 64;

    final File file;
    final long size;
    String part = "header"; // what is being read, for messages
    private final RandomAccessFile opened;
    private final byte[] buffer;
    private long bufferStart;
    private int buffered;
    private long position;
    private long filePointer;

    FileInput(File file) throws IOException {
        this.file = file;
        opened = new RandomAccessFile(file, "r");
        size = opened.length();
        buffer = new byte[(int) Math.min(size, BUFFER_BYTES)];
    }

    /** Reads what {@link #wholeContent} gave, without opening the file again. */
    FileInput(File file, byte[] content) {
        this.file = file;
        opened = null;
        size = content.length;
        buffer = content;
        buffered = content.length;
    }

    /** Null unless the file is so small that the buffer holds it all. */
    byte[] wholeContent() {
        return buffered == size ? buffer : null;
    }

    long position() {
        return position;
    }

    long remaining() {
        return size - position;
    }

    void seek(long to) {
        position = to;
    }

    /** Checks a size that the file claims, before anything of that size is allocated. */
    void require(long count, int bytesEach) throws IOException {
        if (count < 0) {
            throw damaged("a length, found " + count);
        }
        if (count > remaining() / bytesEach) {
            throw error("the file ends after " + size + " bytes, so it is cut short or damaged. Copy or save it again");
        }
    }

    int readByte() throws IOException {
        if (position < bufferStart || position >= bufferStart + buffered) {
            require(1, 1);
            fill();
        }
        return buffer[(int) (position++ - bufferStart)] & 0xFF;
    }

    /** A big-endian number. One of fewer than 8 bytes has no sign. */
    long readNumber(int width) throws IOException {
        long number = 0;
        for (int index = 0; index < width; index++) {
            number = number << Byte.SIZE | readByte();
        }
        return number;
    }

    /** A short ASCII text after its length. */
    String readName(String what) throws IOException {
        long length = readNumber(Short.BYTES);
        if (length == 0 || length > LONGEST_NAME) {
            throw damaged(what);
        }
        return new String(readBytes(length), StandardCharsets.US_ASCII);
    }

    byte[] readBytes(long count) throws IOException {
        require(count, 1);
        if (count > RawArray.MOST_BYTES) {
            throw damaged("less than 2 GiB");
        }
        byte[] bytes = new byte[(int) count];
        read(bytes, 0, bytes.length);
        return bytes;
    }

    void read(byte[] to, int start, int count) throws IOException {
        require(count, 1);
        boolean isBuffered = position >= bufferStart && position + count <= bufferStart + buffered;
        if (!isBuffered && count >= BYTES_WORTH_A_READ) {
            readFromFile(to, start, count);
        } else {
            if (!isBuffered) {
                fill();
            }
            System.arraycopy(buffer, (int) (position - bufferStart), to, start, count);
        }
        position += count;
    }

    private void fill() throws IOException {
        bufferStart = position;
        buffered = (int) Math.min(buffer.length, remaining());
        readFromFile(buffer, 0, buffered);
    }

    private void readFromFile(byte[] to, int start, int count) throws IOException {
        try {
            if (filePointer != position) {
                opened.seek(position);
            }
            for (long done = 0; done < count; done += MOST_BYTES_IN_A_READ) {
                opened.readFully(to, start + (int) done, (int) Math.min(MOST_BYTES_IN_A_READ, count - done));
            }
            filePointer = position + count;
        } catch (IOException problem) {
            throw new IOException(file + " could not be read at byte " + position + ": " + problem, problem);
        }
    }

    IOException damaged(String expected) {
        return error("expected " + expected + ". The file is damaged: copy or save it again");
    }

    IOException error(String problem) {
        return new IOException(file + ", " + part + ", at byte " + position + ": " + problem);
    }

    @Override
    public void close() throws IOException {
        if (opened != null) {
            opened.close();
        }
    }
}
