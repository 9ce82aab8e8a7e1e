"""The order of simulated trials, whose true order is known."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

import cuefit

ROLES = {"features": "x,y", "response": "resp", "feedback": "cat", "participant": "p"}
CORE = ["p", "when", "x", "y", "cat", "resp"]
DISORDERS = {
    "none": lambda frame: frame,
    "shuffled": lambda frame: frame.sample(frac=1, random_state=1),
    "reversed": lambda frame: frame[::-1],
    "by stimulus": lambda frame: frame.sort_values(["p", "x", "y"], kind="stable"),
    "by category": lambda frame: frame.sort_values(["p", "cat"], kind="stable"),
    "a row moved": lambda frame: pd.concat([frame.drop(index=3), frame.loc[[3]]]),
}


def read(source, **options):
    return cuefit.read(source, **ROLES | options)


def is_true(study):
    return (study.turn == study.column("when")).all()


def doubt(source, **options):
    return read(source, **options).questions.get("trial_order")


def counted(frame, layout):
    """The trials with the counters of one way to record them."""
    in_phase = frame.groupby(["p", "phase"]).cumcount()
    test = frame["phase"] == "test"
    columns = {
        "running": {"TrialNr": frame["when"] + 1},
        "text": {"trial": "t" + frame["when"].astype(str)},
        "german": {"Durchgang": frame["when"]},
        "with gaps": {"trial_index": 3 * frame["when"] + 2, "trial_type": frame["x"]},
        "per block": {"block": frame["block"], "trial": frame["within"]},
        "per phase": {"phase": frame["phase"], "trial": in_phase},
        "per day": {
            "day": (frame["block"] + 2) // 3,
            "block": (frame["block"] - 1) % 3,
            "trial": frame["within"],
        },
        "blocks per phase": {
            "phase": frame["phase"],
            "block": frame["block"] - 4 * test,
            "trial": frame["within"],
        },
        "loops": {
            "train.thisN": in_phase.where(~test),
            "train.thisIndex": (4 * frame["x"] + frame["y"]).where(~test),
            "test.thisN": in_phase.where(test),
        },
    }
    return frame[CORE].assign(**columns[layout])


@pytest.mark.parametrize("disorder", DISORDERS)
@pytest.mark.parametrize(
    "layout",
    [
        "running",
        "german",
        "text",
        "with gaps",
        "per block",
        "per phase",
        "per day",
        "blocks per phase",
        "loops",
    ],
)
def test_a_counter_gives_the_clean_order(session, layout, disorder):
    frame = DISORDERS[disorder](counted(session(), layout))
    study = read(frame)
    assert is_true(study)
    assert "trial_order" not in study.questions
    assert study.column("when").tolist() == frame["when"].tolist()
    if study.chosen:
        assert is_true(read(frame, **study.chosen))


@pytest.mark.parametrize("name", ["trial_id", "trial", "loop.thisIndex", "trial_type", "item"])
def test_a_number_for_each_stimulus_is_not_a_counter(session, name):
    frame = session()
    study = read(frame[CORE].assign(**{name: 4 * frame["x"] + frame["y"]}), train="all")
    assert is_true(study)
    assert not study.questions


def test_a_number_that_may_name_unrepeated_stimuli_is_asked_about():
    random = np.random.default_rng(0)
    items = pd.DataFrame({"trial": range(40), "x": random.random(40), "y": random.random(40)})
    items = items.assign(cat=random.choice(["A", "B"], 40), resp="A")
    frame = pd.concat([items.sample(frac=1, random_state=p).assign(p=p) for p in range(3)])
    assert "may count trials or name stimuli" in doubt(frame)


def test_rows_that_the_counter_lacks(session):
    frame = counted(session(), "running")
    frame.loc[[0, 1, 20], "TrialNr"] = np.nan
    assert is_true(read(frame))
    assert doubt(frame) is None
    assert "has no 'TrialNr'" in doubt(DISORDERS["shuffled"](frame))


def test_a_counter_with_an_unknown_name_is_asked_about(session):
    frame = session()[CORE].rename(columns={"when": "試行"})
    assert doubt(frame) is None
    assert "--trial-order '試行' to follow it" in doubt(DISORDERS["shuffled"](frame))


def test_days_that_were_sorted_by_block(session):
    assert is_true(read(counted(session(), "per day").sort_values(["p", "block", "day", "trial"])))


def test_phases_that_alternate_and_count_for_themselves_stay_as_they_are(session):
    frame = session()
    frame["phase"] = np.where(frame["block"] % 2, "training", "test")
    frame["trial"] = frame.groupby(["p", "phase"]).cumcount()
    study = read(frame.drop(columns="within"), train="phase=training")
    assert is_true(study)
    assert not study.questions


@pytest.mark.parametrize("people", [1, 3])
@pytest.mark.parametrize(
    "by", [["x", "y"], ["y"], ["cat"], ["name"], ["block", "x", "y"], ["block", "name"]]
)
def test_sorted_rows_without_a_counter_are_asked_about(session, by, people):
    frame = session(people=people, blocks=12, tests=0)
    frame["name"] = [f"img{7 * (4 * x + y) % 17}.png" for x, y in frame[["x", "y"]].to_numpy()]
    frame = frame.drop(columns=["within", "phase", "when"]).sort_values(["p", *by], kind="stable")
    message = doubt(frame)
    assert "sorted by" in message
    assert "--memory all" in message
    assert doubt(frame, trial_order="rows") is None


def test_a_count_of_each_stimulus_does_not_settle_the_order(session):
    frame = session(tests=0)[CORE].sort_values(["p", "x", "y"], kind="stable")
    assert "sorted by" in doubt(frame.assign(trial=frame.groupby(["p", "x", "y"]).cumcount()))


def test_shuffled_blocks_without_a_counter_are_asked_about(session):
    assert "'block' keeps going back" in doubt(DISORDERS["shuffled"](session()[[*CORE, "block"]]))


def test_random_sequences_are_not_taken_for_sorted():
    random = np.random.default_rng(0)
    for n, people in [(8, 300), (16, 300), (200, 30)]:
        x, y = random.random(n * people), random.integers(0, 2, n * people)
        cat = random.choice(["A", "B"], n * people, p=[0.8, 0.2])
        frame = pd.DataFrame({"p": np.arange(n * people) // n, "x": x, "y": y, "cat": cat})
        assert doubt(frame.assign(resp=cat)) is None


def test_the_user_can_name_the_order(session, refusal):
    frame = DISORDERS["shuffled"](session()).rename(columns={"block": "lohko"})
    assert is_true(read(frame, trial_order="lohko,within"))
    assert is_true(read(frame, trial_order="phase,lohko,within"))
    frame["phase"] = frame["phase"].map({"training": "zuerst", "test": "danach"})
    assert "phase=danach/zuerst" in refusal(frame, **ROLES, trial_order="phase,lohko,within")
    assert is_true(read(frame, trial_order="phase=zuerst/danach,lohko,within"))
    assert "is not in --trial-order" in refusal(frame, **ROLES, trial_order="phase=zuerst")
    given = read(frame.assign(trial=frame["when"]), trial_order="rows")
    assert given.turn.tolist() == frame.groupby("p").cumcount().tolist()


def split(frame, folder, names, columns=CORE):
    for (person, late), part in frame.groupby(["p", frame["block"] > 4]):
        part[columns].to_csv(folder / f"s{person}_{names[int(late)]}.csv", index=False)
    return sorted(folder.glob("*.csv"))


@pytest.mark.parametrize(
    "names",
    [
        ("training", "test"),
        ("Jan", "Feb"),
        ("30-01-2024", "02-02-2024"),
        ("30.01.24", "02.02.24"),
        ("12-30-23", "01-02-24"),
        ("300124", "020224"),
        ("83741", "10293"),
    ],
)
def test_files_that_only_the_alphabet_orders_are_asked_about(session, tmp_path, names):
    files = split(session(), tmp_path, names)
    for source in (tmp_path, tmp_path / "s*.csv", files):
        assert "only the alphabet" in doubt(source)
    option, order = re.search(r"give (--file-names .*) --trial-order (\S+)", doubt(files)).groups()
    assert is_true(read(files, file_names=shlex.split(option)[1], trial_order=order))
    if names[0].isalpha():
        listed = read(files[::-1])
        assert is_true(listed)
        assert "trial_order" not in listed.questions


@pytest.mark.parametrize(
    ("names", "column"),
    [
        (("day2", "day10"), None),
        (("2024-01-30", "2024-02-02"), None),
        (("20240130", "20240202"), None),
        (("day1_run2", "day2_run1"), None),
        (("Jan", "Feb"), "trial"),
        (("Jan", "Feb"), "block"),
        (("Jan", "Feb"), "session"),
    ],
)
def test_numbers_settle_the_order_of_files(session, tmp_path, names, column):
    frame = session()
    frame = frame.assign(trial=frame["when"], session=1 + (frame["block"] > 4))
    study = read(split(frame, tmp_path, names, [*CORE, column] if column else CORE))
    assert is_true(study)
    assert "trial_order" not in study.questions


def test_a_test_before_all_training_is_asked_about(session):
    frame = session()[[*CORE, "phase"]].sort_values(["p", "phase"], kind="stable")
    assert "every test row comes before" in doubt(
        frame.drop(columns="when"), train="phase=training"
    )
    assert is_true(read(frame, train="phase=training", trial_order="phase=training/test"))
    pretest = frame.assign(trial=frame.groupby("p").cumcount())
    assert doubt(pretest, train="phase=training") is None


def test_blocks_follow_the_order(session, refusal):
    frame = DISORDERS["by stimulus"](session(tests=0))
    study = read(frame[CORE].assign(trial=frame["when"]), block_size=8, where="block=2..")
    assert study.column("block").tolist() == frame["block"][frame["block"] > 1].tolist()
    assert "--block-size needs the order" in refusal(frame[CORE], **ROLES, block_size=8)


def test_recent_feedback_follows_the_order(session):
    frame = session(tests=0, blocks=10)
    frame["cat"] = np.random.default_rng(0).choice(["A", "B"], len(frame), p=[0.8, 0.2])
    frame = frame[CORE].assign(trial=frame["when"])
    clean, shuffled = (
        cuefit.analysis.recent_feedback(read(DISORDERS[each](frame)))
        for each in ("none", "shuffled")
    )
    pd.testing.assert_frame_equal(clean, shuffled)


@pytest.mark.parametrize(("people", "more"), [(1, {"session": 1}), (3, {})])
def test_two_files_with_the_same_trials_of_one_person(session, tmp_path, refusal, people, more):
    frame = session(people=people + 1)[CORE].rename(columns={"when": "trial"}).assign(**more)
    for person, part in frame.groupby("p"):
        part.assign(p=max(person, 2)).to_csv(tmp_path / f"sub{person}.csv", index=False)
    message = refusal(tmp_path, **ROLES)
    assert re.search(
        r"sub1.csv, row 2 and .*sub2.csv, row 2 both hold trial 0 of participant '2'", message
    )
    assert len(read(tmp_path, trial_order="rows").groups) == people


@pytest.mark.parametrize("by", [["resp"], ["block", "resp"], ["correct"], ["RT"]])
def test_rows_sorted_by_an_outcome_are_asked_about(session, by):
    frame, random = session(blocks=12, tests=0), np.random.default_rng(0)
    frame = frame.assign(resp=random.choice(["A", "B"], len(frame)), RT=random.random(len(frame)))
    frame["correct"] = frame["resp"] == frame["cat"]
    frame["total_correct"] = frame.groupby("p")["correct"].cumsum()
    columns = list(dict.fromkeys(["p", "x", "y", "cat", "resp", "total_correct", *by]))
    assert doubt(frame[columns]) is None
    assert f"sorted by {by[-1]!r}" in doubt(frame.sort_values(["p", *by], kind="stable")[columns])


def test_one_person_who_changes_key_once_has_not_sorted_the_file(session):
    frame = session(blocks=12, tests=0)[CORE]
    frame.loc[frame["p"] == 1, "resp"] = np.repeat(["A", "B"], 48)
    assert doubt(frame) is None


@pytest.mark.parametrize("clock", ["time_elapsed", "created_at"])
@pytest.mark.parametrize("disorder", ["shuffled", "reversed"])
def test_rows_that_go_against_a_clock_are_asked_about(session, clock, disorder):
    frame = session(tests=0)[CORE]
    seconds = 2.5 * frame.pop("when")
    dates = pd.Timestamp("2024-03-01 10:00") + pd.to_timedelta(seconds.round(), "s")
    frame[clock] = seconds if clock == "time_elapsed" else dates.astype(str)
    assert doubt(frame) is None
    mixed = DISORDERS[disorder](frame)
    assert f"--trial-order {clock} to follow it" in doubt(mixed)
    assert read(mixed, trial_order=clock).turn.tolist() == (seconds / 2.5)[mixed.index].tolist()


def test_rows_sorted_by_a_counter_that_starts_again_are_asked_about(session):
    frame = session(tests=0, people=1)
    by_trial = frame[CORE].assign(trial=frame["within"]).sort_values("trial", kind="stable")
    assert "the order of its runs is not clear" in doubt(by_trial.drop(columns="when"))
    assert doubt(frame[CORE].assign(trial=frame["block"])) is None
    assert "--trial-order when" in doubt(DISORDERS["shuffled"](frame[CORE]))
