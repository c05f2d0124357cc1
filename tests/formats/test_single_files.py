"""JSON objects and zip archives; telling formats from CSV; and the engine's work on every format of one file."""

import gzip
import io
import json
import pickle
import shlex
import sqlite3
import tarfile
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
from click.testing import CliRunner
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

import dl4j_dataset as dl
from dl4j_dataset._cli import main
from tests.formats import samples
from tests.formats.converting import command, read, read_text, saved
from tests.formats.samples import FRAME, ROWS, X, Y
from tests.tables.reading import open_table, values

pytestmark = pytest.mark.usefixtures("here")
RECORDS = [{"x": at / 4, "y": text} for at, text in enumerate(["}, {", 'a "b" ]', "c\\", "é{"] * 3)]
SPELLINGS = {
    "array": json.dumps(RECORDS),
    "indented": json.dumps(RECORDS, indent=2, ensure_ascii=False).replace("\n", "\r\n"),
    "commas": ",\n".join(map(json.dumps, RECORDS)),
    "last comma": "".join(f"{json.dumps(record)},\n" for record in RECORDS),
    "one after another": "".join(json.dumps(record, indent=1) for record in RECORDS),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_json_objects_have_the_values_of_pandas(spelling, any_size):
    expected = pd.read_json(io.StringIO(SPELLINGS["array"])).to_dict("list")
    assert values(open_table(saved(SPELLINGS[spelling], "download"))) == expected


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('[\n{"x": 1},\n{"x": 2}\n', "line 3: the array is never closed"),
        ('[\n{"x": 1},\n{"x": \n', "line 3: this object is never closed"),
        ('[\n{"x": 1},\n7,\n{"x": 2}]', "line 3: '7,' is not an object"),
        ('[\n{"x": 1},\n{"x":\n"a"}]', "line 3, column 'x': 'a' is not a number"),
        ('[\n{"x": 1},\n{"x": 1 2}]', "line 3"),
        *((FRAME.to_json(orient=way), 'orient="records"') for way in ("columns", "index", "split", "table")),
    ],
    ids=lambda text: text[-20:],
)
def test_faulty_json_is_refused_with_its_line(text, problem, any_size):
    with pytest.raises(dl.DataError, match=f"in.json.*{problem}"):
        read_text(text, "in.json")


