package dl4jdataset;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The step of a series: how many lie between two times, and which times come next. clock.py has the same rules. */
final class Clock {
    /** Between two times that are no whole number of steps apart. */
    static final long OFF_STEP = -1;

    private static final long SECOND = Moment.SECOND;
    private static final long DAY = Moment.DAY;
    private static final long MONTH = DAY / 16 * 487; // on average
    private static final Pattern SPELLING = Pattern.compile("([0-9]{0,18}) ?([a-z]+)");
    private static final List<String> UNITS =
            Arrays.asList("y", "mo", "w", "d", "bd", "h", "min", "s", "ms", "us", "ns");
    private static final long[] LENGTHS =
            {12 * MONTH, MONTH, 7 * DAY, DAY, DAY, 3600 * SECOND, 60 * SECOND, SECOND, 1_000_000, 1000, 1};
    private static final int LONGEST_HOLIDAY = 10; // days from one trading day to the next
    private static final double LEEWAY = 0.25; // of a step, for the lengths of months and for a sensor's jitter

    private final String spelling;
    private final String unit; // null for plain numbers
    private final BigDecimal length;
    private final long months;
    private final boolean isLocal; // days and longer steps follow the clock as written, and others UTC

    Clock(Object given) {
        spelling = given.toString();
        Matcher parts = SPELLING.matcher(spelling);
        unit = given instanceof String && parts.matches() && UNITS.contains(parts.group(2)) ? parts.group(2) : null;
        Refusals.require(unit != null || given instanceof Number,
                "this Java library does not know the step " + Refusals.quoted(given) + Refusals.UPGRADE);
        if (unit == null) {
            length = new BigDecimal(spelling);
            months = 0;
        } else {
            long count = parts.group(1).isEmpty() ? 1 : Long.parseLong(parts.group(1));
            length = BigDecimal.valueOf(count).multiply(BigDecimal.valueOf(LENGTHS[UNITS.indexOf(unit)]));
            months = unit.equals("y") ? 12 * count : unit.equals("mo") ? count : 0;
        }
        Refusals.require(length.signum() > 0 && length.doubleValue() < 0x1p62, "the step cannot be " + spelling);
        isLocal = unit != null && length.longValue() >= DAY;
    }

    void requireKindOf(StepTime time) {
        Refusals.require((time.moment == null) == (unit == null),
                "it is " + (unit == null ? "a date" : "a plain number") + ", and the recipe's step is " + spelling);
    }

    /** The steps from one time to the other: 0 for a repeat, 1 for the next, more for a gap, or OFF_STEP. */
    long between(StepTime earlier, StepTime later) {
        double distance = unit == null ? later.rank.subtract(earlier.rank).doubleValue()
                : nanoseconds(later.on(isLocal)) - nanoseconds(earlier.on(isLocal));
        double exact = Math.min(distance / length.doubleValue(), 0x1p53);
        long steps = (long) Math.rint(exact);
        if (!"bd".equals(unit)) {
            return Math.abs(exact - steps) <= LEEWAY ? steps : OFF_STEP;
        }
        if (steps <= LONGEST_HOLIDAY) {
            return Math.min(steps, 1);
        }
        long weekdays = steps / 7 * 5;
        for (int day = 0; day < steps % 7; day++) {
            weekdays += isWeekend(earlier.on(true).plusDays(day)) ? 0 : 1;
        }
        return weekdays;
    }

    /** The day of the month of a series: the highest that it has, or 31 if it has only months' ends. */
    int dayKeptTo(Stream<StepTime> series) {
        LocalDateTime[] times = months == 0 ? new LocalDateTime[0]
                : series.map(time -> time.on(true)).toArray(LocalDateTime[]::new);
        return Arrays.stream(times).allMatch(Clock::isMonthEnd) ? 31
                : Arrays.stream(times).mapToInt(LocalDateTime::getDayOfMonth).max().getAsInt();
    }

    /** The time so many steps later. A month's last day stands for the day that its series keeps to. */
    StepTime after(StepTime time, long steps, int dayKeptTo) {
        if (unit == null) {
            return new StepTime(time.rank.add(length.multiply(BigDecimal.valueOf(steps))));
        }
        LocalDateTime from = time.on(true);
        LocalDateTime to;
        if (months > 0) {
            to = from.plusMonths(steps * months);
            to = isMonthEnd(from) ? to.withDayOfMonth(Math.min(dayKeptTo, to.toLocalDate().lengthOfMonth())) : to;
        } else if (unit.equals("bd")) {
            to = nearestWeekday(from, -1).plusWeeks(steps / 5);
            for (int day = 0; day < steps % 5; day++) {
                to = nearestWeekday(to.plusDays(1), 1);
            }
        } else {
            to = from.plus(Duration.ofNanos(length.longValue()).multipliedBy(steps));
        }
        return time.plus(Duration.between(from, to));
    }

    /** That of the step in which a time lies. Steps count from 1970, and weeks start on Monday. */
    StepTime startOf(StepTime time) {
        if (unit == null) {
            BigDecimal steps = time.rank.divide(length, 9, RoundingMode.HALF_UP); // 0.3 / 0.1 may be just below 3
            return new StepTime(steps.setScale(0, RoundingMode.FLOOR).multiply(length));
        }
        LocalDateTime from = time.on(isLocal);
        if (months > 0) {
            long month = (from.getYear() - 1970) * 12L + from.getMonthValue() - 1;
            LocalDate first = LocalDate.ofEpochDay(0).plusMonths(month - Math.floorMod(month, months));
            return time.plus(Duration.between(from, first.atStartOfDay()));
        }
        if (unit.equals("bd")) { // a weekend belongs to its Friday
            return time.plus(Duration.between(from, nearestWeekday(from, -1).toLocalDate().atStartOfDay()));
        }
        long sinceOrigin = nanoseconds(from) - (unit.equals("w") ? 4 * DAY : 0);
        return time.plus(Duration.ofNanos(-Math.floorMod(sinceOrigin, length.longValue())));
    }

    private static long nanoseconds(LocalDateTime time) {
        return time.toEpochSecond(ZoneOffset.UTC) * SECOND + time.getNano();
    }

    private static boolean isMonthEnd(LocalDateTime day) {
        return day.getDayOfMonth() == day.toLocalDate().lengthOfMonth();
    }

    private static boolean isWeekend(LocalDateTime day) {
        return day.getDayOfWeek().compareTo(DayOfWeek.FRIDAY) > 0;
    }

    private static LocalDateTime nearestWeekday(LocalDateTime day, int direction) {
        return isWeekend(day) ? nearestWeekday(day.plusDays(direction), direction) : day;
    }

    @Override
    public String toString() {
        return spelling;
    }
}
