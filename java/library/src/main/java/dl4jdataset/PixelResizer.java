package dl4jdataset;

import java.util.Arrays;

/** Resizes as Python does: images with Pillow's bilinear filter, which widens as they shrink, and masks by picking. */
final class PixelResizer {
    private PixelResizer() {}

    /** It works across and then down, and rounds bytes after each pass. */
    static Pixels smooth(Pixels image, int height, int width) {
        if (image.height == height && image.width == width) {
            return image;
        }
        boolean hasAlpha = image.channels == 4;
        Pixels source = hasAlpha ? weightedByAlpha(image, true) : image;
        Pixels narrow = new Pixels(image.height, width, image.channels, image.bits);
        Filter across = new Filter(image.width, width);
        for (int y = 0; y < image.height; y++) {
            across.apply(source, y * image.width * image.channels, narrow, y * width * image.channels, image.channels);
        }
        Pixels done = new Pixels(height, width, image.channels, image.bits);
        new Filter(image.height, height).apply(narrow, 0, done, 0, width * image.channels);
        for (int at = 0; image.bits == 16 && at < height * width * image.channels; at++) {
            done.set(at, (float) Math.rint(done.get(at)));
        }
        return hasAlpha ? weightedByAlpha(done, false) : done;
    }

    /** Multiplies the colours by their alpha, so that what is transparent does not bleed; or divides them again. */
    private static Pixels weightedByAlpha(Pixels image, boolean multiplies) {
        Pixels changed = new Pixels(image.height, image.width, 4, 8);
        for (int at = 0; at < image.height * image.width * 4; at++) {
            int value = (int) image.get(at);
            int alpha = (int) image.get(at | 3);
            if (at % 4 == 3) {
                changed.set(at, alpha);
            } else if (multiplies) {
                changed.set(at, (value * alpha + 127) / 255);
            } else {
                changed.set(at, alpha == 0 ? value : Math.min(255, value * 255 / alpha));
            }
        }
        return changed;
    }

    /** The pixel under the centre of each new one, so that a mask stays aligned with its image. */
    static Pixels nearest(Pixels image, int height, int width) {
        Pixels picked = new Pixels(height, width, image.channels, image.bits);
        for (int y = 0; y < height; y++) {
            int row = (int) ((2L * y + 1) * image.height / (2L * height));
            for (int x = 0; x < width; x++) {
                int column = (int) ((2L * x + 1) * image.width / (2L * width));
                picked.copy(y * width + x, image, row * image.width + column);
            }
        }
        return picked;
    }

    /** Along one side: for each new position, the first old one that it draws on, and the weights from there on. */
    private static final class Filter {
        private final int[] firsts;
        private final double[][] weights;

        Filter(int from, int to) {
            firsts = new int[to];
            weights = new double[to][];
            double step = (double) from / to;
            double radius = Math.max(1, step);
            for (int position = 0; position < to; position++) {
                double center = (position + 0.5) * step;
                int first = Math.max(0, (int) (center - radius + 0.5));
                double[] own = new double[Math.min(from, (int) (center + radius + 0.5)) - first];
                Arrays.setAll(own, tap -> Math.max(0, 1 - Math.abs(first + tap + 0.5 - center) / radius));
                double total = Arrays.stream(own).sum();
                Arrays.setAll(own, tap -> own[tap] / total);
                firsts[position] = first;
                weights[position] = own;
            }
        }

        /** Resizes a line whose positions each hold {@code run} samples. */
        void apply(Pixels source, int sourceStart, Pixels target, int targetStart, int run) {
            for (int position = 0; position < firsts.length; position++) {
                double[] own = weights[position];
                for (int sample = 0; sample < run; sample++) {
                    int first = sourceStart + firsts[position] * run + sample;
                    double sum = 0;
                    for (int tap = 0; tap < own.length; tap++) {
                        sum += own[tap] * source.get(first + tap * run);
                    }
                    float value = target.bits == 8 ? (int) (sum + 0.5) : (float) sum;
                    target.set(targetStart + position * run + sample, value);
                }
            }
        }
    }
}
