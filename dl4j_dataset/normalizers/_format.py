"""The files of DL4J's NormalizerSerializer.

Big-endian: the name NORMALIZER, the int 1, the name of the type, and then a body. Names are as writeUTF writes them,
and a pair is two arrays [1, channels] as Nd4j.write writes them.

    STANDARDIZE        bool labels; a pair; with labels, another
    MIN_MAX            bool labels; double low, high; a pair; with labels, another
    IMAGE_MIN_MAX      double low, high, brightest
    MULTI_STANDARDIZE  bool labels; int inputs; int outputs or -1; a pair for each
    MULTI_MIN_MAX      bool labels; int inputs; int outputs or -1; double low, high; a pair for each
    MULTI_HYBRID       for inputs and then outputs, each of: a map of (int kind, pair); a rule for all; a map of rules

A map is an int count and then (int index, value). A rule is an int kind (0 none, 1 standardize, 2 min-max), which for
min-max is followed by double low, high.
"""

from __future__ import annotations

import io
import math
import struct
from collections.abc import Iterator

import numpy as np

from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.decode import read_payload
from dl4j_dataset._codec.encode import write_array
from dl4j_dataset._codec.header import encode_name, read_header, read_name
from dl4j_dataset._codec.releases import Release
from dl4j_dataset._codec.types import Array
from dl4j_dataset._io.reader import Reader
from dl4j_dataset._io.writer import Writer
from dl4j_dataset.errors import FormatError, warn
from dl4j_dataset.normalizers._rules import Pair, Pixels, Range, Rule, Scaling, Side, Standard

_MAGIC = encode_name("NORMALIZER") + struct.pack(">i", 1)
_UNIFORM = ("STANDARDIZE", "MIN_MAX", "MULTI_STANDARDIZE", "MULTI_MIN_MAX")
_NONE, _STANDARD, _RANGE = range(3)
_MOST_ARRAYS = 10_000  # inputs, or outputs, of one network
_DAMAGED = "The file is damaged: save it again"


def encode(scaling: Scaling, release: Release) -> bytes:
    if not release.since("0.8.0"):
        fix = f"To get scaled batches, pass {option('release', '0.8.0')}, which writes them in the same form"
        raise FormatError(f"DL4J {release.name} cannot load a normalizer's file. {fix}")
    sides, rule = (scaling.features, scaling.labels), scaling.features.for_all
    if scaling.hybrid:
        return _MAGIC + encode_name("MULTI_HYBRID") + b"".join(_encode_hybrid(sides, release))
    if isinstance(rule, Pixels):
        if not release.since("beta2"):
            fix = "In Java, use new ImagePreProcessingScaler()"
            raise FormatError(f"DL4J {release.name} cannot load an image scaler. {fix}")
        return _MAGIC + encode_name("IMAGE_MIN_MAX") + struct.pack(">ddd", rule.low, rule.high, rule.brightest)
    has_labels = scaling.labels.for_all is not None
    name = "MULTI_" * bool(scaling.multi) + ("MIN_MAX" if isinstance(rule, Range) else "STANDARDIZE")
    parts = [_MAGIC, encode_name(name), bytes([has_labels])]
    if scaling.multi:
        parts.append(struct.pack(">ii", len(scaling.features.pairs), len(scaling.labels.pairs) if has_labels else -1))
    if isinstance(rule, Range):
        parts.append(struct.pack(">dd", rule.low, rule.high))
    return b"".join(parts + [_encode_pair(pair, release) for side in sides for pair in side.pairs.values()])


def _encode_hybrid(sides: tuple[Side, Side], release: Release) -> Iterator[bytes]:
    for side in sides:
        yield struct.pack(">i", len(side.pairs))
        for index, pair in side.pairs.items():
            yield struct.pack(">ii", index, _kind_of(side.rule(index))) + _encode_pair(pair, release)
    for side in sides:
        yield _encode_rule(side.for_all)
    for side in sides:
        yield struct.pack(">i", len(side.by_index))
        for index, rule in side.by_index.items():
            yield struct.pack(">i", index) + _encode_rule(rule)


def _kind_of(rule: Rule | None) -> int:
    return _NONE if rule is None else _STANDARD if isinstance(rule, Standard) else _RANGE


def _encode_rule(rule: Rule | None) -> bytes:
    bounds = struct.pack(">dd", rule.low, rule.high) if isinstance(rule, (Range, Pixels)) else b""
    return struct.pack(">i", _kind_of(rule)) + bounds


def _encode_pair(pair: Pair, release: Release) -> bytes:
    stream = io.BytesIO()
    for values in pair:
        write_array(Writer(stream, "<bytes>"), values[None], release, "the statistics")
    return stream.getvalue()


