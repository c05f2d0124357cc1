"""Numbers as people write them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from functools import cache
from itertools import islice

from dl4j_dataset._base.wording import option

MISSING = frozenset(
    {"", "?", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "-nan", "NULL", "null", "None", "\\N"}
)
BOOLEANS = {"true": 1, "false": 0}

_TELLING_CELLS = 20_000
_PLAIN = str.maketrans("０１２３４５６７８９．，＋－−–\u00a0\u202f\u2009’", "0123456789.,+---   '")


def _pattern(decimal: str, groups: str) -> re.Pattern[str]:
    lakhs = r"|[1-9]\d?(?:,\d\d)+(?=,\d{3}(?![\d,]))" if "," in groups else ""  # as India writes 4,25,000
    whole = rf"(?:\d+|(?:[1-9]\d{{0,2}}{lakhs})(?P<group>[{groups}])\d{{3}}(?:(?P=group)\d{{3}})*)"
    return re.compile(
        rf"(?i)[-+]?(?:(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[-+]?\d+)?|inf|infinity)", re.ASCII
    )


_WITH_MARK = {".": _pattern(".", ", '"), ",": _pattern(",", ". '")}
_LAKHS = re.compile(r",\d\d,", re.ASCII)
_USUAL = re.compile(r"-?\d+(\.(?:\d\d?|\d{4,}))?", re.ASCII)  # a shortcut for most cells
_SIMPLE = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?", re.ASCII)  # and another
CURRENCY = re.compile(r"[A-Z]{0,2}[$¢£¥\u20a0-\u20bf]|USD|EUR|GBP|JPY|CNY|INR|CHF|CAD|AUD|BRL|Rs\.?")
_LETTERS = r"A-Za-z%‰°µμΩ²³$¢£¥\u20a0-\u20bf\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u017f\u0400-\u04ff\u4e00-\u9fff"
_WORD = rf"[{_LETTERS}][{_LETTERS}/.]{{0,11}}(?:(?<=m)[23])?"
ACCOUNTANTS_NEGATIVE = re.compile(r"\([\d.,]+\)|[\d.,]+-")
_HINTS = (
    (ACCOUNTANTS_NEGATIVE, "write a negative number with a minus sign in front"),
    (re.compile(r"#[A-Z/0]+[!?]|#+"), "it is a spreadsheet's error value: correct it, or count it as missing with {}"),
)


def marks_that_fit(text: str) -> str:
    """The decimal marks with which this is a number: none, one or both."""
    if usual := _USUAL.fullmatch(text):
        return "." if usual[1] else ".,"
    text = text.strip().translate(_PLAIN)
    return "".join(mark for mark, pattern in _WITH_MARK.items() if pattern.fullmatch(text))


def ambiguous_mark() -> str:
    choices = f"{option('decimal', '.')} or {option('decimal', ',')}"
    return f"may hold a decimal mark or a thousands mark; pass {choices} to say which the file uses"


def is_number(text: str) -> bool:
    return bool(_SIMPLE.fullmatch(text) or marks_that_fit(text))


@cache  # compiling it would be a sixth of the package's import
def _with_unit() -> re.Pattern[str]:
    before = rf"(?P<sign>[-+]?)(?:(?P<currency>{CURRENCY.pattern}) ?)?"
    number = r"(?P<number>[-+]?[.,]?[0-9](?:[0-9.,' ]{0,40}[0-9])?)"
    return re.compile(rf"{before}{number} ?(?P<rest>/?{_WORD}(?: {_WORD})?)?")


def split_unit(text: str) -> tuple[str, str, str] | None:
    """The currency in front of a number, the number, and what follows it. None if it has neither, or is no number."""
    text = text.strip().translate(_PLAIN)
    is_debt = text.startswith("(") and text.endswith(")")  # as accountants write -$5
    match = _with_unit().fullmatch(f"-{text[1:-1]}" if is_debt else text)
    if not match or not (match["currency"] or (match["rest"] and not is_debt)):
        return None
    number = match["sign"] + match["number"]
    return (match["currency"] or "", number, match["rest"] or "") if is_number(number) else None


def without_unit(text: str) -> str:
    parts = None if _SIMPLE.fullmatch(text) else split_unit(text)
    return parts[1] if parts else text


@dataclass(frozen=True)
class NumberStyle:
    """A file's decimal mark. Unless that is `sure`, 1,234 may be a little over one or over a thousand."""

    decimal: str = "."
    sure: bool = False

    @classmethod
    def shown_by(cls, cells: Iterable[str]) -> NumberStyle | None:
        """The style of these cells, or None if they would fit both."""
        marks = ((marks_that_fit(without_unit(cell)), cell) for cell in cells if "." in cell or "," in cell)
        telling = list(islice(((mark, cell) for mark, cell in marks if len(mark) == 1), _TELLING_CELLS))
        # 1,23,456 may also be a list, so it tells only where nothing else does.
        votes = [mark for mark, cell in telling if not _LAKHS.search(cell)] or [mark for mark, _ in telling]
        points, commas = votes.count("."), votes.count(",")
        if not points and not commas:
            return None
        return cls("." if points >= commas else ",", sure=not (points and commas))

    def number(self, text: str) -> float:
        return float(self._plain(text))

    def integer(self, text: str) -> int:
        try:
            value = Decimal(self._plain(text))
        except InvalidOperation:
            value = Decimal("inf")
        if not -(2**63) <= value < 2**63 or value != value.to_integral_value():
            raise ValueError("is not a whole number of at most 64 bits")
        return int(value)

    def _plain(self, text: str) -> str:
        """As Python writes it. A ValueError holds the rest of a sentence that starts with the text."""
        text = text.translate(_PLAIN)
        match = _WITH_MARK[self.decimal].fullmatch(text)
        if not match:
            if is_number(text):
                raise ValueError(
                    f"does not fit the decimal mark {self.decimal!r} of this file; "
                    f"correct it, or pass {option('decimal')}"
                )
            if split_unit(text):
                raise ValueError(
                    f"is not a number; remove the unit from the cells, or have it read with {option('auto', True)}"
                )
            hints = (hint for pattern, hint in _HINTS if pattern.fullmatch(text))
            hint = next(hints, "correct it, or count it as missing with {}")
            raise ValueError(f"is not a number; {hint.format(option('na'))}")
        if match["group"]:
            if match["group"] in ".," and not self.sure and len(marks_that_fit(text)) == 2:
                raise ValueError(ambiguous_mark())
            text = text.replace(match["group"], "")
        return text.replace(",", ".")
