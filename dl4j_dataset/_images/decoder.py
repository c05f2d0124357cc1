"""Decodes images by one description, on all cores, and warns once of what it found."""

from __future__ import annotations

import itertools
import threading
from collections import Counter
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, nullcontext
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from dl4j_dataset._base.extras import need
from dl4j_dataset._base.threads import in_order
from dl4j_dataset._base.wording import option
from dl4j_dataset._codec.types import Array
from dl4j_dataset._images import with_opencv, with_pillow
from dl4j_dataset._images.doubts import Doubt
from dl4j_dataset._images.opening import ImageSource, Opened, name_of, opened
from dl4j_dataset.errors import DataError, OptionError, warn

_Read: TypeAlias = Callable[[Opened], tuple[Array, list[Doubt]]]
_Done: TypeAlias = tuple[str, Array, list[Doubt]]

_MOST_UNRESIZED = 180_000_000  # pixels; as float32 in colour, that is an example of over 2 GB
_LARGE = 1 << 25  # pixels, above which only one thread decodes at a time
_TASK_BYTES = 1 << 20
_MOST_IN_A_TASK = 16


@dataclass(frozen=True)
class Decoding:
    size: tuple[int, int] | None = None  # height and width; None keeps each image's own
    channels: int = 3  # 1, 3 or 4
    background: tuple[int, int, int] | None = None  # red, green and blue, under what is transparent
    as_datavec: bool = False  # BGR, with OpenCV's gray and resize
    upright: bool = True  # whether a photo is turned as its EXIF data says

    def __post_init__(self) -> None:
        if self.channels not in (1, 3, 4):
            raise OptionError(f"an image has 1, 3 or 4 channels, not {self.channels!r}")
        if self.as_datavec and self.background is not None:
            raise OptionError(
                f"DataVec ignores transparency, so {option('background')} does not go with "
                f"{option('as_datavec', True)}. Leave out one of them"
            )


def colour_of(given: Any) -> tuple[int, int, int]:
    """A background from a name such as "white", from "#rrggbb", or from one or three numbers from 0 to 255."""
    parts = given.split(",") if isinstance(given, str) else list(given) if isinstance(given, Iterable) else [given]
    if all(str(part).strip().isdecimal() for part in parts):
        levels = [int(part) for part in parts] * (3 if len(parts) == 1 else 1)
    else:
        try:
            levels = need("PIL.ImageColor", "images", "Reading images").getrgb(str(given))
        except ValueError:
            levels = []
    if len(levels) != 3 or max(levels) > 255:
        raise OptionError(
            f"{option('background')} takes a colour such as white or #ffffff, or one or three numbers from 0 to 255; "
            f"not {given!r}"
        )
    return levels[0], levels[1], levels[2]


class Decoder:
    """Use it in a `with` block, at whose end it warns. Any number of threads may share it.

    Pixels are [height, width, channels] and may be read-only. They are uint8, or for a deep file uint16, int32 or
    float32. A name is for messages, and by default the path.
    """

    def __init__(self, how: Decoding) -> None:
        if how.as_datavec:
            with_opencv.opencv(with_opencv.AS_DATAVEC)  # its extra brings Pillow too, so it is named first
        self.how = how
        self._counts: Counter[Doubt] = Counter()
        self._first: dict[Doubt, str] = {}
        self._noting, self._large = threading.Lock(), threading.Lock()

    def __enter__(self) -> Decoder:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if kind is not None:
            return
        for doubt in Doubt:
            if count := self._counts.pop(doubt, 0):
                warn(doubt.told(self._first.pop(doubt), count))
        if self.how.as_datavec and not with_opencv.rounds_as_datavec():
            warn(
                "this build of OpenCV rounds otherwise than DataVec does on x86-64, so resized or gray pixels may "
                "differ from DataVec's in the last place. For equal ones, convert on an x86-64 machine"
            )

    def image(self, source: ImageSource, name: str = "") -> Array:
        return self._noted(*self._decoded(self._pixels, source, name))

    def mask(self, source: ImageSource, name: str = "") -> Array:
        """The class ids of a gray or palette image, int32 [height, width], resized by nearest neighbour."""
        return self._noted(*self._decoded(self._ids, source, name))

    def images(self, sources: Iterable[ImageSource], names: Iterable[str] = ()) -> Generator[Array]:
        """In order, from threads that work a bounded way ahead. Close the generator if it is not run to its end."""
        return self._each(self._pixels, sources, names)

    def masks(self, sources: Iterable[ImageSource], names: Iterable[str] = ()) -> Generator[Array]:
        return self._each(self._ids, sources, names)

    def _pixels(self, file: Opened) -> tuple[Array, list[Doubt]]:
        how = self.how
        if how.as_datavec:
            return with_opencv.pixels_of(file, how.size, how.channels)
        return with_pillow.pixels_of(file, how.size, how.channels, how.background, how.upright)

    def _ids(self, file: Opened) -> tuple[Array, list[Doubt]]:
        return with_pillow.mask_of(file, self.how.size)

    def _decoded(self, read: _Read, source: ImageSource, name: str) -> _Done:
        with opened(source, name or name_of(source)) as file:
            height, width = file.header.height, file.header.width
            if height * width > _MOST_UNRESIZED and not self.how.size:
                raise DataError(
                    f"{file.name} has {height:,} x {width:,} pixels, too many for one example. To resize it, pass "
                    f"{option('image_size')}",
                    option="image_size",
                )
            with self._large if height * width > _LARGE else nullcontext():
                done = file.name, *read(file)
                file.image.close()  # so that its memory is free before the next large one starts
            return done

    def _each(self, read: _Read, sources: Iterable[ImageSource], names: Iterable[str]) -> Generator[Array]:
        def work(task: list[tuple[ImageSource, str]]) -> tuple[list[_Done], Exception | None]:
            done: list[_Done] = []
            try:
                done.extend(self._decoded(read, *item) for item in task)
            except Exception as error:  # it belongs after the images before it
                return done, error
            return done, None

        # Small images go to the threads several at a time, which keeps them busy while the caller works.
        image_bytes = int(np.prod(self.how.size)) * self.how.channels if self.how.size else 2 * _TASK_BYTES
        count = max(1, min(_TASK_BYTES // image_bytes, _MOST_IN_A_TASK))
        items = zip(sources, itertools.chain(names, itertools.repeat("")), strict=False)
        tasks = iter(lambda: list(itertools.islice(items, count)), [])
        with closing(in_order(work, tasks, count * image_bytes)) as results:
            for done, error in results:
                yield from itertools.starmap(self._noted, done)
                if error:
                    raise error

    def _noted(self, name: str, pixels: Array, doubts: list[Doubt]) -> Array:
        for doubt in doubts:
            with self._noting:
                self._counts[doubt] += 1
                self._first.setdefault(doubt, name)
        return pixels
