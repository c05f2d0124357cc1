"""What the names of files tell: which belong together, and whether they are training and test data."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

_SPLIT = re.compile(r"(?<![a-z=])(train(?:ing)?|test(?:ing)?|val(?:id|idation)?|dev)(?![a-z])")


def number_in(name: str) -> str:
    """The last number in a name without its folders and extension, or the name itself if it has none."""
    numbers = re.findall(r"[0-9]+", name.rpartition("/")[2])
    return numbers[-1].lstrip("0") or "0" if numbers else name


def key_forms(files: Iterable[str]) -> list[Callable[[str], str]]:
    """The strictest first. Only an extension that these files have is cut off, since other names may hold points."""
    extensions = {found[0].lower() for name in files if (found := re.search(r"\.\w{1,8}(\.gz)?$", name))}
    endings = sorted(extensions, key=len, reverse=True)

    def path(name: str) -> str:
        return name.replace("\\", "/").removeprefix("./")

    def stem(name: str) -> str:
        ending = next(filter(name.lower().endswith, endings), "")
        return path(name[: len(name) - len(ending)])

    def last(name: str) -> str:
        return "/".join(stem(name).split("/")[-2:])

    return [path, stem, last, lambda name: stem(name).rpartition("/")[2], lambda name: number_in(stem(name))]


def splits_among(names: Iterable[str]) -> list[str]:
    """The words for training and test data, if these names have several."""
    words = (_SPLIT.findall(name.lower()) for name in names)
    found = list(dict.fromkeys(one[-1] for one in words if one))
    return sorted(found, key=lambda word: not word.startswith("train")) if found[1:] else []
