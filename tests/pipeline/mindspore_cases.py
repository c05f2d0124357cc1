"""Small cases for any module with the interface of mindspore.dataset. The answers are those of MindSpore 2.10.0.

    python tests/pipeline/mindspore_cases.py    # asks the installed MindSpore again

A case takes the module and returns plain data. An error counts as its nearest built-in class, whether it came when the
pipeline was built or when it was read. Random cases return properties, never a permutation. A case whose name starts
with "near" returns pixels that releases of OpenCV round differently.
"""

import builtins
import hashlib
import importlib
import inspect
import io
import itertools
import json
import os
import struct
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

CASES = {}
ANSWERS = Path(__file__).with_name("mindspore_answers.json")
NAMES = Path(__file__).with_name("mindspore_names.json")


def case(f):
    assert f.__name__ not in CASES
    CASES[f.__name__] = f
    return f


# ---------------------------------------------------------------- sources


class Indexed:
    def __init__(self, n, row=int):
        self.n, self.row = n, row

    def __len__(self):
        return self.n

    def __getitem__(self, i):
        if i >= self.n:
            raise IndexError(i)
        return self.row(i)


class Counting:
    def __init__(self, start, end):
        self.start, self.end = start, end

    def __iter__(self):
        self.rest = iter(range(self.start, self.end))
        return self

    def __next__(self):
        return next(self.rest)


def fail(*_):
    raise KeyError("bad row")


def fail_at_three(i):
    return fail() if i == 3 else int(i)


def slow_when_even(i):
    time.sleep(0.01 * (int(i) % 2 == 0))
    return int(i)


def process_id(_):
    return os.getpid()


def two_megabytes(i):
    return np.full(2 << 20, i, np.uint8)


def source(ds, n=10, name="a", **options):
    return ds.GeneratorDataset(Indexed(n), [name], **options)


def seq(ds, n=10, name="a", **options):
    return source(ds, n, name, shuffle=False, **options)


def stream(ds, n=10, **options):
    return ds.GeneratorDataset(lambda: (i for i in range(n)), ["a"], **options)


def listed(ds, items, names="a", **options):
    """One column for each letter of names."""
    return ds.GeneratorDataset(items, list(names), shuffle=False, **options)


def pairs(ds, n=3):
    return listed(ds, [(i + 1, 10 * (i + 1)) for i in range(n)], "ab")


def triple(ds):
    return listed(ds, [(1, 2, 3)], "abc")


def ragged(ds, lengths=(1, 3, 2, 4)):
    return listed(ds, [(np.arange(1, n + 1), n) for n in lengths], "ab")


def buckets(ds, *args, **options):
    return ragged(ds, (1, 5, 2, 3, 6, 1, 4)).bucket_batch_by_length(*args, **options)


def schema_of(ds, *columns):
    schema = ds.Schema()
    for column in columns:
        schema.add_column(*column)
    return schema


def with_schema_file(ds, content, items):
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "schema.json")
        with open(path, "w") as f:
            json.dump(content, f)
        return named(ds.GeneratorDataset(items, schema=path, shuffle=False))


def with_mnist(use, dot="-", magic=2051, cut=0, extra_labels=()):
    """Six training digits (0 1 2 0 1 2) and three test digits (7 8 9)."""
    with tempfile.TemporaryDirectory() as folder:
        for prefix, digits in (("train", [0, 1, 2, 0, 1, 2]), ("t10k", [7, 8, 9])):
            pixels = (np.arange(len(digits) * 784 - cut) % 251).astype(np.uint8).tobytes()
            with open(os.path.join(folder, f"{prefix}-images{dot}idx3-ubyte"), "wb") as f:
                f.write(struct.pack(">4i", magic, len(digits), 28, 28) + pixels)
            digits = digits + list(extra_labels)
            with open(os.path.join(folder, f"{prefix}-labels{dot}idx1-ubyte"), "wb") as f:
                f.write(struct.pack(">2i", 2049, len(digits)) + bytes(digits))
        return use(folder)


def image():
    return np.arange(12, dtype=np.uint8).reshape(2, 2, 3)


# ---------------------------------------------------------------- readers


def plain(x):
    if isinstance(x, (np.ndarray, np.generic)):
        return plain(x.tolist())
    if isinstance(x, dict):
        return {k: plain(v) for k, v in x.items()}
    if isinstance(x, (list, tuple)):
        return [plain(v) for v in x]
    if isinstance(x, bytes):
        return "bytes:" + x.decode()
    return round(x, 5) if isinstance(x, float) else x


def reader(data, epochs=1):
    return data.create_tuple_iterator(num_epochs=epochs, output_numpy=True)


def drain(iterator):
    """Rows as lists; a row of one column as its value."""
    return [plain(row[0] if len(row) == 1 else row) for row in iterator]


def rows(data):
    return drain(reader(data))


def sized(data):
    return {"size": data.get_dataset_size(), "rows": rows(data)}


def epochs(data, n=2):
    iterator = reader(data, n)
    return [drain(iterator) for _ in range(n)]


def named(data):
    """Rows as [name, value] pairs, so that the order of the columns counts."""
    names = data.get_col_names()
    return [[[k, plain(v)] for k, v in zip(names, row, strict=True)] for row in reader(data)]


def kind(x):
    return [{"U": "str", "S": "bytes"}.get(x.dtype.kind, x.dtype.name), list(x.shape)]


def kinds(data):
    return [[kind(x) for x in row] for row in reader(data)]


def through(ds, operation, value):
    ((x,),) = reader(listed(ds, [(value,)]).map(operation))
    return [*kind(x), plain(x)]


def error_name(error):
    return next(c.__name__ for c in type(error).__mro__ if getattr(builtins, c.__name__, None) is c)


def errors(*attempts):
    """For each attempt, the exception it ends in. A dataset it returns is read through."""
    names = []
    for attempt in attempts:
        try:
            result = attempt()
            if hasattr(result, "create_tuple_iterator"):
                rows(result)
            names.append("no error")
        except Exception as error:
            names.append(error_name(error))
    return names


def shuffled(values, n):
    return sorted(values) == list(range(n)) and values != list(range(n))


# ---------------------------------------------------------------- kinds of source


