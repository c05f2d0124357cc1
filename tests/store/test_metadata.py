"""`open` and `inspect` step over metadata, and whatever that hides shows when examples are read."""

import pytest

import dl4j_dataset as dl
from dl4j_dataset._codec import java
from dl4j_dataset._io import stored
from tests.store.data import NAMES, numbered

LARGE = numbered(30_000, metadata=[f"row {number}" for number in range(30_000)])
KINDS = {
    "names": LARGE,
    "no names": LARGE.replace(label_names=None),
    "long names": LARGE.replace(label_names=[name * 20_000 for name in NAMES]),
    "multi": LARGE.to_multi(),
    "ints": LARGE.replace(metadata=range(30_000)),
}


@pytest.mark.parametrize("kind", KINDS)
def test_headers_are_read_without_the_metadata(tmp_path, monkeypatch, kind):
    data, counts, read = KINDS[kind], [], stored._LocalFile.read

    def counting(self, offsets, lengths, buffer):
        counts.extend(lengths)
        read(self, offsets, lengths, buffer)

    data.save(tmp_path / "x.bin")
    monkeypatch.setattr(stored._LocalFile, "read", counting)
    for look in (dl.open, lambda path: dl.inspect(path, values=False)):
        counts.clear()
        look(tmp_path / "x.bin")
        assert kind == "long names" or sum(counts) < len(java.encode_list(data.metadata)) / 4
    assert dl.inspect(tmp_path / "x.bin", values=False)["metadata"]
    assert dl.open(tmp_path / "x.bin")[:] == data


def test_files_that_differ_only_at_their_end_are_told_apart(tmp_path):
    first, second, third = LARGE[:30].batches(10)
    dl.save_batches([first, second, third.replace(label_names=["a", "b", "z"])], tmp_path / "a")
    saved = dl.open(tmp_path / "a")
    assert (saved[:20], saved[20:].label_names) == (LARGE[:20], ["a", "b", "z"])


def test_metadata_that_looks_like_the_start_of_a_list(tmp_path):
    for names in (NAMES, None):
        data = numbered(3, metadata=[0x78, 0xACED0005 - 2**32, 0x78], label_names=names)
        data.save(tmp_path / "x.bin")
        assert dl.open(tmp_path / "x.bin")[:] == data


@pytest.mark.parametrize("names", [NAMES, None])
def test_a_file_cut_anywhere_gives_no_examples(tmp_path, names):
    whole = numbered(2, metadata=["box", "fox"], label_names=names).to_bytes()
    for length in range(len(whole)):
        (tmp_path / f"{length}.bin").write_bytes(whole[:length])
    for path in tmp_path.iterdir():
        with pytest.raises(dl.FormatError):
            dl.open(path)[0]


def test_a_second_batch_in_the_file_is_reported(tmp_path):
    path = tmp_path / "x.bin"
    path.write_bytes(LARGE[:5].to_bytes() * 2)
    with pytest.warns(dl.DataWarning, match="bytes follow the data"):
        dl.open(path)
    path.write_bytes(LARGE.to_bytes() * 2)
    with pytest.warns(dl.DataWarning, match="bytes follow the data"):
        assert dl.open(path)[:] == LARGE
    path.write_bytes(LARGE.to_bytes() + LARGE.replace(label_names=["x", "y", "z"]).to_bytes())
    with pytest.raises(dl.FormatError, match="several batches"):
        dl.open(path)[0]
