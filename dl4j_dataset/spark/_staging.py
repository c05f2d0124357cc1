"""How the files of many tasks reach one folder exactly once.

Every attempt at a task writes into a folder of its own, beside the one that DL4J reads. Spark then reports one attempt
for each partition, and only the files of those are moved in. An attempt that failed, or still runs, is never seen.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.releases import Release
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers import DataSet
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._io import atomic, remote, remote_writes
from dl4j_dataset._io.outputs import Outputs
from dl4j_dataset._io.writer import Writer
from dl4j_dataset._store import lazy
from dl4j_dataset._store.batches import write_batches
from dl4j_dataset._store.listing import batch_name, is_batch_name
from dl4j_dataset._store.template import Template
from dl4j_dataset.errors import DataError


class Staged(NamedTuple):
    attempt: str
    files: int
    example: Record[Array] | None  # zeros, in the shapes of the batches


class Job:
    def __init__(self, folder: str, overwrite: bool, layout: Layout) -> None:
        address = remote.address_of(folder)
        self._is_remote = remote.is_url(address)
        self._folder = address.rstrip("/") if self._is_remote else os.path.realpath(address)
        self._staging = remote_writes.spare_url(self._folder) if self._is_remote else atomic.spare_name(self._folder)
        self._overwrite = overwrite
        self._layout: Layout = layout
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
        old = self._old_names()
        self._check_alike(parts, [] if self._overwrite else old)
        names = [f"{part.attempt}/{batch_name(index)}" for part in parts for index in range(part.files)]
        if not names and self._overwrite:
            raise DataError(f"there are no rows to save, so {self._folder} is left as it was")
        if not set(names) <= set(self._names_in(self._staging)):
            raise FileNotFoundError(
                f"the driver cannot see what the executors wrote beside {self._folder}. Write to storage that all "
                "machines share, such as s3://, hdfs:// or a mounted folder"
            )
        if self._overwrite or (names and not old):
            with Outputs(self._overwrite) as outputs:
                fresh = outputs.folder(self._folder, is_batch_name)
                for index, name in enumerate(names):
                    fresh.adopt(remote.joined(self._staging, name), batch_name(index))
                outputs.finish()
        elif self._is_remote:
            self._publish_remote(names, old)
        else:
            _append([os.path.join(self._staging, name) for name in names], self._folder, len(old))
        self.clean_up()

    def clean_up(self) -> None:
        self._remove(self._staging)

    def _publish_remote(self, names: list[str], old: list[str]) -> None:
        (system, folder), (_, staging) = remote.locate(self._folder), remote.locate(self._staging)
        moves = remote_writes.Moves(system, self._folder)
        try:
            moves.make([(f"{staging}/{name}", f"{folder}/{batch_name(at)}") for at, name in enumerate(names, len(old))])
        except BaseException:
            moves.take_back()
            raise

    def _old_names(self) -> list[str]:
        names = self._names_in(self._folder)
        names = atomic.check_replaceable(self._folder, names, is_batch_name, overwrite=True)
        if not self._overwrite and (missing := {batch_name(index) for index in range(len(names))} - set(names)):
            raise DataError(f"cannot append to {self._folder}: it has no {min(missing)}, so DL4J could not read it")
        return names

    def _check_alike(self, parts: list[Staged], old: list[str]) -> None:
        template = Template(self._layout)
        if old:
            first = f"{self._folder}/{batch_name(0)}"
            template.include(lazy.open(first)._template.example, first)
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


def _append(files: list[str], folder: str, number: int) -> None:
    """In rising order, so that the folder is one that DL4J can read at every moment. A failure takes them out again."""
    added: list[str] = []
    try:
        for file in files:
            while not atomic.move_if_free(file, target := os.path.join(folder, batch_name(number))):
                number += 1  # another job appends too
            added.append(target)
            number += 1
    except BaseException:
        for target in reversed(added):
            with suppress(OSError):
                os.unlink(target)
        raise
