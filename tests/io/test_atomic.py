"""Old data is never lost, and nothing half-written is ever where DL4J looks."""

import errno
import os
import re
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import dl4j_dataset as dl
from dl4j_dataset._base.wording import speaking_of_flags
from dl4j_dataset._io import atomic
from dl4j_dataset._io.outputs import Outputs
from dl4j_dataset._io.places import writing

OLD = dl.DataSet(np.zeros((6, 2), "f4"))
NEW = dl.DataSet(np.ones((4, 2), "f4"))
posix = pytest.mark.skipif(os.name != "posix", reason="sets up its fault with POSIX calls")


@pytest.fixture(params=["linux", "portable"])
def system(request, monkeypatch):
    if request.param == "portable":
        monkeypatch.setattr(atomic, "_CAN_NAME_OPEN_FILES", False)
        monkeypatch.setattr(atomic, "_exchange_in_one_step", lambda *_: False)


@pytest.fixture
def refuse(monkeypatch):
    """Makes calls fail as they do on Windows while a virus scanner holds a file, which cannot be had on POSIX."""
    monkeypatch.setattr(atomic, "_PAUSES", (0, 0, 0))
    monkeypatch.setattr(atomic, "_exchange_in_one_step", lambda *_: False)

    def start(is_refused, calls=("rename", "replace")):
        def guarded(call):
            def attempt(*paths, **options):
                if is_refused(*map(str, paths)):
                    raise PermissionError(errno.EACCES, "Access is denied", paths[0])
                return call(*paths, **options)

            return attempt

        for name in calls:
            monkeypatch.setattr(os, name, guarded(getattr(os, name)))

    return start


def kept_in(error):
    return [Path(path) for path in re.findall(r"kept as (.+?\.partial)", error.strerror)]


@pytest.fixture
def old(tmp_path):
    dl.save_batches(OLD, tmp_path / "out", 2)
    return tmp_path / "out"


def held(folder):
    names = sorted(os.listdir(folder))
    assert names == [f"dataset-{i}.bin" for i in range(len(names))]
    return [dl.load(folder / name) for name in names]


def child(folder, program):
    start = "import os, resource, signal, numpy as np, dl4j_dataset as dl; big = dl.DataSet(np.ones((3000, 1000)))\n"
    return subprocess.run([sys.executable, "-c", start + program], cwd=folder, capture_output=True, text=True)


def test_a_folder_holds_the_batches_and_nothing_else(tmp_path):
    pieces = (OLD[start:stop] for start, stop in [(0, 1), (1, 1), (1, 6)])
    assert dl.save_batches(pieces, tmp_path / "new" / "out", 4) == 2
    assert held(tmp_path / "new" / "out") == OLD.batches(4)
    assert os.listdir(tmp_path / "new") == ["out"]


def test_rebatching_copes_with_a_source_that_refills_one_array(tmp_path):
    def refilled(x):
        for value in range(4):
            x[:] = value
            yield dl.DataSet(x)

    dl.save_batches(refilled(np.empty((1, 1))), tmp_path / "out", 4)
    assert held(tmp_path / "out")[0].features.ravel().tolist() == [0, 1, 2, 3]


def test_an_earlier_run_is_replaced_only_on_request(old, system):
    with pytest.raises(FileExistsError, match="overwrite=True"):
        dl.save_batches(NEW, old)
    assert held(old) == OLD.batches(2)
    old.chmod(0o750)
    mode = old.stat().st_mode  # Windows keeps only a part of it
    dl.save_batches(NEW, old, overwrite=True)
    assert (held(old), os.listdir(old.parent), old.stat().st_mode) == ([NEW], ["out"], mode)


