package dl4jdataset;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Which files of a folder are its batches, and in what order. */
final class BatchFolder {
    /** What desktops, Hadoop and Spark leave beside data. */
    private static final Pattern CLUTTER = Pattern.compile("\\..*|.*\\.crc|_SUCCESS|_temporary|_(started|committed)_.*"
            + "|.*_\\$folder\\$|__MACOSX|Thumbs\\.db|[Dd]esktop\\.ini", Pattern.DOTALL);
    private static final Pattern NUMBERED = Pattern.compile("dataset-(0|[1-9][0-9]*)\\.bin");
    private static final Pattern DIGITS = Pattern.compile("[0-9]+");

    private BatchFolder() {}

    /** A file itself, or those of a folder with their numbers in order. */
    static List<File> filesOf(File place) throws IOException {
        OutputLock.requireFinished(place);
        if (place.isFile()) {
            return Collections.singletonList(place);
        }
        String[] names = place.list();
        if (names == null) {
            throw new FileNotFoundException(place.getAbsolutePath()
                    + (place.exists() ? " cannot be read" : " does not exist"));
        }
        Map<String, File> sorted = new TreeMap<>();
        for (String name : names) {
            if (!CLUTTER.matcher(name).matches()) {
                sorted.put(naturalKey(name), new File(place, name));
            }
        }
        List<File> files = new ArrayList<>(sorted.values());
        if (files.isEmpty()) {
            throw new IOException(place + " holds no batches");
        }
        if (files.stream().allMatch(file -> NUMBERED.matcher(file.getName()).matches())) {
            checkNoGaps(place, files);
        } else {
            checkNoFolders(place, files);
        }
        return files;
    }

    /** Each number gets its length in front, so that 2 sorts before 10. */
    private static String naturalKey(String name) {
        StringBuilder key = new StringBuilder();
        int end = 0;
        for (Matcher digits = DIGITS.matcher(name); digits.find(); end = digits.end()) {
            key.append(name, end, digits.start()).append('0').append((char) digits.group().length());
            key.append(digits.group());
        }
        return key.append(name, end, name.length()).toString();
    }

    private static void checkNoGaps(File folder, List<File> files) throws IOException {
        for (int index = 0; index < files.size(); index++) {
            String expected = "dataset-" + index + ".bin";
            if (!files.get(index).getName().equals(expected)) {
                throw new FileNotFoundException(new File(folder, expected)
                        + " is missing, although later batches are there. Copy or write the folder again");
            }
        }
    }

    /** Reading them all would mix a test part into training. */
    private static void checkNoFolders(File folder, List<File> files) throws IOException {
        List<String> inner = files.stream().filter(File::isDirectory).map(File::getName).collect(Collectors.toList());
        if (!inner.isEmpty()) {
            String example = inner.contains("train") ? "train" : inner.get(0);
            throw new IOException(folder + " holds other folders. Open one that holds only batches, such as "
                    + new File(folder, example));
        }
    }
}
