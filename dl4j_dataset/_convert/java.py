"""The Java lines that load a conversion's result, on every release."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import Any

from dl4j_dataset._io.remote import is_url
from dl4j_dataset._redaction import redacted

_MOST_WEIGHTS = 1000
_DATASETS = "org.nd4j.linalg.dataset"


def java_lines(
    format: str, parts: Mapping[str, Any], multi: bool, normalizer: str | None, weights: Mapping[str, float] | None
) -> str | None:
    if format not in ("batches", "dl4j"):
        return None
    kind = "MultiDataSet" if multi else "DataSet"
    imports, lines = {"java.io.File"}, []
    if any(is_url(part.place) for part in parts.values()):
        lines.append("// Java reads local files, so copy these here first.")
    for name, part in parts.items():
        if format == "dl4j":
            imports.add(f"{_DATASETS}.{kind}")
            lines += [f"{kind} {name} = new {kind}();", f"{name}.load({_file(part.place)});"]
        elif multi:  # no iterator over such files is in every release
            imports.add(f"{_DATASETS}.{kind}")
            lines += [
                f"for (int i = 0; i < {part.batches}; i++) {{",
                f"    {kind} {name} = new {kind}();",
                f'    {name}.load(new File({_file(part.place)}, "dataset-" + i + ".bin"));',
                "}",
            ]
        else:
            imports |= {f"{_DATASETS}.ExistingMiniBatchDataSetIterator", f"{_DATASETS}.api.iterator.DataSetIterator"}
            lines.append(f"DataSetIterator {name} = new ExistingMiniBatchDataSetIterator({_file(part.place)});")
    if normalizer:
        scaler = "MultiDataNormalization" if multi else "DataNormalization"
        imports |= {f"{_DATASETS}.api.preprocessor.{name}" for name in (scaler, "serializer.NormalizerSerializer")}
        lines += [
            "// These examples are scaled already. The normalizer is for new input, and to revert predictions.",
            f"{scaler} normalizer = NormalizerSerializer.getDefault().restore({_file(normalizer)});",
        ]
    if weights and len(weights) <= _MOST_WEIGHTS:
        imports |= {"org.nd4j.linalg.factory.Nd4j", "org.nd4j.linalg.lossfunctions.impl.LossMCXENT"}
        row = ", ".join(f"{weight:g}f" for weight in weights.values())
        lines += [
            "// The classes are uneven. To weigh them alike, give the output layer this loss.",
            f"LossMCXENT loss = new LossMCXENT(Nd4j.create(new float[][] {{{{{row}}}}}));",
        ]
    return "\n".join([*(f"import {name};" for name in sorted(imports)), "", *lines])


def _file(place: str) -> str:
    """A JSON string is a Java string, whatever the path holds."""
    path = redacted(place).partition("?")[0].rpartition("/")[2] if is_url(place) else os.path.abspath(place)
    return f"new File({json.dumps(path)})"
