"""Java list streams without Java: literal bytes, damage and limits. tests/proof/test_lists.py asks the JDK."""

import copy
import io
import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dl4j_dataset._codec.java import JavaList, encode_list, grammar, read_list
from dl4j_dataset._io.reader import Reader
from dl4j_dataset.errors import FormatError

MAGIC = bytes.fromhex("aced0005")
ARRAY_LIST = (
    b"\x73\x72\x00\x13java.util.ArrayList" + bytes.fromhex("7881d21d99c7619d 03 0001 49 0004") + b"size\x78\x70"
)


def read(data):
    return read_list(Reader.of_bytes(data, "x.bin"))


ANOTHER_LIST = b"\x73\x71\x00\x7e\x00\x00"


def reference(handle):
    return b"\x71" + (0x7E0000 + handle).to_bytes(4, "big")


def list_of(*entries, start=ANOTHER_LIST):
    size = len(entries).to_bytes(4, "big")
    return start + size + b"\x77\x04" + size + b"".join(entries) + b"\x78"


def stream_of(*entries):
    """Handle 0 is the class ArrayList, 1 the outer list, and the entries follow from 2."""
    return list_of(*entries, start=MAGIC + ARRAY_LIST)


POINT = b"\x73\x72\x00\x05Point" + bytes(8) + b"\x02\x00\x01I\x00\x01x\x78\x70\x00\x00\x00\x07"
MIXED = stream_of(b"\x74\x00\x03cat", POINT, list_of(reference(2), b"\x70"), b"\x74\x00\x02\xc0\x80")


def test_strings_have_the_documented_layout():
    assert encode_list(["a", "é"]) == stream_of(b"\x74\x00\x01a", b"\x74\x00\x02\xc3\xa9")


def test_objects_references_and_nested_lists():
    assert read(MIXED) == ["cat", {"x": 7}, ["cat", None], "\0"]
    assert json.loads(json.dumps(read(MIXED))) == read(MIXED)


@given(st.lists(st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False) | st.text()))
def test_plain_values_come_back(values):
    assert repr(read(encode_list(values))) == repr(values)


def test_nan_entries_are_equal_between_loads():
    assert read(encode_list([float("nan")])) == read(encode_list([-float("nan")]))


class Trickle(io.BytesIO):
    def read(self, count):
        return super().read(min(count, 7))


@pytest.mark.parametrize(
    "data", [MIXED, encode_list([None] * 99), encode_list([f"row {n}é"[: n % 11] for n in range(70000)])], ids=len
)
def test_no_byte_past_the_stream_is_taken_from_a_pipe(data):
    pipe = Trickle(data + b"next")
    reader = Reader(pipe, "pipe")
    assert read_list(reader).serialized == data
    assert reader.offset == pipe.tell() == len(data)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_copies_keep_their_java_form(duplicate):
    entries = read(MIXED)
    assert isinstance(duplicate(entries), JavaList)
    assert encode_list(duplicate(entries)) == MIXED
    assert encode_list(duplicate(entries[1:2])) == stream_of(POINT)


def test_values_are_read_only():
    entries = read(MIXED)
    for change in (entries.clear, entries[1].clear, entries[2].clear, lambda: entries[1].update(x=1)):
        with pytest.raises(TypeError, match="read-only"):
            change()


@pytest.mark.parametrize(
    "value", [{"a": 1}, [1], b"x", 1j, np.datetime64("2020"), np.timedelta64(1, "s"), np.zeros(1), 2**63]
)
def test_what_java_cannot_hold_is_refused_by_position(value):
    with pytest.raises(FormatError, match=r"entry 1 is .*str\(\)"):
        encode_list(["fine", value])


def test_every_cut_is_reported():
    for length in range(len(MIXED)):
        with pytest.raises(FormatError, match="x.bin.*cut short"):
            read(MIXED[:length])


@pytest.mark.filterwarnings("ignore::dl4j_dataset.DataWarning")
@pytest.mark.slow
def test_a_changed_byte_raises_nothing_but_format_errors():
    data = encode_list([*read(MIXED), 1, 2.5, True, np.int64(1), np.float32(1)])
    refused = 0
    for position in range(len(data)):
        for byte in (0, 1, 0xFF, *b"CDL[", *range(0x70, 0x7F)):
            try:
                encode_list(read(data[:position] + bytes([byte]) + data[position + 1 :])[:])
            except FormatError:
                refused += 1
    assert refused > len(data)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\xac\xed\x00\x04", "at byte 0: expected a Java serialization stream"),
        (MAGIC + b"\x74\x00\x01a", "expected a Java list"),
        (stream_of(reference(9)), "at byte 58: expected a reference to an earlier object"),
        (stream_of(b"\x74\x00\x01\xff"), "modified UTF-8"),
        (stream_of(b"\x7b"), "make every entry Serializable"),
        (stream_of(b"\x7c" + (2**40).to_bytes(8, "big")), "over the limit"),
        (stream_of(b"\x7c" + (2**30).to_bytes(8, "big")), "cut short"),
        (MAGIC + ARRAY_LIST + b"\x7f\xff\xff\xff\x77\x04\x7f\xff\xff\xff\x70\x78", "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(data, message):
    with pytest.raises(FormatError, match=message):
        read(data)


def nested(depth):
    entry = b"\x70"
    for _ in range(depth):
        entry = list_of(entry)
    return stream_of(entry)


def test_the_deepest_nesting_allowed_still_prints_compares_pickles_and_saves():
    data = nested(grammar.MAX_DEPTH)
    entries = pickle.loads(pickle.dumps(read(data)[:]))
    assert entries == read(data)
    assert repr(entries).count("[") == grammar.MAX_DEPTH + 1
    assert encode_list(entries) == data


@pytest.mark.parametrize(
    "data",
    [
        nested(grammar.MAX_DEPTH + 1),
        nested(2000),
        stream_of(list_of(), *(list_of(reference(2 + n)) for n in range(2000))),
        stream_of(b"\x73" + (b"\x72\x00\x01A" + bytes(8) + b"\x02\x00\x00\x78") * 2000 + b"\x70"),
    ],
    ids=["just over", "lists", "a chain of references", "superclasses"],
)
def test_deeper_nesting_is_refused(data):
    with pytest.raises(FormatError, match="nested over 100 deep"):
        read(data)


def test_references_that_double_at_each_step_are_refused():
    with pytest.raises(FormatError, match="amounts to over"):
        read(stream_of(list_of(), *(list_of(reference(2 + n), reference(2 + n)) for n in range(80))))


@pytest.mark.slow
def test_a_million_entries():
    names = [f"r{number}" for number in range(1_000_000)]
    assert read(encode_list(names)) == names
