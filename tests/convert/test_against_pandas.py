"""Random long tables through `convert`, beside a plain reference that follows the manual. `check` agrees too."""

import warnings

import numpy as np
import pandas as pd
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import dl4j_dataset as dl

FEATURES = ["a", "b"]


@st.composite
def jobs(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    form = draw(st.sampled_from(["rows", "sequences", "windows", "one series"]))
    lengths = [random.integers(12, 30)] if form == "one series" else random.integers(4, 9, random.integers(3, 7))
    frame = pd.DataFrame([(f"s{at}", step) for at, length in enumerate(lengths) for step in range(length)])
    frame.columns, gaps = ["who", "t"], draw(st.sampled_from([0, 0.1]))
    for name in ("a", "b", "y"):
        frame[name] = np.where(random.random(len(frame)) < gaps, np.nan, random.normal(50, 9, len(frame)).round(2))
    options = {"features": FEATURES, "label": "y", "regression": True}
    options |= draw(st.sampled_from([{"missing": "drop"}, {"missing": "mask"}, {"missing": "drop", "fill": "mean"}]))
    options |= {} if form == "rows" else {"time": "t"} | ({} if form == "one series" else {"id": "who"})
    options |= {"labels_per": "step"} if form == "sequences" else {}
    if form in ("windows", "one series"):
        options |= {"window": draw(st.integers(1, 3)), "stride": draw(st.integers(1, 2)), "labels_2d": True}
    options |= draw(st.sampled_from([{}, {"split": 0.6}])) | draw(st.sampled_from([{}, {"normalize": True}]))
    return frame.sample(frac=1, random_state=random), options, draw(st.sampled_from(["in.csv", "in.parquet"]))


def parts_of(frame, options):
    """For each part, its units: single rows, or series."""
    needed = ["y"] if "fill" in options else [*FEATURES, "y"]
    if "time" not in options:
        units = [frame.iloc[[row]] for row in range(len(frame))]
    else:
        units = [rows.sort_values("t") for _, rows in frame.groupby("who", sort=False)]
    if "window" not in options and options["missing"] == "drop":
        units = [rows for rows in (rows.dropna(subset=needed) for rows in units) if len(rows)]
    elif "id" in options and "window" not in options:
        units = [rows for rows in units if rows[FEATURES].notna().all(axis=1).any()]
    if "split" not in options:
        return [units]
    if "window" in options:
        return parts_in_time(units, options)
    return [units[: max(1, int(0.6 * len(units)))], units[max(1, int(0.6 * len(units))) :]]


def parts_in_time(units, options):
    """All series are cut at the time of the first target that is beyond the training share."""
    size, whole = (
        options["window"],
        [rows.fillna(dict.fromkeys(FEATURES, 0)) if "fill" in options else rows for rows in units],
    )
    times = sorted(
        y[0] for _, y in examples_of([rows.assign(y=rows["t"] + 0 * rows["y"]) for rows in whole], options, True)
    )
    assume(len(set(times)) > 1)
    cutoff = max(times[max(1, int(0.6 * len(times)))], min(time for time in times if time > times[0]))
    train = [rows[rows["t"] < cutoff] for rows in units]
    return [[rows for rows in train if len(rows) > size], [rows[rows["t"] >= cutoff - size] for rows in units]]


def examples_of(units, options, times=False):
    """Each has its features [steps, 2] and its labels [steps or 1], with NaN for what is masked."""
    if "window" not in options:
        return [(rows[FEATURES].to_numpy(), rows["y"].to_numpy()) for rows in units]
    size = options["window"]
    windows = [
        (rows[FEATURES].to_numpy()[start : start + size], rows["y"].to_numpy()[[start + size]])
        for rows in units
        for start in range(0, len(rows) - size, options["stride"])
    ]
    if times and options["missing"] == "mask":  # a masked target still has its time
        starts = [rows["t"].to_numpy()[size :: options["stride"]] for rows in units]
        windows = [(x, np.array([time])) for (x, _), time in zip(windows, np.concatenate(starts), strict=True)]
    if options["missing"] == "drop":
        return [(x, y) for x, y in windows if not np.isnan(x).any() and not np.isnan(y).any()]
    return [(x, y) for x, y in windows if not np.isnan(x).any(axis=1).all()]


def reference(frame, options):
    parts = parts_of(frame, options)
    assume(all(parts))
    if "fill" in options:
        means = pd.concat(parts[0])[FEATURES].mean()
        parts = [[rows.fillna(means) for rows in units] for units in parts]
    parts = [examples_of(units, options) for units in parts]
    assume(all(parts))
    parts = [[masked(x.copy(), y.copy(), options) for x, y in part] for part in parts]
    if options.get("normalize"):
        steps = pd.DataFrame(np.vstack([x for x, _ in parts[0]]))
        assume(steps.std(ddof=0).min() > 0.1)
        parts = [[((x - steps.mean().to_numpy()) / steps.std(ddof=0).to_numpy(), y) for x, y in part] for part in parts]
    return parts


def masked(x, y, options):
    """A step that lacks one feature is masked whole. A single row has no features mask, so it loses its label."""
    lacks = np.isnan(x).any(axis=1)
    if "time" in options:
        x[lacks] = np.nan
    else:
        y[lacks] = np.nan
    return x, y


def assert_equal(data, examples):
    assert len(data) == len(examples)
    for index, (x, y) in enumerate(examples):
        for name, expected in (("features", x), ("labels", y[:, None])):
            values, mask = getattr(data, name)[index], getattr(data, f"{name}_mask")
            values = values.T if values.ndim == 2 else values[None]
            padded = np.full(values.shape, np.nan)
            padded[: len(expected)] = expected
            is_real = ~np.isnan(padded)
            np.testing.assert_allclose(values[is_real], padded[is_real], atol=2e-4)
            if name == "labels" or data.features.ndim == 3:
                shown = np.ones(len(values)) if mask is None else mask[index]
                assert shown.tolist() == is_real.any(axis=1).tolist()
            else:
                assert not values[~is_real].any()


def convert(frame, options, source, **more):
    frame.to_csv(source, index=False) if source == "in.csv" else frame.to_parquet(source, index=False)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", dl.DataWarning)
        return dl.convert(source, "out" if more else "out.bin", force=True, **options, **more)


@settings(max_examples=3 * settings.default.max_examples)
@given(jobs())
def test_convert_equals_the_reference(job):
    expected = reference(*job[:2])
    for part, examples in zip(convert(*job).parts.values(), expected, strict=True):
        assert_equal(dl.load(part.place), examples)


@given(jobs(), st.integers(1, 9), st.sampled_from(["NCW", "NWC"]))
def test_what_convert_writes_gets_no_error_from_check(job, batch_size, layout):
    reference(*job[:2])  # which leaves out the jobs with an empty part
    convert(*job, batch_size=batch_size, layout=layout, shuffle=not job[1].get("split"))
    assert [finding for finding in dl.check("out", layout=layout) if finding.severity == "error"] == []
