"""JSON Lines. Arrow parses each block that has the types of the first lines; Python's json module takes the others."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json as arrow_json

from dl4j_dataset._base.threads import in_order
from dl4j_dataset._base.wording import quoted
from dl4j_dataset._sources.cells import BadCell, CellReader, converted, kind_of, tidied
from dl4j_dataset._sources.column import Column, Kind, is_index_name
from dl4j_dataset._sources.table import Storage
from dl4j_dataset._sources.text.file import MAX_COLUMNS, TOO_WIDE, BadLine, TableFile
from dl4j_dataset._sources.text.lines import Block, LineTable, Parser, arrow_reader
from dl4j_dataset._sources.text_options import Conventions
from dl4j_dataset.errors import FormatError

_SAMPLE_ROWS = 1000
_JUDGED_VALUES = 50
_MAX_DEPTH = 8
_DESCRIBED_VALUES = 100_000  # of the lists in a column
_MOST_KEYS_IN_A_PATTERN = 500
_ONE_DOCUMENT = "JSON Lines has one whole object on each line, and the first line was one. Write all rows in one way"
_ONE_OBJECT = (
    "this is one JSON object with the table inside it, where an object for each row is needed. Save those as one "
    'array, as pandas does with to_json(orient="records"), or pass them to convert as a list'
)


class _Number(str):
    """A number as the file spells it, so that no digit is lost before its kind is known."""

    __slots__ = ()


_number = lru_cache(1 << 12)(_Number)  # short numbers repeat, and an object for each would take fifty times their text


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise ValueError("a key appears twice in one object")
    return record


_DECODER = json.JSONDecoder(
    parse_float=_number, parse_int=_number, parse_constant=_Number, object_pairs_hook=_without_repeats
)


def open_table(file: TableFile) -> JsonTable:
    return JsonTable(file)


class JsonTable(LineTable):
    """A table with an object on each line. Its columns are the keys of all of them."""

    def __init__(self, file: TableFile) -> None:
        text, options = file.text, file.options
        super().__init__(file, options.skip_rows or 0, None)
        self.columns = ()
        try:
            records = list(islice(self._first_records(), _SAMPLE_ROWS))
        except BadLine as bad:
            raise FormatError(f"{self.name}, line {self._skip_lines + bad.line + 1}: {bad.problem}") from None
        # The fullest line sets the order, since some programs leave out the keys of missing values.
        values: dict[str, list[Any]] = {key: [] for key in max(records, key=len, default={})}
        for record in records:
            for key, value in record.items():
                values.setdefault(key, []).append(value)
        if not values:
            raise FormatError(f"{self.name}: the file {'has no rows' if text.start.strip() else 'is empty'}")
        if not records[1:] and _holds_a_table(records[0]):
            raise FormatError(f"{self.name}: {_ONE_OBJECT}")
        positions = {key: position for position, key in enumerate(values)}
        self.hints.has_order = len(values) in map(len, records) and all(
            list(record) == sorted(record, key=positions.__getitem__) for record in records
        )
        values |= self._late_values(list(values))
        if len(values) > MAX_COLUMNS:
            raise FormatError(f"{self.name}: {TOO_WIDE}")
        self._keys = list(values)
        described = [_describe(column) for column in values.values()]
        self._types = [found for _, _, found in described]
        self.columns = tuple(
            Column(tidied(key), position, kind, depth, is_index_name(key, position))
            for position, (key, (kind, depth, _)) in enumerate(zip(values, described, strict=True))
        )
        texts = ([value for value in some[:_JUDGED_VALUES] if isinstance(value, str)] for some in values.values())
        self.columns = tuple(map(self._with_durations, self.columns, texts))

    def settled(self) -> Conventions:
        return replace(super().settled(), trims_text=True)

    def _first_records(self) -> Iterator[dict[str, Any]]:
        sample = self._text.sample.encode()
        if self._text.complete and self._options.skip_footer:
            sample = self._without_footer(sample, self._options.skip_footer)
        return (record for _, record in records_of(sample))

    def _late_values(self, keys: list[str]) -> dict[str, list[Any]]:
        """The keys that the first lines lack, each with its first values."""
        known, pattern = set(keys), _pattern_of_known(keys)

        def look(block: Block) -> dict[str, list[Any]]:
            found: dict[str, list[Any]] = {}
            if pattern and pc.match_substring_regex(pa.array([block.data], pa.large_binary()), pattern)[0].as_py():
                return found
            for _, line in _lines(self._as_lines(self._prepared(block))):
                if _has_other_keys(line, known):
                    for key, value in next(records_of(line))[1].items():
                        if key not in known:
                            found.setdefault(key, []).append(value)
            return found

        late: dict[str, list[Any]] = {}
        # A fault ends the search. Reading meets it again, and names its line.
        with suppress(BadLine), closing(self._blocks()) as blocks, closing(in_order(look, blocks)) as results:
            for found in results:
                for key, values in found.items():
                    if not late.get(key):
                        late[key] = [value for value in values if value is not None][:_JUDGED_VALUES]
                if len(late) > MAX_COLUMNS:
                    break
                if found:
                    pattern = _pattern_of_known([*keys, *filter(late.get, late)])
        return late

    def _as_lines(self, block: Block) -> bytes:
        return block.data

    @staticmethod
    def _tidy(text: str) -> str | None:
        return tidied(text) or None

    def storage(self, column: Column) -> Storage:
        value_type = {pa.string(): str, pa.bool_(): bool}.get(self._types[column.position])
        return super().storage(column)._replace(value_type=value_type)

    def _holds_booleans(self, column: Column) -> bool:
        return self._types[column.position] not in (pa.float64(), pa.int64())

    def _parser(self, readers: Sequence[CellReader]) -> Parser:
        parsing = self._parse_options(readers)
        keys = [self._keys[reader.column.position] for reader in readers]

        def parse(block: Block) -> tuple[int, list[pa.Array]]:
            if parsing is not None and (table := _read_with_arrow(block.data, parsing)) is not None:
                return table.num_rows, converted(readers, [table.column(key).combine_chunks() for key in keys])
            rows = [record for _, record in records_of(block.data)]
            arrays = [_as_text([row.get(key) for row in rows], r) for key, r in zip(keys, readers, strict=True)]
            return len(rows), converted(readers, arrays)

        return parse

    def _parse_options(self, readers: Sequence[CellReader]) -> arrow_json.ParseOptions | None:
        """None where Arrow would not give what Python does."""
        exact = {reader.column for reader in readers if reader.kind != "number"}
        numeric = {reader.column for reader in readers if reader.kind == "number"}
        fields = []
        for key, column, found in zip(self._keys, self.columns, self._types, strict=True):
            if found is None or (column in exact and (found == pa.float64() or column in numeric)):
                return None
            if found == pa.int64() and column not in exact:
                found = pa.float64()
            fields.append((key, _in_lists(found, column.depth)))
        return arrow_json.ParseOptions(explicit_schema=pa.schema(fields), unexpected_field_behavior="error")

    def _row_lines(self, block: Block) -> list[int]:
        return [number for number, _ in _lines(block.data)]


def _lines(data: bytes) -> Iterator[tuple[int, bytes]]:
    for number, line in enumerate(data.splitlines()):
        line = line.removeprefix(b"\xef\xbb\xbf").strip()
        if line and not line.startswith((b"//", b"#", b"```")):
            yield number, line


def _pattern_of_known(keys: Sequence[str]) -> str:
    """It fits JSON that has no other keys, several times as fast as a parser would tell."""
    plain = [key for key in keys if key.isprintable() and not re.search(r'["\\]', key)]
    if not plain or len(plain) > _MOST_KEYS_IN_A_PATTERN:
        return ""
    spellings = {json.dumps(key, ensure_ascii=escapes) for key in plain for escapes in (False, True)}
    known = "|".join("".join(f"\\x{byte:02x}" for byte in spelling.encode()) for spelling in sorted(spellings))
    return rf'^(?:[^":]|(?:{known})\s*:|"(?:[^"\\]|\\.)*")*$'


def _has_other_keys(line: bytes, known: set[str]) -> bool:
    try:
        return not known.issuperset(json.loads(line, parse_int=bool, parse_float=bool))
    except (ValueError, TypeError, RecursionError):
        return True


def _holds_a_table(record: dict[str, Any]) -> bool:
    """Whether it has an object for each column or row, or a list of them, or is pandas' "split"."""
    if all(isinstance(record.get(key), list) for key in ("columns", "data")):
        return True
    lists = (value for value in record.values() if isinstance(value, list) and value[1:])
    return all(isinstance(value, dict) for value in record.values()) or any(isinstance(one[0], dict) for one in lists)


