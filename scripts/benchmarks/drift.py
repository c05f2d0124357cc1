"""How often `check` finds drift in rows of the training kind, and what the profile costs."""

from __future__ import annotations

import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pyarrow as pa

import dl4j_dataset as dl

WORDS = np.array([f"w{index}" for index in range(500)])
ZIPF = 1 / np.arange(1, 501) ** 1.5


def table(rows: int, seed: int) -> pa.Table:
    """Twelve columns, with long tails, ties, gaps and rare categories."""
    random = np.random.default_rng(seed)
    return pa.table(
        {
            "normal": random.normal(50, 10, rows),
            "uniform": random.random(rows),
            "price": random.lognormal(10, 1, rows),
            "income": random.lognormal(5, 2, rows),
            "count": random.poisson(2, rows),
            "mostly zero": random.exponential(100, rows) * (random.random(rows) < 0.15),
            "flag": random.random(rows) < 0.2,
            "with gaps": np.where(random.random(rows) < 0.1, np.nan, random.random(rows)),
            "few gaps": np.where(random.random(rows) < 0.005, np.nan, random.random(rows)),
            "plan": WORDS[random.choice(3, rows, p=[0.6, 0.3, 0.1])],
            "town": WORDS[random.choice(500, rows, p=ZIPF / ZIPF.sum())],
            "y": WORDS[random.integers(0, 2, rows)],
        }
    )


def false_alarms(trained: int, rows: int, runs: int) -> int:
    """Each run has a training table and a new table of its own."""
    number, category = dl.encoders.Number(fill="median"), dl.encoders.Category()
    features = {name: category if name in ("plan", "town") else number for name in table(1, 0).column_names[:-1]}
    recipe = dl.Recipe(features, {"y": dl.encoders.Classes()})
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", dl.DataWarning)
        fitted = (recipe.fit(table(trained, 2 * run)) for run in range(runs))
        return sum(bool(dl.check(table(rows, 2 * run + 1), recipe=one)) for run, one in enumerate(fitted))


def cost_of_the_profile() -> None:
    from harness import report
    from recipes import ROWS, write_table

    from dl4j_dataset._prepare import fitting

    measure, spent, shares = fitting.profile_of, [], []

    def timed(train):
        start = time.perf_counter()
        profile = measure(train)
        spent.append(time.perf_counter() - start)
        return profile

    fitting.profile_of = timed
    with tempfile.TemporaryDirectory() as folder:
        write_table(path := Path(folder, "table.csv"))
        for _ in range(5):
            start = time.perf_counter()
            dl.convert(path, Path(folder, "out"), label="y", auto=True, split=0.8, batch_size=1024, force=True)
            shares.append(100 * spent[-1] / (time.perf_counter() - start))
    report(f"The profile of {ROWS:,} rows", float(np.median(shares)), "% of the conversion's time", at_most=10)


def main() -> None:
    from harness import QUICK, report

    sizes = [(20, 200), (1_000, 200), (50_000, 40), (1_000_000, 10)]
    for rows, runs in sizes[:1] if QUICK else sizes:
        runs = 2 if QUICK else runs
        alarms = sum(false_alarms(trained, rows, runs) for trained in (200, 10_000))
        work = f"{rows:,} new rows of the training kind"
        report(work, 50 * alarms / runs, "% of runs have a finding", at_most=5, note=f"{2 * runs} runs")
    cost_of_the_profile()


if __name__ == "__main__":
    main()
