package dl4jdataset;

import java.util.Collections;
import java.util.List;

/** One name of several: one-hot, or its index from 1 on. */
final class CategoryEncoder extends Encoder {
    private final List<String> names; // with one more for the pooled ones
    private final NameList known;
    private final boolean isIndex;
    private final int skipped;
    private final boolean refusesUnseen;
    private final boolean poolsUnseen;
    private final boolean fills;
    private final boolean warnsOfGaps;
    private final int filler;

    CategoryEncoder(SourceColumn column, RecipeSettings settings, EncoderCatalog catalog) {
        super(column);
        names = settings.names("categories");
        List<String> rare = settings.names("rare");
        String fill = settings.text("fill");
        known = new NameList(names, rare, "mode".equals(fill) || "zeros".equals(fill) ? null : fill);
        if (!rare.isEmpty()) {
            names.add("(other)");
        }
        isIndex = settings.flag("index");
        skipped = settings.flag("drop_first") ? 1 : 0;
        refusesUnseen = settings.is("unseen", "error", "warn");
        poolsUnseen = settings.flag("pool_unseen") && !rare.isEmpty();
        boolean isFeature = !catalog.isLabel;
        warnsOfGaps = fill == null && isFeature && !catalog.options.namesPolicy;
        fills = fill != null || warnsOfGaps || (isFeature && catalog.options.missing == GapPolicy.KEEP);
        filler = fillerOf(fill, settings);
        settings.finish("max_categories", "min_count", "fill_value");
    }

    private int fillerOf(String fill, RecipeSettings settings) {
        String name = fill;
        if ("mode".equals(fill)) {
            name = settings.text("fill_value");
            Refusals.require(name != null, Refusals.UNFITTED);
        }
        if (name == null || name.isEmpty() || "zeros".equals(fill)) {
            return NameList.GAP;
        }
        int position = known.position(name);
        Refusals.require(position != NameList.UNSEEN,
                "the fill " + Refusals.quoted(name) + " is not among the categories");
        return position;
    }

    @Override
    RawColumn raw() {
        return new RawColumn(column, RawColumn.Kind.CATEGORY, known.names());
    }

    @Override
    int width() {
        return isIndex ? 1 : names.size() - skipped;
    }

    @Override
    int idCount() {
        return isIndex ? names.size() + 1 : 0;
    }

    @Override
    ListMeaning listMeaning() {
        return ListMeaning.STEPS;
    }

    @Override
    String gapWarning() {
        return warnsOfGaps ? "a missing category became " + nothing() : null;
    }

    private String nothing() {
        return isIndex ? "the index 0" : "zeros";
    }

    @Override
    List<String> channels(String name) {
        return isIndex ? Collections.singletonList(name) : prefixed(name + "=", names.subList(skipped, names.size()));
    }

    @Override
    boolean encode(Object cell, double[] out, int at, double[] before, RowNotes notes) {
        String name = column.name(cell);
        int found = known.position(name);
        if (found == NameList.UNSEEN) {
            if (refusesUnseen) {
                throw known.lacking(name, "categories");
            }
            notes.warn(column, "a category that training lacked became "
                    + (poolsUnseen ? "'(other)'" : nothing()), name);
            found = poolsUnseen ? names.size() - 1 : found;
        } else if (found == NameList.GAP && !fills) {
            return leaveGap(out, at);
        }
        int position = Math.min(found == NameList.GAP ? filler : found, names.size() - 1);
        if (isIndex) {
            out[at] = Math.max(position + 1, 0);
        } else if (position >= skipped) {
            out[at + position - skipped] = 1;
        }
        return found != NameList.GAP;
    }

    @Override
    Object decode(double[] values) {
        if (isIndex) {
            double position = Math.rint(values[0]) - 1;
            return 0 <= position && position < names.size() ? names.get((int) position) : null;
        }
        return Recipe.Prediction.likeliest(names, skipped == 0 ? values : withTheRestFirst(values));
    }
}
