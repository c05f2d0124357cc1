package dl4jdataset;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** Splits texts by the rules that Python has. They name their code points, so no version of Unicode changes them. */
final class WordSplitter {
    /** What a token is. */
    enum Way {
        WORDS, CHARS, SPACES;

        /** Null for any other text, which then is the path of a tokenizer's file. */
        static Way named(String name) {
            return Arrays.stream(values()).filter(way -> RecipeSettings.spelling(way).equals(name))
                    .findAny().orElse(null);
        }
    }

    private static final byte LETTER = 0;
    private static final byte SPACE = 1;
    private static final byte SIGN = 2; // a token by itself
    private static final byte APOSTROPHE = 3; // a letter between two letters, and else a sign
    private static final byte[] KINDS = new byte[0x40000];

    static {
        mark(SIGN, 0x21, 0x2F, 0x3A, 0x40, 0x5B, 0x60, 0x7B, 0xBF, 0xD7, 0xD7, 0xF7, 0xF7, 0x60C, 0x60C,
                0x61B, 0x61F, 0x6D4, 0x6D4, 0x964, 0x965, 0x2010, 0x2BFF, 0x2E00, 0x9FFF, 0xF900, 0xFAFF,
                0xFF01, 0xFF0F, 0xFF1A, 0xFF20, 0xFF5B, 0xFF9F, 0x1F000, 0x3FFFF);
        mark(LETTER, 0xAA, 0xAA, 0xB5, 0xB5, 0xBA, 0xBA);
        mark(SPACE, 0, 0x20, 0x7F, 0xA0, 0x2000, 0x200B, 0x200E, 0x200F, 0x2028, 0x202F, 0x205F, 0x206F,
                0x3000, 0x3000, 0xFE0E, 0xFE0F, 0xFEFF, 0xFEFF);
        mark(APOSTROPHE, 0x27, 0x27, 0x2019, 0x2019);
    }

    private final Way way;

    WordSplitter(Way way) {
        this.way = way;
    }

    /** Each range is its first and its last code point. */
    private static void mark(byte kind, int... ranges) {
        for (int at = 0; at < ranges.length; at += 2) {
            Arrays.fill(KINDS, ranges[at], ranges[at + 1] + 1, kind);
        }
    }

    /** The tokens as they are written. */
    List<String> split(String text) {
        return way == Way.CHARS ? chars(text) : words(text);
    }

    /** CRLF counts as one line feed. */
    private static List<String> chars(String text) {
        List<String> tokens = new ArrayList<>(text.length());
        for (int at = 0; at < text.length(); at = after(text, at)) {
            if (!text.startsWith("\r\n", at)) {
                tokens.add(text.substring(at, after(text, at)));
            }
        }
        return tokens;
    }

    private List<String> words(String text) {
        List<String> tokens = new ArrayList<>();
        int first = 0; // of the letters that wait
        for (int at = 0; at < text.length(); at = after(text, at)) {
            byte kind = kindOf(text.codePointAt(at));
            if (kind == LETTER || (kind == APOSTROPHE && isBetweenLetters(text, at))) {
                continue;
            }
            if (first < at) {
                tokens.add(text.substring(first, at));
            }
            first = after(text, at);
            if (kind != SPACE) {
                tokens.add(text.substring(at, first));
            }
        }
        if (first < text.length()) {
            tokens.add(text.substring(first));
        }
        return tokens;
    }

    private static int after(String text, int at) {
        return at + Character.charCount(text.codePointAt(at));
    }

    private boolean isBetweenLetters(String text, int at) {
        return at > 0 && at + 1 < text.length()
                && kindOf(text.codePointBefore(at)) == LETTER && kindOf(text.codePointAt(at + 1)) == LETTER;
    }

    private byte kindOf(int point) {
        if (way == Way.SPACES) {
            return " \t\n\r\f".indexOf(point) >= 0 ? SPACE : LETTER;
        }
        return point < KINDS.length ? KINDS[point] : LETTER;
    }

    /** Lower case is for Latin, Greek and Cyrillic letters, one by one, whose pairs Java 8 already had. */
    static String lowered(String token) {
        if (CellValues.isAscii(token)) {
            return token.toLowerCase(Locale.ROOT);
        }
        char[] signs = token.toCharArray();
        for (int at = 0; at < signs.length; at++) {
            char sign = signs[at];
            boolean hasCase = sign < 0x528 ? sign != 0x130 && sign != 0x37F : 0x1E00 <= sign && sign < 0x1F00;
            if (hasCase) {
                signs[at] = Character.toLowerCase(sign);
            }
        }
        return new String(signs);
    }

    /** The text without the blanks and line ends around it. */
    static String trimmed(String text) {
        int start = 0;
        int end = text.length();
        while (start < end && " \t\r\n".indexOf(text.charAt(start)) >= 0) {
            start++;
        }
        while (start < end && " \t\r\n".indexOf(text.charAt(end - 1)) >= 0) {
            end--;
        }
        return text.substring(start, end);
    }
}
