"""Datasets over folders of images and CIFAR's files."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._base.wording import counted, listed
from dl4j_dataset.errors import DataError, warn
from dl4j_dataset.pipeline import _conventions
from dl4j_dataset.pipeline._chunks import Array, Chunk, Indices, as_array
from dl4j_dataset.pipeline._draws import Draws
from dl4j_dataset.pipeline._generator_dataset import SourceDataset
from dl4j_dataset.pipeline._left_out import refusing_left_out
from dl4j_dataset.pipeline._nodes.base import Blocks, Run
from dl4j_dataset.pipeline._nodes.sampled import Sampled
from dl4j_dataset.pipeline._nodes.tables import LabelledArrays, TableNode
from dl4j_dataset.pipeline._ready_made import Usage, folder_of, sampler_of_files, usage_of
from dl4j_dataset.pipeline._rows import Unusable, failure
from dl4j_dataset.pipeline._samplers import Sampler, check_indices
from dl4j_dataset.pipeline._workers.job import Workers
from dl4j_dataset.pipeline._workers.pool import Numbered


class ImageFolderDataset(SourceDataset):
    """The columns `image` and `label`, int32, from a folder with a folder for each class, at any depth inside it.

    `image` holds the bytes of the file, or with `decode` what `vision.Decode` makes of them. Classes are numbered in
    the order of their names' characters, unless `class_indexing` picks and numbers them. `extensions`, such as
    `[".jpg"]`, picks the files. `decrypt` is given a path and returns its bytes. The workers are threads. Rows are
    shuffled unless `shuffle=False`.

    Every file is a row, except hidden ones and those that desktops leave, such as Thumbs.db. With `decode`, an error
    names the file.
    """

    @refusing_left_out
    def __init__(
        self,
        dataset_dir: str | os.PathLike[str],
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Sampler | Iterable[int] | None = None,
        extensions: list[str] | None = None,
        class_indexing: Mapping[str, int] | None = None,
        decode: bool = False,
        num_shards: int | None = None,
        shard_id: int | None = None,
        *,
        decrypt: Callable[[str], bytes] | None = None,
    ) -> None:
        folder = os.fspath(folder_of(dataset_dir))
        endings = [] if extensions is None else _conventions.a_list("extensions", extensions, may_be_empty=True)
        if not all(isinstance(ending, str) for ending in endings):
            raise TypeError(f"extensions must be a list such as ['.jpg'], not {extensions!r:.60}")
        job = _ReadFiles(checks.switch("decode", decode), decrypt and checks.function("decrypt", decrypt))
        workers = Workers.parse(num_parallel_workers)
        chosen = sampler_of_files(sampler, shuffle, num_samples, num_shards, shard_id)
        table = _ImageFiles(functools.partial(_list, folder, tuple(endings), _ids(class_indexing)), job, workers)
        super().__init__(Sampled(table, chosen), os.fspath(dataset_dir), decode=job.decodes, **workers.options())


def _ids(class_indexing: object) -> dict[str, int]:
    given = {} if class_indexing is None else class_indexing
    if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
        raise checks.wrong_type("class_indexing", "a dict from names of folders to ids", class_indexing)
    return {name: checks.integer("each id of class_indexing", given[name], -(2**31), 2**31 - 1) for name in given}


class _Listing(NamedTuple):
    paths: list[str]
    labels: Array
    ids: dict[str, int]


def _list(folder: str, endings: tuple[str, ...], ids: dict[str, int]) -> _Listing:
    from dl4j_dataset._images import EXTENSIONS, list_images
    from dl4j_dataset._store.listing import is_clutter

    # An empty folder is a class too, so that the parts of a data set number theirs alike.
    classes = sorted(entry.name for entry in os.scandir(folder) if entry.is_dir() and not is_clutter(entry.name))
    if absent := [name for name in ids if name not in classes]:
        warn(f"class_indexing names {listed(absent)}, but {folder} has no such folder")
    ids = dict(sorted(ids.items())) or {name: number for number, name in enumerate(classes)}
    paths = {name: path for name, path in list_images(folder, ("",)).paths.items() if name.endswith(endings or "")}
    files = sorted(parts for name in paths if (parts := name.partition("/"))[1] and parts[0] in ids)
    if not files:
        kind = f"that ends in {' or '.join(endings)}" if endings else "at all"
        raise Unusable(f"{folder} has no file {kind} in a class's folder. Name a folder of such folders")
    if loose := [name for name in paths if "/" not in name and name.lower().endswith(EXTENSIONS)]:
        warn(f"left out {counted(len(loose), 'image')} of {folder} that no class's folder holds: {listed(loose)}")
    return _Listing(
        [paths["".join(parts)] for parts in files], np.array([ids[each[0]] for each in files], np.int32), ids
    )


@dataclass(frozen=True)
class _ReadFiles:
    """Its chunk has the paths and the labels."""

    decodes: bool
    decrypt: Callable[[str], bytes] | None

    @property
    def code(self) -> Sequence[object]:
        return [self.decrypt] if self.decrypt else []

    def __call__(self, rows: Indices, chunk: Chunk, draws: Draws) -> Chunk:
        return [[self.image(path) for path in draws.each_row(chunk[0])], chunk[1]]

    def image(self, path: str) -> Array:
        from dl4j_dataset._images import decode_rgb

        try:
            if self.decrypt is None:
                return decode_rgb(path) if self.decodes else np.fromfile(path, np.uint8)
            data = bytes(memoryview(self.decrypt(path)))
            return decode_rgb(data, path) if self.decodes else np.frombuffer(data, np.uint8).copy()
        except DataError as error:
            raise RuntimeError(f"{error}. To read only some kinds of file, pass extensions") from error
        except Exception as error:
            raise failure(f"{path} cannot be read", error) from error


class _ImageFiles(TableNode):
    has_classes = True

    def __init__(self, list_files: Callable[[], _Listing], job: _ReadFiles, workers: Workers) -> None:
        super().__init__(["image", "label"])
        self._list_files, self._job, self._workers = list_files, job, workers

    @functools.cached_property
    def _listing(self) -> _Listing:
        try:
            return self._list_files()
        except (Unusable, OSError) as error:
            raise failure("the source cannot be read", error) from error

    def length(self, run: Run | None = None) -> int:
        return len(self._listing.paths)

    def class_ids(self) -> dict[str, int]:
        return dict(self._listing.ids)

    def label_names(self, column: str) -> Sequence[str] | None:
        """The folders' names, where each id from 0 has one."""
        ids = self._listing.ids
        has_names = column == "label" and sorted(ids.values()) == list(range(len(ids)))
        return sorted(ids, key=ids.__getitem__) if has_names else None

    def classes(self, column: str) -> Array:
        if column != "label":
            raise RuntimeError(f"PKSampler: the classes are in the column 'label', not in {column!r}")
        return self._listing.labels

    def item(self, index: Any) -> Any:
        return self._job.image(self._listing.paths[index]), self._listing.labels[index]

    def read(self, run: Run, blocks: Blocks, size: int) -> Numbered:
        return run.work(self, self._job, self._tasks(blocks), self._workers, size)

    def _tasks(self, blocks: Blocks) -> Numbered:
        paths, labels, _ = self._listing
        for rows, indices in blocks:
            picks = as_array(indices)
            check_indices(picks, len(paths))
            yield indices if rows is None else rows, [[paths[index] for index in picks.tolist()], labels[picks]]


