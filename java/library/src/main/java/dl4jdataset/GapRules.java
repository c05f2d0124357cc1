package dl4jdataset;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Applies the slots' policies for missing values: it refuses, warns, and leaves out steps and examples. */
final class GapRules {
    static final String DROPPED = "a value is missing, so the recipe dropped the ";

    private final RecipeOptions options;
    private final List<SlotTrack> tracks;
    private final RowNotes notes;
    private boolean foundGaps;

    GapRules(RecipeOptions options, List<SlotTrack> tracks, RowNotes notes) {
        this.options = options;
        this.tracks = tracks;
        this.notes = notes;
    }

    /** Whether a track has no value at all, as in rows to predict that keep the columns of the labels. */
    static boolean isEmpty(SlotTrack track, List<EncodedExample> examples) {
        for (EncodedExample example : examples) {
            for (EncodedStep step : example.steps(track)) {
                for (int index = 0; index < step.given.length; index++) {
                    Encoder encoder = track.slot.encoders.get(index);
                    boolean hasSome = encoder.holdsQuantities() && track.slot.gapsOf(index, step) < encoder.width();
                    if (step.given[index] || hasSome) {
                        return false;
                    }
                }
            }
        }
        return true;
    }

    /** Gives a sequence its one row where a track has no steps, and refuses the gaps that may not stay. */
    void settle(List<EncodedExample> examples) {
        for (SlotTrack track : tracks) {
            for (EncodedExample example : examples) {
                List<EncodedStep> steps = example.steps(track);
                if (options.window == 0 && !track.hasSteps() && steps.size() > 1) {
                    EncodedStep one = oneOf(track.slot, steps);
                    steps.clear();
                    steps.add(one);
                }
                if (track.slot.shape != null && !track.slot.waits) {
                    steps.replaceAll(step -> masked(track.slot, step));
                }
                for (EncodedStep step : steps) {
                    settle(track.slot, step);
                }
            }
        }
    }

    /** An array without the gaps that its own mask hides, or that a mask of its steps can hide. */
    private EncodedStep masked(Slot slot, EncodedStep array) {
        foundGaps |= array.gaps > 0;
        if (masksSteps(slot)) {
            return array.withGapsHiddenBy(GivenMask.hidingGaps(array, slot, options.channelsLast));
        }
        boolean mayHide = array.mask != null && array.gaps > 0 && slot.policy != GapPolicy.KEEP;
        return mayHide ? array.withGapsHiddenBy(array.mask) : array;
    }

    private static boolean masksSteps(Slot slot) {
        return slot.policy == GapPolicy.MASK && !slot.isLabel && slot.hasStepAxis();
    }

    private void settle(Slot slot, EncodedStep step) {
        foundGaps |= step.gaps > 0;
        for (int index = 0; index < step.given.length; index++) {
            if (step.given[index]) {
                continue;
            }
            Encoder encoder = slot.encoders.get(index);
            notes.at(step.row, encoder.column);
            if (encoder.gapWarning() != null) {
                notes.warn(encoder.column, encoder.gapWarning(), null);
            }
            boolean mayStay = slot.policy == GapPolicy.DROP
                    || (slot.policy == GapPolicy.MASK && encoder.canBeMasked())
                    || (slot.policy == GapPolicy.KEEP && encoder.holdsQuantities());
            Refusals.require(mayStay || slot.gapsOf(index, step) == 0, slot.isLabel
                    ? "the label is missing. To ignore labels, use recipe.withoutLabels()"
                    : "the value is missing, and the recipe has no fill for it");
        }
    }

    /** The last value that a sequence gives. Rows may leave it out, but must agree unless the last is asked for. */
    EncodedStep oneOf(Slot slot, List<EncodedStep> steps) {
        double[] values = new double[slot.width];
        boolean[] given = new boolean[slot.encoders.size()];
        for (int index = 0; index < given.length; index++) {
            List<EncodedStep> giving = new ArrayList<>();
            for (EncodedStep step : steps) {
                if (slot.isLabel ? step.isAllGiven() : step.given[index]) { // the columns of a label come from one row
                    giving.add(step);
                }
            }
            EncodedStep last = giving.isEmpty() ? steps.get(steps.size() - 1) : giving.get(giving.size() - 1);
            int start = slot.start(index);
            System.arraycopy(last.values, start, values, start, slot.start(index + 1) - start);
            given[index] = last.given[index];
            if (slot.per != Slot.LabelsPer.LAST) {
                requireSame(slot, index, giving, last);
            }
        }
        return new EncodedStep(steps.get(0).row, values, given);
    }

