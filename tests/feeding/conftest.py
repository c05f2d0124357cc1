import pytest

import real_dl4j
from tests.feeding.jvm import Feeder


@pytest.fixture(scope="module", params=["1.0.0-beta7", real_dl4j.LATEST])
def java(request, tmp_path_factory):
    feeder = Feeder(request.param, tmp_path_factory.mktemp("fed"))
    yield feeder
    feeder.close()
