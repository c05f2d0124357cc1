package dl4jdataset;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Makes an example of each row, whose cells may hold the steps of a sequence. */
final class RowGrouper {
    final List<SlotTrack> tracks = new ArrayList<>();
    private final RecipeOptions options;
    private final List<SlotCells> cells;
    private final RowNotes notes;

    RowGrouper(RecipeOptions options, List<SlotCells> cells, RowNotes notes) {
        this.options = options;
        this.cells = cells;
        this.notes = notes;
        for (SlotCells own : cells) {
            Slot.Form form = Slot.Form.FLAT;
            if (!own.slot.isLabel && own.haveSteps()) {
                form = Slot.Form.STEPS;
            } else if (own.slot.isLabel && SlotTrack.anchorOf(tracks) != null) {
                form = own.slot.form;
            }
            tracks.add(new SlotTrack(own.slot, tracks.size(), form));
        }
    }

    List<EncodedExample> examples(RawRows rows) {
        SourceColumn naming = options.id == null ? options.metadata : options.id;
        Object[] names = null;
        if (naming != null) {
            boolean hasWords = tracks.stream().anyMatch(track -> track.slot.encoders.get(0).words() != null);
            names = naming == options.id && !hasWords ? rows.needed(naming, true) : rows.cells(naming, true);
        }
        List<EncodedExample> examples = new ArrayList<>(rows.size());
        int[] lengths = new int[tracks.size()];
        Object[] masks = options.attentionMask == null ? null : rows.cells(options.attentionMask, true);
        for (int row = 0; row < rows.size(); row++) {
            if (!findLengths(row, lengths)) {
                continue;
            }
            boolean[] shown = masks == null ? null : shownSteps(masks[row], row, lengths);
            if (shown != null && IntStream.range(0, shown.length).noneMatch(time -> shown[time])) {
                dropEmptyRow();
                continue;
            }
            notes.at(row, naming);
            String name = names == null ? null : naming.name(names[row]);
            Refusals.require(names == null || name != null, "the value is missing, and every example needs its own");
            List<List<EncodedStep>> steps = new ArrayList<>(tracks.size());
            for (SlotTrack track : tracks) {
                steps.add(encode(track, row, lengths[track.index], shown));
            }
            examples.add(new EncodedExample(name, row, steps));
        }
        return examples;
    }

    /** The flags of a row's attention mask, which must be as long as its lists. */
    private boolean[] shownSteps(Object mask, int row, int[] lengths) {
        notes.at(row, options.attentionMask);
        List<?> flags = RecipeSettings.as(List.class, mask, "a mask");
        for (SlotTrack track : tracks) {
            if (cells.get(track.index).haveSteps() && lengths[track.index] != flags.size()) {
                throw Refusals.of("the list has " + flags.size() + " steps, and another has " + lengths[track.index]);
            }
        }
        boolean[] shown = new boolean[flags.size()];
        for (int time = 0; time < shown.length; time++) {
            double flag = options.attentionMask.number(flags.get(time));
            Refusals.require(flag == 0 || flag == 1, "a mask holds only 0 and 1");
            shown[time] = flag == 1;
        }
        return shown;
    }

    private void dropEmptyRow() {
        Refusals.require(options.missing == GapPolicy.DROP, "there are no steps");
        notes.warn(null, "dropped a row with no steps", null);
    }

    private List<EncodedStep> encode(SlotTrack track, int row, int length, boolean[] shown) {
        boolean isMasked = shown != null && (track.hasSteps() || cells.get(track.index).haveSteps());
        List<EncodedStep> steps = new ArrayList<>(length);
        EncodedStep step = null;
        for (int time = 0; time < length; time++) {
            if (isMasked && !shown[time]) {
                continue;
            }
            step = track.slot.encode(row, cells.get(track.index).at(row, time), step, notes);
            steps.add(step);
        }
        Object[] masks = cells.get(track.index).masks;
        if (masks != null) {
            notes.at(row, track.slot.maskColumn);
            steps.set(0, step.with(new GivenMask(masks[row], track.slot, options.channelsLast)));
        }
        return steps;
    }

    /** Finds the steps of each track in this row. It is false if the row is dropped for having none. */
    private boolean findLengths(int row, int[] lengths) {
        Arrays.fill(lengths, 0);
        for (SlotTrack track : tracks) {
            SlotCells own = cells.get(track.index);
            if (track.slot.makesSteps) {
                lengths[track.index] = own.length(0, row);
            } else if (!own.haveSteps()) {
                lengths[track.index] = track.hasSteps() ? lengths[SlotTrack.anchorOf(tracks).index] : 1;
            } else {
                boolean isFree = track.slot.isLabel && options.alignLabels != null;
                int expected = isFree ? 0 : lengths[SlotTrack.anchorOf(tracks).index];
                lengths[track.index] = lengthOfLists(own, row, expected);
                if (lengths[track.index] == 0) {
                    return false;
                }
            }
        }
        return true;
    }

    /** The one length of a slot's lists, or 0 if the row is dropped. {@code expected} is 0 if any length will do. */
    private int lengthOfLists(SlotCells own, int row, int expected) {
        int length = expected;
        for (int index = 0; index < own.slot.encoders.size(); index++) {
            notes.at(row, own.slot.encoders.get(index).column);
            int size = own.length(index, row);
            if (size == 0) {
                dropEmptyRow();
                return 0;
            }
            if (size > 0 && length > 0 && size != length) {
                throw Refusals.of("the list has " + size + " steps, and another has " + length);
            }
            length = Math.max(length, size);
        }
        return length;
    }
}
