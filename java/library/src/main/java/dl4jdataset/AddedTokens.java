package dl4jdataset;

import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** The tokens that a tokenizer finds in a text before it splits words, such as [SEP]. The longest match wins. */
final class AddedTokens {
    private final Map<String, Integer> ids = new HashMap<>();
    private final Set<String> wholeWords = new HashSet<>(); // those that count only where no word goes on beside them
    private final BitSet firstSigns = new BitSet();
    private int longest;

    void add(String token, int id, boolean isWholeWord) {
        if (token.isEmpty()) {
            return;
        }
        ids.put(token, id);
        firstSigns.set(token.charAt(0));
        longest = Math.max(longest, token.length());
        if (isWholeWord) {
            wholeWords.add(token);
        }
    }

    /** Adds the ids of these tokens, and passes on the stretches between them, in the order of the text. */
    void split(String text, List<Integer> found, Consumer<String> between) {
        int first = 0;
        int at = 0;
        while (at < text.length()) {
            String token = firstSigns.get(text.charAt(at)) ? longestAt(text, at) : null;
            int end = at + (token == null ? 1 : token.length());
            if (token != null && !(wholeWords.contains(token) && touchesWord(text, at, end))) {
                between.accept(text.substring(first, at));
                found.add(ids.get(token));
                first = end;
            }
            at = end;
        }
        between.accept(text.substring(first));
    }

    private String longestAt(String text, int start) {
        for (int end = Math.min(text.length(), start + longest); end > start; end--) {
            if (ids.containsKey(text.substring(start, end))) {
                return text.substring(start, end);
            }
        }
        return null;
    }

    private static boolean touchesWord(String text, int start, int end) {
        return (start > 0 && WordPiece.isWordSign(text.codePointBefore(start)))
                || (end < text.length() && WordPiece.isWordSign(text.codePointAt(end)));
    }
}
