"""What an address means, and what may be shown of it."""

import os
import pickle
import shutil
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dl4j_dataset as dl
from dl4j_dataset._io.remote import address_of, joined, redacted
from dl4j_dataset._redaction import redacted_text
from tests.store.data import numbered

DATA = numbered(30)


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("https://me:secret@host/a.bin", "https://***@host/a.bin"),
        ("https://secret@host:8080/a@2x.png", "https://***@host:8080/a@2x.png"),
        ("HTTPS://me:se@cr:et@host/a", "HTTPS://***@host/a"),
        ("https://me:s?c#r/t@host/a?sig=secret", "https://***@host/a?***"),
        ("https://host/a?X-Amz-Signature=se/cret&b=2", "https://host/a?***"),
        ("https://host?mail=me@there&key=secret", "https://host?***"),
        ("https://host/a?secret", "https://host/a?***"),
        ("https://host/a#access_token=secret", "https://host/a#***"),
        ("http://me:secret@[::1]:80/a?key=secret", "http://***@[::1]:80/a?***"),
        ("https:/me:secret@host/a?key=secret", "https:/***@host/a?***"),
        ("https:\\me:secret@host\\a", "https:\\***@host\\a"),
        ("s3://KEY:/se/cret@bucket/a", "s3://***@bucket/a"),
        ("sftp://me:secret@host/a", "sftp://***@host/a"),
        ("abfs://box@account/a?sv=1&sig=secret", "abfs://box@account/a?***"),
        ("zip://b::https://me:secret@host/z.zip?key=secret", "zip://b::https://***@host/z.zip?***"),
        ("zip://what?::simplecache::ftp://me:secret@host/z", "zip://what?::simplecache::ftp://***@host/z"),
    ],
)
def test_secrets_are_hidden(address, shown):
    assert redacted(address) == redacted(shown) == shown
    assert (
        redacted_text(f"Cannot read ({address}), or '{address}': gone") == f"Cannot read ({shown}), or '{shown}': gone"
    )


@pytest.mark.parametrize(
    "address",
    [
        "a/b:c@d?e=f.bin",
        "C:\\me:you@a?b=c",
        "s3://bucket/why?.bin",
        "s3://bucket/run#2/a:b@c",
        "s3://arn:aws:s3:region:1:accesspoint/name/a@b",
        "hdfs://me@host:9000/a",
        "http://host:8080/a@2x.png",
        "zip://a@b::z.zip",
        "file:///C:/a@b",
    ],
)
def test_an_address_without_secrets_stays(address):
    assert redacted(address) == redacted_text(address) == address


@given(st.text("Z /?#:%&='\"\\é", min_size=1).map("Z{}Z".format), st.text("Z /?#:@&='\"\\é").map("{}Z".format))
def test_no_sign_in_a_password_or_a_query_lets_it_through(password, query):
    address = f"https://me:{password}@host/my file?{query}"
    assert redacted(address) == "https://***@host/my file?***"
    assert "Z" not in redacted_text(f"{address}: gone, as is {address!r}", [address])


@pytest.mark.parametrize(
    "address", ["dbfs:/x", "hdfs:/x", "wasbs:/x", Path("s3://bucket/x"), Path("zip://b::z.zip"), "simplecache::s3:/b/x"]
)
def test_a_url_with_one_slash_never_makes_a_local_folder(address):
    with pytest.raises(dl.DataError, match="lost a slash"):
        dl.save_batches(DATA, address)
    assert os.listdir() == []


@pytest.mark.skipif(os.name == "nt", reason="a name cannot hold a colon")
def test_a_local_name_may_end_with_a_colon():
    dl.save_batches(DATA, "./run:/x")
    dl.save_batches(DATA, "./dbfs:/x")
    assert dl.open("run:/x")[:] == DATA
    with pytest.raises(dl.DataError, match="lost a slash"):
        dl.open("dbfs:/x")


def test_file_urls_are_paths(tmp_path):
    dl.save_batches(DATA, (tmp_path / "a b").as_uri())
    DATA.save(f"{tmp_path.as_uri()}/run#2.bin")
    assert sorted(os.listdir()) == ["a b", "run#2.bin"]
    assert dl.open((tmp_path / "a b").as_uri())[:] == DATA
    assert address_of(f"{tmp_path.as_uri()}/why?.bin") == str(tmp_path / "why?.bin")


@pytest.mark.parametrize(
    ("folder", "file"),
    [
        ("s3://bucket/a/", "s3://bucket/a/b/c"),
        ("memory:///", "memory:///b/c"),
        ("simplecache::s3://bucket/a", "simplecache::s3://bucket/a/b/c"),
        ("zip://a::z.zip", "zip://a/b/c::z.zip"),
        ("zip::s3://bucket/z.zip", "zip://b/c::s3://bucket/z.zip"),
        ("a", os.path.join("a", "b", "c")),
    ],
)
def test_a_name_joins_the_path_that_it_belongs_to(folder, file):
    assert (joined(folder, "b/c"), joined(folder, "")) == (file, folder)


@pytest.fixture
def batches():
    pytest.importorskip("fsspec")
    dl.save_batches(DATA, "top/b", 1)


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
@pytest.mark.parametrize("inner", ["b", "b/", ""])
def test_a_folder_in_an_archive(batches, kind, inner):
    url = f"{kind[-3:]}://{inner}::{os.path.basename(shutil.make_archive('z', kind, 'top', 'b'))}"
    saved = dl.open(url)
    assert (saved[:], pickle.loads(pickle.dumps(saved))[[29, 3]]) == (DATA, DATA[[29, 3]])
    dl.convert(url, "back.bin")
    assert (dl.load("back.bin"), dl.inspect(url)["files"], dl.check(url)) == (DATA, 30, dl.check("top/b"))
    with pytest.raises(OSError, match="can be read, but not written"):
        dl.save_batches(DATA, url, overwrite=True)


def test_an_archives_index_is_not_read_again_for_each_file(batches, monkeypatch):
    shutil.make_archive("z", "zip", "top")
    opened, start = [], zipfile.ZipFile.__init__
    monkeypatch.setattr(zipfile.ZipFile, "__init__", lambda *given, **named: opened.append(start(*given, **named)))
    assert dl.open("zip://b::z.zip")[:] == DATA
    assert len(opened) <= 9  # one for the listing, and one for each thread


def test_an_archive_that_is_replaced_is_noticed(batches):
    shutil.make_archive("z", "zip", "top")
    saved = dl.open("zip://b::z.zip")
    dl.save_batches(numbered(31, 100), "top/b", 1, overwrite=True)
    shutil.make_archive("z", "zip", "top")
    with pytest.raises(dl.FormatError, match="was changed"):
        saved[0]
    assert dl.open("zip://b::z.zip")[:] == numbered(31, 100)
