"""The last step: batches as DataSets."""

from __future__ import annotations

import inspect
import itertools
import operator
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Generic

from dl4j_dataset._containers.base import C
from dl4j_dataset._sequences.options import LabelsPer, PaddingOptions
from dl4j_dataset._sequences.pad import pad
from dl4j_dataset.errors import DataError, ShapeError, warn
from dl4j_dataset.pipeline import _conventions
from dl4j_dataset.pipeline._assembly import Assembly, ByRecipe
from dl4j_dataset.pipeline._chunks import Chunk, Column, joined, recut, rows_of
from dl4j_dataset.pipeline._iterator import EpochIterator
from dl4j_dataset.pipeline._nodes.base import Node, Run, Want
from dl4j_dataset.pipeline._nodes.batches import Batching, Grouping
from dl4j_dataset.pipeline._printing import call
from dl4j_dataset.pipeline._reading import Sizeable, caller
from dl4j_dataset.pipeline._roles import Roles
from dl4j_dataset.pipeline._stacking import Padding

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

ROWS_TO_DECIDE = 64
_LABEL_OPTIONS = {"align_labels", "labels_2d", "labels_per"}
_PAD_OPTIONS = inspect.signature(pad).parameters.keys() - {"metadata"}
_SAY_SEQUENCES = "If its rows are [steps, channels], pass sequences=True to pad and mask them"


class Emitting(PaddingOptions, total=False):
    """The keywords of `to_datasets` that do not decide whether it gives DataSets or MultiDataSets."""

    num_classes: int | list[int | None] | dict[str, int] | None
    classes: Iterable[Any] | None
    features_mask: str | list[str | None] | dict[str, str] | None
    labels_mask: str | list[str | None] | dict[str, str] | None
    sequences: bool | str | list[str] | None
    drop_remainder: bool
    labels_per: LabelsPer | None


class DataSets(Sizeable, Generic[C]):
    """What `to_datasets` gives. Each loop over it is a new epoch, and its length is the number of batches."""

    def __iter__(self) -> EpochIterator[C]:
        return self._for_loop(operator.itemgetter(0), caller())


