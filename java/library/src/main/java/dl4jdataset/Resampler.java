package dl4jdataset;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** Puts the sorted rows of a series on the recipe's clock: it merges rows, inserts steps, and reaches ahead. */
final class Resampler {
    private static final int MOST_INSERTED = 100; // steps for each row
    private static final int FEW_STEPS = 100_000; // that may be inserted into any series

    private final RecipePlan plan;
    private final WindowOptions options;
    private final Clock clock;
    private final List<SlotTrack> tracks;
    private final RowNotes notes;

    Resampler(RecipePlan plan, List<SlotTrack> tracks, RowNotes notes) {
        this.plan = plan;
        this.options = plan.options.windows;
        this.clock = options.clock;
        this.tracks = tracks;
        this.notes = notes;
    }

    /** Chooses a cell of a step that is made of others. */
    private interface CellRule {
        Object cell(SlotTrack track, int encoder);
    }

    private RawStep stepOf(int row, StepTime time, CellRule rule) {
        Object[][] cells = new Object[tracks.size()][];
        for (SlotTrack track : tracks) {
            cells[track.index] = new Object[track.slot.encoders.size()];
            Arrays.setAll(cells[track.index],
                    at -> showsTheTime(track.slot.encoders.get(at)) ? time.value() : rule.cell(track, at));
        }
        return new RawStep(row, time, cells);
    }

    private boolean showsTheTime(Encoder encoder) {
        return plan.options.time != null && encoder.column.key.equals(plan.options.time.column.key)
                && (encoder.holdsQuantities() || encoder.raw().getKind() == RawColumn.Kind.TIME);
    }

    /** One step for each of the clock's, where the recipe asks for that. */
    List<RawStep> onTheClock(List<RawStep> rows) {
        List<RawStep> steps = rows;
        if (plan.options.timeOfDay != null) { // so that the calendar of the dates shows the hour too
            steps.replaceAll(step -> stepOf(step.row, step.time, (track, at) -> step.cells[track.index][at]));
        }
        if (clock != null) {
            notes.at(steps.get(0).row, plan.options.time.column);
            clock.requireKindOf(steps.get(0).time);
            steps = options.merges ? merged(steps) : steps;
            steps = options.gaps == WindowOptions.Gaps.FILL ? filled(steps) : steps;
        }
        return steps;
    }

    private List<RawStep> merged(List<RawStep> rows) {
        List<RawStep> steps = new ArrayList<>();
        int first = 0;
        for (int last = 0; last < rows.size(); last++) {
            StepTime start = clock.startOf(rows.get(last).time);
            if (last + 1 == rows.size() || clock.between(start, clock.startOf(rows.get(last + 1).time)) != 0) {
                List<RawStep> own = rows.subList(first, last + 1);
                steps.add(stepOf(rows.get(last).row, start, (track, at) -> mergedCell(own, track, at)));
                first = last + 1;
            }
        }
        return steps;
    }

    /** Numbers have their mean or their sum, and other columns their last value. */
    private Object mergedCell(List<RawStep> rows, SlotTrack track, int at) {
        Encoder encoder = track.slot.encoders.get(at);
        if (!encoder.holdsQuantities()) {
            for (int index = rows.size() - 1; index >= 0; index--) {
                if (hasValue(rows.get(index), track, at)) {
                    return rows.get(index).cells[track.index][at];
                }
            }
            return null;
        }
        double[] sums = new double[encoder.width()];
        int[] counts = new int[sums.length];
        int size = 0;
        for (RawStep row : rows) {
            double[] numbers = numbersOf(row, track, at);
            Refusals.require(numbers.length <= sums.length && (size == 0 || numbers.length % size == 0),
                    "its list has another length than the recipe needs");
            size = Math.max(size, numbers.length);
            for (int entry = 0; entry < numbers.length; entry++) {
                if (!Double.isNaN(numbers[entry])) {
                    sums[entry] += numbers[entry];
                    counts[entry]++;
                }
            }
        }
        boolean isSum = options.sums.contains(encoder.column.key);
        List<Double> values = new ArrayList<>();
        for (int entry = 0; entry < size; entry++) {
            values.add(counts[entry] == 0 ? Double.NaN : sums[entry] / (isSum ? 1 : counts[entry]));
        }
        return values.isEmpty() ? null : values;
    }

