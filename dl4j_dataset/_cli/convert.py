"""`dl4j-dataset convert`."""

from __future__ import annotations

from itertools import groupby
from typing import Any

import click

from dl4j_dataset._base.options import as_flags
from dl4j_dataset._base.wording import command_line
from dl4j_dataset._cli.common import printable
from dl4j_dataset._cli.flags import OPTIONS, with_flags
from dl4j_dataset._convert.settings import Settings
from dl4j_dataset._sources.text_options import TEXT


class _InSections(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        flags = [one for one in self.params if isinstance(one, click.Option)]
        for title, section in groupby(flags, lambda one: OPTIONS[str(one.name)].section):
            with formatter.section(title):
                formatter.write_dl([record for one in section if (record := one.get_help_record(ctx))])


@with_flags(sorted(OPTIONS, key=lambda name: OPTIONS[name].section == TEXT))
@click.command("convert", cls=_InSections, short_help="Turn tables, arrays or images into DL4J files, and back.")
@click.argument("source", metavar="IN")
@click.argument("target", metavar="OUT")
def command(source: str, target: str, **options: Any) -> None:
    """Convert between DL4J files and batch folders, CSV, TSV, JSON Lines, Parquet, Arrow, npz, npy, HDF5, SVMLight
    and one CSV for each sequence. It also reads ARFF, .ts, workbooks, JSON, MATLAB, zip, IDX (MNIST), CIFAR, images and
    texts. Paths may be URLs.

    A COLUMN is a name, a position from 0 (-1 is the last), a list a,b,c or a range a:c. For arrays it is a name, or
    another npy or IDX file.

    \b
    Examples:
      dl4j-dataset convert churn.csv out --label churned --auto --batch-size 32 --shuffle --split 0.8
      dl4j-dataset convert new.csv new.bin --recipe out
      dl4j-dataset convert flowers.csv out --label species --batch-size 32
      dl4j-dataset convert visits.csv out --id patient --time date --label outcome --batch-size 32
      dl4j-dataset convert load.csv out --window 24 --label load --regression --batch-size 32
      dl4j-dataset convert batches data.npz
    """
    from dl4j_dataset._convert.job import convert

    result = convert(source, target, **options)
    click.echo(printable(str(result)))
    if result.java:
        click.echo(printable(f"\nIn Java:\n\n{result.java}"))
    for part in result.parts.values():
        if part.read_back:
            words = ["dl4j-dataset", "convert", part.place, "back.bin", *as_flags(Settings, part.read_back)]
            click.echo(printable(f"\nTo read it back:\n  {command_line(words)}"))
