"""ALCOVE on prototypes, and the delta rule."""

import numpy as np
import pytest
from models.support import in_order, peer, run, taught
from numpy.testing import assert_allclose
from scipy.special import log_softmax

import cuefit


@pytest.mark.parametrize("case", peer("alcove_prototype"))
def test_alcove_on_prototypes_matches_catlearn(case):
    """For running prototypes, catlearn was called trial by trial with that trial's centroids."""
    name = "alcove+prototype+hindsight" if case["hindsight"] else "alcove+prototype"
    found = run(name, in_order(case["stimuli"], case["category"]), **case["values"])
    assert_allclose(np.exp(found), case["prob"], 1e-11)


def test_only_hindsight_lets_later_feedback_place_the_prototypes():
    assert cuefit.check_model("alcove+prototype") is None
    assert cuefit.find_model("alcove+prototype").strategy == "prototype"
    with pytest.raises(cuefit.InputError, match="feedback"):
        cuefit.check_model("alcove+prototype+hindsight")
    with pytest.raises(cuefit.InputError, match=r"Write alcove\+prototype\+hindsight"):
        cuefit.find_model("alcove+hindsight")


@pytest.mark.parametrize("case", peer("delta_rule"))
def test_the_delta_rule_matches_catlearns_rescorla_wagner_model(case):
    name = "delta-rule+configural" if case["configural"] else "delta-rule"
    found = run(name, taught(case), learning_rate=case["learning_rate"], phi=3)
    assert_allclose(found, log_softmax(3 * np.array(case["outputs"]), 1), 1e-11)
