"""What a rule reports, and how reports become findings."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np

from dl4j_dataset._base.wording import counted, spelled_out
from dl4j_dataset._check.table import RULES, Severity
from dl4j_dataset._codec.types import Array

MOST_NAMED = 5


@dataclass(frozen=True)
class Finding:
    """One kind of fault in one array, described where it first occurs."""

    code: str
    severity: Severity
    problem: str
    effect: str  # what DL4J would do
    fix: str
    file: str | None  # "batch 3" in a stream of DataSets; None for a lone one, and for the data as a whole
    array: str | None
    examples: tuple[int, ...]  # the first at fault, counted from 0 within `file`
    example_count: int  # in all files; 0 if the fault is not one of single examples
    other_files: tuple[str, ...]  # the next few with the same fault
    file_count: int

    @property
    def place(self) -> str:
        examples = "example" + "s" * (len(self.examples) > 1) + " " + ", ".join(map(str, self.examples))
        place = ", ".join(filter(None, (self.file, self.array, examples if self.examples else None)))
        totals = [counted(self.example_count, "example")] * (self.example_count > len(self.examples))
        totals += [counted(self.file_count, "file")] * (self.file_count > 1)
        return spelled_out(place) + (f" ({' in '.join(totals)} in all)" if totals else "")

    @property
    def message(self) -> str:
        return f"{self.place + ': ' if self.place else ''}{self.problem} {self.effect} {self.fix}"

    def __str__(self) -> str:
        return f"{self.severity} [{self.code}] {self.message}"


class Fault(NamedTuple):
    code: str
    array: str | None
    problem: str
    examples: Array | None = None
    certain: bool = False  # makes an error of a rule whose severity depends on the network
    fix: str | None = None  # in place of the rule's own


Faults: TypeAlias = Iterator[Fault]


def where(cells: Array) -> Array:
    """The examples that have a true cell."""
    return np.flatnonzero(cells.any(axis=tuple(range(1, cells.ndim))))


def first(values: Array, cells: Array) -> str:
    """The first value of the first example that has a true cell."""
    example = where(cells)[0]
    return str(np.asarray(values[example])[cells[example]].flat[0])


class Report:
    """Keeps one finding for each code and array, so its size does not grow with the data."""

    def __init__(self) -> None:
        self._findings: dict[tuple[str, str | None, Severity], Finding] = {}
        self._latest: dict[tuple[str, str | None, Severity], str | None] = {}

    def add(self, file: str | None, faults: Iterable[Fault], start: int = 0) -> None:
        """`start` is the position in the file of the example that the faults count from."""
        for fault in faults:
            rule = RULES[fault.code]
            severity = rule.severity or ("error" if fault.certain else "warning")
            key = fault.code, fault.array, severity
            if key not in self._findings:
                texts = spelled_out(fault.problem), rule.effect, spelled_out(fault.fix or rule.fix)
                self._findings[key] = Finding(fault.code, severity, *texts, file, fault.array, (), 0, (), 1)
            known = self._findings[key]
            if self._latest.get(key, file) != file:
                others = (*known.other_files, str(file))[:MOST_NAMED]
                known = replace(known, other_files=others, file_count=known.file_count + 1)
            if fault.examples is not None:
                more = (fault.examples[:MOST_NAMED] + start).tolist() if file == known.file else []
                examples = (*known.examples, *more)[:MOST_NAMED]
                known = replace(known, examples=examples, example_count=known.example_count + len(fault.examples))
            self._findings[key], self._latest[key] = known, file

    def findings(self) -> list[Finding]:
        """Without the warnings that an error in the same file confirms."""
        errors = {(code, array, found.file) for (code, array, kind), found in self._findings.items() if kind == "error"}
        return [
            found
            for found in self._findings.values()
            if found.severity == "error" or (found.code, found.array, found.file) not in errors
        ]
