"""Raw rows to an INDArray in Java: Recipe beside the same job as DataVec's TransformProcess."""

from __future__ import annotations

import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from harness import QUICK, Figure, report

import dl4j_dataset as dl
import real_dl4j
from dl4j_dataset.encoders import Category, Number

ROWS = 100 if QUICK else 10_000
WARM_UP, ROUNDS = (0, 1) if QUICK else (6, 9)
TABLES = {"4 numbers": (4, ()), "12 numbers and 6 categories": (12, (2, 3, 5, 8, 12, 20))}


def measure(folder: Path, numbers: int, categories: tuple[int, ...]) -> dict[tuple[int, str], Figure]:
    """The seconds of one call, by its rows and its job."""
    random, columns, encoders = np.random.default_rng(0), {}, {}
    for index in range(numbers):
        columns[f"n{index}"] = np.where(random.random(ROWS) < 0.05, np.nan, random.normal(50, 10, ROWS).round(3))
        encoders[f"n{index}"] = Number(fill="median", scale="standardize")
    for index, count in enumerate(categories):
        columns[f"c{index}"] = [f"kind {number}" for number in random.integers(0, count, ROWS)]
        encoders[f"c{index}"] = Category()
    table, recipe = folder / "rows.csv", folder / "recipe.json"
    pd.DataFrame(columns).to_csv(table, index=False)
    dl.Recipe(encoders).fit(table).save(recipe)
    words = [*real_dl4j.command("benchmark.Serving", jvm_options=()), recipe, table, str(WARM_UP + ROUNDS)]
    lines = subprocess.run(words, capture_output=True, text=True, check=True).stdout.splitlines()
    turns = defaultdict(list)
    for rows, job, seconds in map(str.split, lines):
        turns[int(rows), job].append(float(seconds))
    return {key: Figure(min(seconds[WARM_UP:]), seconds[WARM_UP:]) for key, seconds in turns.items()}


if __name__ == "__main__":
    for title, shape in TABLES.items():
        with tempfile.TemporaryDirectory() as work:
            seconds = measure(Path(work), *shape)
        for rows, scale, unit in ((1, 1e6, "µs"), (ROWS, 1e3, "ms")):
            peer, ours, maps = (scale * seconds[rows, job] for job in ("datavec", "writables", "maps"))
            report(
                f"Recipe in Java, {rows:,} row{'s' if rows > 1 else ''} of {title}, against TransformProcess",
                seconds[rows, "datavec"] / seconds[rows, "writables"],
                "times as fast",
                at_least=1,
                note=f"{ours:.3g} {unit} against {peer:.3g} {unit}; from maps, {maps:.3g} {unit}",
            )
