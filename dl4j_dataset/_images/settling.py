"""What fitting finds out about a set of images: the colour to lay them on, and whether their masks are turned."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from dl4j_dataset._base.extras import need
from dl4j_dataset._base.wording import spelled_out
from dl4j_dataset._images.opening import DEEP_MODES, ImageSource, Opened, opened
from dl4j_dataset._images.with_pillow import vanishes
from dl4j_dataset.errors import DataError

Named = tuple[ImageSource, str]

_BACKGROUNDS = ((255, 255, 255), (0, 0, 0), (128, 128, 128))  # in the order of preference
_ORIENTATION = 0x0112  # the tag of EXIF. From 5 on, it swaps the height and the width
_FIX = "Save each image and its mask turned alike, without an EXIF orientation"


def background_for(images: Iterable[Named]) -> tuple[int, int, int]:
    """White, unless an image would vanish on it, as white strokes do."""
    lost = dict.fromkeys(_BACKGROUNDS, 0)
    for source, name in images:
        with opened(source, name) as file:
            if file.may_be_transparent and file.image.mode not in DEEP_MODES:
                for colour in lost:
                    lost[colour] += vanishes(file.to_load(), colour)
    return min(lost, key=lost.__getitem__)


class _Turn(NamedTuple):
    """How a viewer turns an image, and its shape then: 1 if it is higher than wide, -1 if wider, and 0 if square."""

    orientation: int
    shape: int


def masks_are_upright(pairs: Iterable[tuple[Named, Named]], known: bool | None = None) -> bool:
    """Whether masks were drawn on their photos as a viewer shows them, and not as they are stored. Tools do either.

    The shapes tell it for a photo that lies on its side. What they tell holds for all others too.
    """
    proofs: dict[bool, str] = {}
    doubtful = None
    for photo, mask in pairs:
        ours = _turn_of(photo)
        if ours.orientation == 1:
            continue
        theirs = _turn_of(mask)
        if theirs.orientation != 1:
            proofs.setdefault(True, photo[1])
        elif ours.orientation >= 5 and ours.shape and theirs.shape:
            proofs.setdefault(ours.shape == theirs.shape, photo[1])
        else:
            doubtful = doubtful or photo[1]
    if len(proofs) == 2:
        upright, stored = spelled_out(proofs[True]), spelled_out(proofs[False])
        raise DataError(f"the mask of {upright} fits it upright, and that of {stored} as it is stored. {_FIX}")
    if known is not None and (not known) in proofs:
        how = "upright" if known else "as they are stored"
        name = spelled_out(proofs[not known])
        raise DataError(f"the recipe takes images {how}, and the mask of {name} does not fit it so. {_FIX}")
    if known is None and doubtful and not proofs:
        raise DataError(
            f"{spelled_out(doubtful)} is turned by its EXIF data, and nothing shows whether its mask was drawn before "
            f"or after that. {_FIX}, or say which by the Image's upright in a recipe"
        )
    return next(iter(proofs), True) if known is None else known


def _turn_of(image: Named) -> _Turn:
    with opened(*image) as file:
        orientation, header = _orientation(file), file.header
    shape = (header.height > header.width) - (header.height < header.width)
    return _Turn(orientation, -shape if orientation >= 5 else shape)


def _orientation(file: Opened) -> int:
    if file.header.kind == "TIFF":  # which Pillow has turned before anybody can ask
        return 1
    # A PNG's own getexif would decode all its pixels first.
    found = need("PIL.Image", "images", "Reading images").Image.getexif(file.image).get(_ORIENTATION)
    return int(found) if found in range(2, 9) else 1
