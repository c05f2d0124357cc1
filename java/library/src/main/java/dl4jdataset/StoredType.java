package dl4jdataset;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collection;
import org.nd4j.linalg.api.buffer.DataType;

/** The types of the elements in a file, by the names that they have there. */
enum StoredType {
    BOOL(1, 1, 1),
    BYTE(1, 7, 1),
    UBYTE(1, 8, 1),
    SHORT(2, 15, 1),
    UINT16(2, 16, 1),
    INT(4, 31, 1),
    UINT32(4, 32, 1),
    LONG(8, 63, 1),
    UINT64(8, 64, 1),
    HALF(2, 11, 0x3C00),
    BFLOAT16(2, 8, 0x3F80),
    FLOAT(4, 24, Float.floatToIntBits(1)),
    DOUBLE(8, 53, Double.doubleToLongBits(1));

    final int width;
    final DataType inNd4j = DataType.valueOf(name());
    private final int precision; // in bits
    private final long one;

    StoredType(int width, int precision, long one) {
        this.width = width;
        this.precision = precision;
        this.one = one;
    }

    /** A type that holds every value of all these, or null if there is none. */
    static StoredType holding(Collection<StoredType> types) {
        if (types.stream().distinct().count() == 1) {
            return types.iterator().next();
        }
        boolean areWhole = types.stream().allMatch(type -> type.compareTo(HALF) < 0);
        for (StoredType wide : areWhole ? Arrays.asList(INT, LONG) : Arrays.asList(FLOAT, DOUBLE)) {
            if (types.stream().allMatch(type -> type.precision <= wide.precision)) {
                return wide;
            }
        }
        return null;
    }

    /** The bytes of the value 1. */
    byte[] one() {
        return Arrays.copyOfRange(ByteBuffer.allocate(Long.BYTES).putLong(one).array(), Long.BYTES - width, Long.BYTES);
    }

    /** An element, which is exact unless it is an integer of more than 53 bits. */
    double get(ByteBuffer elements, int index) {
        int at = index * width;
        switch (this) {
            case BYTE:
                return elements.get(at);
            case BOOL:
            case UBYTE:
                return Byte.toUnsignedInt(elements.get(at));
            case SHORT:
                return elements.getShort(at);
            case UINT16:
                return elements.getChar(at);
            case INT:
                return elements.getInt(at);
            case UINT32:
                return Integer.toUnsignedLong(elements.getInt(at));
            case HALF:
                return half(elements.getChar(at));
            case BFLOAT16:
                return Float.intBitsToFloat(elements.getChar(at) << Short.SIZE);
            case FLOAT:
                return elements.getFloat(at);
            case DOUBLE:
                return elements.getDouble(at);
            default:
                return elements.getLong(at);
        }
    }

    /** Appends a value, in one of the types that {@link #holding} widens to. */
    void put(ByteBuffer elements, double value) {
        switch (this) {
            case INT:
                elements.putInt((int) value);
                break;
            case LONG:
                elements.putLong((long) value);
                break;
            case FLOAT:
                elements.putFloat((float) value);
                break;
            default:
                elements.putDouble(value);
        }
    }

    private static double half(int bits) {
        int exponent = bits >> 10 & 0x1F;
        int fraction = bits & 0x3FF;
        double size;
        if (exponent == 0x1F) {
            size = fraction == 0 ? Double.POSITIVE_INFINITY : Double.NaN;
        } else if (exponent == 0) {
            size = Math.scalb((double) fraction, -24);
        } else {
            size = Math.scalb((double) (fraction | 0x400), exponent - 25);
        }
        return bits >> 15 == 0 ? size : -size;
    }
}
