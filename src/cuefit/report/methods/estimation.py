"""How the models were fitted and compared."""

from collections import defaultdict
from importlib.metadata import version

import numpy as np

from cuefit.fitting.fits import Fits
from cuefit.fitting.plan import Plan
from cuefit.report.estimates import AT_BOUND, marks
from cuefit.report.evidence import MODERATE, STRONG, evidence
from cuefit.report.labels import distinct_numbers
from cuefit.report.methods.data import pooled
from cuefit.report.methods.specification import layouts
from cuefit.report.wording import counted, paragraph, series

MOST_LIMITS = 8
"""The methods name this many parameters at most whose best fits lie on a limit."""


def estimation(fits: Fits) -> str:
    models = counted(len(fits.models), "model")
    keys = fits.about.keys[1:] if pooled(fits.plan.study) else fits.about.keys
    each = series(f"each {key}" for key in keys)
    apart = f"separately for {each}" if keys else "for all participants together"
    if keys and len(fits.plan.study.groups) == 1:
        apart = "to these trials" if fits.table["n_parameters"].any() else "on these trials"
    software = f"with cuefit {version('cuefit')}"
    if not fits.table["n_parameters"].any():
        return paragraph(
            f"No parameter was estimated. The predictions of {models} (see the table) were scored "
            f"{apart} {software}, by {objective(fits.plan)}.",
            *responses(fits.plan),
        )
    sense = "maximising" if fits.table["log_likelihood"].notna().any() else "minimising"
    return paragraph(
        f"We fitted {models} (see the table) {apart} {software}, by {sense} "
        f"{objective(fits.plan)}.",
        *responses(fits.plan),
        _search(fits.plan),
        _limits(fits),
        _uncertainty(fits),
    )


def responses(plan: Plan) -> list[str]:
    """What the models share besides their objective: the response scale, and lapses."""
    rates: dict[str, list[str]] = defaultdict(list)
    for candidate in plan.candidates:
        slots = [slot for each in layouts(plan, candidate) for slot in each.slots]
        own = [slot for slot in slots if slot.member == "lapse"]
        if own and "lapse" in candidate.response.parameters:
            fixed = {slot.fixed for slot in own}
            rate = "constrained as in the table"
            if all(slot.free for slot in own):
                rate = "estimated"
            elif len(fixed) == 1 and None not in fixed:
                rate = f"fixed at {own[0].fixed:g}"
            rates[rate].append(candidate.name)
    lapses = [
        f"In {_some(plan, names)}, a share of the responses were random guesses, and this lapse "
        f"rate was {rate}."
        for rate, names in rates.items()
    ]
    return [_scale(plan), *lapses]


def _some(plan: Plan, names: list[str]) -> str:
    others = [each.name for each in plan.candidates if each.name not in names]
    if len(names) <= len(others) + 1:
        return series(names)
    return f"every model but {series(others)}" if others else "every model"


def _limits(fits: Fits) -> str:
    """Where a best fit lies on a limit, the limit is part of the result."""
    known, table = evidence(fits), fits.parameters
    table = table[known.verdicts[known.located(table)] & (marks(fits) == AT_BOUND)]
    groups = table.groupby(["model", "parameter"], sort=False)["value"]
    parts = []
    for (model, name), values in sorted(groups, key=lambda each: -len(each[1])):
        if values.nunique() <= 2:
            at = series(distinct_numbers(sorted(set(values))), "or")
        else:
            at = " to ".join(dict.fromkeys(f"{end:.3g}" for end in (values.min(), values.max())))
        often = f" in {counted(len(values), 'fit')}" if len(known.groups) > 1 else ""
        parts.append(f"{name} of {model} (at {at}){often}")
    if len(parts) > MOST_LIMITS:
        parts[MOST_LIMITS - 1 :] = [f"{len(parts) - MOST_LIMITS + 1} other parameters"]
    ranges = "The table gives the parameters' ranges."
    if not parts:
        return ranges
    whose = "Among the best models' estimates, these" if len(fits.models) > 1 else "These estimates"
    return f"{ranges} {whose} lay at a limit of their range or of the search: {series(parts)}."


