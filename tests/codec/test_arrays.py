import gzip
import io
import os
import struct
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import dl4j_dataset as dl
from dl4j_dataset._codec.types import TYPES
from tests.codec.handmade import array_file, buffer, floats, shape_buffer, utf

MIXED = "MIXED_DATA_TYPES"
DTYPES = sorted({element.dtype for element in TYPES.values()}, key=str)


def saved(array, **options):
    stream = io.BytesIO()
    dl.save_array(array, stream, **options)
    return stream.getvalue()


def packed(content, algorithm="GZIP", shape=(2, 3)):
    descriptor = utf(algorithm) + struct.pack(">3qi", len(content), 24, 6, 1)
    return shape_buffer(shape, (shape[1], 1)) + buffer(MIXED, len(content), "COMPRESSED", descriptor + content)


@given(hnp.arrays(st.sampled_from(DTYPES), hnp.array_shapes(min_dims=0, max_dims=5, min_side=0, max_side=4)), st.data())
def test_any_layout_and_byte_order_comes_back(array, data):
    view = array.transpose(data.draw(st.permutations(range(array.ndim))))
    view = view[(*(slice(None, None, data.draw(st.sampled_from([1, 2, -1]))) for _ in view.shape), ...)]
    loaded = dl.load_array(saved(view))
    np.testing.assert_array_equal(loaded, view)
    assert (loaded.shape, loaded.dtype, loaded.flags.writeable) == (view.shape, view.dtype, True)
    assert saved(array.astype(array.dtype.newbyteorder(">"))) == saved(array)


def test_only_f_contiguous_arrays_are_written_in_f_order():
    x = np.arange(24, dtype="f4").reshape(2, 3, 4)
    assert dl.load(saved(np.asfortranarray(x))).flags.f_contiguous
    assert saved(x.transpose(1, 0, 2)) == saved(x.transpose(1, 0, 2).copy())


@pytest.mark.parametrize("missing", [None, "preadv", "pwrite", "posix_fallocate", "sched_getaffinity"])
def test_large_arrays_with_and_without_posix_calls(tmp_path, monkeypatch, missing):
    if missing:
        monkeypatch.delattr(os, missing, raising=False)
    x = np.random.default_rng(0).random((1201, 2003), np.float32)
    x[700, 5] = -np.nan
    for view in (x, x.T, x[:, ::2], x.T[:1500], x.reshape(1, -1)[:, ::-1]):
        dl.DataSet(view, view[:, :1]).save(tmp_path / "x.bin")
        assert (tmp_path / "x.bin").read_bytes() == dl.DataSet(view, view[:, :1]).to_bytes()
        assert dl.load(tmp_path / "x.bin") == dl.DataSet(view, view[:, :1])


def test_no_whole_array_temporary(tmp_path):
    x = np.ones((4000, 2000), "f4")
    tracemalloc.start()
    try:
        for view in (x, x.T, x[:, ::2]):
            dl.save_array(view, tmp_path / "x.bin")
        assert tracemalloc.get_traced_memory()[1] < x.nbytes / 2.5
        dl.save_array(x, tmp_path / "x.bin")
        tracemalloc.reset_peak()
        dl.load(tmp_path / "x.bin")
        assert tracemalloc.get_traced_memory()[1] < x.nbytes * 1.05
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("dtype", "expected"), [("f2", "7e00"), ("f4", "7fc00000"), ("f8", "7ff8000000000000")])
def test_every_nan_is_written_as_javas(dtype, expected):
    odd_nan = np.frombuffer(b"\xff" * np.dtype(dtype).itemsize, dtype)
    assert saved(odd_nan).hex().endswith(expected)


@pytest.mark.parametrize("mode", ["HEAP", "DIRECT", "JAVACPP", "LONG_SHAPE", MIXED])
@pytest.mark.parametrize(
    ("shape", "strides", "count", "expected"),
    [
        ((2, 3), (1, 2), 6, [[0, 2, 4], [1, 3, 5]]),  # the flag says C
        ((2, 2), (2, 1), 9, [[0, 1], [2, 3]]),
        ((2, 2), (4, 2), 7, [[0, 2], [4, 6]]),
        ((2, 2), (0, 1), 2, [[0, 1], [0, 1]]),
        ((1, 2), (-77, 1), 2, [[0, 1]]),
        ((2, 2, 2), (1, 4, 2), 8, [[[0, 2], [4, 6]], [[1, 3], [5, 7]]]),
        ((0, 3), (0, 0), 6, []),
    ],
)
def test_strides_alone_place_the_elements(mode, shape, strides, count, expected):
    assert dl.load_array(array_file(shape, strides, count, mode)).tolist() == expected


