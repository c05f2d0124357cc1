package dl4jdataset;

import java.util.Collections;
import java.util.List;

/** Whole numbers from 0 that are an embedding layer's ids as they stand. */
final class IdsEncoder extends Encoder {
    private static final int MOST_IDS = 1 << 24;

    private final int count;
    private final ValueType type;

    IdsEncoder(SourceColumn column, RecipeSettings settings, EncoderCatalog catalog) {
        super(column);
        count = settings.whole("count", 1, 0);
        Refusals.require(count > 0, Refusals.UNFITTED);
        type = catalog.options.type;
        settings.finish();
    }

    @Override
    RawColumn raw() {
        return raw(RawColumn.Kind.NUMBER);
    }

    @Override
    int width() {
        return 1;
    }

    @Override
    int idCount() {
        return count;
    }

    @Override
    ListMeaning listMeaning() {
        return ListMeaning.STEPS;
    }

    @Override
    List<String> channels(String name) {
        return Collections.singletonList(name);
    }

    @Override
    boolean encode(Object cell, double[] out, int at, double[] before, RowNotes notes) {
        double id = column.number(cell);
        if (Double.isNaN(id)) {
            return leaveGap(out, at);
        }
        if (id < 0 || id >= MOST_IDS || id != Math.floor(id)) {
            throw Refusals.of(Refusals.quoted(cell) + " is no id, which is a whole number from 0 to " + (MOST_IDS - 1));
        }
        if (!type.holdsIds((int) id + 1)) {
            throw Refusals.of(type + " cannot hold the id " + (int) id);
        }
        out[at] = id;
        return true;
    }

    @Override
    Object decode(double[] values) {
        return Math.rint(values[0]);
    }
}
