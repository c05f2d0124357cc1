"""Files as they were when listed, local or remote, and reads by offset that notice any change since."""

from __future__ import annotations

import errno
import io
import os
import stat
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, BinaryIO, NamedTuple, cast

from dl4j_dataset._io import remote, remote_reads
from dl4j_dataset._io.reader import Reader
from dl4j_dataset.errors import FormatError

_CLOCK_TICK = 0.02  # seconds within which two writes can get the same time stamp


class StoredFile(NamedTuple):
    path: str  # absolute, or a URL
    name: str  # below the listed folder, with forward slashes; "" if the file itself was listed
    size: int
    version: tuple[Any, ...]


def files_at(place: remote.Place, is_skipped: Callable[[str], object] = lambda name: False) -> list[StoredFile]:
    """The file itself, or all files below a folder but those with a part of their path that `is_skipped`."""
    address = remote.address_of(place)
    if remote.is_url(address):
        remote_reads.forget_copy(address)  # the file may have changed since
        archive = remote_reads.archive_version(address) if remote_reads.is_in_archive(address) else None
        return [
            StoredFile(remote.joined(address, name), name, _size_in(info, address), archive or remote.version_of(info))
            for name, info in remote.details_below(address).items()
            if not (name and any(map(is_skipped, name.split("/"))))
        ]
    status = os.stat(address)
    files = list(_walk(os.path.abspath(address), "", status, is_skipped, ()))
    age = time.time() - max((file.version[1] for file in files), default=0) / 1e9
    if 0 <= age < _CLOCK_TICK:  # so that any later write shows
        time.sleep(_CLOCK_TICK - age)
    return files


def _size_in(details: dict[str, Any], url: str) -> int:
    if details["size"] is None and remote.scheme_of(url) in remote.WEB and "::" not in url:
        return len(remote_reads.whole_copy(url))
    if details["size"] is None:
        problem = "the server does not tell the size, so the file cannot be read in parts. Download it first"
        raise OSError(errno.ESPIPE, problem, remote.redacted(url))
    return int(details["size"])


def _walk(
    path: str, name: str, status: os.stat_result, is_skipped: Callable[[str], object], above: tuple[str, ...]
) -> Iterator[StoredFile]:
    if stat.S_ISREG(status.st_mode):
        yield StoredFile(path, name, status.st_size, _local_version(status))
        return
    if not stat.S_ISDIR(status.st_mode):
        raise OSError(errno.ESPIPE, "a pipe or a device cannot be read in parts. Copy it to a file", path)
    real = os.path.realpath(path)
    if real in above:
        raise OSError(errno.ELOOP, "this link leads to a folder that holds it. Remove it", path)
    for entry in os.listdir(path):
        if not is_skipped(entry):
            inner = os.path.join(path, entry)
            yield from _walk(inner, f"{name}/{entry}" if name else entry, os.stat(inner), is_skipped, (*above, real))


def _local_version(status: os.stat_result) -> tuple[int, ...]:
    return status.st_size, status.st_mtime_ns, status.st_ino, status.st_ctime_ns


def changed(file: StoredFile) -> FormatError:
    shown = remote.redacted(file.path)
    return FormatError(f"{shown} was changed, cut short or removed after it was opened. Open it again")


class OpenFile:
    """Reads by offset. Unneeded stretches of up to `gap` bytes are cheaper to read than to step over."""

    file: StoredFile
    gap: int
    chunk: int  # how much is best asked for at once

    def read(self, offsets: Sequence[int], lengths: Sequence[int], buffer: memoryview) -> None:
        """Fill the buffer with these ranges, one after the other."""
        raise NotImplementedError

    def is_unchanged(self) -> bool:
        raise NotImplementedError

    def close(self) -> None:
        pass

    def reader(self) -> Reader:
        """For reading in order, from the first byte."""
        stream = io.BufferedReader(_InOrder(self), min(self.gap, 64 << 10))
        return Reader(cast(BinaryIO, stream), remote.redacted(self.file.path), end=self.file.size)


@contextmanager
def opened(file: StoredFile) -> Iterator[OpenFile]:
    """What was read in the block is known to be of the listed version once the block ends."""
    try:
        with closing(_open(file)) as source:
            try:
                yield source
            except (FormatError, OSError):
                if source.is_unchanged():
                    raise
                raise changed(file) from None
            if not source.is_unchanged():
                raise changed(file)
    except FileNotFoundError:
        raise changed(file) from None


def _open(file: StoredFile) -> OpenFile:
    if not remote.is_url(file.path):
        return _LocalFile(file)
    return _ArchivedFile(file) if remote_reads.is_in_archive(file.path) else _RemoteFile(file)


