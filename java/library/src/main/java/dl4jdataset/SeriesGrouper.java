package dl4jdataset;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Makes sequences of rows that are steps. They come in the order of their first rows. Without an id there is one. */
final class SeriesGrouper {
    static final String SAME_TIME = "an earlier row of the series has the same time, and both stay";

    final List<SlotTrack> tracks = new ArrayList<>();
    private final RecipeOptions options;
    private final List<SlotCells> cells;
    private final RowNotes notes;
    private final Resampler resampler;
    private final boolean forecasts;

    /** Where it {@code forecasts}, the rows after a series' last observation give only their known columns. */
    SeriesGrouper(RecipePlan plan, List<SlotCells> cells, boolean forecasts, RowNotes notes) {
        this.options = plan.options;
        this.forecasts = forecasts;
        resampler = new Resampler(plan, tracks, notes);
        this.cells = cells;
        this.notes = notes;
        for (SlotCells own : cells) {
            tracks.add(new SlotTrack(own.slot, tracks.size(), own.slot.form));
        }
    }

    List<EncodedExample> examples(RawRows rows) {
        String[] ids = ids(rows);
        StepTime[] times = times(rows);
        Map<String, List<Integer>> series = new LinkedHashMap<>();
        for (int row = 0; row < rows.size(); row++) {
            if (options.id != null && ids[row] == null) {
                dropRow(row, options.id);
                continue;
            }
            List<Integer> own = series.computeIfAbsent(ids[row], id -> new ArrayList<>());
            if (times[row] == null) {
                dropRow(row, options.time.column);
            } else {
                own.add(row);
            }
        }
        List<EncodedExample> examples = new ArrayList<>();
        series.forEach((id, own) -> {
            if (!own.isEmpty()) {
                own.sort(Comparator.comparing(row -> times[row].rank));
                examples.add(encode(id, own, times));
            }
        });
        return examples;
    }

    private void dropRow(int row, SourceColumn lacking) {
        notes.at(row, lacking);
        Refusals.require(options.missing == GapPolicy.DROP && options.window == 0,
                "the value is missing, and every step needs it");
        notes.warn(null, GapRules.DROPPED + "row", null);
    }

    private EncodedExample encode(String id, List<Integer> rows, StepTime[] times) {
        List<RawStep> raw = new ArrayList<>(rows.size());
        for (int row : rows) {
            Object[][] own = new Object[tracks.size()][];
            Arrays.setAll(own, track -> cells.get(track).at(row, 0));
            raw.add(new RawStep(row, times[row], own));
        }
        raw = resampler.onTheClock(raw);
        int observed = forecasts ? resampler.observed(raw) : 0;
        raw = forecasts ? resampler.reachingAhead(raw, observed) : raw;

        List<List<EncodedStep>> steps = new ArrayList<>();
        tracks.forEach(track -> steps.add(new ArrayList<>(rows.size())));
        List<StepTime> stepTimes = new ArrayList<>();
        for (RawStep step : raw) {
            int time = stepTimes.size();
            for (SlotTrack track : tracks) {
                List<EncodedStep> own = steps.get(track.index);
                EncodedStep before = time == 0 ? null : own.get(time - 1);
                own.add(track.slot.encode(step.row, step.cells[track.index], before, notes));
            }
            boolean isRepeat = time > 0 && step.time.rank.compareTo(stepTimes.get(time - 1).rank) == 0;
            if (isRepeat && options.windows.breakingClock() == null) {
                notes.warn(options.time.column, SAME_TIME, null);
            }
            stepTimes.add(step.time);
        }
        return new EncodedExample(id, rows.get(0), steps, stepTimes, options.windows.clock, observed);
    }

    /** Among ids that are all numbers, 1.0 is 1 and NA is missing. */
    private String[] ids(RawRows rows) {
        String[] ids = new String[rows.size()];
        if (options.id == null) {
            return ids;
        }
        Object[] given = rows.needed(options.id, true);
        for (int row = 0; row < ids.length; row++) {
            notes.at(row, options.id);
            ids[row] = options.id.name(given[row]);
        }
        if (!NameList.areWords(new HashSet<>(Arrays.asList(ids)))) {
            for (int row = 0; row < ids.length; row++) {
                boolean isMissing = ids[row] == null || CellValues.MISSING.contains(ids[row]);
                ids[row] = isMissing ? null : NameList.respelled(ids[row]);
            }
        }
        return ids;
    }

    private StepTime[] times(RawRows rows) {
        StepTime[] times = new StepTime[rows.size()];
        if (options.time == null) {
            Arrays.setAll(times, row -> new StepTime(BigDecimal.valueOf(row)));
            return times;
        }
        Object[] given = rows.needed(options.time.column, true);
        StepOrder order = new StepOrder(options.time);
        for (int row = 0; row < times.length; row++) {
            notes.at(row, options.time.column);
            times[row] = order.timeOf(given[row]);
        }
        if (options.timeOfDay != null) {
            Object[] hours = rows.needed(options.timeOfDay.column, true);
            StepOrder clock = new StepOrder(options.timeOfDay);
            for (int row = 0; row < times.length; row++) {
                notes.at(row, options.timeOfDay.column);
                times[row] = clock.addTo(times[row], hours[row]);
            }
        }
        return times;
    }
}
