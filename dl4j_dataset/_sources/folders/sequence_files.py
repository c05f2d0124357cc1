"""A folder with one text table for each sequence, as one table: each file is a row, and its lines are lists.

`sequence_layouts` tells which files hold the labels.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from dl4j_dataset._base.numbers import NumberStyle, is_number
from dl4j_dataset._base.options import declared, given
from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.java.datavec import Origin
from dl4j_dataset._io.places import open_binary
from dl4j_dataset._sources.cells import BadCell, CellReader
from dl4j_dataset._sources.column import Column, Request, WrongKind
from dl4j_dataset._sources.folders.sequence_layouts import layout_of
from dl4j_dataset._sources.table import Batch, Origins, Table, batch_of
from dl4j_dataset._sources.text.file import TableFile
from dl4j_dataset._sources.text_options import Conventions, TextOptions
from dl4j_dataset.errors import DataError, FormatError, ShapeError

Open: TypeAlias = Callable[[TableFile], Table]

_GROUP_BYTES = 1 << 20
_BARE = TextOptions(header=False, separator=",", decimal=".", skip_rows=0)
_FILE_NAME, _FOLDER = "(file name)", "(folder)"


class SequenceFiles(Table):
    """`files` has the paths of the folder's tables in natural order, by their names below it."""

    minds_headers = True  # whether a word above class ids is taken for a stray header

    def __init__(
        self, name: str, files: Mapping[str, str], open_file: Open, options: TextOptions, earlier: Conventions | None
    ) -> None:
        super().__init__(name, options, earlier)
        self.hints.rows_are_files = True
        self.hints.refused = ("id", "time", "window", "stride", "horizon", "lists", "metadata")
        inputs, outputs, lists, self._classes = layout_of(name, files, hold_labels=bool(getattr(options, "label", ())))
        names = {path: name for name, path in files.items()}
        self._names = [names[path] for path in inputs.values()]
        self.may_be_parts = len(inputs) > 1 and not outputs and "/" not in self._names[0]
        self.used = {*inputs.values(), *outputs.values(), *lists.values()}
        self.size = len(inputs)
        self._inputs = _Files(list(inputs.values()), open_file, options, earlier)
        first = self._inputs.first
        self.has_header, self.notes = first.has_header, first.notes
        self.columns = tuple(replace(column, depth=1) for column in first.columns)
        implied: dict[str, Any] = {"lists": "steps", "align_labels": "end"}
        self._outputs: _Files | None = None
        self._class_names = _only_column(lists["label_names"], open_file)[0] if "label_names" in lists else []
        if outputs:
            self._outputs = _of_labels(list(outputs.values()), open_file, options, first.has_header)
            self.columns_apart = tuple(
                replace(column, depth=1, apart=f"labels/{column.name or column.position}")
                for column in self._outputs.first.columns
                if not column.is_index
            )
            implied |= {"label": [column.apart for column in self.columns_apart]}
            self.hints.refused = (*self.hints.refused, "label", "labels_per")
        else:
            self.hints.refused = (*self.hints.refused, "align_labels")
        if self._classes:
            self.columns_apart = (Column("class", 0, "text", apart=_FOLDER),)
            implied["label"], self.hints.why_label = _FOLDER, "took the name of each file's folder as its class"
        self._ids, kind = list(inputs), "text"
        if "metadata" in lists:
            self._ids, kind = _only_column(lists["metadata"], open_file)
            if len(self._ids) != len(inputs):
                raise ShapeError(f"{lists['metadata']} has {len(self._ids):,} rows for {len(inputs):,} sequences")
        if "metadata" in lists or self._ids != list(map(str, range(len(inputs)))):
            self.columns_apart += (Column("", 0, "number" if kind == "number" else "text", apart=_FILE_NAME),)
            implied["metadata"] = _FILE_NAME
        self.hints.implied = implied

    def declared(self, column: Column) -> tuple[str, ...] | None:
        return tuple(self._class_names) if column.apart and self._class_names else None

    def file_names(self) -> Sequence[str]:
        return self._names

    def settled(self) -> Conventions:
        return self._inputs.first.settled()

    def place(self, row: int, column: Column | None = None, step: int = 0) -> str:
        if column is None or column.apart in (_FILE_NAME, _FOLDER):
            return self._inputs.paths[row]
        files = self._outputs if column.apart and self._outputs else self._inputs
        return files.table(row).place(step, column)

    def origins(self) -> Origins:
        return lambda rows: [Origin(self._inputs.paths[row]).whole() for row in rows.tolist()]

    def batches(self, requests: Sequence[Request]) -> Generator[Batch]:
        own = [one for one in requests if not one.column.apart]
        labels = [one for one in requests if one.column.apart not in ("", _FILE_NAME, _FOLDER)]
        for rows, lists in self._inputs.lists(own, range(self.size)):
            found = dict(zip(own, lists, strict=True))
            if self._outputs and labels:
                groups = [lists for _, lists in self._outputs.lists(labels, rows)]
                for request, *arrays in zip(labels, *groups, strict=True):
                    cells = pa.concat_arrays(arrays)
                    found[request] = self._as_classes(cells, rows) if request.kind == "text" else cells
            arrays = [found[one] if one in found else self._of_names(one, rows) for one in requests]
            yield Batch(batch_of(arrays, len(rows)), rows.start, rows.stop)

    def _of_names(self, request: Request, rows: range) -> pa.Array:
        column = request.column
        texts = pa.array(
            (self._ids if column.apart == _FILE_NAME else self._classes)[rows.start : rows.stop], pa.string()
        )
        missing = self._missing_words.union(request.na) if column.apart == _FOLDER else frozenset()
        try:
            return CellReader(column, request.kind, str, missing, NumberStyle()).convert(texts)
        except BadCell as bad:
            raise WrongKind(bad.problem, place=self.place(rows[bad.row], column)).of(column) from None

    def _as_classes(self, lists: pa.Array, rows: range) -> pa.Array:
        encoded = lists.flatten().dictionary_encode()
        texts = encoded.dictionary.to_pylist()
        assert self._outputs is not None
        if self.minds_headers and not self._outputs.first.has_header and len(set(map(is_number, texts))) > 1:
            self._outputs.refuse_headers(rows)
        names = {spelling: name for at, name in enumerate(self._class_names) for spelling in (str(at), f"{at}.0")}
        named = pa.array([names.get(text, text) for text in texts], pa.string())
        return pa.LargeListArray.from_arrays(lists.offsets, named.take(encoded.indices))

    def _row_place(self, row: int) -> str:
        return self._inputs.paths[row]


