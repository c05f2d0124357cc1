"""What writers are given, and the files that appear together once all of them are whole."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.releases import ReleaseName
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.lengths import Padding
from dl4j_dataset._io.outputs import NewFolder, Outputs
from dl4j_dataset._io.places import exists, holds, is_folder, is_same_place
from dl4j_dataset._io.writer import Writer
from dl4j_dataset._store.parts import require_finished
from dl4j_dataset._store.spool import Spool
from dl4j_dataset.errors import OptionError

ReadBack: TypeAlias = dict[str, Any]  # keywords of `convert`


class Files(Outputs):
    """The outputs of a command. Inputs are never replaced, and anything else only with `force`."""

    def __init__(self, inputs: Sequence[str], force: bool) -> None:
        super().__init__(force)
        require_finished(inputs)
        self.inputs = inputs
        self.force = force

    def file(self, path: str, *, is_alone: bool = False) -> Writer:
        self.claim(path)
        return super().file(path, is_alone=is_alone)

    def folder(self, path: str, is_ours: Callable[[str], object]) -> NewFolder:
        self._spare_inputs(path)
        if exists(path) and not is_folder(path):
            raise FileExistsError(f"{path} is a file, and the output is a folder. Move it away, or choose another name")
        return super().folder(path, is_ours)

    def retire(self, path: str, *, is_companion: bool = False) -> None:
        self.claim(path)
        super().retire(path, is_companion=is_companion)

    def claim(self, path: str) -> None:
        """Refuse a name that this run may not give to a file."""
        self._spare_inputs(path)
        if is_folder(path):
            raise OptionError(
                f"{path} is a folder. To fill it with batches pass {option('batch_size')}; else name a file"
            )
        if not self.force and exists(path):
            raise FileExistsError(f"{path} exists. To replace it, pass {option('force', True)}")

    def is_input(self, path: str) -> bool:
        return any(is_same_place(path, source) for source in self.inputs)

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
    padding: Padding | None = None  # in which a writer of batches counts theirs
    show: Callable[[float], None] = lambda examples: None  # for a writer that is handed saved data whole
