"""Data of every kind, and which formats hold it exactly."""

import numpy as np

from dl4j_dataset import DataSet, MultiDataSet, sequences

_random = np.random.default_rng(0)
N = 7


def values(*shape, dtype="float32"):
    return (_random.normal(size=(N, *shape)) * 100).astype(dtype)


def steps(lengths, channels=2):
    return [_random.normal(size=(length, channels)) for length in lengths]


LENGTHS = [3, 1, 4, 2, 4, 1, 2]
IDS = [f"p{9 - index}" for index in range(N)]
CLASSES = ["dög", "cat", "dög", "=1+1", "a, b", "cat", "10"]
ORDER = ["dög", "unused", "cat", "10", "=1+1", "a, b"]
EDGES = np.array([[0.1, -0.0, 1e-45, 3.4028235e38, 1.0000001, np.nan, -1e-7]], "float32").T
HIDDEN = np.array([[1, 0, 1, 1, 0, 1, 1]], "float32").T
GAPS = sequences.pad(steps(LENGTHS), steps(LENGTHS, 1), metadata=IDS)
GAPS.features_mask[2, 1] = GAPS.labels_mask[4, 1] = GAPS.features[2, :, 1] = GAPS.labels[4, :, 1] = 0
SHARED = values(3)
PER_OUTPUT = np.hstack([HIDDEN, HIDDEN[::-1]])

ROWS = {
    "classes": DataSet.from_classes(values(3), CLASSES, ORDER),
    "regression": DataSet(values(3), values(5)),
    "unlabelled": DataSet(values(1)),
    "edges": DataSet(np.hstack([EDGES, EDGES[::-1]]), values(1)),
    "float64": DataSet(values(2, dtype="float64"), values(1, dtype="float64")),
    "int64": DataSet(values(2, dtype="int64") + 2**60, values(1, dtype="int64")),
    "named rows": DataSet(values(2), values(1), metadata=IDS),
    "numbered rows": DataSet(values(2), values(1), metadata=[2**40 + index for index in range(N)]),
    "masked rows": DataSet(values(2), values(2) * HIDDEN + 0, None, HIDDEN),
    "masked outputs": DataSet(values(2), values(2) * PER_OUTPUT + 0, None, PER_OUTPUT),
}
SEQUENCES = {
    "many to one": sequences.pad(steps(LENGTHS), CLASSES, classes=ORDER, metadata=IDS),
    "label at the start": sequences.pad(steps(LENGTHS), CLASSES, align_labels="start", metadata=IDS),
    "many to many": sequences.pad(steps(LENGTHS), steps(LENGTHS, 3), metadata=IDS),
    "one to many": sequences.pad(steps([1] * N), steps(LENGTHS, 3), metadata=IDS),
    "flat labels": sequences.pad(steps(LENGTHS), CLASSES, labels_2d=True, metadata=IDS),
    "equal lengths": DataSet(values(2, 3), values(1, 3), metadata=IDS),
    "bare sequences": sequences.pad(steps(LENGTHS), metadata=list(range(10, 10 + N))),
    "channels last": sequences.pad(steps(LENGTHS), CLASSES, layout="NWC", metadata=IDS),
}
ARRAYS = {
    "images": DataSet(values(2, 3, 4), np.eye(N, 3, dtype="float32"), label_names=["c", "b", "a"]),
    "token ids": DataSet(values(4), values(2), (values(4) > 0).astype("float32")),
    "weights": DataSet(values(2, 3), values(1, 3), None, values(3)),
    "two lengths": DataSet(values(2, 3), values(1, 5)),
    "several": MultiDataSet([values(2), values(1, 3)], [values(1)], None, [HIDDEN], metadata=IDS),
}
OWN = {
    "two types": DataSet(values(2, dtype="uint8"), values(1, dtype="float64")),
    "autoencoder": DataSet(SHARED, SHARED),
}
CASES = {**ROWS, **SEQUENCES, "gaps": GAPS, **ARRAYS, **OWN}

_FLAT = {*ROWS, *SEQUENCES, "gaps"}
# Format, then the name of an output, the keywords that it needs, and the cases that it holds.
WRITABLE = {
    "dl4j": ("out.bin", {}, set(CASES)),
    "batches": ("out", {"batch_size": 100}, set(CASES)),
    "npz": ("out.npz", {}, set(CASES)),
    "npy": ("out.npy", {}, set(CASES)),
    "hdf5": ("out.h5", {}, set(CASES)),
    "parquet": ("out.parquet", {}, set(CASES)),
    "arrow": ("out.arrow", {}, set(CASES)),
    "jsonl": ("out.jsonl", {}, set(CASES) - {"two types"}),
    "csv": ("out.csv", {}, _FLAT),
    "tsv": ("out.tsv.gz", {}, _FLAT),
    "sequence-csv": ("out", {"to": "sequence-csv"}, set(SEQUENCES)),
    "svmlight": ("out.svm", {}, {"regression", "unlabelled", "edges", "float64", "int64"}),
}


def layout_of(case):
    return "NWC" if case == "channels last" else "NCW"
