"""Signs that some rows hold a correct answer which the participant was never shown."""

import re
from dataclasses import dataclass
from shlex import quote

import numpy as np
import pandas as pd

from cuefit.data import values
from cuefit.data.history import names
from cuefit.data.history.record import Record, alike, file_column, numbered
from cuefit.data.table import InputTable
from cuefit.data.values import Codes, Mask

_MOST_PHASES = 6
"""A column of numbers with more values than this for one person is a score or a setting."""
_PEOPLE_EXAMINED = 40
_SURPRISE = 6.5
"""Random sampling with replacement reaches this in about 1 of 1,000 simulated people."""
_DATE = re.compile(r"\d+[-/.]\w+[-/.]\d+.*|\d+:\d\d.*|20\d{6}.*")
_NO_YES = [("0", "1"), ("false", "true"), ("no", "yes"), ("n", "y"), ("off", "on"), ("nein", "ja")]


@dataclass(frozen=True)
class Hint:
    """What suggests phases, and the option that would keep the likely test out of memory."""

    cause: str
    option: str = "--train COLUMN=VALUE"

    def __str__(self) -> str:
        return (
            f"{self.cause}, yet these rows hold correct answers, which would enter memory. Say "
            f"which rows showed feedback, as {self.option}, or give --train all if every one did."
        )


def _option(column: str, levels: list[str], relation: str = "=") -> str:
    return f"--train {quote(column + relation + ','.join(levels[:12]))}"


def named_phases(table: InputTable) -> dict[str, tuple[list[str], list[str]]]:
    """The columns that call some rows training and others a test.

    Returns
    -------
    dict
        For each such column, its values for training and its values for a test.
    """
    found = {}
    for name, column in table.frame.items():
        if column.dtype.kind != "O":
            continue
        words = [cell for cell in values.distinct(column)[1] if isinstance(cell, str)]
        if names.TESTING.search(" ".join(words)):
            levels = sorted(values.merged(map(values.spelling, words)), key=values.natural)
            testing = list(filter(names.TESTING.search, levels))
            training = [w for w in filter(names.TRAINING.search, levels) if w not in testing]
            if training:
                found[str(name)] = training, testing
    return found


def called_a_test(taught: Record, everything: InputTable) -> Hint | None:
    """A row that a column calls a test, even if --where has removed the training."""
    for name, (training, testing) in named_phases(everything).items():
        cells = taught.table[name].iloc[taught.rows]
        if (tests := values.among(cells, testing)).any():
            cell = values.clean(cells.iloc[tests.argmax()])
            cause = f"{taught.place(tests.argmax())}, column {name!r}: {cell!r} marks a test row"
            return Hint(cause, _option(name, training))
    return None


def ends_without_feedback(record: Record, answered: Mask) -> bool:
    """Whether most people end with a stretch of blank feedback, so that the file marks its test."""
    backwards = pd.Series(answered[::-1]).groupby(record.person[::-1]).cummax().to_numpy()[::-1]
    tail, rows = np.bincount(record.person, ~backwards), np.bincount(record.person)
    # A shorter tail could be the few new items that end a test whose old items hold answers.
    return bool((tail >= np.maximum(rows / 10, 8)).sum() > record.people / 2)


def in_columns(taught: Record, outcome: Codes, ordered: bool) -> Hint | None:
    """A column, or the files, that divide the rows with feedback into phases.

    Parameters
    ----------
    taught : Record
        The rows that would fill memory, from first to last.
    outcome : array of int
        The same number for rows with the same response and feedback.
    ordered : bool
        Whether the rows are single trials.

    Returns
    -------
    Hint or None
    """
    spare = {name: found for name in taught.spare_columns if (found := taught.levels(name))}
    counting = {name for name, each in spare.items() if _counts(taught, name, each, spare)}
    for name, (codes, levels) in spare.items():
        partly_filled = ordered and _phased(taught, codes < 0)
        if name in counting or partly_filled or _scores(taught, codes, outcome):
            continue
        filled = taught.take(codes >= 0)
        if sign := _in_column(filled, name, codes[codes >= 0], levels, ordered):
            return sign
    if not ordered:
        return None
    # A loop's counter marks its rows best, as it is filled even where a response is not.
    columns = sorted(taught.spare_columns, key=lambda name: not names.is_a(names.COUNTER, name))
    for name in filter(None, (*columns, taught.reading.response)):
        if sign := _filled_in_part(taught, name):
            return sign
    parts = [spare[name][0] for name in counting if not names.is_a(names.COUNTER, name)]
    for name in sorted(counting):
        if names.is_a(names.COUNTER, name) and (sign := _restarted(taught, name, parts)):
            return sign
    return _in_files(taught, [spare[name][0] for name in counting])


