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
import sys
import warnings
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


def warn(message: str) -> None:
    """Issue a DataWarning that points at the first caller outside this package."""
    package = os.path.dirname(__file__) + os.sep
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(redacted_text(message), DataWarning, stacklevel=level)
