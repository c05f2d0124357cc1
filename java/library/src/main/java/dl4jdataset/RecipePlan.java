package dl4jdataset;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A recipe's file, read and checked: its slots, and the options that group rows. It never changes. */
final class RecipePlan {
    private static final int VERSION = 1;

    final byte[] json;
    final TokenFiles files;
    final RecipeOptions options;
    final List<Slot> inputs = new ArrayList<>();
    final List<Slot> outputs = new ArrayList<>();
    /** Whether an input makes its own steps, so that each row is a sequence. */
    final boolean hasText;
    /** The encoder whose words are the steps, or null. */
    final WordEncoder words;
    /** Whether each step of a whole sequence has the label of the step after it. */
    final boolean predictsNext;
    final boolean labelsAreFeatures;
    final int horizon;
    /** The keys of the labels whose past is among the features. */
    final Set<Object> forecastColumns = new LinkedHashSet<>();
    /** Null without scale_by. */
    final SeriesScale seriesScale;
    /** The columns of labels that are no features, and so may be absent. */
    final List<SourceColumn> ownLabels = new ArrayList<>();
    final Set<Integer> labelPositions = new HashSet<>();
    /** The keys of a decoder's inputs, which may be absent too. */
    final Set<Object> toGenerate = new HashSet<>();

    RecipePlan(byte[] json, TokenFiles files) throws IOException {
        this.json = json;
        this.files = files;
        RecipeSettings file = RecipeSettings.parse(json);
        int version = file.whole("recipe_version", 1, 0);
        Refusals.require(version > 0, "this is not a recipe, which has a \"recipe_version\"");
        Refusals.require(version == VERSION,
                "it is of version " + version + ", and this Java library reads " + VERSION + Refusals.UPGRADE);
        options = new RecipeOptions(file);

        Object features = file.take("features");
        Object labels = file.take("labels");
        List<List<Encoder>> ofInputs = encodersOf(features, false);
        Refusals.require(!ofInputs.isEmpty(), "it has no features");
        hasText = ofInputs.stream().anyMatch(encoders -> encoders.get(0).makesSteps());
        words = ofInputs.stream().map(encoders -> encoders.get(0).words()).filter(Objects::nonNull).findFirst()
                .orElse(null);
        int ahead = options.window == 0 ? file.whole("horizon", 0, 0) : 0;
        predictsNext = ahead > 0;
        Refusals.require(ahead == 0 || (ahead == 1 && options.groupsRows() && words == null),
                "its horizon does not suit its window and its labels");
        boolean liesApart = options.window > 0 || predictsNext || file.has("labels_per") || file.has("labels_2d");
        labelsAreFeatures = "features".equals(labels) || (!liesApart && features.equals(labels));
        List<List<Encoder>> ofOutputs = encodersOf(labelsAreFeatures ? features : labels, true);

        RecipeNormalizer normalizer = new RecipeNormalizer(
                file.object("normalizer"), ofInputs.size(), ofOutputs.size(), labelsAreFeatures);
        horizon = horizonOf(ofOutputs, file);
        addInputs(ofInputs, file, normalizer);
        addOutputs(ofOutputs, file, normalizer);
        file.finish("notes", "output");
        checkSlots();
        findOptionalColumns();
        findForecastColumns();
        seriesScale = options.windows.scaleBy == null ? null : new SeriesScale(this);
    }

    /** Those of each input or output. A side is a list of entries, or a list of such lists. */
    private List<List<Encoder>> encodersOf(Object side, boolean isLabel) {
        List<?> entries = side == null
                ? Collections.emptyList() : RecipeSettings.as(List.class, side, "features and labels");
        boolean isNested = entries.stream().allMatch(List.class::isInstance);
        EncoderCatalog catalog = new EncoderCatalog(isLabel, options, files);
        List<List<Encoder>> arrays = new ArrayList<>();
        for (Object array : isNested ? entries : Collections.singletonList(entries)) {
            Refusals.require(!((List<?>) array).isEmpty(), "an input or output has no columns");
            arrays.add(((List<?>) array).stream().map(catalog::encoderOf).collect(Collectors.toList()));
        }
        return arrays;
    }

    private void addInputs(List<List<Encoder>> arrays, RecipeSettings file, RecipeNormalizer normalizer) {
        List<?> statics = file.list("static");
        List<RecipeSettings> masks = file.forEachSlot(arrays.size(), "features_mask");
        for (List<Encoder> encoders : arrays) {
            boolean isStatic = encoders.stream().allMatch(encoder -> statics.contains(encoder.column.key));
            Slot.Role role = Slot.Role.ofInput(isStatic, options.missing)
                    .maskedBy(options.source.column(masks.get(inputs.size()).take("features_mask")));
            if (!isStatic) {
                role.lookAhead(encoders, options.windows, horizon);
            }
            inputs.add(new Slot(encoders, role, options, normalizer.ofInput(inputs.size())));
        }
    }

    private void addOutputs(List<List<Encoder>> arrays, RecipeSettings file, RecipeNormalizer normalizer) {
        List<RecipeSettings> forms = file.forEachSlot(arrays.size(), "labels_per", "labels_2d", "labels_mask");
        for (List<Encoder> encoders : arrays) {
            RecipeSettings form = forms.get(outputs.size());
            Slot.LabelsPer per = form.choice("labels_per", Slot.LabelsPer.class, null);
            Slot.Role role = Slot.Role.ofOutput(form.flag("labels_2d"), per, options.missingLabels)
                    .maskedBy(options.source.column(form.take("labels_mask")));
            role.forecast(options.windows.lead, horizon);
            outputs.add(new Slot(encoders, role, options, normalizer.ofOutput(outputs.size())));
        }
    }

