package dl4jdataset;

/** An encoder's own scaling, with a center and a spread for each of its numbers. It may also be none. */
final class ColumnScale {
    private final double[] center;
    private final double[] spread;

    ColumnScale(RecipeSettings settings, int count) {
        boolean isScaled = settings.word("scale", "standardize", "minmax", "robust") != null;
        center = isScaled ? settings.numbers("center", count) : null;
        spread = isScaled ? settings.divisors("spread", count) : null;
    }

    double scaled(double value, int index) {
        return center == null ? value : (value - center[index]) / spread[index];
    }

    double unscaled(double value, int index) {
        return center == null ? value : value * spread[index] + center[index];
    }
}
