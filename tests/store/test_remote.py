"""URLs: a real S3 server on loopback, and the wrapper of Arrow's file systems that hdfs:// uses."""

import gc
import multiprocessing
import os
import re
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from operator import getitem
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np
import pytest
from click.testing import CliRunner

import dl4j_dataset as dl
from dl4j_dataset import normalizers
from dl4j_dataset._cli import main
from dl4j_dataset._io import locks, remote_writes
from dl4j_dataset._io.places import open_binary, writing
from tests.store.data import ids, numbered, then_failing
from tests.store.s3 import gateway, moto_server

fsspec, s3fs = pytest.importorskip("fsspec"), pytest.importorskip("s3fs")
from fsspec.implementations.arrow import ArrowFSWrapper  # noqa: E402
from fsspec.implementations.memory import MemoryFile, MemoryFileSystem  # noqa: E402

DATA = numbered(30)


class Arrow(ArrowFSWrapper):
    protocol = "arrowlocal"

    def __init__(self):
        from pyarrow.fs import LocalFileSystem

        super().__init__(LocalFileSystem())

    @property
    def fsid(self):
        return "arrowlocal"


@pytest.fixture(scope="module")
def s3():
    with pytest.MonkeyPatch.context() as patch, moto_server(patch) as client:
        yield client


@pytest.fixture
def bucket(s3, tmp_path):
    return f"s3://bucket/{tmp_path.name}"


@pytest.fixture(params=["s3", "arrow", "memory"])
def root(request, tmp_path):
    if request.param == "s3":
        return request.getfixturevalue("bucket")
    if request.param == "memory":
        return f"memory://{tmp_path.name}"
    fsspec.register_implementation("arrowlocal", Arrow)
    return f"arrowlocal://{tmp_path.as_posix()}"


def names(url):
    system, path = fsspec.core.url_to_fs(url)
    system.invalidate_cache()
    return sorted(name[len(path) + 1 :] for name in system.find(path))


def kept_in(error):
    return re.search(r"kept as (\S+\.partial)", str(error))[1]


def test_a_url_works_wherever_a_path_does(root):
    DATA.save(f"{root}/one.bin")
    dl.save_array(DATA.features, f"{root}/array.bin")
    (scale := normalizers.Standardize().fit(DATA)).save(f"{root}/scale.bin")
    assert dl.load(f"{root}/one.bin") == dl.DataSet.load(f"{root}/one.bin") == DATA
    assert np.array_equal(dl.load_array(f"{root}/array.bin"), DATA.features)
    assert normalizers.load(f"{root}/scale.bin") == scale

    assert dl.save_batches(dl.open(f"{root}/one.bin"), f"{root}/a[1]*/", 3) == 10
    saved = dl.open(f"{root}/a[1]*")
    assert saved[[29, 4, 17]] == DATA[[29, 4, 17]]
    assert dl.inspect(f"{root}/a[1]*")["examples"] == 30
    dl.save_merged(saved, f"{root}/again.bin")
    assert dl.load(f"{root}/again.bin") == DATA
    assert len(names(root)) == 14


def test_the_commands_take_urls(root):
    DATA.save(f"{root}/one.bin")
    for words in (f"split {root}/one.bin {root}/a --train 20 --batch-size 15", f"merge {root}/a/test {root}/test.bin"):
        assert CliRunner().invoke(main, words.split(), catch_exceptions=False).exit_code == 0
    assert dl.load(f"{root}/test.bin") == DATA[20:]
    assert "--force" in CliRunner().invoke(main, ["merge", f"{root}/a/test", f"{root}/test.bin"]).output


def test_overwriting_a_folder(root):
    dl.save_batches(DATA, f"{root}/a", 10)
    dl.save_batches(DATA[:1], f"{root}/ab")
    with pytest.raises(FileExistsError, match="earlier run"):
        dl.save_batches(DATA, f"{root}/a", 15)
    dl.save_batches(dl.open(f"{root}/a"), f"{root}/a", 15, overwrite=True)
    assert names(root) == ["a/dataset-0.bin", "a/dataset-1.bin", "ab/dataset-0.bin"]
    DATA.save(f"{root}/a/mine.bin")
    with pytest.raises(FileExistsError, match=r"not batches \(mine.bin\)"):
        dl.save_batches(DATA, f"{root}/a", overwrite=True)
    with pytest.raises(IsADirectoryError):
        DATA.save(f"{root}/a")
    with pytest.raises(NotADirectoryError):
        dl.save_batches(DATA, f"{root}/a/mine.bin", overwrite=True)


