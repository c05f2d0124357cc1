import inspect
import itertools
import json
import subprocess
import sys
import tracemalloc
import types
from collections import UserDict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dl4j_dataset as dl
import dl4j_dataset.pipeline as ds
from dl4j_dataset.pipeline._nodes import streams
from tests.pipeline.mindspore_cases import (
    Counting,
    Indexed,
    epochs,
    fail_at_three,
    kinds,
    listed,
    named,
    reader,
    rows,
    schema_of,
    seq,
    shuffled,
    source,
    stream,
)


def test_the_constructor_has_mindspores_parameters():
    assert [(p.name, p.default) for p in inspect.signature(dl.GeneratorDataset).parameters.values()][1:] == [
        *dict.fromkeys(["column_names", "column_types", "schema", "num_samples"]).items(),
        ("num_parallel_workers", 1),
        *dict.fromkeys(["shuffle", "sampler", "num_shards", "shard_id"]).items(),
        ("python_multiprocessing", True),
        ("max_rowsize", 6),
        *dict.fromkeys(["batch_sampler", "collate_fn"]).items(),
    ]


def test_a_pipeline_imports_no_other_library():
    program = """
import sys, numpy.random
before = set(sys.modules)
import dl4j_dataset.pipeline as ds
list(ds.GeneratorDataset([(1, 2)], ["x", "y"]).to_datasets(1))
print(*{name.split(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names - {"numpy", "__mp_main__"})
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["dl4j_dataset"]


@pytest.mark.parametrize(
    "items", [[5, 6, 7], (5, 6, 7), range(5, 8), np.arange(5, 8), {0: 5, 1: 6, 2: 7}, Indexed(3, lambda i: i + 5)]
)
def test_random_access_sources(items):
    assert epochs(listed(ds, items)) == [[5, 6, 7]] * 2


def test_getitem_wins_over_iter_and_is_given_an_int64():
    class Both(Indexed):
        def __iter__(self):
            raise AssertionError

    assert rows(listed(ds, Both(2, lambda i: type(i).__name__))) == ["int64"] * 2


def test_a_zip_is_shuffled_like_a_list():
    assert shuffled([a for a, _ in rows(ds.GeneratorDataset(zip(range(50), range(50), strict=True), ["a", "b"]))], 50)


@pytest.mark.parametrize(
    "make", [lambda: Counting(0, 3), lambda: lambda: range(3), lambda: iter([0, 1, 2]), lambda: map(int, "012")]
)
def test_streams_start_again_and_list_reads_them_whole(make):
    data = ds.GeneratorDataset(make(), "a")
    assert [int(a) for (a,) in list(data)] == [0, 1, 2]
    assert epochs(data) == [[0, 1, 2]] * 2


def test_a_dataset_is_a_source():
    assert epochs(ds.GeneratorDataset(seq(ds, 3).batch(2), "b")) == [[[0, 1], [2]]] * 2


def test_what_is_no_source():
    class Unsized:
        def __getitem__(self, index):
            return 1

    with pytest.raises(TypeError, match="source must be"):
        ds.GeneratorDataset(3, "a")
    with pytest.raises(RuntimeError, match="needs a __len__"):
        rows(ds.GeneratorDataset(Unsized(), "a"))


def test_an_iterator_class_that_cannot_start_again_is_warned_of():
    class Once(Counting):
        rest = iter(range(2))

        def __iter__(self):
            return self

    data = ds.GeneratorDataset(Once(0, 0), "a")
    assert rows(data) == [0, 1]
    with pytest.warns(dl.DataWarning, match="lambda"):
        assert rows(data) == []


def test_two_readers_of_one_iterator_class_are_refused():
    data = ds.GeneratorDataset(Counting(0, 5), "a")
    with pytest.raises(RuntimeError, match="its own iterator"):
        rows(data.zip(data.rename("a", "b")))


def test_a_generator_is_replayed_to_readers_at_any_place():
    data = ds.GeneratorDataset((np.array([i]) for i in range(5)), "a")
    first = reader(data)
    next(first)[0][:] = 9  # must not reach the rows that are kept
    assert data.output_shapes() == [[1]]
    assert rows(data.batch(2)) == [[[0], [1]], [[2], [3]], [[4]]]
    assert [int(a[0]) for (a,) in first] == [1, 2, 3, 4]


def test_a_generator_past_the_limit_is_let_go(monkeypatch):
    monkeypatch.setattr(streams, "REPLAY_LIMIT", 1 << 20)
    data = ds.GeneratorDataset((np.zeros(1 << 16, np.uint8) for _ in range(200)), "a")
    tracemalloc.start()
    try:
        assert sum(1 for _ in data) == 200
        held, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < 1 << 19
    assert peak < 2 << 20
    with pytest.raises(RuntimeError, match="more than 1 MB.*lambda: "):
        rows(data)


def test_a_generator_that_raised_does_not_seem_short_afterwards():
    data = ds.GeneratorDataset((fail_at_three(i) for i in range(5)), "a")
    for _ in range(2):
        with pytest.raises(RuntimeError, match="bad row"):
            rows(data)


@pytest.mark.parametrize("step", [lambda d: d, lambda d: d.shuffle(8), lambda d: d.batch(4)])
@pytest.mark.parametrize("kind", ["callable", "generator", "indexed", "dict", "map"])
def test_a_refilled_buffer_is_read_correctly(kind, step):
    buffer = np.zeros(1, int)

    def refill(i):
        buffer[0] = i
        return buffer

    data = {
        "callable": lambda: ds.GeneratorDataset(lambda: map(refill, range(4)), "a"),
        "generator": lambda: ds.GeneratorDataset(map(refill, range(4)), "a"),
        "indexed": lambda: listed(ds, Indexed(4, refill)),
        "dict": lambda: listed(ds, Indexed(4, lambda i: {"x": refill(i)})),
        "map": lambda: seq(ds, 4).map(refill),
    }[kind]()
    values = [a["x"] if kind == "dict" else a for (a,) in list(reader(step(data)))]
    assert sorted(np.concatenate(values, axis=None)) == [0, 1, 2, 3]


@given(st.lists(st.sampled_from(range(7)), min_size=1, max_size=6))
def test_any_mixture_of_values_arrives_as_it_was_and_is_writable(picks):
    square = np.arange(4.0).reshape(2, 2)
    choices = [square, square.T, square.astype("i8"), square[0], square[:0], np.array(1.0), 2.0]
    items = [choices[pick] for pick in picks]
    ((found,),) = reader(
        listed(ds, items).batch(9, per_batch_map=lambda a, _: {"rows": [np.add(x, 0, out=x) for x in a]})
    )
    assert [(x.dtype, x.shape, x.tolist()) for x in found["rows"]] == [
        (x.dtype, x.shape, x.tolist()) for x in map(np.asarray, items)
    ]


@pytest.mark.parametrize("make", [ds.GeneratorDataset, ds.NumpySlicesDataset])
def test_writing_to_a_row_leaves_the_source_alone(make):
    array = np.zeros((3, 2))
    assert rows(make(array, "a", shuffle=False).map(lambda x: np.add(x, 1, out=x))) == [[1, 1]] * 3
    assert not array.any()


@pytest.mark.parametrize("random_access", [True, False])
@pytest.mark.parametrize("size", [1, 2, 32])
def test_a_failure_names_the_row_and_chains_the_cause(random_access, size):
    def build(row):
        return listed(ds, Indexed(9, row) if random_access else lambda: map(row, range(9))).batch(size)

    with pytest.raises(RuntimeError, match="row 3 of the source: KeyError: 'bad row'") as caught:
        rows(build(fail_at_three))
    assert isinstance(caught.value.__cause__, KeyError)
    with pytest.raises(RuntimeError, match="row 3 of the source: it has 2 column.*not the 1") as caught:
        rows(build(lambda i: (1, 2) if i == 3 else 1))
    assert caught.value.__cause__ is not None


def test_a_shuffled_failure_names_the_index_in_the_source():
    with pytest.raises(RuntimeError, match="row 3 of"):
        rows(ds.GeneratorDataset(Indexed(50, fail_at_three), "a").batch(8))


@pytest.mark.parametrize("value", [1j, np.datetime64("2020"), np.ones(2, ">f4"), np.array([None]), 2**70])
def test_values_that_no_column_can_hold(value):
    with pytest.raises(RuntimeError, match="row 1 of the source"):
        rows(listed(ds, [0, (value,)]))


def test_a_big_endian_array_is_told_how_to_convert():
    with pytest.raises(RuntimeError, match="newbyteorder"):
        rows(listed(ds, np.ones((2, 2), ">f4")))


def test_any_iterable_is_columns_and_a_tensor_is_one():
    assert rows(listed(ds, [iter([1, 2]), range(3, 5)], "ab")) == [[1, 2], [3, 4]]
    assert rows(listed(ds, [tensor for (tensor,) in seq(ds, 4).batch(2)])) == [[0, 1], [2, 3]]


def test_a_dict_is_one_column():
    data = listed(ds, [{"a": 1, "text": "x", "list": [1, 2.5], "none": None}])
    ((value,),) = reader(data)
    assert (value["a"].shape, value["text"].dtype.kind, value["none"]) == ((), "U", None)
    assert [item.dtype.name for item in value["list"]] == ["int64", "float64"]
    assert next(iter(data))[0]["a"].asnumpy() == 1
    assert (data.output_types(), data.output_shapes()) == ([np.dtype(object)], [[0]])


def test_indexing_gives_the_sources_item_at_the_samplers_place():
    items = ["a", "b", "c"]
    assert ds.GeneratorDataset(items, "x", sampler=[2, 0])[0] == "c"
    assert ds.NumpySlicesDataset(([1, 2], [3, 4]), shuffle=False)[1] == (2, 4)
    mixed = source(ds, 50)
    assert shuffled([mixed[i] for i in range(50)], 50)
    for data, index in [(mixed, -1), (mixed, 50), (stream(ds), 0)]:
        with pytest.raises(RuntimeError):
            data[index]


class MindSporeType:
    def __str__(self):
        return "Float32"


@pytest.mark.parametrize("spelling", [np.float32, np.dtype("f4"), "float32", MindSporeType()])
@pytest.mark.parametrize("wrap", [list, iter, np.array])
def test_column_types_check_and_never_cast(spelling, wrap):
    assert kinds(listed(ds, wrap([np.float32(1)]), column_types=[spelling])) == [[["float32", []]]]
    with pytest.raises(RuntimeError, match="row 0 .* float64 in column 'a', where float32 was declared"):
        rows(listed(ds, wrap([1.0]), column_types=[spelling]))


def test_mindspores_own_types():
    mindspore = pytest.importorskip("mindspore")
    types = [mindspore.bool_, mindspore.uint8, mindspore.float32, mindspore.string]
    assert len(rows(listed(ds, [(True, np.uint8(1), np.float32(1), "a")], "abcd", column_types=types))) == 1


def test_column_types_see_every_row_and_every_column():
    with pytest.raises(RuntimeError, match="row 2 .* float64"):
        rows(listed(ds, [1, 2, 3.0], column_types=["int64"]).batch(3))
    with pytest.raises(RuntimeError, match="1 entries"):
        rows(listed(ds, [(1, 2)], "ab", column_types=["int64"]))
    assert rows(listed(ds, ["x"], column_types=[str, "int8"])) == ["x"]
    for wrong in ("int64", ["complex64"], ["no such type"]):
        with pytest.raises(TypeError):
            listed(ds, [1], column_types=wrong)


def test_a_schemas_names_win_and_its_shapes_are_not_checked():
    assert named(listed(ds, [1], "a", schema=schema_of(ds, ("z", np.int64, [5, 5])))) == [[["z", 1]]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_schema_file_keyed_by_name_keeps_its_order(tmp_path, encoding):
    path = tmp_path / "schema.json"
    path.write_text(json.dumps({"columns": {"z": {"type": "int64"}, "a": {"type": "string"}}}), encoding)
    assert named(ds.GeneratorDataset([(1, "x")], schema=path)) == [[["z", 1], ["a", "x"]]]


def test_a_schema_survives_json():
    schema, copy = schema_of(ds, ("z", "int64", [2, -1]), ("a", "bool")), ds.Schema()
    copy.from_json(json.loads(schema.to_json()))
    assert str(copy) == schema.to_json()


@pytest.mark.parametrize("text", ["{", "[]", '{"columns": 3}', '{"columns": [{"name": "a", "type": "real"}]}'])
def test_a_bad_schema_file_is_named(tmp_path, text):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(RuntimeError, match="bad.json is not a schema"):
        ds.Schema(tmp_path / "bad.json")


@pytest.mark.parametrize("sampler", [[1], range(2), ds.SequentialSampler()])
@pytest.mark.parametrize(
    "options", [{"shuffle": True}, {"shuffle": False}, {"num_shards": 2, "shard_id": 0}, {"shard_id": 0}]
)
def test_a_sampler_excludes_other_orders(sampler, options):
    with pytest.raises(ValueError, match="its own order"):
        source(ds, sampler=sampler, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"num_shards": 2},
        {"shard_id": 0},
        {"num_shards": 2, "shard_id": -1},
        {"num_shards": 2, "shard_id": 2},
        {"num_shards": 0, "shard_id": 0},
        {"num_parallel_workers": 5},
        {"sampler": ds.SequentialSampler(), "num_samples": 2},
        {"collate_fn": list},
        {"batch_sampler": [[0]], "shuffle": False},
        {"batch_sampler": [[0]], "sampler": [0]},
        {"batch_sampler": [[0]], "num_samples": 1},
        {"batch_sampler": [[0]], "num_shards": 1, "shard_id": 0},
    ],
    ids=str,
)
def test_refused_at_once(options):
    with pytest.raises(ValueError):
        source(ds, **options)


def test_shuffling_a_stream_warns():
    with pytest.warns(dl.DataWarning, match=r"\.shuffle\(buffer_size\)") as caught:
        assert rows(stream(ds, 4, shuffle=True)) == [0, 1, 2, 3]
    assert "dl4j_dataset" not in caught[0].filename


def test_num_samples():
    assert rows(seq(ds, num_samples=3)) == [0, 1, 2]
    assert rows(seq(ds, 3, num_samples=0, num_parallel_workers=None)) == [0, 1, 2]
    assert epochs(ds.GeneratorDataset(itertools.count(), "a", num_samples=2)) == [[0, 1]] * 2
    for count in (0, 50):
        assert shuffled(rows(source(ds, 50, num_samples=count)), 50)  # never with replacement


def test_batch_sampler_and_collate_fn():
    items = [(i, np.arange(i)) for i in range(5)]
    assert epochs(source(ds, batch_sampler=[[3, 1], np.array([0])])) == [[[3, 1], [0]]] * 2
    data = ds.GeneratorDataset(
        items, ["n", "x"], batch_sampler=[[2, 3], [1]], collate_fn=lambda n, x: (np.stack(n), np.concatenate(x))
    )
    assert (len(data), rows(data)) == (2, [[[2, 3], [0, 1, 0, 1, 2]], [[1], [0]]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"batch_sampler": [[0], []]}, "empty list"),
        ({"batch_sampler": [0, 1]}, "the sampler failed"),
        ({"batch_sampler": [[99]]}, "row 99"),
        ({"batch_sampler": [[0]], "collate_fn": lambda a: (a, a)}, "collate_fn failed on batch 0"),
    ],
)
def test_bad_batch_samplers(options, message):
    with pytest.raises(RuntimeError, match=message):
        rows(source(ds, **options))


@pytest.fixture(params=["in memory", "saved"])
def examples(request, tmp_path):
    data = dl.DataSet(np.arange(12.0).reshape(6, 2), np.arange(6.0)[:, None])
    dl.save_batches(data, tmp_path / "saved", batch_size=4)
    return data if request.param == "in memory" else dl.open(tmp_path / "saved")


@pytest.mark.parametrize("workers", [1, 2])
def test_a_dl4j_dataset_gives_plain_rows(examples, workers):
    data = ds.GeneratorDataset(examples, shuffle=False, num_parallel_workers=workers)
    assert data.get_col_names() == ["features", "labels"]
    assert rows(data) == [[[2 * i, 2 * i + 1], [i]] for i in range(6)]
    assert [part.tolist() for part in data[1]] == [[2, 3], [1]]
    assert sorted(rows(ds.GeneratorDataset(examples, ["x", "y"]).project("y"))) == [[i] for i in range(6)]
    with pytest.raises(RuntimeError, match="column"):
        rows(ds.GeneratorDataset(examples, "x"))


def test_a_sampler_that_asks_a_dl4j_dataset_for_too_much(examples):
    with pytest.raises(RuntimeError, match="row") as caught:
        rows(ds.GeneratorDataset(examples, sampler=range(7)))
    assert isinstance(caught.value.__cause__, IndexError)


def test_a_masked_array_never_loses_its_mask_in_silence():
    holed, whole = np.ma.array([[1, -999]], mask=[[0, 1]]), np.ma.array([[1, 2]])
    for given_rows in (holed, [holed], lambda: [holed]):
        with pytest.raises(RuntimeError, match="row 0 .*filled"):
            rows(ds.GeneratorDataset(given_rows, "a"))
    for column in (holed, [holed]):
        with pytest.raises(ValueError, match="filled"):
            ds.NumpySlicesDataset(column)
    assert rows(ds.GeneratorDataset(whole, "a")) == rows(ds.NumpySlicesDataset(whole)) == [[1, 2]]


@pytest.mark.parametrize("kind", [UserDict, types.MappingProxyType])
@pytest.mark.parametrize("key", ["ids", 7])
def test_any_mapping_is_a_dict(kind, key):
    value, expected = kind({key: [5, 6]}), {key: [5, 6]}
    assert rows(seq(ds, 1).map(lambda _: value)) == [expected]
    assert rows(seq(ds, 2).map(lambda _: value).batch(2)) == [{key: [[5, 6], [5, 6]]}]
    assert rows(listed(ds, [value])) == rows(ds.GeneratorDataset(lambda: [value], "a")) == [expected]
    assert rows(listed(ds, [(value, {"inner": [value]})], "ab")) == [[expected, {"inner": [expected]}]]
    assert rows(seq(ds, 1).batch(1, per_batch_map=lambda *_: value)) == [expected]
    assert rows(seq(ds, 1).batch(1, per_batch_map=lambda *_: [value])) == [{key: [[5, 6]]}]
    assert rows(source(ds, batch_sampler=[[0]], collate_fn=lambda _: value)) == [expected]
    assert rows(ds.NumpySlicesDataset([value, value])) == [expected] * 2
    assert rows(ds.NumpySlicesDataset(value, "a", shuffle=False)) == [5, 6]
    for nested in ([value], [[value]]):
        with pytest.raises(RuntimeError, match="a value must be"):
            rows(seq(ds, 1).map(lambda _, nested=nested: nested))
    with pytest.raises(TypeError, match="each column"):
        ds.NumpySlicesDataset((value,))
    with pytest.raises(RuntimeError, match="holds arrays"):
        ds.transforms.TypeCast("int8")(value)


def test_any_mapping_serves_as_an_argument():
    assert named(ds.PaddedDataset([UserDict(a=1)])) == [[["a", 1]]]
    assert rows(listed(ds, [np.ones(1)]).padded_batch(1, pad_info=UserDict(a=([2], 9)))) == [[[1, 9]]]
    schema = ds.Schema()
    schema.from_json(UserDict(columns=UserDict(a=UserDict(type="int8"))))
    assert schema.columns == schema_of(ds, ("a", "int8")).columns


@pytest.mark.parametrize("as_source", [list, iter, lambda rows: lambda: rows])
def test_rows_that_are_dicts_give_the_columns_that_are_named(as_source):
    rows = [{"y": 1, "unused": None, "x": [1, 2]}, {"x": [3, 4], "y": 0}]
    (batch,) = ds.GeneratorDataset(as_source(rows), ["x", "y"], shuffle=False).to_datasets(2)
    assert (batch.features.tolist(), batch.labels.tolist()) == ([[1, 2], [3, 4]], [[1], [0]])
    whole, _ = ds.GeneratorDataset(as_source(rows), "x", shuffle=False).create_tuple_iterator(output_numpy=True)
    assert set(whole[0]) == {"x", "y", "unused"}
    with pytest.raises(RuntimeError, match="row 1 .*without the column 'unused': its keys are 'x', 'y'"):
        list(ds.GeneratorDataset(as_source([{**rows[0], "unused": 1}, rows[1]]), ["x", "unused"], shuffle=False))
