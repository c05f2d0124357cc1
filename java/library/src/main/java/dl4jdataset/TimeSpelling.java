package dl4jdataset;

import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One way to write a time: a pattern whose named groups are its fields. */
final class TimeSpelling {
    /** Of the hundred that years of two digits stand for, unless a recipe says otherwise. */
    static final int POSIX_FIRST_YEAR = 1969;

    private static final List<String> MONTHS = Arrays.asList(
            "january february march april may june july august september october november december".split(" "));
    private static final String CLOCK =
            "(?<hour>\\d\\d?):(?<minute>\\d\\d)(?::(?<second>\\d\\d)(?:[.,](?<fraction>\\d{1,9}))?)?"
            + " ?(?<half>[ap]m)? ?(?<zone>z|utc|gmt|[-+]\\d\\d(?::?\\d\\d)?)?";
    private static final String THEN = "(?:(?:t|,? +)" + CLOCK + ")?";
    /** Those that need no format, in the order in which they are tried. */
    private static final List<TimeSpelling> USUAL = Arrays.asList(
            new TimeSpelling("(?<year>\\d{4})(?<mark>[-/.])(?<month>\\d\\d?)\\k<mark>(?<day>\\d\\d?)" + THEN),
            new TimeSpelling("(?<first>\\d\\d?)(?<mark>[-/.])(?<next>\\d\\d?)\\k<mark>(?<year>\\d{4}|\\d\\d)" + THEN),
            new TimeSpelling("(?:[a-z]{3,9},? )?(?<day>\\d\\d?)\\.?[- /]?(?<month>[a-z]{3,9})"
                    + "\\.?,?[- /]?(?<year>\\d{4}|\\d\\d)" + THEN),
            new TimeSpelling("(?:[a-z]{3,9},? )?(?<month>[a-z]{3,9})\\.? (?<day>\\d\\d?)(?:st|nd|rd|th)?"
                    + ",? (?<year>\\d{4})" + THEN),
            new TimeSpelling("(?<year>\\d{4})[-/](?<month>\\d\\d)" + THEN),
            new TimeSpelling("(?<month>[a-z]{3,9})[- ](?<year>\\d{4})" + THEN),
            new TimeSpelling(CLOCK),
            new TimeSpelling("(?<year>\\d{4})(?<month>\\d\\d)(?<day>\\d\\d)t(?<hour>\\d\\d)(?<minute>\\d\\d)"
                    + "(?:(?<second>\\d\\d)(?:[.,](?<fraction>\\d{1,9}))?)?(?<zone>z|[-+]\\d\\d(?::?\\d\\d)?)?"));

    private final Pattern pattern;
    private final List<String> names = new ArrayList<>();

    private TimeSpelling(String regex) {
        pattern = Pattern.compile(regex, Pattern.CASE_INSENSITIVE);
        for (Matcher group = Pattern.compile("\\(\\?<(\\w+)>").matcher(regex); group.find(); ) {
            names.add(group.group(1));
        }
    }

    /** The spelling of a format of Python's strptime. */
    static TimeSpelling ofFormat(String dateFormat) {
        StringBuilder regex = new StringBuilder();
        for (Matcher piece = Pattern.compile("(?s)%.?|\\s+|.").matcher(dateFormat); piece.find(); ) {
            String text = piece.group();
            String literal = text.matches("\\s+") ? "\\s+" : Pattern.quote(text);
            regex.append(text.startsWith("%") ? regexOf(text) : literal);
        }
        Refusals.require(!dateFormat.contains("%H") || !dateFormat.contains("%I"), "the date format has two hours");
        return new TimeSpelling(regex.toString());
    }

    private static String regexOf(String code) {
        switch (code) {
            case "%Y": return "(?<year>\\d{4})";
            case "%y": return "(?<year>\\d\\d)";
            case "%m": return "(?<month>1[0-2]|0[1-9]|[1-9])";
            case "%b": return "(?<month>jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)";
            case "%B": return "(?<month>" + String.join("|", MONTHS) + ")";
            case "%d": return "(?<day>3[01]|[12]\\d|0[1-9]|[1-9]| [1-9])";
            case "%a": return "(?:mon|tue|wed|thu|fri|sat|sun)";
            case "%A": return "(?:mon|tues|wednes|thurs|fri|satur|sun)day";
            case "%H": return "(?<hour>2[0-3]|[01]\\d|\\d)";
            case "%I": return "(?<twelve>1[0-2]|0[1-9]|[1-9])";
            case "%p": return "(?<ofTwelve>am|pm)";
            case "%M": return "(?<minute>[0-5]\\d|\\d)";
            case "%S": return "(?<second>6[01]|[0-5]\\d|\\d)";
            case "%f": return "(?<fraction>\\d{1,6})";
            case "%z": return "(?<zone>[-+]\\d\\d:?[0-5]\\d(?!:?[0-5]\\d)|(?-i:Z))";
            case "%%": return "%";
            default: throw Refusals.of("this Java library does not know the date format's code "
                    + Refusals.quoted(code));
        }
    }

