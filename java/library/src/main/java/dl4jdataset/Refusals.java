package dl4jdataset;

import java.util.List;

/** The wording of errors. A call that reads rows adds the row and the column to what is thrown here. */
final class Refusals {
    static final String UPGRADE = ". Upgrade dl4j-dataset, and run `dl4j-dataset java export` again";
    static final String UNFITTED = "it is not fitted. Use the recipe that `convert` saves, or that `fit` returns";
    static final String OTHER_NETWORK = ". Was the network trained with this recipe?";

    private Refusals() {}

    static IllegalArgumentException of(String problem) {
        return new IllegalArgumentException(problem);
    }

    static void require(boolean condition, String problem) {
        if (!condition) {
            throw of(problem);
        }
    }

    /** The value in quotes: short, and unable to forge a line of a log. */
    static String quoted(Object value) {
        String text = String.valueOf(value);
        String start = text.length() > 60 ? text.substring(0, 57) + "..." : text;
        return "'" + printable(start) + "'";
    }

    static String printable(Object value) {
        return String.valueOf(value).replaceAll("[\\p{C}\\p{Zl}\\p{Zp}]", "?");
    }

    static String described(Object cell) {
        return "the " + (cell instanceof List ? "list" : cell.getClass().getSimpleName()) + " " + quoted(cell);
    }
}
