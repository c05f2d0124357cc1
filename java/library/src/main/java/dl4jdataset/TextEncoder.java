package dl4jdataset;

import java.text.Normalizer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;

/** A text as a sequence of tokens: their ids, one-hot channels, or word vectors. */
class TextEncoder extends Encoder {
    final Lexicon lexicon;
    /** Null for a tokenizer's file. */
    final WordSplitter.Way way;
    private final boolean starts;
    private final boolean ends;
    final int maxLength; // or 0
    final boolean losesStart;
    private final boolean isOneHot;
    private final boolean fills;
    final boolean composes;
    private final boolean isVerbatim;
    private final Arrangement arrangement;
    private final boolean isLabel;
    private final boolean isForWindows;

    TextEncoder(SourceColumn column, RecipeSettings settings, EncoderCatalog catalog) {
        super(column);
        isLabel = catalog.isLabel;
        isForWindows = catalog.options.window > 0;
        starts = settings.flag("start");
        ends = settings.flag("end");
        maxLength = settings.whole("max_length", 1 + markers(), 0);
        losesStart = settings.is("truncate", "start", "end");
        isOneHot = settings.flag("one_hot");
        fills = settings.is("fill", "unknown");
        composes = settings.flag("compose_accents");
        isVerbatim = settings.flag("verbatim");
        arrangement = settings.choice("form", Arrangement.class, Arrangement.SEQUENCE);
        Refusals.require(!isForWindows || (markers() == 0 && maxLength == 0 && arrangement == Arrangement.SEQUENCE),
                "a window goes with no start, end, max_length or form");
        String tokens = settings.take("tokens", String.class, "words");
        way = WordSplitter.Way.named(tokens);
        lexicon = lexiconOf(tokens, settings, catalog.files);
        checkIds(catalog.options.type);
        settings.finish("max_tokens", "min_count", "reserved", "lowercase", "vectors", "unit_vectors",
                "special_tokens", "size", "fingerprint");
    }

    private Lexicon lexiconOf(String tokens, RecipeSettings settings, TokenFiles files) {
        if (settings.has("vectors")) {
            Refusals.require(way != null && !isOneHot && markers() == 0,
                    "vectors go with chars, words or spaces, and not with one_hot, start or end");
            return new VectorLexicon(way, settings, files);
        }
        if (way == null) {
            return new FileLexicon(tokens, column, settings, files, markers() > 0, isVerbatim);
        }
        boolean hasReserved = settings.take("reserved", Boolean.class, true);
        Refusals.require(hasReserved || (isOneHot && markers() == 0),
                "without reserved ids, a text must be plain one-hot");
        return new ListedLexicon(way, settings, hasReserved, markers() > 0);
    }

    private void checkIds(ValueType type) {
        boolean givesIds = !isOneHot && lexicon.vectorSize() == 0;
        Refusals.require(arrangement != Arrangement.BERT || givesIds,
                "the form 'bert' gives ids, so it does not go with one_hot or vectors");
        Refusals.require(arrangement != Arrangement.CNN2D || lexicon.vectorSize() > 0,
                "the form 'cnn2d' needs vectors");
        int count = lexicon.names().size();
        Refusals.require(!givesIds || type.holdsIds(count), type + " cannot hold " + count + " different ids");
    }

    final int markers() {
        return (starts ? 1 : 0) + (ends ? 1 : 0);
    }

    @Override
    RawColumn raw() {
        return raw(RawColumn.Kind.TEXT);
    }

    @Override
    int width() {
        return isOneHot ? lexicon.names().size() : Math.max(1, lexicon.vectorSize());
    }

    @Override
    List<String> channels(String name) {
        return isOneHot || lexicon.vectorSize() > 0 ? lexicon.channels(name) : Collections.singletonList(name);
    }

    @Override
    boolean standsAlone() {
        return true;
    }

    @Override
    boolean waits() {
        return true;
    }

    @Override
    boolean makesSteps() {
        return true;
    }

    @Override
    Arrangement arrangement() {
        return arrangement;
    }

    @Override
    int leastSteps() {
        return arrangement == Arrangement.SEQUENCE ? 1 : Math.max(1, maxLength);
    }

