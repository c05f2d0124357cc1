"""What every format promises."""

import errno
import os
import shlex
import warnings
from pathlib import Path

import fsspec
import h5py
import numpy as np
import pytest

import dl4j_dataset as dl
from dl4j_dataset._sources.catalog import FORMATS
from dl4j_dataset._sources.detection import detect
from dl4j_dataset._writers import tabulating
from tests.formats.cases import CASES, WRITABLE, layout_of
from tests.formats.converting import command, contents, read
from tests.formats.samples import READ_ONLY

pytestmark = pytest.mark.usefixtures("here")
each_writable = pytest.mark.parametrize("format", WRITABLE)
each_format = pytest.mark.parametrize("format", FORMATS)
SLOW_TO_START = ("matlab", "workbook")  # each reading starts a process


def held(format, case, flat="regression"):
    """The case, or a flat one for a format that holds no sequences."""
    return case if case in WRITABLE[format][2] else flat


def write(format, case=None, folder=".", **more):
    name, options, _ = WRITABLE[format]
    case = case or held(format, "many to one")
    return dl.convert(CASES[case], f"{folder}/{name}", layout=layout_of(case), **options, **more).parts["data"]


def sample(format):
    """A place in this format, the keywords that read it, and what it holds."""
    if format in READ_ONLY:
        return READ_ONLY[format]()
    part = write(format)
    return part.place, part.read_back, CASES[held(format, "many to one")]


def test_the_suite_knows_every_format():
    assert set(WRITABLE) == {name for name, found in FORMATS.items() if found.writable}
    assert set(READ_ONLY) == FORMATS.keys() - WRITABLE.keys()


@pytest.mark.filterwarnings("ignore:.*loses digits")
@pytest.mark.parametrize(("format", "case"), [(f, c) for f in WRITABLE for c in CASES if c in WRITABLE[f][2]])
def test_there_and_back_is_exact(format, case, any_size):
    part = write(format, case)
    back = read(part.place, **{"layout": layout_of(case), **part.read_back})
    assert back == CASES[case]
    assert [a.tobytes() for _, a in back._record.named()] == [a.tobytes() for _, a in CASES[case]._record.named()]
    assert part.read_back == {} or format in ("npy", "csv", "tsv", "jsonl", "sequence-csv", "svmlight")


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
@pytest.mark.parametrize("format", ["csv", "jsonl", "sequence-csv", "npy", "svmlight"])
@pytest.mark.parametrize("case", ["classes", "regression", "int64", "edges", "label at the start", "channels last"])
def test_the_printed_command_reads_it_back(format, case):
    name, _, cases = WRITABLE[format]
    if case in cases:
        CASES[case].save("in.bin")
        output = command(["in.bin", f"it's {name}", "--to", format, "--layout", layout_of(case)])
        line = output.partition("To read it back:\n")[2] or f'dl4j-dataset convert "it\'s {name}" back.bin'
        command(shlex.split(line)[2:])
        assert dl.load("back.bin") == CASES[case]


@pytest.mark.parametrize("format", [name for name in WRITABLE if "many to many" in WRITABLE[name][2]])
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


@pytest.mark.parametrize("format", [name for name, found in FORMATS.items() if not found.is_folder and name != "cifar"])
def test_the_content_tells_the_format_without_a_name(format):
    place, options, expected = sample(format)
    os.rename(place, "download")
    for companion in Path().glob("out.*.npy"):
        companion.rename(companion.name.replace("out", "download"))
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
    before, other = contents(), held(format, "bare sequences", "unlabelled")
    with pytest.raises(FileExistsError, match="force=True"):
        write(format, other)
    assert contents() == before
    part = write(format, other, force=True)
    assert read(part.place, **part.read_back) == CASES[other]


@each_writable
@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failure_in_the_last_part_leaves_the_old_output_whole(format, failure, monkeypatch):
    name, options, _ = WRITABLE[format]
    options = {**options, "split": 5, "normalize": True, "force": True}
    dl.convert(CASES[held(format, "equal lengths")], name, **options)
    before, module, calls = contents(), tabulating if FORMATS[format].is_table else FORMATS[format].writer, []

    def failing(*arguments, write=module.write):
        calls.append(write(*arguments))
        if len(calls) == 2:
            raise failure
        return calls[-1]

    monkeypatch.setattr(module, "write", failing)
    with pytest.raises(type(failure)):
        dl.convert(CASES[held(format, "many to many", "float64")], name, **options)
    assert contents() == before


@each_writable
def test_the_same_data_gives_the_same_bytes(format):
    write(format)
    before = contents()
    write(format, force=True)
    assert contents() == before


CAN_LOOK_WHOLE = {"conll", "csv", "sequence-csv", "svmlight", "ts", "tsf"}


@pytest.mark.parametrize("format", sorted(FORMATS.keys() - CAN_LOOK_WHOLE))
def test_a_file_cut_short_is_refused_by_name(format):
    place, options, _ = sample(format)
    path = Path(place) if Path(place).is_file() else min(Path(place).rglob("*.*"))
    content = path.read_bytes()
    sizes = (3, len(content) // 3, len(content) // 2 + 1)
    for size in sizes if format in ("parts", "texts") else (0, *sizes):  # there, an empty file is no damage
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
    for _ in range(2 if format in SLOW_TO_START else 40):
        damaged = np.frombuffer(content, np.uint8).copy()
        damaged[random.integers(0, len(content), 3)] = random.integers(0, 256, 3)
        path.write_bytes(damaged.tobytes())
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                read(place, **options)
            except dl.DataError:
                refused += 1
    assert refused or format == "cifar"  # whose bytes are nearly all pixels
