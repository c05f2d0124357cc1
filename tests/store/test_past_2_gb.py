"""An array of more than 2^31 bytes, where a signed 32-bit offset would wrap."""

import filecmp
import subprocess

import numpy as np
import pytest

import dl4j_dataset as dl
import real_dl4j

ROWS, COLUMNS, STEP = 270_000, 1000, 2000  # doubles: ND4J reads element by element, so wide ones take it less time


def batch(start, stop):
    cells = np.arange(start * COLUMNS, stop * COLUMNS, dtype=np.float64).reshape(-1, COLUMNS)
    return dl.DataSet(cells, cells[:, :1] / COLUMNS)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    dl.save_merged((batch(start, start + STEP) for start in range(0, ROWS, STEP)), folder / "ours.bin")
    yield folder / "ours.bin"
    for file in folder.iterdir():
        file.unlink()


@pytest.mark.slow
def test_it_round_trips(path):
    crossing = 2**31 // (8 * COLUMNS)
    assert dl.open(path)[crossing - 2 :] == batch(crossing - 2, ROWS)
    whole = dl.load(path)
    assert whole.features.nbytes > 2**31
    assert all(whole[start : start + STEP] == batch(start, start + STEP) for start in range(0, ROWS, STEP))
    whole.save(path.with_name("again.bin"))
    assert filecmp.cmp(path, path.with_name("again.bin"), shallow=False)
    path.with_name("again.bin").unlink()


@pytest.mark.java
def test_real_nd4j_loads_it_and_saves_the_same_bytes(path):
    limits = ["-Xmx256m", "-Dorg.bytedeco.javacpp.maxbytes=0", "-Dorg.bytedeco.javacpp.maxphysicalbytes=0"]
    words = [*real_dl4j.command("large.Reference", jvm_options=limits), path, path.with_name("theirs.bin")]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    found = dict(line.split(" ", 1) for line in done.stdout.splitlines() if " " in line)
    assert found["shape"] == f"{ROWS} {COLUMNS}"
    assert (float(found["last"]), float(found["label"])) == (ROWS * COLUMNS - 1, ROWS - 1)
    assert filecmp.cmp(path, path.with_name("theirs.bin"), shallow=False)
