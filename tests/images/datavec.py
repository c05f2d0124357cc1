"""Real DataVec reads images. Each function starts one JVM for all that it is asked."""

import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

import dl4j_dataset as dl
import real_dl4j


class Folder(NamedTuple):
    data: dl.DataSet  # in the order of `files`, and without names for its classes
    classes: list[str]
    files: list[str]  # below the folder, with "/", and sorted


def read_files(jobs, release=real_dl4j.LATEST):
    """NativeImageLoader's [channels, height, width] for each (path, size or None, channels), or None where it fails."""
    with tempfile.TemporaryDirectory() as scratch:
        outputs = [Path(scratch, f"{number}.bin") for number in range(len(jobs))]
        lines = [
            ("file", Path(path).absolute(), output, *(size or (0, 0)), channels)
            for (path, size, channels), output in zip(jobs, outputs, strict=True)
        ]
        answers = _run(lines, release)
        return [dl.load_array(output)[0] if done else None for output, done in zip(outputs, answers, strict=True)]


def read_folder(folder, size, channels, release=real_dl4j.LATEST):
    """What ImageRecordReader with ParentPathLabelGenerator makes of a folder of classes.

    DataVec takes the files in the order of the file system, so the examples are sorted here by their paths.
    """
    folder = Path(folder).absolute()
    with tempfile.TemporaryDirectory() as scratch:
        assert _run([("folder", folder, scratch, *size, channels, 2**20)], release) == [True], "DataVec failed"
        classes, uris = (Path(scratch, name).read_text("utf-8").splitlines() for name in ("classes.txt", "files.txt"))
        data = dl.load(Path(scratch, "dataset-0.bin"))
    files = [Path(url2pathname(urlsplit(uri).path)).relative_to(folder).as_posix() for uri in uris]
    order = sorted(range(len(files)), key=files.__getitem__)
    return Folder(data[order], classes, sorted(files))


def _run(jobs, release):
    lines = "".join("\t".join(map(str, job)) + "\n" for job in jobs)
    command = real_dl4j.command("images.DataVec", release)
    done = subprocess.run(command, input=lines, capture_output=True, encoding="utf-8", errors="replace")
    answers = [line for line in done.stdout.splitlines() if line.startswith(("done ", "failed "))]
    assert done.returncode == 0 and len(answers) == len(jobs), done.stdout[-2000:] + done.stderr[-2000:]
    return [answer.startswith("done ") for answer in answers]
