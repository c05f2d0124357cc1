package dl4jdataset;

import java.util.List;

/** The DL4J normalizer that is a recipe's last step, with the statistics of each input and output. */
final class RecipeNormalizer {
    private final List<?> features;
    private final List<?> labels;
    private final boolean inFloat64;

    RecipeNormalizer(RecipeSettings settings, int inputs, int outputs, boolean labelsAreFeatures) {
        features = settings.list("features");
        List<?> own = settings.list("labels");
        labels = own.isEmpty() && labelsAreFeatures ? features : own;
        inFloat64 = settings.flag("in_float64");
        Refusals.require(settings.take("kind") == null || !features.isEmpty(), Refusals.UNFITTED);
        boolean fitsInputs = features.isEmpty() || features.size() == inputs;
        Refusals.require(fitsInputs && (labels.isEmpty() || labels.size() == outputs),
                "the normalizer's statistics do not fit the columns");
        settings.finish("labels_too", "fitted_with");
    }

    Statistics ofInput(int index) {
        return new Statistics(features.isEmpty() ? null : features.get(index), inFloat64);
    }

    Statistics ofOutput(int index) {
        return new Statistics(labels.isEmpty() ? null : labels.get(index), inFloat64);
    }

    /** Those of one array, before the number of its channels is known. */
    static final class Statistics {
        /** Whether values keep all their digits until they are scaled. */
        final boolean inFloat64;
        private final Object entry;

        private Statistics(Object entry, boolean inFloat64) {
            this.entry = entry;
            this.inFloat64 = inFloat64;
        }

        /** Null if the array is not scaled. {@code run} values in a row belong to one channel. */
        Scale scale(int channels, int run, ValueType type) {
            if (entry == null) {
                return null;
            }
            return new Scale(new RecipeSettings(entry), channels, run, inFloat64 || type == ValueType.FLOAT64);
        }
    }

    /** Gives (x - center) / spread * range + low, with a center and a spread for each channel. */
    static final class Scale {
        private final double[] center;
        private final double[] spread;
        private final double range;
        private final double low;
        private final int run;
        private final boolean inFloat64;

        private Scale(RecipeSettings settings, int channels, int run, boolean inFloat64) {
            center = settings.numbers("center", channels);
            spread = settings.divisors("spread", channels);
            range = settings.has("width") ? settings.divisors("width", 1)[0] : 1;
            low = settings.has("low") ? settings.numbers("low", 1)[0] : 0;
            settings.finish();
            this.run = run;
            this.inFloat64 = inFloat64;
        }

        private int channelAt(int position) {
            return run == 1 && position < center.length ? position : position / run % center.length;
        }

        /** It rounds after each operation, as ND4J's normalizers do. */
        double scaled(double value, int position) {
            int channel = channelAt(position);
            if (inFloat64) {
                return (value - center[channel]) / spread[channel] * range + low;
            }
            return ((float) value - (float) center[channel]) / (float) spread[channel] * (float) range + (float) low;
        }

        void unscale(double[] values) {
            for (int position = 0; position < values.length; position++) {
                int channel = channelAt(position);
                values[position] = (values[position] - low) / range * spread[channel] + center[channel];
            }
        }
    }
}
