"""Large and damaged CSV files: blocks, threads, and the line that a message names."""

import csv
import gzip
import io
import subprocess
import sys
import threading
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dl4j_dataset._sources.column import Request
from dl4j_dataset._sources.csv.reader import CsvTable
from dl4j_dataset._sources.text import lines as blocks
from dl4j_dataset.errors import FormatError
from tests.tables.reading import open_table, opened, read, saved, values

MANY = "x,y\n" + "".join(f"{n},{n % 3}\n" for n in range(300))


def test_batches_come_in_order_and_again(tmp_path, small_blocks):
    table = opened(tmp_path, MANY)
    for _ in range(2):
        batches = list(table.batches([Request(table.find("y"), "text"), Request(table.find("x"), "number")]))
        assert len(batches) > 10
        assert [batch.data["x"][0].as_py() for batch in batches] == [batch.first_row for batch in batches]
        assert np.concatenate([batch.data[1].to_numpy() for batch in batches]).ravel().tolist() == list(range(300))
        done = [batch.done for batch in batches]
        assert done == sorted(done) and done[0] < done[-1] == table.size


def test_clean_blocks_never_take_the_slow_way(tmp_path, small_blocks, monkeypatch):
    monkeypatch.delattr(CsvTable, "_rows")
    assert read(tmp_path, "x;y;z;\r\n" + '1,5;"a\nb";true;\r\n;c;false;\r\n' * 40)["x"] == [1.5, None] * 40


def test_a_column_as_two_kinds_and_no_column_at_all(tmp_path):
    table = opened(tmp_path, "x\n01\n2.50\n")
    (batch,) = table.batches([Request(table.columns[0], "text"), Request(table.columns[0], "number")])
    assert [array.to_pylist() for array in batch.data.columns] == [["01", "2.50"], [1, 2.5]]
    assert [batch.data.shape for batch in table.batches([])] == [(2, 0)]


def test_ids_beyond_a_float_stay_exact(tmp_path):
    content = "id\n9007199254740993\n9007199254740995.0\n"
    assert read(tmp_path, content, kinds={"id": "integer"})["id"] == [2**53 + 1, 2**53 + 3]
    assert read(tmp_path, content, kinds={"id": "text"})["id"][0] == "9007199254740993"
    for cell in ("1.5", "9223372036854775808", "inf"):
        with pytest.raises(FormatError, match="line 4, column 'id'.*not a whole number"):
            read(tmp_path, content + cell, kinds={"id": "integer"})


def test_a_type_that_changes_late(tmp_path, small_blocks):
    assert read(tmp_path, MANY + "0.5,b\n", kinds={"x": "number", "y": "text"})["x"][-1] == 0.5
    with pytest.raises(FormatError, match="line 302, column 'y': 'b' is not a number"):
        read(tmp_path, MANY + "0.5,b\nc,1\n")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("read_first", [False, True])
def test_each_row_knows_its_line(tmp_path, small_blocks, end, read_first):
    table = opened(tmp_path, ("Title\n\nx,y\n" + '1,a\n\n# note\n2,"b\nc"\n,\n' * 12).replace("\n", end))
    if read_first:
        assert len(values(table)["x"]) == 24
    lines = [start + step for start in range(4, 76, 6) for step in (0, 3)]
    places = [table.place(row, table.columns[1]) for row in range(24)]
    assert places == [f"{table.name}, line {line}, column 'y'" for line in lines]


@pytest.mark.parametrize(
    ("tail", "message"),
    [
        ("1,2,3\n4,5\n", "line 302: '1,2,3' has 3 cells where the table has 2; put quotes"),
        ("1\n4,5\n", "line 302: '1' has 1 cell where the table has 2"),
        ("4,5\n1", "line 303: .*may be cut short"),
        ('1,"a\n2,b\n', "line 302: a quote is opened and never closed"),
        ('1,"a\n2,b\n3,"c\n', "line 302: a stray quote joins this line with the next 2"),
        ("1,2\n\0\0\0\0", "line 303: there are NUL bytes"),
        ("1,2\0\0\x005\n", "line 302: there are NUL bytes"),
        ("x,y\n1,2\n", "line 302, column 'x': 'x' is not a number"),
    ],
)
def test_a_fault_far_down_names_its_line(tmp_path, small_blocks, tail, message):
    with pytest.raises(FormatError, match=message):
        read(tmp_path, MANY + tail)


def test_a_ragged_first_row_is_no_title(tmp_path):
    with pytest.raises(FormatError, match="line 1: '1,2' has 2 cells"):
        read(tmp_path, "1,2\n3,4,5\n6,7,8\n")


def test_a_value_under_a_stray_separator_is_not_dropped(tmp_path):
    with pytest.raises(FormatError, match="line 302: .*has 3 cells"):
        read(tmp_path, MANY.replace("\n", ",\n") + "1,2,3\n")


@pytest.mark.parametrize("late, width", [("1,2,3,4,\n", 4), ("1,2,3,4,5\n", 5), ("1,2,3,,\n", 3)])
def test_nameless_columns_that_fill_ever_more_rarely_cost_no_row(tmp_path, small_blocks, late, width):
    """As in the SMS Spam Collection, where the commas of a few texts once spilled into further columns."""
    table = opened(tmp_path, "x,y,,,\n1,2,3,,\n" + "1,2,,,\n" * 300 + late)
    table.accept_uneven_rows()
    assert len(table.columns) == width
    assert values(table, {"y": "number"}) == {"y": [2] * 302}