@case
def source_random_access(ds):
    data = ds.GeneratorDataset(source=Indexed(5, lambda i: (np.ones(2), np.zeros(1))), column_names=["data", "label"])
    return sized(data), kinds(data)[0]


@case
def source_list_of_arrays(ds):
    return sized(listed(ds, [np.array(0), np.array(1), np.array(2)]))


@case
def source_callable(ds):
    return sized(stream(ds, 4)), epochs(stream(ds, 2)), rows(ds.GeneratorDataset(lambda: [4, 5], "a"))


@case
def source_generator_object_is_replayed(ds):
    data = ds.GeneratorDataset((i for i in range(3)), ["a"])
    return rows(data), rows(data), epochs(data), data.get_dataset_size()


@case
def source_range_array_zip(ds):
    return [
        rows(listed(ds, range(3))),
        kinds(listed(ds, np.ones((2, 3), np.float32))),
        sized(listed(ds, zip([1, 2], [3, 4], strict=True), "ab")),
    ]


@case
def source_default_dtypes(ds):
    return kinds(listed(ds, [1, 2.5, True, "ab", b"ab", np.float32(1), np.float16(1), np.uint16(1)]))


@case
def source_list_row_is_columns(ds):
    return rows(listed(ds, [[1, 2], [3, 4]], "ab")), kinds(listed(ds, [([1, 2], [[1.0], [2.0]])], "ab"))


@case
def source_strings(ds):
    return rows(listed(ds, ["ab", "数据", ""]).batch(3)), rows(listed(ds, [b"ab", b"c"]).batch(2))


@case
def source_views_and_empty_arrays(ds):
    return rows(listed(ds, [np.arange(6).reshape(2, 3).T])), kinds(listed(ds, [np.zeros((0, 3))]))


@case
def source_empty(ds):
    return sized(stream(ds, 0)), errors(lambda: listed(ds, []))


@case
def source_is_read_lazily(ds):
    seen = []
    data = listed(ds, Indexed(4, lambda i: seen.append(i) or int(i))).map(lambda x: x).shuffle(2).batch(2)
    return data.get_dataset_size(), data.get_col_names(), len(seen)


@case
def error_source_raises(ds):
    return errors(lambda: listed(ds, Indexed(5, fail_at_three)), lambda: ds.GeneratorDataset(fail, "a"))


@case
def error_column_count(ds):
    return errors(
        lambda: listed(ds, [(1, 2)], "a"),
        lambda: listed(ds, [(1,)], "ab"),
        lambda: listed(ds, [np.array([1, 2])], "ab"),
    )


@case
def error_unusable_values(ds):
    return errors(*(lambda r=r: listed(ds, [r]) for r in (None, (None,), (object(),), ([[1], [1, 2]],))))


@case
def error_length_is_wrong(ds):
    class ClaimsFive(Counting):
        def __len__(self):
            return 5

    return errors(*(lambda n=n: ds.GeneratorDataset(ClaimsFive(0, n), "a") for n in (3, 5, 7)))


# ---------------------------------------------------------------- columns and schema


@case
def error_column_names(ds):
    return errors(*(lambda c=c: ds.GeneratorDataset([1], c) for c in (None, [], "", ["a", "a"], [1])))


@case
def column_types_none_is_unchecked(ds):
    return kinds(listed(ds, [(1, 2.0)], "ab", column_types=[None, None]))


@case
def schema_checks_type_and_never_casts(ds):
    return errors(*(lambda t=t: ds.GeneratorDataset([1], schema=schema_of(ds, ("a", t))) for t in ("int64", "int32")))


@case
def schema_to_json(ds):
    return json.loads(schema_of(ds, ("z", "int64", [2, -1]), ("a", "float32"), ("t", "string", [])).to_json())


@case
def schema_file_column_list(ds):
    columns = [{"name": "z", "type": "int64"}, {"name": "a", "type": "float64", "rank": 1, "shape": [1]}]
    return with_schema_file(ds, {"datasetType": "TF", "numRows": 2, "columns": columns}, [(1, [2.0]), (3, [4.0])])


@case
def error_schema(ds):
    return errors(
        lambda: ds.GeneratorDataset([1], schema=3),
        lambda: ds.GeneratorDataset([1], schema="no-such-schema.json"),
        lambda: with_schema_file(ds, {}, [1]),
        lambda: with_schema_file(ds, {"columns": {"a": {}}}, [1]),
        lambda: schema_of(ds, ("a", "no-such-type")),
    )


# ---------------------------------------------------------------- order, samples, shards


@case
def shuffle_table(ds):
    return [shuffled(rows(source(ds, 50, shuffle=s)), 50) for s in (None, True)], rows(seq(ds, 5))


@case
def stream_is_never_shuffled(ds):
    return rows(stream(ds, 8)), rows(stream(ds, 8, shuffle=False))


@case
def error_stream_cannot_be_sampled_or_sharded(ds):
    return errors(lambda: stream(ds, sampler=ds.SequentialSampler()), lambda: stream(ds, num_shards=2, shard_id=0))


@case
def error_argument_types(ds):
    wrong = [{"shuffle": 1}, {"num_samples": 1.0}, {"python_multiprocessing": 1}, {"max_rowsize": 1.5}, {"sampler": 3}]
    return errors(*(lambda o=o: source(ds, **o) for o in wrong))


@case
def error_argument_ranges(ds):
    wrong = [{"num_samples": -1}, {"num_parallel_workers": 0}, {"num_parallel_workers": 100_000}, {"max_rowsize": -2}]
    return errors(*(lambda o=o: source(ds, **o) for o in wrong))


@case
def num_samples_ends_an_endless_stream(ds):
    return rows(ds.GeneratorDataset(lambda: itertools.count(), "a", num_samples=3))


@case
def num_samples_shuffled_draws_from_all_rows(ds):
    got = rows(source(ds, 1000, num_samples=30))
    return len(got), max(got) >= 30, len(rows(source(ds, 3, num_samples=9)))


@case
def shards_are_strided(ds):
    return [sized(seq(ds, 6, num_shards=3, shard_id=i)) for i in range(3)]


@case
def shards_with_num_samples(ds):
    return [[sized(seq(ds, num_shards=3, shard_id=i, num_samples=k)) for i in range(3)] for k in (2, 7)]


