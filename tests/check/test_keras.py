"""A Keras model's own file as the model. What DL4J does with each padding is in proofs.py."""

import json

import h5py
import numpy as np
import pytest

import dl4j_dataset as dl
from dl4j_dataset import sequences
from tests.check import keras

WORDS = [[3, 1, 4, 1, 5], [9, 2]]
RIGHT, LEFT = (sequences.pad(WORDS, [0, 1], num_classes=2, labels_2d=True, pad_side=side) for side in ("right", "left"))


def codes(data, model):
    return [(finding.code, finding.array) for finding in dl.check(data, model)]


def as_json(tmp_path, configuration):
    (tmp_path / "model.json").write_text(json.dumps(configuration))
    return tmp_path / "model.json"


def test_each_padding_against_each_model(tmp_path):
    bare_left, bare_right = LEFT.replace(features_mask=None), RIGHT.replace(features_mask=None)
    masking = as_json(tmp_path, keras.configuration(True))
    assert codes(RIGHT, masking) == []
    assert codes(LEFT, masking) == [("left-padding", "features_mask")]
    assert codes(bare_left, masking) == codes(bare_right, masking) == [("keras-padding", "features")]
    assert codes(RIGHT.replace(features=RIGHT.features * 2), masking) == [("embedding-range", "features")]
    plain = as_json(tmp_path, keras.configuration(False))
    assert codes(bare_left, plain) == codes(bare_right, plain) == []
    assert codes(LEFT, plain) == codes(RIGHT, plain) == [("keras-padding", "features_mask")]


def test_each_input_of_a_functional_model_has_its_own_need(tmp_path):
    def layer(kind, name, *sources, **config):
        calls = [[[source, 0, 0, {}] for source in sources]] if sources else []
        return {"class_name": kind, "config": {"name": name, **config}, "inbound_nodes": calls}

    layers = [
        *(layer("InputLayer", name) for name in ("words", "signal")),
        layer("Embedding", "vectors", "words", input_dim=10, mask_zero=False),
        layer("Masking", "masking", "signal"),
        layer("Concatenate", "both", "vectors", "masking"),
    ]
    inputs = [["words", 0, 0], ["signal", 0, 0]]
    model = as_json(tmp_path, {"class_name": "Functional", "config": {"layers": layers, "input_layers": inputs}})
    signal = sequences.pad([np.ones((5, 2)), np.ones((2, 2))], layout="NWC")
    arrays = [LEFT.features, signal.features], [LEFT.labels]
    assert codes(dl.MultiDataSet(*arrays, [None, signal.features_mask]), model) == []
    assert codes(dl.MultiDataSet(*arrays, [LEFT.features_mask, None]), model) == [
        ("keras-padding", "features_masks[0]"),
        ("keras-padding", "features[1]"),
    ]
    assert ("array-count", "features") in codes(RIGHT, model)


def test_files_that_hold_no_model(tmp_path):
    with h5py.File(tmp_path / "weights.h5", "w") as file:
        file["kernel"] = [1.0]
    with pytest.raises(dl.FormatError, match="only its weights"):
        dl.check(RIGHT, tmp_path / "weights.h5")
    with pytest.raises(dl.FormatError, match="not the configuration"):
        dl.check(RIGHT, as_json(tmp_path, {"class_name": "Functional", "config": {"layers": [], "input_layers": []}}))
