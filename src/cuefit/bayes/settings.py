"""What a user can change about sampling."""

from dataclasses import dataclass
from math import inf
from typing import Any

from cuefit.errors import InputError
from cuefit.options import Options, option, pairs, positive, whole


def _range(value: Any) -> tuple[float, float]:
    low, high = map(float, value.split("..") if isinstance(value, str) else value)
    if not -inf < low < high < inf:
        raise InputError("two finite numbers, the lower first")
    return low, high


def _share(value: Any) -> float:
    if not 0 < float(value) < 1:
        raise InputError("a number between 0 and 1")
    return float(value)


@dataclass(frozen=True, kw_only=True)
class Sampling(Options):
    """Priors and sampling.

    Attributes
    ----------
    prior : dict
        For a parameter, the two ends between which the typical participant's value lies with 95%
        prior probability.
    prior_spread : dict
        For a parameter, how many times as much as by default people are expected to differ.
    chains : int
        4 by default.
    warmup : int
        The tuning steps of each chain, 200 by default.
    draws : int, optional
        Those of each chain. By default there are 300, and up to 2,000 until the chains converge.
    acceptance : float
        The acceptance rate to tune for, 0.85 by default. Raise it to avoid divergences.
    """

    prior: dict[str, tuple[float, float]] = option(
        pairs(_range),
        "NAME=LOW..HIGH",
        "where the typical participant's value lies, with 95% prior probability",
        {},
        many=True,
    )
    prior_spread: dict[str, float] = option(
        pairs(positive),
        "NAME=FACTOR",
        "expect people to differ this many times as much as by default",
        {},
        many=True,
    )
    chains: int = option(whole(2), "N", "independent chains", 4)
    warmup: int = option(whole(40), "N", "tuning steps per chain", 200)
    draws: int | None = option(
        whole(50), "N", "per chain (default: from 300 to 2,000, until the chains converge)"
    )
    acceptance: float = option(_share, "SHARE", "raise it to avoid divergences", 0.85)

    @property
    def first_draws(self) -> int:
        """The draws of each chain before convergence is first checked."""
        return self.draws or 300
