package dl4jdataset;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** An image as [channels, height, width], or with the channels last; or a mask, with a channel for each class. */
final class ImageEncoder extends Encoder {
    /** What is done to pixels, which run from 0 to 255 or to 65535. */
    private enum Scale { UNIT, VGG16 }

    private static final List<String> COLOURS = Arrays.asList("red", "green", "blue", "alpha");
    private static final double[] VGG16_MEANS = {123.68, 116.779, 103.939}; // of those colours
    private static final int LONGEST_SIDE = 1 << 20;

    private final int height;
    private final int breadth;
    private final int depth; // the channels
    private final boolean resizes;
    private final int bits;
    private final boolean asDataVec;
    private final int[] background; // or empty
    private final boolean isUpright; // or else as stored, whatever its EXIF data says
    private final Scale scale;
    private final boolean isFlattened;
    private final int[] maskValues; // or empty
    private final String folder;
    private final boolean channelsLast;

    ImageEncoder(SourceColumn column, RecipeSettings settings, EncoderCatalog catalog) {
        super(column);
        resizes = settings.has("size");
        int[] sides = sidesOf(settings, resizes ? "size" : "original_size");
        height = sides[0];
        breadth = sides[1];
        boolean isMask = settings.flag("mask");
        maskValues = settings.wholes("mask_values", 0, Integer.MAX_VALUE);
        Refusals.require(isMask ? maskValues.length > 0 : settings.has("channels") && settings.has("bits"),
                Refusals.UNFITTED);
        Refusals.require(isMask || maskValues.length == 0, "mask_values is for a mask");
        bits = settings.whole("bits", 8, 8);
        depth = isMask ? channelsOfMask() : settings.whole("channels", 1, 0);
        asDataVec = settings.flag("as_datavec") && !isMask;
        background = settings.wholes("background", 0, 255);
        isUpright = settings.take("upright", Boolean.class, true);
        scale = settings.choice("scale", Scale.class, null);
        isFlattened = settings.flag("flatten");
        folder = settings.text("folder");
        channelsLast = catalog.options.channelsLast;
        settings.finish("original_size", "channels");
        checkChoices();
    }

    private static int[] sidesOf(RecipeSettings settings, String name) {
        Refusals.require(settings.has(name), Refusals.UNFITTED);
        int[] sides = settings.wholes(name, 1, LONGEST_SIDE);
        Refusals.require(sides.length == 2, name + " needs a height and a width");
        return sides;
    }

    private int channelsOfMask() {
        return maskValues.length > 2 ? maskValues.length : 1;
    }

    private void checkChoices() {
        Slot.sizeOf(height, breadth, depth);
        Refusals.require(isMask() || depth == 1 || depth == 3 || depth == 4, "an image has 1, 3 or 4 channels");
        Refusals.require(bits == 8 || bits == 16 || bits == 32, "bits cannot be " + bits);
        Refusals.require(background.length == 0 || background.length == 3, "background needs red, green and blue");
        Refusals.require(scale != Scale.VGG16 || depth == 3, "VGG16's means are for colour images");
    }

    private boolean isMask() {
        return maskValues.length > 0;
    }

    @Override
    RawColumn raw() {
        return raw(RawColumn.Kind.IMAGE);
    }

    @Override
    int width() {
        return height * breadth * depth;
    }

    @Override
    int[] shape() {
        if (isFlattened) {
            return null;
        }
        return channelsLast ? new int[] {height, breadth, depth} : new int[] {depth, height, breadth};
    }

    @Override
    boolean standsAlone() {
        return true;
    }

    @Override
    boolean waits() {
        return true;
    }

    @Override
    boolean canBeMasked() {
        return false;
    }

    @Override
    List<String> channels(String name) {
        if (isFlattened) {
            return numbered(name, width());
        }
        List<String> names = new ArrayList<>();
        for (int channel = 0; channel < depth; channel++) {
            if (isMask()) {
                names.add(String.valueOf(classOf(channel)));
            } else {
                names.add(depth == 1 ? "gray" : COLOURS.get(colourOf(channel)));
            }
        }
        return prefixed(name + "=", names);
    }

    /** DataVec has blue first. */
    private int colourOf(int channel) {
        return asDataVec && channel < 3 ? 2 - channel : channel;
    }

    /** Of two classes, only the second has a channel. */
    private int classOf(int channel) {
        return maskValues[maskValues.length - depth + channel];
    }

