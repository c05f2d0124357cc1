package dl4jdataset;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Turns the cells of one column into channels, and a network's channels back. A new encoder is a subclass and a line
 * of {@link EncoderCatalog}. It declares here what others need to know of it, so nobody asks for its class.
 */
abstract class Encoder {
    /** What a list in a cell means where lists are steps. */
    enum ListMeaning {
        /** It is the steps of a sequence, or else the entries of one value. */
        STEPS_OR_ENTRIES,
        /** It is always the steps of a sequence, because one value is never a list. */
        STEPS,
        /** One value may be a list of any length. */
        VALUE
    }

    final SourceColumn column;

    Encoder(SourceColumn column) {
        this.column = column;
    }

    /** What a request must hold for it. */
    abstract RawColumn raw();

    /** The count of numbers that a cell becomes. */
    abstract int width();

    /** The name of each channel. */
    abstract List<String> channels(String name);

    /**
     * Writes its numbers into {@code out} from {@code at} on, where there are zeros, and tells whether the cell had its
     * value. A gap that it does not fill becomes NaN. {@code before} is the {@code out} of the step before, or null.
     */
    abstract boolean encode(Object cell, double[] out, int at, double[] before, RowNotes notes);

    /** What its own channels of a network's output mean. */
    abstract Object decode(double[] values);

    /** Whether it is an input or output by itself. */
    boolean standsAlone() {
        return false;
    }

    /** Whether its cells wait until their arrays are made, because their numbers are many. It must stand alone. */
    boolean waits() {
        return false;
    }

    /** For one whose cells wait: what is kept of a cell until it is encoded, or null if it is missing. */
    Object kept(Object cell, RowNotes notes) {
        return cell;
    }

    /** The axes of one example where it is no plain row of channels, and otherwise null. */
    int[] shape() {
        return null;
    }

    /** The encoder for examples of this shape, if they differ from its own only in their steps; otherwise itself. */
    Encoder shapedAs(int[] found) {
        return this;
    }

    /** Whether its values are quantities, which can be forecast, and can stay NaN one by one. */
    boolean holdsQuantities() {
        return false;
    }

    /** For one that holds quantities: a cell, or an entry of its list, as a number; NaN if it is missing. */
    double quantity(Object cell) {
        return column.number(cell);
    }

    /** Whether a mask may stand in for a missing cell. */
    boolean canBeMasked() {
        return true;
    }

    /** Whether every cell is a sequence with a length of its own, as a text is. */
    boolean makesSteps() {
        return false;
    }

    /** The cells of the steps if this cell is a whole sequence, and otherwise null. */
    List<?> steps(Object cell, boolean listsAreSteps) {
        return listsAreSteps && cell instanceof List ? (List<?>) cell : null;
    }

    ListMeaning listMeaning() {
        return ListMeaning.STEPS_OR_ENTRIES;
    }

    /** How its steps lie in an array. */
    Arrangement arrangement() {
        return Arrangement.SEQUENCE;
    }

    /** The steps to which even a batch of short sequences is padded. */
    int leastSteps() {
        return 1;
    }

    /** Whether it has a value without a cell: the start of what a decoder is to generate. */
    boolean startsGenerating() {
        return false;
    }

    /** Whether a network that learnt from its ids may have a channel for each id, which {@link #decode} checks. */
    boolean decodesAnyWidth() {
        return false;
    }

    /** The warning for a gap that it fills without having been told to, or null. */
    String gapWarning() {
        return null;
    }

    /** The label names of a DataSet whose only label it is. */
    List<String> labelNames() {
        return Collections.emptyList();
    }

    /** Its classes, if it has any. */
    List<String> classes() {
        return Collections.emptyList();
    }

    /** The token of each id, if it has any. */
    List<String> tokens() {
        return Collections.emptyList();
    }

    /** If its one channel holds ids for an embedding layer, how many there are; and otherwise 0. */
    int idCount() {
        return 0;
    }

    /** Itself, if its words are the steps of the recipe's sequences; and otherwise null. */
    WordEncoder words() {
        return null;
    }

    /** Whether it needs what {@link #following} remembers of the steps before. */
    boolean looksBack() {
        return false;
    }

    /** What it encodes in place of a cell. {@code before} is what this gave for the step before, or null. */
    Object following(Object cell, Object before) {
        return cell;
    }

    /** The tokenizer's file that it reads, or null. */
    byte[] tokenizerFile() {
        return null;
    }

    final RawColumn raw(RawColumn.Kind kind) {
        return new RawColumn(column, kind, Collections.emptyList());
    }

    /** Marks its channels as missing, and returns what {@link #encode} then returns. */
    final boolean leaveGap(double[] out, int at) {
        Refusals.require(width() > 0, "the value is missing");
        Arrays.fill(out, at, at + width(), Double.NaN);
        return false;
    }

    static List<String> prefixed(String prefix, List<String> names) {
        return names.stream().map(name -> prefix + name).collect(Collectors.toList());
    }

    static List<String> numbered(String name, int count) {
        return IntStream.range(0, count).mapToObj(index -> name + "_" + index).collect(Collectors.toList());
    }

    /** The probabilities after the one that they leave over. */
    static double[] withTheRestFirst(double[] probabilities) {
        double[] all = new double[probabilities.length + 1];
        all[0] = 1 - Arrays.stream(probabilities).sum();
        System.arraycopy(probabilities, 0, all, 1, probabilities.length);
        return all;
    }
}
