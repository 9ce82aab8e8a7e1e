"""Nosofsky and Stanton (2005): the models, fitted to the printed means."""

from typing import Any

import numpy as np
import pandas as pd

import cuefit
from cuefit import analysis, report
from cuefit.papers import datasets
from cuefit.papers.nosofsky_stanton import RT_SD, SUMMARY, TRIALS, TYPES, summaries
from cuefit.papers.reproduction import Check, Claim, Step
from cuefit.report import Plot, Section, Table

MODELS = ["exemplar-rw", "bound-distance", "prototype-rw"]
FOOTNOTE_1 = "exemplar-rw+retrieval+background"
"""The original model: a step lasts as long as its retrieval, and noise races too."""


def _fit(rows: pd.DataFrame, models: list[str], **options: Any) -> list[cuefit.Fits]:
    """One run per condition, because the conditions differ in what is remembered."""
    return [
        cuefit.fit(
            own,
            models,
            exemplars=datasets.nosofsky_stanton_design(str(condition)),
            feedback="category",
            by="experiment,condition",
            **SUMMARY,
            **options,
        )
        for condition, own in rows.groupby("condition")
    ]


def printed_predictions() -> Step:
    """If our models are the authors', each can match the 24 predictions that they print for it."""
    measures = {"P(A)": ("p_a", "p_A", 0.01), "RT": ("mean_rt_ms", "mean_rt", 1.0)}
    checks, largest = [], []
    for model in MODELS:
        rows = summaries(model)
        rows = rows.groupby("participant").filter(lambda own: own.notna().all(axis=None))
        # This n and SD give every proportion a standard error of .01, and every RT one of 1 ms.
        p = rows["p_a"].clip(0.0005, 0.9995)
        n = p * (1 - p) / 0.01**2
        fits = _fit(rows.assign(p_a=p, n=n, sd=np.sqrt(n)), [model])
        ours = pd.concat(each.predictions for each in fits)
        both = rows.merge(ours[["participant", "colour", "p_A", "mean_rt"]])
        summary: dict[str, Any] = {"model": model, "participants": rows["participant"].nunique()}
        for name, (printed, computed, unit) in measures.items():
            error = abs(both[printed] - both[computed])
            summary[f"largest error in {name}"] = error.max()
            for _, row in both.loc[
                error.groupby(both["participant"], sort=False).idxmax()
            ].iterrows():
                quantity = f"Appendices, {model}: {row.participant}, {name} of colour {row.colour}"
                note = "The worst of the twelve colours."
                checks.append(Check(quantity, row[printed], row[computed], unit, note))
        largest.append(summary)
    text = (
        "Each model is fitted to the authors' own predictions for each participant, where all 24 "
        "are legible in our copy. The colours' coordinates were recovered from these same "
        "predictions, up to origin, units and the naming of the axes. They are not Munsell values."
    )
    return Step([Section("The authors' predictions", [text, Table(pd.DataFrame(largest))])], checks)


def refits() -> Step:
    """Tables 3, 4, 7 and 8, and footnote 1, from new fits to the 26 participants."""
    fits = _fit(summaries(), ["exemplar-rw", "prototype-rw", FOOTNOTE_1, "bound-distance"])
    table = pd.concat((each.table for each in fits), ignore_index=True)
    theirs = datasets.nosofsky_stanton_wssd()[["participant", "model", "wssd"]]
    table = table.merge(theirs.rename(columns={"wssd": "published_wssd"}), how="left")
    means = table.groupby(["experiment", "model"], sort=False)[["wssd", "published_wssd"]].mean()
    assumption = (
        f"The RTs' standard errors are unpublished. We assume {TRIALS:,} trials at the design's "
        f"frequencies and an SD of {RT_SD} times the mean, so our weights are not the authors'."
    )
    checks = [
        Check(
            f"Tables 3 and 7: Experiment {experiment}, {model}, mean",
            printed,
            wssd,
            0.05,
            assumption,
        )
        for (experiment, model), wssd, printed in means.dropna()
        .round({"published_wssd": 1})
        .itertuples()
    ]
    wide = table.dropna(subset="published_wssd").pivot(
        index=["experiment", "participant"], columns="model"
    )
    ours, printed = wide["wssd"].astype(float), wide["published_wssd"].astype(float)
    for experiment, rival, count in (
        ("1", "prototype-rw", 14),
        ("2", "prototype-rw", 10),
        ("2", "bound-distance", 7),
    ):
        wins = (ours["exemplar-rw"] < ours[rival])[experiment].sum()
        quantity = f"Tables 3 and 7: Experiment {experiment}, exemplar-rw beats {rival}"
        checks.append(Check(quantity, count, wins, 0, assumption))
    same = (ours.idxmin(axis=1) == printed.idxmin(axis=1)).sum()
    checks.append(Check("Tables 3 and 7: the paper's best model", len(ours), same, 0, assumption))

    types = pd.concat(analysis.summarise(each, "type", ideal="ideal") for each in fits)
    blocks: list[str | Table | Plot] = [
        assumption,
        Table(
            means.reset_index().sort_values("experiment", kind="stable"),
            "Mean WSSD. The variant is the original model of footnote 1.",
            1,
        ),
        "Several fits end at a bound, as refits.csv flags. Where a walk's criteria reach their "
        "upper limit, the data ask for its continuous limit, a diffusion.",
    ]
    for measure, name, digits in ("ideal_accuracy", "Accuracy", 3), ("mean_rt", "Mean RT", 1):
        means = types.pivot_table(measure, ["experiment", "type"], "source")[["observed", *MODELS]]
        shown = means.reindex(TYPES, level="type").reset_index()
        blocks.append(
            Table(shown, f"{name} with our fits' predictions, as in Tables 4 and 8", digits)
        )
    feedback = {
        "prob minus det": ("type=prob", "type=det"),
        "edge minus det": ("type=edge", "type=det"),
    }
    slowing = pd.concat(analysis.contrast(each, feedback, measure="mean_rt") for each in fits)
    slowing = slowing.drop_duplicates(["participant", "source", "contrast"])
    for experiment, rows in slowing[slowing["source"] != FOOTNOTE_1].groupby("experiment"):
        caption = f"Experiment {experiment}: differences in RT (ms). Mean and SD."
        blocks.append(Plot(report.plot_contrasts(rows, models=MODELS), caption))
    parameters = pd.concat(each.parameters for each in fits)
    tables = {"refits": table, "refit_parameters": parameters}
    return Step(
        [Section("Refitting the 26 participants", blocks)],
        checks,
        tables,
        [_fit_claim(ours), _slowing_claim(slowing)],
    )


