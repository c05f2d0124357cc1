"""To and from pandas, and to PyTorch."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import dl4j_dataset as dl
from dl4j_dataset import sequences
from tests.formats.cases import CASES, layout_of
from tests.formats.converting import read

COLUMNS = {"a": [1.5, 2.5, 3.5], "ok": [True, False, True], "color": ["r", "b", "r"], "y": ["dog", "cat", "dog"]}


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_takes_the_options_of_convert(make):
    expected = dl.DataSet.from_classes([[1.5, 1, 0, 1], [2.5, 0, 1, 0], [3.5, 1, 0, 1]], COLUMNS["y"])
    assert dl.from_pandas(make(COLUMNS), label="y", one_hot="color") == expected
    assert read(make(COLUMNS), label="y", one_hot="color") == expected


def test_an_index_is_no_feature_but_can_be_the_time():
    frame = pd.DataFrame({"who": "x", "a": [2, 1]}, index=pd.DatetimeIndex(["2024-02-01", "2024-01-01"], name="day"))
    assert dl.from_pandas(frame, drop="who").features.tolist() == [[2], [1]]
    assert dl.from_pandas(frame, id="who", time="day").features.tolist() == [[[1, 2]]]


def test_a_number_that_names_a_column_is_no_position():
    frame = pd.DataFrame({1: [5, 6], 0: [7, 8]})
    assert dl.from_pandas(frame, label=1, regression=True).labels.tolist() == [[5], [6]]


def test_nullable_and_categorical_columns():
    frame = pd.DataFrame({"a": pd.array([1, None, 3], "Int64"), "y": pd.Categorical(["b", "a", "a"])})
    with pytest.raises(dl.DataError, match=r"the data frame, row 1 \(counting from 0\), column 'a'"):
        dl.from_pandas(frame, label="y")
    assert dl.from_pandas(frame, label="y", missing="drop") == dl.DataSet.from_classes([[1], [3]], ["b", "a"])
    with pytest.raises(dl.DataError, match="one type each.*column a"):
        dl.from_pandas(pd.DataFrame({"a": [1, "x"]}))


@pytest.mark.parametrize("case", CASES)
def test_there_and_back_is_exact(case):
    assert dl.from_pandas(dl.to_pandas(CASES[case], layout=layout_of(case))) == CASES[case]


def test_sequences_become_a_long_table():
    dl.save_batches(sequences.pad([[1, 2], [3]], ["up", "down"]), "batches", 1)
    frame = dl.to_pandas("batches").fillna("")
    assert frame.to_dict("list") == {"id": [0, 0, 1], "step": [0, 1, 0], "x0": [1, 2, 3], "label": ["", "up", "down"]}


@pytest.mark.parametrize("case", ["classes", "many to one", "several"])
@pytest.mark.parametrize("is_saved", [False, True])
def test_a_data_loader_gives_the_arrays_as_tensors(case, is_saved):
    torch = pytest.importorskip("torch")
    data = CASES[case]
    dl.save_batches(data, "batches", 2)
    loader = dl.to_torch("batches" if is_saved else data, 3)
    assert isinstance(loader, torch.utils.data.DataLoader)
    assert [len(batch[0]) for batch in loader] == [3, 3, 1]
    for tensors, (_, expected) in zip(zip(*loader, strict=True), data._record.named(), strict=True):
        assert np.array_equal(torch.cat(tensors).numpy(), expected)


def test_a_data_loader_shuffles_in_workers():
    torch = pytest.importorskip("torch")
    dl.save_batches(dl.DataSet(np.arange(40.0)[:, None]), "batches", 7)
    generator = torch.Generator().manual_seed(0)
    loader = dl.to_torch(
        "batches", 8, shuffle=True, generator=generator, num_workers=1, multiprocessing_context="spawn"
    )
    order = [value for (features,) in loader for value in features[:, 0].tolist()]
    assert order != sorted(order) == list(range(40))


def test_a_data_loader_without_a_batch_size_gives_the_saved_batches():
    pytest.importorskip("torch")
    data = dl.DataSet(np.arange(7.0))
    dl.save_batches(data, "batches", 3)
    assert [features.tolist() for (features,) in dl.to_torch("batches", None)] == [[0, 1, 2], [3, 4, 5], [6]]
    assert [len(features) for (features,) in dl.to_torch(data, None, shuffle=True)] == [7]


@pytest.mark.parametrize("options", [{"batch_size": 0}, {"batch_size": True}, {"collate_fn": list}, {"data": [1]}])
def test_a_data_loader_refuses_wrong_arguments_in_our_words(options):
    with pytest.raises(dl.OptionError, match=next(iter(options))):
        dl.to_torch(**{"data": CASES["classes"], **options})


def test_a_dataset_of_pytorch_is_refused_with_a_way_that_works():
    torch = pytest.importorskip("torch")
    dataset = torch.utils.data.TensorDataset(torch.arange(6.0).reshape(3, 2), torch.tensor([[0.5], [1], [2]]))
    for source in (dataset, torch.utils.data.DataLoader(dataset, 2)):
        with pytest.raises(dl.OptionError, match="Pass dl4j_dataset.GeneratorDataset") as caught:
            dl.convert(source, "out.bin")
    advised = str(caught.value).partition("Pass ")[2].rpartition(", with")[0]
    dl.convert(eval(advised, {"dl4j_dataset": dl, "dataset": dataset}), "out.bin")
    assert dl.load("out.bin") == dl.DataSet(*(tensor.numpy() for tensor in dataset.tensors))


def test_a_dict_of_tensors_is_a_table():
    torch = pytest.importorskip("torch")
    dl.convert({"x": torch.tensor([[1.0, 2.0], [3.0, 4.0]]), "y": torch.tensor([1, 0])}, "out.bin", label="y")
    assert dl.load("out.bin") == dl.DataSet.from_classes([[1, 2], [3, 4]], ["1", "0"])


@pytest.mark.parametrize("form", [np.array, pd.DataFrame, list])
@pytest.mark.usefixtures("here")
def test_a_pair_of_features_and_labels_is_told_of_labels_from(form):
    features, labels = form([[1.0, 2.0], [3.0, 4.0]]), pd.DataFrame({"y": [0, 1]})
    for pair in ((features, labels), [features, labels["y"]], (features, [0, 1])):
        with pytest.raises(TypeError, match="labels_from=y"):
            dl.convert(pair, "out.bin")


@pytest.mark.parametrize("options", [{}, {"label": "b"}, {"label": "b", "id": "c"}, {"label": "b", "window": 2}])
@pytest.mark.parametrize("name", ["in.csv", "in.parquet"])
@pytest.mark.usefixtures("here")
def test_auto_says_that_a_table_has_no_rows(name, options):
    frame = pd.DataFrame({"a": [1.0], "b": [1.0], "c": [1]})[:0]
    frame.to_csv(name, index=False) if name == "in.csv" else frame.to_parquet(name)
    with pytest.raises(dl.DataError, match="has no rows"):
        dl.convert(name, "out.bin", auto=True, **options)


@pytest.mark.usefixtures("here")
def test_fills_are_counted_among_the_rows_that_are_kept():
    columns = {"a": [1, None, None, 4], "b": [None, 2, None, None], "y": [0, 1, None, 0]}
    done = dl.convert(columns, "out.bin", label="y", fill=0, missing="drop")
    assert "filled 3 missing values of the columns a, b with 0" in done.notes
