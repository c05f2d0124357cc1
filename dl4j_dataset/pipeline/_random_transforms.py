"""The transforms of images that draw random numbers, in `map` from the generator that belongs to the row."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from dl4j_dataset._base import checks
from dl4j_dataset.pipeline import _pictures
from dl4j_dataset.pipeline._chunks import Array, Row
from dl4j_dataset.pipeline._fixed_transforms import Colour, ImageTransform, Size, decoded
from dl4j_dataset.pipeline._operations import array_of, only
from dl4j_dataset.pipeline._pictures import Border, Box, Inter, Margins
from dl4j_dataset.pipeline._rows import Unusable

Rng: TypeAlias = "np.random.Generator"
Interval = Sequence[float]


class RandomTransform(ImageTransform):
    _draws = True


def _alike(values: Row) -> list[Any]:
    """Several columns, such as an image and its mask, get one draw."""
    images = [_pictures.checked(value) for value in values]
    sizes = list(dict.fromkeys(map(_pictures.size_of, images)))
    if len(sizes) != 1:
        raise Unusable(f"it takes images of one height and width, not of {sizes}")
    return images


def _up_to(most: int, rng: Rng) -> int:
    """From 0 to `most`. `rng.integers` takes several times as long."""
    return int(rng.random() * (most + 1))


def _within(ends: tuple[float, float], rng: Rng) -> float:
    return ends[0] + (ends[1] - ends[0]) * rng.random()


def _placed(size: tuple[int, int], height: int, width: int, rng: Rng) -> Box:
    return Box(_up_to(size[0] - height, rng), _up_to(size[1] - width, rng), height, width)


class RandomCrop(RandomTransform):
    """A part of (height, width) from anywhere, after padding as `Pad` does. `pad_if_needed` pads a smaller image."""

    def __init__(
        self,
        size: Size,
        padding: Size | None = None,
        pad_if_needed: bool = False,
        fill_value: Colour = 0,
        padding_mode: Border = Border.CONSTANT,
    ) -> None:
        self.size = _pictures.sides(size)
        self.padding = None if padding is None else tuple(_pictures.margins(padding))
        self.pad_if_needed = checks.switch("pad_if_needed", pad_if_needed)
        self.fill_value = _pictures.colour("fill_value", fill_value)
        self.padding_mode: Border = _pictures.member("padding_mode", padding_mode, Border)

    def _on_row(self, values: Row, rng: Rng) -> Row:
        images = [self._padded(image) for image in _alike(values)]
        box = _placed(_pictures.size_of(images[0]), *self.size, rng)
        return tuple(_pictures.cropped(image, box) for image in images)

    def _padded(self, image: Any) -> Any:
        image = _pictures.padded(image, Margins(*self.padding or ()), self.padding_mode, self.fill_value)
        size = _pictures.size_of(image)
        rows, columns = max(self.size[0] - size[0], 0), max(self.size[1] - size[1], 0)
        if (rows or columns) and not self.pad_if_needed:
            raise Unusable(f"{self.size} does not fit in an image of {size}: resize first, or pass pad_if_needed=True")
        return _pictures.padded(image, Margins(columns, rows, columns, rows), self.padding_mode, self.fill_value)


class _RandomFlip(RandomTransform):
    _code: int  # OpenCV's

    def __init__(self, prob: float = 0.5) -> None:
        self.prob = _pictures.chance(prob)

    def _on_row(self, values: Row, rng: Rng) -> Row:
        images = tuple(map(_pictures.checked, values))
        if rng.random() >= self.prob:
            return images
        return tuple(_pictures.on_pixels(image, self._flipped) for image in images)

    def _flipped(self, pixels: Array) -> Array:
        if pixels.ndim == 3 and pixels.dtype == np.uint8 and pixels.shape[2] <= 4:  # NumPy is slow over short pixels
            return np.atleast_3d(_pictures.opencv().flip(pixels, self._code))
        return np.flip(pixels, self._code - 3)


class RandomHorizontalFlip(_RandomFlip):
    """Swap left and right, with the probability `prob`."""

    _code = 1


class RandomVerticalFlip(_RandomFlip):
    """Swap top and bottom, with the probability `prob`."""

    _code = 0


def _shares(name: str, given: object, may_start_at_0: bool) -> tuple[float, float]:
    low, high = _pictures.interval(name, given, 0, _pictures.LONGEST)
    if not (high if may_start_at_0 else low):
        raise ValueError(f"{name} must be above 0, not {given}")
    return low, high


class RandomResizedCrop(RandomTransform):
    """A part with a random share of the area (`scale`) and ratio of width to height, resized to `size`.

    If none fits in `max_attempts` draws, the largest middle part with an allowed ratio is taken.
    """

    def __init__(
        self,
        size: Size,
        scale: Interval = (0.08, 1.0),
        ratio: Interval = (3 / 4, 4 / 3),
        interpolation: Inter = Inter.BILINEAR,
        max_attempts: int = 10,
    ) -> None:
        self.size = _pictures.sides(size)
        self.scale, self.ratio = _shares("scale", scale, True), _shares("ratio", ratio, False)
        self.interpolation: Inter = _pictures.member("interpolation", interpolation, Inter)
        self.max_attempts = checks.integer("max_attempts", max_attempts, 1, 2**31 - 1)

    def _on_row(self, values: Row, rng: Rng) -> Row:
        images = _alike(values)
        box = self._box(*_pictures.size_of(images[0]), rng)
        return tuple(
            _pictures.resized(_pictures.cropped(image, box), self.size, self.interpolation) for image in images
        )

    def _box(self, height: int, width: int, rng: Rng) -> Box:
        narrowest, widest = self.ratio
        for _ in range(self.max_attempts):
            area = height * width * _within(self.scale, rng)
            ratio = narrowest * (widest / narrowest) ** rng.random()  # so that a ratio is as likely as its inverse
            across = _rounded(math.sqrt(area * ratio))
            if across <= width and (down := _rounded(across / ratio)) <= height:
                return _placed((height, width), down, across, rng)
        down, across = min(height, _rounded(width / narrowest)), min(width, _rounded(height * widest))
        return Box((height - down + 1) // 2, (width - across + 1) // 2, down, across)


def _rounded(length: float) -> int:
    return max(1, int(length + 0.5))


class RandomCropDecodeResize(RandomResizedCrop):
    """`Decode`, and then `RandomResizedCrop`."""

    def _on_row(self, values: Row, rng: Rng) -> Row:
        return super()._on_row([decoded(value) for value in values], rng)


class RandomRotation(RandomTransform):
    """Turn anticlockwise by an angle in (lowest, highest) degrees, or by up to one number of them either way.

    `center` is (x, y). `expand` makes the image large enough for its corners.
    """

    def __init__(
        self,
        degrees: float | Interval,
        resample: Inter = Inter.NEAREST,
        expand: bool = False,
        center: Interval | None = None,
        fill_value: Colour = 0,
    ) -> None:
        if not _pictures.is_sequence(degrees):
            most = checks.number("degrees", degrees)
            if most < 0:
                raise ValueError(f"one number of degrees must not be negative, and is {degrees}")
            degrees = -most, most
        self.degrees = _pictures.interval("degrees", degrees)
        self.resample: Inter = _pictures.member("resample", resample, Inter)
        if self.resample in (Inter.ANTIALIAS, Inter.PILCUBIC):
            raise ValueError(f"resample must be NEAREST, BILINEAR, BICUBIC or AREA, not {self.resample.name}")
        self.expand = checks.switch("expand", expand)
        self.center = None
        if center is not None:
            self.center = tuple(checks.number("center", each) for each in _pictures.items("center", center, 2))
            if not all(abs(each) < 2**31 for each in self.center):
                raise ValueError(f"center must be a place (x, y) in pixels, not {center}")
        self.fill_value = _pictures.colour("fill_value", fill_value)

    def _on_row(self, values: Row, rng: Rng) -> Row:
        low, high = self.degrees
        angle = _within((low, min(high, low + 360)), rng)
        return tuple(self._turned(image, angle) for image in _alike(values))

    def _turned(self, image: Any, angle: float) -> Any:
        if _pictures.is_pil(image):
            resample = _pictures.pillow_filter(Inter.BILINEAR if self.resample is Inter.AREA else self.resample)
            fill = _pictures.levels(self.fill_value, image, len(image.getbands()))
            return image.rotate(angle, resample, self.expand, self.center, fillcolor=fill if fill[1:] else fill[0])

        def work(cv2: Any, pixels: Array) -> Any:
            height, width, channels = pixels.shape
            matrix = cv2.getRotationMatrix2D(self.center or ((width - 1) / 2, (height - 1) / 2), angle, 1)
            size = np.array([width, height])
            if self.expand:
                room = np.abs(matrix[:, :2]) @ size
                matrix[:, 2] += (room - size) / 2
                size = np.rint(room).astype(int)
            fill = _pictures.levels(self.fill_value, pixels, min(channels, 4))
            flags = _pictures.opencv_filter(cv2, self.resample)
            return cv2.warpAffine(pixels, matrix, size.tolist(), flags=flags, borderValue=fill)

        return _pictures.through_opencv(image, work)


class RandomColorAdjust(RandomTransform):
    """Change brightness, contrast, saturation and hue, in a random order.

    Each is (lowest, highest), or one number for so much either way. The first three are factors, for which 1 changes
    nothing. Hue is a share of the colour circle, from -0.5 to 0.5. Floats are taken to run from 0 to 1.
    """

    def __init__(
        self,
        brightness: float | Interval = (1, 1),
        contrast: float | Interval = (1, 1),
        saturation: float | Interval = (1, 1),
        hue: float | Interval = (0, 0),
    ) -> None:
        self.brightness = _around("brightness", brightness, 1, 0, _pictures.LONGEST)
        self.contrast = _around("contrast", contrast, 1, 0, _pictures.LONGEST)
        self.saturation = _around("saturation", saturation, 1, 0, _pictures.LONGEST)
        self.hue = _around("hue", hue, 0, -0.5, 0.5)

    def _on_row(self, values: Row, rng: Rng) -> Row:
        wanted = [
            (_brightened, self.brightness, 1),
            (_with_contrast, self.contrast, 1),
            (_saturated, self.saturation, 1),
            (_with_hue, self.hue, 0),
        ]
        changes = [(change, _within(ends, rng)) for change, ends, neutral in wanted if ends != (neutral, neutral)]
        changes.sort(key=lambda _: rng.random())

        def work(cv2: Any, pixels: Array) -> Array:
            if pixels.shape[2] not in (1, 3):
                raise Unusable(f"it takes an RGB or a gray image of (H, W, C), not the shape {pixels.shape}")
            for change, amount in changes:
                if pixels.shape[2] == 3 or change in (_brightened, _with_contrast):
                    pixels = np.atleast_3d(change(cv2, pixels, amount))
            return pixels

        image = _pictures.checked(only(values))
        if _pictures.is_pil(image) and image.mode not in ("RGB", "L"):
            raise Unusable(f"it takes Pillow's modes RGB and L, not {image.mode}: convert the image first")
        return (_pictures.through_opencv(image, work),)


def _around(name: str, given: object, middle: float, least: float, most: float) -> tuple[float, float]:
    if not _pictures.is_sequence(given):
        reach = checks.number(name, given)
        if reach < 0:
            raise ValueError(f"one number for {name} must not be negative, and is {given}")
        given = max(middle - reach, least), middle + reach
    return _pictures.interval(name, given, least, most)


def _brightened(cv2: Any, pixels: Array, factor: float) -> Any:
    return cv2.addWeighted(pixels, factor, pixels, 0, 0)


def _with_contrast(cv2: Any, pixels: Array, factor: float) -> Any:
    mean = cv2.mean(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.shape[2] == 3 else pixels)[0]
    return cv2.addWeighted(
        pixels, factor, pixels, 0, (1 - factor) * (round(mean) if pixels.dtype == np.uint8 else mean)
    )


def _saturated(cv2: Any, pixels: Array, factor: float) -> Any:
    gray = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return cv2.addWeighted(gray, 1 - factor, pixels, factor, 0)


def _with_hue(cv2: Any, pixels: Array, turn: float) -> Any:
    hsv = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV_FULL)
    if pixels.dtype == np.uint8:
        hsv[..., 0] += np.uint8(int(turn * 255) % 256)
    else:
        hsv[..., 0] = (hsv[..., 0] + 360 * turn) % 360
    return cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB_FULL)


class RandomErasing(RandomTransform):
    """With the probability `prob`, fill a random box of an image of (C, H, W), as `ToTensor` gives it.

    `value` is a number, one for each of three channels, or "random" for normal noise. The input is never changed,
    whatever `inplace` says.
    """

    def __init__(
        self,
        prob: float = 0.5,
        scale: Interval = (0.02, 0.33),
        ratio: Interval = (0.3, 3.3),
        value: float | Interval | str = 0,
        inplace: bool = False,
        max_attempts: int = 10,
    ) -> None:
        self.prob = _pictures.chance(prob)
        self.scale, self.ratio = _shares("scale", scale, True), _shares("ratio", ratio, False)
        self.value = checks.choice("value", value, "random") if isinstance(value, str) else _filling(value)
        self.inplace = checks.switch("inplace", inplace)
        self.max_attempts = checks.integer("max_attempts", max_attempts, 1, _pictures.LONGEST)

    def _on_row(self, values: Row, rng: Rng) -> Row:
        image = _pictures.checked(only(values))
        if _pictures.is_pil(image) or image.ndim != 3 or image.shape[0] > 4 >= image.shape[2]:
            shape = "one of Pillow's images" if _pictures.is_pil(image) else image.shape
            raise Unusable(f"it takes an array of (C, H, W), not {shape}: put it after ToTensor or HWC2CHW")
        channels, height, width = image.shape
        for _ in range(self.max_attempts if rng.random() < self.prob else 0):
            area, ratio = height * width * _within(self.scale, rng), _within(self.ratio, rng)
            across = round(math.sqrt(area * ratio))
            if across < width and (down := round(across / ratio)) < height:
                top, left, *_ = _placed((height, width), down, across, rng)
                image = image.copy()
                image[:, top : top + down, left : left + across] = self._filled((channels, down, across), rng)
                break
        return (image,)

    def _filled(self, shape: tuple[int, int, int], rng: Rng) -> Array:
        if isinstance(self.value, str):
            return rng.standard_normal(shape)
        if isinstance(self.value, tuple) and shape[0] != 3:
            raise Unusable(f"three values cannot fill {shape[0]} channel(s): give one")
        return np.reshape(self.value, (-1, 1, 1))


def _filling(given: object) -> float | tuple[float, ...]:
    listed = checks.plain(given) if _pictures.is_sequence(given) else [given]
    levels = tuple(checks.number("value", level) for level in listed)
    if not all(0 <= level <= 255 for level in levels) or (_pictures.is_sequence(given) and len(levels) != 3):
        raise ValueError(f"value must be one or three numbers from 0 to 255, or 'random', not {given}")
    return levels if levels[1:] else levels[0]


class CutOut(RandomTransform):
    """Set `num_patches` squares of this `length` to zero. They may overhang the edge, or lie just outside it."""

    def __init__(self, length: int, num_patches: int = 1, is_hwc: bool = True) -> None:
        self.length = checks.integer("length", length, 1, _pictures.LONGEST)
        self.num_patches = checks.integer("num_patches", num_patches, 1, _pictures.LONGEST)
        self.is_hwc = checks.switch("is_hwc", is_hwc)

    def _on_row(self, values: Row, rng: Rng) -> Row:
        image = _pictures.checked(array_of(only(values))).copy()
        if image.ndim != 3:
            raise Unusable(f"it takes one image with an axis of channels, not the shape {image.shape}")
        pixels, length = image if self.is_hwc else image.transpose(1, 2, 0), self.length
        if length > min(pixels.shape[:2]):
            raise Unusable(f"a square of {length} does not fit in {pixels.shape[:2]}, with is_hwc={self.is_hwc}")
        for _ in range(self.num_patches):
            bottom, right = (_up_to(extent + length, rng) for extent in pixels.shape[:2])
            pixels[max(bottom - length, 0) : bottom, max(right - length, 0) : right] = 0
        return (image,)
