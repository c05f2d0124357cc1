import pytest

from dl4j_dataset._formats import examples
from dl4j_dataset._formats.tables import blocks
from dl4j_dataset._store import spool


@pytest.fixture
def small_pieces(monkeypatch):
    """Makes a few examples take the ways of many: several blocks and pieces, which wait on disk."""
    monkeypatch.setattr(examples, "PIECE_BYTES", 150)
    monkeypatch.setattr(spool, "MEMORY_BYTES", 50)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 64)
    monkeypatch.setattr(blocks, "_TAIL_BYTES", 1)


@pytest.fixture(params=["small", "large"])
def any_size(request):
    if request.param == "large":
        request.getfixturevalue("small_pieces")


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path
