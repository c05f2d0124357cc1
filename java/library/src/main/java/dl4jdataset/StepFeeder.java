package dl4jdataset;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import org.nd4j.linalg.api.ndarray.INDArray;

/** Encodes one sequence row by row, and remembers what the earlier rows left behind. */
final class StepFeeder {
    private final RecipePlan plan;
    private final RecipeOptions options;
    private final Consumer<String> listener;
    private final List<SlotTrack> tracks = new ArrayList<>();
    private final StepOrder order;
    private List<List<EncodedStep>> before; // what the last row gave each input, or null
    private String id;
    private StepTime time;
    private int row = -1;

    StepFeeder(RecipePlan plan, Consumer<String> listener) {
        this.plan = plan;
        this.options = plan.options;
        this.listener = listener;
        Refusals.require(options.groupsRows(), "each row of this recipe is a whole example, so call toDataSet");
        Refusals.require(plan.words == null || !plan.words.hasPieces(),
                "a tokenizer's file puts its special tokens around a whole sentence, so call toDataSet");
        WindowOptions windows = options.windows;
        boolean needsOtherRows = windows.looksAhead() || windows.scaleBy != null || windows.merges;
        Refusals.require(!needsOtherRows && options.timeOfDay == null,
                "one row does not make a step where the recipe has known, future, scale_by, every or time_of_day. "
                        + "Use recipe.latestWindow()");
        for (Slot input : plan.inputs) {
            tracks.add(new SlotTrack(input, tracks.size(), input.form));
        }
        order = options.time == null ? null : new StepOrder(options.time);
    }

    /** An array for each input. A row that is refused leaves nothing behind, unless the recipe drops it. */
    INDArray[] next(Object given) {
        row++;
        RowNotes notes = new RowNotes();
        List<List<EncodedStep>> steps = new ArrayList<>();
        List<EncodedExample> example = Collections.singletonList(new EncodedExample(null, row, steps));
        String newId;
        StepTime newTime;
        try {
            RawRows rows = new RawRows(plan, new Object[] {given}, row, notes);
            newId = idOf(rows);
            newTime = timeOf(rows, notes);
            GapRules gaps = new GapRules(options, tracks, notes);
            for (SlotTrack track : tracks) {
                steps.add(encode(track, rows, gaps, notes));
            }
            gaps.settle(example);
        } catch (IllegalArgumentException problem) {
            throw notes.placed(problem);
        }
        RowException dropped = mindGaps(steps, notes);
        INDArray[] arrays = null;
        if (dropped == null) {
            arrays = new ExampleArrays(plan, tracks, example, false).features();
            notes.tell(listener);
        }
        before = steps; // the other columns of a dropped row still fill later gaps
        id = newId;
        time = newTime;
        if (dropped != null) {
            throw dropped;
        }
        return arrays;
    }

    private String idOf(RawRows rows) {
        Object[] cells = options.id == null ? null : rows.cells(options.id, false);
        String name = cells == null ? null : options.id.name(cells[0]);
        if (name == null) {
            return id;
        }
        if (id != null && !NameList.respelled(name).equals(NameList.respelled(id))) {
            throw Refusals.of("the earlier rows are of " + Refusals.quoted(id)
                    + ". Call recipe.steps() for each sequence");
        }
        return name;
    }

    private StepTime timeOf(RawRows rows, RowNotes notes) {
        Object[] cells = order == null ? null : rows.cells(options.time.column, false);
        if (cells == null) {
            return time;
        }
        StepTime found = order.timeOf(cells[0]);
        Refusals.require(found != null, "the value is missing, and every step needs it");
        int change = time == null ? 1 : found.rank.compareTo(time.rank);
        Refusals.require(change >= 0, "it is earlier than the row before. Pass the rows in the order of their times");
        Clock clock = options.windows.breakingClock();
        if (clock != null) {
            clock.requireKindOf(found);
        }
        if (change == 0) {
            notes.warn(options.time.column, SeriesGrouper.SAME_TIME, null);
        } else if (time != null && clock != null && clock.between(time, found) != 1) {
            notes.warn(options.time.column, "it is not one step of " + clock + " after the row before", null);
        }
        return found;
    }

    private List<EncodedStep> encode(SlotTrack track, RawRows rows, GapRules gaps, RowNotes notes) {
        Slot slot = track.slot;
        Object[] cells = new SlotCells(slot, rows).at(0, 0);
        List<EncodedStep> steps = new ArrayList<>();
        if (slot.makesSteps) {
            notes.at(row, slot.encoders.get(0).column);
            for (Object token : slot.encoders.get(0).steps(cells[0], false)) {
                steps.add(slot.encode(row, new Object[] {token}, null, notes));
            }
            Refusals.require(!steps.isEmpty(), "the text has no token");
            return steps;
        }
        EncodedStep earlier = before == null ? null : before.get(track.index).get(0);
        EncodedStep step = slot.encode(row, cells, earlier, notes);
        boolean isOneForAll = earlier != null && !track.hasSteps() && options.window == 0;
        steps.add(isOneForAll ? gaps.oneOf(slot, Arrays.asList(earlier, step)) : step);
        return steps;
    }

    /** Warns of a gap that a mask would hide. It returns the error for a row that the recipe drops, or null. */
    private RowException mindGaps(List<List<EncodedStep>> steps, RowNotes notes) {
        for (SlotTrack track : tracks) {
            EncodedStep step = steps.get(track.index).get(0);
            if (step.gaps == 0) {
                continue;
            }
            SourceColumn lacking = GapRules.firstLacking(track.slot, step);
            notes.at(row, lacking);
            if (track.slot.policy == GapPolicy.DROP) {
                return notes.placed(Refusals.of(GapRules.DROPPED + "row. Go on with the next"));
            }
            if (track.slot.policy == GapPolicy.MASK) {
                notes.warn(lacking, "a missing value became 0, and rnnTimeStep takes no mask to show that", null);
            }
        }
        return null;
    }
}
