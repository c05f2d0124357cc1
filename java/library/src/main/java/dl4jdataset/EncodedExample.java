package dl4jdataset;

import java.util.List;

/** A row, a sequence, or a window. A window only points into the steps of its series. */
final class EncodedExample {
    /** Its id or its metadata, or null. */
    final String name;
    /** The first of its rows. */
    final int row;
    private final List<List<EncodedStep>> steps; // of each track
    private final int first;
    private final int size; // of a window, and otherwise 0

    EncodedExample(String name, int row, List<List<EncodedStep>> steps) {
        this(name, row, steps, 0, 0);
    }

    private EncodedExample(String name, int row, List<List<EncodedStep>> steps, int first, int size) {
        this.name = name;
        this.row = row;
        this.steps = steps;
        this.first = first;
        this.size = size;
    }

    EncodedExample window(int start, int length) {
        return new EncodedExample(name, steps.get(0).get(start).row, steps, start, length);
    }

    /** All steps of the row or the series, which the rules for gaps may change before windows are cut. */
    List<EncodedStep> steps(SlotTrack track) {
        return steps.get(track.index);
    }

    /** The steps that it has in a track's array. */
    int length(SlotTrack track) {
        if (size == 0) {
            return steps(track).size();
        }
        return track.hasSteps() ? size : 1;
    }

    /** What lies at a step of a track's array, for one of the slot's offsets. */
    EncodedStep step(SlotTrack track, int time, int offset) {
        int own = size == 0 || track.hasSteps() ? time : size - 1;
        return steps(track).get(first + own + offset);
    }

    /** The count of missing values at a step of a track's array. */
    int gaps(SlotTrack track, int time) {
        int count = 0;
        for (int offset : track.slot.offsets) {
            count += step(track, time, offset).gaps;
        }
        return count;
    }
}
