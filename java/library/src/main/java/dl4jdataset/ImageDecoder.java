package dl4jdataset;

import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import javax.imageio.ImageIO;
import javax.imageio.ImageReader;
import javax.imageio.stream.ImageInputStream;
import javax.imageio.stream.MemoryCacheImageInputStream;

/** Decodes image files with ImageIO, upright, and with the samples that they store: no colour profile is applied. */
final class ImageDecoder {
    private static final long MOST_PIXELS = 1 << 28;
    private static final int BYTES_PER_PIXEL = 12; // for the decoded image and two copies

    private ImageDecoder() {}

    /** Takes from an open file what a caller needs. */
    interface Reading<T> {
        T read(ImageReader reader) throws IOException;
    }

    /** The pixels. {@code bits} is what the caller expects, which settles how deep gray with transparency is read. */
    static Pixels pixels(ImageCell image, int bits, boolean isUpright) throws IOException {
        return decoded(image, isUpright, decoded -> ImageSamples.colours(decoded, bits));
    }

    /** The numbers that a mask stores: for a palette its indices, and not their colours. */
    static Pixels storedNumbers(ImageCell image) throws IOException {
        return ImageSamples.grayOnly(decoded(image, true, ImageSamples::stored));
    }

    private static Pixels decoded(ImageCell image, boolean isUpright, Function<BufferedImage, Pixels> samples)
            throws IOException {
        if (image.decoded() != null) {
            return samples.apply(image.decoded());
        }
        byte[] file = image.bytes();
        ImageHeader header = new ImageHeader(file);
        Pixels pixels = withReader(file, reader -> header.isJpeg
                ? ImageSamples.ofJpeg(reader.readRaster(0, null), header) : samples.apply(reader.read(0)));
        if (pixels == null) {
            throw new IOException("it is no image, or of a kind that this JVM's ImageIO has no reader for. Java reads "
                    + "JPEG, PNG, BMP and GIF, and from Java 9 on TIFF. WebP and PPM need a plug-in");
        }
        return isUpright ? pixels.upright(header.orientation()) : pixels;
    }

    /** Null if no reader knows the kind of file. One that is too large is refused from its header. */
    static <T> T withReader(byte[] file, Reading<T> reading) throws IOException {
        ImageReader reader = null;
        try (ImageInputStream stream = new MemoryCacheImageInputStream(new ByteArrayInputStream(file))) {
            reader = readerOf(stream);
            if (reader == null) {
                return null;
            }
            List<String> warnings = new ArrayList<>();
            reader.addIIOReadWarningListener((source, warning) -> warnings.add(warning));
            reader.setInput(stream, true, true);
            checkSize(reader.getHeight(0), reader.getWidth(0));
            T result = reading.read(reader);
            if (warnings.stream().anyMatch(warning -> warning.startsWith("Truncated"))) { // Java would add gray
                throw new IOException("it is cut short");
            }
            return result;
        } catch (EOFException problem) {
            throw new IOException("it is cut short", problem);
        } catch (RuntimeException problem) { // damage reaches the readers as errors of every kind
            throw new IOException("it is damaged (" + Refusals.printable(problem) + ")", problem);
        } finally {
            if (reader != null) {
                reader.dispose();
            }
        }
    }

    /** The JDK's own comes first, so that plug-ins on the class path, such as DataVec's, change no pixel. */
    private static ImageReader readerOf(ImageInputStream stream) {
        List<ImageReader> readers = new ArrayList<>();
        ImageIO.getImageReaders(stream).forEachRemaining(readers::add);
        readers.sort(Comparator.comparing(reader -> !reader.getClass().getName().startsWith("com.sun.imageio.")));
        readers.stream().skip(1).forEach(ImageReader::dispose);
        return readers.isEmpty() ? null : readers.get(0);
    }

    private static void checkSize(int height, int width) throws IOException {
        long most = Math.min(MOST_PIXELS, Runtime.getRuntime().maxMemory() / BYTES_PER_PIXEL);
        if ((long) height * width > most) {
            throw new IOException("it has " + height + " x " + width + " pixels, and the limit is " + most
                    + (most < MOST_PIXELS ? " with this JVM's memory. Shrink it, or raise -Xmx" : ". Shrink it"));
        }
    }
}
