"""Whether a label is a class or a number to predict, and how such a number is read and scaled."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from dl4j_dataset._base.wording import option
from dl4j_dataset._prepare.decisions import line
from dl4j_dataset._prepare.options import Preparing
from dl4j_dataset._prepare.suggest import Suggestion, flaw_of, in_unit, missing_values
from dl4j_dataset._sources.profile import Profile, head_counts
from dl4j_dataset._sources.table import Table
from dl4j_dataset._sources.units import is_money
from dl4j_dataset.encoders import Number
from dl4j_dataset.errors import DataError

_MOST_CLASS_IDS = 20  # beyond it, whole numbers are classes only if they count up from 0 or 1
_MOST_LIKELY_CLASSES = 100
_UNEVEN = 8  # times as many rows for the commonest number as for the rarest, which counts have and class ids seldom
_CLASS_NAME = re.compile(r"(?i)(.*[\W_])?(class|label|category|id)(es|s)?")
_COUNT_NAME = re.compile(r"(?i)(.*[\W_])?(count|cnt|qty|quantity)s?|(n|num|number[\W_]of)[\W_].*")


def why_regression(table: Table, labels: Sequence[Profile], options: Preparing, decisions: list[str]) -> str | None:
    """Why the labels are numbers to predict. If they are classes, it adds that to the decisions and gives None."""
    first = labels[0]
    flaw = flaw_of(first)
    if flaw and first.distinct > _MOST_CLASS_IDS:
        fix = f"{flaw.fix.capitalize()} or, if they are classes, list them with {option('classes')}"
        raise DataError(f"{first.column} cannot be predicted as a number, because {flaw.reason}. {fix}")
    reason = "there are several" if len(labels) > 1 else _why_number(table, first)
    reason = reason or ("it is to be scaled" if options.normalize_labels else None)
    needs_classes = options.stratify or options.balance
    if reason and needs_classes and first.distinct > _MOST_LIKELY_CLASSES:
        asked = option("stratify", True) if options.stratify else option("balance")
        raise DataError(
            f"{first.column} looks like a number to predict, and {asked} is for classes. Leave it out, or list the "
            f"classes with {option('classes')}"
        )
    if reason and not needs_classes:
        return reason
    what, ways = "the label, as classes", []
    if flaw:
        what += f", because {flaw.reason}"
        ways.append(f"predict it as a number, {flaw.fix}")
    elif first.content == "number" and first.distinct > 2:
        ways.append(f"predict it as a number, pass {option('regression', True)}")
    decisions.append(line(first.column, what, ways))
    return None


def _why_number(table: Table, found: Profile) -> str | None:
    if found.kind != "number" or found.is_boolean or found.content == "empty":
        return None
    if not found.is_whole:
        return "it has fractions"
    if found.unit is not None and (found.distinct > 2 or is_money(found.unit)):
        return "it is an amount"
    if found.why_code:
        return None
    (present, distinct, _), (lowest, highest) = found.head, found.head_range
    if distinct > 2 and _COUNT_NAME.fullmatch(found.column.name):
        return "its name is that of a count"
    if distinct <= _MOST_CLASS_IDS:
        are_scattered = distinct > max(3, 0.75 * present) and highest - lowest > 2 * distinct
        return "nearly all of its numbers differ" if are_scattered else None
    if lowest not in (0, 1) or highest - lowest >= 1.2 * distinct or distinct >= present / 2:
        return f"it has more than {_MOST_CLASS_IDS} different numbers"
    if _CLASS_NAME.fullmatch(found.column.name):
        return None
    counts = head_counts(table, found)
    is_count = highest - lowest >= distinct or counts.max() > _UNEVEN * counts.min()
    return "its numbers are spread as counts are" if is_count else None


def suggest_number(found: Profile, options: Preparing, why: str | None) -> Suggestion:
    """For a label that is a number to predict. `why` is None where the user has said so."""
    missing = missing_values(found)
    settings: dict[str, Any] = {}
    verb = "forecast" if options.window and options.horizon != 0 else "predict"
    reason = f"the label, as a number{in_unit(found)} to {verb}{f', because {why}' if why else ''}{missing.reason}"
    ways = list(missing.ways)
    if verb == "forecast" and options.horizon is None:
        ways.append(f"predict that of each window's own last step, pass {option('horizon', 0)}")
    if why and found.is_whole and 2 < found.distinct <= _MOST_LIKELY_CLASSES:
        ways.append(f"predict classes, list them with {option('classes')}")
    if _is_scaled(found, options):
        may_take_log = options.normalize_labels is None and not options.window
        settings = {"scale": "standardize", "log": "auto" if may_take_log else False}
        reason += "; it is standardized, so pass the network's output to the recipe's decode"
        ways.append(f"leave it unscaled, pass {option('normalize_labels', False)}")
    elif options.normalize and options.normalize_labels is None and not options.saved_normalizer:
        ways.append(f"scale it too, pass {option('normalize_labels', True)}")
    return Suggestion(Number(unit=found.unit, na=missing.spellings, **settings), reason, tuple(ways))


def _is_scaled(found: Profile, options: Preparing) -> bool:
    """A normalizer has the say over all scaling. Labels of 0 and 1 are meant for a sigmoid."""
    if options.scale_by:  # which scales it otherwise
        return False
    if options.normalize or options.normalize_labels is not None:
        return bool(options.normalize_labels) and not options.normalize
    is_binary = found.kind == "number" and found.distinct <= 2 and set(found.values) <= {0, 1}
    return options.number_type.kind == "f" and not (is_binary or options.as_datavec)
