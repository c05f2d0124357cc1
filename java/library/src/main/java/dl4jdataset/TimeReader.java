package dl4jdataset;

import java.time.LocalDateTime;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the times of one column. */
final class TimeReader {
    private static final Pattern END_OF_DAY = Pattern.compile("(?<![\\d:])24(?=:00(:00(\\.0+)?)?(?![\\d:.]))");

    final SourceColumn column;
    private final String dateFormat;
    private final TimeSpelling format;
    private final boolean insistsOnFormat; // a column's own, unlike that of the whole training file
    private final Boolean dayFirst;
    private final int firstYear;

    TimeReader(SourceColumn column, String ownFormat) {
        this.column = column;
        insistsOnFormat = ownFormat != null && !ownFormat.isEmpty();
        dateFormat = insistsOnFormat ? ownFormat : column.source.dateFormat;
        format = dateFormat == null || dateFormat.isEmpty() ? null : TimeSpelling.ofFormat(dateFormat);
        dayFirst = column.source.hasDayFirst(column);
        firstYear = column.source.firstYearOf(column);
    }

    /** A time that a recipe holds, or null for null. */
    static LocalDateTime inIso(String text) {
        if (text == null) {
            return null;
        }
        Moment moment = TimeSpelling.detected(text, null, TimeSpelling.POSIX_FIRST_YEAR);
        Refusals.require(moment != null, "the time is outside the years 1678 to 2261");
        return moment.time.withNano(0);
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
        if (cell instanceof Number && insistsOnFormat) { // such as 20240131
            return readText(column.word(CellValues.spelled(cell)));
        }
        return cell instanceof String ? readText(column.word((String) cell)) : Moment.of(cell);
    }

    private Moment readText(String text) {
        if (text == null || text.equals("NaT") || text.startsWith("0000-00-00")) {
            return null;
        }
        Map<String, String> fields = format == null ? null : formatted(text);
        if (fields != null) {
            return TimeSpelling.momentOf(text, fields, "1900", firstYear);
        }
        if (insistsOnFormat || (format != null && !CellValues.isAscii(text))) {
            throw Refusals.of(Refusals.quoted(text) + " does not fit the date format " + Refusals.quoted(dateFormat));
        }
        return TimeSpelling.detected(text, dayFirst, firstYear);
    }

    /** The fields of a text in the format, or null. A format's hours end at 23, but 24:00 ends a day. */
    private Map<String, String> formatted(String text) {
        if (text.endsWith(".0") && dateFormat.matches("%Y%m(%d)?")) { // as pandas writes whole numbers beside a gap
            return format.fields(text.substring(0, text.length() - 2), true);
        }
        Matcher end = END_OF_DAY.matcher(text);
        if (!dateFormat.contains("%H:%M") || !end.find()) {
            return format.fields(text, true);
        }
        Map<String, String> fields = format.fields(end.replaceFirst("00"), true);
        if (fields != null) {
            fields.put("hour", "24");
        }
        return fields;
    }
}
