package dl4jdataset;

import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import javax.imageio.ImageIO;
import javax.imageio.stream.ImageOutputStream;
import javax.imageio.stream.MemoryCacheImageOutputStream;

/** An image that a row gives: a file, the bytes of one, or a BufferedImage. Nothing is read until it is asked for. */
final class ImageCell {
    private static final int MOST_BYTES = 1 << 30;

    private final Object source;

    private ImageCell(Object source) {
        this.source = source;
    }

    /** Null for a missing value. {@code folder} is the encoder's, or null. */
    static ImageCell of(Object cell, SourceColumn column, String folder) {
        if (cell == null || CellValues.isNaN(cell)) {
            return null;
        }
        if (cell instanceof String) {
            String name = (String) cell;
            if (name.trim().isEmpty() || column.na.contains(name.trim())) {
                return null;
            }
            return new ImageCell(within(folder, name));
        }
        if (cell instanceof File) {
            return new ImageCell(((File) cell).toPath());
        }
        if (cell instanceof Path || cell instanceof byte[] || cell instanceof BufferedImage) {
            return new ImageCell(cell);
        }
        throw Refusals.of(Refusals.described(cell)
                + " is no image. Pass a File, a Path, the bytes of a file, or a BufferedImage");
    }

    /** Text may come from a service's client, so it reaches only the files of the folder that the recipe names. */
    private static Path within(String folder, String name) {
        Refusals.require(folder != null,
                "text names no image, unless the encoder has a folder. Pass a File, a Path or the file's bytes");
        Path root = Paths.get(folder).toAbsolutePath().normalize();
        Path path = root.resolve(name).normalize();
        Refusals.require(path.startsWith(root), "it names a file outside the encoder's folder. Pass a File or a Path");
        return path;
    }

    /** The image, if it is decoded already; and otherwise null. */
    BufferedImage decoded() {
        return source instanceof BufferedImage ? (BufferedImage) source : null;
    }

    /** The content of its file. A BufferedImage becomes a PNG. */
    byte[] bytes() throws IOException {
        if (source instanceof byte[]) {
            return (byte[]) source;
        }
        if (source instanceof BufferedImage) {
            ByteArrayOutputStream png = new ByteArrayOutputStream();
            try (ImageOutputStream stream = new MemoryCacheImageOutputStream(png)) {
                if (!ImageIO.write((BufferedImage) source, "png", stream)) {
                    throw new IOException("Java cannot write this kind of BufferedImage as a PNG");
                }
            }
            return png.toByteArray();
        }
        Path path = (Path) source;
        if (!Files.isRegularFile(path)) {
            throw new IOException("there is no such file");
        }
        if (Files.size(path) > MOST_BYTES) {
            throw new IOException("it is larger than the limit of 1 GB");
        }
        return Files.readAllBytes(path);
    }

    @Override
    public String toString() {
        return source instanceof Path ? Refusals.printable(source) : "the image";
    }
}