@pytest.mark.parametrize("megabytes", [0, 60], ids=["one request", "in parts"])
def test_a_failed_write_keeps_the_old_object(root, megabytes):
    DATA.save(f"{root}/one.bin")
    with pytest.raises(KeyboardInterrupt), writing(f"{root}/one.bin") as stream:
        stream.write(bytes(1 + (megabytes << 20)))
        raise KeyboardInterrupt
    del stream
    gc.collect()
    assert (dl.load(f"{root}/one.bin"), names(root)) == (DATA, ["one.bin"])
    if root.startswith("s3"):
        assert not fsspec.filesystem("s3").list_multipart_uploads("bucket")


@pytest.mark.slow
def test_an_upload_in_parts(bucket):
    large = numbered(14_000, width=1000)
    dl.save_merged(large.batches(5000), f"{bucket}/one.bin")
    assert dl.load(f"{bucket}/one.bin") == large


def test_a_failed_source_keeps_the_old_folder(root):
    dl.save_batches(DATA, f"{root}/a", 15)
    with pytest.raises(RuntimeError, match="the source fails"):
        dl.save_batches(then_failing(numbered(5, 100)), f"{root}/a", overwrite=True)
    assert (dl.open(f"{root}/a")[:], len(names(root))) == (DATA, 2)


@pytest.mark.parametrize("failing", [0, 14])
@pytest.mark.slow
def test_one_failed_upload_among_many_keeps_the_old_folder(bucket, monkeypatch, failing):
    dl.save_batches(DATA, f"{bucket}/a", 15)
    commit = s3fs.S3File.commit

    def unreliable(file):
        if file.path.endswith(f"/dataset-{failing}.bin"):
            raise ConnectionError("the network is down")
        commit(file)

    monkeypatch.setattr(s3fs.S3File, "commit", unreliable)
    with pytest.raises(OSError, match=f"the network is down.*a/dataset-{failing}.bin"):
        dl.save_batches(numbered(15, 100), f"{bucket}/a", 1, overwrite=True)
    assert (dl.open(f"{bucket}/a")[:], len(names(bucket))) == (DATA, 2)


@pytest.mark.parametrize("failing_move", [None, 0, 2, 3, 4])
@pytest.mark.slow
def test_a_reader_never_sees_old_and_new_together_and_a_failure_restores_the_old(root, monkeypatch, failing_move):
    dl.save_batches(DATA, f"{root}/a", 10)
    move, seen = remote_writes._move, []

    def watched(*arguments):
        visible = [name for name in names(f"{root}/a") if not name.startswith(".")]
        seen.append({name: ids(dl.load(f"{root}/a/{name}"))[0] >= 100 for name in visible})
        if len(seen) - 1 == failing_move:
            raise ConnectionError("the network is down")
        move(*arguments)

    monkeypatch.setattr(remote_writes, "_move", watched)
    monkeypatch.setattr(remote_writes, "map_requests", lambda request, items: list(map(request, items)))
    if failing_move is None:
        dl.save_batches(numbered(4, 100), f"{root}/a", 2, overwrite=True)
    else:
        with pytest.raises(OSError, match="the network is down") as caught:
            dl.save_batches(numbered(4, 100), f"{root}/a", 2, overwrite=True)
        kept = kept_in(caught.value)
        assert dl.open(kept)[:] == numbered(4, 100)
        remote_writes.remove_folder(*fsspec.core.url_to_fs(kept))
    assert dl.open(f"{root}/a")[:] == (numbered(4, 100) if failing_move is None else DATA)
    assert all(name.startswith("a/dataset-") for name in names(root))
    for is_new in seen:
        assert len(set(is_new.values())) <= 1
        assert "dataset-0.bin" not in is_new or len(is_new) == 3


