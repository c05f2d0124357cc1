"""For each finding, proofs on the real DL4J: faulty data does what the finding says, and mended data does not."""

import warnings
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dl4j_dataset as dl
from dl4j_dataset import sequences
from real_dl4j import LATEST
from tests.check import keras
from tests.check.data import changed, csv_folder, ids, mask, one_hot, ones, raw, raw_multi, values

PROOFS = defaultdict(list)

ROWS, CLASSES = values(2, 3), one_hot(2, 4)
STEPS, STEP_CLASSES = values(2, 3, 5), one_hot(2, 4, 5)
IMAGES = values(2, 2, 6, 7)
PADDING, LAST = mask("11111", "11100"), mask("00001", "00100")
PADDED, PADDED_CLASSES = STEPS * PADDING[:, None], STEP_CLASSES * PADDING[:, None]
FLAT, SEQUENCES = raw(ROWS, CLASSES), raw(STEPS, STEP_CLASSES)
MASKED = raw(PADDED, PADDED_CLASSES, PADDING, PADDING)
LAST_STEP = raw(PADDED, CLASSES, PADDING)
TWO_INPUTS = raw_multi([STEPS, ROWS], [CLASSES])


class Trial:
    """A JVM, and the claims about one code. The test fails unless a proof makes both kinds of claim."""

    def __init__(self, jvm, code):
        self.jvm, self.code, self.claims = jvm, code, set()

    def _check(self, data, network, options):
        if "test" in options:
            options["test"] = self.jvm.file(options["test"])
        return dl.check(self.jvm.file(data), network and self.jvm.model(network), self.jvm.release, **options)

    def finds(self, severity, data, network=None, **options):
        found = self._check(data, network, options)
        assert (self.code, severity) in [(finding.code, finding.severity) for finding in found], found
        self.claims.add("faulty")

    def passes(self, data, network=None, **options):
        assert self._check(data, network, options) == []
        self.claims.add("mended")

    def fit(self, network, data):
        return self.jvm.fit(network, data)

    def misses(self, name, folder):
        """The iterator throws. Within `fit` that is on another thread, and a race decides whether it is reported."""
        assert f"{name} (No such file" in self.jvm.ask("read-folder", folder).error
        outcome = self.jvm.ask("fit-folder", "dense", folder, seconds=3)
        assert outcome.hung or "FileNotFoundException" in outcome.error

    def trains(self, network, data):
        """DL4J trains on it, and nothing is found, with the model or without."""
        outcome = self.fit(network, data)
        assert outcome.trained, outcome
        self.passes(data, network)
        self.passes(data)
        return outcome

    def make(self, action, *data):
        return self.jvm.make(action, *map(self.jvm.file, data))

    def csv(self, **files):
        return csv_folder(self.jvm.new_path(), files)

    def read_pairs(self, folder, mode="ALIGN_END", classes=4, files=2):
        return self.jvm.make("read-csv-pairs", folder, files, classes, mode)


def proves(code, release=LATEST):
    def register(proof):
        PROOFS[code].append((proof.__name__, release, proof))
        return proof

    return register


def throws(code, network, faulty, mended, fragment, *, alone=None, release=LATEST):
    """`fit` throws `fragment`, or gives NaN weights if that is None. `alone` is the severity without the model."""

    def proof(trial):
        outcome = trial.fit(network, faulty)
        assert fragment in outcome.error if fragment else not outcome.error and outcome.has_nan, outcome
        trial.finds("error", faulty, network)
        if alone:
            trial.finds(alone, faulty)
        trial.trains(network, mended)

    PROOFS[code].append((network, release, proof))


def misleads(code, network, faulty, mended, *, model=None):
    """`fit` raises nothing, but the gradient is not that of the mended data."""

    def proof(trial):
        assert not trial.fit(network, faulty).learned_as(trial.trains(network, mended))
        trial.finds("warning", faulty, model)

    PROOFS[code].append((network, LATEST, proof))


# Files and folders


@proves("unreadable-file")
def cut_short(trial):
    path = trial.jvm.file(FLAT)
    path.write_bytes(path.read_bytes()[:-1])
    assert "Error loading DataSet" in trial.fit("dense", path).error
    trial.finds("error", path)
    trial.trains("dense", FLAT)


@proves("unreadable-file", "0.9.1")
def cut_short_loses_the_mask(trial):
    path = trial.jvm.file(MASKED)
    path.write_bytes(path.read_bytes()[:-1])
    assert trial.fit("lstm", path).learned_as(trial.fit("lstm", raw(PADDED, PADDED_CLASSES, PADDING)))
    trial.finds("error", path)
    trial.trains("lstm", MASKED)


@proves("wrong-release", "0.9.1")
def newer_form(trial):
    path = trial.jvm.file(FLAT, LATEST)
    assert not trial.fit("dense", path).learned
    trial.finds("error", path)
    trial.trains("dense", FLAT)


@proves("metadata-class")
def missing_class(trial):
    good = trial.jvm.file(dl.DataSet(ROWS, CLASSES, metadata=[2**40, 2**41]))
    bad = trial.jvm.new_path()
    bad.write_bytes(good.read_bytes().replace(b"java.lang.Long", b"com.acme.RowId"))
    assert "ClassNotFoundException: com.acme.RowId" in trial.fit("dense", bad).error
    trial.finds("warning", bad)
    trial.trains("dense", good)


@proves("trailing-bytes")
def two_batches_in_a_file(trial):
    both = trial.jvm.file(FLAT)
    both.write_bytes(both.read_bytes() + trial.jvm.file(raw(-ROWS, CLASSES)).read_bytes())
    assert trial.fit("dense", both).learned_as(trial.trains("dense", FLAT))
    trial.finds("warning", both)


