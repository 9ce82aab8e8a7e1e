"""What went wrong or was left out, and what that means for the result."""

from collections import Counter, defaultdict

import numpy as np
import pandas as pd

from cuefit.fitting.comparison import flag_kinds
from cuefit.fitting.fits import Fits
from cuefit.models.parameters import Array
from cuefit.report.estimates import AT_BOUND
from cuefit.report.evidence import evidence
from cuefit.report.methods.data import left_out, used
from cuefit.report.methods.phrases import reason
from cuefit.report.page import Block
from cuefit.report.tables import Table
from cuefit.report.wording import counted, some

DOUBTS = {
    "no fit": "The model has no score here, so it took no part in the comparison.",
    "no finite fit": "The model finds some response impossible. A lapse rate allows for that.",
    "not converged": "The search stopped early, so the model may fit better than it seems to.",
    "folds not converged": "The search stopped early in some folds of the cross-validation.",
    "starts disagree": "The search kept finding new optima, and a better one may exist.",
    "too few trials": "There are fewer than six trials, or no more than parameters.",
    "one response only": "Every response was the same, which says little about the process.",
    "memory is empty": "No training was seen, so the model has nothing to go on.",
    "not in memory": "A category never occurred in training, so the model chooses it at chance.",
    "tied outside its range": "A tie gives a parameter a value that it should not have.",
    "too many steps to sum": "The walk is so long that its likelihood is only approximate.",
    "impossible without lapses": "The walk cannot give some of the RTs. Leave the lapse rate free.",
}
"""Flags that can change which model wins."""

_UNASKED = "This question was never answered here, so its own parameters are not estimated."
REMARKS = {
    "rests on one trial": "Without one outlying trial, another model wins. Check that row. "
    "If it is a slip, allow for slips with --lapse, or exclude it by a stated rule.",
    "at a bound": "An estimate lies at the end of its range, and has no standard error. The "
    "methods give the ranges.",
    "not identifiable": "Other values fit equally well, so do not interpret this estimate.",
    "trials left out": "WSSD needs at least two trials of a stimulus.",
    "RTs not fitted": "RTs that never vary have no standard error to weigh them by.",
    "bootstrap refits failed": "Intervals rest on the rest, and are blank if over 2.5% failed.",
    "no trials of classification": _UNASKED,
    "no trials of recognition": _UNASKED,
    "no trials of typicality": _UNASKED,
    "RTs trimmed": "The likelihood does not allow for trimming, which narrows the fitted RTs.",
}
LONG = 200
"""In letters."""


def doubtful(flags: pd.Series) -> Array:
    return np.array([not DOUBTS.keys().isdisjoint(flag_kinds(each)) for each in flags])


def shortened(flags: str) -> str:
    """A fit's flags, which may name hundreds of parameters, with only the first of those."""
    if len(flags) < LONG:
        return flags
    parts = (flag.partition(": ") for flag in flags.split("; "))
    return "; ".join(
        kind + colon + (some(text.split(", ")) if len(text) > LONG else text)
        for kind, colon, text in parts
    )


def flag_blocks(fits: Fits) -> list[Block]:
    known, flags = evidence(fits), fits.table["flags"].to_numpy()
    models: dict[str, Counter[str]] = defaultdict(Counter)
    winning: Counter[str] = Counter()
    for (group, model), row in np.ndenumerate(known.rows):
        for kind in dict.fromkeys(flag_kinds(flags[row])):
            models[kind][known.models[model]] += 1
            winning[kind] += int(known.verdicts[group, model])
    if not models:
        return ["No fit was flagged."]
    rows = [
        (
            kind,
            ", ".join(f"{name} ({n:,})" for name, n in models[kind].most_common()),
            winning[kind],
            _meaning(fits, kind),
        )
        for kind in sorted(models, key=lambda kind: kind not in DOUBTS)
    ]
    flagged = fits.table.loc[flags != "", [*fits.about.keys, "model", "flags"]]
    flagged = flagged.assign(flags=flagged["flags"].map(shortened))
    return [
        f"Of {counted(len(flags), 'model fit')}, {len(flagged):,} "
        f"{'was' if len(flagged) == 1 else 'were'} flagged.",
        Table(pd.DataFrame(rows, columns=["flag", "models", "on a best model", "meaning"])),
        Table(flagged, "Each flagged fit", folded=True),
    ]


def _meaning(fits: Fits, kind: str) -> str:
    meaning = (DOUBTS | REMARKS).get(kind, "")
    if kind == AT_BOUND and _noise_at_a_bound(fits):
        meaning += " Where a bound's noise is at its lowest, the responses are perfectly separated."
    return meaning


def _noise_at_a_bound(fits: Fits) -> bool:
    ended = fits.table["flags"].str.contains(rf"{AT_BOUND}: [^;]*\bnoise\b")
    models = fits.table.loc[ended, "model"].unique()
    return any(fits.plan.candidate(name).model.bound for name in models)


def exclusion_blocks(fits: Fits) -> list[Block]:
    kept, excluded = used(fits), left_out(fits)
    if len(kept) == 1 and not excluded:
        return ["No trial was left out."]
    counts = kept | {f"left out: {why}": n for why, n in excluded.items()}
    counts["all"] = sum(counts.values())
    table = pd.DataFrame({"use": list(counts), "trials": np.round([*counts.values()], 6)})
    blocks: list[Block] = [Table(table, "What became of each trial")]
    if excluded:
        each = fits.left_out.rename(columns={"n": "trials"})
        each["reason"] = [reason(why, fits.plan) for why in each["reason"]]
        blocks.append(Table(each, "Left out, by participant", folded=True))
    return blocks
