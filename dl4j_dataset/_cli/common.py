"""Options and output that several subcommands share."""

from __future__ import annotations

import re
import unicodedata

import click

from dl4j_dataset._codec.releases import DEFAULT_RELEASE, RELEASES, release_named, span_of
from dl4j_dataset._redaction import redacted_text
from dl4j_dataset.errors import DataError

ARGUMENTS = "dl4j_dataset.arguments"  # the key under which Click's context holds the command line


def printable(text: str) -> str:
    """Text from a file must not reach the terminal as control codes, nor a URL with its secrets. Line ends stay."""
    context = click.get_current_context(silent=True)
    return without_controls(redacted_text(text, context.meta.get(ARGUMENTS, ()) if context else ()))


def without_controls(text: str, kept: str = "\t\n") -> str:
    """Spell out the characters that steer a terminal, reorder or hide text, or cannot be encoded."""

    def spelled_out(found: re.Match[str]) -> str:
        is_control = unicodedata.category(found[0]) in ("Cc", "Cf", "Cs", "Zl", "Zp")
        return ascii(found[0])[1:-1] if is_control else found[0]

    return re.sub(f"[^ -~{kept}]", spelled_out, text)


def _release(context: click.Context, parameter: click.Parameter, name: str) -> str:
    try:
        return release_named(name).name
    except DataError as error:
        raise click.BadParameter(str(error)) from None


release_option = click.option(
    "--release",
    default=DEFAULT_RELEASE,
    show_default=True,
    metavar="R",
    callback=_release,
    help=f"The DL4J release: {span_of(list(RELEASES))}.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