@proves("ends-epoch")
def leading_zero_byte(trial):
    normalizer, clutter = trial.jvm.new_path(), trial.jvm.new_path()
    dl.normalizers.Standardize().fit(dl.DataSet(ROWS)).save(normalizer)
    clutter.write_bytes(b"\0\0\0\x01Bud1" + bytes(40))
    for intruder in (raw_multi([ROWS], [CLASSES]), normalizer, clutter):
        folder = trial.jvm.folder([FLAT, intruder, FLAT])
        outcome = trial.fit("dense", folder)
        assert (outcome.error, outcome.batches) == ("", 1)
        trial.finds("error", folder)
    assert trial.trains("dense", trial.jvm.folder([FLAT] * 3)).batches == 3


@proves("stray-entry")
def among_numbered_files(trial):
    for add in (lambda path: path.write_text("hello"), lambda path: path.mkdir()):
        folder = trial.jvm.folder([FLAT] * 2)
        add(folder / "notes")
        trial.misses("dataset-2.bin", folder)
        trial.finds("error", folder)
    trial.trains("dense", trial.jvm.folder([FLAT] * 2))


@proves("stray-entry")
def among_files_of_any_name(trial):
    folder = trial.jvm.folder([FLAT])
    (folder / "dataset-0.bin").rename(folder / "dataset_0ab_1.bin")
    assert trial.jvm.ask("count-files", folder).batches == 1
    trial.passes(folder)
    (folder / "_SUCCESS").touch()
    assert "Error loading DataSet" in trial.jvm.ask("count-files", folder).error
    trial.finds("warning", folder)


@proves("batch-numbering")
def gap_or_leading_zero(trial):
    for name in ("dataset-2.bin", "dataset-01.bin"):
        folder = trial.jvm.folder([FLAT] * 2)
        trial.trains("dense", folder)
        (folder / "dataset-1.bin").rename(folder / name)
        trial.misses("dataset-1.bin", folder)
        trial.finds("error", folder)


@proves("batch-numbering")
def from_one(trial):
    folder = trial.jvm.folder([FLAT] * 2)
    trial.trains("dense", folder)
    (folder / "dataset-0.bin").rename(folder / "dataset-2.bin")
    trial.misses("dataset-0.bin", folder)
    trial.finds("error", folder)


@proves("no-batches")
def empty_folder(trial):
    folder = trial.jvm.folder([])
    outcome = trial.fit("dense", folder)
    assert (outcome.error, outcome.batches) == ("", 0)
    assert "Root directory is empty" in trial.jvm.ask("count-files", folder).error
    trial.finds("error", folder)
    trial.trains("dense", trial.jvm.folder([FLAT]))


# Shapes and types

throws("no-data", "dense", raw(ROWS[:0], CLASSES[:0]), FLAT, "Invalid input: length 0", alone="error")
throws("no-data", "lstm", raw(STEPS[..., :0], STEP_CLASSES[..., :0]), SEQUENCES, "length 0", alone="error")
throws("no-labels", "dense", raw(ROWS), FLAT, "No labels found", alone="warning")
throws("example-counts", "dense", raw(ROWS, one_hot(3, 4)), FLAT, "must have equal shapes", alone="error")
throws("flat-labels", "dense", raw(ROWS, ids(2)), FLAT, "must have equal shapes", alone="warning")
throws("flat-labels", "dense-mse", raw(ROWS, values(2)), FLAT, "must have equal shapes", alone="error")
throws("sequence-lengths", "lstm", raw(STEPS, one_hot(2, 4, 1)), SEQUENCES, "lengths do not match", alone="warning")
for _network, _data, _mask, _fragment, _alone in [
    ("dense", FLAT, ones(2, 3), "Mismatched shapes", "warning"),
    ("pool-max", LAST_STEP, ones(2, 3, 5), "Expect rank 2 array for mask", "warning"),
    ("pool-avg", LAST_STEP, ones(2, 4), "Shapes do not match", "error"),
    ("last-step", LAST_STEP, ones(2, 4), "Illegal index", "error"),
    ("dense-lstm", MASKED, ones(2, 1, 5), "expected rank 2 mask array", "warning"),
    ("conv1d", LAST_STEP, ones(2, 6), "Shapes do not match", "error"),
    ("cnn", raw(IMAGES, CLASSES, ones(2, 1, 1, 1)), ones(2, 1), "Expected rank 4 mask array", "warning"),
]:
    throws("features-mask-shape", _network, raw(*_data.features, *_data.labels, _mask), _data, _fragment, alone=_alone)
throws("labels-mask-shape", "dense", raw(ROWS, CLASSES, None, ones(2)), FLAT, "a column vector", alone="error")
throws("labels-mask-shape", "last-step", raw(PADDED, CLASSES, PADDING, LAST), LAST_STEP, "column vector", alone="error")
throws("labels-mask-shape", "lstm", raw(STEPS, STEP_CLASSES, None, ones(2)), MASKED, "rank 2 or 3", alone="error")
throws("labels-mask-shape", "lstm", raw(STEPS, STEP_CLASSES, None, ones(2, 6)), MASKED, "Mismatched", alone="error")
throws("per-output-mask", "dense", raw(ROWS, CLASSES, None, ones(2, 4)), FLAT, "Per output masking", alone="warning")
throws("per-output-mask", "frozen", raw(ROWS[:1], CLASSES[:1], None, ones(1, 1)), FLAT, "Per output", alone="warning")
_SHORT_LIST = raw_multi([STEPS, ROWS], [CLASSES], [PADDING])
throws("mask-count", "graph-two-inputs", _SHORT_LIST, TWO_INPUTS, "number of feature mask arrays", alone="error")
_NWC = raw(PADDED.swapaxes(1, 2), PADDED_CLASSES.swapaxes(1, 2), PADDING, PADDING)
throws("swapped-axes", "lstm", _NWC, MASKED, "Received input with size(1)", alone="warning")
throws("swapped-axes", "simple-rnn", _NWC, MASKED, "Op [matmul] execution failed")
throws("swapped-axes", "cnn", raw(values(2, 6, 7, 2), CLASSES), raw(IMAGES, CLASSES), "channels does not match")
_INTEGERS = raw(ROWS, CLASSES.astype("int32"))
throws("integer-type", "dense", _INTEGERS, FLAT, "Exception", alone="error", release="0.9.1")