@pytest.mark.parametrize("name", ["notes.txt", "dataset-01.bin", "test/dataset-0.bin", "dataset-9.bin/keep"])
@pytest.mark.parametrize("late", [False, True])
def test_no_other_file_is_ever_deleted(old, name, late):
    def add():
        (old / name).parent.mkdir(exist_ok=True)
        (old / name).write_text("mine")
        yield NEW

    with pytest.raises(FileExistsError, match=name):
        dl.save_batches(add() if late else list(add()), old, overwrite=True)
    assert ((old / name).read_text(), dl.load(old / "dataset-2.bin")) == ("mine", OLD[4:])


@pytest.mark.parametrize("batches", [[], [NEW, "text"], [NEW, NEW.to_multi()]])
def test_a_source_that_fails_leaves_the_old_folder(old, batches):
    with pytest.raises((dl.DataError, TypeError)):
        dl.save_batches(batches, old, overwrite=True)
    assert (held(old), os.listdir(old.parent)) == (OLD.batches(2), ["out"])


def test_a_folder_can_be_rewritten_from_itself(old):
    dl.save_batches((dl.load(old / f"dataset-{i}.bin") for i in range(3)), old, 5, overwrite=True)
    assert held(old) == OLD.batches(5)


def test_the_working_folder_is_not_replaced(old, monkeypatch):
    monkeypatch.chdir(old)
    with pytest.raises(OSError, match="name a folder inside it"):
        dl.save_batches(NEW, ".", overwrite=True)


def test_new_data_is_on_disk_before_old_data_goes(old, system, monkeypatch):
    seen, sync = [], os.fsync
    monkeypatch.setattr(os, "fsync", lambda descriptor: (seen.append(dl.load(old / "dataset-0.bin")), sync(descriptor)))
    NEW.save(old / "dataset-0.bin")
    assert seen == [OLD[:2]]
    dl.save_batches(OLD, old, 3, overwrite=True)
    assert seen[1:3] == [NEW, NEW]


@posix
@pytest.mark.parametrize("save", ["big.save('out/dataset-0.bin')", "dl.save_batches(big, 'out', 2000, overwrite=True)"])
@pytest.mark.parametrize("killed", [False, True])
def test_a_write_that_stops_half_way(old, save, killed):
    # At the size limit the system fails the write, as on a full disk, or kills the process inside it.
    action = "SIG_DFL" if killed else "SIG_IGN"
    limits = "resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); resource.setrlimit(resource.RLIMIT_FSIZE, (10**6,) * 2)"
    no_reserving = "os.__dict__.pop('posix_fallocate', None)"
    done = child(old.parent, f"signal.signal(signal.SIGXFSZ, signal.{action}); {limits}; {no_reserving}; {save}")
    assert done.returncode < 0 if killed else "File too large: 'out" in done.stderr
    assert held(old) == OLD.batches(2)
    assert killed or os.listdir(old.parent) == ["out"]


@posix
def test_a_kill_where_files_cannot_be_nameless(old):
    portable = "dl._io.atomic._CAN_NAME_OPEN_FILES = False; os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)"
    assert child(old, f"{portable}; big.save('dataset-0.bin')").returncode < 0
    (left,) = old.glob(".dataset-0.bin.*.partial")
    left.unlink()
    assert held(old) == OLD.batches(2)


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid(), reason="only root can give files away")
def test_the_owner_and_group_are_kept(old, system):
    os.chown(old, 1234, 4321)
    old.chmod(0o2770)
    dl.save_batches(NEW, old, overwrite=True)
    file = old / "dataset-0.bin"
    assert (old.stat().st_uid, old.stat().st_gid, file.stat().st_gid) == (1234, 4321, 4321)
    os.chown(file, 1234, 1234)
    OLD.save(file)
    assert (file.stat().st_uid, file.stat().st_gid) == (1234, 1234)


