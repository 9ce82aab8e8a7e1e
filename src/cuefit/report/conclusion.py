"""The result in plain words, and how far it can be trusted."""

from collections import Counter

import numpy as np

from cuefit.fitting import comparison
from cuefit.fitting.comparison import ONE_TRIAL
from cuefit.fitting.fits import Fits
from cuefit.models.parameters import Array
from cuefit.report.evidence import GRADES, NO_VERDICT, TIE, Evidence, evidence, once
from cuefit.report.flags import doubtful
from cuefit.report.measures import hit_rates
from cuefit.report.style import number
from cuefit.report.wording import capital, counted, paragraph, series

NAMED = 4
"""The lead names at most this many models."""


def conclusion(fits: Fits) -> str:
    """A short paragraph: which model fits best, for how many, and how clearly."""
    known = evidence(fits)
    failed = (~known.wins.any(1)).sum()
    if failed == len(known.groups):
        return "No model could be fitted. The flags below say why."
    if len(known.models) == 1:
        alone = f"Only {known.models[0]} was run, so there is no comparison of models."
        finding = paragraph(alone, goodness(fits))
    elif not known.verdicts.any():
        finding = ""
    else:
        finding = _one(known) if len(known.groups) == 1 else _several(known)
    missing = f"No model could be fitted for {_groups(known, failed)}." if failed else ""
    if len(known.models) > 1 and known.undecided.any():
        missing = paragraph(
            missing,
            f"No strategy is named for {_groups(known, known.undecided.sum())}: there were too "
            "few trials, or every response was the same.",
        )
    return paragraph(finding, _disagreement(fits), missing, _lone_trials(fits), _caution(fits))


def _groups(known: Evidence, n: int) -> str:
    if n == len(known.groups):
        return f"every {known.unit}"
    return f"{n:,} of {counted(len(known.groups), known.unit)}"


def _one(known: Evidence) -> str:
    who = f"participant {known.groups['participant'].iloc[0]}"
    winners = [known.models[i] for i in np.flatnonzero(known.wins[0])]
    if len(winners) > 1:
        return f"By {known.title}, {series(winners)} tie: they describe {who} equally well."
    finding = f"By {known.title}, {who} is best described by {winners[0]}."
    if known.grade[0] not in GRADES:
        return f"{finding} No other model could be fitted."
    second = known.ranked[1]
    if not np.isfinite(known.delta[0, second]):
        return f"{finding} Every other model finds some response impossible, or has no fit."
    weight = known.weights.get(known.criterion)
    share = (
        f" and has {_percent(weight[0, known.ranked[0]])} of the weight"
        if weight is not None
        else ""
    )
    return (
        f"{finding} The evidence is {known.grade[0]}: it leads {known.models[second]} by "
        f"{number(known.delta[0, second])}{share}."
    )


def _percent(share: float) -> str:
    return "over 99%" if share > 0.99 else f"{share:.0%}"


def _tally(winners: Array) -> list[tuple[str, int]]:
    return Counter(name for name in winners if name not in (TIE, NO_VERDICT)).most_common()


def _several(known: Evidence) -> str:
    tally, total = _tally(known.winner), len(known.groups)
    each = f", one per participant and {known.by}" if known.unit == "fit" else ""
    tied = (known.winner == TIE).sum()
    ties = f"The best models tie for {_groups(known, tied)}." if tied else ""
    if not tally:
        sharing = (known.models[i] for i in known.ranked if known.wins[:, i].any())
        return f"By {known.title}, no model is ever ahead alone: {series(sharing)} share the lead."
    (first, most), rest = tally[0], tally[1:NAMED]
    others = [f"{name} for {n:,}" for name, n in rest]
    if further := tally[NAMED:]:
        name = further[0][0] if len(further) == 1 else f"{len(further)} other models"
        others.append(f"{name} for {sum(n for _, n in further):,}")
    if most == total:
        everyone = "both" if total == 2 else f"all {total:,}"
        finding = f"By {known.title}, {first} is the best model for {everyone} {known.unit}s{each}."
    elif 2 * most > total:
        finding = f"By {known.title}, {first} is the best model for most {known.unit}s"
        finding += f" ({most:,} of {total:,}{each})"
        finding += f", then {series(others)}." if rest else "."
    else:
        leader = f"{first} is best for {_groups(known, most)}"
        if each:
            leader += f" ({each.removeprefix(', ')})"
        finding = f"No model is best for a majority. By {known.title}, {series([leader, *others])}."
    return paragraph(finding, _clarity("Taken one by one, the evidence", known.grade), ties)


def _clarity(subject: str, grades: Array) -> str:
    counts = {grade: n for grade in GRADES if (n := (grades == grade).sum())}
    if list(counts.values()) == [len(grades)]:
        return f"{subject} is {next(iter(counts))} in every case."
    parts = [f"{grade} for {n:,}" for grade, n in counts.items()]
    return f"{subject} is {series(parts)}." if parts else ""


def _lone_trials(fits: Fits) -> str:
    known, flags = evidence(fits), fits.table["flags"]
    resting = (flags.str.contains(ONE_TRIAL).to_numpy()[known.rows] & known.verdicts).any(1).sum()
    if not resting:
        return ""
    whose = f" for {_groups(known, resting)}" if len(known.groups) > 1 else ""
    return f"The verdict rests on one trial{whose}: without it, another model wins."


