package dl4jdataset;

import java.math.BigDecimal;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Names in their order, and the other spellings that mean them: 1.0 is 1, and TRUE is true. */
final class NameList {
    static final int GAP = -1;
    static final int UNSEEN = -2;
    private static final Pattern WITH_POINT =
            Pattern.compile("[-+]?(0|[1-9]\\d*)(\\.\\d+([eE][-+]?\\d{1,2})?|,0{1,2}|[eE][-+]\\d{1,2})");

    private final List<String> names;
    private final Map<String, Integer> exact = new HashMap<>();
    private final Map<String, Integer> plain = new HashMap<>();
    private final boolean isOfWords; // among which NA is a name like any other

    NameList(List<String> common, List<String> rare) {
        this(common, rare, null);
    }

    /** A named fill has no say in whether these are words, so that NA stays missing among numbers. */
    NameList(List<String> common, List<String> rare, String fill) {
        Refusals.require(!common.isEmpty(), Refusals.UNFITTED);
        names = new ArrayList<>(common);
        names.addAll(rare);
        for (String name : names) {
            plain.putIfAbsent(plain(name), exact.size());
            Refusals.require(exact.put(name, exact.size()) == null, "a name is listed twice");
        }
        isOfWords = areWords(names.stream().filter(name -> !name.equals(fill)).collect(Collectors.toList()));
    }

    static boolean areWords(Collection<String> names) {
        List<String> present = names.stream().filter(name -> name != null && !CellValues.MISSING.contains(name))
                .collect(Collectors.toList());
        return present.isEmpty()
                || !(present.stream().allMatch(DecimalMark::isNumber)
                || present.stream().allMatch(CellValues::isBoolean));
    }

    List<String> names() {
        return names;
    }

    /** The place of a name, or GAP or UNSEEN. */
    int position(String name) {
        Integer found = name == null ? Integer.valueOf(GAP) : exact.get(name);
        if (found != null) {
            return found;
        }
        if (name.startsWith("'") && name.endsWith("'") && exact.containsKey(name.substring(1))) {
            throw Refusals.of("the first apostrophe of " + Refusals.quoted(name)
                    + " may or may not belong to it. Remove it");
        }
        String text = plain(name);
        boolean isMissing = text.isEmpty() || (!isOfWords && CellValues.MISSING.contains(text));
        return plain.getOrDefault(text, isMissing ? GAP : UNSEEN);
    }

    static String plain(String name) {
        return respelled(Normalizer.normalize(CellValues.stripped(name), Normalizer.Form.NFC));
    }

    static String respelled(String text) {
        if (WITH_POINT.matcher(text).matches()) {
            Refusals.require(text.length() <= 1000, "the number has too many digits to be a name");
            BigDecimal value = new BigDecimal(text.replace(',', '.'));
            if (value.stripTrailingZeros().scale() <= 0
                    && value.abs().compareTo(BigDecimal.valueOf(1L << 53)) <= 0) {
                return value.toBigInteger().toString();
            }
        }
        return CellValues.isBoolean(text) ? text.toLowerCase(Locale.ROOT) : text;
    }

    IllegalArgumentException lacking(String name, String what) {
        String some = names.stream().limit(10).map(Refusals::quoted).collect(Collectors.joining(", "));
        return Refusals.of(Refusals.quoted(name) + " is not among the " + what + " (" + some
                + (names.size() > 10 ? ", ...)" : ")"));
    }
}
