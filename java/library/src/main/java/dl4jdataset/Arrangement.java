package dl4jdataset;

/** How the steps of sequences lie in an array and in its mask. */
enum Arrangement {
    /** [examples, channels, steps] or, with the channels last, [examples, steps, channels]. */
    SEQUENCE,
    /** Whole ids as [examples, steps], with an input of segments after them, as BertIterator gives. */
    BERT,
    /** [examples, 1, steps, channels], as CnnSentenceDataSetIterator gives. */
    CNN2D;

    int[] shape(int examples, int channels, int steps, boolean channelsLast) {
        switch (this) {
            case BERT: return new int[] {examples, steps};
            case CNN2D: return new int[] {examples, 1, steps, channels};
            default:
                return channelsLast ? new int[] {examples, steps, channels} : new int[] {examples, channels, steps};
        }
    }

    int[] maskShape(int examples, int steps) {
        return this == CNN2D ? new int[] {examples, 1, steps, 1} : new int[] {examples, steps};
    }
}
