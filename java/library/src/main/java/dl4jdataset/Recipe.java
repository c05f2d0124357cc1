package dl4jdataset;

import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.InvalidObjectException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.logging.Logger;
import java.util.stream.Collectors;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.MultiDataSet;

/**
 * Prepares raw rows as dl4j-dataset prepared the training rows, and turns a network's output back into names and units.
 *
 * <pre>{@code
 * Recipe recipe = Recipe.load(new File("out/recipe.json"));
 * DataSet data = recipe.toDataSet(rows);
 * Recipe.Prediction answer = recipe.decode(network.output(data.getFeatures())).get(0).getPrediction("left");
 * }</pre>
 *
 * <p>A row is a Map by column name, or a List in the order of the training file. A row that cannot be read gives a
 * {@link RowException}. A recipe never changes, so threads can share it. It is serialized with the files that it needs,
 * and with any listener and tokenizer, which must then be serializable too.
 */
public final class Recipe implements Serializable {
    private static final long serialVersionUID = 1;
    private static final Consumer<String> TO_LOG = warning -> Logger.getLogger(Recipe.class.getName()).warning(warning);

    private final transient RecipePlan plan;
    private final transient EncodedRows.Mode mode;
    private final transient Consumer<String> listener;

    private Recipe(RecipePlan plan, EncodedRows.Mode mode, Consumer<String> listener) {
        this.plan = plan;
        this.mode = mode;
        this.listener = listener;
    }

    /**
     * Reads a recipe's file, that of a folder which {@code convert} wrote, or the one in a model's zip. A tokenizer's
     * file or word vectors come from that zip, from the path that the recipe holds, or from beside the recipe.
     *
     * @throws IOException also for a recipe that is damaged, not fitted, of a later version or saved with other data
     *     than the folder's, or that has an encoder, a setting or a date code which is not known
     */
    public static Recipe load(File source) throws IOException {
        return new Recipe(RecipeStore.read(source), EncodedRows.Mode.ALL, TO_LOG);
    }

    /** Reads a recipe or a model's zip, and leaves the stream open. */
    public static Recipe load(InputStream source) throws IOException {
        return new Recipe(RecipeStore.read(source, "the recipe", null), EncodedRows.Mode.ALL, TO_LOG);
    }

    /**
     * Stores the recipe, with its tokenizer's file or its word vectors, in a zip that ModelSerializer wrote. It takes
     * the place of any other recipe there. A failure leaves the zip whole. {@code addNormalizerToModel} keeps the
     * recipe, but {@code writeModel} makes a new zip. Vectors of more than 2 GB are refused, because DL4J could not
     * restore such a zip.
     */
    public void addToModel(File model) throws IOException {
        RecipeStore.addToModel(plan, model);
    }

    /** The same recipe, but it ignores the columns of labels. A forecast then needs no rows after a window. */
    public Recipe withoutLabels() {
        return new Recipe(plan, EncodedRows.Mode.NO_LABELS, listener);
    }

    /**
     * The same recipe, but it gives one window for each series, of its latest rows and without labels. Rows after the
     * last observation give only their known columns. A series whose window would span a gap is left out, with a
     * warning. A text may be shorter than a window. The plain recipe gives only windows whose future is among the rows.
     */
    public Recipe latestWindow() {
        Refusals.require(plan.options.window > 0, "the recipe makes no windows");
        return new Recipe(plan, EncodedRows.Mode.LATEST, listener);
    }

    /**
     * The same recipe, but it tells the listener, and not java.util.logging, of such things as unseen categories and
     * dropped rows. Each warning names the row and the column.
     */
    public Recipe onWarning(Consumer<String> newListener) {
        return new Recipe(plan, mode, Objects.requireNonNull(newListener));
    }

    /**
     * The same recipe, but this function applies the tokenizer's file of a column. A WordPiece tokenizer needs none.
     * The recipe checks the special tokens of the function's ids, and then cuts the text as Python did. Without a
     * function that it needs, a recipe knows its sizes, but {@link #toDataSet} throws an IllegalStateException.
     *
     * @see #tokenizerFile
     */
    public Recipe withTokenizer(String column, Tokenizer tokenizer) {
        tokenizerFile(column); // which refuses a column without one
        try {
            TokenFiles files = plan.files.with(column, Objects.requireNonNull(tokenizer));
            return new Recipe(new RecipePlan(plan.json, files), mode, listener);
        } catch (IOException problem) {
            throw new IllegalStateException("a recipe that was read once cannot be read again", problem);
        }
    }

