"""Nosofsky and Stanton (2005): the tables and tests, from the participants' printed means."""

from typing import Any

import pandas as pd

import cuefit
from cuefit import analysis
from cuefit.papers import datasets
from cuefit.papers.reproduction import Check, Claim, Step
from cuefit.report import Section, Table

TRIALS = 3400
"""Four days of 850, after the day of practice."""
RT_SD = 0.25
"""As a share of the mean. The RTs' SDs are unpublished."""
SUMMARY: dict[str, Any] = {
    "participant": "participant",
    "stimulus": "colour",
    "features": "x,y",
    "proportion": "p_a",
    "count": "n",
    "rt": "mean_rt_ms",
    "rt_sd": "sd",
}
MEASURES = {"ideal_accuracy": "accuracy", "mean_rt": "RT"}
ALPHA = 0.05
TYPES = ["prob", "det", "edge", "far"]

# Each type's mean in condition 4/8, in condition 5/9, and on average.
# fmt: off
MEANS = {
    ("Table 1", 1, "ideal_accuracy"): [
        (.850, .859, .855), (.907, .876, .892), (.854, .854, .854), (.983, .969, .976)],
    ("Table 2", 1, "mean_rt"): [
        (616.6, 619.5, 618.1), (582.8, 622.4, 602.6), (620.8, 642.4, 631.6), (525.5, 538.1, 531.8)],
    ("Table 5", 2, "ideal_accuracy"): [
        (.852, .929, .891), (.961, .935, .948), (.935, .949, .942), (.995, .995, .995)],
    ("Table 6", 2, "mean_rt"): [
        (801.9, 797.6, 799.7), (659.4, 803.0, 731.2), (716.3, 780.5, 748.4), (583.6, 665.7, 624.6)],
}
# fmt: on
FEEDBACK_F = {
    (1, "ideal_accuracy"): {"condition": 0.17, "feedback": 4.95, "interaction": 1.46},
    (1, "mean_rt"): {"condition": 0.11, "feedback": 1.75, "interaction": 2.46},
    (2, "ideal_accuracy"): {"condition": 1.14, "feedback": 19.10, "interaction": 15.30},
    (2, "mean_rt"): {"condition": 0.60, "feedback": 7.49, "interaction": 8.71},
}
PAIRED_T = {
    (1, "ideal_accuracy"): {("far", "det"): 7.06, ("edge", "det"): -3.36},
    (1, "mean_rt"): {("det", "far"): 6.60, ("edge", "det"): 1.88},
    (2, "ideal_accuracy"): {("far", "det"): 6.27, ("det", "edge"): 0.68},
    (2, "mean_rt"): {("det", "far"): 8.72, ("edge", "det"): 0.83},
}
MODEL_F = {
    (1, "bound-distance"): {"model": 2.27, "interaction": 2.18},
    (1, "prototype-rw"): {"model": 17.04},
    (2, "bound-distance"): {"model": 8.25, "interaction": 14.12},
    (2, "prototype-rw"): {"model": 70.17},
}


def summaries(source: str = "observed") -> pd.DataFrame:
    """Rows of the appendices, with each colour's place and its assumed `n` and RT `sd`."""
    designs = pd.concat(
        datasets.nosofsky_stanton_design(each).assign(condition=each)
        for each in datasets.CONDITIONS
    )
    colours = designs.groupby(["condition", "colour", "x", "y", "type", "ideal"])["strength"].sum()
    results = datasets.nosofsky_stanton_results()
    rows = results[results["source"] == source].merge(colours.reset_index())
    n = rows["strength"] * TRIALS / datasets.CYCLE
    return rows.assign(n=n, sd=rows["mean_rt_ms"] * RT_SD)


def _statistic(quantity: str, printed: float, computed: float, note: str = "") -> Check:
    """The appendices are rounded, so a statistic may be off by 1%, or by one in its last digit."""
    return Check(quantity, printed, computed, round(max(abs(printed) / 100, 0.01), 4), note)


def _f(table: pd.DataFrame, value: str, within: str, levels: list[str]) -> pd.Series:
    anova = analysis.mixed_anova(table, value, within, "condition", levels)
    return anova["f"].set_axis(["condition", within, "interaction"])


