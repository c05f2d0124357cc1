package dl4jdataset;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.awt.image.BufferedImage;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.InvocationTargetException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.compress.compressors.xz.XZCompressorOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What needs xz or DataVec works with it, and names it where the class path lacks it. */
class OptionalLibrariesTest {
    @TempDir
    Path folder;

    @Test
    void vectorsMayBePackedWithXz() throws IOException {
        Recipe recipe = Recipe.load(recipeOfPackedVectors());
        assertArrayEquals(new float[] {3, 1, 4, 2},
                Recipes.valuesOf(recipe.toDataSet(Recipes.rows(Recipes.row("x", "film the"))).getFeatures()));
    }

    @Test
    void aMissingXzIsNamed() throws IOException {
        String message = refusalWithout("org.tukaani.", recipeOfPackedVectors(), "film");
        assertTrue(message.contains("vectors.xz: unpacking it needs org.tukaani:xz on the class path"), message);
    }

    @Test
    void aMissingDataVecIsNamed() throws IOException {
        File recipe = saved("'encoder': 'Image', 'size': [2, 2], 'channels': 3, 'bits': 8, 'as_datavec': true");
        String message = refusalWithout("org.datavec.", recipe, new BufferedImage(2, 2, BufferedImage.TYPE_INT_RGB));
        assertTrue(message.contains("need org.datavec:datavec-data-image on the class path"), message);
    }

    private File recipeOfPackedVectors() throws IOException {
        byte[] content = "the 1 2\nfilm 3 4\n".getBytes(StandardCharsets.US_ASCII);
        Path file = folder.resolve("vectors.xz");
        try (OutputStream stream = new XZCompressorOutputStream(Files.newOutputStream(file), 0)) {
            stream.write(content);
        }
        byte[] size = (Files.size(file) + " ").getBytes(StandardCharsets.US_ASCII);
        return saved("'encoder': 'Text', 'vectors': 'vectors.xz', 'size': 2, 'fingerprint': '"
                + TokenFiles.fingerprintOf(size, content) + "'");
    }

    private File saved(String settings) throws IOException {
        String json = ("{'recipe_version': 1, 'features': [{'column': 'x', " + settings + "}]}").replace('\'', '"');
        return Files.write(folder.resolve("recipe.json"), json.getBytes(StandardCharsets.UTF_8)).toFile();
    }

    /** Loads the library and Commons Compress anew, where they cannot see a package, and prepares one cell. */
    private String refusalWithout(String hidden, File recipe, Object cell) throws IOException {
        ClassLoader others = new ClassLoader(getClass().getClassLoader()) {
            @Override
            protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                if (Stream.of(hidden, "dl4jdataset.", "org.apache.commons.compress.").anyMatch(name::startsWith)) {
                    throw new ClassNotFoundException(name);
                }
                return super.loadClass(name, resolve);
            }
        };
        URL[] places = Stream.of(Recipe.class, XZCompressorOutputStream.class)
                .map(kind -> kind.getProtectionDomain().getCodeSource().getLocation()).toArray(URL[]::new);
        try (URLClassLoader loader = new URLClassLoader(places, others)) {
            return assertThrows(InvocationTargetException.class, () -> {
                Class<?> kind = loader.loadClass(Recipe.class.getName());
                Object loaded = kind.getMethod("load", File.class).invoke(null, recipe);
                kind.getMethod("toDataSet", List.class).invoke(loaded, Recipes.rows(Recipes.row("x", cell)));
            }).getCause().getMessage();
        }
    }
}
