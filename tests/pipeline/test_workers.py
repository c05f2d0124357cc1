import functools
import gc
import mmap
import multiprocessing
import os
import pickle
import random
import signal
import subprocess
import sys
import threading
import time
import types
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

import dl4j_dataset.pipeline as ds
from dl4j_dataset.pipeline._workers import channel
from tests.pipeline.mindspore_cases import (
    Indexed,
    drain,
    epochs,
    fail_at_three,
    listed,
    reader,
    rows,
    seq,
    slow_when_even,
    stream,
)

posix = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
windows = pytest.mark.skipif(os.name != "nt", reason="only Windows commits shared memory when it is made")
PROCESSES = {"num_parallel_workers": 2, "python_multiprocessing": True}


def in_workers(row, count=8, **options):
    return listed(ds, Indexed(count, row), **{**PROCESSES, **options})


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def held():
    """Child processes, threads of ours, mappings of shared memory, and open pipes and shared memory."""
    found = {child.pid for child in psutil.Process().children()}
    found |= {thread for thread in threading.enumerate() if thread.name.startswith("dl4j-dataset-")}
    if sys.platform == "linux":
        found |= {line for line in Path("/proc/self/maps").read_text().splitlines() if "memfd:dl4j" in line}
        for descriptor in os.listdir("/proc/self/fd"):
            with suppress(OSError):
                target = os.readlink(f"/proc/self/fd/{descriptor}")
                if target.startswith(("pipe:", "/memfd:dl4j")) or target.endswith("(deleted)"):
                    found.add((descriptor, target))
    return found


@pytest.fixture(autouse=True)
def nothing_is_left():
    """What earlier tests left may go at any moment, so only what is new counts."""
    before = held()
    yield lambda: eventually(lambda: held() <= before)
    gc.collect()
    eventually(lambda: held() <= before)


def test_lambdas_and_closures_run_in_processes_that_last_across_epochs(start_method):
    offset = 10
    data = listed(ds, Indexed(6, lambda i: (i + offset, os.getpid())), "ab", **PROCESSES)
    first, second = np.array(epochs(data.map(lambda a: (a * offset, os.getpid()), "a", ["a", "c"], **PROCESSES)))
    assert first[:, 0].tolist() == [100, 110, 120, 130, 140, 150]
    assert len({os.getpid(), *first[:, 1:].flat}) == 5
    assert np.array_equal(first, second)


@pytest.mark.parametrize("step", ["source", "map", "filter", "batch"])
def test_threads_work_at_the_same_time(step):
    barrier = threading.Barrier(2, timeout=60)

    def meet(value, *_):
        barrier.wait()
        return value

    data = {
        "source": lambda: in_workers(meet, 4, python_multiprocessing=False),
        "map": lambda: stream(ds, 4).map(meet, num_parallel_workers=2),
        "filter": lambda: seq(ds, 4).filter(lambda a: meet(True), num_parallel_workers=2),
        "batch": lambda: seq(ds, 4).batch(1, num_parallel_workers=2, per_batch_map=meet),
    }[step]()
    assert np.ravel(rows(data)).tolist() == [0, 1, 2, 3]


def test_per_batch_map_in_processes():
    data = seq(ds, 5).batch(2, per_batch_map=lambda a, info: np.array([sum(a), os.getpid()]), **PROCESSES)
    sums, processes = zip(*rows(data), strict=True)
    assert sums == (1, 5, 4)
    assert os.getpid() not in processes


@pytest.mark.parametrize("size", [1, 3, 32])
def test_order_is_kept(size):
    data = in_workers(slow_when_even, 20, num_parallel_workers=3).map(slow_when_even, num_parallel_workers=4)
    assert np.concatenate(rows(data.batch(size))).tolist() == list(range(20))


def test_workers_run_ahead_within_a_bound(tmp_path):
    iterator = reader(in_workers(lambda i: (tmp_path / str(i)).touch() or i, 1000).batch(10))
    next(iterator)
    eventually(lambda: len(os.listdir(tmp_path)) == 40)  # while the consumer asks for nothing
    time.sleep(0.2)
    assert len(os.listdir(tmp_path)) == 40


def megabytes(count):
    return lambda i: np.full((count << 10, 1 << 10), i, np.uint8)


