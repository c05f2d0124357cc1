"""How the files of many tasks reach one folder exactly once.

Every attempt at a task writes into a folder of its own, beside the one that DL4J reads. Spark then reports one attempt
for each partition, and only the files of those are moved in. An attempt that failed, or still runs, is never seen.
"""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from dl4j_dataset._base.wording import counted
from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.releases import Release
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers import DataSet
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._io import atomic, locks, remote, remote_writes
from dl4j_dataset._io.outputs import Outputs
from dl4j_dataset._io.places import exists
from dl4j_dataset._io.writer import Writer
from dl4j_dataset._prepare.recipe_places import fingerprint
from dl4j_dataset._store import lazy
from dl4j_dataset._store.batches import write_batches
from dl4j_dataset._store.listing import batch_name, is_batch_name
from dl4j_dataset._store.template import Template
from dl4j_dataset.errors import DataError, warn

_STAGING_TAIL = len("0123456789ab.partial")


class Staged(NamedTuple):
    attempt: str
    files: int
    example: Record[Array] | None  # zeros, in the shapes of the batches


class _Append(NamedTuple):
    """What it takes to undo an append."""

    first: int  # the number of its first batch
    stop: int
    fingerprint: str  # of its first batch
    staging: str  # the end of its hidden folder's name, which tells it from those of other jobs

    @property
    def note(self) -> str:
        return " ".join(map(str, (locks.APPENDING, *self)))

    @staticmethod
    def of(note: str) -> _Append | None:
        found = re.fullmatch(rf"{locks.APPENDING} ([0-9]{{1,9}}) ([0-9]{{1,9}}) (\S+) ([0-9a-f]{{12}}\.partial)", note)
        return _Append(int(found[1]), int(found[2]), found[3], found[4]) if found else None


