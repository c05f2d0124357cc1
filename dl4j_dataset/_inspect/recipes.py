"""What `inspect` shows of a recipe."""

from __future__ import annotations

import json
from typing import Any

from dl4j_dataset._prepare import recipe_file
from dl4j_dataset._prepare.recipe import Recipe, width_of
from dl4j_dataset._prepare.slots import Slot


def recipe_facts(recipe: Recipe) -> dict[str, Any]:
    """The file's own content, and the channels that it makes."""

    def columns(slot: Slot) -> list[dict[str, Any]]:
        return [
            {"column": key, "encoder": repr(encoder), "channels": width_of(encoder, recipe.layout)}
            for key, encoder in slot.encoders.items()
        ]

    return {
        "fitted": recipe.is_fitted,
        "content": json.loads(recipe_file.to_bytes(recipe)),
        "inputs": list(map(columns, recipe._inputs)),
        "outputs": list(map(columns, recipe._outputs)),
        "settings": recipe._settings(),
        "normalizer": recipe.normalizer and recipe.normalizer.kind,
    }