@case
def unseeded_shuffled_shards_cover_each_epoch(ds):
    shards = [epochs(source(ds, 60, num_shards=3, shard_id=i)) for i in range(3)]
    covered = [sorted(x for s in shards for x in s[e]) == list(range(60)) for e in (0, 1)]
    return covered, set(shards[0][0]) != set(shards[0][1])


@case
def shuffled_shards_wrap_round(ds):
    shards = [rows(source(ds, 10, num_shards=3, shard_id=i)) for i in range(3)]
    return [len(s) for s in shards], sorted(set().union(*shards))


@case
def every_epoch_is_reshuffled(ds):
    first, second = epochs(source(ds, 50))
    data = source(ds, 50)
    return shuffled(first, 50), shuffled(second, 50), first != second, rows(data) != rows(data)


@case
def seed_fixes_the_order(ds):
    def run(seed):
        ds.config.set_seed(seed)
        return epochs(source(ds, 50)), epochs(seq(ds, 50).shuffle(20))

    one, again, other = run(1), run(1), run(2)
    return (
        one == again,
        [a != b for a, b in zip(one, other, strict=True)],
        [a != b for a, b in one],
        ds.config.get_seed(),
    )


@case
def error_seed(ds):
    return errors(*(lambda s=s: ds.config.set_seed(s) for s in (-1, 2**32, 1.5)))


# ---------------------------------------------------------------- workers


@case
def workers_keep_order(ds):
    options = [{"num_parallel_workers": 2, "python_multiprocessing": p} for p in (True, False)]
    return [epochs(listed(ds, Indexed(7, slow_when_even), **o)) for o in options]


@case
def workers_are_processes_or_threads(ds):
    options = [{"num_parallel_workers": 2, "python_multiprocessing": p} for p in (True, False)] + [{}]
    return [os.getpid() in rows(listed(ds, Indexed(4, process_id), **o)) for o in options]


@case
def workers_do_not_repeat_a_stream(ds):
    return rows(stream(ds, 5, num_parallel_workers=2))


@case
def error_in_worker(ds):
    options = [{"num_parallel_workers": 2, "python_multiprocessing": p} for p in (True, False)]
    return errors(*(lambda o=o: listed(ds, Indexed(6, fail_at_three), **o) for o in options))


# ---------------------------------------------------------------- samplers


@case
def sampler_from_indices(ds):
    return [epochs(source(ds, sampler=s)) for s in ([3, 1, 1], np.array([4, 2]), range(3))]


@case
def sampler_sequential(ds):
    return [sized(source(ds, sampler=ds.SequentialSampler(*a))) for a in ((), (7,), (7, 2))]


@case
def sampler_subset(ds):
    return [sized(source(ds, sampler=ds.SubsetSampler([4, 4, 1], k))) for k in (None, 2, 5)]


@case
def sampler_subset_random(ds):
    first, second = epochs(source(ds, 60, sampler=ds.SubsetRandomSampler(list(range(30)))))
    return shuffled(first, 30), shuffled(second, 30), first != second


@case
def sampler_weighted(ds):
    got = rows(source(ds, 60, sampler=ds.WeightedRandomSampler([0] * 58 + [1, 1])))
    once = rows(source(ds, 4, sampler=ds.WeightedRandomSampler([0, 0.9, 0, 0.1], 2, replacement=False)))
    return len(got), sorted(set(got)), sorted(once)


@case
def sampler_user_defined(ds):
    class Backwards(ds.Sampler):
        def __iter__(self):
            return iter(range(self.dataset_size - 1, -1, -2))

    class Moving(ds.Sampler):
        first = 0

        def __iter__(self):
            return iter([self.first, self.first + 1])

        def reset(self):
            self.first += 1

    return (
        sized(source(ds, sampler=Backwards())),
        rows(source(ds, sampler=Backwards(2))),
        epochs(source(ds, sampler=Moving()), 3),
    )


@case
def add_sampler_chains_and_use_sampler_replaces(ds):
    added, used = source(ds, sampler=[9, 7, 5, 3]), source(ds, sampler=[9, 7, 5, 3])
    returned = [added.add_sampler(ds.SequentialSampler(1, 2)), used.use_sampler(ds.SequentialSampler(1, 2))]
    return returned, sized(added), sized(used), errors(lambda: used.use_sampler(None), lambda: used.use_sampler([1]))


@case
def error_sampler_indices(ds):
    return errors(
        lambda: source(ds, sampler=[10]),
        lambda: source(ds, sampler=[-1]),
        lambda: source(ds, sampler=[1.0]),
        lambda: source(ds, sampler=ds.SequentialSampler(10)),
        lambda: source(ds, sampler=ds.PKSampler(2)),
    )


@case
def a_samplers_len_ends_the_epoch(ds):
    class Short:
        def __iter__(self):
            return iter([4, 3, 2, 1, 0])

        def __len__(self):
            return 3

    class Batches(Short):
        def __iter__(self):
            return iter([[4], [3], [2], [1], [0]])

    class TooFew(Batches):
        def __len__(self):
            return 7

    samplers = [Short(), type("Subclass", (Short, ds.Sampler), {})()]
    return [
        [sized(source(ds, sampler=sampler)) for sampler in samplers],
        rows(source(ds, sampler=Short(), num_samples=4)),
        sized(source(ds, batch_sampler=Batches())),
        errors(lambda: source(ds, batch_sampler=TooFew())),
    ]


@case
def indexing_follows_the_loop_under_a_seed(ds):
    ds.config.set_seed(1)
    data = source(ds, 20)
    loops = [[(int(a), int(data[i])) for i, (a,) in enumerate(reader(data))] for _ in range(2)]
    first_epoch = [a for a, _ in loops[0]]
    return [all(a == b for a, b in loop) for loop in loops], [int(data[i]) for i in range(20)] == first_epoch


# ---------------------------------------------------------------- batch


@case
def batch_remainder(ds):
    return sized(seq(ds, 5).batch(2)), sized(seq(ds, 5).batch(2, drop_remainder=True)), sized(seq(ds, 2).batch(5, True))


