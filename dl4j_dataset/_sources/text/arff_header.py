"""The words of Weka's ARFF, and the attributes that its header declares."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from dl4j_dataset._base.wording import quoted
from dl4j_dataset._sources.text.file import MAX_COLUMNS, TOO_WIDE, BadLine

_QUOTED = r"""'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"|[{}]|%.*"""
# Weka parts words by spaces as well as by commas. Other programs write values with bare spaces in them.
_WORDS = re.compile(rf"{_QUOTED}|[^\s,{{}}%]+")
_PHRASES = re.compile(rf"{_QUOTED}|[^\s,{{}}%](?:[^,{{}}%]*[^\s,{{}}%])?")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "u001E": "\x1e"}

_JAVA_CODES = "yyyy yy MMMM MMM MM M  dd d  DDD HH H  hh h  mm m  ss s  SSS a  EEEE EEE E  Z  X  XX XXX"
_OUR_CODES = " %Y   %y %B   %b  %m %m %d %d %j  %H %H %I %I %M %M %S %S %f  %p %A   %a  %a %z %z %z %z"
_DATE_CODES = dict(zip(_JAVA_CODES.split(), _OUR_CODES.split(), strict=True))
_DATE_CODES |= {"k": "%k", "kk": "%k", "K": "%K", "KK": "%K", "z": "%z", "zz": "%z", "zzz": "%z", "ZZZ": "%z"}
# The hours from UTC of the names that Java's z reads, and that stand for one zone wherever it runs.
_ZONES = {"UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "JST": 9}
_ZONES |= {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AEST": 10, "AEDT": 11}
_ZONE = re.compile(rf"GMT(?=[-+])|(?<![A-Za-z])({'|'.join(_ZONES)})(?![A-Za-z])")


@dataclass(frozen=True)
class Attribute:
    name: str
    type: Literal["numeric", "nominal", "string", "date", "relational"]
    names: tuple[str, ...] = ()  # of a nominal one
    date_format: str | None = None  # in strptime's codes, and %k and %K; None where they cannot say it
    inner: tuple[Attribute, ...] = ()

    @property
    def is_number(self) -> bool:
        return self.type == "numeric" or self.names == ("0", "1")

    @property
    def zero(self) -> str | None:
        """What it is in a sparse row that leaves it out."""
        return "0" if self.type == "numeric" else self.names[0] if self.names else None


@dataclass(frozen=True)
class Header:
    attributes: tuple[Attribute, ...]
    lines: int
    outputs: tuple[str, ...]  # which KEEL's files name


def words_of(line: str, *, with_spaces: bool = False) -> list[str]:
    """Still in their quotes, and without a comment."""
    words = (_PHRASES if with_spaces else _WORDS).findall(line)
    return words[:-1] if words and words[-1][0] == "%" else words


def unquoted(word: str) -> str:
    if word[0] not in "'\"":
        return word
    if len(word) < 2 or word[-1] != word[0]:
        raise ValueError(f"the quote of {quoted(word)} is never closed")
    return (
        re.sub(r"\\(u001E|.)", lambda found: _ESCAPES.get(found[1], found[1]), word[1:-1])
        if "\\" in word
        else word[1:-1]
    )


def read_header(lines: Iterator[tuple[int, str]]) -> Header:
    levels: list[list[Attribute]] = [[]]  # the second is that of a relational attribute
    outputs: tuple[str, ...] = ()
    number = 0
    for number, line in lines:
        keyword, *rest = words_of(line) or [""]
        keyword = keyword.lower()
        try:
            if keyword == "@data" and levels[0] and not levels[1:]:
                return Header(tuple(levels[0]), number + 1, outputs)
            if keyword == "@attribute" and rest[1:]:
                levels[-1].append(attribute := _attribute(line, rest))
                if attribute.type == "relational" and levels[1:]:
                    raise ValueError("a relational attribute inside another cannot be a sequence. Flatten it in Weka")
                if sum(map(len, levels)) > MAX_COLUMNS:
                    raise ValueError(TOO_WIDE)
                levels += [[]] if attribute.type == "relational" else []
            elif keyword == "@end" and levels[1:] and levels[1]:
                inner = tuple(levels.pop())
                levels[0][-1] = replace(levels[0][-1], inner=inner)
            elif keyword in ("@output", "@outputs"):
                outputs = tuple(map(unquoted, rest))
            elif keyword not in ("", "@relation", "@input", "@inputs"):
                raise ValueError(
                    f"{quoted(line.strip())} does not belong here. An ARFF file has @relation, then @attribute with "
                    "a name and a type for each column, and then @data"
                )
        except ValueError as error:
            raise BadLine(number, str(error)) from None
    raise BadLine(number, "there is no line @data, so the file is cut short or not ARFF")


def _attribute(line: str, words: list[str]) -> Attribute:
    name, kind = unquoted(words[0]), words[1].lower().partition("[")[0]  # KEEL adds a range
    if kind == "{":
        start = [found.end() for found in _WORDS.finditer(line)][2]
        *values, end = words_of(line[start:], with_spaces="," in line[start:]) or [""]
        if end != "}":
            raise ValueError(f"the values of {quoted(name)} must end with }} on this line")
        return Attribute(name, "nominal", tuple(dict.fromkeys(map(unquoted, values))))
    if kind in ("numeric", "real", "integer"):
        return Attribute(name, "numeric")
    if kind == "date":
        pattern = " ".join(map(unquoted, words[2:])) or "yyyy-MM-dd'T'HH:mm:ss"
        return Attribute(name, "date", date_format=_strptime_format(pattern))
    if kind in ("string", "relational"):
        return Attribute(name, "string" if kind == "string" else "relational")
    raise ValueError(f"{quoted(words[1])} is no type. ARFF has numeric, string, date, relational and {{a,b,c}}")


def moment_of(text: str, date_format: str) -> datetime:
    """Java also has hours from 1 to 24, our %k, and from 0 to 11, our %K."""
    if "%z" in date_format:
        text = _ZONE.sub(lambda zone: f"{_ZONES[zone[1]]:+03}00" if zone[1] else "", text)
    try:
        return datetime.strptime(text, date_format.replace("%k", "%H").replace("%K", "%I"))
    except ValueError:
        if "%k" in date_format:
            return datetime.strptime(text, date_format.replace("%k", "24"))  # the first hour of the same day
        if "%K" not in date_format:
            raise
    moment = datetime.strptime(text, date_format.replace("%K", "%H"))
    return moment.replace(hour=moment.hour + 12) if "PM" in text.upper() else moment


def _strptime_format(pattern: str) -> str | None:
    """From that of Java's SimpleDateFormat."""
    parts = []
    for found in re.finditer(r"'([^']*)'|([A-Za-z])\2*|.", pattern):
        if found[2] and found[0] not in _DATE_CODES:
            return None
        literal = found[0] if found[1] is None else found[1] or "'"
        parts.append(_DATE_CODES[found[0]] if found[2] else literal.replace("%", "%%"))
    return "".join(parts)
