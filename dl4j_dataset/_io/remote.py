"""URLs and what is at them, through fsspec. Credentials and endpoints come from its configuration and environment."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar

from dl4j_dataset._base.extras import need
from dl4j_dataset._base.threads import in_order
from dl4j_dataset._redaction import redacted as redacted
from dl4j_dataset._redaction import redacted_text
from dl4j_dataset.errors import DataError

Place: TypeAlias = "str | os.PathLike[str]"
T = TypeVar("T")
U = TypeVar("U")

S3 = {"s3", "s3a"}
AZURE = {"abfs", "abfss", "az"}
OBJECT_STORES = {*S3, *AZURE, "gs", "gcs"}  # which have no folders and no rename, and show an upload only when whole
WEB = {"http", "https"}
ARCHIVES = {"zip", "tar"}
_CACHES = {"simplecache", "filecache", "blockcache", "cached"}  # links of a chain that have no path of their own
_KNOWN = {*OBJECT_STORES, *WEB, *ARCHIVES, "dbfs", "hdfs", "webhdfs"}

_SCHEME = r"[A-Za-z][A-Za-z0-9+.-]+"  # one letter is a drive
_URL = re.compile(rf"({_SCHEME}::)*{_SCHEME}://")
_URL_AS_PATH = re.compile(rf"(?:{_SCHEME}::)*({_SCHEME}):(?=[/\\](?![/\\]))")
_REQUESTS_AT_ONCE = 8
_ERROR_NUMBERS: dict[type, int] = {
    FileNotFoundError: errno.ENOENT,
    FileExistsError: errno.EEXIST,
    PermissionError: errno.EACCES,
    IsADirectoryError: errno.EISDIR,
}


def address_of(place: Place) -> str:
    """A local path, or a URL that needs fsspec."""
    address = os.fspath(place)
    if address.startswith("file:/"):
        from urllib.request import url2pathname

        path = re.sub(r"^file:(//(localhost)?(?=/))?", "", address)
        path = path.replace("#", "%23").replace("?", "%3F")  # where Python 3.14 would cut the name off
        return address if path.startswith("//") else url2pathname(path)
    found = _URL_AS_PATH.match(address)
    if found and (found[1] in _KNOWN or not os.path.isdir(found[0])):
        raise DataError(
            f"{redacted(address)} looks like a URL that has lost a slash, as in a Path. Pass it as a string with all "
            "its slashes, such as s3://bucket/name or dbfs:///name. For a local path, put ./ before it"
        )
    return address


def is_url(address: str) -> bool:
    return _URL.match(address) is not None


def scheme_of(url: str) -> str:
    """That of the store which the URL's own path is in."""
    return next(iter(_schemes_of(url)), "")


def _schemes_of(url: str) -> list[str]:
    """Of each link of a chain such as zip://a::s3://bucket/a.zip, but for caches."""
    return [scheme for link in url.split("::") if (scheme := link.partition("://")[0]) not in _CACHES]


def joined(folder: str, name: str) -> str:
    """The address of a file, by its name with forward slashes below a folder, which may be in an archive."""
    if not name:
        return folder
    if not is_url(folder):
        return os.path.join(folder, *name.split("/"))
    links = folder.split("::")
    own = next((index for index, link in enumerate(links) if link.partition("://")[0] not in _CACHES), 0)
    scheme, _, path = links[own].partition("://")
    links[own] = f"{scheme}://{path.rstrip('/')}/{name}" if path else f"{scheme}://{name}"
    return "::".join(links)


def locate(url: str) -> tuple[Any, str]:
    """The file system and the path in it. fsspec keeps one file system for each process, so this is cheap."""
    schemes, purpose = set(_schemes_of(url)), f"Reaching {redacted(url)}"
    if schemes & S3:
        need("s3fs", "s3", purpose)
    fsspec = need("fsspec", "remote", purpose)
    options = {}
    for scheme in schemes & WEB:
        need("aiohttp", "remote", purpose)
        from dl4j_dataset._io.web import new_session

        if not any("get_client" in fsspec.config.conf.get(name, ()) for name in WEB):
            options[scheme] = {"get_client": new_session}
    with blaming(url):
        system, path = fsspec.core.url_to_fs(url, **options)
        system.invalidate_cache(path)  # others may have written since
    return system, path


@contextmanager
def blaming(url: str) -> Iterator[None]:
    """Each store's client has errors of its own. They become OSErrors that name the URL, without its secrets."""
    try:
        yield
    except (DataError, ImportError, MemoryError):
        raise
    except Exception as raised:
        error: BaseException = raised
        if WEB.intersection(_schemes_of(url)):
            from dl4j_dataset._io.web import explained

            error = explained(error)
        number = _ERROR_NUMBERS.get(type(error)) or getattr(error, "errno", None)
        problem = getattr(error, "strerror", None) or str(error) or type(error).__name__
        if number == errno.ENOENT:
            problem = os.strerror(errno.ENOENT)
        number = number if isinstance(number, int) else errno.EIO
        # A traceback would print the client's own error, which may hold this URL or a signed one that it led to.
        raise OSError(number, redacted_text(problem, [url]), redacted(url)) from None


def map_requests(request: Callable[[T], U], items: Sequence[T]) -> Iterable[U]:
    """Like map, but several wait for the store at once."""
    return list(in_order(request, items, threads=_REQUESTS_AT_ONCE))


def kind_at(url: str) -> str | None:
    """Either "file", "directory" or None. Unlike fsspec's `exists`, it does not take a failure for an absence."""
    system, path = locate(url)
    try:
        with blaming(url):
            return str(system.info(path)["type"])
    except (FileNotFoundError, NotADirectoryError):
        return None
    except PermissionError:
        if scheme_of(url) not in OBJECT_STORES:
            raise
    with blaming(url):  # rights to bucket/name/* do not cover the key bucket/name, but they allow a listing
        return "directory" if system.isdir(path) else None


def details_below(url: str) -> dict[str, dict[str, Any]]:
    """What the store knows of each file, by relative path. A URL of one file gives the name ""."""
    system, path = locate(url)
    with blaming(url):
        try:
            details = system.info(path)
            if details["type"] != "directory":
                return {"": details}
        except PermissionError:
            if scheme_of(url) not in OBJECT_STORES or not system.isdir(path):  # as in kind_at
                raise
        found = system.find(path, detail=True)
    start = len(path.rstrip("/"))
    return {
        name[start:].removeprefix("/"): details
        for name, details in found.items()
        if details["type"] != "directory" and name[-1] != "/"
    }


def version_of(details: dict[str, Any]) -> tuple[Any, ...]:
    """Changes whenever the file does. Stores name that differently."""
    tags = ("ETag", "etag", "generation")
    times = ("mtime", "modificationTime", "LastModified", "last_modified", "Last-Modified", "created")
    stamp: Any = next((details[key] for key in (*tags, *times) if details.get(key) is not None), None)
    if isinstance(stamp, str):
        stamp = stamp.strip('"')  # adlfs before 2026.5 quotes a tag in `info`, but not in a listing
    return details["size"], stamp.timestamp() if hasattr(stamp, "timestamp") else stamp