@case
def batch_shapes_and_nesting(ds):
    data = listed(ds, [(np.ones((2, 3), np.float32), np.uint8(1))] * 3, "ab")
    return kinds(data.batch(2)), rows(seq(ds, 4).batch(2).batch(2))


@case
def batch_size_from_batch_number(ds):
    return [sized(seq(ds, 8).batch(lambda info: info.get_batch_num() + 1, drop)) for drop in (False, True)]


@case
def error_batch_arguments(ds):
    wrong = [(0,), (-2,), (2.0,), (2, 1), (lambda: 1,), (lambda info: 0,)]
    return errors(*(lambda a=a: seq(ds).batch(*a) for a in wrong))


@case
def error_batch_of_unlike_rows(ds):
    return errors(
        lambda: ragged(ds).batch(2),
        lambda: listed(ds, [1, 2.5]).batch(2),
        lambda: listed(ds, [{"x": 1}, {"y": 1}]).batch(2),
    )


@case
def per_batch_map_columns(ds):
    return [
        rows(pairs(ds).batch(2, per_batch_map=lambda b, info: ([x + 1 for x in b],), input_columns=["b"])),
        rows(pairs(ds).batch(2, per_batch_map=lambda a, b, info: (b, a))),
        rows(ragged(ds).batch(2, per_batch_map=lambda a, info: ([x[:1] for x in a],), input_columns=["a"])),
    ]


@case
def per_batch_map_array_is_taken_whole(ds):
    return rows(seq(ds, 4).batch(2, per_batch_map=lambda a, info: (np.array(sum(a)),)))


@case
def per_batch_map_output_columns(ds):
    return [
        named(pairs(ds, 2).batch(2, per_batch_map=f, input_columns=["b"], output_columns=names))
        for f, names in ((lambda b, info: (b,), ["x"]), (lambda b, info: (b, b), ["x", "y"]))
    ]


@case
def error_per_batch_map(ds):
    return errors(
        lambda: seq(ds).batch(2, input_columns=["a"]),
        lambda: seq(ds).batch(2, per_batch_map=lambda a, b, info: (a,), input_columns=["a"]),
        lambda: seq(ds).batch(2, per_batch_map=lambda a, info: (a,), input_columns=["z"]),
        lambda: seq(ds).batch(2, per_batch_map=lambda a, info: (a + a,)),
        lambda: seq(ds).batch(2, per_batch_map=lambda a, info: fail()),
    )


@case
def padded_batch_fixed_shape_also_cuts(ds):
    return sized(ragged(ds, (1, 4, 2)).padded_batch(2, drop_remainder=True, pad_info={"a": ([3], -1)}))


@case
def padded_batch_two_dimensions(ds):
    items = [np.ones((1, 2), np.int32), np.ones((2, 1), np.int32)]
    return [rows(listed(ds, items).padded_batch(2, pad_info=p)) for p in ({}, {"a": ([None, 3], 7)})]


@case
def padded_batch_keeps_dtype(ds):
    data = listed(ds, [np.ones(1, np.uint8), np.ones(2, np.uint8)]).padded_batch(2, pad_info={"a": (None, 7.0)})
    return kinds(data), rows(data)


@case
def error_padded_batch(ds):
    wrong = [None, {"b": None}, {"z": None}, {"a": ([2, 2], 0)}, {"a": (None, "x")}, {"a": ([-1], 0)}]
    return errors(*(lambda p=p: ragged(ds).padded_batch(2, pad_info=p) for p in wrong))


@case
def bucket_order_and_leftovers(ds):
    return sized(buckets(ds, ["a"], [3, 5], [2, 2, 3]))


@case
def bucket_drop_remainder(ds):
    return sized(buckets(ds, ["a"], [3, 5], [2, 2, 3], pad_info={"a": ([None], -1)}, drop_remainder=True))


@case
def bucket_length_function(ds):
    return rows(buckets(ds, ["a", "b"], [1], [9, 9], lambda a, b: int(b) % 2).project(["b"]))


@case
def error_bucket(ds):
    return errors(
        lambda: buckets(ds, ["a"], [3], [2]),
        lambda: buckets(ds, ["a"], [3, 3], [2, 2, 2]),
        lambda: buckets(ds, ["a"], [], [2]),
        lambda: buckets(ds, ["a", "b"], [3], [2, 2]),
        lambda: buckets(ds, ["z"], [3], [2, 2]),
        lambda: buckets(ds, ["a"], [3], [2, 2], pad_info={"a": ([None], 0)}, pad_to_bucket_boundary=True),
    )


# ---------------------------------------------------------------- map, filter


@case
def map_defaults_to_first_column(ds):
    return named(pairs(ds, 2).map(lambda x: x + 1)), named(pairs(ds, 1).map(lambda x: x, output_columns="z"))


@case
def map_other_count_moves_to_front(ds):
    return named(triple(ds).map(lambda b: (b, -b), "b", ["y", "z"])), named(
        triple(ds).map(lambda b, c: b + c, ["b", "c"], ["s"])
    )


@case
def map_list_of_operations(ds):
    return rows(seq(ds, 3).map([lambda x: (x, x + 1), lambda x, y: x * y]))


@case
def map_result_types(ds):
    return [kinds(seq(ds, 1).map(lambda x, r=r: r)) for r in (1, 1.5, True, "s", [1, 2])]


@case
def map_workers_keep_order(ds):
    return rows(seq(ds, 8).map(slow_when_even, num_parallel_workers=2))


@case
def error_map(ds):
    return errors(
        lambda: pairs(ds).map(fail),
        lambda: pairs(ds).map(lambda x: None),
        lambda: pairs(ds).map(lambda x: x, "z"),
        lambda: pairs(ds).map(lambda x: (x, x), "a"),
        lambda: pairs(ds).map(lambda x, y: x, ["a", "b"]),
        lambda: pairs(ds).map(5),
    )


@case
def filter_defaults_to_all_columns(ds):
    return sized(pairs(ds).filter(lambda a, b: b > 10)), rows(pairs(ds).filter(lambda b: b < 30, input_columns="b"))


@case
def error_filter(ds):
    return errors(
        lambda: seq(ds).filter(3), lambda: pairs(ds).filter(lambda a: True), lambda: seq(ds).filter(bool, "z")
    )


