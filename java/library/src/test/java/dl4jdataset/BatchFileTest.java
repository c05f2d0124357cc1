package dl4jdataset;

import static dl4jdataset.BatchSamples.all;
import static dl4jdataset.BatchSamples.points;
import static dl4jdataset.BatchSamples.save;
import static dl4jdataset.BatchSamples.sequences;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.Vector;
import org.datavec.api.records.metadata.RecordMetaData;
import org.datavec.api.records.metadata.RecordMetaDataComposable;
import org.datavec.api.records.metadata.RecordMetaDataComposableMap;
import org.datavec.api.records.metadata.RecordMetaDataImageURI;
import org.datavec.api.records.metadata.RecordMetaDataIndex;
import org.datavec.api.records.metadata.RecordMetaDataInterval;
import org.datavec.api.records.metadata.RecordMetaDataLine;
import org.datavec.api.records.metadata.RecordMetaDataLineInterval;
import org.datavec.api.records.metadata.RecordMetaDataURI;
import org.datavec.api.records.reader.impl.csv.CSVRecordReader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.MultiDataSet;

/** The reading of files that DL4J wrote: their metadata, their null masks, and damage to them. */
class BatchFileTest {
    private static final URI SOURCE = URI.create("file:/data/rows.csv");
    private static boolean wasDeserialized;

    @TempDir
    Path folder;

    private List<Serializable> readBack(List<? extends Serializable> metadata) throws IOException {
        DataSet batch = points(0, 0);
        batch.setExampleMetaData(metadata);
        return Batches.open(save(folder, 1, file -> batch)).dataSets().next().getExampleMetaData();
    }

    @Test
    void plainValuesAndDataVecsRecordsComeBackEqual() throws IOException {
        RecordMetaData line = new RecordMetaDataLine(7, SOURCE, CSVRecordReader.class);
        String longText = String.join("", Collections.nCopies(9000, "\u732b\0\ud83d\ude00"));
        List<Serializable> metadata = Arrays.asList("a", "a", longText, null, true, 'c', (byte) -1, (short) -2, -3,
                -4L, 0.5f, Double.NaN, SOURCE, new File("x"), UUID.randomUUID(), line, line,
                new HashMap<>(Collections.singletonMap("key", new ArrayList<>(Arrays.asList(1, 2)))),
                new RecordMetaDataURI(SOURCE, null), new RecordMetaDataIndex(1L << 40, null, null),
                new RecordMetaDataInterval(1, 2, SOURCE), new RecordMetaDataLineInterval(3, 4, SOURCE, null),
                new RecordMetaDataImageURI(SOURCE, null, 3, 20, 30), new RecordMetaDataComposable(line, line),
                new RecordMetaDataComposableMap(new HashMap<>(Collections.singletonMap("reader", line))));
        assertEquals(metadata, readBack(metadata));
    }

    @Test
    void everyUsualKindOfListIsRead() throws IOException {
        List<String> names = Arrays.asList("a", "b");
        for (List<String> list : Arrays.asList(new ArrayList<>(names), new LinkedList<>(names), new Vector<>(names),
                Collections.unmodifiableList(names), Collections.synchronizedList(names),
                Collections.singletonList("a"), Collections.nCopies(10, "a"))) {
            assertEquals(new ArrayList<>(list), readBack(list));
        }
    }

    @Test
    void anObjectOfAnotherClassBecomesAMapAndItsCodeNeverRuns() throws IOException {
        Map<String, Object> expected = new HashMap<>();
        expected.put("number", 5);
        expected.put("self", "<cycle>");
        assertEquals(Arrays.asList(expected), readBack(Arrays.asList(new Ticket())));
        assertFalse(wasDeserialized);
        new DataSet().load(BatchSamples.file(folder, 0));
        assertTrue(wasDeserialized);
    }

    @Test
    void metadataThatIsNestedTooDeeplyIsRefused() {
        ArrayList<Serializable> nested = new ArrayList<>();
        for (int depth = 0; depth < 150; depth++) {
            nested = new ArrayList<>(Collections.singletonList(nested));
        }
        List<Serializable> metadata = nested;
        assertTrue(assertThrows(IOException.class, () -> readBack(metadata)).getMessage().contains("100 deep"));
    }

    @Test
    void sharedObjectsCountEachTimeTheyAreUsed() throws IOException {
        RecordMetaData line = new RecordMetaDataLine(7, SOURCE, null);
        RecordMetaData[] parts = Collections.nCopies(5000, line).toArray(new RecordMetaData[0]);
        String path = String.join("/", Collections.nCopies(20_000, "a"));
        List<Serializable> records = new ArrayList<>();
        List<Serializable> uris = new ArrayList<>();
        while (records.size() < 5000) {
            records.add(new RecordMetaDataComposable(parts));
            uris.add(URI.create(path));
        }
        List<Serializable> copies = Collections.nCopies(5000, (Serializable) Collections.nCopies(5000, "a"));
        for (List<Serializable> metadata : Arrays.asList(records, uris, copies)) {
            String message = assertThrows(IOException.class, () -> readBack(metadata)).getMessage();
            assertTrue(message.contains("reuses its objects"), message);
        }
        assertEquals(records.subList(0, 10), readBack(new ArrayList<>(records.subList(0, 10))));
    }

