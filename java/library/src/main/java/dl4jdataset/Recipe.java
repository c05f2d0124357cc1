package dl4jdataset;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.text.Normalizer;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.Temporal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Date;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.logging.Logger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.shade.jackson.core.JsonParser;
import org.nd4j.shade.jackson.databind.ObjectMapper;

/**
 * Prepares raw rows as dl4j-dataset prepared the training rows, and turns a network's output back into names and units.
 *
 * <pre>{@code
 * Recipe recipe = Recipe.load(new File("out/recipe.json"));
 * DataSet data = recipe.toDataSet(rows);
 * List<Map<String, Object>> answers = recipe.decode(network.output(data.getFeatures()));
 * }</pre>
 *
 * <p>A row is a Map by column name, or a List in the order of the training file. A row that cannot be read gives an
 * IllegalArgumentException, which names it and the column. A recipe never changes, so threads can share it.
 */
public final class Recipe {
    private static final int VERSION = 1;
    private static final int MOST_BYTES = 256 << 20;
    private static final String ENTRY = "recipe.json";

    private enum Mode { ALL, NO_LABELS, LATEST }

    private final Plan plan;
    private final Mode mode;
    private final Consumer<String> warnings;

    private Recipe(Plan plan, Mode mode, Consumer<String> warnings) {
        this.plan = plan;
        this.mode = mode;
        this.warnings = warnings;
    }

    /** Reads a recipe's file, that of a folder which `convert` wrote, or the one in a model's zip. */
    public static Recipe load(File source) throws IOException {
        File file = source.isDirectory() ? new File(source, ENTRY) : source;
        File beside = new File(source + "-" + ENTRY); // a folder of batches may hold nothing else
        if (source.isDirectory() && !file.exists() && beside.isFile()) {
            file = beside;
        }
        try (InputStream stream = new FileInputStream(file)) {
            return load(stream, file.toString());
        }
    }

    /** Reads a recipe or a model's zip, and leaves the stream open. */
    public static Recipe load(InputStream source) throws IOException {
        return load(source, "the recipe");
    }

    private static Recipe load(InputStream source, String name) throws IOException {
        try {
            InputStream stream = new BufferedInputStream(source);
            stream.mark(2);
            boolean isZip = stream.read() == 'P' && stream.read() == 'K';
            stream.reset();
            ByteArrayOutputStream json = new ByteArrayOutputStream();
            copy(isZip ? atRecipe(new ZipInputStream(stream)) : stream, json, MOST_BYTES);
            return new Recipe(new Plan(json.toByteArray()), Mode.ALL,
                    Logger.getLogger(Recipe.class.getName())::warning);
        } catch (IOException | IllegalArgumentException problem) {
            throw new IOException(name + ": " + problem.getMessage(), problem);
        }
    }