def test_old_and_odd_forms():
    rc38 = struct.pack(">5i", 2, 2, 3, 1, 2) + utf("float") + utf("real") + buffer("HEAP", 6, "FLOAT", floats(6))
    assert dl.load(rc38).tolist() == [[0, 2, 4], [1, 3, 5]]
    two_modes = shape_buffer((1, 2), (1, 1), "LONG_SHAPE") + buffer("JAVACPP", 2, "FLOAT", floats(2))
    beta2 = (
        shape_buffer((1, 2), (1, 1), "LONG_SHAPE") + utf("JAVACPP") + struct.pack(">q", 2) + utf("FLOAT") + floats(2)
    )
    assert dl.load(two_modes).tolist() == dl.load(beta2).tolist() == [[0, 1]]
    truths = dl.load(shape_buffer((3,), (1,)) + buffer(MIXED, 3, "BOOL", b"\0\1\7"))
    assert truths.view("u1").tolist() == [0, 1, 1]
    halves = dl.load(shape_buffer((2,), (1,)) + buffer(MIXED, 2, "BFLOAT16", bytes.fromhex("3f80 c049")))
    assert (halves.tolist(), halves.dtype) == ([1.0, -3.140625], np.float32)
    assert dl.load(packed(gzip.compress(buffer(MIXED, 6, "FLOAT", floats(6))))).tolist() == [[0, 1, 2], [3, 4, 5]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (shape_buffer((1,), (1,)) + buffer(MIXED, 1, "UTF8"), "UTF8 array"),
        (shape_buffer((1,), (1,)) + buffer(MIXED, 1, "INT8", b"\0"), "found 'INT8'"),
        (shape_buffer((1, 1), (1, 1), "JAVACPP") + buffer("JAVACPP", 1, "LONG", floats(1)), "LONG array rounded"),
        (shape_buffer((1, 1), (1, 1), "JAVACPP", 3) + buffer("JAVACPP", 1, "FLOAT", floats(1)), "offset of 0, found 3"),
        (shape_buffer((), (), extras=8200), "Nd4j.empty"),
        (shape_buffer((1,), (1,)) + buffer("STACK", 1, "FLOAT"), "allocation mode .* found 'STACK'"),
        (shape_buffer((1,) * 33, (1,) * 33), "rank 32 at most"),
        (array_file((2, 3), (3, 1), 5), "expected 6 elements, but the buffer has 5"),
        (array_file((-2, 3), (3, 1), 6), "negative extent"),
        (array_file((2, 3), (-3, 1), 6), "negative stride"),
        (array_file((10**6, 10**6), (0, 0), 1), "past the limit"),
        (array_file((0, 2**62, 2**62), (0, 0, 0), 0), "smaller shape"),
        (packed(floats(6), "NOOP"), "'NOOP'"),
        (packed(b"not gzip at all"), "expected GZIP data"),
        (packed(gzip.compress(buffer(MIXED, 6, "FLOAT", floats(6)))[:-8] + bytes(8)), "CRC"),
        (packed(gzip.compress(buffer(MIXED, 2**40, "FLOAT"))), "past the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_by_name(data, message):
    with pytest.raises(dl.FormatError, match=message):
        dl.load_array(data)


@pytest.mark.parametrize("wrap", [bytes, lambda data: io.BufferedReader(io.BytesIO(data))], ids=["sized", "unsized"])
def test_a_header_that_claims_too_much_allocates_nothing(wrap):
    data = shape_buffer((2**20, 2**10), (2**10, 1)) + buffer(MIXED, 2**30, "FLOAT", floats(10))
    tracemalloc.start()
    try:
        with pytest.raises(dl.FormatError, match="FLOAT elements, but 40 remain"):
            dl.load_array(wrap(data))
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("array", "fix"),
    [
        (np.ones((2, 2), "int64"), "LONG .*astype"),
        (np.ones((2, 2), bool), "BOOL .*astype"),
        (np.ones(2, "f4"), "rank 1.*reshape"),
        (np.float32(1), "rank 0.*reshape"),
        (np.ones((0, 2), "f4"), "empty array"),
        (np.broadcast_to(np.float32(1), (2**16, 2**16)), "too large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_0_9_1_would_misread_is_not_written(tmp_path, array, fix):
    with pytest.raises(dl.FormatError, match=fix):
        dl.save_array(array, tmp_path / "x.bin", release="0.9.1")
    assert not list(tmp_path.iterdir())


def test_types_and_releases_that_do_not_exist():
    with pytest.raises(dl.FormatError, match="no type for complex128"):
        saved(np.ones(2, complex))
    with pytest.raises(dl.DataError, match="choose one of 0.4.0, "):
        saved([1.0], release="2.0")
    assert saved([1.0], release="BETA7") == saved([1.0], release="1.0.0-beta7")