@posix
def test_a_disk_that_is_really_full(tmp_path, system):
    mount = ["mount", "-t", "tmpfs", "-o", "size=1m", "small", tmp_path]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a small file system")
    try:
        out, big = tmp_path / "out", dl.DataSet(np.ones((3000, 1000)))
        dl.save_batches(OLD, out, 2)
        for save in (lambda: big.save(out / "dataset-0.bin"), lambda: dl.save_batches(big, out, 10, overwrite=True)):
            with pytest.raises(OSError, match="out") as caught:
                save()
            assert (caught.value.errno, held(out), os.listdir(tmp_path)) == (errno.ENOSPC, OLD.batches(2), ["out"])
    finally:
        subprocess.run(["umount", tmp_path], check=True)


@posix
@pytest.mark.parametrize("save", ["big.save('dataset-0.bin')", "big.save('new.bin')", "dl.save_batches(big, 'new')"])
def test_a_read_only_folder(old, save):
    old.chmod(0o555)
    imports = "big.to_bytes(); dl.save_batches; import shutil"  # another user may not be able to read the code
    done = child(old, f"{imports}; os.geteuid() or os.setuid(65534); {save}")  # nothing is read-only to root
    old.chmod(0o755)
    assert "PermissionError" in done.stderr
    assert ".partial" not in done.stderr.splitlines()[-1]
    assert held(old) == OLD.batches(2)


def test_two_writers_to_one_file(tmp_path, system):
    versions = [dl.DataSet(np.full((300, 1000), value)) for value in range(2)]

    def write(data):
        for _ in range(5):
            data.save(tmp_path / "x.bin")
            assert dl.load(tmp_path / "x.bin") in versions

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write, versions))
    assert os.listdir(tmp_path) == ["x.bin"]


@pytest.mark.parametrize("overwrite", [False, True])
def test_two_writers_to_one_folder(tmp_path, overwrite):
    both = threading.Barrier(2)

    def write(data):
        def batches():
            yield from data.batches(2)
            both.wait(60)

        return dl.save_batches(batches(), tmp_path / "out", overwrite=overwrite)

    with ThreadPoolExecutor(2) as pool:
        failures = [job.exception() for job in [pool.submit(write, OLD), pool.submit(write, NEW)]]
    assert held(tmp_path / "out") in [
        data.batches(2) for data, failed in zip((OLD, NEW), failures, strict=True) if not failed
    ]
    assert [type(failure) for failure in failures if failure] == ([] if overwrite else [FileExistsError])
    assert all("overwrite=True" in str(failure) for failure in failures if failure)
    assert os.listdir(tmp_path) == ["out"]


@posix
def test_links_stay_links(old, system):
    folder, file = old.with_name("folder"), old.with_name("file")
    folder.symlink_to(old)
    file.symlink_to(old / "dataset-0.bin")
    dl.save_batches(NEW, folder, overwrite=True)
    file.chmod(0o600)
    OLD.save(file)
    assert (folder.is_symlink(), file.is_symlink(), held(old)) == (True, True, [OLD])
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


@posix
def test_a_named_pipe_is_written_to_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with ThreadPoolExecutor(1) as pool:
        received = pool.submit(dl.load, tmp_path / "pipe")
        NEW.save(tmp_path / "pipe")
        assert received.result() == NEW


def test_a_missing_folder_is_named(tmp_path, system):
    with pytest.raises(FileNotFoundError, match=r"nowhere[/\\]+x.bin"):
        NEW.save(tmp_path / "nowhere" / "x.bin")


@pytest.mark.parametrize("has_links", [True, False])
def test_a_file_that_appears_meanwhile_is_not_replaced(tmp_path, system, refuse, monkeypatch, has_links):
    path = tmp_path / "x.bin"
    if not has_links:
        monkeypatch.setattr(atomic, "_CAN_NAME_OPEN_FILES", False)
        refuse(lambda *_: True, ["link"])
    with pytest.raises(FileExistsError, match="x.bin exists.*force=True"), writing(path, overwrite=False) as second:
        second.write(b"the second")
        with writing(path, overwrite=False) as first:
            first.write(b"the first")
    with pytest.raises(FileExistsError), writing(path, overwrite=False):
        pytest.fail("the refusal comes before the work")
    assert (path.read_bytes(), os.listdir(tmp_path)) == (b"the first", ["x.bin"])


