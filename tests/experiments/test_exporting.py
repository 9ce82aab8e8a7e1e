import hashlib
import shutil
import tomllib
from itertools import product
from pathlib import Path

import pandas as pd
import pytest

from cuefit import InputError, read_analysis
from cuefit.cli.main import main
from cuefit.experiments import additive, experiment, export

PLANNED = experiment(environment="5-4", participants=2)


def contents(folder):
    files = [each for each in folder.rglob("*") if each.is_file()]
    return {each.relative_to(folder).as_posix(): each.read_bytes() for each in files}


def test_an_export_is_repeatable_but_for_its_identifier(tmp_path):
    export(PLANNED, tmp_path / "a")
    export(experiment(environment="5-4", participants=3, seed=1), tmp_path / "b")
    export(PLANNED, tmp_path / "b")
    a, b = contents(tmp_path / "a"), contents(tmp_path / "b")
    assert a.keys() == b.keys()
    differing = {name for name in a if a[name] != b[name] and not name.startswith(".")}
    assert differing == {"experimenter.html", "task/settings.js"}
    data = tomllib.loads((tmp_path / "a/analysis.toml").read_text())["data"]
    assert (data["train"], data["fit_on"]) == (["phase=training"], ["phase=test"])


@pytest.mark.parametrize("name", ["5-4", "job-candidates", "rule-based", "colours-4-8"])
def test_every_participant_gets_their_own_list(name, tmp_path):
    planned = experiment(environment=name, participants=5, sessions=2, trials=20)
    export(planned, tmp_path)
    for participant, session in product(range(1, 6), (1, 2)):
        file = tmp_path / f"lists/participant-00{participant}-session-{session}.csv"
        trials = planned.trials(participant, session).rename(columns={"session": "session_number"})
        assert file.read_text() == trials.to_csv(index=False, lineterminator="\n")


def test_a_task_that_has_data_is_not_replaced(tmp_path):
    export(PLANNED, tmp_path)
    (tmp_path / "data/participant-001-session-1.csv").write_text("participant\n1\n")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="holds data"):
        export(experiment(environment="shepard-1"), tmp_path)
    assert contents(tmp_path) == before


def test_a_wrong_jspsych_folder_names_the_install_command(tmp_path):
    with pytest.raises(InputError, match=r"npm install jspsych@\d"):
        export(experiment(environment="5-4", jspsych=tmp_path), tmp_path / "study")
    assert not (tmp_path / "study").exists()


@pytest.mark.parametrize(
    ("preset", "digest"),
    [
        ("helversen-rieskamp-2009-small", "26054b3ff934"),
        ("helversen-rieskamp-2009-large", "17babe700e7b"),
        ("helversen-rieskamp-2009-six-predictive", "c2fe3738657b"),
        ("helversen-rieskamp-2009-three-predictive", "03339088de7e"),
        ("nosofsky-stanton-2005-1", "82b55e107dfc"),
        ("nosofsky-stanton-2005-2", "82b55e107dfc"),
        ("nosofsky-stanton-2005-similarity", "cab8081f6ea0"),
    ],
)
def test_the_presets_lists_are_those_of_the_first_release(preset, digest):
    trials = experiment(preset=preset).trials(3).to_csv(lineterminator="\n")
    assert hashlib.sha256(trials.encode()).hexdigest().startswith(digest)


def test_the_first_releases_data_fit_alike_by_its_analysis_and_by_a_new_one(tmp_path):
    released = Path(__file__).parent / "released"
    export(experiment(preset="helversen-rieskamp-2009-small", participants=1), tmp_path / "new")
    shutil.copytree(released / "data", tmp_path / "new/data", dirs_exist_ok=True)
    fits = []
    for study in (released, tmp_path / "new"):
        out = tmp_path / f"fitted-{study.name}"
        options = ["--models", "mapping,mean", "--out", str(out), "--no-report"]
        assert main(["fit", str(study / "analysis.toml"), *options]) == 0
        fits.append(pd.read_csv(out / "fits.csv").set_index("model"))
    assert fits[0].bic.idxmin() == "mapping"
    assert fits[0].n.tolist() == [30, 30]
    assert fits[1].bic.tolist() == pytest.approx(fits[0].bic.tolist())


BARS = pd.DataFrame({"size": [35, 60, 82, 120, 70], "floor": [4, 0, 7, 2, 1]})


@pytest.mark.parametrize(
    ("items", "options", "units"),
    [
        (None, {"preset": "helversen-rieskamp-2009-three-predictive", "sessions": 2}, "given"),
        (None, {"preset": "nosofsky-stanton-2005-2", "trials": 32}, None),
        (None, {"environment": "5-4", "sessions": 2}, None),
        (None, {"environment": "rule-based", "trials": 40}, None),
        (additive([30, 10], 20), {"models": "mean"}, "given"),
        (BARS.assign(criterion=[5, 9, 14, 99, 7]), {}, "range"),
    ],
)
def test_the_analysis_states_all_that_the_task_knows(items, options, units, tmp_path):
    """On simulated participants who are always right, whose sessions' files sort backwards."""
    planned = experiment(items, participants=2, **options)
    export(planned, tmp_path)
    sessions = range(1, planned.procedure.sessions + 1)
    for participant, session in product((1, 2), sessions):
        trials = planned.trials(participant, session).assign(participant=participant, rt=500)
        trials["response"] = trials[planned.items.outcome].replace("", "A")
        trials.to_csv(tmp_path / f"data/{participant}-{9 - session}.csv", index=False)
    plan = read_analysis(tmp_path / "analysis.toml")
    study = plan.study
    assert (study.questions, plan.settings.feature_units) == ({}, units)
    in_order = study.trials.assign(turn=study.turn).query("participant == '1'").sort_values("turn")
    expected = product(sessions, planned.trials(1).trial_number)
    assert list(zip(in_order.session, in_order.trial_number, strict=True)) == list(expected)


def export_with_perfect_answers(planned, folder):
    export(planned, folder)
    for participant in (1, 2):
        trials = planned.trials(participant).assign(participant=participant, rt=500)
        trials["response"] = trials[planned.items.outcome].replace("", "A")
        trials.to_csv(folder / f"data/{participant}.csv", index=False)


def test_a_rerun_leaves_a_model_its_own_units(tmp_path):
    planned = experiment(environment="rule-based", participants=2, trials=40)
    export_with_perfect_answers(planned, tmp_path)
    plan = read_analysis(tmp_path / "analysis.toml", models="sustain,gcm")
    assert [each.units for each in plan.candidates] == ["trained", "given"]


def test_the_models_are_not_told_directions_that_a_participant_had_to_learn(tmp_path):
    planned = experiment(additive([30, 10], 20), participants=2, directions="both")
    export_with_perfect_answers(planned, tmp_path)
    plans = [read_analysis(tmp_path / name) for name in ("analysis.toml", "analysis-hidden.toml")]
    assert [list(plan.study.groups.participant) for plan in plans] == [["1"], ["2"]]
    assert [plan.settings.directions for plan in plans] == [(1, 1), None]
    assert any("analysis-hidden.toml" in note for note in planned.notes)
    assert any("job candidates" in note for note in planned.notes)
