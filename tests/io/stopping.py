"""Stops a run at each of its file operations, locally, in fsspec's memory store and on S3."""

import builtins
import os
import shutil
import threading
from contextlib import contextmanager
from pathlib import Path

import fsspec
from fsspec.implementations.memory import MemoryFile, MemoryFileSystem

from dl4j_dataset._io import atomic, locks
from tests.store.s3 import gateway


def visible(files):
    return {name: content for name, content in files.items() if not name.startswith(".") and "/." not in name}


def is_locked(files):
    return any(content and locks.is_lock_name(name.rpartition("/")[2]) for name, content in files.items())


class Store:
    """A folder at `root`. While `watching`, `before()` and `after()` are called around each change of a file."""

    def __init__(self, root, patch):
        self.root, self._patch = root, patch

    @contextmanager
    def watching(self, before, after=lambda: None):
        busy = threading.RLock()
        depth = []

        def watched(call, is_change):
            def operation(*arguments, **named):
                with busy:
                    if depth or not is_change(*arguments, **named):
                        return call(*arguments, **named)
                    depth.append(1)
                    try:
                        before()
                        result = call(*arguments, **named)
                        try:
                            after()
                        except BaseException:
                            getattr(result, "close", lambda: None)()
                            raise
                        return result
                    finally:
                        depth.pop()

            return operation

        with self._patch.context() as patch:
            patch.setattr(atomic, "_PAUSES", ())
            for owner, name, is_change in self._operations():
                patch.setattr(owner, name, watched(getattr(owner, name), is_change))
            yield


def _always(*_, **__):
    return True


class Local(Store):
    def _operations(self):
        names = ("rename", "replace", "link", "unlink", "rmdir", "mkdir", "fsync", "chmod")
        yield from ((os, name, _always) for name in names)
        yield builtins, "open", lambda _, mode="r", *__, **___: mode not in ("r", "rb")
        yield atomic, "_exchange_in_one_step", _always

    def files(self):
        found = (path for path in Path(self.root).rglob("*") if path.is_file())
        return {path.relative_to(self.root).as_posix(): path.read_bytes() for path in found}

    def reset(self, files):
        shutil.rmtree(self.root, ignore_errors=True)
        os.mkdir(self.root)
        for name, content in files.items():
            Path(self.root, name).parent.mkdir(parents=True, exist_ok=True)
            Path(self.root, name).write_bytes(content)


class Memory(Store):
    """It stands for stores that have folders, and is quick enough to fail at every step."""

    def _operations(self):
        yield from ((MemoryFileSystem, name, _always) for name in ("cp_file", "rm_file"))
        yield MemoryFileSystem, "_open", lambda _, __, mode="rb", *___, **____: mode != "rb"

    def files(self):
        start = self.root.removeprefix("memory:/") + "/"
        stored = list(MemoryFileSystem.store.items())
        return {path.removeprefix(start): file.getvalue() for path, file in stored if path.startswith(start)}

    def reset(self, files):
        start = self.root.removeprefix("memory:/") + "/"
        MemoryFileSystem.pseudo_dirs[:] = [path for path in MemoryFileSystem.pseudo_dirs if not path.startswith(start)]
        for name in self.files():
            del MemoryFileSystem.store[start + name]
        for name, content in files.items():
            MemoryFile(fsspec.filesystem("memory"), start + name, content).commit()


class S3:
    """A prefix in a bucket. An OSError of `before()` becomes the server's answer 403."""

    def __init__(self, root, patch, client):
        self.root, self._patch, self._client = root, patch, client
        self._contents = {}  # by ETag

    @contextmanager
    def watching(self, before, after=None):
        def judge(request):
            if request.command in ("GET", "HEAD"):
                return None
            try:
                before()
            except OSError:
                return 403, "AccessDenied"
            return None

        with gateway(self._patch, self._client, judge):
            yield

    def files(self):
        while True:  # other requests of the run are under way
            found = self._listing()
            try:
                for name, tag in found.items():
                    if tag not in self._contents:
                        self._contents[tag] = self._client.cat_file(f"{self.root}/{name}")
            except FileNotFoundError:
                continue
            return {name: self._contents[tag] for name, tag in found.items()}

    def _listing(self):
        bucket, _, start = f"{self.root}/".removeprefix("s3://").partition("/")
        listed = self._client.call_s3("list_objects_v2", Bucket=bucket, Prefix=start).get("Contents", [])
        return {entry["Key"].removeprefix(start): entry["ETag"] for entry in listed}

    def reset(self, files):
        now = self.files()
        if gone := [f"{self.root}/{name}" for name in now if name not in files]:
            self._client.rm(gone)
        for name, content in files.items():
            if now.get(name) != content:
                self._client.pipe_file(f"{self.root}/{name}", content)


def states_during(store, run):
    """What a kill before each operation would leave, and then what the whole run does."""
    states = []
    with store.watching(lambda: states.append(store.files())):
        run()
    return [*states, store.files()]


def distinct(states):
    """One of those that differ only in hidden files other than locks."""
    return list({(frozenset(visible(files).items()), is_locked(files)): files for files in states}.values())


class Trap:
    """Calls `spring` at the operation with this number, and with `stays` at all later ones too."""

    def __init__(self, number, spring, stays=False):
        self._left, self._spring, self._stays = number, spring, stays

    @property
    def has_sprung(self):
        return self._left < 0

    def __call__(self):
        self._left -= 1
        if self._left == -1 or (self._stays and self._left < 0):
            self._spring()
