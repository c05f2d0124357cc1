import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dl4j_dataset as dl
from dl4j_dataset._store import shuffle as shuffling
from dl4j_dataset._store import spool as spooling
from dl4j_dataset._store.spool import Runs, Spool
from tests.store.data import ids, numbered

EXAMPLES = numbered(700, metadata=[[f"m{number}", number, {"any": number}][number % 3] for number in range(700)])


def test_the_allowance_decides_what_stays_in_memory(monkeypatch):
    array = np.arange(10.0)
    monkeypatch.setattr(spooling, "MEMORY_BYTES", 100)
    for memory, held in [(None, [True, False]), (0, [False, False]), (160, [True, True])]:
        with Spool(memory=memory) as spool:
            tickets = [spool.put(array), spool.put(array)]
            assert [ticket is array for ticket in tickets] == held
            assert [spool.get(ticket, slice(3, 5)).tolist() for ticket in tickets] == [[3, 4]] * 2


@given(st.sampled_from([0, 12_000, None]), st.integers(0, 699) | st.just(256), st.integers(1, 700) | st.just(256))
def test_any_range_of_examples_comes_back_with_its_metadata(memory, start, count):
    with Spool(memory=memory) as spool:
        spooled = spool.put_examples(EXAMPLES._record, len(EXAMPLES))
        assert dl.DataSet._of(spool.get_examples(spooled, slice(start, start + count))) == EXAMPLES[start:][:count]


def test_rows_are_joined_across_runs():
    with Spool(memory=30) as spool:
        runs = Runs(spool)
        for start in range(0, 12, 3):
            runs.append(np.arange(start, start + 3))
        assert runs.between(2, 10)[0].tolist() == list(range(2, 10))


@pytest.mark.parametrize(
    ("metadata", "order"),
    [(None, [4, 0, 5, 8, 9, 1, 2, 6, 11, 7, 10, 3]), (range(12), [11, 2, 10, 6, 0, 8, 5, 9, 7, 4, 3, 1])],
)
def test_a_seed_keeps_its_order_through_the_spool(monkeypatch, metadata, order):
    monkeypatch.setattr(shuffling, "BLOCK_BYTES", 650)
    assert ids(dl.shuffle(numbered(12, metadata=metadata), seed=1)) == order
