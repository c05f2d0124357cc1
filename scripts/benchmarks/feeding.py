"""Saved batches into DL4J: Batches beside ExistingMiniBatchDataSetIterator, and beside batches that are in memory."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from harness import QUICK, Figure, Job, Timed, race, report

import dl4j_dataset as dl
import real_dl4j

FOLDERS = [(128, 784, 470), (32, 30, 1000)]  # examples in a file, features, files
CLASSES = 10
STRETCH_OF_A_SMALL_HEAP = 64 << 20
WARM_UP, ROUNDS = {"read": 6, "fit": 1}, {"read": 7, "fit": 5}


@contextmanager
def jvm(*options: str) -> Iterator[subprocess.Popen[str]]:
    words = real_dl4j.command("benchmark.Feeding", jvm_options=options)
    environment = {**os.environ, "OMP_NUM_THREADS": "1"}
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment) as process:
        yield process


def epochs(java: subprocess.Popen[str], work: str, names: str, folder: Path, expected: int) -> dict[str, Figure]:
    """The seconds of an epoch with each iterator, once the JIT has compiled it."""

    def job(name: str) -> Job:
        def run() -> Timed:
            assert java.stdout
            print(work, name, folder, file=java.stdin, flush=True)
            _, seconds, count = next(line for line in java.stdout if line.startswith("done ")).split()
            return Timed(float(seconds), int(count))

        return Job(run, lambda count: count == expected)

    jobs = {name: job(name) for name in names.split()}
    race(jobs, WARM_UP[work])
    return race(jobs, ROUNDS[work])


def save(folder: Path, size: int, features: int, files: int) -> None:
    random = np.random.default_rng(0)
    labels = np.eye(CLASSES, dtype="f4")[random.integers(0, CLASSES, size * files)]
    dl.save_batches(dl.DataSet(random.random((size * files, features), "f4"), labels), folder, size, progress=False)


def report_reading(work: str, seconds: dict[str, Figure], name: str, target: float) -> None:
    note = f"{seconds[name]:.3g} s against {seconds['existing']:.3g} s"
    if name == "ordered":
        note += f"; once the folder is open, {seconds['existing'] / seconds['opened']:.3g} times"
    report(work, seconds["existing"] / seconds[name], "times as fast", at_least=target, note=note)


def report_training(work: str, seconds: dict[str, Figure]) -> None:
    ordered, existing = (seconds[name] / seconds["memory"] for name in ("ordered", "existing"))
    note = (
        f"{seconds['mixed']:.3g} s against {seconds['memory']:.3g} s; in order {ordered:.3g} times, "
        f"and with DL4J's iterator {existing:.3g} times"
    )
    report(work, seconds["mixed"] / seconds["memory"], "times as long", at_most=1.15, note=note)


def measure(folder: Path, size: int, features: int, files: int) -> None:
    save(folder, size, features, files)
    with jvm() as java:
        read = epochs(java, "read", "existing ordered opened mixed", folder, size * files)
        report_reading(f"Read {files:,} batches of {size} x {features} in order", read, "ordered", 6)
        report_reading("The same, with the examples mixed", read, "mixed", 3)
        fit = epochs(java, "fit", "memory existing ordered mixed", folder, files)
        report_training(f"An epoch of a {features}-32-{CLASSES} network on those, mixed, against memory", fit)
    if 4 * size * features * files > STRETCH_OF_A_SMALL_HEAP:
        with jvm("-Xmx1g") as java:
            read = epochs(java, "read", "existing mixed", folder, size * files)
            report_reading("Read those mixed in a heap of 1 GB, which holds a third at a time", read, "mixed", 3)


if __name__ == "__main__":
    for size, features, files in FOLDERS:
        with tempfile.TemporaryDirectory() as work:
            measure(Path(work, "batches"), size, features, 5 if QUICK else files)
