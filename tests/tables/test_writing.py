import csv
import io
import json

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dl4j_dataset._sources.catalog import format_named_by
from dl4j_dataset._writers import arrow_batches
from dl4j_dataset._writers.tabulating import write_table
from dl4j_dataset.errors import FormatError
from tests.tables.reading import read

FORMATS = ["csv", "tsv", "jsonl", "csv.gz", "tsv.gz", "jsonl.gz", "parquet", "arrow"]
FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1", '=HYPERLINK("x","y")']


def written(columns, format="csv", **options):
    stream = io.BytesIO()
    write_table(pa.table(columns).to_batches(1000), stream, format, **options)
    return stream.getvalue()


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("bits", [32, 64])
def test_floats_come_back_exactly(tmp_path, format, bits):
    patterns = np.frombuffer(np.random.default_rng(0).bytes(20_000), f"f{bits // 8}")
    floats = np.append(patterns[np.isfinite(patterns)], np.array([-0.0, np.inf, 7.038531e-26, 1.234], patterns.dtype))
    found = read(tmp_path, written({"x": floats}, format), f"data.{format}")
    assert np.array(found["x"], floats.dtype).tobytes() == floats.tobytes()


def test_the_float32_that_would_round_twice(tmp_path):
    floats = np.uint32([0x15AE43FD, 0x95AE43FD]).view(np.float32)
    assert np.float32(float(str(floats[0]))) != floats[0]
    assert np.float32(read(tmp_path, written({"x": floats}))["x"]).tolist() == floats.tolist()


@pytest.mark.parametrize("format", FORMATS)
def test_ids_text_and_gaps_come_back(tmp_path, format):
    columns = {"id": [2**53 + 1, None, 3], "y": ["01", None, "NA"], "x y": [0.1, None, 2.0]}
    kinds = {"id": "integer", "y": "text", "x y": "number"}
    assert read(tmp_path, written(columns, format), f"data.{format}", kinds) == columns
    assert format_named_by(f"DATA.{format.upper()}").name == format.removesuffix(".gz")


@pytest.mark.parametrize("column", [[1.5, None, 2], ["a", None, "b"]])
def test_a_gap_in_a_lone_column_is_a_row(tmp_path, column):
    assert read(tmp_path, written({"x": column})) == {"x": column}


@pytest.mark.parametrize("format", ["jsonl", "parquet", "arrow"])
def test_lists_come_back(tmp_path, format):
    columns = {"v": [[[1.5, 2.0]], [[3.0, 4.0], [5.0, 6.0]]]}
    assert read(tmp_path, written(columns, format), f"data.{format}") == columns


@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize("encoded", [False, True])
def test_a_formula_stays_text(tmp_path, formula, encoded):
    cells = pa.array([formula])
    content = written({formula: cells.dictionary_encode() if encoded else cells, "x": [-1.5]})
    assert list(csv.reader(io.StringIO(content.decode(), newline=""))) == [
        [f"'{formula}", "x"],
        [f"'{formula}", "-1.5"],
    ]
    assert read(tmp_path, content, header=True) == {formula: [formula], "x": [-1.5]}


@given(st.lists(st.text("'=-+@ \t\r\n\",;#`1ae\u0301\u00a0\ufeff", max_size=5), min_size=1, max_size=6))
@pytest.mark.filterwarnings("ignore:.*a quote joins")
def test_any_text_comes_back_from_csv(tmp_path, texts):
    columns = {"name": texts, "x": [0.5] * len(texts)}
    assert read(tmp_path, written(columns), kinds={"name": "text", "x": "number"}) == columns


def test_plain_rows_without_a_header():
    assert written({"x": np.float32([0.1, 2]), "y": [1, -1]}, header=False) == b"0.1,1\n2,-1\n"


@pytest.mark.parametrize(("column", "message"), [([[1]], "cannot hold the lists"), (["a\0"], "NUL"), ([], "no rows")])
def test_what_csv_cannot_hold(column, message):
    with pytest.raises(FormatError, match=message):
        write_table(pa.table({"x": column}).to_batches() if column else [], io.BytesIO(), "csv")


def test_json_lines_that_python_reads():
    columns = {'a "b"': ["é\n", None], "v": [[[1.5, None], []], None], "x": [-np.inf, 1e300], "ok": [True, False]}
    rows = [json.loads(line) for line in written(columns, "jsonl").splitlines()]
    assert rows == pa.table(columns).to_pylist()
    assert written({"x": [np.nan]}, "jsonl") == b'{"x":NaN}\n'


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_a_table_too_wide_to_read_back_is_refused(monkeypatch, format):
    monkeypatch.setattr(arrow_batches, "MAX_COLUMNS", 2)
    with pytest.raises(FormatError, match="3 columns could not be read back"):
        format_named_by(f"out.{format}").writer.write_table(
            [pa.record_batch({"a": [1], "b": [2], "c": [3]})], io.BytesIO(), format
        )


def test_a_cell_too_long_to_read_back_is_refused():
    with pytest.raises(FormatError, match="too long for a CSV cell"):
        format_named_by("out.csv").writer.write_table([pa.record_batch({"a": ["x" * 140_000]})], io.BytesIO(), "csv")
