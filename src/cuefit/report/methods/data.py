"""The data: what they were, and what became of every trial."""

from pathlib import Path

from cuefit import examples
from cuefit.data.study import Study, asking
from cuefit.fitting.fits import Fits
from cuefit.fitting.plan import Plan
from cuefit.report.evidence import evidence
from cuefit.report.methods import options, phrases
from cuefit.report.wording import counted, paragraph, series

FITTED, TESTED, CENSORED = "fitted", "only predicted", "fitted as censored at the deadline"
UNSCORED = "neither fitted nor predicted"
MOST_NAMED = 12
"""Of features or labels. An embedding has hundreds."""


def file_names(study: Study) -> str:
    """Without their folders, which a co-author does not need to know."""
    names = [Path(path).name for path in study.origin if isinstance(path, str)]
    return series(names) if len(names) <= 2 else counted(len(names), "file")


def is_example(study: Study) -> bool:
    return any(Path(path).parent == Path(examples.__file__).parent for path in study.sources)


def used(fits: Fits) -> dict[str, float]:
    """The trials that were not left out, by what they served for."""
    study = fits.plan.study
    counts = {
        FITTED: study.count[study.fitted].sum(),
        CENSORED: study.count[study.timed_out].sum() if fits.about.censored else 0,
        TESTED: study.count[study.tested].sum(),
        UNSCORED: study.count[~study.selected].sum(),
    }
    return {name: n for name, n in counts.items() if n}


def left_out(fits: Fits) -> dict[str, float]:
    totals = fits.left_out.groupby("reason", sort=False)["n"].sum()
    return {phrases.reason(str(why), fits.plan): n for why, n in totals.items()}


def data(fits: Fits) -> str:
    return paragraph(
        *described(fits.plan),
        *_counts(fits),
        _memory(fits),
        *fits.about.notes,
    )


def described(plan: Plan) -> list[str]:
    """What the data were, and the rules by which they were read and screened."""
    study = plan.study
    who = "simulated participant" if is_example(study) else "participant"
    people = counted(pooled(study) or study.groups["participant"].nunique(), who)
    # Counts that name no participant may well be those of a whole group.
    unnamed = (study.count > 1).any() and not study.reading.participant and len(study.origin) == 1
    features = counted(len(study.features), "feature")
    if len(study.features) <= MOST_NAMED:
        features += f" ({', '.join(study.features)})"
    return [
        f"The data were {_answers(plan)}{'' if unnamed else f', from {people}'}.",
        "" if study.distances else f"The stimuli had {features}.",  # the plan's notes tell of those
        *options.sentences(study.reading_as_given),
        *options.unworded(plan),
    ]


def pooled(study: Study) -> int:
    """How many participants --pool has made one, or 0 without it."""
    return 0 if study.member is None else len(set(study.member[study.fitted]))


def _answers(plan: Plan) -> str:
    study = plan.study
    if not study.labels:
        return "estimates"
    labels = series(study.labels)
    if len(study.labels) > MOST_NAMED:
        labels = counted(len(study.labels), "response")
    choices = f"choices {'between' if len(study.labels) == 2 else 'among'} {labels}"
    if plan.candidates[0].model.task == "speeded":
        return f"{choices}, and their response times (RTs) in {study.reading.rt_unit}"
    if not study.asks:
        return choices
    kinds = {"recognition": "old-new judgments", "typicality": "ratings of typicality"}
    counts = study.count * (study.fitted | study.tested)
    return series(
        f"{counts[asking(study.asked, each)].sum():,.0f} {kinds.get(each, choices)}"
        for each in study.asks
    )


def _counts(fits: Fits) -> list[str]:
    study, kept, excluded = fits.plan.study, used(fits), left_out(fits)
    reading, total = study.reading, sum(kept.values()) + sum(excluded.values())
    sentences = []
    if excluded:
        reasons = "; ".join(f"{why}: {n:,.0f}" for why, n in excluded.items())
        sentences.append(f"In all, {_trials_were(sum(excluded.values()))} left out ({reasons}).")
        unusable = study.selected & ~(study.fitted | study.tested | study.timed_out)
        if fits.about.memory and (taught := study.count[unusable & study.trains].sum()):
            sentences.append(f"Of these, {taught:,.0f} still served as the models' training.")
    fitted = kept.get(FITTED, 0)
    share = f"{fitted:,.0f} of the {total:,.0f} trials"
    if fitted == total:
        share = f"all {counted(total, 'trial')}"
    sentences.append(f"The models were fitted to {share}{_those(reading.fit_on)}.")
    scored = fits.table["n"].to_numpy()[evidence(fits).rows].max(1).sum()
    if round(fitted - scored) > 0:
        sentences.append(f"Of these, {fitted - scored:,.0f} could not be scored, as the flags say.")
    if late := kept.get(CENSORED):
        sentences.append(f"A further {_trials_were(late)} censored at the deadline.")
    if tested := kept.get(TESTED):
        sentences.append(f"Another {_trials_were(tested)} only predicted{_those(reading.test_on)}.")
    if unscored := kept.get(UNSCORED):
        taught = study.count[~study.selected & study.trains].sum() if fits.about.memory else 0
        which = "they" if taught == unscored else f"{taught:,.0f} of them"
        use = f"; {which} served as the models' training" if taught else ""
        sentences.append(f"The remaining {_trials_were(unscored)} {UNSCORED}{use}.")
    return sentences


def _memory(fits: Fits) -> str:
    held = phrases.memory(fits.about.memory, fits.plan)
    return f"The models' memory held {held}." if held else ""


def _trials_were(n: float) -> str:
    return f"{counted(n, 'trial')} {'was' if round(n) == 1 else 'were'}"


def _those(selectors: tuple[str, ...]) -> str:
    return f" (those with {phrases.selected(selectors)})" if selectors else ""
