"""The words of messages: lists, counts, quoted text, and options as the caller would type them."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_in_command = ContextVar("in_command", default=False)
# Such a word needs no quotes, so cmd takes it too. PowerShell would cut a flag at a dot or a colon.
_PLAIN_ON_WINDOWS = re.compile(r"-[\w=\\/-]*|[\w\\/.][\w=\\/.:-]*")


def listed(names: Iterable[object], most: int = 10) -> str:
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(shortened, texts[:most])) + rest


def shortened(text: str, most: int = 40) -> str:
    """Its end stays, which may close a quote or tell it from the next."""
    if len(text) > most:
        end = most // 4
        text = text[: most - end - 3] + "..." + text[-end:]
    return spelled_out(text)


def spelled_out(text: str) -> str:
    """Text from a file must not forge a line of a message, so what cannot be printed is spelled out."""
    return "".join(sign if sign.isprintable() else ascii(sign)[1:-1] for sign in text)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def quoted(text: str) -> str:
    """A cell or a name as a message quotes it: short, and with control characters spelled out."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


@contextmanager
def speaking_of_flags() -> Iterator[None]:
    """Inside this block, messages name the command's flags and not Python's keywords."""
    token = _in_command.set(True)
    try:
        yield
    finally:
        _in_command.reset(token)


def is_command() -> bool:
    return _in_command.get()


def flag(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")


def option(keyword: str, value: object = None) -> str:
    """`--missing drop` for a user of the command, and `missing="drop"` for a Python caller. Both are safe to paste."""
    if not is_command():
        if value is None:
            return f"{keyword}="
        return f"{keyword}={json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)}"
    if value is False:
        return flag(f"no_{keyword}")
    return flag(keyword) if value is None or value is True else command_line([flag(keyword), str(value)])


def command_line(words: Iterable[str]) -> str:
    """Quoted so that a shell takes each word as it is, on one line."""
    if os.name == "nt":  # for PowerShell, in whose single quotes nothing is special
        doubled = (re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) for word in words)
        return " ".join(word if _PLAIN_ON_WINDOWS.fullmatch(word) else f"'{word}'" for word in doubled)
    import shlex

    return shlex.join(words)
