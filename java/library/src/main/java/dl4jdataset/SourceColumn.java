package dl4jdataset;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;

/** A column of the training table. It reads new cells as numbers or names, by that table's rules. */
final class SourceColumn {
    private static final Pattern FORMULA =
            Pattern.compile("(?s)(?![-+]\\d+(\\.\\d+)?([eE][-+]?\\d+)?\\z)[-=+@\uff1d\uff0b\uff0d\uff20].*");
    private static final Pattern CODE = Pattern.compile("-?(0|[1-9]\\d*)(\\.\\d*)?([eE][-+]?\\d+)?");

    /** A name, or a position. */
    final Object key;
    final String folded;
    /** In the training table, or null. */
    final Integer position;
    final SourceFormat source;
    /** The user's own words for a missing value. */
    final Set<String> na;
    private final DecimalMark ofText;
    private final double[] pointCodes; // the numbers among those words, for each decimal mark
    private final double[] commaCodes;
    private final double[] nameCodes; // those that make a name missing, however it spells them

    SourceColumn(Object key, Integer position, SourceFormat source, List<String> ownNa) {
        this.key = key;
        this.position = position;
        this.source = source;
        folded = CellValues.folded(key.toString());
        na = new HashSet<>(source.na);
        na.addAll(ownNa);
        ofText = source.decimal == null ? DecimalMark.POINT : source.decimal;
        pointCodes = codes(DecimalMark.POINT);
        commaCodes = codes(DecimalMark.COMMA);
        nameCodes = source.na.stream().filter(word -> source.takesNaAsNumbers && CODE.matcher(word).matches())
                .mapToDouble(Double::parseDouble).toArray();
    }

    private double[] codes(DecimalMark mark) {
        return na.stream().map(mark::read).filter(Objects::nonNull).mapToDouble(code -> code).toArray();
    }

    /** For a number or a time: the cell's text, or null if that is a missing value. */
    String word(String cell) {
        String text = CellValues.stripped(cell.indexOf('\ufeff') < 0 ? cell : cell.replace("\ufeff", ""));
        return CellValues.MISSING.contains(text) || na.contains(text) ? null : text;
    }

    /** The cell as a number, or NaN if it is missing. */
    double number(Object given) {
        return number(given, null);
    }

    /** The same for a column whose text may have this unit, which is null if it may have none. */
    double number(Object given, Unit unit) {
        Object cell = CellValues.unwrapped(given);
        if (cell == null) {
            return Double.NaN;
        }
        BigDecimal seconds = unit != null && unit.isSeconds() ? asDuration(cell) : seconds(cell);
        if (seconds != null) {
            return unlessCode(seconds.doubleValue(), DecimalMark.POINT, false);
        }
        if (cell instanceof String) {
            return numberInText((String) cell, unit);
        }
        DecimalMark mark = source.isCsv ? DecimalMark.POINT : ofText;
        if (cell instanceof Number) {
            return unlessCode(((Number) cell).doubleValue(), mark, cell instanceof Float);
        }
        if (cell instanceof Boolean) {
            return unlessCode((Boolean) cell ? 1 : 0, mark, false);
        }
        throw Refusals.of(Refusals.described(cell) + " is not a number");
    }

    /** Null unless the cell is a length of time. Text can only be one in a column that held them in training. */
    BigDecimal seconds(Object cell) {
        return cell instanceof Duration || source.holdsDurations(this) ? asDuration(cell) : null;
    }

    private BigDecimal asDuration(Object cell) {
        return cell instanceof String && word((String) cell) == null ? null : Durations.secondsOf(cell);
    }

    private double numberInText(String cell, Unit unit) {
        double usual = ofText.readUsual(cell);
        if (!Double.isNaN(usual)) {
            return unlessCode(usual, ofText, false);
        }
        String text = word(cell);
        if (text == null || (text.equals("NaT") && source.holdsDurations(this))) {
            return Double.NaN;
        }
        if (unit == null) {
            DecimalMark mark = markOf(text);
            return unlessCode(parsed(text, mark, false), mark, false);
        }
        Unit.Amount amount = unit.amountOf(text);
        DecimalMark mark = markOf(amount.number);
        return unlessCode(amount.times(parsed(amount.number, mark, amount.isMoney())), mark, false);
    }

