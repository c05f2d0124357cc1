"""Which files of a folder are sequences, and where their labels are.

In DataVec's layout, features/0.csv has its labels in labels/0.csv, or input_0.csv in label_0.csv. Java reads classes
only as ids, so their names lie in label_names.csv. Any metadata lies in metadata.csv. Any other folders are classes.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dl4j_dataset._base.wording import listed, option
from dl4j_dataset._sources.folders.file_names import number_in, splits_among
from dl4j_dataset.errors import DataError

_LABELS = re.compile(r"(?i).*(label|target|output).*|y[\W_]*")
_FEATURES = re.compile(r"(?i).*(feature|input|data|sequence|series|signal).*|x[\W_]*")
_EXTENSION = re.compile(r"(?i)\.[a-z]+(\.gz)?$")


class Layout(NamedTuple):
    inputs: dict[str, str]  # paths by the name of each sequence
    outputs: Mapping[str, str] = {}  # by the same names, in the same order
    lists: Mapping[str, str] = {}
    classes: Sequence[str] = ()


def layout_of(folder: str, files: Mapping[str, str], *, hold_labels: bool = False) -> Layout:
    """Files that `hold_labels` in a column are not paired by the starts of their names."""
    tables: dict[str, str] = {}
    for name, path in files.items():
        if tables.setdefault(stem := _EXTENSION.sub("", name), path) != path:
            raise DataError(f"{tables[stem]} and {path} name the same sequence. Remove one")
    folders = list(dict.fromkeys(name.partition("/")[0] for name in tables if "/" in name))
    if not folders:
        return (None if hold_labels else _by_prefix(tables)) or Layout(tables)
    lists: dict[str, str] = {key: tables[key] for key in ("label_names", "metadata") if key in tables}
    sides = _sides(folders)
    inputs, outputs = (_below(side, tables) for side in sides)
    if inputs and not any("/" in name for name in inputs):
        return Layout(inputs, _paired(inputs, outputs, sides) if outputs else {}, lists)
    if splits := splits_among(folders):
        part = next(name for name in folders if splits[0] in name.lower())
        raise DataError(f"it holds {listed(splits)} data. Name one part, such as {folder}/{part}", place=folder)
    sequences = {name: path for name, path in tables.items() if "/" in name}
    if any(name.count("/") > 1 for name in sequences) or 2 * len(sequences) <= len(tables):
        raise DataError(
            f"{folder} holds CSV files such as {next(iter(sequences.values()))}. Name a folder that has one for each "
            "sequence: directly, in the folders features and labels, or in a folder for each class. "
            f"If they are parts of one table, pass {option('rows', True)}"
        )
    return Layout(sequences, classes=[name.partition("/")[0] for name in sequences])


def _sides(groups: list[str]) -> tuple[str, str]:
    """The folders, or the starts of names, that hold the features and the labels."""
    lowered = {name.lower(): name for name in groups}
    labels = [name for name in groups if _LABELS.fullmatch(name)]
    others = [name for name in groups if name not in labels]
    if "features" not in lowered and len(labels) == len(others) == 1 and _FEATURES.fullmatch(others[0]):
        return others[0], labels[0]
    usual = labels[0] if len(labels) == 1 else "labels"
    return lowered.get("features", "features"), lowered.get("labels", usual)


def _below(folder: str, tables: Mapping[str, str]) -> dict[str, str]:
    return {name[len(folder) + 1 :]: path for name, path in tables.items() if name.startswith(f"{folder}/")}


def _by_prefix(tables: Mapping[str, str]) -> Layout | None:
    groups: dict[str, dict[str, str]] = {}
    for name, path in tables.items():
        groups.setdefault(re.sub(r"[0-9]+(?=[^0-9]*$)", "", name), {})[name] = path
    labels = [group for group in groups if _LABELS.fullmatch(group)]
    if len(groups) != 2 or len(labels) != 1:
        return None
    (features,) = groups.keys() - {*labels}
    inputs, outputs = groups[features], groups[labels[0]]
    if not {*map(number_in, inputs)} & {*map(number_in, outputs)}:
        return None
    if not _FEATURES.fullmatch(features) and not re.search("(?i)label", labels[0]):
        return None  # such as target_1 beside decoy_1, which are two kinds of sequence
    return Layout(inputs, _paired(inputs, outputs, (f"the files {features}N", f"the files {labels[0]}N")))


def _paired(inputs: Mapping[str, str], outputs: Mapping[str, str], sides: tuple[str, str]) -> dict[str, str]:
    """By their names or, where no name is on both sides, by the number in them."""
    ours, theirs, what = {name: name for name in inputs}, dict(outputs), "name"
    if not inputs.keys() & outputs.keys():
        numbers = {number_in(name): name for name in inputs}, {number_in(name): path for name, path in outputs.items()}
        if list(map(len, numbers)) == [len(inputs), len(outputs)]:
            (ours, theirs), what = numbers, "number"
    for key in sorted(ours.keys() ^ theirs.keys()):
        path, other = (inputs[ours[key]], sides[1]) if key in ours else (theirs[key], sides[0])
        raise DataError(f"{path} has no file of the same {what} in {other}. Add one, or remove this one")
    return {name: theirs[key] for key, name in ours.items()}
