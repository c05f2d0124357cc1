"""Each parser that we wrote, as a function of bytes, with inputs to start from.

Anything but a result or a FormatError is a bug. scripts/fuzz.py drives these with atheris.
"""

import gzip
import io
import pickle
import struct
import tempfile
import warnings
import zipfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

import dl4j_dataset as dl
from dl4j_dataset import normalizers
from dl4j_dataset._codec.java import encode_list, read_list
from dl4j_dataset._codec.kinds import Kind, kind_of
from dl4j_dataset._idx import read_idx
from dl4j_dataset._io.reader import Reader
from dl4j_dataset._prepare import recipe_file
from dl4j_dataset._tables.column import Request
from dl4j_dataset._text.vectors import VectorFile
from tests.tables.reading import open_table

GOLDEN = Path(__file__).parent.parent / "golden"
JAVA_MAGIC = b"\xac\xed\x00\x05"


def arrays(data):
    array = dl.load_array(data)
    assert array.tobytes() == dl.load_array(io.BufferedReader(io.BytesIO(data))).tobytes()


def containers(data):
    with suppress(dl.ShapeError):  # a sound file, whose parts differ in their number of examples
        loaded = (dl.MultiDataSet if kind_of(Reader.of_bytes(data)) is Kind.MULTI else dl.DataSet).load(data)
        assert repr(loaded) and len(loaded[:1]) == min(1, len(loaded))


def java_streams(data):
    values = read_list(Reader.of_bytes(data))
    assert repr(values) and len(pickle.loads(pickle.dumps(values))) == len(values)
    assert len(read_list(Reader.of_bytes(encode_list(values[::-1])))) == len(values)


def normalizer_files(data):
    assert repr(normalizers.load(data))


def idx(data):
    assert read_idx(_as_file(data)).ndim


def tables(data):
    table = open_table(_as_file(data))
    kinds = {"number": "number", "time": "time"}
    for batch in table.batches([Request(column, kinds.get(column.kind, "text")) for column in table.columns]):
        assert batch.data.num_rows == 0 or table.place(batch.first_row)


def recipes(data):
    recipe = recipe_file.from_bytes(dl.Recipe, data, "input")
    assert repr(recipe) and recipe_file.from_bytes(dl.Recipe, recipe_file.to_bytes(recipe), "again") == recipe


def vectors(data):
    file = VectorFile(str(_as_file(data)))
    assert all(len(vector) == file.size for vector in file.vectors(["a", "bc"]).values())


PARSERS = (vectors, arrays, containers, java_streams, normalizer_files, idx, tables, recipes)
TARGETS = {target.__name__: target for target in PARSERS}


def attempt(name, data):
    """Whether the bytes gave a result."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", dl.DataWarning)
        try:
            TARGETS[name](data)
        except dl.FormatError:
            return False
    return True


def seeds(name):
    golden = sorted({file.read_bytes() for file in GOLDEN.glob("*/*.bin")})
    if name == "containers":
        return [data for data in golden if kind_of(Reader.of_bytes(data)) is not Kind.ARRAY]
    if name == "arrays":
        return [data for data in golden if kind_of(Reader.of_bytes(data)) is Kind.ARRAY]
    if name == "java_streams":
        return [data[data.index(JAVA_MAGIC) :] for data in golden if JAVA_MAGIC in data]
    if name == "vectors":
        return [
            b"a 1 2\nbc 3.5 -4e1\n",
            b"2 2\na 1 2\nB64:YmM= 3 4\n",
            b"2 2\na %b\nbc %b\n" % (bytes(8), b"\0\0\x80?" * 2),
        ]
    if name == "recipes":
        return [file.read_bytes() for file in sorted(GOLDEN.with_name("stored").glob("recipe-*/*.json"))]
    return {"normalizer_files": _normalizer_seeds, "idx": _idx_seeds, "tables": _table_seeds}[name]()


def _normalizer_seeds():
    data = dl.DataSet(np.eye(2, dtype="f4"), np.eye(2, dtype="f4") * 3)
    files = [normalizers.ImageScaler().to_bytes()]
    for kind in (normalizers.Standardize, normalizers.MinMax):
        files += [kind(fit_labels=True).fit(data).to_bytes(), kind().fit(data.to_multi()).to_bytes("0.9.1")]
    files.append(normalizers.Hybrid(normalizers.Standardize(), normalizers.MinMax()).fit(data.to_multi()).to_bytes())
    model = io.BytesIO()
    with zipfile.ZipFile(model, "w") as archive:
        archive.writestr(zipfile.ZipInfo("normalizer.bin"), files[1], zipfile.ZIP_DEFLATED)
    return [*files, model.getvalue()]


def _idx_seeds():
    images = struct.pack(">4i", 0x803, 2, 2, 2) + bytes(range(8))
    return [images, gzip.compress(images, mtime=0), struct.pack(">2id", 0xE01, 1, 0.5)]


def _table_seeds():
    texts = [
        'a,b,c\n1,2.5,x\n3,-4e2,"y, ""z"""\n',
        "\ufeffTitle\r\n\r\n# note\r\nid;day;v\r\n1;31.12.2024;1.234,5\r\n2;01.01.2025;0,5\r\n",
        "\tt\tv\n0\t2024-01-02T03:04:05Z\tNA\n1\t2024-01-03 00:00:00Z\t7\n",
        "1 2 3\n4 5 6\n",
        '{"x": [1, 2], "y": "a", "t": "2024-01-02"}\n{"x": [], "y": null}\n',
    ]
    return [text.encode() for text in texts] + [texts[0].encode("utf-16"), gzip.compress(texts[0].encode(), mtime=0)]


@cache
def _scratch():
    return tempfile.TemporaryDirectory()


def _as_file(data):
    path = Path(_scratch().name, "input")
    path.unlink(missing_ok=True)  # some file systems sync a file that is rewritten
    path.write_bytes(data)
    return path