# ---------------------------------------------------------------- other steps


@case
def shuffle_buffer_limits_how_early_a_row_comes(ds):
    got = rows(stream(ds, 300).shuffle(4))
    return shuffled(got, 300), max(row - place for place, row in enumerate(got))


@case
def shuffle_keeps_rows_whole(ds):
    got = rows(pairs(ds, 30).shuffle(1000))
    return shuffled([a - 1 for a, _ in got], 30), all(b == 10 * a for a, b in got)


@case
def take_and_skip_start_afresh(ds):
    return epochs(stream(ds, 5).skip(1).take(2)), rows(seq(ds, 5).take(2).repeat(2))


@case
def error_counts(ds):
    wrong = [("take", 0), ("take", -2), ("skip", -1), ("repeat", 0), ("shuffle", 1), ("take", 1.0)]
    return errors(*(lambda m=m, k=k: getattr(seq(ds), m)(k) for m, k in wrong))


@case
def repeat_before_and_after_batch(ds):
    return sized(seq(ds, 3).repeat(2).batch(2)), sized(seq(ds, 3).batch(2).repeat(2))


@case
def repeat_reshuffles(ds):
    got = rows(source(ds, 40).repeat(2))
    return shuffled(got[:40], 40), shuffled(got[40:], 40), got[:40] != got[40:]


@case
def zip_stops_at_shortest(ds):
    return sized(seq(ds, 3).zip(seq(ds, 5, "b"))), named(ds.zip((seq(ds, 1, "c"), pairs(ds))))


@case
def error_zip(ds):
    return errors(lambda: seq(ds).zip(seq(ds)), lambda: ds.zip((seq(ds),)), lambda: seq(ds).zip(3))


@case
def concat_with_sampler(ds):
    def joined(sampler):
        data = seq(ds, 3) + listed(ds, [10, 11, 12, 13])
        data.use_sampler(sampler)
        return rows(data)

    return [joined(ds.DistributedSampler(2, i, shuffle=False)) for i in (0, 1)], sorted(joined(ds.RandomSampler()))


@case
def error_concat(ds):
    return errors(
        lambda: seq(ds) + seq(ds, name="b"),
        lambda: pairs(ds) + pairs(ds).project(["b", "a"]),
        lambda: seq(ds) + listed(ds, [1.5]),
        lambda: seq(ds) + listed(ds, [np.array([1])]),
        lambda: seq(ds) + 3,
    )


@case
def flat_map_and_apply(ds):
    return [
        sized(seq(ds, 3).flat_map(lambda x: seq(ds, int(x) + 1))),
        rows(seq(ds, 3).apply(lambda d: d.batch(2))),
        errors(lambda: seq(ds).flat_map(1), lambda: seq(ds).flat_map(lambda x: 1), lambda: seq(ds).apply(lambda d: 1)),
    ]


@case
def error_project_and_rename(ds):
    return errors(
        lambda: pairs(ds).project("z"),
        lambda: pairs(ds).project([]),
        lambda: pairs(ds).rename("z", "y"),
        lambda: pairs(ds).rename("a", "b"),
        lambda: pairs(ds).rename(["a", "b"], ["x"]),
    )


@case
def steps_leave_their_input_alone(ds):
    data = seq(ds, 3)
    batched = data.batch(2)
    return rows(batched), rows(data)


@case
def split_in_order(ds):
    return [
        [sized(p) for p in d.split([2, 1], randomize=False)] for d in (seq(ds, 3), stream(ds, 3), seq(ds, 6).batch(2))
    ]


@case
def split_at_random_with_a_seed(ds):
    ds.config.set_seed(7)
    answer = []
    for data in (seq(ds, 50), stream(ds, 50)):
        large, small = [epochs(p) for p in data.split([0.8, 0.2])]
        answer.append([len(large[0]), len(small[0]), shuffled(large[0] + small[0], 50), set(small[0]) == set(small[1])])
    return answer


@case
def error_split(ds):
    wrong = [[5, 4], [0.5, 0.4], [5, 0.5], [0.01, 0.99], [10, 0], []]
    return errors(
        *(lambda s=s: seq(ds).split(s) for s in wrong), lambda: seq(ds, num_shards=2, shard_id=0).split([2, 3])
    )


# ---------------------------------------------------------------- iterators and getters


@case
def tuple_iterator_columns(ds):
    return drain(triple(ds).create_tuple_iterator(columns=["c", "a"], num_epochs=1, output_numpy=True))


@case
def iterator_has_endless_epochs_by_default(ds):
    iterator = seq(ds, 2).create_tuple_iterator(output_numpy=True)
    return [drain(iterator) for _ in range(4)]


@case
def iterator_resumes_within_an_epoch(ds):
    iterator = reader(seq(ds, 4), 2)
    next(iterator)
    return drain(iterator), drain(iterator)


@case
def error_iterator_epochs(ds):
    iterator = reader(seq(ds, 2), 1)
    drain(iterator)
    return errors(lambda: next(iterator), lambda: reader(seq(ds), -2))


@case
def tensor_interface(ds):
    x, y = next(listed(ds, [(np.full((2, 1), 1.5, np.float32), np.uint32(7))], "xy").create_tuple_iterator())
    return [
        [kind(x.asnumpy()), kind(np.asarray(x)), x.tolist(), float(x[0, 0])],
        [x.shape, y.shape, x.ndim, x.size, len(x)],
        [int(y), y.item(), bool(y == 7), str(y), str(x)],
        [str(x.dtype).lower(), str(y.dtype).lower()],
    ]


@case
def output_shapes_and_types(ds):
    data = listed(ds, [(np.ones((2, 3), np.float32), 1)] * 3, "xy").batch(2)
    return data.output_shapes(), [np.dtype(t).name for t in data.output_types()], data.get_col_names(), len(data)


@case
def output_shapes_estimate(ds):
    return ragged(ds).output_shapes(), ragged(ds).output_shapes(estimate=True)


# ---------------------------------------------------------------- ready-made datasets


