"""Windows of many series, from Parquet to batches, beside a bare NumPy script that checks nothing."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
from harness import QUICK, Job, peak_megabytes, race, report
from numpy.lib.stride_tricks import sliding_window_view
from pyarrow import parquet

import dl4j_dataset as dl

SERIES, STEPS, WINDOW, HORIZON, BATCH = (10 if QUICK else 1000), 1000, 96, 24, 1024
WINDOWS = SERIES * (STEPS - WINDOW - HORIZON + 1)
OPTIONS = {"id": "id", "time": "time", "window": WINDOW, "horizon": HORIZON, "labels_2d": True, "batch_size": BATCH}


def write_panel(path: Path) -> None:
    hours = np.datetime64("2024-01-01", "s") + np.arange(STEPS) * 3600
    values = np.random.default_rng(0).random(SERIES * STEPS, np.float32)
    ids = np.repeat(np.arange(SERIES), STEPS)
    parquet.write_table(pa.table({"id": ids, "time": np.tile(hours, SERIES), "value": values}), path)


def with_numpy(source: Path, out: Path) -> None:
    """It writes the big-endian numbers of DL4J's files, without their headers and ids."""
    ids, times, values = (column.to_numpy() for column in parquet.read_table(source).columns)
    order = np.lexsort((times, ids))
    ids, spans = ids[order], sliding_window_view(values[order], WINDOW + HORIZON)
    starts = np.flatnonzero(ids[: len(spans)] == ids[WINDOW + HORIZON - 1 :])
    out.mkdir()
    for index, first in enumerate(range(0, len(starts), BATCH)):
        batch = spans[starts[first : first + BATCH]]
        with (out / f"dataset-{index}.bin").open("wb") as file:
            file.write(batch[:, :WINDOW].astype(">f4").data)
            file.write(batch[:, WINDOW:].astype(">f4").data)


def job(out: Path, run: Callable[[], object]) -> Job:
    def holds_all(_: object) -> bool:
        size = sum(file.stat().st_size for file in out.iterdir())
        shutil.rmtree(out)
        return 1 <= size / (WINDOWS * (WINDOW + HORIZON) * 4) < 1.1

    return Job(run, holds_all)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        source, out = Path(folder, "panel.parquet"), Path(folder, "out")
        write_panel(source)
        ours = job(out, lambda: dl.convert(source, out, force=True, **OPTIONS))
        times = race({"ours": ours, "numpy": job(out, lambda: with_numpy(source, out))})
        work = f"{WINDOWS:,} windows of {WINDOW} steps with a horizon of {HORIZON}, against bare NumPy"
        report(work, times["ours"] / times["numpy"], "x its time", at_most=2, note=f"{times['ours']:.2f} s")
        call = f"dl.convert({str(source)!r}, {str(out)!r}, force=True, **{OPTIONS})"
        report("Peak memory for those", peak_megabytes(call, "import dl4j_dataset as dl")[1], "MB", at_most=300)
