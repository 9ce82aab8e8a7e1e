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


class Claim(NamedTuple):
    """One of the findings on which the paper's conclusion rests."""

    says: str
    found: str
    holds: bool | None
    """None if what was published does not allow a check."""


@dataclass(frozen=True, eq=False)
class Step:
    """One step of a recipe."""

    sections: Sequence[Section]
    checks: Sequence[Check] = ()
    tables: Mapping[str, pd.DataFrame] | None = None
    claims: Sequence[Claim] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction:
    """A paper's printed figures beside the computed ones, as `reproduce` returns them.

    Attributes
    ----------
    title, citation : str
        The paper, in short and in full.
    thesis : str
        The paper's conclusion, as a clause.
    claims : pandas.DataFrame
        The findings on which it rests, and whether each holds.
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
    thesis: str

    @cached_property
    def claims(self) -> pd.DataFrame:
        """What the paper `says`, what we `found`, and whether it `holds`, if that can be told."""
        return pd.DataFrame([claim for part in self.parts for claim in part.claims], dtype=object)

    @property
    def conclusion(self) -> str:
        """Whether the paper's conclusion holds, by the claims as they were recomputed."""
        checked = self.claims.dropna(subset="holds")
        failed = checked[~checked["holds"].astype(bool)]
        paper = f"The paper concludes that {self.thesis}."
        if len(failed):
            return f"{paper} That does not hold in full. {' '.join(failed['found'])}"
        if len(checked) < len(self.claims):
            unknown = " ".join(self.claims.drop(checked.index)["found"])
            rest = "What can be recomputed of its argument holds."
            return f"{paper} That cannot be checked. {unknown} {rest}"
        return f"{paper} That conclusion holds, as do the {len(checked)} findings it rests on."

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
        return "\n".join(
            [self.title, self.conclusion, self.headline, self.summary.to_string(index=False)]
        )

    def _repr_html_(self) -> str:
        return as_html(f"{self.title}: {self.headline}", self.summary, [self.conclusion])

    def save(self, out: str | PathLike[str]) -> None:
        """Write report.html, its figures, checks.csv and the further tables.

        Parameters
        ----------
        out : path
            A new folder, or one that `reproduce` wrote before.
        """
        differing = self.checks[~self.checks["agrees"]]
        blocks: list[str | Table] = [self.citation, Table(self.summary, "The figures checked")]
        for note, rows in differing.groupby("note", sort=False):
            blocks += [str(note), Table(rows[["quantity", "published", "computed"]], digits=2)]
        holds = self.claims["holds"].map({True: "yes", False: "no"}).fillna("cannot be checked")
        headings = ["the paper says", "we find", "holds"]
        claims = Table(self.claims.assign(holds=holds).set_axis(headings, axis=1))
        sections = [
            Section("The paper's findings", [claims]),
            Section("What agrees, and what differs", blocks),
            *(section for part in self.parts for section in part.sections),
            Section("Every check", [Table(self.checks.drop(columns="note"), "checks.csv", 3)]),
        ]
        with cuefit.new_folder(out, "reproduce") as folder:
            for name, table in {"checks": self.checks, **self.tables}.items():
                cuefit.write_csv(table, folder / f"{name}.csv")
            lead = f"{self.conclusion} {self.headline}"
            write_page(
                folder / "report.html", self.title, sections, lead, figures=folder / "figures"
            )
