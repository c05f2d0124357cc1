"""Which examples train, and which test: one split or several folds, and an even share of the classes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from dl4j_dataset._base.wording import counted, option
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.splits import training_count
from dl4j_dataset._containers.vocabulary import NO_CLASS
from dl4j_dataset._store.examples import Drawing, E
from dl4j_dataset._store.subsets import Repeated
from dl4j_dataset.errors import DataError, warn

_FAR = 0.15  # by which the training share may miss the one asked for, before that is worth a warning
_TOO_MANY_FOR_CHANCE = 10  # examples


def counts_of(total: int, share: float, validation: float | None, keyword: str = "split") -> list[int]:
    """How many examples train, and how many validate. Both shares are of the whole."""
    counts = [training_count(one, total) for one in (share, validation) if one is not None]
    if sum(counts) >= total or (validation is not None and max(share, validation) < 1 <= share + validation):
        raise DataError(f"{option(keyword)} and {option('validation')} leave none of the {total:,} examples to test on")
    return counts


def split(examples: E, share: float, validation: float | None, drawing: Drawing, keyword: str = "split") -> list[E]:
    """The training part, any validation part, and the test part."""
    parts, rest = [], examples
    for count in counts_of(examples.count, share, validation, keyword):
        part, rest = rest.divided(count, drawing)
        parts.append(part)
    parts.append(rest)
    reached = parts[0].count / sum(part.count for part in parts)
    is_by_id = examples.are_windows and not drawing.by_group
    if (drawing.by_group or is_by_id) and share < 1 and abs(reached - share) > _FAR and examples.count >= 20:
        fix = f". To cut every id in time, pass {option('split_by', 'time')}" if is_by_id else ""
        warn(
            f"{reached:.0%} of the examples train and not {share:.0%}, because each id or group stays on one side{fix}"
        )
    return parts


def unless_sorted(parts: Sequence[E]) -> Sequence[E]:
    """Parts that are taken in order from input that is sorted by class teach one thing and test another."""
    try:
        train, *others = (np.concatenate([*part.classes()]) for part in parts)
    except DataError:  # the labels are no classes
        return parts
    later = np.concatenate(others)
    if problem := _harm_of_order(train[train != NO_CLASS], later[later != NO_CLASS]):
        fix = f"Pass {option('shuffle', True)} or {option('stratify', True)}"
        raise DataError(f"the input seems sorted by class, and is split in that order, so {problem}. {fix}")
    return parts


def _harm_of_order(train: Array, later: Array) -> str | None:
    if not (len(train) and len(later)):
        return None
    width = max(train.max(), later.max()) + 1
    in_train, in_later = np.bincount(train, minlength=width), np.bincount(later, minlength=width)
    classes = np.count_nonzero(in_train + in_later)
    changes = np.count_nonzero(np.diff(train)) + np.count_nonzero(np.diff(later))
    changes += int(later[0] not in (train[0], train[-1]))  # the first fold tests what comes before its training part
    is_sorted = 0 < changes < classes < len(train) + len(later)
    unseen = in_later[in_train == 0]
    if unseen.max(initial=0) >= (2 if is_sorted else _TOO_MANY_FOR_CHANCE):  # a lone example can only be on one side
        return f"training would lack the class of {counted(int(unseen.sum()), 'other example')}"
    if is_sorted and min(len(later), in_train[in_later == 0].sum()) >= _TOO_MANY_FOR_CHANCE:
        return "the test would lack classes"
    return None


def balanced(examples: E, how: str, generator: np.random.Generator | None) -> E:
    """Every class as large as the largest, or as small as the smallest. Examples without a class stay as they are.

    Oversampling repeats all examples of a class equally often, but for a remainder. That is drawn by the generator, or
    else spread evenly.
    """
    classes = np.concatenate([chunk.astype(np.int32) for chunk in examples.classes()])
    order = np.argsort(classes, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(classes[order])) + 1)
    members = [rows for rows in members if classes[rows[0]] != NO_CLASS]
    goal = (max if how == "oversample" else min)(map(len, members), default=0)
    times = np.ones(len(classes), np.int32)
    for rows in members:
        times[rows], extra = divmod(goal, len(rows))
        if generator is None:
            times[rows[np.arange(extra) * len(rows) // max(extra, 1)]] += 1
        else:
            times[generator.choice(rows, extra, replace=False)] += 1
    return examples.within(Repeated(times))
