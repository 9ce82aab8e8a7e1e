"""The options of a recovery study."""

from dataclasses import dataclass
from typing import Any

from cuefit.engine.settings import interval, number
from cuefit.errors import InputError
from cuefit.options import Options, option, pairs, positive, text, whole, words


def _range(value: Any) -> tuple[float, float]:
    """Both ends, which are equal for a single value."""
    ends = value.split("..") if isinstance(value, str) else value
    ends = [ends] if isinstance(ends, int | float) else list(ends)
    if len(ends) in (1, 2) and number(ends[0]) == number(ends[-1]):
        return number(ends[0]), number(ends[0])
    return interval(map(number, ends))


def _lengths(value: Any) -> tuple[float, ...]:
    return tuple(sorted({1.0, *map(positive, words(value))}))


def _share(value: Any) -> float:
    if not 0 < float(value) <= 1:
        raise InputError("a share above 0 and up to 1")
    return float(value)


@dataclass(frozen=True, kw_only=True)
class RecoverySettings(Options):
    """What to simulate.

    Attributes
    ----------
    simulations : int
        The data sets from each model, 100 by default.
    ranges : dict
        For a generating parameter, the two ends between which it is drawn, or its one value. The
        refits stay free.
    criterion : str, optional
        What picks a winner. By default it is the fit's own.
    lengths : tuple of float
        Multiples of the design's trials at which power is found. Give 1 for no others.
    length_simulations : int
        The most data sets from each model at each other length.
    power : float
        The chance of a right answer to plan for, 0.8 by default.
    prevalence : float
        The share of people who are assumed to use the model sought, 1 by default.
    seed : int, optional
        By default it is the analysis's.
    """

    simulations: int = option(whole(1), "N", "data sets from each model", 100)
    ranges: dict[str, tuple[float, float]] = option(
        pairs(_range),
        "NAME=LOW..HIGH",
        "draw a generating parameter from a range, or set it with NAME=VALUE; refits stay free",
        {},
        many=True,
    )
    criterion: str | None = option(text, "NAME", "what picks a winner (default: as in the fit)")
    lengths: tuple[float, ...] = option(
        _lengths, "A,B", "for power: multiples of the trials; 1 for no others", "0.25,0.5,2,4"
    )
    length_simulations: int = option(
        whole(1), "N", "data sets from each model at each other length, at most", 50
    )
    power: float = option(_share, "SHARE", "the chance of a right answer to plan for", 0.8)
    prevalence: float = option(
        _share, "SHARE", "for power: the share of people who use the model sought", 1.0
    )
    seed: int | None = option(whole(0), "N", "of the simulations (default: the analysis's)")
