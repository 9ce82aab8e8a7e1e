"""Put items in order."""

from itertools import combinations
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuefit.experiments.items import Items

USUAL_CLASSIFICATIONS = 320

Positions = NDArray[np.intp]


class Phase(NamedTuple):
    """Training or test: how often each of its `items` occurs, in how many trials and blocks."""

    name: str
    items: Positions
    frequency: NDArray[np.float64]
    trials: int
    blocks: int


class Block(NamedTuple):
    """The columns that a block's trials share, and the table row that each of them shows."""

    columns: dict[str, Any]
    shown: Positions


def shuffled_blocks(
    frequency: NDArray[np.float64], trials: int, blocks: int, rng: np.random.Generator
) -> list[Positions]:
    """The items of each block, as positions in `frequency`.

    Every item occurs within one trial of its share, by systematic sampling. Its occurrences are
    spread evenly over the blocks, and each block is shuffled.
    """
    order = rng.permutation(len(frequency))
    edges = np.cumsum(frequency[order]) / frequency.sum() * trials
    drawn = np.searchsorted(edges[:-1], np.arange(trials) + rng.uniform(0.001, 0.999))
    counts = np.bincount(drawn, minlength=len(frequency))
    occurrence = np.arange(trials) - (np.cumsum(counts) - counts)[drawn]
    due = (occurrence + rng.random(len(frequency))[drawn]) / counts[drawn]
    items = order[drawn[np.argsort(due)]]
    block = np.arange(trials) * blocks // trials
    starts = np.searchsorted(block, np.arange(1, blocks))
    return np.split(items[np.lexsort((rng.random(trials), block))], starts)


def paired_blocks(stimuli: int, blocks: int, rng: np.random.Generator) -> list[Block]:
    """Every pair of stimuli once a block, changing sides each block.

    A pair is given by its row among all ordered pairs: `first * stimuli + second`.
    """
    left, right = rng.permuted(list(combinations(range(stimuli), 2)), axis=1).T
    in_even_blocks, in_odd_blocks = right * stimuli + left, left * stimuli + right
    orders = shuffled_blocks(np.ones(len(left)), len(left) * blocks, blocks, rng)
    return [
        Block(
            {"phase": "ratings", "block": number},
            (in_odd_blocks if number % 2 else in_even_blocks)[order],
        )
        for number, order in enumerate(orders, 1)
    ]


def training_trials(items: Items, blocks: int) -> int:
    """The default length of training: whole rounds, in which the rarest stimulus occurs once."""
    frequency = items.table[items.trained].groupby("stimulus")["frequency"].sum()
    once = round(frequency.sum() / frequency.min())
    return once * (blocks if items.task == "estimation" else ceil(USUAL_CLASSIFICATIONS / once))


def phases(items: Items, trials: int, blocks: int, test_blocks: int) -> list[Phase]:
    """Training, and a test if there are items for one."""
    table = items.table.reset_index(drop=True)
    frequency = table["frequency"].to_numpy(float)[items.trained]
    training = Phase("training", np.flatnonzero(items.trained), frequency, trials, blocks)
    if not test_blocks or not items.tested.any():
        return [training]
    # A stimulus with probabilistic feedback is tested once, under its usual category.
    test = table[items.tested].sort_values("frequency", ascending=False, kind="stable")
    once = test.drop_duplicates("stimulus").index.to_numpy()
    return [training, Phase("test", once, np.ones(len(once)), len(once) * test_blocks, test_blocks)]


def draw(plan: list[Phase], rng: np.random.Generator) -> list[Block]:
    """One session's blocks."""
    drawn = []
    for phase in plan:
        orders = shuffled_blocks(phase.frequency, phase.trials, phase.blocks, rng)
        feedback = int(phase.name == "training")
        for number, order in enumerate(orders, 1):
            columns = {"phase": phase.name, "block": number, "show_feedback": feedback}
            drawn.append(Block(columns, phase.items[order]))
    return drawn


def as_table(blocks: list[Block]) -> pd.DataFrame:
    """A row for each trial, with its block's columns and the `item` that it shows."""
    shared = pd.DataFrame([block.columns for block in blocks])
    rows = shared.loc[shared.index.repeat([len(block.shown) for block in blocks])]
    items = np.concatenate([block.shown for block in blocks])
    return rows.reset_index(drop=True).assign(item=items)


def training_and_test(
    items: Items, trials: int, blocks: int, test_blocks: int, rng: np.random.Generator
) -> pd.DataFrame:
    """The `phase`, `block` and `item` (a position in the items' table) of each trial."""
    return as_table(draw(phases(items, trials, blocks, test_blocks), rng))
