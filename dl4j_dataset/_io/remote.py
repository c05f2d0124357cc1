"""Reading from URLs, through fsspec. Credentials and endpoints come from its own configuration and environment."""

from __future__ import annotations

import errno
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar

from dl4j_dataset._extras import need
from dl4j_dataset._threads import in_order
from dl4j_dataset.errors import DataError

Place: TypeAlias = "str | os.PathLike[str]"
T = TypeVar("T")
U = TypeVar("U")

_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+::)*[A-Za-z][A-Za-z0-9+.-]+://")
_URL_AS_PATH = re.compile(r"(s3a?|gs|gcs|az|abfss?|hdfs|webhdfs|https?):[/\\](?![/\\])")
_BLOCK_BYTES = 8 << 20
_REQUESTS_AT_ONCE = 8
_ERROR_NUMBERS: dict[type, int] = {
    FileNotFoundError: errno.ENOENT,
    PermissionError: errno.EACCES,
    IsADirectoryError: errno.EISDIR,
}


def address_of(place: Place) -> str:
    """A local path, or a URL that needs fsspec."""
    address = os.fspath(place)
    if address.startswith("file:/"):
        from urllib.request import url2pathname

        path = re.sub(r"^file:(//(localhost)?(?=/))?", "", address)
        return address if path.startswith("//") else url2pathname(path)
    if _URL_AS_PATH.match(address):
        raise DataError(f"{address} looks like a URL that has lost a slash, as in a Path. Pass the URL as a string")
    return address


def is_url(address: str) -> bool:
    return _URL.match(address) is not None


def locate(url: str) -> tuple[Any, str]:
    """The file system and the path in it. fsspec keeps one file system for each process, so this is cheap."""
    if url.startswith(("s3://", "s3a://")):
        need("s3fs", "s3", f"Reaching {url}")
    fsspec = need("fsspec", "remote", f"Reaching {url}")
    with blaming(url):
        system, path = fsspec.core.url_to_fs(url)
        system.invalidate_cache(path)  # others may have written since
    return system, path


@contextmanager
def blaming(url: str) -> Iterator[None]:
    """Each store's client has errors of its own. They become OSErrors that name the URL."""
    try:
        yield
    except (DataError, ImportError, MemoryError):
        raise
    except Exception as error:
        number = _ERROR_NUMBERS.get(type(error)) or getattr(error, "errno", None)
        problem = getattr(error, "strerror", None) or str(error) or type(error).__name__
        if number == errno.ENOENT:
            problem = os.strerror(errno.ENOENT)
        raise OSError(number if isinstance(number, int) else errno.EIO, problem, url) from error


def map_requests(request: Callable[[T], U], items: Sequence[T]) -> Iterable[U]:
    """Like map, but several wait for the store at once."""
    return list(in_order(request, items, threads=_REQUESTS_AT_ONCE))


@contextmanager
def sending_requests() -> Iterator[Callable[[Callable[[], None]], None]]:
    """A function that takes a request, to be sent along with others. All are done when the block ends."""
    waiting: list[Callable[[], None]] = []

    def send_all() -> None:
        map_requests(lambda request: request(), waiting)
        waiting.clear()

    def send(request: Callable[[], None]) -> None:
        waiting.append(request)
        if len(waiting) == 2 * _REQUESTS_AT_ONCE:
            send_all()

    yield send
    send_all()


def details_below(url: str) -> dict[str, dict[str, Any]]:
    """What the store knows of each file, by relative path. A URL of one file gives the name ""."""
    system, path = locate(url)
    with blaming(url):
        details = system.info(path)
        if details["type"] != "directory":
            return {"": details}
        found = system.find(path, detail=True)
    start = len(path.rstrip("/")) + 1
    return {
        name[start:]: details for name, details in found.items() if details["type"] != "directory" and name[-1] != "/"
    }


def version_of(details: dict[str, Any]) -> tuple[Any, ...]:
    """Changes whenever the file does. Stores name that differently."""
    keys = ("ETag", "etag", "generation", "mtime", "modificationTime", "LastModified", "last_modified", "created")
    stamp = next((details[key] for key in keys if details.get(key) is not None), None)
    return details["size"], stamp.timestamp() if hasattr(stamp, "timestamp") else stamp  # type: ignore[union-attr]


class RemoteStream(io.RawIOBase):
    """A URL's bytes. `size` is None where the store does not tell."""

    def __init__(self, url: str) -> None:
        self.name = url
        self._file: Any = None
        self._system, self._path = locate(url)
        self._offset = 0
        self._is_download = url.startswith(("http://", "https://"))  # until a seek: not every server honours ranges
        with blaming(url):
            details = self._system.info(self._path)
            if details["type"] == "directory":
                raise IsADirectoryError(os.strerror(errno.EISDIR))
            self.size: int | None = details["size"]
            self._file = self._system.open(self._path, "rb", block_size=0 if self._is_download else _BLOCK_BYTES)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self.size is not None

    def readinto(self, buffer: Any) -> int:
        with blaming(self.name):
            data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._offset += len(data)
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        offset += (0, self._offset, self.size or 0)[whence]
        if offset != self._offset:
            with blaming(self.name):
                if self._is_download:
                    self._file.close()
                    self._file, self._is_download = self._system.open(self._path, "rb", block_size=_BLOCK_BYTES), False
                self._file.seek(offset)
            self._offset = offset
        return offset

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
        super().close()
