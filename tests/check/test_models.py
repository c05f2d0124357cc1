"""Reading a model, and CSV sequences against one. No JVM is needed."""

import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dl4j_dataset as dl
from dl4j_dataset._check.model import config
from tests.check.data import DATA, LSTM, OUTPUT, RECORDS, codes, csv_folder, model, saved


@pytest.mark.parametrize(
    "text",
    [
        b"",
        b"\xff\xfe\xfd",
        b"[1]",
        b"3",
        b"[" * 100_000,
        b'{"confs": []}',
        b'{"confs": [{"layer": null}]}',
        b'{"class_name": "Sequential"}',
        b'{"vertices": {}, "networkInputs": ["in"], "networkOutputs": ["a"], "vertexInputs": {"a": ["a"]}}',
        b"PK\x03\x04 and no more",
    ],
    ids=lambda text: repr(text[:30]),
)
def test_what_is_no_model_is_refused_by_name(text, tmp_path):
    (tmp_path / "model").write_bytes(text)
    with pytest.raises(dl.FormatError, match="model.*(Pass the zip|save it again)"):
        dl.check(DATA, tmp_path / "model")


def test_a_zip_must_hold_a_configuration_within_the_limit(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "model.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("coefficients.bin", "")
    with pytest.raises(dl.FormatError, match="holds no configuration.json"):
        dl.check(DATA, tmp_path / "model.zip")
    with zipfile.ZipFile(tmp_path / "model.zip", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.write(model(tmp_path, LSTM, OUTPUT), "configuration.json")
    assert dl.check(DATA, tmp_path / "model.zip") == []
    monkeypatch.setattr(config, "_MOST_BYTES", 100)
    for name in ("model.zip", "configuration.json"):
        with pytest.raises(dl.FormatError, match="past the limit of 100 bytes"):
            dl.check(DATA, tmp_path / name)


KINDS = "Dense LSTM SimpleRnn Convolution Convolution1D Embedding EmbeddingSequence GlobalPooling Dropout Custom"
KINDS += " RnnToFeedForward FeedForwardToRnn CnnToFeedForward FeedForwardToCnn RnnToCnn CnnToRnn"
SETTINGS = st.dictionaries(
    st.sampled_from(["nin", "nout", "kernelSize", "stride", "rnnDataFormat", "cnn2dDataFormat", "convolutionMode"]),
    st.sampled_from([None, 0, 1, 2, 3, -1, "NWC", "NHWC", "Strict", [2, 2], [1], [0, 0], {}]),
)


def layers_of(kinds):
    return st.builds(lambda kind, rest: {"@class": kind, **rest}, st.sampled_from(kinds.split()), SETTINGS)


WRAPPED = st.builds(
    lambda kind, inner: {"@class": kind, "underlying": inner, "fwd": inner, "layer": inner},
    st.sampled_from(["LastTimeStep", "Bidirectional", "FrozenLayer", "TimeDistributed", "MaskZeroLayer"]),
    layers_of(KINDS),
)
OUTPUTS = st.builds(
    lambda layer, loss: {**OUTPUT, **layer, "lossFn": {"@class": loss}},
    layers_of("OutputLayer RnnOutputLayer LossLayer RnnLossLayer CnnLossLayer"),
    st.sampled_from(["LossMCXENT", "LossSparseMCXENT", "LossBinaryXENT"]),
)


@pytest.mark.filterwarnings("ignore::dl4j_dataset.DataWarning")
@given(st.lists(layers_of(KINDS) | WRAPPED, max_size=3), OUTPUTS, RECORDS)
def test_any_network_with_any_arrays_gives_findings_and_no_exception(tmp_path_factory, layers, output, record):
    folder = tmp_path_factory.mktemp("any")
    findings = dl.check(saved(record, folder / "data.bin"), model(folder, *layers, output))
    assert dl.inspect(folder / "configuration.json")["outputs"][0]["loss"]
    assert all(found.problem.endswith(".") and "None" not in found.problem for found in findings)


def test_csv_sequences_take_their_classes_and_width_from_the_model(tmp_path):
    network = model(tmp_path, LSTM, OUTPUT)
    for name, files, options, expected in [
        ("good", {"features": ["1,2,3\n"], "labels": ["3\n"]}, {}, []),
        ("class", {"features": ["1,2,3\n"], "labels": ["4\n"]}, {}, ["csv-class"]),
        ("count", {"features": ["1,2,3\n"], "labels": ["3\n"]}, {"num_classes": 5}, ["output-size"]),
        ("narrow", {"features": ["1,2\n"], "labels": ["3\n"]}, {}, ["input-size"]),
        ("one", {"all": ["1,2,3,0\n"]}, {"label": -1}, []),
        ("wide", {"all": ["1,2,3,4,0\n"]}, {"label": 4}, ["input-size"]),
    ]:
        assert codes(dl.check(csv_folder(tmp_path / name, files), network, **options)) == expected, name
