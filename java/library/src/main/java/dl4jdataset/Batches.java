package dl4jdataset;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import org.nd4j.linalg.dataset.api.iterator.DataSetIterator;
import org.nd4j.linalg.dataset.api.iterator.MultiDataSetIterator;

/**
 * Feeds a network with saved examples or with raw rows, mixed anew in each epoch and in batches of any size.
 *
 * <pre>{@code
 * DataSetIterator train = Batches.open(new File("out/train")).shuffle(1).batchSize(64).dataSets();
 * network.fit(train, 10);
 * }</pre>
 *
 * <p>Masks, label names and metadata stay with their examples. A Batches never changes, so threads can share it, and
 * each iterator that it gives is independent of the others. It needs ND4J 1.0.0-beta7 or later.
 *
 * <p>In saved metadata, strings, boxed values, URIs, Files, UUIDs and DataVec's RecordMetaData come back as such, and
 * lists and maps as a List and a Map. Any other object becomes a Map of its fields, and so do DataVec's records if
 * DataVec is not on the class path.
 */
public final class Batches {
    private final ExampleSource source;
    private final BatchSettings settings;

    private Batches(ExampleSource source, BatchSettings settings) {
        this.source = source;
        this.settings = settings;
    }

    /**
     * The examples in a folder of saved DataSets or MultiDataSets, or in one such file. Until other calls say
     * otherwise, each file is a batch, and they come in the order of their names.
     *
     * @throws IOException if a file is damaged, missing or no batch. The message names it. Every file is checked here,
     *     without reading its values, so that training does not fail halfway.
     */
    public static Batches open(File folder) throws IOException {
        return new Batches(new SavedExamples(BatchFolder.filesOf(folder)), BatchSettings.AS_STORED);
    }

    /** The same as {@link #open(File)}. */
    public static Batches open(Path folder) throws IOException {
        return open(folder.toFile());
    }

    /**
     * The examples that a recipe makes of raw rows, by default in batches of 32. The rows are read and checked once,
     * here. Windows are cut and images decoded only for the batch at hand, so memory follows the rows.
     *
     * @param rows each a Map by column name, or a List in the order of the training file
     * @throws RowException for a row that cannot be used
     * @throws IllegalArgumentException also if the rows lack the recipe's labels; see {@link Recipe#withoutLabels}
     */
    public static Batches of(Recipe recipe, Iterable<?> rows) {
        return new Batches(new RowExamples(recipe, rows), BatchSettings.AS_STORED);
    }

    /**
     * Mixes all the examples anew in each epoch, so that every order is equally likely. The same seed gives the same
     * series of epochs on any machine.
     */
    public Batches shuffle(long seed) {
        return new Batches(source, new BatchSettings(seed, settings.size, settings.byLength));
    }

    /** Gives batches of this many examples. The last one holds the remainder. */
    public Batches batchSize(int examples) {
        BatchSettings.checkSize(examples);
        return new Batches(source, new BatchSettings(settings.seed, examples, settings.byLength));
    }

    /**
     * Puts sequences of like length into one batch, and pads it only to the longest of them, which saves a recurrent
     * network the work on padding. With {@link #shuffle}, random pools of examples are sorted, so the batches still
     * differ in each epoch, and come in a random order.
     */
    public Batches byLength() {
        return new Batches(source, new BatchSettings(settings.seed, settings.size, true));
    }

    /**
     * A new iterator, for a network with one input and one output. Each {@code reset()} starts the next epoch. Where
     * neither the files' shapes nor their masks tell the steps' axis, its {@code inputColumns()} and
     * {@code totalOutcomes()} give axis 1. A file that has changed ends the epoch with an UncheckedIOException.
     *
     * @throws IllegalStateException if the examples have several inputs or outputs, or if they are to be mixed or
     *     re-batched and the arrays of two files do not go together
     */
    public DataSetIterator dataSets() {
        if (source.inputs() > 1 || source.outputs() > 1) {
            throw new IllegalStateException("a DataSet has one input and one output, and these examples have "
                    + source.inputs() + " and " + source.outputs() + ". Call multiDataSets()");
        }
        return new DataSetBatches(new Epochs(source, settings));
    }

    /** The same as {@link #dataSets}, for a ComputationGraph with any number of inputs and outputs. */
    public MultiDataSetIterator multiDataSets() {
        return new MultiDataSetBatches(new Epochs(source, settings));
    }
}
