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
from typing import BinaryIO, cast

from dl4j_dataset._base.wording import is_command, listed, option
from dl4j_dataset._redaction import redacted
from dl4j_dataset.errors import warn

_NEW_FILE = os.O_RDWR | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
_OPEN_FILES = "/proc/self/fd"
_CAN_NAME_OPEN_FILES = hasattr(os, "O_TMPFILE") and os.path.isdir(_OPEN_FILES)

# A virus scanner or an indexer holds a new file for a moment, and another writer may be between two of its steps.
_PASSING = {errno.EACCES, errno.EPERM, errno.EBUSY, errno.ETXTBSY, errno.EEXIST, errno.ENOTEMPTY, errno.ENOENT}
_PAUSES = (0.02, 0.05, 0.1, 0.25, 0.5, 1.0, 1.0, 2.0)  # seconds before each further attempt

is_desktop_file = re.compile(r"(.*/)?(\.DS_Store|\._[^/]+|\.directory|Thumbs\.db|[Dd]esktop\.ini)", re.DOTALL).fullmatch


@contextmanager
def new_file(path: str, overwrite: bool = True, keyword: str = "force") -> Iterator[BinaryIO]:
    """A seekable stream whose bytes become the file at `path` when the block ends without an error."""
    target = os.path.realpath(path) if os.path.islink(path) else path
    spare = spare_name(target)

    def publish() -> None:
        if overwrite:
            os.replace(spare, target)
        elif not move_if_free(spare, target):
            raise taken(path, "exists", keyword)

    if not overwrite and os.path.exists(target):
        raise taken(path, "exists", keyword)
    with _removing_on_error(spare, os.unlink):
        with _blaming(path):
            old = _status_to_keep(target)
            nameless = _open_nameless(os.path.dirname(target) or os.curdir)
            with open(os.open(spare, _NEW_FILE, 0o666) if nameless is None else nameless, "r+b") as stream:
                yield cast(BinaryIO, stream)
                stream.flush()
                if nameless is not None and old is None:
                    with suppress(OSError):  # as when another writer came first
                        _give_name(nameless, target)
                        return
                if os.path.exists(target):
                    os.fsync(stream.fileno())
                if nameless is not None:
                    _retrying(lambda: _give_name(nameless, spare))
            _pass_on(old, spare)
        _publish_or_keep(publish, path, spare)


@contextmanager
def new_folder(path: str, is_ours: Callable[[str], object], overwrite: bool, keyword: str = "force") -> Iterator[str]:
    """An empty folder that takes the place of `path` when the block ends without an error.

    `is_ours` tells by its relative path, with forward slashes, whether a file in the old folder may be deleted.
    """
    import shutil  # slow to import

    target = os.path.realpath(path)
    staging = spare_name(target)
    aside = staging.removesuffix(".partial") + ".old"

    def check(folder: str) -> None:
        check_replaceable(path, files_in(folder), is_ours, overwrite, keyword)

    def publish() -> None:
        if not files_in(target):
            with suppress(FileNotFoundError):
                os.rmdir(target)
            os.rename(staging, target)  # which fails if another writer has filled the place
            return
        check(target)  # again: the block may have run for hours
        _sync_tree(staging)
        if overwrite and _exchange_in_one_step(staging, target):
            return
        os.rename(target, aside)
        try:
            check(aside)  # now that no other writer can reach it
            os.rename(staging, target)
        except BaseException:
            with suppress(OSError):
                _retrying(lambda: os.rename(aside, target))
            raise

    check(target)
    if os.path.ismount(target) or target == os.getcwd():
        raise OSError(errno.EBUSY, "this folder is in use, so it cannot be replaced; name a folder inside it", path)
    with _removing_on_error(staging, lambda folder: shutil.rmtree(folder, ignore_errors=True)):
        with _blaming(path):
            old = _status_to_keep(target)
            os.makedirs(staging)
            _pass_on(old, staging)  # first, because new files can take their group from their folder
            yield staging
        _publish_or_keep(publish, path, staging, aside)
    with suppress(OSError):
        os.rename(staging, aside)  # after an exchange, the old folder has the name that the new one had
    for old_folder in filter(os.path.isdir, (staging, aside)):
        _clear_out(old_folder, path, is_ours)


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


def unpublished(error: OSError, place: str, spare: str, advice: str) -> OSError:
    """The error for finished output that did not get its name. `kept_by` tells it from others."""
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
    for pause in _PAUSES:
        try:
            return step()
        except OSError as error:
            if error.errno not in _PASSING:
                raise
        time.sleep(pause)
    return step()


def _publish_or_keep(publish: Callable[[], None], path: str, spare: str, aside: str = "") -> None:
    try:
        with _blaming(path):
            _retrying(publish)
    except OSError as error:
        if error.errno is None or not os.path.exists(spare):  # a refusal of our own, or nothing is left to keep
            raise
        advice = "Close any program that uses either, and rename it"
        if os.path.exists(aside):
            advice += f". The old folder is now {aside}"
        raise unpublished(error, path, spare, advice) from error


@contextmanager
def _removing_on_error(spare: str, remove: Callable[[str], None]) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if kept_by(error) != redacted(spare):
            with suppress(OSError):
                remove(spare)
        raise


@contextmanager
def _blaming(path: str) -> Iterator[None]:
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
        with suppress(OSError):  # Windows cannot open a folder
            descriptor = os.open(parent, os.O_RDONLY)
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
