"""SVMLight to batches, beside DataVec; and the memory that a large sparse matrix takes."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from harness import QUICK, Job, Timed, peak_megabytes, race, report
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

import dl4j_dataset as dl
import real_dl4j

SCALE = 100 if QUICK else 1
BATCH_SIZE, CLASSES = 128, 3
SVMLIGHT_FILES = {"dense": (40_000, 50, 50), "sparse": (10_000, 2_000, 40)}  # rows, features, and values in a row
LARGE = (200_000, 5_000, 50)


def sample(rows: int, width: int, count: int) -> tuple[sparse.csr_matrix, np.ndarray]:
    """Each row has a value in each of `count` equal stretches of the columns."""
    random, rows, stretch = np.random.default_rng(0), rows // SCALE, width // count
    indices = np.arange(count) * stretch + random.integers(0, stretch, (rows, count))
    indices[0] = np.linspace(0, width - 1, count)
    values = random.integers(1, 10**6, rows * count) / 10**4
    matrix = sparse.csr_matrix((values, indices.reshape(-1), np.arange(rows + 1) * count), (rows, width))
    return matrix, random.integers(0, CLASSES, rows)


def svmlight(folder: Path, java: subprocess.Popen, kind: str) -> None:
    matrix, labels = sample(*SVMLIGHT_FILES[kind])
    path, out, width = folder / "data.svm", folder / "out", matrix.shape[1]
    dump_svmlight_file(matrix, labels, str(path), zero_based=False)

    def holds_all(_) -> bool:
        data = dl.open(out)[:]
        shutil.rmtree(out)
        return np.array_equal(data.features, matrix.astype("f4").toarray()) and (data.labels.argmax(1) == labels).all()

    def datavec() -> Timed:
        print("svmlight", path, out, BATCH_SIZE, CLASSES, width, 1, 1, sep="\t", file=java.stdin, flush=True)
        return Timed(float(next(line for line in java.stdout if line.startswith("done ")).split()[1]), None)

    jobs = {
        "datavec": Job(datavec, holds_all),
        "ours": Job(lambda: dl.convert(path, out, batch_size=BATCH_SIZE), holds_all),
    }
    seconds = race(jobs, rounds=4, warm_bytes=4 * matrix.shape[0] * width)
    work = f"SVMLight, {kind}, {matrix.shape[0]:,} x {width:,}, to batches of {BATCH_SIZE}"
    note = f"{seconds['ours']:.2f} s"
    report(work, seconds["datavec"] / seconds["ours"], "x DataVec's speed", at_least=5, note=note)


def memory(folder: Path) -> None:
    """The matrix in memory counts towards the peak."""
    matrix, labels = sample(*LARGE)
    path, out = str(folder / "large.npz"), folder / "out"
    sparse.save_npz(path, matrix, compressed=False)
    np.save(folder / "labels.npy", labels)
    options = f"labels_from={str(folder / 'labels.npy')!r}, batch_size={BATCH_SIZE}"
    calls = {
        "from an npz file": f"dl.convert({path!r}, {str(out)!r}, {options})",
        "in memory": f"dl.convert(sparse.load_npz({path!r}), {str(out)!r}, {options})",
    }
    for name, call in calls.items():
        work = f"assert {call}.parts['data'].shapes['features'] == {matrix.shape}"
        _, peak = peak_megabytes(work, "import dl4j_dataset as dl; from scipy import sparse")
        size = f"{matrix.shape[0]:,} x {matrix.shape[1]:,}"
        report(f"Peak memory, a sparse matrix of {size} {name}", peak, "MB", at_most=500)
        shutil.rmtree(out)


def main() -> None:
    """One JVM for all runs, which times itself, so that its start does not count."""
    words, pipe = real_dl4j.command("convert.DataVec", jvm_options=[]), subprocess.PIPE
    with tempfile.TemporaryDirectory() as folder:
        with subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True) as java:
            for kind in SVMLIGHT_FILES:
                svmlight(Path(folder), java, kind)
        memory(Path(folder))


if __name__ == "__main__":
    main()
