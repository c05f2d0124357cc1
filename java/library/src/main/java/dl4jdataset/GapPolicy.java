package dl4jdataset;

/** What becomes of a missing value that no encoder fills. */
enum GapPolicy {
    /** The row is refused. */
    ERROR,
    /** The row, or the example that holds it, is left out. */
    DROP,
    /** The value becomes 0, and a mask hides it. */
    MASK,
    /** A number stays NaN. */
    KEEP
}
