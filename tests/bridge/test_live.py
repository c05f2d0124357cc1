"""Runs the checks of live/ in a child process for each release: a process that holds a JVM can no longer fork."""

import sys

import pytest

from tests.bridge.children import RELEASES, ROOT, jars_of, run


@pytest.mark.java
@pytest.mark.parametrize("release", RELEASES)
def test_the_bridge_inside_a_jvm(release, pytestconfig):
    checks = sorted(ROOT.glob("tests/bridge/live/check_*.py"))
    # The JVM handles segmentation faults of its own, which pytest's fault handler would take for a crash.
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:faulthandler", "-p", "no:cacheprovider", *checks]
    if "not trains" in pytestconfig.getoption("markexpr"):
        command += ["-m", "not trains"]
    run(command, cwd=ROOT, DL4J_DATASET_CLASSPATH=jars_of(release))
