"""Reading over HTTP: slow, failing and simple servers, and addresses that hold secrets."""

import errno
import json
import os
import shutil
import socket
import sys
import traceback

import pytest
from click.testing import CliRunner

import dl4j_dataset as dl
from dl4j_dataset._cli import main
from dl4j_dataset._io.places import exists, is_folder, open_binary
from tests.io.web import web_server
from tests.store.data import numbered

fsspec, aiohttp = pytest.importorskip("fsspec"), pytest.importorskip("aiohttp")
from fsspec.implementations.http import HTTPFileSystem  # noqa: E402

from dl4j_dataset._io import web  # noqa: E402

DATA = numbered(3000, width=20)


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setattr(web, "_PAUSES", (0, 0, 0))
    monkeypatch.chdir(tmp_path)
    DATA.save("one.bin")
    HTTPFileSystem.clear_instance_cache()
    with web_server(tmp_path) as site:
        yield site
    HTTPFileSystem.clear_instance_cache()


def signed(url):
    return url.replace("://", "://alice:hunter2@") + "?X-Amz-Signature=c0ffee/ZZ%2B&token=s3same"


def has_secret(text):
    return any(secret in text for secret in ("alice", "hunter2", "c0ffee", "ZZ", "s3same"))


def test_a_download_that_keeps_arriving_outlasts_aiohttps_limit(site, monkeypatch):
    monkeypatch.setattr(aiohttp.client, "DEFAULT_TIMEOUT", aiohttp.ClientTimeout(total=0.1))
    site.pause = 0.05
    assert dl.load(f"{site.url}/one.bin") == DATA


def test_a_download_that_stops_is_given_up(site, monkeypatch):
    monkeypatch.setattr(web, "_SILENT_SECONDS", 0.5)
    site.failures = ["stall"] * 2
    with pytest.raises(TimeoutError, match="does not answer.*one.bin"):
        dl.load(f"{site.url}/one.bin")


def test_the_users_own_settings_come_first(site, monkeypatch):
    settings = {"client_kwargs": {"timeout": aiohttp.ClientTimeout(total=0.1)}}
    monkeypatch.setitem(fsspec.config.conf, "http", settings)
    site.pause = 0.05
    with pytest.raises(TimeoutError):
        dl.load(f"{site.url}/one.bin")


@pytest.mark.parametrize("failure", [429, 500, 502, 503, 504, "hang up"])
@pytest.mark.parametrize("head_status", [None, 403, 503])
def test_a_passing_failure_is_retried(site, failure, head_status):
    site.head_status, site.failures = head_status, [failure] * 3
    assert dl.load(f"{site.url}/one.bin") == DATA
    saved = dl.open(f"{site.url}/one.bin")
    site.failures = [failure] * 3
    assert (saved[2000:2002], site.failures) == (DATA[2000:2002], [])


@pytest.mark.parametrize(
    ("status", "kind", "words", "requests"),
    [
        (503, OSError, "answered 503 Service Unavailable. Try again", 4),
        (403, PermissionError, "answered 403 Forbidden", 1),
        (401, PermissionError, "answered 401", 1),
        (404, FileNotFoundError, "No such file", 1),
    ],
)
@pytest.mark.parametrize("read", [dl.load, dl.open, lambda url: dl.convert(url, "out.npz")])
def test_a_lasting_failure_is_called_what_it_is(site, status, kind, words, requests, read):
    site.head_status, site.failures = status, [status] * 99
    with pytest.raises(OSError, match=f"{words}.*one.bin") as caught:
        read(f"{site.url}/one.bin")
    assert type(caught.value) is kind
    assert status == 404 or len(site.requests) == requests


def test_a_server_that_fails_has_not_changed_the_file(site):
    saved = dl.open(f"{site.url}/one.bin")
    site.head_status, site.failures = 503, [503] * 99
    with pytest.raises(OSError, match="503"):
        saved[0]


@pytest.mark.parametrize("read", [dl.load, dl.open, exists, is_folder])
def test_a_refused_connection_is_not_a_missing_file(read):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(OSError, match="Check the host and the port") as caught:
            read(f"http://127.0.0.1:{deaf.getsockname()[1]}/one.bin")
    assert caught.value.errno == errno.ECONNREFUSED


def test_a_broken_connection_is_not_a_damaged_file(site):
    site.failures = ["break off"]
    with pytest.raises(OSError, match="connection broke"):
        dl.load(f"{site.url}/one.bin")


