package dl4jdataset;

/** An image in memory, row by row, with the samples of each pixel together. */
final class Pixels {
    private static final int OPAQUE = 255;

    final int height;
    final int width;
    /** Gray, gray and alpha, RGB, or RGBA. */
    final int channels;
    /** Of each sample: 8, 16, or 32 for floats. */
    final int bits;
    private final byte[] bytes; // for 8 bits
    private final float[] floats; // for more

    Pixels(int height, int width, int channels, int bits) {
        this.height = height;
        this.width = width;
        this.channels = channels;
        this.bits = bits;
        int size = Slot.sizeOf(height, width, channels);
        bytes = bits == 8 ? new byte[size] : null;
        floats = bits == 8 ? null : new float[size];
    }

    float get(int at) {
        return bytes == null ? floats[at] : bytes[at] & 0xFF;
    }

    /** The value must be one that a sample can hold. */
    void set(int at, float value) {
        if (bytes == null) {
            floats[at] = value;
        } else {
            bytes[at] = (byte) (int) value;
        }
    }

    /** As a viewer shows it, for an orientation of EXIF from 1 to 8. */
    Pixels upright(int orientation) {
        if (orientation < 2 || orientation > 8) {
            return this;
        }
        boolean swapsSides = orientation > 4;
        boolean fromRight = "2378".contains(String.valueOf(orientation));
        boolean fromBottom = "3467".contains(String.valueOf(orientation));
        Pixels turned = new Pixels(swapsSides ? width : height, swapsSides ? height : width, channels, bits);
        for (int y = 0; y < height; y++) {
            int down = fromBottom ? height - 1 - y : y;
            for (int x = 0; x < width; x++) {
                int across = fromRight ? width - 1 - x : x;
                turned.copy(swapsSides ? across * height + down : down * width + across, this, y * width + x);
            }
        }
        return turned;
    }

    /** Gives a pixel the samples of one in another image of the same kind. */
    void copy(int pixel, Pixels other, int otherPixel) {
        for (int channel = 0; channel < channels; channel++) {
            set(pixel * channels + channel, other.get(otherPixel * channels + channel));
        }
    }

    /**
     * In gray, RGB or RGBA, as Pillow converts. {@code background} is the colour under what is transparent, or empty
     * to show the colours as they are stored. A deep image stays one gray channel.
     */
    Pixels inChannels(int wanted, int[] background) {
        boolean isLaidOn = background.length > 0 && channels % 2 == 0;
        if (bits > 8 || (wanted == channels && !isLaidOn)) {
            return this;
        }
        Pixels changed = new Pixels(height, width, wanted, bits);
        int[] rgba = new int[4];
        for (int pixel = 0; pixel < height * width; pixel++) {
            readColour(pixel, rgba);
            if (isLaidOn) {
                layOn(background, rgba);
            }
            if (wanted == 1) {
                rgba[0] = (rgba[0] * 19595 + rgba[1] * 38470 + rgba[2] * 7471 + 0x8000) >> 16; // ITU-R 601
            }
            for (int channel = 0; channel < wanted; channel++) {
                changed.bytes[pixel * wanted + channel] = (byte) rgba[channel];
            }
        }
        return changed;
    }

    private void readColour(int pixel, int[] rgba) {
        int first = pixel * channels;
        for (int colour = 0; colour < 3; colour++) {
            rgba[colour] = bytes[channels < 3 ? first : first + colour] & 0xFF;
        }
        rgba[3] = channels % 2 == 0 ? bytes[first + channels - 1] & 0xFF : OPAQUE;
    }

    private static void layOn(int[] background, int[] rgba) {
        for (int colour = 0; colour < 3; colour++) {
            rgba[colour] = (rgba[colour] * rgba[3] + background[colour] * (OPAQUE - rgba[3]) + OPAQUE / 2) / OPAQUE;
        }
        rgba[3] = OPAQUE;
    }
}
