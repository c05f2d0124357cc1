package dl4jdataset;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.LocalTime;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Lengths of time as seconds: Java's own, and text as people, pandas, Python and ISO 8601 write it. */
final class Durations {
    private static final String SECONDS = "(?:\\.\\d{1,9})?";
    private static final Pattern CLOCK = Pattern.compile("(?:(?<minus>-)|(?<days>-?\\d{1,5}) days?,? \\+?)?"
            + "(?<hours>\\d{1,6}):(?<minutes>[0-5]\\d):(?<seconds>[0-5]\\d" + SECONDS + ")");
    private static final Pattern ISO = Pattern.compile("(?<minus>-)?P(?=.*\\d)(?:(?<days>\\d{1,5})D)?"
            + "(?:T(?:(?<hours>\\d{1,6})H)?(?:(?<minutes>\\d{1,7})M)?(?:(?<seconds>\\d{1,9}" + SECONDS + ")S)?)?");
    private static final String COUNT = "\\d{1,9}" + SECONDS;
    private static final Pattern IN_WORDS = Pattern.compile("(?i)(?<minus>-)?(?=\\d)"
            + "(?:(?<days>" + COUNT + ") ?d(?:ays?)?,? ?)?(?:(?<hours>" + COUNT + ") ?h(?:(?:ou)?rs?)?,? ?)?"
            + "(?:(?<minutes>" + COUNT + ") ?m(?:in(?:ute)?s?)?,? ?)?"
            + "(?:(?<seconds>" + COUNT + ") ?s(?:ec(?:ond)?s?)?)?");

    private Durations() {
    }

    /** Null if the cell is no length of time. A time of day counts from midnight. */
    static BigDecimal secondsOf(Object cell) {
        if (cell instanceof Duration) {
            Duration length = (Duration) cell;
            return BigDecimal.valueOf(length.getSeconds()).add(BigDecimal.valueOf(length.getNano(), 9));
        }
        if (cell instanceof LocalTime) {
            return BigDecimal.valueOf(((LocalTime) cell).toNanoOfDay(), 9);
        }
        if (!(cell instanceof String)) {
            return null;
        }
        String text = CellValues.stripped((String) cell);
        Pattern unlessIso = text.contains(":") ? CLOCK : IN_WORDS;
        Matcher found = (text.contains("P") ? ISO : unlessIso).matcher(text);
        if (!found.matches()) {
            return null;
        }
        BigDecimal seconds = part(found, "days", Moment.DAY / Moment.SECOND).add(part(found, "hours", 3600))
                .add(part(found, "minutes", 60)).add(part(found, "seconds", 1));
        return found.group("minus") == null ? seconds : seconds.negate();
    }

    private static BigDecimal part(Matcher found, String unit, long seconds) {
        String count = found.group(unit);
        return count == null ? BigDecimal.ZERO : new BigDecimal(count).multiply(BigDecimal.valueOf(seconds));
    }
}