def zipped(members):
    with zipfile.ZipFile("in.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return "in.zip"


def test_a_zip_that_pandas_wrote(any_size):
    FRAME.to_csv("in.csv.zip", index=False)
    assert read("in.csv.zip", label="y") == read(pd.read_csv("in.csv.zip"), label="y") == ROWS


@pytest.mark.parametrize("name", ["rows.parquet", "rows.data", "rows.txt"])
def test_the_one_table_is_found_among_notes(name):
    content = FRAME.to_parquet(index=False) if name.endswith("parquet") else FRAME.to_csv(index=False)
    zipped({"d/README.txt": "Rows.", f"d/{name}": content, f"__MACOSX/d/._{name}": "x"})
    assert "left out d/README.txt" in command("in.zip out.bin --label y")
    assert dl.load("out.bin") == ROWS


@pytest.mark.parametrize(
    ("members", "problem"),
    [
        ({"train.csv": "1", "test.csv": "2"}, "holds train.csv, test.csv, where one table is needed"),
        ({"model/data.pkl": "", "model/version": "3"}, "torch.save"),
        ({"coefficients.bin": "", "configuration.json": "{}"}, "a model"),
    ],
)
def test_other_archives_are_refused(members, problem):
    with pytest.raises(dl.FormatError, match=f"in.zip.*{problem}"):
        read(zipped(members))


def written_by(write):
    write("foreign")
    return Path("foreign").read_bytes()


def as_tar(path):
    with tarfile.open(path, "w") as archive:
        archive.add(saved("1,2\n"))


def as_sqlite(path):
    with closing(sqlite3.connect(path)) as connection:
        FRAME.to_sql("rows", connection)


def as_matrix_market(path):
    with open(path, "wb") as stream:
        scipy.io.mmwrite(stream, sparse.coo_matrix(X))


OCTAVE = "# name: {}\n# type: matrix\n# rows: 1\n# columns: 2\n 1 2\n\n\n"
FOREIGN = {
    "tar archive": lambda: gzip.compress(written_by(as_tar)),
    "SQLite": lambda: written_by(as_sqlite),
    "Stata": lambda: written_by(FRAME.to_stata),
    "Matrix Market": lambda: written_by(as_matrix_market),
    "NetCDF": lambda: written_by(lambda path: scipy.io.netcdf_file(path, "w").close()),
    "pickle": lambda: pickle.dumps(X),
    "web page": FRAME.to_html,
    "lists in brackets": lambda: json.dumps(X.tolist()),
    "code fence": lambda: f"```json\n{SPELLINGS['indented']}\n```",
    "Octave": lambda: "# Created by Octave 9\n" + OCTAVE.format("a") + OCTAVE.format("b"),
    "safetensors": lambda: b'\x08\0\0\0\0\0\0\0{"a":{}}',
    "inside a compressed file": lambda: gzip.compress(FRAME.to_parquet()),
}


@pytest.mark.parametrize("name", FOREIGN)
def test_a_foreign_format_is_refused_by_its_name(name):
    with pytest.raises(dl.FormatError, match=f"in.csv.*{name}"):
        read_text(FOREIGN[name]())


def test_the_ways_out_work():
    as_matrix_market("in.mtx")
    assert np.array_equal(read(scipy.io.mmread("in.mtx")).features, X)
    FRAME.to_stata("in.dta", write_index=False)
    assert read(pd.read_stata("in.dta"), label="y") == ROWS
    saved("A1 x B2\nA2 y B1\nA1 x B1\n", "in.data")
    assert "pass --separator space" in command("in.data out.bin --label 2", 1)
    assert read("in.data", separator="space", label=-1, one_hot=1, drop=0).features[:, 0].tolist() == [1, 0, 1]


@pytest.mark.parametrize("name", ["in.csv", "in.mat", "in.xls", "in.zip", "in.ts", "in.arff", "in.svm", "in.json"])
def test_csv_is_read_under_any_name(name):
    assert read_text("# a note\n" + FRAME.to_csv(index=False), name, label="y") == ROWS


@pytest.mark.parametrize(
    ("text", "name", "width"),
    [
        ("1\t12:30\n2\t9:45\n", "in.txt", 2),
        ("1\t12:30pm\n2\t9:45am\n", "in.txt", 2),
        ("1\t2:1\t3:0\n2\t0:0\t1:1\n", "in.tsv", 3),
        ("1, 2:1\n2, 0:0\n", "in.txt", 2),
        ("1,2:1\n2,0:0\n", "in.txt", 2),
        ("Mark 1:1\nLuke 2:2\n", "in.txt", 1),
        ("[0,10];[10,20]\n1;2\n", "in.txt", 2),
        ("@id,@x\n1,2\n", "in.txt", 2),
        ("# made: today\r\n" * 80 + "a,b\r\n1,2\r\n", "in.txt", 2),  # a pattern once took exponential time on these
    ],
    ids=lambda text: str(text)[-20:],
)
def test_a_table_that_resembles_another_format_stays_a_table(text, name, width):
    table = open_table(saved(text, name))
    assert type(table).__name__ == "CsvTable" and len(table.columns) == width


def svmlight():
    dump_svmlight_file(X, Y, "in.svm")
    return "in.svm", {}, ROWS


def sparse_npz():
    sparse.save_npz("in.npz", sparse.csr_matrix(X))
    return "in.npz", {"labels_from": saved("y\n" + "".join(f"{y}\n" for y in Y))}, ROWS


ONE_FILE = [samples.arff, samples.json_array, samples.matlab, samples.nd4j_text, samples.ts, samples.workbook]


@pytest.mark.parametrize("sample", [*ONE_FILE, samples.zipped, svmlight, sparse_npz])
def test_inspect_auto_splits_and_recipes_work(sample):
    place, options, expected = sample()
    shown = CliRunner().invoke(main, ["inspect", place], catch_exceptions=False).output
    assert "12 rows" in shown and shlex.split(shown.splitlines()[-1])[:3] == ["dl4j-dataset", "convert", place]

    result = dl.convert(place, "out.bin", auto=True, split=0.75, stratify=True, **options)
    train, test = (dl.load(part.place) for part in result.parts.values())
    assert train.labels.sum(0).tolist() == [3, 3, 3] and test.labels.sum(0).tolist() == [1, 1, 1]
    assert train.features.shape[1:] == expected.features.shape[1:] and abs(train.features.mean()) < 1e-6

    again = read(place, recipe="out-recipe.json", labels_from=options.get("labels_from"))
    assert np.array_equal(again.labels, expected.labels)
    assert sorted(again.features.tolist()) == sorted([*train.features.tolist(), *test.features.tolist()])
