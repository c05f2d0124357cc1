package dl4jdataset;

/** What the calls on a {@link Batches} asked for. */
final class BatchSettings {
    static final BatchSettings AS_STORED = new BatchSettings(null, null, false);

    final Long seed; // null keeps the order
    final Integer size; // null leaves it to the source
    final boolean byLength;

    BatchSettings(Long seed, Integer size, boolean byLength) {
        this.seed = seed;
        this.size = size;
        this.byLength = byLength;
    }

    /** Whether examples leave the batches that they were stored in. */
    boolean regroups() {
        return seed != null || size != null || byLength;
    }

    static void checkSize(int examples) {
        if (examples < 1) {
            throw new IllegalArgumentException("a batch needs at least 1 example, not " + examples);
        }
    }
}
