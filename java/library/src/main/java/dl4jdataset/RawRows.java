package dl4jdataset;

import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The rows of one call, which are all maps or all lists. It finds the cells of a recipe's columns in them. */
final class RawRows {
    private static final String ABSENT = "the row has no such column. For a missing value, pass null";

    private final RecipePlan plan;
    private final RowNotes notes;
    private final Object[] rows;
    private final boolean areMaps;
    private final int firstNumber;
    private Map<String, List<Object>> keys; // those of all rows, by their folded names

    /** Messages count the rows from {@code firstNumber}. */
    RawRows(RecipePlan plan, Object[] rows, int firstNumber, RowNotes notes) {
        this.plan = plan;
        this.notes = notes;
        this.rows = rows;
        this.firstNumber = firstNumber;
        areMaps = rows[0] instanceof Map;
        for (int row = 0; row < rows.length; row++) {
            at(row, null);
            if (!areMaps && !(rows[row] instanceof List)) {
                rows[row] = CellValues.unwrapped(rows[row]);
            }
            Refusals.require(areMaps ? rows[row] instanceof Map : rows[row] instanceof List,
                    "every row must be a Map by column name, or every row a List in the training file's order");
        }
    }

    int size() {
        return rows.length;
    }

    /** Whether they have any of the columns that only labels use, or no such column is needed. */
    boolean haveLabels() {
        for (SourceColumn label : plan.ownLabels) {
            if (cells(label, false) != null) {
                return true;
            }
        }
        return plan.ownLabels.isEmpty();
    }

    /** The cells of a slot, by encoder and row. */
    Object[][] cells(Slot slot) {
        Object[][] cells = new Object[slot.encoders.size()][];
        for (int index = 0; index < cells.length; index++) {
            SourceColumn wanted = slot.encoders.get(index).column;
            Object[] own = plan.toGenerate.contains(wanted.key) ? cells(wanted, false) : needed(wanted, !slot.isLabel);
            cells[index] = own == null ? new Object[rows.length] : own;
        }
        return cells;
    }

    /** The cells of a column that must be there. */
    Object[] needed(SourceColumn wanted, boolean inEveryRow) {
        Object[] cells = cells(wanted, inEveryRow);
        if (cells == null) {
            at(0, wanted);
            Refusals.require(areMaps, "the training file's order has no place for it, so pass rows as maps");
            Refusals.require(wanted.key instanceof String,
                    "it had no name of its own in training, so pass rows as lists");
            throw Refusals.of(ABSENT);
        }
        return cells;
    }

    /** The cells of a column, or null if no row has it. */
    Object[] cells(SourceColumn wanted, boolean inEveryRow) {
        at(0, wanted);
        return areMaps ? fromMaps(wanted, inEveryRow) : fromLists(wanted);
    }

    private Object[] fromMaps(SourceColumn wanted, boolean inEveryRow) {
        Object key = keyOf(wanted);
        if (key == null) {
            return null;
        }
        Object[] cells = new Object[rows.length];
        for (int row = 0; row < rows.length; row++) {
            Map<?, ?> map = (Map<?, ?>) rows[row];
            cells[row] = CellValues.unwrapped(map.get(key));
            if (cells[row] == null && inEveryRow && !map.containsKey(key)) {
                at(row, wanted);
                throw Refusals.of(ABSENT);
            }
        }
        return cells;
    }

    private Object[] fromLists(SourceColumn wanted) {
        int size = ((List<?>) rows[0]).size();
        int position = positionOf(wanted, size);
        if (position < 0) {
            return null;
        }
        Object[] cells = new Object[rows.length];
        for (int row = 0; row < rows.length; row++) {
            List<?> list = (List<?>) rows[row];
            if (list.size() != size) {
                at(row, null);
                throw Refusals.of("the row is not as long as the first");
            }
            cells[row] = CellValues.unwrapped(list.get(position));
        }
        return cells;
    }

    private Object keyOf(SourceColumn wanted) {
        if (wanted.key instanceof Integer) {
            return null;
        }
        if (((Map<?, ?>) rows[0]).containsKey(wanted.key)) {
            return wanted.key;
        }
        if (keys == null) {
            Set<Object> all = new HashSet<>();
            Arrays.stream(rows).forEach(row -> all.addAll(((Map<?, ?>) row).keySet()));
            keys = all.stream().collect(Collectors.groupingBy(key -> CellValues.folded(String.valueOf(key))));
        }
        List<Object> found = keys.getOrDefault(wanted.folded, Collections.singletonList(null));
        Refusals.require(found.size() == 1 || found.contains(wanted.key),
                "several keys differ from its name only in letter case or spaces");
        return found.size() == 1 ? found.get(0) : wanted.key;
    }

    /** A list has all the training columns, or all but the labels. It is -1 for a column that has no place. */
    private int positionOf(SourceColumn wanted, int size) {
        List<String> columns = plan.options.source.columns;
        int all = columns.isEmpty() ? size : columns.size();
        Set<Integer> labels = plan.labelPositions;
        if (size != all && size != all - labels.size()) {
            at(0, null);
            throw Refusals.of("the row has " + size + " cells, and the training file had " + all
                    + (labels.isEmpty() ? "" : ", or " + (all - labels.size()) + " without the labels"));
        }
        Integer position = wanted.position;
        if (position == null || position < 0 || position >= all) {
            return -1;
        }
        if (size == all) {
            return position;
        }
        if (labels.contains(position)) {
            return -1;
        }
        int labelsBefore = 0;
        for (int label : labels) {
            labelsBefore += label < position ? 1 : 0;
        }
        return position - labelsBefore;
    }

    private void at(int row, SourceColumn column) {
        notes.at(firstNumber + row, column);
    }
}
