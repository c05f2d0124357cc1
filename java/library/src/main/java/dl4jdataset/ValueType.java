package dl4jdataset;

import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** The element types of a recipe's arrays, by NumPy's names. */
enum ValueType {
    FLOAT32("FLOAT", -Float.MAX_VALUE, Float.MAX_VALUE),
    FLOAT64("DOUBLE", -Double.MAX_VALUE, Double.MAX_VALUE),
    FLOAT16("HALF", -65504, 65504),
    INT64("LONG", 1 - 0x1p53, 0x1p53 - 1), // values pass through a double
    INT32("INT", Integer.MIN_VALUE, Integer.MAX_VALUE),
    INT16("SHORT", Short.MIN_VALUE, Short.MAX_VALUE),
    INT8("BYTE", Byte.MIN_VALUE, Byte.MAX_VALUE),
    UINT8("UBYTE", 0, 255),
    UINT16("UINT16", 0, 65535);

    private final String inNd4j;
    private final double lowest;
    private final double highest;

    ValueType(String inNd4j, double lowest, double highest) {
        this.inNd4j = inNd4j;
        this.lowest = lowest;
        this.highest = highest;
    }

    boolean isWhole() {
        return this != FLOAT32 && this != FLOAT64 && this != FLOAT16;
    }

    /** Whether it tells apart all ids below this count. */
    boolean holdsIds(int count) {
        return count - 1 <= (this == FLOAT16 ? 2048 : highest);
    }

    /** The nearest value that the type holds. NaN stays. */
    double narrowed(double value) {
        double near = value;
        if (this == FLOAT32) {
            near = (float) value;
        } else if (this == FLOAT16) {
            double gap = Math.scalb(1.0, Math.max(Math.getExponent(value), -14) - 10);
            near = Math.rint(value / gap) * gap;
        }
        boolean fits = lowest <= near && near <= highest && (!isWhole() || near == Math.rint(near));
        if (!fits && !Double.isNaN(value)) {
            throw Refusals.of(value + " does not fit " + this);
        }
        return near;
    }

    INDArray array(double[] values, int... shape) {
        if (this == FLOAT32) {
            float[] floats = new float[values.length];
            for (int at = 0; at < values.length; at++) {
                floats[at] = (float) values[at];
            }
            return Nd4j.create(floats, shape, 'c');
        }
        INDArray doubles = Nd4j.create(values, shape, 'c');
        try { // by reflection, so that the file compiles on 0.9.1
            Class<?> types = Class.forName("org.nd4j.linalg.api.buffer.DataType");
            return (INDArray) INDArray.class.getMethod("castTo", types)
                    .invoke(doubles, types.getField(inNd4j).get(null));
        } catch (ClassNotFoundException oneTypeForAllArrays) {
            return doubles;
        } catch (ReflectiveOperationException problem) {
            throw new IllegalStateException("ND4J cannot make an array of " + this, problem);
        }
    }

    @Override
    public String toString() {
        return RecipeSettings.spelling(this);
    }
}
