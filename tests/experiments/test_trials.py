import numpy as np
import pandas as pd
import pytest

from cuefit import InputError
from cuefit.experiments import PRESETS, additive, environment, experiment
from cuefit.experiments.pictures import srgb


@pytest.mark.parametrize(
    ("preset", "training", "test"),
    [
        ("helversen-rieskamp-2009-small", 80, 60),
        ("helversen-rieskamp-2009-large", 240, 60),
        ("helversen-rieskamp-2009-six-predictive", 160, 60),
        ("helversen-rieskamp-2009-three-predictive", 160, 60),
        ("nosofsky-stanton-2005-1", 850, 0),
    ],
)
def test_presets_have_the_papers_trials(preset, training, test):
    trials = experiment(preset=preset).trials(1)
    assert trials.phase.tolist() == ["training"] * training + ["test"] * test
    assert trials.show_feedback.tolist() == [1] * training + [0] * test


def test_seeds_fix_the_trials_whatever_the_number_of_participants():
    def trials(participant=3, session=1, **options):
        return experiment(environment="5-4", **options).trials(participant, session)

    assert trials().equals(trials(participants=100))
    for other in (trials(seed=1), trials(5), trials(3, 2)):
        assert other.stimulus.tolist() != trials().stimulus.tolist()
    looks = pd.concat([trials(), trials(3, 2)]).filter(regex="stimulus|figure").drop_duplicates()
    assert len(looks) == len(looks.drop(columns="stimulus").drop_duplicates()) == 16


def test_conditions_and_keys_are_crossed():
    planned = experiment(preset="nosofsky-stanton-2005-1", key_order="counterbalanced")
    cells = []
    for participant in range(1, 5):
        trials = planned.trials(participant)
        share = (trials.category == "A").groupby(trials.stimulus).mean()
        (key,) = set(trials.correct_key[trials.category == "A"])
        cells.append((*share.index[share.between(0.24, 0.76)], key))
        assert trials.stimulus.isin(list("4589")).mean() == pytest.approx(0.5, abs=0.005)
    assert cells == [("4", "8", "f"), ("4", "8", "j"), ("5", "9", "f"), ("5", "9", "j")]
    assert (
        "3 participants do not fill 2 groups"
        in experiment(environment="5-4", participants=3).notes[0]
    )


def test_cue_names_words_and_order_vary_independently():
    planned = experiment(preset="helversen-rieskamp-2009-six-predictive")
    cards = [planned.assignment(participant) for participant in range(1, 601)]
    assert [each["directions"] for each in cards[:4]] == ["shown", "hidden"] * 2
    tops = pd.DataFrame([each["card"][0] for each in cards])
    assert pd.crosstab(tops.cue, tops["name"]).to_numpy().min() > 4
    assert tops.words.str[1].nunique() == 12


def test_default_colours_are_labelled_and_give_way_to_the_users():
    planned = experiment(preset="nosofsky-stanton-2005-similarity")
    assert "approximations" in planned.notes[0]
    assert (len(planned.trials(1)), planned.trials(1).first_colour.nunique()) == (660, 12)
    colours = [f"#0000{number:02}" for number in range(1, 13)]
    planned = experiment(preset="nosofsky-stanton-2005-1", colours=colours)
    trials = planned.trials(2)
    assert (trials.colour.str[-2:] == trials.stimulus.str.zfill(2)).all()
    assert not planned.notes


def test_srgb_of_known_colours():
    assert srgb(np.array([53.585]), np.array([0.0])) == ["#808080"]
    # CSS's indianred has L 53.395, a 44.828, b 22.117.
    hue, chroma = np.degrees(np.arctan2(22.117, 44.828)), np.hypot([22.117], 44.828)
    assert srgb(np.array([53.395]), chroma, hue) == ["#cd5c5c"]


def test_the_help_lists_every_preset():
    from cuefit.cli.commands import experiment as command

    for name in PRESETS:
        assert name.split("-", 3)[-1] in command.__doc__


CUES, CUBE = additive([20, 10], 5), environment("shepard-1")


@pytest.mark.parametrize(
    ("items", "options", "message"),
    [
        (None, {}, "Give either a file of items"),
        (None, {"environment": "shepard1"}, "Did you mean 'shepard-1'"),
        (CUES, {"deadline": 900}, "--deadline does not apply to estimation"),
        (CUES, {"preset": "nosofsky-stanton-2005-1"}, "needs a column named category"),
        (CUES.assign(cue1=[0, 0, 1, "x"]), {}, "row 4, column 'cue1': 'x' is not a number"),
        (CUES.assign(set="train"), {}, "should be training or test"),
        (CUES.assign(set="test"), {}, "needs rows whose `set` is training"),
        (CUES.assign(frequency=0), {}, "above 0"),
        (CUES.assign(stimulus="a"), {}, "row 2.*another stimulus"),
        (CUES.assign(criterion=3), {}, "must differ"),
        (additive([20, -10], 50), {}, "a 1 in 'cue2' lowers the criterion"),
        (additive([1] * 7), {}, "wording for 6 of 7 cues"),
        (CUES.rename(columns={"cue1": "a b"}), {}, "rename the column 'a b'"),
        (CUES.rename(columns={"cue1": "rt"}), {}, "rename the column 'rt'"),
        (CUES, {"blocks": 10**9}, "too many"),
        (CUES, {"participants": 10**9}, "too many"),
        (CUBE, {"models": "gcm,mapping"}, "'mapping' is for estimation"),
        (CUBE, {"trials": 3}, "cannot fill 4 blocks"),
        (CUBE, {"keys": "a,b,c"}, "one key for each"),
        (CUBE, {"keys": "a,A"}, "a different letter"),
        (CUBE, {"colours": "#000000"}, "has 1 for 8 stimuli"),
        (CUBE.assign(colour="red"), {}, "should be a colour such as"),
        (CUBE.assign(category="A"), {}, "one category"),
        (CUBE.assign(feature1=range(8)), {}, "no default picture"),
    ],
)
def test_bad_input_is_named(items, options, message):
    with pytest.raises(InputError, match=message):
        experiment(items, **options)
