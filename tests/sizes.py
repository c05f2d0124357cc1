"""Fixtures that make small data take the ways of large data."""

import pytest

from dl4j_dataset._sources.text import lines
from dl4j_dataset._store import examples, spool
from dl4j_dataset.encoders import _statistics, _tokens


@pytest.fixture
def small_blocks(monkeypatch):
    """A file of a few lines is read in several blocks."""
    monkeypatch.setattr(lines, "BLOCK_BYTES", 37)
    monkeypatch.setattr(lines, "_TAIL_BYTES", 1)


@pytest.fixture
def small_pieces(monkeypatch, small_blocks):
    """A few examples also make several pieces, which wait on disk, and a median takes several passes."""
    monkeypatch.setattr(lines, "BLOCK_BYTES", 64)
    monkeypatch.setattr(examples, "PIECE_BYTES", 150)
    monkeypatch.setattr(_tokens, "_SPELLINGS_AT_ONCE", 3)
    monkeypatch.setattr(spool, "MEMORY_BYTES", 50)
    monkeypatch.setattr(_statistics, "_MOST_SORTED", 5)


@pytest.fixture(params=["small", "large"])
def any_size(request):
    if request.param == "large":
        request.getfixturevalue("small_pieces")
