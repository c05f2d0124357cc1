"""With a model, `check` reports an error exactly when the real `fit` fails, over many networks and bent shapes."""

import shutil

import pytest

import dl4j_dataset as dl
from real_dl4j import LATEST
from tests.check.data import codes, raw, values
from tests.check.matrix import CLASSES, FITTING, MISBUILT, ROWS, variants

pytestmark = pytest.mark.java

# DL4J takes these masks in some networks, but they do not say which steps are real.
MEANINGLESS = ("features_mask (2, 6)", "labels_mask (2, 6)", "labels_mask (2, 1, 5)", "one example, masked")
OLDER = {
    "1.0.0-beta7": ["dense-sparse", "dense-lstm", "lstm-nwc", "last-step", "ids", "cnn-nhwc", "graph-unset"],
    "0.9.1": ["dense", "lstm", "pool-max", "embedding", "cnn", "cnn-flat", "graph-lstm"],
}


def is_unsafe(release, network, case):
    """Native code reads past the end of these arrays, and can kill or freeze the JVM."""
    if release == "0.9.1":
        return network == "pool-max" and case.startswith("features")
    return case == "features_mask (2, 6)" and ("last-step" in network or network in ("graph-repeat", "ids-fixed"))


@pytest.mark.parametrize(
    ("release", "network"),
    [(LATEST, network) for network in FITTING | MISBUILT]
    + [(release, network) for release, networks in OLDER.items() for network in networks],
)
@pytest.mark.trains
def test_errors_are_what_dl4j_fails_on(release, network, dl4j_of):
    jvm, arrays = dl4j_of(release), (FITTING | MISBUILT)[network]
    cases = [] if network in MISBUILT else list(variants(*arrays))
    files = {}
    for case, record in [("as it is", raw(*arrays)), *cases]:
        if release != "0.9.1" or all(array.ndim > 1 for _, array in record.named()):
            files[case] = jvm.file(record)
    wrong = []
    for case, path in files.items():
        findings = dl.check(path, jvm.model(network), release)
        errors = codes(finding for finding in findings if finding.severity == "error")
        if is_unsafe(release, network, case):
            assert errors or case != "features_mask (2, 6)"
            continue
        outcome = jvm.fit(network, path)
        if outcome.trained:
            agrees = not errors or (case in MEANINGLESS and all(code.endswith("mask-shape") for code in errors))
            agrees = agrees and (case != "as it is" or not findings)
        else:
            agrees = errors if release == LATEST else findings  # older releases refuse more
        if not agrees:
            wrong.append((case, outcome.error[:150], codes(findings)))
    assert wrong == []


@pytest.mark.trains
def test_configuration_json_stands_for_the_zip(dl4j_of, tmp_path):
    shutil.unpack_archive(dl4j_of(LATEST).model("dense"), tmp_path, "zip")
    assert codes(dl.check(dl.DataSet(values(2, 4), CLASSES), tmp_path / "configuration.json")) == ["input-size"]


@pytest.mark.trains
def test_an_unknown_vertex_is_named_and_the_layers_around_it_are_still_checked(dl4j_of):
    with pytest.warns(dl.DataWarning, match="not followed through SubsetVertex"):
        assert dl.check(dl.DataSet(ROWS, CLASSES), dl4j_of(LATEST).model("subset")) == []
        findings = dl.check(dl.DataSet(ROWS, CLASSES[:, :3]), dl4j_of(LATEST).model("subset"))
    assert codes(findings) == ["output-size"]
    assert codes(dl.check(dl.DataSet(ROWS[:, :2], CLASSES), dl4j_of(LATEST).model("dense"))) == ["input-size"]


@pytest.mark.trains
def test_the_model_gives_the_layout_and_a_stated_one_must_agree(dl4j_of):
    square = dl.sequences.pad([values(3, 3), values(2, 3)], [0, 1], num_classes=4, layout="NWC")
    assert dl.check(square, dl4j_of(LATEST).model("lstm-nwc")) == []
    findings = dl.check(square, dl4j_of(LATEST).model("lstm"), layout="NWC")
    assert sorted((found.code, found.severity, found.array) for found in findings) == [
        ("swapped-axes", "error", "features"),
        ("swapped-axes", "error", "labels"),
    ]


@pytest.mark.parametrize(
    ("release", "network"),
    [(LATEST, network) for network in FITTING]
    + [(release, network) for release, networks in OLDER.items() for network in networks if network in FITTING],
)
@pytest.mark.trains
def test_inspect_gives_the_shapes_that_a_network_trains_on(release, network, dl4j_of):
    facts, (features, labels) = dl.inspect(dl4j_of(release).model(network)), FITTING[network]
    (takes,), (gives,) = facts["inputs"], facts["outputs"]
    assert takes["vocabulary"] == (10 if "ids" in network or network == "embedding" else None)
    features = features.reshape(2, -1) if takes["vocabulary"] else features
    labels_shape = (2, 4, *labels.shape[2:]) if "sparse" in network else labels.shape
    for shown, shape in ((takes["shape"], features.shape), (gives["shape"], labels_shape)):
        assert len(shown) == len(shape) and any(isinstance(extent, int) for extent in gives["shape"])
        assert all(isinstance(extent, str) or extent == real for extent, real in zip(shown, shape, strict=True))
    assert takes["vocabulary"] or any(isinstance(extent, int) for extent in takes["shape"])
    assert gives["loss"] and gives["activation"]


@pytest.mark.trains
def test_inspect_of_a_graph_a_keras_import_and_a_normalizer_that_java_fitted(dl4j_of):
    jvm = dl4j_of(LATEST)
    facts = dl.inspect(jvm.model("graph-two-inputs"))
    assert [(end["name"], end["shape"]) for end in facts["inputs"]] == [
        ("steps", ["examples", 3, "steps"]),
        ("rows", ["examples", 3]),
    ]
    facts = dl.inspect(jvm.model("graph-merged-inputs"))
    assert [end["shape"] for end in facts["inputs"]] == [["examples", "columns"]] * 2
    assert [(end["activation"], end["loss"]) for end in facts["outputs"]] == [
        ("softmax", "MCXENT"),
        ("identity", "MSE"),
    ]
    facts = dl.inspect(jvm.model("keras-bidirectional"))
    assert facts["inputs"][0]["shape"] == ["examples", "steps", 3]
    assert facts["outputs"] == [{"name": "2", "shape": ["examples", 4], "activation": "softmax", "loss": "MCXENT"}]
    facts = dl.inspect(jvm.model(jvm.trained("dense", "standardize", raw(ROWS, CLASSES))))
    assert facts["statistics"]["features"]["mean"] == pytest.approx(ROWS.mean(axis=0))


@pytest.mark.parametrize("release", ["1.0.0-beta7", LATEST])
@pytest.mark.trains
def test_the_data_is_still_checked_against_a_keras_bidirectional(release, dl4j_of):
    model = dl4j_of(release).model("keras-bidirectional")
    assert not dl4j_of(release).fit("keras-bidirectional", raw(values(2, 5, 3), CLASSES)).learned
    assert codes(dl.check(dl.DataSet(values(2, 5, 3), CLASSES), model)) == ["bidirectional-last-step"]
    assert codes(dl.check(dl.DataSet(values(2, 5, 2), CLASSES), model)) == ["bidirectional-last-step", "input-size"]
