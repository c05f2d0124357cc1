"""The library as a Maven module: its JUnit tests, and a user's project that depends on its jar."""

import pytest

import real_dl4j

pytestmark = [pytest.mark.java, pytest.mark.slow]


@pytest.mark.trains
def test_the_junit_tests_pass():
    real_dl4j.maven(real_dl4j.LATEST, "test", project=real_dl4j.LIBRARY)
