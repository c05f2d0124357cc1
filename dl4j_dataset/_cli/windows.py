"""What a POSIX shell does to a command line, and the shells of Windows leave to the program."""

from __future__ import annotations

import glob
import os
from collections.abc import Sequence


def expanded(words: Sequence[str]) -> list[str]:
    """Only `merge` takes several paths. The other commands read a pattern of several files as one table."""
    takes_several = "merge" in words[:1]
    result = []
    for before, typed in zip(["", *words], words, strict=False):
        word = os.path.expandvars(os.path.expanduser(typed))
        # After a flag, only what has an extension or a folder is taken for a path, and so not the ? of `--na ?`.
        is_path = takes_several or not before.startswith("--") or any(sign in word for sign in "./\\")
        matches = glob.glob(word, recursive=True) if is_path else []
        result += matches if len(matches) == 1 or (matches and takes_several) else [word]
    return result
