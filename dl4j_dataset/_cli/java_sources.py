"""Writes the sources of the Java library into a user's folder, alone or as a Maven project."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from dl4j_dataset._io.places import writing
from dl4j_dataset.errors import DataError

OWN_PACKAGE = "dl4jdataset"
_MARK = "From dl4j-dataset"  # near the top of each file that is ours to replace
_COMMENT_OR_TEXT = re.compile(r"""//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'""")


class Changes(NamedTuple):
    """What an export did."""

    written: list[Path]
    removed: list[Path]


def version() -> str:
    """The library's version, which is that of this package."""
    return _pom().partition("<version>")[2].partition("<")[0]


def export(folder: Path, package: str | None, *, as_project: bool, with_batches: bool, force: bool) -> Changes:
    """Brings the folder up to date. Whatever stands in the way is refused before anything is written."""
    wanted = {}
    if as_project:
        package = package or OWN_PACKAGE
        wanted[folder / "pom.xml"] = _pom()
        folder = folder.joinpath("src", "main", "java", *package.split("."))
    header = f"// {_MARK} {version()}, under the Apache License 2.0. `dl4j-dataset java export` wrote this file.\n"
    declaration = f"package {package};\n" if package else ""
    for name, source in _sources(with_batches).items():
        wanted[folder / f"{name}.java"] = header + source.replace(f"package {OWN_PACKAGE};\n", declaration, 1)

    outdated = [path for path, text in wanted.items() if not path.is_file() or path.read_bytes() != text.encode()]
    left_over = [path for path in sorted(folder.glob("*.java")) if path not in wanted and _is_ours(path)]
    _check_the_way([path for path in outdated if path.exists()] + left_over, force)
    folder.mkdir(parents=True, exist_ok=True)
    for path in outdated:
        with writing(path, overwrite=force) as writer:
            writer.write(wanted[path].encode())
    for path in left_over:
        path.unlink()
    return Changes(outdated, left_over)


def _check_the_way(existing: list[Path], force: bool) -> None:
    for path in existing:
        if path.name != "Recipe.java" and not _is_ours(path):
            raise DataError(f"{path} is a file of your own, and the library has one of that name. Use another folder")
    if existing and not force:
        raise DataError(f"{existing[0]} differs from this export. To replace the library's files, pass --force")


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with open(path, "rb") as file:
        return _MARK.encode() in file.read(100)


def _library() -> Path:
    package = Path(__file__).parents[1]
    installed = package / "java" / "library"
    return installed if installed.exists() else package.parent / "java" / "library"


def _pom() -> str:
    return (_library() / "pom.xml").read_text("ascii")


def _sources(with_batches: bool) -> dict[str, str]:
    """The text of each class by its name: all of them, or only those that `Recipe` uses."""
    files = sorted((_library() / "src" / "main" / "java" / OWN_PACKAGE).glob("*.java"))
    sources = {file.stem: file.read_text("ascii") for file in files}
    if with_batches:
        return sources
    used = ["Recipe"]
    for name in used:  # the list grows as it is read
        words = set(re.findall(r"\w+", _COMMENT_OR_TEXT.sub(" ", sources[name])))
        used.extend(sorted(words & sources.keys() - set(used)))
    return {name: sources[name] for name in used}
