"""A seeded spread of calls that the first release knew, each reduced to a digest of what it gives.

    python tests/released/calls.py COUNT > digests.json

Run with an earlier release on PYTHONPATH, this records what that release gave.
"""

import contextlib
import hashlib
import io
import json
import os
import random
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import dl4j_dataset as dl
from dl4j_dataset._cli import main


def some(draw, **choices):
    """Each keyword has its values, among which None leaves it out."""
    chosen = {name: draw.choice(values) for name, values in choices.items()}
    return {name: value for name, value in chosen.items() if value is not None}


def make_frame(draw, gaps=()):
    count = draw.randint(12, 60)
    ids = [draw.choice(["u7", "u10", "u2", "u31"]) for _ in range(count)]
    frame = pd.DataFrame(
        {
            "id": ids,
            "t": draw.sample(range(1000), count),
            "a": [round(draw.gauss(5, 3), 3) for _ in range(count)],
            "b": [draw.randint(0, 99) for _ in range(count)],
            "color": [draw.choice(["red", "blue", "c10", "c9"]) for _ in range(count)],
            "y": [draw.choice(["up", "down", "flat"]) for _ in range(count)],
            "n": [draw.randint(0, 2) for _ in range(count)],
            "own": [f"k{int(name[1:]) % 3}" for name in ids],
            "z": [round(draw.uniform(-9, 9), 2) for _ in range(count)],
        }
    )
    for name in gaps:
        frame[name] = frame[name].mask([draw.random() < 0.08 for _ in range(count)])
    return frame


def save_frame(draw, frame):
    name = "in." + draw.choice(["csv", "csv", "jsonl", "parquet"])
    if name == "in.csv":
        frame.to_csv(name, index=False)
    elif name == "in.jsonl":
        frame.to_json(name, orient="records", lines=True)
    else:
        frame.to_parquet(name)
    return name


def convert(draw, source, **options):
    target = draw.choice(["out", "out", "out.bin", "out.csv", "out.jsonl"])
    options |= some(
        draw,
        split=[None, 0.6, 0.75],
        shuffle=[None, True],
        normalize=[None, None, True, "minmax"],
        release=[None, None, None, "0.9.1"],
    )
    if target == "out":
        options["batch_size"] = draw.choice([1, 4, 7, 100])
    if options.get("shuffle"):
        options["seed"] = draw.randrange(99)
    if options.get("split"):
        options |= some(draw, validation=[None, None, 0.2], stratify=[None, None, True])
    if options.get("normalize") and options.get("regression"):
        options |= some(draw, normalize_labels=[None, True])
    print(source, target, options, file=sys.stderr)
    result = dl.convert(source, target, **options)
    return result.classes, result.feature_names, [(p.examples, p.shapes, p.read_back) for p in result.parts.values()]


def table_options(draw):
    missing = draw.choice([None, None, "drop", "fill", "mask", "keep"])
    gaps = {None: [], "fill": ["a", "color"], "keep": ["a", "z"]}.get(missing, ["a", "color", "y", "z"])
    options = some(draw, missing=[missing], dtype=[None, None, None, "float64", "float16"])
    options |= draw.choice(
        [{"features": "a,b"}, {"features": "b"}, {"features": ["b", "color", "a"], "one_hot": "color"}]
    )
    options |= draw.choice(
        [
            {},
            {"label": "y"},
            {"label": "own"},
            {"label": "n", "classes": 4},
            {"label": "y", "classes": ["up", "flat", "down"]},
            {"label": "z", "regression": True},
            {"label": "z,n", "regression": True},
        ]
    )
    if missing == "fill":
        options |= some(draw, fill_value=[None, -1.5])
    return make_frame(draw, [name for name in gaps if draw.random() < 0.7]), options


def step_options(draw, options):
    options |= some(draw, layout=[None, None, "NWC"])
    if "label" in options:
        options |= draw.choice([{}, {"labels_per": "step"}, {"labels_per": "last"}, {"labels_2d": True}])
    return options


def rows(draw):
    frame, options = table_options(draw)
    return convert(draw, save_frame(draw, frame), **options, **some(draw, metadata=[None, None, "id", "t"]))


def long_table(draw):
    frame, options = table_options(draw)
    options = step_options(draw, options) | some(draw, time=[None, "t"])
    return convert(draw, save_frame(draw, frame), id="id", **options)


def windows(draw):
    frame, options = table_options(draw)
    options = step_options(draw, options)
    options |= some(draw, id=[None, None, "id"], time=[None, "t"], stride=[None, 2], horizon=[None, None, 0, 1, 2])
    return convert(draw, save_frame(draw, frame), window=draw.randint(1, 3), **options)


def lists(draw):
    frame, options = table_options(draw)
    grouped = frame.groupby("id").agg(list).reset_index()
    grouped["own"] = grouped["own"].str[0]
    grouped.to_parquet("in.parquet")
    return convert(draw, "in.parquet", lists="steps", **step_options(draw, options), **some(draw, id=[None, "id"]))


