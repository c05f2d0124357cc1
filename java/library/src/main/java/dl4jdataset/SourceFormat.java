package dl4jdataset;

import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** How the training table was written, which settles how text in new rows is read. */
final class SourceFormat {
    final List<String> columns;
    final boolean isCsv;
    /** Null if training did not show it. */
    final DecimalMark decimal;
    final String dateFormat;
    final List<String> na;
    private final Map<String, Integer> positions = new HashMap<>();
    private final Map<String, Boolean> dayFirst = new HashMap<>();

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
        settings.finish("header", "encoding", "quote");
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
}
