"""What a recipe returns: printed figures beside computed ones, and a page about them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import NamedTuple

import pandas as pd

import cuefit
from cuefit.display import as_html
from cuefit.report import Section, Table, write_page


class Check(NamedTuple):
    quantity: str
    """Where the figure is printed, a colon, and which one it is."""
    published: float
    computed: float
    tolerance: float
    note: str = ""


@dataclass(frozen=True, eq=False)
class Step:
    """One step of a recipe."""

    sections: Sequence[Section]
    checks: Sequence[Check] = ()
    tables: Mapping[str, pd.DataFrame] | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction:
    """A paper's printed figures beside the computed ones, as `reproduce` returns them.

    Attributes
    ----------
    title, citation : str
        The paper, in short and in full.
    checks : pandas.DataFrame
        A row per printed figure.
    summary : pandas.DataFrame
        How many figures agree, by where they are printed.
    tables : dict of pandas.DataFrame
        Further results, by name.
    """

    title: str
    citation: str
    parts: Sequence[Step]

    @cached_property
    def checks(self) -> pd.DataFrame:
        """`quantity`, `published`, `computed`, `tolerance`, `agrees` and a `note`."""
        checks = pd.DataFrame([check for part in self.parts for check in part.checks])
        # The margin is for floating point: 8.5, printed as 8, is within a tolerance of a half.
        agrees = abs(checks["computed"] - checks["published"]) <= checks["tolerance"] + 1e-9
        checks.insert(4, "agrees", agrees)
        return checks

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Further results, by name. Those of simulated participants have names that say so."""
        return {name: each for part in self.parts for name, each in (part.tables or {}).items()}

    @cached_property
    def summary(self) -> pd.DataFrame:
        """How many figures agree, by where they are printed."""
        place = self.checks["quantity"].str.partition(":")[0].rename("printed in")
        counts = self.checks["agrees"].groupby(place, sort=False).agg(figures="size", agree="sum")
        return counts.reset_index()

    @property
    def headline(self) -> str:
        """How many of the figures agree, in a sentence."""
        agrees = self.checks["agrees"]
        return f"{agrees.sum()} of {len(agrees)} published figures are recomputed within tolerance."

    def __repr__(self) -> str:
        return "\n".join([self.title, self.headline, self.summary.to_string(index=False)])

    def _repr_html_(self) -> str:
        return as_html(f"{self.title}: {self.headline}", self.summary)

    def save(self, out: str | PathLike[str]) -> None:
        """Write report.html, checks.csv and the further tables.

        Parameters
        ----------
        out : path
            A new folder, or one that `reproduce` wrote before.
        """
        differing = self.checks[~self.checks["agrees"]]
        blocks: list[str | Table] = [self.citation, Table(self.summary, "The figures checked")]
        for note, rows in differing.groupby("note", sort=False):
            blocks += [str(note), Table(rows[["quantity", "published", "computed"]], digits=2)]
        sections = [
            Section("What agrees, and what differs", blocks),
            *(section for part in self.parts for section in part.sections),
            Section("Every check", [Table(self.checks.drop(columns="note"), "checks.csv", 3)]),
        ]
        with cuefit.new_folder(out, "reproduce") as folder:
            for name, table in {"checks": self.checks, **self.tables}.items():
                cuefit.write_csv(table, folder / f"{name}.csv")
            write_page(folder / "report.html", self.title, sections, self.headline)
