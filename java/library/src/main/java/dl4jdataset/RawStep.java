package dl4jdataset;

/** One step of a series before it is encoded: a row, several that were merged, or one that the rows lack. */
final class RawStep {
    /** The row that a message about it names. */
    final int row;
    final StepTime time;
    /** By track and encoder. */
    final Object[][] cells;

    RawStep(int row, StepTime time, Object[][] cells) {
        this.row = row;
        this.time = time;
        this.cells = cells;
    }
}
