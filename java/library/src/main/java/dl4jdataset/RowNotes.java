package dl4jdataset;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Knows where one call is among its rows, and gathers its warnings: one for each column and kind. */
final class RowNotes {
    private static final int MOST_VALUES = 10;

    private final Map<String, Warning> warnings = new LinkedHashMap<>();
    private int row;
    private SourceColumn column;

    /** Says where the next problem or warning would be. The column may be null. */
    void at(int newRow, SourceColumn newColumn) {
        row = newRow;
        column = newColumn;
    }

    /** Notes a warning for the row at hand. The column and the value may be null. */
    void warn(SourceColumn about, String what, String value) {
        Warning warning = warnings.computeIfAbsent(after(about, what), text -> new Warning(about));
        warning.firstRow = Math.min(warning.firstRow, row);
        warning.count++;
        if (value != null && warning.values.size() < MOST_VALUES) {
            warning.values.add(Refusals.quoted(value));
        }
    }

    /** The problem, with the place at hand. */
    RowException placed(IllegalArgumentException problem) {
        String message = "rows[" + row + "]" + after(column, problem.getMessage());
        return new RowException(message, row, nameOf(column), problem);
    }

    /** The error for rows that have all been left out, with the warnings as its reasons. */
    RowException nothingLeft() {
        List<String> reasons = new ArrayList<>();
        tell(reasons::add);
        Warning last = new Warning(null);
        last.firstRow = 0;
        for (Warning warning : warnings.values()) {
            last = warning; // examples are left out after their cells are read
        }
        String message = "no example is left. " + String.join("; ", reasons);
        return new RowException(message, last.firstRow, nameOf(last.column), null);
    }

    void tell(Consumer<String> listener) {
        warnings.forEach((text, warning) -> listener.accept("rows[" + warning.firstRow + "]" + text
                + (warning.values.isEmpty() ? "" : ": " + String.join(", ", warning.values))
                + (warning.count > 1 ? " (" + warning.count + " times in all)" : "")));
    }

    private static String after(SourceColumn column, String what) {
        return (column == null ? "" : ", " + column) + ": " + what;
    }

    private static String nameOf(SourceColumn column) {
        return column == null ? null : column.key.toString();
    }

    /** All that happened of one kind in one column. */
    private static final class Warning {
        final SourceColumn column;
        final Set<String> values = new LinkedHashSet<>();
        int firstRow = Integer.MAX_VALUE;
        long count;

        Warning(SourceColumn column) {
            this.column = column;
        }
    }
}
