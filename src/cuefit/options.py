"""Options declared once, for Python, the command line and analysis files alike."""

import inspect
import os
import textwrap
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import Field, dataclass, field, fields, replace
from typing import Any, Self, TypeVar

from cuefit.errors import InputError, unknown

Function = TypeVar("Function", bound=Callable[..., Any])


def option(
    convert: Callable[[Any], Any], metavar: str, help: str, default: Any = None, many: bool = False
) -> Any:
    """A field of an `Options` class. `many` lets the command line repeat it."""
    about = {"convert": convert, "metavar": metavar, "help": help, "many": many, "default": default}
    return field(default_factory=lambda: default, metadata=about)


@dataclass(frozen=True, kw_only=True)
class Options:
    """Takes generous input, such as "x,y" for ["x", "y"], and holds strict types."""

    def __init_subclass__(cls) -> None:
        """List the options in the docstring, for `help`."""
        known = {each.name: each for each in fields(cls)}  # those inherited
        known |= {name: each for name, each in vars(cls).items() if isinstance(each, Field)}
        cls.__doc__ = inspect.cleandoc(cls.__doc__ or "")
        if "\nParameters\n" not in cls.__doc__:
            cls.__doc__ += _section("Parameters", known)

    def __post_init__(self) -> None:
        for each in fields(self):
            given = getattr(self, each.name)
            if given is None:
                given = each.metadata["default"]
            try:
                value = None if given is None else each.metadata["convert"](given)
            except (TypeError, ValueError) as error:
                reason = error if isinstance(error, InputError) else each.metadata["metavar"]
                flag = each.name.replace("_", "-")
                shown = " ".join(map(str, given)) if isinstance(given, list) else given
                again = ", and repeat the option for more" if each.metadata["many"] else ""
                raise InputError(f"--{flag} cannot be {shown!r}: give {reason}{again}.") from None
            object.__setattr__(self, each.name, value)

    @classmethod
    def names(cls) -> list[str]:
        return [each.name for each in fields(cls)]

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """Like the constructor, but a misspelt option gets a suggestion."""
        for name in given.keys() - cls.names():
            raise unknown("option", name, cls.names())
        return cls(**given)

    def updated(self, changes: Mapping[str, Any]) -> Self:
        """With other values for some options. Mappings, such as `fix`, are merged."""
        new = {name: getattr(self.of(changes), name) for name in changes}
        merged = {name: getattr(self, name) | v for name, v in new.items() if isinstance(v, dict)}
        return replace(self, **new | merged)

    def given(self) -> dict[str, Any]:
        """The options that have a value."""
        values = {name: getattr(self, name) for name in self.names()}
        return {name: value for name, value in values.items() if not _empty(value)}


def takes(*kinds: type[Options], without: str = "") -> Callable[[Function], Function]:
    """Spell out a function's `**options` in its signature and its docstring, for `help`."""

    def spell_out(function: Function) -> Function:
        signature = inspect.signature(function)
        own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
        taken = [*signature.parameters, without]
        options = [f for kind in kinds for f in fields(kind) if f.name not in taken]
        keyword = inspect.Parameter.KEYWORD_ONLY
        own += [inspect.Parameter(f.name, keyword, default=f.metadata["default"]) for f in options]
        vars(function).update(takes=options, __signature__=signature.replace(parameters=own))
        text, examples, rest = (inspect.getdoc(function) or "").partition("\n\nExamples\n")
        section = _section("Other Parameters", {each.name: each for each in options})
        function.__doc__ = text + section + examples + rest
        return function

    return spell_out


def _section(title: str, options: Mapping[str, Field]) -> str:
    lines = ["", "", title, "-" * len(title)]
    for name, each in options.items():
        help = each.metadata["help"] or "from Python and analysis files only"
        lines.append(f"{name} : {each.metadata['metavar'] or 'bool'}")
        lines += textwrap.wrap(help, 88, initial_indent="    ", subsequent_indent="    ")
    return "\n".join(lines)


def _empty(value: Any) -> bool:
    return value is None or (isinstance(value, tuple | dict) and not value)


def text(value: Any) -> str:
    if not isinstance(value, str | int | float):
        raise TypeError
    return str(value).strip()


def texts(value: Any) -> tuple[str, ...]:
    """One text or several."""
    return (text(value),) if isinstance(value, str | int | float) else tuple(map(text, value))


def words(value: Any) -> tuple[str, ...]:
    """Several texts, or one that separates them with commas."""
    return tuple(filter(None, texts(value.split(",") if isinstance(value, str) else value)))


def table(value: Any) -> Any:
    """A path as text, or a data frame that later changes to the user's own do not reach."""
    return os.fspath(value) if isinstance(value, os.PathLike) else copy(value)


def switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise InputError("true or false")
    return value


def whole(least: int) -> Callable[[Any], int]:
    def convert(value: Any) -> int:
        if not str(value).strip().isdecimal() or int(value) < least:
            raise InputError(f"a whole number of at least {least}")
        return int(value)

    return convert


def positive(value: Any) -> float:
    if not 0 < float(value) < float("inf"):
        raise InputError("a positive number")
    return float(value)


def one_of(*allowed: str) -> Callable[[Any], str]:
    def convert(value: Any) -> str:
        if text(value).casefold() not in allowed:
            raise InputError(" or ".join(allowed))
        return text(value).casefold()

    vars(convert)["choices"] = allowed
    return convert


def pairs(convert: Callable[[Any], Any], separator: str = "=") -> Callable[[Any], dict[str, Any]]:
    """A mapping, or texts of the form NAME=VALUE."""

    def convert_all(value: Any) -> dict[str, Any]:
        mapping = isinstance(value, Mapping)
        items = value.items() if mapping else [each.split(separator, 1) for each in texts(value)]
        found: dict[str, Any] = {}
        for name, each in items:
            if found.setdefault(text(name), convert(each)) != convert(each):
                raise InputError(f"one value for {text(name)!r}")
        return found

    return convert_all