@pytest.mark.parametrize("order", "CF")
def test_only_ranges_are_fetched(bucket, monkeypatch, order):
    large = dl.DataSet(np.arange(2_000_000, dtype=np.float32).reshape(-1, 4).copy(order))
    large.save(f"{bucket}/one.bin")
    system, fetched = fsspec.filesystem("s3"), []
    call = system._call_s3

    async def counting(method, *arguments, **named):
        answer = await call(method, *arguments, **named)
        fetched.append(answer["ContentLength"] if method == "get_object" else 0)
        return answer

    monkeypatch.setattr(system, "_call_s3", counting)
    saved = dl.open(f"{bucket}/one.bin")
    assert 0 < sum(fetched) < 200_000
    fetched.clear()
    assert saved[250_000:250_032] == large[250_000:250_032]
    assert sum(fetched) == 32 * 4 * 4


@pytest.mark.parametrize("new", [numbered(30, 100), numbered(1), None], ids=["replaced", "shorter", "removed"])
def test_an_object_that_changes_under_it_is_an_error(root, new):
    DATA.save(f"{root}/one.bin")
    saved = dl.open(f"{root}/one.bin")
    system, path = fsspec.core.url_to_fs(f"{root}/one.bin")
    system.rm_file(path) if new is None else new.save(f"{root}/one.bin")
    with pytest.raises(dl.FormatError, match="one.bin was changed"):
        saved[29]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", ["spawn", *["fork"] * (sys.platform == "linux")])
@pytest.mark.slow
def test_workers_read_s3(bucket, method):
    dl.save_batches(DATA, f"{bucket}/a", 10)
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        assert pool.submit(getitem, dl.open(f"{bucket}/a"), [25, 3]).result(120) == DATA[[25, 3]]


def test_clutter_and_folder_markers_in_a_bucket(s3, bucket):
    DATA.save(f"{bucket}/data/dataset_0ab_0.bin")
    for name in ("_SUCCESS", "data/.dataset_0ab_0.bin.crc", "data_$folder$", "data/"):
        s3.call_s3("put_object", Bucket="bucket", Key=f"{bucket.rpartition('/')[2]}/{name}", Body=b"")
    assert dl.open(bucket)[:] == DATA


def test_errors_name_the_url(bucket, monkeypatch):
    for read in (dl.load, dl.open):
        with pytest.raises(FileNotFoundError, match=f"{bucket}/absent"):
            read(f"{bucket}/absent")
    with pytest.raises(FileNotFoundError, match="s3://absent/one.bin"):
        DATA.save("s3://absent/one.bin")
    with pytest.raises(OSError, match="name a folder inside it"):
        dl.save_batches(DATA, "s3://bucket")
    with pytest.raises(dl.DataError, match="lost a slash"):
        DATA.save(Path(f"{bucket}/one.bin"))
    with pytest.raises(OSError, match="not known.*nothing://a"):
        dl.load("nothing://a")
    monkeypatch.setitem(sys.modules, "s3fs", None)
    with pytest.raises(ImportError, match=r"\[s3\]"):
        dl.load(f"{bucket}/one.bin")


def test_a_web_server_that_honours_ranges(s3, bucket):
    DATA.save(f"{bucket}/one.bin")
    s3.chmod(f"{bucket}/one.bin", "public-read")
    url = s3.url(f"{bucket}/one.bin").partition("?")[0]
    assert url.startswith("http://127.0.0.1:")
    assert (dl.load(url), dl.open(url)[[20, 3]]) == (DATA, DATA[[20, 3]])
    with open_binary(url) as stream:
        stream.seek(-40, os.SEEK_END)
        assert stream.read() == DATA.to_bytes()[-40:]


def test_a_file_that_appears_meanwhile_is_not_replaced(root):
    url = f"{root}/one.bin"
    with pytest.raises(FileExistsError, match=r"one.bin exists.*force=True"), writing(url, overwrite=False) as writer:
        writer.write(b"the second")
        DATA.save(url)
    with pytest.raises(FileExistsError), writing(url, overwrite=False):
        pytest.fail("the refusal comes before the work")
    assert (dl.load(url), names(root)) == (DATA, ["one.bin"])


