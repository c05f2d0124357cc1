"""Every argument takes NumPy's values for Python's, and refuses a wrong one in its own words."""

import io
import traceback

import numpy as np
import pandas as pd
import pytest

import dl4j_dataset.pipeline as ds
from dl4j_dataset.pipeline import transforms, vision
from tests.pipeline.mindspore_cases import (
    Indexed,
    drain,
    image,
    listed,
    pairs,
    plain,
    ragged,
    reader,
    rows,
    seq,
    source,
    with_mnist,
)


def sampler(kind):
    return lambda **options: source(ds, sampler=kind(**options))


def transform(kind, value):
    return lambda **options: listed(ds, [value]).map(kind(**options))


def method(make, name):
    return lambda **options: getattr(make(ds), name)(**options)


def schema(**options):
    made = ds.Schema()
    made.add_column(**options)
    return made.to_json()


def mnist(**options):
    return with_mnist(lambda folder: rows(ds.MnistDataset(**{"dataset_dir": folder, **options}).project("label")))


def padded(shape, value):
    return ragged(ds).padded_batch(2, pad_info={"a": (shape, value)})


def seeded(seed):
    ds.config.set_seed(seed)
    return source(ds)


ORDER = {"num_samples": 3, "num_parallel_workers": 1, "shuffle": False, "num_shards": 2, "shard_id": 1}
WORKERS = {"num_parallel_workers": 2, "python_multiprocessing": False, "max_rowsize": 1}
CALLS = {
    "generator": (
        ds.GeneratorDataset,
        {"source": Indexed(9), "column_names": ["a"], "column_types": ["int64"], "schema": None, **ORDER, **WORKERS},
    ),
    "unsharded": (lambda **options: source(ds, **options), {"shuffle": False}),
    "indices": (lambda **options: source(ds, **options), {"sampler": [2, 1], "num_samples": 1}),
    "batches": (lambda **options: source(ds, **options), {"batch_sampler": [[2, 1], [0, 3]], "collate_fn": np.array}),
    "slices": (ds.NumpySlicesDataset, {"data": [1, 2, 3], "column_names": ["a"], **ORDER}),
    "padded": (ds.PaddedDataset, {"padded_samples": [{"a": 1}]}),
    "mnist": (mnist, {"usage": "test", **ORDER}),
    "classes": (lambda **options: mnist(sampler=ds.PKSampler(**options)), {"num_val": 2, "class_column": "label"}),
    "sequential": (sampler(ds.SequentialSampler), {"start_index": 2, "num_samples": 3}),
    "random": (sampler(ds.RandomSampler), {"replacement": True, "num_samples": 3}),
    "subset": (sampler(ds.SubsetRandomSampler), {"indices": [1, 5, 7], "num_samples": 2}),
    "weighted": (sampler(ds.WeightedRandomSampler), {"weights": [0.5, 2.0], "num_samples": 2, "replacement": False}),
    "shard": (sampler(ds.DistributedSampler), {"num_shards": 2, "shard_id": 1, "shuffle": False, "offset": 1}),
    "map": (
        method(pairs, "map"),
        {"operations": abs, "input_columns": ["b"], "output_columns": ["c"], "rng": False, **WORKERS},
    ),
    "filter": (method(pairs, "filter"), {"predicate": bool, "input_columns": ["b"], "num_parallel_workers": 2}),
    "shuffle": (method(seq, "shuffle"), {"buffer_size": 4}),
    "batch": (method(seq, "batch"), {"batch_size": 3, "drop_remainder": True, "per_batch_map": None, **WORKERS}),
    "padded_batch": (method(ragged, "padded_batch"), {"batch_size": 3, "drop_remainder": True, "pad_info": {}}),
    "pad_info": (padded, {"shape": [3], "value": 7}),
    "buckets": (
        method(ragged, "bucket_batch_by_length"),
        {
            "column_names": ["a"],
            "bucket_boundaries": [3, 9],
            "bucket_batch_sizes": [2, 2, 1],
            "element_length_function": len,
            "pad_to_bucket_boundary": True,
            "drop_remainder": False,
        },
    ),
    "repeat": (lambda count: seq(ds).repeat(count).take(50), {"count": 2}),
    "take": (method(seq, "take"), {"count": 2}),
    "skip": (method(seq, "skip"), {"count": 2}),
    "counts": (method(seq, "split"), {"sizes": [7, 3], "randomize": False}),
    "fractions": (method(seq, "split"), {"sizes": [0.8, 0.2], "randomize": True}),
    "project": (method(pairs, "project"), {"columns": ["b"]}),
    "rename": (method(pairs, "rename"), {"input_columns": ["a"], "output_columns": ["c"]}),
    "zip": (method(pairs, "zip"), {"datasets": seq(ds, name="c")}),
    "concat": (method(seq, "concat"), {"datasets": seq(ds)}),
    "datasets": (
        lambda **options: [batch.to_bytes().hex() for batch in pairs(ds).to_datasets(**options)],
        {"batch_size": 2, "features": "a", "labels": "b", "num_classes": 200, "drop_remainder": True, "dtype": "int32"},
    ),
    "item": (lambda index: seq(ds)[index], {"index": 3}),
    "shapes": (method(ragged, "output_shapes"), {"estimate": True}),
    "iterator": (
        lambda **options: [np.asarray(b) for b, *_ in pairs(ds).create_tuple_iterator(**options)],
        {"columns": ["b"], "num_epochs": 2, "output_numpy": True, "do_copy": True},
    ),
    "schema": (schema, {"name": "a", "de_type": "int8", "shape": [2, -1]}),
    "seed": (seeded, {"seed": 3}),
    "start": (ds.config.set_multiprocessing_start_method, {"start_method": "spawn"}),
    "rescale": (transform(vision.Rescale, image()), {"rescale": 0.5, "shift": 1}),
    "normalize": (transform(vision.Normalize, image()), {"mean": [1, 2, 3], "std": [0.5, 1, 2], "is_hwc": True}),
    "tensor": (transform(vision.ToTensor, image()), {"output_type": "float64"}),
    "cast": (transform(transforms.TypeCast, 1.5), {"data_type": "int8"}),
    "one-hot": (transform(transforms.OneHot, 1), {"num_classes": 3, "smoothing_rate": 0.25}),
    "pad": (transform(transforms.PadEnd, np.ones(2)), {"pad_shape": [3], "pad_value": 0.5}),
}
ARGUMENTS = [(call, name) for call, (_, options) in CALLS.items() for name in options]
WRONG = [None, "x", b"x", 1.5, -7, True, 1j, np.nan, object(), int, {1}, {"x": 1}, [], [None], ["x"], [[1]], (1, "x")]
WRONG += [np.array(1.5), np.array([]), np.ones((2, 2)), np.array([True, False]), np.array(["x", "y"]), [np.ones(2)]]
WRONG += [np.complex64(1), np.ma.masked_array([1, 2], [0, 1]), pd.Series([1.5, 2.5]), [2**70]]


