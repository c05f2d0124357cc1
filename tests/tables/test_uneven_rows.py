"""Rows with too few or too many cells, blank lines, and quotes that would hide rows."""

import pytest

from dl4j_dataset.errors import FormatError
from tests.tables.reading import opened, read, values

MANY = "".join(f"{row},0,5\n" for row in range(300))


def tolerant(folder, content, *, keeps_blank_rows=False):
    table = opened(folder, content)
    table.accept_uneven_rows()
    if keeps_blank_rows:
        table.keep_blank_rows()
    return values(table), table.notes


def test_the_absent_cells_of_a_short_row_are_missing_and_counted(tmp_path):
    content = "a,y,c\n1,0,5\n2,1\n3,0,7\n4,1\n"
    with pytest.raises(FormatError, match="line 3: '2,1' has 2 cells.*--missing"):
        read(tmp_path, content)
    found, notes = tolerant(tmp_path, content)
    assert found == {"a": [1, 2, 3, 4], "y": [0, 1, 0, 1], "c": [5, None, 7, None]}
    assert notes == ["took the absent cells of 2 short rows as missing, as in '2,1'"]


@pytest.mark.parametrize("end", ["2,1", "Source: a survey\n"])
def test_a_cut_file_and_a_remark_below_the_table_are_still_refused(tmp_path, end):
    with pytest.raises(FormatError, match="line 4: .*--skip-footer 1"):
        tolerant(tmp_path, "a,y,c\n1,0,5\n3,0,7\n" + end)


def test_a_rare_row_with_too_many_cells_is_set_aside(tmp_path):
    content = f"a,y,c\n{MANY}7,7,7,7\n{MANY}"
    found, notes = tolerant(tmp_path, content)
    assert found["a"] == [*range(300)] * 2
    assert notes == ["left out 1 row with too many cells, such as '7,7,7,7'"]
    assert tolerant(tmp_path, content, keeps_blank_rows=True)[0]["a"][299:302] == [299, None, 0]


def test_many_rows_with_too_many_cells_show_a_wrong_separator(tmp_path):
    with pytest.raises(FormatError, match="line 302: .*has 4 cells"):
        tolerant(tmp_path, "a,y,c\n" + MANY + "7,7,7,7\n" * 9)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("blank", ["", "  "])
def test_a_blank_line_in_one_column_is_a_missing_step(tmp_path, end, blank):
    table = opened(tmp_path, end.join(["v", "", "1", "2", blank, "4", "", ""]))
    assert values(table) == {"v": [1, 2, 4]}
    table.keep_blank_rows()
    assert values(table) == {"v": [1, 2, None, 4]}


def test_blank_lines_between_blocks_are_steps_too(tmp_path, small_blocks):
    table = opened(tmp_path, "v\n" + "1\n\n\n" * 400)
    table.keep_blank_rows()
    assert values(table)["v"] == ([1, None, None] * 400)[:-2]


def test_codes_and_numbers_between_spaces(tmp_path):
    assert read(tmp_path, "A12 30 A34 1\nA14 15 A32 2\n") == {
        0: ["A12", "A14"],
        1: [30, 15],
        2: ["A34", "A32"],
        3: [1, 2],
    }
    assert read(tmp_path, "code kind age\nA1  x 3\nA2  y ?\n")["age"] == [3, None]


@pytest.mark.parametrize("lines", ["Jan 2024\nFeb 2024\n", "room\nRoom 12\nRoom 14\n", "red oak\ntall ash\n"])
def test_dates_and_words_with_spaces_stay_one_column(tmp_path, lines):
    assert len(opened(tmp_path, lines).columns) == 1


@pytest.mark.parametrize(("name", "cell"), [("part-00000.csv", r'"a\", b"'), ("data.csv", r'"say \"hi\" now"')])
def test_quotes_behind_backslashes_are_refused_in_any_row(tmp_path, name, cell):
    content = "x,y\n" + "1,plain words\n" * 30_000 + f"2,{cell}\n3,end\n"
    with pytest.raises(FormatError, match="line 30002: its quotes are escaped by backslashes"):
        read(tmp_path, content, name)


def test_a_cell_may_end_with_a_backslash(tmp_path):
    assert read(tmp_path, 'y,x\n"C:\\",1\n"a\\""b",2\n')["y"] == ["C:\\", 'a\\"b']


def test_quotes_that_join_whole_rows_are_a_question(tmp_path):
    content = 'x,y,z\n1,"a,5\n2,b",6\n3,c,7\n'
    with pytest.raises(FormatError, match="line 2: a quote joins.*--quote none"):
        read(tmp_path, content)
    assert read(tmp_path, content, quote="none")["x"] == [1, 2, 3]
    assert read(tmp_path, content, quote='"')["x"] == [1, 3]
    assert read(tmp_path, 'x,y,z\n1,"Dear, all\nbye, now",6\n3,c,7\n')["x"] == [1, 3]
