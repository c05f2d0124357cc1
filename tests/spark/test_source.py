"""The data source's classes, called as Spark calls them. That takes milliseconds, where a job takes seconds."""

import os
import pickle
from decimal import Decimal
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import dl4j_dataset as dl
from dl4j_dataset import sequences
from dl4j_dataset._io import atomic
from dl4j_dataset.encoders import Classes, Number, Time
from tests.formats.converting import read as converted
from tests.recipes.data import passengers, visits
from tests.store.data import ids, in_folder, multi, numbered, ragged

pytest.importorskip("pyspark")
from pyspark import TaskContext
from pyspark.sql.pandas.types import from_arrow_schema

from dl4j_dataset.spark._source import Dl4jSource

STEPS = [[[1.0, 2.0]], [[3.0, 4.0], [5.0, 6.0], [7.0, 8.0]]]
STEP_CLASSES = [[1], [0, 1, 1]]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(TaskContext, "get", lambda: SimpleNamespace(partitionId=lambda: 0))
    return tmp_path


def source(options):
    return Dl4jSource({name.lower(): str(value) for name, value in options.items()})


def writer_of(table, schema=None, overwrite=True, **options):
    made = source({"path": "out", **options}).writer(
        schema=schema or from_arrow_schema(table.schema), overwrite=overwrite
    )
    return pickle.loads(pickle.dumps(made))


def written(columns, schema=None, **options):
    table = pa.table(columns)
    writer = writer_of(table, schema, **options)
    writer.commit([writer.write(iter(table.to_batches(3)))])
    return dl.open("out", layout=options.get("layout", "NCW"))[:]


def read(path="in", **options):
    made = source({"path": path, **options})
    schema = made.schema()
    reader = made.reader(schema=schema)
    partitions = pickle.loads(pickle.dumps(reader.partitions()))
    return pa.Table.from_batches([batch for part in partitions for batch in reader.read(part)]), schema


def test_scalars_and_arrays_are_joined_in_the_order_given():
    columns = {"a": [1, 2], "b": [[0.5, 1.5], [2.5, 3.5]], "c": [True, False], "y": [Decimal("1.25"), Decimal(2)]}
    found = written(columns, features="c, b, a", labels="y", dtype="float64")
    assert found == dl.DataSet([[1, 0.5, 1.5, 1], [0, 2.5, 3.5, 2]], [[1.25], [2.0]])


def test_batches_are_even_whatever_arrow_s_are(here):
    found = written({"features": numbered(11).features.tolist()}, batchSize=4, shape="1,2,2", release="0.9.1")
    assert found == dl.DataSet(numbered(11).features.reshape(11, 1, 2, 2))
    assert [(here / f"out/dataset-{n}.bin").read_bytes() for n in range(3)] == [
        b.to_bytes("0.9.1") for b in found.batches(4)
    ]


def test_classes_keep_the_order_given_even_where_a_partition_lacks_some():
    found = written({"features": [[1.0], [2.0]], "labels": ["a, b", "z"]}, classes=["z", "unseen", "a, b"])
    assert (found.label_names, found.labels.tolist()) == (["z", "unseen", "a, b"], [[0, 0, 1], [1, 0, 0]])
    indexed = written({"features": [[1.0], [2.0]], "labels": [2.0, 0.0]}, num_classes=3)  # as StringIndexer gives
    assert np.array_equal(indexed.labels, found.labels)


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        ([1, 0], {"num_classes": 2}),
        ([1, 0], {"num_classes": 2, "align_labels": "start"}),
        ([1, 0], {"num_classes": 2, "labels_2d": True}),
        (["b", "a"], {"classes": ["a", "b"], "layout": "NWC"}),
        (STEP_CLASSES, {"num_classes": 2}),
        (STEP_CLASSES, {"num_classes": 2, "max_length": 2, "truncate": "start"}),
        ([[0.5, 1.5], [2.5, 3.5]], {"labels_per": "sequence"}),
        ([[0.5], [1.5, 2.5, 3.5]], {"labels_per": "step"}),
        (STEPS, {}),
    ],
)
def test_sequences_are_padded_as_by_pad(labels, options):
    assert written({"features": STEPS, "labels": labels}, **options) == sequences.pad(STEPS, labels, **options)


def test_a_column_for_each_channel():
    columns = {"a": [[1.0], [3.0, 5.0, 7.0]], "b": [[2.0], [4.0, 6.0, 8.0]]}
    assert written(columns, features="a,b", sequences=True) == sequences.pad(STEPS)


