package dl4jdataset;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/** The cells of one slot in all rows of a call, with the steps of those that are whole sequences. */
final class SlotCells {
    final Slot slot;
    /** The cell of the mask in each row, or null. */
    final Object[] masks;
    private final Object[][] cells; // by encoder and row
    private List<?>[][] lists; // the same for steps. A column without any has null, and so has such a slot

    SlotCells(Slot slot, RawRows rows) {
        cells = rows.cells(slot);
        this.slot = slot.hasStepAxis() ? slot.shapedAs(shapeOfTheFirst(cells[0])) : slot;
        masks = slot.maskColumn == null ? null : rows.needed(slot.maskColumn, true);
    }

    private static int[] shapeOfTheFirst(Object[] arrays) {
        return ArrayCell.shapeOf(Arrays.stream(arrays).filter(Objects::nonNull).findFirst().orElse(null));
    }

    /** Splits the cells that are sequences, and keeps at most the last {@code mostSteps} of a text. */
    void findSteps(boolean listsAreSteps, int mostSteps, RowNotes notes) {
        if (!listsAreSteps && !slot.makesSteps) {
            return;
        }
        boolean splitsLists = listsAreSteps && !listsAreChannels();
        boolean hadNoLists = listsAreSteps && slot.isLabel && slot.per == null && slot.form != Slot.Form.FLAT;
        for (int index = 0; index < cells.length; index++) {
            Encoder encoder = slot.encoders.get(index);
            for (int row = 0; row < cells[index].length; row++) {
                notes.at(row, encoder.column);
                Object cell = cells[index][row];
                if (hadNoLists && cell instanceof List && encoder.listMeaning() != Encoder.ListMeaning.VALUE) {
                    throw Refusals.of("it is a list, and training had one label for each sequence");
                }
                List<?> steps = encoder.steps(cell, splitsLists);
                if (steps != null) {
                    keep(index, row, steps.subList(Math.max(0, steps.size() - mostSteps), steps.size()));
                }
            }
        }
    }

    private boolean listsAreChannels() {
        if (!slot.isLabel) {
            return slot.form == Slot.Form.FLAT;
        }
        boolean needsSteps = slot.encoders.stream().anyMatch(one -> one.listMeaning() == Encoder.ListMeaning.STEPS);
        return !needsSteps && slot.per != Slot.LabelsPer.STEP && slot.per != Slot.LabelsPer.LAST;
    }

    private void keep(int encoder, int row, List<?> steps) {
        if (lists == null) {
            lists = new List<?>[cells.length][];
        }
        if (lists[encoder] == null) {
            lists[encoder] = new List<?>[cells[encoder].length];
        }
        lists[encoder][row] = Arrays.asList(steps.toArray());
    }

    boolean haveSteps() {
        return lists != null;
    }

    /** The steps of an encoder's cell: 0 for a missing one, or -1 if the column has single values. */
    int length(int encoder, int row) {
        if (lists == null || lists[encoder] == null) {
            return -1;
        }
        List<?> steps = lists[encoder][row];
        Refusals.require(steps != null || cells[encoder][row] == null, "other rows have a list of steps here");
        return steps == null ? 0 : steps.size();
    }

    /** The cell of each encoder at a step of a row. Beside lists of steps, a single value repeats at every step. */
    Object[] at(int row, int step) {
        Object[] found = new Object[cells.length];
        for (int index = 0; index < found.length; index++) {
            if (lists == null || lists[index] == null) {
                found[index] = cells[index][row];
            } else if (slot.makesSteps) {
                found[index] = lists[index][row].get(step);
            } else {
                found[index] = CellValues.unwrapped(lists[index][row].get(step));
            }
        }
        return found;
    }
}
