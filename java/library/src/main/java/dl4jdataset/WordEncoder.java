package dl4jdataset;

import java.text.Normalizer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** A text whose words are the steps of a sequence, so that each can have a label. */
final class WordEncoder extends TextEncoder {
    private final WordSplitter splitter;

    WordEncoder(SourceColumn column, RecipeSettings settings, EncoderCatalog catalog) {
        super(column, settings, catalog);
        Refusals.require(!catalog.isLabel && catalog.options.window == 0 && way != WordSplitter.Way.CHARS
                && markers() == 0 && arrangement() == Arrangement.SEQUENCE,
                "by_word is for a feature, and goes with no window, chars, start, end or form");
        splitter = new WordSplitter(way == null ? WordSplitter.Way.WORDS : way);
    }

    @Override
    WordEncoder words() {
        return this;
    }

    /** The rows of an id may be its words. */
    @Override
    boolean standsAlone() {
        return false;
    }

    @Override
    boolean makesSteps() {
        return false;
    }

    @Override
    ListMeaning listMeaning() {
        return ListMeaning.STEPS;
    }

    @Override
    List<?> steps(Object cell, boolean listsAreSteps) {
        if (!listsAreSteps) {
            return null;
        }
        return cell instanceof List ? (List<?>) cell : wordsOf(cell);
    }

    List<String> wordsOf(Object sentence) {
        String text = tidied(sentence);
        return text == null ? Collections.emptyList() : splitter.split(text);
    }

    /** Null for a blank. NA and None are words like any other. */
    private String tidied(Object cell) {
        String text = textOf(cell);
        String trimmed = text == null ? "" : WordSplitter.trimmed(text);
        if (trimmed.isEmpty() || column.na.contains(trimmed)) {
            return null;
        }
        return composes ? Normalizer.normalize(trimmed, Normalizer.Form.NFC) : trimmed;
    }

    /** The word's token or, from a tokenizer's file, the list of its pieces, which {@link #finish} makes steps of. */
    @Override
    Object kept(Object cell, RowNotes notes) {
        String word = tidied(cell);
        if (word == null) {
            return null;
        }
        List<Object> pieces = lexicon.pieces(word);
        return hasPieces() ? pieces : super.kept(pieces.get(0), notes);
    }

    boolean hasPieces() {
        return lexicon.tokenizerFile() != null;
    }

    /** Whether a sentence's first step is a special token, and so no word's. */
    boolean startsWithSpecial() {
        return !lexicon.before().isEmpty();
    }

    /** Splits and cuts the sentences. Other inputs repeat their word's values, and only a first piece has a label. */
    void finish(List<SlotTrack> tracks, List<EncodedExample> examples) {
        if (!hasPieces()) {
            SequenceCutter.cut(maxLength, losesStart, tracks, examples);
            return;
        }
        SlotTrack own = trackAmong(tracks);
        for (EncodedExample example : examples) {
            List<Piece> pieces = piecesOf(example.steps(own));
            for (SlotTrack track : tracks) {
                if (track.hasSteps()) {
                    List<EncodedStep> words = new ArrayList<>(example.steps(track));
                    example.steps(track).clear();
                    pieces.forEach(piece -> example.steps(track).add(piece.step(track, own, words.get(piece.word))));
                }
            }
        }
    }

    SlotTrack trackAmong(List<SlotTrack> tracks) {
        return tracks.stream().filter(track -> track.slot.encoders.get(0) == this).findFirst().get();
    }

    private List<Piece> piecesOf(List<EncodedStep> words) {
        List<Piece> inner = new ArrayList<>();
        for (int word = 0; word < words.size(); word++) {
            Object cell = words.get(word).cell;
            List<?> ids = cell == null ? Collections.singletonList(null) : (List<?>) cell;
            for (int at = 0; at < ids.size(); at++) {
                inner.add(new Piece(ids.get(at), word, at == 0));
            }
        }
        if (inner.isEmpty()) {
            return inner;
        }
        int room = maxLength == 0 ? Integer.MAX_VALUE : maxLength - lexicon.before().size() - lexicon.after().size();
        Refusals.require(room > 0, "max_length leaves no room beside the special tokens");
        List<Piece> kept = Lexicon.cut(inner, room, losesStart);
        List<Piece> all = new ArrayList<>();
        lexicon.before().forEach(id -> all.add(new Piece(id, kept.get(0).word, false)));
        all.addAll(kept);
        lexicon.after().forEach(id -> all.add(new Piece(id, kept.get(kept.size() - 1).word, false)));
        return all;
    }

    /** A piece of a word, or a special token with the word that is nearest. A missing word's piece has no id. */
    private static final class Piece {
        final Object id;
        final int word;
        final boolean isFirst;

        Piece(Object id, int word, boolean isFirst) {
            this.id = id;
            this.word = word;
            this.isFirst = isFirst;
        }

        EncodedStep step(SlotTrack track, SlotTrack text, EncodedStep ofWord) {
            if (track == text) {
                return (id == null ? ofWord : EncodedStep.waiting(ofWord.row, id)).marked(isFirst);
            }
            return track.slot.isLabel && !isFirst ? EncodedStep.hidden(ofWord.row) : ofWord;
        }
    }
}
