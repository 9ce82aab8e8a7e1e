"""What to fit, and how."""

import re
from dataclasses import dataclass, replace
from math import isfinite
from typing import Any

from cuefit.engine.settings import Constraints, interval
from cuefit.errors import InputError
from cuefit.models.names import Name
from cuefit.options import one_of, option, switch, whole, words


def _signs(value: Any) -> tuple[int, ...]:
    signs = {"+": 1, "1": 1, "+1": 1, "-": -1, "-1": -1}
    if not signs.keys() >= set(words(value)):
        raise InputError("+ or - for each cue")
    return tuple(signs[each] for each in words(value))


def _model_names(value: Any) -> tuple[str, ...]:
    """Commas separate models, except between the brackets that hold a model's features."""
    return words(re.split(r",(?![^\[]*\])", value) if isinstance(value, str) else value)


def _lapse(value: Any) -> bool | float:
    """Whether the rate is estimated, or the rate to fix."""
    if not isinstance(value, bool) and not (isinstance(value, float) and 0 < value < 1):
        raise InputError("true, false, or a rate between 0 and 1")
    return value


def _scale(value: Any) -> tuple[float, float]:
    low, high = interval(value)
    if not isfinite(high - low):
        raise InputError("both of its ends, as 0..100")
    return low, high


def _folds(value: Any) -> str:
    return value if value in ("halves", "items") else str(whole(2)(value))


def _per_model(value: Any) -> dict[str, "ModelSettings"]:
    return {
        name: each if isinstance(each, ModelSettings) else ModelSettings.of(each)
        for name, each in dict(value).items()
    }


@dataclass(frozen=True, kw_only=True)
class ModelSettings(Constraints):
    """Parameters and options, for each model that has them."""

    metric: str | None = option(
        one_of("euclidean", "city-block", "cosine"),
        "euclidean|city-block|cosine",
        "distance (default: euclidean; city-block for alcove)",
    )
    kernel: str | None = option(
        one_of("exponential", "gaussian"),
        "exponential|gaussian",
        "how similarity falls with distance (default: exponential)",
    )
    directions: tuple[int, ...] | None = option(
        _signs,
        "+,-",
        "each cue's direction, as --directions=-,+ (default: its correlation with the criterion)",
    )
    bins: int | None = option(
        whole(2), "N", "categories of mapping (default: 7), or prototypes of estimates (3)"
    )
    prototypes: str | None = option(
        one_of("centroid", "modal", "by-feature", "given"),
        "centroid|modal|by-feature|given",
        "means, commonest values, modal on binary features only (default), or --prototype-table",
    )
    memory: str | None = option(
        one_of("all", "past", "recency"),
        "all|past|recency",
        "remember earlier trials (default, where there is an order), all training, or with decay",
    )
    errors: str | None = option(
        one_of("normal", "lognormal", "truncated"),
        "normal|lognormal|truncated",
        "how estimates scatter (default: normal)",
    )
    scale: tuple[float, float] | None = option(
        _scale, "LOW..HIGH", "the response scale, for truncated errors and lapses of estimates"
    )
    lapse: bool | float | None = option(
        _lapse, "", "give the models a share of random responses, estimated unless you fix `lapse`"
    )
    feature_units: str | None = option(
        one_of("given", "range", "sd", "trained"),
        "given|range|sd|trained",
        "take the features as they are, or divide each by its range, SD or range in training",
    )


@dataclass(frozen=True, kw_only=True)
class Settings(ModelSettings):
    """What to fit."""

    models: tuple[str, ...] = option(_model_names, "A,B", "see `cuefit models`", ())
    objective: str | None = option(
        one_of("likelihood", "wssd"),
        "likelihood|wssd",
        "what to optimise (default: likelihood; wssd for RT models unless memory is past-only)",
    )
    cross_validate: bool = option(switch, "", "also score each model on folds held out", False)
    folds: str = option(
        _folds, "halves|items|K", "split halves, one item left out, or K folds", "halves"
    )
    repeats: int | None = option(whole(1), "N", "random splits (default: 10 of halves, else 1)")
    split_by: str = option(
        one_of("stimulus", "trial"), "stimulus|trial", "what the folds hold out", "stimulus"
    )
    starts: int | None = option(whole(1), "N", "descend from this many random starts, always")
    bootstrap: int | None = option(
        whole(40), "N", "take the intervals from N refits (default: from the curvature)"
    )
    seed: int = option(whole(0), "N", "of the starts, folds and simulations", 0)
    per_model: dict[str, ModelSettings] = option(_per_model, "TABLES", "", {})

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.folds != "halves" or self.repeats or self.split_by != "stimulus":
            object.__setattr__(self, "cross_validate", True)
        if self.folds == "items" and (self.repeats not in (None, 1) or self.split_by != "stimulus"):
            raise InputError(
                "--folds items leaves each stimulus out once. Leave out --repeats and --split-by."
            )

    @property
    def sections(self) -> list[tuple[str | None, ModelSettings]]:
        """The general settings, under None, and those for one model, under its name."""
        return [(None, self), *self.per_model.items()]

    def freed(self) -> "Settings":
        """Without any fixed value or bound, general or for one model."""
        sections = {name: replace(each, fix={}, bounds={}) for name, each in self.per_model.items()}
        return replace(self, fix={}, bounds={}, per_model=sections)

    def for_model(self, name: Name) -> ModelSettings:
        """The general settings, overridden by those of the model's family and then its own."""
        merged = ModelSettings(**{key: getattr(self, key) for key in ModelSettings.names()})
        for key in name.known_as:
            merged = (
                merged.updated(self.per_model[key].given()) if key in self.per_model else merged
            )
        return merged
