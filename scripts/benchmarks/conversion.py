"""CSV to batches, beside pyarrow.csv.read_csv and DataVec; the memory that it takes; and how soon --help answers."""

from __future__ import annotations

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from harness import QUICK, Job, Timed, peak_megabytes, race, report
from pyarrow import csv

import dl4j_dataset as dl
import real_dl4j

ROWS, COLUMNS = (2_000 if QUICK else 200_000), 50
LARGE_BYTES = 2e6 if QUICK else 2e9
BATCH_SIZES = (32, 128, 1024)


def sample() -> tuple[bytes, float]:
    """A CSV file of numbers and a class id, and the sum of the numbers."""
    random = np.random.default_rng(0)
    numbers = random.normal(1, size=(COLUMNS, ROWS)).round(6)
    table = pa.table({**{f"x{n}": column for n, column in enumerate(numbers)}, "label": random.integers(0, 3, ROWS)})
    sink = pa.BufferOutputStream()
    csv.write_csv(table, sink)
    return sink.getvalue().to_pybytes().replace(b'"', b""), float(numbers.sum())


def writing(out: Path, total: float, run) -> Job:
    """Each run makes a new folder: only we would sync to disk before replacing an old one."""

    def holds_all(_) -> bool:
        data = dl.open(out)[:]
        shutil.rmtree(out)
        return data.labels.shape == (ROWS, 3) and np.isclose(data.features.sum(dtype=float), total)

    return Job(run, holds_all)


def beside_arrow(path: Path, total: float, size: int, separator: str = ",", decimal: str = ".") -> float:
    parsing, conversion = csv.ParseOptions(delimiter=separator), csv.ConvertOptions(decimal_point=decimal)
    out = path.with_name("out")
    seconds = race(
        {
            "arrow": Job(lambda: csv.read_csv(path, None, parsing, conversion), lambda found: len(found) == ROWS),
            "ours": writing(out, total, lambda: dl.convert(path, out, label="label", batch_size=size)),
        },
        warm_bytes=2 * path.stat().st_size,
    )
    return seconds["ours"] / seconds["arrow"]


def beside_datavec(path: Path, total: float) -> None:
    """One JVM for all runs, which times itself, so that its start does not count."""
    out, pipe = path.with_name("out"), subprocess.PIPE
    words = real_dl4j.command("convert.DataVec", jvm_options=[])
    with subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True) as java:

        def datavec(size: int) -> Timed:
            print("rows", path, out, size, 3, 1, COLUMNS, COLUMNS, sep="\t", file=java.stdin, flush=True)
            return Timed(float(next(line for line in java.stdout if line.startswith("done ")).split()[1]), None)

        race({"warm-up": writing(out, total, lambda: datavec(BATCH_SIZES[0]))}, rounds=1)
        for size in BATCH_SIZES:
            ours = writing(out, total, lambda size=size: dl.convert(path, out, label="label", batch_size=size))
            jobs = {"datavec": writing(out, total, lambda size=size: datavec(size)), "ours": ours}
            seconds = race(jobs, warm_bytes=2 * path.stat().st_size)
            ratio, note = seconds["datavec"] / seconds["ours"], f"{seconds['ours']:.2f} s"
            report(f"CSV to batches of {size}", ratio, "x DataVec's speed", at_least=10, note=note)


def memory(path: Path, plain: bytes) -> None:
    header, _, rows = plain.partition(b"\n")
    copies = int(LARGE_BYTES // len(rows)) + 1
    with path.open("wb") as stream:
        stream.writelines([header, b"\n", *[rows] * copies])
    jobs = {
        "to batches": "label='label'",
        "shuffled, split and normalized": "label='label', shuffle=True, split=0.8, normalize=True",
        "sorted by time, to windows": "time='x0', gaps='ignore', window=20, stride=20, label='label'",
    }
    for name, options in jobs.items():
        call = f"dl.convert({str(path)!r}, {str(path.with_name('out'))!r}, batch_size=1024, {options})"
        expected = ROWS * copies // (20 if "window" in options else 1)
        work = f"assert sum(part.examples for part in {call}.parts.values()) == {expected}"
        _, peak = peak_megabytes(work, "import warnings, dl4j_dataset as dl; warnings.simplefilter('ignore')")
        report(f"Peak memory, a CSV of {path.stat().st_size / 1e9:.2g} GB {name}", peak, "MB", at_most=500)
        shutil.rmtree(path.with_name("out"))


def start_up() -> None:
    def job(*words: str) -> Job:
        return Job(
            lambda: subprocess.run([sys.executable, *words], capture_output=True), lambda done: not done.returncode
        )

    helps = {"--help": ["--help"], "convert --help": ["convert", "--help"]}
    jobs = {name: job("-m", "dl4j_dataset", *words) for name, words in helps.items()}
    seconds = race({"numpy": job("-c", "import numpy"), **jobs}, rounds=15)
    for name in helps:
        report(f"`dl4j-dataset {name}`", seconds[name] / seconds["numpy"], "x the time of `import numpy`", at_most=2)


def main() -> None:
    plain, total = sample()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        path.write_bytes(b"\xef\xbb\xbf" + plain.replace(b",", b";").replace(b".", b","))
        ratio = beside_arrow(path, total, 128, ";", ",")
        report("CSV with decimal commas to batches of 128", ratio, "x read_csv's time", at_most=2)
        path.write_bytes(plain)
        for size in BATCH_SIZES:
            report(f"CSV to batches of {size}", beside_arrow(path, total, size), "x read_csv's time", at_most=2)
        beside_datavec(path, total)
        memory(path, plain)
    start_up()


if __name__ == "__main__":
    main()