@proves("labels-mask-shape")
def transposed(trial):
    faulty = raw(PADDED, PADDED_CLASSES, PADDING, mask("11", "10", "01", "11", "10"))
    assert not trial.fit("lstm", faulty).learned_as(trial.trains("lstm", MASKED))
    trial.finds("error", faulty)


@proves("labels-mask-shape")
def of_outputs_with_the_channels_last(trial):
    features, labels = STEPS.swapaxes(1, 2), values(2, 5, 4)
    for shape in [(2, 5, 4), (2, 5, 1)]:
        faulty = raw(features, labels, None, ones(*shape))
        assert "Invalid mask array" in trial.fit("lstm-nwc-mse", faulty).error
        trial.finds("error", faulty, "lstm-nwc-mse")
        trial.finds("error", faulty, layout="NWC")
    for shape in [(2, 5), (2, 4, 5)]:
        mended = raw(features, labels, None, ones(*shape))
        assert trial.fit("lstm-nwc-mse", mended).trained
        trial.passes(mended, "lstm-nwc-mse")


@proves("labels-mask-shape")
def of_pixels(trial):
    labels = values(2, 4, 6, 7)
    assert "Mismatched shapes" in trial.fit("cnn-loss", raw(IMAGES, labels, None, ones(2, 1, 1, 1))).error
    trial.finds("error", raw(IMAGES, labels, None, ones(2, 1, 1, 1)))
    for shape in [(2, 1), (2, 6, 7), (2, 1, 6, 7), (2, 4, 6, 7)]:
        trial.trains("cnn-loss", raw(IMAGES, labels, None, ones(*shape)))


@proves("features-mask-shape")
@proves("swapped-axes")
def normalizer_refuses(trial):
    faulty = _NWC if trial.code == "swapped-axes" else raw(PADDED, CLASSES, ones(2, 3, 5))
    assert trial.make("standardize", faulty).error
    trial.finds("warning", faulty)
    assert not trial.make("standardize", MASKED).error
    trial.passes(MASKED)


@proves("no-labels")
def in_some_files(trial):
    assert "Cannot merge labels" in trial.make("merge", FLAT, raw(ROWS)).error
    trial.finds("error", trial.jvm.folder([FLAT, raw(ROWS)]))
    trial.trains("dense", trial.make("merge", FLAT, FLAT).data)


@proves("unmergeable-rank")
def five_axes(trial):
    faulty, mended = raw(IMAGES[:, None], CLASSES), raw(IMAGES, CLASSES)
    assert "rank must be in range 2 to" in trial.make("merge", faulty, faulty).error
    trial.finds("warning", faulty)
    trial.trains("cnn", trial.make("merge", mended, mended).data)


@proves("example-mask")
def widened_by_merge(trial):
    faulty = raw(ROWS, CLASSES, None, mask("1", "0"))
    assert trial.fit("dense", faulty).trained
    assert "Per output masking" in trial.fit("dense", trial.make("merge", faulty, faulty).data).error
    trial.finds("warning", faulty)
    trial.trains("dense", trial.make("merge", FLAT, FLAT).data)


@proves("null-mask-marker")
def taken_for_a_mask(trial):
    faulty = raw_multi([PADDED, ROWS], [CLASSES], [PADDING, -ones(1)])
    mended = dl.load(trial.jvm.file(faulty))
    assert not trial.fit("graph-two-inputs", faulty).learned_as(trial.trains("graph-two-inputs", mended))
    trial.finds("error", faulty)


@proves("mask-type")
def normalizer_throws(trial):
    faulty = raw(PADDED, CLASSES, PADDING.astype("int64"))
    assert "must have same data type" in trial.make("standardize", faulty).error
    trial.finds("warning", faulty)
    trial.trains("last-step", trial.make("standardize", LAST_STEP).data)


@proves("integer-type")
def scaled_to_zero(trial):
    pixels = np.full((2, 2, 6, 7), 200, "uint8")
    assert not trial.make("scale-image", raw(pixels, CLASSES)).data.features.any()
    trial.finds("warning", raw(pixels, CLASSES))
    mended = raw(pixels.astype("float32"), CLASSES)
    assert np.allclose(trial.make("scale-image", mended).data.features, 200 / 255)
    trial.passes(mended)


@proves("square-sequences")
def a_swap_trains(trial):
    right, swapped = (raw(features, CLASSES) for features in (STEPS[..., :3], STEPS[..., :3].swapaxes(1, 2)))
    assert not trial.fit("last-step", swapped).learned_as(trial.fit("last-step", right))
    trial.finds("warning", swapped)
    trial.passes(right, layout="NCW")


_SQUARE_MASK = mask("111", "110")
_SQUARE = STEPS[..., :3] * _SQUARE_MASK[:, None]
misleads(
    "swapped-axes", "last-step", raw(_SQUARE.swapaxes(1, 2), CLASSES, _SQUARE_MASK), raw(_SQUARE, CLASSES, _SQUARE_MASK)
)

# Values

throws("not-finite", "dense", raw(changed(ROWS, (1, 1), np.inf), CLASSES), FLAT, None, alone="error")
_NAN_PADDING = raw(changed(PADDED, (1, 0, 4), np.nan), PADDED_CLASSES, PADDING, PADDING)
throws("not-finite", "lstm", _NAN_PADDING, MASKED, None, alone="error")
_NAN_LABEL = raw(PADDED, changed(PADDED_CLASSES, (1, 0, 4), np.nan), PADDING, PADDING)
throws("not-finite", "lstm-mse", _NAN_LABEL, MASKED, None, alone="error")
_HUGE = raw(changed(ROWS.astype("float64"), (0, 0), 1e39), CLASSES)
throws("float32-overflow", "dense", _HUGE, raw(ROWS.astype("float64"), CLASSES), None, alone="warning")
misleads("mask-values", "lstm", raw(PADDED, PADDED_CLASSES, PADDING, PADDING / 2), MASKED)


