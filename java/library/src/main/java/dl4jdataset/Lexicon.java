package dl4jdataset;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/**
 * Where the tokens of a text come from: a learnt list, a tokenizer's file, or word vectors. A token is its id as an
 * Integer, its vector as a float[], or, if it has neither and becomes zeros, its text.
 */
abstract class Lexicon {
    /** The names of the start and the end, whose ids follow each other. */
    static final List<String> MARKERS = Collections.unmodifiableList(Arrays.asList("(start)", "(end)"));

    /** The tokens of a text that is not empty, cut to {@code room}. */
    abstract List<Object> tokens(String text, int room, boolean losesStart);

    /** The tokens of one word, of which there is one at least. */
    abstract List<Object> pieces(String word);

    /** The special tokens before a text. */
    List<Integer> before() {
        return Collections.emptyList();
    }

    /** And those after it. */
    List<Integer> after() {
        return Collections.emptyList();
    }

    /** The name of each channel, where there is one for each id or for each entry of a vector. */
    abstract List<String> channels(String name);

    /** Writes a token's id or its vector. For any other token, or for null, the zeros stay. */
    void write(Object token, double[] out, int at) {
        if (token instanceof Integer) {
            out[at] = (Integer) token;
        }
    }

    /** The token of each id. It is empty where there are no ids. */
    List<String> names() {
        return Collections.emptyList();
    }

    /** The token that has this name. */
    Object named(String name) {
        throw Refusals.of(Refusals.quoted(name) + " is not among the tokens");
    }

    /** The id of the start. */
    int startId() {
        return names().size() - MARKERS.size();
    }

    /** What stands in for an empty text, or null for zeros. */
    Object filler() {
        return null;
    }

    /** The length of a vector, or 0 for ids. */
    int vectorSize() {
        return 0;
    }

    /** The names, where every one of them is a class that training had. */
    List<String> labelNames() {
        return Collections.emptyList();
    }

    byte[] tokenizerFile() {
        return null;
    }

    static <T> List<T> cut(List<T> tokens, int room, boolean losesStart) {
        if (tokens.size() <= room) {
            return tokens;
        }
        return losesStart ? tokens.subList(tokens.size() - room, tokens.size()) : tokens.subList(0, room);
    }
}
