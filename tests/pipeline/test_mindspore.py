import json

import numpy as np
import pytest

import dl4j_dataset.pipeline as ds
from tests.pipeline.mindspore_cases import ANSWERS, CASES, NAMES, answer

RECORDED = json.loads(ANSWERS.read_text())


@pytest.mark.parametrize("name", sorted({*CASES, *RECORDED}))
def test_the_answer_is_mindspores(name):
    if name.startswith("near"):
        for ours, theirs in zip(json.loads(answer(name, ds)), RECORDED[name], strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1)
    else:
        assert answer(name, ds) == json.dumps(RECORDED[name], sort_keys=True)


@pytest.mark.parametrize(("group", "names"), json.loads(NAMES.read_text()).items(), ids=lambda text: text[:10])
def test_each_name_of_mindspore_is_there_or_says_what_to_use(group, names):
    module = getattr(ds, group) if group else ds
    left_out = [name for name in names.split() if not hasattr(module, name)]
    assert 0 < len(left_out) < len(names.split())
    for name in left_out:
        with pytest.raises(AttributeError, match=f"has no attribute '{name}', which is MindSpore's. [A-Z]"):
            getattr(module, name)
    with pytest.raises(AttributeError, match="has no attribute 'Resise'$"):
        _ = module.Resise


def test_methods_and_keywords_that_are_left_out_say_what_to_use(tmp_path):
    data = ds.NumpySlicesDataset([1, 2], shuffle=False)
    with pytest.raises(AttributeError, match="'save', which is MindSpore's.*save_batches"):
        data.save("x.mindrecord")
    with pytest.raises(AttributeError, match="'device', which is MindSpore's.*leave the call out"):
        ds.vision.Resize(2).device("Ascend")
    with pytest.raises(TypeError, match="offload= is MindSpore's.*to_datasets"):
        data.map(abs, offload=True)
    for source in (ds.ImageFolderDataset, ds.Cifar10Dataset, ds.MnistDataset):
        with pytest.raises(TypeError, match="cache= is MindSpore's.*save_batches"):
            source(tmp_path, cache=object())
    assert len(data.map(abs, cache=None, callbacks=None, offload=False)) == 2


def test_the_advice_for_flips_and_turns_gives_what_was_asked_for():
    image = np.arange(6, dtype=np.uint8).reshape(2, 3)
    expected = {"HorizontalFlip": image[:, ::-1], "VerticalFlip": image[::-1], "Rotate": image[::-1, ::-1]}
    for name, result in expected.items():
        with pytest.raises(AttributeError) as caught:
            getattr(ds.vision, name)
        advised = eval(str(caught.value).partition("Use ")[2], {**vars(ds.vision), "degrees": 180})
        assert np.array_equal(advised(image), result)


def test_the_advice_for_attributes_gives_what_was_asked_for():
    data = ds.NumpySlicesDataset({"a": np.arange(6)}).map(abs, num_parallel_workers=2).batch(2)
    for name, value in {"column_names": ["a"], "batch_size": 2, "dataset_size": 3}.items():
        with pytest.raises(AttributeError) as caught:
            getattr(data, name)
        assert getattr(data, str(caught.value).partition("Call ")[2].removesuffix("()"))() == value
    with pytest.raises(AttributeError, match="'num_parallel_workers', which is MindSpore's.*print the dataset"):
        _ = data.num_parallel_workers
    assert "num_parallel_workers=2" in str(data)
