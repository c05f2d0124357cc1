"""What every format promises."""

import errno
import gzip
import os
import shlex
import struct
import warnings
from pathlib import Path

import fsspec
import h5py
import numpy as np
import pytest
from PIL import Image

import dl4j_dataset as dl
from dl4j_dataset._formats import FORMATS, detect, tabulating
from tests.formats.cases import CASES, WRITABLE, layout_of
from tests.formats.converting import command, contents, read

pytestmark = pytest.mark.usefixtures("here")
each_writable = pytest.mark.parametrize("format", WRITABLE)
each_format = pytest.mark.parametrize("format", FORMATS)
PIXELS = np.random.default_rng(0).integers(0, 256, (4, 1, 20, 30), dtype=np.uint8)


def write(format, case="many to one", folder=".", **more):
    name, options, _ = WRITABLE[format]
    return dl.convert(CASES[case], f"{folder}/{name}", layout=layout_of(case), **options, **more).parts["data"]


def sample(format):
    """A place in this format, the keywords that read it, and what it holds."""
    if format == "idx":
        Path("x-ubyte.gz").write_bytes(gzip.compress(struct.pack(">4i", 0x803, 4, 20, 30) + PIXELS.tobytes()))
        return "x-ubyte.gz", {}, dl.DataSet(PIXELS.astype("float32"))
    if format == "images":
        for index, pixels in enumerate(PIXELS):
            Path(f"out/{'aabb'[index]}").mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels[0]).save(f"out/{'aabb'[index]}/{index}.png")
        return "out", {}, dl.DataSet.from_classes(PIXELS, list("aabb"))
    part = write(format)
    return part.place, part.read_back, CASES["many to one"]


def test_the_suite_knows_every_format():
    assert set(WRITABLE) == {name for name, found in FORMATS.items() if found.writable}


@pytest.mark.filterwarnings("ignore:.*loses digits")
@pytest.mark.parametrize(("format", "case"), [(f, c) for f in WRITABLE for c in CASES if c in WRITABLE[f][2]])
def test_there_and_back_is_exact(format, case, any_size):
    part = write(format, case)
    back = read(part.place, **{"layout": layout_of(case), **part.read_back})
    assert back == CASES[case]
    assert [a.tobytes() for _, a in back._record.named()] == [a.tobytes() for _, a in CASES[case]._record.named()]
    assert part.read_back == {} or format in ("npy", "csv", "tsv", "jsonl", "sequence-csv")


@pytest.mark.parametrize(("format", "case"), [(f, c) for f in WRITABLE for c in CASES if c not in WRITABLE[f][2]])
def test_what_a_format_cannot_hold_is_said(format, case):
    with pytest.raises((dl.FormatError, dl.DataWarning), match="cannot hold|does not keep"):
        write(format, case)
    assert contents() == {}


@pytest.mark.parametrize("format", ["dl4j", "batches", "npz", "hdf5", "parquet", "arrow"])
def test_labels_stay_the_features(format):
    back = read(write(format, "autoencoder").place)
    assert back.labels is back.features


@pytest.mark.skipif(os.name == "nt", reason="the line is for PowerShell there")
@pytest.mark.parametrize("format", ["csv", "jsonl", "sequence-csv", "npy"])
@pytest.mark.parametrize("case", ["classes", "regression", "int64", "edges", "label at the start", "channels last"])
def test_the_printed_command_reads_it_back(format, case):
    name, _, held = WRITABLE[format]
    if case in held:
        CASES[case].save("in.bin")
        output = command(["in.bin", f"it's {name}", "--to", format, "--layout", layout_of(case)])
        line = output.partition("To read it back:\n")[2] or f'dl4j-dataset convert "it\'s {name}" back.bin'
        command(shlex.split(line)[2:])
        assert dl.load("back.bin") == CASES[case]


@each_writable
def test_batches_of_unequal_length_are_joined(format):
    data = CASES["many to many"]
    dl.save_batches([dl.sequences.trim(batch) for batch in data.batches(2)], "in")
    name, options, _ = WRITABLE[format]
    part = dl.convert("in", name, **options).parts["data"]
    assert read(part.place, **part.read_back) == data
    assert part.shapes["features"] == data.features.shape


