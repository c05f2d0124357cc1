"""Users' text in messages and hints."""

from types import SimpleNamespace

import pytest

from dl4j_dataset._base import wording


def test_a_long_name_keeps_its_end():
    names = [repr("Intel HD Graphics with a very long name " + model) for model in ("520", "620")]
    first, second = wording.listed(names).split(", ")
    assert first.endswith("520'") and second.endswith("620'") and len(first) == 40


@pytest.mark.parametrize(
    ("word", "written"),
    [
        *((plain, plain) for plain in ("--recipe", "out-recipe.json", r"C:\data\in.csv", "0.8", "fee=0")),
        ("-1.5", "'-1.5'"),
        ("a,b", "'a,b'"),
        ("$price", "'$price'"),
        ("it's here", "'it''s here'"),
        ("", "''"),
    ],
)
def test_a_hint_on_windows_quotes_only_what_powershell_would_change(word, written, monkeypatch):
    monkeypatch.setattr(wording, "os", SimpleNamespace(name="nt"))
    assert wording.command_line([word]) == written
