import pytest


@pytest.fixture(autouse=True)
def _in_a_new_folder(here):
    return here