def _scale(plan: Plan) -> str:
    given = (plan.settings.for_model(each.model.parts).scale for each in plan.candidates)
    scales = dict.fromkeys(filter(None, given))
    ends = series((f"from {low:g} to {high:g}" for low, high in scales), "or")
    return f"The response scale ran {ends}." if scales else ""


def _search(plan: Plan) -> str:
    settings, kinds = plan.settings, {candidate.model.search for candidate in plan.candidates}
    slots = [slot for c in plan.candidates for each in layouts(plan, c) for slot in each.slots]
    constrained = any(not s.free or s.bounded or s.name != s.member for s in slots)
    if kinds == {"exact"} and not constrained:
        return "Each optimum has a formula, so no search was needed."
    starts = f" that included {counted(settings.starts, 'random start')}" if settings.starts else ""
    return (
        f"Optima without a formula were found by a numerical search{starts} (seed {settings.seed})."
    )


def _uncertainty(fits: Fits) -> str:
    if fits.parameters[["se", "low", "high"]].isna().to_numpy().all():
        return ""
    refits, kinds = fits.plan.settings.bootstrap, [c.response for c in fits.plan.candidates]
    if refits:
        data = kinds[0].resampling
        return f"Standard errors and 95% intervals come from {refits:,} refits to {data}."
    corrections = {response.correction for response in kinds}
    how = corrections.pop() if len(corrections) == 1 else ""
    return (
        "Standard errors and 95% Wald intervals come from the curvature at the optimum, on a log "
        f"or logit scale where a parameter's range calls for one{how}. Where a parameter was "
        "poorly determined, they follow its profile likelihood."
    )


def objective(plan: Plan) -> str:
    """Models may differ in their kind of response."""
    kinds: dict[str, list[str]] = {}
    for candidate in plan.candidates:
        kinds.setdefault(candidate.response.description, []).append(candidate.name)
    if len(kinds) == 1:
        return next(iter(kinds))
    return "; and ".join(f"{what}, for {series(names)}" for what, names in kinds.items())


def comparison(fits: Fits) -> str:
    known, table = evidence(fits), fits.table
    held_out = _cross_validation(fits) if fits.plan.settings.cross_validate else ""
    if "test_n" in table:
        held_out = paragraph(
            held_out,
            "The held-out trials were predicted with the estimates from the fitted ones (the "
            "generalization criterion; Busemeyer & Wang, 2000).",
        )
    if len(fits.models) == 1 or not known.wins.any():
        return held_out
    weights = (
        "Model weights follow Wagenmakers & Farrell (2004), from AIC (Akaike, 1974) and from BIC "
        "(Schwarz, 1978) with the number of fitted trials as the sample size."
        if "bic" in known.weights
        else "WSSD is the deviance of normally distributed summaries, so adding 2 per parameter "
        "gives its AIC (Akaike, 1974), and so model weights (Wagenmakers & Farrell, 2004)."
    )
    lead = "its lead over the runner-up"
    if known.criterion.endswith("log_likelihood"):
        lead = f"twice {lead}"
    elif known.criterion.endswith("rmsd"):
        lead += ", as 2n times the log of the ratio of their RMSDs over n trials,"
    borrowed = "" if known.criterion == "bic" else ", used here as a rule of thumb"
    return paragraph(
        held_out,
        f"The best model was chosen by {known.title}; models with equal scores count as tied.",
        f"We call the evidence for it weak if {lead} is below {MODERATE}, moderate up to {STRONG} "
        f"and strong beyond, after the cutoffs for BIC of Raftery (1995){borrowed}.",
        "It also counts as weak, whatever the lead, if another model won once one outlying trial "
        "was left out."
        if known.on_one_trial.any()
        else "",
        weights,
    )


def _cross_validation(fits: Fits) -> str:
    settings, folds = fits.plan.settings, fits.folds
    if folds.empty:
        return "Cross-validation was asked for, but there were too few stimuli to split."
    if settings.folds == "items":
        split = "each stimulus was left out in turn"
    else:
        units = "trials" if settings.split_by == "trial" else "stimuli"
        parts = "halves" if settings.folds == "halves" else f"{np.max(folds['fold'])} folds"
        split = (
            f"the {units} were split at random into {parts} "
            f"({counted(folds['repeat'].max(), 'split')}, seed {settings.seed})"
        )
    return (
        f"For cross-validation, {split}, and each part was predicted with the estimates from "
        "the rest."
    )
