"""The two layouts of sequences. Files do not record which one they use, so callers state it."""

from __future__ import annotations

from typing import Literal, TypeAlias

from dl4j_dataset._base import checks

Layout: TypeAlias = Literal["NCW", "NWC"]


def is_channels_last(layout: Layout) -> bool:
    if layout not in ("NCW", "NWC"):
        raise checks.refuse("layout", "'NCW' ([examples, channels, steps]) or 'NWC' (channels last)", layout)
    return layout == "NWC"
