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
from dl4j_dataset._sources.arrays.nd4j_text import array_of
from dl4j_dataset._sources.catalog import FORMATS
from dl4j_dataset._sources.column import Request
from dl4j_dataset._sources.text.file import TableFile
from dl4j_dataset._sources.text_options import TextOptions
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
    _read_all(open_table(_as_file(data)))


def _read_all(table):
    kinds = {"number": "number", "time": "time"}
    columns = [*table.gathered(list(table.columns), ()), *table.columns_apart]
    for batch in table.batches([Request(column, kinds.get(column.kind, "text")) for column in columns]):
        assert batch.data.num_rows == 0 or table.place(batch.first_row)


def _text_format(name):
    """Reads the bytes as this format, whatever they look like."""

    def target(data):
        _read_all(FORMATS[name].reader.open_table(TableFile(str(_as_file(data)), TextOptions())))

    return target


def nd4j_text(data):
    assert array_of(TableFile(str(_as_file(data)), TextOptions())).size


def recipes(data):
    recipe = recipe_file.from_bytes(data, "input")
    assert repr(recipe) and recipe_file.from_bytes(recipe_file.to_bytes(recipe), "again") == recipe


def vectors(data):
    file = VectorFile(str(_as_file(data)))
    assert all(len(vector) == file.size for vector in file.vectors(["a", "bc"]).values())


PARSERS = (vectors, arrays, containers, java_streams, normalizer_files, idx, tables, nd4j_text, recipes)
TARGETS = {target.__name__: target for target in PARSERS}
TARGETS |= {name: _text_format(name) for name in ("svmlight", "arff", "ts", "tsf", "json", "conll")}

_TEXT_SEEDS = {
    "svmlight": ["# note\n1 qid:4 2:1 4:2.5 # 9\n\n0\r\n-1 1:-1e-3 3:+4\n", "1,3 0:1\n 2:nan\n", "0.5,2 10:1 2:2\n"],
    "arff": [
        "@relation r\n@attribute 'a b' real\n@attribute c {x,'y z'}\n@data\n1,x\n?,'y z'\n",
        "@relation r\n@attribute s string\n@attribute d date yyyy-MM\n@data\n'a\\n',2024-02,{2} % c\n{1 2023-01}\n",
        "@relation r\n@attribute b relational\n@attribute x real\n@attribute y real\n@end b\n@data\n'1,2\\n3,?'\n?\n",
    ],
    "tsf": [
        "# c\n@relation r\n@attribute series_name string\n@attribute size numeric\n@attribute start_timestamp date\n"
        "@frequency monthly\n@horizon 2\n@data\nT1:3:2020-01-31 00-00-00:1,?,3\nT2:4:1999-01-01 12-30-00:4.5\n"
    ],
    "ts": [
        "# note\n@dimensions 2\n@classLabel true a b\n@data\n1,2:3,?:a\n4,5:6:B\n",
        "@timeStamps true\n@targetLabel true\n@data\n(0,1),(1:1,2):(0,3):0.5\n",
    ],
    "conll": [
        "# sent_id = 1\n1-2\tab" + "\t_" * 8 + "\n1\ta" + "\t_" * 8 + "\n\n",
        "-DOCSTART- O\n\nEU B\n# O\r\n\r\nit O",
    ],
    "json": ['[{"x": 1, "y": "a\\"}"},\n {"x": 2.5,\n "y": null}]', '{"x": [1, 2]},\n{"x": []},\n'],
    "nd4j_text": [
        '{\n"filefrom": "dl4j",\n"ordering": "c",\n"shape":\t[2, 2],\n"data":\n[[1.5E0, -∞], \n [0, NaN]]\n}\n'
    ],
}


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
    if name in _TEXT_SEEDS:
        return [text.encode() for text in _TEXT_SEEDS[name]]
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
