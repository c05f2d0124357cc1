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
WARM_UP, ROUNDS = {"read": 8, "fit": 1}, {"read": 9, "fit": 5}


@contextmanager
def jvm() -> Iterator[subprocess.Popen[str]]:
    words = real_dl4j.command("benchmark.Feeding", jvm_options=())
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


def measure(java: subprocess.Popen[str], folder: Path, size: int, features: int, files: int) -> None:
    random = np.random.default_rng(0)
    labels = np.eye(CLASSES, dtype="f4")[random.integers(0, CLASSES, size * files)]
    dl.save_batches(dl.DataSet(random.random((size * files, features), "f4"), labels), folder, size, progress=False)
    title = f"{files:,} batches of {size} x {features}"

    read = epochs(java, "read", "existing ordered mixed", folder, size * files)
    for name, how, target in (("ordered", "in order", 6), ("mixed", "with the examples mixed", 3)):
        report(
            f"Batches reads {title} {how}, against ExistingMiniBatchDataSetIterator",
            read["existing"] / read[name],
            "times as fast",
            at_least=target,
            note=f"{read[name]:.3g} s against {read['existing']:.3g} s",
        )

    fit = epochs(java, "fit", "memory existing ordered mixed", folder, files)
    ordered, existing = (fit[name] / fit["memory"] for name in ("ordered", "existing"))
    report(
        f"An epoch of a {features}-32-{CLASSES} network on those, mixed by Batches, against batches in memory",
        fit["mixed"] / fit["memory"],
        "times as long",
        at_most=1.15,
        note=f"{fit['mixed']:.3g} s against {fit['memory']:.3g} s; in order {ordered:.3g} times, "
        f"and with DL4J's iterator {existing:.3g} times",
    )


if __name__ == "__main__":
    with jvm() as process, tempfile.TemporaryDirectory() as work:
        for size, features, files in FOLDERS:
            measure(process, Path(work, str(features)), size, features, 5 if QUICK else files)
