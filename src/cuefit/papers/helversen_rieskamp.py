"""von Helversen and Rieskamp (2009): what follows from the printed designs."""

from typing import Any

import numpy as np
import pandas as pd

import cuefit
from cuefit import analysis, report
from cuefit.papers.datasets import helversen_rieskamp_items
from cuefit.papers.reproduction import Check, Claim, Step
from cuefit.report import Plot, Section, Table

CUES = [f"cue{i}" for i in range(1, 7)]
TABLES = {"large": "Table 1", "small": "Table A2", "three_predictive": "Table A3"}
TASK: dict[str, Any] = {"features": CUES, "feedback": "criterion", "train": "set=training"}
TOLD = "+,+,+,+,+,+"
"""The cues' directions, which the participants of Study 1 were given."""
CONTRASTS = {
    "4 vs 2": ("label=Test 4", "label=Test 2"),
    "opposite": ("member=second", "member=first"),
}


def _profiles(items: pd.DataFrame) -> pd.Series:
    return items[CUES].astype(str).agg("".join, axis=1)


def _equation_3(items: pd.DataFrame) -> pd.Series:
    return 0.68 * np.exp(items[CUES] @ [22, 20, 17, 15, 14, 12] / 20)


def predictions() -> Step:
    """Tables 1, A2 and A3. The printed exemplar model answers with its nearest neighbours."""
    models = {"mapping": ("mapping", {}), "exemplar": ("exemplar-simple", {"s": 0})}
    why = "The nearest training objects have criteria 7, 9 and 10. Their mean is printed as 8."
    checks = []
    for design, table in TABLES.items():
        items = helversen_rieskamp_items(design)
        for name, (model, fix) in models.items():
            found = cuefit.predict(items, model, fix=fix, **TASK)
            rows = zip(_profiles(items), items[f"printed_{name}"], found["estimate"], strict=True)
            for profile, printed, estimate in rows:
                note = why if (design, name, profile) == ("large", "exemplar", "001010") else ""
                if not np.isnan(printed):
                    checks.append(
                        Check(f"{table}: {name}, {profile}", printed, estimate, 0.5, note)
                    )
    return Step([], checks)


def qualitative_test() -> Step:
    """Figure 1, and the contrasts that the text gives for the small training set."""
    values, plots, found = [0.001, 0.1, 0.2, 0.5, 0.7, 0.9], [], {}
    for design in ("small", "large"):
        items = helversen_rieskamp_items(design)
        exemplar = analysis.sweep(items, "exemplar-simple", "s", values, CONTRASTS, **TASK)
        answers = cuefit.predict(items, "mapping", **TASK)
        mapping = analysis.contrast(cuefit.read(answers, response="estimate", **TASK), CONTRASTS)
        mapping["source"] = "mapping"
        ax = report.plot_sweep(exemplar, rival=mapping)
        plots.append(Plot(ax, f"As in the paper's Figure 1: the {design} training set."))
        found[design] = pd.concat([mapping, exemplar[exemplar["value"] == values[0]]])
    small = found["small"].set_index(["source", "contrast"])["difference"]
    printed = {
        ("mapping", "4 vs 2"): (22, 0.5),
        ("mapping", "opposite"): (0, 0.5),
        ("exemplar-simple", "4 vs 2"): (1.2, 0.05),
        ("exemplar-simple", "opposite"): (18.4, 0.05),
    }
    checks = [
        Check(f"Study 1, qualitative test: {', '.join(key)}", value, small[key], tolerance)
        for key, (value, tolerance) in printed.items()
    ]
    text = (
        "The mapping model separates items with four positive cues from those with two, and treats "
        "opposite profiles of three alike. With a small s, the exemplar model does the reverse. "
        "The printed contrasts are checked at s = .001; a pair's is its second row minus its first."
    )
    rule, exemplars = small["mapping"], small["exemplar-simple"]
    claim = Claim(
        "The two models predict opposite patterns on the test items.",
        f"Four positive cues against two, and opposite profiles, differ by {rule['4 vs 2']:.1f} "
        f"and {rule['opposite']:.1f} under the mapping model, and by "
        f"{exemplars['4 vs 2']:.1f} and {exemplars['opposite']:.1f} under the exemplar model.",
        bool(rule["4 vs 2"] > rule["opposite"] and exemplars["4 vs 2"] < exemplars["opposite"]),
    )
    return Step([Section("The qualitative test", [text, *plots])], checks, claims=[claim])


