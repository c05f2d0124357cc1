import os
import shlex

import pytest
from click.testing import CliRunner

import dl4j_dataset as dl
from dl4j_dataset._cli import main
from tests.store.data import ids, in_folder, multi, numbered, ragged

DATA = numbered(60, metadata=range(60))


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    DATA.save("all.bin")
    dl.save_batches(DATA, "batches", 25)
    return tmp_path


def run(line, status=0):
    done = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.output


def test_merge_joins_files_and_folders_in_the_order_given(here):
    assert run("merge batches/dataset-2.bin batches out.bin --release 0.9.1") == "Wrote 70 examples to out.bin\n"
    assert (here / "out.bin").read_bytes() == dl.DataSet.merge([DATA[50:], DATA]).to_bytes("0.9.1")


@pytest.mark.parametrize("command", ["merge", "split"])
def test_even_batches(here, command):
    assert run(f"{command} batches out --batch-size 16") == "Wrote 60 examples to out in 4 batches\n"
    assert in_folder(here / "out") == DATA.batches(16)
    assert "--force" in run(f"{command} all.bin out --batch-size 30", 1)
    run(f"{command} out out --batch-size 30 --force")
    assert in_folder(here / "out") == DATA.batches(30)


@pytest.mark.parametrize(
    "words", ["merge batches {}.bin", "merge all.bin {} --batch-size 7", "split all.bin {} --batch-size 7"]
)
def test_shuffling_repeats_by_seed(here, words):
    found = []
    for name, seed in ("a1", "b1", "c2"):
        run(f"{words.format(name)} --shuffle --seed {seed}")
        found.append(dl.open(next(here.glob(f"{name}.bin"), name))[:])
    assert found[0] == found[1] == DATA[ids(found[0])] != found[2]
    assert ids(found[0]) != sorted(ids(found[0])) == list(range(60))


@pytest.mark.parametrize("layout", ["NCW", "NWC"])
def test_sequences_are_padded(layout):
    dl.save_batches(ragged(layout), "steps")
    run(f"merge steps out.bin --layout {layout}")
    assert dl.load("out.bin") == dl.DataSet.merge(ragged(layout), layout=layout)
    run(f"split steps out --layout {layout} --shuffle --batch-size 9")
    assert dl.open("out")[:] == dl.load("out.bin")[ids(dl.open("out"))]
    wrong = run(f"merge steps wrong.bin --layout {'NWC' if layout == 'NCW' else 'NCW'}", 1)
    assert "dataset-1.bin has shape" in wrong


def test_split_into_files_and_into_folders(here):
    assert "Wrote 45 examples to out-train.bin\nWrote 15 examples to out-test.bin" in run(
        "split batches out.bin --train .75"
    )
    assert (dl.load("out-train.bin"), dl.load("out-test.bin")) == (DATA[:45], DATA[45:])
    run("split batches out --train 40")
    assert (in_folder(here / "out/train"), in_folder(here / "out/test")) == (DATA[:40].batches(25), [DATA[40:]])


def test_three_stratified_parts_and_no_stale_one_after_force(here):
    run("split all.bin out --train 0.5 --validation 0.2 --stratify --shuffle --seed 0 --batch-size 8")
    parts = [dl.open(f"out/{name}")[:] for name in ("train", "validation", "test")]
    assert [part.label_counts() for part in parts] == [dict.fromkeys(range(3), count) for count in (10, 4, 6)]
    assert ids(parts[0]) != sorted(ids(parts[0]))
    assert sorted(ids(parts)) == list(range(60))
    run("split all.bin out --train 0.5 --batch-size 8 --force")
    assert sorted(os.listdir("out")) == ["recipe.json", "test", "train"]


def test_multidatasets():
    multi(10).save("multi.bin")
    run("split multi.bin out --train 6 --batch-size 4")
    run("merge out/train out/test again.bin")
    assert dl.load("again.bin") == multi(10)


def test_an_output_that_exists_stops_every_part(here):
    (here / "out-test.bin").write_text("mine")
    assert "out-test.bin exists" in run("split all.bin out.bin --train 0.5", 1)
    assert "all.bin exists" in run("merge batches all.bin", 1)
    assert sorted(os.listdir()) == ["all.bin", "batches", "out-test.bin"]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("merge all.bin", 2, "Missing argument"),
        ("merge all.bin batches", 2, "pass --batch-size"),
        ("merge all.bin out.bin --batch-size 8", 2, "writes a folder"),
        ("merge all.bin out.bin --seed 1", 2, "without --shuffle"),
        ("merge all.bin out --batch-size 0", 2, "--batch-size"),
        ("merge batches batches/all.bin", 2, "DL4J would take it for a batch"),
        ("merge batches/dataset-0.bin batches --batch-size 2 --force", 2, "would replace the input"),
        ("merge absent.bin out.bin", 1, "absent.bin: "),
        ("merge all.bin absent/out.bin", 1, "absent/out.bin: "),
        ("merge all.bin wide.bin out.bin", 1, "wide.bin has shape"),
        ("merge all.bin cut.bin out.bin", 1, "cut short"),
        ("merge all.bin multi.bin out.bin", 1, "separate folders"),
        ("merge empty.bin out.bin", 1, "empty.bin: no examples"),
        ("split empty.bin out --batch-size 2", 1, "empty.bin: no examples"),
        ("split all.bin out", 2, "say how to split"),
        ("split all.bin out.bin --train 0.5 --batch-size 8", 2, "writes a folder"),
        ("split all.bin out --train 0.5", 2, "end OUT with .bin"),
        ("split all.bin out --stratify --batch-size 2", 2, "need --train"),
        ("split all.bin out.bin --train 80%", 2, "such as 0.8"),
        ("split all.bin out.bin --train 60", 1, "each side of a split needs at least one"),
        ("split all.bin out.bin --train 0.7 --validation 0.3", 1, "leave none"),
        ("split bare.bin out.bin --train 1 --stratify", 1, "no labels"),
    ],
)
def test_mistakes_are_explained_and_write_nothing(here, line, status, message):
    numbered(2, width=9).save("wide.bin")
    dl.DataSet(DATA.features).save("bare.bin")
    numbered(0).save("empty.bin")
    multi(2).save("multi.bin")
    (here / "cut.bin").write_bytes(DATA.to_bytes()[:300])
    before = sorted(here.rglob("*"))
    assert message in run(line, status)
    assert sorted(here.rglob("*")) == before


@pytest.mark.parametrize("command", ["merge", "split"])
def test_help_has_an_example(command):
    assert f"\n    dl4j-dataset {command} " in run(f"{command} --help")