def decode(reader: Reader, standard: Standard) -> Scaling:
    """`standard` is the rule to use wherever the file says to standardize."""
    reader.part = "normalizer"
    start = reader.offset
    if reader.read(len(_MAGIC), "the header") != _MAGIC:
        raise reader.error("expected a normalizer of format version 1. The file is damaged, or of a later DL4J", start)
    name = read_name(reader, "normalizer type")
    if name in _UNIFORM:
        return _read_uniform(reader, name, standard)
    if name == "MULTI_HYBRID":
        return _read_hybrid(reader, standard)
    if name == "IMAGE_MIN_MAX":
        rule = Pixels(*_read_doubles(reader, 3))
        if rule.brightest <= 0:
            raise reader.error(f"expected a brightest pixel above 0, found {rule.brightest}. {_DAMAGED}")
        return Scaling(Side(rule), Side(), multi=False)
    raise reader.error(
        f"a normalizer of type {name!r} cannot be read: only {', '.join(_UNIFORM)}, IMAGE_MIN_MAX and MULTI_HYBRID "
        "can. A CUSTOM one needs its own Java class, so apply it in Java"
    )


def _read_uniform(reader: Reader, name: str, standard: Standard) -> Scaling:
    multi, has_labels = name.startswith("MULTI"), _read_int(reader, "the labels flag", 0, 1, width=1)
    inputs = _read_int(reader, "the number of inputs", 0, _MOST_ARRAYS) if multi else 1
    outputs = _read_int(reader, "the number of outputs", has_labels - 1, _MOST_ARRAYS) if multi else 1
    rule = Range(*_read_doubles(reader, 2)) if name.endswith("MIN_MAX") else standard
    features = Side(rule, pairs={index: _read_pair(reader) for index in range(inputs)})
    labels = Side(rule, pairs={index: _read_pair(reader) for index in range(outputs)}) if has_labels else Side()
    return Scaling(features, labels, multi)


def _read_hybrid(reader: Reader, standard: Standard) -> Scaling:
    def indices() -> Iterator[int]:
        for _ in range(_read_int(reader, "the number of entries", 0, _MOST_ARRAYS)):
            yield _read_int(reader, "an index", 0, _MOST_ARRAYS)

    def measured() -> dict[int, tuple[int, Pair]]:
        return {
            i: (_read_int(reader, "the kind of statistics", _STANDARD, _RANGE), _read_pair(reader)) for i in indices()
        }

    def rule() -> Rule | None:
        kind = _read_int(reader, "the kind of rule", _NONE, _RANGE)
        return Range(*_read_doubles(reader, 2)) if kind == _RANGE else standard if kind == _STANDARD else None

    statistics, for_all = (measured(), measured()), (rule(), rule())
    sides = []
    for entries, general in zip(statistics, for_all, strict=True):
        side = Side(general, {index: rule() for index in indices()}, {i: pair for i, (_, pair) in entries.items()})
        for index, (kind, _) in entries.items():
            if kind != _kind_of(side.rule(index)):
                raise reader.error(f"the statistics of array {index} are not those of its rule. Fit it again in Java")
        sides.append(side)
    return Scaling(sides[0], sides[1], multi=True, hybrid=True)


def _read_int(reader: Reader, what: str, least: int, most: int, width: int = 4) -> int:
    value = reader.integer(width, what)
    if not least <= value <= most:
        raise reader.error(
            f"expected {what} to be {least} to {most:,}, found {value:,}. {_DAMAGED}", reader.offset - width
        )
    return value


def _read_doubles(reader: Reader, count: int) -> tuple[float, ...]:
    values = struct.unpack(f">{count}d", reader.read(8 * count, "the range"))
    if not all(map(math.isfinite, values)):
        raise reader.error(f"expected a finite range, found {values}. {_DAMAGED}", reader.offset - 8 * count)
    return values


def _read_pair(reader: Reader) -> Pair:
    first, second = _read_vector(reader), _read_vector(reader)
    if len(first) != len(second):
        raise reader.error(f"expected statistics of one length, found {len(first):,} and {len(second):,}. {_DAMAGED}")
    if (bad := ~(np.isfinite(first) & np.isfinite(second))).any():
        warn(f"{reader.name}: the statistics of channel {bad.argmax()} are not finite. Fit again, on data without NaN")
    return first, second


def _read_vector(reader: Reader) -> Array:
    start, header = reader.offset, read_header(reader)
    is_vector = 0 < header.size == max(header.shape, default=1) and header.size <= header.stored
    if header.packed is not None or not is_vector:
        raise reader.error(f"expected a plain row of statistics, found shape {list(header.shape)}. {_DAMAGED}", start)
    values = read_payload(reader, header).reshape(-1)
    return values if values.dtype == np.float64 else values.astype(np.float32)