def _fit_claim(wssd: pd.DataFrame) -> Claim:
    """`wssd` has a row for each experiment and participant, and a column for each model."""
    means, wins = wssd.groupby("experiment").mean(), (wssd.idxmin(axis=1) == "exemplar-rw").sum()
    lowest = means.idxmin(axis=1)
    each = " and ".join(f"{model} in Experiment {number}" for number, model in lowest.items())
    return Claim(
        "The exemplar model fits the participants better than its two rivals.",
        f"In our refits, which have to assume the RTs' standard errors, the lowest mean WSSD is "
        f"that of {each}. The exemplar model is best for {wins} of the {len(wssd)} participants.",
        bool((lowest == "exemplar-rw").all()),
    )


def _slowing_claim(contrasts: pd.DataFrame) -> Claim:
    feedback = contrasts[contrasts["contrast"] == "prob minus det"]
    means = feedback.groupby("source")["difference"].mean()
    each = ", ".join(f"{model} {means[model]:+.1f}" for model in MODELS)
    return Claim(
        "The exemplar model accounts for that slowing better than its rivals.",
        f"Over all participants it is {means['observed']:+.1f} ms. Our refits predict: {each}.",
        bool((means[MODELS] - means["observed"]).abs().idxmin() == "exemplar-rw"),
    )


def one_dimension() -> Step:
    """Figures 2 and 3: with noise, exemplars mimic two cutoffs in Rouder and Ratcliff's design."""
    line = pd.DataFrame({"x": range(1, 9)})
    task: dict[str, Any] = {
        "features": "x",
        "feedback": "category",
        "exemplars": datasets.rouder_ratcliff_design(),
    }
    appendix_b = {"c": 4.459, "bias_A": 0.7, "gamma": 4.788, "sensory_sd": 1.5, "memory_sd": 0.413}
    noisy = cuefit.predict(line, "gcm-noise", fix=appendix_b, **task)
    plain = cuefit.predict(line, "gcm", fix={"c": 2, "bias_A": 0.5, "gamma": 1}, **task)
    cutoffs = cuefit.fit(
        noisy.assign(n=1000), "bound-interval", proportion="p_A", count="n", **task
    )
    found = {"gcm": plain, "gcm-noise": noisy, "bound-interval": cutoffs.predictions}
    curves = line.assign(**{name: table["p_A"] for name, table in found.items()})
    with report.canvas(size=(3.4, 3.0)) as ax:
        colours = report.colours([*MODELS, *found])  # the walks keep theirs
        lines = {name: ax.plot("x", name, "o-", data=curves, c=colours[name])[0] for name in found}
        ax.set(xlabel="Stimulus", ylabel="P(A)", ylim=(0, 1))
        report.legend(ax, lines, loc="upper center", bbox_to_anchor=(0.45, -0.2), ncols=2)
    caption = (
        "gcm-noise has Appendix B's parameters, and bound-interval is fitted to it. The parameters "
        "of gcm (c = 2, gamma = 1, no bias) are our choice. The paper gives its curves "
        "only as figures, so these are not among the checks."
    )
    text = (
        "Stimuli 1, 2, 7 and 8 are called A on 60% of trials, 3 and 4 always, and 5 and 6 never. "
        "Plain exemplars follow these shares; with sensory and memory noise they give the gradient "
        "that two cutoffs would."
    )
    section = Section("Rouder and Ratcliff's design", [text, Plot(ax, caption)])
    return Step([section], tables={"one_dimension": curves})
