package dl4jdataset;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.MultiDataSet;

/**
 * The examples of some raw rows. The rows are read, encoded and checked once, and the arrays of any examples are made
 * when they are asked for. Windows share the steps of their series, and images are decoded only for the batch at hand.
 * It never changes, so threads can share it.
 */
final class EncodedRows {
    /** Which examples are made. */
    enum Mode {
        /** All, with labels if the rows have any. */
        ALL,
        /** All, without labels. */
        NO_LABELS,
        /** The latest window of each series, without labels. */
        LATEST
    }

    private final RecipePlan plan;
    private final List<SlotTrack> tracks;
    private final List<EncodedExample> examples;
    private final boolean repeatsFeatures; // as the labels
    private final boolean wantsLabels;

    private EncodedRows(RecipePlan plan, Mode mode, List<SlotTrack> tracks, List<EncodedExample> examples) {
        this.plan = plan;
        this.tracks = tracks;
        this.examples = examples;
        repeatsFeatures = mode == Mode.ALL && plan.labelsAreFeatures;
        wantsLabels = mode == Mode.ALL && !plan.labelsAreFeatures && !plan.outputs.isEmpty();
    }

    static EncodedRows of(RecipePlan plan, Mode mode, List<?> rows, Consumer<String> listener) {
        Object[] given = rows.toArray(new Object[0]);
        Refusals.require(given.length > 0, "there are no rows");
        RowNotes notes = new RowNotes();
        EncodedRows encoded;
        try {
            encoded = read(plan, mode, new RawRows(plan, given, 0, notes), notes);
        } catch (IllegalArgumentException problem) {
            throw notes.placed(problem);
        }
        if (encoded.size() == 0) {
            throw notes.nothingLeft();
        }
        notes.tell(listener);
        return encoded;
    }

    private static EncodedRows read(RecipePlan plan, Mode mode, RawRows rows, RowNotes notes) {
        RecipeOptions options = plan.options;
        List<SlotCells> cells = cellsOf(plan, mode, rows);
        boolean listsAreSteps = options.listsAreSteps || areSentences(plan, rows);
        boolean rowsAreSteps = findSteps(plan, mode, listsAreSteps, cells, notes);
        List<SlotTrack> tracks;
        List<EncodedExample> examples;
        if (rowsAreSteps) {
            SeriesGrouper grouper = new SeriesGrouper(plan, cells, forecasts(plan, mode, cells), notes);
            tracks = grouper.tracks;
            examples = grouper.examples(rows);
        } else {
            RowGrouper grouper = new RowGrouper(options, cells, notes);
            tracks = grouper.tracks;
            examples = grouper.examples(rows);
        }
        dropEmptyLabels(tracks.subList(plan.inputs.size(), tracks.size()), examples);
        if (tracks.size() < cells.size() && options.windows.areUsed()) { // the labels are empty, so it forecasts
            EncodedRows unlabelled = read(plan, Mode.NO_LABELS, rows, notes);
            return new EncodedRows(plan, mode, unlabelled.tracks, unlabelled.examples);
        }

        GapRules gaps = new GapRules(options, tracks, notes);
        gaps.settle(examples);
        if (options.window > 0) {
            examples = new WindowCutter(plan, tracks, mode == Mode.LATEST, notes).windowsOf(examples);
        } else if (rowsAreSteps) {
            examples.forEach(gaps::dropSteps);
        }
        if (plan.words != null) {
            plan.words.finish(tracks, examples);
        }
        if (plan.predictsNext) {
            SequenceCutter.labelWithNext(tracks.subList(plan.inputs.size(), tracks.size()), examples, notes);
        }
        SequenceCutter.cut(options.maxLength, options.losesStart, tracks, examples);
        gaps.dropExamples(examples);
        return new EncodedRows(plan, mode, tracks, examples);
    }

