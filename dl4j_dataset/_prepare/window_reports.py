"""What a user must hear of windows: what gaps cost, new ids, and rows that are not in the order of their times."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from dl4j_dataset._base.time_units import DAY
from dl4j_dataset._base.wording import counted, option, quoted
from dl4j_dataset._prepare.clock import EACH_ROW
from dl4j_dataset._prepare.scan import Scan
from dl4j_dataset._prepare.series_scale import learnt_scales
from dl4j_dataset._prepare.timeline import Breaks, survey
from dl4j_dataset._sources.metadata import Metadata, entries_of
from dl4j_dataset._sources.profile import dated_columns
from dl4j_dataset.errors import DataError, warn

_WASTED_BYTES = 1 << 20  # of labels, from which a smaller form is worth a note
_MOST_TIME_COLUMNS = 5


def refuse_disorder(scan: Scan) -> None:
    """Windows without a time follow the table's order. If it has dates, one column of them must agree with that."""
    recipe, table = scan.recipe, scan.table
    if not recipe.window or scan.purpose.applying or scan.purpose.takes_any_order:
        return
    series, scrambled = scan.column(recipe.id), []
    dated = [column for column in dated_columns(table) if column != series]
    for column in dated[:_MOST_TIME_COLUMNS]:
        with suppress(DataError):  # the column may have no use, and so need not be readable
            found = survey(table, table.key_of(column), recipe.id)
            if found.is_in_order:
                return
            if found.last - found.first > DAY:  # a clock alone starts again each day
                scrambled.append(column)
    if scrambled:
        several = "" if series else f", and for several series also {option('id')}"
        raise DataError(
            f"the rows are not in the order of their times, so windows would mix them up. To sort them pass "
            f"{option('time', table.key_of(scrambled[0]))}{several}. "
            f"To keep their order pass {option('gaps', 'ignore')}",
            place=f"{table.name}, {scrambled[0]}",
        )


def report_breaks(scan: Scan, gaps: Breaks, lost: int, total: int) -> str:
    """The note on the windows that would span a gap or a repeated time. Losing most of them is an error."""
    recipe = scan.recipe
    causes = [counted(gaps.gaps, "gap")] * bool(gaps.gaps) + [counted(gaps.repeats, "repeated time")] * bool(
        gaps.repeats
    )
    problem = f"{lost:,} of {counted(total, 'window')} would span {' or '.join(causes)} in steps of {recipe._clock}"
    if scan.purpose.applying or 2 * lost <= total:
        return f"{problem}, and so {'is' if lost == 1 else 'are'} left out"
    fixes = f"{option('gaps', 'fill')} to insert the missing steps, " if gaps.gaps and recipe.gaps != "fill" else ""
    fixes += f"{option('every')} to merge rows into longer steps, or {option('gaps', 'ignore')} to count rows"
    if gaps.repeats and recipe.id is None:
        fixes += f". For several series pass {option('id')}"
    if recipe._clock and not recipe._clock.unit:
        fixes += f". If the numbers are dates, pass {option('date_format')}"
    raise DataError(f"{problem}. Pass {fixes}", place=f"{scan.table.name}, {scan.column(recipe.time)}")


def warn_of_new_ids(scan: Scan, metadata: Metadata | None) -> None:
    """Such an id may as well be an old one that is misspelled."""
    if not scan.recipe.scales or scan.recipe.id is None or metadata is None:
        return
    ids = entries_of(metadata, slice(None))
    _, are_new = learnt_scales(scan.recipe, ids)
    if are_new.any():
        new, first = counted(int(are_new.sum()), "id"), quoted(str(ids[are_new.argmax()]))
        place = f"{scan.table.name}, {scan.column(scan.recipe.id)}"
        warn(f"{place}: training lacked {new}, first {first}. Their windows are scaled by their own values")


def notes_on_windows(scan: Scan, count: int) -> list[str]:
    recipe, notes = scan.recipe, list[str]()
    if scan.purpose.applying:
        return notes
    if recipe.step == EACH_ROW and recipe.gaps != "ignore":
        fix = f"To merge them into steps, pass {option('every')}"
        notes.append(f"the times of {scan.column(recipe.time)} have no regular step, so each row is one. {fix}")
    for slot in recipe._outputs:
        small = count * len(slot.encoders) * len(slot.offsets) * np.dtype(recipe.dtype).itemsize
        large = small * (recipe.window or 1)
        if slot.form == "last" and len(slot.offsets) > 1 and large - small > _WASTED_BYTES:
            notes.append(
                f"the labels take {large / 1e6:,.1f} MB, nearly all zeros before the last step. For a network that "
                f"ends in LastTimeStep, {option('labels_2d', True)} makes them {small / 1e6:,.1f} MB"
            )
    return notes
