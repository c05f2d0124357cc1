"""Wherever a run is stopped, its output is all old, all new, or refused by `open`, `--recipe` and `check`.

On S3 each step takes a second or so. So as a rule, a request is refused there only for two kinds, and at some steps.
EVERY_STEP=1 tries all, which takes many minutes.
"""

import errno
import itertools
import os
import signal
import subprocess
import sys
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pytest
from click.testing import CliRunner

import dl4j_dataset as dl
from dl4j_dataset._cli import main
from dl4j_dataset._io import atomic, remote_writes
from dl4j_dataset._writers.output import Files

pytest.importorskip("s3fs")
from tests.io.stopping import S3, Local, Memory, Trap, distinct, is_locked, states_during, visible
from tests.store.s3 import moto_server

pytestmark = pytest.mark.filterwarnings("ignore::dl4j_dataset.DataWarning")  # of what a stopped run has left

EVERY_STEP = bool(os.environ.get("EVERY_STEP"))


def table(is_new):
    return {"x": [101.0, 104.0, 109.0, 125.0] if is_new else [1.0, 3.0, 2.0, 7.0], "y": ["no", "yes"] * 2}


def arrays(is_new, **more):
    return dl.DataSet(np.array(table(is_new)["x"], "f4")[:, None], np.full((4, 1), float(is_new), "f4"), **more)


def converting(target, source=table, **options):
    def write(root, is_new):
        labelled = {"label": "y"} if source is table else {}
        dl.convert(source(is_new), f"{root}/{target}", normalize=True, force=True, **labelled, **options)

    return write


def reshaping(command, target, *flags):
    def write(root, is_new):
        source = f"input-{is_new}"
        if not os.path.exists(source):
            dl.convert(table(is_new), source, label="y", normalize=True, batch_size=4)
        words = [command, source, f"{root}/{target}", "--force", *flags]
        if CliRunner().invoke(main, words, catch_exceptions=False).exit_code:
            raise OSError("the command failed")

    return write


def with_other_companions(is_new):
    return arrays(is_new, **{"labels_mask" if is_new else "features_mask": np.ones((4, 1), "f4")})


def steps(is_new):
    return dl.DataSet(arrays(is_new).features.reshape(2, 1, 2), np.full((2, 1, 2), float(is_new), "f4"))


def with_fewer_parts(root, is_new):
    converting("d.bin", split=2, **({} if is_new else {"validation": 1}))(root, is_new)


def from_plain_to_split(root, is_new):
    converting("d", batch_size=2, **({"split": 2} if is_new else {}))(root, is_new)


class Kind(NamedTuple):
    write: object
    places: list  # that a user could name


KINDS = {
    "folder": Kind(converting("d", batch_size=2), ["d"]),
    "split folder": Kind(converting("d", batch_size=2, split=2), ["d", "d/train", "d/test"]),
    "folder to split folder": Kind(from_plain_to_split, ["d", "d/train"]),
    "folds": Kind(converting("d", batch_size=2, folds=2), ["d", "d/fold-0", "d/fold-1/test"]),
    "file": Kind(converting("d.bin"), ["d.bin"]),
    "split files": Kind(with_fewer_parts, ["d-train.bin", "d-validation.bin", "d-test.bin"]),
    "folds as files": Kind(converting("d.bin", folds=2), ["d-fold-0-train.bin", "d-fold-1-test.bin"]),
    "npy": Kind(converting("d.npy", with_other_companions), ["d.npy"]),
    "sequence-csv": Kind(converting("d", steps, to="sequence-csv"), ["d"]),
    "split to files": Kind(reshaping("split", "d.bin", "--train", "0.5"), ["d-train.bin", "d-test.bin"]),
    "split to folders": Kind(reshaping("split", "d", "--train", "0.5"), ["d", "d/train", "d/test"]),
    "merge to a file": Kind(reshaping("merge", "d.bin"), ["d.bin"]),
    "merge to a folder": Kind(reshaping("merge", "d", "--batch-size", "2"), ["d"]),
}


@pytest.fixture(scope="module")
def s3():
    with pytest.MonkeyPatch.context() as patch, moto_server(patch) as client:
        yield client


@pytest.fixture
def store(request, here, monkeypatch):
    if request.param == "s3":
        return S3(f"s3://bucket/{os.urandom(4).hex()}", monkeypatch, request.getfixturevalue("s3"))
    if request.param == "memory":
        return Memory(f"memory://{os.urandom(4).hex()}", monkeypatch)
    monkeypatch.setattr(os, "fsync", lambda _: None)  # which takes most of the time, and shows only after a power cut
    if request.param == "portable":
        monkeypatch.setattr(atomic, "_CAN_NAME_OPEN_FILES", False)
        monkeypatch.setattr(atomic, "_exchange_in_one_step", lambda *_: False)
    return Local(str(here / "root"), monkeypatch)


