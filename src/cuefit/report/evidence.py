"""Which model wins each fit, and how clearly: what the words and the plots are made from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from cuefit.data.values import natural
from cuefit.errors import InputError, unknown
from cuefit.fitting.comparison import CRITERIA, ONE_TRIAL, log_ratios, undecided
from cuefit.fitting.fits import Fits
from cuefit.models.parameters import Array

MODERATE, STRONG = 2, 6
"""Leads in units of deviance: Raftery's (1995) cutoffs for differences in BIC."""
GRADES = ("strong", "moderate", "weak")
TIE, NO_VERDICT, UNOPPOSED = "tie", "no verdict", "unopposed"

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Evidence:
    """A group is a participant, at one level of --by. Matrices are `(groups, models)`."""

    groups: pd.DataFrame
    models: list[str]
    strategies: list[str]
    criterion: str
    delta: Array
    """The distance from the group's best model, in the criterion's units. NaN without a fit."""
    deviance: Array
    """The same distance as twice a log likelihood ratio."""
    wins: Array
    undecided: Array
    """The groups whose data are too poor to name a model, whichever `wins`."""
    weights: dict[str, Array]
    """By the criterion that they come from, such as "bic"."""
    rows: Array
    """Each fit's row of `fits.table`."""
    flags: Array
    _located: dict[int, tuple[pd.DataFrame, Array, Array]] = field(default_factory=dict, repr=False)

    @property
    def title(self) -> str:
        return CRITERIA[self.criterion].title

    @property
    def unit(self) -> str:
        """What to call a group."""
        return "participant" if self.groups["participant"].is_unique else "fit"

    @property
    def verdicts(self) -> Array:
        return self.wins & ~self.undecided[:, None]

    @cached_property
    def winner(self) -> Array:
        """The best model's name, or TIE or NO_VERDICT."""
        return self._winning(self.models)

    @cached_property
    def strategy(self) -> Array:
        """The same for strategies. Tied models may share theirs."""
        return self._winning(self.strategies)

    @cached_property
    def on_one_trial(self) -> Array:
        """The groups whose verdict falls to another model if one outlying trial is left out."""
        return np.array([ONE_TRIAL in flags for flags in self._verdict_flags])

    @cached_property
    def _verdict_flags(self) -> list[str]:
        return ["; ".join(own[won]) for own, won in zip(self.flags, self.verdicts, strict=True)]

    @cached_property
    def grade(self) -> Array:
        return self._grade(self.models, self.winner)

    @cached_property
    def strategy_grade(self) -> Array:
        return self._grade(self.strategies, self.strategy)

    @cached_property
    def ranked(self) -> list[int]:
        """The models' positions: the most often best first, then the closest on average."""
        behind = pd.DataFrame(self.delta).mean().fillna(np.inf)
        sole = self.wins[self.wins.sum(1) == 1].sum(0)
        return np.lexsort((behind, -self.wins.sum(0), -sole)).tolist()

    @cached_property
    def level(self) -> pd.Categorical:
        """Each group's level of --by, in natural order."""
        keys = [row[1:] for row in self.groups.itertuples(index=False, name=None)]
        order = sorted(set(keys), key=lambda key: [natural(each) for each in key])
        names = dict.fromkeys(", ".join(key) for key in order)
        return pd.Categorical([", ".join(key) for key in keys], list(names))

    @property
    def by(self) -> str:
        return ", ".join(self.groups.columns[1:])

    def group_of(self, table: pd.DataFrame) -> Array:
        keys = pd.MultiIndex.from_frame(table[list(self.groups.columns)])
        return pd.MultiIndex.from_frame(self.groups).get_indexer(keys)

    def located(self, table: pd.DataFrame) -> tuple[Array, Array]:
        """The group and the model's position for each row of one of the fits' tables."""
        if id(table) not in self._located:
            group = self.group_of(table)
            model = pd.Index(self.models).get_indexer(table["model"])
            self._located[id(table)] = table, group, model  # holding the table keeps its id unique
        return self._located[id(table)][1:]

    def position(self, model: str | None) -> int:
        """Of this model, or else of the one that is most often best."""
        if model is not None and model not in self.models:
            raise unknown("model", model, self.models, "these fits")
        return self.ranked[0] if model is None else self.models.index(model)

    def select(self, participant: Any = None, level: Any = None) -> Array:
        """The groups of one participant, of one level of --by, of both, or all."""
        chosen = np.ones(len(self.groups), bool)
        columns = {"participant": self.groups["participant"], "level": self.level}
        for (kind, column), wanted in zip(columns.items(), (participant, level), strict=True):
            if wanted is not None:
                known = np.asarray(column, object)
                if str(wanted) not in known:
                    raise unknown(kind, str(wanted), dict.fromkeys(known), "these fits")
                chosen &= known == str(wanted)
        if not chosen.any():
            raise InputError(f"Participant {participant!r} has no fit at {self.by} {level!r}.")
        return np.flatnonzero(chosen)

    def _winning(self, names: list[str]) -> Array:
        winners = [{names[i] for i in np.flatnonzero(row)} for row in self.verdicts]
        return np.array([TIE if len(w) > 1 else next(iter(w), NO_VERDICT) for w in winners], object)

    def _grade(self, names: list[str], winner: Array) -> Array:
        rival = (np.array(names, object) != winner[:, None]) & ~np.isnan(self.deviance)
        lead = np.where(rival, self.deviance, np.inf).min(1)
        for group in np.flatnonzero(self.on_one_trial):
            # A strategy's lead stands if the model that would win instead is one of its own.
            allies = np.array(self.models)[np.array(names) == winner[group]]
            if not any(f"{ONE_TRIAL}: {m} wins " in self._verdict_flags[group] for m in allies):
                lead[group] = 0
        cases = [
            winner == NO_VERDICT,
            winner == TIE,
            ~rival.any(1),
            lead >= STRONG,
            lead >= MODERATE,
        ]
        return np.select(cases, [NO_VERDICT, TIE, UNOPPOSED, *GRADES[:2]], GRADES[2]).astype(object)


def once(work: Callable[[Fits], T]) -> Callable[[Fits], T]:
    """Keep a function's result for as long as the fits themselves are kept."""
    results: WeakKeyDictionary[Fits, T] = WeakKeyDictionary()

    @wraps(work)
    def remembered(fits: Fits) -> T:
        if fits not in results:
            results[fits] = work(fits)
        return results[fits]

    return remembered


@once
def evidence(fits: Fits) -> Evidence:
    compared, keys, criterion = fits.compare(), list(fits.about.keys), fits.criterion
    group = compared.groupby(keys, sort=False).ngroup().to_numpy()
    model = pd.Index(fits.models).get_indexer(compared["model"])

    def matrix(column: Any, empty: Any = np.nan) -> Array:
        cells = np.full((group.max() + 1, len(fits.models)), empty)
        cells[group, model] = column
        return cells

    rows = matrix(np.arange(len(compared)), -1)
    weights = [name for name in compared if name.endswith("_weight") and name not in keys]
    return Evidence(
        groups=compared[keys].drop_duplicates().reset_index(drop=True),
        models=fits.models,
        strategies=list(fits.about.strategies.values()),
        criterion=criterion,
        delta=matrix(compared["delta"]),
        deviance=matrix(2 * log_ratios(fits.table, keys, criterion)),
        wins=matrix(compared["best"], False),
        undecided=matrix(undecided(compared, keys, fits.table["flags"]), False).any(1),
        weights={name.removesuffix("_weight"): matrix(compared[name]) for name in weights},
        rows=rows,
        flags=fits.table["flags"].to_numpy(object)[rows],
    )
