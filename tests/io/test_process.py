"""The command as a process: its streams, its signals, and what is common to all subcommands."""

import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

import dl4j_dataset as dl
from dl4j_dataset._base.wording import is_command, option
from dl4j_dataset._cli import main, windows
from dl4j_dataset._cli.common import printable
from dl4j_dataset.errors import OptionError

COMMAND = [sys.executable, "-m", "dl4j_dataset"]
NAMES = ["猫", "a\u202eb", "https://host/?page=2"]
LINES = [
    "convert 猫.bin out.npz",
    "inspect 猫.bin",
    "check 虎.bin",
    "merge 猫.bin 犬.bin",
    "split 猫.bin 犬 --batch-size 2",
]
posix = pytest.mark.skipif(os.name != "posix", reason="sets up its fault with POSIX calls")


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.path.dirname(os.path.dirname(dl.__file__)), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    data = dl.DataSet.from_classes(np.arange(12.0).reshape(6, 2) * 1e4, [0, 1, 2] * 2)
    data.replace(label_names=NAMES).save("猫.bin")
    dl.DataSet(data.features, data.labels[:, [0, 0, 1]] * [1, 0, 1]).save("虎.bin")  # of which `check` warns


@posix
@pytest.mark.parametrize("line", [*LINES, "java --help"])
@pytest.mark.parametrize("closed", [">&-", "<&- >&- 2>&-"])
def test_closed_streams(line, closed):
    done = subprocess.run(["sh", "-c", f'"$@" {closed}', "sh", *COMMAND, *line.split()], capture_output=True)
    assert (done.returncode, b"Traceback" in done.stderr) == (0, False)


@pytest.mark.parametrize("line", LINES)
def test_an_encoding_that_lacks_a_letter(line):
    done = subprocess.run(
        [*COMMAND, *line.split()], capture_output=True, env={**os.environ, "PYTHONIOENCODING": "cp1252"}
    )
    said = done.stdout + done.stderr
    assert (done.returncode, b"Traceback" in said) == (0, False)
    assert any(letter in said for letter in (rb"\u732b", rb"\u72ac", rb"\u864e"))


@posix
def test_a_pipe_that_nobody_reads_ends_it_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        done = subprocess.run([*COMMAND, "check", "猫.bin"], stdout=pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="needs a device that is always full")
def test_a_full_disk_under_stdout_is_one_error():
    with open("/dev/full", "wb") as full:
        done = subprocess.run([*COMMAND, "inspect", "猫.bin"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)


@pytest.mark.parametrize("sign", "\x1b\r\x9b\u202e\u2066\u200b\u200f\u2028\ufeff\U000e0041\ud800")
def test_controls_are_spelled_out(sign):
    assert printable(f"猫 é\u00a0{sign}\n") == f"猫 é\u00a0{ascii(sign)[1:-1]}\n"


@pytest.mark.parametrize("words", [["inspect", "猫.bin"], ["convert", "猫.bin", "a.bin"], ["inspect", "a", "a\u202eb"]])
def test_no_command_prints_a_format_control(words):
    said = CliRunner().invoke(main, words, catch_exceptions=False).output
    assert ("\u202e" in said, r"a\u202eb" in said) == (False, True)


def test_json_keeps_the_users_text_exact():
    done = CliRunner().invoke(main, ["inspect", "猫.bin", "--json"], catch_exceptions=False)
    assert json.loads(done.stdout)["label_names"] == NAMES


@pytest.mark.parametrize("line", ["inspect a", "check a", "merge a b", "split a b", "java doctor"])
def test_options_that_conflict_are_bad_usage_and_are_named_as_flags(line, monkeypatch):
    def conflict(**_):
        raise OptionError(f"pass {option('missing', 'drop')}")

    name = line.split()[0]
    monkeypatch.setattr(main.get_command(None, name), "callback", conflict)
    done = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert (done.exit_code, done.stderr.splitlines()[-1], is_command()) == (2, "Error: pass --missing drop", False)
    assert f" {name} [OPTIONS]" in done.stderr


def test_the_process_is_left_as_it_was():
    before = signal.getsignal(signal.SIGTERM), sys.stdout, sys.stderr
    main(["merge", "猫.bin", "out", "--batch-size", "2"], standalone_mode=False)
    assert (signal.getsignal(signal.SIGTERM), sys.stdout, sys.stderr) == before


def paused(program):
    """A process that stops after it has written the first batch, until it gets a line."""
    pause = """
import signal, sys, dl4j_dataset as dl
from dl4j_dataset._cli import main
def pause(event, details):
    if event == "open" and ".partial" in str(details[0]) and str(details[0]).endswith("dataset-1.bin"):
        print("paused", flush=True)
        sys.stdin.readline()
sys.addaudithook(pause)
"""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    child = subprocess.Popen([sys.executable, "-c", pause + program], **pipes, text=True)
    assert child.stdout.readline() == "paused\n"
    return child


@posix
@pytest.mark.parametrize("command", ["convert", "merge", "split"])
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_cleans_up(command, name):
    dl.save_batches(dl.load("猫.bin"), "out")
    start = f"signal.signal(signal.{name}, signal.SIG_DFL)"  # the tests may run under nohup
    with paused(f"{start}; main('{command} 猫.bin out --batch-size 2 --force'.split())") as child:
        child.send_signal(getattr(signal, name))
        assert (child.wait(60), "Traceback" in child.stderr.read()) == (128 + getattr(signal, name), False)
    assert (sorted(os.listdir()), os.listdir("out")) == (["out", "猫.bin", "虎.bin"], ["dataset-0.bin"])


@posix
def test_a_signal_that_is_ignored_stays_so():
    with paused(
        "signal.signal(signal.SIGHUP, signal.SIG_IGN); main('split 猫.bin out --batch-size 2'.split())"
    ) as child:
        child.send_signal(signal.SIGHUP)
        child.communicate("\n")
    assert (child.returncode, len(os.listdir("out"))) == (0, 3)


@posix
def test_the_library_installs_no_handler():
    with paused("dl.convert('猫.bin', 'out', batch_size=2)") as child:
        child.terminate()
        assert child.wait(60) == -signal.SIGTERM


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("merge part-*.bin all.bin", "all.bin merge part-0.bin part-1.bin"),
        ("convert part-*.bin out --na ?", "--na ? convert out part-*.bin"),
        ("check *-1.bin --test *-0.bin", "--test check part-0.bin part-1.bin"),
        ("inspect x --na x*", "--na inspect x x*"),
        ("check $DATA/absent*", "check data/absent*"),
    ],
)
def test_on_windows_a_pattern_becomes_paths_only_where_paths_are_meant(tmp_path, monkeypatch, line, expected):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DATA", "data")
    for name in ("part-0.bin", "part-1.bin", "x"):
        (tmp_path / name).touch()
    assert sorted(windows.expanded(line.split())) == expected.split()
