package dl4jdataset.convert;

import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.Arrays;
import org.datavec.api.records.reader.RecordReader;
import org.datavec.api.records.reader.SequenceRecordReader;
import org.datavec.api.records.reader.impl.csv.CSVRecordReader;
import org.datavec.api.records.reader.impl.csv.CSVSequenceRecordReader;
import org.datavec.api.split.FileSplit;
import org.datavec.api.split.NumberedFileInputSplit;
import org.deeplearning4j.datasets.datavec.RecordReaderMultiDataSetIterator;
import org.deeplearning4j.datasets.datavec.RecordReaderMultiDataSetIterator.AlignmentMode;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.api.iterator.KFoldIterator;
import org.nd4j.linalg.dataset.api.iterator.MultiDataSetIterator;
import org.nd4j.linalg.factory.Nd4j;

/**
 * In a folder with rows.csv, steps/N.csv and last/N.csv, saves what RecordReaderMultiDataSetIterator makes of rows
 * alone and of sequences beside them. It also lists the test examples of each fold of a KFoldIterator.
 */
public final class SeveralInputs {
    private static final int BATCH_SIZE = 3;

    private SeveralInputs() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        File folder = new File(args[0]);
        save(new RecordReaderMultiDataSetIterator.Builder(BATCH_SIZE)
                .addReader("rows", rows(folder))
                .addInput("rows", 0, 0)
                .addInput("rows", 0, 1)
                .addOutputOneHot("rows", 2, 2)
                .addOutput("rows", 3, 3)
                .build(), new File(folder, "theirs-rows"));
        save(new RecordReaderMultiDataSetIterator.Builder(BATCH_SIZE)
                .addSequenceReader("steps", sequences(new File(folder, "steps")))
                .addSequenceReader("last", sequences(new File(folder, "last")))
                .addReader("rows", rows(folder))
                .sequenceAlignmentMode(AlignmentMode.ALIGN_END)
                .addInput("steps", 0, 1)
                .addInput("rows", 0, 1)
                .addOutputOneHot("steps", 2, 3)
                .addOutputOneHot("last", 0, 2)
                .addOutput("rows", 3, 3)
                .build(), new File(folder, "theirs-mixed"));

        KFoldIterator folds = new KFoldIterator(3, new DataSet(Nd4j.arange(11).reshape(11, 1), Nd4j.ones(11, 1)));
        try (PrintWriter lines = new PrintWriter(new File(folder, "folds.txt"), "UTF-8")) {
            while (folds.hasNext()) {
                folds.next();
                lines.println(Arrays.toString(folds.testFold().getFeatures().dup().data().asFloat()));
            }
        }
    }

    private static RecordReader rows(File folder) throws IOException, InterruptedException {
        RecordReader reader = new CSVRecordReader();
        reader.initialize(new FileSplit(new File(folder, "rows.csv")));
        return reader;
    }

    private static SequenceRecordReader sequences(File folder) throws IOException, InterruptedException {
        SequenceRecordReader reader = new CSVSequenceRecordReader();
        reader.initialize(new NumberedFileInputSplit(new File(folder, "%d.csv").getPath(), 0, folder.list().length - 1));
        return reader;
    }

    private static void save(MultiDataSetIterator batches, File folder) throws IOException {
        folder.mkdirs();
        for (int index = 0; batches.hasNext(); index++) {
            batches.next().save(new File(folder, "dataset-" + index + ".bin"));
        }
    }
}
