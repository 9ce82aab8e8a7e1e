import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest

import cuefit


def test_help_imports_no_heavy_library():
    script = "import sys, cuefit.cli.main as m; m.build_parser().format_help(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"jax", "pandas", "numpy", "matplotlib"} & set(modules)


@pytest.mark.parametrize("name", ["judgments", "categories", "speeded"])
def test_each_example_finds_the_generating_models(command, name):
    status, printed = command("fit --example", name)
    assert (status, "best model by" in printed, "Fitting" in printed) == (0, True, True)
    truth = pd.read_csv(cuefit.example(name)).groupby("participant")["generated_by"].first()
    assert list(pd.read_csv("results/best.csv")["model"]) == list(truth)
    assert Path("results/report.html").exists()


def test_the_files_have_the_promised_columns_and_the_run_repeats(command):
    command("example categories")
    options = "--features length,angle --response response --participant participant --by block"
    assert (
        command("fit categories.csv --models guessing,biased-guessing --no-report", options)[0] == 0
    )
    keys = ["participant", "model", "block"]
    scores = ["n", "n_parameters", "log_likelihood", "aic", "bic", "rmsd", "wssd", "flags"]
    assert list(pd.read_csv("results/fits.csv")) == keys + scores
    assert list(pd.read_csv("results/parameters.csv"))[:5] == [*keys, "parameter", "value"]
    assert {*keys, "length", "angle", "p_A", "p_B"} <= set(pd.read_csv("results/predictions.csv"))
    assert not Path("results/report.html").exists()
    analysis = tomllib.loads(Path("results/analysis.toml").read_text())
    assert (analysis["format"], analysis["fit"]["seed"]) == (2, 0)
    assert list(analysis["checksums"]) == analysis["data"]["files"] == ["../categories.csv"]
    assert command("fit results/analysis.toml --out again --no-report")[0] == 0
    assert Path("again/fits.csv").read_text() == Path("results/fits.csv").read_text()


def test_simulated_trials_fit_with_no_further_options(command):
    Path("design.csv").write_text("x,y,cat\n0,0,A\n1,0,A\n2,1,B\n1,2,B\n.5,.6,\n")
    design = "design.csv --features x,y --feedback cat --models prototype --fix c=2 --fix w_x=.4"
    assert command("simulate", design, "--participants 3 --times 2000")[0] == 0
    assert command("fit simulated/analysis.toml --no-report")[0] == 0
    truth, found = (pd.read_csv(f"{out}/parameters.csv") for out in ("simulated", "results"))
    assert truth["value"].nunique() > 5
    assert (abs(found["value"] - truth["value"]) < 3.5 * found["se"]).all()


def test_models_lists_every_model(command):
    status, printed = command("models")
    assert status == 0
    assert all(name in printed for name in cuefit.list_models()["model"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit", "--example"),
        ("fit --example judgements", "Did you mean 'judgments'"),
        ("fit absent.csv --models gcm", "absent.csv"),
        ("fit absent.toml", "absent.toml"),
        ("fit --example judgments --seed x", "--seed cannot be 'x'"),
        ("fit --example judgments --model-file broken.py", "broken.py, line 2: ZeroDivisionError"),
        ("fit --example judgments --out .", "did not write"),
    ],
)
def test_bad_input_ends_with_status_2_and_a_message(command, arguments, message):
    Path("broken.py").write_text("\n1 / 0")
    status, printed = command(arguments)
    assert (status, message in printed) == (2, True)


def test_options_add_up_when_repeated_and_on_top_of_an_analysis(command):
    command("example categories")
    options = "--features length --features angle --response response --models guessing --no-report"
    status, printed = command("fit categories.csv --where block=2", options)
    assert (status, "column 'participant' has 6 values" in printed) == (0, True)
    command("fit results --where participant=p01 --out one --no-report")
    assert pd.read_csv("one/fits.csv")["n"].item() == 100
    assert {"length", "angle"} <= set(pd.read_csv("one/predictions.csv"))
    with pytest.raises(SystemExit, match="2"):
        command("fit categories.csv --response category", options)


def test_recover_and_sample_take_what_fit_takes(command, monkeypatch):
    command("example judgments")
    source = "judgments.csv --features cue1,cue2 --response response --feedback criterion"
    source += " --participant participant --models regression,mean --no-report"
    size = "--simulations 3 --lengths 1 --no-report"
    assert command("recover", source, size, "--out direct")[0] == 0
    assert command("fit", source)[0] == command("recover results", size)[0] == 0
    direct, saved = (pd.read_csv(f"{out}/confusion.csv") for out in ("direct", "recovery"))
    pd.testing.assert_frame_equal(direct, saved)

    def sample(plan, **_):
        raise cuefit.InputError(f"sampled {plan.settings.models} on {plan.study.features}")

    monkeypatch.setattr(cuefit.bayes, "sample", sample)
    assert "('regression', 'mean') on ('cue1', 'cue2')" in command("sample", source)[1]


@pytest.mark.parametrize(
    ("options", "ending"),
    [
        ("--lapse 0.01", "0.01. --lapse takes no value; see --help."),
        ("--models gcm, prototype", "prototype. Write a list without spaces, or put it in quotes."),
        ("--out=here there", "arguments: there"),
        ("--lapse --lapses", "arguments: --lapses"),
    ],
)
def test_a_stray_word_is_explained(command, capsys, options, ending):
    with pytest.raises(SystemExit, match="2"):
        command("fit trials.csv", options)
    assert capsys.readouterr().err.strip().endswith(ending)
