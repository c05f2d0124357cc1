"""A column of images. Their names or bytes wait in the spool, and pixels are made only for the piece at hand."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
import pyarrow as pa

from dl4j_dataset._base.wording import quoted
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._images import Decoder
from dl4j_dataset._io.remote import is_url, joined
from dl4j_dataset._prepare.bundles import Bundle, Place, Run, TextField
from dl4j_dataset._sources.column import Column, Key, Request
from dl4j_dataset._sources.table import Table
from dl4j_dataset._store.spool import Spool
from dl4j_dataset.encoders import Image
from dl4j_dataset.encoders._base import Cells
from dl4j_dataset.encoders._image import Picture
from dl4j_dataset.errors import DataError


class ImageField(TextField):
    def __init__(self, key: Key, column: Column, encoder: Image, spool: Spool, table: Table) -> None:
        super().__init__(key, column, encoder, spool)
        self._folder = str(encoder.folder or table.storage(column).folder)
        self._has_bytes = table.storage(column).is_bytes
        self._table = table

    def request(self, dtype: np.dtype[Any]) -> Request:
        return Request(self.column, "bytes" if self._has_bytes else "text", exact=True)

    def read(self, array: pa.Array, before: int, place: Place) -> Array:
        if pa.types.is_nested(array.type):
            raise DataError("this is a list, where one image is needed", place=place(0, self.column))
        return super().read(array.view(pa.large_string()) if self._has_bytes else array, before, place)

    def _value(self, data: bytes, row: int) -> Any:
        if self._has_bytes:
            return Picture(data, f"{self._table.name}, row {row} (counting from 0), {self.column}")
        name = data.decode(errors="surrogateescape")
        if is_url(name) and not (is_url(self._folder) and name.startswith(self._folder.rstrip("/") + "/")):
            problem = f"{quoted(name)} is a URL, and a table must not make us fetch one. Give it as the Image's folder"
            raise DataError(problem, place=self._table.place(row, self.column))
        path = name if is_url(name) else joined(self._folder, name) if is_url(self._folder) else None
        path = path or os.path.join(self._folder, name)
        return Picture(path, path)


class ImageEncoding:
    """What `Encoding` is for other columns. Its decoder warns when it is left."""

    is_stored_matrix = False

    def __init__(self, bundle: Bundle, encoder: Image, dtype: np.dtype[Any], layout: Layout) -> None:
        (self._field,), self._encoder, self._layout = bundle.fields, encoder, layout
        self.dtype, self.width = dtype, int(np.prod(encoder._shape))
        self.decoder = Decoder(encoder._decoding)

    def matrix(self, run: Run) -> Array:
        cells, (height, width, channels) = self._field.cells(self._field.raw(run)), self._encoder._shape
        is_last = self._layout == "NWC"
        shape = (height, width, channels) if is_last else (channels, height, width)
        images = np.zeros((len(run[0]), *shape), self.dtype)
        cells = Cells(cells.values, cells.missing, context=self.decoder)
        self._encoder._encode(cells, images if is_last else images.transpose(0, 2, 3, 1))
        return images.reshape(len(images), -1) if self._encoder.flatten else images
