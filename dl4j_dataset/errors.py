"""What the package raises.

ValueError
    DataError        data that cannot be used as asked
        FormatError  a damaged, foreign or unsupported file
        ShapeError   arrays that do not fit together
        OptionError  options that make no sense together
UserWarning
    DataWarning      data that is accepted, but will probably not do what was meant
"""

from __future__ import annotations

import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType

from dl4j_dataset._redaction import redacted_text

__all__ = ["DataError", "DataWarning", "FormatError", "OptionError", "ShapeError"]


class DataError(ValueError):
    """Data that cannot be used as asked.

    `place` is the file, line and column, as far as they are known, and `problem` is the rest of the message. `option`
    is the keyword that would settle it, if there is one.
    """

    def __init__(self, *problem: object, place: str | None = None, option: str | None = None) -> None:
        self.problem = redacted_text(" ".join(map(str, problem)))
        self.place = place and redacted_text(place)
        self.option = option
        super().__init__(f"{self.place}: {self.problem}" if place else self.problem)


class FormatError(DataError):
    """A file that is damaged, foreign or unsupported, or data that a file cannot hold."""


class ShapeError(DataError):
    """Arrays that do not fit together."""


class OptionError(DataError):
    """Options that make no sense together, or for this kind of file. The command exits with status 2."""


class DataWarning(UserWarning):
    """Data that is accepted, but will probably not do what was meant."""


_MOST_ALIKE = 3
# The warnings of a job, by the line of ours that issues them
_alike: ContextVar[dict[object, list[str]] | None] = ContextVar("alike", default=None)


@contextmanager
def joining_like_warnings() -> Iterator[None]:
    """Inside this block, a wide table gets a few warnings of each kind, and then one that names the other columns."""
    alike: dict[object, list[str]] = {}
    token = _alike.set(alike)
    try:
        yield
    finally:
        _alike.reset(token)
    held_back = (messages[_MOST_ALIKE - 1 :] for messages in alike.values())
    for first, *others in filter(None, held_back):
        matches = (re.search(r"column (?:'.*?'|\".*?\"|\d+)", other) for other in others)
        columns = list(dict.fromkeys(match[0] for match in matches if match))
        names = f", for {', '.join(columns[:20])}{' and others' * (len(columns) > 20)}" if columns else ""
        more = "is 1 more such warning" if len(others) == 1 else f"are {len(others):,} more such warnings"
        warn(f"{first}. There {more}{names}" if others else first)


def warn(message: str) -> None:
    """Issue a DataWarning that points at the first caller outside this package."""
    if (alike := _alike.get()) is not None:
        messages = alike.setdefault((sys._getframe(1).f_code, sys._getframe(1).f_lineno), [])
        messages.append(message)
        if len(messages) >= _MOST_ALIKE:
            return
    package = os.path.dirname(__file__) + os.sep
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(redacted_text(message), DataWarning, stacklevel=level)
