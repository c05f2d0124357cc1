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

    static ArrayCell of(Object cell, SourceColumn column) {
        if (cell instanceof INDArray) {
            INDArray array = (INDArray) cell;
            int[] shape = new int[array.rank()];
            Arrays.setAll(shape, axis -> Math.toIntExact(array.size(axis)));
            return new ArrayCell(shape, array.dup('c').data().asDouble());
        }
        List<Integer> sizes = new ArrayList<>();
        for (List<?> entries = entriesOf(cell); entries != null; entries = entriesOf(entries.get(0))) {
            Refusals.require(!entries.isEmpty() && sizes.size() < MOST_AXES,
                    "the array is empty, or nested too deeply");
            sizes.add(entries.size());
        }
        int[] shape = sizes.stream().mapToInt(size -> size).toArray();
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
