package dl4jdataset.formats;

import java.io.File;
import org.datavec.api.conf.Configuration;
import org.datavec.api.records.reader.RecordReader;
import org.datavec.api.records.reader.impl.csv.CSVRecordReader;
import org.datavec.api.records.writer.impl.misc.SVMLightRecordWriter;
import org.datavec.api.split.FileSplit;
import org.datavec.api.split.partition.NumberOfRecordsPartitioner;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/**
 * Writes the text formats of ND4J and DataVec, each beside its input. An array NAME.bin becomes NAME.bin.txt by
 * Nd4j.writeTxt, and NAME.bin.f.txt in Fortran order. NAME.csv, with its label last, becomes NAME.csv.svm.
 */
public final class WriteText {
    private WriteText() {}

    @SuppressWarnings("deprecation")
    public static void main(String[] paths) throws Exception {
        for (String path : paths) {
            if (path.endsWith(".csv")) {
                svmLight(path);
            } else {
                INDArray array = Nd4j.readBinary(new File(path));
                Nd4j.writeTxt(array, path + ".txt");
                Nd4j.writeTxt(array.dup('f'), path + ".f.txt");
            }
        }
    }

    private static void svmLight(String path) throws Exception {
        File output = new File(path + ".svm");
        output.createNewFile();
        RecordReader rows = new CSVRecordReader();
        rows.initialize(new FileSplit(new File(path)));
        try (SVMLightRecordWriter writer = new SVMLightRecordWriter()) {
            writer.initialize(new Configuration(), new FileSplit(output), new NumberOfRecordsPartitioner());
            while (rows.hasNext()) {
                writer.write(rows.next());
            }
        }
    }
}
