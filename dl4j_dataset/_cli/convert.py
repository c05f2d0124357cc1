"""`dl4j-dataset convert`."""

from __future__ import annotations

from typing import Any

import click

from dl4j_dataset._base.options import as_flags
from dl4j_dataset._base.wording import command_line
from dl4j_dataset._cli.common import printable
from dl4j_dataset._cli.flags import OPTIONS, with_flags
from dl4j_dataset._convert.settings import Settings
from dl4j_dataset._sources.text_options import TEXT

_COMMON = ("label", "auto", "id", "time", "window", "batch_size", "shuffle", "split", "recipe")


class _InSections(click.Command):
    """Its help starts with the common flags, so that they fit on the first screen."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        flags = {str(one.name): one for one in self.params if isinstance(one, click.Option)}
        sections = {"Common flags": [flags.pop(name) for name in _COMMON]}
        for name, one in flags.items():
            sections.setdefault(OPTIONS[name].section, []).append(one)
        for title, section in sections.items():
            with formatter.section(title):
                formatter.write_dl([record for one in section if (record := one.get_help_record(ctx))])


_EPILOG = (
    "A COLUMN is a name, a position from 0 (-1 is the last), a list a,b,c or a range a:c. For arrays it is a name, or "
    "another npy or IDX file. IN may be any format of --to, or ARFF, .ts, CoNLL, .tsf, a workbook, JSON, MATLAB, zip, "
    "IDX (MNIST), CIFAR, images or texts. Paths may be URLs."
)


@with_flags(sorted(OPTIONS, key=lambda name: OPTIONS[name].section == TEXT))
@click.command(
    "convert", cls=_InSections, epilog=_EPILOG, short_help="Turn tables, arrays or images into DL4J files, and back."
)
@click.argument("source", metavar="IN")
@click.argument("target", metavar="OUT")
def command(source: str, target: str, **options: Any) -> None:
    """Turn a table, arrays, texts or images into DL4J's files, and back.

    \b
    Examples:
      dl4j-dataset convert in.csv out --label y --auto --batch-size 32 --shuffle --split 0.8
      dl4j-dataset convert in.csv out --label y --auto --batch-size 32 --id who --time day
      dl4j-dataset convert new.csv new.bin --recipe out
      dl4j-dataset convert out/train data.parquet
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
