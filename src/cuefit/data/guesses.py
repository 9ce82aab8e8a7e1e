"""Guess what a table's columns mean. A name nominates a column, and the data must bear it out."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from cuefit.data import values
from cuefit.data.answers.derived import RIGHT, WRONG
from cuefit.data.history import names
from cuefit.data.history.names import PEOPLE
from cuefit.data.history.phases import named_phases
from cuefit.data.history.record import differs
from cuefit.data.reading import Reading
from cuefit.data.table import InputTable
from cuefit.data.values import Codes

_PERSON = re.compile(
    f"{PEOPLE.pattern}|[psu]?id|p|person|(response|worker|user)_?id|prolific_?p?id"
)
_ANSWER = "(resp(onse)?|choice|estimate|judge?ment|answer)"
_RESPONSE = re.compile(rf"((?!corr|true)[a-z]+_)?{_ANSWER}|.*\.(keys|resp)")
_OWN_RESPONSE = re.compile(
    rf"((train(ing)?|test|key|participant|subj(ect)?|user)_)?{_ANSWER}|.*\.(keys|resp)"
)
"""Other prefixes may name another thing, as in prev_response or model_estimate."""
_FEEDBACK = re.compile(
    r"(true_?)?(cat(egory)?|crit(erion)?)|value|outcome|feedback|.*\.cresp|"
    r"corr(ect)?[_ ]?(ans(wer)?|resp(onse)?|cat(egory)?|choice|key)|(category|crit)_?correct"
)
_ACCURACY = re.compile(r"(.*[._])?(acc(uracy)?|corr(ect)?|is_?correct|error|ok|fb|reward)")
_TIME = re.compile(r"(.*[._])?(rt|rts|time|latency|duration)([._].*)?")
_COUNT = re.compile(r"n|count|freq(uency)?|n_?trials")
_FEATURE = re.compile(r"(x|cue|dim(ension)?|feat(ure)?|f|d)[_. ]?\d+|(cue|feature)_\w+")
_SERIES, _WIDE = 3, 10
"""With no column of responses, so many numbered columns or like ones suggest a wide table."""
_RELATED = 0.25
"""The least correlation, or kappa, that responses have with the feedback that they aim at."""


@dataclass
class Guesses:
    """Options that the data bear out, and those that only the user can give."""

    table: InputTable
    reading: Reading
    options: dict[str, Any] = field(default_factory=dict)
    gaps: dict[str, str] = field(default_factory=dict)
    """For each option left to the user, what to give."""
    notes: list[str] = field(default_factory=list)

    def value(self, option: str) -> Any:
        return self.options.get(option) or getattr(self.reading, option)

    def doubt(self, option: str, why: str) -> None:
        """Leave an option to the user, unless it was given."""
        if not getattr(self.reading, option):
            self.options.pop(option, None)
            self.gaps.setdefault(option, why)

    def free(self, form: re.Pattern[str] | None = None) -> list[str]:
        """The columns that have no role yet and hold something, or those with such a name."""
        named = Reading.of(self.reading.given() | self.options).named_columns()
        taken = {values.fold(part) for name in named for part in (name, *name.split(","))}
        return [
            name
            for name in self.table.frame.columns
            if values.fold(name) not in taken and (not form or form.fullmatch(name.casefold()))
            if self.table[name].notna().any()
        ]

    def codes(self, *columns: str) -> Codes:
        """The same number for rows that agree in these columns."""
        parts = [values.levels(self.table[name])[0] for name in columns]
        return values.combinations([np.zeros(len(self.table), np.intp), *parts])[0]

    def answers(self, option: str) -> set[str]:
        """The values in the column, or columns, of this name."""
        columns = [option] if option in self.table else option.split(",")
        found = {each for name in columns for each in values.levels(self.table[name])[1]}
        return set(map(values.key, found)) - {"none", *map(values.key, self.reading.missing)}

    def unexplained(self) -> list[str]:
        """The free columns that vary, and whose names do not say what they are."""
        return [
            name
            for name in self.free()
            if not any(form.fullmatch(name.casefold()) for form in (_TIME, _ACCURACY))
            if not names.counts_parts(name)
            if not any(names.is_a(kind, name) for kind in (names.COUNTER, names.STAGE, names.CLOCK))
            if self.codes(name).any()
        ]


def guess(table: InputTable, reading: Reading) -> Guesses:
    """Fill in the options that `reading` lacks, as far as is safe.

    Parameters
    ----------
    table : InputTable
    reading : Reading

    Returns
    -------
    Guesses
    """
    found = Guesses(table, reading)
    if not table.headed:
        found.doubt("columns", "a name for each column")
        return found
    for step in (_features, _participant, _response, _feedback, _training, _missing_cue, _swapped):
        step(found)
    if (counts := found.free(_COUNT)) and not reading.label_counts:
        found.doubt("count", f"{counts[0]!r}, if a row stands for that many trials")
    return found


def _features(found: Guesses) -> None:
    if found.reading.features or found.reading.stimuli is not None:
        return
    numbered = found.free(_FEATURE)
    families = {re.split("[^a-z]", name.casefold())[0] for name in numbered}
    axes = found.free(re.compile("[xyz]"))
    # Beside no other feedback, y or z may well be the criterion.
    plain_axes = len(axes) == 1 or (axes and (found.reading.feedback or found.free(_FEEDBACK)))
    if len(families) == 1:
        found.options["features"] = tuple(numbered)
    elif plain_axes and not numbered and axes[0].casefold() == "x":
        found.options["features"] = tuple(axes)
    else:
        found.doubt("features", "the columns that describe the stimulus")


def _participant(found: Guesses) -> None:
    reading, table = found.reading, found.table
    if reading.participant or reading.participant_columns or reading.file_names:
        return
    named = sorted(found.free(_PERSON), key=lambda name: not PEOPLE.fullmatch(name))
    for name in named:
        person = found.codes(name)
        together = differs(person).sum() == person.max() + 1
        long_stretches = together and len(table) >= 4 * (person.max() + 1)
        if PEOPLE.fullmatch(name) or reading.stimulus_columns or long_stretches:
            found.options["participant"] = name
        elif not together:
            found.doubt("participant", f"{name!r}, if it names people and not stimuli")
        return
    stems = [re.split(r"[-_. ]", PurePath(file).stem) for file in table.files]
    if sum(len(set(part)) > 1 for part in zip(*stems, strict=False)) > 1:
        found.doubt("file_names", "a pattern such as 'sub{participant}_*', if files share people")
    for name in found.unexplained():
        person = found.codes(name)
        together = differs(person).sum() == person.max() + 1 <= len(table) / 4
        other = names.is_a(names.PHASE, name) or _FEEDBACK.fullmatch(name.casefold())
        if together and len(table.files) == 1 and table[name].notna().all() and not other:
            found.doubt("participant", f"{name!r}, if it names people")


def _response(found: Guesses) -> None:
    reading, table = found.reading, found.table
    if reading.response or reading.summarised or _is_wide(reading):
        return
    named = [name for name in found.free(_RESPONSE) if not _FEEDBACK.fullmatch(name.casefold())]
    filled = [~values.among(table[name], ["", "none"]) for name in named]
    one_a_phase = named and (np.sum(filled, axis=0) <= 1).all()
    own = all(_OWN_RESPONSE.fullmatch(name.casefold()) for name in named)
    alike = all(found.answers(name) == found.answers(named[0]) for name in named)
    if one_a_phase and alike and own:
        found.options["response"] = ",".join(named)
    elif named:
        found.doubt("response", f"perhaps {values.listed(named)}")
    elif columns := _on_one_scale(found):
        person = found.value("participant") or next(iter(found.free(_PERSON)), None)
        row_a_person = person and found.codes(person).max() + 1 == len(table)
        kind = "stimulus" if row_a_person else "participant"
        found.doubt(
            f"{kind}_columns",
            f"the table looks wide. If {columns[0]}..{columns[-1]} hold the responses, a column a "
            f"{kind}, name them here. Otherwise give --response or --label-counts instead",
        )
    else:
        found.doubt("response", "the column of the participants' answers")


def _is_wide(reading: Reading) -> bool:
    return bool(reading.participant_columns or reading.stimulus_columns)


def _on_one_scale(found: Guesses) -> list[str]:
    """A long run of adjacent columns that hold the same kind of values, if there is one."""
    free, table = set(found.unexplained()) - set(found.free(_FEEDBACK)), found.table

    def kind(name: str) -> object:
        if name not in free:
            return name
        numbers = values.is_numeric(values.tidy(table[name], table.decimal))
        return numbers or frozenset(found.answers(name))

    kinds = list(map(kind, table.frame.columns))
    runs = np.cumsum([0, *(a != b for a, b in pairwise(kinds))])
    run = list(table.frame.columns[runs == Counter(runs).most_common(1)[0][0]])
    series = [name for name in run if _stem(name) == _stem(run[-1])]
    return series if len(series) >= _SERIES else run if len(run) >= _WIDE else []


def _stem(name: str) -> str:
    return re.sub(r"\d+", "0", name)


def _feedback(found: Guesses) -> None:
    reading, response = found.reading, found.value("response")
    if reading.feedback or reading.accuracy or reading.exemplars is not None:
        return
    named = found.free(_FEEDBACK)
    keyed = reading.keys or reading.key_table is not None
    if not response or keyed or _is_wide(reading):
        if named:
            found.doubt("feedback", f"perhaps {values.listed(named)}")
        return
    fitting = [name for name in named if _is_followed(found, name, response)]
    if fitting:
        # People who do badly may not follow the feedback, so its labels keep a column in the race.
        labels = found.answers(fitting[0])
        fitting = [name for name in named if name in fitting or found.answers(name) == labels]
    if len(fitting) == 1:
        found.options["feedback"] = fitting[0]
    elif fitting:
        found.doubt("feedback", f"one of {values.listed(fitting)}")
    elif named:
        why = (
            f"perhaps {named[0]!r}, but the responses do not follow it. It may need --keys, or "
            "belong in --accuracy"
        )
        found.doubt("feedback", why)
    elif others := [name for name in found.unexplained() if _answers_to(found, name, response)]:
        found.doubt("feedback", f"perhaps {values.listed(others)}")
    elif len(cues := found.options.get("features", ())) > 1 and _is_followed(
        found, cues[-1], response
    ):
        found.doubt("features", f"{','.join(cues)}, unless {cues[-1]} is the feedback")
    else:
        for name in found.free(_ACCURACY):
            if found.answers(name) <= {*RIGHT, *WRONG}:
                found.doubt("accuracy", f"{name!r}, if it says whether the response was right")


def _answers_to(found: Guesses, column: str, response: str) -> bool:
    """Whether a column holds what the responses aim at: their labels, or their scale."""
    shown, said, table = found.answers(column), found.answers(response), found.table
    two_of_a_scale = len(shown) == 2 and len(said) > 6 and all(map(values.is_number, said))
    if len(shown) > 1 and shown <= said and not two_of_a_scale:
        return True
    if response not in table or min(len(shown), len(said)) < 2:
        return False
    criterion, estimate = (values.numbers(table[n], table.decimal)[0] for n in (column, response))
    criterion, estimate = criterion[np.isfinite(criterion)], estimate[np.isfinite(estimate)]
    if not len(criterion) or not len(estimate):
        return False
    # A few whole numbers that differ from the responses' are categories under other codes.
    if len(said) <= 6 and len(table) > 4 * len(said) and not said <= shown:
        return False
    inside = (estimate >= criterion.min()) & (estimate <= criterion.max())
    return bool(inside.mean() >= 0.5)


def _is_followed(found: Guesses, column: str, response: str) -> bool:
    """Whether responses also go with it, as they do not with accuracy, points or reversed codes."""
    if not _answers_to(found, column, response):
        return False
    if response not in found.table:
        return True
    both = pd.concat([found.table[name].astype(object) for name in (column, response)])
    codes, labels = values.levels(both)
    codes = codes.reshape(2, -1)
    shown, said = codes[:, (codes >= 0).all(axis=0)]
    if min(len(set(shown)), len(set(said))) < 2:
        return False
    # Taken as accuracy, a column of 0 and 1 may say that people did even better.
    if labels == ("0", "1") and shown.mean() > (shown == said).mean():
        return False
    chance = (np.bincount(shown, minlength=len(labels)) / len(shown))[said].mean()
    kappa = ((shown == said).mean() - chance) / (1 - chance)
    numbers = values.numbers(pd.Series(labels), found.table.decimal)[0]
    pairs = pd.DataFrame({"shown": numbers[shown], "said": numbers[said]})
    return bool(kappa > _RELATED or pairs.corr("spearman").to_numpy()[0, 1] > _RELATED)


def _training(found: Guesses) -> None:
    if not found.value("feedback") or found.reading.train or found.reading.exemplars is not None:
        return
    phases = named_phases(found.table)
    for name, (training, testing) in phases.items():
        if len(phases) == 1 and len(found.answers(name)) == len(training) + len(testing):
            found.options["train"] = (f"{name}={','.join(training)}",)


def _stimulus(found: Guesses) -> list[str]:
    """The columns that tell one person's stimulus from another's, if they are known."""
    features = found.value("features")
    columns = [name for name in (found.value("participant"), *features) if name]
    return columns if features and all(name in found.table for name in columns) else []


def _variety(found: Guesses, columns: list[str], outcome: str) -> tuple[int, int]:
    """Among rows that agree in these columns: the extra values of an outcome, and the repeats."""
    filled = ~values.among(found.table[outcome], [""])
    cases = len(np.unique(found.codes(*columns)[filled]))
    return len(np.unique(found.codes(*columns, outcome)[filled])) - cases, filled.sum() - cases


def _missing_cue(found: Guesses) -> None:
    """Guessed features may lack a cue that has a name of another kind."""
    stimulus = _stimulus(found)
    feedback = found.value("feedback") or next(iter(found.free(_FEEDBACK)), None)
    if (
        "features" not in found.options
        or not stimulus
        or not feedback
        or feedback not in found.table
    ):
        return
    if not _variety(found, stimulus, feedback)[0]:
        return
    for name in found.unexplained():
        extra, repeats = _variety(found, [*stimulus, name], feedback)
        recodes = not _variety(found, [feedback], name)[0]
        if not extra and repeats >= 8 and not recodes:
            listed = ",".join(found.options["features"])
            found.doubt("features", f"{listed}, and perhaps {name}, on which the feedback depends")
            return


def _swapped(found: Guesses) -> None:
    stimulus, response, feedback = (
        _stimulus(found),
        found.value("response"),
        found.value("feedback"),
    )
    if not stimulus or not all(name and name in found.table for name in (response, feedback)):
        return
    varying, repeats = _variety(found, stimulus, response)
    if not varying and repeats >= 8 and _variety(found, stimulus, feedback)[0]:
        found.notes.append(
            f"{response!r} and {feedback!r} look swapped: the response never varies for a "
            "stimulus, and the feedback does"
        )
        found.doubt("response", f"{response!r} or {feedback!r}")
        found.doubt("feedback", f"{feedback!r} or {response!r}")