def test_s3_itself_refuses_a_file_that_appears_at_the_last_moment(s3, bucket, monkeypatch):
    def overtake(request):
        if request.command == "POST" and "uploadId" in request.path:
            s3.pipe_file(f"{bucket}/one.bin", b"the first")

    with (
        gateway(monkeypatch, s3, overtake),
        pytest.raises(FileExistsError, match="force=True"),
        writing(f"{bucket}/one.bin", overwrite=False) as writer,
    ):
        writer.write(b"the second")
    assert (s3.cat_file(f"{bucket}/one.bin"), s3.list_multipart_uploads("bucket")) == (b"the first", [])


def test_a_store_that_knows_no_conditions(s3, bucket, monkeypatch):
    with gateway(monkeypatch, s3, lambda request: "If-None-Match" in request.headers and (501, "NotImplemented")):
        with writing(f"{bucket}/one.bin", overwrite=False) as writer:
            writer.write(DATA.to_bytes())
        dl.save_batches(DATA, f"{bucket}/a")
    assert dl.load(f"{bucket}/one.bin") == dl.open(f"{bucket}/a")[:] == DATA


def test_a_second_run_is_refused_while_the_first_moves_its_files_in(root, monkeypatch):
    move, is_moving, may_move = remote_writes._move, threading.Event(), threading.Event()

    def held_up(*arguments):
        is_moving.set()
        assert may_move.wait(60)
        move(*arguments)

    monkeypatch.setattr(remote_writes, "_move", held_up)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(dl.save_batches, DATA, f"{root}/a", 15)
        assert is_moving.wait(60)
        with pytest.raises(FileExistsError, match=r"another run.*overwrite=True"):
            dl.save_batches(numbered(9, 100), f"{root}/a", 3)
        may_move.set()
    assert (first.result(), dl.open(f"{root}/a")[:], len(names(root))) == (2, DATA, 2)


def test_the_lock_of_a_killed_run_gives_way_to_overwrite(root):
    killed = locks.path_of(f"{root}/a", is_folder=True)
    with writing(killed) as writer:
        writer.write(locks.REPLACING.encode())
    with pytest.raises(FileExistsError, match=r"killed.*overwrite=True"):
        dl.save_batches(DATA, f"{root}/a")
    dl.save_batches(DATA, f"{root}/a", overwrite=True)
    assert names(root) == ["a/dataset-0.bin"]


