"""What writers are given, and the files that appear together once all of them are whole."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.releases import ReleaseName
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._io import remote
from dl4j_dataset._io.places import CreateFile, Outputs, exists, holds, is_folder, writing, writing_folder
from dl4j_dataset._io.writer import Writer
from dl4j_dataset._store.spool import Spool
from dl4j_dataset.errors import OptionError

ReadBack: TypeAlias = dict[str, Any]  # keywords of `convert`


class Files(Outputs):
    """Nothing has its name before the block ends, and nothing gets it after an error. Inputs are never replaced."""

    def __init__(self, inputs: Sequence[str], force: bool) -> None:
        super().__init__()
        self.inputs = inputs
        self.force = force
        self._writers: list[Writer] = []
        self._stale: list[str] = []

    def finish(self) -> None:
        """Give all files their names. A full disk shows before the first one has it."""
        for writer in self._writers:
            writer.stream.flush()
        self.close()
        for path in self._stale:
            if remote.is_url(path):
                system, inner = remote.locate(path)
                with remote.blaming(path):
                    system.rm_file(inner)
            else:
                os.unlink(path)

    def file(self, path: str, *, is_stale: bool = False) -> Writer:
        """`is_stale` says that a file which is there is ours, and of no more use."""
        self._claim(path, is_stale)
        self._writers.append(self.add(writing(path, overwrite=self.force or is_stale)))
        return self._writers[-1]

    def folder(self, path: str, is_ours: Callable[[str], object]) -> CreateFile:
        self._spare_inputs(path)
        if exists(path) and not is_folder(path):
            raise FileExistsError(f"{path} is a file, and the output is a folder. Move it away, or choose another name")
        return self.add(writing_folder(path, is_ours, self.force))

    def retire(self, path: str) -> None:
        """A file of an earlier run that would be taken for a part of this one."""
        self._claim(path)
        self._stale.append(path)

    def _claim(self, path: str, is_stale: bool = False) -> None:
        self._spare_inputs(path)
        if is_folder(path):
            raise OptionError(
                f"{path} is a folder. To fill it with batches pass {option('batch_size')}; else name a file"
            )
        if not (self.force or is_stale) and exists(path):
            raise FileExistsError(f"{path} exists. To replace it, pass {option('force', True)}")

    def _spare_inputs(self, path: str) -> None:
        for source in self.inputs:
            if holds(path, source):
                raise OptionError(f"writing {path} would replace the input {source}. Choose another name")
            if holds(source, path):
                raise OptionError(
                    f"{path} lies inside the input {source}, where DL4J would take it for a batch, and "
                    "convert for more input"
                )


@dataclass(frozen=True)
class Output:
    format: str
    release: ReleaseName
    layout: Layout
    feature_names: Sequence[str]
    target_names: Sequence[str]
    files: Files
    spool: Spool
    batch_size: int | None = None
    padded: bool = False  # as in Examples
    show: Callable[[float], None] = lambda examples: None  # for a writer that is handed saved data whole
