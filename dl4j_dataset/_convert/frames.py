"""To and from pandas."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from dl4j_dataset._base.extras import load_arrow
from dl4j_dataset._base.options import one_argument_and, python_call
from dl4j_dataset._codec.releases import DEFAULT_RELEASE
from dl4j_dataset._containers import DataSet
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._prepare.options import Preparing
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
    load_arrow()
    from dl4j_dataset._prepare import verbs
    from dl4j_dataset._prepare.advice import Advisor
    from dl4j_dataset._prepare.fitting import fit_parts
    from dl4j_dataset._prepare.inputs import read_input

    chosen = verbs.options_for_reading(options)
    with Spool() as spool:
        found = read_input(frame, chosen, spool, Advisor(chosen, partial(python_call, "from_pandas(frame")))
        found.compare_with_start(found.examples)
        return verbs.merged(fit_parts([found.examples])[0])


def to_pandas(data: Any, *, layout: Layout = "NCW") -> pd.DataFrame:
    """A DataFrame of a DataSet, a stream of them or a saved file or folder.

    It has a row for each example or, for sequences, for each step. Masked values are missing, and one-hot labels with
    names become one column of names. What does not fit that form, such as images, gets a column of nested lists for
    each array.
    """
    load_arrow()
    import pyarrow as pa

    from dl4j_dataset._prepare.fitting import fit_parts
    from dl4j_dataset._prepare.inputs import read_input

    with Spool() as spool:
        found = read_input(data, Preparing(layout=layout), spool)
        (examples,) = fit_parts([found.examples])
        features, targets = found.column_names(examples.recipe)
        output = Output("pandas", DEFAULT_RELEASE, layout, features, targets, Files([], False), spool)
        table = pa.Table.from_batches(tabulate(examples.pieces(), output).batches)
    frame = table.to_pandas()
    frame.attrs[MARK] = table.schema.metadata[MARK.encode()].decode()
    return frame