class _CifarDataset(SourceDataset):
    _classes: int

    @refusing_left_out
    def __init__(
        self,
        dataset_dir: str | os.PathLike[str],
        usage: Usage | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | None = None,
        sampler: Sampler | Iterable[int] | None = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
    ) -> None:
        folder, usage = os.fspath(folder_of(dataset_dir)), usage_of(usage)
        Workers.parse(num_parallel_workers)
        chosen = sampler_of_files(sampler, shuffle, num_samples, num_shards, shard_id)
        names = ["image", "label"] if self._classes == 10 else ["image", "coarse_label", "fine_label"]
        table = _CifarArrays(functools.partial(_read_cifar, folder, self._classes, usage), names)
        super().__init__(Sampled(table, chosen), os.fspath(dataset_dir), usage=usage)


class Cifar10Dataset(_CifarDataset):
    """The columns `image`, uint8 (32, 32, 3), and `label`, uint32, from a folder of CIFAR-10's binary files.

    `usage` is "train", "test", or by default "all". Rows are shuffled unless `shuffle=False`.
    """

    _classes = 10


class Cifar100Dataset(_CifarDataset):
    """As `Cifar10Dataset`, with the columns `image`, `coarse_label` and `fine_label`. Test rows come first."""

    _classes = 100


class _CifarArrays(LabelledArrays):
    def classes(self, column: str) -> Array:
        """CIFAR-100 has no column `label`, PKSampler's default, for which MindSpore takes the coarse one."""
        return super().classes(self.names()[1] if column == "label" else column)


def _read_cifar(folder: str, classes: int, usage: str) -> list[Array]:
    from dl4j_dataset._images import cifar_files, read_cifar

    blocks = [block for path in cifar_files(folder, classes, usage) for block in read_cifar(path, classes)]
    pixels = np.empty((sum(len(block.labels) for block in blocks), 32, 32, 3), np.uint8)
    np.concatenate([block.pixels for block in blocks], out=pixels)
    coarse = [block.coarse_labels for block in blocks if block.coarse_labels is not None]
    labels = [coarse, [block.labels for block in blocks]]
    return [pixels, *(np.concatenate(column).astype(np.uint32) for column in labels if column)]