class LabelFiles(Table):
    """A folder with the labels of one example in each file. If each has one line, its cells are no lists."""

    def __init__(self, name: str, files: Mapping[str, str], open_file: Open, options: TextOptions, has_header: bool):
        super().__init__(name, options)
        self._names, self.size = list(files), len(files)
        self._files = _of_labels(list(files.values()), open_file, options, has_header)
        first = self._files.first
        lists = self._files.lists([Request(first.columns[0], "text")], range(self.size))
        depth = int(any(len(cells.flatten()) > len(cells) for _, (cells,) in lists))
        self.has_header, self.columns = first.has_header, tuple(replace(one, depth=depth) for one in first.columns)

    def file_names(self) -> Sequence[str]:
        return self._names

    def place(self, row: int, column: Column | None = None, step: int = 0) -> str:
        return self._files.table(row).place(step, column) if column else self._row_place(row)

    def _row_place(self, row: int) -> str:
        return self._files.paths[row]

    def batches(self, requests: Sequence[Request]) -> Generator[Batch]:
        for rows, lists in self._files.lists(requests, range(self.size)):
            arrays = [cells if self.columns[0].depth else cells.flatten() for cells in lists]
            yield Batch(batch_of(arrays, len(rows)), rows.start, rows.stop)


class _Files:
    """Files with the same columns. Those of bare numbers are parsed together, as detection costs more than parsing."""

    def __init__(
        self, paths: list[str], open_file: Open, options: TextOptions, earlier: Conventions | None = None
    ) -> None:
        self.paths = paths
        self._open, self._earlier = open_file, earlier
        self.first = open_file(TableFile(paths[0], options, earlier))
        self.first.keep_blank_rows()  # which are steps
        self._options = replace(options, header=self.first.has_header)
        is_plain = not given(options).keys() & (declared(TextOptions).keys() - {"header"})
        self._may_be_bare = not self.first.has_header and is_plain and not (earlier and earlier.na)

    def table(self, index: int) -> Table:
        path, first = self.paths[index], self.first
        if not index:
            return first
        table = self._open(TableFile(path, self._options, self._earlier))
        table.keep_blank_rows()
        if len(table.columns) != len(first.columns):
            raise ShapeError(f"{path} has {len(table.columns)} columns, and {first.name} has {len(first.columns)}")
        for found, expected in zip(table.columns, first.columns, strict=True):
            if found.name.casefold() != expected.name.casefold():
                raise DataError(f"{path} has {found} where {first.name} has {expected}. Give all files the same header")
        return table

    def lists(self, requests: Sequence[Request], indices: range) -> Iterator[tuple[range, list[pa.Array]]]:
        """Some files at a time: their numbers, and each column with a list for each of them."""
        flat = [one._replace(column=replace(one.column, depth=0, apart="")) for one in requests]
        for group, contents in self._groups(indices):
            if contents:
                joined = self._open(TableFile(self.paths[group.start], _BARE, content=b"".join(contents)))
                try:
                    data = _whole(joined, flat)
                except FormatError:
                    for index in group:  # find the file at fault
                        _whole(self.table(index), flat)
                    raise
            else:
                data = _whole(self.table(group.start), flat)
            offsets = np.cumsum([0, *([content.count(b"\n") for content in contents] or [data.num_rows])])
            yield group, [pa.LargeListArray.from_arrays(offsets, cells.combine_chunks()) for cells in data.columns]

    def refuse_headers(self, indices: range) -> None:
        for index in indices:
            if _has_header(self.paths[index], self._open, self._options, above_words=False):
                raise DataError(
                    f"{self.paths[index]} seems to have a header, and {self.paths[0]} has none. "
                    "Remove it or, if it is a "
                    f"class, list the classes with {option('classes')}"
                )

    def _groups(self, indices: range) -> Iterator[tuple[range, list[bytes]]]:
        """Runs of bare files with their contents, and each other file alone and without."""
        contents: list[bytes] = []
        size = 0
        for index in indices:
            content = _bare_lines(self.paths[index], len(self.first.columns)) if self._may_be_bare else None
            if contents and (content is None or size > _GROUP_BYTES):
                yield range(index - len(contents), index), contents
                contents, size = [], 0
            if content is None:
                yield range(index, index + 1), []
            else:
                contents.append(content)
                size += len(content)
        if contents:
            yield range(indices.stop - len(contents), indices.stop), contents


