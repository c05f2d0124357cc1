"""What the benchmarks share: interleaved timing, peak memory, and one way to print a figure."""

from __future__ import annotations

import gc
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))  # for real_dl4j

QUICK = "--quick" in sys.argv  # small sizes: shows that a benchmark runs, and says nothing of speed


@dataclass(frozen=True)
class Job:
    """`run` is timed; `check` must then accept its result. `prepare` runs before each turn, off the clock."""

    run: Callable[[], Any]
    check: Callable[[Any], object]
    prepare: Callable[[], object] = lambda: None


@dataclass(frozen=True)
class Timed:
    """What a job returns when it kept its own time, as one in another process does."""

    seconds: float
    result: Any


class Figure(float):
    """What the best turns give, with what each round gave. Dividing two of them divides round by round."""

    rounds: np.ndarray

    def __new__(cls, best: float, rounds: Any) -> Figure:
        figure = super().__new__(cls, best)
        figure.rounds = np.asarray(rounds)
        return figure

    def __truediv__(self, other: float) -> Figure:
        theirs = getattr(other, "rounds", other)
        is_same_race = np.shape(theirs) in ((), self.rounds.shape)
        return Figure(float(self) / float(other), self.rounds / (theirs if is_same_race else float(other)))

    def __rtruediv__(self, other: float) -> Figure:
        return Figure(other / float(self), other / self.rounds)


def race(jobs: Mapping[str, Job], rounds: int = 5, warm_bytes: int = 0) -> dict[str, Figure]:
    """The best seconds of each job. The jobs take turns, forwards and backwards, so none always follows another.

    A virtual machine hands idle memory back to its host, and the next job to touch it can take ten times as long.
    Touching `warm_bytes` before each turn makes that rare, and taking the best turn leaves it out.
    """
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for turn in range(1 if QUICK else rounds):
        for name, job in list(jobs.items())[:: -1 if turn % 2 else 1]:
            job.prepare()
            gc.collect()
            if warm_bytes:
                np.ones(warm_bytes, np.uint8)
            start = time.perf_counter()
            result = job.run()
            seconds = time.perf_counter() - start
            if isinstance(result, Timed):
                seconds, result = result.seconds, result.result
            if not job.check(result):
                raise SystemExit(f"{name} gave a wrong result")
            times[name].append(seconds)
            del result
    return {name: Figure(min(seconds), seconds) for name, seconds in times.items()}


def peak_megabytes(work: str, setup: str = "") -> tuple[float, float]:
    """Peak resident memory of a new Python process after `setup`, and after `work`. Linux only."""
    peak = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    program = f"{setup}\n{peak}\n{work}\n{peak}"
    lines = subprocess.run(
        [sys.executable, "-c", program], stdout=subprocess.PIPE, text=True, check=True
    ).stdout.split()
    return int(lines[0]) * 1024 / 1e6, int(lines[-1]) * 1024 / 1e6


def report(
    work: str, value: float, unit: str, *, at_least: float | None = None, at_most: float | None = None, note: str = ""
) -> None:
    """Print one row of a Markdown table: work, figure, spread, note. A missed target is told on standard error."""
    rounds = getattr(value, "rounds", ())
    spread = f"{_rounded(min(rounds))} to {_rounded(max(rounds))}" if len(rounds) > 1 else ""
    print(f"| {work} | {_rounded(value)} {unit} | {spread} | {note} |", flush=True)
    if at_least is not None and value < at_least:
        print(f"The target is at least {at_least:,g}.", file=sys.stderr, flush=True)
    if at_most is not None and value > at_most:
        print(f"The target is at most {at_most:,g}.", file=sys.stderr, flush=True)


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
