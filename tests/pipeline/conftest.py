import os

import pytest

import dl4j_dataset.pipeline as ds
from dl4j_dataset.pipeline._settings import NO_SEED, settings


@pytest.fixture(autouse=True)
def fresh_settings(monkeypatch):
    """No seed, the usual start method, and room for four workers on any machine."""
    monkeypatch.setattr(settings, "seed", NO_SEED)
    monkeypatch.setattr(settings, "start_method", None)
    for name in ("workers", "prefetch_size", "shares_memory", "numa"):
        monkeypatch.setattr(settings, name, getattr(settings, name))  # so that a test's change is undone
    monkeypatch.setattr(os, "cpu_count", lambda: 4)


@pytest.fixture(params=["fork", "spawn"])
def start_method(request):
    ds.config.set_multiprocessing_start_method(request.param)
    if ds.config.get_multiprocessing_start_method() != request.param:
        pytest.skip("this process cannot fork")
    return request.param