def _whole(table: Table, requests: Sequence[Request]) -> pa.Table:
    batches = [batch.data for batch in table.batches(requests)]
    if not batches:
        raise DataError(f"{table.name} has no rows of data")
    return pa.Table.from_batches(batches)


def _bare_lines(path: str, width: int) -> bytes | None:
    """The content, if it is small and each of its lines is a full row of plain numbers."""
    with open_binary(path) as stream:
        content = stream.read(_GROUP_BYTES)
    lines = content.splitlines()
    if not 0 < len(content) < _GROUP_BYTES or content.translate(None, b"0123456789+-.eE,\r\n"):
        return None
    is_full = all(line[-1:].isdigit() and line.count(b",") == width - 1 for line in lines)
    return b"\n".join([*lines, b""]) if is_full else None


def _only_column(path: str, open_file: Open) -> tuple[list[str], str]:
    table = open_file(TableFile(path, TextOptions(header=True, separator=",", skip_footer=0)))
    cells = _whole(table, [Request(table.columns[0], "text")]).column(0)
    return cells.fill_null("").to_pylist(), table.columns[0].kind


def _of_labels(paths: list[str], open_file: Open, options: TextOptions, has_header: bool) -> _Files:
    """`has_header` is about the features."""
    text = TextOptions(encoding=options.encoding, decimal=options.decimal, na=options.na)
    header = _has_header(paths[0], open_file, text, above_words=has_header)
    return _Files(paths, open_file, replace(text, separator=options.separator, header=header))


def _has_header(path: str, open_file: Open, options: TextOptions, *, above_words: bool) -> bool:
    """In a file of labels, a word above numbers is a header. Above other words it may be a class."""
    table = open_file(TableFile(path, replace(options, header=False)))
    cells = _whole(table, [Request(table.columns[-1], "text")]).column(0)
    first, *others = cells.drop_null().to_pylist() or [""]
    if not others or is_number(first):
        return False
    return all(map(is_number, others)) or above_words
