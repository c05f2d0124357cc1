"""Short ways to run a conversion in the current folder."""

import shlex
import zipfile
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


def saved_as_opendocument(rows):
    """`rows` is the XML of one sheet's rows."""
    spaces = "".join(f' xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    with zipfile.ZipFile("in.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content{spaces}><office:body><office:spreadsheet><table:table table:name="S">{rows}'
            "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return "in.ods"
