"""Short ways to write a file and to read all of it."""

from dl4j_dataset._sources import catalog
from dl4j_dataset._sources.column import Request
from dl4j_dataset._sources.text.file import TableFile
from dl4j_dataset._sources.text_options import TextOptions


def open_table(path, options=None):
    return catalog.open_table(TableFile(str(path), options or TextOptions()))


def saved(folder, content, name="data.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def opened(folder, content, name="data.csv", **options):
    return open_table(saved(folder, content, name), TextOptions(**options))


def values(table, kinds=None):
    """Columns as lists by name, or by position without a header; each of its guessed kind unless `kinds` chooses."""
    if kinds is None:
        kinds = {column.name or column.position: column.kind for column in table.columns if not column.is_index}
    result = {key: [] for key in kinds}
    for batch in table.batches([Request(table.find(key), kind) for key, kind in kinds.items()]):
        for key, array in zip(kinds, batch.data.columns, strict=True):
            result[key] += array.to_pylist()
    return result


def read(folder, content, name="data.csv", kinds=None, **options):
    return values(opened(folder, content, name, **options), kinds)