@proves("float32-overflow")
def fine_in_a_double_network(trial):
    assert trial.fit("dense-double", _HUGE).trained
    trial.passes(_HUGE, "dense-double")
    trial.finds("warning", _HUGE)


@proves("mask-values")
def negative_score(trial):
    faulty = raw(PADDED, PADDED_CLASSES, PADDING, -PADDING)
    assert trial.fit("lstm", faulty).score < 0 < trial.trains("lstm", MASKED).score
    trial.finds("warning", faulty)


@proves("rounded-ids")
def another_id_arrives(trial):
    tokens = np.array([[1], [2**24 + 1]])
    assert f"got index {2**24} " in trial.fit("embedding", raw(tokens.astype("float32"), CLASSES)).error
    assert f"got index {2**24 + 1} " in trial.fit("embedding", raw(tokens.astype("int32"), CLASSES)).error
    trial.finds("warning", raw(tokens.astype("float32"), CLASSES))
    trial.trains("embedding", raw(ids(2, 1), CLASSES))


@proves("label-values")
def trained_on_as_they_are(trial):
    three = values(3, 3), one_hot(3, 4)
    for network, features, faulty, mended in [
        ("dense", three[0], changed(three[1], (0, 1), 1), three[1]),
        ("dense", ROWS, changed(CLASSES, 1, 0), CLASSES),
        ("dense-binary", ROWS, 2 * CLASSES - 1, CLASSES),
        ("dense-sparse", ROWS, changed(ids(2, 1), 1, 4), ids(2, 1)),
    ]:
        assert not trial.fit(network, raw(features, faulty)).learned_as(trial.trains(network, raw(features, mended)))
        trial.finds("error", raw(features, faulty), network)
        if network == "dense":
            trial.finds("warning", raw(features, faulty))


@proves("constant-column")
def becomes_nan(trial):
    faulty = raw(changed(ROWS, np.s_[:, 1], 300), CLASSES)
    assert np.isnan(trial.make("min-max", faulty).data.features[:, 1]).all()
    trial.finds("warning", faulty)
    smaller = raw(changed(ROWS, np.s_[:, 1], 255), CLASSES)  # Java copes with this, so it is no finding
    trial.passes(smaller)
    trial.trains("dense", trial.make("min-max", smaller).data)


# Padding and masks

_EMPTY = raw(PADDED, CLASSES, mask("11111", "00000"))
throws("empty-sequence", "last-step", _EMPTY, LAST_STEP, "is entirely masked out", alone="warning")
for _network in ("pool-max", "pool-avg", "pool-pnorm"):
    throws("empty-sequence", _network, _EMPTY, LAST_STEP, None)
_LEFT = np.stack([PADDED[0], np.roll(PADDED[1], 2, axis=1)])
_LEFT_PADDED = dl.DataSet(_LEFT, CLASSES, PADDING[:, ::-1])
misleads("left-padding", "pool-avg", _LEFT_PADDED, sequences.move_padding_right(_LEFT_PADDED))
_SPREAD = np.stack([PADDED[0], PADDED[1][:, [0, 3, 1, 2, 4]]])
for _network in ("graph-last-step", "last-step"):
    misleads("mask-gap", _network, raw(_SPREAD, CLASSES, mask("11111", "10110")), LAST_STEP)
_AT_END, _AT_START = mask("00001", "00001"), mask("10000", "10000")
_ONE_LABEL = [raw(PADDED, CLASSES[..., None] * at[:, None], PADDING, at) for at in (LAST, _AT_END, _AT_START)]
misleads("label-on-padding", "lstm", _ONE_LABEL[1], _ONE_LABEL[0])
misleads("label-at-start", "lstm", _ONE_LABEL[2], _ONE_LABEL[0])
misleads("labels-mask-missing", "lstm", raw(PADDED, PADDED_CLASSES, PADDING), MASKED)
_VALUES = values(2, 4, 5) * PADDING[:, None]
misleads("labels-mask-missing", "lstm-mse", raw(PADDED, _VALUES, PADDING), raw(PADDED, _VALUES, PADDING, PADDING))
misleads("features-mask-missing", "last-step", raw(PADDED, CLASSES), LAST_STEP)
misleads("padding-not-zero", "conv1d", raw(STEPS, CLASSES, PADDING), LAST_STEP, model="conv1d")


