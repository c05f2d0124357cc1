package dl4jdataset;

import java.time.LocalDateTime;
import java.util.Map;

/** Reads the times of one column. */
final class TimeReader {
    final SourceColumn column;
    private final String dateFormat;
    private final TimeSpelling format;
    private final boolean insistsOnFormat; // a column's own, unlike that of the whole training file
    private final Boolean dayFirst;

    TimeReader(SourceColumn column, String ownFormat) {
        this.column = column;
        insistsOnFormat = ownFormat != null && !ownFormat.isEmpty();
        dateFormat = insistsOnFormat ? ownFormat : column.source.dateFormat;
        format = dateFormat == null || dateFormat.isEmpty() ? null : TimeSpelling.ofFormat(dateFormat);
        dayFirst = column.source.hasDayFirst(column);
    }

    /** A time that a recipe holds, or null for null. */
    static LocalDateTime inIso(String text) {
        return text == null ? null : TimeSpelling.detected(text, null).time.withNano(0);
    }

    /** Whether the cell is a plain number, as the times that sort steps may be. */
    boolean isNumber(Object cell) {
        if (!(cell instanceof String)) {
            return cell instanceof Number;
        }
        String text = column.word((String) cell);
        return text != null && DecimalMark.isNumber(text) && (format == null || format.fields(text, true) == null);
    }

    /** The cell's time, or null if it is missing. */
    Moment read(Object given) {
        Object cell = CellValues.unwrapped(given);
        if (cell == null || CellValues.isNaN(cell)) {
            return null;
        }
        return cell instanceof String ? readText(column.word((String) cell)) : Moment.of(cell);
    }

    private Moment readText(String text) {
        if (text == null || text.equals("NaT")) {
            return null;
        }
        Map<String, String> fields = format == null ? null : format.fields(text, true);
        if (fields != null) {
            return TimeSpelling.momentOf(text, fields, "1900");
        }
        if (insistsOnFormat || (format != null && !CellValues.isAscii(text))) {
            throw Refusals.of(Refusals.quoted(text) + " does not fit the date format " + Refusals.quoted(dateFormat));
        }
        return TimeSpelling.detected(text, dayFirst);
    }
}
