"""Padded batches use the memory of earlier ones, but only once nothing holds it."""

import numpy as np
import pytest

import dl4j_dataset.pipeline as ds


def row(number):
    return np.full((90 + number % 17, 64), number + 1, np.float32)


def batches():
    data = ds.GeneratorDataset(lambda: map(row, range(160)), "x").padded_batch(8, pad_info={})
    return (batch for (batch,) in data.create_tuple_iterator(num_epochs=1, output_numpy=True))


def expected(number):
    rows = [row(8 * number + place) for place in range(8)]
    return np.stack([np.pad(each, ((0, max(map(len, rows)) - len(each)), (0, 0))) for each in rows])


def test_memory_that_is_used_again_shows_nothing_of_the_batch_before():
    places = set()
    for number, batch in enumerate(batches()):
        assert np.array_equal(batch, expected(number))
        places.add(batch.ctypes.data)
        batch[...] = -1
    assert len(places) < 8


@pytest.mark.parametrize(
    "part",
    [lambda x: x, lambda x: x[3, 5:].T[::2], lambda x: x.view(np.int32).ravel(), memoryview, np.ma.asarray],
    ids=["batch", "view", "other type", "memoryview", "subclass"],
)
def test_any_part_of_a_batch_that_is_kept_stays_as_it_is(part):
    kept = [part(batch) for batch in batches()]
    assert all(np.array_equal(each, part(expected(number))) for number, each in enumerate(kept))
