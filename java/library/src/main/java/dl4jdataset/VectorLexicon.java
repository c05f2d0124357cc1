package dl4jdataset;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Pretrained word vectors. A word is looked up as it is written and then in lower case, and else left out. */
final class VectorLexicon extends Lexicon {
    private final WordSplitter splitter;
    private final boolean isLowered;
    private final boolean areUnit;
    private final VectorFile file;

    VectorLexicon(WordSplitter.Way way, RecipeSettings settings, TokenFiles files) {
        splitter = new WordSplitter(way);
        isLowered = settings.take("lowercase", Boolean.class, way == WordSplitter.Way.WORDS);
        areUnit = settings.flag("unit_vectors");
        file = files.vectors(settings.text("vectors"), settings.text("fingerprint"));
        Refusals.require(file.size == settings.whole("size", 1, 0), "size is not that of the vectors");
    }

    @Override
    List<Object> tokens(String text, int room, boolean losesStart) {
        List<Object> vectors = new ArrayList<>();
        for (String word : splitter.split(text)) {
            float[] vector = vectorOf(word);
            if (vector != null) {
                vectors.add(vector);
            }
        }
        return cut(vectors, room, losesStart);
    }

    /** A word without a vector gets zeros, since its label needs a step. */
    @Override
    List<Object> pieces(String word) {
        float[] vector = vectorOf(word);
        return Collections.singletonList(vector == null ? new float[0] : vector);
    }

    private float[] vectorOf(String word) {
        float[] vector = file.vectorOf(word);
        return vector == null && isLowered ? file.vectorOf(WordSplitter.lowered(word)) : vector;
    }

    @Override
    List<String> channels(String name) {
        return Encoder.numbered(name, file.size);
    }

    @Override
    int vectorSize() {
        return file.size;
    }

    /** The divisor is applied while writing, so that texts share the file's vectors. */
    @Override
    void write(Object token, double[] out, int at) {
        if (token == null) {
            return;
        }
        float[] vector = (float[]) token;
        float length = 1;
        if (areUnit) {
            double squares = 0;
            for (float entry : vector) {
                squares += entry * entry;
            }
            length = Math.max((float) Math.sqrt(squares), Float.MIN_NORMAL);
        }
        for (int entry = 0; entry < vector.length; entry++) {
            out[at + entry] = vector[entry] / length;
        }
    }
}
