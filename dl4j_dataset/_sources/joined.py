"""A table whose labels are kept apart, in another one. Rows are matched by file name, by a key, or else by order."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Generator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dl4j_dataset._base.wording import counted, listed, quoted
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.vocabulary import folded_names
from dl4j_dataset._sources.column import Column, Key, Request, WrongKind, folded
from dl4j_dataset._sources.folders.file_names import key_forms
from dl4j_dataset._sources.table import Batch, Table, View, all_rows, batch_of
from dl4j_dataset.errors import DataError, ShapeError

_KEY_NAME = re.compile(r"(.*[\W_])?(id|key|file|(file|f|image) ?name|(file|image)? ?path|image ?id)")
_FILE_NAME = re.compile(r".+\.[A-Za-z]{3,4}")


class _Keys(NamedTuple):
    """One side's key for each of its rows. Without columns, they are the names of its files."""

    table: Table
    columns: list[Column]
    codes: Array
    texts: list[str | None]  # of each code

    def place(self, code: int) -> str:
        row = int((self.codes == code).argmax())
        return self.table.place(row, self.columns[0] if self.columns else None)

    def __str__(self) -> str:
        return listed(self.columns) if self.columns else "the names of the files"


class _Match(NamedTuple):
    rows: Array  # of the labels, for each row of the table
    own: list[Column]  # the key in the table
    theirs: list[Column]
    note: str


class Joined(View):
    """`id_key` names the column of the table's sequences. `label_keys` are columns of the labels that are no key."""

    def __init__(self, table: Table, labels: Table, id_key: Key | None, label_keys: Collection[Key]) -> None:
        super().__init__(table)
        self._labels, self._id = labels, None if id_key is None else table.find(id_key)
        self._targets: set[Column] = set()
        for key in label_keys:
            with suppress(DataError):  # a list or a range, or a fault that is told later
                self._targets.add(labels.find(key))
        self._match = match = _Matcher(table, labels, self._id, self._targets).match()
        rest = [column for column in labels.columns if column not in match.theirs and not column.is_index]
        new = [one for one in rest if one in self._targets or not self._has_too(one)]
        self._theirs = {
            replace(column, apart=_own_name(labels, column) or f"labels/{column.position}"): column
            for column in new or rest
        }
        if not self._theirs:
            raise DataError(f"it has no column for the labels, besides {listed(match.theirs)}", place=labels.name)
        self._hidden = [found for column in self._theirs if (found := table.named(column.apart))]
        self.hints.not_features = {*table.hints.not_features, *self._hidden, *match.own}
        self.columns_apart = (*table.columns_apart, *self._theirs)
        others = {name: value for name, value in table.hints.implied.items() if name not in ("label", "regression")}
        self.hints.implied, self.hints.why_label = (
            {**others, "label": list(map(labels.key_of, self._theirs.values()))},
            "",
        )
        self.hints.refused = {*table.hints.refused} - {"label", "labels_per", "align_labels"}
        self._cells: dict[Request, pa.Array] = {}

    def _has_too(self, column: Column) -> bool:
        """Of a folder of files only the content counts. Its other columns are ours, and no copies of the user's."""
        name, table = _own_name(self._labels, column), self._table
        if table.hints.is_made_of_files:
            return folded(name) in (table.hints.implied.get("features"), table.hints.implied.get("text"))
        return bool(name and table.named(name))

    @property
    def notes(self) -> Sequence[str]:  # type: ignore[override]
        labels, read = self._labels, {request.column for request in self._cells}
        notes = [
            *self._table.notes,
            *(f"{labels.name}: {note}" for note in labels.all_notes),
            self._match.note,
        ]
        if unused := [column for column in self._theirs if column not in read]:
            notes.append(f"left out {listed(unused)} of {labels.name}")
        if self._hidden and not self.hints.is_made_of_files:
            notes.append(f"left out {listed(self._hidden)} of {self.name}, since {labels.name} has it too")
        return notes

    def label_columns(self, find: Callable[[Table], list[Column]]) -> list[Column]:
        own = {column: joined for joined, column in self._theirs.items()}
        found = find(self._labels)
        for column in (column for column in found if column not in own):
            raise DataError(f"{column} is in both tables, so it is no label. Name another", place=self._labels.name)
        return [own[column] for column in found]

    def named(self, name: str) -> Column | None:
        return next((one for one in self._theirs if folded(one.apart) == folded(name)), None) or self._table.named(name)

    def find(self, key: Key) -> Column:
        return (isinstance(key, str) and self.named(key)) or self._table.find(key)

    def gathered(self, features: list[Column], others: Collection[Column]) -> list[Column]:
        own = [column for column in features if column not in self._theirs]
        gathered = self._table.gathered(own, others)
        return features if gathered == own else [*gathered, *filter(self._theirs.__contains__, features)]

    def keep_blank_rows(self) -> None:
        super().keep_blank_rows()
        self._match = _Matcher(self._table, self._labels, self._id, self._targets).match()

    def _source_of(self, column: Column) -> tuple[Table, Column]:
        return (self._labels, self._theirs[column]) if column in self._theirs else (self._table, column)

    def place(self, row: int, column: Column | None = None, step: int = 0) -> str:
        if column is not None and column in self._theirs:
            return self._labels.place(int(self._match.rows[row]), self._theirs[column], step)
        return super().place(row, column, step)

    def batches(self, requests: Sequence[Request]) -> Generator[Batch]:
        self._read([one for one in requests if one.column in self._theirs and one not in self._cells])
        with closing(self._table.batches([one for one in requests if one not in self._cells])) as batches:
            for batch in batches:
                count, cells = batch.data.num_rows, iter(batch.data.columns)
                rows = self._match.rows[batch.first_row :][:count]
                arrays = [self._cells[one].take(rows) if one in self._cells else next(cells) for one in requests]
                yield replace(batch, data=batch_of(arrays, count))

    def _read(self, requests: list[Request]) -> None:
        asked = [one._replace(column=self._theirs[one.column], coded=False, sparse=False) for one in requests]
        try:
            self._cells.update(zip(requests, all_rows(self._labels, asked) if asked else [], strict=True))
        except WrongKind as error:
            error.column = next((own for own, column in self._theirs.items() if column == error.column), None)
            raise