    /** The content of the tokenizer's file of a column, from which another library can make its tokenizer. */
    public InputStream tokenizerFile(String column) {
        return plan.encodersNamed(column).map(Encoder::tokenizerFile).filter(Objects::nonNull).findFirst()
                .map(ByteArrayInputStream::new)
                .orElseThrow(() -> Refusals.of(
                        "the recipe has no tokenizer's file for a column named " + Refusals.quoted(column)));
    }

    /** The raw columns that a request needs: the id and the time of steps, and then those of the features. */
    public List<RawColumn> columns() {
        return plan.neededColumns();
    }

    /** The name of each channel of the features, input after input. */
    public List<String> featureNames() {
        return plan.inputs.stream().flatMap(input -> input.channels().stream()).collect(Collectors.toList());
    }

    /** Those of the first column of classes, in the order of the labels; or none. */
    public List<String> classes() {
        return RecipePlan.encodersOf(plan.outputs).map(Encoder::classes).filter(names -> !names.isEmpty())
                .findFirst().orElse(Collections.emptyList());
    }

    /** The token of each id of a column of texts, with the reserved ones. Their number is an embedding layer's nIn. */
    public List<String> tokens(String column) {
        return plan.encodersNamed(column).map(Encoder::tokens).filter(names -> !names.isEmpty()).findFirst()
                .orElseThrow(() -> Refusals.of(
                        "the recipe has no column of texts named " + Refusals.quoted(column) + " with ids"));
    }

    /** The number of ids of a text, an index or a column of ids, which is its embedding layer's nIn. */
    public int idCount(String column) {
        return plan.encodersNamed(column).mapToInt(Encoder::idCount).filter(count -> count > 0).findFirst()
                .orElseThrow(() -> Refusals.of("the recipe has no column of ids named " + Refusals.quoted(column)));
    }

    /** The words of a raw sentence, for each of which a tagger's output has an answer. */
    public List<String> words(String column, String sentence) {
        return plan.encodersNamed(column).map(Encoder::words).filter(Objects::nonNull).findFirst()
                .orElseThrow(() -> Refusals.of("the recipe has no column of words named " + Refusals.quoted(column)))
                .wordsOf(sentence);
    }

    /**
     * The examples of these rows, with labels if the rows have any. A mask that would hide nothing is null. Ids, or the
     * metadata column, become the examples' metadata, as text.
     *
     * <p>A cell of the encoder Array, or of a column of masks, is an INDArray, or nested arrays or lists. It has the
     * shape of a training example, or is flat. With two axes, the rows of one call may have any one number of steps.
     * Its values get the recipe's dtype, and a byte is signed.
     *
     * @throws RowException for a row that cannot be used
     */
    public DataSet toDataSet(List<?> rows) {
        EncodedRows.requireSingle(plan);
        return encode(rows).dataSet(null);
    }

    /** The same for a ComputationGraph, with an array for each input and output. */
    public MultiDataSet toMultiDataSet(List<?> rows) {
        return encode(rows).multiDataSet(null);
    }

    /** Reads the rows once, so that the arrays of any of their examples can be made later. */
    EncodedRows encode(List<?> rows) {
        return EncodedRows.of(plan, mode, rows, listener);
    }

    /** Starts a sequence whose rows come one at a time, as {@code rnnTimeStep} takes them. Each needs its own call. */
    public Steps steps() {
        return new Steps(new StepFeeder(plan, listener), plan.inputs.size());
    }

    /**
     * What a network's output means: for each example, the answer of each label column. A class or a token is a
     * Prediction, and a number a Double in its own units. Several steps, entries or tags are a List, the parts of a
     * time a Map, and an image or an array an INDArray.
     *
     * <p>A category that is an index gives its name, or null. An image is [height, width, channels], and a mask
     * [height, width]. An array of one-hot labels with names gives a Prediction.
     *
     * @throws IllegalArgumentException for an output with NaN at a step that counts, or another shape than the labels
     */
    public Answers decode(INDArray output) {
        return decode(new INDArray[] {output});
    }

    /** The same for sequences. The last step counts that the mask shows, or each one if each step has a label. */
    public Answers decode(INDArray output, INDArray mask) {
        return decode(new INDArray[] {output}, new INDArray[] {mask});
    }

    /** The same for several outputs, with one mask for all or one for each. A null mask shows every step. */
    public Answers decode(INDArray[] outputs, INDArray... masks) {
        return OutputDecoder.decode(plan, outputs, masks == null ? new INDArray[] {null} : masks, null);
    }

