"""Decides which jars a new JVM gets: those given, those of the environment variable, or those in the cache."""

from __future__ import annotations

import json
import os
import platform
import re
import sys
import sysconfig
import zipfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeAlias

from dl4j_dataset._base.extras import need
from dl4j_dataset._codec.releases import RELEASES, ReleaseName, release_named
from dl4j_dataset.bridge._error import BridgeError

Classpath: TypeAlias = "str | os.PathLike[str] | Iterable[str | os.PathLike[str]]"

CLASSPATH_VARIABLE = "DL4J_DATASET_CLASSPATH"
CACHE_VARIABLE = "DL4J_DATASET_CACHE"
MANIFEST = "jars.json"  # the size of each jar, by name
OWN_JARS = f"name your own jars with bridge.start(classpath=...) or the environment variable {CLASSPATH_VARIABLE}"

# Older releases allocate arrays through another API.
_RELEASES = [name for name, release in RELEASES.items() if release.since("beta7")]
_is_older = re.compile(r"0\..*|1\.0\.0-(alpha|beta[2-6]?)").fullmatch
ND4J_CLASS = "org/nd4j/linalg/factory/Nd4j.class"
ND4J_PROPERTIES = "META-INF/maven/org.nd4j/nd4j-api/pom.properties"


class Jars(NamedTuple):
    paths: list[str]
    origin: str  # for messages
    release: str | None  # None if the jars do not say


def find_jars(classpath: Classpath | None = None, release: str | None = None) -> Jars:
    """Jars that are known to hold ND4J. A JVM cannot start twice, so what can be checked beforehand is."""
    origin = "the classpath given"
    if classpath is None and os.environ.get(CLASSPATH_VARIABLE):
        classpath, origin = os.environ[CLASSPATH_VARIABLE], CLASSPATH_VARIABLE
    if classpath is None:
        return _cached(release)
    paths = expand(classpath, origin)
    if _read_from(paths, ND4J_CLASS) is None:
        raise BridgeError(
            f"there is no ND4J in {origin}. Name all of DL4J's jars, with nd4j-api and nd4j-native, "
            "or leave the classpath out and run: dl4j-dataset java fetch"
        )
    found = version_in(_read_from(paths, ND4J_PROPERTIES) or b"")
    refuse_old(found)
    if release is not None and found != release:
        raise BridgeError(f"release {release} was asked for, but {origin} holds {found or 'an unknown one'}")
    return Jars(paths, origin, found)


def expand(classpath: Classpath, origin: str = "the classpath given") -> list[str]:
    """Absolute paths. A folder stands for its classes and its jars, and `folder/*` for its jars."""
    if isinstance(classpath, str):
        classpath = filter(None, classpath.split(os.pathsep))
    paths: list[Path] = []
    for entry in [classpath] if isinstance(classpath, os.PathLike) else classpath:
        path = Path(entry).expanduser()
        only_jars = path.name.lower() in ("*", "*.jar")
        path = (path.parent if only_jars else path).resolve()
        if not path.exists():
            raise BridgeError(f"{origin} names {path}, which does not exist. Correct it or leave it out")
        paths += [] if only_jars else [path]
        paths += sorted(jar for jar in path.iterdir() if jar.suffix.lower() == ".jar") if path.is_dir() else []
    return list(dict.fromkeys(str(path.resolve()) for path in paths))


def bridge_release(name: str) -> ReleaseName:
    """The full name of a release that the bridge works with."""
    refuse_old(release := release_named(name).name)
    return release


def refuse_old(release: str | None) -> None:
    if release is not None and _is_older(release):
        raise BridgeError(
            f"DL4J {release} is too old for the bridge, which needs {_RELEASES[0]} or later. "
            "Hand it files instead, with save_batches(..., release=...)"
        )


def version_in(properties: bytes) -> str | None:
    found = re.search(rb"^version=(\S+)", properties, re.MULTILINE)
    return found[1].decode(errors="replace") if found else None


def platform_name() -> str:
    """JavaCPP's name for the platform of this Python, which the JVM inside it must share."""
    system = {"darwin": "macosx", "win32": "windows"}.get(sys.platform, sys.platform)
    # An emulated Python on Windows reports the real processor as its machine.
    machine = sysconfig.get_platform().removeprefix("win-") if system == "windows" else platform.machine().lower()
    return f"{system}-{ {'amd64': 'x86_64', 'aarch64': 'arm64'}.get(machine, machine) }"


def cache_folder(release: str) -> Path:
    root = os.environ.get(CACHE_VARIABLE) or need("platformdirs", "java", "The cache of jars").user_cache_dir(
        "dl4j-dataset", appauthor=False
    )
    return Path(root).expanduser().absolute() / f"{release}-{platform_name()}"


def cached_jars(release: str) -> list[str]:
    """The jars of a whole fetch; none if there was no fetch, or a jar has since been lost or cut short."""
    folder = cache_folder(release)
    with suppress(OSError, ValueError, AttributeError):
        sizes = json.loads((folder / MANIFEST).read_bytes())
        if all((folder / name).stat().st_size == size for name, size in sizes.items()):
            return [str(folder / name) for name in sizes]
    return []


def _cached(release: str | None) -> Jars:
    wanted = [release] if release else _RELEASES[::-1]
    for name in wanted:
        folder = cache_folder(name)
        if paths := cached_jars(name):
            return Jars(paths, str(folder), name)
        if folder.exists():  # going on to an older release would hide this
            raise BridgeError(f"the jars in {folder} are incomplete. Run: dl4j-dataset java fetch --release {name}")
    command = "dl4j-dataset java fetch" + (f" --release {release}" if release else "")
    raise BridgeError(f"DL4J's jars were not found. Run `{command}`, or {OWN_JARS}")


def _read_from(paths: Sequence[str], name: str) -> bytes | None:
    for path in sorted(paths, key=lambda path: "nd4j-api" not in os.path.basename(path)):
        with suppress(OSError, KeyError, zipfile.BadZipFile):
            if os.path.isdir(path):
                return Path(path, name).read_bytes()
            with zipfile.ZipFile(path) as jar:
                return jar.read(name)
    return None
