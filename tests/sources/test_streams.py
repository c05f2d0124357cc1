"""Lazy frames and streams, made by the real Polars, Arrow, pandas and Hugging Face."""

import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pytest
from PIL import Image
from pyarrow import parquet

import dl4j_dataset as dl
from dl4j_dataset._sources.arrow import streams
from dl4j_dataset._store import examples, spool
from tests.formats.converting import command, read
from tests.sources.data import FRAME, expected

TABLE = pa.table(FRAME)
NAMES = ["r", "unused", "p", "q"]
SOURCES = {
    "LazyFrame": lambda: pl.from_pandas(FRAME).lazy(),
    "reader": lambda: TABLE.to_reader(5),
    "dataset": lambda: pyarrow.dataset.dataset(TABLE.to_batches(5)),
    "scanner": lambda: pyarrow.dataset.dataset(TABLE).scanner(),
    "batches": lambda: TABLE.to_batches(1),
    "frames": lambda: iter([FRAME[:0], FRAME[:5], pl.from_pandas(FRAME[5:9]), FRAME[9:][["y", "b", "a"]]]),
    "rows": lambda: iter(FRAME.to_dict("records")),
}


@pytest.fixture
def hf(monkeypatch, here):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    return pytest.importorskip("datasets")


@pytest.fixture
def dataset(hf):
    frame = FRAME.assign(y=FRAME.y.map(NAMES.index))
    return hf.Dataset.from_pandas(frame).cast_column("y", hf.ClassLabel(names=NAMES))


@pytest.mark.parametrize("kind", SOURCES)
def test_a_stream_gives_what_its_whole_frame_gives(kind, any_size):
    assert read(SOURCES[kind](), label="y") == expected()
    options = {"label": "y", "auto": True, "split": 0.5, "shuffle": True, "seed": 1, "batch_size": 4}
    dl.convert(SOURCES[kind](), "ours", **options)
    whole = dl.convert(FRAME, "whole", **options).recipe
    assert dl.open("ours/test")[:] == dl.open("whole/test")[:]
    assert dl.Recipe.load("ours").transform(SOURCES[kind]()) == whole.transform(FRAME)


def test_a_query_is_run_once_and_keeps_its_declared_classes():
    seen = []
    counted = pl.col("a").map_batches(lambda cells: seen.append(len(cells)) or cells, pl.Float64)
    query = pl.from_pandas(FRAME).lazy().filter(pl.col("b") > 0).with_columns(counted, pl.col("y").cast(pl.Enum(NAMES)))
    assert read(query, label="y") == expected(FRAME[FRAME.b > 0], classes=NAMES)
    assert sum(seen) == (FRAME.b > 0).sum()


def test_frames_may_refill_one_array_and_add_categories():
    def frames(values):
        for name in "qp":
            values += 1
            yield pa.table({"a": values, "y": pa.DictionaryArray.from_arrays([0], [name], ordered=True)})

    assert read(frames(np.zeros(1)), label="y") == dl.DataSet.from_classes([1, 2], ["q", "p"], ["q", "p"])


def test_a_fault_in_a_stream_names_its_row():
    with pytest.raises(dl.DataError, match="from row 12 lacks the column 'b'"):
        read(iter([FRAME, FRAME.drop(columns="b")]), label="y")
    with pytest.raises(dl.DataError, match="the stream, row 13 .*'x' is not a number"):
        read(iter([FRAME, FRAME.assign(b=["1", "x"] * 6)]), label="y")
    reader = TABLE.to_reader()
    reader.read_all()
    with pytest.raises(dl.DataError, match="only once"):
        read(reader, label="y")


def test_a_stream_that_fails_leaves_the_old_output():
    def failing():
        yield FRAME
        raise ConnectionError

    read(FRAME, label="y")
    with pytest.raises(ConnectionError):
        read(failing(), label="y")
    assert dl.load("result.bin") == expected()


@pytest.mark.parametrize("kind", ["frames", "parts"])
@pytest.mark.slow
def test_memory_does_not_grow_with_the_rows(kind, monkeypatch):
    monkeypatch.setattr(spool, "MEMORY_BYTES", 1 << 20)
    monkeypatch.setattr(examples, "PIECE_BYTES", 1 << 19)
    monkeypatch.setattr(streams, "_PART_BYTES", 1 << 19)
    arrow_peaks, put = [], spool.Spool.put

    def watched(self, array):
        arrow_peaks.append(pa.total_allocated_bytes())
        return put(self, array)

    monkeypatch.setattr(spool.Spool, "put", watched)

    def peak(megabytes):
        source = (pa.table({"x": list(np.full((128, 1024), index, float))}) for index in range(megabytes))
        if kind == "parts":
            Path(str(megabytes)).mkdir()
            for index, frame in enumerate(source):
                parquet.write_table(frame, f"{megabytes}/{index}.parquet")
            source = str(megabytes)
        arrow_peaks.clear()
        tracemalloc.start()
        try:
            dl.convert(source, f"out{megabytes}", batch_size=128)
            return tracemalloc.get_traced_memory()[1] + max(arrow_peaks)
        finally:
            tracemalloc.stop()

    assert peak(40) - peak(8) < 4 << 20


