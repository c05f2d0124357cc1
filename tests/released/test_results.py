"""Calls that the first release knew still give the same bytes, seeds included. digests.json has what it gave."""

import json
from pathlib import Path

import pytest

from tests.released.calls import KINDS, digest

DIGESTS = json.loads(Path(__file__).with_name("digests.json").read_text())


@pytest.mark.parametrize(
    "number", list(map(int, DIGESTS)), ids=lambda number: f"{KINDS[number % len(KINDS)].__name__}-{number}"
)
def test_a_released_call_keeps_its_result(number, here):
    assert digest(number) == DIGESTS[str(number)]