class Job:
    """One write of a DataFrame. It is made on the driver, and a copy goes to each executor."""

    def __init__(self, folder: str, overwrite: bool, layout: Layout) -> None:
        address = remote.address_of(folder)
        self._is_remote = remote.is_url(address)
        self._folder = address.rstrip("/") if self._is_remote else os.path.realpath(address)
        self._staging = remote_writes.spare_url(self._folder) if self._is_remote else atomic.spare_name(self._folder)
        self._overwrite = overwrite
        self._layout: Layout = layout
        self._lock = locks.path_of(self._folder, is_folder=True)
        self._old_names()  # so that a folder that would be refused is, before the work

    def stage(self, batches: Iterable[DataSet], release: Release) -> Staged:
        """Runs on an executor."""
        attempt, template = os.urandom(8).hex(), Template(self._layout)
        folder = f"{self._staging}/{attempt}"

        def checked() -> Iterator[DataSet]:
            for index, batch in enumerate(batches):
                template.include(batch._record, f"batch {index} of the partition")
                yield batch

        @contextmanager
        def create(name: str) -> Iterator[Writer]:
            path = f"{folder}/{name}"
            with remote_writes.upload(path) if self._is_remote else open(path, "xb") as stream:
                yield Writer(stream, path)

        if not self._is_remote:
            os.makedirs(folder)  # only now: once an aborted job has removed it, this attempt stops
        try:
            files = write_batches(checked(), create, release)
        except BaseException:
            self._remove(folder)
            raise
        return Staged(attempt, files, template.example if files else None)

    def publish(self, parts: list[Staged]) -> None:
        names = [f"{part.attempt}/{batch_name(index)}" for part in parts for index in range(part.files)]
        if not names and self._overwrite:
            raise DataError(f"there are no rows to save, so {self._folder} is left as it was")
        if not set(names) <= set(self._names_in(self._staging)):
            raise FileNotFoundError(
                f"the driver cannot see what the executors wrote beside {self._folder}. Write to storage that all "
                "machines share, such as s3://, hdfs:// or a mounted folder"
            )
        files = [remote.joined(self._staging, name) for name in names]
        if self._overwrite:
            self._check_alike(parts, has_old=False)
            self._replace(files)
        elif files:
            self._append(files, parts)
        self.clean_up()

    def clean_up(self) -> None:
        self._remove(self._staging)

    def _replace(self, files: list[str]) -> None:
        with Outputs(overwrite=True) as outputs:
            fresh = outputs.folder(self._folder, is_batch_name)
            for index, file in enumerate(files):
                fresh.adopt(file, batch_name(index))
            outputs.finish()

    def _append(self, files: list[str], parts: list[Staged]) -> None:
        """While the files arrive, the folder's lock says where they start. The next append can so undo a killed one."""
        with locks.holding(self._lock, locks.APPENDING) as lock:
            if killed := self._unfinished_append(lock.left):
                self._undo(killed, lock)
            first = len(self._old_names(is_locked=True))
            self._check_alike(parts, has_old=first > 0)
            own = _Append(first, first + len(files), fingerprint(files[0]), self._staging[-_STAGING_TAIL:])
            try:
                lock.write(own.note)
                self._move_in(files, first)
            except BaseException:
                lock.write(own.note)  # which raises if another job has taken the lock, and with it these names
                self._take_out(own)
                lock.write("")
                raise
            lock.write("")

    def _undo(self, killed: _Append, lock: locks.Lock) -> None:
        lock.write(killed.note)
        batches = counted(self._take_out(killed), "batch", "batches")
        self._remove(self._staging[:-_STAGING_TAIL] + killed.staging)
        lock.write("")
        warn(f"took {batches} out of {self._folder}, which an append that did not finish had added")

    def _move_in(self, files: list[str], first: int) -> None:
        """In rising order as far as possible, so that DL4J can read the folder meanwhile."""
        moves = [(file, self._batch(number)) for number, file in enumerate(files, first)]
        if self._is_remote:
            system, _ = remote.locate(self._folder)
            paths = [(remote.locate(source)[1], remote.locate(target)[1]) for source, target in moves]
            for some in (paths[:1], paths[1:]):
                remote_writes.Moves(system, self._folder).make(some)
            return
        os.makedirs(self._folder, exist_ok=True)
        for source, target in moves:
            if not atomic.move_if_free(source, target):
                raise FileExistsError(f"another program has written {target} meanwhile. Append again")
        atomic.sync_names(self._folder)

    def _unfinished_append(self, note: str) -> _Append | None:
        """The append that left this note, or is still running. Any other change that did not finish is refused."""
        if note in ("", locks.APPENDING):  # without details, it had not begun
            return None
        append = _Append.of(note)
        if append is None:
            raise DataError(
                f"cannot append to {self._folder}: a run is replacing it, or was stopped while it did, and left "
                f"{self._lock}. Wait for that run, or write the folder again in the mode overwrite"
            )
        first = self._batch(append.first)
        if exists(first) and fingerprint(first) != append.fingerprint:
            raise DataError(
                f"cannot append to {self._folder}: an earlier append did not finish, and the batches have been changed "
                f"since. If they are as they should be, delete {self._lock}"
            )
        return append

    def _take_out(self, append: _Append) -> int:
        """Delete an append's batches, and return their number. The first goes last, as it shows whose they are."""
        present = set(self._names_in(self._folder))
        numbers = [number for number in range(append.first, append.stop) if batch_name(number) in present]
        if self._is_remote:
            system, folder = remote.locate(self._folder)
            paths = [f"{folder}/{batch_name(number)}" for number in numbers]
            with remote.blaming(self._folder):
                for some in (paths[1:], paths[:1]):
                    remote.map_requests(system.rm_file, some)
        else:
            for number in reversed(numbers):
                os.unlink(self._batch(number))
            if append.first == 0:
                with suppress(OSError):
                    os.rmdir(self._folder)
        return len(numbers)

    def _batch(self, number: int) -> str:
        return remote.joined(self._folder, batch_name(number))

    def _old_names(self, *, is_locked: bool = False) -> list[str]:
        names = atomic.check_replaceable(self._folder, self._names_in(self._folder), is_batch_name, overwrite=True)
        if self._overwrite:
            return names
        unfinished = None if is_locked else self._unfinished_append(locks.note_in(self._lock))
        expected = {batch_name(number) for number in range(unfinished.first if unfinished else len(names))}
        if names and (missing := expected - set(names)):
            raise DataError(f"cannot append to {self._folder}: it has no {min(missing)}, so DL4J could not read it")
        return names

    def _check_alike(self, parts: list[Staged], *, has_old: bool) -> None:
        template = Template(self._layout)
        if has_old:
            template.include(lazy.open(self._batch(0))._template.example, self._batch(0))
        for index, part in enumerate(parts):
            if part.example is not None:
                template.include(part.example, f"partition {index}")

    def _names_in(self, folder: str) -> list[str]:
        return remote_writes.names_in(folder) if self._is_remote else atomic.files_in(folder)

    def _remove(self, folder: str) -> None:
        if self._is_remote:
            remote_writes.remove_folder(*remote.locate(folder))
        else:
            shutil.rmtree(folder, ignore_errors=True)
