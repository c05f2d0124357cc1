"""The flags of the options that `Settings` declares."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import click

from dl4j_dataset._base.options import Option, declared
from dl4j_dataset._base.wording import flag
from dl4j_dataset._convert.settings import Settings
from dl4j_dataset.errors import DataError

OPTIONS = declared(Settings)
_TYPES = {"N": int, "K": int, "X": float}


def with_flags(names: Iterable[str], *, hidden: bool = False) -> Callable[[click.Command], click.Command]:
    """A decorator for a command, which then gets these keywords."""

    def add(command: click.Command) -> click.Command:
        for name in names:
            parameter = flag_of(OPTIONS[name])
            parameter.hidden = hidden
            command.params.append(parameter)
        return command

    return add


def flag_of(option: Option[Any, Any], name: str | None = None) -> click.Option:
    spelled = flag(name or option.name)
    if option.metavar is None:
        both = option.default is None  # and not False, so there are three answers
        spelled += f"/{flag('no_' + option.name)}" if both else ""
        return click.Option([spelled, option.name], is_flag=True, default=option.default, help=option.help)

    # Click keeps the last of a repeated flag, so `--id store --id item` would mix the stores.
    is_one_column = option.metavar == "COLUMN" and not option.repeats

    def parsed(context: click.Context, parameter: click.Parameter, text: Any) -> Any:
        if is_one_column:
            if len(set(text)) > 1:
                raise click.BadParameter("it can be given only once. To use several columns, join them into one first")
            text = text[0] if text else None
        if text is None:
            return None
        try:
            value = option.parse(text) if option.parse else text
            option._kept(value)
        except DataError as error:
            raise click.BadParameter(str(error)) from None
        return value

    how: dict[str, Any] = {"is_flag": False, "flag_value": option.alone} if option.alone else {}
    kind = click.Choice(option.choices) if option.choices else _TYPES.get(option.metavar, str)
    return click.Option(
        [spelled, option.name],
        type=kind,
        metavar=option.metavar,
        multiple=option.repeats or is_one_column,
        callback=parsed,
        help=option.help,
        **how,
    )
