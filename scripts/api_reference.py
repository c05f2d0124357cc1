"""Write docs/api.md from the package's signatures and docstrings. Run it with the Python of .venv."""

from __future__ import annotations

import dataclasses
import enum
import importlib
import inspect
import itertools
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import click

import dl4j_dataset
from dl4j_dataset._base.options import declared
from dl4j_dataset._cli import main
from dl4j_dataset._convert.settings import Settings
from dl4j_dataset._sources.options import Reading

PAGE = Path(__file__).resolve().parent.parent / "docs" / "api.md"
MODULES = (
    "",
    ".encoders",
    ".sequences",
    ".normalizers",
    ".pipeline",
    ".pipeline.config",
    ".pipeline.transforms",
    ".pipeline.vision",
    ".bridge",
    ".spark",
)
FIRST = ("DataSet", "MultiDataSet", "Recipe", "Dataset")
# Their constructors are private.
MADE_BY_THE_PACKAGE = {
    *("Batches", "Conversion", "DataSets", "Dataset", "Encoder", "EpochIterator", "Finding", "Normalizer", "Part"),
    *("SavedData", "Split", "Tensor"),
}
INTRODUCTION = """# API reference

This page lists every public name with its types. A program that uses only these keeps working in later versions.
Anything else, and any name that starts with an underscore, is private. `help()` shows a whole docstring, and `--help`
shows a command's flags.

The signatures use these short names for types.

| Name | Means |
|---|---|
| `Array` | A NumPy array. `Arrays` is one array or a list of them. |
| `X \\| Any` | `X` for a DataSet. It is a list or a MultiDataSet where there are several inputs, and None for an absent part. |
| `Container` | A `DataSet` or a `MultiDataSet`. `Self` is the class of the object or argument that was given. |
| `Scalable` | A DataSet, a MultiDataSet, an array or a stream of them. The result is of the same kind. |
| `Place` | A path or a URL. A `Target` may also be a binary stream, and a `Source` a stream or bytes. |
| `Key` | A column's name or position. `Columns` is one column or a list of them. |
| `**keywords` | [The keywords of convert](#the-keywords-of-convert), whose table gives their types. |
| `Layout` | `"NCW"` or `"NWC"`. It can be imported from `dl4j_dataset`. |
| `ReleaseName` | A release from `"0.4.0"` to `"1.0.0-M2.1"`, where `1.0.0-` may be left out. It can be imported from `dl4j_dataset`. |
"""  # noqa: E501


class Entry(NamedTuple):
    plain: str  # the name and its parameters, which tests/public_names.txt pins
    typed: str  # empty for a remark on a class, which joins the line of that class
    summary: str
    is_member: bool = False


def sections() -> Iterator[tuple[str, list[Entry]]]:
    """Each module's name, and all that it offers."""
    described: dict[Any, str] = {}
    for suffix in MODULES:
        module = importlib.import_module(dl4j_dataset.__name__ + suffix)
        values = {name: getattr(module, name) for name in module.__all__}
        if module is dl4j_dataset:
            values["open"] = dl4j_dataset.open
        names = sorted(values, key=lambda name: _rank(name, values[name]))
        yield module.__name__, [entry for name in names for entry in _entries(name, values[name], module, described)]


def commands(command: click.Command = main, name: str = "dl4j-dataset") -> Iterator[tuple[str, click.Command]]:
    yield name, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for word in command.list_commands(context):
            yield from commands(command.get_command(context, word), f"{name} {word}")


def page() -> str:
    lines = [INTRODUCTION]
    for title, entries in sections():
        lines += [f"## {title}\n", *_listed(entries), ""]
    return "\n".join([*lines, *_keywords_of_convert(), ""])


def _listed(entries: list[Entry]) -> list[str]:
    """A line for each entry, except that neighbouring members with one summary share a line."""
    lines: list[str] = []
    for (is_member, summary), alike in itertools.groupby(entries, lambda one: (one.is_member, one.summary)):
        names = [f"`{one.typed}`" for one in alike if one.typed]
        if not names:
            owner = max(index for index, line in enumerate(lines) if line.startswith("-"))
            lines[owner] += f" {summary}"
        elif is_member:
            lines.append(f"  - {', '.join(names)} {summary}".rstrip())
        else:
            lines += [f"- {name} {summary}".rstrip() for name in names]
    return lines


def _rank(name: str, value: Any) -> tuple[int, int, str]:
    """The main classes come first, then the others, each after its bases, and then the functions."""
    if name in FIRST:
        return 0, FIRST.index(name), name
    if not inspect.isclass(value):
        return 2, 0, name
    return 1, sum(base.__module__ != "enum" for base in value.__mro__), name  # an enum's bases vary with Python


