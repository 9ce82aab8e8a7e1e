"""The result of sampling."""

import re
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import tomli_w

from cuefit.bayes.settings import Sampling
from cuefit.display import as_html
from cuefit.fitting.plan import Plan
from cuefit.tables import write_csv

if TYPE_CHECKING:
    from xarray import DataTree

TABLES = (
    "diagnostics",
    "group",
    "effects",
    "participants",
    "priors",
    "loo",
    "trials",
    "predictive",
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Posterior:
    """The hierarchical fit of each model, as `sample` returns it.

    Every table is a data frame that begins with `model`. `low` and `high` are the ends of a central
    95% interval.

    Attributes
    ----------
    diagnostics
        Whether each model's chains converged, and their worst diagnostics.
    group
        Each parameter's "typical" value and its "spread" between people.
    effects
        The typical value in `condition` less that in `minus`.
    participants
        Each person's parameters.
    priors
        What `group` would hold without data.
    loo
        The models from best to worst, with one trial left out at a time.
    trials
        The terms of `loo`. `trial` is a position in `plan.study.trials`.
    predictive
        Observed and replicated means. `participant` is empty for everyone together.
    draws : dict of xarray.DataTree
        For each model, in ArviZ's layout.
    absent : tuple of str
        Participants who have no trials to fit.
    plan : Plan
    sampling : Sampling
    """

    diagnostics: pd.DataFrame
    group: pd.DataFrame
    effects: pd.DataFrame
    participants: pd.DataFrame
    priors: pd.DataFrame
    loo: pd.DataFrame
    trials: pd.DataFrame
    predictive: pd.DataFrame
    draws: "dict[str, DataTree]"
    absent: tuple[str, ...]
    plan: Plan
    sampling: Sampling

    @property
    def models(self) -> list[str]:
        """The models' names."""
        return list(self.draws)

    @property
    def converged(self) -> bool:
        """Whether the chains of every model converged."""
        return bool(self.diagnostics["converged"].all())

    @property
    def headline(self) -> str:
        """Whether the chains converged; and only if they did, which model predicts best."""
        checks = self.diagnostics
        if not self.converged:
            failed = checks[~checks["converged"]]
            faults = " ".join(f"{row.model}: {row.problems}." for row in failed.itertuples())
            remedy = "Try more --draws, narrower priors, or --fix for what the data cannot tell."
            if failed["problems"].str.contains("diverged").any():
                remedy += " For divergences, raise --acceptance."
            return f"NOT CONVERGED, so do not report these results. {faults} {remedy}"
        if checks["max_rhat"].isna().all():
            return f"There was no free parameter to sample.{self._ranking()}"
        return (
            f"Converged: the group's R-hat is at most {checks['max_rhat'].max():.4f}, with at "
            f"least {int(checks['min_ess'].min()):,} effective draws. Divergent transitions: "
            f"{checks['divergences'].sum()}.{self._ranking()}"
        )

    def _ranking(self) -> str:
        if len(self.loo) < 2:
            return ""
        (best, second), row = self.loo["model"][:2], self.loo.iloc[1]
        lead, error = -row["difference"], np.fmax(row["se_trials"], row["se_participants"])
        size = f"{lead:,.1f} in elpd (SE {error:,.1f})"
        if self.loo["unreliable"][:2].any():
            size += ", but LOO is unreliable for some trials"
        if lead > 2 * error:
            return f" {best} predicts left-out trials best, ahead of {second} by {size}."
        return f" Left-out trials do not tell {best} from {second}: it leads by {size}."

    def notes(self) -> list[str]:
        """Say what a reader should know before using the tables.

        Returns
        -------
        list of str
            What LOO measures and where it is unreliable, the memory, and what was left out.
        """
        notes = [
            "LOO leaves out one trial at a time. It scores how well a model predicts a known "
            "participant's next trial, not a new stimulus or a new person."
        ]
        notes += [
            f"{row.model}: LOO is unreliable for {row.unreliable:,} of {row.n:,} trials (Pareto k "
            f"up to {row.max_pareto_k:.2f}), which tends to flatter it; see trials.csv."
            for row in self.loo[self.loo["unreliable"] > 0].itertuples()
        ]
        notes += [
            f"{row.model}: {row.flags}." for row in self.diagnostics.itertuples() if row.flags
        ]
        notes += [
            f"{name}: the pointwise log likelihood is too large to keep with the draws."
            for name, tree in self.draws.items()
            if "log_likelihood" not in tree.children
        ]
        responses = [each.response for each in self.plan.candidates]
        notes += dict.fromkeys(f"The posterior rests on {each.description}." for each in responses)
        notes += dict.fromkeys(f"{caveat}." for each in responses for caveat in each.caveats)
        if self.plan.settings.cross_validate:
            notes.append("LOO takes the place of the analysis's cross-validation.")
        if self.participants["participant"].nunique() == 1:
            notes.append("With one participant, the group's figures come largely from the prior.")
        if self.absent:
            notes.append(f"Left out, having no trials to fit: {', '.join(self.absent)}.")
        if excluded := self.plan.study.exclusions["n"].sum():
            notes.append(f"Trials excluded: {excluded:,.0f}; see exclusions.csv.")
        if self.plan.memory:
            notes.append(f"Memory: {self.plan.memory}.")
        return [*notes, *self.plan.notes]

    @property
    def summary(self) -> pd.DataFrame:
        """The typical values' medians and intervals, with the median of each spread."""
        keys, group = ["model", "parameter", "condition"], self.group
        spread = group.loc[group["statistic"] == "spread", [*keys, "median"]]
        typical = group.loc[group["statistic"] == "typical", [*keys, "median", "low", "high"]]
        table = typical.merge(spread.rename(columns={"median": "spread"}), "left", keys)
        table = table.rename(columns={"median": "typical"})
        return table if table["condition"].ne("").any() else table.drop(columns="condition")

    def __repr__(self) -> str:
        table = self.summary.to_string(index=False, float_format="{:.3g}".format, na_rep="")
        return "\n".join([self.headline, table, *self.notes()])

    def _repr_html_(self) -> str:
        return as_html(self.headline, self.summary, self.notes(), "{:.3g}")

    def write(self, folder: str | Path) -> None:
        """Write the tables, the settings, and a netCDF file of each model's draws.

        Parameters
        ----------
        folder : path
            It is made if it does not exist. Files of the same names are replaced.
        """
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        for name in TABLES:
            write_csv(getattr(self, name), folder / f"{name}.csv")
        write_csv(self.plan.study.exclusions, folder / "exclusions.csv")
        stems = [re.sub(r"[^\w+-]+", "_", name).strip("_") for name in self.models]
        distinct = len({stem.casefold() for stem in stems}) == len(stems)
        for i, (stem, tree) in enumerate(zip(stems, self.draws.values(), strict=True), 1):
            name = f"draws-{stem}.nc" if distinct else f"draws-{i}-{stem}.nc"
            tree.to_netcdf(folder / name, engine="h5netcdf")
        settings = self.plan.settings.given()
        per_model = {name: each.given() for name, each in settings.pop("per_model", {}).items()}
        given = self.plan.study.reading.given().items()
        reading = {name: "a data frame" if hasattr(v, "columns") else v for name, v in given}
        record = {
            "sampling": self.sampling.given(),
            "data": reading,
            "fit": settings,
            "models": per_model,
            "defaults": self.plan.defaults,
            "checksums": {Path(name).name: sha for name, sha in self.plan.study.sources.items()},
            "versions": {name: version(name) for name in ("cuefit", "jax", "numpyro")},
        }
        (folder / "settings.toml").write_text(tomli_w.dumps(record), encoding="utf-8")
