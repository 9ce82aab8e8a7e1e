import pandas as pd
import pytest

import cuefit

ROLES = {"features": "x", "response": "resp", "feedback": "crit", "task": "estimation"}
TRIALS = pd.DataFrame(
    {
        "Phase": ["Training", "Training", "transfer", "transfer"],
        "block": [1, 1, 2, 2],
        "x": [1, 2, 2, 3],
        "crit": [10, 20, 20, 30],
        "resp": [11, None, 21, 31],
    }
)


@pytest.mark.parametrize("options", [{}, {"fit_on": "block=2"}, {"where": "block=2"}])
def test_answers_on_test_rows_would_leak(options):
    leak = cuefit.read(TRIALS, **ROLES, **options).questions.get("train")
    assert "row 3, column 'Phase': 'transfer'" in leak
    assert "--train Phase=Training" in leak


def test_fitting_stimuli_met_nowhere_else_would_leak():
    unnamed = TRIALS.drop(columns="Phase")
    assert "row 4, column 'crit'" in cuefit.read(unnamed, fit_on="block=2", **ROLES).questions.get(
        "train"
    )
    assert cuefit.read(unnamed[:3], fit_on="block=2", **ROLES).questions.get("train") is None
    assert cuefit.read(unnamed, **ROLES).questions.get("train") is None


@pytest.mark.parametrize(
    ("frame", "options", "memory"),
    [
        (TRIALS, {"train": "phase=training"}, "rows with phase=training and feedback"),
        (TRIALS, {"test_on": "block=2"}, "all rows with feedback, except those with block=2"),
        (TRIALS.assign(crit=[10, 20, None, None]), {}, "all rows with feedback"),
    ],
)
def test_test_rows_that_stay_out_of_memory(frame, options, memory):
    study = cuefit.read(frame, **ROLES, **options)
    assert study.questions.get("train") is None
    assert study.trains.tolist() == [True, True, False, False]
    assert study.memory == memory


def test_exemplars_replace_the_trials_feedback(refusal):
    exemplars = pd.DataFrame({"X": [1, 2], "value": [5, 6], "Strength": [3, 1]})
    study = cuefit.read(TRIALS, features="x", response="resp", exemplars=exemplars)
    assert study.exemplars.feedback.tolist() == [5, 6]
    assert study.exemplars.strength.tolist() == [3, 1]
    assert not study.trains.any()
    faults = {
        "has value, note. Name it with --feedback": exemplars.assign(note="a"),
        "'0' is not a strength": exemplars.assign(Strength=0),
        "gives this exemplar no feedback": exemplars.assign(value=[5, None]),
    }
    for message, faulty in faults.items():
        assert message in refusal(TRIALS, features="x", response="resp", exemplars=faulty)


def test_a_cue_called_strength_is_only_a_cue():
    exemplars = pd.DataFrame({"strength": [0, 4], "value": [5.5, 6.5]})
    study = cuefit.read(exemplars, features="strength", exemplars=exemplars)
    assert study.exemplars.strength.tolist() == [1, 1]
