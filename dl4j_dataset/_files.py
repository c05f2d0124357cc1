"""Loading a file of any kind, and bare arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from dl4j_dataset._codec.decode import read_array
from dl4j_dataset._codec.encode import header_for, write_payload
from dl4j_dataset._codec.kinds import Kind, expect, kind_of
from dl4j_dataset._codec.releases import DEFAULT_RELEASE, ReleaseName, release_named
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers import DataSet, MultiDataSet
from dl4j_dataset._containers.arrays import to_ndarray
from dl4j_dataset._io.places import Source, Target, reading, writing

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def load(source: Source) -> Any:
    """Whatever a path, bytes or a stream holds: a DataSet, a MultiDataSet, an array or a normalizer."""
    with reading(source) as reader:
        kind = kind_of(reader)
        if kind is Kind.NORMALIZER:
            from dl4j_dataset.normalizers._files import read_normalizer

            return read_normalizer(reader)
        if kind is Kind.ARRAY:
            reader.part = "array"
            return read_array(reader)
        return MultiDataSet._read(reader) if kind is Kind.MULTI else DataSet._read(reader)


def load_array(source: Source) -> Array:
    """Read what Nd4j.write or Nd4j.saveBinary wrote."""
    with reading(source) as reader:
        expect(reader, Kind.ARRAY)
        reader.part = "array"
        return read_array(reader)


def save_array(array: ArrayLike, target: Target, release: ReleaseName = DEFAULT_RELEASE) -> None:
    """Write what Nd4j.write would in that release. For bytes, pass an io.BytesIO."""
    values = to_ndarray(array, "the array")
    header = header_for(values, release_named(release))
    with writing(target) as writer:
        writer.write(header)
        write_payload(writer, values)
