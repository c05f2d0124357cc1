"""`dl4j-dataset split`."""

from __future__ import annotations

import os
import re
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from dl4j_dataset._cli.common import parse_share, printable
from dl4j_dataset._cli.reshaping import Shared, check_new_file, check_usage, open_alike, shared_options
from dl4j_dataset._codec.releases import release_named
from dl4j_dataset._io.places import writing, writing_folder
from dl4j_dataset._progress import progress_bar
from dl4j_dataset._store.batches import write_rebatched
from dl4j_dataset._store.listing import is_batch_name
from dl4j_dataset._wording import counted
from dl4j_dataset.errors import DataError

if TYPE_CHECKING:
    from dl4j_dataset._store.lazy import SavedData


@click.command("split", short_help="Cut saved data into batches, or into training and test data.")
@click.argument("source", metavar="IN")
@click.argument("target", metavar="OUT")
@click.option(
    "--train", metavar="SHARE", callback=parse_share, help="A fraction or a number of examples; the rest tests."
)
@click.option("--validation", metavar="SHARE", callback=parse_share, help="A third part, also as a share of the whole.")
@click.option("--stratify", is_flag=True, help="Keep each class's share in every part.")
@shared_options
def command(
    source: str, target: str, train: float | None, validation: float | None, stratify: bool, **shared: Any
) -> None:
    """Cut a file or a folder, of any size, into batches, or into training and test data.

    With --train, the first examples train, or random ones with --shuffle. The parts are the folders OUT/train and
    OUT/test; or, if OUT is data.bin, the files data-train.bin and data-test.bin. Paths may be URLs.

    \b
    Examples:
      dl4j-dataset split all.bin batches --batch-size 32
      dl4j-dataset split all.bin data --train 0.8 --shuffle --seed 1 --batch-size 32
    """
    from dl4j_dataset._store.shuffle import shuffle

    how = Shared(**shared)
    if train is None and (validation is not None or stratify):
        raise click.UsageError("--validation and --stratify need --train")
    if train is None and how.batch_size is None:
        raise click.UsageError("say how to split: pass --batch-size, --train or both")
    check_usage([source], target, how)
    saved = open_alike([source], how.layout)
    if how.batch_size is None and not target.lower().endswith(".bin"):
        if not saved._shelf.files[0].name:
            raise click.UsageError("pass --batch-size to write folders, or end OUT with .bin to write files")
        how = how._replace(batch_size=max(outline.length for outline in saved._shelf.outlines))
    generator = np.random.default_rng(how.seed) if how.shuffle else None
    parts = _parts(saved, train, validation, stratify, generator)
    streams: dict[str, Any] = {
        name: shuffle(part, how.batch_size, seed=generator, near=target) if how.shuffle else part
        for name, part in parts.items()
    }
    if how.batch_size is None:
        places = _write_files(streams, target, how)
    else:
        places = _write_folders(streams, parts, target, how)
    for part, place in zip(parts.values(), places, strict=True):
        click.echo(f"Wrote {counted(len(part), 'example')} to {printable(place)}", err=True)


def _parts(
    saved: SavedData,
    train: float | None,
    validation: float | None,
    stratify: bool,
    generator: np.random.Generator | None,
) -> dict[str, SavedData]:
    if train is None:
        return {"": saved}
    first, rest = saved.split(train, seed=generator, stratify=stratify)
    if validation is None:
        return {"train": first, "test": rest}
    count = validation if isinstance(validation, int) else max(1, int(validation * len(saved)))
    if count >= len(rest) or (isinstance(validation, float) and isinstance(train, float) and train + validation >= 1):
        raise DataError(f"--train and --validation leave none of the {len(saved):,} examples to test on")
    second, third = rest.split(count, seed=generator, stratify=stratify)
    return {"train": first, "validation": second, "test": third}


def _write_files(streams: dict[str, Any], target: str, how: Shared) -> list[str]:
    from dl4j_dataset._store.single import write_merged

    stem, suffix = os.path.splitext(target)
    paths = [f"{stem}-{name}{suffix}" for name in streams]
    for path in paths:
        check_new_file(path, how.force)
    release = release_named(how.release)
    with ExitStack() as stack:  # no part appears before all are written
        for path, stream in zip(paths, streams.values(), strict=True):
            write_merged(stream, stack.enter_context(writing(path)), release, layout=how.layout, near=path)
    return paths


def _write_folders(streams: dict[str, Any], parts: dict[str, SavedData], target: str, how: Shared) -> list[str]:
    places, release = [], release_named(how.release)
    with writing_folder(target, _is_ours, how.force) as create:
        for name, stream in streams.items():
            with progress_bar("Saving examples", len(parts[name])) as show:
                prefix = name and f"{name}/"
                files = write_rebatched(stream, how.batch_size, how.layout, create, release, prefix=prefix, show=show)
            place = f"{target.rstrip('/')}/{name}" if name else target
            places.append(f"{place} in {counted(files, 'batch', 'batches')}")
    return places


def _is_ours(name: str) -> object:
    return is_batch_name(re.sub(r"^(train|validation|test)/", "", name))