    /** Null if it does not fit. Like strptime, a format takes its first match, and no longer one. */
    Map<String, String> fields(String text, boolean isFormat) {
        Matcher found = pattern.matcher(text);
        if (!(isFormat ? found.lookingAt() && found.end() == text.length() : found.matches())) {
            return null;
        }
        Map<String, String> fields = new HashMap<>();
        names.forEach(name -> fields.computeIfAbsent(name, found::group));
        return fields;
    }

    /** The time in a text of any usual spelling. The order of day and month is null if training did not show it. */
    static Moment detected(String text, Boolean dayFirst, int firstYear) {
        Map<String, String> fields = null;
        for (int at = 0; fields == null && at < USUAL.size(); at++) {
            fields = USUAL.get(at).fields(text.replace('\u202f', ' '), false);
        }
        if (fields == null) {
            throw Refusals.of(Refusals.quoted(text)
                    + " is not a time that can be recognized. Write it as 2024-01-31T12:00");
        }
        if (fields.containsKey("first")) {
            boolean showsDayFirst = Integer.parseInt(fields.get("year")) > 31 && fields.get("mark").equals(".")
                    && Integer.parseInt(fields.get("next")) <= 12;
            if (dayFirst == null || (showsDayFirst && !dayFirst)) {
                throw Refusals.of("training does not settle the order of day and month in " + Refusals.quoted(text)
                        + ". Write it as 2024-01-31");
            }
            fields.put("day", fields.get(dayFirst ? "first" : "next"));
            fields.put("month", fields.get(dayFirst ? "next" : "first"));
        }
        return momentOf(text, fields, "1970", firstYear);
    }

    /** Null for a placeholder. */
    static Moment momentOf(String text, Map<String, String> fields, String usualYear, int firstYear) {
        int year = Integer.parseInt(fields.getOrDefault("year", usualYear));
        if (fields.getOrDefault("year", "").length() == 2) {
            if (firstYear == 0) {
                throw Refusals.of("training does not settle the century of " + Refusals.quoted(text)
                        + ". Write it as 2024-01-31");
            }
            year = firstYear + Math.floorMod(year - firstYear, 100);
        }
        int hour = hourOf(fields);
        boolean endsDay = hour == 24;
        String zone = fields.get("zone");
        try {
            LocalDateTime time = LocalDateTime.of(year, monthOf(fields.getOrDefault("month", "1")),
                    Integer.parseInt(fields.getOrDefault("day", "1").trim()), endsDay ? 0 : hour,
                    Integer.parseInt(fields.getOrDefault("minute", "0")),
                    Integer.parseInt(fields.getOrDefault("second", "0")),
                    Integer.parseInt((fields.getOrDefault("fraction", "") + "000000000").substring(0, 9)));
            if (endsDay && !time.toLocalTime().equals(LocalTime.MIDNIGHT)) {
                throw new DateTimeException("a day ends at 24:00");
            }
            ZoneOffset offset = zone == null ? null : ZoneOffset.of(zone.matches("[-+].*") ? zone : "Z");
            return Moment.unlessPlaceholder(endsDay && year != 9999 ? time.plusDays(1) : time, offset);
        } catch (DateTimeException problem) {
            String order = fields.containsKey("first") ? ", with day and month in the training order" : "";
            throw new IllegalArgumentException(Refusals.quoted(text) + " is no date or time that exists" + order,
                    problem);
        }
    }

    private static int hourOf(Map<String, String> fields) {
        int hour = Integer.parseInt(fields.getOrDefault("twelve", fields.getOrDefault("hour", "0")));
        String half = fields.containsKey("twelve") ? fields.getOrDefault("ofTwelve", "am") : fields.get("half");
        if (half != null && hour <= 12) {
            hour = hour % 12 + (half.equalsIgnoreCase("pm") ? 12 : 0);
        }
        return hour;
    }

    private static int monthOf(String text) {
        String name = text.toLowerCase(Locale.ROOT);
        if (Character.isDigit(name.charAt(0))) {
            return Integer.parseInt(name);
        }
        return 1 + MONTHS.indexOf(MONTHS.stream()
                .filter(month -> name.length() > 4 ? month.equals(name) : month.startsWith(name))
                .findFirst().orElse(""));
    }
}
