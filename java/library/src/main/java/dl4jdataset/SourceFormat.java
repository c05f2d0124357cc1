package dl4jdataset;

import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** How the training table was written, which settles how text in new rows is read. */
final class SourceFormat {
    final List<String> columns;
    final boolean isCsv;
    /** Null if training did not show it. */
    final DecimalMark decimal;
    final String dateFormat;
    final List<String> na;
    /** Whether, among names too, -999.0 is the missing -999. */
    final boolean takesNaAsNumbers;
    /** Whether text loses the spaces around it, as in JSON Lines. */
    final boolean trimsText;
    /** Whether the calendar of a time with a zone is that of its own clock, and not that of UTC. */
    final boolean followsLocalClock;
    private final Map<String, Integer> positions = new HashMap<>();
    private final Map<String, Boolean> dayFirst = new HashMap<>();
    private final Map<String, Integer> firstYears = new HashMap<>();
    private final Set<String> durations = new HashSet<>();

    SourceFormat(RecipeSettings settings) {
        columns = settings.names("columns");
        for (int at = 0; at < columns.size(); at++) {
            positions.putIfAbsent(CellValues.folded(columns.get(at)), at);
        }
        for (int at = 0; at < columns.size(); at++) {
            positions.put(columns.get(at), at); // an exact name comes first
        }
        isCsv = settings.text("separator") != null;
        decimal = DecimalMark.of(settings.word("decimal", ".", ","));
        dateFormat = settings.text("date_format");
        na = settings.names("na");
        settings.map("day_first").forEach((name, is) ->
                dayFirst.put(CellValues.folded((String) name), RecipeSettings.as(Boolean.class, is, "day_first")));
        settings.map("first_year").forEach((name, year) -> firstYears.put(CellValues.folded((String) name),
                RecipeSettings.as(Number.class, year, "first_year").intValue()));
        settings.names("durations").forEach(name -> durations.add(CellValues.folded(name)));
        takesNaAsNumbers = settings.flag("na_as_numbers");
        trimsText = settings.flag("trims_text");
        followsLocalClock = settings.flag("local_clock") || columns.isEmpty(); // as without any training
        // These tell which lines of a file are rows, and Java is given rows. Zones and periods are for frames.
        settings.finish("header", "encoding", "quote", "trims_padding", "blank_steps", "sheet", "skip_rows",
                "header_rows", "skip_footer", "footer_start", "fingerprint", "steps", "zones", "periods");
    }

    /** The column of a name or a position, or null for null. */
    SourceColumn column(Object key) {
        return key == null ? null : column(key, Collections.emptyList());
    }

    SourceColumn column(Object key, List<String> ownNa) {
        if (key instanceof Integer) {
            return new SourceColumn(key, (Integer) key, this, ownNa);
        }
        String name = RecipeSettings.as(String.class, key, "a column");
        Integer position = positions.getOrDefault(name, positions.get(CellValues.folded(name)));
        return new SourceColumn(name, position, this, ownNa);
    }

    /** Whether the column's dates had the day before the month, or null if training did not show it. */
    Boolean hasDayFirst(SourceColumn column) {
        return dayFirst.get(column.folded);
    }

    /** The first of the hundred years that the column's years of two digits stand for, or 0 without training. */
    int firstYearOf(SourceColumn column) {
        return firstYears.getOrDefault(column.folded, columns.isEmpty() ? 0 : TimeSpelling.POSIX_FIRST_YEAR);
    }

    boolean holdsDurations(SourceColumn column) {
        return durations.contains(column.folded);
    }
}