def _own_name(table: Table, column: Column) -> str:
    """The name that the user gave it, if any. pandas names the columns of a matrix by their positions."""
    is_made_up = column.has_made_up_name or column.name == str(column.position)
    return "" if is_made_up or table.key_of(column) == column.position else column.name


class _Matcher:
    def __init__(self, table: Table, labels: Table, id_column: Column | None, targets: Collection[Column]) -> None:
        self._table, self._labels, self._id = table, labels, id_column
        is_lone = len(labels.columns) == 1
        self._candidates = [
            one for one in labels.columns if not (is_lone or one in targets or one.depth or one.kind == "other")
        ]
        if not targets and table.file_names() is None:  # numbers without a name are then the labels themselves
            self._candidates = [
                one for one in self._candidates if one.kind != "number" or one.is_index or _own_name(labels, one)
            ]

    def match(self) -> _Match:
        table, labels = self._table, self._labels
        if table.file_names() is None and (shared := self._shared()):
            choices = [[pair] for pair in shared] + ([shared] if shared[1:] else [])
            for pairs in choices:
                theirs = _keys(labels, [other for _, other in pairs])
                if len(theirs.texts) == len(theirs.codes) or pairs is choices[-1]:
                    return _by_keys(_keys(table, [own for own, _ in pairs]), theirs, _same)
        own = self._own_keys()
        return (own and self._by_likeness(own)) or self._by_a_later_column() or self._by_order(own)

    def _by_a_later_column(self) -> _Match | None:
        """The labels have a column of ids, which the table may hold anywhere, under another name."""
        table = self._table
        if table.file_names() is not None or self._id or not any(map(_is_key_name, self._candidates)):
            return None
        for column in table.columns[1:]:
            if not column.depth and (column.kind == "text" or (column.kind == "number" and _is_key_name(column))):
                keys = _keys(table, [column])
                if len(keys.texts) == len(keys.codes) and (match := self._by_likeness(keys)):
                    return match
        return None

    def _shared(self) -> list[tuple[Column, Column]]:
        """The columns that both have, that of the ids first."""
        pairs = []
        for other in self._candidates:
            name = _own_name(self._labels, other)
            own = self._table.named(name) if name else None
            own = own or next((one for one in self._table.columns if one.is_index and other.is_index), None)
            if own and not own.depth:
                pairs.append((own, other))
        return sorted(pairs, key=lambda pair: (pair[0] != self._id, pair[0].is_index, not _is_key_name(pair[0])))

    def _own_keys(self) -> _Keys | None:
        """The names of its files, its ids, or a first column in which all values differ."""
        table, first = self._table, self._table.columns[0]
        if table.file_names() is not None or self._id:
            return _keys(table, [self._id] if self._id and table.file_names() is None else [])
        if first.depth or first.kind == "other" or not (self._candidates or self._labels.file_names()):
            return None
        keys = _keys(table, [first])
        return keys if len(keys.texts) == len(keys.codes) and (self._candidates or _is_key_name(first)) else None

    def _by_likeness(self, own: _Keys) -> _Match | None:
        """By the column of the labels, and the form of a name, with which the most keys find a partner."""
        has_files = self._labels.file_names() is not None
        options = [_keys(self._labels, [])] if has_files else [_keys(self._labels, [one]) for one in self._candidates]
        files = [*(self._table.file_names() or ()), *(self._labels.file_names() or ())]
        forms = key_forms(files) if files else [_same]
        most, best = 0, None
        for form in forms:
            ours = {form(text) for text in own.texts if text is not None}
            for theirs in options if len(ours) == len(own.texts) - (None in own.texts) else ():
                count = len(ours.intersection(form(text) for text in theirs.texts if text is not None))
                is_key = has_files or _is_key_name(theirs.columns[0])
                if count > most and (is_key or 2 * count > min(len(ours), len(theirs.codes)) > 1):
                    most, best = count, (theirs, form)
        if best:
            return _by_keys(own, *best)
        for theirs in options if not own.columns or self._id else ():
            if theirs.columns and (_is_key_name(theirs.columns[0]) or _FILE_NAME.fullmatch(theirs.texts[0] or "")):
                return _by_keys(own, theirs, _same)  # which says what does not fit
        return None

    def _by_order(self, own: _Keys | None) -> _Match:
        table, labels = self._table, self._labels
        count, theirs = _count(table) if own is None else len(own.codes), _count(labels)
        note = f"matched the labels of {labels.name} by their order"
        if count == theirs:
            return _Match(np.arange(count), [], [], note)
        if own and self._id and len(own.texts) == theirs:
            return _Match(own.codes, [], [], f"{note}, one for each id")
        raise count_error(table.name, count, labels)


