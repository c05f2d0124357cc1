package dl4jdataset;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/**
 * The tokenizers' files and the word vectors of one recipe, by their fingerprints, and the caller's functions for
 * tokenizers. It is filled while the recipe is first read, and never changes after that.
 */
final class TokenFiles implements Serializable {
    private static final long serialVersionUID = 1;
    private static final int MOST_TOKENIZER_BYTES = 128 << 20;
    private static final Pattern ENTRY = Pattern.compile("recipe-([0-9a-f]{16})\\.(tokenizer|vectors)");

    private final HashMap<String, byte[]> tokenizers = new HashMap<>();
    private final HashMap<String, VectorFile> vectors = new HashMap<>();
    private final HashMap<String, Recipe.Tokenizer> functions = new HashMap<>(); // by the folded name of a column
    private final transient File folder;

    /** {@code folder} is where the recipe lies, or null. */
    TokenFiles(File folder) {
        this.folder = folder;
    }

    TokenFiles with(String column, Recipe.Tokenizer function) {
        TokenFiles changed = new TokenFiles(folder);
        changed.tokenizers.putAll(tokenizers);
        changed.vectors.putAll(vectors);
        changed.functions.putAll(functions);
        changed.functions.put(CellValues.folded(column), function);
        return changed;
    }

    Recipe.Tokenizer functionOf(SourceColumn column) {
        return functions.get(column.folded);
    }

    /** The content of the tokenizer's file that had this path in training. */
    byte[] tokenizer(String path, String fingerprint) {
        if (!tokenizers.containsKey(fingerprint)) {
            tokenizers.put(fingerprint, find(path, fingerprint, file -> {
                try (InputStream stream = new FileInputStream(file)) {
                    byte[] content = RecipeStore.readAll(stream, MOST_TOKENIZER_BYTES);
                    return fingerprintOfTokenizer(content).equals(fingerprint) ? content : null;
                }
            }));
        }
        return tokenizers.get(fingerprint);
    }

    /** The vectors that had this path in training. */
    VectorFile vectors(String path, String fingerprint) {
        if (!vectors.containsKey(fingerprint)) {
            vectors.put(fingerprint, find(path, fingerprint, file -> VectorFile.read(file, fingerprint)));
        }
        return vectors.get(fingerprint);
    }

    /** Reads a file, or gives null if it has another fingerprint. */
    private interface Reading<T> {
        T read(File file) throws IOException;
    }

    /** Looks at the path, and then for its last name beside the recipe. A URL is never fetched. */
    private <T> T find(String path, String fingerprint, Reading<T> reading) {
        Refusals.require(fingerprint != null, Refusals.UNFITTED);
        String name = path.substring(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1);
        List<File> places = new ArrayList<>(Collections.singletonList(new File(path)));
        if (folder != null) {
            places.add(new File(folder, name));
        }
        places.removeIf(place -> !place.isFile());
        for (File place : places) {
            try {
                T found = reading.read(place);
                if (found != null) {
                    return found;
                }
            } catch (IOException problem) {
                throw new IllegalArgumentException(Refusals.printable(place) + ": " + problem.getMessage(), problem);
            }
        }
        String problem = places.isEmpty() ? "there is no file " + path
                : places.get(0) + " is not the file that the recipe was fitted with";
        throw Refusals.of(Refusals.printable(problem) + ". Put the " + Refusals.quoted(name)
                + " of training beside the recipe, "
                + "or load the model's zip after recipe.addToModel(zip)");
    }

    /** Line ends do not count, because git may change them. */
    private static String fingerprintOfTokenizer(byte[] content) {
        String text = new String(content, StandardCharsets.ISO_8859_1).replace("\r\n", "\n");
        return fingerprintOf(text.getBytes(StandardCharsets.ISO_8859_1));
    }

    /** The start of the SHA-256 of these bytes, one after another. */
    static String fingerprintOf(byte[]... parts) {
        try {
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            Arrays.stream(parts).forEach(digest::update);
            return String.format(Locale.ROOT, "%016x", ByteBuffer.wrap(digest.digest()).getLong());
        } catch (NoSuchAlgorithmException problem) {
            throw new IllegalStateException("every JVM has SHA-256", problem);
        }
    }

    /** Whether this is the name of such a file in a model's zip. */
    static boolean isEntry(String name) {
        return ENTRY.matcher(name).matches();
    }

    void readEntry(String name, InputStream content) throws IOException {
        String fingerprint = name.substring(name.indexOf('-') + 1, name.indexOf('.'));
        if (name.endsWith(".vectors")) {
            vectors.put(fingerprint, VectorFile.readStored(content));
        } else {
            tokenizers.put(fingerprint, RecipeStore.readAll(content, MOST_TOKENIZER_BYTES));
        }
    }

    void writeEntries(ZipOutputStream zip) throws IOException {
        for (Map.Entry<String, byte[]> tokenizer : tokenizers.entrySet()) {
            zip.putNextEntry(new ZipEntry("recipe-" + tokenizer.getKey() + ".tokenizer"));
            zip.write(tokenizer.getValue());
        }
        for (Map.Entry<String, VectorFile> file : vectors.entrySet()) {
            zip.putNextEntry(new ZipEntry("recipe-" + file.getKey() + ".vectors"));
            file.getValue().store(zip);
        }
    }
}
