"""The lines in which `auto` tells its decisions. A doubtful one has a second sentence, with the way to change it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

_WAY = ". To "
_ABOUT_A_COLUMN = re.compile(r"""column ('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[0-9]+): (.*)""", re.DOTALL)
_MOST_NAMES = 12  # in a routine line; a doubtful one has up to three times as many


def line(column: object, reason: str, ways: Sequence[str] = ()) -> str:
    """Each way ends a sentence that starts with "To"."""
    return f"{column}: {reason}" + "".join(_WAY + way for way in ways)


def amended(lines: Iterable[str], additions: Mapping[str, tuple[str, Sequence[str]]]) -> list[str]:
    """With a further reason, and further ways, for each of these columns."""
    result = []
    for old in lines:
        column, reason, ways = _parts(old)
        more, more_ways = additions.get(column, ("", ()))
        result.append(line(column, f"{reason}; {more}", [*ways, *more_ways]) if more else old)
    return result


def replaced(lines: Iterable[str], reasons: Mapping[str, str]) -> list[str]:
    """With another reason for each of these columns."""
    return [line(column, reasons[column]) if (column := _parts(old)[0]) in reasons else old for old in lines]


def shown(lines: Iterable[str]) -> list[str]:
    """Columns with the same decision share a line. The doubtful ones come last, and ask to be checked."""
    groups: dict[str, list[str]] = {}
    for one in lines:
        match = _ABOUT_A_COLUMN.fullmatch(one)
        groups.setdefault(match[2] if match else one, []).extend([match[1]] if match else [])
    routine, doubtful = [], []
    for decision, names in groups.items():
        if _WAY in decision:
            doubtful.append(f"CHECK {_subject(names, 3 * _MOST_NAMES)}{decision}")
        else:
            routine.append(f"{_subject(names, _MOST_NAMES)}{decision}")
    return [*routine, *doubtful]


def _subject(names: Sequence[str], most: int) -> str:
    if len(names) < 2:
        return "".join(f"column {name}: " for name in names)
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return f"columns {', '.join(names[:most])}{rest}: "


def _parts(text: str) -> tuple[str, str, list[str]]:
    match = _ABOUT_A_COLUMN.fullmatch(text)
    if not match:
        return "", text, []
    reason, *ways = match[2].split(_WAY)
    return f"column {match[1]}", reason, ways
