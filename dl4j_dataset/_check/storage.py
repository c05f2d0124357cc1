"""Rules about how a batch is stored, which only its file can show."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from dl4j_dataset._base.wording import counted
from dl4j_dataset._check.findings import Fault, Faults
from dl4j_dataset._codec.header import ArrayHeader, can_read
from dl4j_dataset._codec.java.values import FromJava
from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.releases import RELEASES, Release, span_of

_COME_WITH_DL4J = ("java.", "javax.", "org.datavec.", "org.nd4j.", "org.deeplearning4j.")


def wrong_release(record: Record[ArrayHeader], release: Release) -> Faults:
    for name, header in record.named():
        if not can_read(release, header):
            readers = [other.name for other in RELEASES.values() if can_read(other, header)]
            reason = release.refusal(header.element, header.shape, header.strides)
            reason = reason or f"DL4J {release.name} cannot read the form in which it was written"
            yield Fault("wrong-release", name, f"{reason}. Releases that read it: {span_of(readers) or 'none'}.")
            return


def null_mask_marker(record: Record[ArrayHeader], release: Release) -> Faults:
    for name in record.null_markers:
        if release.since("alpha"):
            yield Fault("null-mask-marker", name, "The mask is absent, and is stored as Java's marker for null, a -1.")


def metadata_class(record: Record[ArrayHeader], release: Release) -> Faults:
    if release.since("beta2"):  # the first to read metadata
        names = (name.lstrip("[").removeprefix("L").rstrip(";") for name in _class_names(record.metadata or (), set()))
        if foreign := sorted({name for name in names if len(name) > 1 and not name.startswith(_COME_WITH_DL4J)}):
            yield Fault("metadata-class", "metadata", f"It needs a class that DL4J lacks: {', '.join(foreign[:3])}.")


def trailing_bytes(count: int) -> Faults:
    if count:
        yield Fault("trailing-bytes", None, f"The data ends {counted(count, 'byte')} before the file does.")


def _class_names(values: Iterable[Any], seen: set[int]) -> Iterator[str]:
    for value in values:
        if isinstance(value, FromJava) and id(value) not in seen:
            seen.add(id(value))
            yield getattr(value._node, "description", value._node).name  # type: ignore[union-attr]
            if isinstance(value, (list, dict)):
                yield from _class_names([*value, *value.values()] if isinstance(value, dict) else value, seen)


RULES = (wrong_release, null_mask_marker, metadata_class)
