package dl4jdataset;

import java.awt.color.ColorSpace;
import java.awt.image.BufferedImage;
import java.awt.image.ColorModel;
import java.awt.image.DataBuffer;
import java.awt.image.IndexColorModel;
import java.awt.image.Raster;
import java.io.IOException;

/** Takes the samples out of what ImageIO has decoded. Java's own getRGB would change gray and profiled colours. */
final class ImageSamples {
    private ImageSamples() {}

    /** Bytes of gray or colour, with any alpha; or deep gray. {@code expectedBits} is as in the training images. */
    static Pixels colours(BufferedImage image, int expectedBits) {
        ColorModel model = image.getColorModel();
        Raster raster = image.getRaster();
        int space = model.getColorSpace().getType();
        if (model instanceof IndexColorModel || model.isAlphaPremultiplied()) {
            return throughModel(image);
        }
        int size = model.getComponentSize(0);
        if (space == ColorSpace.TYPE_GRAY && size > 8 && (!model.hasAlpha() || expectedBits > 8)) {
            return firstBand(raster, raster.getTransferType() == DataBuffer.TYPE_FLOAT ? 32 : 16);
        }
        if (space == ColorSpace.TYPE_CMYK) {
            return withoutBlack(inBytes(raster, 4), true);
        }
        if (space == ColorSpace.TYPE_GRAY || space == ColorSpace.TYPE_RGB) {
            return inBytes(raster, model.getNumComponents());
        }
        return throughModel(image);
    }

    /** The stored numbers: one for each pixel where the image has a palette or is gray, and otherwise its colours. */
    static Pixels stored(BufferedImage image) {
        ColorModel model = image.getColorModel();
        if (model instanceof IndexColorModel || model.getColorSpace().getType() == ColorSpace.TYPE_GRAY) {
            return firstBand(image.getRaster(), 32);
        }
        return colours(image, 8);
    }

    /** One channel of a mask, which may be gray that was saved as colour. */
    static Pixels grayOnly(Pixels mask) throws IOException {
        if (mask.channels == 1) {
            return mask;
        }
        for (int at = 0; at < mask.height * mask.width * mask.channels; at += mask.channels) {
            if (mask.get(at) != mask.get(at + 1) || mask.get(at) != mask.get(at + 2)) {
                throw new IOException("it is in colour, and a mask must hold a class id in each pixel");
            }
        }
        return mask.inChannels(1, new int[0]);
    }

    /** From the components as the file codes them. */
    static Pixels ofJpeg(Raster raster, ImageHeader header) {
        Pixels pixels = inBytes(raster, raster.getNumBands());
        if (pixels.channels < 3) {
            return pixels;
        }
        boolean isYcc = header.isYcc(pixels.channels);
        for (int at = 0; isYcc && at < pixels.height * pixels.width * pixels.channels; at += pixels.channels) {
            float luminance = pixels.get(at) + 0.5f; // so that the cast rounds
            float blue = pixels.get(at + 1) - 128;
            float red = pixels.get(at + 2) - 128;
            pixels.set(at, clipped(luminance + 1.402f * red));
            pixels.set(at + 1, clipped(luminance - 0.344136f * blue - 0.714136f * red));
            pixels.set(at + 2, clipped(luminance + 1.772f * blue));
        }
        if (pixels.channels == 3) {
            return pixels;
        }
        for (int at = 3; at < pixels.height * pixels.width * 4; at += 4) { // Adobe stores every ink inverted
            pixels.set(at, 255 - pixels.get(at));
        }
        return withoutBlack(pixels, isYcc);
    }

    private static int clipped(float value) {
        return Math.max(0, Math.min(255, (int) value));
    }

    /** RGB from three samples and black ink. The three are inks too, or else the light that the inks leave. */
    private static Pixels withoutBlack(Pixels inks, boolean areInks) {
        Pixels rgb = new Pixels(inks.height, inks.width, 3, 8);
        for (int pixel = 0; pixel < inks.height * inks.width; pixel++) {
            int white = 255 - (int) inks.get(4 * pixel + 3);
            for (int colour = 0; colour < 3; colour++) {
                int sample = (int) inks.get(4 * pixel + colour);
                rgb.set(3 * pixel + colour, ((areInks ? 255 - sample : sample) * white + 127) / 255);
            }
        }
        return rgb;
    }

    /** Deep samples lose their low bits, and shallow ones are stretched. */
    private static Pixels inBytes(Raster raster, int channels) {
        int width = raster.getWidth();
        int bands = raster.getNumBands();
        Pixels pixels = new Pixels(raster.getHeight(), width, channels, 8);
        int[] sizes = raster.getSampleModel().getSampleSize();
        int[] row = new int[width * bands];
        for (int y = 0; y < pixels.height; y++) {
            raster.getPixels(raster.getMinX(), raster.getMinY() + y, width, 1, row);
            for (int band = 0; band < channels; band++) {
                int size = sizes[band];
                for (int x = 0; x < width; x++) {
                    int sample = row[x * bands + band];
                    int value = size >= 8 ? sample >>> (size - 8) : sample * 255 / ((1 << size) - 1);
                    pixels.set((y * width + x) * channels + band, value);
                }
            }
        }
        return pixels;
    }

    private static Pixels firstBand(Raster raster, int bits) {
        Pixels pixels = new Pixels(raster.getHeight(), raster.getWidth(), 1, bits);
        for (int y = 0; y < pixels.height; y++) {
            for (int x = 0; x < pixels.width; x++) {
                pixels.set(y * pixels.width + x, raster.getSampleFloat(raster.getMinX() + x, raster.getMinY() + y, 0));
            }
        }
        return pixels;
    }

    private static Pixels throughModel(BufferedImage image) {
        Pixels pixels = new Pixels(image.getHeight(), image.getWidth(), 4, 8);
        int[] row = new int[pixels.width];
        for (int y = 0; y < pixels.height; y++) {
            image.getRGB(0, y, pixels.width, 1, row, 0, pixels.width);
            for (int x = 0; x < pixels.width; x++) {
                int rgba = Integer.rotateLeft(row[x], 8);
                for (int channel = 0; channel < 4; channel++) {
                    pixels.set(4 * (y * pixels.width + x) + channel, rgba >>> (24 - 8 * channel) & 0xFF);
                }
            }
        }
        return pixels;
    }
}
