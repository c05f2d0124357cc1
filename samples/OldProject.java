import java.io.*;
import org.datavec.api.records.reader.impl.csv.CSVRecordReader;
import org.datavec.api.split.FileSplit;
import org.datavec.api.records.reader.impl.transform.TransformProcessRecordReader;
import org.datavec.api.transform.TransformProcess;
import org.datavec.api.transform.schema.Schema;
import org.deeplearning4j.datasets.datavec.RecordReaderDataSetIterator;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.api.preprocessor.NormalizerStandardize;
import org.nd4j.linalg.dataset.api.preprocessor.serializer.NormalizerSerializer;
import org.nd4j.linalg.learning.config.Adam;

/** Leaves what a DL4J project usually has, as DataVec's users write it: train.bin, normalizer.bin and model.zip. */
public class OldProject {
    public static void main(String[] args) throws IOException, InterruptedException {
        CSVRecordReader reader = new CSVRecordReader(1);
        reader.initialize(new FileSplit(new File("samples/flowers.csv")));
        Schema schema = new Schema.Builder().addColumnsDouble("x%d", 0, 3)
                .addColumnCategorical("species", "aster", "daisy", "poppy").build();
        TransformProcess ids = new TransformProcess.Builder(schema).categoricalToInteger("species").build();
        DataSet data = new RecordReaderDataSetIterator(new TransformProcessRecordReader(reader, ids), 300, 4, 3).next();
        NormalizerStandardize normalizer = new NormalizerStandardize();
        normalizer.fit(data);
        normalizer.transform(data);
        MultiLayerNetwork network = new MultiLayerNetwork(new NeuralNetConfiguration.Builder()
                .seed(1).updater(new Adam(0.1)).list(new OutputLayer.Builder().nIn(4).nOut(3).build()).build());
        network.init();
        for (int epoch = 0; epoch < 50; epoch++) {
            network.fit(data);
        }
        data.save(new File("train.bin"));
        NormalizerSerializer.getDefault().write(normalizer, new File("normalizer.bin"));
        network.save(new File("model.zip"));
    }
}
