"""The verbs that DataSet and MultiDataSet share."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset._codec.kinds import Kind, expect
from dl4j_dataset._codec.read_record import read_record
from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.releases import DEFAULT_RELEASE, ReleaseName, release_named
from dl4j_dataset._codec.types import Array
from dl4j_dataset._codec.write_record import plan_file
from dl4j_dataset._containers import classes as _classes
from dl4j_dataset._containers import splits
from dl4j_dataset._containers.agreement import count_examples
from dl4j_dataset._containers.arrays import cast
from dl4j_dataset._containers.java_names import JavaNames, Split, class_only
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.merge import merge
from dl4j_dataset._containers.records import describe, equal, from_file, from_user
from dl4j_dataset._containers.selection import checked_batch_size, checked_range, positions, select
from dl4j_dataset._containers.vocabulary import NO_CLASS
from dl4j_dataset._io.places import Source, Target, reading, writing
from dl4j_dataset._io.reader import Reader
from dl4j_dataset.errors import DataError

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

C = TypeVar("C", bound="Container")


class Container(JavaNames):
    """Examples with their labels, masks and metadata. Nothing changes in place: every verb returns a new one."""

    __slots__ = ("_length", "_record")
    _kind: ClassVar[Kind]
    _record: Record[Array]
    _length: int

    def _hold(self, record: Record[Array]) -> None:
        object.__setattr__(self, "_length", count_examples(record))
        object.__setattr__(self, "_record", record)

    @classmethod
    def _of(cls: type[C], record: Record[Array]) -> C:
        """Wrap a record of the right kind. Only its example counts are checked."""
        container = object.__new__(cls)
        container._hold(record)
        return container

    @property
    def metadata(self) -> list[Any] | None:
        """One value for each example, as a read-only list."""
        return self._record.metadata  # type: ignore[return-value]

    def __len__(self) -> int:
        return self._length

    def __getitem__(self: C, index: Any) -> C:
        """Views for an int or a slice; copies for a list of ints or a boolean mask. The example axis stays."""
        return self._of(select(self._record, positions(index, self._length), self._length))

    def __iter__(self: C) -> Iterator[C]:
        return (self[index : index + 1] for index in range(self._length))

    def get_range(self: C, start: int, stop: int) -> C:
        """Views of the examples from `start` up to `stop`. Unlike a slice, a range past the end is an IndexError."""
        return self[checked_range(start, stop, self._length)]

    def batches(self: C, size: int, *, drop_remainder: bool = False) -> list[C]:
        """Views of `size` examples each, in order. The last may be shorter."""
        size = checked_batch_size(size)
        stop = self._length - self._length % size if checks.switch("drop_remainder", drop_remainder) else self._length
        return [self[start : start + size] for start in range(0, stop, size)]

    def shuffled(self: C, seed: int | np.random.Generator | None = None) -> C:
        """A copy in a uniformly random order."""
        return self[np.random.default_rng(seed).permutation(self._length)]

    def sample(self: C, count: int, seed: int | np.random.Generator | None = None, *, replace: bool = False) -> C:
        """A copy of `count` random examples. With `replace`, one can be drawn more than once."""
        count, replace = checks.integer("count", count), checks.switch("replace", replace)
        if count < 0 or (count > self._length and not (replace and self._length)):
            raise DataError(f"cannot draw {count:,} of {self._length:,} examples. Draw fewer, or pass replace=True")
        return self[np.random.default_rng(seed).choice(self._length, count, replace=replace)]

    def split(
        self: C,
        train: float = 0.8,
        *,
        seed: int | np.random.Generator | None = None,
        stratify: bool = False,
        groups: Any = None,
        layout: Layout = "NCW",
    ) -> Split[C]:
        """The pair (train, test); `train` is a fraction or a number of examples.

        Without a seed the first examples train, and with one, random ones in a random order. `stratify` keeps each
        class's share on both sides. `groups`, one id for each example (the metadata, for instance), keeps every id on
        one side.
        """
        count = splits.training_count(train, self._length)
        generator = None if seed is None else np.random.default_rng(seed)
        classes = self._strata(stratify, layout)
        read_classes = None if classes is None else lambda: [classes]
        chunks = splits.training_side(self._length, count, generator, read_classes, groups)
        if chunks is None:
            return Split(self[:count], self[count:])
        trains = np.concatenate(list(chunks))
        order = np.arange(self._length) if generator is None else generator.permutation(self._length)
        return Split(self[order[trains[order]]], self[order[~trains[order]]])

    def folds(
        self: C,
        count: int = 5,
        *,
        seed: int | np.random.Generator | None = None,
        stratify: bool = False,
        groups: Any = None,
        layout: Layout = "NCW",
    ) -> Sequence[Split[C]]:
        """A pair (train, test) for each of `count` folds, in which every example is tested once.

        Without options they are those of DL4J's KFoldIterator. The options are as for `split`, but the examples keep
        their order.
        """
        classes = self._strata(stratify, layout)
        generator = None if seed is None else np.random.default_rng(seed)
        return splits.Folds(
            splits.fold_numbers(self._length, count, generator, classes, groups), count, self.__getitem__
        )

    def label_counts(self, *, output: int = 0, layout: Layout = "NCW") -> dict[int, int]:
        """How many labels each class id has. Masked and all-zero labels do not count; one column holds ids."""
        if not self._is_labelled():
            return {}
        cells = _classes.classes_of_cells(*self._labels(output), layout, self._record.label_names)
        ids, counts = np.unique(cells[cells != NO_CLASS], return_counts=True)
        return dict(zip(ids.tolist(), counts.tolist(), strict=True))

    def filter_classes(self: C, classes: Any, *, output: int = 0, layout: Layout = "NCW") -> C:
        """A copy of the examples of these classes, given by id or by label name. The labels keep their width."""
        labels, mask = self._labels(output)
        wanted = _classes.class_ids(classes, self._record.label_names, labels, layout)
        return self[np.isin(_classes.classes_of_examples(labels, mask, layout, self._record.label_names), wanted)]

    def astype(self: C, dtype: DTypeLike) -> C:
        """Every array, masks too, in one type. Arrays that have it already are shared, not copied."""
        names = {id(array): name for name, array in reversed(list(self._record.named()))}
        return self._of(self._record.map(lambda array: cast(array, dtype, names[id(array)])))

    def copy(self: C) -> C:
        """The same data in memory of its own."""
        return self._of(self._record.map(lambda array: array.copy(order="A")))

    @class_only
    def merge(cls: type[C], members: Iterable[C], *, layout: Layout = "NCW") -> C:
        """All the members' examples. Shorter sequences are padded with zeros at the end, and masks say so."""
        if isinstance(members, Container):
            members = [members]
        elif not isinstance(members, Sequence):  # a generator may refill its arrays
            members = [member.copy() if isinstance(member, Container) else member for member in members]
        for index, member in enumerate(members):
            if not isinstance(member, Container) or member._kind is not cls._kind:
                raise TypeError(f"{cls.__name__}.merge got a {type(member).__name__} as member {index}")
        if not members:
            raise DataError("there is nothing to merge: the list is empty")
        filled = [member for member in members if member._length or any(member._record.named())] or members
        return cls._of(merge([member._record for member in filled], list(map(len, filled)), layout))

    def save(self, target: Target, release: ReleaseName = DEFAULT_RELEASE) -> None:
        """Write what that DL4J release would. A path is replaced in one step; a stream stays open."""
        plan = plan_file(self._record, release_named(release))
        with writing(target) as writer:
            plan.write(writer)

    def to_bytes(self, release: ReleaseName = DEFAULT_RELEASE) -> bytes:
        """The bytes that `save` writes."""
        stream = io.BytesIO()
        self.save(stream, release)
        return stream.getvalue()

    @class_only
    def load(cls: type[C], source: Source) -> C:
        """Read a file of any DL4J release, from a path, bytes or a stream, which stays open."""
        with reading(source) as reader:
            expect(reader, cls._kind)
            return cls._read(reader)

    @class_only
    def from_bytes(cls: type[C], data: bytes | bytearray | memoryview) -> C:
        """The reverse of `to_bytes`."""
        return cls.load(memoryview(data) if not isinstance(data, bytes) else data)

    @classmethod
    def _read(cls: type[C], reader: Reader) -> C:
        return cls._of(from_file(read_record(reader, multi=cls._kind is Kind.MULTI), reader.name))

    def _replaced(self, names: tuple[str, ...], parts: dict[str, Any]) -> list[Any]:
        for name in parts.keys() - names:
            raise TypeError(f"a {type(self).__name__} has no part {name!r}; it has {', '.join(names)}")
        return [parts[name] if name in parts else getattr(self, name) for name in names]

    def _checked(self: C, record: Record[Any]) -> C:
        # Java's metadata can have any length, and must survive a change to the other parts.
        odd_length = record.metadata is self.metadata and len(self.metadata or ()) != self._length
        return self._of(from_user(record, check_metadata=not odd_length))

    def _strata(self, stratify: bool, layout: Layout) -> Array | None:
        if not checks.switch("stratify", stratify):
            return None
        return _classes.classes_of_examples(*self._labels(0), layout)

    def _is_labelled(self) -> bool:
        return any(labels is not None for labels in self._record.labels)

    def _labels(self, output: int) -> tuple[Array, Array | None]:
        if self._is_labelled() and not -len(self._record.labels) <= output < len(self._record.labels):
            raise IndexError(f"there is no output {output}: they count from 0 to {len(self._record.labels) - 1}")
        labels = self._record.labels[output] if self._is_labelled() else None
        if labels is None:
            raise DataError("there are no labels, so the examples have no classes")
        return labels, self._record.labels_masks[output]

    def __eq__(self, other: object) -> bool:
        """Exact: types, shapes, values (NaN equals NaN), label names and metadata."""
        return equal(self._record, other._record) if isinstance(other, Container) else NotImplemented

    def __repr__(self) -> str:
        return f"{type(self).__name__}({describe(self._record)})"

    def _repr_html_(self) -> str:
        from dl4j_dataset._containers.notebook import as_html

        return as_html(type(self).__name__, len(self), self._record)

    def __array__(self, *_: object, **__: object) -> Array:
        raise TypeError(f"a {type(self).__name__} is not one array: use its .features or .labels")

    def __getstate__(self) -> tuple[Any, ...]:
        return (self._record.multi, *self._record.groups, self._record.label_names, self._record.metadata)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._hold(Record(*state))
