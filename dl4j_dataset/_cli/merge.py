"""`dl4j-dataset merge`."""

from __future__ import annotations

import os
from typing import Any

import click

from dl4j_dataset._cli.common import printable
from dl4j_dataset._cli.reshaping import Shared, check_new_file, check_usage, open_alike, shared_options
from dl4j_dataset._io.places import is_folder
from dl4j_dataset._wording import counted


@click.command("merge", short_help="Join files and folders into one file, or into even batches.")
@click.argument("sources", metavar="IN...", nargs=-1, required=True)
@click.argument("target", metavar="OUT")
@shared_options
def command(sources: tuple[str, ...], target: str, **shared: Any) -> None:
    """Join files and folders, of any size, into one file or a folder of even batches.

    Shorter sequences are padded and masked. Label names and metadata are kept. Paths may be URLs.

    \b
    Examples:
      dl4j-dataset merge january.bin february.bin all.bin
      dl4j-dataset merge spark-export train --batch-size 32 --shuffle --seed 1
    """
    from dl4j_dataset._store.batches import save_batches
    from dl4j_dataset._store.shuffle import shuffle
    from dl4j_dataset._store.single import save_merged

    how = Shared(**shared)
    check_usage(sources, target, how)
    if how.batch_size is None:
        if is_folder(target) or target.endswith(("/", os.sep)):
            raise click.UsageError(f"{target} is a folder: pass --batch-size, or name a file")
        check_new_file(target, how.force)
    saved = open_alike(sources, how.layout)
    data: Any = shuffle(saved, how.batch_size, seed=how.seed, near=target) if how.shuffle else saved
    done = f"Wrote {counted(len(saved), 'example')} to {printable(target)}"
    if how.batch_size is None:
        save_merged(data, target, how.release, layout=how.layout)
        click.echo(done, err=True)
    else:
        files = save_batches(data, target, how.batch_size, how.release, how.force, layout=how.layout)
        click.echo(f"{done} in {counted(files, 'batch', 'batches')}", err=True)