GAPS = sequences.pad(STEPS, STEPS).replace(labels_mask=np.float32([[1, 0, 0], [1, 0, 1]]))


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (numbered(9, metadata=list("abcdefghi")), {}),
        (numbered(9, labels_mask=np.ones((9, 1), np.float32)), {}),
        (dl.DataSet(np.arange(48, dtype=np.float32).reshape(2, 2, 3, 4)), {}),
        (sequences.pad(STEPS, [1, 0], num_classes=2), {}),
        (sequences.pad(STEPS, [1, 0], num_classes=2, labels_2d=True), {}),
        (sequences.pad(STEPS, STEP_CLASSES, num_classes=2, layout="NWC"), {"layout": "NWC"}),
        (GAPS, {"masks": True}),
    ],
)
def test_what_is_read_is_written_back_the_same(data, options):
    dl.save_batches(data, "in", 4)
    table, schema = read(partitions=2, **options)
    assert written(table, schema, layout=options.get("layout", "NCW")) == data


def test_reading_drops_padding_across_files_and_refuses_to_drop_gaps():
    dl.save_batches(ragged(), "in")
    assert [len(row) for row in read(partitions=4)[0]["features"].to_pylist()] == [4] * 3 + [7] * 2 + [3] * 4
    GAPS.save("gaps.bin")
    with pytest.raises(dl.DataError, match="Set the option masks"):
        read("gaps.bin")


def test_reading_multidatasets_and_types_that_spark_lacks():
    multi(3).save("multi.bin")
    assert read("multi.bin")[0].column_names == ["features_0", "features_1", "labels_0", "features_mask_0"]
    dl.DataSet(np.uint8([[255]]), np.float16([[0.5]])).save("small.bin")
    assert read("small.bin")[0].to_pylist() == [{"features": [255], "labels": [0.5]}]


def test_metadata_that_is_a_number_in_one_file_and_text_in_another():
    dl.save_batches([numbered(1, metadata=[7]), numbered(1, metadata=["007"])], "in")
    assert read(partitions=2)[0]["metadata"].to_pylist() == ["7", "007"]


ROWS = {"features": [[1.0], [2.0]]}


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"x": [1.0]}, {}, "expected one column named 'features' among x"),
        ({**ROWS, "label": [0, 1]}, {}, "Name the right one with the option labels"),
        ({**ROWS, "labels": ["a", "b"]}, {}, "all executors must number them alike"),
        ({**ROWS, "labels": ["a", "b"]}, {"classes": "a"}, "the class 'b'"),
        ({**ROWS, "labels": [0, 1]}, {"classes": "0,1", "num_classes": 2}, "not both"),
        ({**ROWS, "labels": [0, None]}, {"num_classes": 2}, "'labels', example 1: the value is missing"),
        ({"features": [[1.0, None]]}, {}, "'features', example 0: the value is missing"),
        ({"features": [[1.0], None]}, {}, "'features' has a missing value"),
        ({"features": ["1"]}, {}, "holds text"),
        ({"features": [b"1"]}, {}, "of type binary"),
        ({"features": [[2**24 + 1]]}, {}, "16777217|16,777,217"),
        ({"features": [[1.0], [1.0, 2.0]]}, {}, "set the option sequences"),
        ({"features": [[1.0], [1.0, 2.0]]}, {"batch_size": 1}, "batch 1 of the partition"),
        ({"features": [[[1.0]], []]}, {}, "no steps"),
        ({"features": STEPS, "labels": [[1.0], [2.0]]}, {}, "labels_per"),
        (
            {"a": [[1.0]], "b": [[1.0, 2.0]]},
            {"features": "a,b", "sequences": True},
            "'b' has 2 values in example 0, for 1 steps",
        ),
        (ROWS, {"shape": "2,2"}, "a row has 1 features"),
        (ROWS, {"max_length": 2}, "are for sequences"),
        (ROWS, {"batch_sise": 2}, "Did you mean 'batch_size'"),
        (ROWS, {"batch_size": 0}, "a whole number from 1"),
        (ROWS, {"dtype": "str"}, "a number type"),
        (ROWS, {"release": "7"}, "the option release"),
        ({"features": pa.array([], pa.list_(pa.float32()))}, {}, "no rows to save"),
    ],
)
def test_mistakes_are_explained_and_keep_the_old_folder(here, columns, options, message):
    dl.save_batches(numbered(2), "out")
    with pytest.raises((dl.DataError, dl.DataWarning), match=message):
        written(columns, **options)
    assert in_folder(here / "out") == [numbered(2)]


def stage(writer, start, stop, partition=0, width=4):
    message = writer.write(
        iter(pa.table({"features": numbered(stop - start, start, width).features.tolist()}).to_batches())
    )
    message.partition = partition
    return message


def new_writer(overwrite=True):
    return writer_of(pa.table(ROWS), overwrite=overwrite, batch_size=2)


@pytest.mark.parametrize("has_links", [True, False])
def test_only_reported_attempts_are_published_in_the_order_of_their_partitions(here, monkeypatch, has_links):
    def refuse(*_):
        raise PermissionError

    if not has_links:
        monkeypatch.setattr(os, "link", refuse)
    for start in (0, 10):
        writer = new_writer(overwrite=False)
        stage(writer, start, start + 5)  # finished, but a second attempt was reported first
        messages = [stage(writer, start + 5, start + 10, 2), stage(writer, 0, 0, 1), stage(writer, start, start + 5)]
        assert len(list(here.glob("out/*"))) == 6 * bool(start)
        writer.commit(messages)
    assert (ids(in_folder(here / "out")), os.listdir()) == (list(range(20)), ["out"])