def _counts(
    taught: Record,
    name: str,
    column: tuple[Codes, tuple[str, ...]],
    spare: dict[str, tuple[Codes, tuple[str, ...]]],
) -> bool:
    """Whether a column plainly counts trials, blocks or days."""
    codes, levels = column
    if all(map(_DATE.fullmatch, levels)):
        return True
    if names.is_a(names.COUNTER, name) and not (
        names.is_a(names.STAGE, name) and _phased(taught, codes)
    ):
        return True
    if not numbered(levels):
        return False
    back = taught.steps(codes) < 0
    if names.counts_parts(name) or names.counts_parts(levels[0]):
        # Blocks may start again with a new day or file. Otherwise a new phase has begun.
        for other in filter(names.counts_parts, spare.keys() - {name}):
            back &= ~(taught.steps(spare[other][0]) > 0)
        back &= ~taught.switches(taught.file)
        # One person may have had to start over.
        return len(np.unique(taught.person[back])) < taught.people / 4
    sizes = np.bincount(taught.cells(codes))
    equal = np.mean(sizes == np.median(sizes)) > 0.9
    return len(levels) > 3 and equal and not back.any() and not names.is_a(names.PHASE, name)


def _scores(taught: Record, codes: Codes, outcome: Codes) -> bool:
    """Whether a column follows from the response and the feedback, as accuracy does."""
    outcomes = taught.distinct(outcome)
    few = outcomes <= min(len(taught) / 2, taught.people * _MOST_PHASES**2)
    return few and taught.distinct(outcome, codes) == outcomes and not taught.in_one_piece(codes)


def _in_column(
    taught: Record, name: str, codes: Codes, levels: tuple[str, ...], ordered: bool
) -> Hint | None:
    switches = taught.switches(codes)
    if not switches.any():
        return None
    at = switches.argmax()
    if all(map(values.is_number, levels)):
        fractions = len(levels) > 3 and not all(level.lstrip("-").isdigit() for level in levels)
        if fractions or taught.distinct(codes) > _MOST_PHASES * taught.people:
            return None
    before, after = levels[codes[at - 1]], levels[codes[at]]
    flagged = _flag_for_training(name, levels)
    # Of three phases or more, the first may be practice or a pretest, or one of several trainings.
    likely = flagged or list(filter(names.TRAINING.search, levels))
    option = _option(name, likely or [before])
    if not likely and len(levels) > 2:
        option = f"{_option(name, ['VALUE', 'VALUE'])} (choose from {values.listed(levels, 12)})"
    place = f"{taught.place(at)}: column {name!r}"
    if flagged or (ordered and _phased(taught, codes)):
        return Hint(f"{place} switches from {before!r} to {after!r}, as at a new phase", option)
    if len(levels) <= 3 and (level := _with_own_stimuli(taught, codes)) is not None:
        cause = f"{place} has some stimuli under {levels[level]!r} alone, as a test has"
        return Hint(cause, _option(name, [levels[level]], "!="))
    return None


def _flag_for_training(name: str, levels: tuple[str, ...]) -> list[str]:
    """The value for trials with feedback, if the column says yes or no to a test or to feedback."""
    spelt = {level.casefold(): level for level in levels}
    pair = next((each for each in _NO_YES if set(each) == spelt.keys()), None)
    if not pair or not names.is_a(names.FLAG, name):
        return []
    words = names.words(name)
    denied = not {"no", "without"}.isdisjoint(words.split())
    no, yes = spelt[pair[0]], spelt[pair[1]]
    return [yes if bool(names.TESTING.search(words)) == denied else no]


def _phased(taught: Record, codes: np.ndarray) -> bool:
    """Whether a column switches once, or seldom, for a good share of the people."""
    switches = np.bincount(taught.person, taught.switches(codes))
    if np.count_nonzero(switches) < max(taught.people / 4, 1):
        return False
    stretches = np.bincount((taught.switches(codes) | ~taught.follows).cumsum())[1:]
    once = switches.max() == 1 and stretches.min() >= 2
    return bool(once) or taught.in_stretches(codes)


def _with_own_stimuli(taught: Record, codes: Codes) -> int | None:
    """A level that shares some stimuli with the others, and has far too many to itself."""
    item = taught.cells(taught.item)
    shown = np.bincount(item)
    for level in np.unique(codes):
        inside = np.bincount(item, codes == level)
        alone, shared = (inside == shown).sum(), ((inside > 0) & (inside < shown)).sum()
        share = np.bincount(taught.person, codes == level) / np.bincount(taught.person).clip(1)
        chance = (share[taught.person] ** shown[item] / shown[item]).sum()
        if shared >= alone / 8 and alone > 2 * chance + 3 * np.sqrt(chance) + taught.people:
            return int(level)
    return None


