"""An option is declared once, as a field of a dataclass. It is then a keyword in Python and a flag of the command."""

from __future__ import annotations

import difflib
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, overload

from dl4j_dataset._base import checks
from dl4j_dataset._base.wording import flag, is_command, option
from dl4j_dataset.errors import OptionError

Given = TypeVar("Given")
Kept = TypeVar("Kept")
Result = TypeVar("Result")
First = TypeVar("First")
Second = TypeVar("Second")
Keywords = ParamSpec("Keywords")


@dataclass(eq=False)
class Option(Generic[Given, Kept]):
    """A field that takes a value in any form that users may give, and keeps it in one.

    An option with no `metavar` is a switch. None always means that the option was not given.
    """

    section: str
    metavar: str | None
    help: str
    default: Any = None
    blank: Any = None  # what is kept if it was not given, where that is not the default
    choices: tuple[Any, ...] = ()
    least: int | None = None  # makes it a whole number
    keep: Callable[[Any], Kept] | None = None  # must accept its own result
    parse: Callable[[Any], Any] | None = None  # from the flag's text to the keyword's value
    spell: Callable[[Any], list[str]] | None = None  # and back, to the text of each flag
    repeats: bool = False  # whether the flag can be given several times
    alone: str | None = None  # what the flag means without a value
    name: str = field(init=False)

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name
        if self.blank is None:
            self.blank = self.default

    @overload
    def __get__(self, instance: None, owner: type) -> Given: ...
    @overload
    def __get__(self, instance: object, owner: type) -> Kept: ...
    def __get__(self, instance: object, owner: type) -> Any:
        return self.default if instance is None else vars(instance)[self.name]

    def __set__(self, instance: object, value: Given) -> None:
        vars(instance)[self.name] = self.blank if value is None else self._kept(value)

    def _kept(self, value: Any) -> Any:
        if self.keep:
            value = self.keep(value)
        try:
            return self._checked(_spelled(self.name), value)
        except OptionError as error:
            error.option = self.name  # the keyword, also where the message names the flag
            raise

    def _checked(self, name: str, value: Any) -> Any:
        if self.metavar is None:
            return checks.switch(name, value)
        if self.choices:
            return checks.choice(name, value, *self.choices)
        if self.least is not None:
            return checks.integer(name, value, self.least)
        return value


def refusal(keyword: str, problem: str) -> OptionError:
    return OptionError(f"{_spelled(keyword)} {problem}", option=keyword)


def _spelled(keyword: str) -> str:
    return flag(keyword) if is_command() else keyword


def declared(kind: type) -> dict[str, Option[Any, Any]]:
    return {
        name: value
        for base in reversed(kind.__mro__)
        for name, value in vars(base).items()
        if isinstance(value, Option)
    }


def given(options: object) -> dict[str, Any]:
    """The options that differ from their defaults."""
    values = vars(options)
    return {name: values[name] for name, one in declared(type(options)).items() if values[name] != one.blank}


def as_flags(kind: type, keywords: Mapping[str, Any]) -> list[str]:
    """The words of a command line that say what these keywords do."""
    words = []
    for name, value in keywords.items():
        one = declared(kind)[name]
        if one.metavar is None or value is True:
            words.append(flag(name if value else f"no_{name}"))
            continue
        value = one._kept(value)
        for text in one.spell(value) if one.spell else list(map(str, value if one.repeats else [value])):
            words += [f"{flag(name)}={text}"] if text.startswith("-") or one.alone else [flag(name), text]
    return words


def from_keywords(kind: Callable[..., Result], keywords: Mapping[str, Any]) -> Result:
    known = inspect.signature(kind).parameters
    for name in keywords:
        if name not in known:
            raise checks.OptionTypeError(f"there is no option {name!r}{did_you_mean(name, known)}")
    return kind(**keywords)


def did_you_mean(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, list(known), n=1)
    return f". Did you mean {close[0]!r}?" if close else ""


def one_argument_and(
    kind: Callable[Keywords, object],
) -> Callable[[Callable[Concatenate[First, ...], Result]], Callable[Concatenate[First, Keywords], Result]]:
    """Shows the options of a dataclass as a function's `**keywords`, to type checkers, editors and `help`."""
    return lambda function: _signed(function, kind)


def two_arguments_and(
    kind: Callable[Keywords, object],
) -> Callable[
    [Callable[Concatenate[First, Second, ...], Result]], Callable[Concatenate[First, Second, Keywords], Result]
]:
    return lambda function: _signed(function, kind)


def _signed(function: Any, kind: Callable[..., object]) -> Any:
    own = inspect.signature(function)
    arguments = [one for one in own.parameters.values() if one.kind is not one.VAR_KEYWORD]
    keywords = [one.replace(annotation=one.empty) for one in inspect.signature(kind).parameters.values()]
    function.__signature__ = own.replace(parameters=[*arguments, *keywords])
    return function


def python_call(start: str, keywords: Mapping[str, Any]) -> str:
    """A call as a user would type it. `start` has the function's name and its first arguments."""

    def plain(value: object) -> object:
        if isinstance(value, Mapping):
            return {key: plain(one) or None if isinstance(one, tuple) else one for key, one in value.items()}
        return list(value) if isinstance(value, tuple) else value

    return start + "".join(f", {option(name, plain(value))}" for name, value in keywords.items()) + ")"
