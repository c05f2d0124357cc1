package dl4jdataset;

import java.util.List;
import org.nd4j.linalg.dataset.MultiDataSet;

/** Examples, numbered from 0, that can be made into batches in any order. Threads may share a source. */
interface ExampleSource {
    int count();

    int inputs();

    int outputs();

    /** The channels of one array. The inputs are counted first, and then the outputs. */
    int channels(int array);

    /** Null if there are none. */
    List<String> labelNames();

    /** The size of a batch, unless the user gives one. */
    int batchSize();

    /** Throws an IllegalStateException unless any examples can share a batch. */
    default void checkMergeable() {}

    /** The steps of each example without its padding. They are all alike if there are no sequences. */
    int[] lengths();

    /**
     * Starts a pass over the examples in this order, or in their own if it is null. With {@code trims}, even sequences
     * that were all padded to one length are cut to the longest of their batch.
     */
    Pass read(int[] order, boolean trims);

    /** One pass over the examples. The caller never asks for more than are left. */
    interface Pass {
        MultiDataSet next(int count);

        /** The next batch as the source itself has it, in a pass that keeps the order. */
        MultiDataSet nextAsStored();
    }
}
