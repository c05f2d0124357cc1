package dl4jdataset;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Finds the windows of series. It copies none, so its memory follows the series and not the windows' values. */
final class WindowCutter {
    private final RecipePlan plan;
    private final WindowOptions options;
    private final List<SlotTrack> tracks;
    private final boolean onlyLatest;
    private final RowNotes notes;
    private final int reach; // the rows that must follow a window

    WindowCutter(RecipePlan plan, List<SlotTrack> tracks, boolean onlyLatest, RowNotes notes) {
        this.plan = plan;
        this.options = plan.options.windows;
        this.tracks = tracks;
        this.onlyLatest = onlyLatest;
        this.notes = notes;
        int farthest = 0;
        for (SlotTrack track : tracks) {
            farthest = Math.max(farthest, track.slot.reach());
        }
        reach = farthest;
    }

    List<EncodedExample> windowsOf(List<EncodedExample> allSeries) {
        List<EncodedExample> windows = new ArrayList<>();
        for (EncodedExample series : allSeries) {
            int steps = series.steps(tracks.get(0)).size();
            boolean isPrompt = onlyLatest && plan.hasText; // which may be shorter than a window
            int size = isPrompt ? Math.max(1, steps) : plan.options.window;
            int last = steps - size - reach;
            notes.at(series.row, null);
            if (onlyLatest && series.observed >= size && steps < series.observed + reach) {
                notes.warn(null, lacksKnownRows(), series.name);
            } else if (last < 0) {
                notes.warn(null, tooShort(steps, size + reach), series.name);
            } else {
                warnOfNewId(series.name);
                tracks.forEach(track -> track.slot.addKnownFuture(series.steps(track)));
                cut(series, onlyLatest ? last : 0, last, size, windows);
            }
        }
        return windows;
    }

    private void warnOfNewId(String id) {
        if (id != null && options.scaleBy == WindowOptions.ScaleBy.ID && plan.seriesScale.ofSeries(id) == null) {
            notes.warn(plan.options.id, "training lacked this id, so its windows are scaled by their own values", id);
        }
    }

    private void cut(EncodedExample series, int from, int last, int size, List<EncodedExample> windows) {
        Clock clock = options.breakingClock();
        int next = from + 1; // the first step after a window's start that may not follow the one before it
        for (int first = from; first <= last; first += plan.options.stride) {
            int stop = first + size + reach;
            next = Math.max(next, first + 1);
            while (clock != null && next < stop
                    && clock.between(series.times.get(next - 1), series.times.get(next)) == 1) {
                next++;
            }
            if (clock == null || next >= stop) {
                windows.add(series.window(first, size));
            } else {
                notes.at(series.steps(tracks.get(0)).get(next).row, null);
                notes.warn(plan.options.time.column, "left out a window, because this time is not one step of " + clock
                        + " after the one before", series.name);
            }
        }
    }

    private String lacksKnownRows() {
        String columns = RecipePlan.encodersOf(plan.inputs).map(encoder -> encoder.column.key).filter(options::isKnown)
                .distinct().map(Refusals::quoted).collect(Collectors.joining(", "));
        return "left out a series that lacks the " + reach + " rows after its last observation. They need the known "
                + "columns " + columns + ", and null for what is forecast";
    }

    private String tooShort(int steps, int needed) {
        if (plan.hasText && steps == 0) {
            return "left out an empty text";
        }
        String what = plan.hasText ? "a text with fewer than the " + needed + " tokens"
                : "a series with fewer than the " + needed + " rows";
        String future = reach > 0 ? " and its future" : "";
        String fix = tracks.size() > plan.inputs.size() && reach > 0 ? ". To forecast, use recipe.latestWindow()" : "";
        return "left out " + what + " of a window" + future + fix;
    }
}