    private int placeOf(int pixel, int channel) {
        return channelsLast ? pixel * depth + channel : channel * height * breadth + pixel;
    }

    @Override
    Object kept(Object cell, RowNotes notes) {
        return ImageCell.of(cell, column, folder);
    }

    @Override
    boolean encode(Object cell, double[] out, int at, double[] before, RowNotes notes) {
        if (cell == null) {
            return leaveGap(out, at);
        }
        ImageCell image = (ImageCell) cell;
        Pixels pixels;
        try {
            pixels = isMask() ? maskOf(image) : pixelsOf(image);
        } catch (IOException problem) {
            throw new IllegalArgumentException(image + " cannot be read: " + problem.getMessage(), problem);
        }
        if (pixels.height != height || pixels.width != breadth) {
            throw Refusals.of(image + " is " + pixels.height + " high and " + pixels.width + " wide, and the training "
                    + "images " + height + " and " + breadth + ". To resize all, convert with --image-size");
        }
        if (isMask()) {
            writeMask(pixels, out, at);
        } else {
            writePixels(pixels, out, at);
        }
        return true;
    }

    private Pixels maskOf(ImageCell image) throws IOException {
        Pixels stored = ImageDecoder.storedNumbers(image);
        return resizes ? PixelResizer.nearest(stored, height, breadth) : stored;
    }

    private Pixels pixelsOf(ImageCell image) throws IOException {
        Pixels pixels;
        if (asDataVec) {
            pixels = DataVecImages.pixels(image, resizes ? height : 0, resizes ? breadth : 0, depth);
        } else {
            pixels = ImageDecoder.pixels(image, bits, isUpright).inChannels(depth, background);
            pixels = resizes ? PixelResizer.smooth(pixels, height, breadth) : pixels;
        }
        if (pixels.bits != bits) {
            throw Refusals.of(image + " has " + pixels.bits + " bits for each sample, and the training images " + bits);
        }
        return pixels;
    }

    private void writePixels(Pixels pixels, double[] out, int at) {
        for (int channel = 0; channel < depth; channel++) {
            float mean = (float) meanOf(channel);
            float divisor = divisor();
            int own = Math.min(channel, pixels.channels - 1); // deep gray is repeated in every channel
            for (int pixel = 0; pixel < height * breadth; pixel++) {
                out[at + placeOf(pixel, channel)] = (pixels.get(pixel * pixels.channels + own) - mean) / divisor;
            }
        }
    }

    private double meanOf(int channel) {
        return scale == Scale.VGG16 ? VGG16_MEANS[colourOf(channel)] : 0;
    }

    private int divisor() {
        return scale == Scale.UNIT && bits < 32 ? (1 << bits) - 1 : 1;
    }

    private void writeMask(Pixels pixels, double[] out, int at) {
        for (int pixel = 0; pixel < height * breadth; pixel++) {
            int position = 0;
            while (position < maskValues.length && maskValues[position] != pixels.get(pixel)) {
                position++;
            }
            if (position == maskValues.length) {
                throw Refusals.of("the mask has the value " + (long) pixels.get(pixel) + ", which is not among "
                        + Arrays.toString(maskValues));
            }
            int channel = position - (maskValues.length - depth);
            if (channel >= 0) {
                out[at + placeOf(pixel, channel)] = 1;
            }
        }
    }

    /** A mask's own values as [height, width], or pixels as they were before scaling, as [height, width, channels]. */
    @Override
    Object decode(double[] values) {
        double[] found = new double[isMask() ? height * breadth : width()];
        if (isMask()) {
            Arrays.setAll(found, pixel -> likeliestClass(values, pixel));
            return ValueType.INT32.array(found, height, breadth);
        }
        Arrays.setAll(found, at -> values[placeOf(at / depth, at % depth)] * divisor() + meanOf(at % depth));
        return ValueType.FLOAT32.array(found, height, breadth, depth);
    }

    private int likeliestClass(double[] values, int pixel) {
        if (maskValues.length == 2) {
            return maskValues[values[pixel] >= 0.5 ? 1 : 0];
        }
        int best = 0;
        for (int channel = 1; channel < depth; channel++) {
            if (values[placeOf(pixel, channel)] > values[placeOf(pixel, best)]) {
                best = channel;
            }
        }
        return classOf(best);
    }
}
