"""Looks for each thing that the bridge needs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from dl4j_dataset._codec.releases import ReleaseName
from dl4j_dataset._containers import DataSet
from dl4j_dataset.bridge._crossing import from_java, to_java
from dl4j_dataset.bridge._error import BridgeError
from dl4j_dataset.bridge._fetch import find_maven
from dl4j_dataset.bridge._iterator import as_iterator
from dl4j_dataset.bridge._jars import find_jars, platform_name
from dl4j_dataset.bridge._jvm import ND4J, java, start
from dl4j_dataset.bridge._runtime import find_runtime, import_jpype


class Diagnosis(NamedTuple):
    subject: str
    state: str  # "ok", "missing", "failed" or "skipped"
    detail: str


def examine(release: ReleaseName | None) -> Iterator[Diagnosis]:
    needs = [
        _look("JPype", lambda: str(import_jpype().__version__)),
        _look("Java", _java),
        _look("Jars", lambda: _jars(release)),
    ]
    yield from needs
    if needs[-1].state != "ok":  # Maven is needed only to fetch
        yield _look("Maven", find_maven)
    can_go_on = all(finding.state == "ok" for finding in needs)
    for subject, probe in (("Native backend", lambda: _backend(release)), ("Round trip", _round_trip)):
        finding = _look(subject, probe, "failed") if can_go_on else Diagnosis(subject, "skipped", "")
        can_go_on = finding.state == "ok"
        yield finding


def _look(subject: str, probe: Callable[[], str], otherwise: str = "missing") -> Diagnosis:
    try:
        return Diagnosis(subject, "ok", probe())
    except Exception as error:  # whatever Java throws is a finding too
        return Diagnosis(subject, otherwise, str(error))


def _java() -> str:
    runtime = find_runtime()
    return f"{runtime.version or 'an unknown version'}, in {runtime.home}"


def _jars(release: ReleaseName | None) -> str:
    jars = find_jars(None, release)
    return f"DL4J {jars.release or 'of an unknown release'}, {len(jars.paths)} jars from {jars.origin}"


def _backend(release: ReleaseName | None) -> str:
    start(release=release)
    return f"{java(ND4J).getBackend().getClass().getSimpleName()} for {platform_name()}"


def _round_trip() -> str:
    features = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    sent = DataSet(features, features[:, :2], np.ones((2, 4), np.float32), label_names=["a", "b"], metadata=[1, "two"])
    batch = as_iterator([sent]).next()
    batch.getFeatures().addi(to_java(features))
    if from_java(batch) != sent.replace(features=2 * features):
        raise BridgeError("a DataSet came back from Java with wrong values. Do not use the bridge with this backend")
    return "a DataSet went to Java, was added up there, and came back right"