def test_of_many_writers_to_one_new_file_one_wins(tmp_path, system):
    together = threading.Barrier(6)

    def write(number):
        with writing(tmp_path / "x", overwrite=False) as writer:
            writer.write(bytes([number]))
            together.wait(60)

    with ThreadPoolExecutor(6) as pool:
        failures = [job.exception() for job in [pool.submit(write, number) for number in range(6)]]
    assert [type(failure) for failure in failures if failure] == [FileExistsError] * 5
    assert ((tmp_path / "x").read_bytes(), os.listdir(tmp_path)) == (bytes([failures.index(None)]), ["x"])


@pytest.mark.parametrize("has_desktop_file", [False, True])
@pytest.mark.filterwarnings("ignore::dl4j_dataset.DataWarning")
def test_a_folder_that_appears_at_the_last_moment_is_not_replaced(tmp_path, monkeypatch, has_desktop_file):
    out, rename = tmp_path / "out", os.rename
    if has_desktop_file:
        out.mkdir()
        (out / ".DS_Store").touch()

    def overtaken(*paths):
        monkeypatch.setattr(os, "rename", rename)
        dl.save_batches(OLD, out)
        rename(*paths)

    monkeypatch.setattr(os, "rename", overtaken)
    with pytest.raises(FileExistsError, match="earlier run"):
        dl.save_batches(NEW, out)
    assert (held(out), list(tmp_path.glob("*.partial"))) == ([OLD], [])


def test_the_advice_names_what_the_caller_would_type(old):
    with pytest.raises(FileExistsError, match="pass force=True$"):
        dl.convert(NEW, old, batch_size=2)
    with pytest.raises(FileExistsError, match="pass overwrite=True$"):
        dl.save_batches(NEW, old)
    with pytest.raises(FileExistsError, match="pass --force$"), speaking_of_flags():
        dl.save_batches(NEW, old)


@pytest.mark.parametrize("refused", [{0}, {1}, {0, 1}, {1, 2}, {1, 2, 3}])
def test_a_refused_rename_is_tried_again(old, system, refuse, refused):
    calls = []
    refuse(lambda *paths: calls.append(paths) or len(calls) - 1 in refused)
    dl.save_batches(NEW, old, overwrite=True)
    assert (held(old), os.listdir(old.parent)) == ([NEW], ["out"])
    calls.clear()
    OLD.save(old / "dataset-0.bin")
    assert held(old) == [OLD]


@pytest.mark.skipif(os.name != "nt", reason="only Windows refuses to replace an open file")
def test_a_file_that_is_really_held_open(old, monkeypatch):
    path = old / "dataset-0.bin"
    with open(path, "rb") as scanner:
        monkeypatch.setattr(atomic.time, "sleep", lambda _: None)
        with pytest.raises(PermissionError) as caught:
            NEW.save(path)
        assert (dl.load(*kept_in(caught.value)), dl.load(path)) == (NEW, OLD[:2])
        monkeypatch.setattr(atomic.time, "sleep", lambda _: scanner.close())
        NEW.save(path)
    assert dl.load(path) == NEW


def test_a_file_that_cannot_get_its_name_is_kept(old, system, refuse):
    refuse(lambda *_: True)
    with pytest.raises(PermissionError, match="Access is denied") as caught:
        NEW.save(old / "dataset-0.bin")
    (kept,) = kept_in(caught.value)
    assert (caught.value.filename, dl.load(kept)) == (str(old / "dataset-0.bin"), NEW)
    assert dl.load(old / "dataset-0.bin") == OLD[:2]


