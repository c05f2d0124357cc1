"""A folder of images or texts as a table, with a row for each file."""

from __future__ import annotations

from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace

import pyarrow as pa

from dl4j_dataset._codec.java.datavec import Origin
from dl4j_dataset._sources.cell_table import CellTable, Converted
from dl4j_dataset._sources.cells import CellReader
from dl4j_dataset._sources.column import Column
from dl4j_dataset._sources.table import Origins, Storage
from dl4j_dataset._sources.text.decoding import Decoder, encoding_hint
from dl4j_dataset._sources.text.file import MAX_ROW_BYTES, TableFile, has_many_nuls
from dl4j_dataset._sources.text_options import Conventions, TextOptions
from dl4j_dataset.errors import FormatError

FILE, CLASS = "file", "class"

_BATCH_BYTES = 2 << 20
_BATCH_ROWS = 10_000


class FileTable(CellTable):
    """`paths` has each file by its name below the folder. `cells` has columns of text, with an entry for each file."""

    def __init__(
        self,
        folder: str,
        paths: Mapping[str, str],
        cells: Mapping[str, Sequence[str]],
        options: TextOptions,
        earlier: Conventions | None,
    ) -> None:
        super().__init__(folder, options, earlier)
        self._paths, self._cells = list(paths.values()), {FILE: list(paths), **cells}
        self.size = len(paths)
        self.hints.is_made_of_files = True
        self.folders: dict[str, str] = {}  # of the columns that name files in another folder
        self.columns = tuple(Column(name, position, "text") for position, name in enumerate(self._cells))

    def _row_place(self, row: int) -> str:
        return self._cells[FILE][row]

    def place(self, row: int, column: Column | None = None, step: int = 0) -> str:
        return self._paths[row]

    def storage(self, column: Column) -> Storage:
        return Storage(self.folders.get(column.name, self.name))

    def file_names(self) -> Sequence[str]:
        return self._cells[FILE]

    def origins(self) -> Origins:
        return lambda rows, *_: [Origin(self._paths[row]).whole() for row in rows.tolist()]

    def _converted(self, readers: Sequence[CellReader]) -> Generator[Converted]:
        start = 0
        while start < self.size:
            cells = self._some_rows(start, {reader.column.name for reader in readers})
            count = len(cells[FILE])
            start += count
            yield count, [self._reader(one).convert(_as_array(cells[one.column.name])) for one in readers], start

    def _reader(self, reader: CellReader) -> CellReader:
        """A class or a part of a name may stand for a missing value. A file is read whatever it is called."""
        is_label = reader.column.name == CLASS or reader.column.name.startswith("name")
        return replace(reader, verbatim=True, missing=reader.missing if is_label else frozenset())

    def _some_rows(self, start: int, names: set[str]) -> dict[str, Sequence[str | bytes]]:
        return {name: cells[start : start + _BATCH_ROWS] for name, cells in self._cells.items()}


class TextFiles(FileTable):
    """The column that `content` names gives each file's text in place of its entry."""

    content = "text"

    def _some_rows(self, start: int, names: set[str]) -> dict[str, Sequence[str | bytes]]:
        if self.content not in names:
            return super()._some_rows(start, names)
        texts: list[bytes] = []
        size = 0
        while start + len(texts) < self.size and size < _BATCH_BYTES and len(texts) < _BATCH_ROWS:
            texts.append(self._text_of(self._paths[start + len(texts)]))
            size += len(texts[-1])
        return {name: cells[start : start + len(texts)] for name, cells in self._cells.items()} | {self.content: texts}

    def _text_of(self, path: str) -> bytes:
        file = TableFile(path, self._options)
        decoder, text = Decoder(path, file.pieces, self._options.encoding, self._earlier.encoding), b""
        with closing(decoder.pieces(min(MAX_ROW_BYTES, 32 * file.size + 4096))) as pieces:
            for piece, _ in pieces:
                if len(text := text + piece) > MAX_ROW_BYTES:
                    raise FormatError(f"a text is longer than the limit of {MAX_ROW_BYTES >> 20} MB", place=path)
        if has_many_nuls(text):
            raise FormatError(f"this is binary data; if it is text, {encoding_hint()}", place=path)
        if decoder.notes and (note := f"some files are {decoder.notes[0]}") not in self.notes:
            self.notes = [*self.notes, note]
        return text


def _as_array(cells: Sequence[str | bytes]) -> pa.Array:
    """A file's name need not be UTF-8, and must still open."""
    stored = [cell.encode(errors="surrogateescape") if isinstance(cell, str) else cell for cell in cells]
    return pa.array(stored, pa.binary()).view(pa.string())
