"""Files and folders at URLs that appear only when they are whole, as far as the store allows."""

from __future__ import annotations

import errno
import io
import os
import posixpath
import re
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, BinaryIO, cast

from dl4j_dataset._base.wording import listed
from dl4j_dataset._io import remote
from dl4j_dataset._io.atomic import check_replaceable, is_desktop_file, kept_by, taken, unpublished
from dl4j_dataset._io.remote import blaming, joined, kind_at, locate, map_requests, redacted
from dl4j_dataset.errors import warn

_SMALL_BYTES = 4 << 20
_MOST_WAITING = 16  # small uploads, which are finished together
_COPY_SECONDS = 3600  # how long Azure may take over a copy
_SPARE = re.compile(r"\.[^/]*\.[0-9a-f]{12}\.(partial/|old/|lock\Z)")


@contextmanager
def new_file(url: str, overwrite: bool = True, keyword: str = "force") -> Iterator[BinaryIO]:
    """A stream whose bytes become the file at `url` when the block ends without an error."""
    system, path = _locate_for_writing(url)
    kind = kind_at(url)
    if kind == "directory":
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), redacted(url))
    if kind and not overwrite:
        raise taken(url, "exists", keyword)
    if _is_one_of(system, remote.OBJECT_STORES):
        with _uploading(system, path, url, None if overwrite else taken(url, "exists", keyword)) as stream:
            yield stream
        return
    spare = _spare_name(url)
    spare_path = locate(spare)[1]
    try:
        with _uploading(system, spare_path, url) as stream:
            yield stream
        if not overwrite and kind_at(url):
            raise taken(url, "exists", keyword)
        try:
            with blaming(url):
                _move(system, spare_path, path)
        except OSError as error:
            raise unpublished(error, url, spare, "Rename it when the store allows") from None
    except BaseException as error:
        if kept_by(error) != redacted(spare):
            with suppress(Exception):
                system.rm_file(spare_path)
        raise


@contextmanager
def new_folder(
    url: str, is_ours: Callable[[str], object], overwrite: bool, keyword: str = "force"
) -> Iterator[Callable[[str], AbstractContextManager[BinaryIO]]]:
    """A function that creates files, which take the place of those at `url` when the block ends without an error."""
    system, path = _locate_for_writing(url)
    spare = spare_url(url)
    staging = locate(spare)[1]
    names: list[str] = []
    waiting: list[_Upload] = []
    check_replaceable(url, names_in(url), is_ours, overwrite, keyword)

    @contextmanager
    def create(name: str) -> Iterator[BinaryIO]:
        names.append(name)
        file = _Upload(system, f"{staging}/{name}", joined(url, name))
        with file.discarding_on_error():
            yield cast(BinaryIO, file)
        if not file.can_wait():
            file.finish()
            return
        waiting.append(file)
        if len(waiting) == _MOST_WAITING:
            map_requests(_Upload.finish, waiting)
            waiting.clear()

    try:
        yield create
        map_requests(_Upload.finish, waiting)
        with _locking(url, overwrite, keyword):
            old = check_replaceable(url, names_in(url), is_ours, overwrite, keyword)  # again: it may be hours later
            try:
                with blaming(url):
                    replace_files(system, path.rstrip("/"), old, {name: f"{staging}/{name}" for name in names})
            except OSError as error:
                raise unpublished(error, url, spare, "Move its files in when the store allows") from None
    except BaseException as error:
        for file in waiting:
            file.discard()
        if kept_by(error) != redacted(spare):
            remove_folder(system, staging)
        raise
    remove_folder(system, staging)
    with suppress(OSError):  # the output is in place
        _warn_of_strays(url)


def upload(url: str) -> AbstractContextManager[BinaryIO]:
    """A new file where no reader looks, so that it need not appear in one step."""
    return _uploading(*locate(url), url)


def spare_url(folder: str) -> str:
    """A hidden folder for what is to take this one's place."""
    if "/" not in folder.rpartition("://")[2].rstrip("/"):
        raise OSError(errno.EBUSY, "the top of a store cannot be replaced; name a folder inside it", redacted(folder))
    return _spare_name(folder.rstrip("/"), inside=remote.scheme_of(folder) in remote.S3)


