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

    SeriesGrouper(RecipeOptions options, List<SlotCells> cells, RowNotes notes) {
        this.options = options;
        this.cells = cells;
        this.notes = notes;
        for (SlotCells own : cells) {
            tracks.add(new SlotTrack(own.slot, tracks.size(), own.slot.form));
        }
    }

    List<EncodedExample> examples(RawRows rows) {
        String[] ids = ids(rows);
        BigDecimal[] times = times(rows);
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
                own.sort(Comparator.comparing(row -> times[row]));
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

    private EncodedExample encode(String id, List<Integer> rows, BigDecimal[] times) {
        List<List<EncodedStep>> steps = new ArrayList<>();
        tracks.forEach(track -> steps.add(new ArrayList<>(rows.size())));
        for (int time = 0; time < rows.size(); time++) {
            int row = rows.get(time);
            for (SlotTrack track : tracks) {
                List<EncodedStep> own = steps.get(track.index);
                EncodedStep before = time == 0 ? null : own.get(time - 1);
                own.add(track.slot.encode(row, cells.get(track.index).at(row, 0), before, notes));
            }
            if (time > 0 && times[row].compareTo(times[rows.get(time - 1)]) == 0) {
                notes.warn(options.time.column, SAME_TIME, null);
            }
        }
        return new EncodedExample(id, rows.get(0), steps);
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

    private BigDecimal[] times(RawRows rows) {
        BigDecimal[] times = new BigDecimal[rows.size()];
        if (options.time == null) {
            Arrays.setAll(times, BigDecimal::valueOf);
            return times;
        }
        Object[] given = rows.needed(options.time.column, true);
        StepOrder order = new StepOrder(options.time);
        for (int row = 0; row < times.length; row++) {
            notes.at(row, options.time.column);
            times[row] = order.rankOf(given[row]);
        }
        return times;
    }
}
