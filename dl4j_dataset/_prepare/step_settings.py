"""The settings of a recipe for whole sequences: their length, their words, and the next step as a label."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from dl4j_dataset._base.options import refusal
from dl4j_dataset._base.wording import option
from dl4j_dataset.errors import OptionError

if TYPE_CHECKING:
    from dl4j_dataset._prepare.recipe import Recipe


def implied_settings(recipe: Recipe, *, has_words: bool) -> dict[str, Any]:
    """Words come as lists unless an id groups them. They have a label each, and so do steps that predict the next."""
    settings: dict[str, Any] = {}
    if has_words and recipe.id is None and not recipe.window:
        settings["lists"] = "steps"
    is_open = recipe.labels is not None and recipe.labels_per is None and not recipe.labels_2d
    if is_open and (has_words or recipe._predicts_next):
        settings["labels_per"] = "step"
    return settings


def check_steps(recipe: Recipe) -> None:
    """Refuse the settings that would have no effect, or a wrong one."""
    if recipe.max_length and (recipe._has_tokens or recipe._words):
        raise OptionError("a text is cut by its own encoder, as in Text(max_length=100)")
    if recipe._cuts_arrays:
        if recipe.truncate == "start" or any(slot.first._flattens for slot in recipe._inputs):
            others = f"{option('flatten', True)} or truncate"
            raise refusal("max_length", f"keeps the first steps of an array, and goes with no {others}")
    elif recipe.max_length and (recipe.window or not recipe._has_steps):
        fix = f"{option('id')} or {option('lists', 'steps')}, and no {option('window')}"
        raise refusal("max_length", f"cuts whole sequences, so it needs {fix}")
    if recipe.attention_mask is not None and recipe.lists != "steps":
        raise OptionError(f"attention_mask hides steps of lists, so it needs {option('lists', 'steps')}")
    if recipe._predicts_next:
        _check_next(recipe)
    if recipe._words:
        _check_words(recipe)


def _check_next(recipe: Recipe) -> None:
    if recipe._has_tokens or recipe._words or not recipe._has_steps:
        raise refusal("horizon", f"needs {option('window')}, or {option('id')} for the next step of whole sequences")
    if recipe.horizon != 1:
        raise refusal("horizon", f"can only be 1 for whole sequences. To look further ahead, pass {option('window')}")
    if recipe.labels is None:
        raise refusal("horizon", f"needs {option('label')} with the column to predict, or {option('window')}")
    if any(slot.form != "steps" for slot in recipe._outputs) or recipe.align_labels:
        others = f"{option('labels_per')}, {option('labels_2d', True)} and {option('align_labels')}"
        raise refusal("horizon", f"labels every step of a whole sequence, so leave out {others}")
    if recipe.max_length == 1:
        raise refusal("max_length", "must be 2 at least, since the last step has no next one")


def _check_words(recipe: Recipe) -> None:
    with_words = [slot for slot in recipe._inputs if any(one._has_words for one in slot.encoders.values())]
    if len(with_words) > 1 or len(with_words[0].encoders) > 1:
        fix = "Give further columns a dict of their own, in a list of dicts, and their ids by Category(index=True)"
        raise OptionError(f"a Text with by_word is an input by itself, and the only one of its kind. {fix}")
    if recipe.align_labels or recipe.labels == "features":
        raise OptionError("the labels of words are another column, with one for each word or one for the sentence")
