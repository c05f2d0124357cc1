"""A message that names a flag is followed, and the command then succeeds."""

import ast
import re
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

import dl4j_dataset as dl
from dl4j_dataset._convert.settings import Settings
from tests.formats.converting import command, saved

SERIES = "id,t,v,y\nA,1,1,p\nA,2,2,q\nB,1,3,q\nB,2,4,q\n"
LISTS = '{"x": [1, 2], "y": "p"}\n{"x": [3], "y": "q"}\n'

CASES = [  # the input, the flags that get a message, and what the message offers
    ("a,y\n1,p\n,q\n3,q\n", "--label y", "--missing drop"),
    ("a,y\n1,p\n,q\n3,q\n", "--label y", "--missing fill"),
    ("a,y\n1,p\n,q\n3,q\n", "--label y", "--missing mask"),
    ("a,y\n1,p\n,q\n3,q\n", "--label y", "--auto"),
    ("a,y\n1,p\n2,\n3,q\n", "--label y", "--missing mask"),
    ("a,y\n1,0.5\n2,1.5\n", "--label y", "--regression"),
    ("a,y,z\n1,2,3\n4,5,6\n", "--label y,z", "--regression"),
    ("a,y\n1,p\n2,NA\n3,q\n", "--label y --missing drop", "--na NA"),
    ("a\n1\ninf\n", "--missing drop", "--na inf,-inf"),
    ("a\n16777217\n1\n", "", "--dtype float64"),
    ("a\n9007199254740993\n1\n", "", "--dtype int64"),
    ("a;b\n1,234;7\n", "", "--decimal ,"),
    ("a,b\nkg,cm\n1,2\n3,4\n", "", "--header-rows 2"),
    ("n,a\nx,1\ny,2\nTotal,3\n", "--drop n", "--skip-footer 1"),
    ("land,2019,x\n1,2,3\n4,5,6\n", "", "--header"),
    ('a\tb\n1\t"open\n2\tx\n', "--drop b", "--quote none"),
    (SERIES, "--id id --time t --label y", "--labels-per step"),
    (SERIES, "--id id --time t --label y", "--labels-per last"),
    (SERIES + ",3,5,q\n", "--id id --time t --label y --labels-per last", "--missing drop"),
    ("c,v\nx,1\ny,2\nx,3\n", "--window 1 --one-hot c", "--horizon 0"),
    ("day,v\n3,1\n2,2\n1,3\n", "--window 1 --drop day", "--time day"),
    (LISTS, "--label y", "--lists steps"),
    ("a,y\n" + "1,p\n" * 8 + "2,q\n" * 2, "--label y --split 0.6", "--stratify"),
    ("id,v\n" + "a,1\nb,2\n" * 6 + "c,3\n" * 90, "--id id --window 2 --split 0.7", "--split-by time"),
]


@pytest.mark.parametrize(("text", "flags", "offer"), CASES, ids=[offer for *_, offer in CASES])
def test_what_a_message_offers_works(text, flags, offer):
    assert offer in command(f"{saved(text)} first.bin {flags}", status=None)
    assert "Warning" not in command(f"in.csv second.bin {flags} {offer}")


def test_the_advice_on_arrays_and_outputs_works():
    np.savez("in.npz", x=[[1], [300]], y=[0.5, 1.5])
    assert "--regression" in command("in.npz out.bin", status=1)
    assert "--dtype keep" in command("in.npz out.bin --regression --dtype uint8", status=1)
    assert "--batch-size" in command("in.npz out --regression", status=2)
    command("in.npz out --regression --dtype keep --batch-size 2")
    assert "--force" in command("in.npz out --regression --batch-size 2", status=1)
    command("in.npz out --regression --batch-size 2 --force")


def test_every_option_that_a_message_of_convert_names_exists():
    named = set()
    for room in ("_convert", "_prepare", "_sources", "_writers", "encoders"):
        for path in Path(dl.__file__).with_name(room).rglob("*.py"):
            calls = (node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.Call))
            firsts = (call.args[0] for call in calls if re.fullmatch("option|refusal", getattr(call.func, "id", "")))
            named |= {first.value for first in firsts if isinstance(first, ast.Constant)}
    assert len(named) > 30 and named <= {one.name for one in fields(Settings)}
