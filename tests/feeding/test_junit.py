"""tests/serving runs the JUnit tests on the latest release. Those of Batches also run on the oldest one for it."""

import pytest

import real_dl4j


@pytest.mark.java
@pytest.mark.trains
def test_the_junit_tests_of_batches_pass_on_beta7():
    real_dl4j.maven("1.0.0-beta7", "test", "-Dtest=Batch*", project=real_dl4j.LIBRARY)
