"""The task on a stand-in for a JATOS server, with the real jatos.js if CUEFIT_JATOS names it."""

import io
import json
import threading

import pandas as pd
import pytest
from experiments.jatos_server import Jatos
from experiments.taking_part import TWO_CUES, estimate, press, trials_per_person
from playwright.sync_api import expect


@pytest.fixture
def jatos(context, exported, tmp_path):
    exported(TWO_CUES, blocks=1)
    with Jatos(tmp_path / "study") as server:
        context.route_web_socket("**/batch/open", server.batch_channel)
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


def answer(page, *values):
    press(page, "Continue")
    for value in values:
        estimate(page, value)


def backed_up(page, result, count):
    """The responses in the result data, once that many have arrived."""
    for _ in range(400):
        if result.data[-1].count("\n") > count:
            break
        page.wait_for_timeout(50)
    return pd.read_csv(io.StringIO(result.data[-1])).response.tolist()


def saved(page):
    expect(page.get_by_text("have been saved")).to_be_visible()


def test_a_session_outlasts_a_lost_connection_and_is_uploaded_once(page, jatos, photograph):
    jatos.participants, jatos.rivals = 2, 1
    page.goto(jatos.link())
    answer(page, 31)
    assert backed_up(page, jatos.results[0], 1) == [31]

    jatos.refused = ["resultData", "studySessionData", "files"]
    page.goto(jatos.link())  # the link is opened anew
    expect(page.locator("b")).to_have_text("Participant 4")
    press(page, "That was me")
    answer(page, 32, 33, 34)
    expect(page.get_by_text("could not be sent")).to_be_visible()
    photograph(page, "jatos-failed")

    jatos.refused = []
    page.reload()
    press(page, "That was me")
    saved(page)
    photograph(page, "jatos-saved")
    result = jatos.results[1]
    (file,) = jatos.files()
    assert file.read_text() == result.data[-1]
    assert page.evaluate("store.latestFirst().map((state) => state.answers)") == [[]]
    points = page.locator("b").inner_text()
    page.reload()
    saved(page)
    assert page.locator("b").inner_text() == points

    # As if the page had been reloaded after the upload arrived, but before it could know.
    ((export, state),) = json.loads(result.session).items()
    result.session = json.dumps({export: state | {"delivered": False}})
    page.evaluate("localStorage.clear()")
    page.reload()
    press(page, "That was me")
    saved(page)
    with page.expect_response("**/end*"):
        press(page, "Finish")
    assert (jatos.files(), result.ended) == ([file], True)
    trials = pd.read_csv(file)
    assert trials.response.tolist() == [31, 32, 33, 34]
    assert set(zip(trials.participant_number, trials.list_number, strict=True)) == {(4, 2)}


def test_two_batches_give_two_people_whom_the_analysis_finds(page, jatos, tmp_path):
    page.goto(jatos.link())
    answer(page, 21, 22, 23, 24)
    saved(page)
    page.goto(jatos.link())
    answer(page, 69)  # someone who leaves
    jatos.participants = 0  # a new batch
    page.goto(jatos.link())
    press(page, "That was someone else")
    answer(page, 51, 52, 53, 54)
    saved(page)

    people = trials_per_person(tmp_path / "study")
    assert [(name[:4], count) for name, count in people.items()] == [("001-", 4), ("001-", 4)]


def test_a_single_link_resumes_in_another_browser(page, jatos):
    address = jatos.link("PersonalSingle", preview=True, participant="12")
    page.goto(address)
    answer(page, 21, 22)
    assert backed_up(page, jatos.results[0], 2) == [21, 22]
    page.evaluate("localStorage.clear()")
    page.goto(address)  # where JATOS leads the link again, if the study allows a preview
    expect(page.locator("b")).to_have_text("Participant 12")
    press(page, "That was me")
    answer(page, 23, 24)
    saved(page)
    trials = pd.read_csv(*jatos.files())
    assert (trials.response.tolist(), trials.resumed.tolist()) == ([21, 22, 23, 24], [0, 0, 1, 0])


def test_a_link_that_works_once_says_how_to_come_back(page, jatos, photograph):
    page.goto(jatos.link("GeneralSingle"))
    expect(page.get_by_text("Your link works only once")).to_be_visible()
    photograph(page, "jatos-single")
