"""The `dl4j-dataset` command. Each subcommand is a module with a `command`, and imports its work only when run."""

from __future__ import annotations

import errno
import importlib
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import click

from dl4j_dataset._base.wording import speaking_of_flags
from dl4j_dataset._cli import windows
from dl4j_dataset._cli.common import ARGUMENTS, printable, without_controls
from dl4j_dataset._cli.process import guarding_streams, unwinding_on_signals
from dl4j_dataset._redaction import redacted, without_secrets
from dl4j_dataset.errors import DataError, DataWarning, OptionError

_COMMANDS = {  # each with its module and its name there
    "convert": ("convert", "command"),
    "inspect": ("inspect", "command"),
    "check": ("check", "command"),
    "merge": ("reshape", "merge"),
    "split": ("reshape", "split"),
    "java": ("java", "command"),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module, name = _COMMANDS[cmd_name]
        command: click.Command = getattr(importlib.import_module(f"{__name__}.{module}"), name)
        return command

    def main(self, args: Sequence[str] | None = None, *more: Any, **named: Any) -> Any:
        if args is None:  # Click itself would expand every pattern on Windows
            args = windows.expanded(sys.argv[1:]) if sys.platform == "win32" else sys.argv[1:]
        addresses = [word for word in args if redacted(word) != word]

        def clean(text: str) -> str:
            """Data that only looks like a URL must stay exact in JSON. Colours and the progress bar need ESC and CR."""
            return without_controls(without_secrets(text, addresses), kept="\t\n\r\x1b")

        with guarding_streams(clean), unwinding_on_signals():
            return super().main(args, *more, **named)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[ARGUMENTS] = list(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with speaking_of_flags(), warnings.catch_warnings():
            warnings.simplefilter("default", DataWarning)
            warnings.showwarning = _show_warning
            try:
                return super().invoke(ctx)
            except OptionError as error:
                name = ctx.invoked_subcommand or ""
                usage = click.Context(self.get_command(ctx, name) or self, parent=ctx, info_name=name)
                raise click.UsageError(printable(str(error)), usage) from None
            except OSError as error:
                if error.errno == errno.EPIPE:
                    raise  # Click ends quietly
                problem = f"{error.filename}: {error.strerror}" if error.filename and error.strerror else str(error)
            except (DataError, ImportError) as error:  # an ImportError names the extra to install
                problem = str(error)
            except MemoryError:
                problem = "the data does not fit in memory. Write a folder with --batch-size, which streams"
            raise click.ClickException(printable(problem))


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    click.echo(f"Warning: {printable(str(message))}", err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="dl4j-dataset")
def main() -> None:
    """Make, read and check Deeplearning4j training data, with no JVM.

    \b
    Example:
      dl4j-dataset convert flowers.csv train --label species --batch-size 32

    The exit status is 0 when all is well, 1 for bad data or a failed check, and 2 for bad usage.
    """
