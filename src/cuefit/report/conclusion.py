"""The result in plain words, and how far it can be trusted."""

from collections import Counter

import numpy as np

from cuefit.fitting import comparison
from cuefit.fitting.fits import Fits
from cuefit.models.parameters import Array
from cuefit.report.evidence import GRADES, NO_VERDICT, TIE, Evidence, evidence, once
from cuefit.report.flags import doubtful
from cuefit.report.labels import number
from cuefit.report.measures import Measure, cells, hit_rates, means, measures
from cuefit.report.methods.data import pooled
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
        finding = _one(known, whom(fits, 0)) if len(known.groups) == 1 else _several(fits)
    missing = f"No model could be fitted for {_groups(known, failed)}." if failed else ""
    if len(known.models) > 1 and known.undecided.any():
        missing = paragraph(
            missing,
            f"No strategy is named for {_groups(known, known.undecided.sum())}: there were too "
            "few trials, or every response was the same.",
        )
    doubts = _pooling(fits), missing, _lone_trials(fits), _caution(fits)
    return paragraph(finding, _disagreement(fits), *doubts)


def whom(fits: Fits, group: int) -> str:
    """The participant of a fit, in words."""
    if pooled(fits.plan.study):
        return "the pooled group"
    return f"participant {evidence(fits).groups['participant'].iloc[group]}"


def _pooling(fits: Fits) -> str:
    people = pooled(fits.plan.study)
    if people < 2:
        return ""
    return (
        f"The {people:,} participants were pooled as if they did not differ, so this need not hold "
        "for any one of them."
    )


def _groups(known: Evidence, n: int) -> str:
    if n == len(known.groups):
        return f"every {known.unit}"
    return f"{n:,} of {counted(len(known.groups), known.unit)}"


def _one(known: Evidence, who: str) -> str:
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
    link = ", although" if known.on_one_trial[0] else ":"
    return (
        f"{finding} The evidence is {known.grade[0]}{link} it leads {known.models[second]} by "
        f"{number(known.delta[0, second])}{share}."
    )


def verdict(known: Evidence, group: int) -> str:
    """One fit's result, for its participant's section."""
    winners = [known.models[i] for i in np.flatnonzero(known.wins[group])]
    if not winners:
        return "No model could be fitted."
    if len(known.models) == 1:
        return ""
    if known.undecided[group]:
        return "No model is named: there were too few trials, or every response was the same."
    if len(winners) > 1:
        return f"By {known.title}, {series(winners)} tie."
    behind = np.where(known.wins[group] | np.isnan(known.delta[group]), np.inf, known.delta[group])
    if not np.isfinite(behind.min()):
        return f"Only {winners[0]} has a finite score."
    but = ", but only because of one trial" if known.on_one_trial[group] else ""
    return (
        f"By {known.title}, {winners[0]} is best, with {known.grade[group]} evidence: it leads "
        f"{known.models[behind.argmin()]} by {number(behind.min())}{but}."
    )


def _percent(share: float) -> str:
    return "over 99%" if share > 0.99 else f"{share:.0%}"


def _tally(winners: Array) -> list[tuple[str, int]]:
    return Counter(name for name in winners if name not in (TIE, NO_VERDICT)).most_common()


def _several(fits: Fits) -> str:
    known = evidence(fits)
    tally, total = _tally(known.winner), len(known.groups)
    per = known.by if pooled(fits.plan.study) else f"participant and {known.by}"
    each = f", one per {per}" if known.unit == "fit" else ""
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
    known = evidence(fits)
    resting = known.on_one_trial.sum()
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
            parts.append(f"{title} agrees on the best model for {_groups(known, same)}")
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
        told = [_foretold(fits, what) for name, what in measures(fits).items() if name != "rt"]
        subjects = [subject, *["It"] * len(told)]
        return " ".join(map("{} {}.".format, subjects, filter(None, told)))
    best = fits.table.iloc[known.rows[fitted, known.wins[fitted].argmax(1)]]
    sets = {"rmsd": "fitted trials", "test_rmsd": "held-out trials", "cv_rmsd": "held-out folds"}
    errors = [
        _typical(best[name].dropna().to_numpy(), None, "", f" on {trials}")
        for name, trials in sets.items()
        if name in best and best[name].notna().any()
    ]
    return f"{subject} misses the responses by an RMSD of {series(errors)}."


def _foretold(fits: Fits, what: Measure) -> str:
    """How well the best models predict choices or, under --ask, ratings."""
    best = cells(fits, what=what)
    if not len(best.rows):
        return ""
    if what.is_choice:
        trials = paragraph(" of", what.question, "trials")
        hits = _typical(100 * hit_rates(fits, what), 0, "%", trials)
        chance = f"chance is {1 / len(what.labels):.0%}"
        return f"predicts the response that was made on {hits}; {chance}"
    squares = (best.values(what.observed) - best.values(what.predicted))[:, 0] ** 2
    errors = _typical(np.sqrt(means(best.group, best.n, squares)[1]), None, "", "")
    return f"misses the stimuli's mean {what.title} by an RMSD of {errors}"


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
            are, each = ("strategies are", " each") if len(commonest) > 1 else ("strategy is", "")
            count = f" ({most:,} of {len(here):,}{each})" if len(here) > 1 else ""
            parts.append(f"At {known.by} {level}, the commonest {are} {series(commonest)}{count}.")
    return paragraph(*parts)
