"""The last step: batches as DataSets."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Any, Generic

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._containers.arrays import number_type
from dl4j_dataset._containers.base import C
from dl4j_dataset._sequences.options import MISSING, LabelsPer, Missing, PaddingOptions
from dl4j_dataset._sequences.placing import Padder
from dl4j_dataset.errors import DataError, ShapeError, warn
from dl4j_dataset.pipeline import _conventions
from dl4j_dataset.pipeline._assembly import ByRecipe, BySlots
from dl4j_dataset.pipeline._chunks import Chunk, Column, joined, recut, rows_of
from dl4j_dataset.pipeline._iterator import EpochIterator
from dl4j_dataset.pipeline._nodes.base import Node, Run, Want
from dl4j_dataset.pipeline._nodes.batches import Batching, Grouping
from dl4j_dataset.pipeline._nodes.containers import own_longest
from dl4j_dataset.pipeline._printing import call
from dl4j_dataset.pipeline._reading import Sizeable, caller
from dl4j_dataset.pipeline._roles import Roles
from dl4j_dataset.pipeline._stacking import Padding

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

ROWS_TO_DECIDE = 64
_LABEL_OPTIONS = {"align_labels", "labels_2d", "labels_per"}
_PADDING_OPTIONS = {field.name for field in fields(Padder)}
_SAY_SEQUENCES = "If its rows are [steps, channels], pass sequences=True to pad and mask them"


class Emitting(PaddingOptions, total=False):
    """The keywords of `to_datasets` that do not decide whether it gives DataSets or MultiDataSets."""

    num_classes: int | list[int | None] | dict[str, int] | None
    classes: Iterable[Any] | None
    features_mask: str | list[str | None] | dict[str, str] | None
    labels_mask: str | list[str | None] | dict[str, str] | None
    sequences: bool | str | list[str] | None
    lengths: str | dict[str, str] | None
    missing: Missing | None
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
        missing: Missing | None = None,
        recipe: Any = None,
    ) -> None:
        if unknown := sorted(pad_options.keys() - _PADDING_OPTIONS - _LABEL_OPTIONS):
            raise TypeError(f"to_datasets() got an unexpected keyword argument {unknown[0]!r}")
        checks.choice("missing", missing, *MISSING, None)
        checks.choice("labels_per", pad_options.get("labels_per"), "sequence", "step", None)
        checks.switch("labels_2d", pad_options.get("labels_2d", False))
        if roles.multi and pad_options.keys() & _LABEL_OPTIONS:
            raise ValueError(f"{sorted(_LABEL_OPTIONS)} are for one input and one output; here each column pads alone")
        is_batched = any(step.batch_size is not None for step in rows.lineage())
        super().__init__(rows if size is None or is_batched else Batching(rows, size, drop_remainder, None))
        self.batch_size = size
        self._groups_rows = self.child is not rows
        if self._groups_rows:
            self.child.is_implied = True
        self._drop_remainder, self._roles, self._missing, self._pad_options = (
            drop_remainder,
            roles,
            missing,
            pad_options,
        )
        self._dtype = number_type(dtype)
        self._padder = Padder(**{name: value for name, value in pad_options.items() if name in _PADDING_OPTIONS})
        if sequences is None and (pad_options or roles.lengths):
            sequences = list(roles.lengths) if isinstance(roles.lengths, Mapping) else True
        self._sequences = _stated_sequences(sequences, roles)
        if roles.lengths and not self._sequences:
            raise ValueError("lengths are those of sequences, so they do not go with sequences=False")
        self._watches = self._sequences is None and self._groups_rows
        self._assembly: BySlots | ByRecipe | None = None if recipe is None else ByRecipe(recipe)
        self._shapes: dict[str, tuple[int, ...]] = {}  # of rows that were taken for not being sequences

        was_padded = any(isinstance(step, Grouping) and step.paddings is not None for step in rows.lineage())
        self._lacks_masks = was_padded and not roles.lengths and not any(role.mask for role in roles.features)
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
            self._mind_padding(list(map(self._by_name, ahead)))
            groups = itertools.chain(_emptying(ahead), groups)
        is_as_stored = isinstance(self._assembly, BySlots) and self._assembly.has_only_rows
        cut = own_longest(self.child) if is_as_stored and self._groups_rows else None
        for number, group in enumerate(groups, want.start):
            assert self._assembly is not None
            batch = self._by_name(group)
            try:
                for column, shape in self._shapes.items():
                    if odd := _shapes_in(batch[column]) - {shape}:
                        raise ShapeError(f"column {column!r} has rows of {shape} and {odd.pop()}. {_SAY_SEQUENCES}")
                dataset = self._assembly(self._by_name(cut(group)) if cut else batch)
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
        if not self._sequences and own_longest(self.child):  # the batches that are cut anew differ in length
            groups = ([Padding().stack(column) for column in group] for group in groups)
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

    def _decide(self, sample: Mapping[str, Column]) -> BySlots:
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
        per = self._pad_options.get("labels_per")
        source, target = self._roles.features[0], next(iter(self._roles.labels), None)
        together = bool(sequences) and not self._roles.multi  # the labels then follow the features, as in `pad`
        follows = False
        if together and target is not None:
            follows = {shape[:1] for shape in shapes[source.column]} == {shape[:1] for shape in shapes[target.column]}
            if per is None and target.classes is None and ranks[target.column] == 1:
                has_steps = target.column in sequences or (follows and shapes[target.column] != {(1,)})
                per = "step" if has_steps else "sequence"
        if together and source.column not in sequences and ranks[source.column] < 2:
            self._shapes = {source.column: min(shapes[source.column])}
        elif self._watches and not together:
            self._shapes = {c: min(found) for c, found in shapes.items() if c not in sequences and ranks[c] in (1, 2)}

        forms = self._roles.forms(sequences, ranks, per, labels_2d=self._pad_options.get("labels_2d", False))
        label_names = None if target is None else self.label_names(target.column)
        if target is not None and target.classes not in (None, len(label_names or ())):  # they name the ids from 0
            label_names = None
        encoder = self._roles.encoder(forms, self._missing, self._padder, self._dtype, label_names)
        lengths = self._roles.lengths or {}
        if isinstance(lengths, str):
            padded = [*sequences, target.column] if target and follows and forms[-1] == "steps" else sequences
            lengths = dict.fromkeys(padded, lengths)
        return BySlots(encoder, together, per, lengths)

    def _mind_padding(self, batches: list[dict[str, Column]]) -> None:
        """Sequences that are equally long within each batch may have been padded by whoever made them."""
        if self._roles.lengths or self._unpads:
            return
        for role in self._roles.features:
            if role.mask or role.column not in (self._sequences or ()):
                continue
            columns = [batch[role.column] for batch in batches if len(batch[role.column]) > 1]
            shapes = list(map(_shapes_in, columns))
            if not columns or any(len(found) > 1 or 0 in min(found) or not min(found) for found in shapes):
                continue
            ends_in_zeros = any(not np.any(row[-1]) for column in columns for row in column)
            if ends_in_zeros or (not self._groups_rows and len(set.union(*shapes)) > 1):
                warn(
                    f"to_datasets: the sequences of column {role.column!r} seem to be padded already, and DL4J would "
                    "train on the padding. Name the column of their real lengths with lengths="
                )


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
