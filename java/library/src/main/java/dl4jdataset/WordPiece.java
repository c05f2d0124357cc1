package dl4jdataset;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.nd4j.shade.jackson.databind.JsonNode;

/** BERT's tokenizer, with the ids that Hugging Face's tokenizers gives. It adds no special tokens. */
final class WordPiece {
    private static final String WORD_SIGN = "[\\p{IsAlphabetic}\\p{M}\\p{Nd}\\p{Pc}\\u200c\\u200d]";
    private static final Pattern BETWEEN_SPACES = Pattern.compile("\\P{IsWhite_Space}+");
    private static final Pattern WORDS_AND_SIGNS =
            Pattern.compile(WORD_SIGN + "+|[\\P{IsWhite_Space}&&[^" + WORD_SIGN.substring(1) + "]+");

    private final Map<String, Integer> pieces;
    private final Integer unknown;
    private final String prefix;
    private final int longestWord;
    private final UnaryOperator<String> normalizer;
    private final Function<String, List<String>> splitter;
    private final AddedTokens asWritten = new AddedTokens();
    private final AddedTokens asNormalized = new AddedTokens();

    private WordPiece(Map<String, Integer> pieces, String unknown, String prefix, int longestWord,
            UnaryOperator<String> normalizer, Function<String, List<String>> splitter) {
        this.pieces = pieces;
        this.unknown = pieces.get(unknown);
        this.prefix = prefix;
        this.longestWord = longestWord;
        this.normalizer = normalizer;
        this.splitter = splitter;
        Refusals.require(this.unknown != null, "the tokenizer's file lacks its token for unknown words");
    }

    /** That of a vocab.txt. */
    static WordPiece ofBert(Map<String, Integer> pieces, boolean lowercase, boolean findsSpecials) {
        UnaryOperator<String> normalizer = TokenizerNormalizers.bert(true, true, lowercase, lowercase);
        WordPiece found = new WordPiece(pieces, "[UNK]", "##", 100, normalizer, WordPiece::splitAsBert);
        for (String token : new String[] {"[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"}) {
            if (findsSpecials && pieces.containsKey(token)) {
                found.asWritten.add(token, pieces.get(token), false);
            }
        }
        return found;
    }

    /**
     * That of a tokenizer.json.
     *
     * @throws UnsupportedOperationException with what the file has that this class cannot do
     */
    static WordPiece of(JsonNode settings, Map<String, Integer> pieces) {
        JsonNode model = settings.path("model");
        if (!model.has("max_input_chars_per_word")) { // early files do not name the model's type
            throw new UnsupportedOperationException("it is no WordPiece");
        }
        WordPiece found = new WordPiece(pieces, model.path("unk_token").asText(),
                model.path("continuing_subword_prefix").asText(), model.path("max_input_chars_per_word").asInt(),
                TokenizerNormalizers.of(settings.path("normalizer")), splitterOf(settings.path("pre_tokenizer")));
        for (JsonNode token : settings.path("added_tokens")) {
            String text = token.path("content").asText();
            int id = token.path("id").asInt();
            boolean isWholeWord = token.path("single_word").asBoolean();
            if (token.path("normalized").asBoolean()) {
                found.asNormalized.add(found.normalizer.apply(text), id, isWholeWord);
            } else {
                found.asWritten.add(text, id, isWholeWord);
            }
        }
        return found;
    }

    private static Function<String, List<String>> splitterOf(JsonNode settings) {
        String type = settings.path("type").asText();
        switch (type) {
            case "BertPreTokenizer": return WordPiece::splitAsBert;
            case "Whitespace": return text -> matches(WORDS_AND_SIGNS, text);
            case "WhitespaceSplit": return text -> matches(BETWEEN_SPACES, text);
            default: throw new UnsupportedOperationException("it has the pre-tokenizer " + Refusals.quoted(type));
        }
    }

    private static List<String> matches(Pattern pattern, String text) {
        List<String> words = new ArrayList<>();
        for (Matcher word = pattern.matcher(text); word.find(); ) {
            words.add(word.group());
        }
        return words;
    }

    /** Spaces part words, and each punctuation mark is a word. */
    private static List<String> splitAsBert(String text) {
        List<String> words = new ArrayList<>();
        int first = 0;
        for (int at = 0; at < text.length(); ) {
            int point = text.codePointAt(at);
            int next = at + Character.charCount(point);
            boolean isPunctuation = BertCharacters.PUNCTUATION.get(point);
            if (isPunctuation || BertCharacters.SPACES.get(point)) {
                if (first < at) {
                    words.add(text.substring(first, at));
                }
                if (isPunctuation) {
                    words.add(text.substring(at, next));
                }
                first = next;
            }
            at = next;
        }
        if (first < text.length()) {
            words.add(text.substring(first));
        }
        return words;
    }

    static boolean isWordSign(int point) {
        return new String(Character.toChars(point)).matches(WORD_SIGN);
    }

    List<Integer> ids(String text) {
        List<Integer> ids = new ArrayList<>();
        Consumer<String> addWords = part -> splitter.apply(part).forEach(word -> addPieces(word, ids));
        asWritten.split(text, ids, part -> asNormalized.split(normalizer.apply(part), ids, addWords));
        return ids;
    }

    /** Takes the longest known piece again and again. A word of which any part is unknown is one unknown token. */
    private void addPieces(String word, List<Integer> ids) {
        int known = ids.size();
        int start = 0;
        boolean fits = word.codePointCount(0, word.length()) <= longestWord;
        while (fits && start < word.length()) {
            int end = word.length();
            Integer id = pieceOf(word, start, end);
            while (id == null && --end > start) {
                id = pieceOf(word, start, end);
            }
            fits = id != null;
            ids.add(id);
            start = end;
        }
        if (!fits) {
            ids.subList(known, ids.size()).clear();
            ids.add(unknown);
        }
    }

    private Integer pieceOf(String word, int start, int end) {
        return pieces.get(start == 0 ? word.substring(0, end) : prefix + word.substring(start, end));
    }
}