def _entries(name: str, value: Any, module: Any, described: dict[Any, str]) -> Iterator[Entry]:
    if name == "GeneratorDataset" and module is dl4j_dataset:
        yield Entry(name, name, "The same as in `dl4j_dataset.pipeline`.")
        return
    if inspect.isclass(value) and issubclass(value, Exception):
        yield Entry(name, name, f"{_summary(value)} It extends `{value.__base__.__name__}`.")
        return
    if inspect.isclass(value) and issubclass(value, enum.Enum):
        members = f"{name}.{', .'.join(value.__members__)}"
        yield Entry(members, members, _summary(value))
        return
    if inspect.ismodule(value) or name in MADE_BY_THE_PACKAGE:
        yield Entry(name, name, _summary(value))
    else:
        yield Entry(name + _plain(value), name + _typed(value), _summary(value))
    if inspect.isclass(value):
        yield from _members(name, value, described)


def _members(name: str, kind: type, described: dict[Any, str]) -> Iterator[Entry]:
    """Methods that several classes share are described for the first."""
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    attributes = {field.name: field.type for field in fields if not field.name.startswith("_")}
    shared: dict[str, list[str]] = {}
    for owner in (owner for owner in kind.__mro__ if owner.__module__.startswith(dl4j_dataset.__name__)):
        for attribute in sorted(vars(owner)):
            member = inspect.getattr_static(kind, attribute)
            if attribute.startswith("_") or attribute in attributes or member is not vars(owner)[attribute]:
                continue
            if member is not None and (first := described.setdefault(id(member), name)) != name:
                shared.setdefault(first, []).append(attribute)
            elif isinstance(member, (property, cached_property)):
                getter = member.fget if isinstance(member, property) else member.func
                attributes[attribute] = inspect.signature(getter).return_annotation
            elif callable(bound := getattr(kind, attribute)):
                summary = _summary(bound) or ("" if attribute.islower() else "As in Java.")
                yield Entry(f"{name}.{attribute}{_plain(bound)}", f".{attribute}{_typed(bound)}", summary, True)
    if attributes:
        arguments = {} if name in MADE_BY_THE_PACKAGE or not fields else inspect.signature(kind).parameters
        shown = "`, `".join(f".{one}: {_type(attributes[one])}" for one in attributes if one not in arguments)
        if not arguments:
            summary = "can be read."
        elif shown:
            summary = "can be read, and so can the arguments."
        else:
            summary = "Its arguments can be read as attributes."
        yield Entry(f"{name}.{', .'.join(attributes)}", shown, summary, True)
    if shared:
        others = (
            f"`{first}.{methods[0]}`" if len(methods) == 1 else f"the other methods of `{first}`"
            for first, methods in shared.items()
        )
        yield Entry(f"{name}.*", "", f"It also has {' and '.join(others)}.", True)


def _keywords_of_convert() -> Iterator[str]:
    yield "## The keywords of convert\n"
    yield "Each keyword is also a flag of the command. `from_pandas` takes those that come before `auto`.\n"
    yield "| Keyword | Type | Does |\n|---|---|---|"
    annotations = {field.name: str(field.type) for field in dataclasses.fields(Settings)}
    for name, option in (declared(Reading) | declared(Settings)).items():
        given = _type(_first_argument(annotations[name])).removesuffix(" | None")
        cells = (cell.replace("|", "\\|") for cell in (f"`{name}`", f"`{given}`", option.help))
        yield f"| {' | '.join(cells)} |"


def _first_argument(generic: str) -> str:
    depth, start = 0, generic.index("[") + 1
    for index in range(start, len(generic)):
        depth += {"[": 1, "]": -1}.get(generic[index], 0)
        if generic[index] == "," and not depth:
            return generic[start:index]
    raise ValueError(generic)


def _parameters(value: Any) -> list[inspect.Parameter]:
    return [each for each in inspect.signature(value).parameters.values() if each.name not in ("self", "cls")]


def _plain(value: Any) -> str:
    return str(inspect.Signature([each.replace(annotation=each.empty) for each in _parameters(value)]))


def _typed(value: Any) -> str:
    words, takes_options = [], value in (dl4j_dataset.convert, dl4j_dataset.from_pandas)
    for each in _parameters(value):
        if each.kind is each.KEYWORD_ONLY and takes_options:
            words.append("**keywords")
            break
        if each.kind is each.KEYWORD_ONLY and not any(word.startswith("*") for word in words):
            words.append("*")
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
        annotation = "" if each.annotation is each.empty else f": {_type(each.annotation)}"
        default = re.sub(r"<(\w+\.\w+): .*>", r"\1", repr(each.default))  # an enum's member as it is written
        default = re.sub(r"<class 'numpy\.(\w+)'>", r"np.\1", default)
        words.append(stars + each.name + annotation + ("" if each.default is each.empty else f" = {default}"))
    result = inspect.signature(value).return_annotation
    has_result = not inspect.isclass(value) and result is not inspect.Signature.empty
    return f"({', '.join(words)})" + (f" -> {_type(result)}" if has_result else "")


def _type(annotation: Any) -> str:
    return re.sub(r"\b[CDJN]\b", "Self", str(annotation))


def _summary(value: Any) -> str:
    return " ".join((inspect.getdoc(value) or "").split("\n\n")[0].split())


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
