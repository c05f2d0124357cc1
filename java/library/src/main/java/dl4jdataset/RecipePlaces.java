package dl4jdataset;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.util.Locale;
import java.util.Map;
import java.util.zip.CRC32;

/** Finds the recipe of a folder that convert wrote, and tells it from that of a namesake or of replaced batches. */
final class RecipePlaces {
    static final String NAME = "recipe.json";
    private static final int SAMPLE_BYTES = 64 << 10;

    private RecipePlaces() {}

    static File ofFolder(File folder) throws IOException {
        OutputLock.requireFinished(folder);
        File inside = new File(folder, NAME);
        File train = new File(folder, "train");
        if (inside.isFile()) {
            if (!train.isDirectory() || wasSavedWith(inside, "/train/", train)) {
                return inside;
            }
            throw ofOtherData(inside, folder);
        }
        File usual = new File(folder + "-" + NAME); // a folder of batches may hold nothing else
        for (File beside : new File[] {new File(folder + ".folder-" + NAME), usual}) {
            if (beside.isFile() && wasSavedWith(beside, "/", folder)) {
                return beside;
            }
        }
        if (usual.isFile()) {
            throw ofOtherData(usual, folder);
        }
        return inside;
    }

    private static IOException ofOtherData(File recipe, File folder) {
        return new IOException(recipe + " was saved with other data than " + folder + ", or that has been changed "
                + "since. Convert it again, or name the recipe's file itself if you know that it is the right one");
    }

    /** Also true if the recipe does not say. */
    private static boolean wasSavedWith(File recipe, String ending, File batches) throws IOException {
        Map<?, ?> saved;
        try (InputStream stream = new FileInputStream(recipe)) {
            saved = RecipeSettings.parse(RecipeStore.readAll(stream, RecipeStore.MOST_BYTES)).map("output");
        } catch (IOException | IllegalArgumentException damage) {
            return true; // loading it says what is wrong
        }
        return saved.isEmpty() || "".equals(saved.get(ending)) || fingerprint(batches).equals(saved.get(ending));
    }

    /** The size of the folder's first file, and a checksum of its two ends. */
    private static String fingerprint(File folder) throws IOException {
        File batch = new File(folder, "dataset-0.bin");
        File first = batch.exists() ? batch : new File(folder, "features/0.csv");
        if (!first.exists()) {
            return "none";
        }
        try (RandomAccessFile file = new RandomAccessFile(first, "r")) {
            byte[] sample = new byte[(int) Math.min(file.length(), SAMPLE_BYTES)];
            CRC32 checksum = new CRC32();
            for (long start : new long[] {0, file.length() - sample.length}) {
                file.seek(start);
                file.readFully(sample);
                checksum.update(sample);
            }
            return String.format(Locale.ROOT, "%d-%08x", file.length(), checksum.getValue());
        }
    }
}