def _caution(fits: Fits) -> str:
    known = evidence(fits)
    # A rival that missed its optimum puts the winner in doubt too.
    doubts = (doubtful(fits.table["flags"])[known.rows].any(1) & known.verdicts.any(1)).sum()
    whose = f" for {_groups(known, doubts)}" if len(known.groups) > 1 else ""
    return f"Caution: flags put the result in doubt{whose}; see below." if doubts else ""


def strategies(fits: Fits) -> str:
    """Models of one family compete with each other, so a strategy may be clearer than a model."""
    known = evidence(fits)
    tally = _tally(known.strategy)
    if not tally or not 1 < len(set(known.strategies)) < len(known.models):
        return ""
    if len(known.groups) == 1:
        grade = known.strategy_grade[0]
        against = f", with {grade} evidence against the other strategies" if grade in GRADES else ""
        return f"This points to the {tally[0][0]} strategy{against}."
    (first, most), *rest = tally
    counts = series([f"{first} for {_groups(known, most)}", *(f"{s} for {n:,}" for s, n in rest)])
    clarity = _clarity("The evidence against every other strategy", known.strategy_grade)
    differs = bool((known.strategy_grade != known.grade).any())
    return paragraph(
        f"By kind of model, the best strategy is {counts}.", clarity if differs else ""
    )


@once
def _other_winners(fits: Fits) -> dict[str, Array]:
    """The `wins` of each other usual criterion. Of a kind of held-out score, the first."""
    known = evidence(fits)
    if len(known.models) == 1:
        return {}
    kinds: dict[str, str] = {}
    names = comparison.criteria(fits.table)
    if known.criterion.endswith("log_likelihood"):  # then RMSD cannot judge these responses
        names = [name for name in names if not name.endswith("rmsd")]
    for name in names:
        if name.startswith(("cv_", "test_", "aic", "bic", "penalised_wssd")):
            kinds.setdefault(name.partition("_")[0], name)
    return {
        comparison.CRITERIA[name].title: fits.compare(name)["best"].to_numpy()[known.rows]
        for name in kinds.values()
        if name != known.criterion
    }


def agreement(fits: Fits) -> str:
    """Whether the other criteria pick the same models."""
    known, parts = evidence(fits), []
    for title, wins in _other_winners(fits).items():
        same = (wins & known.wins).any(1).sum()
        if len(known.groups) > 1:
            parts.append(f"{title} picks the same model for {_groups(known, same)}")
        else:
            instead = series(known.models[i] for i in np.flatnonzero(wins[0]))
            parts.append(f"{title} picks {'the same model' if same else instead + ' instead'}")
    return capital("; ".join(parts)) + "." if parts else ""


def _disagreement(fits: Fits) -> str:
    known = evidence(fits)
    others = [
        title
        for title, wins in _other_winners(fits).items()
        if 2 * (wins & known.wins).any(1).sum() < known.wins.any(1).sum()
    ]
    mostly = " mostly" if len(known.groups) > 1 else ""
    verb = "favours" if len(others) == 1 else "favour"
    return f"However, {series(others)}{mostly} {verb} another model." if others else ""


def goodness(fits: Fits) -> str:
    """The best of several models may still be a poor one."""
    known = evidence(fits)
    fitted = known.wins.any(1)
    if not fitted.any():
        return ""
    whose = f"Each {known.unit}'s own" if len(known.groups) > 1 else "The"
    subject = f"{whose} best model" if len(known.models) > 1 else "It"
    if fits.about.labels:
        return (
            f"{subject} predicts the response that was made on "
            f"{_typical(100 * hit_rates(fits), 0, '%', ' of trials')}; chance is "
            f"{1 / len(fits.about.labels):.0%}."
        )
    best = fits.table.iloc[known.rows[fitted, known.wins[fitted].argmax(1)]]
    sets = {"rmsd": "fitted trials", "test_rmsd": "held-out trials", "cv_rmsd": "held-out folds"}
    errors = [
        _typical(best[name].dropna().to_numpy(), None, "", f" on {trials}")
        for name, trials in sets.items()
        if name in best and best[name].notna().any()
    ]
    return f"{subject} misses the responses by an RMSD of {series(errors)}."


def _typical(values: Array, digits: int | None, unit: str, of: str) -> str:
    low, median, high = (number(v, digits) + unit for v in np.quantile(values, [0, 0.5, 1]))
    return median + of if low == high else f"{median}{of} (median; range {low} to {high})"


def change(fits: Fits) -> str:
    """The commonest strategy at the first and at the last level of --by."""
    known, parts = evidence(fits), []
    for level in known.level.categories[[0, -1]]:
        here = known.strategy[known.level == level]
        if tally := _tally(here):
            most = tally[0][1]
            commonest = [name for name, n in tally if n == most]
            names, each = series(commonest), " each" if len(commonest) > 1 else ""
            count = f" ({most:,} of {len(here):,}{each})" if len(here) > 1 else ""
            parts.append(f"{names} at {known.by} {level}{count}")
    return f"The commonest strategy is {', and '.join(parts)}." if parts else ""
