"""Phases and separate problems in simulated trials, in many words, codings and layouts."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

import cuefit

ROLES = {"features": "x,y", "response": "resp", "feedback": "cat", "participant": "p"}
CORE = ["p", "x", "y", "cat", "resp"]


def read(source, **options):
    return cuefit.read(source, **ROLES | options)


def offered(message):
    """The first options that a message about --train offers, as keywords."""
    words = shlex.split(re.search(r", as (--.*), or give", message)[1])
    return {
        flag[2:].replace("-", "_"): value
        for flag, value in zip(words[::2], words[1::2], strict=True)
    }


@pytest.mark.parametrize(
    ("name", "early", "late"),
    [
        ("test", 0, 1),
        ("is_training", True, False),
        ("phase", 1, 2),
        ("part", "study", "test"),
        ("Abschnitt", "Übung", "Prüfung"),
        ("段階", "学習", "テスト"),
        ("shown", "yes", None),
        ("confidence", None, 3),
    ],
)
def test_a_column_that_switches_is_asked_about(session, name, early, late):
    frame = session(blocks=6, tests=0)  # The same stimuli throughout, so only the column tells.
    first = frame["block"] <= 4
    frame = frame[CORE].assign(**{name: [early if each else late for each in first]})
    answered = read(frame, **offered(read(frame).questions["train"]))
    assert answered.trains.tolist() == first.tolist()
    assert not answered.questions
    assert not read(frame, train="all").questions
    assert read(frame, train="ALL").trains.all()


def relatives(session):
    plain, tested = session(blocks=6, tests=0), session()
    late = tested["block"] > 4
    new = late & ~(4 * tested["x"] + tested["y"]).isin([0, 3, 5, 6, 9, 10, 12, 15])
    return {
        "new stimuli alone": tested[CORE],
        "new stimuli in numbered blocks": tested[[*CORE, "block"]],
        "one person": tested[CORE][tested["p"] == 1],
        "a pretest": tested[CORE][::-1],
        "blank practice": tested[CORE].assign(cat=tested["cat"].where(tested["when"] > 3)),
        "answers for old items": tested[CORE].assign(cat=tested["cat"].where(~new), k=late * 1),
        "alternating": plain[CORE].assign(mode=plain["block"] % 2),
        "three phases": plain[CORE].assign(phase=(plain["block"] + 1) // 2),
        "blocks start again": plain[CORE].assign(block=(plain["block"] - 1) % 4),
        "trials start again": plain[CORE].assign(trial=plain["when"] % 32),
        "responses start": plain[CORE].assign(resp=plain["resp"].where(plain["block"] > 4)),
        "probes": tested[CORE].assign(k=late * 1).sample(frac=1, random_state=0),
        "sorted": tested[CORE].assign(k=late * 1).sort_values(["p", "x", "y"]),
    }


def test_other_signs_of_phases(session):
    assert [
        name for name, each in relatives(session).items() if "train" not in read(each).questions
    ] == []


def test_selectors_that_pick_a_late_part(session):
    frame = session()
    coded = frame[CORE].assign(k=np.where(frame["block"] > 4, "b", "a"))
    assert "--where keeps a late phase" in read(coded, where="k=b").questions["train"]
    for options in ({"where": "k=a"}, {"test_on": "k=b"}, {"memory_by": "k"}):
        assert not read(coded, **options).questions


def test_phases_told_apart_only_by_their_files(session, tmp_path):
    frame = session(blocks=6, tests=0)
    for (person, late), part in frame.groupby(["p", frame["block"] > 4]):
        part[CORE].to_csv(tmp_path / f"s{person}_{'pruef' if late else 'lern'}.csv", index=False)
    assert read(tmp_path, **offered(read(tmp_path).questions["train"])).trains.sum() == 3 * 32


def test_plain_files_raise_no_question(session):
    frame, random = session(blocks=8, tests=0), np.random.default_rng(0)
    half, right = 1 + (frame["block"] > 4), frame["resp"] == frame["cat"]
    columns = {
        "Block": half,
        "day": half,
        "Sitzung": half,
        "date": half.map({1: "2024-03-01", 2: "2024-03-04"}),
        "label": "block" + half.astype(str),
        "trial": frame["within"],
        "lohko": frame["block"],
        "correct": right,
        "feedback": right.map({True: "Correct", False: "Wrong"}),
        "points": right.groupby(frame["p"]).cumsum(),
        "rt": pd.Series(random.random(len(frame))).where(random.random(len(frame)) > 0.1),
        "group": frame["p"] % 2,
        "side": random.choice(["left", "right"], len(frame)),
    }
    assert read(frame[CORE].assign(**columns)).questions == {}
    tested = session()
    assert not read(tested.assign(cat=tested["cat"].where(tested["block"] <= 4))).questions


@pytest.mark.parametrize(
    ("name", "features", "feedback"),
    [
        ("categories", "length,angle", "category"),
        ("speeded", "x,y", "category"),
        ("judgments", "cue1..cue6", "criterion"),
    ],
)
def test_the_examples_raise_no_question(name, features, feedback):
    roles = {"features": features, "feedback": feedback, "participant": "participant"}
    assert not cuefit.read(cuefit.example(name), response="response", **roles).questions


def test_sampling_with_replacement_seldom_looks_like_a_test():
    random, alarms = np.random.default_rng(0), 0
    for stimuli, n in [(16, 40), (64, 100), (100, 400), (1000, 200)] * 15:
        x, y = np.divmod(random.integers(0, stimuli, n), 8)
        cat = np.where(y > 3, "A", "B")
        alarms += bool(
            read(pd.DataFrame({"p": 1, "x": x, "y": y, "cat": cat, "resp": cat})).questions
        )
    assert alarms <= 1


def reversed_late(frame):
    late = frame["block"] > 3
    return frame.assign(cat=frame["cat"].where(~late, frame["cat"].map({"A": "B", "B": "A"}))), late


@pytest.mark.parametrize("coding", ["labels", "numbers", "counts", "interleaved"])
def test_contradictory_feedback_is_asked_about(session, coding):
    frame, late = reversed_late(session(blocks=6, tests=0))
    frame, options = frame[CORE].assign(**{"the game": np.where(late, "moon", "sun")}), {}
    if coding == "numbers":
        frame = frame.assign(cat=10 * frame["x"] + 5.5 * late, resp=frame["y"] * 3.5)
    if coding == "counts":
        frame, options = frame.value_counts().reset_index(name="n"), {"count": "n"}
    if coding == "interleaved":
        frame = frame.sample(frac=1, random_state=0)
    message = read(frame, **options).questions["memory_by"]
    assert "--memory-by 'the game'" in message
    assert "--memory-by none" in message
    apart = read(frame, memory_by="The Game", **options)
    assert not apart.questions
    assert apart.memory_level.tolist() == (frame["the game"] == "sun").astype(int).tolist()
    assert "of the same the game" in apart.memory
    for one in ("none", "p"):
        together = read(frame, memory_by=one, train="all", **options)
        assert not together.questions
        assert not together.memory_level.any()


def test_contradictory_files_are_asked_about(session, tmp_path):
    frame, late = reversed_late(session(blocks=6, tests=0))
    for (person, second), part in frame.groupby(["p", late]):
        part[CORE].to_csv(tmp_path / f"s{person}_run{second + 1}.csv", index=False)
    assert "--file-names '*_{part}' --memory-by part" in read(tmp_path).questions["memory_by"]
    assert not read(tmp_path, file_names="*_{part}", memory_by="part").questions


@pytest.mark.parametrize("seed", range(4))
def test_probabilistic_feedback_is_one_memory(session, seed):
    frame, random = session(seed, blocks=12, tests=0), np.random.default_rng(seed)
    misleading = random.random(len(frame)) < 0.2
    frame["cat"] = frame["cat"].where(~misleading, frame["cat"].map({"A": "B", "B": "A"}))
    frame = frame.assign(
        trial=frame["when"],
        day=frame["block"] > 6,
        run=(frame["block"] + 1) // 2,
        name=frame["cat"].map({"A": "rain", "B": "sun"}),
        correct=frame["cat"] == frame["resp"],
        misleading=misleading,
    )
    assert "memory_by" not in read(frame).questions


def test_counts_have_a_memory_for_each_separate_fit(session):
    counts = session(tests=0).assign(cond=lambda rows: rows["block"] > 2)[[*CORE, "cond"]]
    counts = counts.value_counts().reset_index(name="n")
    study = read(counts, count="n", by="cond")
    assert study.memory_level.tolist() == counts["cond"].astype(int).tolist()


@pytest.mark.parametrize("numeric", [False, True])
def test_a_new_rule_for_stimuli_that_never_repeat(numeric):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((600, 2)), columns=["x", "y"])
    frame = frame.assign(p=frame.index // 200, block=frame.index % 200 // 50)

    def taught(cue):
        cat = 40 * cue if numeric else np.where(cue > 0.5, "A", "B")
        return read(frame.assign(cat=cat, resp=cat)).questions

    assert taught(frame["x"]) == {}
    assert (
        "--memory-by block" in taught(frame["x"].where(frame["block"] < 2, frame["y"]))["memory_by"]
    )


def test_where_does_not_silently_empty_memory(session):
    frame = session(blocks=6, tests=0)
    frame = frame[[*CORE, "block"]].assign(trial=frame["when"], warm=frame["block"] == 1)
    shuffled = frame.drop(columns="warm").sample(frac=1, random_state=0)
    for source, options in [
        (frame, {"where": "warm=False"}),
        (shuffled, {"where": "block=3..4"}),
        (shuffled, {"where": "trial=10.."}),
        (shuffled.drop(columns="block"), {"where": "block=2", "block_size": 8}),
    ]:
        assert "--fit-on in place of --where" in read(source, **options).questions["where"]
        assert not read(source, train="all", **options).questions
    for options in (
        {"where": "block=..3"},
        {"where": "p!=1"},
        {"where": "block=3..4", "memory_by": "block"},
    ):
        assert not read(shuffled, **options).questions
    other_task, late = reversed_late(frame)
    assert not read(other_task.assign(game=late), where="game=True").questions


@pytest.mark.parametrize("where", ["correct=1", "key_resp.rt=0.3..", "keep=yes", "block!=3"])
def test_where_does_not_silently_thin_out_memory(session, where):
    frame, random = session(blocks=6, tests=0), np.random.default_rng(0)
    first = frame["when"] == 0
    columns = {
        "correct": ((frame["resp"] == frame["cat"]) | first) * 1,
        "key_resp.rt": random.random(len(frame)) + first,
        "keep": np.where(first | (random.random(len(frame)) > 0.1), "yes", "no"),
    }
    frame = frame[[*CORE, "block"]].assign(**columns)
    assert "--fit-on in place of --where" in read(frame, where=where).questions["where"]
    assert read(frame, fit_on=where).trains.all()
    assert not read(frame, where=where, train="all").questions


def test_where_may_remove_another_task(session):
    frame = session(blocks=8, tests=0)
    between = frame[CORE].assign(task=np.where(frame["block"] % 2, "judge", "recall"))
    assert not read(between, where="task=judge").questions
    # Each condition trains other stimuli, and leaves the feedback of the rest blank.
    frame = session(blocks=0, tests=12)
    late = frame["block"] > 6
    trained = np.where(late, frame["x"] != 0, frame["x"] < 2)
    cat = pd.Series(np.where(frame["y"] > 1, "A", "B")).where(late, frame["cat"])
    conditions = frame[CORE].assign(cat=cat.where(trained), condition=np.where(late, "b", "a"))
    assert not read(conditions, where="condition=b").questions


@pytest.mark.parametrize(
    ("name", "shown", "hidden"),
    [
        ("showFB", 1, 0),
        ("no_feedback", 0, 1),
        ("is_probe", False, True),
        ("test", "no", "yes"),
        ("Rückmeldung", "ja", "nein"),
    ],
)
def test_a_flag_on_scattered_trials_without_feedback(session, name, shown, hidden):
    frame = session(blocks=8, tests=0)
    probes = (np.random.default_rng(0).random(len(frame)) < 0.25) | (frame["when"] == 0)
    frame = frame[CORE].assign(**{name: np.where(probes, hidden, shown)})
    assert read(frame, **offered(read(frame).questions["train"])).trains.tolist() == list(~probes)


@pytest.mark.parametrize(("name", "early", "late"), [("fb_time", 500, 0), ("TrialPhase", 1, 2)])
def test_a_name_like_a_clocks_or_a_counters_hides_no_phase(session, name, early, late):
    frame = session(blocks=6, tests=0)
    frame = frame[CORE].assign(**{name: np.where(frame["block"] > 4, late, early)})
    assert f"--train {name}={early}," in read(frame).questions["train"]


def test_the_first_of_three_phases_is_not_offered_as_the_training(session):
    frame = session(blocks=6, tests=0)
    frame = frame[CORE].assign(osa=np.array(["alku", "oppi", "loppu"])[(frame["block"] - 1) // 2])
    assert "osa=VALUE,VALUE (choose from alku, loppu, oppi)" in read(frame).questions["train"]


def test_two_blocks_of_new_stimuli_and_a_programs_bookkeeping_are_plain():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((400, 2)), columns=["x", "y"])
    frame = frame.assign(p=frame.index // 100, cat=np.where(frame["x"] > 0.5, "A", "B"))
    half = 1 + frame.index % 100 // 50
    columns = dict.fromkeys(("block", "BlockList.Sample", "miniblock"), half)
    columns |= {"frameRate": random.normal(60, 0.1, 8)[frame.index // 50], "date": 20240300 + half}
    assert read(frame.assign(resp=random.choice(["A", "B"], 400), **columns)).questions == {}


def test_a_problem_that_spans_blocks_is_not_cut_at_each():
    frame = pd.DataFrame(np.random.default_rng(0).random((600, 2)), columns=["x", "y"])
    frame = frame.assign(p=frame.index // 200, block=frame.index % 100 // 50)
    frame["day"] = frame.index % 200 // 100
    cat = np.where(frame["x"].where(frame["day"] == 0, 1 - frame["x"]) > 0.5, "A", "B")
    assert "--memory-by day" in read(frame.assign(cat=cat, resp=cat)).questions["memory_by"]


def test_each_test_remembers_its_own_problem(session):
    frame, late = reversed_late(session(blocks=6, tests=0))
    tested = frame["block"] % 3 == 0
    frame = frame[CORE].assign(
        cat=frame["cat"].where(~tested), part=1 + 2 * late + tested, problem=1 + late
    )
    assert "give --memory-by problem." in read(frame).questions["memory_by"]
    assert not read(frame, memory_by="problem").questions
    assert "has no training" in read(frame, memory_by="part").questions["memory_by"]
    assert not read(frame[~late], memory_by="part").questions
