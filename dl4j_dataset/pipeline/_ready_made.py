"""Datasets over arrays, lists and MNIST's files."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, cast

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._containers.arrays import refuse_masked
from dl4j_dataset._idx import read_idx
from dl4j_dataset._redaction import redacted
from dl4j_dataset.pipeline import _conventions
from dl4j_dataset.pipeline._chunks import Array
from dl4j_dataset.pipeline._generator_dataset import SourceDataset
from dl4j_dataset.pipeline._left_out import refusing_left_out
from dl4j_dataset.pipeline._nodes.sampled import Sampled
from dl4j_dataset.pipeline._nodes.tables import Arrays, GetItems, Items, LabelledArrays, TableNode
from dl4j_dataset.pipeline._rows import Unusable, holds_mapping
from dl4j_dataset.pipeline._samplers import Sampler, SequentialSampler, choose_sampler
from dl4j_dataset.pipeline._workers.job import Workers


class NumpySlicesDataset(SourceDataset):
    """Rows along the first axis of data in memory, shuffled unless `shuffle=False`.

    An array or a list is one column, a tuple one for each item, and a dict one for each key. A list may be ragged.
    """

    def __init__(
        self,
        data: Any,
        column_names: str | list[str] | None = None,
        num_samples: int | None = None,
        num_parallel_workers: int | None = 1,
        shuffle: bool | None = None,
        sampler: Sampler | Iterable[int] | None = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
    ) -> None:
        is_array = hasattr(data, "__array__") and not hasattr(data, "columns")  # a frame could be one column or many
        if not (is_array or isinstance(data, (list, tuple, Mapping))):
            raise checks.wrong_type("data", "an array, a list, a tuple or a dict", data)
        given = data.values() if isinstance(data, Mapping) else data if isinstance(data, tuple) else [data]
        columns = [_column(each) for each in given]
        lengths = [len(column) for column in columns]
        if not any(lengths) or len(set(lengths)) > 1:
            raise ValueError(f"the columns must have one length, above 0, and have {lengths}")
        if column_names is None:
            column_names = list(data) if isinstance(data, Mapping) else [f"column_{i}" for i in range(len(columns))]
        names = _conventions.names("column_names", column_names)
        if len(names) != len(columns):
            raise ValueError(f"there are {len(names)} column_names for {len(columns)} column(s)")
        Workers.parse(num_parallel_workers)
        super().__init__(
            Sampled(_in_memory(columns, names), choose_sampler(sampler, shuffle, num_samples, num_shards, shard_id))
        )


def _column(data: Any) -> Any:
    """An array where the rows are alike, and otherwise a list."""
    for part in data if isinstance(data, (list, tuple)) else [data]:
        refuse_masked(part, "a column, or a row of one,")
    if isinstance(data, (list, tuple)):
        try:
            array = np.array(data)
        except ValueError:
            return list(data)
        return array if array.dtype.kind in "biuf" and not holds_mapping(data, array.ndim) else list(data)
    array = np.asarray(data)
    if not array.ndim or isinstance(data, Mapping):
        raise checks.wrong_type("each column", "an array or a list", data)
    return list(array) if array.dtype == object else array


def _in_memory(columns: list[Any], names: list[str]) -> TableNode:
    if all(isinstance(column, np.ndarray) for column in columns):
        return Arrays(lambda: columns, names)
    rows = list(zip(*columns, strict=True))
    return Items(rows, GetItems(rows, names), names, None, Workers())


class PaddedDataset(SourceDataset):
    """A few rows given as dicts, in order, as for evening out a concatenation."""

    def __init__(self, padded_samples: Sequence[Mapping[str, Any]]) -> None:
        samples = _conventions.a_list("padded_samples", padded_samples)
        if not all(isinstance(sample, Mapping) for sample in samples):
            raise TypeError("padded_samples must be a list of dicts")
        names = _conventions.names("the keys of padded_samples", list(samples[0]))
        if any(sample.keys() != samples[0].keys() for sample in samples):
            raise ValueError(f"each of padded_samples must have the keys {names}")
        columns = [[sample[name] for sample in samples] for name in names]
        super().__init__(Sampled(_in_memory(columns, names), SequentialSampler()))


class MnistDataset(SourceDataset):
    """The columns `image`, uint8 (28, 28, 1), and `label`, uint32, from a folder of MNIST's files, gzipped or not.

    `usage` is "train", "test", or by default "all", in which the test rows come first. Rows are shuffled unless
    `shuffle=False`.
    """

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
        folder, usage = folder_of(dataset_dir), usage_of(usage)
        Workers.parse(num_parallel_workers)
        chosen = sampler_of_files(sampler, shuffle, num_samples, num_shards, shard_id)
        load = functools.partial(_read_mnist, folder, _PREFIXES[usage])
        super().__init__(Sampled(LabelledArrays(load, ["image", "label"]), chosen), os.fspath(dataset_dir), usage=usage)


def folder_of(dataset_dir: object) -> Path:
    if not isinstance(dataset_dir, (str, os.PathLike)):
        raise checks.wrong_type("dataset_dir", "a path", dataset_dir)
    if not Path(dataset_dir).is_dir():
        raise ValueError(f"{redacted(os.fspath(dataset_dir))} is not a folder")
    return Path(dataset_dir).absolute()


def usage_of(usage: object) -> Usage:
    return "all" if usage is None else cast("Usage", checks.choice("usage", usage, *_PREFIXES))


def sampler_of_files(
    sampler: object, shuffle: bool | None, num_samples: int | None, num_shards: int | None, shard_id: int | None
) -> Sampler:
    try:
        return choose_sampler(sampler, shuffle, num_samples, num_shards, shard_id)
    except ValueError as error:
        raise _BadOrder(str(error)) from None


class _BadOrder(ValueError, RuntimeError):
    """Arguments that are a ValueError for GeneratorDataset, and a RuntimeError for MindSpore's datasets of files."""


