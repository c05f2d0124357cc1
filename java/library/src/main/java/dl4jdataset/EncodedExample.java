package dl4jdataset;

import java.util.ArrayList;
import java.util.List;

/** A row, a sequence, or a window. A window only points into the steps of its series. */
final class EncodedExample {
    /** Its id or its metadata, or null. */
    final String name;
    /** The first of its rows. */
    final int row;
    /** For a series and its windows: the time of each step. Otherwise null. */
    final List<StepTime> times;
    /** For a series that is to be forecast: its steps up to the last observation. Otherwise 0. */
    final int observed;
    private final List<List<EncodedStep>> steps; // of each track
    private final int dayKeptTo; // of the month, by the times
    private final int first;
    private final int size; // of a window, and otherwise 0

    EncodedExample(String name, int row, List<List<EncodedStep>> steps) {
        this(name, row, steps, null, null, 0);
    }

    EncodedExample(String name, int row, List<List<EncodedStep>> steps, List<StepTime> times, Clock clock,
            int observed) {
        this.name = name;
        this.row = row;
        this.steps = steps;
        this.times = clock == null ? null : times;
        dayKeptTo = clock == null ? 0 : clock.dayKeptTo(times.stream());
        this.observed = observed;
        first = 0;
        size = 0;
    }

    private EncodedExample(EncodedExample series, int first, int size) {
        name = series.name;
        row = series.steps.get(0).get(first).row;
        steps = series.steps;
        times = series.times;
        dayKeptTo = series.dayKeptTo;
        observed = series.observed;
        this.first = first;
        this.size = size;
    }

    EncodedExample window(int start, int length) {
        return new EncodedExample(this, start, length);
    }

    /** The times that a window forecasts, or null if it has labels or no clock. */
    List<StepTime> timesAhead(RecipePlan plan) {
        WindowOptions options = plan.options.windows;
        if (observed == 0 || options.clock == null) {
            return null;
        }
        List<StepTime> ahead = new ArrayList<>();
        int last = first + size - 1;
        for (int later = options.lead + 1; later <= options.lead + plan.horizon; later++) {
            // With known columns the rows of the future are there, and show holidays too.
            ahead.add(options.looksAhead() ? times.get(last + later)
                    : options.clock.after(times.get(last), later, dayKeptTo));
        }
        return ahead;
    }

    /** All steps of the row or the series, which the rules for gaps may change before windows are cut. */
    List<EncodedStep> steps(SlotTrack track) {
        return steps.get(track.index);
    }

    /** The steps that it has in a track's array. */
    int length(SlotTrack track) {
        if (size == 0) {
            return steps(track).size();
        }
        if (track.slot.futureSteps > 0) {
            return track.slot.futureSteps;
        }
        return track.hasSteps() ? size : 1;
    }

    /** What lies at a step of a track's array, for one of the slot's offsets. */
    EncodedStep step(SlotTrack track, int time, int offset) {
        int own = size == 0 || track.hasSteps() ? time : size - 1;
        own += track.slot.futureSteps > 0 ? size + track.slot.reach() - track.slot.futureSteps : 0;
        return steps(track).get(first + own + offset);
    }

    /** The count of missing values at a step of a track's array. */
    int gaps(SlotTrack track, int time) {
        int count = 0;
        for (int offset : track.slot.offsets) {
            count += step(track, time, offset).gaps;
        }
        return count;
    }
}
