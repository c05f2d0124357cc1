package dl4jdataset;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Numbers as people write them, with one or the other decimal mark. */
enum DecimalMark {
    POINT('.', ", '"), COMMA(',', ". '");

    private static final String ODD = "\uff10\uff11\uff12\uff13\uff14\uff15\uff16\uff17\uff18\uff19"
            + "\uff0e\uff0c\uff0b\uff0d\u2212\u2013\u00a0\u202f\u2009\u2019";
    private static final String USUAL = "0123456789.,+---   '";

    final char sign;
    private final Pattern pattern;

    DecimalMark(char sign, String groups) {
        this.sign = sign;
        // As India writes 4,25,000.
        String lakhs = groups.contains(",") ? "|[1-9]\\d?(?:,\\d\\d(?=,))++(?=,\\d{3}(?![\\d,]))" : "";
        String whole = "(?:\\d+|(?:[1-9]\\d{0,2}" + lakhs + ")([" + groups + "])\\d{3}(?:\\1\\d{3})*+)";
        pattern = Pattern.compile("(?i)[-+]?(?:(?:" + whole + "(?:[" + sign + "]\\d*)?|[" + sign
                + "]\\d+)(?:e[-+]?\\d+)?|(inf|infinity))");
    }

    /** The mark with this sign, or null for null. */
    static DecimalMark of(String sign) {
        if (sign == null) {
            return null;
        }
        return sign.equals(",") ? COMMA : POINT;
    }

    /** The text with the usual digits and signs in place of wide and typographic ones. */
    static String plain(String text) {
        for (int at = 0; !CellValues.isAscii(text) && at < ODD.length(); at++) {
            text = text.replace(ODD.charAt(at), USUAL.charAt(at));
        }
        return text;
    }

    static boolean isNumber(String text) {
        return POINT.read(CellValues.stripped(text)) != null || COMMA.read(CellValues.stripped(text)) != null;
    }

    /** A shortcut for up to 15 digits and this mark, where one division gives the nearest double. Else NaN. */
    double readUsual(String text) {
        int first = text.startsWith("-") ? 1 : 0;
        if (text.length() > 15 || text.length() == first) {
            return Double.NaN;
        }
        long digits = 0;
        long divisor = 0;
        for (int at = first; at < text.length(); at++) {
            char next = text.charAt(at);
            if ('0' <= next && next <= '9') {
                digits = 10 * digits + next - '0';
                divisor *= 10;
            } else if (next == sign && divisor == 0 && at > first) {
                divisor = 1;
            } else {
                return Double.NaN;
            }
        }
        return (first == 0 ? 1.0 : -1.0) * digits / Math.max(divisor, 1);
    }

    /** Null if it is no number. */
    Double read(String given) {
        String text = plain(given);
        Matcher found = pattern.matcher(text);
        if (!found.matches()) {
            return null;
        }
        if (found.group(2) != null) {
            return text.startsWith("-") ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY;
        }
        return Double.valueOf((found.group(1) == null ? text : text.replace(found.group(1), "")).replace(',', '.'));
    }
}
