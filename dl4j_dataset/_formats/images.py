"""A folder of images for each class. They become [examples, channels, height, width], in RGB and unscaled."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers import DataSet
from dl4j_dataset._containers.classes import one_hot
from dl4j_dataset._containers.vocabulary import UNSEEN, Vocabulary
from dl4j_dataset._extras import need
from dl4j_dataset._formats import FORMATS, visible_files
from dl4j_dataset._formats.named_arrays import Caster
from dl4j_dataset._formats.options import Reading
from dl4j_dataset._formats.source import Found, Source
from dl4j_dataset._io.places import open_binary
from dl4j_dataset._prepare.examples import Ready, spans
from dl4j_dataset._progress import progress_bar
from dl4j_dataset._store.spool import Runs
from dl4j_dataset._threads import in_order
from dl4j_dataset._wording import listed, option
from dl4j_dataset.errors import DataError, FormatError, OptionError, ShapeError, warn

_DECODERS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")  # some of Pillow's others start programs
_MODES = {1: "L", 3: "RGB", 4: "RGBA"}
_DEEP_MODES = {"I;16": "uint16", "I;16B": "uint16", "I": "int32", "F": "float32"}  # gray, of more than 8 bits
_GRAY_MODES = {"1", "L", "LA", *_DEEP_MODES}


def read(opened: Source) -> Found:
    source, options, spool = opened.path, opened.options, opened.spool
    if opened.as_table:
        raise OptionError(f"{source} is a folder of images, and a recipe reads the columns of a table")
    options.refuse_all_but(("classes", "image_size", "channels"), "a folder of images")
    files = visible_files(source)
    paths = {name: path for name, path in files.items() if name.lower().endswith(FORMATS["images"].holds)}
    ids, names = _classes(source, list(paths), options)
    channels = options.channels or (1 if all(map(_is_gray, paths.values())) else 3)
    first_path = next(iter(paths.values()))
    first = _pixels(first_path, channels, options)

    def decode(path: str) -> Array:
        pixels = first if path == first_path else _pixels(path, channels, options)
        if pixels.shape != first.shape:
            raise ShapeError(
                f"{path} is {pixels.shape[0]} high and {pixels.shape[1]} wide, and {first_path} {first.shape[0]} and "
                f"{first.shape[1]}. To resize all, pass {option('image_size')}"
            )
        if pixels.dtype != first.dtype:
            raise DataError(f"{path} has pixels of {pixels.dtype}, and {first_path} of {first.dtype}. Save all alike")
        return pixels

    runs, cuts = Runs(spool), list(spans(len(paths), 4 * (first.size + len(names))))
    with progress_bar("Reading images", len(paths)) as show, closing(in_order(decode, paths.values())) as images:
        for span in cuts:
            runs.append(np.stack([next(images) for _ in range(span.start, span.stop)]))
            show(span.stop)
    cast = Caster(source, None if options.dtype == "keep" else options.number_type)

    def pieces() -> Iterator[DataSet]:
        for span, (pixels,) in zip(cuts, runs.each(), strict=True):
            laid_out = pixels if options.layout == "NWC" else np.ascontiguousarray(pixels.transpose(0, 3, 1, 2))
            features = cast(laid_out, "features", span.start)
            labels = one_hot(ids[span], len(names), features.dtype) if names else None
            yield DataSet(features, labels, label_names=names)

    others = [name for name in files if name not in paths]
    return Found(Ready(len(paths), pieces, options.layout), [f"left out {listed(others)}"] if others else [])


def _classes(source: str, images: list[str], options: Reading) -> tuple[Array, list[str]]:
    """Images that all lie in the folder itself have none."""
    if not options.classes and not any("/" in name for name in images):
        return np.empty(0, np.intp), []
    for name in images:
        if name.count("/") != 1:
            raise DataError(f"{source}: {name} is not directly in a class's folder. Name a folder of such folders")
    folders = [name.partition("/")[0] for name in images]
    vocabulary = Vocabulary(options.classes, "exact") if options.classes else Vocabulary.learn(set(folders), "exact")
    positions = vocabulary.positions(folders)
    for at in np.flatnonzero(positions == UNSEEN):
        raise DataError(
            f"the folder {folders[at]!r} is not among the classes ({listed(vocabulary.names)})", place=source
        )
    return positions, list(vocabulary.names)


@contextmanager
def _opened(path: str) -> Iterator[Any]:
    pillow = need("PIL.Image", "images", "Reading images")
    with open_binary(path) as stream:
        try:
            with pillow.open(stream, formats=_DECODERS) as image:
                yield image
        except (OSError, ValueError, SyntaxError, EOFError, pillow.DecompressionBombError) as error:
            problem = "not an image" if isinstance(error, pillow.UnidentifiedImageError) else error
            raise FormatError(f"{path} cannot be read ({problem}). Replace it, or remove it") from None


def _is_gray(path: str) -> bool:
    with _opened(path) as image:
        return image.mode in _GRAY_MODES


def _pixels(path: str, channels: int, options: Reading) -> Array:
    """[height, width, channels], turned as a viewer shows it."""
    with _opened(path) as image:
        if image.format != "MPO" and getattr(image, "is_animated", False):  # a photo's further frames are previews
            warn(f"{path} has several frames or pages, and only the first is read. To keep all, save each as a file")
        need("PIL.ImageOps", "images", "Reading images").exif_transpose(image, in_place=True)
        dtype = _DEEP_MODES.get(image.mode)
        if dtype:  # Pillow would clip these at 255
            image = image.convert("F")
        else:
            image = (image.convert("RGBA") if "transparency" in image.info else image).convert(_MODES[channels])
        if options.image_size:
            image = image.resize(options.image_size[::-1], need("PIL.Image", "images", "").Resampling.BILINEAR)
        pixels = np.atleast_3d(np.asarray(image))
    if dtype:
        pixels = np.repeat(pixels if dtype == "float32" else pixels.round().astype(dtype), channels, axis=2)
    return pixels
