"""What is public is a promise. A line of public_names.txt may gain optional parameters, and never loses anything."""

from pathlib import Path

import pytest
from click.testing import CliRunner

import api_reference
from dl4j_dataset._cli import main

PINNED = Path(__file__).with_name("public_names.txt")
COMMANDS = dict(api_reference.commands())


def surface():
    for title, entries in api_reference.sections():
        yield f"[{title}]"
        yield from (entry.plain for entry in entries)
    for name, command in COMMANDS.items():
        yield f"[{name}]"
        for parameter in command.params:
            choices = getattr(parameter.type, "choices", ())
            yield " ".join([*parameter.opts, *parameter.secondary_opts, *map(str, choices)])


def test_the_public_names_are_the_pinned_ones():
    assert list(surface()) == PINNED.read_text("utf-8").splitlines()


def test_the_reference_is_current():
    assert api_reference.PAGE.read_text("utf-8") == api_reference.page(), "run scripts/api_reference.py"


@pytest.mark.parametrize("name", COMMANDS)
def test_every_help_has_an_example(name):
    text = CliRunner().invoke(main, [*name.split()[1:], "--help"], catch_exceptions=False).stdout
    assert f"  {name} " in text.partition("Example")[2].replace("\n", " ")