def _filled_in_part(taught: Record, name: str) -> Hint | None:
    blank = values.among(taught.table[name].iloc[taught.rows], [""])
    switches = taught.switches(blank)
    if not _phased(taught, blank):
        return None
    at = switches.argmax()
    verb, relation = ("stops", "!=") if blank[at] else ("starts", "=")
    cause = f"{taught.place(at)}: column {name!r} {verb} being filled, as at a new phase"
    return Hint(cause, _option(name, ["NA"], relation))


def _restarted(taught: Record, name: str, parts: list[Codes]) -> Hint | None:
    """A trial counter that starts again in runs of unequal length, with no new block or file."""
    number = taught.numbers(name)
    falls = taught.steps(number) < 0
    again = falls & (number <= 1)
    if again.sum() <= falls.sum() / 2:  # The rows are out of order, which is another question.
        return None
    for codes in (*parts, taught.file):
        again &= ~taught.switches(codes)
    run = (again | ~taught.follows).cumsum() - 1
    lengths = pd.Series(np.bincount(run)[run]).groupby(taught.person)
    if (lengths.min() < 0.75 * lengths.max()).mean() <= 0.5:
        return None
    return Hint(f"{taught.place(again.argmax())}: column {name!r} starts again, as at a new phase")


def _in_files(taught: Record, counting: list[Codes]) -> Hint | None:
    """Files of one person that neither their numbers nor a column mark as sessions."""
    switches = taught.switches(taught.file)
    tests = np.array([bool(names.TESTING.search(file)) for file in taught.table.files])
    unexplained = switches.copy()
    for codes in counting:
        if taught.in_stretches(codes):
            unexplained &= ~(taught.steps(codes) > 0)
    for at in np.flatnonzero(unexplained | taught.switches(tests[taught.file])):
        pair = [taught.table.files[each] for each in taught.file[at - 1 : at + 1]]
        if not alike(pair):
            option, parts = file_column(taught.files_of(at), taught.reading)
            first = next(filter(names.TRAINING.search, parts), parts[0])
            cause = f"{pair[0]} and {pair[1]} may be two phases of one participant"
            return Hint(cause, f"{option} {_option('part', [first])}")
    return None


def new_stimuli(taught: Record, directions: tuple[int, ...] = (1, -1)) -> Hint | None:
    """Stimuli that arrive only after the others have been repeated, or leave before that."""
    people = taught.some_people(_PEOPLE_EXAMINED)
    events = {1: "new stimuli begin after", -1: "some stimuli end for good before"}
    for direction in directions:
        spans = [span[::direction] for span in people]
        found = [_late_arrival(taught.item[span]) for span in spans]
        surprise = np.array([each for each, _ in found])
        if np.mean(surprise > _SURPRISE) >= 1 / 3:
            at = spans[surprise.argmax()][found[surprise.argmax()][1]]
            event = f"{events[direction]} the others are repeated"
            return Hint(f"{taught.place(at)}: {event}, as in a test")
    return None


def _late_arrival(items: Codes) -> tuple[float, int]:
    """How unlikely shuffled rows are to bring so many stimuli so late, as -log p, and from where.

    A stimulus with c of the n rows misses the first t with a chance of at most (1 - t / n) ** c.
    Chernoff's bound gives the chance that as many do as were seen to.
    """
    _, first, counts = np.unique(items, return_index=True, return_counts=True)
    first.sort()
    count, stimuli = np.unique(counts, return_counts=True)
    tilts = 2.0 ** np.arange(-2, 5)
    best = (0.0, 0)
    # A new phase would begin with a new stimulus after one of the longest waits for one.
    for before in np.argsort(-np.diff(first), kind="stable")[:3] + 1:
        chance = (1 - first[before] / len(items)) ** count
        bound = (
            tilts * (len(first) - before) - np.log1p(np.outer(np.expm1(tilts), chance)) @ stimuli
        )
        best = max(best, (float(bound.max()), int(first[before])))
    return best


def picked_and_new(record: Record, picked: Mask, trains: Mask, how: str) -> Hint | None:
    """Rows that an option picks after the others, with stimuli that the others lack.

    Parameters
    ----------
    record : Record
        The trials from first to last.
    picked, trains : array of bool
        For each of them, whether the option picks it, and whether it would fill memory.
    how : str
        The option, as the user gave it.

    Returns
    -------
    Hint or None
    """
    item = record.cells(record.item)
    later = pd.Series(~picked).groupby(record.person).cummax().to_numpy()
    novel = picked & trains & later & ~np.isin(item, item[~picked])
    if not novel.any():
        return None
    place = f"{record.place(novel.argmax())}, column {record.reading.feedback!r}"
    return Hint(f"{place}: {how} picks a late part with stimuli that occur nowhere else")
