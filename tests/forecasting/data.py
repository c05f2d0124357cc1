from pathlib import Path

import numpy as np
import pandas as pd

import dl4j_dataset as dl

W = {"time": "day", "label": "v", "regression": True, "window": 2, "labels_2d": True}
BY_MONTH = {"id": "shop", "time": "day", "window": 2, "horizon": 2, "labels_2d": True}
MONTHLY = [  # times, and the two that follow
    ("2022-11-28 2022-12-28 2023-01-28 2023-02-28", "2023-03-28 2023-04-28"),
    ("2023-11-29 2023-12-29 2024-01-29 2024-02-29", "2024-03-29 2024-04-29"),
    ("2022-11-30 2022-12-30 2023-01-30 2023-02-28", "2023-03-30 2023-04-30"),
    ("2023-04-30 2023-05-30 2023-06-30 2023-07-30", "2023-08-30 2023-09-30"),
    ("2023-01-31 2023-02-28 2023-03-31 2023-04-30", "2023-05-31 2023-06-30"),
    ("2022-12-30 2023-03-30 2023-06-30 2023-09-30", "2023-12-30 2024-03-30"),
    ("2020-02-28 2021-02-28 2022-02-28 2023-02-28", "2024-02-28 2025-02-28"),
    ("2020-02-29 2021-02-28 2022-02-28 2023-02-28", "2024-02-29 2025-02-28"),
]
ON_THREE_DAYS = pd.DataFrame(
    {"shop": f"s{day}", "day": pd.Timestamp(2023, 1, day) + pd.DateOffset(months=months), "v": 1.0}
    for day in (28, 30, 31)
    for months in (0, 1, 3, 5)
)
SPELLINGS = [  # of an id in training, and in new rows
    ("007", 7),
    ("007", 7.0),
    (7, "007"),
    (7, "7.0"),
    ("True", True),
    ("True", "TRUE"),
    ("a", "a "),
    ("e\u0301", "\u00e9"),
]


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
