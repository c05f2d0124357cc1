"""`trace` writes DataVec's own classes, with the values that DataVec's readers would give."""

import numpy as np
import pandas as pd
import pytest

import dl4j_dataset as dl
import real_dl4j
from tests.formats.converting import read, read_text, saved

pytestmark = pytest.mark.usefixtures("here")
LONG = "id,t,v,y\nb,2,1,q\na,1,2,p\n\nb,1,3,q\na,2,4,p\na,3,5,p\n"


def without_file(data):
    return [tuple(value for key, value in entry.items() if key != "file") for entry in data.metadata]


def test_a_row_has_its_line_whatever_lies_between(any_size, here):
    text = 'A title\n\na,note,y\n1,x,p\n# a remark\n2,"two\nlines",q\n,x,p\n\n4,x,q\n' + "5,x,p\n" * 30
    data = read_text(text, "my rows.csv", label="y", drop="note", missing="drop", trace=True)
    assert data.metadata[0] == {"file": (here / "my rows.csv").as_uri(), "line": 3}
    assert without_file(data) == [(3,), (5,), *((line,) for line in range(9, 40))]


def test_it_follows_shuffling_and_splitting_and_goes_with_a_recipe(any_size):
    saved("".join(f'{{"line": {line}, "y": {line % 2}}}\n' for line in range(40)), "in.jsonl")
    dl.convert("in.jsonl", "out", label="y", trace=True, split=0.5, shuffle=True, batch_size=3, save_recipe="r.json")
    for data in (dl.open("out/test")[:], read("in.jsonl", recipe="r.json", trace=True)):
        assert [entry["line"] for entry in data.metadata] == data.features[:, 0].tolist()


def test_sequences_and_windows_have_their_first_and_last_lines(any_size):
    keys = {"id": "id", "time": "t", "label": "y", "trace": True}
    assert without_file(read_text(LONG, **keys)) == [(1, 4), (2, 6)]
    assert without_file(read_text(LONG, window=2, **keys)) == [(1, 4), (2, 5), (5, 6)]
    assert without_file(read(pd.read_csv("in.csv"), **keys)) == [(0, 2), (1, 4)]


def test_other_inputs_have_an_index_or_a_file(here):
    np.savez("in.npz", x=[[1.0], [np.nan], [3.0]])
    assert without_file(read("in.npz", missing="drop", trace=True)) == [(0,), (2,)]
    assert read(pd.DataFrame({"a": [5]}), trace=True).metadata == [{"file": None, "index": 0}]
    saved("1\n2\n", "steps/walk.csv")
    assert read("steps", trace=True).metadata == [{"file": (here / "steps/walk.csv").as_uri()}]


@pytest.mark.parametrize(
    ("more", "message"), [({"metadata": "v"}, "fills the metadata"), ({"release": "0.9.1"}, "beta7")]
)
def test_what_would_lose_it_is_refused(more, message):
    with pytest.raises(dl.DataError, match=message):
        read_text(LONG, trace=True, **more)


@pytest.mark.java
@pytest.mark.parametrize("release", real_dl4j.DL4J_RELEASES[1:])
def test_java_loads_the_classes_that_its_readers_make(java, release, here):
    def kind(suffix):
        return java[f"org.datavec.api.records.metadata.RecordMetaData{suffix}"]

    def uri(name):
        return java["java.io.File"](str(here / name)).toURI()

    def first(source, **options):
        return java.entries(java.loaded(read(source, trace=True, **options).to_bytes(release)).getExampleMetaData())[0]

    saved(LONG, "a b.csv")
    saved("1\n2\n", "steps/walk.csv")
    pd.read_csv("a b.csv").to_parquet("in.parquet")
    assert first("a b.csv", features="v").equals(kind("Line")(1, uri("a b.csv"), None))
    assert first("a b.csv", features="v", id="id").equals(kind("LineInterval")(1, 4, uri("a b.csv"), None))
    assert first("in.parquet", features="v").equals(kind("Index")(0, uri("in.parquet"), None))
    assert first("in.parquet", features="v", id="id").equals(kind("Interval")(0, 2, uri("in.parquet")))
    assert first("steps").equals(kind("URI")(uri("steps/walk.csv"), None))

    reader = java["org.datavec.api.records.reader.impl.csv.CSVRecordReader"](1)
    reader.initialize(java["org.datavec.api.split.FileSplit"](java["java.io.File"](str(here / "a b.csv"))))
    assert reader.loadFromMetaData(first("a b.csv", features="v")).getRecord().toString() == "[b, 2, 1, q]"
