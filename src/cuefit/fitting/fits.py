"""The result of a fit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from cuefit.data.study import LATE, OLD_NEW
from cuefit.display import as_html
from cuefit.fitting import comparison, forward
from cuefit.fitting.plan import Plan


@dataclass(frozen=True)
class About:
    """What was run, as far as the tables do not say."""

    task: str
    """Estimation, classification, or speeded classification."""
    objective: str
    keys: tuple[str, ...]
    """The columns that tell one group's fits from another's: `participant` and those of --by."""
    features: tuple[str, ...]
    labels: tuple[str, ...]
    strategies: dict[str, str]
    """Each model, in the order fitted, with its family."""
    memory: str
    """Which rows filled memory, in words."""
    censored: bool = False
    """Whether trials that passed the deadline were scored, and not left out."""
    notes: tuple[str, ...] = ()
    """Those of the plan."""
    criterion: str = ""
    """What the plan meant to pick the best model by."""
    asks: tuple[str, ...] = ()
    """The questions that the trials put, if --ask was given."""


@dataclass(frozen=True, eq=False, repr=False)
class Fits:
    """Each participant's fits of each model, as data frames.

    Attributes
    ----------
    table : pandas.DataFrame
        One row per participant and model: `n`, `log_likelihood`, `bic`, ..., `flags`.
    parameters : pandas.DataFrame
        Each estimate, with its standard error and 95% interval.
    predictions : pandas.DataFrame
        Observed and predicted, per distinct stimulus.
    folds : pandas.DataFrame
        The scores of each fold of a cross-validation.
    exclusions : pandas.DataFrame
        The trials left out, by participant and reason.
    best, summary : pandas.DataFrame
        Each participant's best model; and one row per model.
    """

    table: pd.DataFrame
    parameters: pd.DataFrame
    predictions: pd.DataFrame
    folds: pd.DataFrame
    exclusions: pd.DataFrame
    about: About
    get_plan: Callable[[], Plan]
    """Loaded results read their data and models again only when these are needed."""

    @cached_property
    def plan(self) -> Plan:
        """The study, the models and the settings."""
        return self.get_plan()

    @property
    def models(self) -> list[str]:
        return list(self.about.strategies)

    @property
    def criterion(self) -> str:
        """What picks the best model: a held-out score if there is one, else BIC or WSSD."""
        return comparison.usable(self.table, self.about.criterion)

    def compare(self, by: str | None = None) -> pd.DataFrame:
        """Each fit's score, its distance from the participant's best, and AIC and BIC weights.

        Parameters
        ----------
        by : str, optional
            A score such as "aic" or "cv_rmsd". By default it is `criterion`.

        Returns
        -------
        pandas.DataFrame
            One row for each row of `table`.
        """
        return comparison.compare(self.table, self.about.keys, by or self.criterion)

    def best_by(self, criterion: str | None) -> pd.DataFrame:
        """Each participant's best model by another criterion.

        Parameters
        ----------
        criterion : str
            A score such as "aic" or "cv_rmsd".

        Returns
        -------
        pandas.DataFrame
            With the columns of `best`.
        """
        about = self.about
        return comparison.best(
            self.compare(criterion), about.keys, about.strategies, self.table["flags"]
        )

    @cached_property
    def best(self) -> pd.DataFrame:
        """Each participant's best model, its strategy, its margin and its flags."""
        return self.best_by(None)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """One row per model, the most often best first."""
        fits = self.compare().assign(
            k=self.table["n_parameters"], flagged=self.table["flags"] != ""
        )
        fits["best"] &= ~comparison.undecided(fits, self.about.keys, self.table["flags"])
        tied = fits.groupby(list(self.about.keys))["best"].transform("sum") > 1
        fits = fits.assign(tied=fits["best"] & tied, best=fits["best"] & ~tied)
        weights = {name: (name, "mean") for name in fits if name.endswith("_weight")}
        columns: dict[str, Any] = {
            "parameters": ("k", "max"),
            "best": ("best", "sum"),
            "tied": ("tied", "sum"),
            self.criterion: ("score", "mean"),
            **weights,
            "flagged": ("flagged", "sum"),
        }
        summary = fits.groupby("model", sort=False).agg(**columns)
        ascending = [False, comparison.CRITERIA[self.criterion].sign > 0]
        return summary.sort_values(["best", self.criterion], ascending=ascending)

    def trials(self, model: str) -> pd.DataFrame:
        """Predict each of the study's trials from its participant's estimates.

        Parameters
        ----------
        model : str
            One of `models`.

        Returns
        -------
        pandas.DataFrame
            The trials, with `estimate`, or with `p_<label>` and perhaps `mean_rt`.
        """
        return forward.predict_trials(self.plan, self.parameters, model)

    def predict(self, model: str, stimuli: Any) -> pd.DataFrame:
        """Predict other stimuli from each participant's estimates, once training has ended.

        Parameters
        ----------
        model : str
            One of `models`.
        stimuli : data frame or path
            A row for each stimulus, with the features' columns.

        Returns
        -------
        pandas.DataFrame
            A row for each participant and stimulus.
        """
        return forward.predict_stimuli(self.plan, self.parameters, model, stimuli)

    def by_question(self) -> dict[str, "Fits"]:
        """Split the predictions by the questions of --ask, as for a plot of each.

        Returns
        -------
        dict
            For each question, these fits with only its `predictions`, and with its answers as the
            labels of `about`. The other tables stay whole. Without --ask, the fits under "".
        """
        labels = {"classification": self.about.labels, "recognition": OLD_NEW, "typicality": ()}
        if self.predictions.empty or not self.about.asks:
            return {"": self}
        return {
            question: replace(
                self,
                predictions=self.predictions[self.predictions["question"] == question].reset_index(
                    drop=True
                ),
                about=replace(self.about, labels=labels[question], asks=(question,)),
                get_plan=lambda: self.plan,
            )
            for question in self.about.asks
        }

    @property
    def left_out(self) -> pd.DataFrame:
        """The `exclusions`, less the late trials where the likelihood takes those in."""
        return self.exclusions[~((self.exclusions["reason"] == LATE) & self.about.censored)]

    def notes(self) -> list[str]:
        """What a reader of the summary must know: memory, exclusions and flags."""
        notes = [f"Memory: {self.about.memory}."] if self.about.memory else []
        notes += self.about.notes
        if late := self.exclusions["n"].drop(self.left_out.index).sum():
            notes.append(f"Fitted as censored: {late:,.0f} with {LATE}.")
        excluded = self.left_out.groupby("reason", sort=False)["n"].sum()
        if len(excluded):
            reasons = "; ".join(f"{n:,.0f} {why}" for why, n in excluded.items())
            notes.append(f"Left out: {reasons}.")
        counts = self.table["flags"].map(comparison.flag_kinds).explode().value_counts()
        if len(counts):
            notes.append("Flags: " + "; ".join(f"{n} {flag}" for flag, n in counts.items()) + ".")
        if without := ((self.best["strategy"] == "") & (self.best["model"] != "")).sum():
            notes.append(f"No strategy is named for {without}: too few trials, or one response.")
        return notes

    @property
    def headline(self) -> str:
        people, groups = self.best["participant"].nunique(), len(self.best)
        by = f" in {groups} fits by {', '.join(self.about.keys[1:])}" if self.about.keys[1:] else ""
        title = comparison.CRITERIA[self.criterion].title
        noun = "participant" if people == 1 else "participants"
        return f"{people} {noun}{by}; best model by {title}"

    def __repr__(self) -> str:
        table = self.summary.to_string(float_format="{:.2f}".format)
        return "\n".join([self.headline, table, *self.notes()])

    def _repr_html_(self) -> str:
        return as_html(self.headline, self.summary.reset_index(), self.notes())
