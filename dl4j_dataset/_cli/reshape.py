"""`dl4j-dataset merge` and `dl4j-dataset split`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from copy import copy
from typing import Any

import click

from dl4j_dataset._base.options import Option
from dl4j_dataset._base.wording import counted
from dl4j_dataset._cli.common import printable
from dl4j_dataset._cli.flags import OPTIONS, flag_of, with_flags
from dl4j_dataset._convert.settings import Settings, parse_share
from dl4j_dataset._io.places import is_folder
from dl4j_dataset.errors import DataError

_SHARED = ("batch_size", "by_length", "shuffle", "seed", "layout", "release", "force")


@with_flags(_SHARED)
@click.command("merge", short_help="Join files and folders into one file, or into even batches.")
@click.argument("sources", metavar="IN...", nargs=-1, required=True)
@click.argument("target", metavar="OUT")
def merge(sources: tuple[str, ...], target: str, **options: Any) -> None:
    """Join files and folders, of any size, into one file or a folder of even batches.

    Shorter sequences are padded and masked. Label names and metadata are kept. Paths may be URLs.

    \b
    Examples:
      dl4j-dataset merge january.bin february.bin all.bin
      dl4j-dataset merge spark-export train --batch-size 32 --shuffle --seed 1
    """
    if options["batch_size"] is None and (is_folder(target) or target.endswith(("/", os.sep))):
        raise click.UsageError(f"{target} is a folder: pass --batch-size, or name a file")
    _reshape(sources, target, options)


@with_flags(("stratify", *_SHARED))
@click.command("split", short_help="Cut saved data into batches, or into training and test data.")
@click.argument("source", metavar="IN")
@click.argument("target", metavar="OUT")
def split(source: str, target: str, **options: Any) -> None:
    """Cut a file or a folder, of any size, into batches, or into training and test data.

    With --train, the first examples train, or random ones with --shuffle. The parts are the folders OUT/train and
    OUT/test; or, if OUT is data.bin, the files data-train.bin and data-test.bin. Paths may be URLs.

    \b
    Examples:
      dl4j-dataset split all.bin batches --batch-size 32
      dl4j-dataset split all.bin data --train 0.8 --shuffle --seed 1 --batch-size 32
    """
    train, validation = options["split"], options["validation"]
    if train is None and (validation is not None or options["stratify"]):
        raise click.UsageError("--validation and --stratify need --train")
    if train is None and options["batch_size"] is None:
        raise click.UsageError("say how to split: pass --batch-size, --train or both")
    if validation is not None and max(train, validation) < 1 <= train + validation:
        raise DataError("--train and --validation leave none of the examples to test on")
    _reshape([source], target, options)


def _share(keyword: str, help: str) -> Option[Any, Any]:
    """An option of `convert` without its dates, which saved data does not have."""
    share = copy(OPTIONS[keyword])
    share.help, share.parse = help, parse_share
    return share


split.params[2:2] = [
    flag_of(_share("split", "The fraction or number of examples that trains."), "train"),
    flag_of(_share("validation", "A third part, also as a share of the whole.")),
]


def _reshape(sources: Sequence[str], target: str, options: dict[str, Any]) -> None:
    from dl4j_dataset._convert.job import reshape

    if options["batch_size"] is not None and target.lower().endswith(".bin"):
        raise click.UsageError(f"--batch-size writes a folder, but {target} names a file. Drop the .bin, or the flag")
    for place, examples, batches in reshape(sources, target, Settings(**options)):
        files = f" in {counted(batches, 'batch', 'batches')}" if batches else ""
        click.echo(f"Wrote {counted(examples, 'example')} to {printable(place)}{files}", err=True)
