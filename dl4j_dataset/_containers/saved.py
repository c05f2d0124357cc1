"""What is known of saved data where files are not: it reads itself in pieces, and it knows its layout."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.layout import Layout


class LaidOut:
    """Saved data, or a stream made of it. Whatever merges or saves it keeps the layout that was given to `open`."""

    _layout: Layout


class Saved(LaidOut, ABC):
    """Examples that are read as they are asked for. Iterating gives them one by one, which is slow."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, index: Any) -> Any:
        """A DataSet or MultiDataSet of these examples."""

    @abstractmethod
    def _pieces(self) -> Iterator[Any]:
        """All the examples in order: each file whole, or in pieces if it is large."""

    @abstractmethod
    def _whole_files(self) -> Iterator[Any]:
        """All the examples in order, each file as one batch however large, as DL4J reads them."""

    @abstractmethod
    def _rows(self, index: Any) -> tuple[Array, ...]:
        """Features, labels and masks, with the same columns and shapes whichever files the examples are from."""


def layout_of(datasets: object, given: Layout | None) -> Layout:
    """The one given, or else the one given to `open`, or else "NCW"."""
    if given:
        return given
    return datasets._layout if isinstance(datasets, LaidOut) else "NCW"
