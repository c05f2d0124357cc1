package dl4jdataset.check;

import dl4jdataset.Recipe;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.datavec.api.records.reader.SequenceRecordReader;
import org.datavec.api.records.reader.impl.csv.CSVSequenceRecordReader;
import org.datavec.api.split.NumberedFileInputSplit;
import org.deeplearning4j.datasets.datavec.SequenceRecordReaderDataSetIterator;
import org.deeplearning4j.datasets.datavec.SequenceRecordReaderDataSetIterator.AlignmentMode;
import org.deeplearning4j.datasets.iterator.file.FileDataSetIterator;
import org.deeplearning4j.nn.modelimport.keras.KerasModelImport;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.util.ModelSerializer;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.ExistingMiniBatchDataSetIterator;
import org.nd4j.linalg.dataset.api.iterator.DataSetIterator;
import org.nd4j.linalg.dataset.api.preprocessor.DataNormalization;
import org.nd4j.linalg.dataset.api.preprocessor.ImagePreProcessingScaler;
import org.nd4j.linalg.dataset.api.preprocessor.LabelLastTimeStepPreProcessor;
import org.nd4j.linalg.dataset.api.preprocessor.NormalizerMinMaxScaler;
import org.nd4j.linalg.dataset.api.preprocessor.NormalizerStandardize;
import org.nd4j.linalg.dataset.api.preprocessor.serializer.NormalizerSerializer;

/** The trials on 1.0.0-beta7 and later. Actions that make a DataSet save it to their first argument. */
public final class NewTrials {
    private NewTrials() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        Trials trials = new Trials(Networks.all());
        trials.add("standardize", words -> normalize(new NormalizerStandardize(), words));
        trials.add("min-max", words -> normalize(new NormalizerMinMaxScaler(), words));
        trials.add("scale-image", words -> normalize(new ImagePreProcessingScaler(), words));
        trials.add("merge", words -> saved(DataSet.merge(List.of(Trials.load(words.get(1)), Trials.load(words.get(2)))), words));
        trials.add("count-files", words -> {
            FileDataSetIterator files = new FileDataSetIterator(new File(words.get(0)), true, null, -1, (String[]) null);
            int batches = 0;
            for (; files.hasNext(); batches++) {
                files.next();
            }
            return Map.of("batches", batches);
        });
        trials.add("scale-files", words -> {
            FileDataSetIterator files = words.size() > 2
                    ? new FileDataSetIterator(new File(words.get(1)), true, null, Integer.parseInt(words.get(2)), (String[]) null)
                    : new FileDataSetIterator(new File(words.get(1)));
            files.setPreProcessor(new ImagePreProcessingScaler());
            List<DataSet> batches = new ArrayList<>();
            files.forEachRemaining(batches::add);
            return saved(DataSet.merge(batches), words);
        });
        trials.add("standardize-folder", words -> {
            NormalizerStandardize normalizer = new NormalizerStandardize();
            normalizer.fit(new ExistingMiniBatchDataSetIterator(new File(words.get(1))));
            DataSet data = Trials.load(words.get(1) + "/dataset-0.bin");
            normalizer.transform(data);
            return saved(data, words);
        });
        trials.add("standardize-labels", words -> {
            NormalizerStandardize normalizer = new NormalizerStandardize();
            normalizer.fitLabel(true);
            return normalize(normalizer, words);
        });
        trials.add("apply", words -> {
            DataNormalization normalizer = NormalizerSerializer.getDefault().restore(new File(words.get(1)));
            DataSet data = Trials.load(words.get(2));
            normalizer.transform(data);
            return saved(data, words);
        });
        trials.add("predict", words -> {
            DataSet data = Trials.load(words.get(2));
            data.setLabels(((MultiLayerNetwork) trials.network(words.get(1))).output(data.getFeatures()));
            return saved(data, words);
        });
        trials.add("predict-keras", words -> {
            MultiLayerNetwork network = KerasModelImport.importKerasSequentialModelAndWeights(words.get(1), false);
            ModelSerializer.writeModel(network, new File(words.get(1) + ".zip"), false);
            DataSet data = Trials.load(words.get(2));
            data.setLabels(network.output(data.getFeatures(), false, data.getFeaturesMaskArray(), null));
            return saved(data, words);
        });
        trials.add("train-scaled", words -> {
            MultiLayerNetwork network = (MultiLayerNetwork) trials.network(words.get(1));
            DataNormalization normalizer = words.get(2).equals("min-max") ? new NormalizerMinMaxScaler() : new NormalizerStandardize();
            DataSet data = Trials.load(words.get(3));
            normalizer.fit(data);
            normalizer.transform(data);
            for (int epoch = 0; epoch < 50; epoch++) {
                network.fit(data);
            }
            ModelSerializer.writeModel(network, new File(words.get(0)), false);
            ModelSerializer.addNormalizerToModel(new File(words.get(0)), normalizer);
            return Map.of();
        });
        trials.add("train-with-recipe", words -> {
            MultiLayerNetwork network = (MultiLayerNetwork) trials.network(words.get(1));
            network.fit(new ExistingMiniBatchDataSetIterator(new File(words.get(2))), 50);
            ModelSerializer.writeModel(network, new File(words.get(0)), false);
            Recipe.load(new File(words.get(3))).addToModel(new File(words.get(0)));
            return Map.of();
        });
        trials.add("evaluate", words -> {
            File zip = new File(words.get(0));
            DataSetIterator batches = new ExistingMiniBatchDataSetIterator(new File(words.get(1)));
            if (words.size() > 2) {
                batches.setPreProcessor(ModelSerializer.<DataNormalization>restoreNormalizerFromFile(zip));
            }
            return Map.of("accuracy", ModelSerializer.restoreMultiLayerNetwork(zip).evaluate(batches).accuracy());
        });
        trials.add("last-label", words -> {
            DataSet data = Trials.load(words.get(1));
            new LabelLastTimeStepPreProcessor().preProcess(data);
            return saved(data, words);
        });
        trials.add("read-csv-pairs", words -> {
            int files = Integer.parseInt(words.get(2));
            int classes = Integer.parseInt(words.get(3));
            SequenceRecordReader features = reader(words.get(1) + "/features", files);
            SequenceRecordReader labels = reader(words.get(1) + "/labels", files);
            AlignmentMode mode = AlignmentMode.valueOf(words.get(4));
            return saved(new SequenceRecordReaderDataSetIterator(features, labels, files, classes, classes < 0, mode).next(), words);
        });
        trials.add("read-csv", words -> {
            int files = Integer.parseInt(words.get(2));
            int classes = Integer.parseInt(words.get(3));
            int column = Integer.parseInt(words.get(4));
            return saved(new SequenceRecordReaderDataSetIterator(reader(words.get(1), files), files, classes, column).next(), words);
        });
        trials.serve();
    }

    private static Map<String, Object> normalize(DataNormalization normalizer, List<String> words) {
        DataSet data = Trials.load(words.get(1));
        normalizer.fit(data);
        normalizer.transform(data);
        return saved(data, words);
    }

    private static SequenceRecordReader reader(String folder, int files) throws IOException, InterruptedException {
        SequenceRecordReader reader = new CSVSequenceRecordReader();
        reader.initialize(new NumberedFileInputSplit(folder + "/%d.csv", 0, files - 1));
        return reader;
    }

    private static Map<String, Object> saved(DataSet data, List<String> words) {
        data.save(new File(words.get(0)));
        return Map.of();
    }
}
