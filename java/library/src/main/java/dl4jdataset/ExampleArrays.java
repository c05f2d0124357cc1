package dl4jdataset;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.MultiDataSet;

/** The arrays and masks of some examples, for all inputs and outputs. */
final class ExampleArrays {
    private final List<INDArray> features = new ArrayList<>();
    private final List<INDArray> featuresMasks = new ArrayList<>();
    private final List<INDArray> labels = new ArrayList<>();
    private final List<INDArray> labelsMasks = new ArrayList<>();
    private final RecipePlan plan;
    private final RecipeOptions options;
    private final List<EncodedExample> examples;
    private final SeriesScale.Scale[] scales; // of each example, with nulls where the recipe has no scale_by

    ExampleArrays(RecipePlan plan, List<SlotTrack> tracks, List<EncodedExample> examples, boolean repeatsFeatures) {
        this.plan = plan;
        this.options = plan.options;
        this.examples = examples;
        scales = new SeriesScale.Scale[examples.size()];
        if (plan.seriesScale != null) {
            Arrays.setAll(scales, example -> plan.seriesScale.ofWindow(examples.get(example), tracks));
        }
        List<SlotTrack> inputs = tracks.subList(0, plan.inputs.size());
        List<SlotTrack> outputs = tracks.subList(inputs.size(), tracks.size());
        // A text to predict has a length of its own.
        boolean isApart = outputs.stream().anyMatch(output -> output.slot.makesSteps);
        boolean isPair = inputs.size() == 1 && outputs.size() == 1 && outputs.get(0).form != Slot.Form.FLAT && !isApart;
        List<SlotArray> arrays = new ArrayList<>();
        for (SlotTrack input : inputs) {
            SlotArray made = new SlotArray(plan, input, isPair ? outputs.get(0) : input, examples, scales, null);
            arrays.add(made);
            features.add(made.array());
            featuresMasks.add(made.mask());
        }
        for (SlotTrack output : outputs) {
            SlotTrack partner = output.form == Slot.Form.FLAT || isApart ? output : SlotTrack.anchorOf(inputs);
            SlotArray made = new SlotArray(plan, output, partner, examples, scales, hiddenBy(inputs));
            arrays.add(made);
            labels.add(made.array());
            labelsMasks.add(made.mask());
        }
        cutWholeArrays(arrays);
        if (repeatsFeatures) {
            repeatFeatures(inputs);
        }
        if (outputs.isEmpty() && plan.words != null && plan.words.hasPieces()) {
            markFirstPieces(plan.words.trackAmong(inputs));
        }
        if (inputs.get(0).slot.arrangement == Arrangement.BERT) {
            features.add(features.get(0).dup().assign(0)); // the segments
            featuresMasks.add(null);
        }
    }

    /** Sequences of rows or of lists are cut before they are padded. */
    private void cutWholeArrays(List<SlotArray> arrays) {
        if (options.maxLength > 0 && !options.groupsRows()) {
            ArrayCutter cutter = new ArrayCutter(options, arrays, features.size());
            cutter.cut(0, features, featuresMasks);
            cutter.cut(features.size(), labels, labelsMasks);
        }
    }

    /** Words without labels get labels that only mark their first pieces, since decode needs that mask. */
    private void markFirstPieces(SlotTrack text) {
        int length = examples.stream().mapToInt(example -> example.length(text)).max().orElse(1);
        double[] marks = new double[Slot.sizeOf(examples.size(), length)];
        for (int example = 0; example < examples.size(); example++) {
            List<EncodedStep> steps = examples.get(example).steps(text);
            for (int time = 0; time < steps.size(); time++) {
                marks[example * length + time] = steps.get(time).isMarked ? 1 : 0;
            }
        }
        int[] shape = Arrangement.SEQUENCE.shape(examples.size(), 1, length, options.channelsLast);
        labels.add(options.type.array(marks, shape));
        boolean hidesAny = Arrays.stream(marks).anyMatch(mark -> mark == 0);
        labelsMasks.add(hidesAny ? options.type.array(marks, examples.size(), length) : null);
    }

    /** For each example, whether a gap in one of these inputs hides its labels; or null if that is so for none. */
    private boolean[] hiddenBy(List<SlotTrack> inputs) {
        boolean[] hidden = null;
        for (SlotTrack input : inputs) {
            for (int example = 0; example < examples.size(); example++) {
                if (GapRules.hidesLabels(input, examples.get(example))) {
                    hidden = hidden == null ? new boolean[examples.size()] : hidden;
                    hidden[example] = true;
                }
            }
        }
        return hidden;
    }

    private void repeatFeatures(List<SlotTrack> inputs) {
        boolean[] hidden = hiddenBy(inputs);
        for (SlotTrack input : inputs) {
            labels.add(features.get(input.index));
            if (hiddenBy(Collections.singletonList(input)) == null) {
                labelsMasks.add(featuresMasks.get(input.index));
            } else {
                double[] shown = new double[hidden.length];
                Arrays.setAll(shown, example -> hidden[example] ? 0 : 1);
                labelsMasks.add(options.type.array(shown, shown.length, 1));
            }
        }
    }

    DataSet dataSet(List<String> labelNames) {
        boolean hasLabels = !labels.isEmpty();
        DataSet data = new DataSet(features.get(0), hasLabels ? labels.get(0) : null,
                featuresMasks.get(0), hasLabels ? labelsMasks.get(0) : null);
        if (!labelNames.isEmpty()) {
            data.setLabelNames(new ArrayList<>(labelNames));
        }
        data.setExampleMetaData(names());
        return data;
    }

    MultiDataSet multiDataSet() {
        MultiDataSet data = new MultiDataSet(features(), orNull(labels), orNull(featuresMasks), orNull(labelsMasks));
        data.setExampleMetaData(names());
        return data;
    }

    INDArray[] features() {
        return orNull(features);
    }

    private static INDArray[] orNull(List<INDArray> arrays) {
        return arrays.stream().allMatch(Objects::isNull) ? null : arrays.toArray(new INDArray[0]);
    }

    /** The id or the metadata of each example, or null. */
    private List<String> names() {
        ExampleNames names = new ExampleNames();
        for (int index = 0; index < scales.length; index++) {
            names.add(examples.get(index).name, scales[index], examples.get(index).timesAhead(plan));
        }
        return names.get(0) == null ? null : names;
    }
}
