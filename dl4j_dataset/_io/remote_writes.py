"""Files and folders at URLs that appear only when they are whole, as far as the store allows."""

from __future__ import annotations

import errno
import io
import os
import posixpath
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, cast

from dl4j_dataset._base.wording import listed
from dl4j_dataset._io import remote
from dl4j_dataset._io.atomic import check_replaceable, is_desktop_file, taken, unpublished
from dl4j_dataset._io.remote import blaming, joined, kind_at, locate, map_requests, redacted
from dl4j_dataset._io.writer import Writer
from dl4j_dataset.errors import warn

_SMALL_BYTES = 4 << 20
_MOST_WAITING = 16  # small uploads, which are finished together
_COPY_SECONDS = 3600  # how long Azure may take over a copy
_SPARE = re.compile(r"\.[^/]*\.[0-9a-f]{12}\.(partial/|old/|lock\Z)")


class Moves:
    """Moves within one store, made several at once, and remembered so that they can be taken back."""

    def __init__(self, system: Any, url: str) -> None:
        self._system = system
        self._url = url
        self._begun: list[tuple[str, str]] = []

    def make(self, moves: list[tuple[str, str]]) -> None:
        def attempt(move: tuple[str, str]) -> None:
            self._begun.append(move)
            _move(self._system, *move)

        with blaming(self._url):
            map_requests(attempt, moves)

    def take_back(self) -> None:
        with blaming(self._url):
            for source, target in reversed(self._begun):
                _undo_move(self._system, source, target)


class OldFile:
    """A file that is to go. It waits under a hidden name until the run has succeeded. See `outputs.Change`."""

    def __init__(self, url: str) -> None:
        self.path = url
        self.spare = ""
        self._system, self._target = _locate_for_writing(url)
        self.aside = _spare_name(self._target, "old")
        self._withdrawal = Moves(self._system, url)
        self._is_there = False

    def seal(self) -> None:
        pass

    def check(self) -> None:
        kind = kind_at(self.path)
        if kind == "directory":
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), redacted(self.path))
        self._is_there = kind is not None

    def withdraw(self) -> None:
        if self._is_there:
            self._withdrawal.make([(self._target, self.aside)])

    def publish(self) -> None:
        pass

    def unpublish(self) -> None:
        pass

    def put_back(self) -> None:
        self._withdrawal.take_back()

    def delete_old(self) -> None:
        if self._is_there:
            with suppress(Exception):
                self._system.rm_file(self.aside)

    def discard(self) -> None:
        pass


class NewFile(OldFile):
    """A file that is uploaded under a hidden name, and then takes the place of the old one, if any.

    An object store shows an upload only when it is whole. So there, a file that `is_alone` needs no hidden name.
    """

    def __init__(self, url: str, overwrite: bool, keyword: str = "force", *, is_alone: bool) -> None:
        super().__init__(url)
        self._refusal = None if overwrite else taken(url, "exists", keyword)
        self._arrival = Moves(self._system, url)
        self._upload: _Upload | None = None
        self._is_committed = False
        if not (is_alone and _is_one_of(self._system, remote.OBJECT_STORES)):
            self.spare = _spare_name(url)
        self.check()

    def open(self) -> BinaryIO:
        if self.spare:
            self._upload = _Upload(self._system, locate(self.spare)[1], self.path)
        else:
            self._upload = _Upload(self._system, self._target, self.path, self._refusal)
        return cast(BinaryIO, self._upload)

    def seal(self) -> None:
        if self._upload and self.spare:
            self._upload.finish()

    def check(self) -> None:
        super().check()
        if self._is_there and self._refusal:
            raise self._refusal

    def publish(self) -> None:
        if self.spare:
            self._arrival.make([(locate(self.spare)[1], self._target)])
        elif self._upload:
            self._upload.finish()
            self._is_committed = True

    def unpublish(self) -> None:
        self._arrival.take_back()
        if self._is_committed:
            with blaming(self.path):
                self._system.rm_file(self._target)

    def publish_alone(self) -> None:
        """Seal the file and replace the old one in one step."""
        self.seal()
        if self.spare and self._refusal:
            self.check()
        try:
            self.publish()
        except OSError as error:
            if not self.spare:
                raise
            raise unpublished(error, self.path, self.spare) from None

    def discard(self) -> None:
        if self._upload:
            self._upload.discard()
        if self._upload and self.spare:
            with suppress(Exception):
                self._system.rm_file(locate(self.spare)[1])


