"""What a participant does in the browser, for the tests that work the exported tasks."""

import os
import shutil

import pandas as pd
import pytest

from cuefit import read_analysis
from cuefit.experiments import additive

TWO_CUES = additive([30, 10], 20)


def program(name, setting=None):
    found = setting or shutil.which(name)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return found


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def start(page, participant, session=None):
    page.get_by_label("Participant number").fill(str(participant))
    if session:
        page.get_by_label("Session").fill(str(session))
    press(page, "Start")


def estimate(page, value, feedback=True):
    page.locator("#estimate").fill(str(value))
    page.keyboard.press("Enter")
    if feedback:
        page.get_by_text("Correct value").wait_for()
        page.locator("button:focus").wait_for()
        page.keyboard.press("Enter")


def downloaded(page, action):
    with page.expect_download() as waiting:
        action()
    return waiting.value.suggested_filename, pd.read_csv(waiting.value.path())


def answer_all(page, *values):
    """Go from the instructions to the end of an estimation task, and return the saved file."""
    press(page, "Continue")
    for value in values[:-1]:
        estimate(page, value)
    return downloaded(page, lambda: estimate(page, values[-1]))


def trials_per_person(folder):
    """How many trials the exported analysis would fit for each person."""
    study = read_analysis(folder / "analysis.toml").study
    return study.groups.participant[study.group[study.fitted]].value_counts().to_dict()
