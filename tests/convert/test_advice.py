"""A message that names a flag is followed, and the command then succeeds."""

import ast
import os
import random
import re
import shlex
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import dl4j_dataset as dl
from dl4j_dataset._base.wording import command_line
from dl4j_dataset._cli import main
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
    assert command_line(offer.split()) in command(f"{saved(text)} first.bin {flags}", status=None)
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


CELLS = {
    "whole": lambda draw: draw.randrange(50),
    "fraction": lambda draw: round(draw.random(), 3),
    "word": lambda draw: draw.choice(["red", "tan", "it's blue"]),
    "boolean": lambda draw: draw.choice(["true", "false"]),
    "date": lambda draw: f"2024-{draw.randint(1, 12):02}-{draw.randint(13, 28)}",
    "price": lambda draw: f"${draw.randrange(900) / 100}",
    "name": lambda draw: f"id{draw.getrandbits(40)}",
    "stray": lambda draw: draw.choice([1, 2, 3, 4.5, 5, 6, 7, 8, 9, "unknown"]),
    "constant": lambda draw: 1,
}
NAMES = ["a", "b c", "t;touch MARK", "$(d)", "-e", "it's", "id", "y"]


def random_table(draw):
    names = draw.sample(NAMES, draw.randint(2, 5))
    kinds = [(CELLS[draw.choice(list(CELLS))], draw.choice([0, 0, 0.2])) for _ in names]
    rows = [
        ["" if draw.random() < gaps else str(cell(draw)) for cell, gaps in kinds]
        for _ in range(draw.choice([3, 12, 40]))
    ]
    saved("".join(",".join(row) + "\n" for row in [names, *rows]))
    return names


def random_flags(draw, names):
    label, other = draw.sample(names, 2)
    choices = [["--regression"], ["--normalize"], ["--split", "0.7"], ["--window", "2"], [f"--id={other}"], ["--auto"]]
    return [f"--label={label}", *(word for words in choices if draw.random() < 0.25 for word in words)]


@pytest.mark.skipif(os.name == "nt", reason="splits the commands as a POSIX shell does")
def test_the_commands_that_are_proposed_for_random_tables_work(here):
    followed = 0
    for seed in range(60):
        draw = random.Random(seed)
        flags = random_flags(draw, random_table(draw))
        output = command(["in.csv", f"{seed}.bin", *flags], status=None)
        facts = dl.inspect("in.csv")
        proposed = [] if facts["problem"] else [f"{facts['command']} --force"]
        proposed += output.partition("This would work:\n")[2].splitlines()[:1]
        for line in proposed:
            command(shlex.split(line)[2:])
        followed += len(proposed)
    assert followed > 75


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("s,e\n1,a\n1,b\n1,c\n", "--id s --label e --window 2 --auto --regression"),
        ("a,y\n1,$2.39\n2,$3.50\n3,$1.10\n", "--label y --regression"),
    ],
)
def test_advice_keeps_what_the_user_asked_for(text, flags):
    output = command(f"{saved(text)} out.bin {flags}", status=1)
    for line in output.partition("This would work:\n")[2].splitlines()[:1]:
        assert "--regression" in line
        command(shlex.split(line)[2:])
    assert "column" in output


def test_inspect_tries_its_command():
    assert dl.inspect(saved("a,b,y\n1.5,p,\n2.5,q,\n0.5,p,\n"))["label"] == "b"
    facts = dl.inspect(saved("a,b\n1,x\n1,x\n1,x\n"))
    assert "no column is left for the features" in facts["problem"]


SORTED = "a,y\n" + "".join(f"{row},{name}\n" for name in "pqr" for row in range(20))


@pytest.mark.parametrize("parts", ["--split 0.5", "--split 0.8", "--split 0.6 --validation 0.1", "--folds 3"])
@pytest.mark.parametrize("fix", ["--shuffle", "--stratify"])
def test_a_table_that_is_sorted_by_class_is_not_split_in_its_order(parts, fix):
    assert fix in command(f"{saved(SORTED)} out --batch-size 8 --label y {parts}", status=1)
    assert not Path("out").exists()
    assert "Warning" not in command(f"in.csv out --batch-size 8 --label y {parts} {fix}")


def test_saved_data_that_is_sorted_by_class_is_not_either():
    command(f"{saved(SORTED)} all.bin --label y")
    assert "sorted by class" in CliRunner().invoke(main, ["split", "all.bin", "out.bin", "--train", "0.8"]).output
    assert "sorted by class" in command("all.bin out.bin --split 0.8", status=1)
    saved("a,y\n1,p\n2,p\n3,p\n4,q\n5,q\n")
    assert "sorted by class" in command("in.csv out.bin --label y --split 0.6", status=1)


def test_a_rare_class_at_the_end_of_a_mixed_table_is_only_warned_of():
    text = "a,y\n" + "1,p\n2,q\n" * 10 + "3,r\n"
    assert "no training example has the class r" in command(f"{saved(text)} out.bin --label y --split 0.8")


def test_like_warnings_of_a_wide_table_are_joined():
    names = [f"c{index}" for index in range(16)]
    saved("\n".join(",".join(row) for row in [names, ["x"] * 16, ["y"] * 16, [""] * 15 + ["x"]]))
    output = command(f"in.csv out.bin --one-hot {','.join(names)}")
    assert output.count("Warning") == 3
    assert "12 more such warnings, for column 'c3'," in output


def test_a_fill_that_columns_share_names_them():
    saved("a,b,y\n1,,p\n,2,q\n3,4,q\n")
    assert "filled 2 missing values of the columns a, b with 0" in command("in.csv out.bin --label y --fill 0")


@pytest.mark.parametrize(("flags", "status"), [("--id shop --id item", 2), ("--id shop,item", 1)])
def test_an_id_of_two_columns_is_refused(flags, status):
    saved("shop,item,t,v\n1,1,1,5\n1,1,2,6\n2,1,3,7\n2,1,4,8\n")
    assert re.search("join the(m|se) into one", command(f"in.csv out.bin --time t {flags}", status))
    assert not Path("out.bin").exists()


def test_joined_warnings_name_each_column_once():
    saved("a,b,c\n" + "x,x,x\nX,X,X\ny,y,y\nY,Y,Y\n")
    assert "3 more such warnings, for column 'b', column 'c'\n" in command("in.csv out.bin --one-hot a,b,c")


def test_fills_are_counted_only_in_the_rows_that_stay():
    saved("a,y\n1,p\n,q\nNA,\n3,q\n")
    output = command("in.csv out.bin --label y --fill 0 --missing drop")
    assert "filled 1 missing value of" in output


def test_a_text_without_a_header_is_named_by_its_position():
    rows = (f"{row % 7},{row % 2},this is sentence number {row} of a text with many words\n" for row in range(40))
    assert "--text 2" in command(f"{saved(''.join(rows))} out.bin --no-header --label 1 --auto")
