"""The short cuts for lists of strings and numbers give what the general writer and parser give."""

import io
import math
import pickle
import struct

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import dl4j_dataset as dl
from dl4j_dataset._codec import java
from dl4j_dataset._codec.java import encode_list, plain, read_list
from dl4j_dataset._codec.java.writer import write_list
from dl4j_dataset._io.reader import Reader
from dl4j_dataset.errors import FormatError

EDGES = st.sampled_from([-129, -128, 0, 1, 127, 128, 2**31 - 1, -(2**31)])
ODD_NAN = struct.unpack(">d", bytes.fromhex("fff8000000000123"))[0]
TEXTS = st.text(st.characters(exclude_characters="\x01") | st.sampled_from("\0\ud800\udc00\ufffd😀é"), max_size=20)
NUMBERS = st.one_of(
    st.lists(entries, min_size=1, max_size=30)
    for entries in (
        st.integers(128, 2**31 - 1),
        st.integers(-(2**31), 2**31 - 1) | EDGES,
        st.integers(-(2**63), 2**63 - 1) | EDGES | st.sampled_from([2**31, -(2**31) - 1]),
        st.floats() | st.just(ODD_NAN),
    )
)


def parsed(data):
    return java._parse(Reader.of_bytes(data), bytearray())


@settings(max_examples=7 * settings.default.max_examples)
@given(NUMBERS | st.lists(TEXTS, min_size=1))
@example([math.inf, -math.inf, -0.0])
@example(["x" * 255] * 2)
def test_the_bytes_are_those_of_the_general_writer(values):
    assert plain.write_plain(values) == write_list(values)


@pytest.mark.parametrize("make", [str, float, int, lambda number: number + 128, lambda number: number << 30])
def test_lists_of_several_runs(make):
    values = [make(number % 5000) for number in range(2 * plain._RUN + 1)]
    assert plain.write_plain(values) == write_list(values)
    assert read_list(Reader.of_bytes(write_list(values))) == values


def test_the_parser_goes_on_where_a_list_stops_being_plain():
    values = [*range(plain._RUN + 9), None, 5, "x"]
    reader = Reader.of_bytes(write_list(values) + b"next")
    entries = read_list(reader)
    assert (entries, entries.serialized, reader.read(4, "")) == (values, write_list(values), b"next")


def test_a_stream_of_several_files_is_left_at_the_end_of_each():
    batches = [dl.DataSet([[1.0]] * 3, metadata=metadata) for metadata in ([1, 1, 1], ["a", "b", "c"], [0.5] * 3)]
    stream = io.BytesIO(b"".join(batch.to_bytes() for batch in batches))
    assert [dl.load(stream) for _ in batches] == batches


@pytest.mark.parametrize(
    "values", [[], [True], [1, True], [1, 1.0], ["a", None], ["x" * 256] * 2, ["é" * 200], ["a\x01b"]], ids=repr
)
def test_other_lists_are_left_to_the_general_writer(values):
    assert plain.write_plain(values) is None
    assert encode_list(values) == write_list(values)


@settings(max_examples=4 * settings.default.max_examples)
@given(NUMBERS, st.data())
def test_numbers_are_read_as_the_parser_reads_them_and_save_alike(values, draws):
    data = write_list(values)
    reader = Reader.of_bytes(data + bytes(200))
    found, expected = plain.read_numbers(reader, stream := bytearray()), parsed(data)
    assert (found, stream, reader.offset) == (expected, data, len(data))
    picks = draws.draw(st.lists(st.integers(0, len(values) - 1), min_size=1))
    for change in (list, lambda entries: [*entries, None], lambda entries: pickle.loads(pickle.dumps(entries))):
        assert encode_list(change([found[at] for at in picks])) == write_list(change([expected[at] for at in picks]))


@pytest.mark.filterwarnings("ignore::dl4j_dataset.DataWarning")
@pytest.mark.parametrize("values", [[1, 300, 1], [1, 2**40, 1], [0.5, 2.5]], ids=repr)
def test_damage_is_left_to_the_parser(values):
    def outcome(read, data):
        try:
            return repr(list(read(data)))
        except FormatError as error:
            return "cut short" if "cut short" in str(error) else str(error)  # the two read ahead differently

    whole = write_list(values)
    for at in range(len(whole)):
        changes = [whole[:at] + bytes([byte]) + whole[at + 1 :] for byte in (0, 1, 3, 5, 6, 0x70, 0x71, 0x73, 0x78)]
        for data in (whole[:at], *changes):
            assert outcome(lambda data: read_list(Reader.of_bytes(data)), data) == outcome(parsed, data)
