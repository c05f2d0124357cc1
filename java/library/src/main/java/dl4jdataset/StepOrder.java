package dl4jdataset;

import java.math.BigDecimal;
import java.time.Duration;

/** Reads the cells of the column that sorts steps. They must all be of one kind. */
final class StepOrder {
    private static final double HOUR = 3600e9;

    private final TimeReader reader;
    private String kind; // of the cells so far

    StepOrder(TimeReader reader) {
        this.reader = reader;
    }

    /** Null if the time is missing. */
    StepTime timeOf(Object cell) {
        BigDecimal seconds = reader.column.seconds(CellValues.unwrapped(cell));
        if (seconds != null) {
            mind("numbers");
            return new StepTime(seconds);
        }
        if (reader.isNumber(cell)) {
            double number = reader.column.number(cell);
            if (Double.isNaN(number)) {
                return null;
            }
            mind("numbers");
            String text = Math.abs(number) > 1e15 ? cell.toString().trim() : ""; // more digits than a double keeps
            boolean isLong = !text.isEmpty() && text.matches("\\d+");
            return new StepTime(isLong ? new BigDecimal(text) : new BigDecimal(number));
        }
        Moment moment = reader.read(cell);
        if (moment == null) {
            return null;
        }
        mind(moment.hasZone ? "times with a zone" : "times without a zone");
        return new StepTime(moment);
    }

    /** For a time of day: the date with this cell's clock or hours added, or null if either is missing. */
    StepTime addTo(StepTime date, Object cell) {
        StepTime own = timeOf(cell);
        if (date == null || own == null) {
            return null;
        }
        Refusals.require(date.moment != null, "a time of day is added to a date, and the row's time is a plain number");
        double nanoseconds = own.rank.doubleValue() * (own.moment == null ? HOUR : 1);
        Refusals.require(0 <= nanoseconds && nanoseconds <= 24 * HOUR,
                "this is no time of day, such as 13:30, and no hour from 0 to 24");
        return date.plus(Duration.ofNanos((long) Math.rint(nanoseconds)));
    }

    private void mind(String found) {
        if (kind != null && !kind.equals(found)) {
            throw Refusals.of("the column has both " + kind + " and " + found);
        }
        kind = found;
    }
}
