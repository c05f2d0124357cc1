"""Every format that `convert` reads and writes, in one table, and how a file's format is told.

The reader of a table has `open_table(file)`, and its writer `write_table(batches, stream, format)`. Any other reader
has `read(source)`, and its writer `write(pieces, destination, output)`, which returns the options that read the
result back. The destination is a Writer or, for a folder, a function that creates its files; unless they are batches,
such a writer lists what it wrote by `own_files(folder)`. Modules are imported on use.
"""

from __future__ import annotations

import importlib
import re
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

from dl4j_dataset._base.options import refusal
from dl4j_dataset._images import EXTENSIONS
from dl4j_dataset._redaction import redacted

if TYPE_CHECKING:
    from dl4j_dataset._sources.table import Table
    from dl4j_dataset._sources.text.file import TableFile


class Format(NamedTuple):
    name: str
    reader_name: str  # its module in this package
    extensions: tuple[str, ...] = ()
    magic: bytes | None = None  # a pattern for the first bytes, which counts for more than the extension
    text_start: str | None = None  # the same for decoded text
    text_sign: str | None = None  # a pattern that text must start with for its name to count
    holds: tuple[str, ...] = ()  # for a folder: the extensions of most of its files
    is_table: bool = False  # one file of rows
    writer_name: str | None = None  # its module in `_writers`
    is_folder: bool = False

    @property
    def reader(self) -> ModuleType:
        return importlib.import_module(f"dl4j_dataset._sources.{self.reader_name}")

    @property
    def writer(self) -> ModuleType:
        return importlib.import_module(f"dl4j_dataset._writers.{self.writer_name}")

    @property
    def writable(self) -> bool:
        return self.writer_name is not None

    @property
    def is_text(self) -> bool:
        return self.is_table and self.magic is None


HEAD_BYTES = 4200  # HDF5 may start after a block of other data
_CSV, _TSV = (".csv", ".csv.gz"), (".tsv", ".tab", ".tsv.gz", ".tab.gz")
SEPARATED_TEXT = (*_CSV, *_TSV)
PLAIN_TEXT = (".txt", ".dat", ".txt.gz", ".dat.gz")
_REMARKS = r"(?i)(?:[ \t]*(?:[#%][^\r\n]*)?[\r\n])*[ \t]*"
_TAG_OR_END = _REMARKS + r"(?:@|(?:[#%][^\r\n]*)?\Z)"  # the remarks may be longer than what is looked at
_TSF_START = _REMARKS + r"(?:@(?!data)[^\r\n]*[\r\n]\s*)*?@(?:frequency|horizon|missing|equallength)\s"
_SVMLIGHT_LABEL = r"[-+.0-9eE]+(,[-+.0-9eE]+)*|\w+"
_SVMLIGHT_PAIR = r"qid:\w+|(0|[1-9][0-9]*):[-+]?([.0-9][-+.0-9eE]*|(?i:nan|inf|infinity))"
_CLOCK = r"[0-9][0-9]?:[0-5][0-9]"
_WORDS_JUDGED = 50
_ND4J_TEXT = r'\s*\{\s*"filefrom:?"'

