from pathlib import Path

import numpy as np
import pandas as pd

import dl4j_dataset as dl

W = {"time": "day", "label": "v", "regression": True, "window": 2, "labels_2d": True}


def series(times, **columns):
    """The values count from 1."""
    return pd.DataFrame({"day": times, "v": np.arange(1.0, len(times) + 1), **columns})


def days(count, start="2024-01-01", freq="D"):
    return pd.date_range(start, periods=count, freq=freq)


def convert(source, **options):
    """The result, and the examples of each part."""
    for earlier in Path().glob("out*.*"):
        earlier.unlink()
    result = dl.convert(source, "out.bin", **options)
    return result, *(dl.load(part.place) for part in result.parts.values())


def pairs(data):
    """Each window's first channel, with its labels."""
    return list(zip(data.features[:, 0].tolist(), data.labels.tolist(), strict=True))


def targets(data):
    return data.labels.reshape(-1).tolist()


def panel(seed):
    """Series of different lengths, starts and sizes, with gaps, in a random order; and options for their windows."""
    random = np.random.default_rng(seed)
    freq = ["D", "h", "MS", "7D", "15min", "B"][seed % 6]
    calendar, frames = pd.date_range("2023-12-04", periods=80, freq=freq), []
    for name in "abcd"[: random.integers(1, 5)]:
        times = calendar[random.integers(0, 20) :][: random.integers(30, 50)]
        if freq != "B":  # where a missing day is a holiday
            times = times.delete(random.integers(0, len(times), random.integers(0, 3)))
        size = 10 ** random.integers(0, 3)
        columns = {name: random.integers(1, 100, len(times)) * size for name in ("v", "rain", "price")}
        frames.append(pd.DataFrame({"shop": name, "day": times, **columns}))
    shape = {name: int(random.integers(least, 4)) for name, least in (("window", 1), ("horizon", 1), ("lead", 0))}
    return pd.concat(frames).sample(frac=1, random_state=seed), freq, shape