class NewFolder:
    """Files that are uploaded to a hidden folder, and then take the place of the old ones. See `outputs.Change`.

    A reader never finds old and new files at once. The lowest number of each subfolder leaves first and arrives last,
    so that a folder which is incomplete does not look to DL4J like a whole, shorter one.
    """

    def __init__(self, url: str, is_ours: Callable[[str], object], overwrite: bool, keyword: str = "force") -> None:
        self.path = url
        self._system, path = _locate_for_writing(url)
        self._target = path.rstrip("/")
        self.spare = spare_url(url)
        self._staging = locate(self.spare)[1]
        self.aside = _spare_name(self._target, "old", inside=_is_one_of(self._system, remote.S3))
        self._is_ours = is_ours
        self._overwrite = overwrite
        self._keyword = keyword
        self._old: list[str] = []
        self._new: dict[str, str] = {}  # where the file of each name is now
        self._waiting: list[_Upload] = []
        self._withdrawal = Moves(self._system, url)
        self._arrival = Moves(self._system, url)
        self.check()

    def open(self) -> None:
        pass

    @contextmanager
    def create(self, name: str) -> Iterator[Writer]:
        self._new[name] = f"{self._staging}/{name}"
        file = _Upload(self._system, self._new[name], joined(self.path, name))
        with file.discarding_on_error():
            yield Writer(cast(BinaryIO, file), joined(self.path, name))
        if not file.can_wait():
            file.finish()
            return
        self._waiting.append(file)
        if len(self._waiting) == _MOST_WAITING:
            self.seal()

    def adopt(self, source: str, name: str) -> None:
        """Take in a finished file of the same store."""
        self._new[name] = locate(source)[1]

    def seal(self) -> None:
        map_requests(_Upload.finish, self._waiting)
        self._waiting.clear()

    def check(self) -> None:
        self._old = check_replaceable(self.path, names_in(self.path), self._is_ours, self._overwrite, self._keyword)

    def withdraw(self) -> None:
        for names in _firsts_and_others(self._old):
            self._withdrawal.make([(f"{self._target}/{name}", f"{self.aside}/{name}") for name in names])

    def publish(self) -> None:
        for names in reversed(_firsts_and_others(self._new)):
            self._arrival.make([(self._new[name], f"{self._target}/{name}") for name in names])

    def unpublish(self) -> None:
        self._arrival.take_back()

    def put_back(self) -> None:
        self._withdrawal.take_back()
        remove_folder(self._system, self.aside)

    def delete_old(self) -> None:
        remove_folder(self._system, self.aside)
        remove_folder(self._system, self._staging)
        with suppress(OSError):  # the output is in place
            _warn_of_strays(self.path)

    def discard(self) -> None:
        for file in self._waiting:
            file.discard()
        remove_folder(self._system, self._staging)


@contextmanager
def upload(url: str, refusal: FileExistsError | None = None) -> Iterator[BinaryIO]:
    """A file that need not appear in one step. With a `refusal`, an object store takes it only if the name is free."""
    file = _Upload(*locate(url), url, refusal)
    with file.discarding_on_error():
        yield cast(BinaryIO, file)
    file.finish()


def may_write(url: str) -> bool:
    """Whether this user may put a file there, which only an attempt tells."""
    trial = _spare_name(url)
    system, path = locate(trial)
    try:
        with upload(trial) as stream:
            stream.write(b"\n")
    except PermissionError:
        return False
    with suppress(Exception):
        system.rm_file(path)
    return True


def spare_url(folder: str) -> str:
    """A hidden folder for what is to take this one's place."""
    if "/" not in folder.rpartition("://")[2].rstrip("/"):
        raise OSError(errno.EBUSY, "the top of a store cannot be replaced; name a folder inside it", redacted(folder))
    return _spare_name(folder.rstrip("/"), inside=remote.scheme_of(folder) in remote.S3)


def names_in(url: str) -> list[str]:
    """Without what this run or another keeps hidden there."""
    return [name for name in _all_names_in(url) if not _SPARE.match(name)]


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


def _is_one_of(system: Any, schemes: set[str]) -> bool:
    return not schemes.isdisjoint((system.protocol,) if isinstance(system.protocol, str) else system.protocol)


def _spare_name(place: str, ending: str = "partial", *, inside: bool = False) -> str:
    """Of a URL or of a path in a store. S3 needs one inside a folder, because rights there are given by prefix."""
    name = place.rpartition("/")[2]
    start = f"{place}/" if inside else place.removesuffix(name)
    return f"{start}.{name[:40]}.{os.urandom(6).hex()}.{ending}"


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
        if self._is_done:
            return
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
