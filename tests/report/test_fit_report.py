import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import cuefit
from cuefit.execution import runtime
from cuefit.report import Section
from cuefit.report.conclusion import change, conclusion
from cuefit.report.labels import number
from cuefit.report.methods.references import cited
from cuefit.report.methods.sections import methods
from cuefit.report.methods.specification import models_table, options_table

SPEEDED = {"features": "x,y", "response": "response", "feedback": "category", "rt": "rt"}


def test_the_page_is_whole_and_compiles_nothing(bounds, page_of):
    before = set(runtime._compiled)
    page = page_of(bounds, title="Study 1", sections=[Section("Mine", ["Text."])])
    assert set(runtime._compiled) == before
    assert page.headings == [
        *("Best model", "Observed and predicted", "Stimulus space", "Parameters"),
        *("Flags and exclusions", "Mine", "Methods", "References", "Participants"),
    ]
    assert page.text.startswith("Study 1")
    assert page.text.index(conclusion(bounds)) < page.text.index("By kind of model")
    assert all(link.startswith(("data:", "#")) for link in page.links)


def test_a_page_needs_no_matplotlib_and_is_the_same_each_time(tmp_path):
    script = (
        "import sys, cuefit\n"
        "plan = cuefit.read_analysis(cuefit.example('judgments').with_suffix('.toml'),"
        " models='mapping,mean', where='participant=p01')\n"
        "for name in 'ab': cuefit.report.write_report(cuefit.run(plan), f'{sys.argv[1]}/{name}')\n"
        "sys.exit('matplotlib' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
    first, second = ((tmp_path / name).read_text(encoding="utf-8") for name in "ab")
    assert first == second
    assert "1 simulated participant" in first
    assert str(cuefit.example("judgments").parent) not in first


def test_strategy_by_block(blocks, page_of):
    assert "Strategy by block" in page_of(blocks).headings
    assert change(blocks).index("At block 2") < change(blocks).index("At block 10")
    assert "separately for each participant and each block" in methods(blocks)[1]


def test_awkward_names_stay_text(fit_choices, categories, page_of):
    names = {"A": "<script>", "B": "$^$", "p01": "$\\frac$", "p02": "x" * 200}
    trials = categories.query("participant < 'p03'").replace(names)
    trials = trials.rename(columns={"length": "$x$", "angle": "_a"})
    trials["evidence"] = "<b>"
    page = page_of(fit_choices("bound-1d,guessing", trials, features="$x$,_a", by="evidence"))
    drawn = {text for plot in page.plots for text in plot}
    assert {"$x$", "_a", "response <script>", "response $^$", "bound-1d[$x$]"} <= drawn
    assert not {"script", "b"} & set(page.tags)
    assert page.person("$\\frac$").startswith("Participant $\\frac$")


def test_perfect_separation_and_a_participant_without_answers(fit_choices, categories, page_of):
    trials = categories.query("participant < 'p03'").copy()
    trials["response"] = np.where(trials["length"] > 50, "B", "A")
    trials.loc[trials["participant"] == "p02", "response"] = None
    page = page_of(fit_choices("bound-1d,guessing", trials))
    assert "No model could be fitted for 1 of 2 participants" in page.text
    assert "perfectly separated" in page.text
    assert "200 trials were left out (no response: 200)" in page.text
    assert any("bound-1d[length]" in plot and "response A" in plot for plot in page.plots)


def test_another_estimate_at_a_bound_is_not_called_perfect_separation(fit_choices, page_of):
    page = page_of(fit_choices("bound-1d[length]", bounds="cutoff=..45"))
    assert "lies at the end of its range" in page.text
    assert "perfectly separated" not in page.text


def test_when_nothing_could_be_fitted_the_page_says_why(fit_choices, categories, page_of):
    trials = categories.drop_duplicates(["participant", "length", "angle"])
    page = page_of(fit_choices("guessing,biased-guessing", trials, objective="wssd"))
    assert page.plots == []
    assert "no fit: WSSD needs repeated stimuli" in page.cells


@pytest.mark.parametrize("n_features", [1, 2, 18])
def test_three_labels(page_of, n_features):
    rng = np.random.default_rng(0)
    features = [f"f{i}" for i in range(n_features)]
    trials = pd.DataFrame(rng.normal(size=(90, n_features)), columns=features)
    trials["answer"] = rng.choice(list("abc"), 90, p=[0.6, 0.3, 0.1])
    fits = cuefit.fit(trials, "guessing,biased-guessing", features=features, response="answer")
    page = page_of(fits)
    assert "choices among a, b and c" in page.text
    assert "chance is 33%" in page.text
    assert ("Stimulus space" in page.headings) == (n_features == 2)


def test_a_tie_is_shown_as_a_tie(fit_estimates, page_of):
    page = page_of(fit_estimates("regression,unit-weight", features="cue1", memory="all"))
    assert page.cells.count("regression = unit-weight") == 10
    assert "tie" in page.plots[0]


def test_a_model_of_ones_own_with_everything_fixed(fit_choices, page_of):
    @cuefit.model(
        "bound-linear",
        task="classification",
        parameters={"k": cuefit.Range(0, 1)},
        memory="none",
        search="exact",
        source="Lab (2030)",
    )
    def mine(p, x):
        """Long lines are A."""
        z = p["k"] * (x.probes[:, 0] - 50)
        return -x.xp.logaddexp(0, x.xp.stack([-z, z], -1))

    page = page_of(fit_choices([mine], fix="k=0.25", where="participant=p01"))
    assert "No parameter was estimated" in page.text
    described = {"Long lines are A. Defined by the user. Source: Lab (2030).", "k fixed at 0.25"}
    assert described <= set(page.cells)
    assert "interpolated" in page.text  # it only shares its name with a built-in bound
    assert "References" not in page.headings


def test_methods_state_the_held_out_trials_and_the_folds(fit_estimates, judgments):
    fits = fit_estimates(test_on="phase=test", cross_validate=True, folds=3, repeats=2, seed=7)
    text, tested = " ".join(methods(fits)), (judgments["phase"] == "test").sum()
    assert f"Another {tested} trials were only predicted (those with phase “test”)" in text
    assert f"fitted to {len(judgments) - tested} of the 960 trials" in text
    assert "stimuli were split at random into 3 folds (2 splits, seed 7)" in text
    assert "chosen by cross-validated RMSD" in text
    assert any(work.startswith("Busemeyer, J. R., & Wang") for work in cited([text], ()))


def test_methods_leave_out_what_was_not_done(estimates):
    text = " ".join(methods(estimates))
    assert "chosen by BIC" in text
    assert not any(
        word in text for word in ("ross-validat", "held-out", "WSSD", "numerical search")
    )


def test_each_model_is_described_with_its_own_constraints(categories):
    options = {"fix": "gamma=1", "bounds": "noise=1..9", "vary": "c:block", "kernel": "gaussian"}
    plan = cuefit.make_plan(
        categories,
        "gcm,bound-conjunctive,guessing",
        features="length,angle",
        feedback="category",
        participant="participant",
        tie="cutoff_length=2*cutoff_angle",
        **options,
    )
    assert models_table(plan)["as run"].tolist() == [
        "euclidean distance; gaussian similarity; learns from the trials in their order; "
        "gamma fixed at 1; c estimated per level of block",
        "cutoff_length = 2*cutoff_angle",
        "",
    ]
    assert "noise (from 1 to 9)" in models_table(plan)["free parameters"][1]
    listed = dict(options_table(plan).to_numpy())
    assert listed["--kernel"] == "gaussian"
    assert "--seed" not in listed


def test_a_work_is_listed_only_if_it_is_cited():
    listed = cited(["after (Raftery, 1995)", "Akaike (1974)"], ["Lee, A. (2001). A model."])
    assert [work.partition(",")[0] for work in listed] == ["Akaike", "Lee", "Raftery"]


@pytest.fixture(scope="module")
def speeded():
    return pd.read_csv(cuefit.example("speeded")).query("participant == 'p01'")


def test_mean_rts(speeded, page_of):
    @cuefit.model(task="speeded", memory="none", search="exact")
    def steady(p, x):
        return cuefit.Timed(x.xp.full((len(x.probes), 2), np.log(0.5)), 500 + x.probes[:, 0])

    page = page_of(cuefit.fit(speeded, [steady], **SPEEDED, min_rt=150, trim_sd=3))
    assert "choice proportion and mean RT" in page.text
    assert "faster than 150 ms were excluded" in page.text
    assert "more than 3 SD from the participant's mean" in page.text
    assert "proportions of 0 and 1 moved inwards by half a trial" in page.text
    assert any("Observed mean RT (ms)" in plot for plot in page.plots)
    assert any("Mean RT (ms)" in plot for plot in page.plots)
    assert "RT distributions" not in page.headings


def test_the_joint_likelihood_has_rt_quantiles(speeded, page_of):
    fix = {"c": 1.5, "w_x": 0.5, "criterion_*": 3, "step_time": 25, "residual_time": 400}
    fix |= {"residual_sd": 100, "lapse": 0.01}
    options = {"objective": "likelihood", "fix": fix, "deadline": 900}
    page = page_of(cuefit.fit(speeded, "exemplar-rw", **SPEEDED, **options))
    assert f"{(speeded['rt'] > 900).sum()} trials were censored at the deadline" in page.text
    assert "left out" not in page.text
    assert "joint likelihood of each trial's choice and RT" in page.text
    assert any(
        {"RT (ms)", "correct, observed", "error, predicted"} <= set(plot) for plot in page.plots
    )


def test_intervals_are_shown_and_their_method_named(fit_estimates, page_of):
    fits = fit_estimates("mapping", where="participant=p01")
    page, (sigma,) = page_of(fits), fits.parameters.itertuples()
    assert {number(sigma.low), number(sigma.high)} <= set(page.cells)
    assert "95% Wald intervals" in page.text
    refitted = fit_estimates("mapping", where="participant=p01", bootstrap=40)
    assert "from 40 refits to data simulated from each fit" in methods(refitted)[1]
