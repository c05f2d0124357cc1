"""The binary files of CIFAR-10 and CIFAR-100.

A record is a label, which in CIFAR-100 follows a coarse label, and then 32 rows of 32 bytes of red, of green and of
blue. There is no header.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dl4j_dataset._base.wording import listed
from dl4j_dataset._codec.types import Array
from dl4j_dataset._io.places import Place, open_binary
from dl4j_dataset._io.remote import is_url
from dl4j_dataset._io.stored import files_at
from dl4j_dataset._store.listing import in_natural_order, is_clutter
from dl4j_dataset.errors import FormatError

_PIXELS = 3 * 32 * 32
_CLASSES = {10: (10,), 100: (20, 100)}  # of each label of a record
_BLOCK = 1000  # records
_FILES = {
    10: {"train": r"data_batch_[0-9]+", "test": r"test_batch"},
    100: {"train": r"train", "test": r"test"},
}
_NAME_FILES = {10: "batches.meta.txt", 100: "fine_label_names.txt", 20: "coarse_label_names.txt"}
_LONGEST_NAME_FILE = 1 << 16
_is_pickle = re.compile(rb"\x80[\x02-\x05]|\(d[p.]|}q").match


class Cifar(NamedTuple):
    pixels: Array  # uint8 [examples, 32, 32, 3], RGB
    labels: Array  # uint8 [examples]; of CIFAR-100, the fine ones
    coarse_labels: Array | None  # of CIFAR-100


def is_cifar_name(name: str, classes: int, usage: str = "all") -> bool:
    """Whether a file has a name that CIFAR-10 or CIFAR-100 gives its binary files of "train", "test" or "all"."""
    return _is_named(name, classes, usage, r"\.bin")


def cifar_files(folder: str, classes: int, usage: str = "all") -> list[str]:
    """The paths of the binary files directly in a folder, in natural order."""
    files = [file for file in in_natural_order(files_at(folder, is_clutter)) if "/" not in file.name]
    if found := [file for file in files if is_cifar_name(file.name, classes, usage)]:
        return [file.path if is_url(file.path) else os.path.join(folder, file.name) for file in found]
    if pickled := [file.name for file in files if _is_named(file.name, classes, usage, "")]:
        raise _pickled(f"it holds {listed(pickled)}, of", folder)
    example = {10: "data_batch_1.bin", 100: "train.bin"}, {10: "test_batch.bin", 100: "test.bin"}
    raise FormatError(f"it holds no file of CIFAR-{classes} like {example[usage == 'test'][classes]}", place=folder)


def cifar_names(folder: str, classes: int) -> list[str] | None:
    """The names of the 10, the 100 or the 20 coarse classes, if the folder has its file of them."""
    path = f"{folder.rstrip('/')}/{_NAME_FILES[classes]}"
    try:
        with open_binary(path) as stream:
            names = stream.read(_LONGEST_NAME_FILE).decode(errors="replace").strip().splitlines()
    except FileNotFoundError:
        return None
    if not len(names) == len(set(names)) == classes:
        raise FormatError(f"it must have {classes} different lines. Replace it, or remove it", place=path)
    return [name.strip() for name in names]


def read_cifar(path: Place, classes: int) -> Iterator[Cifar]:
    """The records of a file of CIFAR-10 or CIFAR-100, a thousand at a time."""
    name, limits = os.fspath(path), _CLASSES[classes]
    length, count = len(limits) + _PIXELS, 0
    with open_binary(path) as stream:
        while data := stream.read(_BLOCK * length):
            if not count and _is_pickle(data):
                raise _pickled("this is", name)
            fix = f"It is damaged, or no binary file of CIFAR-{classes}: download it again"
            if len(data) % length:
                size = count * length + len(data)
                raise FormatError(f"its {size:,} bytes are no whole number of records of {length:,}. {fix}", place=name)
            records = np.frombuffer(data, np.uint8).reshape(-1, length)
            labels = records[:, : len(limits)].copy()
            for record, column in np.argwhere(labels >= limits)[:1]:
                problem = f"the label {labels[record, column]} is not below {limits[column]}. {fix}"
                raise FormatError(problem, place=f"{name}, record {count + record + 1:,}")
            pixels = records[:, len(limits) :].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)
            yield Cifar(pixels, labels[:, -1], labels[:, 0] if classes == 100 else None)
            count += len(records)
    if not count:
        raise FormatError("the file is empty. Download it again", place=name)


def _is_named(name: str, classes: int, usage: str, ending: str) -> bool:
    patterns = [pattern for part, pattern in _FILES[classes].items() if usage in (part, "all")]
    return any(re.fullmatch(pattern + ending, name) for pattern in patterns)


def _pickled(subject: str, place: str) -> FormatError:
    return FormatError(
        f"{subject} CIFAR's Python version, which is pickled, and reading a pickle can run any code. Download the "
        "binary version, cifar-10-binary.tar.gz or cifar-100-binary.tar.gz, and unpack it",
        place=place,
    )
