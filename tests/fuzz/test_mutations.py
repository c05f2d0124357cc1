import json
import random

import pytest

from tests.fuzz.targets import TARGETS, attempt, seeds

EXTREMES = [b"\0", b"\xff", b"\x7f\xff\xff\xff", b"\x80\0\0\0", b"\0\0\0\0", b'"', b"\n", b","]


def mutated(data, chance):
    start = chance.randrange(len(data))
    piece = chance.choice([chance.choice(EXTREMES), chance.randbytes(1), data[chance.randrange(len(data)) :][:8]])
    return data[:start] + piece + data[start + chance.choice([len(piece), len(piece), 0, 2 * len(piece)]) :]


@pytest.mark.parametrize("name", TARGETS)
def test_damage_gives_a_result_or_a_format_error(name):
    chance, sound = random.Random(0), seeds(name)
    assert all(attempt(name, data) for data in sound)
    once = [mutated(chance.choice(sound), chance) for _ in range(400)]
    assert {attempt(name, data) for data in (*once, *(mutated(data, chance) for data in once))} == {True, False}


def with_each_value_replaced(document, value):
    yield value
    keys = range(len(document)) if isinstance(document, list) else document if isinstance(document, dict) else ()
    for key in keys:
        for changed in with_each_value_replaced(document[key], value):
            yield (
                [*document[:key], changed, *document[key + 1 :]] if isinstance(key, int) else {**document, key: changed}
            )


@pytest.mark.parametrize("value", [None, True, -1, 0, 10**30, 1e308, "", "x", [], [[]], [None], {}, {"x": 1}], ids=repr)
def test_any_value_anywhere_in_a_recipe_gives_a_result_or_a_format_error(value):
    """Changed bytes seldom get past JSON's syntax."""
    documents = (changed for data in seeds("recipes") for changed in with_each_value_replaced(json.loads(data), value))
    assert False in {attempt("recipes", json.dumps(document).encode()) for document in documents}