class _LocalFile(OpenFile):
    gap = 4 << 10
    chunk = 512 << 10  # stays in the core's own cache

    def __init__(self, file: StoredFile) -> None:
        self.file = file
        self._stream = io.FileIO(file.path)

    def read(self, offsets: Sequence[int], lengths: Sequence[int], buffer: memoryview) -> None:
        read_at, descriptor, start = getattr(os, "preadv", self._seek_and_read), self._stream.fileno(), 0
        for offset, length in zip(offsets, lengths, strict=True):
            stop = start + length
            while start < stop:
                count = read_at(descriptor, (buffer[start:stop],), offset)
                if not count:
                    raise changed(self.file)
                start, offset = start + count, offset + count

    def _seek_and_read(self, descriptor: int, buffers: Sequence[memoryview], offset: int) -> int:
        self._stream.seek(offset)
        return self._stream.readinto(buffers[0]) or 0

    def is_unchanged(self) -> bool:
        now, then = _local_version(os.fstat(self._stream.fileno())), self.file.version
        # Some mounts renumber their files, and chmod moves ctime. Only another file differs in both.
        return now[:2] == then[:2] and (now[2] == then[2] or now[3] == then[3])

    def close(self) -> None:
        self._stream.close()


class _RemoteFile(OpenFile):
    gap = 256 << 10
    chunk = 16 << 20

    def __init__(self, file: StoredFile) -> None:
        self.file = file
        self._system, self._path = remote.locate(file.path)

    def read(self, offsets: Sequence[int], lengths: Sequence[int], buffer: memoryview) -> None:
        if not remote_reads.has_copy(self.file.path):
            try:
                self._read_ranges(offsets, lengths, buffer)
                return
            except OSError as error:
                if error.errno != errno.ESPIPE:  # which says that the server ignores ranges
                    raise
        content, start = remote_reads.whole_copy(self.file.path), 0
        if len(content) != self.file.size:
            raise changed(self.file)
        for offset, length in zip(offsets, lengths, strict=True):
            buffer[start : start + length] = content[offset : offset + length]
            start += length

    def _read_ranges(self, offsets: Sequence[int], lengths: Sequence[int], buffer: memoryview) -> None:
        start = 0
        with remote.blaming(self.file.path):
            for answer, length in zip(self._fetch(offsets, lengths), lengths, strict=True):
                if isinstance(answer, Exception):
                    raise answer
                if len(answer) != length:
                    raise OSError(f"asked for {length:,} bytes and got {len(answer):,}. The server must honour ranges")
                buffer[start : start + length] = answer
                start += length

    def _fetch(self, offsets: Sequence[int], lengths: Sequence[int]) -> Sequence[bytes | Exception]:
        from fsspec.implementations.arrow import ArrowFSWrapper

        ranges = list(zip(offsets, lengths, strict=True))
        if isinstance(self._system, ArrowFSWrapper):  # such as HDFS. Its cat_ranges fails at byte 0, or ignores ranges
            with self._system.fs.open_input_file(self._path) as file:
                return [file.read_at(length, offset) for offset, length in ranges]
        stops = [offset + length for offset, length in ranges]
        return list(self._system.cat_ranges([self._path] * len(stops), list(offsets), stops))

    def is_unchanged(self) -> bool:
        with remote.blaming(self.file.path):
            self._system.invalidate_cache(self._path)
            return remote.version_of(self._system.info(self._path)) == self.file.version


class _ArchivedFile(OpenFile):
    """One stream serves all ranges, because an archive finds a place in a file by unpacking up to it."""

    gap = 256 << 10
    chunk = 16 << 20

    def __init__(self, file: StoredFile) -> None:
        self.file = file
        self._stream = remote_reads.open_stream(file.path)

    def read(self, offsets: Sequence[int], lengths: Sequence[int], buffer: memoryview) -> None:
        start = 0
        for offset, length in zip(offsets, lengths, strict=True):
            self._stream.seek(offset)
            if self._stream.readinto(buffer[start : start + length]) != length:
                raise changed(self.file)
            start += length

    def is_unchanged(self) -> bool:
        return remote_reads.archive_version(self.file.path) == self.file.version

    def close(self) -> None:
        self._stream.close()


class _InOrder(io.RawIOBase):
    def __init__(self, source: OpenFile) -> None:
        self._source = source
        self._offset = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._offset = offset + (0, self._offset, self._source.file.size)[whence]
        return self._offset

    def readinto(self, buffer: Any) -> int:
        count = max(0, min(len(buffer), self._source.file.size - self._offset))
        if count:
            self._source.read([self._offset], [count], memoryview(buffer))
        self._offset += count
        return count