def sequence_files(draw):
    frame, options = table_options(draw)
    paired, header = draw.random() < 0.5, draw.random() < 0.5
    for folder in ("in/features", "in/labels") if paired else ("in",):
        os.makedirs(folder)
    for number, (name, steps) in enumerate(frame.groupby("id")):
        name = name if header else number
        if paired:
            steps[["a", "b"]].to_csv(f"in/features/{name}.csv", index=False, header=header)
            steps[["n"]][: draw.choice([1, 1, 99])].to_csv(f"in/labels/{name}.csv", index=False, header=header)
        else:
            steps.to_csv(f"in/{name}.csv", index=False)
    if paired:
        options = some(draw, missing=[options.get("missing")], regression=[None, True], align_labels=[None, "start"])
        return convert(draw, "in", **options)
    return convert(draw, "in", **step_options(draw, options))


def arrays(draw):
    missing = draw.choice([None, "drop", "fill", "mask"])
    frame = make_frame(draw, ["a"] if missing else [])
    x = frame[["a", "b", "z", "n"]].to_numpy()
    options = some(draw, missing=[missing], dtype=[None, None, "keep"])
    if draw.random() < 0.3:
        np.save("in.npy", x)
        return convert(draw, "in.npy", label=-1, **options)
    label = draw.choice(["y", "n", "z"])
    y = frame[label].to_numpy(str if label == "y" else None)
    np.savez("in.npz", x=x.reshape(draw.choice([(-1, 4), (-1, 2, 2), (-1, 1, 2, 2)])), y=y)
    return convert(draw, "in.npz", regression=label == "z", **options)


def saved_data(draw):
    frame = make_frame(draw)
    if draw.random() < 0.5:
        data = dl.DataSet.from_classes(frame[["a", "b"]], frame["y"].tolist())
    else:
        data = dl.sequences.pad([range(1 + number % 5) for number in frame["b"]], frame["y"].tolist())
    batches = data.batches(5)
    dl.save_batches(map(dl.sequences.trim, batches) if data.features.ndim == 3 else batches, "in")
    how = draw.choice(["convert", "split", "split", "merge"])
    if how == "convert":
        return convert(draw, "in")
    words = [how, "in", *draw.choice([["out.bin"], ["out", "--batch-size", "4"], ["out"]])]
    words += draw.choice([[], ["--shuffle", "--seed", str(draw.randrange(9))]])
    if how == "split":
        words += ["--train", "0.6", *draw.choice([[], ["--stratify"], ["--validation", "0.2"]])]
    print(words, file=sys.stderr)
    return main(words, standalone_mode=False)


def from_pandas(draw):
    frame, options = table_options(draw)
    options |= draw.choice([{}, {"id": "id", "time": "t"}, {"window": 2}])
    print(options, file=sys.stderr)
    return dl.from_pandas(frame, **options).to_bytes()


def from_table(draw):
    frame = make_frame(draw, draw.choice([[], ["a", "y", "z"]]))
    options = some(
        draw,
        labels=[None, "y", "own", "n", ["z", "n"]],
        labels_per=[None, "step", "last", "last"],
        id=["id", "b"],
        time=[None, "t"],
        max_length=[None, 3],
        pad_side=[None, "left"],
        layout=[None, "NWC"],
        num_classes=[None, None, None, 3],
        labels_2d=[None, None, True],
    )
    print(options, file=sys.stderr)
    return dl.sequences.from_table(frame, features=["a", "b"], **options).to_bytes()


def pipeline(draw):
    def examples():
        for number in range(9):
            steps = 1 + number * 7 % 4
            yield np.full((steps, 2), number), [number, 1.5], number % 3, np.arange(steps) % 3, np.arange(steps) % 2

    options = some(
        draw,
        features=["steps", "steps", "flat", ["steps", "flat"]],
        labels=[None, "class", "flat", "tags", ["class", "tags"]],
        num_classes=[None, 3, {"class": 3}, {"tags": 3}],
        labels_mask=[None, None, None, "mask"],
        features_mask=[None, None, None, "mask"],
        max_length=[None, None, 2],
        layout=[None, None, "NWC"],
        labels_2d=[None, None, None, True],
    )
    print(options, file=sys.stderr)
    source = dl.GeneratorDataset(examples, ["steps", "flat", "class", "tags", "mask"])
    return [batch.to_bytes() for batch in source.to_datasets(4, **options)]


KINDS = [rows, long_table, windows, lists, sequence_files, arrays, saved_data, from_pandas, from_table, pipeline]


def digest(number):
    """Of the call's result and of all that it writes in the current folder, or None if it is refused."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            result = KINDS[number % len(KINDS)](random.Random(number))
        except Exception as error:
            print(repr(error), file=sys.stderr)
            return None
    files = sorted(path for path in Path().rglob("*") if path.is_file() and path.as_posix().startswith("out"))
    written = [(path.as_posix(), path.read_bytes()) for path in files if not path.name.endswith("recipe.json")]
    return hashlib.sha256(repr((result, written)).encode()).hexdigest()[:12]


if __name__ == "__main__":
    digests = {}
    for number in range(int(sys.argv[1])):
        with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
            os.chdir(folder)
            digests[number] = digest(number)
            os.chdir(os.path.dirname(folder))
    print(json.dumps(digests))