@case
def numpy_slices_forms(ds):
    forms = [[1, 2], [[1, 2], [3, 4]], (np.eye(2), np.arange(2)), {"y": [1, 2], "x": ["a", "b"]}]
    renamed = ds.NumpySlicesDataset({"y": [1], "x": [2]}, ["p", "q"])
    return [named(ds.NumpySlicesDataset(f, shuffle=False)) for f in forms], named(renamed)


@case
def numpy_slices_order(ds):
    shard = ds.NumpySlicesDataset(np.arange(5), shuffle=False, num_shards=2, shard_id=1)
    return shuffled(rows(ds.NumpySlicesDataset(np.arange(50))), 50), rows(shard)


@case
def error_numpy_slices(ds):
    return errors(*(lambda a=a: ds.NumpySlicesDataset(*a) for a in ([([1, 2], [3])], [[]], [[1], ["a", "b"]], [3])))


@case
def mnist_usage_and_file_names(ds):
    def use(folder):
        return [
            rows(ds.MnistDataset(folder, u, shuffle=False).project("label")) for u in (None, "all", "train", "test")
        ]

    return with_mnist(use), with_mnist(use, dot=".")


@case
def mnist_pk_sampler(ds):
    def use(folder):
        return [rows(ds.MnistDataset(folder, "train", sampler=ds.PKSampler(k)).project("label")) for k in (1, 3)]

    return with_mnist(use)


@case
def mnist_tutorial(ds):
    def use(folder):
        data = ds.MnistDataset(folder, shuffle=False).shuffle(buffer_size=64)
        seen = []
        for step in (lambda d: d, lambda d: d.map(ds.vision.Rescale(1.0 / 255.0, 0)), lambda d: d.batch(batch_size=4)):
            data = step(data)
            x, _ = next(data.create_tuple_iterator())
            seen.append([x.shape, str(x.dtype).lower(), float(x.asnumpy().max())])
        return seen

    return with_mnist(use)


# ---------------------------------------------------------------- transforms


@case
def rescale(ds):
    return through(ds, ds.vision.Rescale(1 / 255, 0), image()), through(
        ds, ds.vision.Rescale(2, -1), np.array([1.0, 2.5])
    )


@case
def normalize(ds):
    normalize = ds.vision.Normalize
    return [
        through(ds, normalize([1, 2, 3], [1, 2, 4]), image()),
        through(ds, normalize([1, 2], [2, 4], is_hwc=False), image()),
        through(ds, normalize([1], [2]), image()),
        through(ds, normalize((1,), (2,)), image()[0]),
    ]


@case
def channels_first(ds):
    return [through(ds, op, x) for op in (ds.vision.HWC2CHW(), ds.vision.ToTensor()) for x in (image(), image()[0])]


@case
def type_cast(ds):
    casts = [(np.int32, [1.7, -1.7]), (np.uint8, [300, -1]), ("float32", [1]), (np.bool_, [0, 2])]
    return [through(ds, ds.transforms.TypeCast(t), np.array(x)) for t, x in casts]


@case
def one_hot(ds):
    labels = [np.uint32(1), np.array([1]), np.array([1, 2], np.int32), np.array([[1], [2]])]
    return [through(ds, ds.transforms.OneHot(3), x) for x in labels], through(ds, ds.transforms.OneHot(4, 0.1), 1)


@case
def pad_end(ds):
    pads = [(([4], 9), [1, 2]), (([1],), [1, 2]), (([2, 3],), [[1, 2]]), (([3], "pad"), ["a"])]
    return [through(ds, ds.transforms.PadEnd(*a), np.array(x)) for a, x in pads]


@case
def error_transforms(ds):
    return errors(
        lambda: through(ds, ds.transforms.OneHot(3), 3),
        lambda: through(ds, ds.transforms.OneHot(3), 1.0),
        lambda: ds.transforms.OneHot(0),
        lambda: through(ds, ds.transforms.PadEnd([2, 3]), np.array([1, 2])),
        lambda: ds.transforms.Compose([]),
        lambda: ds.transforms.Compose([1]),
    )


# ---------------------------------------------------------------- images


def picture(*shape):
    """Noise that is the same everywhere."""
    shape = shape or (23, 37, 3)
    return np.frombuffer(hashlib.shake_128().digest(int(np.prod(shape))), np.uint8).reshape(shape).copy()


def file_of(pixels, kind="PNG", **options):
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, kind, **options)
    return np.frombuffer(stream.getvalue(), np.uint8)


def digest(x):
    return f"{x.dtype}{list(x.shape)} {hashlib.sha256(x.tobytes()).hexdigest()[:10]}"


def made(ds, operations, value):
    ((x,),) = reader(listed(ds, [(value,)]).map(operations))
    return x


def on_each_kind(ds, *makers, shapes=((23, 37, 3), (30, 17), (30, 17, 1))):
    """On arrays, and on one of Pillow's images. Each is made anew, since MindSpore's remember their first input."""
    arrays = [made(ds, make(), picture(*shape)) for make in makers for shape in shapes]
    return [*map(digest, arrays), *(digest(made(ds, [ds.vision.ToPIL(), make()], picture())) for make in makers)]


@case
def decode(ds):
    exif = Image.Exif()
    exif[0x0112] = 6
    files = [file_of(picture(), kind) for kind in ("PNG", "BMP", "TIFF")]
    files += [file_of(picture(9, 8)), file_of(picture(9, 8, 4)), file_of(picture(), exif=exif)]
    return [digest(made(ds, ds.vision.Decode(to_pil), file)) for file in files for to_pil in (False, True)]


@case
def decode_a_photo(ds):
    package = Path(importlib.util.find_spec("sklearn").origin).parent
    photo = np.fromfile(package / "datasets" / "images" / "china.jpg", np.uint8)
    v = ds.vision
    chains = [[v.Decode()], [v.Decode(), v.Resize(256), v.CenterCrop(224), v.HWC2CHW()]]
    chains += [[v.Decode(True), v.Resize(256), v.CenterCrop(224)], [v.RandomCropDecodeResize(64, (2, 2), (0.5, 2))]]
    return [digest(made(ds, chain, photo)) for chain in chains]


