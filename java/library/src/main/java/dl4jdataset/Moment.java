package dl4jdataset;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.Temporal;
import java.util.Date;

/** A time, which is in UTC if it had a zone. */
final class Moment {
    static final long SECOND = 1_000_000_000L; // in nanoseconds
    static final long DAY = 86_400 * SECOND;

    private static final String OUT_OF_RANGE = "the time is outside the years 1678 to 2261";
    private static final long FAR_SECONDS = 1L << 40; // beyond those years, and within what LocalDateTime holds

    final LocalDateTime time;
    /** As it was written. */
    final LocalDateTime clock;
    final boolean hasZone;
    final long nanoseconds;

    Moment(LocalDateTime local, ZoneOffset zone) {
        time = zone == null ? local : local.minusSeconds(zone.getTotalSeconds());
        clock = local;
        hasZone = zone != null;
        Refusals.require(1678 <= time.getYear() && time.getYear() <= 2261, OUT_OF_RANGE);
        nanoseconds = time.toEpochSecond(ZoneOffset.UTC) * SECOND + time.getNano();
    }

    /** Null for a date that databases write for "never" and "still open". */
    static Moment unlessPlaceholder(LocalDateTime local, ZoneOffset zone) {
        return local.getYear() == 1 || local.getYear() == 9999 ? null : new Moment(local, zone);
    }

    static Moment of(Instant instant) {
        Refusals.require(Math.abs(instant.getEpochSecond()) < FAR_SECONDS, OUT_OF_RANGE);
        return unlessPlaceholder(LocalDateTime.ofInstant(instant, ZoneOffset.UTC), ZoneOffset.UTC);
    }

    /** The time of a Java value that is not text, or null for a placeholder. */
    static Moment of(Object cell) {
        if (cell instanceof LocalDateTime) {
            return unlessPlaceholder((LocalDateTime) cell, null);
        }
        if (cell instanceof LocalDate) {
            return unlessPlaceholder(((LocalDate) cell).atStartOfDay(), null);
        }
        if (cell instanceof LocalTime) {
            return new Moment(((LocalTime) cell).atDate(LocalDate.ofEpochDay(0)), null);
        }
        if (cell instanceof OffsetDateTime || cell instanceof ZonedDateTime) {
            OffsetDateTime written = OffsetDateTime.from((Temporal) cell);
            Refusals.require(Math.abs(written.toEpochSecond()) < FAR_SECONDS, OUT_OF_RANGE);
            return unlessPlaceholder(written.toLocalDateTime(), written.getOffset());
        }
        if (cell instanceof Instant) {
            return of((Instant) cell);
        }
        if (cell.getClass() == Date.class) { // those of java.sql depend on the machine's zone
            return of(((Date) cell).toInstant());
        }
        throw Refusals.of(Refusals.described(cell) + " is not a time. Pass text, or a class of java.time");
    }
}