@pytest.mark.parametrize("name", ["a.npz", "a.h5", "a.parquet", "a.arrow", "a.csv.gz", "a.jsonl"])
@pytest.mark.parametrize("lacking", ["nothing", "ranges", "sizes"])
def test_formats_that_seek_are_read_from_any_server(site, name, lacking):
    (part,) = dl.convert(DATA, name).parts.values()
    site.ranges, site.sizes = lacking == "nothing", lacking != "sizes"
    dl.convert(f"{site.url}/{name}", "back.bin", **part.read_back)
    assert dl.load("back.bin") == DATA


@pytest.mark.parametrize("ranges", [True, False])
def test_seeking(site, ranges):
    site.ranges, site.compresses, content = ranges, True, DATA.to_bytes()
    with open_binary(f"{site.url}/one.bin") as stream:
        assert (stream.seek(0, os.SEEK_END), stream.seek(0), stream.read(9)) == (len(content), 0, content[:9])
        assert site.requests == [None]
        stream.seek(-40, os.SEEK_END)
        assert stream.read() == content[-40:]
        stream.seek(0)
        assert stream.read() == content
    assert site.requests.count(None) == (1 if ranges else 2)


@pytest.mark.parametrize("lacking", ["ranges", "sizes"])
def test_a_file_is_downloaded_once_from_a_server_that_gives_no_parts(site, lacking):
    site.ranges, site.sizes, url = False, lacking != "sizes", f"{site.url}/one.bin"
    data = dl.open(url)
    site.requests.clear()
    assert [data[[2999, row]] for row in range(5)] == [DATA[[2999, row]] for row in range(5)]
    assert lacking == "sizes" or site.requests == []  # without a size, asking for the version is a request too
    assert dl.inspect(url) | {"path": ""} == dl.inspect(site.folder / "one.bin") | {"path": ""}
    DATA[::-1].save(site.folder / "one.bin")
    assert dl.open(url)[:] == DATA[::-1]
    (site.folder / "a.csv").write_text("x,y\n1,a\n2,b\n")
    assert dl.inspect(f"{site.url}/a.csv")["rows"] == 2


def test_a_folder_in_an_archive_on_a_server(site):
    dl.save_batches(DATA, "b", 1000)
    shutil.make_archive("z", "zip", base_dir="b")
    site.failures = [503]
    assert dl.open("zip://b::" + signed(f"{site.url}/z.zip"))[:] == DATA
    site.ranges = False
    assert dl.open(f"zip://b::simplecache::{site.url}/z.zip")[:] == DATA


def test_a_server_cannot_be_written_to(site):
    for write in (DATA.save, lambda url: dl.save_batches(DATA, url)):
        with pytest.raises(OSError, match="can be read, but not written"):
            write(f"{site.url}/new")


def test_the_extra_is_named(site, monkeypatch):
    monkeypatch.setitem(sys.modules, "aiohttp", None)
    with pytest.raises(ImportError, match=r"aiohttp.*\[remote\]") as caught:
        dl.load(signed(f"{site.url}/one.bin"))
    assert not has_secret(str(caught.value))


@pytest.mark.parametrize("read", [dl.load, lambda url: dl.open(url)[:], dl.load_array])
@pytest.mark.parametrize("fault", ["absent", "forbidden", "cut short", "redirected", "bad password"])
def test_no_error_or_traceback_holds_a_secret(site, read, fault):
    url = signed(f"{site.url}/x.bin")
    if fault == "cut short":
        (site.folder / "x.bin").write_bytes(DATA.to_bytes()[:999])
    elif fault == "forbidden":
        site.head_status, site.failures = 403, [403]
    elif fault == "redirected":
        url, site.redirect = f"{site.url}/x.bin", f"{site.url}/y.bin?token=s3same"
    elif fault == "bad password":
        url = url.replace("alice:hunter2", "127.0.0.1:hunter2/ZZ")  # a slash must be escaped there
    with pytest.raises((OSError, dl.FormatError), match="x.bin") as caught:
        read(url)
    assert not has_secret("".join(traceback.format_exception(caught.value)))


@pytest.mark.parametrize(
    "line",
    [
        "inspect one.bin",
        "inspect one.bin --json",
        "inspect bad.bin",
        "check bad.bin",
        "check bad.bin --json",
        "convert bad.bin out.npz",
        "merge bad.bin out.bin",
        "split bad.bin out --batch-size 2",
        "split bad.bin --batch-size=X out",
        "inspect bad.bin X",
    ],
)
def test_no_command_prints_a_secret(site, line):
    (site.folder / "bad.bin").write_bytes(DATA.to_bytes()[:999])
    command, name, *rest = line.split()
    url = signed(f"{site.url}/{name}")
    done = CliRunner().invoke(main, [command, url, *(word.replace("X", url) for word in rest)], catch_exceptions=False)
    assert f"{site.url.replace('://', '://***@')}/{name}?***" in done.output
    assert not has_secret(done.output)
    assert "--json" not in rest or json.loads(done.stdout)