def result(call, **changes):
    ds.config.set_seed(1)
    make, options = CALLS[call]
    made = make(**{**options, **changes})
    parts = made if isinstance(made, tuple) else [made]
    return [(part.get_col_names(), rows(part)) if isinstance(part, ds.Dataset) else plain(part) for part in parts]


def numpy_forms(value):
    if isinstance(value, str):
        return [np.str_(value)]
    if isinstance(value, (int, float)):
        small = [np.uint8(value), next(iter(listed(ds, [value])))[0]] if type(value) is int else []
        return [np.array(value)[()], np.array(value), *small]
    if isinstance(value, list) and not isinstance(value[0], dict):
        return [np.array(value), list(np.array(value)), *([] if isinstance(value[0], list) else [pd.Series(value)])]
    return []


@pytest.mark.parametrize("call", CALLS)
def test_numpys_values_do_what_pythons_do(call):
    expected = result(call)
    for name, value in CALLS[call][1].items():
        for form in numpy_forms(value):
            assert result(call, **{name: form}) == expected, (name, form)


@pytest.mark.parametrize(("call", "name"), ARGUMENTS)
@pytest.mark.filterwarnings("ignore::dl4j_dataset.DataWarning")
def test_a_wrong_value_is_refused_in_our_own_words(call, name):
    refused = 0
    for value in WRONG:
        try:
            result(call, **{name: value})
        except (TypeError, ValueError, RuntimeError) as error:
            last = traceback.extract_tb(error.__traceback__)[-1]
            assert ("dl4j_dataset" in last.filename, last.line.split()[0]) == (True, "raise"), (value, error)
            refused += 1
    assert refused > len(WRONG) / 4


def test_messages_name_the_argument():
    with pytest.raises(TypeError, match="dataset_dir must be a path, not 3"):
        ds.MnistDataset(3)
    with pytest.raises(TypeError, match="batch_size must be an int or a function, not .*3.0"):
        seq(ds).batch(np.float32(3))
    with pytest.raises(TypeError, match="indices must be an iterable of ints, not 3"):
        ds.SubsetSampler(3)
    with pytest.raises(ValueError, match="each weight must be a finite number, not nan"):
        ds.WeightedRandomSampler([1, np.nan])


@pytest.mark.parametrize("kind", [np.array, pd.Series])
def test_a_mask_is_not_taken_for_indices(kind):
    mask = kind([False, True, True])
    with pytest.raises(TypeError, match="flatnonzero"):
        ds.NumpySlicesDataset([5, 6, 7], sampler=mask)
    assert rows(ds.NumpySlicesDataset([5, 6, 7], sampler=np.flatnonzero(mask))) == [6, 7]


def test_a_state_that_went_through_numpy_resumes():
    ds.config.set_seed(1)
    first, second, file = reader(source(ds)), reader(source(ds)), io.BytesIO()
    next(first)
    np.savez(file, **first.state_dict())
    file.seek(0)
    second.load_state_dict(np.load(file))
    assert drain(second) == drain(first)
