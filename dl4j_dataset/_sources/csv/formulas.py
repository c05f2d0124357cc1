"""Finds the formulas of an .xlsx sheet that were saved without their results, as scripts write them."""

from __future__ import annotations

import io
import re
import zipfile
from xml.etree import ElementTree

_CELL = re.compile(rb"<(?:\w+:)?c( [^>]*)><(?:\w+:)?f[ >/](.*?)</(?:\w+:)?c>", re.DOTALL)
_RESULT = re.compile(rb"<(?:\w+:)?v>([^<]+)<")
_ADDRESS = re.compile(rb' r="([A-Z]{1,3})([0-9]+)"')


def without_results(content: bytes, sheet: str) -> list[tuple[int, int]]:
    """The row and the column of each, from 0. XlsxWriter stores a 0 for all, and asks Excel to compute them."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            book = archive.read("xl/workbook.xml")
            cells = archive.read(_path_of(sheet, book, archive.read("xl/_rels/workbook.xml.rels")))
    except (zipfile.BadZipFile, KeyError, ElementTree.ParseError):  # another kind of workbook
        return []
    empty, zeros, has_results = [], [], False
    for cell in _CELL.finditer(cells) if re.search(rb"<(\w+:)?f[ >/]", cells) else ():
        address, result = _ADDRESS.search(cell[1]), _RESULT.search(cell[2])
        if address and result is None and b't="str"' not in cell[1]:
            empty.append(_position(address))
        elif address and result and result[1] == b"0":
            zeros.append(_position(address))
        else:
            has_results = True
    are_stand_ins = not has_results and re.search(rb'fullCalcOnLoad="(1|true)"', book)
    return sorted(empty + zeros) if are_stand_ins else empty


def _path_of(sheet: str, book: bytes, relations: bytes) -> str:
    entries = {one.get("name"): one.attrib for one in ElementTree.fromstring(book).iterfind(".//{*}sheet")}
    key = next((value for name, value in entries[sheet].items() if name.endswith("}id")), None)
    target = {one.get("Id"): one.get("Target", "") for one in ElementTree.fromstring(relations)}[key]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _position(address: re.Match[bytes]) -> tuple[int, int]:
    column = 0
    for letter in address[1]:
        column = 26 * column + letter - ord("A") + 1
    return int(address[2]) - 1, column - 1
