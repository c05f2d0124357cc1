import pytest

from dl4j_dataset._base.wording import speaking_of_flags


@pytest.fixture(autouse=True)
def _as_in_the_command():
    with speaking_of_flags():
        yield
