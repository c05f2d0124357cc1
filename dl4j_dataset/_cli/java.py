"""`dl4j-dataset java`: writes out the Java library, and gets and checks what the bridge needs."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from dl4j_dataset._base.progress import progress_bar
from dl4j_dataset._cli import java_sources
from dl4j_dataset._cli.common import printable, release_option
from dl4j_dataset._codec.releases import release_named
from dl4j_dataset.errors import DataError

_NAME = re.compile(r"[A-Za-z_$][A-Za-z0-9_$]*")
_KEYWORDS = (
    "_ abstract assert boolean break byte case catch char class const continue default do double else enum extends "
    "false final finally float for goto if implements import instanceof int interface long native new null package "
    "private protected public return short static strictfp super switch synchronized this throw throws transient true "
    "try void volatile while"
)


@click.group("java", short_help="Get the Java library, or set up the bridge.")
def command() -> None:
    """Get the Java library, or set up the bridge, which trains DL4J networks from Python.

    \b
    Example:
      dl4j-dataset java export src/main/java/com/example --package com.example
      dl4j-dataset java fetch
      dl4j-dataset java doctor
    """


@command.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--package", metavar="NAME", help="The Java package that FOLDER holds.  [default: none]")
@click.option("--maven", is_flag=True, help="Write a Maven project, whose `mvn install` gives the jar.")
@release_option
@click.option("--force", is_flag=True, help="Replace the files of an earlier export.")
def export(folder: Path, package: str | None, maven: bool, release: str, force: bool) -> None:
    """Write the sources of the Java library.

    Its Recipe prepares raw rows as `convert` did, and its Batches feeds training. It needs only Java 8 and ND4J.
    Before --release 1.0.0-beta7, Batches is left out.

    \b
    Example:
      dl4j-dataset java export src/main/java/com/example --package com.example
      dl4j-dataset java export library --maven
    """
    for name in [] if package is None else package.split("."):
        if not _NAME.fullmatch(name) or name in _KEYWORDS.split():
            problem = f"{package!r} is not the name of a Java package, such as com.example"
            raise click.BadParameter(printable(problem), param_hint="'--package'")
    changes = java_sources.export(
        folder, package, as_project=maven, with_batches=release_named(release).since("beta7"), force=force
    )
    for path in changes.removed:
        click.echo(printable(f"Removed {path}, which an earlier export wrote."))
    if not changes.written:
        click.echo(printable(f"{folder} is up to date."))
        return
    if maven:
        hint = f"as a Maven project. There, `mvn install` gives dl4jdataset:dl4j-dataset:{java_sources.version()}"
    elif package:
        hint = f"in the package {package}"
    else:
        hint = "in no package. For classes in a package, pass --package"
    click.echo(printable(f"Wrote the Java library to {folder}, {hint}."))


@command.command()
@release_option
@click.option("--force", is_flag=True, help="Fetch again, even if the cache is whole.")
def fetch(release: str, force: bool) -> None:
    """Fetch DL4J for this platform into the cache, with Maven.

    Maven's own settings name the mirror, proxy and credentials. DL4J_DATASET_CACHE moves the cache. It appears
    whole or not at all, and later runs need no network.

    \b
    Example:
      dl4j-dataset java fetch --release 1.0.0-beta7
    """
    from dl4j_dataset.bridge import _fetch, _jars

    with _as_bad_release():
        release = _jars.bridge_release(release)
    if force or not _jars.cached_jars(release):
        click.echo(f"Fetching DL4J {release} for {_jars.platform_name()} with Maven", err=True)
        with _without_traceback(), progress_bar("Files downloaded") as show:
            names = []

            def on_download(name: str) -> None:
                names.append(name)
                show(len(names))
                if name.endswith(".jar"):
                    click.echo(f"  {printable(name)}", file=sys.stderr)  # the stream that the bar redirects

            _fetch.fetch(release, on_download)
    jars = _jars.cached_jars(release)
    megabytes = sum(map(os.path.getsize, jars)) / 1e6
    click.echo(f"DL4J {release} is ready: {len(jars)} jars, {megabytes:,.0f} MB, in {_jars.cache_folder(release)}")


@command.command()
@click.option("--release", metavar="R", help="The cached release to check.  [default: the newest]")
def doctor(release: str | None) -> None:
    """Say what the bridge finds and what it lacks, and try a round trip.

    It exits with 1 unless all is well.

    \b
    Example:
      dl4j-dataset java doctor
    """
    from dl4j_dataset.bridge import _doctor, _jars

    with _as_bad_release():
        name = _jars.bridge_release(release) if release else None
    is_well = True
    for subject, state, detail in _doctor.examine(name):
        click.echo(printable(f"{subject:<16}{state:<9}{detail}").rstrip())
        is_well &= state == "ok"
    if not is_well:
        raise click.exceptions.Exit(1)


@contextmanager
def _as_bad_release() -> Iterator[None]:
    from dl4j_dataset.bridge import BridgeError

    try:
        yield
    except (BridgeError, DataError) as error:
        raise click.BadParameter(str(error), param_hint="'--release'") from None


@contextmanager
def _without_traceback() -> Iterator[None]:
    from dl4j_dataset.bridge import BridgeError

    try:
        yield
    except BridgeError as error:
        raise click.ClickException(printable(str(error))) from None
