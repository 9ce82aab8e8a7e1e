"""Make the trials behind published learning curves, from the design that the paper describes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from cuefit.data import files, values
from cuefit.data.files import InputTable
from cuefit.data.reading import Reading
from cuefit.errors import InputError
from cuefit.models.parameters import Array
from cuefit.options import Options, option, whole
from cuefit.options import table as as_table

MOST_TRIALS = 1_000_000
"""More than this come from a slip, such as trial numbers in the column of the blocks."""

_OF_FILES = ("sheet", "decimal", "encoding", "columns", "summary_rows", "short_rows")
_OF_TRIALS = ("features", "feedback", "labels", "positive_words", "order", "task")
"""The options for reading that still have a meaning: for the two tables, and for the trials."""


@dataclass(frozen=True, kw_only=True)
class Design(Options):
    """How the trials are made."""

    block_length: int | None = option(whole(1), "N", "trials in a block")
    sequences: int = option(whole(1), "N", "random orders for each curve", 4)


def trials_for(
    source: Any,
    structure: Any,
    points: tuple[str, ...],
    error: str | None,
    reading: Reading,
    design: Design,
    seed: int,
) -> tuple[pd.DataFrame, Reading]:
    """Trials in random orders, each with the error rate of its point, and how to read them.

    `source` has a row per point. The last of `points` is the block, and the others name the curve.
    """
    if not error:
        raise InputError("Name the column of the published error rates with --error.")
    _check_options(reading)
    own = {name: getattr(reading, name) for name in _OF_FILES}
    rates = files.load(source, Reading(features=points, response=error, **own))
    listed = files.load_beside(as_table(structure), "--structure", reading)
    keys = [rates.name(name) for name in points]
    published = _published(rates, keys, rates.name(error))
    stimuli = _stimuli(listed, reading, list(published))

    *problem, block = keys
    trials: list[pd.DataFrame] = []
    rng, sequence = np.random.default_rng(seed), _unused("sequence", published, stimuli)
    members = _curve_names(listed, problem)
    for name, rows in published.groupby(_curve_names(rates, problem), sort=False):
        own_stimuli = stimuli[members == name]
        if own_stimuli.empty:
            curve = " and ".join(f"{key} {value}" for key, value in rows[problem].iloc[0].items())
            raise InputError(f"{listed.title} has no stimuli for {curve}.")
        blocks, length = rows[block].max(), design.block_length or len(own_stimuli)
        if blocks * length * design.sequences > MOST_TRIALS:
            raise InputError(
                f"{design.sequences} sequences of {blocks} blocks of {length} trials are too many. "
                f"Check that {block!r}, the last of --points, numbers the blocks."
            )
        # A block that was not published is run all the same, but has no rate to be fitted.
        rate = rows.set_index(block).reindex(np.arange(blocks).repeat(length) + 1)
        rate = rate.assign(**rows[problem].iloc[0]).reset_index()
        for _ in range(design.sequences):
            order = own_stimuli.iloc[random_order(len(own_stimuli), length, blocks, rng)]
            each = pd.concat([rate, order.reset_index(drop=True)], axis=1)
            trials.append(each.assign(**{sequence: len(trials) + 1}))
    kept = Reading(**{name: getattr(reading, name) for name in _OF_TRIALS})
    settled: dict[str, Any] = {"train": "all", "trial_order": "rows", "memory_by": "none"}
    return pd.concat(trials, ignore_index=True), replace(kept, participant=sequence, **settled)


def random_order(stimuli: int, length: int, blocks: int, rng: np.random.Generator) -> Array:
    """Each block holds the stimuli equally often, in a random order.

    If its length does not allow that, shuffled passes through the stimuli follow one another.
    """
    cycle = length if length % stimuli == 0 else stimuli
    passes = [rng.permutation(cycle) % stimuli for _ in range(0, length * blocks, cycle)]
    return np.concatenate(passes)[: length * blocks]


def _check_options(reading: Reading) -> None:
    if not reading.features or not reading.feedback:
        raise InputError("Name the columns of --structure with --features and --feedback.")
    usual = Reading().given()
    for name, value in reading.given().items():
        if name not in (*_OF_FILES, *_OF_TRIALS) and (name not in usual or value != usual[name]):
            raise InputError(
                f"--{name.replace('_', '-')} describes trials, which cuefit makes itself from "
                "--structure. Leave it out."
            )


def _stimuli(listed: InputTable, reading: Reading, published: list[str]) -> pd.DataFrame:
    """The structure without the columns that the published table has too."""
    named = {name.casefold() for name in (*reading.features, listed.name(str(reading.feedback)))}
    for name in (each for each in published if each.casefold() in named):
        raise InputError(f"{name!r} is a column of the curves, and cannot describe a stimulus too.")
    return listed.frame.drop(columns=[listed.name(name) for name in published if name in listed])


def _published(rates: InputTable, keys: list[str], error: str) -> pd.DataFrame:
    blocks, errors = rates.numbers(keys[-1]), rates.numbers(error)
    rates.refuse(
        ~((blocks >= 1) & (blocks <= MOST_TRIALS)) | (blocks % 1 != 0),
        keys[-1],
        "is no block's number. The last of --points must count the blocks from 1.",
    )
    rates.refuse(~((errors >= 0) & (errors <= 1)), error, "is no error rate from 0 to 1.")
    rates.refuse(
        pd.MultiIndex.from_arrays([_curve_names(rates, keys[:-1]), blocks]).duplicated(),
        keys[-1],
        "occurs twice in one curve. Add to --points the column that tells the curves apart.",
    )
    return rates.frame[keys].assign(**{keys[-1]: blocks.astype(int), error: errors})


def _curve_names(table: InputTable, columns: list[str]) -> Array:
    """Each row's curve as text, in which 1 and 1.0, or II and ii, are the same."""
    for name in columns:
        table.refuse(values.levels(table[name])[0] < 0, name, "names no curve.")
    parts = [np.array(known)[codes] for codes, known in (values.levels(table[n]) for n in columns)]
    return np.array(
        [", ".join(part[row] for part in parts).casefold() for row in range(len(table))]
    )


def _unused(name: str, *tables: pd.DataFrame) -> str:
    while any(name == column.casefold() for table in tables for column in table):
        name += "_"
    return name
