package dl4jdataset;

import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.text.Normalizer;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;

/** Cells as Java values and as text, whatever their column. Text is tidied as Python tidies a cell of a file. */
final class CellValues {
    /** The usual words for a missing value. */
    static final Set<String> MISSING = Collections.unmodifiableSet(new HashSet<>(Arrays.asList(
            "", "?", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "-nan",
            "NULL", "null", "None", "\\N")));

    private static final String SPACES = " \t\n\013\f\r\034\035\036\037\u0085\u00a0\u1680\u2000\u2001\u2002\u2003\u2004"
            + "\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000";
    private static final Pattern BLANKS = Pattern.compile("[" + SPACES + "]+");

    private CellValues() {}

    /** DataVec's Writables give their values, other text becomes a String, and an array or a set a List. */
    static Object unwrapped(Object cell) {
        if (cell == null || cell instanceof String || cell instanceof Number) {
            return cell;
        }
        switch (cell.getClass().getName()) { // by name, so that DataVec need not be there
            case "org.datavec.api.writable.Text": return cell.toString();
            case "org.datavec.api.writable.NullWritable": return null;
            case "org.datavec.api.writable.BooleanWritable": return Boolean.valueOf(cell.toString());
            case "org.datavec.api.writable.DoubleWritable": return Double.valueOf(cell.toString());
            case "org.datavec.api.writable.FloatWritable": return Float.valueOf(cell.toString());
            case "org.datavec.api.writable.ByteWritable":
            case "org.datavec.api.writable.IntWritable":
            case "org.datavec.api.writable.LongWritable": return Long.valueOf(cell.toString());
            default: break;
        }
        return ofJavaClass(cell);
    }

    private static Object ofJavaClass(Object cell) {
        if (cell instanceof CharSequence || cell instanceof Character || cell instanceof UUID) {
            return cell.toString();
        }
        if (cell instanceof Enum) {
            return ((Enum<?>) cell).name();
        }
        if (cell instanceof Set) {
            return new ArrayList<Object>((Set<?>) cell);
        }
        if (cell.getClass().isArray() && !(cell instanceof byte[] || cell instanceof char[])) {
            Object[] entries = new Object[Array.getLength(cell)];
            Arrays.setAll(entries, at -> Array.get(cell, at));
            return Arrays.asList(entries);
        }
        return cell;
    }

    /** The text of a value that is one name, as Python spells it; or null if it is missing. */
    static String spelled(Object cell) {
        if (cell == null || isNaN(cell)) {
            return null;
        }
        String text = null;
        if (cell instanceof Double || cell instanceof Float) {
            text = spelledFraction((Number) cell);
        } else if (cell instanceof String || cell instanceof Boolean || cell instanceof LocalDate || isExact(cell)) {
            text = cell.toString();
        }
        if (text == null) {
            throw Refusals.of(Refusals.described(cell) + " is not one name. Pass it as text");
        }
        return text;
    }

    private static boolean isExact(Object cell) {
        return cell instanceof Integer || cell instanceof Long || cell instanceof Short || cell instanceof Byte
                || cell instanceof BigInteger || cell instanceof BigDecimal;
    }

    /** Null if it has so many digits that Java and Python may spell it differently. */
    private static String spelledFraction(Number cell) {
        String text = cell.toString();
        double value = cell.doubleValue();
        int digits = cell instanceof Float ? 6 : 15;
        if (value == Math.rint(value) && Math.abs(value) < Math.pow(10, digits) && !text.equals("-0.0")) {
            return Long.toString((long) value);
        }
        return text.matches("-?[\\d.]{3," + (digits + 1) + "}(?<!\\.0)") ? text : null;
    }

    static boolean isNaN(Object cell) {
        return cell instanceof Number && Double.isNaN(((Number) cell).doubleValue());
    }

    static boolean isAscii(String text) {
        for (int at = 0; at < text.length(); at++) {
            if (text.charAt(at) > 127) {
                return false;
            }
        }
        return true;
    }

    static boolean isBoolean(String text) {
        return isAscii(text) && (text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false"));
    }

    private static boolean isSpace(char sign) {
        return (sign <= ' ' || sign > '~') && SPACES.indexOf(sign) >= 0;
    }

    static String stripped(String text) {
        int start = 0;
        int end = text.length();
        while (start < end && isSpace(text.charAt(start))) {
            start++;
        }
        while (start < end && isSpace(text.charAt(end - 1))) {
            end--;
        }
        return text.substring(start, end);
    }

    static String tidied(String text) {
        return isAscii(text)
                ? stripped(text) : Normalizer.normalize(stripped(text.replace("\ufeff", "")), Normalizer.Form.NFC);
    }

    /** Names of columns are the same if they differ only in letter case and spaces. */
    static String folded(String name) {
        String text = (isAscii(name) ? name : Normalizer.normalize(name, Normalizer.Form.NFKC))
                .toLowerCase(Locale.ROOT);
        text = stripped(text.startsWith("#") ? text.replaceFirst("#+", "") : text);
        return BLANKS.matcher(text).replaceAll(" ");
    }
}