@case
def resize(ds):
    v = ds.vision
    sizes = (9, (40, 50), (30, 17))
    ways = [lambda s=size, i=way: v.Resize(s, i) for size in sizes for way in (v.Inter.NEAREST, v.Inter.LINEAR)]
    others = [made(ds, v.Resize(size, way), picture()) for size in sizes for way in (v.Inter.AREA, v.Inter.PILCUBIC)]
    others += [made(ds, [v.ToPIL(), v.Resize(9, way)], picture()) for way in (v.Inter.ANTIALIAS, v.Inter.CUBIC)]
    return on_each_kind(ds, *ways), [*map(digest, others)], digest(made(ds, v.Resize(5), picture(2, 9, 8, 3)))


@case
def resize_finds_the_longer_side(ds):
    shapes = [(height, width) for height in (3, 7, 41, 49) for width in (7, 23, 49, 107)]
    arrays = [ds.vision.Resize(size)(picture(*shape)).shape for shape in shapes for size in (21, 41, 49)]
    return arrays, [ds.vision.Resize(49)(Image.fromarray(picture(*shape))).size for shape in shapes]


@case
def center_crop(ds):
    sizes = (10, (9, 16), (34, 12), (41, 40))
    return on_each_kind(ds, *(lambda size=size: ds.vision.CenterCrop(size) for size in sizes))


@case
def pad(ds):
    v = ds.vision
    makers = [lambda p=p, b=b: v.Pad(p, (1, 2, 3), b) for p in (2, (1, 2), (1, 2, 3, 40)) for b in v.Border]
    return on_each_kind(ds, *makers), digest(made(ds, v.Pad(1, 7), picture().astype(np.float32)))


@case
def to_pil(ds):
    shapes = (4, 5), (4, 5, 1), (4, 5, 2), (4, 5, 3), (4, 5, 4)
    images = [ds.vision.ToPIL()(picture(*shape)) for shape in shapes]
    tensor = made(ds, [ds.vision.ToPIL(), lambda each: each.rotate(180), ds.vision.ToTensor()], picture(1, 2, 3))
    return [(each.mode, each.size, digest(np.asarray(each))) for each in images], tensor


@case
def random_transforms_that_have_no_choice(ds):
    v = ds.vision
    return on_each_kind(
        ds,
        lambda: v.RandomHorizontalFlip(1),
        lambda: v.RandomHorizontalFlip(0),
        lambda: v.RandomVerticalFlip(1),
        lambda: v.RandomCrop((25, 41), (2, 1), fill_value=9),
        lambda: v.RandomCrop((25, 41), (2, 1), padding_mode=v.Border.REFLECT),
        lambda: v.RandomResizedCrop(16, (2, 2), (1, 1)),
        lambda: v.RandomRotation((90, 90), expand=True),
        lambda: v.RandomRotation((-90, -90), center=(5, 7), fill_value=9),
        shapes=[(23, 37, 3), (23, 37)],
    )


@case
def brightness_contrast_and_saturation(ds):
    changes = [{name: (x, x)} for name in ("brightness", "contrast", "saturation") for x in (0.6, 1.5)]
    return [digest(made(ds, ds.vision.RandomColorAdjust(**change), picture())) for change in changes]


@case
def near_cubic_resize_hue_and_rotation(ds):
    v = ds.vision
    noisy = [v.Resize((4, 5), v.Inter.CUBIC), *(v.RandomColorAdjust(hue=(x, x)) for x in (0.2, -0.3))]
    ramp = np.add.outer(np.arange(9) * 7, np.arange(8) * 3).astype(np.uint8)
    turned = [made(ds, v.RandomRotation((33, 33), v.Inter.LINEAR, expand), ramp) for expand in (False, True)]
    return [*(made(ds, each, picture(3, 4, 3)) for each in noisy), *turned]


@case
def several_columns_get_one_draw(ds):
    v = ds.vision
    data = listed(ds, [(picture(), picture())] * 20, "ab")
    for each in (v.RandomCrop(20), v.RandomHorizontalFlip(), v.RandomVerticalFlip(), v.RandomResizedCrop(8)):
        data = data.map(each, ["a", "b"])
    found = rows(data)
    return all(a == b for a, b in found), len({str(a) for a, _ in found}) > 15


@case
def boxes_are_erased(ds):
    def boxes(operation, shape):
        found = [x for (x,) in reader(listed(ds, [(np.ones(shape, np.float32),)] * 300).map(operation))]
        return sorted({int((x != 1).sum()) for x in found}), sorted({float(x.max()) for x in found})

    v = ds.vision
    erasing = v.RandomErasing(0.5, (0.25, 0.25), (4 / 9, 4 / 9), (2, 3, 4))
    return boxes(v.CutOut(2), (3, 3, 3)), boxes(v.CutOut(2, is_hwc=False), (1, 3, 3)), boxes(erasing, (3, 12, 8))


@case
def error_images(ds):
    v = ds.vision
    return errors(
        lambda: v.Resize(0),
        lambda: v.Resize((1, 2, 3)),
        lambda: v.Resize(2.5),
        lambda: v.CenterCrop(-1),
        lambda: v.Pad(-1),
        lambda: v.Pad((1, 2, 3)),
        lambda: v.Pad(1, 256),
        lambda: v.Pad(1, padding_mode="edge"),
        lambda: v.RandomHorizontalFlip(1.5),
        lambda: v.RandomResizedCrop(4, (1, 0.5)),
        lambda: v.RandomResizedCrop(4, ratio=(0, 1)),
        lambda: v.RandomRotation(-1),
        lambda: v.RandomRotation((2, 1)),
        lambda: v.RandomColorAdjust(hue=0.6),
        lambda: v.RandomColorAdjust(brightness=-1),
        lambda: v.RandomErasing(value="noise"),
        lambda: v.CutOut(0),
        lambda: made(ds, v.Decode(), picture()),
        lambda: made(ds, v.Resize(4), file_of(picture())),
        lambda: made(ds, v.RandomCrop(40), picture()),
        lambda: made(ds, v.CutOut(40), picture()),
        lambda: seq(ds).map(v.HWC2CHW),
    )


def with_images(use):
    names = ["cat/2.png", "cat/10.png", "cat/b.bmp", "Dog/1.png", "10/1.png", "9/1.png", "9/A.png"]
    with tempfile.TemporaryDirectory() as folder:
        for number, name in enumerate(names):
            Path(folder, name).parent.mkdir(exist_ok=True)
            Image.fromarray(np.uint8([[number]])).save(Path(folder, name))
        Path(folder, "empty").mkdir()
        Path(folder, "README").write_text("")
        return use(folder)


