package dl4jdataset;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The part of a recipe's profile that single rows can be compared with: how far each column's numbers may go. */
final class TrainingRanges {
    private static final double[] ANY = {Double.NEGATIVE_INFINITY, Double.POSITIVE_INFINITY};
    private static final MathContext SHOWN_DIGITS = new MathContext(6);

    private final Map<Object, Range> ranges = new HashMap<>();

    TrainingRanges(List<?> profile) {
        for (Object entry : profile) {
            RecipeSettings settings = new RecipeSettings(entry);
            if (settings.has("limits")) {
                double[] seen = settings.numbers("range", 2);
                String warning = "a value lies far outside training, where it ran from "
                        + shown(seen[0]) + " to " + shown(seen[1]);
                ranges.put(settings.take("column"), new Range(settings.numbers("limits", 2), warning));
            }
        }
    }

    Range of(SourceColumn column) {
        return ranges.getOrDefault(column.key, new Range(ANY, null));
    }

    private static String shown(double value) {
        return BigDecimal.valueOf(value).round(SHOWN_DIGITS).stripTrailingZeros().toPlainString();
    }

    /** The limits of one column. */
    static final class Range {
        private final double low;
        private final double high;
        private final String warning;

        Range(double[] limits, String warning) {
            low = limits[0];
            high = limits[1];
            this.warning = warning;
        }

        void mind(double value, SourceColumn column, RowNotes notes) {
            if (value < low || value > high) {
                notes.warn(column, warning, shown(value));
            }
        }
    }
}
