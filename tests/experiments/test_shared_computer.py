"""Several people at one browser, and one person at several."""

import re

import pandas as pd
from experiments.taking_part import (
    TWO_CUES,
    answer_all,
    downloaded,
    estimate,
    press,
    start,
    trials_per_person,
)
from playwright.sync_api import expect

from cuefit.experiments import experiment, export


def open_experimenters_page(page, study):
    page.goto((study / "experimenter.html").as_uri())
    page.get_by_text("sessions in this browser").and_(page.locator("h1")).wait_for()


def fitted_trials(study, files):
    for name, saved in files:
        saved.to_csv(study / "data" / name, index=False)
    return trials_per_person(study)


def test_no_finished_trial_is_lost(context, page, exported, photograph):
    items = TWO_CUES.assign(set=["training"] * 3 + ["test"])
    address = exported(items, blocks=1, test_blocks=1)
    page.goto(address)
    start(page, 7)
    press(page, "Continue")
    estimate(page, 11, feedback=False)
    page.reload()  # during the feedback
    expect(page.locator("b")).to_have_text("Participant 7")
    expect(page.get_by_text("The next trial is 2 of 3 in the first part.")).to_be_visible()
    photograph(page, "was-this-you")
    page.keyboard.press("Enter")  # claims nothing
    press(page, "That was me")
    press(page, "Continue")
    expect(page.locator(".quiet")).to_have_text("2 of 3")
    estimate(page, 12)
    estimate(page, 13)
    page.close()

    page = context.new_page()
    page.goto(address)
    start(page, 7)
    expect(page.get_by_text("The next trial is 1 of 1 in the second part.")).to_be_visible()
    press(page, "That was me")
    press(page, "Continue")
    _, saved = downloaded(page, lambda: estimate(page, 14, feedback=False))
    assert saved.response.tolist() == [11, 12, 13, 14]
    assert saved.resumed.tolist() == [0, 1, 0, 1]
    assert set(zip(saved.participant_number, saved.list_number, strict=True)) == {(7, 1)}
    assert saved.run.nunique() == 1
    assert downloaded(page, lambda: press(page, "Download again"))[1].equals(saved)


def test_participants_reach_nobody_elses_answers(page, exported, photograph, tmp_path):
    page.goto(exported(TWO_CUES, blocks=1))
    start(page, 1)
    first = answer_all(page, 21, 22, 23, 24)
    press(page, "Next participant")
    page.get_by_label("Participant number").wait_for()
    assert page.locator("body").inner_text().split("\n")[-1].strip() == "Participant number"
    assert page.get_by_role("button").count() == 1

    start(page, 1)
    press(page, "That was me")  # which anyone can say
    expect(page.get_by_role("button")).to_have_text(["Start another session"])
    photograph(page, "already-finished")
    press(page, "Start another session")

    start(page, 2)
    press(page, "Continue")
    estimate(page, 31)
    page.reload()  # by the next person, who has been given the same number
    press(page, "That was someone else")
    start(page, 2)
    second = answer_all(page, 41, 42, 43, 44)
    assert second[1].response.tolist() == [41, 42, 43, 44]

    open_experimenters_page(page, tmp_path / "study")
    expect(page.locator("td:nth-child(4)")).to_have_text(
        ["finished", "stopped, trials done: 1", "finished"]
    )
    photograph(page, "experimenter")
    rows = page.locator("tr")
    name, left = downloaded(page, rows.nth(2).get_by_text("Download").click)
    assert re.fullmatch(r"participant-002-[A-Z]{6}-session-1-unfinished\.csv", name)
    assert left.response.tolist() == [31]
    assert downloaded(page, rows.nth(3).get_by_text("Download").click)[1].equals(first[1])
    fitted = fitted_trials(tmp_path / "study", [first, second, (name, left.copy())])
    assert fitted[second[1].participant[0]] == 4
    assert left.participant[0] != second[1].participant[0]

    page.once("dialog", lambda dialog: dialog.dismiss())
    rows.nth(2).get_by_text("Delete").click()
    assert page.evaluate("localStorage.length") == 3
    page.once("dialog", lambda dialog: dialog.accept())
    rows.nth(2).get_by_text("Delete").click()
    expect(page.locator("td:nth-child(4)")).to_have_text(["finished", "finished"])
    assert page.evaluate("localStorage.length") == 2
    page.reload()
    expect(page.get_by_label("Participant number")).to_be_visible()


