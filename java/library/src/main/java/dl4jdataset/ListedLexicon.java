package dl4jdataset;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The vocabulary that a recipe holds. Before it come the ids of padding, an unknown token, the start and the end. */
final class ListedLexicon extends Lexicon {
    private static final Integer UNKNOWN = 1;
    private static final int START = 2;

    private final WordSplitter splitter;
    private final boolean isLowered;
    private final boolean hasReserved;
    private final List<String> names;
    private final Map<String, Integer> ids = new HashMap<>();

    ListedLexicon(WordSplitter.Way way, RecipeSettings settings, boolean hasReserved, boolean hasMarkers) {
        splitter = new WordSplitter(way);
        isLowered = settings.take("lowercase", Boolean.class, way == WordSplitter.Way.WORDS);
        this.hasReserved = hasReserved;
        List<String> all = new ArrayList<>();
        if (hasReserved) {
            Collections.addAll(all, "(padding)", "(unknown)");
        }
        if (hasMarkers) {
            all.addAll(MARKERS);
        }
        for (String token : settings.names("vocabulary")) {
            Refusals.require(ids.put(token, all.size()) == null, "a token is listed twice");
            all.add(token);
        }
        Refusals.require(!ids.isEmpty(), Refusals.UNFITTED);
        names = Collections.unmodifiableList(all);
    }

    @Override
    List<Object> tokens(String text, int room, boolean losesStart) {
        List<Object> tokens = new ArrayList<>();
        for (String word : cut(splitter.split(text), room, losesStart)) {
            tokens.add(named(isLowered ? WordSplitter.lowered(word) : word));
        }
        return tokens;
    }

    @Override
    List<Object> pieces(String word) {
        return Collections.singletonList(named(isLowered ? WordSplitter.lowered(word) : word));
    }

    @Override
    Object named(String name) {
        Integer id = ids.get(name);
        if (id != null) {
            return id;
        }
        return hasReserved ? UNKNOWN : name;
    }

    @Override
    List<String> channels(String name) {
        return Encoder.prefixed(name + "=", names);
    }

    @Override
    List<String> names() {
        return names;
    }

    @Override
    int startId() {
        return START;
    }

    @Override
    Object filler() {
        return hasReserved ? UNKNOWN : null;
    }

    @Override
    List<String> labelNames() {
        return hasReserved ? Collections.emptyList() : names;
    }
}