def first_values(data):
    return [[int(x.flat[0]) for x in row] for row in reader(data)]


@case
def image_folder(ds):
    def use(folder):
        data = ds.ImageFolderDataset(folder, shuffle=False, decode=True)
        encoded, labels = next(reader(ds.ImageFolderDataset(folder, shuffle=False)))
        facts = data.get_col_names(), len(data), data.batch(2).num_classes(), data.output_shapes(), kind(labels)
        return facts, first_values(data), encoded.tobytes() == Path(folder, "10", "1.png").read_bytes()

    return with_images(use)


@case
def image_folder_options(ds):
    def use(folder):
        choices = [
            {"shuffle": False, "extensions": [".bmp"]},
            {"shuffle": False, "class_indexing": {"cat": 7, "9": 3}},
            {"shuffle": False, "num_shards": 3, "shard_id": 2},
            {"shuffle": False, "num_samples": 2, "decrypt": lambda _: Path(folder, "cat", "b.bmp").read_bytes()},
        ]
        chosen = ds.ImageFolderDataset(folder, class_indexing={"cat": 7, "9": 3})
        found = [first_values(ds.ImageFolderDataset(folder, decode=True, **options)) for options in choices]
        balanced = rows(ds.ImageFolderDataset(folder, sampler=ds.PKSampler(2)).project("label"))
        return found, balanced, chosen.num_classes(), chosen.get_class_indexing()

    return with_images(use)


@case
def cifar(ds):
    """MindSpore takes only files of the real lengths."""
    with tempfile.TemporaryDirectory() as ten, tempfile.TemporaryDirectory() as hundred:
        for folder, name, classes in (
            (ten, "data_batch_1", [10]),
            (ten, "test_batch", [7]),
            (hundred, "test", [20, 99]),
        ):
            labels = [np.arange(10_000) % count for count in classes]
            records = np.column_stack([*labels, np.tile(picture(4, 3072), (2500, 1)).astype(np.uint8)])
            records.astype(np.uint8).tofile(Path(folder, f"{name}.bin"))
        sources = [ds.Cifar10Dataset(ten, usage, shuffle=False) for usage in (None, "train", "test")]
        sources.append(ds.Cifar100Dataset(hundred, "test", shuffle=False))
        found = [(data.get_col_names(), len(data), [*map(digest, next(reader(data.batch(30))))]) for data in sources]
        return found, rows(ds.Cifar100Dataset(hundred, "test", sampler=ds.PKSampler(1)).project("coarse_label"))


# ---------------------------------------------------------------- chained samplers and settings


class OnlyIndexed:
    def __len__(self):
        return 3

    def __getitem__(self, place):
        return [7, 2, 5][place]


@case
def sampler_that_can_only_be_indexed(ds):
    return sized(source(ds, sampler=OnlyIndexed()))


@case
def sampler_with_children(ds):
    outer, middle = ds.SequentialSampler(1, 3), ds.SubsetSampler([4, 3, 2, 1, 0])
    middle.add_child(ds.DistributedSampler(2, 1, shuffle=False))
    outer.add_child(middle)
    data = source(ds, sampler=outer)
    found = rows(data), outer.get_child() is middle, outer.get_num_samples()
    data.use_sampler(ds.SubsetSampler([0, 4]))
    return found, rows(data), errors(lambda: outer.add_child(ds.RandomSampler()))


@case
def config_settings(ds):
    found = []
    for name, value in {"prefetch_size": 3, "num_parallel_workers": 2, "enable_shared_mem": False}.items():
        get, put = getattr(ds.config, f"get_{name}"), getattr(ds.config, f"set_{name}")
        before = get()
        put(value)
        found += [
            get(),
            rows(seq(ds, 3).map(lambda a: a + 1)),
            errors(lambda put=put: put(0), lambda put=put: put("1")),
        ]
        put(before)
    return found, ds.config.get_prefetch_size(), ds.config.get_numa_enable(), ds.config.get_enable_shared_mem()


@case
def iterator_knows_its_columns(ds):
    return pairs(ds).create_tuple_iterator(num_epochs=1).get_col_names()


# ---------------------------------------------------------------- recording


def answer(name, ds):
    """As text, so that 1, 1.0 and true all differ."""
    return json.dumps(plain(CASES[name](ds)), sort_keys=True)


class NumPy1:
    """MindSpore counts on the old meaning of array(x, copy=False), without which it refuses scalars and lists."""

    def __getattr__(self, name):
        return getattr(np, name)

    @staticmethod
    def array(x, *args, copy=True, **options):
        return np.array(x, *args, copy=copy or None, **options)


def record():
    ds = importlib.import_module("mindspore.dataset")
    if not np.__version__.startswith("1."):
        for module in ("datasets_user_defined", "iterators"):
            importlib.import_module(f"mindspore.dataset.engine.{module}").np = NumPy1()
    seeded_last = sorted(CASES, key=lambda name: "seed" in name.split("_"))  # a seed cannot be unset
    ANSWERS.write_text("{\n" + ",\n".join(f' "{name}": {answer(name, ds)}' for name in seeded_last) + "\n}\n")
    NAMES.write_text(json.dumps(public_names(ds), indent=1) + "\n")


def public_names(ds):
    """The datasets, samplers, transforms and settings, without the helpers that MindSpore's modules also show."""

    def own(module):
        found = inspect.getmembers(module, lambda value: getattr(value, "__module__", "").startswith(ds.__name__))
        return [name for name, _ in found if not name.startswith("_")]

    inner = ("Base", "Deserialized", "SyncWait", "Transfer")
    top = [name for name in own(ds) if name.endswith(("Dataset", "Sampler")) and not any(x in name for x in inner)]
    settings = [name for name in own(ds.config) if name.startswith(("set_", "get_"))]
    groups = {"": top, "vision": own(ds.vision), "transforms": own(ds.transforms), "config": settings}
    return {group: " ".join(names) for group, names in groups.items()}


if __name__ == "__main__":
    record()
