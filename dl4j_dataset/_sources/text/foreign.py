"""Formats that are not read, by their first bytes, so that none passes as CSV. Each has a way out."""

from __future__ import annotations

import re

from dl4j_dataset._codec.kinds import unread_kind


def _with(call: str, result: str = "the data frame") -> str:
    return f"; load it with {call}, and pass {result} to convert or save it as CSV"


_UNPACK = "; unpack it"
_FILES = {
    rb"PK\x03\x04": "a zip archive or an Excel workbook inside a compressed file" + _UNPACK,
    rb"\xd0\xcf\x11\xe0": "an old Excel workbook inside a compressed file" + _UNPACK,
    rb"PAR1\x15|ARROW1\0": "a Parquet or Arrow file inside a compressed file" + _UNPACK,
    rb"\x89HDF|\x93NUMPY|MATLAB \d\.\d MAT-file": "a file of arrays inside an archive or a compressed file" + _UNPACK,
    rb"%PDF-": "a PDF document; save its table as CSV",
    rb"SQLite format 3\0": "an SQLite database" + _with("pandas.read_sql"),
    rb".{8}DUCK@\0": "a DuckDB database; export a table as Parquet",
    rb"\x28\xb5\x2f\xfd": "packed with Zstandard; unpack it, or pack it with gzip",
    rb"\x04\x22\x4d\x18|\xff\x06\0\0sNaPpY": "packed with LZ4 or Snappy; unpack it, or pack it with gzip",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or RAR archive" + _UNPACK,
    rb".{257}ustar(\0|  \0)": "a tar archive" + _UNPACK,
    rb"\x80[\x02-\x05][\x95\]}(c]": "a pickle, which can run code and so is never opened; if you trust it, load it in "
    "Python and pass the result to convert",
    rb"\xac\xed\0\x05": "a serialized Java object, which is never opened; in Java, use its save method",
    rb"Obj\x01": "an Avro file" + _with("polars.read_avro"),
    rb"ORC[\0-\x09\x0a\x11]..?[\0-\x08]": "an ORC file" + _with("pandas.read_orc"),
    rb'.{4}\0{4}\{"': "a safetensors file; load it with safetensors.numpy.load_file, and save it with numpy.savez",
    rb"SEQ[\x04-\x06]": "a Hadoop sequence file; export it as Parquet",
    rb"\$FL[23]@": "a file of SPSS" + _with("pandas.read_spss"),
    rb"<stata_dta>|[\x71-\x73][\x01\x02]\x01\0": "a file of Stata" + _with("pandas.read_stata"),
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}": "a file of SAS" + _with("pandas.read_sas"),
    rb"RD[AX][23]\n|X\n\0\0\0[\x02\x03]": "a file of R; in R, save the table with write.csv",
    rb"CDF[\x01\x02\x05]": "a NetCDF file" + _with("xarray", "its to_dataframe()"),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image; name a folder of images",
    rb"version https://git-lfs": "a Git LFS pointer; fetch the real file with `git lfs pull`",
}
_TEXTS = {
    r"(?i:\s*<(?:!doctype|html|\?xml|table)\b)": "a web page or XML; save the table as CSV",
    r"# Created by Octave(?s:.*?(?:# ndims:|(?:\r?\n){3}# name:))": (
        "Octave's text, with several variables or more than two axes; save them with save -v7"
    ),
    r"(?:(?://|#|```)[^\r\n]*[\r\n]\s*)+\[\s*\{\s*\"": "JSON with a comment or a code fence; remove those lines",
    r"%%MatrixMarket": "a Matrix Market file; load it with scipy.io.mmread, and pass the matrix to convert",
    r"\s*\[\s*(?:\[[\s\[]*[-\d\"]|-?[\d.]+\s*,[-+.\deE\s,]*(?:\]\s*)?\Z)": (
        "lists in brackets, as JSON has them; load them with json.load, and save them with numpy.save"
    ),
}
_ANY_FILE = re.compile(b"|".join(b"(?:%b)" % pattern for pattern in _FILES), re.DOTALL)


def foreign_file(head: bytes) -> str | None:
    if unread := unread_kind(head):
        return f"{unread.what}. {unread.advice}"
    if not _ANY_FILE.match(head):
        return None
    return next(what for pattern, what in _FILES.items() if re.match(pattern, head, re.DOTALL))


def foreign_text(start: str) -> str | None:
    return next((what for pattern, what in _TEXTS.items() if re.match(pattern, start)), None)
