"""How an experiment is run: its options, and their defaults for each task."""

import re
from dataclasses import dataclass
from math import inf
from typing import Any

from cuefit.errors import InputError
from cuefit.experiments.presets import PRESETS
from cuefit.options import Options, one_of, option, positive, table, text, texts, whole, words

_PICTURES = {"colours": (), "line_lengths": None, "line_angles": None}
DEFAULTS: dict[str, dict[str, Any]] = {
    "estimation": {
        "title": "Learning to estimate",
        "blocks": 10,
        "trials": None,
        "test_blocks": 2,
        "directions": "shown",
        "answer_range": None,
        "break_even": None,
        "error_cap": None,
        "feedback_time": 1000,
        "cues": None,
        "models": "mapping,exemplar-simple,regression,mean,constant",
    },
    "classification": {
        "title": "Learning to classify",
        "blocks": 4,
        "trials": None,
        "test_blocks": 8,
        **_PICTURES,
        "keys": (),
        "key_order": "counterbalanced",
        "fixation": 500,
        "feedback_time": 1000,
        "gap": 500,
        "deadline": None,
        "bonus": None,
        "currency": "$",
        "models": "gcm,prototype,guessing",
    },
    "similarity": {"title": "Rating similarity", "blocks": 10, **_PICTURES, "gap": 500},
}
"""For each task, the options that it alone takes, with their defaults."""


HEX_COLOUR = r"#[0-9a-fA-F]{6}"


def _colours(value: Any) -> tuple[str, ...]:
    if not all(re.fullmatch(HEX_COLOUR, each) for each in words(value)):
        raise InputError("colours such as #a0522d, separated by commas")
    return words(value)


def _keys(value: Any) -> tuple[str, ...]:
    keys = tuple(each.lower() for each in words(value))
    if len(set(keys)) < len(keys) or not all(re.fullmatch("[a-z0-9]", each) for each in keys):
        raise InputError("a different letter or digit for each category, such as f,j")
    return keys


def _range(value: Any) -> tuple[float, float]:
    low, high = map(float, value.split("..") if isinstance(value, str) else value)
    if not -inf < low < high < inf:
        raise InputError("a lower and a higher number, such as 0..100")
    return low, high


