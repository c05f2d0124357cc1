package dl4jdataset;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** An array in a file: its header, and the reading of any of its examples. docs/format.md specifies the bytes. */
final class StoredArray {
    private static final int MOST_RANK = 32;
    private static final String REWRITE = "`dl4j-dataset merge` writes it again in a form that Batches reads";

    final StoredType type;
    final int[] shape;
    private final long[] strides;
    private final long start; // of the elements
    private final long size;

    /** Reads the header, checks it against the size of the file, and steps over the elements. */
    StoredArray(FileInput input) throws IOException {
        long[] shapeInformation = readShapeInformation(input);
        int rank = (int) shapeInformation[0];
        shape = new int[rank];
        for (int axis = 0; axis < rank; axis++) {
            long extent = shapeInformation[1 + axis];
            if (extent < 0 || extent > Integer.MAX_VALUE) {
                throw input.damaged("an extent, found " + extent);
            }
            shape[axis] = (int) extent;
        }
        strides = Arrays.copyOfRange(shapeInformation, 1 + rank, 1 + 2 * rank);
        int lengthWidth = readLengthWidth(input);
        long stored = input.readNumber(lengthWidth);
        type = readType(input, lengthWidth);
        input.require(stored, type.width);
        start = input.position();
        size = checkedSize(input, stored);
        input.seek(start + stored * type.width);
    }

    private static long[] readShapeInformation(FileInput input) throws IOException {
        long length = input.readNumber(readLengthWidth(input));
        String type = input.readName("the type of the shape information");
        boolean isWide = "LONG".equals(type);
        if (!isWide && !"INT".equals(type) || length < 4 || length > 2 * MOST_RANK + 4) {
            throw input.damaged("shape information");
        }
        long[] entries = new long[(int) length];
        for (int index = 0; index < length; index++) {
            entries[index] = input.readNumber(isWide ? Long.BYTES : Integer.BYTES);
        }
        if (entries[0] == 0) {
            throw input.error("the array is a scalar, so it has no axis of examples. Reshape it to [1, 1]");
        }
        if (length % 2 != 0 || entries[0] != (length - 4) / 2) {
            throw input.damaged("shape information that fits the rank " + entries[0]);
        }
        if (!isWide && entries[entries.length - 3] != 0) {
            throw input.damaged("an offset of 0");
        }
        return entries;
    }

    private static int readLengthWidth(FileInput input) throws IOException {
        switch (input.readName("an allocation mode")) {
            case "MIXED_DATA_TYPES":
            case "LONG_SHAPE":
                return Long.BYTES;
            case "JAVACPP":
            case "DIRECT":
            case "HEAP":
                return Integer.BYTES;
            default:
                throw input.damaged("an allocation mode");
        }
    }

    private static StoredType readType(FileInput input, int lengthWidth) throws IOException {
        String name = input.readName("the type of the elements");
        if ("COMPRESSED".equals(name)) {
            throw input.error("the array is compressed. " + REWRITE);
        }
        if ("LONG".equals(name) && lengthWidth == Integer.BYTES) {
            throw input.error("the release that wrote this LONG array rounded it to float32. Save it as DOUBLE");
        }
        try {
            return StoredType.valueOf(name);
        } catch (IllegalArgumentException unknown) {
            throw input.damaged("a type of numbers, found " + name);
        }
    }

    /** ND4J writes only strides that tile the start of the buffer: C order, F order or another order of the axes. */
    private long checkedSize(FileInput input, long stored) throws IOException {
        double claimed = 1;
        for (int extent : shape) {
            claimed *= extent;
        }
        if (claimed > stored) {
            throw input.damaged("the elements of the shape " + Arrays.toString(shape) + ", found " + stored);
        }
        long tiled = 1;
        while (tiled < claimed) {
            int axis = axisWithStride(tiled);
            if (axis < 0) {
                throw input.error("the strides " + Arrays.toString(strides) + " do not fit the shape "
                        + Arrays.toString(shape) + ". If the file is not damaged, " + REWRITE);
            }
            tiled *= shape[axis];
        }
        return (long) claimed;
    }

    private int axisWithStride(long stride) {
        for (int axis = 0; axis < shape.length; axis++) {
            if (shape[axis] > 1 && strides[axis] == stride) {
                return axis;
            }
        }
        return -1;
    }

    long bytesOfAnExample() {
        return size / Math.max(1, shape[0]) * type.width;
    }

    /** Whether this is the lone -1 that a MultiDataSet saves in place of a null mask. */
    boolean isNullMarker(FileInput input) throws IOException {
        if (size != 1 || shape.length > 2) {
            return false;
        }
        long next = input.position();
        input.seek(start);
        byte[] value = input.readBytes(type.width);
        input.seek(next);
        return type.get(ByteBuffer.wrap(value), 0) == -1;
    }

    /**
     * Reads the examples with these ascending numbers, and keeps the order of the axes. In C order an example is one
     * stretch of the file. In another order it has a stretch in each of several layers.
     */
    RawArray read(FileInput input, int[] rows) throws IOException {
        int[] picked = shape.clone();
        picked[0] = rows.length;
        byte[] bytes = RawArray.allocate(type, picked);
        long stretch = shape[0] == 1 ? size : strides[0];
        int[] pickedStrides = new int[shape.length];
        Arrays.setAll(pickedStrides,
                axis -> (int) (strides[axis] > stretch ? strides[axis] / shape[0] * rows.length : strides[axis]));
        if (rows.length == shape[0]) {
            input.seek(start);
            input.read(bytes, 0, bytes.length);
        } else {
            readStretches(input, rows, (int) stretch * type.width, bytes);
        }
        return new RawArray(type, picked, pickedStrides, bytes);
    }

    private void readStretches(FileInput input, int[] rows, int stretchBytes, byte[] to) throws IOException {
        int filled = 0;
        for (long layer = start; filled < to.length; layer += (long) shape[0] * stretchBytes) {
            int first = 0;
            while (first < rows.length) {
                int neighbours = 1;
                while (first + neighbours < rows.length && rows[first + neighbours] == rows[first] + neighbours) {
                    neighbours++;
                }
                input.seek(layer + (long) rows[first] * stretchBytes);
                input.read(to, filled, neighbours * stretchBytes);
                filled += neighbours * stretchBytes;
                first += neighbours;
            }
        }
    }
}
