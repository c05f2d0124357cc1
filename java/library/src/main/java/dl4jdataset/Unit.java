package dl4jdataset;

import java.math.BigDecimal;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a column's text may have beside its number: a currency, a percent sign, a unit, or a suffix such as K. */
final class Unit {
    private static final String SIGNS = "$\u00a2\u00a3\u00a5\u20a0-\u20bf";
    private static final Pattern CURRENCY =
            Pattern.compile("[A-Z]{0,2}[" + SIGNS + "]|USD|EUR|GBP|JPY|CNY|INR|CHF|CAD|AUD|BRL|Rs\\.?");
    private static final String LETTERS = "A-Za-z%\u2030\u00b0\u00b5\u03bc\u03a9\u00b2\u00b3" + SIGNS
            + "\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u017f\u0400-\u04ff\u4e00-\u9fff";
    private static final String WORD = "[" + LETTERS + "][" + LETTERS + "/.]{0,11}(?:(?<=m)[23])?";
    private static final Pattern WITH_UNIT = Pattern.compile("(?<sign>[-+]?)(?:(?<currency>" + CURRENCY + ") ?)?"
            + "(?<number>[-+]?[.,]?[0-9](?:[0-9.,' ]{0,40}[0-9])?) ?(?<rest>/?" + WORD + "(?: " + WORD + ")?)?");
    private static final Pattern CASE_MATTERS = Pattern.compile("[mM][A-Z][a-z]?|[kKMGT]?[bB]");

    /** A cell taken apart. It is worth its number times 10 to the power. */
    static final class Amount {
        final String number;
        private final int power;
        private final String unit;

        private Amount(String number, int power, String unit) {
            this.number = number;
            this.power = power;
            this.unit = unit;
        }

        /** Then $1,234 is no dollar and a bit. */
        boolean isMoney() {
            return Unit.isMoney(unit);
        }

        double times(double value) {
            return power == 0 || Double.isInfinite(value) ? value
                    : BigDecimal.valueOf(value).scaleByPowerOfTen(power).doubleValue();
        }
    }

    private final String name;

    Unit(String name) {
        this.name = name;
    }

    /** Whether it takes every spelling of a length of time. */
    boolean isSeconds() {
        return name.equals("s");
    }

    /** A text with neither unit nor suffix is its own number. One with another unit is refused. */
    Amount amountOf(String text) {
        Amount amount = DecimalMark.isNumber(text) ? null : split(DecimalMark.plain(text));
        if (amount == null) {
            return new Amount(text, 0, "");
        }
        if (amount.unit.isEmpty() && !name.isEmpty() && !isMoney(name)) { // beside 5 KB, 5 B is no billion
            throw Refusals.of(Refusals.quoted(text) + " lacks the column's unit " + Refusals.quoted(name));
        }
        if (!amount.unit.isEmpty() && !sameFor(amount.unit).equals(sameFor(name))) {
            throw Refusals.of(Refusals.quoted(text) + " has the unit " + Refusals.quoted(amount.unit)
                    + ", and the column " + (name.isEmpty() ? "has none" : "is in " + Refusals.quoted(name))
                    + ". Convert it");
        }
        return amount;
    }

    private static Amount split(String text) {
        boolean isDebt = text.startsWith("(") && text.endsWith(")"); // as accountants write -$5
        Matcher found = WITH_UNIT.matcher(isDebt ? "-" + text.substring(1, text.length() - 1) : text);
        if (!found.matches() || (found.group("currency") == null && (isDebt || found.group("rest") == null))) {
            return null;
        }
        String number = found.group("sign") + found.group("number");
        return DecimalMark.isNumber(number) ? of(orEmpty(found.group("currency")), number, orEmpty(found.group("rest")))
                : null;
    }

    private static Amount of(String currency, String number, String rest) {
        int space = rest.indexOf(' ');
        String first = space < 0 ? rest : rest.substring(0, space);
        String unit = space < 0 ? "" : rest.substring(space + 1);
        if (rest.matches("[kKMB].*") && !CellValues.isAscii(rest) && CURRENCY.matcher(rest.substring(1)).matches()) {
            first = rest.substring(0, 1);
            unit = rest.substring(1);
        }
        int power = powerOf(first);
        if (power == 0 && (!currency.isEmpty() || CURRENCY.matcher(unit).matches())) {
            power = powerOfMoney(first.toLowerCase(Locale.ROOT));
        }
        return new Amount(number, power, (currency + " " + (power == 0 ? rest : unit)).trim());
    }

    private static int powerOf(String suffix) {
        switch (suffix.length() == 1 ? suffix : sameFor(suffix)) {
            case "k": case "K": case "thousand": return 3;
            case "lakh": return 5;
            case "M": case "mn": case "million": return 6;
            case "crore": return 7;
            case "B": case "bn": case "billion": return 9;
            default: return 0;
        }
    }

    private static int powerOfMoney(String suffix) {
        switch (suffix) {
            case "m": return 6;
            case "cr": return 7;
            case "b": return 9;
            case "t": return 12;
            default: return 0;
        }
    }

    /** What all spellings of one unit share, such as Kg, kg and kgs. But mW is not MW, and Gb is not GB. */
    private static String sameFor(String unit) {
        if (CASE_MATTERS.matcher(unit).matches()) {
            return unit;
        }
        String lower = unit.toLowerCase(Locale.ROOT);
        return unit.length() > 2 && lower.endsWith("s") ? lower.substring(0, lower.length() - 1) : lower;
    }

    private static boolean isMoney(String unit) {
        return CURRENCY.matcher(unit.split(" ")[0]).matches();
    }

    private static String orEmpty(String text) {
        return text == null ? "" : text;
    }
}