def test_an_abort_removes_what_was_staged():
    writer = new_writer()
    writer.abort([stage(writer, 0, 5), None])
    assert os.listdir() == []


def test_an_append_that_fails_halfway_takes_its_files_out_again(here, monkeypatch):
    dl.save_batches(dl.DataSet(numbered(2).features), "out")
    move = atomic.move_if_free

    def failing(source, target):
        if target.endswith("dataset-3.bin"):
            raise OSError("the disk is full")
        return move(source, target)

    monkeypatch.setattr(atomic, "move_if_free", failing)
    writer = new_writer(overwrite=False)
    with pytest.raises(OSError, match="the disk is full"):
        writer.commit([stage(writer, 2, 10)])
    assert os.listdir("out") == ["dataset-0.bin"]


def test_batches_that_one_network_could_not_take_are_refused():
    writer = new_writer()
    with pytest.raises(dl.ShapeError, match="partition 1"):
        writer.commit([stage(writer, 0, 2), stage(writer, 2, 4, 1, width=5)])
    written({**ROWS, "labels": ["a", "b"]}, classes="a,b")
    with pytest.raises(dl.DataError, match="same classes, in the same order"):
        written({**ROWS, "labels": ["a", "b"]}, classes="b,a", overwrite=False)


def test_folders_that_are_refused_before_any_work(here):
    dl.save_batches(numbered(3), "out", 1)
    os.unlink("out/dataset-1.bin")
    with pytest.raises(dl.DataError, match="it has no dataset-1.bin"):
        new_writer(overwrite=False)
    (here / "out/notes.txt").touch()
    with pytest.raises(FileExistsError, match="notes.txt"):
        new_writer()


def test_storage_that_the_machines_do_not_share(here):
    writer = new_writer()
    message = stage(writer, 0, 4)
    next(here.glob(".out.*/*/dataset-1.bin")).unlink()
    with pytest.raises(FileNotFoundError, match="storage that all machines share"):
        writer.commit([message])


@pytest.mark.parametrize("name", ["labels", "metadata"])
def test_the_class_column_cannot_take_the_name_of_another(name):
    dl.save_batches(numbered(2), "in")
    with pytest.raises(dl.DataError, match=f"the name '{name}' is taken"):
        read(class_column=name)


def test_a_fitted_recipe_gives_what_convert_does():
    frame = passengers(40)
    expected = converted(frame, label="survived", auto=True)
    assert written(pa.Table.from_pandas(frame[frame.columns[::-1]]), recipe="result-recipe.json") == expected


def test_a_recipe_of_sequences_takes_a_list_in_each_column():
    frame = visits(5).sort_values(["who", "day"])
    fitted = dl.Recipe({"pulse": Number(scale="minmax")}, {"outcome": Classes()}, id="who", time="day").fit(frame)
    fitted.save("r.json")
    grouped = frame.groupby("who").agg(pulse=("pulse", list), outcome=("outcome", "first")).reset_index()
    assert written(pa.Table.from_pandas(grouped), recipe="r.json") == fitted.transform(frame)


def test_a_recipe_is_compared_with_the_options_and_the_columns_before_the_job():
    dl.Recipe({"a": Number(), "b": Number()}).save("r.json")
    with pytest.raises(dl.DataError, match="needs the columns 'b'"):
        writer_of(pa.table({"a": [1]}), recipe="r.json")
    with pytest.raises(dl.DataError, match="leave out the option dtype"):
        writer_of(pa.table({"a": [1], "b": [2]}), recipe="r.json", dtype="float64")


@pytest.mark.parametrize("session", ["Asia/Tokyo", "UTC", "UTC+9", "GMT-3:30", "Z"])
@pytest.mark.parametrize("training", ["text", "typed", "text in UTC", "typed in Berlin"])
def test_the_sessions_zone_changes_no_array(session, training):
    clocks = pd.Series(pd.to_datetime(["2024-01-01 03:00", "2024-07-31 23:30"]))
    zone = {"UTC+9": "+09:00", "GMT-3:30": "-03:30", "Z": "UTC"}.get(session, session)
    instants = clocks.dt.tz_localize({"text in UTC": "UTC", "typed in Berlin": "Europe/Berlin"}.get(training, zone))
    texts = clocks.astype(str)
    given = {"text": texts, "typed": clocks, "text in UTC": texts + "Z", "typed in Berlin": instants}[training]
    recipe = dl.Recipe({"t": Time(("day", "hour", "elapsed"))}).fit(pd.DataFrame({"t": given}))
    recipe.save("recipe.json")
    arriving = pa.array(instants).cast(pa.timestamp("us", session))
    assert written(pa.table({"t": arriving}), recipe="recipe.json") == recipe.transform(pd.DataFrame({"t": given}))
