"""The facts about a model and about a normalizer."""

from __future__ import annotations

import math
from typing import Any

from dl4j_dataset._check.model import described_outputs, inputs_of, read_network
from dl4j_dataset._codec.record import part_name
from dl4j_dataset._codec.types import Array
from dl4j_dataset._inspect.recipes import recipe_facts
from dl4j_dataset.normalizers import Normalizer
from dl4j_dataset.normalizers._rules import Pair, Pixels, Range, Rule


def model_facts(path: str) -> dict[str, Any]:
    network = read_network(path)
    return {
        "network": "ComputationGraph" if network.is_graph else "MultiLayerNetwork",
        "data_type": network.data_type,
        "truncated_bptt": network.truncates,
        "layers": [{"name": node.name, "kind": node.parts[-1].title} for node in network.nodes],
        "inputs": [end._asdict() for end in inputs_of(network)],
        "outputs": [end._asdict() for end in described_outputs(network)],
        **normalizer_facts(network.normalizer),
        "recipe": network.recipe and recipe_facts(network.recipe),
    }


def normalizer_facts(normalizer: Normalizer | None) -> dict[str, Any]:
    if normalizer is None:
        return {"normalizer": None, "statistics": {}}
    scaling, statistics = normalizer._scaling, {}
    for group, side in enumerate((scaling.features, scaling.labels)):
        for index in sorted(side.pairs) or [0]:
            if rule := side.rule(index):
                statistics[part_name(bool(scaling.multi), group, index)] = _statistics(rule, side.pairs.get(index))
    return {"normalizer": repr(normalizer), "statistics": statistics}


def _statistics(rule: Rule, pair: Pair | None) -> dict[str, Any]:
    if isinstance(rule, Pixels):
        return {"scaling": "image", "low": rule.low, "high": rule.high, "min": [0], "max": [rule.brightest]}
    first, second = map(_numbers, pair) if pair else ([], [])
    if isinstance(rule, Range):
        return {"scaling": "minmax", "low": rule.low, "high": rule.high, "min": first, "max": second}
    return {"scaling": "standardize", "mean": first, "std": second}


def _numbers(values: Array) -> list[float | None]:
    """JSON has no NaN."""
    return [value if math.isfinite(value) else None for value in values.tolist()]
