import jpype
import numpy as np
import pytest

import dl4j_dataset as dl
from dl4j_dataset.bridge import _arrays, _memory, from_java, to_java
from tests.bridge.live.jvm import (
    DataType,
    Index,
    Nd4j,
    assert_same,
    collect_everything,
    java,
    longs,
    network,
    read_by_java,
    rows,
    through_a_file,
)

DTYPES = ["bool", "f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]
CUBE = np.arange(120, dtype=np.float32).reshape(4, 5, 6)
NUMPY_VIEWS = {
    "C": CUBE,
    "F": np.asfortranarray(CUBE),
    "permuted": CUBE.transpose(1, 0, 2),
    "strided": CUBE[1::2, :, 1:5:3],
    "reversed": CUBE[::-1, :, ::-2],
    "broadcast": np.broadcast_to(CUBE[0, 0], (3, 6)),
    "row": CUBE[0, :1],
    "column": CUBE[0, :, :1],
    "vector": CUBE[1, 2],
    "scalar": CUBE[1, 2, 3, ...],
    "big-endian": CUBE.astype(">f4"),
    "unaligned": np.frombuffer(b"\0" + CUBE.tobytes(), np.float32, offset=1),
    "rank 6": CUBE.reshape(2, 2, 1, 5, 3, 2),
}


@pytest.fixture(params=["small", "large", "no huge pages", "device memory"])
def route(request, monkeypatch):
    """Sends small arrays down each of the ways that memory is allocated."""
    if request.param != "small":
        monkeypatch.setattr(_arrays, "_LARGE_BYTES", 1)
    if request.param == "no huge pages":
        monkeypatch.setattr(_memory, "HAS_HUGE_PAGES", False)
        monkeypatch.delattr(_memory, "ask_for_huge_pages")
    if request.param == "device memory":
        monkeypatch.setattr(_arrays, "_is_on_cpu", lambda: False)


def extremes(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([[True, False, True], [False, False, True]])
    if dtype.kind == "f":
        info = np.finfo(dtype)
        return np.array([[info.min, info.max, info.smallest_subnormal], [-0.0, np.inf, np.nan]], dtype)
    info = np.iinfo(dtype)
    return np.array([[info.min, info.max, 1], [2, 3, info.max - 1]], dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_type_crosses_bit_for_bit(dtype, route):
    array = extremes(dtype)
    for found in through_a_file(to_java(array)), from_java(read_by_java(array)):
        assert_same(found, array)
        assert found.tobytes() == array.tobytes()


@pytest.mark.parametrize("dtype", DTYPES)
def test_java_computes_with_every_type(dtype, route):
    array = np.array([[1, 0, 2], [3, 4, 5]]).astype(dtype)
    assert_same(from_java(to_java(array).castTo(DataType.DOUBLE).mul(2.0)), array * np.float64(2) + np.zeros(1))


@pytest.mark.parametrize("name", NUMPY_VIEWS)
def test_any_numpy_layout_crosses(name, route):
    array = NUMPY_VIEWS[name]
    crossed = to_java(array)
    assert_same(through_a_file(crossed), array.astype(np.float32))
    assert_same(from_java(crossed.add(1.0)), np.asarray(array + np.float32(1)))
    assert crossed.ordering() == ("f" if name == "F" else "c")


def test_any_java_view_crosses(route):
    cube, every = to_java(CUBE), Index.all()
    odd = Index.interval(jpype.JLong(1), jpype.JLong(2), jpype.JLong(5))
    assert_same(from_java(rows(cube, 1, 3)), CUBE[1:3])
    assert_same(from_java(rows(rows(cube, 1, 4), 1, 2)), CUBE[2:3])
    assert_same(from_java(cube.get(every, odd, odd)), CUBE[:, 1:5:2, 1:5:2])
    assert_same(from_java(cube.get(Index.point(2), every, Index.point(3))), CUBE[2, :, 3])
    assert_same(from_java(cube.get(Index.point(2), Index.point(1), Index.point(3))), CUBE[2, 1, 3, ...])
    assert_same(from_java(cube.permute(jpype.JInt[:]([2, 0, 1]))), CUBE.transpose(2, 0, 1))
    assert_same(from_java(rows(cube.dup("f"), 1, 3)), CUBE[1:3])
    assert_same(from_java(to_java(CUBE[0]).getColumn(2)), CUBE[0, :, 2])


def test_empty_arrays_cross():
    for shape in (0,), (0, 3), (2, 0, 4):
        crossed = to_java(np.empty(shape, np.int16))
        assert crossed.isEmpty()
        assert_same(from_java(crossed), np.empty(shape, np.int16))
    assert_same(from_java(Nd4j.empty(DataType.DOUBLE)), np.empty(0))


def test_bfloat16_arrives_as_float32():
    values = np.array([[1.5, -2], [256, 0.125]], np.float32)
    assert_same(from_java(to_java(values).castTo(DataType.BFLOAT16).transpose()), values.T)


def test_a_compressed_array_is_unpacked():
    assert_same(from_java(Nd4j.getCompressor().compress(to_java(CUBE), "GZIP")), CUBE)


def test_lists_none_and_java_arrays_cross():
    assert to_java(None) is None and from_java(None) is None
    assert_same(from_java(to_java([[1.0, 2.0]])), np.array([[1.0, 2.0]]))
    several = java(_arrays.INDARRAY)[:]([to_java(CUBE), None])
    for found in from_java(several), from_java(java("java.util.Arrays").asList(several)):
        assert_same(found[0], CUBE)
        assert found[1] is None


def test_arrays_of_java_numbers_cross():
    model, features = network(), to_java(CUBE[:, 0, :4] - 40)
    classes = model.predict(features)
    found = from_java(classes)
    classes[0] = 7
    assert_same(found, from_java(model.output(features)).argmax(1).astype(np.int32))
    assert_same(from_java(jpype.JDouble[:](0)), np.empty(0))


def test_copies_are_independent(route):
    array = CUBE.copy()
    crossed = to_java(array)
    array[...] = -1
    back = from_java(crossed)
    crossed.assign(7.0)
    crossed.close()
    assert_same(back, CUBE)
    assert back.flags.owndata and back.flags.writeable


def test_a_view_of_a_large_array_outlives_both_collectors():
    array = np.arange(10_000_000, dtype=np.float32).reshape(1000, -1)  # so large that freeing it unmaps it
    view = rows(rows(to_java(array), 100, 900), 1, 3).transpose()
    collect_everything()
    to_java(np.zeros_like(array))
    assert_same(from_java(view), array[101:103].T)


def test_results_outlive_a_workspace():
    configuration = (
        java("org.nd4j.linalg.api.memory.conf.WorkspaceConfiguration").builder().initialSize(1 << 20).build()
    )
    manager = Nd4j.getWorkspaceManager()
    with manager.getAndActivateWorkspace(configuration, "check"):
        crossed = to_java(CUBE)
        inside = crossed.add(1.0)
        assert inside.isAttached() and not crossed.isAttached()
        back = from_java(inside)
    with manager.getAndActivateWorkspace(configuration, "check"):
        Nd4j.ones(DataType.FLOAT, longs([1000]))
    assert_same(back, CUBE + 1)
    assert_same(from_java(crossed), CUBE)
    with pytest.raises(dl.DataError, match="workspace that has been closed"):
        from_java(inside)


def test_an_array_of_over_2_gib_crosses():
    rows_of_bytes = np.broadcast_to(np.arange(2**16).astype(np.uint8), (2**15 + 1, 2**16))
    crossed = to_java(rows_of_bytes)
    assert crossed.length() > 2**31
    crossed.putScalar(jpype.JLong(2**15), jpype.JLong(2**16 - 1), 9.0)
    assert crossed.getDouble(jpype.JLong[:]([2**15, 300])) == 300 % 256
    back = from_java(crossed)
    assert back.shape == rows_of_bytes.shape and back[-1, -1] == 9
    assert_same(back[:-1:1023], rows_of_bytes[:-1:1023])


def test_java_is_asked_to_free_what_has_crossed():
    dropped = java("java.lang.ref.WeakReference")(to_java(CUBE))
    megabytes = np.zeros(20 << 20, np.uint8)
    for _ in range(20):
        to_java(megabytes)
    assert dropped.get() is None


def test_what_cannot_cross_is_refused():
    closed = to_java(CUBE)
    closed.close()
    with pytest.raises(dl.DataError, match="was closed"):
        from_java(closed)
    with pytest.raises(dl.DataError, match="type UTF8"):
        from_java(Nd4j.create(jpype.JString[:](["a"])))
    with pytest.raises(dl.DataError, match="no type for complex"):
        to_java(CUBE * 1j)
    with pytest.raises(dl.DataError, match="masked array"):
        to_java(np.ma.masked_equal(CUBE, 1))
    with pytest.raises(dl.DataError, match="32 bits"):
        to_java(np.broadcast_to(np.uint8(0), 2**31))
    with pytest.raises(TypeError, match="Java object already"):
        to_java(to_java(CUBE))
    for several in [dl.DataSet(CUBE)], iter([dl.DataSet(CUBE)]):
        with pytest.raises(TypeError, match="use as_iterator"):
            to_java(several)
    with pytest.raises(TypeError, match="not a ndarray"):
        from_java(CUBE)
