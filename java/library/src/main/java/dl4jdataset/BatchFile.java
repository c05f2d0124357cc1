package dl4jdataset;

import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A saved DataSet or MultiDataSet, without its values: the headers of its arrays, its metadata and its label names. */
final class BatchFile {
    private static final int FEATURES = 0x01;
    private static final int LABELS = 0x02;
    private static final int LABELS_ARE_FEATURES = 0x04;
    private static final int FEATURES_MASK = 0x08;
    private static final int LABELS_MASK = 0x10;
    private static final int METADATA = 0x20;
    private static final int LABEL_NAMES = 0x40;
    private static final int MOST_ARRAYS = 65_535;
    private static final int LONGEST_MODE = 16;

    final File file;
    int inputs;
    StoredArray[] arrays; // the inputs, and then the outputs
    StoredArray[] masks; // one for each array, or null where it has none
    List<Serializable> metadata; // or null
    List<String> labelNames; // or null

    BatchFile(FileInput input) throws IOException {
        file = input.file;
        int flags = input.readByte();
        long firstLength = input.readNumber(Short.BYTES);
        if (flags == 0) {
            input.seek(0);
            readMultiDataSet(input);
        } else if (flags <= Byte.MAX_VALUE && (flags & FEATURES) != 0 && firstLength <= LONGEST_MODE) {
            input.seek(1);
            readDataSet(input, flags);
        } else {
            throw noBatch();
        }
        if (examples() > input.size) { // empty arrays may claim any number, and an epoch takes memory for each
            throw input.damaged("values for " + examples() + " examples");
        }
        for (int index = 0; index < arrays.length; index++) {
            checkExamples(arrays[index], nameOf(index));
            checkExamples(masks[index], "mask of the " + nameOf(index));
        }
    }

    int examples() {
        return arrays[0].shape[0];
    }

    int outputs() {
        return arrays.length - inputs;
    }

    boolean hasMetadataOfEachExample() {
        return metadata != null && metadata.size() == examples();
    }

    /** What messages call an array. */
    String nameOf(int array) {
        if (array < inputs) {
            return inputs == 1 ? "features" : "features[" + array + "]";
        }
        return outputs() == 1 ? "labels" : "labels[" + (array - inputs) + "]";
    }

    /** Equal for files that differ only in their values and their number of examples. */
    List<Object> form() {
        List<Object> form = new ArrayList<>();
        for (int index = 0; index < arrays.length; index++) {
            form.add(arrays[index] == arrays[0]);
            for (StoredArray part : Arrays.asList(arrays[index], masks[index])) {
                form.add(part == null ? null : part.type);
                for (int axis = 1; part != null && axis < part.shape.length; axis++) {
                    form.add(part.shape[axis]);
                }
            }
        }
        return form;
    }

    long bytesOfAnExample() {
        long bytes = 0;
        for (int index = 0; index < arrays.length; index++) {
            bytes += arrays[index].bytesOfAnExample() + (masks[index] == null ? 0 : masks[index].bytesOfAnExample());
        }
        return bytes;
    }

    /** The examples with these ascending numbers. */
    RawBatch read(FileInput input, int[] rows) throws IOException {
        RawArray[] values = new RawArray[arrays.length];
        for (int index = 0; index < arrays.length; index++) {
            values[index] = index > 0 && arrays[index] == arrays[0] ? values[0] : arrays[index].read(input, rows);
        }
        List<Serializable> picked = null;
        if (metadata != null && rows.length == examples()) {
            picked = metadata;
        } else if (hasMetadataOfEachExample()) {
            picked = new ArrayList<>(rows.length);
            for (int row : rows) {
                picked.add(metadata.get(row));
            }
        }
        return new RawBatch(values, readMasks(input, rows), picked);
    }

    RawArray[] readMasks(FileInput input, int[] rows) throws IOException {
        RawArray[] values = new RawArray[masks.length];
        for (int index = 0; index < masks.length; index++) {
            values[index] = masks[index] == null ? null : masks[index].read(input, rows);
        }
        return values;
    }

    private void readDataSet(FileInput input, int flags) throws IOException {
        StoredArray features = readArray(input, "features");
        StoredArray labels = (flags & LABELS) == 0 ? null : readArray(input, "labels");
        StoredArray featuresMask = (flags & FEATURES_MASK) == 0 ? null : readArray(input, "mask of the features");
        StoredArray labelsMask = (flags & LABELS_MASK) == 0 ? null : readArray(input, "mask of the labels");
        if (labels == null && (flags & LABELS_ARE_FEATURES) != 0) {
            labels = features;
        }
        inputs = 1;
        arrays = labels == null ? new StoredArray[] {features} : new StoredArray[] {features, labels};
        masks = labels == null ? new StoredArray[] {featuresMask} : new StoredArray[] {featuresMask, labelsMask};
        if ((flags & METADATA) != 0) {
            metadata = SerialStream.readList(input, "metadata");
        }
        if ((flags & LABEL_NAMES) != 0) {
            labelNames = new ArrayList<>();
            for (Serializable name : SerialStream.readList(input, "label names")) {
                if (!(name instanceof String)) {
                    throw input.error("expected a list of strings. Give every class a name");
                }
                labelNames.add((String) name);
            }
        }
    }

    private void readMultiDataSet(FileInput input) throws IOException {
        int[] counts = new int[4];
        for (int list = 0; list < counts.length; list++) {
            counts[list] = (int) input.readNumber(Integer.BYTES);
            if (counts[list] < (list == 0 ? 1 : 0) || counts[list] > MOST_ARRAYS) {
                throw noBatch();
            }
            if (list >= 2 && counts[list] != 0 && counts[list] != counts[list - 2]) {
                throw input.damaged("a mask for each of " + counts[list - 2] + " arrays, found " + counts[list]);
            }
        }
        inputs = counts[0];
        arrays = new StoredArray[counts[0] + counts[1]];
        masks = new StoredArray[arrays.length];
        for (int index = 0; index < arrays.length; index++) {
            arrays[index] = readArray(input, nameOf(index));
        }
        for (int index = 0; index < arrays.length; index++) {
            if (counts[index < inputs ? 2 : 3] > 0) {
                StoredArray mask = readArray(input, "mask of the " + nameOf(index));
                masks[index] = mask.isNullMarker(input) ? null : mask;
            }
        }
        input.part = "metadata";
        if (input.remaining() > 0 && input.readNumber(Integer.BYTES) == 1) {
            metadata = SerialStream.readList(input, "metadata");
        }
    }

    private static StoredArray readArray(FileInput input, String part) throws IOException {
        input.part = part;
        return new StoredArray(input);
    }

    private void checkExamples(StoredArray array, String part) throws IOException {
        if (array != null && array.shape[0] != examples()) {
            throw new IOException(file + ": there are " + examples() + " examples in the " + nameOf(0) + ", and "
                    + array.shape[0] + " in the " + part + ". Save the batch again with as many in each");
        }
    }

    private IOException noBatch() {
        return new IOException(file + " is no saved DataSet or MultiDataSet with features. Move it out of the folder,"
                + " or save it again. `dl4j-dataset inspect` tells what it is");
    }
}
