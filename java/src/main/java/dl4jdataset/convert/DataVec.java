package dl4jdataset.convert;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import org.datavec.api.conf.Configuration;
import org.datavec.api.records.reader.RecordReader;
import org.datavec.api.records.reader.SequenceRecordReader;
import org.datavec.api.records.reader.impl.csv.CSVRecordReader;
import org.datavec.api.records.reader.impl.csv.CSVSequenceRecordReader;
import org.datavec.api.records.reader.impl.misc.SVMLightRecordReader;
import org.datavec.api.split.FileSplit;
import org.datavec.api.split.NumberedFileInputSplit;
import org.deeplearning4j.datasets.datavec.RecordReaderDataSetIterator;
import org.deeplearning4j.datasets.datavec.SequenceRecordReaderDataSetIterator;
import org.deeplearning4j.datasets.datavec.SequenceRecordReaderDataSetIterator.AlignmentMode;
import org.nd4j.linalg.dataset.api.iterator.DataSetIterator;

/**
 * Converts CSV and SVMLight files to batches with DataVec. Each input line is a job, with tabs between its words, and is answered
 * by "done" and the seconds that it took. A job is its kind, the input, the output folder, the batch size, the number
 * of classes (-1 for regression), and then what its kind needs:
 *
 * <ul>
 *   <li>rows: lines to skip, first label column, last label column
 *   <li>paired, for features/N.csv and labels/N.csv: the alignment mode
 *   <li>inside, for N.csv with its labels: the label column
 *   <li>svmlight: the number of features, the first index, and the number of outputs. Classes of 0 mean tags
 * </ul>
 */
public final class DataVec {
    private DataVec() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        BufferedReader jobs = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = jobs.readLine(); line != null; line = jobs.readLine()) {
            String[] words = line.split("\t");
            long start = System.nanoTime();
            DataSetIterator batches = iterator(words);
            File folder = new File(words[2]);
            folder.mkdirs();
            for (int index = 0; batches.hasNext(); index++) {
                batches.next().save(new File(folder, "dataset-" + index + ".bin"));
            }
            System.out.println("done " + (System.nanoTime() - start) / 1e9);
        }
    }

    private static DataSetIterator iterator(String[] words) throws IOException, InterruptedException {
        File input = new File(words[1]);
        int size = Integer.parseInt(words[3]);
        int classes = Integer.parseInt(words[4]);
        switch (words[0]) {
            case "rows":
                RecordReader rows = new CSVRecordReader(Integer.parseInt(words[5]));
                rows.initialize(new FileSplit(input));
                int first = Integer.parseInt(words[6]);
                return classes < 0
                        ? new RecordReaderDataSetIterator(rows, size, first, Integer.parseInt(words[7]), true)
                        : new RecordReaderDataSetIterator(rows, size, first, classes);
            case "paired":
                return new SequenceRecordReaderDataSetIterator(
                        sequences(new File(input, "features")), sequences(new File(input, "labels")),
                        size, classes, classes < 0, AlignmentMode.valueOf(words[5]));
            case "inside":
                return new SequenceRecordReaderDataSetIterator(
                        sequences(input), size, classes, Integer.parseInt(words[5]), classes < 0);
            case "svmlight":
                return svmLight(input, size, classes, Integer.parseInt(words[5]), words[6].equals("0"),
                        Integer.parseInt(words[7]));
            default:
                throw new IllegalArgumentException("unknown job " + words[0]);
        }
    }

    private static DataSetIterator svmLight(
            File input, int size, int classes, int features, boolean fromZero, int outputs)
            throws IOException, InterruptedException {
        Configuration settings = new Configuration();
        settings.setInt(SVMLightRecordReader.NUM_FEATURES, features);
        settings.setBoolean(SVMLightRecordReader.ZERO_BASED_INDEXING, fromZero);
        if (classes == 0) {
            settings.setBoolean(SVMLightRecordReader.MULTILABEL, true);
            settings.setInt(SVMLightRecordReader.NUM_LABELS, outputs);
        }
        RecordReader rows = new SVMLightRecordReader();
        rows.initialize(settings, new FileSplit(input));
        return classes > 0
                ? new RecordReaderDataSetIterator(rows, size, features, classes)
                : new RecordReaderDataSetIterator(rows, size, features, features + outputs - 1, true);
    }

    private static SequenceRecordReader sequences(File folder) throws IOException, InterruptedException {
        SequenceRecordReader reader = new CSVSequenceRecordReader();
        reader.initialize(new NumberedFileInputSplit(new File(folder, "%d.csv").getPath(), 0, folder.list().length - 1));
        return reader;
    }
}
