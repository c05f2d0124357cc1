package dl4jdataset;

import java.awt.image.DataBuffer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import javax.imageio.ImageReader;
import org.nd4j.linalg.api.ndarray.INDArray;

/** DataVec's own pixels, from its NativeImageLoader. That is called by name, so that only such recipes need it. */
final class DataVecImages {
    private static final String LOADER = "org.datavec.image.loader.NativeImageLoader";

    private DataVecImages() {}

    /** A height and a width of 0 keep the image's own. */
    static Pixels pixels(ImageCell image, int height, int width, int channels) throws IOException {
        byte[] file = image.bytes();
        ImageHeader header = new ImageHeader(file);
        if (header.has(0, "GIF8")) {
            throw new IOException("it is a GIF, which DataVec misreads. Save it as a PNG");
        }
        Integer storedBits = ImageDecoder.withReader(file, reader -> header.isJpeg ? 8 : bitsOf(reader));
        INDArray array = load(file, height, width, channels);
        float[] planes = array.dup('c').data().asFloat();
        int bits = storedBits == null ? bitsShownBy(planes) : storedBits;
        Pixels pixels = new Pixels(Math.toIntExact(array.size(2)), Math.toIntExact(array.size(3)), channels, bits);
        int count = pixels.height * pixels.width;
        for (int at = 0; at < planes.length; at++) {
            pixels.set(at % count * channels + at / count, planes[at]);
        }
        return pixels;
    }

    private static int bitsOf(ImageReader reader) throws IOException {
        int type = reader.getImageTypes(0).next().getSampleModel().getDataType();
        if (type == DataBuffer.TYPE_FLOAT) {
            return 32;
        }
        return reader.getImageTypes(0).next().getSampleModel().getSampleSize(0) > 8 ? 16 : 8;
    }

    /** For a kind of file that only DataVec reads. */
    private static int bitsShownBy(float[] samples) {
        for (float sample : samples) {
            if (sample > 255) {
                return 16;
            }
        }
        return 8;
    }

    private static INDArray load(byte[] file, int height, int width, int channels) throws IOException {
        try {
            Class<?> kind = Class.forName(LOADER);
            Object loader = constructorOf(kind).newInstance(height, width, channels);
            Method asMatrix = kind.getMethod("asMatrix", InputStream.class);
            return (INDArray) asMatrix.invoke(loader, new ByteArrayInputStream(file));
        } catch (InvocationTargetException failure) {
            if (failure.getCause() instanceof Error) {
                throw new IllegalStateException("DataVec cannot load its OpenCV on this machine", failure.getCause());
            }
            throw new IOException("DataVec cannot decode it", failure.getCause());
        } catch (ReflectiveOperationException | LinkageError problem) {
            throw new IllegalStateException("the recipe was made with --as-datavec, so its images need "
                    + "org.datavec:datavec-data-image on the class path, which deeplearning4j-core brings", problem);
        }
    }

    private static Constructor<?> constructorOf(Class<?> kind) throws NoSuchMethodException {
        try {
            return kind.getConstructor(long.class, long.class, long.class);
        } catch (NoSuchMethodException earlyRelease) {
            return kind.getConstructor(int.class, int.class, int.class);
        }
    }
}
