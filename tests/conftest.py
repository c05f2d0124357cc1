import math
import os
from collections import defaultdict

import pytest
from hypothesis import HealthCheck, settings

import real_dl4j
from tests.sizes import any_size, small_blocks, small_pieces  # noqa: F401

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.register_profile("quick", settings.get_profile("seeded"), max_examples=10)
QUICK_CASES = 4


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="no Java, no slow tests, and a few cases of each test")


def pytest_configure(config):
    settings.load_profile("quick" if config.getoption("quick") else "seeded")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("quick"):
        return
    cases = defaultdict(list)
    for item in items:
        if not (item.get_closest_marker("java") or item.get_closest_marker("slow")):
            cases[item.nodeid.partition("[")[0]].append(item)
    kept = {item for each in cases.values() for item in each[:: math.ceil(len(each) / QUICK_CASES)]}
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = [item for item in items if item in kept]


def pytest_runtest_setup(item):
    if item.get_closest_marker("java") and not real_dl4j.is_available():
        if os.environ.get("CI"):
            pytest.fail("CI must run the real DL4J: install a JDK and Maven")
        pytest.skip("needs a JDK and Maven")


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path
