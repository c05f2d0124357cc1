"""What a POSIX shell does to a command line, and the shells of Windows leave to the program."""

from __future__ import annotations

import glob
import os
from collections.abc import Sequence


def expanded(words: Sequence[str]) -> list[str]:
    """Only `merge` takes several paths. The other commands read a pattern of several files as one table."""
    takes_several = "merge" in words[:1]
    result = []
    for word in words:
        word = os.path.expandvars(os.path.expanduser(word))
        matches = glob.glob(word, recursive=True)
        is_one_path = len(matches) == 1 and word.strip("*?,")  # the ? of `--na ?` is no path
        result += matches if matches and (takes_several or is_one_path) else [word]
    return result