def test_hugging_faces_class_names_and_lazy_steps(dataset):
    assert read(dataset, label="y") == expected(classes=NAMES)
    for changed in (dataset.shuffle(seed=0).select(range(7)), dataset.to_iterable_dataset(3).filter(lambda r: r["b"])):
        rows = pd.DataFrame(list(changed))
        data = read(changed.rename_column("y", "z"), label="z")
        assert data == expected(rows.assign(y=dataset.features["y"].int2str(rows.y.tolist())), classes=NAMES)


def test_hugging_faces_minus_one_is_no_label(hf, dataset):
    unlabelled = hf.Dataset.from_dict({"a": [1.0], "b": [2], "y": [-1]}, dataset.features)
    recipe = dl.Recipe.suggest(dataset, label="y").fit(dataset)
    assert recipe.transform(unlabelled).labels is None
    with pytest.raises(dl.DataError, match="missing"):
        read(unlabelled, label="y")


def test_one_file_of_hugging_face_gives_the_names_of_its_classes(dataset):
    dataset.to_parquet("in.parquet")
    assert read("in.parquet", label="y").label_names == NAMES
    assert read("in.parquet", label="y", auto=True).label_names == NAMES


def test_hugging_faces_saved_folders_without_their_caches(hf, dataset):
    dataset.save_to_disk("one", num_shards=3)
    hf.DatasetDict(train=dataset).save_to_disk("lone")
    hf.DatasetDict(train=dataset, unsupervised=dataset).save_to_disk("several")
    for folder in ("one", "lone"):
        hf.load_from_disk(folder).map(lambda row: {"a": 0.0})
        assert list(Path(folder).rglob("cache-*"))
        assert (read(folder, label="y"), dl.inspect(folder)["rows"]) == (expected(classes=NAMES), 12)
    assert "such as several/train" in command("several out.bin --label y", 1)
    Path("one/data-00001-of-00003.arrow").unlink()
    assert "data-00001-of-00003.arrow, which is not there" in command("one out.bin --label y", 1)


def test_hugging_faces_images_as_pixels_or_paths(hf):
    pixels = np.random.default_rng(0).integers(0, 256, (2, 4, 5, 3), np.uint8)
    Image.fromarray(pixels[0]).save("0.png")
    features = hf.Features({"image": hf.Image(), "y": hf.ClassLabel(names=["b", "a"])})
    for cells in (list(map(Image.fromarray, pixels)), ["0.png"] * 2):
        photos = hf.Dataset.from_dict({"image": cells, "y": [1, 0]}, features)
        theirs = np.array([row["image"] for row in photos]).transpose(0, 3, 1, 2)
        assert read(photos, label="y", auto=True) == dl.DataSet.from_classes(theirs, ["a", "b"], ["b", "a"])


def test_hugging_faces_splits_and_transforms_are_refused(hf, dataset):
    with pytest.raises(dl.DataError, match="the splits train, test. Pass one"):
        read(hf.DatasetDict(train=dataset, test=dataset), label="y")
    with pytest.raises(dl.DataError, match="Apply that with map"):
        read(dataset.with_transform(dict), label="y")


@pytest.mark.parametrize("name", ["y", "labels"])
def test_an_unlabelled_row_stays_so_after_a_lazy_map(hf, name):
    features = hf.Features(x=hf.Value("int64"), y=hf.ClassLabel(names=["no", "yes"]))
    rows = hf.Dataset.from_dict({"x": [-1, 2, 3], "y": [0, -1, 1]}, features).to_iterable_dataset()
    rows = rows.map(lambda row: {"x": row["x"]}).filter(lambda row: True)
    rows = rows if name == "y" else rows.rename_column("y", name)
    with pytest.raises(dl.DataError, match="row 1 .*missing"):
        read(rows, label=name)
    data = read(rows, label=name, missing="drop")
    assert (data.features.ravel().tolist(), data.label_names) == ([-1, 3], ["0", "1"])


def test_minus_one_is_a_class_where_no_class_label_was(hf):
    rows = hf.Dataset.from_dict({"x": [1, 2], "label": [-1, 1]}).to_iterable_dataset().map(lambda row: row)
    assert read(rows, label="label").label_names == ["-1", "1"]
