package dl4jdataset;

import java.util.List;

/** Keeps a stretch of each sequence: the steps that fit the recipe's max_length. */
final class SequenceCutter {
    private SequenceCutter() {}

    /** A sequence's one label was settled before, from all of its rows. */
    static void cut(RecipeOptions options, List<SlotTrack> tracks, List<EncodedExample> examples) {
        if (options.maxLength == 0) {
            return;
        }
        for (EncodedExample example : examples) {
            for (SlotTrack track : tracks) {
                List<EncodedStep> steps = example.steps(track);
                int kept = Math.min(steps.size(), options.maxLength);
                keep(steps, options.losesStart ? steps.size() - kept : 0, kept);
            }
        }
    }

    private static void keep(List<EncodedStep> steps, int skipped, int kept) {
        steps.subList(skipped + kept, steps.size()).clear();
        steps.subList(0, skipped).clear();
    }
}
