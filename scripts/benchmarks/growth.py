"""Jobs whose cost could grow faster than their size, each at one size and at ten times that size."""

from __future__ import annotations

import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from harness import QUICK, Job, peak_megabytes, race, report

import dl4j_dataset as dl

SCALE = 0.02 if QUICK else 1
RANDOM = np.random.default_rng(0)


def wide_parquet(path: Path, columns: int) -> str:
    pd.DataFrame(RANDOM.random((100, columns))).add_prefix("c").to_parquet(f"{path}.parquet")
    return f"dl.convert('{path}.parquet', '{path}-out.bin', force=True)"


def one_long_sequence(path: Path, count: int) -> str:
    ids = np.append(np.repeat(np.arange(count), 5), np.full(count, count))
    pd.DataFrame({"id": ids, "v": RANDOM.random(len(ids)), "y": ids % 2}).to_parquet(f"{path}.parquet")
    return f"dl.convert('{path}.parquet', '{path}-out.parquet', id='id', label='y', force=True)"


def one_long_entry(path: Path, count: int) -> str:
    metadata = ["x" * (count // 10), *map(str, range(count - 1))]
    dl.DataSet(np.ones((count, 4), "f4"), metadata=metadata).save(f"{path}.bin")
    return f"dl.convert('{path}.bin', '{path}-out.npz', force=True)"


def short_series(path: Path, count: int, options: str = "window=4, horizon=0") -> str:
    ids = np.repeat(np.arange(count), 8)
    pd.DataFrame({"id": ids, "v": RANDOM.random(len(ids)), "y": ids % 2}).to_csv(f"{path}.csv", index=False)
    return f"dl.convert('{path}.csv', '{path}-out.bin', id='id', label='y', force=True, {options})"


def with_metadata(path: Path, count: int) -> str:
    pd.DataFrame({"key": [f"k{row}" for row in range(count)], "v": 1}).to_csv(f"{path}.csv", index=False)
    return f"dl.convert('{path}.csv', '{path}-out.bin', metadata='key', force=True)"


def picture_of_classes(path: Path, count: int) -> str:
    dl.DataSet(
        np.ones((count, 1), "f4"), np.arange(count, dtype="f4")[:, None], label_names=map(str, range(count))
    ).save(f"{path}.bin")
    return f"dl.plot('{path}.bin', '{path}.png')"


def picture_of_steps(path: Path, count: int) -> str:
    dl.sequences.pad([RANDOM.random(count), RANDOM.random(9)], ["a", "b"]).save(f"{path}.bin")
    return f"dl.plot('{path}.bin', '{path}.png')"


def wide_csv(path: Path, columns: int) -> None:
    frame = pd.DataFrame(RANDOM.random((20, columns)).round(4)).add_prefix("c")
    frame.assign(y=["a", "b"] * 10).to_csv(f"{path}.csv", index=False)


def auto_on_numbers(path: Path, columns: int) -> str:
    wide_csv(path, columns)
    return f"dl.convert('{path}.csv', '{path}-out.bin', label='y', auto=True, force=True)"


def inspect_numbers(path: Path, columns: int) -> str:
    wide_csv(path, columns)
    return f"dl.inspect('{path}.csv')"


def auto_on_dates(path: Path, columns: int) -> str:
    days = pd.date_range("2020-01-01", periods=20).strftime("%d/%m/%Y")
    pd.DataFrame({f"d{at}": days for at in range(columns)}).to_csv(f"{path}.csv", index=False)
    return f"dl.convert('{path}.csv', '{path}-out.bin', auto=True, force=True)"


def auto_on_svmlight(path: Path, width: int) -> str:
    Path(f"{path}.svm").write_text(f"1 1:1\n0 {width}:1\n")
    return f"dl.convert('{path}.svm', '{path}-out.bin', auto=True, force=True)"


def long_json_line(path: Path, count: int) -> str:
    Path(f"{path}.jsonl").write_text('{"x":[' + "0," * (count - 1) + "0]}\n")
    return f"dl.convert('{path}.jsonl', '{path}-out.bin', force=True)"


def late_json_key(path: Path, count: int) -> str:
    Path(f"{path}.jsonl").write_text('{"x":1.5,"y":2}\n' * count + '{"x":1.5,"y":2,"z":3}\n')
    return f"dl.convert('{path}.jsonl', '{path}-out.bin', missing='fill', force=True)"


def arff_comments(path: Path, count: int) -> str:
    Path(f"{path}.arff").write_text("%\n" * count + "@relation r\n@attribute x real\n@attribute y real\n@data\n1,2\n")
    return f"dl.convert('{path}.arff', '{path}-out.bin', force=True)"


JOBS: list[tuple[str, Callable[[Path, int], str], int]] = [
    ("Read Parquet of {:,} columns", wide_parquet, 6000),
    ("{0:,} sequences of 5 steps and one of {0:,}, to Parquet", one_long_sequence, 50_000),
    ("{:,} examples, one with long metadata, to npz", one_long_entry, 500_000),
    ("Windows over {:,} ids of 8 rows", short_series, 200_000),
    ("{:,} rows with metadata", with_metadata, 2_000_000),
    ("A picture of {:,} classes", picture_of_classes, 40_000),
    ("A picture of {:,} steps", picture_of_steps, 1_000_000),
    ("--auto on {:,} columns of numbers", auto_on_numbers, 20_000),
    ("inspect on {:,} columns of numbers", inspect_numbers, 20_000),
    ("--auto on {:,} columns of dates", auto_on_dates, 3000),
    ("--auto on SVMLight with the index {:,}", auto_on_svmlight, 200_000),
    ("A JSON line of {:,} numbers", long_json_line, 1_500_000),
    ("A key after {:,} lines of JSON", late_json_key, 2_000_000),
    ("ARFF after {:,} lines of comments", arff_comments, 20_000_000),
]


def seconds_of(**calls: str) -> dict[str, float]:
    return race({name: Job(lambda call=call: eval(call), bool) for name, call in calls.items()})


def main() -> None:
    warnings.simplefilter("ignore", dl.DataWarning)
    for title, prepare, size in JOBS:
        size = int(size * SCALE)
        with tempfile.TemporaryDirectory() as folder:
            calls = {"small": prepare(Path(folder, "small"), size // 10), "large": prepare(Path(folder, "large"), size)}
            seconds = seconds_of(**calls)
            small, large = (peak_megabytes(call, "import dl4j_dataset as dl")[1] for call in calls.values())
        note = f"{seconds['large']:.2f} s; {large:.0f} MB against {small:.0f} MB"
        report(title.format(size), seconds["large"] / seconds["small"], "x the time of a tenth", at_most=13, note=note)
    with tempfile.TemporaryDirectory() as folder:
        path, count = Path(folder, "table"), int(20_000 * SCALE)
        seconds = seconds_of(windows=short_series(path, count), plain=short_series(path, count, ""))
    ratio = seconds["windows"] / seconds["plain"]
    report(f"Windows over {count:,} ids of 8 rows", ratio, "x the time without windows", at_most=6)


if __name__ == "__main__":
    main()
