"""A Matplotlib figure in our style, which is saved in one step."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from dl4j_dataset._base.extras import need
from dl4j_dataset._io.places import Place, writing
from dl4j_dataset.errors import DataError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BLUE, LIGHT_BLUE, ORANGE = "#3b75af", "#a9c6e3", "#e1812c"
LARGEST_DRAWN = 1e150  # Matplotlib overflows on a range near the limit of float64


@contextmanager
def drawing(target: Place | None, *, overwrite: bool) -> Iterator[Figure]:
    """The figure is saved when the block ends, if there is a target. A dollar sign in its texts stays one."""
    matplotlib, figures = (need(name, "plot", "Plotting") for name in ("matplotlib", "matplotlib.figure"))
    suffix = os.path.splitext(target)[1][1:].lower() if target is not None else "png"
    if suffix not in ("png", "svg", "pdf"):
        raise DataError(f"cannot tell the picture's format from {target}: end it in .png, .svg or .pdf")
    with matplotlib.rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}):
        figure: Figure = figures.Figure(layout="constrained")
        yield figure
        if target is not None:
            picture = io.BytesIO()
            figure.savefig(picture, format=suffix)
            with writing(target, overwrite=overwrite) as writer:
                writer.write(picture.getvalue())


def drawable(name: object, most: int = 24) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in str(name)[:most])