    private void requireSame(Slot slot, int encoder, List<EncodedStep> steps, EncodedStep last) {
        for (EncodedStep step : steps) {
            for (int at = slot.start(encoder); at < slot.start(encoder + 1); at++) {
                if (step.values[at] != last.values[at]) {
                    notes.at(step.row, slot.encoders.get(encoder).column);
                    throw Refusals.of("a sequence has one value here, and rows[" + last.row + "] gives it another");
                }
            }
        }
    }

    /** A long table drops the row that lacks a value, and not its sequence. */
    void dropSteps(EncodedExample series) {
        if (!foundGaps) {
            return;
        }
        List<SlotTrack> stepped = tracks.stream().filter(SlotTrack::hasSteps).collect(Collectors.toList());
        Set<Integer> faulty = new HashSet<>();
        for (SlotTrack track : stepped) {
            for (EncodedStep step : series.steps(track)) {
                if (track.slot.policy == GapPolicy.DROP && step.gaps > 0 && faulty.add(step.row)) {
                    notes.at(step.row, null);
                    notes.warn(null, DROPPED + "row", null);
                }
            }
        }
        stepped.forEach(track -> series.steps(track).removeIf(step -> faulty.contains(step.row)));
    }

    /** Leaves out the examples that gaps spoil, and warns of those whose labels they hide. */
    void dropExamples(List<EncodedExample> examples) {
        if (!foundGaps) {
            return;
        }
        examples.removeIf(this::isDropped);
        for (SlotTrack track : tracks) {
            for (EncodedExample example : examples) {
                if (hidesLabels(track, example)) {
                    notes.at(example.row, null);
                    notes.warn(null, "a missing feature became 0, and a dense layer takes no mask to show that", null);
                }
            }
        }
    }

    /** A dense layer takes no mask, so an example that lacks a value in such an input loses its labels. */
    static boolean hidesLabels(SlotTrack track, EncodedExample example) {
        return track.slot.policy == GapPolicy.MASK && !track.slot.isLabel && track.form == Slot.Form.FLAT
                && example.gaps(track, 0) > 0;
    }

    private boolean isDropped(EncodedExample example) {
        for (SlotTrack track : tracks) {
            if (example.length(track) == 0 || isWhollyMasked(track, example) || hasGapToDrop(track, example)) {
                return true;
            }
        }
        return false;
    }

    private boolean isWhollyMasked(SlotTrack track, EncodedExample example) {
        if (!lacksEveryStep(track, example)) {
            return false;
        }
        notes.at(example.row, null);
        notes.warn(null, "every step lacks a value, so the recipe dropped the sequence", example.name);
        return true;
    }

    private static boolean lacksEveryStep(SlotTrack track, EncodedExample example) {
        if (masksSteps(track.slot)) {
            EncodedStep array = example.steps(track).get(0);
            return !array.isAllGiven() && array.mask.hidesAll();
        }
        if (track.slot.isLabel || !track.hasSteps() || track.slot.policy != GapPolicy.MASK) {
            return false;
        }
        for (int time = 0; time < example.length(track); time++) {
            if (example.gaps(track, time) == 0) {
                return false;
            }
        }
        return true;
    }

    private boolean hasGapToDrop(SlotTrack track, EncodedExample example) {
        if (track.slot.policy != GapPolicy.DROP) {
            return false;
        }
        for (int time = 0; time < example.length(track); time++) {
            for (int offset : track.slot.offsets) {
                EncodedStep step = example.step(track, time, offset);
                if (step.gaps > 0) {
                    notes.at(step.row, null);
                    notes.warn(firstLacking(track.slot, step), DROPPED + kindOfExample(), example.name);
                    return true;
                }
            }
        }
        return false;
    }

    /** The first column that lacks a value, in a step that has gaps. */
    static SourceColumn firstLacking(Slot slot, EncodedStep step) {
        int index = 0;
        while (slot.gapsOf(index, step) == 0) {
            index++;
        }
        return slot.encoders.get(index).column;
    }

    private String kindOfExample() {
        if (options.window > 0) {
            return "window";
        }
        return SlotTrack.anchorOf(tracks) == null ? "row" : "sequence";
    }
}
