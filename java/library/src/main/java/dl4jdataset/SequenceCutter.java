package dl4jdataset;

import java.util.List;

/** Chooses among the steps of whole sequences: the next one as each step's label, and those that fit max_length. */
final class SequenceCutter {
    private SequenceCutter() {}

    /** Each step gets the label of the step after it. The last step stays, with its label masked. */
    static void labelWithNext(List<SlotTrack> outputs, List<EncodedExample> examples, RowNotes notes) {
        if (outputs.isEmpty()) {
            return;
        }
        examples.removeIf(example -> hasNoNext(outputs.get(0), example, notes));
        for (EncodedExample example : examples) {
            for (SlotTrack output : outputs) {
                List<EncodedStep> steps = example.steps(output);
                steps.add(EncodedStep.hidden(steps.remove(0).row));
            }
        }
    }

    private static boolean hasNoNext(SlotTrack output, EncodedExample example, RowNotes notes) {
        if (example.length(output) == 1) {
            notes.at(example.row, null);
            notes.warn(null, "left out a sequence of one step, which nothing follows. "
                    + "To predict from it, use recipe.withoutLabels()", example.name);
        }
        return example.length(output) < 2;
    }

    /** A sequence's one label was settled before, from all of its rows. {@code most} is 0 for any length. */
    static void cut(int most, boolean losesStart, List<SlotTrack> tracks, List<EncodedExample> examples) {
        if (most == 0) {
            return;
        }
        for (EncodedExample example : examples) {
            for (SlotTrack track : tracks) {
                List<EncodedStep> steps = example.steps(track);
                int extra = Math.max(0, steps.size() - most);
                int first = losesStart ? 0 : steps.size() - extra;
                steps.subList(first, first + extra).clear();
            }
        }
    }
}
