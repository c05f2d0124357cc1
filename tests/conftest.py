import gc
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
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # each of the many child processes would start threads that spin


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="no Java, no slow tests, and a few cases of each test")


def pytest_configure(config):
    settings.load_profile("quick" if config.getoption("quick") else "seeded")


@pytest.hookimpl(tryfirst=True)  # before xdist reads the groups
def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        keep_quick_ones(config, items)
    group_for_workers(items)


def pytest_collection_finish():
    gc.freeze()  # so that the tests which collect garbage need not walk through all the other tests
    gc.set_threshold(10_000)  # at the default, collecting takes a twentieth of a worker's time


def is_long(item):
    return bool(item.get_closest_marker("java") or item.get_closest_marker("slow"))


def group_for_workers(items):
    """Tests that share a JVM or a server go to one worker. Long groups go first, so that workers end together."""
    groups = defaultdict(list)
    for item in items:
        shares_fixtures = item.path.parent.name in ("check", "proof", "serving", "spark")
        groups[item.path.parent.name if shares_fixtures else f"{item.path.parent.name}.{item.path.stem}"].append(item)
    items.clear()
    for name, group in sorted(groups.items(), key=lambda pair: not any(map(is_long, pair[1]))):
        for item in group:
            item.add_marker(pytest.mark.xdist_group(name))
        items += group


def keep_quick_ones(config, items):
    cases = defaultdict(list)
    for item in items:
        if not is_long(item):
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