FORMATS = {
    found.name: found
    for found in (
        Format("dl4j", "dl4j", (".bin",), writer_name="dl4j"),
        Format("batches", "dl4j_folder", is_folder=True, writer_name="batches"),
        Format("npz", "arrays.npz", (".npz",), rb"PK\x03\x04.{26}[^\0]*?\.npy", writer_name="npz"),
        Format("npy", "arrays.npy", (".npy",), rb"\x93NUMPY", writer_name="npy"),
        Format("matlab", "arrays.matlab", (".mat",), rb"MATLAB [57]\.[03] MAT-file"),
        Format(
            "hdf5",
            "arrays.hdf5",
            (".h5", ".hdf5", ".hdf"),
            rb"(|.{512}|.{1024}|.{2048}|.{4096})\x89HDF\r\n",
            writer_name="hdf5",
        ),
        Format("csv", "csv.reader", _CSV, is_table=True, writer_name="csv"),
        Format("tsv", "csv.reader", _TSV, is_table=True, writer_name="csv"),
        Format("nd4j-text", "arrays.nd4j_text", (), _ND4J_TEXT.encode(), _ND4J_TEXT),
        Format(
            "jsonl", "json.lines", (".jsonl", ".ndjson", ".jsonl.gz", ".ndjson.gz"), is_table=True, writer_name="jsonl"
        ),
        Format(
            "json",
            "json.objects",
            (".json", ".json.gz"),
            None,
            r'\s*(\[\s*)?\{\s*"',
            r"\s*[{[]",
            is_table=True,
        ),
        Format(
            "svmlight",
            "text.svmlight",
            tuple(f".{name}{gz}" for name in ("svm", "svmlight", "libsvm") for gz in ("", ".gz")),
            text_sign=r"[^:]*:",
            is_table=True,
            writer_name="svmlight",
        ),
        Format("arff", "text.arff", (".arff", ".arff.gz"), None, _REMARKS + r"@relation\s", _TAG_OR_END, is_table=True),
        Format(
            "ts",
            "text.ts",
            (".ts", ".ts.gz"),
            text_start=_REMARKS + r"@(problemName|timeStamps|univariate|classLabel|targetLabel)\s",
            text_sign=_TAG_OR_END,
            is_table=True,
        ),
        Format("tsf", "text.tsf", (".tsf", ".tsf.gz"), None, _TSF_START, _TAG_OR_END, is_table=True),
        Format(
            "conll",
            "text.conll",
            tuple(f".{name}{gz}" for name in ("conllu", "conll") for gz in ("", ".gz")),
            text_start=r"\s*-DOCSTART-\s|(#[^\r\n]*[\r\n]+)*?# sent_id = ",
            is_table=True,
        ),
        Format(
            "workbook",
            "csv.workbook",
            (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
            rb"\xd0\xcf\x11\xe0|PK\x03\x04.{26}(\[Content_Types\]\.xml|_rels/|xl/|docProps/|mimetype)",
            is_table=True,
        ),
        Format("zip", "zipped", (".zip",), rb"PK\x03\x04"),
        Format(
            "parquet", "arrow.parquet", (".parquet", ".pq"), rb"PAR1(\x15|.*\0)", is_table=True, writer_name="parquet"
        ),
        Format(
            "arrow",
            "arrow.ipc",
            (".arrow", ".feather", ".ipc"),
            rb"ARROW1\0|FEA1\0|\xff{4}.*\0",
            is_table=True,
            writer_name="arrow",
        ),
        Format(
            "sequence-csv", "folders.sequence_csv", holds=SEPARATED_TEXT, is_folder=True, writer_name="sequence_csv"
        ),
        Format("parts", "folders.parts", is_folder=True),
        Format(
            "idx",
            "arrays.idx",
            (".idx", "-ubyte", "-ubyte.gz"),
            rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x08]",
        ),
        Format("cifar", "arrays.cifar"),
        Format("texts", "folders.texts", is_folder=True),
        Format("images", "folders.images", holds=EXTENSIONS, is_folder=True),
    )
}


def format_named_by(path: str) -> Format | None:
    path = redacted(path).removesuffix("?***")  # a URL's query is no part of its name
    return next((found for found in FORMATS.values() if path.lower().endswith(found.extensions)), None)


def format_by_magic(head: bytes) -> Format | None:
    return next((found for found in FORMATS.values() if found.magic and re.match(found.magic, head, re.DOTALL)), None)


def format_of_file(head: bytes, name: str) -> Format | None:
    found, named = format_by_magic(head), format_named_by(name)
    if found is FORMATS["zip"] and named and named.name in ("npz", "workbook"):
        return named
    if not found and named and named.name in ("zip", "workbook"):
        return None  # many programs save text under the name .xls
    if not found and named and named.name == "matlab" and b"\0" not in head:
        return None  # as `save -ascii` writes it
    return found or named


def table_format(file: TableFile) -> Format:
    """The content decides the format, and the name only where the content leaves a doubt."""
    found = format_of_file(file.head, file.own_name)
    if found and found.is_table and not found.is_text:
        return found
    start = file.text.start
    fitting = [one for one in FORMATS.values() if one.text_start and re.match(one.text_start, start)]
    if FORMATS["arff"] in fitting and FORMATS["tsf"] in (found, *fitting):  # both start with @relation
        return FORMATS["tsf"]
    if fitting:
        return fitting[0]
    if found is FORMATS["conll"]:  # whose words may look like anything
        return found
    is_named_table = found in (FORMATS["csv"], FORMATS["tsv"])
    if not file.options.separator and _is_svmlight(start, needs_spaces=is_named_table):
        return FORMATS["svmlight"]
    if found is None and FORMATS["conll"].reader.looks_like_conll(file):
        return FORMATS["conll"]
    return found if found and found.is_text and re.match(found.text_sign or "", start) else FORMATS["csv"]


def _is_svmlight(start: str, *, needs_spaces: bool) -> bool:
    """The first line that can tell decides. A table may have clock times after a number, or scores between tabs."""
    for line in start.splitlines() if ":" in start else ():
        line = line.partition("#")[0]
        words = line.replace("\0", " ").split(None, _WORDS_JUDGED)[:_WORDS_JUDGED]
        has_label = bool(words and re.fullmatch(_SVMLIGHT_LABEL, words[0]))
        pairs = words[1:] if has_label else words
        if not all(re.fullmatch(_SVMLIGHT_PAIR, pair) for pair in pairs):
            return False
        if has_label and words[0][0].isalpha() and not pairs[1:]:
            return False  # a header, or a verse such as Mark 1:1
        if not all(re.fullmatch(_CLOCK, pair) for pair in pairs):
            return " " in line or ("\t" in line and not needs_spaces)
    return False


def open_table(file: TableFile) -> Table:
    found = table_format(file)
    if file.options.sheet is not None and found.name != "workbook":
        raise refusal("sheet", f"is for workbooks, and {file.name} is none")
    table: Table = found.reader.open_table(file)
    return table