def names_in(url: str) -> list[str]:
    """Without what this run or another keeps hidden there."""
    return [name for name in _all_names_in(url) if not _SPARE.match(name)]


def replace_files(system: Any, folder: str, old: list[str], new: dict[str, str]) -> None:
    """Take the old files out of a folder, and then move the new ones in. On a failure, put back what was there.

    So a reader never finds both at once. The lowest number of each subfolder leaves first and arrives last, so that a
    folder which is incomplete does not look like a whole, shorter one.
    """
    aside = _spare_name(folder, "old", inside=_is_one_of(system, remote.S3))
    (first_old, other_old), (first_new, other_new) = _firsts_and_others(old), _firsts_and_others(new)
    rounds = [[(f"{folder}/{name}", f"{aside}/{name}") for name in names] for names in (first_old, other_old)]
    rounds += [[(new[name], f"{folder}/{name}") for name in names] for names in (other_new, first_new)]
    begun: list[tuple[str, str]] = []

    def attempt(move: tuple[str, str]) -> None:
        begun.append(move)
        _move(system, *move)

    try:
        for moves in rounds:
            map_requests(attempt, moves)
    except BaseException:
        try:
            for source, target in reversed(begun):
                _undo_move(system, source, target)
        except Exception as error:
            raise OSError(
                f"the store failed halfway ({error}). Any old files that are missing are in {aside}, and some new ones "
                "may have been moved in"
            ) from error
        remove_folder(system, aside)
        raise
    remove_folder(system, aside)


def remove_folder(system: Any, folder: str) -> None:
    """Of a folder that we made. Names are never given to `rm`, which would take them as patterns."""
    with suppress(Exception):
        system.invalidate_cache(folder)
        map_requests(system.rm_file, system.find(folder))
        if not _is_one_of(system, remote.OBJECT_STORES):
            for inner in sorted({folder, *system.find(folder, withdirs=True)}, reverse=True):
                system.rmdir(inner)


def _locate_for_writing(url: str) -> tuple[Any, str]:
    if remote.scheme_of(url) in remote.WEB | remote.ARCHIVES:
        problem = "a web server or an archive can be read, but not written to. Write to a path, and copy from there"
        raise OSError(errno.EROFS, problem, redacted(url))
    return locate(url)


def _all_names_in(url: str) -> list[str]:
    kind = kind_at(url)
    if kind not in (None, "directory"):
        raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), redacted(url))
    with suppress(FileNotFoundError):  # another run has just taken its hidden files away
        return list(remote.details_below(url)) if kind else []
    return []


def _warn_of_strays(url: str) -> None:
    """They are not ours to delete, and a store has no place beside the folder that we surely may write to."""
    names = _all_names_in(url)
    strays = {found[0] for found in map(_SPARE.match, names) if found} | set(filter(is_desktop_file, names))
    if strays:
        warn(
            f"{redacted(url)} also holds {listed(sorted(strays), 3)}, left by a desktop or by another run. Delete what "
            "you do not need: DL4J counts every entry of a folder as a batch"
        )


def _firsts_and_others(names: Iterable[str]) -> tuple[list[str], list[str]]:
    firsts: dict[str, str] = {}
    ordered = sorted(names, key=lambda name: (len(name), name))
    for name in ordered:
        firsts.setdefault(posixpath.dirname(name), name)
    return list(firsts.values()), [name for name in ordered if firsts[posixpath.dirname(name)] != name]


@contextmanager
def _locking(folder: str, overwrite: bool, keyword: str) -> Iterator[None]:
    """Only one run can create the lock, so a second is refused. With `overwrite`, a killed run's lock is no bar."""
    folder = folder.rstrip("/")
    tag = f"{zlib.crc32(posixpath.basename(folder).encode(errors='replace')):012x}"
    lock = _spare_name(folder, "lock", inside=remote.scheme_of(folder) in remote.S3, tag=tag)
    system, path = locate(lock)
    refusal = taken(folder, "is being written by another run, or was when that run was killed", keyword)
    if not overwrite and kind_at(lock):
        raise refusal
    with _uploading(system, path, lock, None if overwrite else refusal) as stream:
        stream.write(b"\n")  # s3fs writes an empty object without the condition
    try:
        yield
    finally:
        with suppress(Exception):
            system.rm_file(path)