def assert_arrives(data, count):
    found = [a for (a,) in reader(data)]  # all at once: none may be a view of memory that is used again
    assert [(a.size >> 20, a.min(), a.max(), a.flags.writeable) for a in found] == [
        (count, i, i, True) for i in range(10)
    ]


@pytest.fixture
def piped(monkeypatch):
    """The sizes of the messages that come through pipes."""
    sizes, receive = [], channel.Pipe.receive
    monkeypatch.setattr(channel.Pipe, "receive", lambda pipe: sizes.append(len(message := receive(pipe))) or message)
    return sizes


@pytest.mark.parametrize(("limit", "shared"), [(6, True), (-1, True), (1, False), (0, False)])
@pytest.mark.slow
def test_rows_within_max_rowsize_take_shared_memory_and_others_arrive_too(piped, limit, shared):
    assert_arrives(in_workers(megabytes(2), 10, max_rowsize=limit), 2)
    assert (max(piped) < 2000) == shared


@pytest.mark.slow
def test_shared_memory_where_there_is_no_memfd(piped, monkeypatch, start_method):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    assert_arrives(listed(ds, Indexed(10, megabytes(1))).map(lambda a: a, **PROCESSES), 1)
    assert max(piped) < 2000


@posix
def test_rows_arrive_without_any_shared_memory(piped, monkeypatch):
    def no_room(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "ftruncate", no_room)
    assert_arrives(in_workers(megabytes(1), 10).map(lambda a: a, **PROCESSES), 1)
    assert max(piped) > 1 << 20


@pytest.mark.skipif(not hasattr(os, "memfd_create"), reason="this Python has no memfd")
def test_dev_shm_is_not_used():
    before = {part.path for part in psutil.Process().memory_maps() if "/dev/shm" in part.path}  # of other libraries
    iterator = reader(in_workers(megabytes(1)))
    next(iterator)
    paths = {part.path for part in psutil.Process().memory_maps()} - before
    assert [path.split()[0] for path in paths if "memfd:dl4j" in path or "/dev/shm" in path] == ["/memfd:dl4j-dataset"]


@pytest.mark.slow
def test_rows_that_grow_and_shrink_arrive(start_method):
    def row(i):
        return np.arange(100 + 7919 * (i * i % 31), dtype=np.int32)

    data = in_workers(row, 40).map(lambda a: np.tile(a, 2), **PROCESSES)
    assert [np.array_equal(a, np.tile(row(i), 2)) for i, (a,) in enumerate(reader(data))] == [True] * 40


@windows
def test_windows_commits_little_more_than_the_rows_under_way(monkeypatch):
    sizes, real = [], mmap.mmap
    monkeypatch.setattr(mmap, "mmap", lambda file, size, **name: sizes.append(size) or real(file, size, **name))
    assert_arrives(in_workers(megabytes(1), 10, max_rowsize=-1), 1)
    assert 8 << 20 < sum(sizes) < 16 << 20  # four tasks for each of two workers


@windows
def test_memory_that_went_with_its_sender_is_not_read_as_zeros():
    sender = channel.Slots.create(1, 1 << 20)
    receiver, message = pickle.loads(pickle.dumps(sender)), sender.pack(0, np.ones(1000))
    sender.close()
    with pytest.raises(EOFError):
        receiver.unpack(message)


def test_every_kind_of_value_comes_back():
    def row(i):
        return "é" * 300 * int(i), {"x": np.ones(200 * i), "y": [i]}, np.arange(600).reshape(2, -1).T, np.zeros((0, 2))

    data = listed(ds, Indexed(3, row), "abcd", **PROCESSES)
    assert rows(data) == rows(listed(ds, Indexed(3, row), "abcd"))


def draw(*_):
    return np.random.rand() + random.random()


def draw_late(i):
    return draw() if i % 7 == 5 else float(i)


@pytest.mark.slow
def test_one_seed_gives_one_output_whatever_the_workers(start_method):
    def output(count, processes, size):
        ds.config.set_seed(11)
        options = {"num_parallel_workers": count, "python_multiprocessing": processes}
        data = ds.GeneratorDataset(Indexed(24, draw), "a", **options).map(lambda a: a + draw(), **options)
        data = data.filter(lambda a: random.random() < 0.8, num_parallel_workers=count).shuffle(5).batch(size)
        return [np.concatenate(epoch).tolist() for epoch in epochs(data)]

    first, second = expected = output(1, False, 4)
    assert len({*first, *second}) > 24
    for options in [(2, True, 4)] if start_method == "spawn" else [(2, True, 4), (3, True, 5), (4, False, 1)]:
        assert output(*options) == expected


