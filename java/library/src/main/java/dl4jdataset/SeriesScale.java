package dl4jdataset;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Standardizes the columns that are forecast by their own series, or by their own window. */
final class SeriesScale {
    private static final double FLAT = 1e-6; // a deviation below this share of the mean is rounding
    private static final Pattern LEADING_ZEROS = Pattern.compile("^0+(?=[0-9]+$)");

    /** (x - center) / spread, for each number that is forecast. */
    static final class Scale {
        final double[] centers;
        final double[] spreads;
        /** Whether it is that of one window, which the recipe cannot look up again. */
        final boolean isOwn;

        Scale(double[] centers, double[] spreads, boolean isOwn) {
            this.centers = centers;
            this.spreads = spreads;
            this.isOwn = isOwn;
        }
    }

    private final List<int[]> pasts = new ArrayList<>(); // the input and the channel of each such number
    private final Map<Slot, int[]> entries = new HashMap<>();
    private final Map<String, Scale> learnt = new HashMap<>();
    private final Map<String, Scale> byBareId = new HashMap<>(); // null where several ids share one
    private final boolean hasIds;

    SeriesScale(RecipePlan plan) {
        hasIds = plan.options.id != null;
        Refusals.require(!plan.forecastColumns.isEmpty(), "scale_by needs a number to forecast among the features");
        for (Object key : plan.forecastColumns) {
            int input = 0;
            while (plan.inputs.get(input).form != Slot.Form.STEPS || plan.inputs.get(input).indexOf(key) < 0) {
                input++;
            }
            Slot past = plan.inputs.get(input);
            int numbers = RecipePlan.encodersOf(plan.outputs).filter(label -> label.column.key.equals(key))
                    .mapToInt(Encoder::width).min().orElse(0);
            Encoder feature = past.encoders.get(past.indexOf(key));
            Refusals.require(feature.holdsQuantities() && numbers <= feature.width(), "scale_by needs plain numbers");
            for (int entry = 0; entry < numbers; entry++) {
                markChannels(plan, key, entry);
                pasts.add(new int[] {input, past.start(past.indexOf(key)) + entry});
            }
        }
        plan.options.windows.scales.forEach((id, pairs) -> learnt.put(id.toString(), scaleOf(pairs)));
        learnt.forEach((id, scale) -> byBareId.put(bare(id), byBareId.containsKey(bare(id)) ? null : scale));
    }

    /** Spelled as for a category, and without the leading zeros that a column of numbers cannot keep. */
    private static String bare(String id) {
        return LEADING_ZEROS.matcher(NameList.plain(id)).replaceFirst("");
    }

    private void markChannels(RecipePlan plan, Object key, int entry) {
        List<Slot> slots = new ArrayList<>(plan.inputs);
        slots.addAll(plan.outputs);
        for (Slot slot : slots) {
            if (slot.indexOf(key) >= 0 && (slot.isLabel || slot.form == Slot.Form.STEPS)) {
                int[] own = entries.computeIfAbsent(slot, any -> new int[slot.stepWidth()]);
                for (int offset = 0; offset < slot.offsets.length; offset++) {
                    own[offset * slot.width + slot.start(slot.indexOf(key)) + entry] = pasts.size() + 1;
                }
            }
        }
    }

    private Scale scaleOf(Object given) {
        List<?> pairs = RecipeSettings.as(List.class, given, "a scale");
        Refusals.require(pairs.size() == pasts.size(), "the scales do not fit the columns that are forecast");
        Scale scale = new Scale(new double[pairs.size()], new double[pairs.size()], false);
        for (int entry = 0; entry < pairs.size(); entry++) {
            List<?> pair = RecipeSettings.as(List.class, pairs.get(entry), "a scale");
            Refusals.require(pair.size() == 2, "a scale is a center and a spread");
            scale.centers[entry] = RecipeSettings.as(Number.class, pair.get(0), "a center").doubleValue();
            scale.spreads[entry] = RecipeSettings.as(Number.class, pair.get(1), "a spread").doubleValue();
            Refusals.require(scale.spreads[entry] > 0, "a spread must be above 0");
        }
        return scale;
    }

    /** The count of numbers that are forecast. */
    int size() {
        return pasts.size();
    }

    /** Which of those numbers a channel of a slot's step holds, or -1. */
    int entryOf(Slot slot, int channel) {
        int[] own = entries.get(slot);
        return own == null ? -1 : own[channel] - 1;
    }

    /** What training learnt of this id, or else of the only one that it can be another spelling of, or null. */
    Scale ofSeries(String id) {
        Scale scale = learnt.get(hasIds ? id : "");
        return scale != null || id == null ? scale : byBareId.get(bare(id));
    }

    /** That of its series or, where training lacked that, its own. */
    Scale ofWindow(EncodedExample window, List<SlotTrack> tracks) {
        Scale scale = ofSeries(window.name);
        if (scale != null) {
            return scale;
        }
        scale = new Scale(new double[size()], new double[size()], true);
        for (int entry = 0; entry < size(); entry++) {
            SlotTrack track = tracks.get(pasts.get(entry)[0]);
            int channel = pasts.get(entry)[1];
            double[] steps = new double[window.length(track)];
            Arrays.setAll(steps, time -> window.step(track, time, 0).values[channel]);
            double[] given = Arrays.stream(steps).filter(value -> !Double.isNaN(value)).toArray();
            double mean = Arrays.stream(given).average().orElse(0);
            double deviation = Math.sqrt(Arrays.stream(given).map(x -> (x - mean) * (x - mean)).average().orElse(0));
            double flatSpread = mean == 0 ? 1 : Math.abs(mean); // so that a change still counts in proportion
            scale.centers[entry] = mean;
            scale.spreads[entry] = deviation > FLAT * Math.abs(mean) ? deviation : flatSpread;
        }
        return scale;
    }
}
