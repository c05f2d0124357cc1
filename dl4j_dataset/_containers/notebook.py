"""What a notebook shows of a DataSet: its arrays, its classes and its masks."""

from __future__ import annotations

from collections.abc import Iterator

from dl4j_dataset._base import markup
from dl4j_dataset._base.wording import counted
from dl4j_dataset._codec.record import Record
from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers.layout import Layout
from dl4j_dataset._containers.tally import Tally
from dl4j_dataset.errors import ShapeError

_EXAMPLES_DRAWN = 6
_STEPS_DRAWN = 40


def as_html(kind: str, examples: int, record: Record[Array]) -> str:
    arrays = [(name, array.dtype, list(array.shape)) for name, array in record.named()]
    parts = [markup.table(["array", "type", "shape"], arrays), *_classes(record), *_masks(record)]
    return markup.card(f"{kind} of {counted(examples, 'example')}", parts)


def _classes(record: Record[Array]) -> Iterator[str]:
    """A DataSet does not know its layout, so the first is taken in which the labels are classes."""
    layouts: tuple[Layout, ...] = ("NCW", "NWC")
    for layout in layouts:
        tally = Tally(layout)
        try:
            tally.add_classes(record)
        except ShapeError:
            continue
        found = {name: tally.classes(name, record.label_names) for name, _ in record.named()}
        for name, classes in found.items():
            if classes:
                rows = [(one["id"], one["name"] or "", f"{one['count']:,}") for one in classes]
                yield markup.table([f"class in {name}", "name", "count"], rows)
        if any(found.values()):
            return


def _masks(record: Record[Array]) -> Iterator[str]:
    for _, _, name, mask in record.masked():
        if mask is None or not mask.size:
            continue
        yield markup.paragraph(f"{name} shows {(mask != 0).mean():.0%} of its cells.")
        if mask.ndim == 2:
            rows = [(index, _drawn(steps), (steps != 0).sum()) for index, steps in enumerate(mask[:_EXAMPLES_DRAWN])]
            yield markup.table(["example", "■ shown, □ masked", "shown"], rows)


def _drawn(steps: Array) -> str:
    return "".join("■" if step else "□" for step in steps[:_STEPS_DRAWN]) + ("…" if len(steps) > _STEPS_DRAWN else "")
