package dl4jdataset;

import java.util.List;
import java.util.Map;

/** The settings of a recipe that only windows have: their clock, their known columns and their scale. */
final class WindowOptions {
    /** What a window does at missing steps. */
    enum Gaps { BREAK, FILL, IGNORE }

    /** What the columns that are forecast are standardized by. */
    enum ScaleBy { ID, WINDOW }

    /** Null where windows count rows. */
    final Clock clock;
    /** Whether the rows within one step are merged. */
    final boolean merges;
    final List<?> sums;
    /** Null for a recipe that knows no clock. */
    final Gaps gaps;
    final int lead;
    final List<?> known;
    final List<?> future;
    /** Null without such scaling. */
    final ScaleBy scaleBy;
    final Map<?, ?> scales;

    WindowOptions(RecipeSettings file, int window, boolean hasTime) {
        Object every = file.take("every");
        Object found = file.take("step");
        Object step = every == null ? found : every;
        clock = step == null || step.equals("row") ? null : new Clock(step);
        merges = every != null;
        sums = file.list("sums");
        gaps = file.choice("gaps", Gaps.class, step == null ? null : Gaps.BREAK);
        lead = file.whole("lead", 0, 0);
        known = file.list("known");
        future = file.list("future");
        scaleBy = file.choice("scale_by", ScaleBy.class, null);
        Refusals.require(scaleBy != ScaleBy.ID || file.has("scales"), Refusals.UNFITTED);
        Refusals.require(scaleBy == ScaleBy.ID || !file.has("scales"), "its scales were learnt with scale_by \"id\"");
        Refusals.require(gaps == null || step != null, Refusals.UNFITTED);
        scales = file.map("scales");
        Refusals.require(step == null || hasTime, "a step needs a column of times");
        Refusals.require(window > 0 || !areUsed(), "it has settings of windows, and no window");
    }

    /** Whether the recipe has any of them. */
    boolean areUsed() {
        return gaps != null || looksAhead() || lead > 0 || scaleBy != null;
    }

    /** Whether the features show anything of the future. */
    boolean looksAhead() {
        return !known.isEmpty() || !future.isEmpty();
    }

    boolean isKnown(Object key) {
        return known.contains(key) || future.contains(key);
    }

    /** The clock whose gaps end a window, or null. */
    Clock breakingClock() {
        return gaps == Gaps.IGNORE ? null : clock;
    }
}
