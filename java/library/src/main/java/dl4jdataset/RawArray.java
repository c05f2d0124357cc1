package dl4jdataset;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.nd4j.linalg.api.concurrency.AffinityManager;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/**
 * An array on the Java heap, with its elements big-endian as in a file. Axis 0 is the example.
 *
 * <p>Batches are put together from these, since each call to ND4J costs more than copying a small example.
 */
final class RawArray {
    static final int MOST_BYTES = Integer.MAX_VALUE - 8;

    final StoredType type;
    final int[] shape;
    private final int[] strides; // in elements, and 0 along an axis that repeats one value
    private final byte[] bytes;
    private final boolean isInCOrder;

    RawArray(StoredType type, int[] shape, int[] strides, byte[] bytes) {
        this.type = type;
        this.shape = shape;
        this.strides = strides;
        this.bytes = bytes;
        isInCOrder = hasStrides(stridesOf(shape, 'c'));
    }

    static RawArray zeros(StoredType type, int[] shape) {
        return new RawArray(type, shape, stridesOf(shape, 'c'), allocate(type, shape));
    }

    static RawArray ones(StoredType type, int[] shape) {
        return new RawArray(type, shape, new int[shape.length], type.one());
    }

    static byte[] allocate(StoredType type, int[] shape) {
        double size = type.width;
        for (int extent : shape) {
            size *= extent;
        }
        if (size > MOST_BYTES) {
            throw new IllegalStateException("a batch of shape " + Arrays.toString(shape)
                    + " takes more than the limit of 2 GiB. Ask for a smaller batchSize");
        }
        return new byte[(int) size];
    }

    private static int[] stridesOf(int[] shape, char order) {
        int[] strides = new int[shape.length];
        int stride = 1;
        for (int turn = 0; turn < shape.length; turn++) {
            int axis = order == 'c' ? shape.length - 1 - turn : turn;
            strides[axis] = stride;
            stride *= shape[axis];
        }
        return strides;
    }

    private boolean hasStrides(int[] expected) {
        for (int axis = 0; axis < shape.length; axis++) {
            if (shape[axis] > 1 && strides[axis] != expected[axis]) {
                return false;
            }
        }
        return true;
    }

    /** A view in a shape that differs only by axes of extent 1. */
    RawArray reshaped(int[] to) {
        int[] moved = new int[to.length];
        int from = 0;
        for (int axis = 0; axis < to.length; axis++) {
            if (to[axis] != 1) {
                while (shape[from] == 1) {
                    from++;
                }
                moved[axis] = strides[from++];
            }
        }
        return new RawArray(type, to, moved, bytes);
    }

    /** A view that repeats the axes of extent 1 until it has this shape. */
    RawArray broadcast(int[] to) {
        int[] repeating = new int[to.length];
        Arrays.setAll(repeating, axis -> shape[axis] == 1 ? 0 : strides[axis]);
        return new RawArray(type, to, repeating, bytes);
    }

    RawArray widened(StoredType to) {
        if (to == type) {
            return this;
        }
        ByteBuffer narrow = ByteBuffer.wrap(bytes);
        ByteBuffer wide = ByteBuffer.wrap(allocate(to, new int[] {bytes.length / type.width}));
        for (int index = 0; wide.hasRemaining(); index++) {
            to.put(wide, type.get(narrow, index));
        }
        return new RawArray(to, shape, strides, wide.array());
    }

    /** For each example, the steps up to the last at which a value is not 0. */
    int[] usedSteps(int stepAxis) {
        ByteBuffer elements = ByteBuffer.wrap(bytes);
        int[] used = new int[shape[0]];
        for (int row = 0; row < used.length; row++) {
            int steps = shape[stepAxis];
            while (steps > 0 && isZero(elements, row * strides[0] + (steps - 1) * strides[stepAxis], 1, stepAxis)) {
                steps--;
            }
            used[row] = steps;
        }
        return used;
    }

    private boolean isZero(ByteBuffer elements, int start, int axis, int fixedAxis) {
        if (axis == shape.length) {
            return type.get(elements, start) == 0;
        }
        for (int index = 0; index < (axis == fixedAxis ? 1 : shape[axis]); index++) {
            if (!isZero(elements, start + index * strides[axis], axis + 1, fixedAxis)) {
                return false;
            }
        }
        return true;
    }

    /** Copies an example into an array in C order, of the same type and rank, as far as both reach. */
    void copyExample(int row, RawArray to, int toRow) {
        int size = to.strides[0];
        if (isInCOrder && hasExamplesLike(to)) {
            System.arraycopy(bytes, row * size * type.width, to.bytes, toRow * size * type.width, size * type.width);
        } else {
            copy(row * strides[0], to, toRow * size, 1);
        }
    }

    private boolean hasExamplesLike(RawArray other) {
        for (int axis = 1; axis < shape.length; axis++) {
            if (shape[axis] != other.shape[axis]) {
                return false;
            }
        }
        return true;
    }

    private void copy(int start, RawArray to, int toStart, int axis) {
        int width = type.width;
        if (axis == shape.length) {
            System.arraycopy(bytes, start * width, to.bytes, toStart * width, width);
            return;
        }
        int count = Math.min(shape[axis], to.shape[axis]);
        if (axis == shape.length - 1 && strides[axis] == 1) {
            System.arraycopy(bytes, start * width, to.bytes, toStart * width, count * width);
            return;
        }
        for (int index = 0; index < count; index++) {
            copy(start + index * strides[axis], to, toStart + index * to.strides[axis], axis + 1);
        }
    }

    /** A new ND4J array. On DL4J's prefetch thread it lies in that thread's workspace, like any iterator's. */
    INDArray toNd4j() {
        long[] extents = new long[shape.length];
        Arrays.setAll(extents, axis -> shape[axis]);
        if (bytes.length == 0) {
            return Nd4j.create(type.inNd4j, extents);
        }
        if (!isInCOrder && !hasStrides(stridesOf(shape, 'f'))) {
            RawArray plain = zeros(type, shape);
            for (int row = 0; row < shape[0]; row++) {
                copyExample(row, plain, row);
            }
            return plain.toNd4j();
        }
        INDArray array = Nd4j.createUninitialized(type.inNd4j, extents, isInCOrder ? 'c' : 'f');
        ByteBuffer from = ByteBuffer.wrap(bytes);
        ByteBuffer to = array.data().asNio().order(ByteOrder.nativeOrder());
        if (type.width == Long.BYTES) {
            to.asLongBuffer().put(from.asLongBuffer());
        } else if (type.width == Integer.BYTES) {
            to.asIntBuffer().put(from.asIntBuffer());
        } else if (type.width == Short.BYTES) {
            to.asShortBuffer().put(from.asShortBuffer());
        } else {
            to.put(from);
        }
        Nd4j.getAffinityManager().tagLocation(array, AffinityManager.Location.HOST);
        return array;
    }
}
