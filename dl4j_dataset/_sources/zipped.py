"""A zip archive that holds one table. Text is read straight out of it."""

from __future__ import annotations

import errno
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, cast

from dl4j_dataset._base.wording import listed, quoted
from dl4j_dataset._io.places import open_binary
from dl4j_dataset._sources.catalog import FORMATS, format_named_by, open_table, table_format
from dl4j_dataset._sources.folders.listing import is_note
from dl4j_dataset._sources.source import Source
from dl4j_dataset._sources.table import Table
from dl4j_dataset._sources.text.file import HEAD_BYTES, TableFile
from dl4j_dataset._store.listing import is_clutter
from dl4j_dataset.errors import FormatError

_FREE_BYTES, _MOST_RATIO = 64 << 20, 100  # for a member that must be unpacked whole


def read(source: Source) -> Table:
    path = source.path
    with _reporting_damage(path), open_binary(path) as stream, zipfile.ZipFile(stream) as archive:
        entries = [one for one in archive.infolist() if not one.filename.endswith("/")]
    members = {one.filename: one for one in entries if not any(map(is_clutter, one.filename.split("/")))}
    if members.keys() & {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}:
        table: Table = FORMATS["workbook"].reader.open_table(TableFile(path, source.options, source.earlier))
        return table
    name = _the_table(path, list(members))
    file = _Member(source, members[name])
    if not table_format(file).is_text:
        file.unpack()
    inner = open_table(file)
    others = [other for other in members if other != name]
    inner.first_notes = [f"read {quoted(name)} in the archive" + (f", and left out {listed(others)}" if others else "")]
    return inner


def _the_table(path: str, names: list[str]) -> str:
    if "coefficients.bin" in names:
        raise FormatError("this is a model, not data. `dl4j-dataset inspect` shows what it holds", place=path)
    if any(name.endswith("/data.pkl") for name in names):
        raise FormatError(
            "this is a file of torch.save, which holds a pickle and so is never opened. If you trust it, load it with "
            "torch.load, and save its tensors with numpy.savez",
            place=path,
        )
    tables = [name for name in names if (found := format_named_by(name)) and found.is_table]
    tables = tables or [name for name in names if name.lower().endswith((".data", ".dat"))]
    tables = tables or [name for name in names if not is_note(name.rpartition("/")[2])] or names
    if len(tables) != 1:
        raise FormatError(
            f"the archive holds {listed(tables) or 'nothing'}, where one table is needed. Unpack it", place=path
        )
    return tables[0]


class _Member(TableFile):
    def __init__(self, source: Source, entry: zipfile.ZipInfo) -> None:
        super().__init__(source.path, source.options, source.earlier, b"")
        self._spool, self._entry, self._copy = source.spool, entry, ""
        self.own_name, self.size = entry.filename, entry.file_size
        if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise FormatError("the archive has a password, or is packed in an unusual way. Unpack it", place=self.name)
        with self.open() as stream:
            self.head = stream.read(HEAD_BYTES)

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        if self._copy:
            with open(self._copy, "rb") as copy:
                yield copy
            return
        with (
            _reporting_damage(self.name),
            open_binary(self.name) as stream,
            zipfile.ZipFile(stream) as archive,
            archive.open(self._entry) as member,
        ):
            yield cast(BinaryIO, member)

    def unpack(self) -> None:
        """For a format that jumps about in its file."""
        if self.size > _FREE_BYTES + _MOST_RATIO * self._entry.compress_size:
            problem = f"{quoted(self.own_name)} would unpack to {self.size:,} bytes. If that is right, unpack it first"
            raise FormatError(problem, place=self.name)
        path = os.path.join(self._spool.enter_context(tempfile.TemporaryDirectory()), "member")
        with self.open() as member, open(path, "xb") as copy:
            shutil.copyfileobj(member, copy, 1 << 20)
        self._copy = path


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        NotImplementedError,
        UnicodeError,
        OverflowError,
        OSError,
    ) as error:
        if isinstance(error, OSError) and error.errno != errno.EINVAL:
            raise  # the way to the file failed, and not a seek to an offset that it claims
        raise FormatError(f"the zip archive is damaged or cut short ({error})", place=name) from None
