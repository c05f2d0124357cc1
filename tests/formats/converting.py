"""Short ways to run a conversion in the current folder."""

import shlex
from pathlib import Path

from click.testing import CliRunner

import dl4j_dataset as dl
from dl4j_dataset._cli import main


def read(source, **options):
    """The examples that convert makes of a source."""
    dl.convert(source, "result.bin", force=True, **options)
    return dl.load("result.bin")


def read_text(text, name="in.csv", **options):
    return read(saved(text, name), **options)


def saved(text, name="in.csv"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def command(line, status=0):
    words = shlex.split(line) if isinstance(line, str) else line
    done = CliRunner().invoke(main, ["convert", *words], catch_exceptions=False)
    assert status is None or done.exit_code == status, done.output
    return done.output


def contents(folder="."):
    return {path.as_posix(): path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}
