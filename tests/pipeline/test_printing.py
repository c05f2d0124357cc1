import functools

import numpy as np

import dl4j_dataset.pipeline as ds
from dl4j_dataset.pipeline import transforms, vision
from tests.pipeline.mindspore_cases import Indexed, fail, seq
from tests.pipeline.test_samplers import Mixing


def recordings():
    yield fail()


def test_a_pipeline_prints_its_steps():
    data = ds.GeneratorDataset(Indexed(10), ["x", "y"], num_shards=2, shard_id=1, shuffle=False, num_parallel_workers=2)
    data = data.map([vision.Rescale(1 / 255, 0), vision.Normalize([0.5], [2]), transforms.PadEnd([3])], "x")
    data = data.map(functools.partial(fail, 1), "y", "z", 2, rng=True).filter(lambda x: x, "x").shuffle(8).skip(1)
    data = data.rename("z", "y").project("y").padded_batch(4, True, pad_info={"y": ([None], 9)}).repeat().take(3)
    assert repr(data.batch(fail, per_batch_map=fail).repeat(2)).splitlines() == [
        "GeneratorDataset(Indexed, column_names=['x', 'y'], num_parallel_workers=2, python_multiprocessing=True)",
        "  .use_sampler(DistributedSampler(num_shards=2, shard_id=1, shuffle=False))",
        "  .map([Rescale(rescale=0.00392157, shift=0), Normalize(mean=[0.5], std=[2]), PadEnd(pad_shape=[3])], "
        "input_columns=['x'])",
        "  .map(fail, input_columns=['y'], output_columns=['z'], num_parallel_workers=2, rng=True)",
        "  .filter(<lambda>, input_columns=['x'])",
        "  .shuffle(8)",
        "  .skip(1)",
        "  .rename(['z'], ['y'])",
        "  .project(['y'])",
        "  .padded_batch(4, drop_remainder=True, pad_info={'y': [[None], 9]})",
        "  .repeat()",
        "  .take(3)",
        "  .batch(fail, per_batch_map=fail)",
        "  .repeat(2)",
    ]


def test_other_inputs_are_indented_and_samplers_are_the_present_ones():
    part = ds.NumpySlicesDataset(np.arange(50), "a", sampler=list(range(40))).split([30, 10])[0]
    data = (part + ds.GeneratorDataset(recordings(), "a")).zip(ds.PaddedDataset([{"b": 1}]))
    part.add_sampler(Mixing())
    assert str(data.bucket_batch_by_length(["a"], [4], [2, 3])).splitlines() == [
        "NumpySlicesDataset(column_names=['a'])",
        "  .use_sampler(SubsetSampler(indices=[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, ... 30 more]))",
        "  .split(...)  # 30 of 40 rows",
        "  .use_sampler(Mixing(...))",
        "  .concat(...)",
        "      GeneratorDataset(recordings, column_names=['a'])",
        "  .zip(...)",
        "      PaddedDataset(column_names=['b'])",
        "        .use_sampler(SequentialSampler(start_index=0))",
        "  .bucket_batch_by_length(['a'], [4], [2, 3], pad_info={})",
    ]


def test_printing_runs_no_code_of_the_users_and_reads_no_file(tmp_path):
    class Touchy:
        __len__ = __getitem__ = __repr__ = __call__ = __iter__ = fail

    data = ds.GeneratorDataset(Touchy(), "a\nb", batch_sampler=Touchy()).map(Touchy()).project("missing")
    assert repr(data).splitlines() == [
        r"GeneratorDataset(Touchy, column_names=['a\nb'], batch_sampler=Touchy)",
        "  .map(Touchy)",
        "  .project(['missing'])",
    ]
    assert "column_names=['image', 'label'], usage='test')" in repr(ds.MnistDataset(tmp_path, "test"))
    assert repr(seq(ds).to_datasets(2, features="a")) == f"{seq(ds)!r}\n  .to_datasets(2, features=['a'])"


def test_a_large_pipeline_prints_in_few_lines():
    assert repr(seq(ds).concat([seq(ds)] * 1000)).splitlines()[22:] == [
        "        .use_sampler(SequentialSampler(start_index=0))",
        "      ... 990 more",
    ]
    data = seq(ds)
    for _ in range(8):
        data = data.zip(data)
    assert len(repr(data).splitlines()) < 300
