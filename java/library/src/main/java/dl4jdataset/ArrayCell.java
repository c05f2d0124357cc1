package dl4jdataset;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.nd4j.linalg.api.ndarray.INDArray;

/** The shape and the values of a cell that is an INDArray, nested arrays or lists, or one number. */
final class ArrayCell {
    private static final int MOST_AXES = 32;

    final int[] shape;
    /** In C order, with NaN for a missing one. */
    final double[] values;

    private ArrayCell(int[] shape, double[] values) {
        this.shape = shape;
        this.values = values;
    }

    /** That of a cell, as far as its first entries show it. */
    static int[] shapeOf(Object cell) {
        if (cell instanceof INDArray) {
            INDArray array = (INDArray) cell;
            return IntStream.range(0, array.rank()).map(axis -> Math.toIntExact(array.size(axis))).toArray();
        }
        List<Integer> sizes = new ArrayList<>();
        List<?> entries = entriesOf(cell);
        while (entries != null && sizes.size() <= MOST_AXES) {
            sizes.add(entries.size());
            entries = entries.isEmpty() ? null : entriesOf(entries.get(0));
        }
        return sizes.stream().mapToInt(size -> size).toArray();
    }

    static ArrayCell of(Object cell, SourceColumn column) {
        int[] shape = shapeOf(cell);
        Refusals.require(shape.length <= MOST_AXES && Arrays.stream(shape).allMatch(size -> size > 0),
                "the array is empty, or nested too deeply");
        if (cell instanceof INDArray) {
            return new ArrayCell(shape, ((INDArray) cell).dup('c').data().asDouble());
        }
        DoubleStream.Builder values = DoubleStream.builder(); // it grows with the values that are really there
        add(cell, shape, 0, column, values);
        return new ArrayCell(shape, values.build().toArray());
    }

    private static void add(Object part, int[] shape, int axis, SourceColumn column, DoubleStream.Builder values) {
        List<?> entries = entriesOf(part);
        if (axis == shape.length && entries == null) {
            values.add(column.number(part));
            return;
        }
        Refusals.require(axis < shape.length && entries != null && entries.size() == shape[axis],
                "the array's lists differ in length");
        for (Object entry : entries) {
            add(entry, shape, axis + 1, column, values);
        }
    }

    /** Null for a single value. */
    private static List<?> entriesOf(Object given) {
        if (given instanceof byte[]) {
            byte[] bytes = (byte[]) given;
            return IntStream.range(0, bytes.length).mapToObj(at -> bytes[at]).collect(Collectors.toList());
        }
        Object part = CellValues.unwrapped(given);
        return part instanceof List ? (List<?>) part : null;
    }

    /** Whether its values lie in one row. On 0.9.1 even a vector has two axes. */
    boolean isFlat() {
        return shape.length < 2 || (shape.length == 2 && shape[0] == 1);
    }
}
