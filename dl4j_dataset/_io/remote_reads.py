"""The bytes at a URL: in a store, in an archive or on a web server."""

from __future__ import annotations

import errno
import io
import mmap
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from dl4j_dataset._io.remote import ARCHIVES, WEB, blaming, locate, redacted, version_of

_BLOCK_BYTES = 8 << 20
_MOST_IDLE = 8
_MOST_COPIES = 32


@dataclass(eq=False)
class _OpenArchive:
    key: object
    system: Any


_idle: list[_OpenArchive] = []
_copies: dict[str, mmap.mmap | bytes] = {}


def is_in_archive(url: str) -> bool:
    return "::" in url and url.partition("::")[0].partition("://")[0] in ARCHIVES


def archive_version(url: str) -> tuple[Any, ...]:
    """Of the archive that holds this URL's file."""
    outer = url.partition("::")[2]
    system, path = locate(outer)
    with blaming(outer):
        return (path, *version_of(system.info(path)))


@contextmanager
def _borrowing(url: str) -> Iterator[tuple[Any, str]]:
    """Like `locate`. fsspec would read an archive's whole index again for each file, so the last few stay open.

    Each is lent to one reader at a time, because its files share one position in it.
    """
    if not is_in_archive(url):
        yield locate(url)
        return
    own, _, outer = url.partition("::")
    scheme, _, path = own.partition("://")
    key = os.getpid(), scheme, outer, archive_version(url)
    archive = _take_idle(key) or _OpenArchive(key, locate(url)[0])
    yield archive.system, path.strip("/")
    _idle.append(archive)
    del _idle[:-_MOST_IDLE]


def _take_idle(key: object) -> _OpenArchive | None:
    for archive in _idle.copy():
        if archive.key == key:
            with suppress(ValueError):  # another thread took it first
                _idle.remove(archive)
                return archive
    return None


def whole_copy(url: str) -> mmap.mmap | bytes:
    """The bytes of a file whose server gives no parts of it. The last few stay in temporary files."""
    import shutil  # slow to import
    import tempfile

    content = _copies.get(url)
    if content is None:
        with open_stream(url) as download, tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(download, copy, 1 << 20)
            copy.flush()
            content = mmap.mmap(copy.fileno(), 0, access=mmap.ACCESS_READ) if copy.tell() else b""
        _copies[url] = content
        for oldest in list(_copies)[:-_MOST_COPIES]:
            forget_copy(oldest)
    return content


def has_copy(url: str) -> bool:
    return url in _copies


def forget_copy(url: str) -> None:
    _copies.pop(url, None)


def open_stream(url: str) -> RemoteStream:
    return _Download(url) if url.partition("://")[0] in WEB else RemoteStream(url)


class RemoteStream(io.RawIOBase):
    """A URL's bytes. `size` is None where the store does not tell."""

    def __init__(self, url: str) -> None:
        self._held = ExitStack()
        self.name = redacted(url)
        self._url = url
        self._offset = 0
        self._system, self._path = self._held.enter_context(_borrowing(url))
        with blaming(url):
            details = self._system.info(self._path)
            if details["type"] == "directory":
                raise IsADirectoryError(os.strerror(errno.EISDIR))
            self.size: int | None = details["size"]
            self._file = self._open_first()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self.size is not None

    def readinto(self, buffer: Any) -> int:
        with blaming(self._url):
            data = self._read(len(buffer))
        buffer[: len(data)] = data
        self._offset += len(data)
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        """It costs nothing until the next read."""
        offset += self._end() if whence == os.SEEK_END else self._offset if whence == os.SEEK_CUR else 0
        if offset < 0:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL), self.name)
        self._offset = offset
        return offset

    def close(self) -> None:
        self._held.close()
        super().close()

    def _open_first(self) -> Any:
        return self._open(block_size=_BLOCK_BYTES)

    def _open(self, **how: Any) -> Any:
        return self._held.enter_context(self._system.open(self._path, "rb", **how))

    def _end(self) -> int:
        return self.size or 0

    def _read(self, count: int) -> bytes:
        if self._file.tell() != self._offset:
            self._file.seek(self._offset)
        data: bytes = self._file.read(count)
        return data


class _Download(RemoteStream):
    """One request for as long as it is read in order. Then ranges or, from a server without them, a temporary copy."""

    def seekable(self) -> bool:
        return True

    def _open_first(self) -> Any:
        self._is_in_order = True
        return self._open(block_size=0, size=self.size)

    def _end(self) -> int:
        if self.size is None:
            with blaming(self._url):
                self._copy()
        return super()._end()

    def _read(self, count: int) -> bytes:
        from dl4j_dataset._io.web import RangesIgnored

        if self._is_in_order and self._file.tell() != self._offset:
            if self.size:
                self._file.close()
                self._file, self._is_in_order = self._open(block_size=_BLOCK_BYTES, size=self.size), False
            else:
                self._copy()
        try:
            return super()._read(count)
        except RangesIgnored:
            self._copy()
            return super()._read(count)

    def _copy(self) -> None:
        import shutil  # slow to import
        import tempfile

        self._file.close()
        copy = self._held.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with self._system.open(self._path, "rb", block_size=0, size=self.size) as download:
            shutil.copyfileobj(download, copy, 1 << 20)
        if self.size not in (None, copy.tell()):
            raise OSError("the file changed while it was being read. Try again when it is whole")
        self._file, self._is_in_order, self.size = copy, False, copy.tell()
