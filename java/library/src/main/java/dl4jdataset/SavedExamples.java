package dl4jdataset;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.logging.Logger;

/** The examples in the files of a folder. Of most files it remembers only how many examples they have. */
final class SavedExamples implements ExampleSource {
    private static final long MOST_BYTES_HELD = 256 << 20;
    private static final int BYTES_BESIDE_AN_EXAMPLE = 64; // what a pass needs to keep track of each
    private static final int BYTES_BESIDE_A_FILE = 512;

    private final List<File> files = new ArrayList<>();
    private final byte[][] contents; // of the smallest files, which take longer to open than to read; otherwise null
    private final int[] starts; // the number of each file's first example, and then the count
    private final Map<List<Object>, BatchFile> forms = new LinkedHashMap<>(); // the first file of each
    private final long bytesHeld;
    private BatchFile first;
    private BatchFile named; // the first with label names
    private File withoutMetadata; // the first that lacks it for an example
    private boolean hasAnyMetadata;
    private int largestFile;
    private long largestExample;
    private BatchMerger merger;

    SavedExamples(List<File> all) throws IOException {
        this(all, Math.min(MOST_BYTES_HELD, Runtime.getRuntime().maxMemory() / 16));
    }

    /** A pass reads about so many bytes at once. That decides how often files are visited, and nothing else. */
    SavedExamples(List<File> all, long bytesHeld) throws IOException {
        this.bytesHeld = bytesHeld;
        starts = new int[all.size() + 1];
        contents = new byte[all.size()][];
        long room = bytesHeld;
        for (File file : all) {
            try (FileInput input = new FileInput(file)) {
                BatchFile batch = new BatchFile(input);
                if (input.wholeContent() != null && input.size <= room && batch.examples() > 0) {
                    contents[files.size()] = input.wholeContent();
                    room -= input.size;
                }
                include(batch);
            }
        }
        if (files.isEmpty()) {
            File place = all.size() == 1 ? all.get(0) : all.get(0).getParentFile();
            throw new IOException("there are no examples in " + place);
        }
    }

    private void include(BatchFile batch) throws IOException {
        if (batch.examples() == 0) {
            return;
        }
        if (batch.examples() > RawArray.MOST_BYTES - count()) {
            throw new IOException(batch.file + " takes the folder past the limit of 2 billion examples. Split it");
        }
        starts[files.size() + 1] = count() + batch.examples();
        files.add(batch.file);
        first = first == null ? batch : first;
        named = named == null && batch.labelNames != null ? batch : named;
        checkAgrees(batch);
        hasAnyMetadata |= batch.metadata != null;
        if (withoutMetadata == null && !batch.hasMetadataOfEachExample()) {
            withoutMetadata = batch.file;
        }
        largestFile = Math.max(largestFile, batch.examples());
        largestExample = Math.max(largestExample, batch.bytesOfAnExample());
        batch.metadata = null;
        forms.putIfAbsent(batch.form(), batch);
    }

    private void checkAgrees(BatchFile batch) throws IOException {
        if (batch.inputs != first.inputs || batch.outputs() != first.outputs()) {
            throw new IOException(batch.file + " has " + batch.inputs + " arrays of features and " + batch.outputs()
                    + " of labels, but " + first.file + " has " + first.inputs + " and " + first.outputs()
                    + ". Keep batches of one kind in a folder");
        }
        if (batch.labelNames != null && !batch.labelNames.equals(labelNames())) {
            throw new IOException(batch.file + " has other label names than " + (named == null ? first : named).file
                    + ". Make all batches with the same classes, in the same order");
        }
    }

    @Override
    public int count() {
        return starts[files.size()];
    }

    @Override
    public int inputs() {
        return first.inputs;
    }

    @Override
    public int outputs() {
        return first.outputs();
    }

    @Override
    public int channels(int array) {
        int[] shape = first.arrays[array].shape;
        if (shape.length == 1) {
            return 1;
        }
        return shape[shape.length == 3 && merger().isChannelsLast(array) ? 2 : 1];
    }

    @Override
    public List<String> labelNames() {
        return named == null ? null : named.labelNames;
    }

    @Override
    public int batchSize() {
        return largestFile;
    }

    @Override
    public void checkMergeable() {
        merger();
    }

    synchronized BatchMerger merger() {
        if (merger == null) {
            merger = new BatchMerger(new ArrayList<>(forms.values()), withoutMetadata == null);
            if (hasAnyMetadata && withoutMetadata != null) {
                Logger.getLogger(Batches.class.getName()).warning(withoutMetadata
                        + " does not have one metadata entry for each example, so merged batches have no metadata");
            }
        }
        return merger;
    }

    @Override
    public int[] lengths() {
        int[] lengths = new int[count()];
        for (int file = 0; merger().hasSteps() && file < files.size(); file++) {
            int start = starts[file];
            visit(file, (batch, input) -> {
                int from = 0;
                while (from < batch.examples()) {
                    int[] rows = EpochOrder.stretch(null, from, Math.min(examplesHeld(), batch.examples() - from));
                    int[] own = merger().lengths(batch, batch.readMasks(input, rows), rows.length);
                    System.arraycopy(own, 0, lengths, start + from, own.length);
                    from += own.length;
                }
                return null;
            });
        }
        return lengths;
    }

    @Override
    public Pass read(int[] order, boolean trims) {
        return new SavedPass(this, order, trims);
    }

    /** How many examples a pass reads at once. */
    int examplesHeld() {
        long each = largestExample + BYTES_BESIDE_AN_EXAMPLE;
        long evenIfEachHasItsOwnFile = bytesHeld / (each + BYTES_BESIDE_A_FILE);
        long ifAllFilesAreVisited = (bytesHeld - (long) files.size() * BYTES_BESIDE_A_FILE) / each;
        return (int) Math.max(1, Math.max(evenIfEachHasItsOwnFile, ifAllFilesAreVisited));
    }

    int fileOf(int example) {
        int found = Arrays.binarySearch(starts, 0, files.size(), example);
        return found >= 0 ? found : -found - 2;
    }

    /** The number of a file's first example. That of the file after the last is the count. */
    int startOf(int file) {
        return starts[file];
    }

    /** Opens a file again, checks that it is still as it was, and reads from it. */
    <T> T visit(int file, Visitor<T> visitor) {
        try (FileInput input = open(file)) {
            BatchFile batch = new BatchFile(input);
            boolean lostMetadata = withoutMetadata == null && !batch.hasMetadataOfEachExample();
            if (batch.examples() != starts[file + 1] - starts[file] || lostMetadata
                    || !forms.containsKey(batch.form())) {
                throw new IOException(batch.file + " has changed since it was opened. Call Batches.open again");
            }
            checkAgrees(batch);
            return visitor.read(batch, input);
        } catch (IOException problem) {
            throw new UncheckedIOException(problem.getMessage(), problem);
        }
    }

    private FileInput open(int file) throws IOException {
        return contents[file] == null ? new FileInput(files.get(file)) : new FileInput(files.get(file), contents[file]);
    }

    /** What is read from an open file. */
    interface Visitor<T> {
        T read(BatchFile batch, FileInput input) throws IOException;
    }
}
