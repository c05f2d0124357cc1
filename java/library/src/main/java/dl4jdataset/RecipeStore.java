package dl4jdataset;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Collections;
import java.util.UUID;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;

/** Reads a recipe from its file or from a model's zip, and stores it in such a zip, with the files that it needs. */
final class RecipeStore {
    static final int MOST_BYTES = 256 << 20;
    private static final String ENTRY = RecipePlaces.NAME;

    private RecipeStore() {}

    static RecipePlan read(File source) throws IOException {
        File file = source.isDirectory() ? RecipePlaces.ofFolder(source) : source;
        try (InputStream stream = new FileInputStream(file)) {
            return read(stream, file.toString(), file.getAbsoluteFile().getParentFile());
        }
    }

    /** {@code folder} is where the recipe lies, or null. */
    static RecipePlan read(InputStream source, String name, File folder) throws IOException {
        try {
            InputStream stream = new BufferedInputStream(source);
            stream.mark(2);
            boolean isZip = stream.read() == 'P' && stream.read() == 'K';
            stream.reset();
            TokenFiles files = new TokenFiles(folder);
            byte[] json = isZip ? readZip(new ZipInputStream(stream), files) : readAll(stream, MOST_BYTES);
            return new RecipePlan(json, files);
        } catch (IOException | IllegalArgumentException problem) {
            throw new IOException(name + ": " + problem.getMessage(), problem);
        }
    }

    private static byte[] readZip(ZipInputStream zip, TokenFiles files) throws IOException {
        byte[] json = null;
        for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
            if (entry.getName().equals(ENTRY)) {
                json = readAll(zip, MOST_BYTES);
            } else if (TokenFiles.isEntry(entry.getName())) {
                files.readEntry(entry.getName(), zip);
            }
        }
        if (json == null) {
            throw new IOException(
                    "the zip holds no " + ENTRY + ". After saving the model, call recipe.addToModel(zip)");
        }
        return json;
    }

    static void addToModel(RecipePlan plan, File model) throws IOException {
        Path target = model.toPath().toRealPath();
        Path spare = target.resolveSibling("." + UUID.randomUUID() + ".partial");
        try {
            Files.copy(target, spare, StandardCopyOption.COPY_ATTRIBUTES); // for its permissions
            try (ZipFile old = new ZipFile(target.toFile());
                    FileOutputStream file = new FileOutputStream(spare.toFile());
                    ZipOutputStream zip = new ZipOutputStream(new BufferedOutputStream(file))) {
                copyModel(old, zip);
                zip.putNextEntry(new ZipEntry(ENTRY));
                zip.write(plan.json);
                plan.files.writeEntries(zip);
                zip.finish();
                zip.flush();
                file.getFD().sync();
            }
            Files.move(spare, target, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException problem) {
            throw new IOException(model + " is unchanged: " + problem.getMessage(), problem);
        } finally {
            Files.deleteIfExists(spare);
        }
    }

    /** Copies all but an earlier recipe and its files. */
    private static void copyModel(ZipFile old, ZipOutputStream zip) throws IOException {
        if (old.getEntry("configuration.json") == null) {
            throw new IOException("this is not a zip that ModelSerializer.writeModel wrote");
        }
        for (ZipEntry entry : Collections.list(old.entries())) {
            if (!entry.getName().equals(ENTRY) && !TokenFiles.isEntry(entry.getName())) {
                ZipEntry same = new ZipEntry(entry.getName());
                zip.putNextEntry(same);
                copy(old.getInputStream(entry), zip, entry.getSize());
                zip.closeEntry();
                if (same.getCrc() != entry.getCrc()) {
                    throw new IOException(entry.getName() + " is damaged. Save the model again");
                }
            }
        }
    }

    static byte[] readAll(InputStream from, int most) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        copy(from, bytes, most);
        return bytes.toByteArray();
    }

    private static void copy(InputStream from, OutputStream to, long most) throws IOException {
        byte[] buffer = new byte[1 << 16];
        long total = 0;
        for (int count = from.read(buffer); count >= 0; count = from.read(buffer)) {
            total += count;
            if (total > most) {
                throw new IOException("there are more bytes than the limit of " + most);
            }
            to.write(buffer, 0, count);
        }
    }
}
