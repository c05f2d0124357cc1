"""The pipeline against a bare loop, PyTorch, Grain and MindSpore, and its memory over a long stream.

    python scripts/benchmarks/pipeline.py [--quick] [a] [b] [c] [d] [e] [f] [g] [h] [memory]

a  60,000 images of 28 x 28 bytes from __getitem__, shuffled, rescaled, in batches of 32
b  the same from arrays
c  20,000 sequences of 20 to 200 steps by 16 from a generator, in padded batches of 64
d  2,000 rows of 150 KB that each cost about a millisecond of Python, in batches of 32, with two workers
e  as a, and each image is cropped by a function in `map`
f  as a, and __getitem__ flips each image at random
g  as a, in batches of 4
h  2,000 JPEG files of 500 x 375, shuffled, decoded, cropped at random to 224 x 224, flipped, normalized and laid
   channels first, in batches of 32, with two workers

Each epoch runs in a new process. The clock runs from building the pipeline to its last batch, so it counts starting the
workers but not imports. Peers that are not installed are left out.

Under a seed, each batch pays for saving the caller's random generators, which job g shows, and each row of code that
draws pays for seeding, which job f shows. A stream, as in job c, has generators of its own to save too. There, only
ours copies each row as it is read, and the peers lose much time to page faults, which depend on the state of malloc.
"""

from __future__ import annotations

import importlib
import importlib.util
import itertools
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import QUICK, Job, Timed, peak_megabytes, race, report

SCALE = 1 / 255
SHRINK = 20 if QUICK else 1