    private double[] numbersOf(RawStep step, SlotTrack track, int at) {
        Encoder encoder = track.slot.encoders.get(at);
        Object cell = step.cells[track.index][at];
        notes.at(step.row, encoder.column);
        if (cell == null) {
            return new double[0];
        }
        List<?> entries = cell instanceof List ? (List<?>) cell : Collections.singletonList(cell);
        return entries.stream().mapToDouble(encoder::quantity).toArray();
    }

    private boolean hasValue(RawStep step, SlotTrack track, int at) {
        Encoder encoder = track.slot.encoders.get(at);
        if (encoder.holdsQuantities()) {
            return !Arrays.stream(numbersOf(step, track, at)).allMatch(Double::isNaN);
        }
        notes.at(step.row, encoder.column);
        return encoder.encode(step.cells[track.index][at], new double[encoder.width()], 0, null, new RowNotes());
    }

    private List<RawStep> filled(List<RawStep> rows) {
        List<RawStep> steps = new ArrayList<>();
        long most = rows.size() + Math.max(FEW_STEPS, (long) MOST_INSERTED * rows.size());
        int day = clock.dayKeptTo(rows.stream().map(row -> row.time));
        RawStep before = null;
        for (RawStep row : rows) {
            long distance = before == null ? 1 : clock.between(before.time, row.time);
            notes.at(row.row, plan.options.time.column);
            Refusals.require(steps.size() + distance <= most, "the steps before it are too many to fill. Is it right?");
            for (long later = 1; later < distance; later++) {
                steps.add(emptyStep(before, later, day));
            }
            steps.add(row);
            before = row;
        }
        return steps;
    }

    /** It has its own time, and the static values of the row before it. */
    private RawStep emptyStep(RawStep before, long later, int dayKeptTo) {
        return stepOf(before.row, clock.after(before.time, later, dayKeptTo),
                (track, at) -> track.slot.isLabel || track.hasSteps() ? null : before.cells[track.index][at]);
    }

    /** How many steps there are up to the last that has an observation. Those after it lie in the future. */
    int observed(List<RawStep> steps) {
        int count = steps.size();
        while (count > 0 && !isObserved(steps.get(count - 1))) {
            count--;
        }
        return count;
    }

    private boolean isObserved(RawStep step) {
        boolean hasColumn = false;
        for (SlotTrack track : tracks) {
            for (int at = 0; track.hasSteps() && at < track.slot.encoders.size(); at++) {
                Object key = track.slot.encoders.get(at).column.key;
                if (plan.forecastColumns.isEmpty() ? !options.isKnown(key) : plan.forecastColumns.contains(key)) {
                    hasColumn = true;
                    if (hasValue(step, track, at)) {
                        return true;
                    }
                }
            }
        }
        return !hasColumn;
    }

    /**
     * The observed steps, and then those whose known columns the last window needs. These give nothing else. Where only
     * the calendar is known, the rows need not have them.
     */
    List<RawStep> reachingAhead(List<RawStep> steps, int observed) {
        int wanted = observed == 0 || !options.looksAhead() ? observed : observed + options.lead + plan.horizon;
        if (0 < observed && observed < steps.size() && (!options.looksAhead() || knowsOnlyTheCalendar())) {
            notes.at(steps.get(observed).row, null);
            notes.warn(null, "from here on the rows lack what is forecast, so the series ends before them", null);
        }
        List<RawStep> result = new ArrayList<>(steps.subList(0, observed));
        int day = clock == null ? 0 : clock.dayKeptTo(steps.stream().map(step -> step.time));
        for (int index = observed; index < wanted && (index < steps.size() || knowsOnlyTheCalendar()); index++) {
            RawStep last = steps.get(observed - 1);
            RawStep own = index < steps.size() ? steps.get(index)
                    : emptyStep(steps.get(steps.size() - 1), index - steps.size() + 1, day);
            result.add(stepOf(own.row, own.time, (track, at) ->
                    (options.isKnown(track.slot.encoders.get(at).column.key) ? own : last).cells[track.index][at]));
        }
        return result;
    }

    private boolean knowsOnlyTheCalendar() {
        return clock != null && RecipePlan.encodersOf(plan.inputs).map(encoder -> encoder.column.key)
                .filter(options::isKnown).allMatch(plan.options.time.column.key::equals);
    }
}
