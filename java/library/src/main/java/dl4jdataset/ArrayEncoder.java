package dl4jdataset;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.nd4j.linalg.api.ndarray.INDArray;

/** An array of any rank, whose values and axes stay as they are. */
final class ArrayEncoder extends Encoder {
    private final int[] shape;
    private final int width;
    private final ValueType type;

    ArrayEncoder(SourceColumn column, RecipeSettings settings, EncoderCatalog catalog) {
        super(column);
        shape = settings.wholes("shape", 1, Integer.MAX_VALUE);
        Refusals.require(shape.length > 0, Refusals.UNFITTED);
        width = Slot.sizeOf(shape);
        type = catalog.options.type;
        settings.finish();
    }

    @Override
    RawColumn raw() {
        return raw(RawColumn.Kind.ARRAY);
    }

    @Override
    int width() {
        return width;
    }

    @Override
    int[] shape() {
        return shape;
    }

    @Override
    boolean standsAlone() {
        return true;
    }

    @Override
    List<String> channels(String name) {
        return numbered(name, shape[0]);
    }

    @Override
    boolean encode(Object cell, double[] out, int at, double[] before, RowNotes notes) {
        if (cell == null) {
            return leaveGap(out, at);
        }
        if (cell instanceof INDArray) {
            System.arraycopy(valuesOf((INDArray) cell), 0, out, at, width);
        } else {
            List<?> entries = entriesOf(cell);
            boolean isFlat = entries == null || entries.isEmpty() || entriesOf(entries.get(0)) == null;
            copy(cell, isFlat ? new int[] {width} : shape, 0, out, at);
        }
        return true;
    }

    private double[] valuesOf(INDArray array) {
        int[] found = new int[array.rank()];
        Arrays.setAll(found, axis -> Math.toIntExact(array.size(axis)));
        boolean isFlat = found.length < 2 || (found.length == 2 && found[0] == 1); // 0.9.1 has only such flat ones
        if (array.length() != width || !(isFlat || Arrays.equals(found, shape))) {
            throw Refusals.of("it has the shape " + Arrays.toString(found) + ", and the recipe "
                    + Arrays.toString(shape));
        }
        return array.dup('c').data().asDouble();
    }

    /** Copies the part of an array that starts at this axis, and returns where the next part goes. */
    private int copy(Object part, int[] sizes, int axis, double[] out, int at) {
        List<?> entries = entriesOf(part);
        if (axis == sizes.length && entries == null) {
            out[at] = numberOf(part);
            return at + 1;
        }
        if (axis == sizes.length || entries == null || entries.size() != sizes[axis]) {
            throw Refusals.of("it has neither the shape " + Arrays.toString(shape) + " nor " + width
                    + " values in a row");
        }
        int next = at;
        for (Object entry : entries) {
            next = copy(entry, sizes, axis + 1, out, next);
        }
        return next;
    }

    private double numberOf(Object entry) {
        double value = column.number(entry);
        Refusals.require(!Double.isNaN(value) || !type.isWhole(), "a value is missing, and whole numbers have no NaN");
        return value;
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

    @Override
    Object decode(double[] values) {
        boolean needsDoubles = type == ValueType.FLOAT64 || type == ValueType.INT64 || type == ValueType.INT32;
        return (needsDoubles ? ValueType.FLOAT64 : ValueType.FLOAT32).array(values, shape);
    }
}
