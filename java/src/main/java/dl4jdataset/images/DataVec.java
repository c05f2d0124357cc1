package dl4jdataset.images;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import org.datavec.api.io.labels.ParentPathLabelGenerator;
import org.datavec.api.split.FileSplit;
import org.datavec.image.loader.NativeImageLoader;
import org.datavec.image.recordreader.ImageRecordReader;
import org.deeplearning4j.datasets.datavec.RecordReaderDataSetIterator;
import org.nd4j.linalg.dataset.api.iterator.DataSetIterator;
import org.nd4j.linalg.factory.Nd4j;

/**
 * Reads images with DataVec. Each input line is a job, with tabs between its words. It is answered by "done" and the
 * seconds that it took, or by "failed" and the reason. A job is its kind, the input, the output, the height, the width
 * and the channels:
 *
 * <ul>
 *   <li>file: NativeImageLoader reads one image into one array. A height and width of 0 keep its size.
 *   <li>folder, followed by a batch size: ImageRecordReader reads a folder of classes. The output folder gets
 *       dataset-N.bin, classes.txt, and files.txt with the URI of each example.
 * </ul>
 */
public final class DataVec {
    private DataVec() {}

    public static void main(String[] args) throws IOException {
        BufferedReader jobs = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = jobs.readLine(); line != null; line = jobs.readLine()) {
            long start = System.nanoTime();
            try {
                run(line.split("\t"));
                System.out.println("done " + (System.nanoTime() - start) / 1e9);
            } catch (IOException | RuntimeException error) {
                System.out.println("failed " + error.toString().replaceAll("\\s+", " "));
            }
        }
    }

    private static void run(String[] words) throws IOException {
        File input = new File(words[1]);
        File output = new File(words[2]);
        int height = Integer.parseInt(words[3]);
        int width = Integer.parseInt(words[4]);
        int channels = Integer.parseInt(words[5]);
        if (words[0].equals("file")) {
            Nd4j.saveBinary(new NativeImageLoader(height, width, channels).asMatrix(input), output);
            return;
        }
        FileSplit split = new FileSplit(input, NativeImageLoader.ALLOWED_FORMATS);
        ImageRecordReader reader = new ImageRecordReader(height, width, channels, new ParentPathLabelGenerator());
        reader.initialize(split);
        int size = Integer.parseInt(words[6]);
        DataSetIterator batches = new RecordReaderDataSetIterator(reader, size, 1, reader.numLabels());
        output.mkdirs();
        for (int index = 0; batches.hasNext(); index++) {
            batches.next().save(new File(output, "dataset-" + index + ".bin"));
        }
        write(new File(output, "classes.txt"), reader.getLabels().toArray());
        write(new File(output, "files.txt"), split.locations());
    }

    private static void write(File file, Object[] lines) throws IOException {
        try (PrintWriter writer = new PrintWriter(file, "UTF-8")) {
            for (Object line : lines) {
                writer.println(line);
            }
        }
    }
}
