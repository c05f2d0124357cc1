"""Local files and folders that appear whole or not at all."""

from __future__ import annotations

import errno
import os
import posixpath
import re
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from dl4j_dataset._base.wording import is_command, listed, option
from dl4j_dataset._io.remote import is_url
from dl4j_dataset._io.writer import Writer
from dl4j_dataset._redaction import redacted
from dl4j_dataset.errors import warn

_NEW_FILE = os.O_RDWR | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
_OPEN_FILES = "/proc/self/fd"
_CAN_NAME_OPEN_FILES = hasattr(os, "O_TMPFILE") and os.path.isdir(_OPEN_FILES)

# A virus scanner or an indexer holds a new file for a moment, and another writer may be between two of its steps.
_PASSING = {errno.EACCES, errno.EPERM, errno.EBUSY, errno.ETXTBSY, errno.EEXIST, errno.ENOTEMPTY, errno.ENOENT}
_PAUSES = (0.02, 0.05, 0.1, 0.25, 0.5, 1.0, 1.0, 2.0)  # seconds before each further attempt

is_desktop_file = re.compile(r"(.*/)?(\.DS_Store|\._[^/]+|\.directory|Thumbs\.db|[Dd]esktop\.ini)", re.DOTALL).fullmatch


class OldFile:
    """A file that is to go. It waits under a hidden name until the run has succeeded. See `outputs.Change`."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.spare = ""
        self._target = path
        self.aside = _aside_name(spare_name(path))
        self._is_there = False

    def seal(self) -> None:
        pass

    def check(self) -> None:
        self._is_there = os.path.lexists(self._target)

    def withdraw(self) -> None:
        if self._is_there:
            _retrying(lambda: os.rename(self._target, self.aside))

    def publish(self) -> None:
        pass

    def unpublish(self) -> None:
        pass

    def put_back(self) -> None:
        if os.path.lexists(self.aside):
            _retrying(lambda: os.rename(self.aside, self._target))

    def delete_old(self) -> None:
        if self._is_there:
            with suppress(OSError):
                os.unlink(self.aside)

    def discard(self) -> None:
        pass


class NewFile(OldFile):
    """A file that is written under no name or a hidden one, and then takes the place of the old one, if any."""

    def __init__(self, path: str, overwrite: bool, keyword: str = "force") -> None:
        super().__init__(os.path.realpath(path) if os.path.islink(path) else path)
        self.path = path
        self.spare = spare_name(self._target)
        self._overwrite = overwrite
        self._keyword = keyword
        self._stream: BinaryIO | None = None
        self._nameless: int | None = None
        self._own_status: os.stat_result | None = None
        self.check()
        with blaming(path):
            self._old_status = _status_to_keep(self._target)

    def open(self) -> BinaryIO:
        """A seekable stream."""
        with blaming(self.path):
            self._nameless = _open_nameless(os.path.dirname(self._target) or os.curdir)
            descriptor = os.open(self.spare, _NEW_FILE, 0o666) if self._nameless is None else self._nameless
            self._stream = open(descriptor, "r+b")  # noqa: SIM115
        return self._stream

    def seal(self, *, sync: bool = True) -> None:
        stream, nameless = self._stream, self._nameless
        if stream is None or stream.closed:
            return
        with blaming(self.path):
            with stream:
                stream.flush()
                if sync:
                    os.fsync(stream.fileno())
                if nameless is not None:
                    _retrying(lambda: _give_name(nameless, self.spare))
            _pass_on(self._old_status, self.spare)

    def check(self) -> None:
        super().check()
        if self._is_there and not self._overwrite:
            raise taken(self.path, "exists", self._keyword)

    def publish(self) -> None:
        self._own_status = os.stat(self.spare)
        _retrying(self._take_free_name)

    def _take_free_name(self) -> None:
        if not move_if_free(self.spare, self._target):
            raise taken(self.path, "exists", self._keyword)

    def unpublish(self) -> None:
        if self._own_status is None:
            return
        if not os.path.exists(self.spare):
            _retrying(lambda: os.rename(self._target, self.spare))
        elif _is_at(self._own_status, self._target):  # it has both names for a moment
            os.unlink(self._target)

    def publish_alone(self) -> None:
        """Seal the file and replace the old one in one step."""
        if self._stream and not self._stream.closed and self._nameless is not None and self._old_status is None:
            with blaming(self.path):
                self._stream.flush()
            with suppress(OSError):  # as when another writer came first
                _give_name(self._nameless, self._target)
                self._stream.close()
                return
        self.seal(sync=os.path.exists(self._target))
        try:
            with blaming(self.path):
                _retrying((lambda: os.replace(self.spare, self._target)) if self._overwrite else self._take_free_name)
        except OSError as error:
            if error.errno is None or not os.path.exists(self.spare):  # our own refusal, or nothing is left to keep
                raise
            raise unpublished(error, self.path, self.spare) from error

    def discard(self) -> None:
        if self._stream is not None:
            with suppress(OSError):
                self._stream.close()
            with suppress(OSError):
                os.unlink(self.spare)


class NewFolder:
    """A hidden folder that is filled, and then takes the place of the old one, if any. See `outputs.Change`.

    `is_ours` tells by its relative path, with forward slashes, whether a file in the old folder may be deleted.
    """

    def __init__(self, path: str, is_ours: Callable[[str], object], overwrite: bool, keyword: str = "force") -> None:
        self.path = path
        self._target = os.path.realpath(path)
        self.spare = spare_name(self._target)
        self.aside = _aside_name(self.spare)
        self._is_ours = is_ours
        self._overwrite = overwrite
        self._keyword = keyword
        self._own_status: os.stat_result | None = None
        self._is_exchanging = False
        self._old_files(self._target)
        if os.path.ismount(self._target) or self._target == os.getcwd():
            raise OSError(errno.EBUSY, "this folder is in use, so it cannot be replaced; name a folder inside it", path)

    def open(self) -> None:
        with blaming(self.path):
            old = _status_to_keep(self._target)
            os.makedirs(self.spare)
            _pass_on(old, self.spare)  # first, because new files can take their group from their folder

    @contextmanager
    def create(self, name: str) -> Iterator[Writer]:
        path = os.path.join(self.spare, name)
        if "/" in name:
            os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "xb") as stream:
            yield Writer(stream, os.path.join(self.path, name), stream.fileno())

    def adopt(self, source: str, name: str) -> None:
        """Take in a finished file of the same file system."""
        os.rename(source, os.path.join(self.spare, name))

    def _old_files(self, folder: str) -> list[str]:
        return check_replaceable(self.path, files_in(folder), self._is_ours, self._overwrite, self._keyword)

    def seal(self) -> None:
        pass

    def check(self) -> None:
        # With nothing to replace, a power cut can at worst leave cut files, which every reader refuses.
        if self._old_files(self._target):
            with blaming(self.path):
                _sync_tree(self.spare)

    def withdraw(self) -> None:
        """The old folder stays until `publish`, which can often exchange the two in one step."""

    def publish(self) -> None:
        self._own_status = os.stat(self.spare)
        _retrying(self._take_place)

    def _take_place(self) -> None:
        if os.path.exists(self.aside):  # from the attempt before
            os.rename(self.aside, self._target)
        if not files_in(self._target):
            with suppress(FileNotFoundError):
                os.rmdir(self._target)
            os.rename(self.spare, self._target)  # which fails if another writer has filled the place
            return
        self._old_files(self._target)
        self._is_exchanging = True
        if self._overwrite and _exchange_in_one_step(self.spare, self._target):
            return
        self._is_exchanging = False
        os.rename(self._target, self.aside)
        self._old_files(self.aside)  # now that no other writer can reach it
        os.rename(self.spare, self._target)

    def unpublish(self) -> None:
        if self._own_status is None:
            return
        if not os.path.exists(self.spare):
            _retrying(lambda: os.rename(self._target, self.spare))
            return
        is_exchanged = self._is_exchanging and _is_at(self._own_status, self._target)
        if is_exchanged and not _exchange_in_one_step(self.spare, self._target):
            raise OSError(errno.EIO, "the old folder cannot be put back", self.spare)

    def put_back(self) -> None:
        if os.path.exists(self.aside):
            _retrying(lambda: os.rename(self.aside, self._target))

    def delete_old(self) -> None:
        with suppress(OSError):
            os.rename(self.spare, self.aside)  # after an exchange, the old folder has the name that the new one had
        for old_folder in filter(os.path.isdir, (self.spare, self.aside)):
            _clear_out(old_folder, self.path, self._is_ours)

    def discard(self) -> None:
        import shutil  # slow to import

        shutil.rmtree(self.spare, ignore_errors=True)


def _is_at(status: os.stat_result, path: str) -> bool:
    """Whether `path` is the file that had this status. Some file systems give every file the number 0."""
    return bool(status.st_ino) and os.path.exists(path) and os.path.samestat(status, os.stat(path))


def _aside_name(spare: str) -> str:
    return spare.removesuffix(".partial") + ".old"


def check_replaceable(
    folder: str, files: list[str], is_ours: Callable[[str], object], overwrite: bool, keyword: str = "force"
) -> list[str]:
    """The files of an earlier run. What a desktop has left among them is no obstacle, but it is not ours to delete."""
    files = [name for name in files if not is_desktop_file(name)]
    foreign = sorted(name for name in files if not is_ours(name))
    if foreign:
        raise FileExistsError(
            f"{redacted(folder)} holds files that are not batches ({listed(foreign, 3)}). DL4J would trip over them, "
            "and they are never deleted: move them away, or name another folder"
        )
    if files and not overwrite:
        raise taken(folder, "holds an earlier run", keyword)
    return files


def taken(place: str, state: str, keyword: str) -> FileExistsError:
    """`keyword` is what a Python caller passes to replace output. Every command calls it --force."""
    advice = option("force" if is_command() else keyword, True)
    return FileExistsError(f"{redacted(place)} {state}. To replace it, pass {advice}")


def unpublished(error: OSError, place: str, spare: str) -> OSError:
    """The error for finished output that did not get its name. `kept_by` tells it from others."""
    advice = (
        "Move it in when the store allows" if is_url(place) else "Close any program that uses either, and rename it"
    )
    problem = f"{error.strerror or error}. The finished output is kept as {redacted(spare)}. {advice}"
    result = OSError(error.errno or errno.EIO, problem, redacted(place))
    vars(result)["kept"] = redacted(spare)  # a class of our own could not be a PermissionError for some errors only
    return result


def kept_by(error: BaseException | None) -> str | None:
    return getattr(error, "kept", None)


def move_if_free(source: str, target: str) -> bool:
    """Rename a file unless the name is taken. It is one step, but for a file system on POSIX that has no links."""
    try:
        if os.name != "nt":  # where a rename itself refuses
            with suppress(OSError):
                os.link(source, target)
                with suppress(OSError):
                    os.unlink(source)
                return True
            if os.path.lexists(target):
                return False
        os.rename(source, target)
    except FileExistsError:
        return False
    return True


def _retrying(step: Callable[[], None]) -> None:
    """Try a step that the system refuses for about five seconds."""
    for pause in _PAUSES:
        try:
            return step()
        except OSError as error:
            if error.errno not in _PASSING:
                raise
        time.sleep(pause)
    return step()


@contextmanager
def blaming(path: str) -> Iterator[None]:
    """Make errors name the file that was asked for, where they name none or a spare one."""
    try:
        yield
    except OSError as error:
        if error.errno and not kept_by(error) and (error.filename is None or ".partial" in str(error.filename)):
            raise type(error)(error.errno, error.strerror, path) from error
        raise


def _status_to_keep(target: str) -> os.stat_result | None:
    try:
        status = os.stat(target)
    except FileNotFoundError:
        return None
    if not os.access(target, os.W_OK):  # a rename would succeed all the same
        raise PermissionError(errno.EACCES, "it is read-only", target)
    return status


def _pass_on(old: os.stat_result | None, new: str) -> None:
    """Give the replacement the old permissions, and the old group and owner where this user may."""
    if old is not None:
        with suppress(AttributeError, OSError):  # Windows has no owners of this kind
            os.chown(new, -1, old.st_gid)
            os.chown(new, old.st_uid, -1)
        os.chmod(new, stat.S_IMODE(old.st_mode))


def spare_name(target: str) -> str:
    folder, name = os.path.split(target)
    return os.path.join(folder, f".{name[:40]}.{os.urandom(6).hex()}.partial")


def _open_nameless(folder: str) -> int | None:
    """A file with no name leaves nothing behind after a kill, and one stray file breaks a DL4J batch folder."""
    if _CAN_NAME_OPEN_FILES:
        with suppress(OSError):  # not every file system has them
            return os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666)
    return None


def _give_name(descriptor: int, path: str) -> None:
    # The absolute path overrides src_dir_fd, which is there to select the system call that follows links.
    os.link(f"{_OPEN_FILES}/{descriptor}", path, src_dir_fd=descriptor)


def files_in(folder: str, prefix: str = "") -> list[str]:
    """Relative paths of all that a folder holds. An empty subfolder counts as a file."""
    found = []
    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        for entry in entries:
            name = prefix + entry.name
            is_folder = entry.is_dir(follow_symlinks=False)
            found += (files_in(entry.path, name + "/") or [name + "/"]) if is_folder else [name]
    return found


def _sync_tree(folder: str) -> None:
    for parent, _, names in os.walk(folder):
        for name in names:
            with open(os.path.join(parent, name), "r+b") as file:
                os.fsync(file.fileno())
        sync_names(parent)


def sync_names(folder: str) -> None:
    """Make the names in a folder outlast a power cut."""
    with suppress(OSError):  # Windows cannot open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _exchange_in_one_step(first: str, second: str) -> bool:
    if sys.platform != "linux":
        return False
    import ctypes

    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    here, exchange = -100, 2  # AT_FDCWD, RENAME_EXCHANGE
    return rename is not None and bool(rename(here, os.fsencode(first), here, os.fsencode(second), exchange) == 0)


def _clear_out(old: str, new: str, is_ours: Callable[[str], object]) -> None:
    """Delete our files from a folder that has been replaced. The new one is in place, so nothing here is an error.

    A desktop's file goes back to where it was only if that folder has subfolders, as the top of a split does. Among
    batches, DL4J would count it as one more.
    """

    def delete_ours() -> None:
        failure = None
        for name in files_in(old):
            if is_ours(name) and not is_desktop_file(name):
                try:
                    os.unlink(os.path.join(old, name))
                except OSError as error:
                    failure = error
        if failure:
            raise failure

    with suppress(OSError):
        _retrying(delete_ours)
    for name in filter(is_desktop_file, files_in(old)):
        with suppress(OSError), os.scandir(os.path.join(new, posixpath.dirname(name))) as entries:
            if any(entry.is_dir() for entry in entries):
                move_if_free(os.path.join(old, name), os.path.join(new, name))
    for parent, _, _ in os.walk(old, topdown=False):
        with suppress(OSError):
            os.rmdir(parent)
    if left := sorted(files_in(old)):
        warn(f"{new} was replaced. What was not deleted from it ({listed(left, 3)}) is now in {old}, out of DL4J's way")
