"""Run a program of java/ on a real DL4J release.

    python scripts/real_dl4j.py [--release 1.0.0-beta7] example.TrainClassifier ARGUMENT...

Maven fetches the release. Each program is compiled on its own, with the classes that it uses, because the releases
differ too much for every program to compile on all of them.
"""

from __future__ import annotations

import argparse
import hashlib
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Sequence
from functools import cache
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent / "java"
SOURCES = PROJECT / "src" / "main" / "java"
LIBRARY = PROJECT / "library"
LIBRARY_SOURCES = LIBRARY / "src" / "main" / "java"
LATEST = "1.0.0-M2.1"
DL4J_RELEASES = ("0.9.1", "1.0.0-beta7", "1.0.0-M1.1", "1.0.0-M2", LATEST)
ND4J_ONLY_RELEASES = ("0.4.0", "1.0.0-alpha", "1.0.0-beta3", "1.0.0-beta4")
# Slow to fetch, so the tests run them only if DL4J_DATASET_ALL_RELEASES is set.
OTHER_RELEASES = (
    *("0.5.0", "0.6.0", "0.7.0", "0.7.1", "0.7.2", "0.8.0", "0.9.0"),
    *("1.0.0-beta", "1.0.0-beta2", "1.0.0-beta5", "1.0.0-beta6", "1.0.0-M1"),
)
QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
UTF_8 = ("-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8", "-Dstderr.encoding=UTF-8")
MAVEN = "mvn.cmd" if os.name == "nt" else "mvn"  # Python 3.12.0 would find the shell script that lies beside it


class NotBuilt(unittest.SkipTest):
    """A release has no jars for this platform, or no Maven fetches them. A test that meets this is skipped."""


@cache
def is_available() -> bool:
    """macOS has a `java` and a `javac` even without a JDK, so they must also run."""
    has_jars = shutil.which(MAVEN) or listing_of(LATEST, platform_name()).exists()
    if not (has_jars and shutil.which("java") and shutil.which("javac")):
        return False
    return not any(subprocess.run([tool, "-version"], capture_output=True).returncode for tool in ("java", "javac"))


def platform_name() -> str:
    system = {"Darwin": "macosx"}.get(platform.system(), platform.system().lower())
    machine = {"amd64": "x86_64", "aarch64": "arm64"}.get(platform.machine().lower(), platform.machine())
    return f"{system}-{machine}"


def classpath(release: str = LATEST) -> list[str]:
    """The jars of a release, for this platform."""
    if platform_name() == "macosx-arm64" and release != LATEST:
        raise NotBuilt(f"DL4J {release} has no jars for Apple silicon, which needs {LATEST}")
    listing = listing_of(release, platform_name())
    if not listing.exists() or not all(map(os.path.exists, listing.read_text("utf-8").split(os.pathsep))):
        if not shutil.which(MAVEN):
            raise NotBuilt(f"the jars of DL4J {release} are not here, and fetching them needs Maven")
        keep_listing(listing, os.pathsep.join(resolve(release, platform_name())))
    return listing.read_text("utf-8").split(os.pathsep)


def listing_of(release: str, platform: str) -> Path:
    """Where the paths of the jars are kept."""
    return PROJECT / "target" / release / f"classpath-{platform}-{_digest([PROJECT / 'pom.xml'])}.txt"


def keep_listing(listing: Path, text: str) -> None:
    listing.parent.mkdir(parents=True, exist_ok=True)
    partial = listing.with_suffix(f".{os.getpid()}")
    partial.write_text(text, "utf-8")
    partial.replace(listing)


def resolve(release: str, platform: str) -> list[str]:
    """Has Maven fetch the jars."""
    with tempfile.TemporaryDirectory() as folder:
        found = Path(folder, "classpath.txt")
        goal = ["dependency:build-classpath", f"-Dmdep.outputFile={found}", "-DoutputEncoding=UTF-8"]
        maven(release, *goal, platform=platform)
        return found.read_text("utf-8").split(os.pathsep)


def maven(release: str, *goals: str, platform: str | None = None, project: Path | None = None) -> None:
    """Runs Maven on the test programs, or on another project such as LIBRARY."""
    options = [f"-Ddl4j.version={release}", f"-Djavacpp.platform={platform or platform_name()}"]
    if release not in DL4J_RELEASES:
        options.append("-Dnd4j.only")
    _call([shutil.which(MAVEN) or MAVEN, "-B", "-q", "-f", str((project or PROJECT) / "pom.xml"), *options, *goals])


def command(program: str, release: str = LATEST, jvm_options: Sequence[str] = QUICK_START) -> list[str]:
    """The command line that starts a program, named by its package and class below `dl4jdataset`."""
    path = os.pathsep.join([str(_compiled(program, release)), *classpath(release)])
    return ["java", *jvm_options, *UTF_8, "-cp", path, f"dl4jdataset.{program}"]


def run(program: str, *arguments: object, release: str = LATEST, timeout: float = 500) -> str:
    """What a program prints. Raises RuntimeError, with all its output, when it fails."""
    return _call([*command(program, release), *map(str, arguments)], timeout)


def _compiled(program: str, release: str) -> Path:
    source = SOURCES.joinpath("dl4jdataset", *program.split(".")).with_suffix(".java")
    # A program may use its own package and the library.
    inputs = sorted({*source.parent.glob("*.java"), *LIBRARY_SOURCES.rglob("*.java")})
    classes = PROJECT / "target" / release / f"{program}-{_digest(inputs)}"
    if not classes.exists():
        jars = os.pathsep.join(classpath(release))
        partial = tempfile.mkdtemp(dir=classes.parent)
        lint = ["-Xlint:all,-path,-classfile", "-Werror", "-proc:none", "-encoding", "UTF-8"]
        quick = [f"-J{option}" for option in QUICK_START]
        sources = os.pathsep.join([str(SOURCES), str(LIBRARY_SOURCES)])
        _call(["javac", *quick, *lint, "-cp", jars, "-sourcepath", sources, "-d", partial, str(source)])
        try:
            os.rename(partial, classes)
        except OSError:  # another process compiled it meanwhile
            shutil.rmtree(partial)
    return classes


def _digest(files: Sequence[Path]) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


def _call(words: list[str], timeout: float | None = None) -> str:
    # ND4J's worker threads spin, which only slows networks as small as these.
    environment = {"OMP_NUM_THREADS": "1", **os.environ}
    done = subprocess.run(
        words, capture_output=True, encoding="utf-8", errors="replace", timeout=timeout, env=environment, check=False
    )
    if done.returncode:
        raise RuntimeError(f"{words[0]} exited with status {done.returncode}:\n{done.stdout}\n{done.stderr}")
    return done.stdout


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Run a program of java/ on a real DL4J release.")
    parser.add_argument("--release", default=LATEST, choices=DL4J_RELEASES + ND4J_ONLY_RELEASES)
    parser.add_argument("program")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    asked = parser.parse_args()
    try:
        sys.exit(subprocess.call([*command(asked.program, asked.release), *asked.arguments]))
    except NotBuilt as problem:
        sys.exit(str(problem))
