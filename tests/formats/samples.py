"""The same few examples in each format that is only read."""

import gzip
import json
import struct
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io
from PIL import Image

import dl4j_dataset as dl
from tests.formats.converting import saved

X = np.random.default_rng(0).integers(1, 400, (12, 3)) / 8
Y = [0, 1, 2] * 4
FRAME = pd.DataFrame(X, columns=list("abc")).assign(y=Y)
ROWS = dl.DataSet.from_classes(X.astype("float32"), list(map(str, Y)))
PIXELS = np.random.default_rng(0).integers(0, 256, (4, 1, 20, 30), dtype=np.uint8)
_CSV = FRAME.to_csv(index=False, lineterminator="\n")
_LINES = _CSV.partition("\n")[2]

# Each writes into the current folder, and returns the place, the keywords that read it, and what it holds.


def arff():
    header = "@relation r\n" + "".join(f"@attribute {name} real\n" for name in "abc") + "@attribute y {0,1,2}\n"
    return saved(f"{header}@data\n{_LINES}", "in.arff"), {}, ROWS


def cifar():
    pixels = np.random.default_rng(0).integers(0, 256, (5, 3, 32, 32), dtype=np.uint8)
    saved(b"".join(bytes([at]) + image.tobytes() for at, image in enumerate(pixels)), "test_batch.bin")
    names = list("0123456789")
    return "test_batch.bin", {}, dl.DataSet.from_classes(pixels.astype("float32"), names[:5], names)


def idx():
    saved(gzip.compress(struct.pack(">4i", 0x803, 4, 20, 30) + PIXELS.tobytes()), "x-ubyte.gz")
    return "x-ubyte.gz", {}, dl.DataSet(PIXELS.astype("float32"))


def images():
    for index, pixels in enumerate(PIXELS):
        Path(f"out/{'aabb'[index]}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels[0]).save(f"out/{'aabb'[index]}/{index}.png")
    return "out", {}, dl.DataSet.from_classes(PIXELS, list("aabb"))


def json_array():
    return saved(FRAME.to_json(orient="records", indent=1), "in.json"), {"label": "y"}, ROWS


def matlab():
    scipy.io.savemat("in.mat", {"X": X, "y": Y}, do_compression=True)
    return "in.mat", {}, ROWS


def nd4j_text():
    array = {"filefrom": "dl4j", "ordering": "c", "shape": FRAME.shape, "data": FRAME.to_numpy().tolist()}
    return saved(json.dumps(array), "in.txt"), {"label": -1}, ROWS


def parts():
    Path("out").mkdir()
    FRAME[:5].to_parquet("out/part-00000.parquet", index=False)
    FRAME[5:].to_parquet("out/part-00001.parquet", index=False)
    return "out", {"label": "y"}, ROWS


def texts():
    words = ["tea", "café"]
    for index, name in enumerate("aabb"):
        saved(gzip.compress(f"{words[index % 2]} tea".encode(), mtime=0), f"out/{name}/{index}.txt.gz")
    frame = pd.DataFrame({"text": ["tea tea", "café tea"] * 2, "class": list("aabb")})
    dl.convert(frame, "expected.bin", text="text", label="class", tokens="words")
    return "out", {"tokens": "words"}, dl.load("expected.bin")


def ts():
    lines = "".join(":".join(line.rsplit(",", 1)) + "\n" for line in _LINES.splitlines())
    saved(f"@problemName p\n@univariate true\n@classLabel true 0 1 2\n@data\n{lines}", "in.ts")
    return "in.ts", {"labels_2d": True}, dl.DataSet(ROWS.features[:, None], ROWS.labels, label_names=ROWS.label_names)


def conll():
    words = (f"# sent_id = {word}\n1\t{word}\t_\t{tag}" + "\t_" * 6 + "\n\n" for word, tag in ("aX", "bY"))
    saved("".join(words), "in.conllu")
    return "in.conllu", {"text": "form", "label": "upos"}, dl.sequences.pad([[2], [3]], [["X"], ["Y"]])


def tsf():
    header = "@relation r\n@attribute series_name string\n@attribute start date\n@frequency monthly\n@data\n"
    saved(header + "a:2020-01-01 00-00-00:1,2,3\nb:2021-01-01 00-00-00:4,5,6\n", "in.tsf")
    windows = dl.DataSet(np.float32([[[1, 2]], [[4, 5]]]), np.float32([[3], [6]]), metadata=["a", "b"])
    return "in.tsf", {"window": 2, "labels_2d": True}, windows


def workbook():
    FRAME.to_excel("in.xlsx", index=False, engine="openpyxl")
    return "in.xlsx", {"label": "y"}, ROWS


def zipped():
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.writestr(zipfile.ZipInfo("data/rows.csv"), _CSV, zipfile.ZIP_DEFLATED)
    return "in.zip", {"label": "y"}, ROWS


READ_ONLY = {
    "arff": arff,
    "cifar": cifar,
    "conll": conll,
    "idx": idx,
    "images": images,
    "json": json_array,
    "matlab": matlab,
    "nd4j-text": nd4j_text,
    "parts": parts,
    "texts": texts,
    "ts": ts,
    "tsf": tsf,
    "workbook": workbook,
    "zip": zipped,
}
