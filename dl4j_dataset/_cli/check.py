"""`dl4j-dataset check`."""

from __future__ import annotations

import dataclasses
import json
import os
import shutil
import textwrap
from typing import TYPE_CHECKING, Any

import click

from dl4j_dataset._base.wording import spelled_out
from dl4j_dataset._cli.common import json_option, release_option
from dl4j_dataset._cli.flags import with_flags
from dl4j_dataset._prepare.options import BESIDE_A_RECIPE

if TYPE_CHECKING:
    from dl4j_dataset._check import Finding


@with_flags(sorted(BESIDE_A_RECIPE - {"skip_rows"}), hidden=True)
@click.command("check")
@click.argument("path")
@click.option(
    "--model", metavar="ZIP", help="A model zip, its configuration.json or a Keras .h5 that the data must fit."
)
@click.option("--test", metavar="PATH", help="The test part: checked too, and compared with PATH.")
@click.option("--recipe", metavar="PATH", help="PATH is a raw table, to compare with this recipe's training table.")
@click.option("--plot", metavar="FILE", help="A raw table: draw the changed columns to a .png, .svg or .pdf.")
@click.option("--force", is_flag=True, help="Replace the picture if it exists.")
@release_option
@click.option(
    "--layout",
    type=click.Choice(["NCW", "NWC"], case_sensitive=False),
    metavar="NCW|NWC",
    help="The layout of sequences. By default the model's, or else NCW.",
)
@click.option(
    "--classes", "num_classes", type=click.IntRange(min=1), metavar="K", help="CSV sequences: the number of classes."
)
@click.option("--label", type=int, metavar="N", help="CSV sequences: the label's column, from 0.")
@click.option(
    "--align-labels",
    type=click.Choice(["start", "end", "equal"]),
    help="CSV sequences: the AlignmentMode that Java will use.",
)
@click.option(
    "--skip-rows",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="Lines to skip in a raw table, or that Java skips in CSV sequences.",
)
@json_option
def command(path: str, as_json: bool, force: bool, **options: Any) -> None:
    """Find what would go wrong in DL4J, before the JVM does.

    PATH is a DataSet or MultiDataSet file, a folder of batches, a folder of CSV sequences, or what `convert --split`
    wrote, whose parts are compared. With --recipe, or a model that holds one, PATH may be a raw table, which is
    compared with the training table. It takes the flags that `convert` takes beside --recipe, such as --na and
    --no-header. The exit status is 1 if there is an error; warnings alone give 0.

    \b
    Examples:
      dl4j-dataset check train --test test --model model.zip
      dl4j-dataset check march.csv --recipe out --plot march.png
    """
    from dl4j_dataset._check import check

    if options["plot"] and os.path.exists(options["plot"]) and not force:
        raise FileExistsError(f"{options['plot']} exists. To replace it, pass --force")
    findings = check(path, **options)
    errors = sum(finding.severity == "error" for finding in findings)
    warnings = len(findings) - errors
    if as_json:
        listed = [{**dataclasses.asdict(finding), "message": finding.message} for finding in findings]
        click.echo(json.dumps({"errors": errors, "warnings": warnings, "findings": listed}, indent=2))
    else:
        for finding in findings:
            _show(finding)
        summary = f"{errors} error{'s' * (errors != 1)}, {warnings} warning{'s' * (warnings != 1)}."
        click.echo(summary if findings else "No findings.")
    if errors:
        raise click.exceptions.Exit(1)


def _show(finding: Finding) -> None:
    colour = "red" if finding.severity == "error" else "yellow"
    click.secho(f"{finding.severity} [{finding.code}]", fg=colour, bold=True, nl=False)
    click.echo(f" {finding.place}".rstrip())
    width = min(max(shutil.get_terminal_size((100, 24)).columns, 40), 100)
    for title, text in (("Found: ", finding.problem), ("DL4J:  ", finding.effect), ("Fix:   ", finding.fix)):
        indents: dict[str, Any] = {"initial_indent": f"  {title}", "subsequent_indent": " " * 9}
        click.echo(textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False, **indents))
    if finding.other_files:
        more = ", ..." * (finding.file_count > len(finding.other_files) + 1)
        click.echo(f"  Also:  {spelled_out(', '.join(finding.other_files))}{more}")
    click.echo()
