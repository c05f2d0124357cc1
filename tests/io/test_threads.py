"""The ordered parallel map."""

import itertools
import threading
from contextlib import closing
from contextvars import ContextVar

import pytest

from dl4j_dataset._base.threads import in_order, share

SETTING = ContextVar("setting", default="unset")


def test_results_keep_their_order_when_a_later_item_is_done_first():
    second_is_done = threading.Event()

    def work(item):
        assert item or second_is_done.wait(60)
        second_is_done.set()
        return -item

    assert list(in_order(work, range(50), threads=2)) == [-item for item in range(50)]


@pytest.mark.parametrize(("item_bytes", "taken"), [(1, 7), (8 << 20, 5), (1 << 30, 3)])
def test_it_reads_a_bounded_way_ahead_and_leaves_no_thread(item_bytes, taken):
    items, before = itertools.count(), set(threading.enumerate())
    with closing(in_order(str, items, item_bytes, threads=3)) as results:
        assert next(results) == "0"
    assert next(items) == taken
    assert set(threading.enumerate()) <= before


@pytest.mark.parametrize(("texts", "error"), [("12", OSError), ("12x4", ValueError)])
def test_errors_come_in_the_order_of_the_items(texts, error):
    def items():
        yield from texts
        raise OSError("the source fails")

    results = in_order(int, items())
    assert (next(results), next(results)) == (1, 2)
    with pytest.raises(error):
        next(results)


@pytest.mark.parametrize("count", [0, 1, 9])
def test_the_work_runs_in_a_copy_of_the_callers_context(count):
    def work(item):
        seen = SETTING.get()
        SETTING.set("changed")
        return seen

    token, shared = SETTING.set("mine"), set()
    try:
        assert list(in_order(work, range(count))) == ["mine"] * count
        share(lambda run: shared.add(SETTING.get()), range(count), fewest_each=1)
        assert (SETTING.get(), shared) == ("mine", {"mine"})
    finally:
        SETTING.reset(token)