@proves("much-padding")
def padding_is_computed_and_teaches_nothing(trial):
    def padded(lengths, **options):
        return sequences.pad([values(n, 3) for n in lengths], [0, 1] * (len(lengths) // 2), num_classes=4, **options)

    assert trial.fit("lstm", padded([2, 2], min_length=9, pad_value=np.nan)).has_nan
    assert trial.fit("lstm", padded([2, 2], min_length=9)).learned_as(trial.fit("lstm", padded([2, 2])))
    trial.finds("warning", trial.jvm.folder([padded([2, 9])] * 8))
    assert "much-padding" not in [one.code for one in dl.check(trial.jvm.folder([padded([8, 9])] * 8))]
    trial.passes(padded([2, 2, 9, 9]))


@proves("label-at-start")
def later_steps_do_not_count(trial):
    other_steps = raw(changed(PADDED, np.s_[:, :, 1], 9), *_ONE_LABEL[2].labels, PADDING, _AT_START)
    assert trial.fit("lstm", other_steps).learned_as(trial.fit("lstm", _ONE_LABEL[2]))
    folder = trial.csv(features=["1\n2\n3\n", "4\n5\n"], labels=["0\n", "1\n"])
    assert trial.read_pairs(folder, "ALIGN_START").data.labels_mask.tolist() == [[1, 0, 0], [1, 0, 0]]
    trial.finds("warning", folder, align_labels="start")
    trial.passes(folder, align_labels="end")
    trial.passes(trial.read_pairs(folder).data)


@proves("unlabelled-sequence")
def no_last_label(trial):
    faulty = raw(PADDED, PADDED_CLASSES, PADDING, mask("11111", "00000"))
    assert "is entirely masked out" in trial.make("last-label", faulty).error
    trial.finds("warning", faulty)
    trial.trains("last-step", trial.make("last-label", MASKED).data)


# Between batches, and between splits


def unmergeable(code, severity, one, other, fragment, **options):
    def merge(trial):
        assert fragment in trial.make("merge", one, other).error
        trial.finds(severity, trial.jvm.folder([one, other]), **options)
        assert len(trial.make("merge", one, one).data) == 4
        trial.passes(trial.jvm.folder([one, one]), **options)

    proves(code)(merge)


unmergeable("shapes-differ", "error", FLAT, raw(values(2, 4), CLASSES), "different numbers of columns")
unmergeable("shapes-differ", "error", FLAT, raw(ROWS, one_hot(2, 3)), "different numbers of columns")
unmergeable("shapes-differ", "error", SEQUENCES, raw(values(2, 2, 5), STEP_CLASSES), "Cannot merge time series")
unmergeable("shapes-differ", "warning", raw(IMAGES, CLASSES), raw(values(2, 2, 9, 9), CLASSES), "Cannot merge")
unmergeable("types-differ", "warning", FLAT, raw(ROWS.astype("float64"), CLASSES), "Op [concat] execution failed")
_SHORTER = raw(values(2, 5, 3), CLASSES), raw(values(2, 4, 3), CLASSES)
unmergeable("channels-last-lengths", "warning", *_SHORTER, "Cannot merge time series", layout="NWC")


def blobs(count, seed=0, order="abcd"):
    """Four classes that are easy to tell apart, sorted by class."""
    classes = np.repeat(np.arange(4), count // 4)
    centres = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 0]])
    features = centres[classes] + np.random.default_rng(seed).normal(0, 0.1, (count, 3))
    return dl.DataSet.from_classes(features, np.array(list("abcd"))[classes], list(order))


def accuracy(trial, train, test, epochs, network="dense"):
    outcome = trial.jvm.ask("fit-folder", network, trial.jvm.folder(train), epochs, trial.jvm.folder([test]))
    assert not outcome.error, outcome.error
    return outcome.accuracy


@proves("class-order")
def scores_the_wrong_classes(trial):
    train, same, other = blobs(40), blobs(40, 1), blobs(40, 1, "bcda")
    assert accuracy(trial, [train], other, 30) < 0.1 and accuracy(trial, [train], same, 30) > 0.9
    trial.finds("error", train, test=other)
    trial.finds("error", trial.jvm.folder([train, other]))
    trial.passes(train, test=same)


@proves("one-class-batches")
def sorted_by_class(trial):
    faulty, mended, test = blobs(320).batches(16), blobs(320).shuffled(0).batches(16), blobs(40, 1)
    assert accuracy(trial, faulty, test, 1) < 0.8 and accuracy(trial, mended, test, 1) > 0.9
    trial.finds("warning", trial.jvm.folder(faulty))
    trial.passes(trial.jvm.folder(mended))


@proves("one-class")
def a_perfect_score_for_nothing(trial):
    noise, other = blobs(40).features, blobs(40, 1).features
    named = dl.DataSet.from_classes(noise, ["a"] * 40, ["a"])
    assert "softmax" in trial.fit("one-softmax", named).error.lower()
    assert accuracy(trial, [named], named.replace(features=other), 30, "one-sigmoid") == 1
    trial.finds("warning", named[:3])
    wide = dl.DataSet.from_classes(noise, ["a"] * 40, list("abcd"))
    assert accuracy(trial, [wide], wide.replace(features=other), 30) == 1
    assert accuracy(trial, [wide], blobs(40, 1), 30) == 0.25
    trial.finds("warning", wide)
    trial.trains("dense", blobs(40))
    trial.passes(blobs(40, 1), test=wide)


def overlapping(common, rare, seed=0):
    classes = np.repeat([0, 1], [common, rare])
    return dl.DataSet.from_classes(
        np.random.default_rng(seed).normal(0.8 * classes, 1, (3, len(classes))).T, classes, 4
    )


@proves("class-imbalance")
def the_rare_class_is_never_given(trial):
    faulty, mended, only_rare = overlapping(388, 12), overlapping(200, 200), overlapping(0, 100, 1)
    assert accuracy(trial, [faulty], overlapping(97, 3, 1), 30) > 0.9
    assert accuracy(trial, [faulty], only_rare, 30) < 0.1 and accuracy(trial, [mended], only_rare, 30) > 0.6
    trial.finds("warning", faulty)
    trial.passes(mended, test=overlapping(97, 3, 1))


@proves("unseen-class")
def every_example_of_it_is_wrong(trial):
    train, test = blobs(40), blobs(40, 1)
    assert accuracy(trial, [train[:30]], test[30:], 30) == 0 and accuracy(trial, [train], test[30:], 30) > 0.9
    trial.finds("warning", train[:30], test=test)
    trial.passes(train, test=test)


@proves("unseen-class")
def the_parts_of_one_output_are_compared(trial):
    def converted(**options):
        out = trial.jvm.new_path()
        for name, part in zip(("train", "test"), blobs(40).split(30, **options), strict=True):
            dl.save_batches(part, out / name, batch_size=30)
        return out, trial.jvm.ask("fit-folder", "dense", out / "train", 30, out / "test").accuracy

    (faulty, in_order), (mended, stratified) = converted(), converted(stratify=True)
    assert in_order == 0 and stratified > 0.9
    trial.finds("warning", faulty)
    trial.passes(mended)


