"""Write docs/api.md from the package's signatures and docstrings. Run it with the Python of .venv."""

from __future__ import annotations

import dataclasses
import importlib
import inspect
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import click

import dl4j_dataset
from dl4j_dataset._cli import main
from dl4j_dataset._store.lazy import SavedData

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
)
MODULES += (".bridge", ".spark")
MADE_BY_THE_PACKAGE = ("Dataset", "Encoder", "Finding", "Normalizer")  # their constructors are private
INTRODUCTION = """# API reference

Every public name. A program that uses only these keeps working in later releases; anything else, and any name that
starts with an underscore, is private. `help()` shows a whole docstring, and `--help` a command's flags.
"""


def sections() -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Each module's title, with the signature and the first paragraph of help of all that it offers."""
    described: dict[Any, str] = {}
    for suffix in MODULES:
        module = importlib.import_module(dl4j_dataset.__name__ + suffix)
        values = {name: getattr(module, name) for name in [*module.__all__, *["open"] * (not suffix)]}
        # Classes first, each after its bases.
        names = sorted(values, key=lambda name: (len(getattr(values[name], "__mro__", range(99))), name))
        yield module.__name__, [row for name in names for row in _rows(name, values[name], module, described)]
    yield "What `open` returns", list(_members("saved", SavedData, described))


def commands(command: click.Command = main, name: str = "dl4j-dataset") -> Iterator[tuple[str, click.Command]]:
    yield name, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for word in command.list_commands(context):
            yield from commands(command.get_command(context, word), f"{name} {word}")


def page() -> str:
    lines = [INTRODUCTION]
    for title, rows in sections():
        lines += [f"## {title}\n", "| Name | Does |\n|---|---|"]
        lines += [f"| `{signature}` | {summary.replace('|', '&#124;')} |" for signature, summary in rows]
        lines.append("")
    return "\n".join(lines)


def _rows(name: str, value: Any, module: Any, described: dict[Any, str]) -> Iterator[tuple[str, str]]:
    if inspect.ismodule(value):
        yield name, _summary(value)
    elif name == "GeneratorDataset" and module is dl4j_dataset:
        yield name, "The same as in `dl4j_dataset.pipeline`."
    elif inspect.isclass(value) and issubclass(value, Exception):
        yield name, f"{_summary(value)} Extends `{value.__base__.__name__}`."
    else:
        yield name + ("" if name in MADE_BY_THE_PACKAGE else _parameters(value)), _summary(value)
        if inspect.isclass(value):
            yield from _members(name, value, described)


def _members(name: str, kind: type, described: dict[Any, str]) -> Iterator[tuple[str, str]]:
    """Methods that several classes share are described for the first."""
    declared = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    shared, fields = {}, [field.name for field in declared if not field.name.startswith("_")]
    for owner in (owner for owner in kind.__mro__ if owner.__module__.startswith(dl4j_dataset.__name__)):
        for attribute in sorted(vars(owner)):
            member = inspect.getattr_static(kind, attribute)
            if attribute.startswith("_") or attribute in fields or member is not vars(owner)[attribute]:
                continue
            if member is not None and (first := described.setdefault(id(member), name)) != name:
                shared[first] = None
            elif isinstance(member, (property, cached_property)):
                fields.append(attribute)
            elif callable(bound := getattr(kind, attribute)):
                summary = _summary(bound) or ("As in Java." if not attribute.islower() else "")
                yield f"{name}.{attribute}{_parameters(bound)}", summary
    if fields:
        yield f"{name}.{', .'.join(fields)}", "Read-only."
    if shared:
        yield f"{name}.*", f"Also the other methods of {', '.join(f'`{first}`' for first in shared)}."


def _parameters(value: Any) -> str:
    empty = inspect.Parameter.empty
    parameters = [each for each in inspect.signature(value).parameters.values() if each.name not in ("self", "cls")]
    return str(inspect.Signature([each.replace(annotation=empty) for each in parameters]))


def _summary(value: Any) -> str:
    return " ".join((inspect.getdoc(value) or "").split("\n\n")[0].split())


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