def environment() -> Step:
    """The criteria from Equation 3, and Table 3's correlations of the cues with them."""
    every = helversen_rieskamp_items().drop_duplicates([*CUES, "criterion"])
    note = "The constant is printed to two digits, and the criteria as whole points."
    rows = zip(_profiles(every), every["criterion"], _equation_3(every), strict=True)
    checks = [
        Check(f"Equation 3: {name}", printed, value, 1, note) for name, printed, value in rows
    ]
    table_3 = {
        "small": [0.37, 0.60, 0.63, 0.60, 0.47, 0.43],
        "three_predictive": [0.79, 0.15, 0.17, 0.58, 0.56, 0.11],
    }
    shown = []
    for design, printed in table_3.items():
        items = helversen_rieskamp_items(design)
        versions = {
            "Equation 3": (items.assign(criterion=_equation_3(items)), 0.005, ""),
            "printed criteria": (items, 0.011, "Rounding the criteria moves r by about .01."),
        }
        for criteria, (trials, tolerance, note) in versions.items():
            r = analysis.cue_correlations(cuefit.read(trials, **TASK)).set_index("cue")["r"]
            shown.append({"design": design, "from": criteria, **r})
            checks += [
                Check(f"Table 3: {design}, {cue}, from {criteria}", value, r[cue], tolerance, note)
                for cue, value in zip(CUES, printed, strict=True)
            ]
    table = Table(pd.DataFrame(shown), "Table 3, recomputed: each cue's r with the criterion", 2)
    return Step([Section("The cues", [table])], checks)


def linear_models() -> Step:
    """Table 2's linear models in training, fitted to someone who always gives the criterion."""
    items = helversen_rieskamp_items().query("set == 'training' and design != 'three_predictive'")
    blocks = items.assign(answer=items["criterion"], n=10)
    perfect = cuefit.read(blocks, response="answer", count="n", participant="design", **TASK)
    fits = {
        "regression": cuefit.fit(perfect, "regression"),
        "unit weight": cuefit.fit(perfect, "unit-weight", directions=TOLD, fix={"intercept": 0}),
        "unit weight with an intercept": cuefit.fit(perfect, "unit-weight", directions=TOLD),
    }
    printed = {
        "regression": {"large": (13.06, 0.54), "small": (15.70, 0.66)},
        "unit weight": {"large": (16.05, 0.53), "small": (20.91, 0.70)},
    }
    noisy = (
        "Table 2 gives means over real participants, whose trials are unpublished. Ours is for a "
        "responder without error, and so a little lower. The tolerance is the printed SD."
    )
    intercept = (
        "With an intercept, the unit-weight model fits far better than Table 2 reports. The "
        "paper's model therefore had none, which --fix intercept=0 gives."
    )
    checks = []
    for name, found in fits.items():
        rmsd = found.table.set_index("participant")["rmsd"]
        for design, (mean, sd) in printed[name.partition(" with")[0]].items():
            note = noisy if name in printed else intercept
            checks.append(Check(f"Table 2: {name}, {design}, RMSD", mean, rmsd[design], sd, note))
    text = (
        "Cues 2 and 4 are identical throughout the small training set, so regression cannot tell "
        "their weights apart, and its test predictions are arbitrary. We take the solution of "
        "least norm, and flag it."
    )
    flags = fits["regression"].table[["participant", "rmsd", "flags"]]
    table = Table(flags.rename(columns={"participant": "design"}), "Regression on the criteria", 2)
    return Step([Section("The linear models", [text, table])], checks)


def cue_knowledge() -> Step:
    """Study 2: mapping was best for 77% of the 13 who learnt every direction, and 14% of the 7."""
    people = pd.DataFrame(
        {
            "participant": range(20),
            "learnt": np.repeat(["yes", "no"], [13, 7]),
            "best": np.repeat(["mapping", "exemplar"] * 2, [10, 3, 1, 6]),
        }
    )
    test = analysis.chi_square(people, "learnt", "best").iloc[0]
    name, note = "Study 2, cue knowledge", "A table of two by two has one degree of freedom."
    return Step(
        [],
        [
            Check(f"{name}: chi-square", 7.21, test["chi_square"], 0.005),
            Check(f"{name}: degrees of freedom", 2, test["df"], 0, note),
        ],
        claims=[
            Claim(
                "Those who learnt every cue's direction follow the mapping model more often.",
                f"The printed counts give a chi-square of {test['chi_square']:.2f} "
                f"(p = {test['p']:.2g}).",
                bool(test["p"] < 0.05),
            ),
            Claim(
                "Which model predicts each participant best depends on the condition.",
                "The participants' trials are unpublished, so their models cannot be refitted.",
                None,
            ),
        ],
    )
