package dl4jdataset;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.nd4j.shade.jackson.databind.JsonNode;
import org.nd4j.shade.jackson.databind.ObjectMapper;

/** A BERT vocab.txt or a tokenizer.json: its tokens, the special ones around a text, and WordPiece if it is that. */
final class TokenizerFile {
    private static final int MOST_IDS = 1 << 24;
    private static final Pattern SPECIAL = Pattern.compile("(?U)\\[\\w+]|<\\w+>");

    final byte[] content;
    /** The token of each id. */
    final List<String> names = new ArrayList<>();
    final Map<String, Integer> ids = new HashMap<>();
    /** The tokens that a tokenizer.json finds in a text before it splits the rest. */
    final List<String> added = new ArrayList<>();
    /** The special tokens before a text. */
    final List<Integer> before = new ArrayList<>();
    final List<Integer> after = new ArrayList<>();
    /** Null if the file describes another tokenizer. */
    final WordPiece wordPiece;
    /** What the file has that WordPiece cannot do, or null. */
    final String whyNot;

    /**
     * The last two are for a vocab.txt, which does not say. If {@code lowercase} is null, it follows from the tokens.
     * {@code findsSpecials} makes a [SEP] inside a text one token.
     */
    TokenizerFile(byte[] content, Boolean lowercase, boolean findsSpecials) {
        this.content = content;
        String text = new String(content, StandardCharsets.UTF_8);
        text = text.startsWith("\ufeff") ? text.substring(1) : text;
        if (!CellValues.stripped(text).startsWith("{")) {
            wordPiece = readVocabulary(text, lowercase, findsSpecials);
            whyNot = null;
            return;
        }
        JsonNode settings = parsed(text);
        Map<String, Integer> pieces = piecesOf(settings.path("model").path("vocab"));
        ids.putAll(pieces);
        for (JsonNode token : settings.path("added_tokens")) {
            ids.put(token.path("content").asText(), token.path("id").asInt());
            added.add(token.path("content").asText());
        }
        listNames();
        readSpecials(settings.path("post_processor"));
        WordPiece found = null;
        String problem = null;
        try {
            found = WordPiece.of(settings, pieces);
        } catch (UnsupportedOperationException other) {
            problem = other.getMessage();
        }
        wordPiece = found;
        whyNot = problem;
    }

    private WordPiece readVocabulary(String text, Boolean lowercase, boolean findsSpecials) {
        String lines = text.replace("\r\n", "\n");
        String[] tokens = (lines.endsWith("\n") ? lines.substring(0, lines.length() - 1) : lines).split("\n", -1);
        boolean hasCapitals = false;
        for (int id = 0; id < tokens.length; id++) {
            ids.put(tokens[id], id);
            hasCapitals |= tokens[id].chars().anyMatch(sign -> 'A' <= sign && sign <= 'Z')
                    && !SPECIAL.matcher(tokens[id]).matches();
        }
        Refusals.require(ids.keySet().containsAll(Arrays.asList("[UNK]", "[CLS]", "[SEP]")),
                "the tokenizer's file is no tokenizer.json, and no vocab.txt of BERT");
        listNames();
        before.add(ids.get("[CLS]"));
        after.add(ids.get("[SEP]"));
        return WordPiece.ofBert(ids, lowercase == null ? !hasCapitals : lowercase, findsSpecials);
    }

    private static JsonNode parsed(String text) {
        try {
            return new ObjectMapper().readTree(text);
        } catch (IOException | StackOverflowError problem) {
            throw new IllegalArgumentException("the tokenizer's file is no sound JSON", problem);
        }
    }

    /** A map of ids, or for Unigram a list of pairs of a token and its score. */
    private static Map<String, Integer> piecesOf(JsonNode vocabulary) {
        Map<String, Integer> pieces = new HashMap<>();
        vocabulary.fields().forEachRemaining(entry -> pieces.put(entry.getKey(), entry.getValue().asInt()));
        for (int id = 0; vocabulary.isArray() && id < vocabulary.size(); id++) {
            pieces.put(vocabulary.get(id).path(0).asText(), id);
        }
        return pieces;
    }

    private void listNames() {
        ids.forEach((token, id) -> {
            Refusals.require(0 <= id && id < MOST_IDS, "the tokenizer's file has an id that is out of range");
            while (names.size() <= id) {
                names.add(null);
            }
            names.set(id, token);
        });
        for (int id = 0; id < names.size(); id++) {
            if (names.get(id) == null || names.get(id).isEmpty()) {
                names.set(id, "(" + id + ")");
            }
        }
    }

    private void readSpecials(JsonNode processor) {
        processor.path("processors").forEach(this::readSpecials);
        if (processor.has("cls")) {
            before.add(0, processor.path("cls").path(1).asInt());
            after.add(processor.path("sep").path(1).asInt());
        }
        List<Integer> side = before;
        for (JsonNode piece : processor.path("single")) {
            if (piece.has("Sequence")) {
                side = after;
            }
            String name = piece.path("SpecialToken").path("id").asText();
            for (JsonNode id : processor.path("special_tokens").path(name).path("ids")) {
                side.add(id.asInt());
            }
        }
    }
}
