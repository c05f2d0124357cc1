"""A table filled, one-hot, scaled and split, beside Polars and scikit-learn; its memory; and how the work grows."""

from __future__ import annotations

import shutil
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from harness import QUICK, Job, peak_megabytes, race, report
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import dl4j_dataset as dl
from dl4j_dataset import encoders

ROWS = 5_000 if QUICK else 1_000_000
TRAIN = int(0.8 * ROWS)
LARGE_BYTES = 2e6 if QUICK else 2e9
NUMBERS = [f"n{index}" for index in range(12)]
CATEGORIES = {f"c{index}": count for index, count in enumerate((2, 3, 5, 8, 12, 20))}


def write_table(path: Path) -> None:
    random = np.random.default_rng(0)
    columns = {"key": pl.Series(np.arange(ROWS)).cast(pl.String).str.pad_start(8, "k")}
    for name in NUMBERS:
        columns[name] = pl.Series(np.where(random.random(ROWS) < 0.05, np.nan, random.normal(50, 10, ROWS).round(3)))
    for name, count in CATEGORIES.items():
        columns[name] = pl.Series([f"kind {letter}" for letter in "abcdefghijklmnopqrst"])[
            random.integers(0, count, ROWS)
        ]
    columns["y"] = pl.Series(["no", "yes"])[random.integers(0, 2, ROWS)]
    pl.DataFrame(columns).fill_nan(None).write_csv(path)


def save(out: Path, features: list[np.ndarray], labels: list[np.ndarray]) -> None:
    out.mkdir()
    for part, x, y in zip(("train", "test"), features, labels, strict=True):
        np.save(out / f"{part}.npy", x)
        np.save(out / f"{part}-labels.npy", y)


def with_polars(path: Path, out: Path) -> None:
    frame = pl.read_csv(path, columns=[*NUMBERS, *CATEGORIES, "y"])
    train = frame[:TRAIN]
    medians = train.select(pl.col(NUMBERS).median()).row(0, named=True)
    filled = [pl.col(name).fill_null(medians[name]) for name in NUMBERS]
    means = train.select(column.mean() for column in filled).row(0)
    deviations = train.select(column.std(ddof=0) for column in filled).row(0)

    def one_hot(name: str) -> list[pl.Expr]:
        return [(pl.col(name) == value).alias(f"{name}={value}") for value in train[name].unique().sort()]

    scaled = [(column - mean) / deviation for column, mean, deviation in zip(filled, means, deviations, strict=True)]
    channels = [*scaled, *(column for name in CATEGORIES for column in one_hot(name))]
    x, y = (frame.select(c.cast(pl.Float32) for c in side).to_numpy(order="c") for side in (channels, one_hot("y")))
    save(out, [x[:TRAIN], x[TRAIN:]], [y[:TRAIN], y[TRAIN:]])


def with_scikit_learn(path: Path, out: Path) -> None:
    frame = pd.read_csv(path, usecols=[*NUMBERS, *CATEGORIES, "y"])
    parts = frame[:TRAIN], frame[TRAIN:]
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    one_hot = OneHotEncoder(sparse_output=False, dtype=np.float32)
    steps = ColumnTransformer([("numbers", numbers, NUMBERS), ("categories", one_hot, list(CATEGORIES))])
    features = [steps.fit_transform(parts[0]).astype(np.float32), steps.transform(parts[1]).astype(np.float32)]
    save(out, features, [one_hot.fit_transform(parts[0][["y"]]), one_hot.transform(parts[1][["y"]])])


def with_polars_as_flags_do(path: Path, out: Path) -> None:
    """Gaps become 0, and every channel is standardized, as by --missing fill --normalize."""
    frame = pl.read_csv(path, columns=[*NUMBERS, *CATEGORIES, "y"])

    def one_hot(name: str) -> list[pl.Expr]:
        return [(pl.col(name) == value).alias(f"{name}={value}") for value in frame[name][:TRAIN].unique().sort()]

    channels = [pl.col(NUMBERS).fill_null(0), *(column for name in CATEGORIES for column in one_hot(name))]
    plain = frame.select(column.cast(pl.Float32) for column in channels)
    means, deviations = (plain[:TRAIN].select(one).row(0) for one in (pl.all().mean(), pl.all().std(ddof=0)))
    each = zip(plain.columns, means, deviations, strict=True)
    x = plain.select((pl.col(name) - mean) / deviation for name, mean, deviation in each).to_numpy(order="c")
    y = frame.select(column.cast(pl.Float32) for column in one_hot("y")).to_numpy(order="c")
    save(out, [x[:TRAIN], x[TRAIN:]], [y[:TRAIN], y[TRAIN:]])