    /**
     * The same for the output of this DataSet, which settles the mask and the scale. Each answer also has its example's
     * id and, for a forecast from new rows, its time, under the names of their columns.
     */
    public Answers decode(INDArray output, org.nd4j.linalg.dataset.api.DataSet data) {
        boolean byLabels = OutputDecoder.tagsPieces(plan);
        INDArray[] masks = {byLabels ? data.getLabelsMaskArray() : data.getFeaturesMaskArray()};
        INDArray[] outputs = {output};
        return OutputDecoder.decode(plan, outputs, data.getFeatures(), masks, data.getExampleMetaData());
    }

    /** The same for a ComputationGraph. */
    public Answers decode(INDArray[] outputs, org.nd4j.linalg.dataset.api.MultiDataSet data) {
        boolean byLabels = OutputDecoder.tagsPieces(plan);
        INDArray[] masks = byLabels ? data.getLabelsMaskArrays() : data.getFeaturesMaskArrays();
        return OutputDecoder.decode(plan, outputs, data.getFeatures(0), masks, data.getExampleMetaData());
    }

    private Object writeReplace() {
        return new Serialized(plan.json, plan.files, mode, listener == TO_LOG ? null : listener);
    }

    private void readObject(ObjectInputStream stream) throws InvalidObjectException {
        throw new InvalidObjectException("a recipe is serialized as its file");
    }

    /** What travels in place of a recipe. It is read again on arrival, with every check. */
    @SuppressWarnings("serial") // the caller's listener may or may not be serializable
    private static final class Serialized implements Serializable {
        private static final long serialVersionUID = 1;

        private final byte[] json;
        private final TokenFiles files;
        private final EncodedRows.Mode mode;
        private final Consumer<String> listener;

        Serialized(byte[] json, TokenFiles files, EncodedRows.Mode mode, Consumer<String> listener) {
            this.json = json;
            this.files = files;
            this.mode = mode;
            this.listener = listener;
        }

        private Object readResolve() throws InvalidObjectException {
            try {
                return new Recipe(new RecipePlan(json, files), mode, listener == null ? TO_LOG : listener);
            } catch (IOException | IllegalArgumentException problem) {
                throw new InvalidObjectException("the recipe: " + problem.getMessage());
            }
        }
    }

    /** Splits a text as a tokenizer's file says. Threads that share the recipe call it at the same time. */
    @FunctionalInterface
    public interface Tokenizer extends Serializable {
        /** The ids of the whole text, with the tokenizer's special tokens, and neither cut nor padded. */
        int[] encode(String text);
    }

    /**
     * One sequence, row by row. Each row gets the values that it has in the whole sequence, so a missing value is
     * filled from the rows before it. It belongs to one thread at a time.
     */
    public static final class Steps {
        private final StepFeeder feeder;
        private final int inputs;

        private Steps(StepFeeder feeder, int inputs) {
            this.feeder = feeder;
            this.inputs = inputs;
        }

        /**
         * The features of the next row, as a sequence of one step. A language model's text has a step for each token,
         * so its row holds the prompt or the next token. A row may leave out the id and the time. If it has them,
         * another id or an earlier time is refused.
         *
         * @throws RowException for a row that cannot be used, or that the recipe drops. The sequence can go on after it
         */
        public INDArray next(Object row) {
            Refusals.require(inputs == 1, "the recipe has several inputs, so call nextInputs");
            return feeder.next(row)[0];
        }

        /** The same for a ComputationGraph, with an array for each input. */
        public INDArray[] nextInputs(Object row) {
            return feeder.next(row);
        }
    }

    /** A class, a category, a tag or a token that a network gave. Its text is its name. */
    @SuppressWarnings("serial") // the encoders' lists are serializable
    public static final class Prediction implements Serializable {
        private static final long serialVersionUID = 1;

        private final List<String> names;
        private final double[] probabilities;
        private final int index;

        Prediction(List<String> names, double[] probabilities, int index) {
            this.names = names;
            this.probabilities = probabilities;
            this.index = index;
        }

        static Prediction likeliest(List<String> names, double[] probabilities) {
            int best = 0;
            for (int at = 1; at < probabilities.length; at++) {
                if (probabilities[at] > probabilities[best]) {
                    best = at;
                }
            }
            return new Prediction(names, probabilities, best);
        }

        /** As it was spelled in training. */
        public String getName() {
            return names.get(index);
        }

        /** The network's output for this name. */
        public double getProbability() {
            return probabilities[index];
        }

        /** Those of all classes, in their order. */
        public Map<String, Double> getProbabilities() {
            Map<String, Double> all = new LinkedHashMap<>();
            for (int at = 0; at < probabilities.length; at++) {
                all.put(names.get(at), probabilities[at]);
            }
            return Collections.unmodifiableMap(all);
        }

        @Override
        public String toString() {
            return getName();
        }
    }
}