def _is_one_of(system: Any, schemes: set[str]) -> bool:
    return not schemes.isdisjoint((system.protocol,) if isinstance(system.protocol, str) else system.protocol)


def _spare_name(place: str, ending: str = "partial", *, inside: bool = False, tag: str = "") -> str:
    """Of a URL or of a path in a store. S3 needs one inside a folder, because rights there are given by prefix."""
    name = place.rpartition("/")[2]
    start = f"{place}/" if inside else place.removesuffix(name)
    return f"{start}.{name[:40]}.{tag or os.urandom(6).hex()}.{ending}"


def _make_parent(system: Any, path: str) -> None:
    if not _is_one_of(system, remote.OBJECT_STORES):  # which have no folders, and would make a bucket
        system.makedirs(posixpath.dirname(path), exist_ok=True)


def _move(system: Any, source: str, target: str) -> None:
    import fsspec

    _make_parent(system, target)
    if not _is_one_of(system, remote.OBJECT_STORES) and type(system).mv is not fsspec.AbstractFileSystem.mv:
        system.mv(source, target)  # a real rename. The others take names as patterns
        return
    system.cp_file(source, target)
    if _is_one_of(system, remote.AZURE):
        _wait_for_copy(system, source, target)
    system.rm_file(source)


def _wait_for_copy(system: Any, source: str, target: str) -> None:
    """adlfs only starts a copy, and Azure shows an empty blob until it is done."""
    size, deadline = system.size(source), time.monotonic() + _COPY_SECONDS
    while system.size(target) != size:
        if time.monotonic() > deadline:
            raise TimeoutError(errno.ETIMEDOUT, f"the store did not finish copying {source}")
        time.sleep(0.2)
        system.invalidate_cache()


def _undo_move(system: Any, source: str, target: str) -> None:
    system.invalidate_cache()
    if not system.exists(target):
        return
    if system.exists(source):
        system.rm_file(target)  # which may be an unfinished copy
    else:
        _move(system, target, source)


@contextmanager
def _uploading(system: Any, path: str, url: str, refusal: FileExistsError | None = None) -> Iterator[BinaryIO]:
    file = _Upload(system, path, url, refusal)
    with file.discarding_on_error():
        yield cast(BinaryIO, file)
    file.finish()


class _Upload(io.RawIOBase):
    """With a `refusal`, an object store takes the upload only if the name is free, and else that error is raised."""

    def __init__(self, system: Any, path: str, url: str, refusal: FileExistsError | None = None) -> None:
        self._url = url
        self._commits = _is_one_of(system, remote.OBJECT_STORES)  # elsewhere, autocommit=False is often ignored
        self._refusal = refusal if self._commits else None
        self._is_done = False
        with blaming(url):
            _make_parent(system, path)
            how = {"autocommit": False} if self._commits else {}
            self._file = system.open(path, "xb" if self._refusal else "wb", **how)

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        with blaming(self._url):
            self._file.write(data)
        return len(data)

    def can_wait(self) -> bool:
        """Whether it is small and still all in memory, so that the next file need not wait for its requests."""
        return self._commits and bool(self._file.tell() <= _SMALL_BYTES)

    def finish(self) -> None:
        with self.discarding_on_error():
            if self._refusal and kind_at(self._url):  # for a store that ignores the condition
                raise self._refusal
            try:
                with blaming(self._url):
                    self._file.close()
                    if self._commits:
                        self._commit()
            except OSError:
                if self._refusal and kind_at(self._url):  # clients report a failed condition in several ways
                    raise self._refusal from None
                raise
        self._is_done = True

    def _commit(self) -> None:
        try:
            self._file.commit()
        except OSError as error:
            if not (self._refusal and error.errno == errno.ENOSYS):
                raise
            self._file.mode = "wb"  # some stores that imitate S3 know no conditions
            self._file.commit()

    def discard(self) -> None:
        if self._is_done:
            return
        self._is_done = True
        with suppress(Exception):
            if self._commits:
                try:
                    self._file.discard()
                finally:
                    self._file.closed = True  # or collecting it would upload the rest
            else:
                self._file.close()

    @contextmanager
    def discarding_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.discard()
            raise