    @Override
    boolean startsGenerating() {
        return starts;
    }

    @Override
    boolean decodesAnyWidth() {
        return lexicon.vectorSize() == 0;
    }

    @Override
    List<String> tokens() {
        return lexicon.names();
    }

    @Override
    int idCount() {
        return isOneHot ? 0 : lexicon.names().size();
    }

    @Override
    List<String> labelNames() {
        return lexicon.labelNames();
    }

    @Override
    byte[] tokenizerFile() {
        return lexicon.tokenizerFile();
    }

    /** An empty text is one missing step. A decoder's input then has just its start, as when it is to generate. */
    @Override
    List<?> steps(Object cell, boolean listsAreSteps) {
        List<Object> tokens = tokensOf(cell, maxLength == 0 ? Integer.MAX_VALUE : maxLength - markers());
        if (isForWindows) {
            return tokens;
        }
        List<Object> steps = new ArrayList<>(tokens.size() + 2);
        if (starts) {
            steps.add(lexicon.startId());
        }
        steps.addAll(tokens);
        if (ends && !tokens.isEmpty()) {
            steps.add(lexicon.startId() + 1);
        }
        if (steps.isEmpty()) {
            steps.add(null);
        }
        return steps;
    }

    private List<Object> tokensOf(Object cell, int room) {
        if (cell instanceof List) {
            Refusals.require(starts, "it is a list, where each row needs one text. Join its items with spaces");
            return Lexicon.cut(generated((List<?>) cell), room, losesStart);
        }
        String text = textOf(cell);
        if (text == null) {
            return Collections.emptyList();
        }
        String trimmed = WordSplitter.trimmed(text);
        String used = isForWindows ? text : trimmed;
        if (used.isEmpty() || column.na.contains(trimmed)) {
            return Collections.emptyList();
        }
        if (isVerbatim) {
            used = text;
        }
        return lexicon.tokens(composes ? Normalizer.normalize(used, Normalizer.Form.NFC) : used, room, losesStart);
    }

    /** Null if it is missing. */
    static String textOf(Object cell) {
        String text = CellValues.spelled(cell);
        Refusals.require(text == null || isWhole(text),
                "the text has half of a surrogate pair. Was it cut inside a character?");
        return text;
    }

    private static boolean isWhole(String text) {
        int at = 0;
        while (at < text.length()) {
            int point = text.codePointAt(at);
            if (Character.MIN_SURROGATE <= point && point <= Character.MAX_SURROGATE) {
                return false;
            }
            at += Character.charCount(point);
        }
        return true;
    }

    /** The tokens that a decoder has given so far, which no text may be able to spell. */
    private List<Object> generated(List<?> names) {
        List<Object> tokens = new ArrayList<>();
        for (Object name : names) {
            Object text = name instanceof Recipe.Prediction ? name.toString() : name;
            tokens.add(lexicon.named(RecipeSettings.as(String.class, text, "a token")));
        }
        return tokens;
    }

    @Override
    Object kept(Object token, RowNotes notes) {
        if (token instanceof String) {
            if (isLabel) {
                throw Refusals.of("training lacked " + Refusals.quoted(token)
                        + ", so it cannot be a label. To ignore labels, use recipe.withoutLabels()");
            }
            notes.warn(column, "a token that training lacked became zeros", (String) token);
        }
        return token;
    }

    @Override
    boolean encode(Object cell, double[] out, int at, double[] before, RowNotes notes) {
        if (cell == null && !fills) {
            return leaveGap(out, at);
        }
        Object token = cell == null ? lexicon.filler() : cell;
        if (token instanceof Integer && isOneHot) {
            out[at + (Integer) token] = 1;
        } else {
            lexicon.write(token, out, at);
        }
        return cell != null;
    }

    @Override
    Object decode(double[] values) {
        if (lexicon.vectorSize() > 0) {
            return Arrays.stream(values).boxed().collect(Collectors.toList());
        }
        List<String> names = lexicon.names();
        if (values.length != names.size()) {
            throw Refusals.of("the output has " + values.length + " channels for " + names.size() + " tokens"
                    + Refusals.OTHER_NETWORK);
        }
        return Recipe.Prediction.likeliest(names, values);
    }
}
