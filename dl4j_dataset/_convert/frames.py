"""To and from pandas."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from dl4j_dataset._base.extras import load_arrow
from dl4j_dataset._base.options import from_keywords, given, one_argument_and
from dl4j_dataset._codec.releases import DEFAULT_RELEASE
from dl4j_dataset._containers import DataSet
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._convert import earlier
from dl4j_dataset._convert.advice import python_call
from dl4j_dataset._convert.inputs import Input, read_input
from dl4j_dataset._convert.settings import Settings
from dl4j_dataset._prepare.fitting import fit_parts
from dl4j_dataset._prepare.tracks import TableExamples
from dl4j_dataset._sources.arrays.names import MARK
from dl4j_dataset._sources.opening import is_frame
from dl4j_dataset._sources.options import Reading
from dl4j_dataset._store.spool import Spool
from dl4j_dataset._writers.output import Files, Output
from dl4j_dataset._writers.tabulating import tabulate

if TYPE_CHECKING:
    import pandas as pd


@one_argument_and(Reading)
def from_pandas(frame: Any, **options: Any) -> DataSet | Any:
    """The DataSet that `convert` would make of a pandas, Polars or Arrow table, with the same keywords for reading.

    A frame from `to_pandas` needs none.
    """
    if not is_frame(frame):
        raise TypeError(f"expected a pandas, Polars or Arrow table, not a {type(frame).__name__}")
    chosen = Settings(**given(from_keywords(Reading, options)))
    with Spool() as spool:
        found = read_input(frame, chosen, spool, python_call("from_pandas(frame"))
        examples = _fitted(found)
        pieces = list(examples.pieces())
        earlier.compare(pieces[0], getattr(examples, "recipe", None), found.in_file_order, chosen, spool)
    return type(pieces[0]).merge(pieces, layout=chosen.layout)


def to_pandas(data: Any, *, layout: Layout = "NCW") -> pd.DataFrame:
    """A DataFrame of a DataSet, a stream of them or a saved file or folder.

    It has a row for each example or, for sequences, for each step. Masked values are missing, and one-hot labels with
    names become one column of names. What does not fit that form, such as images, gets a column of nested lists for
    each array.
    """
    load_arrow()
    import pyarrow as pa

    with Spool() as spool:
        examples = _fitted(read_input(data, Settings(layout=layout), spool, python_call("from_pandas(frame")))
        is_table = isinstance(examples, TableExamples)
        features, targets = (examples.recipe.feature_names, examples.target_names) if is_table else ((), ())
        output = Output("pandas", DEFAULT_RELEASE, layout, features, targets, Files([], False), spool)
        table = pa.Table.from_batches(tabulate(examples.pieces(), output).batches)
    frame = table.to_pandas()
    frame.attrs[MARK] = table.schema.metadata[MARK.encode()].decode()
    return frame


def _fitted(found: Input) -> Any:
    return fit_parts([found.examples])[0] if isinstance(found.examples, TableExamples) else found.examples