def test_code_that_draws_for_few_rows_is_seeded_too():
    def output(count, size):
        ds.config.set_seed(1)
        return np.concatenate(rows(in_workers(draw_late, 30, num_parallel_workers=count).batch(size))).tolist()

    assert output(1, 1) == output(1, 8) == output(3, 8)


@pytest.mark.parametrize("seed", [None, 1])
@pytest.mark.parametrize("processes", [True, False])
@pytest.mark.slow
def test_workers_never_share_the_global_numbers(seed, processes):
    if seed:
        ds.config.set_seed(seed)
    data = listed(
        ds,
        Indexed(10, lambda i: (np.random.rand(), random.random())),
        "ab",
        num_parallel_workers=2,
        python_multiprocessing=processes,
    ).map(lambda a: (a, np.random.rand()), "a", ["a", "c"], **PROCESSES)
    assert (
        len(
            {
                value
                for _ in range(2)
                for epoch in (reader(data.repeat(2)),)
                for row in epoch
                for value in map(float, row)
            }
        )
        == 120
    )


GLOBAL_GENERATOR = np.random.default_rng(0)


def from_a_global():
    return GLOBAL_GENERATOR.random()


@pytest.mark.slow
def test_workers_never_share_the_numbers_of_the_users_own_generators(start_method):
    closed_over, bound = random.Random(0), np.random.default_rng(1).random
    steps = [types.SimpleNamespace(inner={"generator": np.random.RandomState(0)})]

    class Source(Indexed):
        of_the_class = np.random.default_rng(2)

        def __getitem__(self, index):
            nested = self.steps[0].inner["generator"].rand()
            return nested, self.of_the_class.random(), closed_over.random(), bound(), from_a_global(), self.row()

    items = Source(4, functools.partial(random.Random.random, random.Random(3)))
    items.steps = steps
    assert len({float(value) for row in reader(listed(ds, items, "abcdef", **PROCESSES)) for value in row}) == 24


def test_workers_use_torch_after_the_parent_has():
    torch = pytest.importorskip("torch")
    torch.ones(1 << 20).sum()  # starts its threads
    assert len(set(rows(in_workers(lambda i: float(torch.rand(1 << 20).sum()), 4)))) == 4


def test_a_failure_names_the_row_and_brings_the_traceback(start_method, nothing_is_left):
    iterator = reader(in_workers(fail_at_three))
    with pytest.raises(RuntimeError, match="row 3 of the source: KeyError") as caught:
        drain(iterator)
    assert isinstance(caught.value.__cause__, KeyError)
    assert "in fail_at_three" in str(caught.value.__cause__.__cause__)
    nothing_is_left()


@pytest.mark.parametrize("row", [fail_at_three, lambda i: draw() + fail_at_three(i)])
def test_a_failure_in_seeded_threads(row):
    ds.config.set_seed(1)
    with pytest.raises(RuntimeError, match="row 3 of the source: KeyError"):
        rows(in_workers(row, python_multiprocessing=False))


def test_an_exception_that_does_not_pickle():
    def fail(i):
        raise ValueError("bad", threading.Lock())

    with pytest.raises(RuntimeError, match="row 0 .*bad") as caught:
        rows(in_workers(fail))
    assert "in fail" in str(caught.value.__cause__)


def test_a_failure_below_workers_comes_after_the_rows_before_it():
    iterator = reader(listed(ds, Indexed(9, fail_at_three)).map(abs, **PROCESSES))
    assert [int(next(iterator)[0]) for _ in range(3)] == [0, 1, 2]
    with pytest.raises(RuntimeError, match="row 3"):
        next(iterator)


def test_what_cannot_be_spawned_is_explained():
    class Unloadable(Indexed):
        def __reduce__(self):
            return int, ("not a number",)

    ds.config.set_multiprocessing_start_method("spawn")
    lock = threading.Lock()
    with pytest.raises(RuntimeError, match="python_multiprocessing=False"):
        rows(in_workers(lambda i: lock.locked()))
    with pytest.raises(RuntimeError, match="could not load its work.*not a number"):
        rows(listed(ds, Unloadable(4), **PROCESSES))


