"""What `inspect` and notebooks show of a recipe."""

from __future__ import annotations

import json
from typing import Any

from dl4j_dataset._prepare import recipe_file
from dl4j_dataset._prepare.recipe import BaseRecipe, channels_of


def recipe_facts(recipe: BaseRecipe) -> dict[str, Any]:
    """The file's own content, and the channels that it makes."""
    sides = {"inputs": recipe._inputs, "outputs": recipe._outputs}
    facts: dict[str, Any] = {"fitted": recipe.is_fitted, "content": json.loads(recipe_file.to_bytes(recipe))}
    for side, arrays in sides.items():
        facts[side] = [
            [
                {
                    "column": key,
                    "encoder": repr(encoder),
                    "channels": len(channels_of({key: encoder})) if encoder._is_fitted else None,
                }
                for key, encoder in encoders.items()
            ]
            for encoders in arrays
        ]
    return facts | {"settings": recipe._settings(), "normalizer": recipe.normalizer and recipe.normalizer.kind}
