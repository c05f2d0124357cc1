package dl4jdataset.text;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.deeplearning4j.iterator.BertIterator;
import org.deeplearning4j.iterator.CnnSentenceDataSetIterator;
import org.deeplearning4j.iterator.LabeledSentenceProvider;
import org.deeplearning4j.iterator.provider.CollectionLabeledSentenceProvider;
import org.deeplearning4j.models.embeddings.loader.WordVectorSerializer;
import org.deeplearning4j.models.word2vec.Word2Vec;
import org.deeplearning4j.text.tokenization.tokenizerfactory.BertWordPieceTokenizerFactory;

/**
 * Saves what DL4J's own iterators make of some texts, as one batch each. Its arguments are a file with a class, a tab
 * and a text on each line, a vocab.txt, a file of word vectors, the most tokens, and the folder to write to.
 */
public final class Iterators {
    private Iterators() {}

    public static void main(String[] args) throws IOException {
        List<String> lines = Files.readAllLines(new File(args[0]).toPath(), StandardCharsets.UTF_8);
        int length = Integer.parseInt(args[3]);
        File out = new File(args[4]);

        BertWordPieceTokenizerFactory pieces =
                new BertWordPieceTokenizerFactory(new File(args[1]), true, true, StandardCharsets.UTF_8);
        BertIterator.builder()
                .tokenizer(pieces)
                .vocabMap(pieces.getVocab())
                .lengthHandling(BertIterator.LengthHandling.FIXED_LENGTH, length)
                .minibatchSize(lines.size())
                .sentenceProvider(provider(lines))
                .featureArrays(BertIterator.FeatureArrays.INDICES_MASK_SEGMENTID)
                .task(BertIterator.Task.SEQ_CLASSIFICATION)
                .build()
                .next()
                .save(new File(out, "bert.bin"));

        Word2Vec vectors = WordVectorSerializer.readWord2VecModel(new File(args[2]));
        WordVectorSerializer.writeWordVectors(vectors.getLookupTable(), new File(out, "written.txt"));
        for (CnnSentenceDataSetIterator.Format format : CnnSentenceDataSetIterator.Format.values()) {
            new CnnSentenceDataSetIterator.Builder(format)
                    .sentenceProvider(provider(lines))
                    .wordVectors(vectors)
                    .minibatchSize(lines.size())
                    .maxSentenceLength(length)
                    .build()
                    .next()
                    .save(new File(out, format + ".bin"));
        }
    }

    private static LabeledSentenceProvider provider(List<String> lines) {
        List<String> texts = new ArrayList<>();
        List<String> classes = new ArrayList<>();
        for (String line : lines) {
            String[] cells = line.split("\t", 2);
            classes.add(cells[0]);
            texts.add(cells[1]);
        }
        return new CollectionLabeledSentenceProvider(texts, classes, null);
    }
}