def agreeing_with(peer: Callable[[Path, Path], None], path: Path, out: Path) -> Callable[[object], bool]:
    peer(path, out)
    expected = np.load(out / "test.npy")
    shutil.rmtree(out)

    def agrees(result) -> bool:
        found = np.load(out / "test.npy") if (out / "test.npy").exists() else dl.open(out / "test")[:].features
        shutil.rmtree(out)
        if result is not None:  # --auto also flags frequent gaps, which the peers do not
            found = found[:, [not name.endswith(" is missing") for name in result.feature_names]]
        return np.allclose(found, expected, atol=1e-4)

    return agrees


def beside_peers(path: Path) -> None:
    out = path.with_name("out")
    agrees, agrees_with_flags = (
        agreeing_with(peer, path, out) for peer in (with_scikit_learn, with_polars_as_flags_do)
    )
    features = dict.fromkeys(NUMBERS, encoders.Number(fill="median", scale="standardize"))
    recipe = dl.Recipe(features | dict.fromkeys(CATEGORIES, encoders.Category()), {"y": encoders.Classes()})
    flags = {"label": "y", "drop": "key", "one_hot": list(CATEGORIES), "missing": "fill", "normalize": True}

    def ours(check=agrees, **options) -> Job:
        return Job(lambda: dl.convert(path, out, split=0.8, batch_size=1024, **options), check)

    jobs = {
        "recipe": ours(recipe=recipe),
        "polars": Job(lambda: with_polars(path, out), agrees),
        "auto": ours(label="y", auto=True, drop="key"),
        "flags": ours(agrees_with_flags, **flags),
        "polars as flags do": Job(lambda: with_polars_as_flags_do(path, out), agrees_with_flags),
        "metadata": ours(label="y", auto=True, metadata="key"),
        "scikit-learn": Job(lambda: with_scikit_learn(path, out), agrees),
    }
    seconds = race(jobs, warm_bytes=8 * path.stat().st_size)
    work, own = f"{ROWS:,} rows filled, one-hot, scaled and split", seconds["auto"]
    for way, peer in (("recipe", "polars"), ("auto", "polars"), ("flags", "polars as flags do")):
        ratio, note = seconds[way] / seconds[peer], f"{seconds[way]:.2f} s"
        report(f"{work}, by {way}", ratio, "x a Polars script's time", at_most=1.25, note=note)
    report(work, seconds["scikit-learn"] / own, "x the speed of pandas with scikit-learn", at_least=4)
    report(f"{work}, with metadata", seconds["metadata"] / own, "x the time without", at_most=1.5)


def memory(path: Path) -> None:
    header, _, rows = path.read_bytes().partition(b"\n")
    copies, out = int(LARGE_BYTES // len(rows)) + 1, path.with_name("out")
    with path.open("wb") as stream:
        stream.writelines([header, b"\n", *[rows] * copies])
    options = "label='y', auto=True, split=0.8, shuffle=True, stratify=True, batch_size=1024"
    work = (
        f"assert sum(p.examples for p in dl.convert({str(path)!r}, {str(out)!r}, {options}).parts.values()) == "
        f"{ROWS * copies}"
    )
    _, peak = peak_megabytes(work, "import dl4j_dataset as dl")
    report(
        f"Peak memory, {path.stat().st_size / 1e9:.2g} GB with median fills, shuffled and stratified",
        peak,
        "MB",
        at_most=500,
    )
    shutil.rmtree(out)


def main() -> None:
    warnings.simplefilter("ignore", dl.DataWarning)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        write_table(path)
        beside_peers(path)
        memory(path)


if __name__ == "__main__":
    main()