    @Test
    void theMarkerOfANullMaskIsNoMaskOnAnyThread() throws IOException {
        DataSet steps = sequences(0, 2, 3, 'c');
        new MultiDataSet(new INDArray[] {steps.getFeaturesMaskArray(), steps.getFeatures()},
                new INDArray[] {steps.getLabels()}, new INDArray[] {null, steps.getFeaturesMaskArray()}, null)
                .save(BatchSamples.file(folder, 0));
        for (Batches batches : Arrays.asList(Batches.open(folder), Batches.open(folder).batchSize(4))) {
            INDArray[] masks = batches.multiDataSets().next().getFeaturesMaskArrays();
            assertNull(masks[0]);
            assertEquals(steps.getFeaturesMaskArray(), masks[1]);
        }
    }

    private byte[] wholeFile() throws IOException {
        DataSet batch = sequences(0, 2, 3, 'f');
        batch.setExampleMetaData(Arrays.asList("a", 1, new RecordMetaDataLine(7, SOURCE, null), null));
        save(folder, 2, file -> batch);
        return Files.readAllBytes(BatchSamples.file(folder, 1).toPath());
    }

    @Test
    void aFileThatIsCutAtAnyByteIsNamedByOpen() throws IOException {
        byte[] whole = wholeFile();
        File file = BatchSamples.file(folder, 1);
        for (int length = 0; length < whole.length; length++) {
            Files.write(file.toPath(), Arrays.copyOf(whole, length));
            String message = assertThrows(IOException.class, () -> Batches.open(folder)).getMessage();
            assertTrue(message.startsWith(file + ", ") && message.contains("cut short"), message);
        }
    }

    @Test
    void aFileWithAnyByteChangedIsReadOrNamed() throws IOException {
        byte[] whole = wholeFile();
        File file = BatchSamples.file(folder, 1);
        int refused = 0;
        for (int at = 0; at < whole.length; at++) {
            for (int flipped : new int[] {0x01, 0x02, 0x80}) {
                byte[] changed = whole.clone();
                changed[at] ^= (byte) flipped;
                Files.write(file.toPath(), changed);
                try {
                    assertEquals(2, all(Batches.open(folder).dataSets()).size());
                    assertEquals(3, all(Batches.open(folder).shuffle(1).byLength().batchSize(3).dataSets()).size());
                } catch (IOException | IllegalStateException refusal) {
                    assertTrue(refusal.getMessage().contains(file.toString()), refusal::getMessage);
                    refused++;
                }
            }
        }
        assertTrue(refused > whole.length / 2);
    }

    @Test
    void anEmptyArrayCannotClaimBillionsOfExamples() throws IOException {
        File file = BatchSamples.file(folder, 0);
        try (DataOutputStream stream = new DataOutputStream(Files.newOutputStream(file.toPath()))) {
            stream.write(1); // features alone
            stream.writeUTF("MIXED_DATA_TYPES");
            stream.writeLong(8);
            stream.writeUTF("LONG");
            for (long entry : new long[] {2, 2_000_000_000, 0, 1, 1, 8192, 1, 'c'}) {
                stream.writeLong(entry);
            }
            stream.writeUTF("MIXED_DATA_TYPES");
            stream.writeLong(0);
            stream.writeUTF("FLOAT");
        }
        String message = assertThrows(IOException.class, () -> Batches.open(folder)).getMessage();
        assertTrue(message.startsWith(file + ", ") && message.contains("values for 2000000000 examples"), message);
    }

    @Test
    void aFileThatIsReplacedAfterOpeningIsNamed() throws IOException {
        save(folder, 2, file -> points(file, 0));
        SavedExamples oneAtATime = new SavedExamples(BatchFolder.filesOf(folder.toFile()), 1);
        DataSetBatches batches = new DataSetBatches(new Epochs(oneAtATime, new BatchSettings(null, 20, true)));
        sequences(0, 2, 3, 'c').save(BatchSamples.file(folder, 1));
        assertTrue(assertThrows(UncheckedIOException.class, batches::next).getMessage()
                .contains("dataset-1.bin has changed since it was opened"));
    }

    /** Tells when Java's deserialization makes one. */
    private static final class Ticket implements Serializable {
        private static final long serialVersionUID = 1;
        final int number = 5;
        final Ticket self = this;

        private void readObject(ObjectInputStream stream) throws IOException, ClassNotFoundException {
            stream.defaultReadObject();
            wasDeserialized = true;
        }
    }
}
