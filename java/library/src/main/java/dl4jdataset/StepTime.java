package dl4jdataset;

import java.math.BigDecimal;
import java.math.MathContext;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;

/** When a step is: a date with the clock of its zone, or a plain number. */
final class StepTime {
    /** What sorts the steps: the number, or the nanoseconds since 1970 in UTC. */
    final BigDecimal rank;
    /** Null for a number. */
    final Moment moment;

    StepTime(BigDecimal number) {
        rank = number;
        moment = null;
    }

    StepTime(Moment moment) {
        rank = BigDecimal.valueOf(moment.nanoseconds);
        this.moment = moment;
    }

    /** The date as its own clock shows it, or else in UTC. */
    LocalDateTime on(boolean localClock) {
        return localClock ? moment.clock : moment.time;
    }

    /** A later date, in the same zone. */
    StepTime plus(Duration distance) {
        return new StepTime(new Moment(moment.clock.plus(distance), zone()));
    }

    private ZoneOffset zone() {
        int seconds = (int) Duration.between(moment.time, moment.clock).getSeconds();
        return moment.hasZone ? ZoneOffset.ofTotalSeconds(seconds) : null;
    }

    /** As a cell or an answer holds it: a LocalDateTime, an OffsetDateTime or a Double. */
    Object value() {
        if (moment == null) {
            return rank.doubleValue();
        }
        return moment.hasZone ? moment.clock.atOffset(zone()) : moment.clock;
    }

    @Override
    public String toString() {
        if (moment == null) {
            BigDecimal shown = rank.scale() > 0 ? rank.round(new MathContext(15)) : rank;
            return shown.stripTrailingZeros().toPlainString();
        }
        boolean isDay = moment.clock.toLocalTime().equals(LocalTime.MIDNIGHT);
        return moment.clock.format(isDay ? DateTimeFormatter.ISO_LOCAL_DATE : DateTimeFormatter.ISO_LOCAL_DATE_TIME);
    }
}
