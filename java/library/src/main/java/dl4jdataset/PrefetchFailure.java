package dl4jdataset;

import java.lang.reflect.Proxy;
import java.util.function.Function;
import java.util.function.Supplier;
import org.nd4j.linalg.api.ndarray.INDArray;

/**
 * Carries a failure from DL4J's prefetch thread to the thread that trains.
 *
 * <p>If an iterator throws on the prefetch thread, {@code fit} can wait for the next batch for ever. So there the
 * failure becomes a last batch, whose arrays throw it when they are used. DL4J's adapters keep the arrays of a batch,
 * and nothing else of it.
 */
final class PrefetchFailure {
    private PrefetchFailure() {}

    /** The batch that {@code next} gives. If that fails, the epoch ends. */
    static <T> T guard(Epochs epochs, Supplier<T> next, Function<INDArray, T> batchOf) {
        try {
            return next.get();
        } catch (RuntimeException | Error failure) {
            epochs.abandon();
            if (!Thread.currentThread().getClass().getName().endsWith("Iterator$AsyncPrefetchThread")) {
                throw failure;
            }
            return batchOf.apply(throwing(failure));
        }
    }

    private static INDArray throwing(Throwable failure) {
        Thread prefetcher = Thread.currentThread();
        return (INDArray) Proxy.newProxyInstance(INDArray.class.getClassLoader(), new Class<?>[] {INDArray.class},
                (array, method, arguments) -> {
                    // That thread moves every array to the device, unless it is empty.
                    if (Thread.currentThread() == prefetcher && "isEmpty".equals(method.getName())) {
                        return true;
                    }
                    throw failure;
                });
    }
}
