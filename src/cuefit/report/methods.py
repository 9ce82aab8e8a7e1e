"""What was run, in words that can go into a paper. All of it is read from the plan."""

from importlib.metadata import version
from pathlib import Path

import numpy as np

from cuefit import examples
from cuefit.data.study import Study
from cuefit.fitting.fits import Fits
from cuefit.fitting.plan import Plan
from cuefit.report.evidence import MODERATE, STRONG, evidence
from cuefit.report.wording import counted, paragraph, series


def methods(fits: Fits) -> list[str]:
    """Paragraphs on the data, the estimation and the comparison."""
    return list(filter(None, [_data(fits), _estimation(fits), _comparison(fits)]))


def file_names(study: Study) -> str:
    """Without their folders, which a co-author does not need to know."""
    names = [Path(path).name for path in study.origin if isinstance(path, str)]
    return series(names) if len(names) <= 2 else counted(len(names), "file")


def is_example(study: Study) -> bool:
    return any(Path(path).parent == Path(examples.__file__).parent for path in study.sources)


def _data(fits: Fits) -> str:
    study = fits.plan.study
    reading, people = study.reading, study.groups["participant"].nunique()
    who, answers = "simulated participant" if is_example(study) else "participant", "estimates"
    if study.labels:
        answers = f"choices {'between' if len(study.labels) == 2 else 'among'} "
        answers += series(study.labels)
    if fits.about.task == "speeded":
        answers += ", and their response times"
    features = f"{counted(len(study.features), 'feature')} ({', '.join(study.features)})"
    tested = study.count[study.tested].sum()
    excluded = fits.left_out.groupby("reason", sort=False)["n"].sum()
    reasons = "; ".join(f"{why}: {n:,.0f}" for why, n in excluded.items())
    rules = [f"faster than {reading.min_rt:g} {reading.rt_unit}"] if reading.min_rt else []
    if reading.trim_sd:
        within = f" at that {series(reading.trim_by)}" if reading.trim_by else ""
        rules.append(f"more than {reading.trim_sd:g} SD from the participant's mean{within}")
    sentences = [
        f"The data were {answers}, from {counted(people, who)}.",
        _scale(fits.plan),
        f"The stimuli had {features}.",
    ]
    if reading.where:
        sentences.append(f"Only rows with {series(reading.where)} were used.")
    if reading.block_size:
        sentences.append(f"Each participant's trials were cut into blocks of {reading.block_size}.")
    if rules:
        sentences.append(f"Responses {series(rules, 'or')} were excluded.")
    if reasons:
        sentences.append(f"In all, {_trials_were(excluded.sum())} left out ({reasons}).")
    fitted = study.count[study.fitted].sum()
    sentences.append(
        f"The models were fitted to {counted(fitted, 'trial')}{_those(reading.fit_on)}."
    )
    if fits.about.censored and reading.deadline:
        late, deadline = (
            study.count[study.timed_out].sum(),
            f"{reading.deadline:g} {reading.rt_unit}",
        )
        sentences.append(f"A further {_trials_were(late)} censored at the deadline of {deadline}.")
    if tested:
        sentences.append(f"Another {_trials_were(tested)} only predicted{_those(reading.test_on)}.")
    if fits.about.memory:
        sentences.append(f"The models' memory held {fits.about.memory}.")
    return paragraph(*sentences, *fits.about.notes)


def _trials_were(n: float) -> str:
    return f"{counted(n, 'trial')} {'was' if round(n) == 1 else 'were'}"


def _those(selectors: tuple[str, ...]) -> str:
    return f" (those with {series(selectors)})" if selectors else ""


def _estimation(fits: Fits) -> str:
    models = counted(len(fits.models), "model")
    each = series(f"each {key}" for key in fits.about.keys)
    software = f"with cuefit {version('cuefit')}"
    if not fits.table["n_parameters"].any():
        return (
            f"No parameter was estimated. The predictions of {models} (see the table) were scored "
            f"for {each} {software}, by {_objective(fits)}."
        )
    sense = "maximising" if fits.table["log_likelihood"].notna().any() else "minimising"
    return paragraph(
        f"We fitted {models} (see the table) separately for {each} {software}, by {sense} "
        f"{_objective(fits)}.",
        _search(fits.plan),
        _uncertainty(fits),
    )


def _scale(plan: Plan) -> str:
    given = (plan.settings.for_model(each.model.parts).scale for each in plan.candidates)
    scales = dict.fromkeys(filter(None, given))
    ends = series((f"from {low:g} to {high:g}" for low, high in scales), "or")
    return f"The response scale ran {ends}." if scales else ""


def _search(plan: Plan) -> str:
    settings, kinds = plan.settings, {candidate.model.search for candidate in plan.candidates}
    own = [candidate.settings for candidate in plan.candidates]
    constrained = any(each.fix or each.bounds or each.tie or each.vary for each in own)
    if kinds == {"exact"} and not constrained:
        return "Each optimum has a formula, so no search was needed."
    starts = f"several starts (seed {settings.seed}) if the model can have local optima"
    if settings.starts:
        starts = f"{counted(settings.starts, 'random start')} (seed {settings.seed})"
        starts += " and from starts based on the data"
    return f"Optima without a formula were found by damped Gauss-Newton descent, from {starts}."


def _uncertainty(fits: Fits) -> str:
    if fits.parameters[["se", "low", "high"]].isna().to_numpy().all():
        return ""
    refits, responses = fits.plan.settings.bootstrap, [c.response for c in fits.plan.candidates]
    if refits:
        data = responses[0].resampling
        return f"Standard errors and 95% intervals come from {refits:,} refits to {data}."
    corrections = {response.correction for response in responses}
    how = corrections.pop() if len(corrections) == 1 else ""
    return (
        "Standard errors and 95% Wald intervals come from the curvature at the optimum, on a log "
        f"or logit scale where a parameter's range calls for one{how}. Where a parameter was "
        "poorly determined, they follow its profile likelihood."
    )


def _objective(fits: Fits) -> str:
    """Models may differ in their kind of response."""
    kinds: dict[str, list[str]] = {}
    for candidate in fits.plan.candidates:
        kinds.setdefault(candidate.response.description, []).append(candidate.name)
    if len(kinds) == 1:
        return next(iter(kinds))
    return "; and ".join(f"{what}, for {series(names)}" for what, names in kinds.items())


def _comparison(fits: Fits) -> str:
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
