"""von Helversen and Rieskamp (2009): the analyses of trials, on simulated participants."""

from typing import Any

import numpy as np
import pandas as pd

import cuefit
from cuefit import analysis, report
from cuefit.papers.datasets import helversen_rieskamp_items
from cuefit.papers.helversen_rieskamp import CONTRASTS, TASK, TOLD
from cuefit.papers.reproduction import Step
from cuefit.report import Plot, Section, Table

BLOCKS = {"large": (10, 3), "small": (10, 4), "three_predictive": (20, 4)}
"""Each design's training blocks, and how many of the last are fitted."""
GENERATORS: dict[str, dict[str, Any]] = {
    "mapping": {"fix": {"sigma": 3}, "directions": TOLD},
    "exemplar-simple": {"fix": {"sigma": 3, "s": 0.05}},
}
PEOPLE = 8
MODELS = ["mapping", "exemplar-simple", "exemplar", "regression", "unit-weight"]


def _session(design: str, rng: np.random.Generator) -> pd.DataFrame:
    """Training, then the new and the old items twice, each block in a random order."""
    items, (blocks, fitted) = helversen_rieskamp_items(design), BLOCKS[design]
    training = items[items["set"] == "training"].assign(item="old")
    new = items[items["set"] == "test"].assign(item="new")
    test = pd.concat([training[training["label"] != "A"], new]).assign(set="test")
    return pd.concat(
        each.sample(frac=1, random_state=rng).assign(block=i, late=blocks - fitted < i <= blocks)
        for i, each in enumerate([training] * blocks + [test] * 2, 1)
    )


def _trials() -> pd.DataFrame:
    rng = np.random.default_rng(2009)
    parts: list[pd.DataFrame] = []
    for design in BLOCKS:
        session = _session(design, rng)
        for model, options in GENERATORS.items():
            # By default they learn as they go, knowing only the feedback of earlier trials.
            trials = cuefit.simulate(
                session, model, participants=PEOPLE, seed=len(parts), **options, **TASK
            ).trials
            names = f"{design} {model} " + trials["participant"]
            parts.append(trials.assign(participant=names, generated_by=model))
    trials = pd.concat(parts)
    return trials.assign(response=trials["response"].round().clip(1, 100))


def studies() -> Step:
    """Accuracy and consistency, Tables 2, 4 and B1-B3, and Figures 2 and 4."""
    trials = _trials()
    reading = {**TASK, "response": "response", "participant": "participant"}
    no_intercept = {"unit-weight": {"fix": {"intercept": 0}}}
    # The paper fits the last training blocks with all of the training in memory.
    options = {**reading, "directions": TOLD, "per_model": no_intercept, "memory": "all"}
    fits = cuefit.fit(trials, MODELS, fit_on="late=True", test_on="set=test", **options)
    small = trials[trials["design"] == "small"]
    halves = cuefit.fit(small, MODELS, fit_on="set=test", cross_validate=True, **options)
    introduction = (
        "The paper's trials are unpublished, so nothing below is a result of the paper. In each "
        f"design, {PEOPLE} simulated participants follow the mapping model and {PEOPLE} the "
        "exemplar model (s = .05), with errors of SD 3. The paper does not name the large design's "
        "old test items: we use the eight that the small design shares. All five models are fitted "
        "to the last training blocks and predict the test; in the small design they are also "
        "cross-validated on ten random halves of the test items."
    )
    recovery = pd.concat(
        [
            analysis.best_counts(fits, "generated_by", criterion="new_rmsd").assign(
                test="new items"
            ),
            analysis.best_counts(halves, "generated_by").assign(test="cross-validation"),
        ]
    )
    counts = recovery.pivot(index=["test", "generated_by"], columns="model", values="n")
    groups = ["design", "generated_by"]
    scores = fits.table.merge(halves.table[["participant", "model", "cv_rmsd"]], how="left")
    scores = analysis.with_columns(scores, fits, groups)
    measures = ["rmsd", "old_rmsd", "new_rmsd", "test_rmsd", "cv_rmsd"]
    means = scores.groupby([*groups, "model"])[measures].mean().reset_index()
    tests = analysis.wilcoxon(scores, "new_rmsd", "model", MODELS[:2], by=groups)
    comparison: list[str | Table] = [
        introduction,
        Table(counts.fillna(0).reset_index(), "Simulated participants by their best model"),
        Table(means, "Mean RMSD of simulated participants, as in Tables 2, 4 and B1-B3", 2),
        Table(
            tests[[*groups, "n", "z", "rank_biserial", "p"]],
            "Wilcoxon tests of the RMSD on new items: mapping minus exemplar-simple",
        ),
        "The paper's Table B2 misprints the new objects for six predictive cues with unknown "
        "directions. Its Table 4 has the right values.",
    ]
    sections = [
        Section("Simulated participants: which model is best?", comparison),
        _qualitative(fits),
        _performance(cuefit.read(trials, **reading)),
    ]
    return Step(sections, tables={"simulated_recovery": recovery, "simulated_fits": scores})


def _qualitative(fits: cuefit.Fits) -> Section:
    contrasts = analysis.contrast(fits, CONTRASTS, where="item=new")
    contrasts = analysis.with_columns(contrasts, fits, "design,generated_by")
    shown = contrasts[contrasts["source"].isin(["observed", *GENERATORS])]
    plots = [
        Plot(
            report.plot_contrasts(rows, models=MODELS),
            f"Design {design}, simulated by {model}. Mean and SD.",
        )
        for (design, model), rows in shown.groupby(["design", "generated_by"], sort=False)
    ]
    return Section("Simulated participants: the qualitative test", plots)


def _performance(study: cuefit.Study) -> Section:
    curve = analysis.learning_curve(study, "block", where=["set=training", "design=small"])
    test = analysis.summarise(study, "design", where="set=test")
    accuracy = analysis.mann_whitney(test, "rmsd", "design", ["large", "small"])
    retest = analysis.wilcoxon(analysis.consistency(study, "item"), "r", "item", ["old", "new"])
    hidden = ["n_left_out", "p_holm"]
    return Section(
        "Simulated participants: accuracy and consistency",
        [
            Plot(report.plot_learning_curve(curve), "Training in the small design. Mean and SD."),
            Table(accuracy.drop(columns=hidden), "Mann-Whitney test of the RMSD in the test"),
            Table(retest.drop(columns=hidden), "Wilcoxon test of the test-retest correlation"),
        ],
    )