def behaviour() -> Step:
    """Tables 1, 2, 5 and 6, and the tests of accuracy and RT."""
    study = cuefit.read(summaries(), **SUMMARY)
    types = analysis.summarise(study, "experiment,condition,type", ideal="ideal")
    checks, tables = [], []
    for (table, experiment, measure), printed in MEANS.items():
        own, name = types[types["experiment"] == experiment], MEASURES[measure]
        means = own.pivot_table(measure, "type", "condition").loc[TYPES]
        means["average"] = means.mean(axis=1)
        tolerance, digits = (0.2, 1) if name == "RT" else (0.001, 3)
        tables.append(
            Table(means.reset_index(), f"{table}: Experiment {experiment}, {name}", digits)
        )
        checks += [
            Check(f"{table}: {kind}, {column}", value, means.loc[kind, column], tolerance)
            for kind, row in zip(TYPES, printed, strict=True)
            for column, value in zip(means.columns, row, strict=True)
        ]
        checks += _tests(own, experiment, measure)
    text = (
        "Accuracy is by the ideal observer's answer. Prob and det are the central pairs with "
        "probabilistic and deterministic feedback. The means are recomputed from the appendices."
    )
    claims = [_feedback_claim(types, measure) for measure in MEASURES]
    section = Section("Accuracy and RT", [text, *tables])
    return Step([section], checks + _instructions(study), claims=claims)


def _feedback_claim(types: pd.DataFrame, measure: str) -> Claim:
    """It holds if both experiments have the paper's direction, and one at least is significant."""
    slower, found, effects, significant = measure == "mean_rt", [], [], []
    for experiment, own in types.groupby("experiment"):
        means = own.pivot_table(measure, "type", "condition").mean(axis=1)
        effect = means["prob"] - means["det"]
        anova = analysis.mixed_anova(own, measure, "type", "condition", ["prob", "det"])
        _, p, _ = anova["p"]  # of the condition, the feedback and their interaction
        size = f"{effect:+.1f} ms" if slower else f"{effect:+.3f}"
        doubt = "" if p < ALPHA else ", not significant"
        found.append(f"{size} in Experiment {experiment} (p = {p:.2g}{doubt})")
        effects.append(effect if slower else -effect)
        significant.append(p < ALPHA)
    how = "more slowly" if slower else "less accurately"
    return Claim(
        f"Stimuli with probabilistic feedback are classified {how}.",
        f"Their {MEASURES[measure]} differs by {' and '.join(found)}.",
        bool(min(effects) > 0 and any(significant)),
    )


def _tests(types: pd.DataFrame, experiment: int, measure: str) -> list[Check]:
    place, name = f"Experiment {experiment}", MEASURES[measure]
    f = _f(types.rename(columns={"type": "feedback"}), measure, "feedback", ["prob", "det"])
    checks = [
        _statistic(f"{place}, F tests: {name}, {effect}", printed, f[effect])
        for effect, printed in FEEDBACK_F[experiment, measure].items()
    ]
    note = (
        "Experiment 2's printed t values are ours times about the square root of 10/9, as if the "
        "SD of the ten differences had been computed with n in place of n - 1."
    )
    for pair, printed in PAIRED_T[experiment, measure].items():
        t = analysis.t_test(types, measure, "type", pair)["t"].item()
        quantity = f"{place}, t tests: {name}, {' minus '.join(pair)}"
        checks.append(_statistic(quantity, printed, t, note if experiment == 2 else ""))
    return checks


def _instructions(study: cuefit.Study) -> list[Check]:
    """Experiment 2 against Experiment 1, every colour counting alike."""
    colours = analysis.summarise(study, "experiment,colour", ideal="ideal")
    people = colours.groupby(["participant", "experiment"])[list(MEASURES)].mean().reset_index()
    note = (
        "Ours is Student's t, which has the printed 24 degrees of freedom. Welch's gives the "
        "printed value for RT. We cannot account for that of accuracy. The conclusions stand."
    )
    checks = []
    for measure, printed in {"ideal_accuracy": 3.02, "mean_rt": 2.36}.items():
        test = analysis.t_test(
            people, measure, "experiment", [2, 1], paired=False, equal_variance=True
        )
        quantity = f"Experiment 2, t tests: {MEASURES[measure]}, against Experiment 1"
        checks.append(_statistic(quantity, printed, test["t"].item(), note))
    return checks


def model_effects() -> Step:
    """The ANOVAs of the authors' own fits, in Tables 3 and 7."""
    wssd, checks = datasets.nosofsky_stanton_wssd(), []
    for (experiment, rival), effects in MODEL_F.items():
        f = _f(wssd[wssd["experiment"] == experiment], "wssd", "model", ["exemplar-rw", rival])
        name = f"Experiment {experiment}, F tests: exemplar-rw against {rival}"
        checks += [_statistic(f"{name}, {each}", value, f[each]) for each, value in effects.items()]
    return Step([], checks)
