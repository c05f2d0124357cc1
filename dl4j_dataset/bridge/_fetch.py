"""Fills the cache by running the user's Maven, which knows their mirror, proxy and credentials."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import deque
from collections.abc import Callable
from importlib import resources
from pathlib import Path

from dl4j_dataset._io.outputs import Outputs
from dl4j_dataset.bridge._error import BridgeError
from dl4j_dataset.bridge._jars import MANIFEST, OWN_JARS, cache_folder, platform_name
from dl4j_dataset.bridge._runtime import find_runtime

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_DOWNLOADING = re.compile(r"Downloading(?: from [^:]*)?: \S*/([^/\s]+)")
_is_ours = re.compile(rf"[^/]+\.jar|{re.escape(MANIFEST)}").fullmatch


def find_maven() -> str:
    homes = [os.path.join(home, "bin") for name in ("MAVEN_HOME", "M2_HOME") if (home := os.environ.get(name))]
    script = "mvn.cmd" if sys.platform == "win32" else "mvn"  # Python 3.12.0 would find the shell script beside it
    for path in [None, *homes]:
        if program := shutil.which(script, path=path):
            return program
    raise BridgeError(
        "Maven was not found. Install it (apt install maven, brew install maven, conda install -c conda-forge maven, "
        f"or from maven.apache.org), or {OWN_JARS}"
    )


def fetch(release: str, on_download: Callable[[str], object] = lambda name: None) -> None:
    """The release's folder in the cache appears whole or not at all. `on_download` gets each file's name."""
    folder, maven = cache_folder(release), find_maven()
    # Maven works in a folder of its own, so that it writes nothing beside the installed POM.
    with tempfile.TemporaryDirectory(prefix="dl4j-dataset-", ignore_cleanup_errors=True) as work:
        Path(work, "pom.xml").write_bytes(resources.files(__package__).joinpath("pom.xml").read_bytes())
        options = [f"-Ddl4j.version={release}", f"-Djavacpp.platform={platform_name()}", "-DincludeScope=runtime"]
        flags = ["--batch-mode", "--strict-checksums", "--update-snapshots"]  # the last retries earlier failures
        _run([maven, *flags, *options, "dependency:copy-dependencies"], work, release, on_download)
        jars = sorted(Path(work, "target", "dependency").glob("*.jar"))
        _check(jars, release)
        with Outputs(overwrite=True) as outputs:
            staging = outputs.folder(str(folder), _is_ours).spare
            sizes = {jar.name: jar.stat().st_size for jar in jars}
            for jar in jars:
                shutil.move(jar, staging)
            Path(staging, MANIFEST).write_text(json.dumps(sizes, indent=0), encoding="utf-8")
            outputs.finish()


def _run(command: list[str], folder: str, release: str, on_download: Callable[[str], object]) -> None:
    errors: list[str] = []
    last: deque[str] = deque(maxlen=5)
    with subprocess.Popen(
        command,
        cwd=folder,
        env={**os.environ, "JAVA_HOME": str(find_runtime().home)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as maven:
        try:
            for line in maven.stdout or ():
                last.append(line := _COLOUR.sub("", line).strip())
                if found := _DOWNLOADING.search(line):
                    on_download(found[1])
                elif line.startswith("[ERROR]"):
                    errors.append(line)
        except BaseException:
            maven.terminate()
            raise
    if maven.returncode:
        said = "\n".join(errors[:1] or last)
        raise BridgeError(
            f"Maven could not fetch DL4J {release} for {platform_name()}. It said:\n{said}\n"
            "Behind a firewall, set a mirror or proxy in ~/.m2/settings.xml. Not every release is built for every "
            f"platform: Apple silicon needs 1.0.0-M2.1. Or {OWN_JARS}"
        )


def _check(jars: list[Path], release: str) -> None:
    native = f"nd4j-native-{release}-{platform_name()}.jar"
    if native not in [jar.name for jar in jars]:
        raise BridgeError(f"Maven finished without delivering {native}. Check MAVEN_ARGS and ~/.m2/settings.xml")
    for jar in jars:
        if not zipfile.is_zipfile(jar):
            raise BridgeError(
                f"{jar.name} is damaged in Maven's own repository (usually ~/.m2/repository). "
                "Delete it there, and fetch again"
            )
