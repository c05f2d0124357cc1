"""Arrays and DataSets carried between the two languages by value, never through the file format under test."""

import numpy as np

from dl4j_dataset._codec.releases import release_named
from tests.proof.jvm import JavaError, Jvm

RELEASES = (
    *("0.4.0", "0.9.1", "1.0.0-alpha", "1.0.0-beta3", "1.0.0-beta4"),
    *("1.0.0-beta7", "1.0.0-M1.1", "1.0.0-M2", "1.0.0-M2.1"),
)
DTYPES = {
    "FLOAT": "float32",
    "DOUBLE": "float64",
    "HALF": "float16",
    "BFLOAT16": "float32",
    "LONG": "int64",
    "INT": "int32",
    "SHORT": "int16",
    "BYTE": "int8",
    "UINT64": "uint64",
    "UINT32": "uint32",
    "UINT16": "uint16",
    "UBYTE": "uint8",
    "BOOL": "bool",
}
PARTS = ("features", "labels", "features_mask", "labels_mask")
MULTI_PARTS = ("features", "labels", "features_masks", "labels_masks")


def since(first, release):
    return release_named(release).since(first)


class Nd4j(Jvm):
    def __init__(self, release):
        super().__init__(release)
        self.Nd4j = self["org.nd4j.linalg.factory.Nd4j"]
        self.DataSet = self["org.nd4j.linalg.dataset.DataSet"]
        self.MultiDataSet = self["org.nd4j.linalg.dataset.MultiDataSet"]
        self._arrays = self["NdArrays"]
        self._typed = since("1.0.0-beta4", release)

    def use_type(self, type_name):
        """Before beta4 the whole process has one floating-point type."""
        if not self._typed:
            self._arrays.setProcessType("DOUBLE" if type_name == "DOUBLE" else "FLOAT")

    def array(self, values, order="c", type_name=None):
        """A fresh INDArray."""
        if values is None:
            return None
        if not self._typed:
            return self._arrays.untyped(values.shape, order, values)
        type_name = type_name or next(name for name, dtype in DTYPES.items() if values.dtype == dtype)
        return self._arrays.typed(type_name, values.shape, order, values)

    def numpy(self, array):
        if array is None:
            return None
        dtype, shape = np.dtype(DTYPES[self._arrays.type(array)]), self._arrays.shape(array)
        if 0 in shape:
            return np.empty(shape, dtype)
        if dtype.kind == "f":
            values = self._arrays.doubles(array)
        elif self._typed:
            values = self._arrays.longs(array)
        else:  # native code has no operation on integers yet
            values = np.array([array.getInt(index) for index in np.ndindex(*shape)])
        return values.astype(dtype).reshape(shape)

    def dataset(self, dataset):
        return self.DataSet(*(self.array(getattr(dataset, part)) for part in PARTS))

    def parts(self, dataset):
        getters = ("getFeatures", "getLabels", "getFeaturesMaskArray", "getLabelsMaskArray")
        return [self.numpy(getattr(dataset, getter)()) for getter in getters]

    def multi_parts(self, multi):
        getters = ("getFeatures", "getLabels", "getFeaturesMaskArrays", "getLabelsMaskArrays")
        lists = (getattr(multi, getter)() for getter in getters)
        return [
            arrays and [*map(self.numpy, self.entries(self["java.util.Arrays"].asList(arrays)))] for arrays in lists
        ]

    def entries(self, java_list):
        return [] if java_list is None else [java_list.get(index) for index in range(java_list.size())]

    def identical(self, first, second):
        seen = self["java.util.IdentityHashMap"]()
        seen.put(first, None)
        return seen.containsKey(second)

    def saved(self, container):
        stream = self["java.io.ByteArrayOutputStream"]()
        container.save(stream)
        return stream.toByteArray()

    def loaded(self, data, multi=False):
        container = self.MultiDataSet() if multi else self.DataSet()
        container.load(self["java.io.ByteArrayInputStream"](data))
        return container

    def written(self, array):
        stream = self["java.io.ByteArrayOutputStream"]()
        self.Nd4j.write(array, self["java.io.DataOutputStream"](stream))
        return stream.toByteArray()

    def read(self, data):
        return self.Nd4j.read(self["java.io.DataInputStream"](self["java.io.ByteArrayInputStream"](data)))

    def serialized(self, value):
        stream = self["java.io.ByteArrayOutputStream"]()
        objects = self["java.io.ObjectOutputStream"](stream)
        objects.writeObject(value)
        objects.close()
        return stream.toByteArray()

    def deserialized(self, data):
        return self["java.io.ObjectInputStream"](self["java.io.ByteArrayInputStream"](data)).readObject()


def assert_same(found, expected):
    """Arrays, or nested lists of them, agree in type, shape and every value, the sign of zero included."""
    if expected is None or found is None:
        assert found is expected
    elif isinstance(expected, list | tuple):
        for found_one, expected_one in zip(found, expected, strict=True):
            assert_same(found_one, expected_one)
    else:
        np.testing.assert_array_equal(found, expected, strict=True)
        assert np.array_equal(np.signbit(found[found == 0]), np.signbit(expected[expected == 0]))


def check_each(cases, check):
    """Check every case, and report the failures together."""
    failures = []
    for case in cases:
        try:
            check(case)
        except (AssertionError, JavaError, ValueError, Warning) as failure:
            failures.append(f"{case}\n{type(failure).__name__}: {failure}")
    assert cases
    assert not failures, f"{len(failures)} of {len(cases)} cases failed:\n" + "\n\n".join(failures[:3])