    private static InputStream atRecipe(ZipInputStream zip) throws IOException {
        for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
            if (entry.getName().equals(ENTRY)) {
                return zip;
            }
        }
        throw new IOException("the zip holds no " + ENTRY + ". After saving the model, call recipe.addToModel(zip)");
    }

    /** Stores the recipe in a zip that ModelSerializer wrote, in place of any other. A failure leaves the zip whole. */
    public void addToModel(File model) throws IOException {
        Path target = model.toPath().toRealPath();
        Path spare = target.resolveSibling("." + UUID.randomUUID() + ".partial");
        try {
            Files.copy(target, spare, StandardCopyOption.COPY_ATTRIBUTES); // for its permissions
            try (ZipFile old = new ZipFile(target.toFile());
                    FileOutputStream file = new FileOutputStream(spare.toFile());
                    ZipOutputStream zip = new ZipOutputStream(new BufferedOutputStream(file))) {
                if (old.getEntry("configuration.json") == null) {
                    throw new IOException("this is not a zip that ModelSerializer.writeModel wrote");
                }
                for (ZipEntry entry : Collections.list(old.entries())) {
                    if (!entry.getName().equals(ENTRY)) {
                        ZipEntry same = new ZipEntry(entry.getName());
                        zip.putNextEntry(same);
                        copy(old.getInputStream(entry), zip, entry.getSize());
                        zip.closeEntry();
                        if (same.getCrc() != entry.getCrc()) {
                            throw new IOException(entry.getName() + " is damaged. Save the model again");
                        }
                    }
                }
                zip.putNextEntry(new ZipEntry(ENTRY));
                zip.write(plan.json);
                zip.finish();
                zip.flush();
                file.getFD().sync();
            }
            Files.move(spare, target, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException problem) {
            throw new IOException(model + " is unchanged: " + problem.getMessage(), problem);
        } finally {
            Files.deleteIfExists(spare);
        }
    }

    private static void copy(InputStream from, OutputStream to, long most) throws IOException {
        byte[] buffer = new byte[1 << 16];
        long total = 0;
        for (int count = from.read(buffer); count >= 0; count = from.read(buffer)) {
            total += count;
            if (total > most) {
                throw new IOException("there are more bytes than the limit of " + most);
            }
            to.write(buffer, 0, count);
        }
    }

    /** The same recipe, but it ignores the columns of labels. A forecast then needs no rows after a window. */
    public Recipe withoutLabels() {
        return new Recipe(plan, Mode.NO_LABELS, warnings);
    }

    /**
     * The same recipe, but it gives one window for each series, of its latest rows and without labels. A text may be
     * shorter than a window.
     */
    public Recipe latestWindow() {
        require(plan.window > 0, "the recipe makes no windows");
        return new Recipe(plan, Mode.LATEST, warnings);
    }

    /** The same recipe, but it tells the listener, and not java.util.logging, of unseen categories and dropped rows. */
    public Recipe onWarning(Consumer<String> listener) {
        return new Recipe(plan, mode, Objects.requireNonNull(listener));
    }

    /** The name of each channel of the features, input after input. */
    public List<String> featureNames() {
        return plan.inputs.stream().flatMap(input -> input.channels.stream()).collect(Collectors.toList());
    }

    /** Those of the first column of classes, in the order of the labels; or none. */
    public List<String> classes() {
        return encodersOf(plan.outputs).filter(Classes.class::isInstance)
                .findFirst().map(Encoder::labelNames).orElse(Collections.emptyList());
    }

    /** The token of each id of a column of texts, with the reserved ones. Their number is an embedding layer's nIn. */
    public List<String> tokens(String column) {
        return Stream.concat(encodersOf(plan.inputs), encodersOf(plan.outputs))
                .filter(one -> one instanceof Text && one.column.folded.equals(folded(column)))
                .findFirst().map(text -> ((Text) text).names)
                .orElseThrow(() -> refusal("the recipe has no column of texts named " + quoted(column)));
    }

    /** The examples of these rows, with labels if the rows have any. A mask that would hide nothing is null. */
    public DataSet toDataSet(List<?> rows) {
        require(plan.inputs.size() == 1 && plan.outputs.size() <= 1 && !plan.inputs.get(0).isBert(),
                "the recipe has several inputs or outputs, so call toMultiDataSet");
        Job job = new Job(plan, mode, rows, warnings);
        Track labels = job.outputs.isEmpty() ? null : job.outputs.get(0);
        DataSet data = new DataSet(job.inputs.get(0).array, labels == null ? null : labels.array,
                job.inputs.get(0).mask, labels == null ? null : labels.mask);
        if (labels != null && labels.block.encoders.size() == 1 && !plan.labelsAreFeatures) {
            data.setLabelNames(new ArrayList<>(labels.block.encoders.get(0).labelNames()));
        }
        data.setExampleMetaData(job.names());
        return data;
    }

    /** The same for a ComputationGraph, with an array for each input and output. */
    public MultiDataSet toMultiDataSet(List<?> rows) {
        Job job = new Job(plan, mode, rows, warnings);
        MultiDataSet data = new MultiDataSet(
                each(job.inputs, track -> track.array), each(job.outputs, track -> track.array),
                each(job.inputs, track -> track.mask), each(job.outputs, track -> track.mask));
        data.setExampleMetaData(job.names());
        return data;
    }

    private static INDArray[] each(List<Track> tracks, Function<Track, INDArray> part) {
        INDArray[] arrays = tracks.stream().map(part).toArray(INDArray[]::new);
        return Arrays.stream(arrays).allMatch(Objects::isNull) ? null : arrays;
    }

    /**
     * What a network's output means: for each example, the answer of each label column. A class or a token is a
     * Prediction, and a number a Double in its own units. Several steps, entries or tags are a List, and the parts of
     * a time a Map.
     */
    public List<Map<String, Object>> decode(INDArray output) {
        return decode(new INDArray[] {output});
    }

    /** The same for sequences. The last step counts that the mask shows, or each one if each step has a label. */
    public List<Map<String, Object>> decode(INDArray output, INDArray mask) {
        return decode(new INDArray[] {output}, new INDArray[] {mask});
    }

    /** The same for several outputs, with one mask for all or one for each. A null mask shows every step. */
    public List<Map<String, Object>> decode(INDArray[] outputs, INDArray... masks) {
        int count = plan.outputs.size();
        require(count > 0, "the recipe has no labels, so there is nothing to decode");
        require(outputs.length == count, "the recipe has " + count + " outputs, so pass an array for each");
        require(masks == null || masks.length <= 1 || masks.length == count, "pass one mask, or one for each output");
        List<Map<String, Object>> answers = new ArrayList<>();
        for (int index = 0; index < count; index++) {
            Grid output = new Grid(outputs[index], plan.channelsLast);
            boolean mayBePadded = output.hasSteps && output.examples > 1 && (plan.window == 0 || plan.hasText);
            require(!mayBePadded || masks == null || masks.length > 0,
                    "the sequences may be padded, so pass decode the mask of their features too, even if it is null");
            INDArray mask = masks == null || masks.length == 0 ? null : masks[Math.min(index, masks.length - 1)];
            boolean[][] real = output.realSteps(mask);
            require(index == 0 || output.examples == answers.size(), "the outputs differ in their number of examples");
            for (int example = 0; example < output.examples; example++) {
                if (index == 0) {
                    answers.add(new LinkedHashMap<>());
                }
                answers.get(example).putAll(decode(plan.outputs.get(index), output, example, real[example]));
            }
        }
        return answers;
    }

    private Map<String, Object> decode(Block block, Grid output, int example, boolean[] real) {
        boolean eachStep = output.hasSteps && (block.per.equals("step") || plan.labelsAreFeatures || block.isText());
        int horizon = Math.max(1, plan.horizon);
        // A network that learnt from ids has an output for each class, or one sigmoid.
        boolean anyWidth = block.isText() || (block.encoders.size() == 1 && block.encoders.get(0) instanceof Classes);
        if (!anyWidth && output.channels != horizon * block.width) {
            throw refusal("the output has " + output.channels + " channels, and the recipe's labels have "
                    + horizon * block.width + ". Was the network trained with this recipe?");
        }
        List<double[]> steps = new ArrayList<>();
        for (int step = real.length - 1; step >= 0 && (eachStep || steps.isEmpty()); step--) {
            if (real[step]) {
                steps.add(block.unscaled(output.at(example, step)));
            }
        }
        require(eachStep || !steps.isEmpty(),
                "the mask is all zero in example " + example + ", which so has no last step");
        Collections.reverse(steps);
        Map<String, Object> answer = new LinkedHashMap<>();
        for (Encoder encoder : block.encoders) {
            List<Object> byStep = new ArrayList<>();
            for (double[] values : steps) {
                List<Object> ahead = new ArrayList<>();
                for (int at = encoder.start; ahead.size() < horizon; at += block.width) {
                    ahead.add(encoder.decode(anyWidth ? values : Arrays.copyOfRange(values, at, at + encoder.width)));
                }
                byStep.add(horizon > 1 ? ahead : ahead.get(0));
            }
            answer.put(encoder.column.key.toString(), eachStep ? byStep : byStep.get(0));
        }
        return answer;
    }

    /** A class, a category, a tag or a token that a network gave. Its text is its name. */
    public static final class Prediction {
        private final String name;
        private final Map<String, Double> probabilities;

        private Prediction(String name, Map<String, Double> probabilities) {
            this.name = name;
            this.probabilities = probabilities;
        }

        public String getName() {
            return name;
        }

        public double getProbability() {
            return probabilities.get(name);
        }

        /** Those of all classes, in their order. */
        public Map<String, Double> getProbabilities() {
            return probabilities;
        }

        @Override
        public String toString() {
            return name;
        }
    }

    // ---- The recipe's file

    private static final class Plan {
        final byte[] json;
        final List<Block> inputs = new ArrayList<>();
        final List<Block> outputs = new ArrayList<>();
        final List<Column> ownLabels = new ArrayList<>(); // those that are no features, and so may be absent
        final Set<Integer> labelPositions = new HashSet<>();
        final Set<Object> toGenerate = new HashSet<>(); // the keys of a decoder's inputs, which may be absent too
        final Source source;
        final Clock clock;
        final Column id;
        final Column time;
        final Column metadata;
        final int window;
        final int stride;
        final int horizon;
        final boolean listsAreSteps;
        final boolean hasText;
        final boolean labelsAreFeatures;
        final boolean channelsLast;
        final String alignLabels;
        final String missing;
        final Type type;
        final boolean inFloat64;

        Plan(byte[] json) throws IOException {
            this.json = json;
            ObjectMapper mapper = new ObjectMapper().enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION);
            Settings file;
            try (JsonParser parser = mapper.getFactory().createParser(json)) {
                file = new Settings(mapper.readValue(parser, Object.class));
                require(parser.nextToken() == null, "more follows the recipe's JSON. Correct it");
            } catch (StackOverflowError nested) {
                throw new IOException("this JSON is nested too deeply to be a recipe");
            }
            int version = file.whole("recipe_version", 1, 0);
            require(version > 0, "this is not a recipe, which has a \"recipe_version\"");
            require(version == VERSION,
                    "it is of version " + version + ", and this Recipe.java reads " + VERSION + UPGRADE);
            source = new Source(file.object("source"));
            id = source.column(file.take("id"));
            time = source.column(file.take("time"));
            clock = time == null ? null : new Clock(time, null);
            metadata = source.column(file.take("metadata"));
            window = file.whole("window", 1, 0);
            stride = file.whole("stride", 1, 1);
            listsAreSteps = file.choice("lists", "columns", "steps").equals("steps");
            channelsLast = file.choice("layout", "NCW", "NWC").equals("NWC");
            alignLabels = file.choice("align_labels", "", "end", "start");
            missing = file.choice("missing", "", "error", "drop", "mask", "keep");
            String missingLabels = file.choice("missing_labels", missing, "error", "drop", "mask", "keep");
            type = Type.valueOf(file.choice("dtype", "float32",
                    Arrays.stream(Type.values()).map(Type::name).toArray(String[]::new)));

            List<?> statics = file.list("static");
            Object features = file.take("features");
            Object labels = file.take("labels");
            for (List<?> entries : arraysOf(features)) {
                Block input = new Block(entries, this, false, missing);
                input.isFlat = input.encoders.stream().allMatch(encoder -> statics.contains(encoder.column.key));
                inputs.add(input);
            }
            require(!inputs.isEmpty(), "it has no features");
            labelsAreFeatures = "features".equals(labels) || (window == 0 && features.equals(labels));
            List<List<?>> arrays = arraysOf(labelsAreFeatures ? features : labels);
            List<Settings> forms = file.forEachOutput(arrays.size(), "labels_per", "labels_2d");
            for (List<?> entries : arrays) {
                Block output = new Block(entries, this, true, missingLabels);
                output.per = forms.get(outputs.size()).choice("labels_per", "", "sequence", "step", "last");
                output.isFlat = forms.get(outputs.size()).flag("labels_2d");
                outputs.add(output);
            }
            hasText = inputs.stream().anyMatch(Block::isText);
            checkTexts();
            Set<Object> ofFeatures = keysOf(encodersOf(inputs));
            findDecoders(ofFeatures);
            ofFeatures.removeAll(labelsAreFeatures ? Collections.emptySet() : toGenerate);
            encodersOf(outputs).map(encoder -> encoder.column).filter(label -> !ofFeatures.contains(label.key))
                    .forEach(ownLabels::add);
            ownLabels.stream().map(label -> label.position).filter(Objects::nonNull).forEach(labelPositions::add);
            boolean allNumbers = encodersOf(outputs).allMatch(Numeric.class::isInstance);
            horizon = file.whole("horizon", 0, window > 0 && (allNumbers || hasText) && !labelsAreFeatures ? 1 : 0);
            require(horizon == 0 || !outputs.isEmpty(), UNFITTED);
            require(horizon == 0 || (window > 0 && !labelsAreFeatures && (allNumbers || horizon == 1)),
                    "its horizon does not suit its window and its labels");
            require(window == 0 || !listsAreSteps, "a window does not apply to lists of steps");
            inFloat64 = readNormalizer(file.object("normalizer"));
            file.finish("notes");
        }

        private void checkTexts() {
            List<Block> all = new ArrayList<>(inputs);
            all.addAll(outputs);
            for (Block block : all) {
                require(block.encoders.size() == 1 || block.encoders.stream().noneMatch(Text.class::isInstance),
                        "a text is an input or output by itself");
                require(hasText || !block.isText(), "a text to predict needs a text among the inputs");
                require(!hasText || window == 0 || block.isText(), "a window of a text takes no other column");
            }
            require(!hasText || (id == null && time == null && !listsAreSteps),
                    "a text does not go with id, time or lists of steps");
        }

        /** They begin with a start token, and another input must say what to generate. */
        private void findDecoders(Set<Object> ofFeatures) {
            Set<Object> starts = keysOf(encodersOf(inputs).filter(one -> one instanceof Text && ((Text) one).starts));
            Set<Object> targets = keysOf(encodersOf(outputs).filter(one -> starts.contains(one.column.key)));
            if (!starts.containsAll(ofFeatures)) {
                toGenerate.addAll(targets.isEmpty() ? starts : targets);
            }
        }

        private static Set<Object> keysOf(Stream<Encoder> encoders) {
            return encoders.map(encoder -> encoder.column.key).collect(Collectors.toCollection(HashSet::new));
        }

        /** Gives each array its scaling, and tells whether that is done in float64. */
        private boolean readNormalizer(Settings normalizer) {
            List<?> features = normalizer.list("features");
            List<?> labels = normalizer.list("labels");
            require(normalizer.take("kind") == null || !features.isEmpty(), UNFITTED);
            require((features.isEmpty() || features.size() == inputs.size())
                    && (labels.isEmpty() || labels.size() == outputs.size()),
                    "the normalizer's statistics do not fit the columns");
            for (int index = 0; index < features.size(); index++) {
                inputs.get(index).scaleBy(features.get(index), 1);
            }
            List<?> ofOutputs = labels.isEmpty() && labelsAreFeatures ? features : labels;
            for (int index = 0; index < ofOutputs.size(); index++) {
                outputs.get(index).scaleBy(ofOutputs.get(index), Math.max(1, horizon));
            }
            boolean isPrecise = normalizer.flag("in_float64");
            normalizer.finish("labels_too", "fitted_with");
            return isPrecise;
        }

        private static List<List<?>> arraysOf(Object side) {
            List<?> entries = side == null
                    ? Collections.emptyList() : Settings.as(List.class, side, "features and labels");
            boolean isNested = entries.stream().allMatch(List.class::isInstance);
            return isNested ? entries.stream().map(entry -> (List<?>) entry).collect(Collectors.toList())
                    : Collections.singletonList(entries);
        }
    }

    private static Stream<Encoder> encodersOf(List<Block> blocks) {
        return blocks.stream().flatMap(block -> block.encoders.stream());
    }

    private static final String UPGRADE = ". Upgrade dl4j-dataset, and run `dl4j-dataset java export` again";
    private static final String UNFITTED =
            "it is not fitted. Use the recipe that `convert` saves, or that `fit` returns";

    /** One input or output. */
    private static final class Block {
        final List<Encoder> encoders = new ArrayList<>();
        final List<String> channels = new ArrayList<>();
        final int width;
        final boolean isLabel;
        final String policy; // for a missing value that no encoder fills
        String per = "";
        boolean isFlat;
        double[] center; // null without a normalizer, which gives (x - center) / spread * range + low
        double[] spread;
        double range;
        double low;

        Block(List<?> entries, Plan plan, boolean isLabel, String policy) {
            require(!entries.isEmpty(), "an input or output has no columns");
            for (Object entry : entries) {
                Encoder encoder = encoderOf(new Settings(entry), plan, isLabel);
                Object key = encoder.column.key;
                List<String> own = encoder.channels(key instanceof String ? (String) key : "x" + key);
                encoder.start = channels.size();
                encoder.width = own.size();
                channels.addAll(own);
                encoders.add(encoder);
            }
            this.width = channels.size();
            this.isLabel = isLabel;
            this.policy = policy;
        }

        boolean isText() {
            return encoders.get(0) instanceof Text;
        }

        boolean isBert() {
            return !isLabel && isText() && ((Text) encoders.get(0)).isBert;
        }

        void scaleBy(Object entry, int horizon) {
            if (entry != null) {
                Settings scale = new Settings(entry);
                center = scale.numbers("center", (long) horizon * width);
                spread = scale.divisors("spread", center.length);
                range = scale.has("width") ? scale.divisors("width", 1)[0] : 1;
                low = scale.has("low") ? scale.numbers("low", 1)[0] : 0;
                scale.finish();
            }
        }

        /** It rounds after each operation, as ND4J's normalizers do. */
        double scaled(double value, int channel, boolean inFloat64) {
            if (inFloat64) {
                return (value - center[channel]) / spread[channel] * range + low;
            }
            return ((float) value - (float) center[channel]) / (float) spread[channel] * (float) range + (float) low;
        }

        double[] unscaled(double[] values) {
            require(center == null || center.length == values.length, "the output does not fit the normalizer");
            for (int at = 0; center != null && at < values.length; at++) {
                values[at] = (values[at] - low) / range * spread[at] + center[at];
            }
            return values;
        }
    }

    /** The element types, by NumPy's names. */
    private enum Type {
        float32("FLOAT", -Float.MAX_VALUE, Float.MAX_VALUE),
        float64("DOUBLE", -Double.MAX_VALUE, Double.MAX_VALUE),
        float16("HALF", -65504, 65504),
        int64("LONG", 1 - 0x1p53, 0x1p53 - 1), // values pass through a double
        int32("INT", Integer.MIN_VALUE, Integer.MAX_VALUE),
        int16("SHORT", Short.MIN_VALUE, Short.MAX_VALUE),
        int8("BYTE", Byte.MIN_VALUE, Byte.MAX_VALUE),
        uint8("UBYTE", 0, 255),
        uint16("UINT16", 0, 65535);

        final String inNd4j;
        final double lowest;
        final double highest;

        Type(String inNd4j, double lowest, double highest) {
            this.inNd4j = inNd4j;
            this.lowest = lowest;
            this.highest = highest;
        }

        boolean isWhole() {
            return compareTo(float16) > 0;
        }

        /** The nearest value that the type holds. NaN stays. */
        double narrowed(double value) {
            double near = this == float32 ? (float) value : value;
            if (this == float16) {
                double gap = Math.scalb(1.0, Math.max(Math.getExponent(value), -14) - 10);
                near = Math.rint(value / gap) * gap;
            }
            if (!Double.isNaN(value)
                    && !(lowest <= near && near <= highest && (!isWhole() || near == Math.rint(near)))) {
                throw refusal(value + " does not fit " + this);
            }
            return near;
        }

        INDArray array(double[] values, int... shape) {
            if (this == float32) {
                float[] floats = new float[values.length];
                for (int at = 0; at < values.length; at++) {
                    floats[at] = (float) values[at];
                }
                return Nd4j.create(floats, shape, 'c');
            }
            INDArray doubles = Nd4j.create(values, shape, 'c');
            try { // by reflection, so that the file compiles on 0.9.1
                Class<?> types = Class.forName("org.nd4j.linalg.api.buffer.DataType");
                return (INDArray) INDArray.class.getMethod("castTo", types)
                        .invoke(doubles, types.getField(inNd4j).get(null));
            } catch (ClassNotFoundException oneTypeForAllArrays) {
                return doubles;
            } catch (ReflectiveOperationException problem) {
                throw new IllegalStateException("ND4J cannot make an array of " + this, problem);
            }
        }
    }

    /** An object of the JSON. Reading a setting removes it, so that one which this file does not know is noticed. */
    private static final class Settings {
        private final Map<Object, Object> left = new LinkedHashMap<>();

        Settings(Object object) {
            add(object);
        }

        void add(Object object) {
            Map<?, ?> given = object == null
                    ? Collections.emptyMap() : as(Map.class, object, "an object of the recipe");
            given.forEach(left::putIfAbsent);
        }

        static <T> T as(Class<T> kind, Object value, String name) {
            if (!kind.isInstance(value)) {
                throw refusal(name + " cannot be " + quoted(value));
            }
            return kind.cast(value);
        }

        boolean has(String name) {
            return left.get(name) != null;
        }

        Object take(String name) {
            return left.remove(name);
        }

        <T> T take(String name, Class<T> kind, T otherwise) {
            Object value = take(name);
            return value == null ? otherwise : as(kind, value, name);
        }

        Settings object(String name) {
            return new Settings(take(name));
        }

        List<?> list(String name) {
            return take(name, List.class, Collections.emptyList());
        }

        Map<?, ?> map(String name) {
            return take(name, Map.class, Collections.emptyMap());
        }

        String text(String name) {
            return take(name, String.class, null);
        }

        boolean flag(String name) {
            return take(name, Boolean.class, false);
        }

        int whole(String name, int least, int otherwise) {
            Integer value = take(name, Integer.class, null);
            require(value == null || (least <= value && value <= 1 << 24), name + " cannot be " + value);
            return value == null ? otherwise : value;
        }

        String choice(String name, String otherwise, String... others) {
            String value = take(name, String.class, otherwise);
            require(value.equals(otherwise) || Arrays.asList(others).contains(value),
                    name + " cannot be " + quoted(value));
            return value;
        }

        List<String> names(String name) {
            return list(name).stream().map(Settings::name).collect(Collectors.toList());
        }

        static String name(Object value) {
            return value instanceof Integer ? value.toString() : as(String.class, value, "a name");
        }

        double[] numbers(String name, long count) {
            require(has(name), "it lacks " + name + ", so " + UNFITTED);
            Object value = take(name);
            List<?> values = value instanceof List ? (List<?>) value : Collections.singletonList(value);
            require(values.size() == count, name + " has " + values.size() + " numbers, and the columns need " + count);
            double[] numbers = values.stream().mapToDouble(one -> as(Number.class, one, name).doubleValue()).toArray();
            require(Arrays.stream(numbers).allMatch(Double::isFinite), name + " must be finite");
            return numbers;
        }

        double[] divisors(String name, int count) {
            double[] numbers = numbers(name, count);
            require(Arrays.stream(numbers).allMatch(number -> number != 0), name + " cannot be 0");
            return numbers;
        }

        /** For settings that have one value, or a list with one for each output. */
        List<Settings> forEachOutput(int count, String... names) {
            List<Settings> each = new ArrayList<>();
            while (each.size() < count) {
                each.add(new Settings(null));
            }
            for (String name : names) {
                Object value = take(name);
                List<?> values = value instanceof List ? (List<?>) value : Collections.nCopies(count, value);
                require(values.size() == count, name + " needs one value, or one for each output");
                for (int output = 0; output < count; output++) {
                    each.get(output).left.put(name, values.get(output));
                }
            }
            return each;
        }

        /** The ignored settings are those that only fitting, or only the reading of a file, needs. */
        void finish(String... ignored) {
            left.keySet().removeAll(Arrays.asList(ignored));
            if (!left.isEmpty()) {
                throw refusal("this Recipe.java does not know the setting "
                        + quoted(left.keySet().iterator().next()) + UPGRADE);
            }
        }
    }

    // ---- Encoders. A new one is a subclass of Encoder and a line of this method.

    private static Encoder encoderOf(Settings settings, Plan plan, boolean isLabel) {
        settings.add(settings.take("learnt"));
        settings.take("fitted_with"); // a network is served with what was learnt, whatever was edited since
        require(settings.has("column"), "an entry has no column");
        Column column = plan.source.column(settings.take("column"), settings.names("na"));
        try {
            String kind = settings.text("encoder");
            switch (String.valueOf(kind)) {
                case "Number": return new Numeric(column, settings, plan.type);
                case "Category": return new Category(column, settings, isLabel ? "error" : plan.missing);
                case "Classes": return new Classes(column, settings);
                case "Tags": return new Tags(column, settings);
                case "Time": return new Time(column, settings);
                case "Text": return new Text(column, settings, plan, isLabel);
                case "Image": throw refusal("this Recipe.java has no encoder 'Image'. DataVec's ImageRecordReader and "
                        + "NativeImageLoader give the same arrays as `convert --as-datavec`");
                default: throw refusal("this Recipe.java has no encoder " + quoted(kind));
            }
        } catch (IllegalArgumentException problem) {
            throw new IllegalArgumentException(column + ": " + problem.getMessage(), problem);
        }
    }

    private abstract static class Encoder {
        final Column column;
        int start; // of its channels, among those of its input or output
        int width;
        String gapWarning; // if it fills a gap without having been told to

        Encoder(Column column) {
            this.column = column;
        }

        /** The name of each number that a cell becomes. */
        abstract List<String> channels(String name);

        /**
         * Writes into its own channels of {@code out}, which are zeros, and tells whether the cell had its value. A gap
         * that it does not fill becomes NaN. {@code before} is the {@code out} of the step before, or null.
         */
        abstract boolean encode(Object cell, double[] out, double[] before, Notes notes);

        /** What its own channels of a network's output mean. */
        abstract Object decode(double[] values);

        /** The cells of the steps, if this cell is a whole sequence; otherwise null. */
        List<?> steps(Object cell, boolean listsAreSteps) {
            return listsAreSteps && cell instanceof List ? (List<?>) cell : null;
        }

        List<String> labelNames() {
            return Collections.emptyList();
        }

        final boolean leaveGap(double[] out) {
            require(width > 0, "the value is missing");
            Arrays.fill(out, start, start + width, Double.NaN);
            return false;
        }
    }

    private static final class Numeric extends Encoder {
        private final int size; // 0 for a single number
        private final int count;
        private final boolean isCarried;
        private final boolean flagsMissing;
        private final double[] fillers;
        private final double[] center;
        private final double[] spread;

        Numeric(Column column, Settings settings, Type type) {
            super(column);
            size = settings.whole("size", 1, 0);
            count = Math.max(1, size);
            Object fill = settings.take("fill");
            isCarried = "previous".equals(fill);
            if (fill == null || fill instanceof String) {
                require(Arrays.asList(null, "mean", "median", "mode", "previous").contains(fill),
                        "fill cannot be " + quoted(fill));
                fillers = fill == null ? null : settings.numbers("fill_value", count);
            } else {
                fillers = new double[count];
                Arrays.fill(fillers, Settings.as(Number.class, fill, "fill").doubleValue());
            }
            if (fillers != null && type.isWhole()) {
                Arrays.setAll(fillers, entry -> Math.rint(fillers[entry]));
            }
            flagsMissing = settings.flag("flag_missing");
            boolean isScaled = !settings.choice("scale", "", "standardize", "minmax").isEmpty();
            center = isScaled ? settings.numbers("center", count) : null;
            spread = isScaled ? settings.divisors("spread", count) : null;
            settings.finish("fill_value", "center", "spread");
        }

        @Override
        List<String> channels(String name) {
            List<String> names = new ArrayList<>();
            for (int at = 0; at < (flagsMissing ? 2 : 1) * count; at++) {
                names.add(name + (size > 0 ? "_" + at % count : "") + (at < count ? "" : " is missing"));
            }
            return names;
        }

        @Override
        boolean encode(Object cell, double[] out, double[] before, Notes notes) {
            List<?> entries = cell instanceof String || !(cell instanceof List) ? null : (List<?>) cell;
            int found = cell == null ? count : entries == null ? 1 : entries.size();
            if (found != count) {
                throw refusal("it has " + found + " values, and the recipe needs " + count);
            }
            boolean isWhole = true;
            for (int entry = 0; entry < count; entry++) {
                double value = column.number(entries == null ? cell : entries.get(entry));
                boolean isGap = Double.isNaN(value);
                value = isGap && fillers != null ? fillers[entry] : value;
                value = center == null ? value : (value - center[entry]) / spread[entry];
                out[start + entry] = isGap && isCarried && before != null ? before[start + entry] : value;
                if (flagsMissing && isGap) {
                    out[start + count + entry] = 1;
                }
                isWhole &= !isGap;
            }
            return isWhole;
        }

        @Override
        Object decode(double[] values) {
            List<Double> numbers = new ArrayList<>();
            for (int entry = 0; entry < count; entry++) {
                numbers.add(center == null ? values[entry] : values[entry] * spread[entry] + center[entry]);
            }
            return size > 0 ? numbers : numbers.get(0);
        }
    }

    private static final class Category extends Encoder {
        private final List<String> names; // with one more for the pooled ones
        private final Vocabulary vocabulary;
        private final boolean isIndex;
        private final int skipped;
        private final boolean refusesUnseen;
        private final boolean fills;
        private final int filler;

        Category(Column column, Settings settings, String policy) {
            super(column);
            names = settings.names("categories");
            List<String> rare = settings.names("rare");
            String fill = settings.text("fill");
            vocabulary = new Vocabulary(names, rare, "mode".equals(fill) || "zeros".equals(fill) ? null : fill);
            if (!rare.isEmpty()) {
                names.add("(other)");
            }
            isIndex = settings.flag("index");
            skipped = settings.flag("drop_first") ? 1 : 0;
            refusesUnseen = settings.choice("unseen", "warn", "error").equals("error");
            fills = fill != null || policy.isEmpty() || policy.equals("keep");
            if (fill == null && policy.isEmpty()) {
                gapWarning = "a missing category became " + (isIndex ? "the index 0" : "zeros");
            }
            String name = "mode".equals(fill) ? settings.text("fill_value") : "zeros".equals(fill) ? null : fill;
            require(name != null || !"mode".equals(fill), UNFITTED);
            filler = name == null || name.isEmpty() ? Vocabulary.GAP : vocabulary.position(name);
            require(filler != Vocabulary.UNSEEN, "the fill " + quoted(name) + " is not among the categories");
            settings.finish("max_categories", "min_count", "fill_value");
        }

        @Override
        List<String> channels(String name) {
            return isIndex
                    ? Collections.singletonList(name) : prefixed(name + "=", names.subList(skipped, names.size()));
        }

        @Override
        boolean encode(Object cell, double[] out, double[] before, Notes notes) {
            String name = column.name(cell);
            int found = vocabulary.position(name);
            if (found == Vocabulary.UNSEEN) {
                if (refusesUnseen) {
                    throw vocabulary.lacking(name, "categories");
                }
                notes.add(column, "a category that training lacked became " + (isIndex ? "the index 0" : "zeros"),
                        name);
            } else if (found == Vocabulary.GAP && !fills) {
                return leaveGap(out);
            }
            int position = Math.min(found == Vocabulary.GAP ? filler : found, names.size() - 1);
            if (isIndex) {
                out[start] = Math.max(position + 1, 0);
            } else if (position >= skipped) {
                out[start + position - skipped] = 1;
            }
            return found != Vocabulary.GAP;
        }

        @Override
        Object decode(double[] values) {
            if (isIndex) {
                double position = Math.rint(values[0]) - 1;
                return 0 <= position && position < names.size() ? names.get((int) position) : null;
            }
            return likeliest(names, skipped == 0 ? values : withTheRestFirst(values));
        }
    }

    private static final class Classes extends Encoder {
        private final List<String> names = new ArrayList<>();
        private final List<String> meanings = new ArrayList<>();
        private final Vocabulary vocabulary;
        private final Vocabulary aliases;
        private final boolean isIndex;

        Classes(Column column, Settings settings) {
            super(column);
            Object classes = settings.take("classes");
            if (classes instanceof Integer) {
                require((Integer) classes <= 50_000, "there are too many classes");
                while (names.size() < (Integer) classes) {
                    names.add(String.valueOf(names.size()));
                }
            } else if (classes != null) {
                List<?> given = Settings.as(List.class, classes, "classes");
                given.forEach(name -> names.add(Settings.name(name)));
            }
            vocabulary = new Vocabulary(names, Collections.emptyList());
            List<String> spellings = new ArrayList<>();
            settings.map("aliases").forEach((spelling, meaning) -> {
                spellings.add((String) spelling);
                meanings.add(Settings.name(meaning));
            });
            aliases = spellings.isEmpty() ? null : new Vocabulary(spellings, Collections.emptyList());
            isIndex = settings.flag("index");
            settings.finish();
        }

        @Override
        List<String> channels(String name) {
            return isIndex ? Collections.singletonList(name) : prefixed(name + "=", names);
        }

        @Override
        boolean encode(Object cell, double[] out, double[] before, Notes notes) {
            String name = column.name(cell);
            int alias = aliases == null ? Vocabulary.UNSEEN : aliases.position(name);
            int position = vocabulary.position(alias < 0 ? name : meanings.get(alias));
            if (position == Vocabulary.UNSEEN) {
                throw vocabulary.lacking(name, "classes");
            }
            if (position == Vocabulary.GAP) {
                return leaveGap(out);
            }
            out[isIndex ? start : start + position] = isIndex ? position : 1;
            return true;
        }

        @Override
        Object decode(double[] values) {
            boolean isSigmoid = isIndex && values.length == 1 && names.size() == 2; // which gives the second class
            require(isSigmoid || values.length == names.size(), "the output has " + values.length + " channels for "
                    + names.size() + " classes. Was the network trained with this recipe?");
            return likeliest(names, isSigmoid ? withTheRestFirst(values) : values);
        }

        @Override
        List<String> labelNames() {
            return Collections.unmodifiableList(names);
        }
    }

    private static final class Tags extends Encoder {
        private final List<String> names;
        private final Vocabulary vocabulary;
        private final Pattern separator;
        private final boolean refusesUnseen;

        Tags(Column column, Settings settings) {
            super(column);
            names = settings.names("tags");
            vocabulary = new Vocabulary(names, settings.names("rare"));
            String given = settings.take("separator", String.class, "");
            separator = Pattern.compile(given.isEmpty() ? "[,;|]" : Pattern.quote(given));
            refusesUnseen = settings.choice("unseen", "warn", "error").equals("error");
            settings.finish("max_tags", "min_count");
        }

        @Override
        List<String> channels(String name) {
            return prefixed(name + "=", names);
        }

        @Override
        boolean encode(Object cell, double[] out, double[] before, Notes notes) {
            List<String> tags = new ArrayList<>();
            if (cell instanceof List) {
                ((List<?>) cell).forEach(tag -> tags.add(column.name(tag)));
            } else {
                String text = column.name(cell);
                if (text == null || MISSING.contains(text)) {
                    return text != null;
                }
                Collections.addAll(tags, separator.split(text));
            }
            for (String given : tags) {
                String tag = given == null ? "" : stripped(given);
                int position = tag.isEmpty() ? Vocabulary.GAP : vocabulary.position(tag);
                if (position == Vocabulary.UNSEEN && (refusesUnseen || tag.contains("\0"))) {
                    throw vocabulary.lacking(tag, "tags");
                } else if (position == Vocabulary.UNSEEN) {
                    notes.add(column, "a tag that training lacked was left out", tag);
                } else if (0 <= position && position < width) {
                    out[start + position] = 1;
                }
            }
            return true;
        }

        @Override
        Object decode(double[] values) {
            Map<String, Double> all = likeliest(names, values).probabilities;
            return names.stream().filter(name -> all.get(name) >= 0.5).map(name -> new Prediction(name, all))
                    .collect(Collectors.toList());
        }

        @Override
        List<String> labelNames() {
            return names;
        }
    }

    private static final class Time extends Encoder {
        private enum Part {
            year(0, 0), month(1, 12), day(1, 31), weekday(0, 7), day_of_year(1, 366),
            hour(0, 24), minute(0, 60), second(0, 60), elapsed(0, 0);

            final int first;
            final int period;

            Part(int first, int period) {
                this.first = first;
                this.period = period;
            }
        }

        private final List<Part> parts = new ArrayList<>();
        private final List<Part> straight = new ArrayList<>(); // those that are no sine and cosine
        private final Clock clock;
        private final LocalDateTime origin;
        private final LocalDateTime filler;
        private final double[] center;
        private final double[] spread;

        Time(Column column, Settings settings) {
            super(column);
            boolean isCyclic = settings.flag("cyclic");
            List<String> usual = Arrays.asList("year", "month", "day", "weekday");
            for (String name : settings.has("parts") ? settings.names("parts") : usual) {
                require(Arrays.stream(Part.values()).anyMatch(one -> one.name().equals(name)),
                        "this Recipe.java does not know the part " + quoted(name) + UPGRADE);
                Part part = Part.valueOf(name);
                parts.add(part);
                if (!isCyclic || part.period == 0) {
                    straight.add(part);
                }
            }
            clock = new Clock(column, settings.text("date_format"));
            String fill = settings.text("fill");
            require(!"median".equals(fill) || settings.has("fill_value"), UNFITTED);
            require(!parts.contains(Part.elapsed) || settings.has("origin"), UNFITTED);
            filler = Clock.inIso("median".equals(fill) ? settings.text("fill_value") : fill);
            origin = Clock.inIso(settings.text("origin"));
            boolean isScaled = !settings.choice("scale", "", "standardize", "minmax").isEmpty();
            center = isScaled ? settings.numbers("center", straight.size()) : null;
            spread = isScaled ? settings.divisors("spread", straight.size()) : null;
            settings.finish("fill_value", "center", "spread");
        }

        @Override
        List<String> channels(String name) {
            List<String> names = new ArrayList<>();
            for (Part part : parts) {
                names.addAll(prefixed(name + "." + part,
                        straight.contains(part) ? Arrays.asList("") : Arrays.asList(".sin", ".cos")));
            }
            return names;
        }

        @Override
        boolean encode(Object cell, double[] out, double[] before, Notes notes) {
            Moment given = clock.read(cell);
            if (given == null && filler == null) {
                return leaveGap(out);
            }
            int at = start;
            for (Part part : parts) {
                double value = valueOf(part, given == null ? filler : given.time);
                int index = straight.indexOf(part);
                if (index < 0) {
                    double angle = 2 * Math.PI * (value - part.first) / part.period;
                    out[at++] = Math.sin(angle);
                    out[at++] = Math.cos(angle);
                } else {
                    out[at++] = center == null ? value : (value - center[index]) / spread[index];
                }
            }
            return given != null;
        }

        private double valueOf(Part part, LocalDateTime time) {
            switch (part) {
                case year: return time.getYear();
                case month: return time.getMonthValue();
                case day: return time.getDayOfMonth();
                case weekday: return time.getDayOfWeek().ordinal();
                case day_of_year: return time.getDayOfYear();
                case hour: return time.getHour();
                case minute: return time.getMinute();
                case second: return time.getSecond();
                default:
                    long days = time.toLocalDate().toEpochDay() - origin.toLocalDate().toEpochDay();
                    return days + (time.toLocalTime().toNanoOfDay() - origin.toLocalTime().toNanoOfDay()) / 86_400e9;
            }
        }

        @Override
        Object decode(double[] values) {
            Map<String, Double> answer = new LinkedHashMap<>();
            int at = 0;
            for (Part part : parts) {
                int index = straight.indexOf(part);
                double value = values[at++];
                if (index < 0) {
                    double steps = Math.rint(Math.atan2(value, values[at++]) * part.period / (2 * Math.PI));
                    answer.put(part.name(), (steps + part.period) % part.period + part.first);
                } else {
                    answer.put(part.name(), center == null ? value : value * spread[index] + center[index]);
                }
            }
            return answer;
        }
    }

    private static final class Text extends Encoder {
        private enum Marker { START, END }

        private static final List<String> RESERVED = Arrays.asList("(padding)", "(unknown)", "(start)", "(end)");
        private static final int UNKNOWN = 1;

        final List<String> names; // of each id
        final boolean starts;
        final boolean isBert;
        final int maxLength; // or 0
        private final Map<String, Integer> ids = new HashMap<>();
        private final String way;
        private final boolean ends;
        private final boolean isLowered;
        private final boolean losesStart;
        private final boolean isOneHot;
        private final boolean hasReserved;
        private final boolean fills;
        private final boolean isLabel;
        private final boolean isForWindows;

        Text(Column column, Settings settings, Plan plan, boolean isLabel) {
            super(column);
            way = settings.take("tokens", String.class, "words");
            require(!settings.has("vectors"), "this Recipe.java reads no word vectors. DL4J's "
                    + "CnnSentenceDataSetIterator, with the vectors from WordVectorSerializer, gives the same arrays "
                    + "as `convert --vectors FILE --as-datavec`");
            require(Arrays.asList("chars", "words", "spaces").contains(way), "this Recipe.java reads no tokenizer's "
                    + "file. DL4J's BertIterator gives the same arrays as `convert --tokens vocab.txt --as-datavec`");
            this.isLabel = isLabel;
            isForWindows = plan.window > 0;
            starts = settings.flag("start");
            ends = settings.flag("end");
            isLowered = settings.take("lowercase", Boolean.class, way.equals("words"));
            maxLength = settings.whole("max_length", 1 + markers(), 0);
            losesStart = settings.choice("truncate", "end", "start").equals("start");
            isOneHot = settings.flag("one_hot");
            hasReserved = settings.take("reserved", Boolean.class, true);
            fills = settings.choice("fill", "", "unknown").equals("unknown");
            isBert = settings.choice("form", "", "bert").equals("bert");
            require(hasReserved || (isOneHot && markers() == 0), "without reserved ids, a text must be plain one-hot");
            require(!isBert || !isOneHot, "the form 'bert' gives ids, so it does not go with one_hot");
            require(!isForWindows || (markers() == 0 && maxLength == 0 && !isBert),
                    "a window goes with no start, end, max_length or form");

            List<String> all = new ArrayList<>(RESERVED.subList(0, markers() > 0 ? 4 : hasReserved ? 2 : 0));
            for (String token : settings.names("vocabulary")) {
                require(ids.put(token, all.size()) == null, "a token is listed twice");
                all.add(token);
            }
            require(!ids.isEmpty(), UNFITTED);
            names = Collections.unmodifiableList(all);
            int last = names.size() - 1;
            require(isOneHot || (plan.type == Type.float16 ? last <= 2048 : last <= plan.type.highest),
                    plan.type + " cannot hold " + names.size() + " different ids");
            settings.finish("max_tokens", "min_count", "vectors", "unit_vectors", "special_tokens", "size",
                    "fingerprint");
        }

        private int markers() {
            return (starts ? 1 : 0) + (ends ? 1 : 0);
        }

        @Override
        List<String> channels(String name) {
            return isOneHot ? prefixed(name + "=", names) : Collections.singletonList(name);
        }

        /** An empty text is one missing step. A decoder's input then has just its start, as when it is to generate. */
        @Override
        List<?> steps(Object cell, boolean listsAreSteps) {
            List<String> tokens = tokensOf(cell);
            if (isForWindows) {
                return tokens;
            }
            if (tokens.isEmpty()) {
                return Collections.singletonList(starts ? Marker.START : null);
            }
            int kept = maxLength == 0 ? tokens.size() : Math.min(tokens.size(), maxLength - markers());
            int first = losesStart ? tokens.size() - kept : 0;
            List<Object> steps = new ArrayList<>(kept + 2);
            if (starts) {
                steps.add(Marker.START);
            }
            steps.addAll(tokens.subList(first, first + kept));
            if (ends) {
                steps.add(Marker.END);
            }
            return steps;
        }

        private List<String> tokensOf(Object cell) {
            if (starts && cell instanceof List) { // those generated so far, which no text may be able to spell
                return ((List<?>) cell).stream().map(token -> token instanceof Prediction
                        ? token.toString() : Settings.as(String.class, token, "a token")).collect(Collectors.toList());
            }
            require(!(cell instanceof List), "it is a list, where each row needs one text. Join its items with spaces");
            String text = Column.spelled(cell);
            return text == null || column.na.contains(Tokenizer.trimmed(text)) ? Collections.emptyList() : split(text);
        }

        private List<String> split(String text) {
            int[] points = (way.equals("chars") && !isForWindows ? Tokenizer.trimmed(text) : text).codePoints().toArray();
            for (int point : points) {
                require(point < Character.MIN_SURROGATE || point > Character.MAX_SURROGATE,
                        "the text has half of a surrogate pair. Was it cut inside a character?");
            }
            return way.equals("chars") ? Tokenizer.chars(points, isLowered)
                    : Tokenizer.words(points, way.equals("spaces"), isLowered);
        }

        @Override
        boolean encode(Object cell, double[] out, double[] before, Notes notes) {
            if (cell == null && !fills) {
                return leaveGap(out);
            }
            Integer id = cell instanceof Marker ? Integer.valueOf(2 + ((Marker) cell).ordinal()) : ids.get(cell);
            if (id != null || hasReserved) {
                int known = id == null ? UNKNOWN : id;
                out[isOneHot ? start + known : start] = isOneHot ? 1 : known;
            } else if (cell != null) {
                require(!isLabel, "training lacked " + quoted(cell)
                        + ", so it cannot be a label. To ignore labels, use recipe.withoutLabels()");
                notes.add(column, "a token that training lacked became zeros", (String) cell);
            }
            return cell != null;
        }

        @Override
        Object decode(double[] values) {
            require(values.length == names.size(), "the output has " + values.length + " channels for " + names.size()
                    + " tokens. Was the network trained with this recipe?");
            return likeliest(names, values);
        }

        @Override
        List<String> labelNames() {
            return hasReserved ? Collections.emptyList() : names;
        }
    }

    /** The rules of Python's _text/splitting.py. They name their code points, so no version of Unicode changes them. */
    private static final class Tokenizer {
        private static final byte LETTER = 0;
        private static final byte SPACE = 1;
        private static final byte SIGN = 2; // a token by itself
        private static final byte APOSTROPHE = 3; // a letter between two letters, and else a sign
        private static final byte[] KINDS = new byte[0x40000];

        static {
            mark(SIGN, 0x21, 0x2F, 0x3A, 0x40, 0x5B, 0x60, 0x7B, 0xBF, 0xD7, 0xD7, 0xF7, 0xF7, 0x60C, 0x60C,
                    0x61B, 0x61F, 0x6D4, 0x6D4, 0x964, 0x965, 0x2010, 0x2BFF, 0x2E00, 0x9FFF, 0xF900, 0xFAFF,
                    0xFF01, 0xFF0F, 0xFF1A, 0xFF20, 0xFF5B, 0xFF9F, 0x1F000, 0x3FFFF);
            mark(LETTER, 0xAA, 0xAA, 0xB5, 0xB5, 0xBA, 0xBA);
            mark(SPACE, 0, 0x20, 0x7F, 0xA0, 0x2000, 0x200B, 0x200E, 0x200F, 0x2028, 0x202F, 0x205F, 0x206F,
                    0x3000, 0x3000, 0xFE0E, 0xFE0F, 0xFEFF, 0xFEFF);
            mark(APOSTROPHE, 0x27, 0x27, 0x2019, 0x2019);
        }

        /** Each range is its first and its last code point. */
        private static void mark(byte kind, int... ranges) {
            for (int at = 0; at < ranges.length; at += 2) {
                Arrays.fill(KINDS, ranges[at], ranges[at + 1] + 1, kind);
            }
        }

        /** CRLF counts as one line feed. */
        static List<String> chars(int[] points, boolean isLowered) {
            List<String> tokens = new ArrayList<>();
            for (int at = 0; at < points.length; at++) {
                if (points[at] != '\r' || at + 1 == points.length || points[at + 1] != '\n') {
                    tokens.add(token(points, at, at + 1, isLowered));
                }
            }
            return tokens;
        }

        static String trimmed(String text) {
            int start = 0;
            int end = text.length();
            while (start < end && " \t\r\n".indexOf(text.charAt(start)) >= 0) {
                start++;
            }
            while (start < end && " \t\r\n".indexOf(text.charAt(end - 1)) >= 0) {
                end--;
            }
            return text.substring(start, end);
        }

        static List<String> words(int[] points, boolean onlyAtSpaces, boolean isLowered) {
            List<String> tokens = new ArrayList<>();
            int first = 0; // of the letters that wait
            for (int at = 0; at <= points.length; at++) {
                byte kind = kindAt(points, at, onlyAtSpaces);
                if (kind == LETTER || (kind == APOSTROPHE && kindAt(points, at - 1, false) == LETTER
                        && kindAt(points, at + 1, false) == LETTER)) {
                    continue;
                }
                if (first < at) {
                    tokens.add(token(points, first, at, isLowered));
                }
                if (kind != SPACE) {
                    tokens.add(token(points, at, at + 1, isLowered));
                }
                first = at + 1;
            }
            return tokens;
        }

        private static byte kindAt(int[] points, int at, boolean onlyAtSpaces) {
            int point = 0 <= at && at < points.length ? points[at] : ' ';
            if (onlyAtSpaces) {
                return " \t\n\r\f".indexOf(point) >= 0 ? SPACE : LETTER;
            }
            return point < KINDS.length ? KINDS[point] : LETTER;
        }

        /** Lower case is for Latin, Greek and Cyrillic letters, one by one, whose pairs Java 8 already had. */
        private static String token(int[] points, int first, int end, boolean isLowered) {
            StringBuilder token = new StringBuilder(end - first);
            for (int at = first; at < end; at++) {
                int point = points[at];
                boolean hasCase = point < 0x528 ? point != 0x130 && point != 0x37F : 0x1E00 <= point && point < 0x1F00;
                token.appendCodePoint(isLowered && hasCase ? Character.toLowerCase(point) : point);
            }
            return token.toString();
        }
    }

    private static List<String> prefixed(String prefix, List<String> names) {
        return names.stream().map(name -> prefix + name).collect(Collectors.toList());
    }

    private static double[] withTheRestFirst(double[] probabilities) {
        double[] all = new double[probabilities.length + 1];
        all[0] = 1 - Arrays.stream(probabilities).sum();
        System.arraycopy(probabilities, 0, all, 1, probabilities.length);
        return all;
    }

    private static Prediction likeliest(List<String> names, double[] values) {
        Map<String, Double> probabilities = new LinkedHashMap<>();
        int best = 0;
        for (int at = 0; at < values.length; at++) {
            probabilities.put(names.get(at), values[at]);
            best = values[at] > values[best] ? at : best;
        }
        return new Prediction(names.get(best), Collections.unmodifiableMap(probabilities));
    }

    // ---- Cells. Text is read as a cell of the training file would be.

    private static final Set<String> MISSING = new HashSet<>(Arrays.asList(
            "", "?", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "-nan",
            "NULL", "null", "None", "\\N"));
    private static final String SPACES = " \t\n\013\f\r\034\035\036\037\u0085\u00a0\u1680\u2000\u2001\u2002\u2003\u2004"
            + "\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000";

    /** How the training table was written. */
    private static final class Source {
        final List<String> columns;
        final Map<String, Integer> positions = new HashMap<>();
        final boolean isCsv;
        final String decimal; // empty if training did not show it
        final String dateFormat;
        final List<String> na;
        final Map<String, Boolean> dayFirst = new HashMap<>();

        Source(Settings settings) {
            columns = settings.names("columns");
            for (int at = 0; at < columns.size(); at++) {
                positions.putIfAbsent(folded(columns.get(at)), at);
            }
            for (int at = 0; at < columns.size(); at++) {
                positions.put(columns.get(at), at); // an exact name comes first
            }
            isCsv = settings.text("separator") != null;
            decimal = settings.choice("decimal", "", ".", ",");
            dateFormat = settings.text("date_format");
            na = settings.names("na");
            settings.map("day_first").forEach((name, is) ->
                    dayFirst.put(folded((String) name), Settings.as(Boolean.class, is, "day_first")));
            settings.finish("header", "encoding", "quote");
        }

        Column column(Object key) {
            return key == null ? null : column(key, Collections.emptyList());
        }

        Column column(Object key, List<String> ownNa) {
            return new Column(key instanceof Integer ? key : Settings.as(String.class, key, "a column"), this, ownNa);
        }
    }

    private static final class Column {
        private static final Pattern FORMULA =
                Pattern.compile("(?s)(?![-+]\\d+(\\.\\d+)?([eE][-+]?\\d+)?\\z)[-=+@\uff1d\uff0b\uff0d\uff20].*");

        final Object key; // a name, or a position
        final String folded;
        final Integer position; // in the training table, or null
        final Source source;
        final Set<String> na;
        private final Mark ofText;
        private final double[] pointCodes; // the numbers among those words, for each decimal mark
        private final double[] commaCodes;

        Column(Object key, Source source, List<String> ownNa) {
            this.key = key;
            this.source = source;
            folded = folded(key.toString());
            position = key instanceof Integer
                    ? (Integer) key : source.positions.getOrDefault(key, source.positions.get(folded));
            na = new HashSet<>(source.na);
            na.addAll(ownNa);
            ofText = source.decimal.equals(",") ? Mark.COMMA : Mark.POINT;
            pointCodes = codes(Mark.POINT);
            commaCodes = codes(Mark.COMMA);
        }

        private double[] codes(Mark mark) {
            return na.stream().map(mark::read).filter(Objects::nonNull).mapToDouble(code -> code).toArray();
        }

        /** For a number or a time: the cell's text, or null if that is a missing value. */
        String word(String cell) {
            String text = stripped(cell.indexOf('\ufeff') < 0 ? cell : cell.replace("\ufeff", ""));
            return MISSING.contains(text) || na.contains(text) ? null : text;
        }

        /** NaN if it is missing. */
        double number(Object given) {
            Object cell = unwrapped(given);
            double value;
            Mark mark = cell instanceof String || !source.isCsv ? ofText : Mark.POINT;
            if (cell instanceof String) {
                value = mark.readUsual((String) cell);
                if (Double.isNaN(value)) {
                    String text = word((String) cell);
                    if (text == null) {
                        return Double.NaN;
                    }
                    if (mark == Mark.COMMA && source.isCsv && mark.read(text) == null) {
                        mark = Mark.POINT; // as 1.5 shows by itself
                    }
                    value = parsed(text, mark);
                }
            } else if (cell instanceof Number) {
                value = ((Number) cell).doubleValue();
            } else if (cell instanceof Boolean) {
                value = (Boolean) cell ? 1 : 0;
            } else if (cell == null) {
                return Double.NaN;
            } else {
                throw refusal(described(cell) + " is not a number");
            }
            for (double code : mark == Mark.COMMA ? commaCodes : pointCodes) {
                if (value == (cell instanceof Float ? (float) code : code)) {
                    return Double.NaN;
                }
            }
            require(!Double.isInfinite(value), "the value is infinite, which a network cannot use");
            return value;
        }

        private double parsed(String text, Mark mark) {
            Double value = mark.read(text);
            if (value == null && isBoolean(text)) {
                return text.length() == "true".length() ? 1 : 0;
            }
            if (value == null) {
                throw refusal(quoted(text) + " is not a number with the decimal mark '" + mark.sign + "'");
            }
            // 1,234 needs a known mark. After decimal commas, a service's 1.234 is unlikely to mean the file's 1234.
            Mark other = mark == Mark.COMMA ? Mark.POINT : Mark.COMMA;
            boolean isSure = source.decimal.equals(".") || (mark == Mark.COMMA && !source.isCsv);
            if (!isSure && Mark.plain(text).indexOf(other.sign) >= 0 && other.read(text) != null) {
                throw refusal(quoted(text) + " may hold a decimal mark or a thousands mark. Pass it as a Java number");
            }
            return value;
        }

        /** The cell as a name, or null if it is missing. */
        String name(Object given) {
            Object cell = unwrapped(given);
            String text = cell instanceof String && source.isCsv ? inCsv((String) cell) : spelled(cell);
            if (text == null || na.contains(text)) {
                return null;
            }
            // Python trims the text of JSON Lines but not that of Parquet, and the recipe does not say which it was.
            if (!source.isCsv && !na.isEmpty() && na.contains(tidied(text))) {
                throw refusal(quoted(text) + " may or may not mark a missing value. Remove its spaces");
            }
            return text;
        }

        /** An apostrophe that only keeps a spreadsheet from changing the cell is not part of it, unlike a pair. */
        private static String inCsv(String cell) {
            String text = tidied(cell);
            if (text.startsWith("'") && cell.matches("(?s) *'.*") && !cell.matches(" *'[^\\n]+' *")) {
                String bare = cell.replaceFirst("^ *'+", "");
                if (bare.isEmpty() || !tidied(bare).equals(bare) || FORMULA.matcher(bare).matches()) {
                    return cell.substring(cell.indexOf('\'') + 1);
                }
            }
            return text.isEmpty() ? null : text;
        }

        static String spelled(Object cell) {
            if (cell == null || isNaN(cell)) {
                return null;
            }
            String text = cell.toString();
            if (cell instanceof Double || cell instanceof Float) {
                double value = ((Number) cell).doubleValue();
                int digits = cell instanceof Float ? 6 : 15; // with more, Java and Python may spell it differently
                if (value == Math.rint(value) && Math.abs(value) < Math.pow(10, digits) && !text.equals("-0.0")) {
                    return Long.toString((long) value);
                }
                if (text.matches("-?[\\d.]{3," + (digits + 1) + "}(?<!\\.0)")) {
                    return text;
                }
            } else if (cell instanceof String || cell instanceof Boolean || cell instanceof LocalDate
                    || cell instanceof Integer || cell instanceof Long || cell instanceof Short || cell instanceof Byte
                    || cell instanceof BigInteger || cell instanceof BigDecimal) {
                return text;
            }
            throw refusal(described(cell) + " is not one name. Pass it as text");
        }

        @Override
        public String toString() {
            return "column " + (key instanceof String ? quoted(key) : key);
        }
    }

    /** Numbers as people write them, with one or the other decimal mark. */
    private enum Mark {
        POINT('.', ", '"), COMMA(',', ". '");

        private static final String ODD = "\uff10\uff11\uff12\uff13\uff14\uff15\uff16\uff17\uff18\uff19"
                + "\uff0e\uff0c\uff0b\uff0d\u2212\u2013\u00a0\u202f\u2009\u2019";
        private static final String USUAL = "0123456789.,+---   '";

        final char sign;
        private final Pattern pattern;

        Mark(char sign, String groups) {
            this.sign = sign;
            String whole = "(?:\\d+|[1-9]\\d{0,2}([" + groups + "])\\d{3}(?:\\1\\d{3})*+)";
            pattern = Pattern.compile("(?i)[-+]?(?:(?:" + whole + "(?:[" + sign + "]\\d*)?|[" + sign
                    + "]\\d+)(?:e[-+]?\\d+)?|(inf|infinity))");
        }

        static String plain(String text) {
            for (int at = 0; !isAscii(text) && at < ODD.length(); at++) {
                text = text.replace(ODD.charAt(at), USUAL.charAt(at));
            }
            return text;
        }

        static boolean isNumber(String text) {
            return POINT.read(stripped(text)) != null || COMMA.read(stripped(text)) != null;
        }

        /** A shortcut for up to 15 digits and this mark, where one division gives the nearest double. Else NaN. */
        double readUsual(String text) {
            int first = text.startsWith("-") ? 1 : 0;
            if (text.length() > 15 || text.length() == first) {
                return Double.NaN;
            }
            long digits = 0;
            long divisor = 0;
            for (int at = first; at < text.length(); at++) {
                char next = text.charAt(at);
                if ('0' <= next && next <= '9') {
                    digits = 10 * digits + next - '0';
                    divisor *= 10;
                } else if (next == sign && divisor == 0 && at > first) {
                    divisor = 1;
                } else {
                    return Double.NaN;
                }
            }
            return (first == 0 ? 1.0 : -1.0) * digits / Math.max(divisor, 1);
        }

        /** Null if it is no number. */
        Double read(String given) {
            String text = plain(given);
            Matcher found = pattern.matcher(text);
            if (!found.matches()) {
                return null;
            }
            if (found.group(2) != null) {
                return text.startsWith("-") ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY;
            }
            return Double.valueOf((found.group(1) == null ? text : text.replace(found.group(1), "")).replace(',', '.'));
        }
    }

    /** Names in their order, and the other spellings that mean them: 1.0 is 1, and TRUE is true. */
    private static final class Vocabulary {
        static final int GAP = -1;
        static final int UNSEEN = -2;
        private static final Pattern WITH_POINT =
                Pattern.compile("[-+]?(0|[1-9]\\d*)(\\.\\d+([eE][-+]?\\d{1,2})?|,0{1,2}|[eE][-+]\\d{1,2})");

        private final List<String> names;
        private final Map<String, Integer> exact = new HashMap<>();
        private final Map<String, Integer> plain = new HashMap<>();
        private final boolean isOfWords; // among which NA is a name like any other

        Vocabulary(List<String> common, List<String> rare) {
            this(common, rare, null);
        }

        /** A named fill has no say in whether these are words, so that NA stays missing among numbers. */
        Vocabulary(List<String> common, List<String> rare, String fill) {
            require(!common.isEmpty(), UNFITTED);
            names = new ArrayList<>(common);
            names.addAll(rare);
            for (String name : names) {
                plain.putIfAbsent(plain(name), exact.size());
                require(exact.put(name, exact.size()) == null, "a name is listed twice");
            }
            isOfWords = areWords(names.stream().filter(name -> !name.equals(fill)).collect(Collectors.toList()));
        }

        static boolean areWords(Collection<String> names) {
            List<String> present = names.stream().filter(name -> name != null && !MISSING.contains(name))
                    .collect(Collectors.toList());
            return present.isEmpty()
                    || !(present.stream().allMatch(Mark::isNumber) || present.stream().allMatch(Recipe::isBoolean));
        }

        int position(String name) {
            Integer found = name == null ? Integer.valueOf(GAP) : exact.get(name);
            if (found != null) {
                return found;
            }
            if (name.startsWith("'") && name.endsWith("'") && exact.containsKey(name.substring(1))) {
                throw refusal("the first apostrophe of " + quoted(name) + " may or may not belong to it. Remove it");
            }
            String text = plain(name);
            return plain.getOrDefault(text, text.isEmpty() || (!isOfWords && MISSING.contains(text)) ? GAP : UNSEEN);
        }

        static String plain(String name) {
            return respelled(Normalizer.normalize(stripped(name), Normalizer.Form.NFC));
        }

        static String respelled(String text) {
            if (WITH_POINT.matcher(text).matches()) {
                require(text.length() <= 1000, "the number has too many digits to be a name");
                BigDecimal value = new BigDecimal(text.replace(',', '.'));
                if (value.stripTrailingZeros().scale() <= 0
                        && value.abs().compareTo(BigDecimal.valueOf(1L << 53)) <= 0) {
                    return value.toBigInteger().toString();
                }
            }
            return isBoolean(text) ? text.toLowerCase(Locale.ROOT) : text;
        }

        IllegalArgumentException lacking(String name, String what) {
            String some = names.stream().limit(10).map(Recipe::quoted).collect(Collectors.joining(", "));
            return refusal(quoted(name) + " is not among the " + what + " (" + some
                    + (names.size() > 10 ? ", ...)" : ")"));
        }
    }

    /** A time, which is in UTC if it had a zone. */
    private static final class Moment {
        final LocalDateTime time;
        final boolean hasZone;
        final long nanoseconds;

        Moment(LocalDateTime local, ZoneOffset zone) {
            time = zone == null ? local : local.minusSeconds(zone.getTotalSeconds());
            hasZone = zone != null;
            require(1678 <= time.getYear() && time.getYear() <= 2261, "the time is outside the years 1678 to 2261");
            nanoseconds = time.toEpochSecond(ZoneOffset.UTC) * 1_000_000_000 + time.getNano();
        }
    }

    /** Reads the times of one column. */
    private static final class Clock {
        private static final List<String> MONTHS = Arrays.asList(
                "january february march april may june july august september october november december".split(" "));
        private static final String CLOCK =
                "(?<hour>\\d\\d?):(?<minute>\\d\\d)(?::(?<second>\\d\\d)(?:[.,](?<fraction>\\d{1,9}))?)?"
                + " ?(?<half>[ap]m)? ?(?<zone>z|utc|gmt|[-+]\\d\\d(?::?\\d\\d)?)?";
        private static final String THEN = "(?:(?:t|,? +)" + CLOCK + ")?";
        private static final List<Spelling> SPELLINGS = Arrays.asList(
                new Spelling("(?<year>\\d{4})(?<mark>[-/.])(?<month>\\d\\d?)\\k<mark>(?<day>\\d\\d?)" + THEN),
                new Spelling("(?<first>\\d\\d?)(?<mark>[-/.])(?<next>\\d\\d?)\\k<mark>(?<year>\\d{4}|\\d\\d)" + THEN),
                new Spelling("(?:[a-z]{3,9},? )?(?<day>\\d\\d?)\\.?[- /]?(?<month>[a-z]{3,9})"
                        + "\\.?,?[- /]?(?<year>\\d{4}|\\d\\d)" + THEN),
                new Spelling("(?:[a-z]{3,9},? )?(?<month>[a-z]{3,9})\\.? (?<day>\\d\\d?)(?:st|nd|rd|th)?"
                        + ",? (?<year>\\d{4})" + THEN),
                new Spelling("(?<year>\\d{4})[-/](?<month>\\d\\d)" + THEN),
                new Spelling("(?<month>[a-z]{3,9})[- ](?<year>\\d{4})" + THEN),
                new Spelling(CLOCK));

        private static final class Spelling {
            final Pattern pattern;
            final List<String> names = new ArrayList<>();

            Spelling(String regex) {
                pattern = Pattern.compile(regex, Pattern.CASE_INSENSITIVE);
                for (Matcher group = Pattern.compile("\\(\\?<(\\w+)>").matcher(regex); group.find(); ) {
                    names.add(group.group(1));
                }
            }

            /** Null if it does not fit. Like strptime, a format takes its first match, and no longer one. */
            Map<String, String> fields(String text, boolean isFormat) {
                Matcher found = pattern.matcher(text);
                if (!(isFormat ? found.lookingAt() && found.end() == text.length() : found.matches())) {
                    return null;
                }
                Map<String, String> fields = new HashMap<>();
                names.forEach(name -> fields.computeIfAbsent(name, found::group));
                return fields;
            }
        }

        final Column column;
        private final String dateFormat;
        private final Spelling format;
        private final boolean insistsOnFormat; // a column's own, unlike that of the whole training file
        private final Boolean dayFirst;

        Clock(Column column, String own) {
            this.column = column;
            insistsOnFormat = own != null && !own.isEmpty();
            dateFormat = insistsOnFormat ? own : column.source.dateFormat;
            format = dateFormat == null || dateFormat.isEmpty() ? null : spellingOf(dateFormat);
            dayFirst = column.source.dayFirst.get(column.folded);
        }

        private static Spelling spellingOf(String dateFormat) {
            StringBuilder regex = new StringBuilder();
            for (Matcher piece = Pattern.compile("(?s)%.?|\\s+|.").matcher(dateFormat); piece.find(); ) {
                String text = piece.group();
                String literal = text.matches("\\s+") ? "\\s+" : Pattern.quote(text);
                regex.append(text.startsWith("%") ? regexOf(text) : literal);
            }
            require(!dateFormat.contains("%H") || !dateFormat.contains("%I"), "the date format has two hours");
            return new Spelling(regex.toString());
        }

        private static String regexOf(String code) {
            switch (code) {
                case "%Y": return "(?<year>\\d{4})";
                case "%y": return "(?<year>\\d\\d)";
                case "%m": return "(?<month>1[0-2]|0[1-9]|[1-9])";
                case "%b": return "(?<month>jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)";
                case "%B": return "(?<month>" + String.join("|", MONTHS) + ")";
                case "%d": return "(?<day>3[01]|[12]\\d|0[1-9]|[1-9]| [1-9])";
                case "%a": return "(?:mon|tue|wed|thu|fri|sat|sun)";
                case "%A": return "(?:mon|tues|wednes|thurs|fri|satur|sun)day";
                case "%H": return "(?<hour>2[0-3]|[01]\\d|\\d)";
                case "%I": return "(?<twelve>1[0-2]|0[1-9]|[1-9])";
                case "%p": return "(?<ofTwelve>am|pm)";
                case "%M": return "(?<minute>[0-5]\\d|\\d)";
                case "%S": return "(?<second>6[01]|[0-5]\\d|\\d)";
                case "%f": return "(?<fraction>\\d{1,6})";
                case "%z": return "(?<zone>[-+]\\d\\d:?[0-5]\\d(?!:?[0-5]\\d)|(?-i:Z))";
                case "%%": return "%";
                default: throw refusal("this Recipe.java does not know the date format's code " + quoted(code));
            }
        }

        static LocalDateTime inIso(String text) {
            return text == null ? null : detected(text, null).time.withNano(0);
        }

        /** Whether the column's times may be plain numbers, and this cell is one. */
        boolean isNumber(Object cell) {
            String text = cell instanceof String ? column.word((String) cell) : null;
            return cell instanceof Number
                    || (text != null && Mark.isNumber(text) && (format == null || format.fields(text, true) == null));
        }

        /** Null if it is missing. */
        Moment read(Object given) {
            Object cell = unwrapped(given);
            if (cell instanceof String) {
                String text = column.word((String) cell);
                if (text == null || text.equals("NaT")) {
                    return null;
                }
                Map<String, String> fields = format == null ? null : format.fields(text, true);
                if (fields == null && (insistsOnFormat || (format != null && !isAscii(text)))) {
                    throw refusal(quoted(text) + " does not fit the date format " + quoted(dateFormat));
                }
                return fields == null ? detected(text, dayFirst) : momentOf(text, fields, "1900");
            }
            if (cell == null || isNaN(cell)) {
                return null;
            } else if (cell instanceof LocalDateTime) {
                return new Moment((LocalDateTime) cell, null);
            } else if (cell instanceof LocalDate) {
                return new Moment(((LocalDate) cell).atStartOfDay(), null);
            } else if (cell instanceof LocalTime) {
                return new Moment(((LocalTime) cell).atDate(LocalDate.ofEpochDay(0)), null);
            } else if (cell instanceof Instant || cell instanceof OffsetDateTime || cell instanceof ZonedDateTime) {
                Instant instant = Instant.from((Temporal) cell);
                return new Moment(LocalDateTime.ofInstant(instant, ZoneOffset.UTC), ZoneOffset.UTC);
            } else if (cell.getClass() == Date.class) { // those of java.sql depend on the machine's zone
                return read(((Date) cell).toInstant());
            }
            throw refusal(described(cell) + " is not a time. Pass text, or a class of java.time");
        }

        private static Moment detected(String text, Boolean dayFirst) {
            Map<String, String> fields = null;
            for (int at = 0; fields == null && at < SPELLINGS.size(); at++) {
                fields = SPELLINGS.get(at).fields(text.replace('\u202f', ' '), false);
            }
            if (fields == null) {
                throw refusal(quoted(text) + " is not a time that can be recognized. Write it as 2024-01-31T12:00");
            }
            if (fields.containsKey("first")) {
                boolean showsDayFirst = Integer.parseInt(fields.get("year")) > 31 && fields.get("mark").equals(".")
                        && Integer.parseInt(fields.get("next")) <= 12;
                if (dayFirst == null || (showsDayFirst && !dayFirst)) {
                    throw refusal("training does not settle the order of day and month in " + quoted(text)
                            + ". Write it as 2024-01-31");
                }
                fields.put("day", fields.get(dayFirst ? "first" : "next"));
                fields.put("month", fields.get(dayFirst ? "next" : "first"));
            }
            return momentOf(text, fields, "1970");
        }

        private static Moment momentOf(String text, Map<String, String> fields, String usualYear) {
            int year = Integer.parseInt(fields.getOrDefault("year", usualYear));
            year += fields.getOrDefault("year", "").length() != 2 ? 0 : year < 69 ? 2000 : 1900;
            int hour = Integer.parseInt(fields.getOrDefault("twelve", fields.getOrDefault("hour", "0")));
            String half = fields.containsKey("twelve") ? fields.getOrDefault("ofTwelve", "am") : fields.get("half");
            if (half != null && hour <= 12) {
                hour = hour % 12 + (half.equalsIgnoreCase("pm") ? 12 : 0);
            }
            String zone = fields.get("zone");
            try {
                LocalDateTime time = LocalDateTime.of(year, monthOf(fields.getOrDefault("month", "1")),
                        Integer.parseInt(fields.getOrDefault("day", "1").trim()), hour,
                        Integer.parseInt(fields.getOrDefault("minute", "0")),
                        Integer.parseInt(fields.getOrDefault("second", "0")),
                        Integer.parseInt((fields.getOrDefault("fraction", "") + "000000000").substring(0, 9)));
                return new Moment(time, zone == null ? null : ZoneOffset.of(zone.matches("[-+].*") ? zone : "Z"));
            } catch (DateTimeException problem) {
                String order = fields.containsKey("first") ? ", with day and month in the training order" : "";
                throw new IllegalArgumentException(quoted(text) + " is no date or time that exists" + order, problem);
            }
        }

        private static int monthOf(String text) {
            String name = text.toLowerCase(Locale.ROOT);
            if (Character.isDigit(name.charAt(0))) {
                return Integer.parseInt(name);
            }
            return 1 + MONTHS.indexOf(MONTHS.stream()
                    .filter(month -> name.length() > 4 ? month.equals(name) : month.startsWith(name))
                    .findFirst().orElse(""));
        }
    }

    /** DataVec's Writables give their values, other text becomes a String, and an array or a set a List. */
    private static Object unwrapped(Object cell) {
        if (cell == null || cell instanceof String || cell instanceof Number) {
            return cell;
        }
        switch (cell.getClass().getName()) { // by name, so that DataVec need not be there
            case "org.datavec.api.writable.Text": return cell.toString();
            case "org.datavec.api.writable.NullWritable": return null;
            case "org.datavec.api.writable.BooleanWritable": return Boolean.valueOf(cell.toString());
            case "org.datavec.api.writable.DoubleWritable": return Double.valueOf(cell.toString());
            case "org.datavec.api.writable.FloatWritable": return Float.valueOf(cell.toString());
            case "org.datavec.api.writable.ByteWritable":
            case "org.datavec.api.writable.IntWritable":
            case "org.datavec.api.writable.LongWritable": return Long.valueOf(cell.toString());
            default: break;
        }
        if (cell instanceof CharSequence || cell instanceof Character || cell instanceof UUID) {
            return cell.toString();
        }
        if (cell instanceof Enum) {
            return ((Enum<?>) cell).name();
        }
        if (cell instanceof Set) {
            return new ArrayList<Object>((Set<?>) cell);
        }
        if (cell.getClass().isArray() && !(cell instanceof byte[] || cell instanceof char[])) {
            Object[] entries = new Object[Array.getLength(cell)];
            Arrays.setAll(entries, at -> Array.get(cell, at));
            return Arrays.asList(entries);
        }
        return cell;
    }

    private static boolean isNaN(Object cell) {
        return cell instanceof Number && Double.isNaN(((Number) cell).doubleValue());
    }

    private static boolean isAscii(String text) {
        for (int at = 0; at < text.length(); at++) {
            if (text.charAt(at) > 127) {
                return false;
            }
        }
        return true;
    }

    private static boolean isBoolean(String text) {
        return isAscii(text) && (text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false"));
    }

    private static boolean isSpace(char sign) {
        return (sign <= ' ' || sign > '~') && SPACES.indexOf(sign) >= 0;
    }

    private static String stripped(String text) {
        int start = 0;
        int end = text.length();
        while (start < end && isSpace(text.charAt(start))) {
            start++;
        }
        while (start < end && isSpace(text.charAt(end - 1))) {
            end--;
        }
        return text.substring(start, end);
    }

    private static String tidied(String text) {
        return isAscii(text)
                ? stripped(text) : Normalizer.normalize(stripped(text.replace("\ufeff", "")), Normalizer.Form.NFC);
    }

    private static final Pattern BLANKS = Pattern.compile("[" + SPACES + "]+");

    /** Names of columns are the same if they differ only in letter case and spaces. */
    private static String folded(String name) {
        String text = (isAscii(name) ? name : Normalizer.normalize(name, Normalizer.Form.NFKC))
                .toLowerCase(Locale.ROOT);
        text = stripped(text.startsWith("#") ? text.replaceFirst("#+", "") : text);
        return BLANKS.matcher(text).replaceAll(" ");
    }

    // ---- From rows to arrays

    /** A row for each example; rows that are an example's steps; or one row that is laid at its example's last step. */
    private enum Form { FLAT, STEPS, LAST }

    /** The cells of one input or output in one row, or in one step of its lists. */
    private static final class Step {
        final int row;
        final double[] values;
        final boolean[] given; // by each encoder

        Step(int row, double[] values, boolean[] given) {
            this.row = row;
            this.values = values;
            this.given = given;
        }

        int gaps() {
            int count = 0;
            for (double value : values) {
                count += Double.isNaN(value) ? 1 : 0;
            }
            return count;
        }
    }

    private static final class Example {
        final String name;
        final int row;
        final List<List<Step>> steps = new ArrayList<>(); // of each track

        Example(String name, int row) {
            this.name = name;
            this.row = row;
        }
    }

    /** An input or output, in one call. */
    private static final class Track {
        final Block block;
        final int index;
        final Object[][] cells; // by encoder and row
        Form form = Form.FLAT;
        INDArray array;
        INDArray mask;

        Track(Block block, int index, Object[][] cells) {
            this.block = block;
            this.index = index;
            this.cells = cells;
        }

        List<Step> of(Example example) {
            return example.steps.get(index);
        }
    }

    /** Gathers the warnings of one call: one for each column and kind, with its first row and its first values. */
    private static final class Notes {
        private final Map<String, List<Integer>> rows = new LinkedHashMap<>();
        private final Map<String, Set<String>> values = new HashMap<>();
        int row;

        void add(Column column, String what, String value) {
            String key = (column == null ? "" : ", " + column) + ": " + what;
            rows.computeIfAbsent(key, any -> new ArrayList<>()).add(row);
            Set<String> some = values.computeIfAbsent(key, any -> new LinkedHashSet<>());
            if (value != null && some.size() < 10) {
                some.add(quoted(value));
            }
        }

        void tell(Consumer<String> listener) {
            rows.forEach((key, all) -> listener.accept("rows[" + Collections.min(all) + "]" + key
                    + (values.get(key).isEmpty() ? "" : ": " + String.join(", ", values.get(key)))
                    + (all.size() > 1 ? " (" + all.size() + " times in all)" : "")));
        }
    }

    /** One call: it finds the columns, encodes the cells, settles the gaps, and lays the examples out. */
    private static final class Job {
        private static final String ABSENT = "the row has no such column. For a missing value, pass null";
        private static final String DROPPED = "a value is missing, so the recipe dropped the ";

        final List<Track> inputs = new ArrayList<>();
        final List<Track> outputs = new ArrayList<>();
        private final List<Track> tracks = new ArrayList<>();
        private final Plan plan;
        private final boolean onlyLatest;
        private final Object[] rows;
        private final Notes notes = new Notes();
        private Map<String, List<Object>> keys; // those of all rows, by their folded names
        private List<Example> examples = new ArrayList<>();
        private Column column; // where it is, with notes.row

        Job(Plan plan, Mode mode, List<?> given, Consumer<String> warnings) {
            this.plan = plan;
            onlyLatest = mode == Mode.LATEST;
            rows = given.toArray();
            require(rows.length > 0, "there are no rows");
            try {
                findColumns(mode == Mode.ALL && !plan.labelsAreFeatures);
                boolean hasLists = plan.listsAreSteps && inputs.stream().anyMatch(track -> listsIn(track) != null);
                boolean isLong = !hasLists && !plan.hasText
                        && (plan.id != null || plan.window > 0 || plan.listsAreSteps);
                if (isLong) {
                    readSeries();
                } else {
                    readRows();
                }
                if (!outputs.isEmpty() && outputs.stream().allMatch(this::isEmpty)) {
                    tracks.removeAll(outputs);
                    outputs.clear();
                }
                tracks.forEach(this::settle);
                if (plan.window > 0) {
                    cutWindows();
                } else if (isLong) {
                    examples.forEach(this::dropSteps);
                }
                examples.removeIf(this::isDropped);
                if (!examples.isEmpty()) {
                    layOut(mode == Mode.ALL && plan.labelsAreFeatures);
                }
            } catch (IllegalArgumentException problem) {
                throw new IllegalArgumentException("rows[" + notes.row + "]" + (column == null ? "" : ", " + column)
                        + ": " + problem.getMessage(), problem);
            }
            if (examples.isEmpty()) {
                List<String> reasons = new ArrayList<>();
                notes.tell(reasons::add);
                throw refusal("no example is left. " + String.join("; ", reasons));
            }
            notes.tell(warnings);
        }

        private void at(int row, Column where) {
            notes.row = row;
            column = where;
        }

        /** The id or the metadata of each example, or null. */
        List<String> names() {
            return examples.get(0).name == null
                    ? null : examples.stream().map(example -> example.name).collect(Collectors.toList());
        }

        // Columns

        private void findColumns(boolean withLabels) {
            for (int row = 0; row < rows.length; row++) {
                at(row, null);
                rows[row] = unwrapped(rows[row]);
                require(rows[0] instanceof Map ? rows[row] instanceof Map : rows[row] instanceof List,
                        "every row must be a Map by column name, or every row a List in the training file's order");
            }
            plan.inputs.forEach(block -> inputs.add(track(block)));
            if (withLabels && (plan.ownLabels.isEmpty()
                    || plan.ownLabels.stream().anyMatch(label -> cells(label, false) != null))) {
                plan.outputs.forEach(block -> outputs.add(track(block)));
            }
        }

        private Track track(Block block) {
            Object[][] cells = new Object[block.encoders.size()][];
            for (int index = 0; index < cells.length; index++) {
                Column wanted = block.encoders.get(index).column;
                Object[] own = plan.toGenerate.contains(wanted.key)
                        ? cells(wanted, false) : needed(wanted, !block.isLabel);
                cells[index] = own == null ? new Object[rows.length] : own;
            }
            tracks.add(new Track(block, tracks.size(), cells));
            return tracks.get(tracks.size() - 1);
        }

        private Object[] needed(Column wanted, boolean inEveryRow) {
            Object[] cells = cells(wanted, inEveryRow);
            at(0, wanted);
            if (rows[0] instanceof List) {
                require(cells != null, "the training file's order has no place for it, so pass rows as maps");
            } else {
                require(wanted.key instanceof String, "it had no name of its own in training, so pass rows as lists");
                require(cells != null, ABSENT);
            }
            return cells;
        }

        /** Null if no row has the column. */
        private Object[] cells(Column wanted, boolean inEveryRow) {
            at(0, wanted);
            Object key = rows[0] instanceof Map ? keyOf(wanted) : positionOf(wanted, ((List<?>) rows[0]).size());
            Object[] cells = key == null ? null : new Object[rows.length];
            for (int row = 0; key != null && row < rows.length; row++) {
                at(row, wanted);
                if (rows[row] instanceof Map) {
                    cells[row] = unwrapped(((Map<?, ?>) rows[row]).get(key));
                    require(cells[row] != null || !inEveryRow || ((Map<?, ?>) rows[row]).containsKey(key), ABSENT);
                } else {
                    require(((List<?>) rows[row]).size() == ((List<?>) rows[0]).size(),
                            "the row is not as long as the first");
                    cells[row] = unwrapped(((List<?>) rows[row]).get((Integer) key));
                }
            }
            return cells;
        }

        private Object keyOf(Column wanted) {
            if (wanted.key instanceof Integer || ((Map<?, ?>) rows[0]).containsKey(wanted.key)) {
                return wanted.key instanceof Integer ? null : wanted.key;
            }
            if (keys == null) {
                Set<Object> all = new HashSet<>();
                Arrays.stream(rows).forEach(row -> all.addAll(((Map<?, ?>) row).keySet()));
                keys = all.stream().collect(Collectors.groupingBy(key -> folded(String.valueOf(key))));
            }
            List<Object> found = keys.getOrDefault(wanted.folded, Collections.singletonList(null));
            require(found.size() == 1 || found.contains(wanted.key),
                    "several keys differ from its name only in letter case or spaces");
            return found.size() == 1 ? found.get(0) : wanted.key;
        }

        /** A list has all the training columns, or all but the labels. */
        private Integer positionOf(Column wanted, int size) {
            int all = plan.source.columns.isEmpty() ? size : plan.source.columns.size();
            Set<Integer> labels = plan.labelPositions;
            if (size != all && size != all - labels.size()) {
                column = null;
                throw refusal("the row has " + size + " cells, and the training file had " + all
                        + (labels.isEmpty() ? "" : ", or " + (all - labels.size()) + " without the labels"));
            }
            Integer position = wanted.position;
            if (position == null || position < 0 || position >= all || (size < all && labels.contains(position))) {
                return null;
            }
            return size == all ? position : position - (int) labels.stream().filter(label -> label < position).count();
        }

        // Examples

        /** Each row is an example. Beside lists of steps, a single value repeats at every step. */
        private void readRows() {
            List<List<?>[][]> lists = new ArrayList<>();
            for (Track track : tracks) {
                List<?>[][] own = listsIn(track);
                lists.add(own);
                if (!track.block.isLabel) {
                    track.form = own == null ? Form.FLAT : Form.STEPS;
                } else if (anchor() != null) {
                    track.form = formOf(track.block);
                }
            }
            Column naming = plan.id == null ? plan.metadata : plan.id;
            Object[] names = naming == null ? null : naming == plan.id ? needed(naming, true) : cells(naming, true);
            for (int row = 0; row < rows.length; row++) {
                int[] lengths = lengths(lists, row);
                if (lengths == null) {
                    continue;
                }
                at(row, naming);
                Example example = new Example(names == null ? null : naming.name(names[row]), row);
                require(names == null || example.name != null, "the value is missing, and every example needs its own");
                for (Track track : tracks) {
                    List<Step> steps = new ArrayList<>(lengths[track.index]);
                    while (steps.size() < lengths[track.index]) {
                        addStep(track, row, lists.get(track.index), steps);
                    }
                    example.steps.add(steps);
                }
                examples.add(example);
            }
        }

        private Track anchor() {
            for (Track input : inputs) {
                if (input.form == Form.STEPS) {
                    return input;
                }
            }
            return null;
        }

        private static Form formOf(Block block) {
            boolean hasSteps = !block.isLabel || block.isText() || block.per.equals("step");
            return block.isFlat ? Form.FLAT : hasSteps ? Form.STEPS : Form.LAST;
        }

        /** The steps in each cell, by encoder and row. A column without any has null, and so has such a track. */
        private List<?>[][] listsIn(Track track) {
            Block block = track.block;
            boolean hasNames = block.encoders.stream()
                    .anyMatch(one -> one instanceof Category || one instanceof Classes);
            boolean areChannels = block.isLabel
                    ? !hasNames && !block.per.equals("step") && !block.per.equals("last") : block.isFlat;
            boolean hadNoLists = plan.listsAreSteps && block.isLabel && block.per.isEmpty() && !block.isFlat;
            List<?>[][] lists = null;
            for (int index = 0; index < track.cells.length; index++) {
                Encoder encoder = block.encoders.get(index);
                for (int row = 0; row < rows.length; row++) {
                    at(row, encoder.column);
                    Object cell = track.cells[index][row];
                    if (hadNoLists && cell instanceof List && !(encoder instanceof Tags)) {
                        throw refusal("it is a list, and training had one label for each sequence");
                    }
                    List<?> steps = encoder.steps(cell, plan.listsAreSteps && !areChannels);
                    if (onlyLatest && block.isText()) { // so that a long prompt is not encoded for nothing
                        steps = steps.subList(Math.max(0, steps.size() - plan.window), steps.size());
                    }
                    if (steps != null) {
                        lists = lists == null ? new List<?>[track.cells.length][] : lists;
                        lists[index] = lists[index] == null ? new List<?>[rows.length] : lists[index];
                        lists[index][row] = Arrays.asList(steps.toArray());
                    }
                }
            }
            return lists;
        }

        /** The steps of each track in this row, or null if it is dropped for having none. */
        private int[] lengths(List<List<?>[][]> lists, int row) {
            int[] lengths = new int[tracks.size()];
            for (Track track : tracks) {
                List<?>[][] own = lists.get(track.index);
                if (track.block.isText()) {
                    lengths[track.index] = own[0][row].size();
                    continue;
                }
                boolean isFree = own != null && track.block.isLabel && !plan.alignLabels.isEmpty();
                int length = own == null && track.form != Form.STEPS ? 1 : isFree ? 0 : lengths[anchor().index];
                for (int index = 0; own != null && index < own.length; index++) {
                    if (own[index] != null) {
                        at(row, track.block.encoders.get(index).column);
                        require(own[index][row] != null || track.cells[index][row] == null,
                                "other rows have a list of steps here");
                        int size = own[index][row] == null ? 0 : own[index][row].size();
                        if (size == 0) {
                            require(plan.missing.equals("drop"), "there are no steps");
                            notes.add(null, "dropped a row with no steps", null);
                            return null;
                        }
                        require(length == 0 || length == size,
                                "the list has " + size + " steps, and another has " + length);
                        length = size;
                    }
                }
                lengths[track.index] = length;
            }
            return lengths;
        }

        private void addStep(Track track, int row, List<?>[][] lists, List<Step> steps) {
            Step step = new Step(row, new double[track.block.width], new boolean[track.cells.length]);
            double[] before = steps.isEmpty() ? null : steps.get(steps.size() - 1).values;
            for (int index = 0; index < track.cells.length; index++) {
                Encoder encoder = track.block.encoders.get(index);
                at(row, encoder.column);
                Object cell = lists == null || lists[index] == null
                        ? track.cells[index][row] : lists[index][row].get(steps.size());
                step.given[index] = encoder.encode(
                        encoder instanceof Text ? cell : unwrapped(cell), step.values, before, notes);
                for (int at = encoder.start; at < encoder.start + encoder.width && !plan.inFloat64; at++) {
                    step.values[at] = plan.type.narrowed(step.values[at]);
                }
            }
            steps.add(step);
        }

        /** Each row is a step. Series come in the order of their first rows, and without an id there is one. */
        private void readSeries() {
            String[] ids = ids();
            BigDecimal[] times = times();
            Map<String, List<Integer>> series = new LinkedHashMap<>();
            for (int row = 0; row < rows.length; row++) {
                boolean lacksId = plan.id != null && ids[row] == null;
                List<Integer> own = lacksId ? null : series.computeIfAbsent(ids[row], id -> new ArrayList<>());
                if (lacksId || times[row] == null) {
                    at(row, lacksId ? plan.id : plan.time);
                    require(plan.missing.equals("drop") && plan.window == 0,
                            "the value is missing, and every step needs it");
                    notes.add(null, DROPPED + "row", null);
                } else {
                    own.add(row);
                }
            }
            tracks.forEach(track -> track.form = formOf(track.block));
            series.values().removeIf(List::isEmpty);
            series.forEach((id, own) -> {
                own.sort(Comparator.comparing(row -> times[row]));
                Example example = new Example(id, own.get(0));
                tracks.forEach(track -> example.steps.add(new ArrayList<>()));
                for (int step = 0; step < own.size(); step++) {
                    int row = own.get(step);
                    tracks.forEach(track -> addStep(track, row, null, track.of(example)));
                    if (step > 0 && times[row].compareTo(times[own.get(step - 1)]) == 0) {
                        notes.add(plan.time, "an earlier row of the series has the same time, and both stay", null);
                    }
                }
                examples.add(example);
            });
        }

        /** Among ids that are all numbers, 1.0 is 1 and NA is missing. */
        private String[] ids() {
            String[] ids = new String[rows.length];
            Object[] cells = plan.id == null ? new Object[0] : needed(plan.id, true);
            for (int row = 0; row < cells.length; row++) {
                at(row, plan.id);
                ids[row] = plan.id.name(cells[row]);
            }
            if (!Vocabulary.areWords(new HashSet<>(Arrays.asList(ids)))) {
                Arrays.setAll(ids,
                        row -> ids[row] == null || MISSING.contains(ids[row]) ? null : Vocabulary.respelled(ids[row]));
            }
            return ids;
        }

        /** Numbers that sort as the times do. */
        private BigDecimal[] times() {
            BigDecimal[] times = new BigDecimal[rows.length];
            if (plan.time == null) {
                Arrays.setAll(times, BigDecimal::valueOf);
                return times;
            }
            Object[] cells = needed(plan.time, true);
            Set<String> kinds = new LinkedHashSet<>();
            for (int row = 0; row < rows.length; row++) {
                at(row, plan.time);
                Object cell = cells[row];
                if (plan.clock.isNumber(cell)) {
                    double number = plan.time.number(cell);
                    String text = cell.toString().trim();
                    if (!Double.isNaN(number)) { // a count of nanoseconds has more digits than a double keeps
                        times[row] = Math.abs(number) > 1e15 && text.matches("\\d+")
                                ? new BigDecimal(text) : new BigDecimal(number);
                        kinds.add("numbers");
                    }
                } else {
                    Moment moment = plan.clock.read(cell);
                    if (moment != null) {
                        times[row] = BigDecimal.valueOf(moment.nanoseconds);
                        kinds.add(moment.hasZone ? "times with a zone" : "times without a zone");
                    }
                }
                if (kinds.size() > 1) {
                    throw refusal("the column has both " + String.join(" and ", kinds));
                }
            }
            return times;
        }

        // Gaps

        /** As in rows to predict that keep the columns of the labels. */
        private boolean isEmpty(Track track) {
            for (Example example : examples) {
                for (Step step : track.of(example)) {
                    for (int index = 0; index < step.given.length; index++) {
                        Encoder encoder = track.block.encoders.get(index);
                        if (step.given[index]
                                || (encoder instanceof Numeric && gapsOf(encoder, step) < encoder.width)) {
                            return false;
                        }
                    }
                }
            }
            return true;
        }

        private static long gapsOf(Encoder encoder, Step step) {
            return Arrays.stream(step.values, encoder.start, encoder.start + encoder.width).filter(Double::isNaN)
                    .count();
        }

        /** Gives a sequence its one row where it has no steps, and refuses the gaps that may not stay. */
        private void settle(Track track) {
            for (Example example : examples) {
                if (plan.window == 0 && track.form != Form.STEPS && track.of(example).size() > 1) {
                    example.steps.set(track.index, Collections.singletonList(oneOf(track.block, track.of(example))));
                }
                for (Step step : track.of(example)) {
                    for (int index = 0; index < step.given.length; index++) {
                        if (!step.given[index]) {
                            settleGap(track.block, track.block.encoders.get(index), step);
                        }
                    }
                }
            }
        }

        private void settleGap(Block block, Encoder encoder, Step step) {
            at(step.row, encoder.column);
            if (encoder.gapWarning != null) {
                notes.add(column, encoder.gapWarning, null);
            }
            boolean mayStay = block.policy.equals("drop") || block.policy.equals("mask")
                    || (block.policy.equals("keep") && encoder instanceof Numeric);
            require(mayStay || gapsOf(encoder, step) == 0, block.isLabel
                    ? "the label is missing. To ignore labels, use recipe.withoutLabels()"
                    : "the value is missing, and the recipe has no fill for it");
        }

        /** The last value that a sequence gives. Rows may leave it out, but must agree unless the last is asked for. */
        private Step oneOf(Block block, List<Step> steps) {
            Step one = new Step(steps.get(0).row, new double[block.width], new boolean[block.encoders.size()]);
            for (int index = 0; index < one.given.length; index++) {
                List<Step> giving = new ArrayList<>();
                for (Step step : steps) {
                    boolean gives = step.given[index];
                    for (int other = 0; block.isLabel && other < one.given.length; other++) {
                        gives &= step.given[other]; // the columns of a label come from one row
                    }
                    if (gives) {
                        giving.add(step);
                    }
                }
                Encoder encoder = block.encoders.get(index);
                Step last = giving.isEmpty() ? steps.get(steps.size() - 1) : giving.get(giving.size() - 1);
                System.arraycopy(last.values, encoder.start, one.values, encoder.start, encoder.width);
                one.given[index] = last.given[index];
                for (Step step : block.per.equals("last") ? Collections.<Step>emptyList() : giving) {
                    for (int at = encoder.start; at < encoder.start + encoder.width; at++) {
                        if (step.values[at] != last.values[at]) {
                            at(step.row, encoder.column);
                            throw refusal("a sequence has one value here, and rows[" + last.row + "] gives it another");
                        }
                    }
                }
            }
            return one;
        }

        private void cutWindows() {
            int horizon = outputs.isEmpty() ? 0 : plan.horizon;
            List<Example> windows = new ArrayList<>();
            for (Example series : examples) {
                List<Step> all = series.steps.get(0);
                int size = onlyLatest && plan.hasText ? Math.max(1, all.size()) : plan.window;
                int last = all.size() - size - horizon;
                if (last < 0) {
                    at(series.row, null);
                    notes.add(null, plan.hasText && all.isEmpty() ? "left out an empty text"
                            : "left out a " + (plan.hasText ? "text" : "series") + " with fewer than the "
                            + (size + horizon) + (plan.hasText ? " tokens" : " rows") + " of a window"
                            + (horizon > 0 ? " and its future. To forecast, use recipe.latestWindow()" : ""),
                            series.name);
                }
                for (int first = onlyLatest ? Math.max(last, 0) : 0; first <= last; first += plan.stride) {
                    Example window = new Example(series.name, all.get(first).row);
                    for (Track track : tracks) {
                        List<Step> steps = new ArrayList<>();
                        for (int at = track.form == Form.STEPS ? first : first + size - 1; at < first + size; at++) {
                            boolean isAhead = track.block.isLabel && horizon > 0;
                            steps.add(isAhead ? joined(track.of(series).subList(at + 1, at + 1 + horizon))
                                    : track.of(series).get(at));
                        }
                        window.steps.add(steps);
                    }
                    windows.add(window);
                }
            }
            examples = windows;
        }

        private static Step joined(List<Step> steps) {
            return new Step(steps.get(0).row,
                    steps.stream().flatMapToDouble(step -> Arrays.stream(step.values)).toArray(), null);
        }

        /** A long table drops the row that lacks a value, and not its sequence. */
        private void dropSteps(Example example) {
            List<Track> stepped = tracks.stream().filter(track -> track.form == Form.STEPS)
                    .collect(Collectors.toList());
            Set<Integer> faulty = new HashSet<>();
            for (Track track : stepped) {
                for (Step step : track.of(example)) {
                    if (track.block.policy.equals("drop") && step.gaps() > 0 && faulty.add(step.row)) {
                        at(step.row, null);
                        notes.add(null, DROPPED + "row", null);
                    }
                }
            }
            stepped.forEach(track -> track.of(example).removeIf(step -> faulty.contains(step.row)));
        }

        private boolean isDropped(Example example) {
            for (Track track : tracks) {
                if (track.of(example).isEmpty()) {
                    return true;
                }
                if (!track.block.isLabel && track.form == Form.STEPS && plan.missing.equals("mask")
                        && track.of(example).stream().allMatch(step -> step.gaps() > 0)) {
                    at(example.row, null);
                    require(plan.window > 0 || plan.time == null || plan.id == null || !plan.id.key.equals("id")
                            || !plan.time.key.equals("step"), "every step lacks a value"); // Python keeps this one
                    notes.add(null, "every step lacks a value, so the recipe dropped the sequence", example.name);
                    return true;
                }
                for (Step step : track.of(example)) {
                    if (track.block.policy.equals("drop") && step.gaps() > 0) {
                        at(step.row, track.block.encoders.stream().filter(one -> gapsOf(one, step) > 0)
                                .findFirst().map(lacking -> lacking.column).orElse(null));
                        String what = plan.window > 0 ? "window" : anchor() == null ? "row" : "sequence";
                        notes.add(column, DROPPED + what, example.name);
                        return true;
                    }
                }
            }
            return false;
        }

        // Arrays

        private void layOut(boolean labelsAreFeatures) {
            // A dense layer takes no mask, so an example that lacks a value in such an input loses its labels.
            boolean[] hidden = new boolean[examples.size()];
            List<Track> hiding = new ArrayList<>();
            for (Track input : inputs) {
                for (int at = 0; input.form == Form.FLAT && plan.missing.equals("mask") && at < hidden.length; at++) {
                    if (input.of(examples.get(at)).get(0).gaps() > 0) {
                        hidden[at] = true;
                        hiding.add(input);
                        at(examples.get(at).row, null);
                        notes.add(null, "a missing feature became 0, and a dense layer takes no mask to show that",
                                null);
                    }
                }
            }
            boolean isApart = outputs.stream().anyMatch(output -> output.block.isText()); // a target has its own length
            boolean isPair = inputs.size() == 1 && outputs.size() == 1 && outputs.get(0).form != Form.FLAT && !isApart;
            inputs.forEach(input -> layOut(input, isPair ? outputs.get(0) : input, null));
            outputs.forEach(output -> layOut(output, output.form == Form.FLAT || isApart ? output : anchor(), hidden));
            for (Track input : labelsAreFeatures ? inputs : Collections.<Track>emptyList()) {
                Track output = new Track(plan.outputs.get(input.index), input.index, null);
                output.array = input.array;
                output.mask = input.mask;
                if (hiding.contains(input)) {
                    double[] shown = new double[hidden.length];
                    Arrays.setAll(shown, at -> hidden[at] ? 0 : 1);
                    output.mask = plan.type.array(shown, shown.length, 1);
                }
                outputs.add(output);
            }
            if (inputs.get(0).block.isBert()) {
                Track segments = new Track(null, 1, null);
                segments.array = inputs.get(0).array.dup().assign(0);
                inputs.add(segments);
            }
        }

        /** The steps of a track and of its partner end together, unless the recipe says that they start so. */
        private void layOut(Track track, Track partner, boolean[] hidden) {
            Block block = track.block;
            boolean isFlat = track.form == Form.FLAT;
            int count = examples.size();
            int width = track.of(examples.get(0)).get(0).values.length;
            int length = block.isBert() ? Math.max(1, ((Text) block.encoders.get(0)).maxLength) : 1;
            for (Example example : examples) {
                length = Math.max(length, Math.max(track.of(example).size(), partner.of(example).size()));
            }
            require((long) count * width * length < Integer.MAX_VALUE, "the examples are too many for one array");
            Type plain = block.isBert() ? Type.int32 : plan.type;
            Type type = block.center != null && plain.isWhole() ? Type.float32 : plain;
            double[] values = new double[count * width * length];
            double[] shown = new double[count * length];
            double[] shownEach = block.isLabel && block.policy.equals("mask") ? new double[values.length] : null;
            boolean differsByOutput = false;
            for (int example = 0; example < count; example++) {
                List<Step> steps = track.of(examples.get(example));
                int time = isFlat || plan.alignLabels.equals("start")
                        ? 0 : Math.max(0, partner.of(examples.get(example)).size() - steps.size());
                for (Step step : steps) {
                    at(step.row, null);
                    int gaps = block.policy.equals("mask") ? step.gaps() : 0;
                    boolean isHidden = hidden != null && hidden[example];
                    shown[example * length + time] = isHidden || (gaps > 0 && (block.isLabel || !isFlat)) ? 0 : 1;
                    differsByOutput |= block.isLabel && !isHidden && 0 < gaps && gaps < width;
                    for (int channel = 0; channel < width; channel++) {
                        int at = plan.channelsLast ? (example * length + time) * width + channel
                                : (example * width + channel) * length + time;
                        boolean isGap = gaps > 0 && Double.isNaN(step.values[channel]);
                        boolean isMasked = isHidden || isGap || (gaps > 0 && !block.isLabel && !isFlat);
                        double value = isGap ? 0 : step.values[channel];
                        if (block.center != null) { // which leaves 0 in masked steps, and for the gaps of features
                            boolean staysZero = isMasked && !(isFlat && block.isLabel);
                            value = staysZero
                                    ? 0 : block.scaled(value, channel, plan.inFloat64 || type == Type.float64);
                        }
                        values[at] = type.narrowed(value);
                        if (shownEach != null && !isMasked) {
                            shownEach[at] = 1;
                        }
                    }
                    time++;
                }
            }
            int[] ofSteps = plan.channelsLast ? new int[] {count, length, width} : new int[] {count, width, length};
            int[] shape = isFlat || block.isBert() ? new int[] {count, width * length} : ofSteps;
            track.array = type.array(values, shape);
            if (differsByOutput) {
                track.mask = plain.array(shownEach, shape);
            } else if (Arrays.stream(shown).anyMatch(flag -> flag == 0)) {
                track.mask = plain.array(shown, count, length);
            }
        }
    }

    /** A network's output, or a mask of the same form. */
    private static final class Grid {
        final boolean hasSteps;
        final int examples;
        final int channels;
        final int steps;
        private final boolean channelsLast;
        private final double[] values;

        Grid(INDArray array, boolean channelsLast) {
            int rank = array.rank();
            require(1 <= rank && rank <= 3, "an output or a mask has the shape " + Arrays.toString(array.shape())
                    + ", and must be of rank 2 or 3");
            this.channelsLast = channelsLast;
            hasSteps = rank == 3;
            examples = rank == 1 ? 1 : Math.toIntExact(array.size(0));
            channels = Math.toIntExact(array.size(hasSteps && !channelsLast ? 1 : rank - 1));
            steps = hasSteps ? Math.toIntExact(array.size(channelsLast ? 1 : 2)) : 1;
            values = array.dup('c').data().asDouble();
        }

        double[] at(int example, int step) {
            double[] found = new double[channels];
            Arrays.setAll(found, channel -> values[example * channels * steps
                    + (channelsLast ? step * channels + channel : channel * steps + step)]);
            return found;
        }

        boolean[][] realSteps(INDArray mask) {
            Grid flags = mask == null || !hasSteps ? null : new Grid(mask, channelsLast);
            if (flags != null
                    && (flags.examples != examples || (flags.hasSteps ? flags.steps : flags.channels) != steps)) {
                throw refusal("the mask has the shape " + Arrays.toString(mask.shape()) + ", for "
                        + examples + " examples of " + steps + " steps");
            }
            boolean[][] real = new boolean[examples][steps];
            for (int example = 0; example < examples; example++) {
                for (int step = 0; step < steps; step++) {
                    real[example][step] = flags == null
                            || (flags.hasSteps ? Arrays.stream(flags.at(example, step)).anyMatch(flag -> flag != 0)
                            : flags.values[example * steps + step] != 0);
                }
            }
            return real;
        }
    }

    // ---- Messages

    private static IllegalArgumentException refusal(String problem) {
        return new IllegalArgumentException(problem);
    }

    private static void require(boolean condition, String problem) {
        if (!condition) {
            throw refusal(problem);
        }
    }

    /** Short, and unable to forge a line of a log. */
    private static String quoted(Object value) {
        String text = String.valueOf(value);
        return "'" + (text.length() > 60 ? text.substring(0, 57) + "..." : text)
                .replaceAll("[\\p{C}\\p{Zl}\\p{Zp}]", "?") + "'";
    }

    private static String described(Object cell) {
        return "the " + (cell instanceof List ? "list" : cell.getClass().getSimpleName()) + " " + quoted(cell);
    }
}
