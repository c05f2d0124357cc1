"""Talks to the Java trials: one JVM for each release, asked one thing at a time."""

import itertools
import json
import os
import threading
import warnings
from dataclasses import dataclass, field

import numpy as np

import dl4j_dataset as dl
from tests.check.data import saved
from tests.jvm import start

TIME_LIMIT = 60
GRACE = 60


@dataclass
class Outcome:
    error: str = ""
    hung: bool = False
    score: float | None = None
    weights: list = field(default_factory=list, repr=False)
    learned: bool = False
    batches: int | None = None
    accuracy: float | None = None
    data: dl.DataSet | None = None

    @property
    def has_nan(self):
        return not np.isfinite(np.array(self.weights, float)).all()

    @property
    def trained(self):
        return self.learned and not self.has_nan

    def learned_as(self, other):
        assert self.trained and other.trained, (self, other)
        return np.allclose(self.weights, other.weights, atol=1e-5)


class Dl4j:
    def __init__(self, release, folder):
        self.release = release
        self._folder = folder
        self._numbers = itertools.count()
        self._log = folder / "jvm.log"
        self._start()

    def _start(self):
        program = "check.OldTrials" if self.release == "0.9.1" else "check.NewTrials"
        options = ["-XX:-CreateCoredumpOnCrash", "-XX:+DisableExplicitGC"]
        self._process = start(program, self.release, self._log, options, self._folder)

    def close(self):
        self._process.kill()
        self._process.communicate()

    def ask(self, *words, seconds=TIME_LIMIT):
        """Faulty data can damage native memory and kill the JVM later, so a trial fails only if it kills a new one."""
        try:
            return self._ask(words, seconds)
        except (BrokenPipeError, ChildProcessError) as death:
            print(death)
            self.close()
            self._start()
            return self._ask(words, seconds)

    def _ask(self, words, seconds):
        print(seconds, *words, sep="\t", file=self._process.stdin, flush=True)
        watchdog = threading.Timer(seconds + GRACE, self._process.kill)  # native code can freeze the whole JVM
        watchdog.start()
        try:
            for line in self._process.stdout:
                if line.startswith("answer "):
                    return Outcome(**json.loads(line.removeprefix("answer ")))
        finally:
            watchdog.cancel()
        raise ChildProcessError(f"the JVM died at {words}:\n{self._log.read_text(errors='replace')[-2000:]}")

    def new_path(self):
        return self._folder / f"item{next(self._numbers)}"

    def file(self, data, release=None):
        """A path as it is, or a new file that holds a DataSet or a Record."""
        return data if isinstance(data, os.PathLike) else saved(data, self.new_path(), release or self.release)

    def folder(self, batches):
        folder = self.new_path()
        folder.mkdir()
        for number, batch in enumerate(batches):
            self.file(batch).rename(folder / f"dataset-{number}.bin")
        return folder

    def model(self, network):
        if isinstance(network, os.PathLike):
            return network
        path = self._folder / f"{network}.zip"
        if not path.exists():
            outcome = self.ask("save-model", network, path)
            assert not outcome.error, outcome.error
        return path

    def trained(self, network, normalizer, data):
        """The name of a model that Java has trained on the data, scaled, and saved with that normalizer."""
        path = self.new_path().with_suffix(".zip")
        outcome = self.ask("train-scaled", path, network, normalizer, self.file(data))
        assert not outcome.error, outcome.error
        return path.stem

    def fit(self, network, data):
        path = self.file(data)
        action = "fit-folder" if path.is_dir() else "fit-multi" if path.read_bytes()[:2] == b"\0\0" else "fit"
        return self.ask(action, network, path)

    def make(self, action, *words):
        """For the actions that give a DataSet."""
        path = self.new_path()
        outcome = self.ask(action, path, *words)
        if not outcome.error:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", dl.DataWarning)
                outcome.data = dl.load(path)
        return outcome