@proves("test-leak")
def flatters_the_network(trial):
    noise = dl.DataSet(np.random.default_rng(0).normal(0, 3, (52, 3)).astype("float32"), one_hot(52, 4))
    train, fresh = noise[:12], noise[12:]  # the labels have nothing to do with the features
    assert accuracy(trial, [train], train[:8], 60, "dense-wide") > 0.8
    assert accuracy(trial, [train], fresh, 60, "dense-wide") < 0.5
    trial.finds("warning", train, test=train[:8])
    trial.passes(train, test=fresh)


@proves("test-shapes-differ")
def another_number_of_classes(trial):
    faulty, mended = raw(-ROWS, one_hot(2, 3)), raw(-ROWS, CLASSES)
    outcome = trial.jvm.ask("fit-folder", "dense", trial.jvm.folder([FLAT]), 1, trial.jvm.folder([faulty]))
    assert "Predictions and labels arrays are not same shape" in outcome.error
    trial.finds("error", FLAT, test=faulty)
    assert accuracy(trial, [FLAT], mended, 1) >= 0
    trial.passes(FLAT, test=mended)


# CSV sequences

_TWO = "1,2\n3,4\n"
_CLASSES = ["0\n", "1\n"]


def csv_throws(code, features, labels, fragment):
    def two_readers(trial):
        faulty, mended = trial.csv(features=features, labels=labels), trial.csv(features=[_TWO] * 2, labels=_CLASSES)
        assert fragment in trial.read_pairs(faulty).error
        trial.finds("error", faulty, num_classes=4, align_labels="end")
        assert trial.read_pairs(mended).data.features.shape == (2, 2, 2)
        trial.passes(mended, num_classes=4, align_labels="end")

    proves(code)(two_readers)


csv_throws("csv-missing-file", [_TWO, None, _TWO], ["0\n", None, "1\n"], "FileNotFoundException")
csv_throws("csv-missing-file", [_TWO, _TWO], ["0\n"], "FileNotFoundException")
for _text in ("a,b\n1,2\n", ",1\n3,4\n", '"1","2"\n', "1,2\n\n3,4\n", "1,nan\n3,4\n", "\ufeff1,2\n", "1;2\n"):
    csv_throws("csv-not-a-number", [_TWO, _text], _CLASSES, "NumberFormatException")
csv_throws("csv-class", [_TWO] * 2, ["1\n", "4\n"], "Cannot convert sequence writables to one-hot")
for _text in ("1.0\n", "cat\n", " 1\n"):
    csv_throws("csv-class", [_TWO] * 2, ["0\n", _text], "NumberFormatException")


@proves("csv-empty")
def one_reader_and_two(trial):
    faulty, mended = trial.csv(all=["", "1,0\n"]), trial.csv(all=["1,0\n", "2,1\n"])
    assert "zero-length sequence" in trial.jvm.make("read-csv", faulty / "all", 2, 4, 1).error.lower()
    trial.finds("error", faulty, num_classes=4, label=1)
    pairs = trial.csv(features=[_TWO, ""], labels=_CLASSES)
    assert not trial.read_pairs(pairs).data.features_mask[1].any()
    trial.finds("error", pairs)
    assert len(trial.jvm.make("read-csv", mended / "all", 2, 4, 1).data) == 2
    trial.passes(mended, num_classes=4, label=1)


@proves("csv-widths")
def filled_with_zeros(trial):
    for text, read in [("5\n7\n", [[5, 7], [0, 0]]), ("5,6\n7,\n", [[5, 7], [6, 0]])]:
        faulty = trial.csv(features=[_TWO, text], labels=_CLASSES)
        assert trial.read_pairs(faulty).data.features[1].tolist() == read
        trial.finds("error", faulty)
    mended = trial.csv(features=[_TWO, "5,6,\n7,8\n"], labels=_CLASSES)
    assert trial.read_pairs(mended).data.features[1].tolist() == [[5, 7], [6, 8]]
    trial.passes(mended)


@proves("csv-not-a-number")
@proves("not-finite")
def cells_as_java_parses_them(trial):
    cells = "1 -1.5 +1 .5 5. 1e3 1E-3 1e+05 1f 2D 0x1p3 0x10 1_000 1e 1e39 -1e39 3.4e38 NaN -Infinity inf NaNf - . ١ 1L"
    for cell in [*cells.split(), " 1", "1 ", "\t1", "1 2", "9" * 40, "1\xa0"]:
        folder = trial.csv(features=[f"{cell},1\r\n", "7,2\n"], labels=_CLASSES)
        outcome = trial.read_pairs(folder)
        if not outcome.error and np.isfinite(outcome.data.features).all():
            trial.passes(folder)
            (leak,) = dl.check(folder, test=outcome.data, num_classes=4)
            assert (leak.code, leak.examples) == ("test-leak", (0, 1))  # so both read the same numbers
        elif bool(outcome.error) == (trial.code == "csv-not-a-number"):
            trial.finds("error", folder)


@proves("csv-lengths")
def default_alignment(trial):
    folder = trial.csv(features=[_TWO, "5,6\n"], labels=_CLASSES)
    assert "Alignment mode is set to EQUAL_LENGTH" in trial.read_pairs(folder, "EQUAL_LENGTH").error
    trial.finds("warning", folder)
    trial.finds("error", folder, align_labels="equal")
    assert trial.read_pairs(folder).data.features_mask.tolist() == [[1, 1], [1, 0]]
    trial.passes(folder, align_labels="end")


# The model

