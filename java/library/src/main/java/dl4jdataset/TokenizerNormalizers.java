package dl4jdataset;

import java.text.Normalizer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.nd4j.shade.jackson.databind.JsonNode;

/** The normalizers of a tokenizer.json that WordPiece tokenizers use. */
final class TokenizerNormalizers {
    private static final int DOTTED_CAPITAL_I = 0x130;
    private static final Pattern WIDE_MARKS = Pattern.compile("[\\p{Mc}\\p{Me}]");

    private TokenizerNormalizers() {}

    /**
     * The normalizer with these settings, which may be absent.
     *
     * @throws UnsupportedOperationException for any other normalizer
     */
    static UnaryOperator<String> of(JsonNode settings) {
        if (!settings.isObject()) {
            return UnaryOperator.identity();
        }
        String type = settings.path("type").asText();
        switch (type) {
            case "BertNormalizer":
                boolean lowercase = settings.path("lowercase").asBoolean();
                JsonNode accents = settings.path("strip_accents");
                return bert(settings.path("clean_text").asBoolean(), settings.path("handle_chinese_chars").asBoolean(),
                        accents.isBoolean() ? accents.asBoolean() : lowercase, lowercase);
            case "Sequence":
                List<UnaryOperator<String>> steps = new ArrayList<>();
                settings.path("normalizers").forEach(step -> steps.add(of(step)));
                return inTurn(steps);
            case "NFC":
            case "NFD":
            case "NFKC":
            case "NFKD": return text -> Normalizer.normalize(text, Normalizer.Form.valueOf(type));
            case "Lowercase": return TokenizerNormalizers::lowered;
            case "StripAccents": return text -> WIDE_MARKS.matcher(withoutAccents(text)).replaceAll("");
            default: throw new UnsupportedOperationException("it has the normalizer " + Refusals.quoted(type));
        }
    }

    static UnaryOperator<String> bert(boolean cleans, boolean partsChinese, boolean stripsAccents, boolean lowers) {
        List<UnaryOperator<String>> steps = new ArrayList<>();
        if (cleans) {
            steps.add(TokenizerNormalizers::cleaned);
        }
        if (partsChinese) {
            steps.add(TokenizerNormalizers::withChineseApart);
        }
        if (stripsAccents) {
            steps.add(text -> withoutAccents(Normalizer.normalize(text, Normalizer.Form.NFD)));
        }
        if (lowers) {
            steps.add(TokenizerNormalizers::lowered);
        }
        return inTurn(steps);
    }

    private static UnaryOperator<String> inTurn(List<UnaryOperator<String>> steps) {
        return given -> {
            String text = given;
            for (UnaryOperator<String> step : steps) {
                text = step.apply(text);
            }
            return text;
        };
    }

    private static String cleaned(String text) {
        StringBuilder clean = new StringBuilder(text.length());
        text.codePoints().filter(point -> !BertCharacters.CONTROLS.get(point))
                .forEach(point -> clean.appendCodePoint(BertCharacters.SPACES.get(point) ? ' ' : point));
        return clean.toString();
    }

    private static String withChineseApart(String text) {
        StringBuilder spaced = new StringBuilder(text.length());
        text.codePoints().forEach(point -> {
            if (BertCharacters.CHINESE.get(point)) {
                spaced.append(' ').appendCodePoint(point).append(' ');
            } else {
                spaced.appendCodePoint(point);
            }
        });
        return spaced.toString();
    }

    private static String withoutAccents(String text) {
        StringBuilder bare = new StringBuilder(text.length());
        text.codePoints().filter(point -> !BertCharacters.ACCENTS.get(point)).forEach(bare::appendCodePoint);
        return bare.toString();
    }

    /** Letter by letter, so a last sigma is like any other. Only one letter becomes two. */
    private static String lowered(String text) {
        StringBuilder lower = new StringBuilder(text.length());
        text.codePoints().forEach(point -> {
            if (point == DOTTED_CAPITAL_I) {
                lower.append("i\u0307");
            } else {
                lower.appendCodePoint(Character.toLowerCase(point));
            }
        });
        return lower.toString();
    }
}