def records_of(data: bytes) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in _lines(data):
        text = line.decode()
        try:
            record = _DECODER.decode(text)
            if "\\ud" in text or "\\uD" in text:
                json.dumps(record, ensure_ascii=False).encode()  # half of a surrogate pair is no text
        except json.JSONDecodeError as error:
            raise BadLine(number, _syntax_fault(text, error)) from None
        except RecursionError:
            raise BadLine(number, "the values are nested too deeply") from None
        except ValueError as error:
            raise BadLine(number, str(error)) from None
        if not isinstance(record, dict):
            raise BadLine(number, f'this is not an object such as {{"x": 1}}. {_ONE_DOCUMENT}')
        yield number, record


def _syntax_fault(text: str, error: json.JSONDecodeError) -> str:
    if text == "{" or text.startswith("[") or text.endswith("},"):
        return _ONE_DOCUMENT
    if re.match(r",\s*[]}]", text[text.rfind(",", 0, error.pos + 1) :]):
        return f"JSON allows no comma after the last item, as at character {error.colno}; remove it"
    return f"this is not JSON, or is cut short, at character {error.colno}: {error.msg}"


def _describe(values: list[Any]) -> tuple[Kind, int, pa.DataType | None]:
    """A column's kind, its depth of lists, and the type of its values if they all have one."""
    depth = 0
    values = [value for value in values if value is not None]
    while values and 2 * sum(isinstance(value, list) for value in values) > len(values) and depth < _MAX_DEPTH:
        items = (item for value in values if isinstance(value, list) for item in value if item is not None)
        values = list(islice(items, _DESCRIBED_VALUES))
        depth += 1
    types = set(map(type, values))
    scalars = [_spelled(value) for value in values if not isinstance(value, list | dict)]
    if 2 * len(scalars) < len(values):
        return "other", depth, None
    found = None
    if types <= {_Number}:
        found = pa.int64() if values and all(value.lstrip("-").isdigit() for value in values) else pa.float64()
    elif len(types) == 1:
        found = pa.bool_() if types == {bool} else pa.string()
    return kind_of(scalars[:_JUDGED_VALUES]), depth, found