throws("array-count", "graph-two-inputs", raw(STEPS, CLASSES), TWO_INPUTS, "multiple inputs or outputs using a DataSet")
throws("array-count", "graph-two-inputs", raw_multi([STEPS], [CLASSES]), TWO_INPUTS, "Invalid input array")
_TWO_OUTPUTS = raw_multi([ROWS, ROWS], [CLASSES, values(2, 4)])
throws("array-count", "graph-merged-inputs", raw_multi([ROWS, ROWS], [CLASSES]), _TWO_OUTPUTS, "Invalid output array")
throws("input-rank", "lstm", raw(ROWS, STEP_CLASSES), SEQUENCES, "3D input expected to RNN layer")
throws("input-rank", "dense", raw(STEPS, CLASSES), FLAT, "Input that is not a matrix")
throws("input-rank", "bidirectional", raw(ROWS, STEP_CLASSES), SEQUENCES, "cannot get size of dimension 2")
_TOKENS = raw(ids(2, 5), STEP_CLASSES)
throws("input-rank", "ids", raw(ids(2, 3, 5), STEP_CLASSES), _TOKENS, "EmbeddingSequenceLayer expects either")
throws("input-size", "dense", raw(values(2, 4), CLASSES), FLAT, "does not match layer input size")
throws("input-size", "lstm", raw(values(2, 2, 5), STEP_CLASSES), SEQUENCES, "Received input with size(1)")
throws("input-size", "cnn", raw(values(2, 2, 9, 9), CLASSES), raw(IMAGES, CLASSES), "does not match configuration")
_WIDER = raw_multi([ROWS, values(2, 4)], _TWO_OUTPUTS.labels)
throws("input-size", "graph-merged-inputs", _WIDER, _TWO_OUTPUTS, "does not match layer input size")
throws("label-rank", "lstm", raw(STEPS, CLASSES), SEQUENCES, "Expected rank 3 labels array")
throws("label-rank", "last-step", SEQUENCES, LAST_STEP, "must have equal shapes")
throws("output-size", "dense", raw(ROWS, ids(2, 1)), FLAT, "must have equal shapes")
throws("output-size", "dense", raw(ROWS, ids(2, 1)), FLAT, "Labels array numColumns", release="0.9.1")
throws("output-size", "dense-sparse", FLAT, raw(ROWS, ids(2, 1)), "Labels for LossSparseMCXENT")
_NARROWER = raw_multi([ROWS, ROWS], [CLASSES, values(2, 3)])
throws("output-size", "graph-merged-inputs", _NARROWER, _TWO_OUTPUTS, "must have equal shapes")
for _id in (-1, 10):
    _TOKEN_IN_PADDING = raw(changed(ids(2, 5), (1, 4), _id), PADDED_CLASSES, PADDING, PADDING)
    throws("embedding-range", "ids", _TOKEN_IN_PADDING, _TOKENS, "Invalid index for embedding layer")


def misbuilt(code, network, rebuilt, data, fragment):
    def proof(trial):
        assert fragment in trial.fit(network, data).error
        trial.finds("error", data, network)
        trial.trains(rebuilt, data)

    PROOFS[code].append((network, LATEST, proof))


misbuilt("steps-into-output", "lstm-into-output", "graph-last-step", LAST_STEP, "must have equal shapes")
misbuilt("rnn-format-unset", "graph-unset", "graph-lstm", SEQUENCES, "Sequence lengths do not match")
misbuilt("rnn-format-unset", "bidirectional-unset", "bidirectional", SEQUENCES, "Sequence lengths do not match")


@proves("bidirectional-last-step")
def imported_from_keras(trial):
    data = raw(values(2, 5, 3), CLASSES)
    assert "cannot get size of dimension 2" in trial.fit("keras-bidirectional", data).error
    assert trial.jvm.make("predict", "keras-bidirectional", trial.jvm.file(data)).data.labels.shape == (2, 4)
    trial.finds("error", data, "keras-bidirectional")
    assert len(dl.check(trial.jvm.file(data), trial.jvm.model("keras-bidirectional"))) == 1
    trial.trains("last-step-bidirectional", raw(STEPS, CLASSES))


@proves("not-scaled")
def the_zip_does_not_scale(trial):
    train, test = (data.replace(features=40 * data.features + 100) for data in (blobs(200), blobs(40, 1)))
    for normalizer in ("standardize", "min-max"):
        name = trial.jvm.trained("dense", normalizer, train)
        model = trial.jvm.model(name)
        scaled = dl.normalizers.load(model).transform(test)
        assert trial.jvm.ask("evaluate", model, trial.jvm.folder([test])).accuracy < 0.6
        assert trial.jvm.ask("evaluate", model, trial.jvm.folder([test]), "with its normalizer").accuracy > 0.9
        assert trial.jvm.ask("evaluate", model, trial.jvm.folder([scaled])).accuracy > 0.9
        trial.finds("warning", test, name)
        trial.passes(scaled, name)


@proves("other-recipe")
def the_categories_move_to_other_channels(trial):
    def converted(towns, **options):
        table = {
            "town": towns * 10,
            "y": [{"Arl": "a", "Bex": "b", "Cor": "c", "Dun": "d"}[town] for town in towns] * 10,
        }
        return dl.convert(table, trial.jvm.new_path(), batch_size=30, **options)

    own = {"label": "y", "classes": list("abcd"), "auto": True}
    training, model = converted(["Arl", "Bex", "Cor"], **own), trial.jvm.new_path().with_suffix(".zip")
    outcome = trial.jvm.ask("train-with-recipe", model, "dense", training.parts["data"].place, training.recipe_path)
    assert not outcome.error, outcome.error
    faulty = Path(converted(["Bex", "Cor", "Dun"], **own).parts["data"].place)
    mended = Path(converted(["Bex", "Cor"], recipe=model).parts["data"].place)
    assert trial.jvm.ask("evaluate", model, faulty).accuracy == 0
    assert trial.jvm.ask("evaluate", model, mended).accuracy == 1
    trial.finds("warning", faulty, model.stem)
    trial.passes(mended, model.stem)
    trial.passes(Path(training.parts["data"].place), model.stem)