class Emit(Node):
    """Its rows have one column, which holds a DataSet."""

    def __init__(
        self,
        rows: Node,
        size: int | None,
        drop_remainder: bool,
        roles: Roles,
        sequences: object,
        dtype: DTypeLike,
        pad_options: Mapping[str, Any],
        recipe: Any = None,
    ) -> None:
        for option in pad_options.keys() - _PAD_OPTIONS:
            raise TypeError(f"to_datasets() got an unexpected keyword argument {option!r}")
        if roles.multi and pad_options.keys() & _LABEL_OPTIONS:
            raise ValueError(f"{sorted(_LABEL_OPTIONS)} are for one input and one output; here each column pads alone")
        is_batched = any(step.batch_size is not None for step in rows.lineage())
        super().__init__(rows if size is None or is_batched else Batching(rows, size, drop_remainder, None))
        self.batch_size = size
        self._groups_rows = self.child is not rows
        if self._groups_rows:
            self.child.is_implied = True
        self._drop_remainder, self._roles, self._dtype, self._pad_options = drop_remainder, roles, dtype, pad_options
        self._sequences = _stated_sequences(True if sequences is None and pad_options else sequences, roles)
        self._watches = self._sequences is None and self._groups_rows
        self._assembly: Assembly | ByRecipe | None = None if recipe is None else ByRecipe(recipe)
        self._shapes: dict[str, tuple[int, ...]] = {}  # of rows that were taken for not being sequences

        was_padded = any(isinstance(step, Grouping) and step.paddings is not None for step in rows.lineage())
        self._lacks_masks = was_padded and not any(role.mask for role in roles.features)
        self._unpads = bool(self._sequences) and isinstance(rows, Grouping)
        if self._sequences and self._lacks_masks and not self._unpads:
            raise ValueError("the sequences were padded earlier: name a features_mask, or make that step the last")

    def calls(self) -> list[str]:
        if isinstance(self._assembly, ByRecipe):
            return [call("to_datasets", self.batch_size, recipe=self._assembly.recipe)]
        sides = {"features": self._roles.features, "labels": self._roles.labels}
        columns = {side: [role.column for role in roles] or None for side, roles in sides.items()}
        return [call("to_datasets", self.batch_size, **columns, **self._pad_options)]

    def length(self, run: Run | None = None) -> float | None:
        return self.child.length(run) if self._groups_rows or self.batch_size is None else None

    def chunks(self, run: Run, want: Want) -> Iterator[Chunk]:
        groups = self._groups(run, want)
        if self._assembly is None:
            ahead = self._look_ahead(groups)
            self._assembly = self._decide(self._by_name(joined(ahead))) if ahead else None
            groups = itertools.chain(_emptying(ahead), groups)
        for number, group in enumerate(groups, want.start):
            assert self._assembly is not None
            batch = self._by_name(group)
            try:
                for column, shape in self._shapes.items():
                    if odd := _shapes_in(batch[column]) - {shape}:
                        raise ShapeError(f"column {column!r} has rows of {shape} and {odd.pop()}. {_SAY_SEQUENCES}")
                dataset = self._assembly(batch)
            except DataError as error:
                place = ", ".join(filter(None, (f"to_datasets, batch {number}", error.place)))
                raise type(error)(error.problem, place=place) from None
            yield [[dataset]]

    def _by_name(self, group: Chunk) -> dict[str, Column]:
        return dict(zip(self.names(), group, strict=True))

    def _groups(self, run: Run, want: Want) -> Iterator[Chunk]:
        if self._groups_rows or self.batch_size is None:
            return self._given_groups(run, want)
        groups = recut(self._given_groups(run, Want(1)), itertools.repeat(self.batch_size), self._drop_remainder)
        return itertools.islice(groups, want.start, want.stop)

    def _given_groups(self, run: Run, want: Want) -> Iterator[Chunk]:
        if isinstance(self.child, Grouping) and (self._groups_rows or self._unpads):
            yield from self.child.groups(run, want)
            return
        places = [self.names().index(column) for column in self._roles.columns]
        for row in rows_of(self.child.chunks(run, want)):
            counts: set[Any] = {getattr(row[place], "shape", ())[:1] for place in places}
            if len(counts) > 1 or () in counts:
                shapes = {self.names()[place]: getattr(row[place], "shape", "a dict") for place in places}
                raise ShapeError(f"to_datasets: {shapes} is not a batch. If it is one example, give a batch_size")
            (count,) = counts.pop()
            if count:
                yield [value if place in places else [None] * count for place, value in enumerate(row)]

    def _look_ahead(self, groups: Iterator[Chunk]) -> list[Chunk]:
        """The first batch and, if its rows could be sequences, enough to see whether their lengths differ."""
        ahead = list(itertools.islice(groups, 1))
        if ahead and (self._watches or self._sequences):
            first = self._by_name(ahead[0])
            if any(len(shape) in (1, 2) for role in self._roles.all for shape in _shapes_in(first[role.column])):
                ahead += itertools.islice(groups, (ROWS_TO_DECIDE - 1) // len(ahead[0][0]))
        return ahead

    def _decide(self, sample: Mapping[str, Column]) -> Assembly:
        """Settle once what would otherwise be settled by each batch, and could then differ between batches."""
        shapes = {role.column: _shapes_in(sample[role.column]) for role in self._roles.all}
        ranks = {column: max(map(len, found)) for column, found in shapes.items()}
        sequences = set(self._sequences or ())
        if self._watches or self._sequences:
            sequences |= {column for column, found in shapes.items() if len(found) > 1 and ranks[column] < 3}
        if (
            self._sequences is None
            and self._lacks_masks
            and any(ranks[role.column] in (1, 2) for role in self._roles.features)
        ):
            warn(
                "the batches are padded but have no mask, so DL4J will train on the padding. For rows of [steps] "
                "or [steps, channels] pass sequences=True; otherwise name a features_mask, or pass sequences=False"
            )
        if self._unpads and isinstance(self.child, Grouping):
            _refuse_fixed_shapes(self.child.paddings or {}, shapes, sequences)
        options = dict(self._pad_options)
        source, target = self._roles.features[0], next(iter(self._roles.labels), None)
        if sequences and not self._roles.multi:
            if target is not None and target.classes is None and ranks[target.column] == 1:
                follows = {shape[:1] for shape in shapes[source.column]} == shapes[target.column] != {(1,)}
                options.setdefault("labels_per", "step" if target.column in sequences or follows else "sequence")
            if source.column not in sequences and ranks[source.column] < 2:
                self._shapes = {source.column: min(shapes[source.column])}
        elif self._watches:
            self._shapes = {c: min(found) for c, found in shapes.items() if c not in sequences and ranks[c] in (1, 2)}
        label_names = None if target is None else self.label_names(target.column)
        return Assembly(self._roles, frozenset(sequences), self._dtype, options, label_names)


def _refuse_fixed_shapes(
    paddings: Mapping[str, Padding], shapes: Mapping[str, set[tuple[int, ...]]], sequences: set[str]
) -> None:
    """Sequences are padded anew from their rows, so what `pad_info` would pad or cut to cannot be honoured."""
    for column, found in shapes.items():
        wanted = paddings.get(column, Padding()).shape or [None]
        changes = any(fixed not in (None, size) for shape in found for fixed, size in zip(wanted, shape, strict=False))
        if changes or (column in sequences and wanted[0]):
            raise ShapeError(
                f"to_datasets pads sequences itself, and would ignore the shape {wanted} of {column!r} in pad_info. "
                "Use pad_info={}, and give to_datasets min_length and max_length"
            )


def _stated_sequences(sequences: object, roles: Roles) -> list[str] | None:
    if sequences is None:
        return None
    if isinstance(sequences, bool):
        return [role.column for role in roles.features if sequences]
    columns = _conventions.names("sequences", sequences)
    if not set(columns) <= {role.column for role in roles.all}:
        raise ValueError(f"sequences must be among the features and labels, and is {columns}")
    return columns


def _shapes_in(column: Column) -> set[tuple[int, ...]]:
    return {getattr(value, "shape", ()) for value in column} if isinstance(column, list) else {column.shape[1:]}


def _emptying(chunks: list[Chunk]) -> Iterator[Chunk]:
    while chunks:
        yield chunks.pop(0)