@pytest.mark.parametrize(("name", "source"), [("out", "out"), ("out", ".partial"), ("new", ".partial")])
def test_a_folder_that_cannot_get_its_name_is_kept(old, refuse, name, source):
    refuse(lambda path, _: path.endswith(source))
    with pytest.raises(PermissionError) as caught:
        dl.save_batches(NEW, old.with_name(name), overwrite=True)
    (kept,) = kept_in(caught.value)
    assert (held(kept), held(old), len(os.listdir(old.parent))) == ([NEW], OLD.batches(2), 2)


def test_an_old_folder_that_cannot_go_back_is_named_too(old, refuse):
    refuse(lambda _, target: target.endswith("out"))
    with pytest.raises(PermissionError) as caught:
        dl.save_batches(NEW, old, overwrite=True)
    aside = Path(caught.value.strerror.rpartition("The old folder is now ")[2])
    assert (held(*kept_in(caught.value)), held(aside)) == ([NEW], OLD.batches(2))


def test_an_old_batch_that_cannot_be_deleted_does_not_fail_the_run(old, refuse):
    refuse(lambda path: path.endswith("dataset-1.bin"), ["unlink"])
    with pytest.warns(dl.DataWarning, match=r"was replaced.*dataset-1.bin.*\.old"):
        dl.save_batches(NEW, old, overwrite=True)
    assert (held(old), [path.name for path in old.parent.glob("*.old/*")]) == ([NEW], ["dataset-1.bin"])


def test_no_finished_output_of_a_run_is_thrown_away(tmp_path, system, refuse):
    for name in "abc":
        (tmp_path / name).write_text("old")
    refuse(lambda source, _: source.endswith("b"))
    with pytest.raises(PermissionError) as caught, Outputs(overwrite=True) as outputs:
        for name in "abc":
            outputs.file(str(tmp_path / name)).write(name.encode())
        outputs.finish()
    assert [path.read_text() for path in kept_in(caught.value)] == ["b", "a", "c"]
    assert [(tmp_path / name).read_text() for name in "abc"] == ["old", "old", "old"]


def test_unfinished_outputs_are_thrown_away_whatever_the_error(tmp_path, system, refuse):
    (tmp_path / "other").touch()
    refuse(lambda _, target: target.endswith("other"))
    with pytest.raises(PermissionError) as caught, Outputs(overwrite=True) as outputs:
        outputs.file(str(tmp_path / "a"))
        outputs.file(str(tmp_path / "b"))
        NEW.save(tmp_path / "other")
    assert set(tmp_path.iterdir()) == {tmp_path / "other", *kept_in(caught.value)}


@pytest.mark.parametrize("name", [".DS_Store", "Thumbs.db", "desktop.ini", "._dataset-0.bin"])
@pytest.mark.parametrize("has_batches", [True, False])
def test_a_desktops_file_is_moved_out_of_a_folder_of_batches(old, system, name, has_batches):
    for batch in [] if has_batches else list(old.iterdir()):
        batch.unlink()
    (old / name).write_text("view")
    with pytest.warns(dl.DataWarning, match=name) as caught:
        dl.save_batches(NEW, old, overwrite=has_batches)
    (aside,) = set(old.parent.iterdir()) - {old}
    assert (held(old), os.listdir(aside), (aside / name).read_text()) == ([NEW], [name], "view")
    assert aside.name in str(caught[0].message)


def test_a_desktops_file_stays_at_the_top_of_a_split(tmp_path, system):
    out = tmp_path / "out"
    dl.convert(OLD, out, batch_size=9, split=3)
    (out / ".DS_Store").write_text("view")
    dl.convert(NEW, out, batch_size=9, split=3, force=True)
    assert (held(out / "test"), (out / ".DS_Store").read_text(), os.listdir(tmp_path)) == ([NEW[3:]], "view", ["out"])


def test_a_failed_run_leaves_a_desktops_file_where_it_was(old):
    (old / "Thumbs.db").write_text("view")
    with pytest.raises(TypeError):
        dl.save_batches([NEW, "text"], old, overwrite=True)
    assert ((old / "Thumbs.db").read_text(), os.listdir(old.parent)) == ("view", ["out"])