def is_key_in(table: Table, labels: Table) -> bool:
    """Whether a name of the labels' columns is that of one of the table's files, and so is no name."""
    files = table.file_names() or ()
    forms = key_forms(files)[:-1] if files and labels.columns[1:] else []
    return any({form(one.name) for one in labels.columns} & {*map(form, files)} for form in forms)


def count_error(name: str, count: int, labels: Table) -> ShapeError:
    theirs = _count(labels)
    fix = "Give each row one label, in the same order, or give both a column with the same name to match them by"
    if labels.has_header and theirs == count - 1 and labels.storage(labels.columns[0]).is_text:
        fix = f"The first line of the labels was taken for a header. If it is a label, put a name above it. {fix}"
    return ShapeError(f"{name} has {counted(count, 'row')}, and {labels.name} has {counted(theirs, 'label')}. {fix}")


def _same(text: str) -> str:
    return text


def _is_key_name(column: Column) -> bool:
    return bool(_KEY_NAME.fullmatch(folded(column.name)))


def _count(table: Table) -> int:
    return sum(batch.data.num_rows for batch in table.batches([]))


def _keys(table: Table, columns: list[Column]) -> _Keys:
    """Codes count in the order of first rows. As among classes, 1.0 is 1."""
    if not columns:
        names = list(table.file_names() or ())
        return _Keys(table, [], np.arange(len(names)), [*names])
    parts = []
    for cells in all_rows(table, [Request(column, "text") for column in columns]):
        encoded = cells.dictionary_encode()
        spellings = encoded.dictionary.to_pylist()
        names_of_codes = [
            name or text for name, text in zip(folded_names(spellings, "numbers"), spellings, strict=True)
        ]
        parts.append(pa.array(names_of_codes, pa.string()).take(encoded.indices))
    keys = pc.binary_join_element_wise(*parts, ", ").dictionary_encode(null_encoding="encode")
    return _Keys(table, columns, np.asarray(keys.indices), keys.dictionary.to_pylist())


def _by_keys(own: _Keys, theirs: _Keys, form: Callable[[str], str]) -> _Match:
    labels = theirs.table
    note = f"matched the labels of {labels.name} by {theirs}"
    if own.texts == theirs.texts and np.array_equal(own.codes, theirs.codes):  # row for row, even where keys repeat
        return _Match(np.arange(len(own.codes)), own.columns, theirs.columns, note)
    for side in (own, theirs):
        if None in side.texts:
            problem = "the value is missing, and it is needed to find a partner. Fill it in, or remove the row"
            raise DataError(problem, place=side.place(side.texts.index(None)))
    rows: dict[str, int] = {}
    for row, code in enumerate(theirs.codes.tolist()):
        text = theirs.texts[code] or ""
        if rows.setdefault(form(text), row) != row:
            place = labels.place(row, theirs.columns[0] if theirs.columns else None)
            raise DataError(f"{quoted(text)} has a label already, further up. Give each one row", place=place)
    found = np.array([rows.get(form(text or ""), -1) for text in own.texts])
    _refuse_lonely(own, np.flatnonzero(found < 0), f"has no label in {labels.name}", "Add one, or remove this")
    unused = theirs.codes[np.setdiff1d(np.arange(len(theirs.codes)), found)]
    _refuse_lonely(theirs, unused, f"is not in {own.table.name}", "Add it there, or remove this label")
    return _Match(found[own.codes], own.columns, theirs.columns, note)


def _refuse_lonely(side: _Keys, codes: Array, problem: str, fix: str) -> None:
    for code in codes[:1].tolist():
        more = f", like {len(codes) - 1:,} more" if len(codes) > 1 else ""
        place = side.place(code) if side.columns else side.table.name
        raise DataError(f"{quoted(side.texts[code] or '')} {problem}{more}. {fix}", place=place)
