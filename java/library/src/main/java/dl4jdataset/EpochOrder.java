package dl4jdataset;

import java.util.Arrays;
import java.util.Random;

/** The order of the examples in an epoch. It draws from java.util.Random, whose numbers are the same on every JVM. */
final class EpochOrder {
    private EpochOrder() {}

    static int[] shuffled(int count, Random random) {
        int[] order = inOrder(count);
        for (int last = count - 1; last > 0; last--) {
            int drawn = random.nextInt(last + 1);
            int example = order[drawn];
            order[drawn] = order[last];
            order[last] = example;
        }
        return order;
    }

    /** The shortest first. */
    static int[] byLength(int[] lengths) {
        int[] order = inOrder(lengths.length);
        sortByLength(order, 0, order.length, lengths);
        return order;
    }

    /**
     * Sorts random pools of examples by length, and then shuffles the full batches. Sorting all of them as one pool
     * would give nearly the same batches in each epoch.
     */
    static int[] shuffledByLength(int[] lengths, int batchSize, Random random) {
        int[] pooled = shuffled(lengths.length, random);
        int batches = pooled.length / batchSize;
        long pool = batchSize * (long) Math.ceil(2 * Math.sqrt(batches + 1));
        for (long start = 0; start < pooled.length; start += pool) {
            sortByLength(pooled, (int) start, (int) Math.min(start + pool, pooled.length), lengths);
        }
        int[] order = pooled.clone(); // the remainder stays last
        int[] turns = shuffled(batches, random);
        for (int turn = 0; turn < batches; turn++) {
            System.arraycopy(pooled, turns[turn] * batchSize, order, turn * batchSize, batchSize);
        }
        return order;
    }

    /** So many examples of an order, in which null stands for their own. */
    static int[] stretch(int[] order, int start, int count) {
        int[] examples = new int[count];
        Arrays.setAll(examples, at -> order == null ? start + at : order[start + at]);
        return examples;
    }

    /** Examples of equal length keep their order. */
    private static void sortByLength(int[] order, int start, int stop, int[] lengths) {
        int[] examples = Arrays.copyOfRange(order, start, stop);
        long[] keys = new long[examples.length];
        Arrays.setAll(keys, place -> (long) lengths[examples[place]] << Integer.SIZE | place);
        Arrays.sort(keys);
        for (int at = 0; at < keys.length; at++) {
            order[start + at] = examples[(int) keys[at]];
        }
    }

    static int[] inOrder(int count) {
        return stretch(null, 0, count);
    }
}
