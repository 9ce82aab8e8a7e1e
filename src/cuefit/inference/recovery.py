"""The result of a recovery study, and the tables made from it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from cuefit.data.values import listed
from cuefit.display import as_html
from cuefit.fitting import comparison
from cuefit.inference.power import GROUP_SIZES, group_power, share_interval
from cuefit.inference.settings import RecoverySettings
from cuefit.models.parameters import Array

FAILED = "(failed)"
"""Selected where some model has no score, so that a rival's failure never counts as a win."""
ENOUGH = 50
"""With fewer data sets from a model, the 95% interval of a share of 80% is over 20 points wide."""
POOR = 0.5
"""A parameter whose estimates have a lower rank correlation with the truth is poorly recovered."""


@dataclass(frozen=True, eq=False, repr=False)
class Recovery:
    """Models fitted to simulated data, as `recover` returns them.

    Every table is a data frame. Only `by_trials` and `power` vary the design's length.

    Attributes
    ----------
    summary
        For each model, how often it is recovered, and the trials and participants that it needs.
    confusion, inverse
        How often each model wins on each model's data, and what a win then says.
    parameters, trade_offs
        How well each parameter comes back, and whose errors go together.
    by_trials, power
        The chance of naming the right model for one person, and for a group.
    fits
        One row per data set and fitted model, with the scores and flags of `Fits.table`.
    estimates
        The generating model's `true` parameters, their `estimate` and its interval, per data set.
    models : tuple of str
    settings : RecoverySettings
    from_fits : bool
        Whether the generating parameters were participants' estimates.
    """

    fits: pd.DataFrame
    estimates: pd.DataFrame
    models: tuple[str, ...]
    settings: RecoverySettings
    from_fits: bool

    @cached_property
    def criterion(self) -> str:
        """What picks each data set's winner, such as "bic"."""
        return comparison.usable(self.fits, self.settings.criterion or "")

    @cached_property
    def _datasets(self) -> pd.DataFrame:
        return self.fits[:: len(self.models)][["generating", "length", "trials"]]

    @cached_property
    def _credit(self) -> Array:
        """`(data sets, models + 1)`: a win is 1, shared in a tie. The last column is failure."""
        keys = ["generating", "length", "dataset"]
        compared = comparison.compare(self.fits, keys, self.criterion)
        best, score = (
            compared[n].to_numpy(float).reshape(-1, len(self.models)) for n in ("best", "score")
        )
        failed = np.isnan(score).any(1) | ~best.any(1)
        credit = np.c_[np.where(failed[:, None], 0, best), failed]
        return credit / credit.sum(1, keepdims=True)

    def _wins(self, length: float, ties_only: bool = False) -> Array:
        """`(generating, selected)` numbers of data sets."""
        credit = np.where(self._credit < 1, self._credit, 0) if ties_only else self._credit
        at, generating = self._datasets["length"] == length, self._datasets["generating"]
        return np.array([credit[at & (generating == model)].sum(0) for model in self.models])

    @cached_property
    def confusion(self) -> pd.DataFrame:
        """The `share` of each model's data sets on which each was selected, with a 95% interval.

        Models that tie split the data set, and `tied` is the part of the share won that way.
        """
        wins, n = self._wins(1), self.settings.simulations
        low, high = share_interval(wins, n)
        columns = {
            "share": wins / n,
            "low": low,
            "high": high,
            "tied": self._wins(1, ties_only=True) / n,
        }
        pairs = pd.MultiIndex.from_product(
            [self.models, [*self.models, FAILED]], names=["generating", "selected"]
        )
        table = pd.DataFrame({k: v.ravel() for k, v in columns.items()}, pairs).reset_index()
        return table[(table["selected"] != FAILED) | wins[:, -1].any()].reset_index(drop=True)

    @cached_property
    def inverse(self) -> pd.DataFrame:
        """The probability of each generating model given the winner, if all are equally likely
        beforehand. It is blank for a model that never won."""
        table = pd.concat(rows for _, rows in self.confusion.groupby("selected", sort=False))
        total = table.groupby("selected")["share"].transform("sum")
        table = table.assign(probability=table["share"] / total)
        return table[["selected", "generating", "probability"]].reset_index(drop=True)

    @cached_property
    def parameters(self) -> pd.DataFrame:
        """How well each parameter comes back. A few wild estimates move `bias`, `rmse` and
        `correlation`, but neither `median_error` (of absolute errors) nor `rank_correlation`.

        `with_interval` is the share of fits that gave an interval, and `coverage` the share of
        those that held the true value.
        """
        rows = []
        for key, own in self.estimates.groupby(["generating", "parameter"], sort=False):
            true, estimate = own["true"], own["estimate"]
            error, given = estimate - true, own["low"].notna()
            rows.append(
                (
                    *key,
                    error.count(),
                    true.mean(),
                    error.mean(),
                    np.sqrt((error**2).mean()),
                    error.abs().median(),
                    _correlation(true, estimate),
                    _correlation(true, estimate, ranks=True),
                    given.mean(),
                    true.between(own["low"], own["high"])[given].mean(),
                )
            )
        columns = "model parameter n true_mean bias rmse median_error correlation rank_correlation"
        return pd.DataFrame(rows, columns=[*columns.split(), "with_interval", "coverage"])

    @cached_property
    def trade_offs(self) -> pd.DataFrame:
        """The rank correlation of two parameters' errors. Near 1 or -1, they trade off."""
        rows = []
        for model, own in self.estimates.groupby("generating", sort=False):
            errors = own.assign(error=own["estimate"] - own["true"]).pivot(
                index="dataset", columns="parameter", values="error"
            )
            rows += [
                (model, a, b, _correlation(errors[a], errors[b], ranks=True))
                for a, b in combinations(own["parameter"].unique(), 2)
            ]
        return pd.DataFrame(rows, columns=["model", "parameter", "other", "correlation"])

    def _trials(self, model: str, length: float) -> int:
        sets = self._datasets
        own = (sets["generating"] == model) & (sets["length"] == length)
        return round(sets.loc[own, "trials"].median())

    @cached_property
    def by_trials(self) -> pd.DataFrame:
        """The `share` of a model's data sets on which it wins, by the number of trials a person."""
        wins, rows = {length: self._wins(length) for length in self.settings.lengths}, []
        for i, model in enumerate(self.models):
            for length, each in wins.items():
                n = round(each[i].sum())
                low, high = map(float, share_interval(each[i, i], n))
                rows.append(
                    (model, length, self._trials(model, length), n, each[i, i] / n, low, high)
                )
        columns = ["generating", "length", "trials", "n", "share", "low", "high"]
        return pd.DataFrame(rows, columns=columns)

    @cached_property
    def power(self) -> pd.DataFrame:
        """The chance that a model is best for significantly more participants than each rival."""
        settings = self.settings
        rows = [
            (model, length, trials, size, power)
            for i, model in enumerate(self.models if len(self.models) > 1 else ())
            for length in settings.lengths
            for trials in [self._trials(model, length)]
            for size, power in zip(
                GROUP_SIZES,
                group_power(self._wins(length), i, settings.prevalence, settings.seed or 0),
                strict=True,
            )
        ]
        columns = ["generating", "length", "trials", "participants", "power"]
        return pd.DataFrame(rows, columns=columns)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """Per model: how often it is `recovered`, how often it is `right_when_selected`, and the
        trials a person and the participants that reach the power. Blank where none tried does."""
        wins, rows = self._wins(1), []
        for i, model in enumerate(self.models):
            lengths = self.by_trials[self.by_trials["generating"] == model]
            groups = self.power[(self.power["generating"] == model) & (self.power["length"] == 1)]
            rows.append(
                {
                    "model": model,
                    "recovered": wins[i, i] / wins[i].sum(),
                    "right_when_selected": wins[i, i] / (wins[:, i].sum() or np.nan),
                    "trials_needed": self._least(lengths["trials"], lengths["share"]),
                    "participants_needed": self._least(groups["participants"], groups["power"]),
                }
            )
        return pd.DataFrame(rows).astype({"trials_needed": "Int64", "participants_needed": "Int64"})

    def _least(self, sizes: pd.Series, chances: pd.Series) -> float:
        """The size from which on every chance reaches the power."""
        enough = (chances >= self.settings.power).to_numpy(bool)
        from_here_on = np.logical_and.accumulate(enough[::-1])[::-1]
        return sizes[from_here_on].min()

    def tables(self) -> dict[str, pd.DataFrame]:
        """Gather every table.

        Returns
        -------
        dict of pandas.DataFrame
            By the name of its file, such as "summary.csv".
        """
        names = "summary confusion inverse parameters trade_offs by_trials power fits estimates"
        return {f"{name}.csv": getattr(self, name) for name in names.split()}

    @property
    def headline(self) -> str:
        """What was simulated and what picked the winner, in a line."""
        sizes = self._datasets.loc[self._datasets["length"] == 1, "trials"]
        trials = _span(sizes.min(), sizes.max(), ",.0f")
        return (
            f"{self.settings.simulations:,} simulated data sets of {trials} trials from each "
            f"model; winner by {comparison.CRITERIA[self.criterion].title}"
        )

    @cached_property
    def confused(self) -> list[tuple[str, str, float]]:
        """Each model whose data a rival wins at least as often, with that rival and its share."""
        shares = self._wins(1)[:, :-1] / self.settings.simulations
        found = []
        for i, model in enumerate(self.models):
            rivals = np.where(np.arange(len(self.models)) == i, 0, shares[i])
            if rivals.max() > 0 and rivals.max() >= shares[i, i] - 1e-9:
                found.append((model, self.models[rivals.argmax()], rivals.max()))
        return found

    @property
    def conclusion(self) -> str:
        """Whether the design tells the models apart and recovers their parameters, in words."""
        return " ".join([*self._told_apart(), *self._recovered(), *self._caution()])

    def _told_apart(self) -> list[str]:
        if len(self.models) == 1:
            return []
        shares = dict(zip(self.models, self.summary["recovered"], strict=True))
        sentences = [
            f"This design cannot tell {model} from {rival}: of the data simulated from {model}, "
            f"{rival} won {share:.0%} and {model} itself {shares[model]:.0%}."
            for model, rival, share in self.confused
        ]
        rest = {m: s for m, s in shares.items() if m not in (each[0] for each in self.confused)}
        power = self.settings.power
        if weak := [f"{model} ({share:.0%})" for model, share in rest.items() if share < power]:
            sentences.append(
                f"One person's model is named correctly less than {power:.0%} of the time for "
                f"{', '.join(weak)}."
            )
        if not sentences:
            least = min(shares.values())
            return [
                "This design tells the models apart: each won on "
                f"{'all' if least == 1 else f'at least {least:.0%}'} of the data sets simulated "
                "from it."
            ]
        # A model that also wins on another's data has not been told from it.
        takers = {rival for _, rival, _ in self.confused}
        takers |= set(self.summary.loc[self.summary["right_when_selected"] < power, "model"])
        if good := [f"{m} ({s:.0%})" for m, s in rest.items() if s >= power and m not in takers]:
            sentences.append(f"The design does identify {', '.join(good)}.")
        return sentences

    def _recovered(self) -> list[str]:
        varying = self.parameters.dropna(subset="rank_correlation")
        poor = varying[varying["rank_correlation"] < POOR]
        measure = "rank correlation with the generating values"
        if len(poor):
            each = poor.groupby("model", sort=False)["parameter"]
            names = "; ".join(f"{listed(own)} of {model}" for model, own in each)
            return [f"These parameters come back poorly, with a {measure} below {POOR}: {names}."]
        if varying.empty:
            return []
        least = varying["rank_correlation"].min()
        return [f"Every parameter that varied has a {measure} of at least {least:.2f}."]

    def _caution(self) -> list[str]:
        fewest = self.by_trials["n"].min()
        if fewest >= ENOUGH:
            return []
        low, high = share_interval(self.settings.power * fewest, fewest)
        return [
            f"Caution: with as few as {fewest} simulations of a model, a share of "
            f"{self.settings.power:.0%} could truly be {low:.0%} to {high:.0%}, so these figures "
            f"and the sample sizes are rough. Run at least {ENOUGH} to plan a study by them."
        ]

    def notes(self) -> list[str]:
        """Say what a reader must know besides the tables.

        Returns
        -------
        list of str
            Where the parameters came from, any ties and failures, and what the power assumes.
        """
        settings, own = self.settings, (self._datasets["length"] == 1).to_numpy()
        given = ", ".join(f"{n} = {_span(*ends, 'g')}" for n, ends in settings.ranges.items())
        rest = "each participant's estimates" if self.from_fits else "drawn over typical values"
        origin = f"{given}; the others are {rest}" if given else rest
        notes = [f"Parameters of the simulated people: {origin}."]
        credit, flags = self._credit[own], self.fits.loc[self.fits["length"] == 1, "flags"]
        counts = {
            "data sets were ties, each split among its winners": (credit.max(1) < 1).sum(),
            "data sets failed, because a model had no score": credit[:, -1].sum(),
            "fits did not converge, and count as they stand": flags.str.contains(
                "not converged"
            ).sum(),
        }
        notes += [f"{n:,.0f} {what}." for what, n in counts.items() if n]
        trials = self.by_trials["trials"]
        return [
            *notes,
            f"'Trials needed' is the length of session from which one person's model is named "
            f"correctly at least {settings.power:.0%} of the time. Sessions of "
            f"{_span(trials.min(), trials.max(), ',')} trials were tried.",
            f"'Participants needed' is the size of group from which the model wins significantly "
            f"more often than each rival in {settings.power:.0%} of studies, if "
            f"{settings.prevalence:.0%} of people use it. "
            f"Groups of up to {GROUP_SIZES[-1]} were tried.",
            "Where either is blank, nothing that was tried was enough.",
        ]

    def __repr__(self) -> str:
        table = self.summary.to_string(index=False, float_format="{:.2f}".format)
        return "\n".join([self.headline, table, self.conclusion, *self.notes()])

    def _repr_html_(self) -> str:
        return as_html(self.headline, self.summary, [self.conclusion, *self.notes()])


def _span(low: float, high: float, spec: str) -> str:
    return f"{low:{spec}}" if low == high else f"{low:{spec}} to {high:{spec}}"


def _correlation(x: pd.Series, y: pd.Series, ranks: bool = False) -> float:
    """Blank where either does not vary by more than rounding."""
    both = np.isfinite(x) & np.isfinite(y)
    x, y = x[both], y[both]
    if len(x) < 3 or any(np.ptp(v) <= 1e-9 * v.abs().max() for v in (x, y)):
        return np.nan
    return np.corrcoef(x.rank(), y.rank())[0, 1] if ranks else np.corrcoef(x, y)[0, 1]