def _in_lists(found: pa.DataType, depth: int) -> pa.DataType:
    return _in_lists(pa.list_(found), depth - 1) if depth else found


def _read_with_arrow(data: bytes, parsing: arrow_json.ParseOptions) -> pa.Table | None:
    """Arrow also takes objects that span or share lines, and crashes on some other values, so check the lines first."""
    lines = data.count(b"\n") + (not data.endswith(b"\n"))
    if data.startswith(b"{") and data.count(b"\n{") + 1 == lines:
        with suppress(pa.ArrowException):
            reader = arrow_json.ReadOptions(use_threads=False, block_size=len(data) + 1)
            table = arrow_json.read_json(arrow_reader(data), reader, parsing)
            table.validate(full=True)
            if table.num_rows == lines:
                return table
    return None


def _spelled(value: str | bool) -> str:
    return value if isinstance(value, str) else "true" if value else "false"


def _as_text(values: list[Any], reader: CellReader) -> pa.Array:
    column = reader.column
    point = "." if reader.kind == "text" else reader.numbers.decimal  # the option speaks of numbers inside strings

    def spelled(value: Any, depth: int, row: int) -> Any:
        if value is None:
            return None
        if depth == 1 and point == "." and isinstance(value, list) and set(map(type, value)) <= {_Number}:
            return value  # a copy of each number would take thirty times the text of a long list
        if isinstance(value, dict) or isinstance(value, list) != bool(depth):
            held = (
                "an object"
                if isinstance(value, dict)
                else "a list"
                if isinstance(value, list)
                else quoted(_spelled(value))
            )
            raise BadCell(
                row, column, f"there is {held} where the first lines have {'a list' if depth else 'one value'}"
            )
        if isinstance(value, _Number):
            return value.replace(".", point)
        return [spelled(item, depth - 1, row) for item in value] if depth else _spelled(value)

    texts = [spelled(value, column.depth, row) for row, value in enumerate(values)]
    return pa.array(texts, _in_lists(pa.string(), column.depth))
