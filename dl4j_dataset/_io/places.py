"""Opens whatever users name as a source or a target."""

from __future__ import annotations

import io
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import IO, BinaryIO, TypeAlias, cast

from dl4j_dataset._io import atomic, remote, remote_reads, remote_writes
from dl4j_dataset._io.reader import Reader
from dl4j_dataset._io.writer import Writer
from dl4j_dataset.errors import warn

Place: TypeAlias = "str | os.PathLike[str]"
Target: TypeAlias = "Place | IO[bytes] | io.IOBase"
Source: TypeAlias = "Target | bytes | bytearray | memoryview"
CreateFile: TypeAlias = Callable[[str], AbstractContextManager[Writer]]
NewFile: TypeAlias = atomic.NewFile | remote_writes.NewFile


def open_binary(place: Place) -> BinaryIO:
    """A buffered stream of a path's or a URL's bytes."""
    address = remote.address_of(place)
    if remote.is_url(address):
        return cast(BinaryIO, io.BufferedReader(remote_reads.open_stream(address)))
    return open(address, "rb")


def exists(place: Place) -> bool:
    """Whether there is a file or a folder. A pipe or a device does not count, nor what this user may not see."""
    address = remote.address_of(place)
    if not remote.is_url(address):
        return os.path.isfile(address) or os.path.isdir(address)
    try:
        return remote.kind_at(address) is not None
    except PermissionError:
        return False


def is_folder(place: Place) -> bool:
    address = remote.address_of(place)
    if not remote.is_url(address):
        return os.path.isdir(address)
    return remote.kind_at(address) == "directory"


def is_file(place: Place) -> bool:
    """As for `exists`, what this user may not see does not count."""
    address = remote.address_of(place)
    if not remote.is_url(address):
        return os.path.isfile(address)
    try:
        return remote.kind_at(address) not in (None, "directory")
    except (PermissionError, NotADirectoryError, FileNotFoundError):  # the last two of an archive on the way
        return False


def is_same_place(one: str, other: str) -> bool:
    return holds(one, other) and holds(other, one)


def holds(outer: str, inner: str) -> bool:
    """Whether `inner` is `outer` or lies below it. Files are compared, since names may differ in case or by links."""
    if remote.is_url(outer) or remote.is_url(inner):
        return (inner.rstrip("/") + "/").startswith(outer.rstrip("/") + "/")
    name = os.path.normcase(os.path.realpath(outer))  # for one that is not there yet
    path, previous = os.path.realpath(inner), None
    while path != previous:
        if os.path.normcase(path) == name:
            return True
        with suppress(OSError):
            if os.path.samefile(outer, path):
                return True
        path, previous = os.path.dirname(path), path
    return False


@contextmanager
def reading(source: Source, *, whole: bool = True) -> Iterator[Reader]:
    """A caller's stream stays open. With `whole`, bytes left unread in a file or a bytes object are a warning."""
    if isinstance(source, (str, os.PathLike)):
        with open_binary(source) as stream:
            reader = _reader_of(stream, remote.redacted(os.fspath(source)))
            yield reader
    elif isinstance(source, (bytes, bytearray, memoryview)):
        reader = Reader.of_bytes(source)
        yield reader
    else:
        reader = _reader_of(_binary_stream(source, "read"), _name_of(source))
        yield reader
        reader.put_back()
        return
    if whole and reader.end is not None and reader.offset < reader.end:
        warn(
            f"{reader.name}: {reader.end - reader.offset:,} bytes follow the data and were not read. "
            "If the file holds several records, open it and load them from the stream one by one"
        )


@contextmanager
def writing(target: Target, *, overwrite: bool = True, keyword: str = "force") -> Iterator[Writer]:
    """A file appears whole or not at all. A caller's stream stays open.

    Without `overwrite`, a file that is there at the start or at the end is refused, with the advice to pass `keyword`.
    """
    if not isinstance(target, (str, os.PathLike)):
        yield Writer(_binary_stream(target, "write"), _name_of(target))
        if hasattr(target, "flush"):
            target.flush()
        return
    path = remote.address_of(target)
    if is_pipe(path):
        with open(path, "wb") as stream:
            yield Writer(stream, path)
        return
    file = new_file(path, overwrite, keyword, is_alone=True)
    try:
        with atomic.blaming(path):
            yield writer_of(file)
        file.publish_alone()
    except BaseException as error:
        if not atomic.kept_by(error):
            file.discard()
        raise


def is_pipe(path: str) -> bool:
    """Whether it is a pipe or a device, which is written to and never replaced."""
    return not remote.is_url(path) and os.path.exists(path) and not os.path.isfile(path)


def new_file(path: str, overwrite: bool, keyword: str, *, is_alone: bool) -> NewFile:
    if remote.is_url(path):
        return remote_writes.NewFile(path, overwrite, keyword, is_alone=is_alone)
    return atomic.NewFile(path, overwrite, keyword)


def writer_of(file: NewFile) -> Writer:
    stream = file.open()
    return Writer(stream, file.path, stream.fileno() if isinstance(file, atomic.NewFile) else None)


def _reader_of(stream: BinaryIO, name: str) -> Reader:
    # Other streams may pass on the descriptor of a file that they decompress, or find their end only by reading.
    if type(stream) is io.BytesIO:
        offset, end = stream.tell(), stream.seek(0, os.SEEK_END)
        return Reader(stream, name, offset=stream.seek(offset), end=end)
    if type(stream) is io.BufferedReader and type(stream.raw) is io.FileIO:
        status = os.fstat(stream.fileno())
        if stat.S_ISREG(status.st_mode):
            return Reader(stream, name, offset=stream.tell(), end=status.st_size, descriptor=stream.fileno())
    if type(stream) is io.BufferedReader and isinstance(stream.raw, remote_reads.RemoteStream):
        return Reader(stream, name, offset=stream.tell(), end=stream.raw.size)
    return Reader(stream, name)


def _binary_stream(stream: object, method: str) -> BinaryIO:
    if isinstance(stream, io.TextIOBase):
        raise TypeError(f"{_name_of(stream)} is open in text mode: open it with '{method[0]}b'")
    if not hasattr(stream, method):
        raise TypeError(f"expected a path or a binary stream to {method}, not {type(stream).__name__}")
    return cast(BinaryIO, stream)


def _name_of(stream: object) -> str:
    name = getattr(stream, "name", None)
    return remote.redacted(name) if isinstance(name, str) and name else "<stream>"
