"""A folder of images for each class. They become [examples, channels, height, width], in RGB and unscaled."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing

import numpy as np

from dl4j_dataset._codec.types import Array
from dl4j_dataset._containers import DataSet
from dl4j_dataset._containers.classes import one_hot
from dl4j_dataset._containers.vocabulary import UNSEEN, Vocabulary, natural_key
from dl4j_dataset._formats.named_arrays import Caster
from dl4j_dataset._formats.options import Reading
from dl4j_dataset._formats.source import Found, Source
from dl4j_dataset._images import Decoder, Decoding, ImageFolder, header_of, java_order, list_images
from dl4j_dataset._prepare.examples import Ready, spans
from dl4j_dataset._progress import progress_bar
from dl4j_dataset._store.spool import Runs
from dl4j_dataset._wording import listed, option
from dl4j_dataset.errors import DataError, OptionError, ShapeError


def read(opened: Source) -> Found:
    source, options, spool = opened.path, opened.options, opened.spool
    if opened.as_table:
        raise OptionError(f"{source} is a folder of images, and a recipe reads the columns of a table")
    options.refuse_all_but(("classes", "image_size", "channels"), "a folder of images")
    folder = list_images(source)
    paths = list(folder.paths.values())
    how = _decoding(paths, options)
    ids, names, notes = _classes(folder, options.classes, how.as_datavec)

    runs = Runs(spool)
    with (
        Decoder(how) as decoder,
        progress_bar("Reading images", len(paths)) as show,
        closing(decoder.images(paths)) as images,
    ):
        first = next(images)
        alike = _alike(first, images, paths)
        cuts = list(spans(len(paths), 4 * (first.size + len(names))))
        for span in cuts:
            runs.append(np.stack([next(alike) for _ in range(span.start, span.stop)]))
            show(span.stop)
    cast = Caster(source, None if options.dtype == "keep" else options.number_type)

    def pieces() -> Iterator[DataSet]:
        for span, (pixels,) in zip(cuts, runs.each(), strict=True):
            laid_out = pixels if options.layout == "NWC" else np.ascontiguousarray(pixels.transpose(0, 3, 1, 2))
            features = cast(laid_out, "features", span.start)
            labels = one_hot(ids[span], len(names), features.dtype) if names else None
            yield DataSet(features, labels, label_names=names)

    left_out = [f"left out {listed(folder.others)}"] if folder.others else []
    return Found(Ready(len(paths), pieces, options.layout), [*notes, *left_out])


def _decoding(paths: list[str], options: Reading) -> Decoding:
    size = (options.image_size[0], options.image_size[1]) if options.image_size else None
    return Decoding(size, options.channels or (1 if all(header_of(path).is_gray for path in paths) else 3))


def _classes(folder: ImageFolder, given: tuple[str, ...], as_datavec: bool) -> tuple[Array, list[str], list[str]]:
    """The id of each image, the names of the classes, and notes."""
    found, notes = folder.classes(as_datavec, given)
    names = given or tuple(sorted(set(found), key=java_order if as_datavec else natural_key))
    ids = Vocabulary(names, "exact").positions(found)
    for at in np.flatnonzero(ids == UNSEEN):
        raise DataError(f"the folder {found[at]!r} is not among the classes ({listed(names)})", place=folder.place)
    return ids, list(names), notes


def _alike(first: Array, others: Iterator[Array], paths: list[str]) -> Iterator[Array]:
    yield first
    for path, pixels in zip(paths[1:], others, strict=True):
        if pixels.shape != first.shape:
            raise ShapeError(
                f"{path} is {pixels.shape[0]} high and {pixels.shape[1]} wide, and {paths[0]} {first.shape[0]} and "
                f"{first.shape[1]}. To resize all, pass {option('image_size')}"
            )
        if pixels.dtype != first.dtype:
            raise DataError(f"{path} has pixels of {pixels.dtype}, and {paths[0]} of {first.dtype}. Save all alike")
        yield pixels
