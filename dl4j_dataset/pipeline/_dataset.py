"""The steps that can follow any dataset."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, TypeAlias, TypeVar, cast, overload

from dl4j_dataset._base import checks
from dl4j_dataset._base.extras import load_arrow
from dl4j_dataset.pipeline import _conventions
from dl4j_dataset.pipeline._chunks import Array
from dl4j_dataset.pipeline._left_out import missing, refusing_left_out
from dl4j_dataset.pipeline._nodes.base import Node
from dl4j_dataset.pipeline._nodes.batches import Batching, Buckets, MappedBatch
from dl4j_dataset.pipeline._nodes.combined import Concat, Zip
from dl4j_dataset.pipeline._nodes.order import Division, Repeat, Shuffle, Slice, SplitSide
from dl4j_dataset.pipeline._nodes.rowwise import Filter, Map, Project, Rename
from dl4j_dataset.pipeline._nodes.sampled import Sampled
from dl4j_dataset.pipeline._reading import Readable
from dl4j_dataset.pipeline._roles import assign_roles
from dl4j_dataset.pipeline._samplers import Sampler
from dl4j_dataset.pipeline._settings import settings
from dl4j_dataset.pipeline._sizes import bucket_limits, split_bounds, split_sizes
from dl4j_dataset.pipeline._stacking import parse_pad_info
from dl4j_dataset.pipeline._workers.job import Workers

if TYPE_CHECKING:
    from numpy.typing import DTypeLike
    from typing_extensions import Self, Unpack

    from dl4j_dataset._containers import DataSet, MultiDataSet
    from dl4j_dataset.pipeline._emit import DataSets, Emitting

Columns = str | list[str] | None
Function = Callable[..., Any]
Sizes: TypeAlias = list[int] | list[float] | Array
D = TypeVar("D", bound="Dataset")


class Dataset(Readable):
    """A lazy pipeline. Each step returns a new dataset, and one dataset can feed any number of others.

    For type checkers, a step's result has the type of its input, so `data = data.map(...)` needs no annotation.
    Annotate `data: Dataset` if one variable holds pipelines over different kinds of source.
    """

    def _then(self, node: Node) -> Self:
        """A step gives a plain Dataset. It is typed as its input, so that `data = data.map(...)` suits a checker."""
        return cast("Self", Dataset(node))

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            raise missing("dataset", f"{type(self).__name__!r} object", name)

    @refusing_left_out
    def map(
        self,
        operations: Function | Sequence[Function],
        input_columns: Columns = None,
        output_columns: Columns = None,
        num_parallel_workers: int | None = None,
        *,
        python_multiprocessing: bool = False,
        max_rowsize: int | list[int] | None = None,
        rng: bool = False,
    ) -> Self:
        """Apply a function, or several in turn, to some columns: by default the first. A tuple is several outputs.

        As many outputs as inputs replace them in place. Any other number come first, before the untouched columns.

        With `rng=True`, each of your functions is also given a `numpy.random.Generator` that belongs to the row: as its
        parameter `rng` if it has one, and otherwise after the columns. All functions of a list are given the same one
        in turn, and the random transforms draw from it too.
        """
        functions: list[Any] = list(operations) if isinstance(operations, (list, tuple)) else [operations]
        for function in functions:
            if not callable(function):
                raise ValueError(f"operations must be callable, not {type(function).__name__}")
        inputs = _conventions.optional_names("input_columns", input_columns)
        outputs = _conventions.optional_names("output_columns", output_columns)
        workers = Workers.parse(num_parallel_workers, python_multiprocessing, max_rowsize)
        workers = replace(workers, own_generators=checks.switch("rng", rng))
        return self._then(Map(self._node, functions, inputs, outputs, workers))

    def filter(
        self, predicate: Function, input_columns: Columns = None, num_parallel_workers: int | None = None
    ) -> Self:
        """Keep the rows for which `predicate`, given some columns (by default all), is true."""
        inputs = _conventions.optional_names("input_columns", input_columns)
        workers = Workers.parse(num_parallel_workers)
        return self._then(Filter(self._node, checks.function("predicate", predicate), inputs, workers))

    def shuffle(self, buffer_size: int) -> Self:
        """Mix the rows through a sliding buffer, anew each epoch. One as large as the dataset mixes them fully."""
        return self._then(Shuffle(self._node, checks.integer("buffer_size", buffer_size, 2)))

    def batch(
        self,
        batch_size: SupportsIndex | Function,
        drop_remainder: bool = False,
        num_parallel_workers: int | None = None,
        *,
        per_batch_map: Function | None = None,
        input_columns: Columns = None,
        output_columns: Columns = None,
        python_multiprocessing: bool = False,
        max_rowsize: int | list[int] | None = None,
    ) -> Self:
        """Stack rows on a new first axis. A callable size is given a BatchInfo.

        `per_batch_map` is given a list of values for each input column (by default all) and then a BatchInfo. It
        returns a tuple with, for each output, a list to stack or a finished array. The workers are for it alone.
        """
        batch = Batching(self._node, _batch_size(batch_size), checks.switch("drop_remainder", drop_remainder), None)
        inputs = _conventions.optional_names("input_columns", input_columns)
        outputs = _conventions.optional_names("output_columns", output_columns)
        workers = Workers.parse(num_parallel_workers, python_multiprocessing, max_rowsize)
        if per_batch_map is None:
            if inputs or outputs:
                raise ValueError("input_columns and output_columns are for per_batch_map, which is missing")
            return self._then(batch)
        checks.function("per_batch_map", per_batch_map)
        if inputs:
            _conventions.takes("per_batch_map", per_batch_map, len(inputs) + 1, f"{inputs} and a BatchInfo")
        return self._then(MappedBatch(batch, per_batch_map, inputs, outputs, workers))

    def padded_batch(
        self,
        batch_size: SupportsIndex | Function,
        drop_remainder: bool = False,
        num_parallel_workers: int | None = None,
        pad_info: dict[str, Any] | None = None,
    ) -> Self:
        """Batch, padding at the end. `pad_info={}` pads every column to the batch's largest row; None pads nothing.

        `{name: (shape, value)}` pads only those columns. A fixed extent pads or cuts, and None is the largest.
        """
        Workers.parse(num_parallel_workers)
        paddings = None if pad_info is None else parse_pad_info(pad_info)
        drop = checks.switch("drop_remainder", drop_remainder)
        return self._then(Batching(self._node, _batch_size(batch_size), drop, paddings))

    def bucket_batch_by_length(
        self,
        column_names: list[str],
        bucket_boundaries: list[int],
        bucket_batch_sizes: list[int],
        element_length_function: Function | None = None,
        pad_info: dict[str, Any] | None = None,
        pad_to_bucket_boundary: bool = False,
        drop_remainder: bool = False,
    ) -> Self:
        """Batch rows of similar length, padded. Boundaries `[a, b]` make the buckets below a, below b, and the rest.

        `pad_info` is that of `padded_batch`, but None pads every column. `pad_to_bucket_boundary` makes each None
        extent in it the bucket's greatest length.
        """
        columns = _conventions.names("column_names", _conventions.a_list("column_names", column_names))
        if element_length_function is not None:
            checks.function("element_length_function", element_length_function)
        elif len(columns) > 1:
            raise ValueError("several column_names need an element_length_function")
        boundaries, sizes = bucket_limits(bucket_boundaries, bucket_batch_sizes)
        paddings = parse_pad_info({} if pad_info is None else pad_info)
        to_boundary = checks.switch("pad_to_bucket_boundary", pad_to_bucket_boundary)
        drop = checks.switch("drop_remainder", drop_remainder)
        measure = element_length_function
        return self._then(Buckets(self._node, columns, boundaries, sizes, measure, paddings, to_boundary, drop))

    def repeat(self, count: int | None = None) -> Self:
        """Go through the rows `count` times in each epoch, shuffling anew each time. None or -1 is for ever."""
        return self._then(Repeat(self._node, _conventions.count_or_all("count", count)))

    def take(self, count: int = -1) -> Self:
        """The first `count` rows of each epoch; -1 is all."""
        return self._then(Slice(self._node, 0, _conventions.count_or_all("count", count)))

    def skip(self, count: int) -> Self:
        """All but the first `count` rows of each epoch."""
        return self._then(Slice(self._node, checks.integer("count", count, 0), None))

    def split(self, sizes: Sizes, randomize: bool = True) -> tuple[SampledDataset, ...]:
        """Parts of these sizes or fractions. A row is in one part only, and in the same one in every epoch.

        Which rows go where depends on the seed alone. A stream is read through once, to count it.
        """
        listed = split_sizes(sizes)
        randomize = checks.switch("randomize", randomize)
        if any(step.shards for step in self._node.walk()):
            raise RuntimeError("a sharded dataset cannot be split: split first, then add_sampler(DistributedSampler)")
        self._node.names()
        division = Division(self._node, settings.seed, randomize)
        return tuple(
            SampledDataset(Sampled(SplitSide(division, *bounds))) for bounds in split_bounds(listed, division.size)
        )

    def zip(self, datasets: Dataset | tuple[Dataset, ...]) -> Self:
        """The columns of this dataset and of others, side by side, ending with the shortest."""
        others = datasets if isinstance(datasets, tuple) else (datasets,)
        return self._then(Zip(self._node, *(_dataset("what is zipped", other)._node for other in others)))

    def concat(self, datasets: Dataset | list[Any]) -> ConcatDataset:
        """The rows of this dataset and then of others, with the same names, types and ranks."""
        others = datasets if isinstance(datasets, list) else [datasets]
        parts = [self, *(_dataset("what is concatenated", other) for other in others)]
        for number, part in enumerate(parts):
            if not isinstance(part, ConcatDataset) and part._node.length() == 0:
                raise ValueError(f"concat: part {number} has no rows")
        return ConcatDataset(Concat(*(part._node for part in parts)))

    __add__ = concat

    def flat_map(self, func: Callable[..., Dataset]) -> Self:
        """Call `func` on each row, now, and concatenate the datasets that it returns."""
        checks.function("func", func)
        rows = self.create_tuple_iterator(num_epochs=1, output_numpy=True)
        parts = [_dataset("the result of func", func(*row)) for row in rows]
        if not parts:
            raise ValueError("flat_map needs at least one row")
        return cast("Self", parts[0].concat(parts[1:]))

    def apply(self, apply_func: Callable[[Self], Dataset]) -> Self:
        """`apply_func(self)`, to keep a chain of steps going."""
        result = checks.function("apply_func", apply_func)(self)
        return cast("Self", _dataset("the result of apply_func", result))

    def project(self, columns: str | list[str]) -> Self:
        """Only these columns, in this order."""
        return self._then(Project(self._node, _conventions.names("columns", columns)))

    def rename(self, input_columns: str | list[str], output_columns: str | list[str]) -> Self:
        """Rename columns all at once, so two can swap."""
        old, new = (
            _conventions.names("input_columns", input_columns),
            _conventions.names("output_columns", output_columns),
        )
        if len(old) != len(new):
            raise ValueError(f"{len(old)} column(s) cannot take {len(new)} name(s)")
        return self._then(Rename(self._node, dict(zip(old, new, strict=True))))

    @overload
    def to_datasets(
        self, batch_size: int | None = ..., *, features: list[str], labels: Columns = ..., **options: Unpack[Emitting]
    ) -> DataSets[MultiDataSet]: ...
    @overload
    def to_datasets(
        self,
        batch_size: int | None = ...,
        *,
        features: str | None = ...,
        labels: list[str],
        **options: Unpack[Emitting],
    ) -> DataSets[MultiDataSet]: ...
    @overload
    def to_datasets(
        self,
        batch_size: int | None = ...,
        *,
        features: str | None = ...,
        labels: str | None = ...,
        **options: Unpack[Emitting],
    ) -> DataSets[DataSet]: ...
    @overload
    def to_datasets(
        self, batch_size: int | None = ..., *, recipe: Any, drop_remainder: bool = ...
    ) -> DataSets[Any]: ...
    def to_datasets(
        self,
        batch_size: int | None = None,
        *,
        features: Columns = None,
        labels: Columns = None,
        num_classes: int | list[int | None] | dict[str, int] | None = None,
        classes: Iterable[Any] | None = None,
        features_mask: str | list[str | None] | dict[str, str] | None = None,
        labels_mask: str | list[str | None] | dict[str, str] | None = None,
        sequences: bool | Columns = None,
        lengths: str | dict[str, str] | None = None,
        missing: Literal["error", "fill", "mask", "keep"] | None = None,
        drop_remainder: bool = False,
        dtype: DTypeLike = "float32",
        recipe: Any = None,
        **pad_options: Any,
    ) -> DataSets[Any]:
        """Batches as DataSets, made as they are asked for. Each loop over the result is a new epoch.

        After `padded_batch` or `bucket_batch_by_length`, `sequences=True` pads the rows anew and masks their real
        lengths. So fixed sizes and a pad value go in `min_length`, `max_length` and `pad_value`, not in `pad_info`.

        Args:
            batch_size: Examples in a batch. None says that each row is a batch already.
            features: A column, or a list of them for MultiDataSets. By default the first of two.
            labels: Likewise. By default the second of two, if `features` is not given either.
            num_classes: The labels are ids from 0, to be made one-hot. For several outputs, a list or a dict.
            classes: The labels are among these, and one-hot in this order. For several outputs, a dict.
            features_mask: The column that holds the mask. For several inputs, a list or a dict.
            labels_mask: Likewise.
            sequences: True, or the columns, if rows are [steps, channels] or [steps], for `sequences.pad` to pad and
                mask. By default those are whose lengths differ in the first 64 rows.
            lengths: For sequences that are padded already, on the right: the column of their real lengths. Where
                those differ between columns, a dict by the padded columns. It implies `sequences=True`.
            missing: What becomes of NaN, as in `convert`. By default it is an error, but a step without a class is
                masked.
            drop_remainder: Leave out a last batch that is short.
            dtype: That of every array, masks too.
            recipe: A fitted `Recipe` or its path, which finds its columns by name, also in a column of dicts. It takes
                the place of all the options but `batch_size` and `drop_remainder`.
            pad_options: For `sequences.pad`, such as `max_length` or `labels_2d`. They imply `sequences=True`.
        """
        from dl4j_dataset.pipeline._emit import DataSets, Emit

        size = None if batch_size is None else checks.integer("batch_size", batch_size, 1)
        drop_remainder = checks.switch("drop_remainder", drop_remainder)
        if drop_remainder and size is None:
            raise ValueError("drop_remainder needs a batch_size")
        choices = features, labels, features_mask, labels_mask, num_classes, classes, lengths
        if recipe is not None:
            load_arrow()
            from dl4j_dataset._prepare.verbs import for_batches

            if pad_options or dtype != "float32" or any(one is not None for one in (*choices, sequences, missing)):
                raise ValueError(
                    "a recipe says how the columns are used, so give it only batch_size and drop_remainder"
                )
            roles = assign_roles(self._node.names(), self._node.names(), *[None] * 5)
            return DataSets(Emit(self._node, size, drop_remainder, roles, False, dtype, {}, recipe=for_batches(recipe)))
        roles = assign_roles(self._node.names(), *choices)
        return DataSets(Emit(self._node, size, drop_remainder, roles, sequences, dtype, pad_options, missing))


class SampledDataset(Dataset):
    """A source, or a part of a split. Its samplers can be changed, which also changes what was built on it."""

    if TYPE_CHECKING:  # as for the other steps; the results do take samplers

        def split(self, sizes: Sizes, randomize: bool = True) -> tuple[Self, ...]: ...
        def concat(self, datasets: Dataset | list[Any]) -> Self: ...  # type: ignore[override]
        def __add__(self, datasets: Dataset | list[Any]) -> Self: ...  # type: ignore[override]

    def add_sampler(self, new_sampler: Sampler) -> None:
        """Have a sampler pick among the rows that the present one gives."""
        self._sampled().add(_sampler(new_sampler), replace=False)

    def use_sampler(self, new_sampler: Sampler) -> None:
        """Replace the outermost sampler."""
        self._sampled().add(_sampler(new_sampler), replace=True)

    def _sampled(self) -> Sampled:
        if not isinstance(self._node, Sampled):
            raise ValueError("a dataset with a batch_sampler takes no other sampler")
        return self._node


class ConcatDataset(Dataset):
    _node: Concat

    def use_sampler(self, new_sampler: Sampler) -> None:
        """Mix the parts with `RandomSampler()`, or stride over them with an unshuffled `DistributedSampler`."""
        self._node.use(_sampler(new_sampler))


def zip_datasets(datasets: tuple[D, ...]) -> D:
    """The columns of two or more datasets, side by side, ending with the shortest."""
    if not isinstance(datasets, tuple):
        raise checks.wrong_type("datasets", "a tuple", datasets)
    if len(datasets) < 2:
        raise ValueError("zip needs at least two datasets")
    _dataset("what is zipped", datasets[0])
    return datasets[0].zip(datasets[1:])


def _dataset(name: str, value: object) -> Dataset:
    if not isinstance(value, Dataset):
        raise checks.wrong_type(name, "a dataset", value)
    return value


def _sampler(value: object) -> Sampler:
    if not isinstance(value, Sampler):
        raise checks.wrong_type("new_sampler", "a Sampler (for indices, a SubsetSampler)", value)
    return value


def _batch_size(value: SupportsIndex | Function) -> int | Function:
    if callable(value):
        _conventions.takes("a callable batch_size", value, 1, "one BatchInfo")
        return value
    if not isinstance(checks.plain(value), int):
        raise checks.wrong_type("batch_size", "an int or a function", value)
    return _conventions.count_or_all("batch_size", value) or -1
