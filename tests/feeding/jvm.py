"""Asks the Java class Batches for epochs, in one JVM for each release."""

import json
import os
from pathlib import Path

import dl4j_dataset as dl
from tests.jvm import start


class Refused(Exception):
    """Java threw one of the exceptions that Batches promises."""


class Feeder:
    def __init__(self, release, folder, options=()):
        self.release, self._folder, self._asked = release, folder, 0
        self.answer = {}
        self._process = start("feeding.Feed", release, folder / "jvm.log", options)

    def close(self):
        self._process.kill()
        self._process.communicate()

    def log(self):
        return (self._folder / "jvm.log").read_text("utf-8")

    def epochs(self, source, epochs, **request):
        """The batches of each epoch, as DL4J saved them. With a `recipe`, the source is a CSV file of raw rows."""
        self._asked += 1
        out = self._folder / str(self._asked)
        self.ask(source, out=out, epochs=epochs, **request)
        return [batches_in(out / str(epoch)) for epoch in range(epochs)]

    def ask(self, source, **request):
        request["source"] = Path(source).resolve()
        print(json.dumps(request, default=os.fspath), file=self._process.stdin, flush=True)
        line = next((line for line in self._process.stdout if line.startswith("answer ")), None)
        assert line, self.log()
        self.answer = json.loads(line.removeprefix("answer "))
        if "refused" in self.answer:
            raise Refused(self.answer["refused"])
        return self.answer

    def batches(self, source, **request):
        return self.epochs(source, 1, **request)[0]


def batches_in(folder):
    return [dl.load(Path(folder, f"dataset-{index}.bin")) for index in range(len(os.listdir(folder)))]