    /** Whether the rows are the past of a future that is not known yet. */
    private static boolean forecasts(RecipePlan plan, Mode mode, List<SlotCells> cells) {
        boolean lacksLabels = cells.size() == plan.inputs.size();
        return plan.horizon > 0 && lacksLabels && (mode == Mode.LATEST || plan.options.windows.areUsed());
    }

    private static List<SlotCells> cellsOf(RecipePlan plan, Mode mode, RawRows rows) {
        List<SlotCells> cells = new ArrayList<>();
        for (Slot input : plan.inputs) {
            cells.add(new SlotCells(input, rows));
        }
        if (mode == Mode.ALL && !plan.labelsAreFeatures && rows.haveLabels()) {
            for (Slot output : plan.outputs) {
                cells.add(new SlotCells(output, rows));
            }
        }
        return cells;
    }

    /** However training had its words, a row may be a whole sentence. It is one word only beside an id. */
    private static boolean areSentences(RecipePlan plan, RawRows rows) {
        return plan.words != null && (rows.cells(plan.options.id, false) == null
                || rows.needed(plan.words.column, true)[0] instanceof List);
    }

    /** Splits the cells that are sequences. If no input has any, it tells whether the rows are steps themselves. */
    private static boolean findSteps(RecipePlan plan, Mode mode, boolean listsAreSteps, List<SlotCells> cells,
            RowNotes notes) {
        int mostSteps = mode == Mode.LATEST ? plan.options.window : Integer.MAX_VALUE;
        boolean rowsAreSteps = plan.options.groupsRows();
        for (SlotCells own : cells) {
            if (!own.slot.isLabel || !rowsAreSteps) {
                own.findSteps(listsAreSteps, mostSteps, notes);
                rowsAreSteps &= !own.haveSteps();
            }
        }
        return rowsAreSteps;
    }

    private static void dropEmptyLabels(List<SlotTrack> outputs, List<EncodedExample> examples) {
        for (SlotTrack output : outputs) {
            if (!GapRules.isEmpty(output, examples)) {
                return;
            }
        }
        outputs.clear();
    }

    /** The number of examples, which is 1 at least. */
    int size() {
        return examples.size();
    }

    /** The steps of an example's longest array, or 1 if it has no sequence. */
    int length(int example) {
        int longest = 1;
        for (SlotTrack track : tracks) {
            longest = Math.max(longest, examples.get(example).length(track));
        }
        return longest;
    }

    /** Whether its examples need a MultiDataSet. */
    boolean isMulti() {
        return plan.isMulti();
    }

    /** Whether the recipe was to make labels, and the rows have none. */
    boolean lacksLabels() {
        return wantsLabels && tracks.size() == plan.inputs.size();
    }

    boolean isChannelsLast() {
        return plan.options.channelsLast;
    }

    /** The label names that each of its DataSets has, or none. */
    List<String> labelNames() {
        List<Encoder> encoders = tracks.get(tracks.size() - 1).slot.encoders;
        boolean hasOneLabel = tracks.size() == plan.inputs.size() + 1 && encoders.size() == 1;
        return hasOneLabel ? encoders.get(0).labelNames() : Collections.emptyList();
    }

    /** These examples, padded to their longest; or all for null. A mask that would hide nothing is null. */
    DataSet dataSet(int[] picks) {
        requireSingle(plan);
        ExampleArrays arrays = arraysOf(picks);
        return arrays.dataSet(labelNames());
    }

    /** The same with an array for each input and output. */
    MultiDataSet multiDataSet(int[] picks) {
        return arraysOf(picks).multiDataSet();
    }

    static void requireSingle(RecipePlan plan) {
        Refusals.require(!plan.isMulti(), "the recipe has several inputs or outputs, so call toMultiDataSet");
    }

    private ExampleArrays arraysOf(int[] picks) {
        List<EncodedExample> chosen = examples;
        if (picks != null) {
            chosen = Arrays.stream(picks).mapToObj(examples::get).collect(Collectors.toList());
        }
        return new ExampleArrays(plan, tracks, chosen, repeatsFeatures);
    }
}
