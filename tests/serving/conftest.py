import pytest

import real_dl4j

pytest.register_assert_rewrite("tests.serving.jvm")

from tests.serving.jvm import RELEASES, Java  # noqa: E402


@pytest.fixture(scope="package")
def java_of(tmp_path_factory):
    """One JVM for each release, started when first asked for."""
    started = {}

    def get(release):
        if release not in started:
            started[release] = Java(release, tmp_path_factory.mktemp("java"))
        return started[release]

    yield get
    for jvm in started.values():
        jvm.close()


@pytest.fixture
def java(java_of):
    return java_of(real_dl4j.LATEST)


@pytest.fixture(params=RELEASES)
def any_java(java_of, request):
    return java_of(request.param)
