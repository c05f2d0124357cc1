"""Loads a MATLAB file up to version 7 with SciPy. It runs in a process of its own, so it imports little."""

from __future__ import annotations

import importlib
import io
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from dl4j_dataset._sources.arrow.sparse import checked, is_sparse


class MatlabReader:
    damaged = "the file is damaged, cut short or not MATLAB's"

    def __init__(self) -> None:
        self._io: Any = importlib.import_module("scipy.io")

    def variables(self, content: bytes) -> dict[str, Any]:
        """None for one that is of no use."""
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "Unreadable variable|Duplicate variable")  # which it would only skip
            loaded = self._io.loadmat(io.BytesIO(content))
        return dict(pair for name, value in loaded.items() if not name.startswith("__") for pair in _plain(name, value))


def _plain(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """The fields of a struct are named by their path, such as train/x."""
    if is_sparse(value):
        yield name, checked(value.tocsc()) if value.dtype.kind != "c" and all(value.shape) else None
    elif type(value) is not np.ndarray or not value.size:
        yield name, None
    elif value.dtype.names and value.size == 1:
        for field in value.dtype.names:
            yield from _plain(f"{name}/{field}", value[field].item())
    elif value.dtype == object:
        are_texts = all(type(one) is np.ndarray and one.dtype.kind == "U" and one.size <= 1 for one in value.flat)
        yield name, np.array(["".join(one.flat) for one in value.flat]).reshape(value.shape) if are_texts else None
    elif value.dtype.kind == "U":
        yield name, np.char.rstrip(value)  # the rows of a matrix of characters are padded
    else:
        yield name, value.astype(value.dtype.newbyteorder("="), copy=False) if value.dtype.kind in "biuf" else None
