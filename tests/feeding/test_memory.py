"""Batches hands over many times more than its JVM may hold."""

import re
import sys

import numpy as np
import pytest

import dl4j_dataset as dl
import real_dl4j
from dl4j_dataset.encoders import Number
from tests.feeding.jvm import Feeder

pytestmark = [
    pytest.mark.java,
    pytest.mark.usefixtures("here"),
    pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc"),
]
# JavaCPP's own limits would start the collector for us.
SMALL = ("-Xmx64m", "-Dorg.bytedeco.javacpp.maxbytes=0", "-Dorg.bytedeco.javacpp.maxphysicalbytes=0")


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """A JVM with a small heap, and a function that tells how many megabytes it has grown since it was warm."""
    folder = tmp_path_factory.mktemp("small")
    java = Feeder(real_dl4j.LATEST, folder, SMALL)

    def peak():
        return int(re.search(r"VmHWM:\s+(\d+)", java.answer["status"])[1]) / 1000

    dl.DataSet(np.ones((1, 1), "f4")).save(folder / "one.bin")
    java.ask(folder / "one.bin", drain=True, epochs=1)
    start = peak()
    yield java, lambda: peak() - start
    java.close()


def test_saved_examples_of_160_megabytes_are_mixed_in_a_heap_of_64(small):
    java, growth = small
    data = dl.DataSet(np.ones((40_000, 1000), "f4"))
    dl.save_batches(data, "folder", 100)
    data.save("file.bin")
    for source in ("folder", "file.bin"):
        assert java.ask(source, drain=True, epochs=2, seed=1, size=50)["sum"] == 2 * data.features.size
    assert java.ask("folder", drain=True, epochs=4)["sum"] == 4 * data.features.size
    assert growth() < 200


def test_windows_of_480_megabytes_are_cut_in_a_heap_of_64(small, here):
    java, growth = small
    names = [f"c{number}" for number in range(30)]
    np.savetxt("series.csv", np.ones((5000, 30)), "%d", ",", header=",".join(names), comments="")
    recipe = dl.Recipe(dict.fromkeys(names, Number()), {"c0": Number()}, window=1000, labels_2d=True)
    recipe.fit("series.csv").save("recipe.json")
    answer = java.ask("series.csv", recipe=here / "recipe.json", drain=True, epochs=1, seed=1)
    assert answer["sum"] == 4000 * 1000 * 30 and growth() < 200
