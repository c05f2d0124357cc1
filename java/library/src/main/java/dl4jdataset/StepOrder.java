package dl4jdataset;

import java.math.BigDecimal;

/** Turns the cells of the column that sorts steps into numbers in the same order. They must all be of one kind. */
final class StepOrder {
    private final TimeReader reader;
    private String kind; // of the cells so far

    StepOrder(TimeReader reader) {
        this.reader = reader;
    }

    /** Null if the time is missing. */
    BigDecimal rankOf(Object cell) {
        BigDecimal seconds = reader.column.seconds(CellValues.unwrapped(cell));
        if (seconds != null) {
            mind("numbers");
            return seconds;
        }
        if (reader.isNumber(cell)) {
            double number = reader.column.number(cell);
            if (Double.isNaN(number)) {
                return null;
            }
            mind("numbers");
            String text = Math.abs(number) > 1e15 ? cell.toString().trim() : ""; // more digits than a double keeps
            return !text.isEmpty() && text.matches("\\d+") ? new BigDecimal(text) : new BigDecimal(number);
        }
        Moment moment = reader.read(cell);
        if (moment == null) {
            return null;
        }
        mind(moment.hasZone ? "times with a zone" : "times without a zone");
        return BigDecimal.valueOf(moment.nanoseconds);
    }

    private void mind(String found) {
        if (kind != null && !kind.equals(found)) {
            throw Refusals.of("the column has both " + kind + " and " + found);
        }
        kind = found;
    }
}
