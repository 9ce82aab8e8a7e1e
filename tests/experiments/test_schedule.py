import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from cuefit.experiments import schedule

seeds = st.integers(0, 1000).map(np.random.default_rng)


def shuffled_blocks(*arguments):
    blocks = enumerate(schedule.shuffled_blocks(*arguments), 1)
    return schedule.as_table([schedule.Block({"block": n}, shown) for n, shown in blocks])


@given(st.lists(st.floats(0.1, 5), min_size=1, max_size=20), st.integers(4, 900), seeds)
def test_every_item_gets_its_share(frequency, trials, rng):
    plan = shuffled_blocks(np.array(frequency), trials, 4, rng)
    counts = np.bincount(plan["item"], minlength=len(frequency))
    assert np.abs(counts - trials * np.array(frequency) / sum(frequency)).max() < 1
    assert plan.block.is_monotonic_increasing
    assert np.ptp(plan.block.value_counts()) <= 1


@given(st.lists(st.integers(1, 4), min_size=1, max_size=20), st.integers(1, 20), seeds)
def test_blocks_are_exact_when_they_can_be(frequency, blocks, rng):
    plan = shuffled_blocks(np.array(frequency, float), sum(frequency) * blocks, blocks, rng)
    assert (pd.crosstab(plan.block, plan["item"]) == frequency).all(axis=None)


def test_the_order_within_a_block_is_random():
    plan = shuffled_blocks(np.ones(3), 3 * 3000, 3000, np.random.default_rng(0))
    _, counts = np.unique(plan["item"].to_numpy().reshape(-1, 3), axis=0, return_counts=True)
    assert len(counts) == 6
    assert np.abs(counts - 500).max() < 80


def test_each_pair_comes_once_a_block_and_equally_on_both_sides():
    plan = schedule.as_table(schedule.paired_blocks(12, 10, np.random.default_rng(0)))
    plan["first"], plan["second"] = divmod(plan["item"], 12)
    pairs = np.sort(plan[["first", "second"]], axis=1) @ [12, 1]
    assert (pd.crosstab(plan.block, pairs).to_numpy() == np.ones((10, 66))).all()
    assert (pd.crosstab(plan["first"], plan["second"]).to_numpy() == 5 - 5 * np.eye(12)).all()
