package dl4jdataset;

import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Parts of a date or a time, each as a number or as a sine and a cosine. */
final class TimeEncoder extends Encoder {
    /** A part, with its first value and the length of its cycle, or 0 if it has none. */
    private enum Part {
        YEAR(0, 0), MONTH(1, 12), DAY(1, 31), WEEKDAY(0, 7), DAY_OF_YEAR(1, 366),
        HOUR(0, 24), MINUTE(0, 60), SECOND(0, 60), ELAPSED(0, 0), SINCE_PREVIOUS(0, 0);

        final int first;
        final int period;

        Part(int first, int period) {
            this.first = first;
            this.period = period;
        }

        static Part named(String name) {
            for (Part part : values()) {
                if (RecipeSettings.spelling(part).equals(name)) {
                    return part;
                }
            }
            throw Refusals.of("this Java library does not know the part " + Refusals.quoted(name) + Refusals.UPGRADE);
        }
    }

    private static final List<String> USUAL_PARTS = Arrays.asList("year", "month", "day", "weekday");

    private final List<Part> parts = new ArrayList<>();
    private final List<Part> straight = new ArrayList<>(); // those that are no sine and cosine
    private final TimeReader reader;
    private final LocalDateTime origin;
    private final LocalDateTime filler;
    private final ColumnScale scale;

    TimeEncoder(SourceColumn column, RecipeSettings settings) {
        super(column);
        boolean isCyclic = settings.flag("cyclic");
        for (String name : settings.has("parts") ? settings.names("parts") : USUAL_PARTS) {
            Part part = Part.named(name);
            parts.add(part);
            if (!isCyclic || part.period == 0) {
                straight.add(part);
            }
        }
        reader = new TimeReader(column, settings.text("date_format"));
        String fill = settings.text("fill");
        Refusals.require(!"median".equals(fill) || settings.has("fill_value"), Refusals.UNFITTED);
        Refusals.require(!parts.contains(Part.ELAPSED) || settings.has("origin"), Refusals.UNFITTED);
        filler = TimeReader.inIso("median".equals(fill) ? settings.text("fill_value") : fill);
        origin = TimeReader.inIso(settings.text("origin"));
        scale = new ColumnScale(settings, straight.size());
        settings.finish("fill_value", "center", "spread");
    }

    @Override
    RawColumn raw() {
        return raw(RawColumn.Kind.TIME);
    }

    @Override
    int width() {
        return 2 * parts.size() - straight.size();
    }

    @Override
    List<String> channels(String name) {
        List<String> names = new ArrayList<>();
        for (Part part : parts) {
            String own = name + "." + RecipeSettings.spelling(part);
            if (straight.contains(part)) {
                names.add(own);
            } else {
                Collections.addAll(names, own + ".sin", own + ".cos");
            }
        }
        return names;
    }

    @Override
    boolean looksBack() {
        return parts.contains(Part.SINCE_PREVIOUS);
    }

    @Override
    Object following(Object cell, Object before) {
        return looksBack() ? new Interval(reader.read(cell), (Interval) before) : cell;
    }

    /** A step's time, which may be missing, and the last time before it. */
    private static final class Interval {
        final Moment time;
        final Moment previous;

        Interval(Moment time, Interval before) {
            this.time = time;
            if (before == null) {
                previous = null;
            } else {
                previous = before.time == null ? before.previous : before.time;
            }
        }

        /** In whole microseconds, since nanoseconds would overflow past 292 years. */
        double days() {
            if (time == null || previous == null) {
                return 0;
            }
            long microseconds = Math.floorDiv(time.nanoseconds, 1000L) - Math.floorDiv(previous.nanoseconds, 1000L);
            return microseconds / (Moment.DAY / 1000.0);
        }
    }

    @Override
    boolean encode(Object cell, double[] out, int at, double[] before, RowNotes notes) {
        Moment given = cell instanceof Interval ? ((Interval) cell).time : reader.read(cell);
        if (given == null && filler == null) {
            return leaveGap(out, at);
        }
        int next = at;
        for (Part part : parts) {
            double value = part == Part.SINCE_PREVIOUS
                    ? ((Interval) cell).days() : valueOf(part, given == null ? filler : timeFor(part, given));
            int index = straight.indexOf(part);
            if (index < 0) {
                double angle = 2 * Math.PI * (value - part.first) / part.period;
                out[next++] = Math.sin(angle);
                out[next++] = Math.cos(angle);
            } else {
                out[next++] = scale.scaled(value, index);
            }
        }
        return given != null;
    }

    private LocalDateTime timeFor(Part part, Moment given) {
        return part != Part.ELAPSED && column.source.followsLocalClock ? given.clock : given.time;
    }

    private double valueOf(Part part, LocalDateTime time) {
        switch (part) {
            case YEAR: return time.getYear();
            case MONTH: return time.getMonthValue();
            case DAY: return time.getDayOfMonth();
            case WEEKDAY: return time.getDayOfWeek().ordinal();
            case DAY_OF_YEAR: return time.getDayOfYear();
            case HOUR: return time.getHour();
            case MINUTE: return time.getMinute();
            case SECOND: return time.getSecond();
            default:
                long days = time.toLocalDate().toEpochDay() - origin.toLocalDate().toEpochDay();
                long within = time.toLocalTime().toNanoOfDay() - origin.toLocalTime().toNanoOfDay();
                return days + within / (double) Moment.DAY;
        }
    }

    @Override
    Object decode(double[] values) {
        Map<String, Double> answer = new LinkedHashMap<>();
        int at = 0;
        for (Part part : parts) {
            int index = straight.indexOf(part);
            double value = values[at++];
            if (index < 0) {
                double steps = Math.rint(Math.atan2(value, values[at++]) * part.period / (2 * Math.PI));
                answer.put(RecipeSettings.spelling(part), (steps + part.period) % part.period + part.first);
            } else {
                answer.put(RecipeSettings.spelling(part), scale.unscaled(value, index));
            }
        }
        return answer;
    }
}
