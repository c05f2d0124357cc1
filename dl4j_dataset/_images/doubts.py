"""What may be wrong with images that can be read. Each is told once, with the files that it concerns."""

from __future__ import annotations

import enum

from dl4j_dataset._base.wording import counted, option, spelled_out


class Doubt(enum.Enum):
    FRAMES = enum.auto()
    TRANSPARENT = enum.auto()
    TRANSPARENT_IN_DATAVEC = enum.auto()
    VANISHED = enum.auto()
    CUT_TO_8_BITS = enum.auto()
    LOSSY_MASK = enum.auto()

    def told(self, first: str, count: int) -> str:
        others = f" (like {counted(count - 1, 'more image')})" if count > 1 else ""
        return f"{spelled_out(first)}{others} {self._problem()}"

    def _problem(self) -> str:
        if self is Doubt.FRAMES:
            return "has several frames or pages, and only the first is read. To keep all, save each as a file"
        if self is Doubt.TRANSPARENT:
            return (
                "has transparent pixels, which show the colour that is stored under them, often black. To lay images "
                f"on a colour, pass {option('background', 'white')}; to keep the transparency, {option('channels', 4)}"
            )
        if self is Doubt.TRANSPARENT_IN_DATAVEC:
            return (
                "has transparent pixels. DataVec ignores transparency, so they show the colour that is stored under "
                "them, often black. To avoid that here and in Java, save the images on a background"
            )
        if self is Doubt.VANISHED:
            return (
                "is partly transparent, and the rest has the colour of the background, so it looks blank. Pass another "
                f"{option('background')}, or keep the transparency with {option('channels', 4)}"
            )
        if self is Doubt.CUT_TO_8_BITS:
            return (
                "has 16 bits for each channel, of which 8 are read. To keep all 16, in the order blue, green, red, "
                f"pass {option('as_datavec', True)}"
            )
        return "is a JPEG, whose compression makes up class ids at the edges of a mask. Save masks as PNG"