    private DecimalMark markOf(String text) {
        boolean showsPoint = ofText == DecimalMark.COMMA && source.isCsv && ofText.read(text) == null; // as 1.5 does
        return showsPoint ? DecimalMark.POINT : ofText;
    }

    /** The value, or NaN if it is a code for a missing one. */
    private double unlessCode(double value, DecimalMark mark, boolean isFloat) {
        for (double code : mark == DecimalMark.COMMA ? commaCodes : pointCodes) {
            if (value == (isFloat ? (float) code : code)) {
                return Double.NaN;
            }
        }
        Refusals.require(!Double.isInfinite(value), "the value is infinite, which a network cannot use");
        return value;
    }

    private double parsed(String text, DecimalMark mark, boolean isMoney) {
        Double value = mark.read(text);
        if (value == null && CellValues.isBoolean(text)) {
            return text.equalsIgnoreCase("true") ? 1 : 0;
        }
        if (value == null) {
            throw Refusals.of(Refusals.quoted(text) + " is not a number with the decimal mark '" + mark.sign + "'");
        }
        // 1,234 needs a known mark. After decimal commas, a service's 1.234 is unlikely to mean the file's 1234.
        DecimalMark other = mark == DecimalMark.COMMA ? DecimalMark.POINT : DecimalMark.COMMA;
        boolean isSure = source.decimal == DecimalMark.POINT || (mark == DecimalMark.COMMA && !source.isCsv);
        boolean isGrouped = isMoney && ofText == DecimalMark.POINT;
        if (!isSure && !isGrouped && DecimalMark.plain(text).indexOf(other.sign) >= 0 && other.read(text) != null) {
            throw Refusals.of(Refusals.quoted(text)
                    + " may hold a decimal mark or a thousands mark. Pass it as a Java number");
        }
        return value;
    }

    /** The cell as a name, or null if it is missing. */
    String name(Object given) {
        Object cell = CellValues.unwrapped(given);
        String text = cell instanceof String && source.isCsv ? inCsv((String) cell) : CellValues.spelled(cell);
        if (text != null && source.trimsText) {
            text = CellValues.tidied(text);
        }
        if (text == null || (text.isEmpty() && source.trimsText) || na.contains(text) || spellsCode(text)) {
            return null;
        }
        // Python trims the text of JSON Lines but not that of Parquet, and a recipe may not say which it was.
        if (!source.isCsv && !na.isEmpty() && na.contains(CellValues.tidied(text))) {
            throw Refusals.of(Refusals.quoted(text) + " may or may not mark a missing value. Remove its spaces");
        }
        return text;
    }

    private boolean spellsCode(String text) {
        if (nameCodes.length == 0 || !CODE.matcher(text).matches()) {
            return false;
        }
        double value = Double.parseDouble(text);
        return Arrays.stream(nameCodes).anyMatch(code -> code == value);
    }

    /** An apostrophe that only keeps a spreadsheet from changing the cell is not part of it, unlike a pair. */
    private static String inCsv(String cell) {
        String text = CellValues.tidied(cell);
        if (text.startsWith("'") && cell.matches("(?s) *'.*") && !cell.matches(" *'[^\\n]+' *")) {
            String bare = cell.replaceFirst("^ *'+", "");
            if (bare.isEmpty() || !CellValues.tidied(bare).equals(bare) || FORMULA.matcher(bare).matches()) {
                return cell.substring(cell.indexOf('\'') + 1);
            }
        }
        return text.isEmpty() ? null : text;
    }

    @Override
    public String toString() {
        return "column " + (key instanceof String ? Refusals.quoted(key) : key);
    }
}