def test_a_row_beyond_the_limit(tmp_path, small_blocks, monkeypatch):
    monkeypatch.setattr(blocks, "MAX_ROW_BYTES", 200)
    with pytest.raises(FormatError, match="line 302: a row is longer than the limit"):
        read(tmp_path, MANY + '1,"a\n' + MANY)


def workbook():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
    return packed.getvalue()


NO_TABLES = {
    "is empty": b"",
    "has no rows": b",,\n,,\n",
    "nothing but comments": b"# later\n",
    "Excel workbook": workbook(),
    "binary data": np.random.default_rng(0).bytes(4000),
    "more columns than the limit": b"1," * 200_001,
    "web page": b"<!DOCTYPE html>\n<p>Sign in, please</p>",
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\n",
    "gzip file is cut short": gzip.compress(MANY.encode())[:-20],
    "gzip file is damaged": gzip.compress(MANY.encode())[:-8] + bytes(8),
    "damaged or cut short, name its encoding": (MANY * 50).encode("utf-16")[:-1],
    "line 3: this is not utf-8 text; unless the file is damaged or cut short": "x,y\n1,é\n2,é".encode()[:-1],
}


@pytest.mark.parametrize("message", NO_TABLES)
def test_what_is_no_table_is_named(tmp_path, message):
    with pytest.raises(FormatError, match=f"data.csv.*{message}"):
        read(tmp_path, NO_TABLES[message])


def test_a_file_that_grows_between_readings(tmp_path):
    table = opened(tmp_path, MANY * 50)
    saved(tmp_path, MANY * 51)
    with pytest.raises(FormatError, match="changed while it was being read"):
        values(table)


def test_stopping_early_leaves_no_thread(tmp_path, small_blocks):
    table = opened(tmp_path, MANY)
    before = set(threading.enumerate())
    batches = table.batches([Request(table.columns[0], "number")])
    next(batches)
    assert set(threading.enumerate()) - before
    batches.close()
    assert not set(threading.enumerate()) - before


def test_importing_the_package_leaves_pyarrow_alone():
    code = "import sys, dl4j_dataset._sources.detection, dl4j_dataset.encoders; sys.exit('pyarrow' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_url():
    fsspec = pytest.importorskip("fsspec")
    with fsspec.open("memory://tables/many.csv.gz", "wb") as stream:
        stream.write(gzip.compress((MANY + "1,2\n" * 30_000).encode(), compresslevel=0))
    try:
        assert len(values(open_table("memory://tables/many.csv.gz"))["x"]) == 30_300
    finally:
        fsspec.filesystem("memory").rm("tables", recursive=True)


@given(st.lists(st.lists(st.text('a,"\n\r é', max_size=6).map("<{}>".format), min_size=2, max_size=2), max_size=20))
def test_any_cells_that_the_csv_module_writes_come_back(tmp_path, small_blocks, rows):
    text = io.StringIO()
    csv.writer(text).writerows([["x", "y"], *rows])
    found = read(tmp_path, text.getvalue(), kinds={"x": "text", "y": "text"}, header=True, separator=",", quote='"')
    assert [list(row) for row in zip(*found.values(), strict=True)] == rows


PIECES = [
    *',,;\t\n\n\r"" #.-01259ax\'{}[]:\0é²',
    "1,5",
    "2024-01-02",
    "1/2/24",
    "sep=",
    "Total",
    '{"a":',
    "NA",
    "\ufeff",
]


@settings(max_examples=7 * settings.default.max_examples)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join) | st.binary(max_size=40), st.booleans())
def test_any_content_gives_a_result_or_a_format_error(tmp_path, content, as_time):
    with suppress(FormatError):
        table = opened(tmp_path, content)
        for batch in table.batches([Request(column, "time" if as_time else column.kind) for column in table.columns]):
            assert ", line " in table.place(batch.first_row + batch.data.num_rows - 1)


CELLS = [
    "1",
    "2.5",
    "-1e3",
    " 4",
    "+.5",
    "inf",
    "NA",
    "",
    " ",
    '""',
    '"7"',
    '"a\nb"',
    '""""',
    "#",
    "# a",
    "'=1",
    " '=1",
    "1,5",
]
NOISE = [[], [" "], ['""'], ["#note"], ["# note", ""], ["```"], ["1", "2", ""]]


@settings(max_examples=5 * settings.default.max_examples)
@given(
    st.lists(st.lists(st.sampled_from(CELLS), min_size=2, max_size=2) | st.sampled_from(NOISE), max_size=6),
    st.sampled_from(",; "),
)
def test_arrow_and_the_csv_module_agree(tmp_path, rows, separator):
    content = "\n".join(separator.join(row) for row in [["x", "y"], ["1", "a"], *rows])

    def outcome():
        try:
            return read(tmp_path, content, kinds={"x": "number", "y": "text"}, header=True, separator=separator)
        except FormatError as error:
            return str(error)

    fast = outcome()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(CsvTable, "_suits_arrow", lambda *_: False)
        assert outcome() == fast


@pytest.mark.parametrize("odd", ["7", "NA", "", " 7 ", '"7"', "1e3", "-999"])
def test_a_wide_table_is_read_as_a_narrow_one(tmp_path, monkeypatch, odd):
    content = f"a,b,c,d\n1.5,x,{odd},2024-01-31\n-2,y z,3,2024-02-01\n"
    narrow = read(tmp_path, content, na="-999")
    monkeypatch.setattr("dl4j_dataset._sources.csv.reader._MANY_COLUMNS", 1)
    assert read(tmp_path, content, na="-999") == narrow