@pytest.mark.parametrize(
    ("die", "message"),
    [
        pytest.param(lambda: os.kill(os.getpid(), signal.SIGKILL), "killed by signal 9", marks=posix),
        (lambda: os._exit(0), "exited with status 0"),
        (lambda: sys.exit(3), "exited with status 3"),
    ],
)
@pytest.mark.slow
def test_a_dead_worker_is_reported_while_another_is_busy(die, message, start_method, nothing_is_left):
    with pytest.raises(RuntimeError, match=message):
        rows(in_workers(lambda i: die() if i else time.sleep(3600)))
    nothing_is_left()


@pytest.mark.parametrize("processes", [True, False])
def test_nothing_is_left_after_a_break_the_last_epoch_or_close(processes, nothing_is_left):
    data = in_workers(int, 50, python_multiprocessing=processes).map(abs, **PROCESSES)
    gc.disable()  # it must not take the collector
    try:
        for _ in data:
            break
        nothing_is_left()
        iterator = reader(data)
        next(iterator)
        iterator.close()
        nothing_is_left()
        assert drain(iterator) == list(range(1, 50))
        nothing_is_left()
    finally:
        gc.enable()


def test_a_take_over_workers_starts_afresh_each_epoch():
    assert epochs(in_workers(int, 50).filter(bool).take(2), 3) == [[1, 2]] * 3


SCRIPT = """
import os, sys, time
import dl4j_dataset.pipeline as ds

class Source:
    def __len__(self):
        return 100
    def __getitem__(self, index):
        time.sleep(3600 * (index > 1))
        return os.getpid()

os.cpu_count = lambda: 2
ds.config.set_multiprocessing_start_method(sys.argv[1])
rows = iter(ds.GeneratorDataset(Source(), "pid", shuffle=False, num_parallel_workers=2))
print(next(rows)[0], next(rows)[0], flush=True)
if sys.argv[2] != "exit":
    next(rows)
"""


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@posix
@pytest.mark.parametrize("end", ["exit", "Ctrl-C", "kill"])
@pytest.mark.slow
def test_no_worker_outlives_a_script_without_a_main_guard(tmp_path, start_method, end):
    handler = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"  # a background job has none
    (tmp_path / "script.py").write_text(handler + SCRIPT)
    command = [sys.executable, tmp_path / "script.py", start_method, end]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True) as script:
        pids = list(map(int, script.stdout.readline().split()))
        if end == "Ctrl-C":
            os.killpg(script.pid, signal.SIGINT)  # as a terminal does, to the workers too
        elif end == "kill":
            script.kill()
        errors = script.communicate(timeout=60)[1].decode()
    assert len(set(pids)) == 2
    eventually(lambda: all(is_gone(process) for process in psutil.process_iter() if process.pid in pids))
    assert errors.count("Traceback") == errors.count("KeyboardInterrupt") == (end == "Ctrl-C")


def test_what_a_worker_prints_is_seen_and_does_no_harm(capfd, start_method):
    assert rows(in_workers(lambda i: os.write(1, b"hello\n"), 2)) == [6, 6]
    assert "".join(capfd.readouterr()) == "hello\n" * 2


def test_spawn_is_used_where_fork_is_missing(monkeypatch):
    monkeypatch.delattr(os, "fork", raising=False)
    ds.config.set_multiprocessing_start_method("fork")
    assert ds.config.get_multiprocessing_start_method() == "spawn"
    assert rows(in_workers(int, 2)) == [0, 1]
    with pytest.raises(ValueError):
        ds.config.set_multiprocessing_start_method("forkserver")


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_daemon_process_can_have_workers():
    context = multiprocessing.get_context("fork")
    process = context.Process(target=lambda: sys.exit(rows(in_workers(int, 2)) != [0, 1]), daemon=True)
    process.start()
    process.join()
    assert process.exitcode == 0
    process.close()


def test_a_spawned_function_may_hold_a_dataset_that_was_looped_over():
    ds.config.set_multiprocessing_start_method("spawn")
    table = listed(ds, [10, 20])
    assert len(list(table)) == 2
    assert rows(in_workers(lambda i: table[i], 2)) == [10, 20]
