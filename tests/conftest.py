import os

import pytest
from hypothesis import HealthCheck, settings

import real_dl4j
from tests.sizes import any_size, small_blocks, small_pieces  # noqa: F401

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("java") and not real_dl4j.is_available():
        if os.environ.get("CI"):
            pytest.fail("CI must run the real DL4J: install a JDK and Maven")
        pytest.skip("needs a JDK and Maven")


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path
