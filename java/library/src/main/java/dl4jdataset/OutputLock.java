package dl4jdataset;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashSet;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32;

/** The hidden file that Python keeps beside an output that it changes. A note in it outlasts a run that is killed. */
final class OutputLock {
    private static final String PART = "(train|validation|test)";
    private static final Pattern IN_FOLDER =
            Pattern.compile("(/fold-[0-9]+)?(/(" + PART + "|normalizer\\.bin|recipe\\.json))?$");
    private static final Pattern PART_FILE =
            Pattern.compile("(?<fold>-fold-[0-9]+)?-" + PART + "(?<extension>(\\.\\w+)*)$");
    private static final int NAME_LENGTH = 40;

    private OutputLock() {}

    /** Refuses an output, or a part of one, that may lack files or hold a part of an append. */
    static void requireFinished(File place) throws IOException {
        for (String output : outputsAround(place)) {
            File lock = lockOf(new File(output).getCanonicalFile());
            int note = firstByteOf(lock);
            if (note > '\n') {
                String fix = note == 'a' ? "repeat the append" : "write it again with --force"; // "appending"
                throw new IOException(output + " is unfinished: a run is writing it, or was stopped while it did, and "
                        + "left " + lock + ". Wait for that run, or " + fix
                        + ". If you have mended it by hand, delete that lock");
            }
        }
    }

    /** The places whose lock covers this one. That of split files is the lock of the first training part. */
    private static Set<String> outputsAround(File place) {
        String path = place.toPath().toAbsolutePath().normalize().toString().replace(File.separatorChar, '/');
        Set<String> outputs = new LinkedHashSet<>();
        outputs.add(path);
        outputs.add(IN_FOLDER.matcher(path).replaceFirst(""));
        Matcher part = PART_FILE.matcher(path);
        if (part.find()) {
            String first = part.group("fold") == null ? "-train" : "-fold-0-train";
            outputs.add(path.substring(0, part.start()) + first + part.group("extension"));
        }
        return outputs;
    }

    private static File lockOf(File output) {
        String name = output.getName();
        CRC32 checksum = new CRC32();
        checksum.update(name.getBytes(StandardCharsets.UTF_8));
        int[] start = name.codePoints().limit(NAME_LENGTH).toArray();
        return new File(output.getParentFile(),
                String.format(Locale.ROOT, ".%s.%012x.lock", new String(start, 0, start.length), checksum.getValue()));
    }

    /** -1 if the lock is empty, is not there, or is not this user's to read. */
    private static int firstByteOf(File lock) throws IOException {
        try (InputStream stream = new FileInputStream(lock)) {
            return stream.read();
        } catch (FileNotFoundException absent) {
            return -1;
        }
    }
}
