package dl4jdataset;

import java.util.List;

/** A slot in one call, with the form that the rows of this call give it. */
final class SlotTrack {
    final Slot slot;
    /** Among the tracks of the call: the inputs, and then the outputs. */
    final int index;
    final Slot.Form form;

    SlotTrack(Slot slot, int index, Slot.Form form) {
        this.slot = slot;
        this.index = index;
        this.form = form;
    }

    boolean hasSteps() {
        return form == Slot.Form.STEPS;
    }

    /** The first input with steps, whose length the others follow; or null. */
    static SlotTrack anchorOf(List<SlotTrack> tracks) {
        for (SlotTrack track : tracks) {
            if (!track.slot.isLabel && track.hasSteps()) {
                return track;
            }
        }
        return null;
    }
}