def test_a_file_that_cannot_be_moved_in_is_kept(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError("refused")

    monkeypatch.setattr(MemoryFileSystem, "cp_file", refuse)
    with pytest.raises(PermissionError) as caught:
        DATA.save(f"memory://{tmp_path.name}/one.bin")
    assert dl.load(kept_in(caught.value)) == DATA


def test_a_desktops_file_is_no_obstacle_and_stays(root):
    dl.save_batches(DATA, f"{root}/a", 10)
    system, path = fsspec.core.url_to_fs(f"{root}/a/.DS_Store")
    system.pipe_file(path, b"view")
    with pytest.warns(dl.DataWarning, match="also holds .DS_Store"):
        dl.save_batches(DATA, f"{root}/a", overwrite=True)
    assert (names(root), system.cat_file(path)) == (["a/.DS_Store", "a/dataset-0.bin"], b"view")


def test_what_a_killed_run_left_in_a_bucket_is_named(s3, bucket):
    DATA.save(f"{remote_writes.spare_url(f'{bucket}/a')}/dataset-0.bin")
    with pytest.warns(dl.DataWarning, match=r"also holds \.a\.\w+\.partial/"):
        dl.save_batches(DATA[:3], f"{bucket}/a")
    assert dl.open(f"{bucket}/a")[:] == DATA[:3]


def test_rights_to_the_folders_prefix_are_enough(s3, bucket, tmp_path, monkeypatch):
    def policy(request):
        address = urlsplit(request.path)
        key = parse_qs(address.query).get("prefix", [unquote(address.path).removeprefix("/bucket/")])[0]
        return not key.startswith(f"{tmp_path.name}/a/") and (403, "AccessDenied")

    with gateway(monkeypatch, s3, policy):
        dl.convert(DATA, f"{bucket}/a", batch_size=10)
        dl.save_batches(dl.open(f"{bucket}/a"), f"{bucket}/a", 15, overwrite=True)
        assert dl.open(f"{bucket}/a")[:] == DATA
        table = {"x": [1.0, 3.0], "y": ["no", "yes"]}
        with pytest.raises(PermissionError, match="no right to save the recipe.*a-recipe.json"):
            dl.convert(table, f"{bucket}/a", label="y", auto=True, batch_size=1, force=True)
        fitted = dl.Recipe.suggest(table, label="y").fit(table)
        assert dl.convert(table, f"{bucket}/a", recipe=fitted, batch_size=1, force=True)
        for refused in (lambda: dl.save_batches(DATA, f"{bucket}/b"), lambda: dl.open(f"{bucket}/b")):
            with pytest.raises(PermissionError, match=f"{bucket}/b"):
                refused()
    assert names(bucket) == ["a/dataset-0.bin", "a/dataset-1.bin"]


def test_a_failed_source_leaves_no_unfinished_uploads(s3, bucket):
    with pytest.raises(RuntimeError, match="the source fails"):
        dl.save_batches(then_failing(*DATA[:20].batches(1)), f"{bucket}/a")
    gc.collect()
    assert (names(bucket), s3.list_multipart_uploads("bucket")) == ([], [])


class Blobs(MemoryFileSystem):
    """An object store. Its `mv` is its own and takes names as patterns, as that of gcsfs does."""

    protocol = "gs"

    @classmethod
    def _strip_protocol(cls, path):
        return MemoryFileSystem._strip_protocol(path.removeprefix(f"{cls.protocol}://"))

    def _open(self, path, mode="rb", autocommit=True, **options):
        return super()._open(path, mode, **options) if autocommit else MemoryFile(self, path)

    def mv(self, source, target):
        for found in self.glob(source):
            self.cp_file(found, target)
            self.rm_file(found)


class Azure(Blobs):
    """As adlfs: a copy goes on after the call, and older releases quote a tag in `info` but not in a listing."""

    protocol = "az"
    copies = {}  # noqa: RUF012

    def cp_file(self, source, target):
        self.pipe_file(target, b"")
        self.copies[target] = [source, None]  # it is done at the second look

    def info(self, path, **options):
        if self.copies.get(path) and (source := self.copies[path].pop()):
            self.pipe_file(path, self.cat_file(source))
        return {**super().info(path), "etag": '"0x8D"'}

    def find(self, path, detail=False, **options):
        found = super().find(path, detail=detail, **options)
        return {name: {**details, "etag": "0x8D"} for name, details in found.items()} if detail else found


@pytest.mark.parametrize("store", [Blobs, Azure])
def test_the_ways_of_other_object_stores(store, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules["fsspec.registry"]._registry, store.protocol, store)
    folder = f"{store.protocol}://{tmp_path.name}/a[1]"
    dl.save_batches(numbered(4, 100), folder, 2)
    dl.save_batches(DATA, folder, 15, overwrite=True)
    assert dl.open(folder)[:] == DATA
    assert names(f"memory://{tmp_path.name}") == ["a[1]/dataset-0.bin", "a[1]/dataset-1.bin"]


def test_an_unfinished_copy_never_takes_the_place_of_its_source(tmp_path, monkeypatch):
    def broken_off(system, source, target):
        system.pipe_file(target, b"half")
        raise ConnectionError("the network is down")

    folder = f"memory://{tmp_path.name}/a"
    dl.save_batches(DATA, folder, 10)
    monkeypatch.setattr(MemoryFileSystem, "cp_file", broken_off)
    with pytest.raises(OSError, match="the network is down"):
        dl.save_batches(numbered(4, 100), folder, overwrite=True)
    assert dl.open(folder)[:] == DATA