def test_a_pilot_leaves_no_trace_in_the_study(page, exported, tmp_path, node_modules):
    planned = experiment(TWO_CUES, blocks=1, participants=2, jspsych=node_modules)
    export(planned, tmp_path / "study")
    page.goto((tmp_path / "study/task/index.html").as_uri() + "?participant=1")
    press(page, "Continue")
    estimate(page, 69)

    page.goto(exported(TWO_CUES, blocks=1) + "?participant=1")  # the same options and folder
    assert answer_all(page, 21, 22, 23, 24)[1].response.tolist() == [21, 22, 23, 24]
    open_experimenters_page(page, tmp_path / "study")
    pilot = page.locator("tr", has_text="in another export")
    assert downloaded(page, pilot.get_by_text("Download").click)[1].response.tolist() == [69]


def test_sessions_are_joined_by_person_and_not_by_number(page, exported, photograph, tmp_path):
    address = exported(TWO_CUES, blocks=1, sessions=3)
    page.goto(address + "?participant=3&session=1")
    files = [answer_all(page, 21, 22, 23, 24)]
    code = page.locator(".code").inner_text()
    photograph(page, "end-with-code")
    press(page, "Next participant")
    start(page, 3, session=2)
    press(page, "That was me")
    files.append(answer_all(page, 25, 26, 27, 28))

    page.evaluate("localStorage.clear()")  # another computer, which has a number 3 of its own
    page.goto(address + "?participant=3&session=1")
    files.append(answer_all(page, 51, 52, 53, 54))
    page.goto(address + "?participant=3&session=3")
    press(page, "That was someone else")
    page.get_by_label("Code").fill(code[:2] + "BC"[code[2] == "B"] + code[3:])
    photograph(page, "code")
    press(page, "Start")
    assert "not a code" in page.get_by_label("Code").evaluate("field => field.validationMessage")
    assert page.evaluate("code => validCode(4, code)", code) is None
    page.get_by_label("Code").fill(f" {code.lower()}")
    press(page, "Start")
    files.append(answer_all(page, 29, 30, 31, 32))

    other = files[2][1].participant[0]
    assert fitted_trials(tmp_path / "study", files) == {f"003-{code}": 12, other: 4}
    assert pd.concat([saved for _, saved in files]).run.nunique() == 4


def test_a_second_tab_counts_only_once_it_answers(context, page, exported, site, photograph):
    exported(TWO_CUES, blocks=1)
    address = f"{site}/study/task/index.html?participant=1"

    def second_tab():
        other = context.new_page()
        other.goto(address)
        press(other, "That was me")
        press(other, "Continue")
        return other

    page.goto(address)
    press(page, "Continue")
    second_tab().close()
    estimate(page, 21)
    other = second_tab()
    estimate(other, 22)
    estimate(page, 69, feedback=False)
    expect(page.get_by_text("continued in another tab")).to_be_visible()
    photograph(page, "stopped")
    estimate(other, 23)
    _, saved = downloaded(other, lambda: estimate(other, 24))
    assert saved.response.tolist() == [21, 22, 23, 24]


def test_full_storage_stops_the_task_and_offers_the_answers(page, exported):
    page.goto(exported(TWO_CUES) + "?participant=1")
    press(page, "Continue")
    estimate(page, 25)
    page.evaluate("""() => { Storage.prototype.setItem = () => {
        throw new DOMException("full", "QuotaExceededError") } }""")
    estimate(page, 26, feedback=False)
    _, saved = downloaded(page, lambda: press(page, "Download my answers"))
    assert saved.response.tolist() == [25, 26]
