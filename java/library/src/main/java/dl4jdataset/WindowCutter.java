package dl4jdataset;

import java.util.ArrayList;
import java.util.List;

/** Finds the windows of series. It copies nothing, so its memory follows the series and not the windows' values. */
final class WindowCutter {
    private final RecipePlan plan;
    private final List<SlotTrack> tracks;
    private final boolean onlyLatest;
    private final RowNotes notes;
    private final int reach; // the rows that must follow a window

    WindowCutter(RecipePlan plan, List<SlotTrack> tracks, boolean onlyLatest, RowNotes notes) {
        this.plan = plan;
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
            if (last < 0) {
                notes.at(series.row, null);
                notes.warn(null, tooShort(steps, size + reach), series.name);
            } else if (onlyLatest) {
                windows.add(series.window(last, size));
            } else {
                for (int first = 0; first <= last; first += plan.options.stride) {
                    windows.add(series.window(first, size));
                }
            }
        }
        return windows;
    }

    private String tooShort(int steps, int needed) {
        if (plan.hasText && steps == 0) {
            return "left out an empty text";
        }
        String what = plan.hasText ? "a text with fewer than the " + needed + " tokens"
                : "a series with fewer than the " + needed + " rows";
        String future = reach > 0 ? " and its future. To forecast, use recipe.latestWindow()" : "";
        return "left out " + what + " of a window" + future;
    }
}