class Images:
    shape = (28, 28, 1)

    def __init__(self):
        rng = np.random.default_rng(0)
        self.x = rng.integers(0, 256, (60_000 // SHRINK, 28, 28, 1), np.uint8)
        self.y = rng.integers(0, 10, len(self.x), np.int32)

    def __len__(self):
        return len(self.y)

    def __getitem__(self, index):
        return self.x[index], self.y[index, ...]  # an array, since MindSpore refuses scalars under NumPy 2

    def expected(self, batch):
        return batch.dtype == np.float32 and batch.shape[1:] == self.shape and 0.9 < batch.max() <= 1


def cropped(image):
    return image[2:26, 2:26]


class ToCrop(Images):
    shape = (24, 24, 1)


class Cropping:
    """PyTorch's way to map."""

    def __init__(self, source):
        self.x, self.y = source.x, source.y

    def __len__(self):
        return len(self.y)

    def __getitem__(self, index):
        return cropped(self.x[index]), self.y[index, ...]


class Flipped(Images):
    def __getitem__(self, index):
        image = self.x[index]
        return image[:, ::-1].copy() if random.random() < 0.5 else image, self.y[index, ...]


class Sequences:
    def __init__(self):
        rng = np.random.default_rng(0)
        self.steps = rng.random((1200, 16), np.float32)
        self.lengths = rng.integers(20, 201, 20_000 // SHRINK).tolist()
        self.y = rng.integers(0, 10, len(self.lengths), np.int32)

    def rows(self):
        for index, length in enumerate(self.lengths):
            yield self.steps[index % 1000 : index % 1000 + length], self.y[index, ...]

    def expected(self, batch):
        return batch.any(axis=2).sum(axis=1).tolist() == self.lengths[-len(batch) :]


class Heavy:
    def __init__(self):
        self.y = np.arange(2000 // SHRINK, dtype=np.int32) % 10

    def __len__(self):
        return len(self.y)

    def __getitem__(self, index):
        shade = int(index)
        for step in range(16_000):
            shade = (shade + step * step) % 251
        return np.full((224, 224, 3), shade, np.uint8), self.y[index, ...]

    def expected(self, batch):
        return np.array_equal(batch[-1], self[len(self) - 1][0])


class Photos:
    mean, std = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)
    y = np.arange(2000 // SHRINK) % 10

    def __init__(self):
        self.folder = os.environ["PHOTOS"]
        for module in ("cv2", "PIL.Image", "PIL.JpegImagePlugin"):  # which ours imports on use
            importlib.import_module(module)

    def expected(self, batch):
        return batch.dtype == np.float32 and batch.shape[1:] == (3, 224, 224) and -2.2 < batch.min() < batch.max() < 2.7


def write_photos(folder, labels=Photos.y):
    """Parts of scikit-learn's two photos, in a folder for each class."""
    from PIL import Image
    from sklearn.datasets import load_sample_images

    photos, rng = load_sample_images().images, np.random.default_rng(0)
    for number, label in enumerate(labels):
        top, left = rng.integers(53), rng.integers(141)
        Path(folder, str(label)).mkdir(exist_ok=True)
        part = photos[number // 10 % 2][top : top + 375, left : left + 500]
        Image.fromarray(part).save(Path(folder, str(label), f"{number}.jpg"), quality=90)


def rescaled(images):
    return np.multiply(images, np.float32(SCALE), dtype=np.float32)


def padded(rows):
    batch = np.zeros((len(rows), max(len(x) for x, _ in rows), 16), np.float32)
    for place, (x, _) in enumerate(rows):
        batch[place, : len(x)] = x
    return batch, np.stack([y for _, y in rows])


def bare_loop(_, job, source):
    if job == "c":
        rows = source.rows()
        while some := list(itertools.islice(rows, 64)):
            yield padded(some)
        return
    order = np.random.default_rng().permutation(len(source))
    for start in range(0, len(order), 32):
        picks = order[start : start + 32]
        if job == "a":
            rows = [source[index] for index in picks.tolist()]
            yield rescaled(np.stack([x for x, _ in rows])), np.stack([y for _, y in rows])
        else:
            yield rescaled(source.x[picks]), source.y[picks]


def generator_dataset(ds, job, source):
    """The same code for this package and for MindSpore."""
    if job in "aefg":
        data = ds.GeneratorDataset(source, ["x", "y"])
        data = data.map(cropped) if job == "e" else data
        data = data.map(ds.vision.Rescale(SCALE, 0)).batch(4 if job == "g" else 32)
    elif job == "b":
        data = ds.NumpySlicesDataset((source.x, source.y[:, None])).map(ds.vision.Rescale(SCALE, 0)).batch(32)
    elif job == "h":
        vision = ds.vision
        steps = [vision.Decode(), vision.RandomCrop(224), vision.RandomHorizontalFlip()]
        steps += [vision.Normalize(source.mean, source.std), vision.HWC2CHW()]
        data = ds.ImageFolderDataset(source.folder).map(steps, num_parallel_workers=2).batch(32)
    elif job == "c":
        data = ds.GeneratorDataset(source.rows, ["x", "y"]).padded_batch(64, pad_info={})
    else:
        data = ds.GeneratorDataset(source, ["x", "y"], shuffle=False, num_parallel_workers=2).batch(32)
    return data.create_tuple_iterator(num_epochs=1, output_numpy=True)


def seeded(ds, job, source):
    ds.config.set_seed(1)
    return generator_dataset(ds, job, source)


def pytorch(torch, job, source):
    data = torch.utils.data
    if job == "c":
        stream = type("Stream", (data.IterableDataset,), {"__iter__": lambda _: source.rows()})
        yield from data.DataLoader(stream(), 64, collate_fn=padded)
        return
    if job == "b":
        source = data.TensorDataset(torch.from_numpy(source.x), torch.from_numpy(source.y))
    elif job == "e":
        source = Cropping(source)
    for x, y in data.DataLoader(source, 4 if job == "g" else 32, shuffle=job != "d", num_workers=2 * (job == "d")):
        yield (x if job == "d" else x.float() * SCALE).numpy(), y.numpy()


def with_torchvision(v2, _, source):
    """On tensors of bytes, as its guide to speed advises."""
    import torch
    import torchvision

    steps = [v2.RandomCrop(224), v2.RandomHorizontalFlip(), v2.ToDtype(torch.float32)]
    steps.append(v2.Normalize(source.mean, source.std, inplace=True))
    photos = torchvision.datasets.ImageFolder(source.folder, v2.Compose(steps), loader=torchvision.io.decode_image)
    for x, y in torch.utils.data.DataLoader(photos, 32, shuffle=True, num_workers=2):
        yield x.numpy(), y.numpy()


def grain(grain, _, source):
    class Rows(grain.DatasetIterator):
        rows = source.rows()
        get_state = set_state = None

        def __next__(self):
            return next(self.rows)

    class Stream(grain.IterDataset):
        def __iter__(self):
            return Rows()

    return Stream().batch(64, batch_fn=padded)


CONTESTANTS = {
    "ours": ("dl4j_dataset.pipeline", generator_dataset),
    "ours, with a seed": ("dl4j_dataset.pipeline", seeded),
    "the bare loop": ("numpy", bare_loop),
    "PyTorch": ("torch", pytorch),
    "PyTorch with torchvision": ("torchvision.transforms.v2", with_torchvision),
    "Grain": ("grain.python", grain),
    "MindSpore": ("mindspore.dataset", generator_dataset),
}
JOBS = {  # title, source, and peers
    "a": ("rows from __getitem__", Images, ["the bare loop", "PyTorch", "MindSpore"]),
    "b": ("rows from arrays", Images, ["the bare loop", "PyTorch"]),
    "c": ("padded sequences", Sequences, ["the bare loop", "PyTorch", "Grain"]),
    "d": ("heavy rows, two workers", Heavy, ["PyTorch"]),
    "e": ("rows through a function", ToCrop, ["PyTorch"]),
    "f": ("rows that draw", Flipped, ["PyTorch"]),
    "g": ("batches of 4", Images, ["PyTorch"]),
    "h": ("decode, random crop, flip and normalize", Photos, ["PyTorch with torchvision", "MindSpore"]),
}


def one_epoch(contestant, job):
    """Prints the seconds for each row, and whether the epoch was right."""
    module_name, build = CONTESTANTS[contestant]
    module, source, labels = importlib.import_module(module_name), JOBS[job][1](), []
    start = time.perf_counter()
    for x, y in build(module, job, source):
        end, last = time.perf_counter(), x
        labels.append(y.copy())
    is_right = np.array_equal(np.sort(np.concatenate(labels), axis=None), np.sort(source.y)) and source.expected(last)
    print((end - start) / len(source.y), is_right)


def in_new_process(contestant, job, folder):
    def run():
        command = [sys.executable, __file__, "--one", contestant, job, *["--quick"] * QUICK]
        environment = {**os.environ, "GLOG_v": "4", "PHOTOS": folder}  # the first quiets MindSpore's log
        seconds, verdict = subprocess.check_output(command, text=True, env=environment).split()[-2:]
        return Timed(float(seconds), verdict)

    return Job(run, lambda verdict: verdict == "True")


def speed(job):
    title, _, wanted = JOBS[job]
    peers = [peer for peer in wanted if importlib.util.find_spec(CONTESTANTS[peer][0].split(".")[0])]
    ours = ["ours", "ours, with a seed"]
    with tempfile.TemporaryDirectory() as folder:
        if job == "h":
            write_photos(folder)
        seconds = race({name: in_new_process(name, job, folder) for name in ours + peers}, rounds=5)
    for name in ours:
        report(f"Pipeline, {title}{name.removeprefix('ours')}", 1 / seconds[name], "rows/s")
    for peer in peers:
        target = 1 if peer == "PyTorch" or job == "h" else None
        for name in ours if target else ["ours"]:
            work, note = f"{title}{name.removeprefix('ours')}, against {peer}", f"{1 / seconds[peer]:,.0f} rows/s"
            report(f"Pipeline, {work}", seconds[peer] / seconds[name], "x", at_least=target, note=note)


def memory():
    work = """
rows = lambda: ((np.full((20 + i % 100, 16), i, np.float32), i % 10) for i in range({count}))
data = ds.GeneratorDataset(rows, ["x", "y"]).map(lambda x: x + 1).shuffle(1000)
assert sum(map(len, data.to_datasets(64, num_classes=10))) == {count}
"""
    setup = "import numpy as np, dl4j_dataset.pipeline as ds"
    short, long = (peak_megabytes(work.format(count=count // SHRINK), setup)[1] for count in (20_000, 200_000))
    note = f"{long:.0f} MB against {short:.0f} MB"
    report("Pipeline, peak memory over a stream ten times as long", long / short, "x", at_most=1.1, note=note)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        one_epoch(*sys.argv[2:4])
    else:
        for part in [word for word in sys.argv[1:] if word != "--quick"] or [*JOBS, "memory"]:
            memory() if part == "memory" else speed(part)
