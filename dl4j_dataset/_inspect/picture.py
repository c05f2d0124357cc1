"""`plot`: class balance, masks and a few examples in one figure."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.base import Container
from dl4j_dataset._containers.classes import classes_of_examples
from dl4j_dataset._containers.layout import Layout, is_channels_last
from dl4j_dataset._containers.masks import real_steps
from dl4j_dataset._containers.selection import select
from dl4j_dataset._containers.tally import Tally
from dl4j_dataset._containers.vocabulary import NO_CLASS
from dl4j_dataset._inspect.facts import inspect, is_table, parts_of
from dl4j_dataset._inspect.forecasts import draw_saved, forecast_column
from dl4j_dataset._io.figures import BLUE, LARGEST_DRAWN, LIGHT_BLUE, drawable, drawing
from dl4j_dataset._io.places import Place
from dl4j_dataset._prepare.datasets import saved_recipe
from dl4j_dataset._store import lazy
from dl4j_dataset._store.template import example_bytes
from dl4j_dataset.errors import DataError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_EXAMPLES = 48  # spread over the data, so that sorted data shows all its classes
_SAMPLE_BYTES = 128 << 20  # fewer examples are shown if they would take more
_COUNTED_BYTES = 128 << 20  # of labels; past that, the classes are counted in a random sample
_MOST_COUNTED = 4_000_000  # examples, however small their labels
_PIECE_BYTES = 16 << 20
_MOST_PANELS = 8
_MOST_MASKS = 4
_MOST_MASK_POINTS = 150  # each must be a pixel wide, with four masks side by side
_MOST_POINTS = 500  # along an axis, which is about as many as the picture has room for
_MOST_BARS = 30
_MOST_CHANNELS = 8


def plot(data: Any, target: Place | None = None, *, layout: Layout = "NCW") -> Figure:
    """Draw a DataSet, a MultiDataSet, a file or a folder, and return the Matplotlib figure.

    `target` is a .png, .svg or .pdf file to save it to. With the layout "NWC", images are channels-last too. Of a
    split, the training part is drawn. A converted forecast, or a table of series, shows windows with their labels.
    Saved batches hold no times, so there the steps count from each window's own cutoff.

    Up to 48 examples are shown, in up to 8 panels. A sequence of more than 500 steps is drawn as a band between its
    lowest and highest values, a wider row as means of neighbouring columns, and a larger image by every so many
    pixels. Past 128 MiB of labels or four million examples, the classes are counted in a random sample, and the title
    says so.
    """
    if isinstance(data, (str, os.PathLike)) and is_table(data):
        return draw_table(os.fspath(data), inspect(data), target, overwrite=True)
    return draw(data, target, layout, overwrite=True)


def draw_table(path: str, facts: dict[str, Any], target: Place | None, *, overwrite: bool) -> Figure:
    """`facts` are those of `inspect`."""
    if not facts["forecast"]:
        raise DataError("a table is drawn only if it has series to forecast. Convert it, and draw that", place=path)
    with drawing(target, overwrite=overwrite) as figure:
        from dl4j_dataset._inspect.series_picture import draw_series

        draw_series(figure, path, facts["forecast"])
    return figure


def _draw_forecast(figure: Figure, path: str) -> bool:
    """False if no recipe says that it is one."""
    parts = parts_of(path) or {"": path}
    recipe = saved_recipe(next(iter(parts.values())))
    if recipe is None or not recipe.is_fitted or forecast_column(recipe) is None:
        return False
    return draw_saved(figure, recipe, {name: lazy.open(part, layout=recipe.layout) for name, part in parts.items()})


def draw(data: Any, target: Place | None, layout: Layout, *, overwrite: bool) -> Figure:
    with drawing(target, overwrite=overwrite) as figure:
        part = None
        if isinstance(data, (str, os.PathLike)):
            if _draw_forecast(figure, os.fspath(data)):
                return figure
            part = next(iter(parts_of(data).values()), None)
        if not isinstance(data, (Container, lazy.SavedData)):
            data = lazy.open(part or data, layout=layout)
        if not len(data):
            raise DataError("there are no examples to draw")
        widest = example_bytes(data._record) if isinstance(data, Container) else data._shelf.widest_example
        count = min(max(_SAMPLE_BYTES // widest, 1), _EXAMPLES)
        panels = _panels(data, np.unique(np.linspace(0, len(data) - 1, count).astype(int)), layout)
        notes = [f"The part {drawable(part[-60:], 60)}"] if part else []
        if len(panels) > _MOST_PANELS:
            notes.append(f"The first {_MOST_PANELS} of {len(panels):,} panels")
            panels = panels[:_MOST_PANELS]
        figure.set_size_inches(10, 3.2 * len(panels))
        if notes:
            figure.suptitle(". ".join(notes), fontweight="bold")
        for panel, area in zip(panels, figure.subfigures(len(panels), squeeze=False).flat, strict=True):
            panel(area)
    return figure


def _panels(data: Any, shown: Array, layout: Layout) -> list[Callable[[Any], None]]:
    sample: Record[Array] = data[shown]._record
    tally, counted = Tally(layout), _counted(data, sample)
    for record in _labels(data, counted, sample):
        tally.add_classes(record)
    among = "" if len(counted) == len(data) else f", in a random {len(counted):,} of {len(data):,} examples"
    titles = [f"example {position}" for position in shown]
    panels: list[Callable[[Any], None]] = []
    for name, array, _, mask in sample.masked():
        if array is not None and (classes := tally.facts(name, sample.label_names).get("classes")):
            names = {entry["id"]: entry["name"] or entry["id"] for entry in classes} | {NO_CLASS: "no class"}
            if not panels:
                titles = _titles(shown, array, mask, names, layout) or titles
            counts = [(names[entry["id"]], entry["count"]) for entry in classes]
            panels.append(partial(_draw_classes, f"Class balance of {name}{among}", counts))
    if masks := sequence_masks(sample, layout):
        panels.append(partial(_draw_masks, masks, shown))
    for name, array, _, mask in sample.masked():
        if array is not None and array.size and (name.startswith("features") or not panels):
            panels.append(partial(_draw_examples, name, array, mask, titles, layout))
    if not panels:
        raise DataError("there are no values to draw")
    return panels


def _label_bytes(sample: Record[Array]) -> int:
    return max(1, sum(part[:1].nbytes for part in (*sample.labels, *sample.labels_masks) if part is not None))


def _counted(data: Any, sample: Record[Array]) -> range | Array:
    """The examples whose classes are counted, in rising order."""
    most = min(max(1, _COUNTED_BYTES // _label_bytes(sample)), _MOST_COUNTED)
    if len(data) <= most:
        return range(len(data))
    return np.sort(np.random.default_rng(0).choice(len(data), most, replace=False, shuffle=False))


def _labels(data: Any, rows: range | Array, sample: Record[Array]) -> Iterator[Record[Array]]:
    """These examples in pieces, without reading or copying their features."""
    if all(labels is None or any(labels is part for part in sample.features) for labels in sample.labels):
        return
    step = max(1, _PIECE_BYTES // _label_bytes(sample))
    for start in range(0, len(rows), step):
        some = rows[start : start + step]
        if isinstance(data, Container):
            labels = replace(data._record, features=(), features_masks=(), metadata=None)
            yield select(labels, slice(some.start, some.stop) if isinstance(some, range) else some, len(data))
        else:
            yield data._read(some, features=False)


def _titles(shown: Array, labels: Array, mask: Array | None, names: dict[int, Any], layout: Layout) -> list[str] | None:
    try:
        ids = classes_of_examples(labels, mask, layout, [names[0]] if names.keys() == {0, NO_CLASS} else None)
    except DataError:  # the sample that was counted held classes, and these labels do not
        return None
    return [f"{at}: {drawable(names.get(index, index))}" for at, index in zip(shown, ids.tolist(), strict=True)]


def _bins(length: int, most: int = _MOST_POINTS) -> Array:
    """The edges of at most so many stretches of about one length."""
    return np.linspace(0, length, min(length, most) + 1).astype(np.intp)


def _means(rows: Array, most: int) -> Array:
    """The mean of each stretch of each row. Values that cannot be drawn make it NaN."""
    edges = _bins(rows.shape[1], most)
    with np.errstate(all="ignore"):
        return _drawn(np.add.reduceat(rows, edges[:-1], 1, np.float64) / np.diff(edges))


def _drawn(values: Array) -> Array:
    wide = values.astype(np.float64)
    wide[~(np.abs(wide) < LARGEST_DRAWN)] = np.nan
    return wide


def sequence_masks(record: Record[Array], layout: Layout) -> dict[str, Array]:
    """[examples, steps] for each mask of sequences."""
    return {
        name: real_steps(array, mask, layout, name)
        for _, array, name, mask in record.masked()
        if array is not None and mask is not None and array.ndim == 3 and array.size
    }


def _draw_classes(title: str, counts: list[tuple[object, int]], area: Any) -> None:
    axes, heights = area.subplots(), np.array([count for _, count in counts])
    if len(counts) <= _MOST_BARS:
        names = [drawable(name) for name, _ in counts]
        slanted = {"rotation": 30, "ha": "right"} if sum(map(len, names)) > 60 else {}
        axes.bar_label(axes.bar(range(len(counts)), heights, color=BLUE), fmt="{:,.0f}", fontsize=8)
        axes.set_xticks(range(len(counts)), names, **slanted)
    else:
        edges = _bins(len(counts))
        axes.stairs(np.maximum.reduceat(heights, edges[:-1]), edges - 0.5, fill=True, color=LIGHT_BLUE)
        axes.stairs(np.minimum.reduceat(heights, edges[:-1]), edges - 0.5, fill=True, color=BLUE)
        shades = " (light: the largest nearby; dark: the smallest)" if len(counts) > _MOST_POINTS else ""
        axes.set_xlabel(f"{len(counts):,} classes, in order{shades}")
    axes.set_ylabel("labels")
    axes.yaxis.get_major_locator().set_params(integer=True)
    if len(counts) > _MOST_BARS and heights.max() > 100 * max(1, np.median(heights)):  # a long tail would not show
        axes.set_yscale("symlog", linthresh=1)
        axes.yaxis.set_major_formatter("{x:,.0f}")
    area.suptitle(title)


def _draw_masks(masks: dict[str, Array], shown: Array, area: Any) -> None:
    drawn = list(masks.items())[:_MOST_MASKS]
    for (name, mask), axes in zip(drawn, area.subplots(1, len(drawn), squeeze=False).flat, strict=True):
        shares = _means(mask, _MOST_MASK_POINTS)
        shares[shares > 0] = np.maximum(shares[shares > 0], 0.6)  # so that a lone label among many steps shows
        _show_rows(axes, shares, mask.shape[1], cmap="Blues", vmin=-0.1, vmax=1.3)
        rows = range(0, len(shown), max(1, len(shown) // 6))
        axes.set_yticks(rows, [shown[row] for row in rows])
        axes.set(title=name, xlabel="step", ylabel="example")
    area.suptitle("Masks: dark steps count" + (f" (the first {len(drawn)} masks)" if len(masks) > len(drawn) else ""))


def _show_rows(axes: Any, values: Array, columns: int, **colours: Any) -> Any:
    extent = (-0.5, max(columns, 1) - 0.5, len(values) - 0.5, -0.5)
    image = axes.imshow(values, aspect="auto", interpolation="nearest", extent=extent, **colours)
    axes.xaxis.get_major_locator().set_params(integer=True)
    return image


def _draw_examples(name: str, array: Array, mask: Array | None, titles: list[str], layout: Layout, area: Any) -> None:
    if array.ndim not in (3, 4):
        axes, flat = area.subplots(), array.reshape(len(array), -1)
        area.colorbar(_show_rows(axes, _means(flat, _MOST_POINTS), flat.shape[1]), ax=axes)
        means = " (means of neighbours)" if flat.shape[1] > _MOST_POINTS else ""
        axes.set(xlabel=f"column{means}", yticks=[], ylabel="examples, first to last")
        area.suptitle(f"Values of {name}")
        return
    values = array if is_channels_last(layout) else np.moveaxis(array, 1, -1)
    real = real_steps(array, mask, layout, name) if array.ndim == 3 else None
    rows = np.unique(np.linspace(0, len(array) - 1, 4 if array.ndim == 3 else 6).astype(int))
    for row, axes in zip(rows, area.subplots(1, len(rows), squeeze=False, sharex=True, sharey=True).flat, strict=True):
        if real is not None:
            _draw_sequence(axes, np.where(real[row, :, None], _drawn(values[row, :, :_MOST_CHANNELS]), np.nan))
        else:
            axes.imshow(_pixels(values[row]), cmap="gray", interpolation="nearest")
            axes.set_axis_off()
        axes.set_title(titles[row], fontsize=10)
    cut = f" (the first {_MOST_CHANNELS} channels)" if array.ndim == 3 and values.shape[-1] > _MOST_CHANNELS else ""
    area.suptitle(f"Examples of {name}{cut}")


def _draw_sequence(axes: Any, steps: Array) -> None:
    """A long one is drawn as a band from the lowest to the highest value of each stretch, so that no spike is lost."""
    axes.set_xlabel("step")
    if len(steps) <= _MOST_POINTS:
        axes.plot(steps, marker=".", markersize=3, linewidth=1)
        return
    starts = _bins(len(steps))[:-1]
    lowest, highest = np.fmin.reduceat(steps, starts), np.fmax.reduceat(steps, starts)
    for channel in range(steps.shape[1]):
        axes.fill_between(starts, lowest[:, channel], highest[:, channel], color=f"C{channel}", alpha=0.6, linewidth=1)


def _pixels(image: Array) -> Array:
    """From 0 to 1: three channels as colours, and any other number as their mean."""
    stride = -(-max(image.shape[:2]) // _MOST_POINTS)
    values = _drawn(image[::stride, ::stride])
    pixels = np.nan_to_num(values if image.shape[-1] == 3 else values.mean(axis=-1))
    scaled: Array = (pixels - pixels.min()) / (np.ptp(pixels) or 1)
    return scaled
