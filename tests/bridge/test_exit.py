"""A process that holds a JVM, a prefetch thread and workers ends cleanly, however it ends."""

import os
import signal
import subprocess
import textwrap
import threading

import psutil
import pytest

from tests.bridge.children import RELEASES, environment, jars_of, run, script

pytestmark = pytest.mark.java
posix_only = pytest.mark.skipif(os.name != "posix", reason="uses fork, or signals to a process group")

SETUP = """
import itertools
from tests.bridge.live.jvm import examples, network
data, model = examples(), network()

def from_workers():
    rows = dl.GeneratorDataset(list(zip(data.features, data.labels)), ["x", "y"], num_parallel_workers=2)
    return rows.repeat().to_datasets(10)

def announced(batches):
    for number, batch in enumerate(batches):
        if number == 20:
            print("training", flush=True)
        yield batch

def stuck():
    yield data
    print("training", flush=True)
    while True:
        time.sleep(1000)
"""


def with_setup(text):
    return script(SETUP + textwrap.dedent(text))


def complaints(text):
    return [line for line in text.splitlines() if not line.startswith("SLF4J")]


@pytest.mark.parametrize("release", RELEASES)
def test_unfinished_iterators_do_not_hold_up_the_exit(release):
    program = """
        def slow():  # wakes again and again while the process ends
            while True:
                yield data
                time.sleep(0.01)

        waiting = [bridge.as_iterator(source) for source in (itertools.repeat(data), from_workers(), stuck())]
        busy = bridge.as_iterator(slow(), prefetch=10_000)
        sys.exit(3)
    """
    # The workers share the pipes, so this returns only when they have gone too.
    assert complaints(run(with_setup(program), status=3, DL4J_DATASET_CLASSPATH=jars_of(release)).stderr) == []


def test_a_source_that_outlasts_the_jvm_ends_quietly():
    program = """
        import threading
        is_over = threading.Event()

        def slow():
            yield dl.DataSet([[1.0]])
            is_waiting.set()
            is_over.wait()
            yield dl.DataSet([[2.0]])

        is_waiting = threading.Event()
        iterator = bridge.as_iterator(slow())
        is_waiting.wait()
        (reader,) = [thread for thread in threading.enumerate() if "prefetch" in thread.name]
    """
    command = script(program)
    # Registered before JPype's handler, so it runs after the JVM has shut down.
    command[-1] = "import atexit; atexit.register(lambda: (is_over.set(), reader.join()))\n" + command[-1]
    assert complaints(run(command, DL4J_DATASET_CLASSPATH=jars_of()).stderr) == []


@pytest.mark.trains
def test_an_uncaught_error_in_a_worker_ends_the_process_with_its_traceback():
    program = """
        class Rows:
            def __len__(self):
                return 100

            def __getitem__(self, index):
                return np.full(4, 1 / (int(index) - 70)), np.float32([1, 0])

        rows = dl.GeneratorDataset(Rows(), ["x", "y"], shuffle=False, num_parallel_workers=2)
        model.fit(bridge.as_iterator(rows.to_datasets(10, sequences=False)))
    """
    said = run(with_setup(program), status=1, DL4J_DATASET_CLASSPATH=jars_of()).stderr
    assert "in __getitem__" in said and "ZeroDivisionError" in said


@posix_only
@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.trains
def test_ctrl_c_stops_fit_and_leaves_the_jvm_usable(release):
    program = """
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
    """
    program = (
        textwrap.dedent(program)
        + SETUP
        + textwrap.dedent("""
        for prefetch in 0, 2:
            for source in announced(itertools.repeat(data)), stuck():
                try:
                    model.fit(bridge.as_iterator(source, prefetch=prefetch))
                except KeyboardInterrupt:
                    print("interrupted", model.evaluate(bridge.as_iterator(data)).getNumRowCounter(), flush=True)
        try:
            model.fit(bridge.as_iterator(announced(from_workers())))
        finally:
            print("finally", bridge.from_java(model.params()).size, flush=True)
    """)
    )
    with subprocess.Popen(
        script(program),
        env=environment(DL4J_DATASET_CLASSPATH=jars_of(release)),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as child:
        watchdog = threading.Timer(500, os.killpg, (child.pid, signal.SIGKILL))  # so that a hang fails the test
        watchdog.start()
        try:
            for answer in ["interrupted 100\n"] * 4 + ["finally 10\n"]:
                assert child.stdout.readline() == "training\n"
                workers = psutil.Process(child.pid).children()
                os.killpg(child.pid, signal.SIGINT)  # as a terminal does
                assert child.stdout.readline() == answer
            _, said = child.communicate(timeout=120)
        finally:
            watchdog.cancel()
            child.kill()
    assert child.returncode == -signal.SIGINT and said.endswith("KeyboardInterrupt\n"), said
    assert len(workers) == 2


@posix_only
@pytest.mark.trains
def test_a_forked_child_is_refused_and_still_exits():
    program = """
        waiting = bridge.as_iterator(iter(data.batches(10)))
        if (child := os.fork()) == 0:
            print(refusal(bridge.to_java, data))
            sys.exit(4)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 4
        model.fit(waiting)
        assert model.getIterationCount() == 10
    """
    assert 'get_context("spawn")' in run(with_setup(program), DL4J_DATASET_CLASSPATH=jars_of()).stdout