def in_stores(*names):
    stores = [pytest.param(name, marks=[pytest.mark.slow] if name == "s3" else []) for name in names]
    return pytest.mark.parametrize("store", stores, indirect=True)


def each_kind(everywhere, elsewhere):
    """Every kind in the stores `everywhere`, and those with steps of their own `elsewhere`."""
    pairs = [*itertools.product(everywhere, KINDS), *itertools.product(elsewhere, ("folder", "split files"))]
    cases = [
        pytest.param(store, KINDS[kind], id=f"{store}-{kind}", marks=[pytest.mark.slow] if store == "s3" else [])
        for store, kind in pairs
    ]
    return pytest.mark.parametrize(("store", "kind"), cases, indirect=["store"])


def versions(store, kind):
    """The files of the old output and of the new one, which are the same in every store. The old ones are put there."""
    found = []
    for is_new in (False, True):
        local = Local(os.path.abspath("version"), None)
        local.reset({})
        kind.write(local.root, is_new)
        found.append(local.files())
    old, new = found
    assert old != new and (old, new) == (visible(old), visible(new))
    store.reset(old)
    return old, new


def require_whole_or_refused(store, kind, files, old, new):
    """`files` are those in the store. Also a reader that knows nothing of locks must find no mixture."""
    shown = visible(files)
    assert shown.items() <= old.items() or shown.items() <= new.items()
    if any(name.endswith("-recipe.json") for name in shown) and not any("fold" in name for name in shown):
        assert shown in (old, new)
    if shown in (old, new) and not is_locked(files):
        return
    readers = [dl.open, dl.Recipe.load, dl.check]
    if not isinstance(store, S3):
        readers.append(lambda source: dl.convert(source, "copy.npz"))
    for place, read in itertools.product(kind.places, readers):
        with pytest.raises((dl.DataError, FileNotFoundError)) as caught:
            read(f"{store.root}/{place}")
        assert not shown or "is unfinished" in str(caught.value)


