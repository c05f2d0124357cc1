"""Keras's files for Embedding(10, 3), LSTM(6) and Dense(4, "softmax"), and Keras's answers, without Keras."""

import json

import h5py
import numpy as np

_GLOROT, _ZEROS = ({"class_name": name, "config": {}} for name in ("GlorotUniform", "Zeros"))
_STARTS = {"kernel_initializer": _GLOROT, "bias_initializer": _ZEROS}
_SHAPES = {
    "embedding": {"embeddings": (10, 3)},
    "lstm": {"kernel": (3, 24), "recurrent_kernel": (6, 24), "bias": (24,)},
    "dense": {"kernel": (6, 4), "bias": (4,)},
}
_random = np.random.default_rng(0)
WEIGHTS = {
    layer: {name: _random.normal(size=shape).astype("f4") for name, shape in shapes.items()}
    for layer, shapes in _SHAPES.items()
}


def configuration(mask_zero):
    embedding = {"batch_input_shape": [None, 5], "input_dim": 10, "output_dim": 3, "input_length": 5}
    embedding |= {"mask_zero": mask_zero, "embeddings_initializer": _GLOROT}
    lstm = {"units": 6, "return_sequences": False, "unroll": False, "unit_forget_bias": True, "dropout": 0.0}
    lstm |= {"activation": "tanh", "recurrent_activation": "sigmoid", "recurrent_dropout": 0.0}
    layers = [
        {"class_name": "Embedding", "config": {"name": "embedding", **embedding}},
        {"class_name": "LSTM", "config": {"name": "lstm", "recurrent_initializer": _GLOROT, **lstm, **_STARTS}},
        {"class_name": "Dense", "config": {"name": "dense", "units": 4, "activation": "softmax", **_STARTS}},
    ]
    return {"class_name": "Sequential", "config": {"name": "sequential", "layers": layers}}


def saved(path, mask_zero):
    with h5py.File(path, "w") as file:
        versions = {"keras_version": "2.15.0", "backend": "tensorflow"}
        file.attrs.update(versions, model_config=json.dumps(configuration(mask_zero)))
        weights = file.create_group("model_weights")
        weights.attrs.update(versions, layer_names=list(WEIGHTS))
        for layer, arrays in WEIGHTS.items():
            group = weights.create_group(layer)
            group.attrs["weight_names"] = [f"{layer}/{name}:0" for name in arrays]
            for name, array in arrays.items():
                group[f"{layer}/{name}:0"] = array
    return path


def answers(ids, mask_zero):
    """With mask_zero, a step whose id is 0 leaves the state as it was."""
    lstm, dense = WEIGHTS["lstm"], WEIGHTS["dense"]
    hidden = cell = np.zeros((len(ids), 6))
    for step in np.asarray(ids, int).T:
        sums = WEIGHTS["embedding"]["embeddings"][step] @ lstm["kernel"] + hidden @ lstm["recurrent_kernel"]
        enter, forget, news, leave = np.split(sums + lstm["bias"], 4, axis=1)
        new_cell = _sigmoid(forget) * cell + _sigmoid(enter) * np.tanh(news)
        is_skipped = (step == 0)[:, None] & mask_zero
        hidden = np.where(is_skipped, hidden, _sigmoid(leave) * np.tanh(new_cell))
        cell = np.where(is_skipped, cell, new_cell)
    powers = np.exp(hidden @ dense["kernel"] + dense["bias"])
    return powers / powers.sum(axis=1, keepdims=True)


def _sigmoid(values):
    return 1 / (1 + np.exp(-values))