    private int horizonOf(List<List<Encoder>> labels, RecipeSettings file) {
        boolean areQuantities = labels.stream().flatMap(List::stream).allMatch(Encoder::holdsQuantities);
        boolean mayLookAhead = options.window > 0 && !labelsAreFeatures;
        int steps = file.whole("horizon", 0, mayLookAhead && (areQuantities || hasText) ? 1 : 0);
        if (steps > 0) {
            Refusals.require(!labels.isEmpty(), Refusals.UNFITTED);
            Refusals.require(mayLookAhead && (areQuantities || steps == 1),
                    "its horizon does not suit its window and its labels");
        }
        return steps;
    }

    private void checkSlots() {
        for (Slot slot : slots().collect(Collectors.toList())) {
            Refusals.require(slot.maskColumn == null || !(hasText || options.groupsRows()),
                    "a column of masks is for arrays, and does not go with steps");
            Refusals.require(hasText || !slot.makesSteps, "a text to predict needs a text among the inputs");
            Refusals.require(!hasText || options.window == 0 || slot.makesSteps,
                    "a window of a text takes no other column");
        }
        Refusals.require(!predictsNext || outputs.stream().allMatch(slot -> slot.form == Slot.Form.STEPS),
                "the next step is a label at every step");
        Refusals.require(words == null || options.groupsRows(), "words need an id, or lists of steps");
        Refusals.require(encodersOf(inputs).filter(one -> one.words() != null).count() < 2,
                "only one text can be given word by word");
        boolean groupsRows = options.id != null || options.time != null || options.listsAreSteps;
        Refusals.require(!groupsRows || slots().noneMatch(slot -> slot.standsAlone),
                "a text, an image or an array does not go with id, time or lists of steps");
        Refusals.require(hasText || options.window == 0 || slots().noneMatch(slot -> slot.standsAlone),
                "an image or an array does not go with a window");
    }

    private void findForecastColumns() {
        Set<Object> ofLabels = keysOf(encodersOf(outputs));
        WindowOptions windows = options.windows;
        Refusals.require(!windows.areUsed() || !hasText, "a window of a text has no clock, known column or scale");
        Refusals.require(horizon > 0 || !windows.looksAhead(), "a known column needs a horizon");
        Refusals.require(ofLabels.stream().noneMatch(windows::isKnown), "a label cannot be known ahead");
        encodersOf(outputs).map(label -> label.column.key)
                .filter(key -> inputs.stream().anyMatch(one -> one.form == Slot.Form.STEPS && one.indexOf(key) >= 0))
                .forEach(forecastColumns::add);
    }

    private void findOptionalColumns() {
        Set<Object> ofFeatures = keysOf(encodersOf(inputs));
        // A decoder begins with a start token, and another input must say what it is to generate.
        Set<Object> starts = keysOf(encodersOf(inputs).filter(Encoder::startsGenerating));
        Set<Object> targets = keysOf(encodersOf(outputs).filter(one -> starts.contains(one.column.key)));
        if (!starts.containsAll(ofFeatures)) {
            toGenerate.addAll(targets.isEmpty() ? starts : targets);
        }
        if (!labelsAreFeatures) {
            ofFeatures.removeAll(toGenerate);
        }
        encodersOf(outputs).map(encoder -> encoder.column).filter(label -> !ofFeatures.contains(label.key))
                .forEach(ownLabels::add);
        outputs.stream().map(output -> output.maskColumn).filter(Objects::nonNull).forEach(ownLabels::add);
        ownLabels.stream().map(label -> label.position).filter(Objects::nonNull).forEach(labelPositions::add);
    }

    private static Set<Object> keysOf(Stream<Encoder> encoders) {
        return encoders.map(encoder -> encoder.column.key).collect(Collectors.toCollection(HashSet::new));
    }

    static Stream<Encoder> encodersOf(List<Slot> slots) {
        return slots.stream().flatMap(slot -> slot.encoders.stream());
    }

    private Stream<Slot> slots() {
        return Stream.concat(inputs.stream(), outputs.stream());
    }

    /** The encoders of a column, whose name may differ in letter case and spaces. */
    Stream<Encoder> encodersNamed(String column) {
        String folded = CellValues.folded(column);
        return slots().flatMap(slot -> slot.encoders.stream()).filter(one -> one.column.folded.equals(folded));
    }

    /** Whether its examples need a MultiDataSet. */
    boolean isMulti() {
        return inputs.size() > 1 || outputs.size() > 1 || inputs.get(0).arrangement == Arrangement.BERT;
    }

    /** The columns that rows must have where there are no labels. */
    List<RawColumn> neededColumns() {
        Map<Object, RawColumn> needed = new LinkedHashMap<>();
        if (options.id != null && words == null) { // without them, a row is a whole sentence
            needed.put(options.id.key, new RawColumn(options.id, RawColumn.Kind.ID, Collections.emptyList()));
        }
        if (options.time != null && words == null) {
            SourceColumn time = options.time.column;
            needed.put(time.key, new RawColumn(time, RawColumn.Kind.TIME, Collections.emptyList()));
        }
        if (options.timeOfDay != null) {
            SourceColumn hours = options.timeOfDay.column;
            needed.put(hours.key, new RawColumn(hours, RawColumn.Kind.TIME, Collections.emptyList()));
        }
        encodersOf(inputs).forEach(encoder -> needed.put(encoder.column.key, encoder.raw()));
        inputs.stream().map(input -> input.maskColumn).filter(Objects::nonNull).forEach(
                mask -> needed.put(mask.key, new RawColumn(mask, RawColumn.Kind.ARRAY, Collections.emptyList())));
        needed.keySet().removeAll(toGenerate);
        return new ArrayList<>(needed.values());
    }
}