@each_format
def test_it_is_detected_and_read(format, any_size):
    place, options, expected = sample(format)
    assert detect(place).name == format
    assert read(place, **options) == expected


@pytest.mark.parametrize("format", ["dl4j", "npz", "hdf5", "parquet", "arrow", "jsonl", "csv", "tsv", "idx"])
def test_the_content_tells_the_format_without_a_name(format):
    place, options, expected = sample(format)
    os.rename(place, "download")
    assert read("download", **options) == expected


@each_format
def test_it_is_read_from_a_url(format, here):
    place, options, expected = sample(format)
    store, folder = fsspec.filesystem("memory"), f"/{here.name}"
    for name, content in contents().items():
        if content:
            store.pipe(f"{folder}/{name}", content)
    assert read(f"memory:/{folder}/{Path(place).name}", **options) == expected


@each_writable
@pytest.mark.parametrize("case", ["many to one", "several"])
def test_it_is_written_to_a_url(format, case, here):
    if case in WRITABLE[format][2]:
        folder = f"memory://{here.name}"
        write(format, "many to many", folder)
        with pytest.raises(FileExistsError):
            write(format, case, folder)
        part = write(format, case, folder, force=True)
        assert contents() == {}
        assert read(part.place, **part.read_back) == CASES[case]


@each_writable
def test_output_is_replaced_only_by_force_and_leaves_nothing_behind(format):
    write(format)
    before = contents()
    with pytest.raises(FileExistsError, match="force=True"):
        write(format, "bare sequences")
    assert contents() == before
    part = write(format, "bare sequences", force=True)
    assert read(part.place, **part.read_back) == CASES["bare sequences"]


@each_writable
@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failure_in_the_last_part_leaves_the_old_output_whole(format, failure, monkeypatch):
    name, options, _ = WRITABLE[format]
    options = {**options, "split": 5, "normalize": True, "force": True}
    dl.convert(CASES["equal lengths"], name, **options)
    before, module, calls = contents(), tabulating if FORMATS[format].is_table else FORMATS[format].module, []

    def failing(*arguments, write=module.write):
        calls.append(write(*arguments))
        if len(calls) == 2:
            raise failure
        return calls[-1]

    monkeypatch.setattr(module, "write", failing)
    with pytest.raises(type(failure)):
        dl.convert(CASES["many to many"], name, **options)
    assert contents() == before


@each_writable
def test_the_same_data_gives_the_same_bytes(format):
    write(format)
    before = contents()
    write(format, force=True)
    assert contents() == before


@pytest.mark.parametrize("format", sorted(FORMATS.keys() - {"csv", "sequence-csv"}))  # cut text can look whole
def test_a_file_cut_short_is_refused_by_name(format):
    place, options, _ = sample(format)
    path = Path(place) if Path(place).is_file() else min(Path(place).rglob("*.*"))
    content = path.read_bytes()
    for size in (0, 3, len(content) // 3, len(content) // 2 + 1):
        path.write_bytes(content[:size])
        with pytest.raises(dl.DataError, match=path.name):
            read(place, **options)
        assert not Path("result.bin").exists()


@each_format
def test_a_damaged_file_never_crashes(format):
    if format == "hdf5" and h5py.version.hdf5_version_tuple < (2,):
        pytest.skip("the HDF5 library of older h5py releases crashes on some damaged files")
    place, options, _ = sample(format)
    path = Path(place) if Path(place).is_file() else min(Path(place).rglob("*.*"))
    content, random, refused = path.read_bytes(), np.random.default_rng(0), 0
    for _ in range(40):
        damaged = np.frombuffer(content, np.uint8).copy()
        damaged[random.integers(0, len(content), 3)] = random.integers(0, 256, 3)
        path.write_bytes(damaged.tobytes())
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                read(place, **options)
            except dl.DataError:
                refused += 1
    assert refused
