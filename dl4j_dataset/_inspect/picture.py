"""`plot`: class balance, masks and a few examples in one figure."""

from __future__ import annotations

import io
import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.base import Container
from dl4j_dataset._containers.classes import NO_CLASS, classes_of_examples
from dl4j_dataset._containers.layout import Layout, is_channels_last
from dl4j_dataset._containers.saved import Saved
from dl4j_dataset._containers.streams import each_batch
from dl4j_dataset._extras import need
from dl4j_dataset._inspect.tally import Tally, real_steps
from dl4j_dataset._io.places import Place, writing
from dl4j_dataset._store import lazy
from dl4j_dataset.errors import DataError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_EXAMPLES = 48  # spread over the data, so that sorted data shows all its classes
_MOST_BARS = 30
_MOST_CHANNELS = 8
_LARGEST_DRAWN = 1e150  # Matplotlib overflows on a range near the limit of float64
_BLUE = "#3b75af"


def plot(data: Any, target: Place | None = None, *, layout: Layout = "NCW") -> Figure:
    """Draw a DataSet, a MultiDataSet, a file or a folder, and return the Matplotlib figure.

    `target` is a .png, .svg or .pdf file to save it to. With the layout "NWC", images are channels-last too.
    """
    matplotlib, figures = (need(name, "plot", "Plotting") for name in ("matplotlib", "matplotlib.figure"))
    suffix = os.path.splitext(target)[1][1:].lower() if target is not None else "png"
    if suffix not in ("png", "svg", "pdf"):
        raise DataError(f"cannot tell the picture's format from {target}: end it in .png, .svg or .pdf")
    if not isinstance(data, (Container, Saved)):
        data = lazy.open(data, layout=layout)
    if not len(data):
        raise DataError("there are no examples to draw")
    shown = np.unique(np.linspace(0, len(data) - 1, _EXAMPLES).astype(int))
    with matplotlib.rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}):
        panels = _panels(data, shown, layout)
        figure: Figure = figures.Figure(figsize=(10, 3.2 * len(panels)), layout="constrained")
        for draw, area in zip(panels, figure.subfigures(len(panels), squeeze=False).flat, strict=True):
            draw(area)
        if target is not None:
            picture = io.BytesIO()
            figure.savefig(picture, format=suffix)
            with writing(target) as writer:
                writer.write(picture.getvalue())
    return figure


def _panels(data: Any, shown: Array, layout: Layout) -> list[Callable[[Any], None]]:
    tally = Tally(layout)
    for piece in each_batch(data):
        tally.add(piece._record)
    sample: Record[Array] = data[shown]._record
    titles = [f"example {position}" for position in shown]
    panels: list[Callable[[Any], None]] = []
    for name, array, _, mask in sample.masked():
        if array is not None and (classes := tally.facts(name, sample.label_names).get("classes")):
            names = {entry["id"]: _drawable(entry["name"] or entry["id"]) for entry in classes} | {NO_CLASS: "no class"}
            if not panels:
                ids = classes_of_examples(array, mask, layout).tolist()
                titles = [f"{position}: {names[index]}" for position, index in zip(shown, ids, strict=True)]
            panels.append(partial(_draw_classes, name, [(names[entry["id"]], entry["count"]) for entry in classes]))
    if masks := sequence_masks(sample, layout):
        panels.append(partial(_draw_masks, masks, shown))
    for name, array, _, mask in sample.masked():
        if array is not None and array.size and (name.startswith("features") or not panels):
            panels.append(partial(_draw_examples, name, array, mask, titles, layout))
    if not panels:
        raise DataError("there are no values to draw")
    return panels


def _drawable(name: object) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in str(name)[:24])


def sequence_masks(record: Record[Array], layout: Layout) -> dict[str, Array]:
    """[examples, steps] for each mask of sequences."""
    return {
        name: real_steps(array, mask, layout)
        for _, array, name, mask in record.masked()
        if array is not None and mask is not None and array.ndim == 3
    }


def _draw_classes(name: str, counts: list[tuple[str, int]], area: Any) -> None:
    axes = area.subplots()
    few = len(counts) <= _MOST_BARS
    bars = axes.bar(range(len(counts)), [count for _, count in counts], color=_BLUE, width=0.8 if few else 1)
    if few:
        slanted = {"rotation": 30, "ha": "right"} if sum(len(label) for label, _ in counts) > 60 else {}
        axes.set_xticks(range(len(counts)), [label for label, _ in counts], **slanted)
        axes.bar_label(bars, fmt="{:,.0f}", fontsize=8)
    axes.set(ylabel="labels", xlabel="" if few else "class, in order")
    area.suptitle(f"Class balance of {name}")


def _draw_masks(masks: dict[str, Array], shown: Array, area: Any) -> None:
    for (name, mask), axes in zip(masks.items(), area.subplots(1, len(masks), squeeze=False).flat, strict=True):
        axes.imshow(mask, cmap="Blues", vmin=-0.1, vmax=1.3, aspect="auto", interpolation="nearest")
        rows = range(0, len(shown), max(1, len(shown) // 6))
        axes.set_yticks(rows, [shown[row] for row in rows])
        axes.xaxis.get_major_locator().set_params(integer=True)
        axes.set(title=name, xlabel="step", ylabel="example")
    area.suptitle("Masks: dark steps count")


def _draw_examples(name: str, array: Array, mask: Array | None, titles: list[str], layout: Layout, area: Any) -> None:
    values = array.astype(np.float64)
    values[~(np.abs(values) < _LARGEST_DRAWN)] = np.nan
    if array.ndim not in (3, 4):
        axes = area.subplots()
        area.colorbar(axes.imshow(values.reshape(len(values), -1), aspect="auto", interpolation="nearest"), ax=axes)
        axes.xaxis.get_major_locator().set_params(integer=True)
        axes.set(xlabel="column", yticks=[], ylabel="examples, first to last")
        area.suptitle(f"Values of {name}")
        return
    values = values if is_channels_last(layout) else np.moveaxis(values, 1, -1)
    rows = np.unique(np.linspace(0, len(array) - 1, 4 if array.ndim == 3 else 6).astype(int))
    for row, axes in zip(rows, area.subplots(1, len(rows), squeeze=False, sharex=True, sharey=True).flat, strict=True):
        if array.ndim == 3:
            real = real_steps(array, mask, layout)[row, :, None]
            axes.plot(np.where(real, values[row], np.nan)[:, :_MOST_CHANNELS], marker=".", markersize=3, linewidth=1)
            axes.set_xlabel("step")
        else:
            axes.imshow(_pixels(values[row]), cmap="gray", interpolation="nearest")
            axes.set_axis_off()
        axes.set_title(titles[row], fontsize=10)
    cut = f" (the first {_MOST_CHANNELS} channels)" if array.ndim == 3 and values.shape[-1] > _MOST_CHANNELS else ""
    area.suptitle(f"Examples of {name}{cut}")


def _pixels(image: Array) -> Array:
    """From 0 to 1: three channels as colours, and any other number as their mean."""
    pixels = np.nan_to_num(image if image.shape[-1] == 3 else image.mean(axis=-1))
    scaled: Array = (pixels - pixels.min()) / (np.ptp(pixels) or 1)
    return scaled