@each_kind(["local", "s3"], ["portable"])
def test_a_kill_at_every_step(store, kind):
    old, new = versions(store, kind)
    for start in ({}, old) if isinstance(store, Local) else (old,):
        store.reset(start)
        states = distinct(states_during(store, lambda: kind.write(store.root, True)))
        assert states[-1] == new
        for index, files in enumerate(states):
            store.reset(files)
            require_whole_or_refused(store, kind, files, start, new)
            if isinstance(store, Local) or EVERY_STEP or (index == len(states) // 2 and kind is KINDS["sequence-csv"]):
                kind.write(store.root, True)
                after = store.files()
                assert new.items() <= visible(after).items() and not is_locked(after)


def refuse():
    raise PermissionError(errno.EACCES, "Access is denied")


def interrupt():
    raise KeyboardInterrupt


@each_kind(["local"], ["portable", "memory"])
@pytest.mark.parametrize("fault", ["Ctrl-C", "one failure", "failures from then on"])
def test_a_fault_at_every_step(store, kind, fault):
    old, new = versions(store, kind)
    for step in itertools.count():
        store.reset(old)
        trap = Trap(step, interrupt if fault == "Ctrl-C" else refuse, stays=fault == "failures from then on")
        has_succeeded = False
        with store.watching(*([lambda: None] if fault == "Ctrl-C" else []), trap), suppress(OSError, KeyboardInterrupt):
            kind.write(store.root, True)
            has_succeeded = True
        files = store.files()
        require_whole_or_refused(store, kind, files, old, new)
        if has_succeeded:
            assert visible(files) == new
        if fault != "failures from then on":
            assert visible(files) in (old, new)
        if fault == "Ctrl-C":
            assert not is_locked(files) and not any(".old" in name for name in files)
        if not trap.has_sprung:
            break
    assert step > 2 and files == new


@each_kind(["s3"] if EVERY_STEP else [], [] if EVERY_STEP else ["s3"])
def test_a_refusal_by_s3(store, kind, request):
    old, new = versions(store, kind)
    requests = []
    with store.watching(lambda: requests.append(1)):
        kind.write(store.root, True)
    stride = 1 if EVERY_STEP else 1 + len(requests) // 2
    for step in range(zlib.crc32(request.node.name.encode()) % stride, len(requests), stride):
        store.reset(old)
        with store.watching(Trap(step, refuse)), suppress(OSError):
            kind.write(store.root, True)
        files = store.files()
        assert visible(files) in (old, new)
        require_whole_or_refused(store, kind, files, old, new)


@pytest.mark.skipif(os.name != "posix", reason="sends SIGKILL")
def test_a_real_kill_between_the_parts(here):
    script = """if True:
        import os, signal, numpy, dl4j_dataset as dl
        link = os.link
        def deadly(source, target, **named):
            if target == "d-train.bin":
                os.kill(os.getpid(), signal.SIGKILL)
            link(source, target, **named)
        os.link = deadly
        dl.convert(dl.DataSet(numpy.ones((4, 1), "f4")), "d.bin", split=2, force=True)
    """
    dl.convert(arrays(False), "d.bin", split=2)
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert list(here.glob("d*")) == [here / "d-test.bin"]
    for read, place in itertools.product((dl.open, dl.check, dl.inspect), ("d-test.bin", ".")):
        with pytest.raises(dl.DataError, match="is unfinished.*force=True"):
            read(place)
    assert sorted(len(dl.load(path)) for path in here.glob(".*.old")) == [2, 2]
    dl.convert(arrays(True), "d.bin", split=2, force=True)
    assert dl.open(["d-train.bin", "d-test.bin"])[:] == arrays(True)


@pytest.mark.parametrize(
    ("target", "options"), [("d", {"batch_size": 2}), ("d.bin", {}), ("d.bin", {"split": 2}), ("d.npy", {})]
)
@in_stores("local", "s3")
def test_the_loser_of_two_writers_changes_nothing(store, target, options, monkeypatch):
    store.reset({})
    finish, winners = Files.finish, []

    def overtaken(files):
        monkeypatch.setattr(Files, "finish", finish)
        dl.convert(table(False), f"{store.root}/{target}", label="y", normalize=True, **options)
        winners.append(visible(store.files()))
        finish(files)

    monkeypatch.setattr(Files, "finish", overtaken)
    with pytest.raises(FileExistsError, match="force=True"):
        dl.convert(table(True), f"{store.root}/{target}", label="y", normalize=True, **options)
    assert [store.files()] == winners and "d-recipe.json" in winners[0]


@in_stores("local", "memory")
def test_a_namesake_that_finishes_first_keeps_its_recipe(store, monkeypatch):
    store.reset({})
    finish = Files.finish

    def overtaken(files):
        monkeypatch.setattr(Files, "finish", finish)
        converting("d.npz")(store.root, False)
        finish(files)

    monkeypatch.setattr(Files, "finish", overtaken)
    with pytest.raises(FileExistsError, match="another run has saved"):
        converting("d.bin")(store.root, True)
    assert sorted(store.files()) == ["d-normalizer.bin", "d-recipe.json", "d.npz"]
    assert dl.Recipe.load(f"{store.root}/d.npz")


@pytest.mark.parametrize("kind", ["folder", "file", "split files"])
@in_stores("local")
def test_of_many_forced_writers_one_has_the_last_word(store, kind):
    kind = KINDS[kind]
    old, new = versions(store, kind)
    together = threading.Barrier(4)

    def write(is_new):
        together.wait(60)
        kind.write(store.root, is_new)

    for _ in range(5):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(write, [True, False] * 2))
        assert store.files() in (old, new)


@pytest.mark.parametrize("kind", ["folder", "split files"])
@in_stores("memory")
def test_forced_writers_that_meet_at_a_url_leave_no_mixture_to_read(store, kind, monkeypatch):
    kind, move = KINDS[kind], remote_writes._move
    old, _ = versions(store, kind)
    monkeypatch.setattr(remote_writes, "map_requests", lambda request, items: list(map(request, items)))
    for step in itertools.count():
        store.reset(old)
        trap = Trap(step, lambda: kind.write(store.root, False))
        monkeypatch.setattr(remote_writes, "_move", lambda *paths, trap=trap: (trap(), move(*paths)))
        with suppress(OSError):
            kind.write(store.root, True)
        if not trap.has_sprung:
            break
        with pytest.raises(dl.DataError, match="is unfinished"):
            dl.open(f"{store.root}/{kind.places[0]}")
    assert step > 4


def test_more_folds_than_examples_are_refused_before_anything_is_made_for_them(here):
    for target, options in (("d", {"batch_size": 2}), ("d.bin", {})):
        with pytest.raises(dl.DataError, match="fold"):
            dl.convert(table(False), target, label="y", normalize=True, folds=10**15, **options)
    assert os.listdir() == []


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="counts the open files")
def test_many_folds_to_files_need_few_handles(here):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(map(int, os.listdir("/proc/self/fd"))) + 40, limits[1]))
    try:
        dl.convert(dl.DataSet(np.arange(60, dtype="f4")[:, None]), "d.bin", folds=60, normalize=True)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert len(list(here.glob("d-fold-*-test.bin"))) == len(list(here.glob("*-normalizer.bin"))) == 60