@dataclass(frozen=True, kw_only=True)
class Procedure(Options):
    """How to run the experiment.

    These are the options of `experiment` and of `cuefit experiment`. One that is left out takes
    its value from the preset, or else from the task. One that the task does not use is refused.

    Parameters
    ----------
    preset : str, optional
        A key of `PRESETS`, which supplies items and options.
    environment : str, optional
        A key of `ENVIRONMENTS`, to use in place of a table of items.
    task : {"estimation", "classification", "similarity"}, optional
        By default, items with a `criterion` are estimated, those with a `category` are classified,
        and others are rated for similarity.
    features : str or sequence of str, optional
        The items' feature columns. By default, every column that has no other meaning.
    participants, sessions : int, default 24 and 1
        How many trial lists are written.
    seed : int, default 0
        Fixes every random choice in the trial lists.
    blocks, trials, test_blocks : int, optional
        A session's blocks of training or of ratings, its training trials over all blocks, and the
        showings of each test item.
    directions : {"shown", "hidden", "both"}, optional
        Estimation: whether participants are told which way each cue points. "both" tells every
        second one. The default is "shown" for binary cues, and "hidden" for a card with bars.
    answer_range : str or pair of float, optional
        Estimation: the answers that are accepted. By default, round numbers around the criterion.
    break_even, error_cap : float, optional
        Estimation: an answer earns `100 * (1 - (min(error, error_cap) / break_even)**2)` points.
        The defaults are the SD of the training criterion, and twice `break_even`.
    cues : path or pandas.DataFrame, optional
        Estimation: a row for each cue with its `name`, and the words `first` and `second` for a
        binary cue, or optionally `lowest`, `highest` and `unit` for a bar.
    colours : str or sequence of str, optional
        A colour such as "#a0522d" for each stimulus.
    line_lengths, line_angles : str or pair of float, optional
        The pixels and degrees at which the smallest and largest `length` and `angle` are drawn.
        By default, those features are taken to be pixels and degrees.
    keys : str or sequence of str, optional
        Classification: a letter or digit for each category.
    key_order : {"counterbalanced", "fixed"}, optional
        Classification: whether the keys rotate between participants.
    fixation, feedback_time, gap, deadline : int, optional
        Milliseconds for the fixation point, the feedback, the blank between trials and the answer.
        In estimation, the participant may go on once `feedback_time` has passed.
    bonus : float, optional
        Classification: the amount that each answer wins or loses.
    currency : str, default "$"
        The sign before the bonus.
    title, instructions : str, optional
        The page's heading, and its opening paragraph.
    models : str or sequence of str, optional
        The models that the exported analysis fits.
    jspsych : path, optional
        A `node_modules` folder from which jsPsych is copied, so that the task runs offline.
    """

    preset: str | None = option(one_of(*PRESETS), "NAME", "a published procedure, listed above")
    environment: str | None = option(text, "NAME", "built-in items, such as 5-4 or shepard-2")
    task: str | None = option(
        one_of(*DEFAULTS), "|".join(DEFAULTS), "the task (default: what the items' columns imply)"
    )
    features: tuple[str, ...] = option(words, "A,B", "the items' feature columns", ())
    participants: int = option(whole(1), "N", "how many trial lists to write", 24)
    sessions: int = option(whole(1), "N", "sessions per participant (default: 1)")
    seed: int = option(whole(0), "N", "fixes every random choice", 0)

    blocks: int = option(whole(1), "N", "blocks of training or of ratings in a session")
    trials: int | None = option(whole(1), "N", "training trials in a session, over all blocks")
    test_blocks: int = option(whole(0), "N", "showings of each test item (estimation: 2, else 8)")

    directions: str = option(
        one_of("shown", "hidden", "both"),
        "shown|hidden|both",
        "estimation: mark the favourable cue values, or do so for half of the participants",
    )
    answer_range: tuple[float, float] | None = option(
        _range, "LOW..HIGH", "estimation: the answers accepted (default: around the criterion)"
    )
    break_even: float | None = option(
        positive, "N", "estimation: the error that earns no points (default: the criterion's SD)"
    )
    error_cap: float | None = option(
        positive, "N", "estimation: larger errors cost no more (default: twice --break-even)"
    )
    cues: Any = option(
        table, "FILE", "estimation: each cue's name, with first, second or lowest, highest, unit"
    )

    colours: tuple[str, ...] = option(_colours, "#RRGGBB,...", "one colour per stimulus", ())
    line_lengths: tuple[float, float] | None = option(
        _range, "LOW..HIGH", "pixels for the smallest and largest length (default: as given)"
    )
    line_angles: tuple[float, float] | None = option(
        _range, "LOW..HIGH", "degrees for the smallest and largest angle (default: as given)"
    )
    keys: tuple[str, ...] = option(_keys, "F,J", "classification: one key per category", ())
    key_order: str = option(
        one_of("fixed", "counterbalanced"),
        "fixed|counterbalanced",
        "classification: who gets which",
    )
    fixation: int = option(whole(0), "MS", "classification: fixation point (default: 500)")
    feedback_time: int = option(
        whole(0), "MS", "how long feedback stays; in estimation, at least (default: 1000)"
    )
    gap: int = option(whole(0), "MS", "blank screen between trials (default: 500)")
    deadline: int | None = option(whole(100), "MS", "classification: time allowed for an answer")
    bonus: float | None = option(positive, "AMOUNT", "classification: won or lost on each trial")
    currency: str = option(text, "SIGN", "classification: the bonus's currency (default: $)")

    title: str = option(text, "TEXT", "the page's heading")
    instructions: str | None = option(text, "TEXT", "replaces the opening paragraph")
    models: tuple[str, ...] = option(texts, "A,B", "the models that analysis.toml fits", ())
    jspsych: str | None = option(table, "DIR", "a node_modules folder to copy, for offline use")
