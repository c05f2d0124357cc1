package dl4jdataset;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The class of a label: one-hot, or its index from 0 on. */
final class ClassesEncoder extends Encoder {
    private static final int MOST_CLASSES = 50_000;

    private final List<String> names;
    private final NameList known;
    private final NameList aliases;
    private final List<String> meanings = new ArrayList<>(); // of each alias
    private final boolean isIndex;

    ClassesEncoder(SourceColumn column, RecipeSettings settings) {
        super(column);
        names = Collections.unmodifiableList(namesOf(settings.take("classes")));
        known = new NameList(names, Collections.emptyList());
        List<String> spellings = new ArrayList<>();
        settings.map("aliases").forEach((spelling, meaning) -> {
            spellings.add((String) spelling);
            meanings.add(RecipeSettings.name(meaning));
        });
        aliases = spellings.isEmpty() ? null : new NameList(spellings, Collections.emptyList());
        isIndex = settings.flag("index");
        settings.finish();
    }

    private static List<String> namesOf(Object classes) {
        Refusals.require(classes != null, Refusals.UNFITTED);
        if (classes instanceof Integer) {
            Refusals.require((Integer) classes <= MOST_CLASSES, "there are too many classes");
            return IntStream.range(0, (Integer) classes).mapToObj(String::valueOf).collect(Collectors.toList());
        }
        List<?> given = RecipeSettings.as(List.class, classes, "classes");
        return given.stream().map(RecipeSettings::name).collect(Collectors.toList());
    }

    @Override
    RawColumn raw() {
        return new RawColumn(column, RawColumn.Kind.CATEGORY, names);
    }

    @Override
    int width() {
        return isIndex ? 1 : names.size();
    }

    @Override
    ListMeaning listMeaning() {
        return ListMeaning.STEPS;
    }

    @Override
    boolean decodesAnyWidth() {
        return true;
    }

    @Override
    List<String> classes() {
        return names;
    }

    @Override
    List<String> labelNames() {
        return names;
    }

    @Override
    List<String> channels(String name) {
        return isIndex ? Collections.singletonList(name) : prefixed(name + "=", names);
    }

    @Override
    boolean encode(Object cell, double[] out, int at, double[] before, RowNotes notes) {
        String name = column.name(cell);
        int alias = aliases == null ? NameList.UNSEEN : aliases.position(name);
        int position = known.position(alias < 0 ? name : meanings.get(alias));
        if (position == NameList.UNSEEN) {
            throw known.lacking(name, "classes");
        }
        if (position == NameList.GAP) {
            return leaveGap(out, at);
        }
        if (isIndex) {
            out[at] = position;
        } else {
            out[at + position] = 1;
        }
        return true;
    }

    @Override
    Object decode(double[] values) {
        boolean isSigmoid = isIndex && values.length == 1 && names.size() == 2; // which gives the second class
        if (!isSigmoid && values.length != names.size()) {
            throw Refusals.of("the output has " + values.length + " channels for " + names.size() + " classes"
                    + Refusals.OTHER_NETWORK);
        }
        return Recipe.Prediction.likeliest(names, isSigmoid ? withTheRestFirst(values) : values);
    }
}
