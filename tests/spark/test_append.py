"""An append that is stopped is noticed, and can be repeated with no row twice."""

import itertools
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import dl4j_dataset as dl
from dl4j_dataset._codec.releases import DEFAULT_RELEASE, release_named
from dl4j_dataset._io import locks
from tests.store.data import ids, numbered

pytest.importorskip("pyspark")
pytest.importorskip("s3fs")
from dl4j_dataset.spark._staging import Job
from tests.io.stopping import S3, Local, Memory, Trap, distinct, is_locked, states_during, visible
from tests.store.s3 import moto_server

pytestmark = pytest.mark.filterwarnings("ignore::dl4j_dataset.DataWarning")


@pytest.fixture(params=["local", "memory", pytest.param("s3", marks=pytest.mark.slow)])
def store(request, tmp_path, monkeypatch):
    if request.param == "s3":
        with moto_server(monkeypatch) as client:
            yield S3("s3://bucket/root", monkeypatch, client)
    elif request.param == "memory":
        yield Memory(f"memory://{os.urandom(4).hex()}", monkeypatch)
    else:
        yield Local(str(tmp_path / "root"), monkeypatch)


locally = pytest.mark.parametrize("store", ["local"], indirect=True)


def staged(store, start, stop, overwrite=False):
    """The commit of a job whose tasks are done."""
    job = Job(f"{store.root}/out", overwrite, "NCW")
    parts = [job.stage(numbered(stop - start, start).batches(2), release_named(DEFAULT_RELEASE))]
    return lambda: job.publish(parts)


def rows(store):
    return ids(dl.open(f"{store.root}/out")[:])


def killed_append(store):
    store.reset({})
    staged(store, 0, 2)()
    states = states_during(store, staged(store, 2, 8))
    store.reset(next(files for files in states if len(visible(files)) == 3))


@pytest.mark.parametrize("before", [0, 2])
def test_a_kill_at_every_step(store, before):
    store.reset({})
    staged(store, 0, before)()
    old = store.files()
    states = distinct(states_during(store, staged(store, before, 8)))
    new = store.files()
    assert rows(store) == list(range(8))
    for files in states:
        if not is_locked(files):
            assert visible(files) in (old, new)
            continue
        store.reset(files)
        for read in (dl.open, dl.check):
            with pytest.raises(dl.DataError, match="is unfinished.*repeat the append"):
                read(f"{store.root}/out")
        staged(store, before, 8)()
        assert visible(store.files()) == new and not is_locked(store.files())
    assert any(visible(files) not in (old, new) for files in states)


@pytest.mark.parametrize("store", ["local", "memory"], indirect=True)
def test_ctrl_c_at_every_step(store):
    def interrupt():
        raise KeyboardInterrupt

    for step in itertools.count():
        store.reset({})
        staged(store, 0, 2)()
        commit, trap = staged(store, 2, 8), Trap(step, interrupt)
        with store.watching(lambda: None, trap), suppress(KeyboardInterrupt):
            commit()
        assert rows(store) in ([0, 1], list(range(8)))
        if not trap.has_sprung:
            break
    assert step > 4


def test_the_next_append_says_what_it_took_out_and_leaves_nothing_hidden(store):
    killed_append(store)
    with pytest.warns(dl.DataWarning, match="took 2 batches out of"):
        staged(store, 2, 4)()
    assert (rows(store), sorted(store.files())) == ([0, 1, 2, 3], ["out/dataset-0.bin", "out/dataset-1.bin"])


@locally
def test_a_kill_while_the_next_append_takes_batches_out(store):
    killed_append(store)
    for files in distinct(states_during(store, staged(store, 2, 8))):
        store.reset(files)
        if is_locked(files) or rows(store) == [0, 1]:
            staged(store, 2, 8)()
        assert rows(store) == list(range(8))


@locally
def test_batches_that_came_in_another_way_are_not_taken_out(store):
    killed_append(store)
    numbered(2, 50).save(f"{store.root}/out/dataset-1.bin")
    files = store.files()
    with pytest.raises(dl.DataError, match=r"changed since.*delete .*\.lock"):
        staged(store, 2, 4)
    assert store.files() == files


@locally
def test_an_overwrite_mends_the_folder_too(store):
    killed_append(store)
    staged(store, 10, 12, overwrite=True)()
    assert rows(store) == [10, 11]


@locally
def test_nothing_is_appended_to_a_folder_that_was_half_replaced(store):
    store.reset({})
    staged(store, 0, 2)()
    with locks.holding(locks.path_of(f"{store.root}/out", is_folder=True), "") as lock:
        lock.write(locks.REPLACING)
    with pytest.raises(dl.DataError, match="cannot append.*mode overwrite"):
        staged(store, 2, 4)


@locally
def test_jobs_that_append_at_once_take_turns(store):
    store.reset({})
    together = threading.Barrier(4)

    def append(start):
        commit = staged(store, start, start + 10)
        together.wait(60)
        commit()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(append, range(0, 40, 10)))
    assert sorted(rows(store)) == list(range(40))
