"""Batches of like length beside a plain shuffle: their padding, the time to write them, and DL4J's epoch on them."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from feeding import jvm
from harness import QUICK, Job, Timed, peak_megabytes, race, report

import dl4j_dataset as dl

COUNT, TRAINED = (640, 64) if QUICK else (32_000, 960)
CHANNELS, SIZE = 8, 32
WAYS = {"shuffled": {}, "by length": {"by_length": True}}


def save_source(folder: Path, count: int) -> None:
    """The lengths are log-normal, with a median of 30 steps."""
    random = np.random.default_rng(0)

    def batch() -> dl.DataSet:
        lengths = np.ceil(random.lognormal(np.log(30), 0.7, SIZE)).astype(int)
        steps = [random.random((length, CHANNELS), np.float32) for length in lengths]
        return dl.sequences.pad(steps, random.integers(0, 3, SIZE), num_classes=3)

    dl.save_batches((batch() for _ in range(count // SIZE)), folder, progress=False)


def writing(work: Path, count: int) -> dict[str, Job]:
    save_source(work / "source", count)

    def job(name: str) -> Job:
        return Job(
            lambda: dl.convert(work / "source", work / name, batch_size=SIZE, shuffle=True, seed=1, **WAYS[name]),
            lambda done: done.parts["data"].examples == count,
            lambda: shutil.rmtree(work / name, ignore_errors=True),
        )

    return {name: job(name) for name in WAYS}


def write(work: Path) -> None:
    times = race(writing(work, COUNT), rounds=3)
    plain, ours = (100 * dl.inspect(work / name, values=True)["padding"]["share"] for name in WAYS)
    title = f"{COUNT:,} log-normal sequences in batches of {SIZE}"
    report(f"Padding of {title}, by length", ours, "%", at_most=15, note=f"{plain:.0f}% when shuffled")
    note = f"{times['by length']:.3g} s against {times['shuffled']:.3g} s"
    ratio = times["by length"] / times["shuffled"]
    report("Write those by length, against a plain shuffle", ratio, "times as long", at_most=1.3, note=note)
    call = f"dl.save_batches(dl.open({str(work / 'source')!r}), {str(work / 'peak')!r}, {SIZE}, by_length=True, seed=1)"
    size = sum(file.stat().st_size for file in (work / "source").iterdir()) / 1e6
    report("Peak memory of that", peak_megabytes(call, "import dl4j_dataset as dl")[1], "MB", note=f"for {size:.0f} MB")


def train(java: subprocess.Popen[str], work: Path) -> None:
    race(writing(work, TRAINED), rounds=1)

    def epoch(name: str) -> Job:
        def run() -> Timed:
            assert java.stdout
            print("fit existing", work / name, file=java.stdin, flush=True)
            _, seconds, updates = next(line for line in java.stdout if line.startswith("done ")).split()
            return Timed(float(seconds), int(updates))

        return Job(run, lambda updates: updates == TRAINED // SIZE)

    times = race({name: epoch(name) for name in WAYS}, rounds=2)
    report(
        f"DL4J's epoch of an LSTM of 32 units on {TRAINED:,} of them, by length against shuffled",
        times["shuffled"] / times["by length"],
        "times as fast",
        note=f"{times['by length']:.3g} s against {times['shuffled']:.3g} s",
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder))
    with jvm() as process, tempfile.TemporaryDirectory() as folder:
        train(process, Path(folder))
