"""Texts to ids beside plain Python, and JPEGs to batches beside DataVec and OpenCV; and the memory of both."""

from __future__ import annotations

import csv
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
from harness import QUICK, Job, Timed, peak_megabytes, race, report

import dl4j_dataset as dl
from dl4j_dataset._base.threads import cores

sys.path.insert(0, str(Path(__file__).parent.parent))
import real_dl4j

REVIEWS = 500 if QUICK else 50_000
STEPS = 256
PHOTOS = 30 if QUICK else 3000
SIDE = 128


def write_reviews(path: Path, count: int) -> None:
    """As long as IMDB's, with 230 words on average, which follow Zipf's law. Spaces set off the punctuation."""
    random = np.random.default_rng(0)
    letters = np.array(list("abcdefghijklmnopqrstuvwxyz"))
    words = np.array(
        [",", ".", *("".join(random.choice(letters, 2 + len(str(rank)))) for rank in range(90_000))], object
    )
    shares = np.cumsum(1 / np.arange(2, len(words) + 2))
    with path.open("w", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["review", "verdict"])
        for index, length in enumerate(random.lognormal(5.2, 0.7, count).astype(int) + 1):
            text = " ".join(words[shares.searchsorted(random.random(length) * shares[-1])])
            writer.writerow([text.capitalize(), ("bad", "good")[index % 2]])


def with_plain_python(path: Path, out: Path) -> None:
    with path.open(newline="") as stream:
        texts = [row[0].lower().split()[:STEPS] for row in list(csv.reader(stream))[1:]]
    counts = Counter(word for words in texts for word in words)
    ids = {word: index for index, word in enumerate(sorted(sorted(counts), key=counts.get, reverse=True)[:50_000], 2)}
    features, mask = np.zeros((2, len(texts), STEPS), np.float32)
    for row, words in enumerate(texts):
        features[row, : len(words)] = [ids.get(word, 1) for word in words]
        mask[row, : len(words)] = 1
    out.mkdir()
    np.save(out / "features.npy", features)
    np.save(out / "mask.npy", mask)


def texts(folder: Path) -> None:
    path, out = folder / "reviews.csv", folder / "out"
    write_reviews(path, REVIEWS)
    with_plain_python(path, out)
    expected = np.load(out / "features.npy")
    shutil.rmtree(out)

    def agrees(_) -> bool:
        found = np.load(out / "features.npy") if (out / "mask.npy").exists() else dl.open(out)[:].features[:, 0]
        shutil.rmtree(out)
        return np.array_equal(found, expected)

    options = {"text": "review", "label": "verdict", "max_length": STEPS, "labels_2d": True, "batch_size": 256}
    jobs = {"ours": lambda: dl.convert(path, out, **options), "python": lambda: with_plain_python(path, out)}
    seconds = race({name: Job(run, agrees) for name, run in jobs.items()})
    ratio, note = seconds["python"] / seconds["ours"], f"{seconds['ours']:.2f} s"
    report(f"{REVIEWS:,} reviews to padded word ids", ratio, "x the speed of plain Python", at_least=3, note=note)
    header, _, rows = path.read_bytes().partition(b"\n")
    peaks = []
    for copies in (2, 20):
        path.write_bytes(header + b"\n" + rows * copies)
        peaks.append(peak_of(path, out, options))
    report(
        f"Peak memory for {20 * REVIEWS:,} reviews",
        peaks[1] / peaks[0],
        "x that for a tenth",
        note=f"{peaks[1]:.0f} MB",
    )


def write_photos(folder: Path, count: int) -> list[Path]:
    random, paths = np.random.default_rng(0), []
    for index in range(count):
        smooth = cv2.resize(random.integers(0, 256, (24, 32, 3), np.uint8), (500, 375), interpolation=cv2.INTER_CUBIC)
        paths.append(folder / f"class{index % 3}" / f"{index}.jpg")
        paths[-1].parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(paths[-1]), cv2.add(smooth, random.integers(0, 16, smooth.shape, np.uint8)))
    return paths


def with_opencv(paths: list[Path], out: Path) -> None:
    out.mkdir()
    with ThreadPoolExecutor(cores()) as pool:
        images = pool.map(lambda path: cv2.resize(cv2.imread(str(path)), (SIDE, SIDE)), paths)
        for start in range(0, len(paths), 32):
            batch = np.stack([next(images) for _ in paths[start : start + 32]])
            np.save(out / f"{start}.npy", batch.transpose(0, 3, 1, 2).astype(np.float32, order="C"))


def images(folder: Path) -> None:
    source, out = folder / "photos", folder / "out"
    paths = write_photos(source, PHOTOS)
    expected = sum(int(cv2.resize(cv2.imread(str(path)), (SIDE, SIDE)).sum()) for path in paths)

    def agrees(_) -> bool:
        arrays = [*map(np.load, out.glob("*.npy")), *(dl.load(path).features for path in out.glob("*.bin"))]
        shutil.rmtree(out)
        return sum(array.sum(dtype=np.float64) for array in arrays) == expected

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(real_dl4j.command("images.DataVec", jvm_options=()), text=True, **pipes) as java:

        def with_datavec() -> Timed:
            out.mkdir()
            print("folder", source, out, SIDE, SIDE, 3, 32, sep="\t", file=java.stdin, flush=True)
            answer = next(line for line in java.stdout if line.startswith(("done", "failed")))
            return Timed(float(answer.removeprefix("done")), None)

        options = {"as_datavec": True, "image_size": SIDE, "batch_size": 32}
        jobs = {
            "ours": lambda: dl.convert(source, out, **options),
            "opencv": lambda: with_opencv(paths, out),
            "datavec": with_datavec,
        }
        seconds = race({name: Job(run, agrees) for name, run in jobs.items()}, rounds=3)
    work, own = f"{PHOTOS:,} JPEGs of 500 x 375 to batches of {SIDE} x {SIDE}", seconds["ours"]
    report(work, seconds["datavec"] / own, "x the speed of DataVec", at_least=5, note=f"{own:.2f} s")
    report(work, own / seconds["opencv"], "x the time of a bare OpenCV loop", at_most=1.3)
    write_photos(folder / "few", PHOTOS // 10)
    small, large = (peak_of(place, out, options) for place in (folder / "few", source))
    report(f"Peak memory for {PHOTOS:,} JPEGs", large / small, "x that for a tenth", note=f"{large:.0f} MB")


def peak_of(source: Path, out: Path, options: dict[str, object]) -> float:
    _, peak = peak_megabytes(f"dl.convert({str(source)!r}, {str(out)!r}, **{options})", "import dl4j_dataset as dl")
    shutil.rmtree(out)
    return peak


if __name__ == "__main__":
    for topic in (texts, images):
        with tempfile.TemporaryDirectory() as scratch:
            topic(Path(scratch))
