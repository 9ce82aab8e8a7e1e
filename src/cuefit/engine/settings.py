"""What users may ask of a model's parameters."""

from dataclasses import dataclass
from math import isfinite
from typing import Any

from cuefit.errors import InputError
from cuefit.options import Options, option, pairs, text


def number(value: Any) -> float:
    top, _, bottom = str(value).partition("/")
    if not (float(bottom or 1) and isfinite(float(top) / float(bottom or 1))):
        raise InputError("a finite number")
    return float(top) / float(bottom or 1)


def interval(value: Any) -> tuple[float, float]:
    low, high = value.split("..") if isinstance(value, str) else value
    low, high = (
        float("-inf" if low in ("", None) else low),
        float("inf" if high in ("", None) else high),
    )
    if not low < high:
        raise InputError("the lower bound first, and --fix for a single value")
    return low, high


@dataclass(frozen=True, kw_only=True)
class Constraints(Options):
    """Each applies to the models that have the parameter."""

    fix: dict[str, float] = option(pairs(number), "NAME=VALUE", "fix a parameter", {}, many=True)
    bounds: dict[str, tuple[float, float]] = option(
        pairs(interval), "NAME=LOW..HIGH", "keep a parameter within bounds", {}, many=True
    )
    tie: dict[str, str] = option(
        pairs(text), "NAME=FORMULA", "compute a parameter from others: s_x=exp(-b_x)", {}, many=True
    )
    start: dict[str, float] = option(
        pairs(number), "NAME=VALUE", "add a starting point of your own", {}, many=True
    )
    vary: dict[str, str] = option(
        pairs(text, ":"), "PARAMETER:COLUMN", "one value per level of the column", {}, many=True
    )