Usage = Literal["train", "test", "all"]
_PREFIXES = {"train": "train", "test": "t10k", "all": ""}


def _read_mnist(folder: Path, prefix: str) -> list[Array]:
    image_files, label_files = _files(folder, f"{prefix}-images", 3), _files(folder, f"{prefix}-labels", 1)
    if not image_files:
        raise Unusable(f"{folder} holds no file like {prefix or 'train'}-images-idx3-ubyte")
    images, labels = [], []
    for key, image_file in sorted(image_files.items()):
        if key not in label_files:
            raise Unusable(f"{image_file} has no file of labels like {key}-labels-idx1-ubyte beside it")
        images.append(read_idx(image_file))
        labels.append(read_idx(label_files[key]))
        if images[-1].shape[1:] != (28, 28) or images[-1].dtype != np.uint8:
            raise Unusable(f"{image_file} holds {images[-1].dtype} {images[-1].shape}, not bytes of 28 by 28")
        if labels[-1].shape != (len(images[-1]),) or labels[-1].dtype != np.uint8:
            found = f"{labels[-1].dtype} {labels[-1].shape}"
            raise Unusable(f"{label_files[key]} holds {found}, not a byte for each of {len(images[-1])} images")
    return [np.concatenate(images)[..., None], np.concatenate(labels).astype(np.uint32)]


def _files(folder: Path, marker: str, rank: int) -> dict[str, Path]:
    """By what their names have before "-images" or "-labels". Of a file and its .gz, the shorter name counts."""
    found: dict[str, Path] = {}
    for path in sorted(folder.iterdir(), key=lambda path: (len(path.name), path.name)):
        if marker in path.name and f"idx{rank}-ubyte" in path.name and not path.name.startswith(".") and path.is_file():
            found.setdefault(re.split("-images|-labels", path.name)[0], path)
    return found
