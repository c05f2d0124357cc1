"""What the checks share. Importing this starts a JVM, so only test_live.py's child processes may."""

import gc
import io
import time

import jpype
import numpy as np

import dl4j_dataset as dl
import real_dl4j
from dl4j_dataset import bridge

bridge.start(jvm_options=real_dl4j.QUICK_START)

java = jpype.JClass
longs = jpype.JLong[:]
Nd4j = java("org.nd4j.linalg.factory.Nd4j")
DataType = java("org.nd4j.linalg.api.buffer.DataType")
JavaDataSet = java("org.nd4j.linalg.dataset.DataSet")
JavaMultiDataSet = java("org.nd4j.linalg.dataset.MultiDataSet")
Index = java("org.nd4j.linalg.indexing.NDArrayIndex")


def preprocessor(name):
    return java(f"org.nd4j.linalg.dataset.api.preprocessor.{name}")


def rows(array, start, stop):
    return array.get(Index.interval(jpype.JLong(start), jpype.JLong(stop)))


def through_a_file(thing):
    """What Java saves, as Python loads it: a way out that does not use the bridge."""
    stream = java("java.io.ByteArrayOutputStream")()
    if hasattr(thing, "save"):
        thing.save(stream)
    else:
        Nd4j.write(thing, java("java.io.DataOutputStream")(stream))
    return dl.load(bytes(stream.toByteArray()))


def read_by_java(array):
    """A way in that does not use the bridge."""
    stream = io.BytesIO()
    dl.save_array(array, stream)
    return Nd4j.read(java("java.io.DataInputStream")(java("java.io.ByteArrayInputStream")(stream.getvalue())))


def loaded_by_java(data):
    result = JavaDataSet() if isinstance(data, dl.DataSet) else JavaMultiDataSet()
    result.load(java("java.io.ByteArrayInputStream")(data.to_bytes()))
    return result


def assert_same(found, expected):
    np.testing.assert_array_equal(found, expected, strict=True)


def collect_everything():
    for _ in range(2):
        gc.collect()
        java("java.lang.System").gc()
        time.sleep(0.05)  # other threads do the freeing


def _start_of_configuration():
    builder = java("org.deeplearning4j.nn.conf.NeuralNetConfiguration$Builder")()
    return builder.seed(1).updater(java("org.nd4j.linalg.learning.config.Adam")(0.05))


def _output_layer():
    return java("org.deeplearning4j.nn.conf.layers.OutputLayer$Builder")().nIn(4).nOut(2).build()


def network():
    """Four features, two classes."""
    configuration = _start_of_configuration().list(_output_layer()).build()
    result = java("org.deeplearning4j.nn.multilayer.MultiLayerNetwork")(configuration)
    result.init()
    return result


def graph():
    """Two inputs of two features each, two classes."""
    builder = _start_of_configuration().graphBuilder().addInputs("a", "b")
    configuration = builder.addLayer("out", _output_layer(), "a", "b").setOutputs("out").build()
    result = java("org.deeplearning4j.nn.graph.ComputationGraph")(configuration)
    result.init()
    return result


def examples(count=100):
    features = np.random.default_rng(0).normal(size=(count, 4))
    return dl.DataSet.from_classes(features, np.where(features[:, 0] > features[:, 3], "up", "down"))
