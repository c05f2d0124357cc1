package dl4jdataset;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;

/** The ids of a tokenizer's file, with its special tokens around them. The start and the end come after its own ids. */
final class FileLexicon extends Lexicon {
    private final TokenizerFile file;
    private final Recipe.Tokenizer function; // the caller's, or null
    private final SourceColumn column;
    private final boolean addsSpecials;
    private final boolean prefixesSpace;
    private final List<String> names;

    FileLexicon(String path, SourceColumn column, RecipeSettings settings, TokenFiles files, boolean hasMarkers,
            boolean isVerbatim) {
        this.column = column;
        byte[] content = files.tokenizer(path, settings.text("fingerprint"));
        file = new TokenizerFile(content, settings.take("lowercase", Boolean.class, null), isVerbatim);
        Refusals.require(file.names.size() == settings.whole("size", 1, 0), "size is not that of the tokenizer");
        function = files.functionOf(column);
        addsSpecials = settings.take("special_tokens", Boolean.class, true);
        prefixesSpace = settings.flag("prefix_space");
        List<String> all = new ArrayList<>(file.names);
        if (hasMarkers) {
            all.addAll(MARKERS);
        }
        names = Collections.unmodifiableList(all);
    }

    @Override
    List<Object> tokens(String text, int room, boolean losesStart) {
        List<Integer> own = function == null ? byWordPiece(text) : byFunction(text);
        if (!addsSpecials) {
            return new ArrayList<>(cut(own, room, losesStart));
        }
        int specials = file.before.size() + file.after.size();
        Refusals.require(room > specials, "max_length leaves no room beside the special tokens");
        List<Object> tokens = new ArrayList<>(file.before);
        tokens.addAll(cut(own, room - specials, losesStart));
        tokens.addAll(file.after);
        return tokens;
    }

    /** A word of which the tokenizer leaves nothing is unknown. An added token gets no space. */
    @Override
    List<Object> pieces(String word) {
        String text = prefixesSpace && file.added.stream().noneMatch(word::startsWith) ? " " + word : word;
        List<Object> ids = new ArrayList<>(function == null ? byWordPiece(text) : byFunction(text));
        if (ids.isEmpty()) {
            ids.add(file.ids.getOrDefault("[UNK]", file.ids.getOrDefault("<unk>", 0)));
        }
        return ids;
    }

    @Override
    List<Integer> before() {
        return addsSpecials ? file.before : super.before();
    }

    @Override
    List<Integer> after() {
        return addsSpecials ? file.after : super.after();
    }

    private List<Integer> byWordPiece(String text) {
        if (file.wordPiece == null) {
            throw new IllegalStateException(column + ": this Java library cannot apply its tokenizer, because "
                    + file.whyNot + ". Pass a function that does, with recipe.withTokenizer(column, function)");
        }
        return file.wordPiece.ids(text);
    }

    /** The function's ids without the special tokens, which must survive a cut. */
    private List<Integer> byFunction(String text) {
        List<Integer> ids = Arrays.stream(function.encode(text)).boxed().collect(Collectors.toList());
        for (int id : ids) {
            if (id < 0 || id >= file.names.size()) {
                throw new IllegalStateException(column + ": the function gave the id " + id + ", and the recipe's "
                        + "tokenizer has " + file.names.size() + ". Make it from recipe.tokenizerFile(column)");
            }
        }
        int first = file.before.size();
        int end = ids.size() - file.after.size();
        if (end < first || !ids.subList(0, first).equals(file.before)
                || !ids.subList(end, ids.size()).equals(file.after)) {
            throw new IllegalStateException(column + ": the function must give the special tokens " + file.before
                    + " before the text and " + file.after + " after it, and no padding");
        }
        return ids.subList(first, end);
    }

    @Override
    Object named(String name) {
        Integer id = file.ids.get(name);
        return id == null ? super.named(name) : id;
    }

    @Override
    List<String> channels(String name) {
        return Encoder.numbered(name, names.size());
    }

    @Override
    List<String> names() {
        return names;
    }

    @Override
    byte[] tokenizerFile() {
        return file.content;
    }
}