def _scores(seed):
    """The class is the highest of three numbers."""
    scores = np.random.default_rng(seed).random((300, 3))
    return pd.DataFrame(scores, columns=list("abc")).assign(y=np.array(list("abc"))[scores.argmax(axis=1)])


def _towns(seed):
    towns = np.random.default_rng(seed).choice(list("abc"), 300)
    return pd.DataFrame({"town": towns, "y": towns})


def _drifts(trial, severity, change, rows=_scores, *, has_profile=True):
    """A real network gets rows of the training kind right, and many changed ones wrong."""

    def trained(name):
        model, recipe = trial.jvm.new_path().with_suffix(".zip"), trial.jvm.new_path()
        (training.recipe if name == "with" else replace(training.recipe, profile=None)).save(recipe)
        assert not trial.jvm.ask("train-with-recipe", model, "dense", training.parts["data"].place, recipe).error
        return model

    def accuracy(table):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", dl.DataWarning)
            batches = dl.convert(table, trial.jvm.new_path(), recipe=model, batch_size=100).parts["data"].place
        return trial.jvm.ask("evaluate", model, batches).accuracy

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*gives the label away")
        training = dl.convert(rows(0), trial.jvm.new_path(), label="y", classes=list("abcd"), auto=True, batch_size=30)
    model = trained("with")
    faulty, mended = (trial.jvm.new_path().with_suffix(".csv") for _ in range(2))
    change(rows(1)).to_csv(faulty, index=False)
    rows(1).to_csv(mended, index=False)
    trial.passes(mended, model.stem)
    trial.finds(severity, faulty, (model if has_profile else trained("without")).stem)
    if trial.code == "refused-rows":
        with pytest.raises(dl.DataError):
            accuracy(faulty)
    else:
        assert accuracy(faulty) < accuracy(mended) - 0.15


@proves("far-values")
def a_column_comes_in_cents(trial):
    _drifts(trial, "error", lambda table: table.assign(a=table["a"] * 100))


@proves("no-profile")
def cents_pass_unseen(trial):
    _drifts(trial, "warning", lambda table: table.assign(a=table["a"] * 100), has_profile=False)


@proves("shifted")
def a_column_is_higher(trial):
    _drifts(trial, "warning", lambda table: table.assign(a=table["a"] + 1))


@proves("more-gaps")
def fills_stand_in(trial):
    _drifts(trial, "warning", lambda table: table.assign(a=np.nan, b=np.nan))


@proves("new-categories")
def towns_are_spelled_otherwise(trial):
    _drifts(trial, "warning", lambda table: table.assign(town=table["town"] + "."), _towns)


@proves("refused-rows")
def a_column_is_absent(trial):
    _drifts(trial, "error", lambda table: table.drop(columns="a"))


@proves("rnn-format-unset")
def harmless_with_as_many_inputs_as_outputs(trial):
    assert trial.trains("graph-unset-square", MASKED).learned_as(trial.trains("graph-square", MASKED))
    assert trial.fit("graph-unset", MASKED).error
    trial.finds("error", MASKED, "graph-unset")


@proves("truncated-bptt")
def batch_is_skipped(trial):
    for network, faulty, mended in [
        ("truncated-ids", _TOKENS, raw(ids(2, 1, 5), STEP_CLASSES)),
        ("truncated", raw(STEPS, one_hot(2, 4, 4)), SEQUENCES),
        ("graph-truncated", raw(STEPS, one_hot(2, 4, 4)), SEQUENCES),
    ]:
        outcome = trial.fit(network, faulty)
        assert (outcome.error, outcome.learned, outcome.score) == ("", False, 0)
        trial.finds("error", faulty, network)
        trial.trains(network, mended)


@proves("unlabelled-pieces")
def only_the_last_piece_teaches(trial):
    """The network cuts pieces of 20 steps, and is otherwise the one named lstm."""
    rows = [values(41, 3), -values(41, 3)]
    long, short = (sequences.pad([row[:steps] for row in rows], [0, 1], num_classes=4) for steps in (41, 20))
    start = raw(long.features[..., :40], long.labels[..., :40], long.features_mask[:, :40], long.labels_mask[:, :40])
    outcome = trial.fit("truncated", start)
    assert (outcome.error, outcome.learned) == ("", False)
    assert not trial.fit("truncated", long).learned_as(trial.trains("lstm", long))
    trial.finds("warning", long, "truncated")
    assert trial.trains("truncated", short).learned_as(trial.fit("lstm", short))
    trial.trains("truncated", sequences.pad([rows[0], rows[1][:3]], [np.arange(41) % 4, [0, 1, 2]], num_classes=4))


@proves("keras-padding")
def keras_needs_the_padding_that_its_file_tells(trial):
    words = [[3, 1, 4, 1, 5], [9, 2], [6]]
    right, left = (
        sequences.pad(words, [0, 1, 2], num_classes=4, labels_2d=True, pad_side=side) for side in ("right", "left")
    )
    bare = left.replace(features_mask=None)
    for mask_zero, mended, faulty in ((False, bare, right), (True, right, bare)):
        model = keras.saved(trial.jvm.new_path(), mask_zero)
        expected = keras.answers(left.features[:, 0], mask_zero)
        good, bad = (trial.make("predict-keras", model, data) for data in (mended, faulty))
        assert not good.error, good.error
        assert np.abs(good.data.labels - expected).max() < 1e-5 < 0.01 < np.abs(bad.data.labels - expected).max()
        trial.finds("warning", faulty, model)
        trial.passes(mended, model)
        for data in (mended, faulty):  # the imported network is the same either way
            (finding,) = dl.check(data, f"{model}.zip")
            assert "pass Keras's .h5 file" in finding.fix


@proves("fractional-ids")
def cut_off(trial):
    faulty = raw(ids(2, 5) + np.float32(0.9), STEP_CLASSES)
    assert trial.fit("ids", faulty).learned_as(trial.trains("ids", _TOKENS))
    trial.finds("warning", faulty, "ids")
