"""The exported tasks in Chromium, worked with real key presses and clicks."""

import re

import numpy as np
import pandas as pd
import pytest
from experiments.taking_part import TWO_CUES, answer_all, downloaded, estimate, press, start
from playwright.sync_api import expect

from cuefit.experiments import experiment
from cuefit.experiments.jspsych import ASSETS

NO_WAITS = {"fixation": 0, "feedback_time": 0, "gap": 0}


def test_estimation_from_start_to_download(page, exported, photograph, tmp_path):
    items = experiment(preset="helversen-rieskamp-2009-small").items.table.head(9)
    options = {"preset": "helversen-rieskamp-2009-six-predictive", "blocks": 1, "test_blocks": 1}
    page.goto(exported(items, **options))
    start(page, "2,5")  # is not number 25
    page.get_by_label("Participant number").fill("2")
    photograph(page, "start")
    page.keyboard.press("Enter")
    expect(page.get_by_text("You will have to find out")).to_be_visible()
    photograph(page, "estimation-instructions-hidden")
    press(page, "Continue")

    planned = pd.read_csv(tmp_path / "study/lists/participant-002-session-1.csv")
    for row in planned.itertuples():
        if row.trial_number == 9:
            photograph(page, "estimation-second-part")
            press(page, "Continue")
        texts = [getattr(row, f"line{place}_text") for place in range(1, 7)]
        expect(page.locator(".card td")).to_have_text(texts)
        assert page.locator(".favourable, .unfavourable").count() == 0
        estimate(page, 40, feedback=row.phase == "training")

    card = experiment(items, **options).assignment(2)["card"]
    for line in card:
        page.get_by_label(line["words"][line["cue"] != "cue3"]).check()
    photograph(page, "estimation-directions")
    name, saved = downloaded(page, lambda: press(page, "Submit"))
    photograph(page, "estimation-end")

    assert re.fullmatch(r"002-[A-Z]{6}", saved.participant[0])
    assert name == f"participant-{saved.participant[0]}-session-1.csv"
    planned = planned.rename(columns={"session_number": "session"})
    pd.testing.assert_frame_equal(saved[planned.columns], planned)
    assert saved.filter(like="higher_").drop_duplicates().values.tolist() == [[1, 1, 0, 1, 1, 1]]
    baseline = np.std([1, 2, 2, 7, 10, 24, 33, 100])
    points = (100 * (1 - ((40 - saved.criterion).abs().clip(upper=30) / baseline) ** 2)).round()
    assert saved.points.tolist() == points.tolist()
    expect(page.get_by_text(f"{points.sum():.0f} points")).to_be_visible()


def test_directions_are_marked_and_estimates_checked(page, exported, photograph, tmp_path):
    page.goto(exported(preset="helversen-rieskamp-2009-small") + "?participant=1")
    expect(page.get_by_text("Features that raise")).to_be_visible()
    photograph(page, "estimation-instructions-shown")
    press(page, "Continue")
    first = pd.read_csv(tmp_path / "study/lists/participant-001-session-1.csv").iloc[0]
    marks = [["unfavourable", "favourable"][first[first[f"line{n}_cue"]]] for n in range(1, 7)]
    expect(page.locator(".card td")).to_have_class(marks)
    for refused in ("", 0, 101, "1 2", "1e1", "2,5,1", "ten"):
        estimate(page, refused, feedback=False)
        expect(page.locator("#estimate")).to_have_value(str(refused))
    page.locator("#estimate").fill("12")
    photograph(page, "estimation-trial")
    page.keyboard.down("Enter")
    page.locator("button:focus").wait_for()
    page.keyboard.down("Enter")  # a held key must not skip the feedback
    expect(page.locator("dd").nth(1)).to_have_text(str(first.criterion))
    photograph(page, "estimation-feedback")


def test_a_double_press_skips_nothing(page, exported):
    page.clock.install(time=0)
    page.goto(exported(TWO_CUES.assign(set=["training"] * 2 + ["test"] * 2), blocks=1))
    page.get_by_label("Participant number").fill("1")
    page.clock.pause_at(3600)

    def enter_twice(then_shown, wait):
        page.keyboard.press("Enter")
        page.get_by_text(then_shown).wait_for()
        page.clock.run_for(wait - 1)
        page.keyboard.press("Enter")
        assert page.get_by_text(then_shown).is_visible()
        page.clock.run_for(1)

    enter_twice("Type your estimate", 500)
    page.keyboard.press("Enter")
    page.locator("#estimate").fill("30")
    page.get_by_role("button", name="Submit").dblclick()
    assert page.get_by_text("Correct value").is_visible()
    page.clock.run_for(1000)
    page.keyboard.press("Enter")
    page.locator("#estimate").fill("30")
    enter_twice("Correct value", 1000)
    enter_twice("Second part", 500)


def test_proportions_are_typed_with_either_decimal_mark(page, exported, photograph):
    items = TWO_CUES.assign(criterion=[0.05, 0.3, 0.6, 0.96])
    cues = pd.DataFrame({"name": ["Soil", "Night"], "first": ["dry", "-5 °C"], "second": "mild"})
    page.goto(exported(items, cues=cues, blocks=1) + "?participant=1")
    expect(page.get_by_text("Type your estimate, from 0 to 1,")).to_be_visible()
    assert not re.search(r"\bIT\b|job|rating", page.title() + page.locator("body").inner_text())
    photograph(page, "estimation-own-cues")
    _, saved = answer_all(page, "0,25", ",5", " 0.125", "1,000")
    assert saved.response.tolist() == [0.25, 0.5, 0.125, 1]
    errors = (saved.response - saved.criterion).abs() / np.std(items.criterion)
    assert saved.points.tolist() == (100 * (1 - errors.clip(upper=2) ** 2)).round().tolist()


def test_bars_and_thousands(page, exported, photograph):
    flats = {"size": [35, 60, 82.5, 120], "floor": [4, 0, 7, 2], "lift": [0, 1, 1, 0]}
    items = pd.DataFrame(flats).assign(criterion=[500, 900, 1400, 2320])
    cues = pd.DataFrame({"name": ["Size", "Floor", "Lift"], "unit": ["m²", "", ""], "lowest": 0})
    cues = cues.assign(first=["", "", "none"], second=["", "", "has one"])
    page.goto(exported(items, cues=cues, blocks=1) + "?participant=1")
    press(page, "Continue")
    estimate(page, "1,250", feedback=False)
    fault = page.locator("#estimate").evaluate("field => field.validationMessage")
    assert fault == "That could be two numbers. Type either 1250 or 1.2500."
    photograph(page, "estimation-bars")
    size, seen = page.locator("tr", has_text="Size"), []
    for typed in ("1250", "1 250", "2,5", "\N{FULLWIDTH DIGIT NINE}"):
        filled, whole = (size.locator(part).bounding_box() for part in (".bar div", ".bar"))
        seen.append((size.locator("span").inner_text(), filled["width"] / whole["width"]))
        estimate(page, typed)
    for name, choice in {"Size": "long", "Floor": "short", "Lift": "has one"}.items():
        page.locator("tr", has_text=name).get_by_label(choice).check()
    photograph(page, "estimation-bars-directions")
    _, saved = downloaded(page, lambda: press(page, "Submit"))
    assert saved.response.tolist() == [1250, 1250, 2.5, 9]
    assert seen == [(f"{n:g} m²", pytest.approx(n / 120, abs=0.01)) for n in saved["size"]]
    assert saved[["higher_size", "higher_floor", "higher_lift"]].iloc[0].tolist() == [1, 0, 1]


@pytest.mark.parametrize(("count", "words"), [(10, "Short"), (14, "Short"), (14, "Wrapped " * 9)])
def test_feedback_is_within_a_small_window(page, exported, photograph, count, words):
    names = [f"cue{n}" for n in range(count)]
    items = pd.DataFrame([[0] * count, [1] * count], columns=names).assign(criterion=[1, 9])
    cues = pd.DataFrame({"name": names, "first": f"{words} a", "second": f"{words} b"})
    page.set_viewport_size({"width": 1366, "height": 650})
    page.goto(exported(items, cues=cues) + "?participant=1")
    press(page, "Continue")
    expect(page.locator("#estimate")).to_be_in_viewport(ratio=1)
    estimate(page, 5, feedback=False)
    seen = ["dl", "button", *([".card"] if words == "Short" else [])]
    for part in seen:
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    photograph(page, f"estimation-{count}-cues-{words.split()[0]}")


def test_the_bonus_goes_on_in_the_test_without_giving_answers_away(page, exported, photograph):
    items = pd.DataFrame({"length": [50, 100, 150, 200], "angle": 9, "category": [*"ABA", ""]})
    items = items.assign(set=["training"] * 2 + ["test"] * 2)
    options = {"trials": 2, "blocks": 1, "test_blocks": 2, "bonus": 0.25, **NO_WAITS}
    page.goto(exported(items, **options) + "?participant=1")
    with page.expect_download() as waiting:
        for trial in range(6):
            if trial == 2:
                expect(page.get_by_text("still count for your bonus, except")).to_be_visible()
                photograph(page, "classification-test-bonus")
            if trial in (0, 2):
                page.locator(".keys").wait_for()
                page.keyboard.press("Space")
            page.wait_for_function("jsPsych.getCurrentTrial().choices?.[0] === 'f'")
            assert page.locator(".footer").inner_text() == ""
            page.keyboard.press("j" if page.locator("line").get_attribute("x2") == "50" else "f")
    saved = pd.read_csv(waiting.value.path())
    assert saved.groupby("length").bonus.sum().to_dict() == {50: 0.25, 100: 0.25, 150: 0.5, 200: 0}
    expect(page.get_by_text("Your bonus is $1.00")).to_be_visible()


def test_speeded_classification_keeps_the_papers_timing(page, exported, photograph, tmp_path):
    page.clock.install(time=0)
    page.goto(exported(preset="nosofsky-stanton-2005-2", trials=4, blocks=2))
    page.get_by_label("Participant number").fill("1")
    page.get_by_label("Session").fill("1")
    photograph(page, "start-with-sessions")
    press(page, "Start")
    page.get_by_text("space bar").wait_for()
    photograph(page, "classification-instructions")
    page.clock.pause_at(3600)
    planned = pd.read_csv(tmp_path / "study/lists/participant-001-session-1.csv")

    def lasts(milliseconds, selector):
        page.clock.run_for(milliseconds - 1)
        assert page.locator(selector).count() == 1
        page.clock.run_for(1)
        assert page.locator(selector).count() == 0

    right, wrong = planned.correct_key, planned.correct_key.map({"f": "j", "j": "f"})
    script = [
        (right[0], "CORRECT", "$0.01"),
        (wrong[1], "INCORRECT", "$0.00"),
        (
            None,
            f"TOO SLOW: category {planned.category[2]} (key {planned.correct_key[2].upper()})",
            "\N{MINUS SIGN}$0.01",
        ),
        (right[3].upper(), "CORRECT", "$0.00"),
    ]
    with page.expect_download() as waiting:
        for trial, (key, verdict, bonus) in enumerate(script):
            if trial in (0, 2):
                photograph(page, "classification-break")
                page.keyboard.press("Space")
                page.clock.run_for(500)
            page.keyboard.press("f")  # too early to count
            if trial == 0:
                photograph(page, "classification-fixation")
            lasts(500, ".fixation")
            assert page.locator("rect").get_attribute("fill") == planned.colour[trial]
            if trial == 0:
                photograph(page, "classification-stimulus")
            page.clock.run_for(640 if key else 5000)
            for shortcut in ("Control+f", "Alt+j", "Meta+f"):
                page.keyboard.press(shortcut)
            assert page.locator(".message").inner_text() == ("" if key else verdict)
            page.keyboard.press(key or "x")
            assert page.locator(".message").inner_text() == verdict
            assert page.locator(".footer").inner_text() == f"Bonus: {bonus}"
            if trial == 1:
                photograph(page, "classification-feedback")
            lasts(1000, "rect")
            page.clock.run_for(500)
    photograph(page, "classification-end")
    saved = pd.read_csv(waiting.value.path())
    assert saved.rt.fillna(-1).tolist() == [640, 640, -1, 640]
    assert (saved.response == saved.category).tolist() == [True, False, False, True]
    assert saved.response.isna().tolist() == [False, False, True, False]
    assert saved.bonus.tolist() == [0.01, -0.01, -0.01, 0.01]


@pytest.mark.parametrize(("name", "drawn"), [("5-4", "polygon"), ("rule-based", "line")])
def test_other_pictures_and_swapped_keys(page, exported, photograph, name, drawn):
    options = {"trials": 1, "blocks": 1, "test_blocks": 0, **NO_WAITS}
    page.goto(exported(environment=name, **options) + "?participant=2")
    expect(page.locator(".keys div")).to_have_text(["FCategory B", "JCategory A"])
    page.keyboard.press("Space")
    page.locator(drawn).first.wait_for(state="attached")
    photograph(page, f"classification-{drawn}")
    _, saved = downloaded(page, lambda: page.keyboard.press("f"))
    assert saved[["key", "response"]].values.tolist() == [["f", "B"]]


def test_three_categories_and_a_test_without_feedback(page, exported, photograph):
    items = pd.DataFrame(
        {"length": [50, 100, 150, 200], "angle": 1, "category": ["a", "b", "c", ""]}
    )
    items = items.assign(set=["training"] * 3 + ["test"])
    page.clock.install(time=0)
    page.goto(exported(items, trials=3, blocks=1, test_blocks=1) + "?participant=2")
    expect(page.locator(".keys div")).to_have_text(["1Category c", "2Category a", "3Category b"])
    photograph(page, "classification-three-keys")
    page.clock.pause_at(3600)
    page.keyboard.press("Space")
    messages = set()
    for _ in range(3):
        page.clock.run_for(1100)
        page.keyboard.press("2")
        messages.add(page.locator(".message").inner_text())
        page.clock.run_for(1000)
    assert messages == {"CORRECT", "INCORRECT: category b (key 3)", "INCORRECT: category c (key 1)"}
    page.clock.run_for(500)
    photograph(page, "classification-second-part")
    page.keyboard.press("Space")
    page.clock.run_for(1100)
    page.keyboard.press("3")
    assert page.locator(".message").inner_text() == ""
    _, saved = downloaded(page, lambda: page.clock.run_for(500))
    assert saved.response.tolist() == ["a", "a", "a", "b"]
    assert saved.correct.isna().tolist() == [False, False, False, True]


def test_ratings_by_key_and_by_click(page, exported, photograph):
    colours = pd.DataFrame({"colour": ["#8c4a3f", "#b5705f", "#a05a50"]})
    page.goto(exported(colours, blocks=2) + "?participant=1")
    page.get_by_text("whole range").wait_for()
    photograph(page, "similarity-instructions")
    press(page, "Continue")
    page.locator(".pair").wait_for()
    page.keyboard.press("Alt+2")
    page.keyboard.press("9")
    page.get_by_text("2 of 6").wait_for()
    press(page, "4")
    page.get_by_text("3 of 6").wait_for()
    photograph(page, "similarity-trial")
    look = """(button) => ["backgroundColor", "color", "opacity", "outlineStyle"]
        .map((name) => getComputedStyle(button)[name]).join()"""
    page.get_by_role("button", name="4").hover()
    looks = f"new Set([...document.querySelectorAll('button')].map({look}))"
    page.wait_for_function(f"{looks}.size == 1")
    press(page, "5")
    expect(page.get_by_text("block 1 of 2")).to_be_visible()
    photograph(page, "similarity-break")
    for name in ("Continue", "1", "2"):
        press(page, name)
    _, saved = downloaded(page, lambda: press(page, "3"))
    assert saved.rating.tolist() == [9, 4, 5, 1, 2, 3]
    assert len(saved[["first", "second"]].drop_duplicates()) == 6


def test_the_users_texts_stay_text(page, exported):
    odd = '</script><img src=x> & "${1}" {{ 1 }} é'
    cues = pd.DataFrame({"name": [odd, "=1+1"], "first": "<b>a</b>", "second": "b, 'c'"})
    options = {"title": odd, "instructions": odd, "blocks": 1, "directions": "hidden"}
    page.goto(exported(TWO_CUES, cues=cues, **options) + "?participant=1")
    expect(page.locator("h1, .story")).to_have_text([odd, odd])
    assert page.title() == odd
    press(page, "Continue")
    for _ in range(4):
        assert set(page.locator("th").all_text_contents()) == {odd, "=1+1"}
        assert page.locator("img, b").count() == 0
        estimate(page, 50)
    for choice in page.get_by_label("<b>a</b>").all():
        choice.check()
    _, saved = downloaded(page, lambda: press(page, "Submit"))
    assert {saved.line1_name[0], saved.line2_name[0]} == {odd, "'=1+1"}
    assert set(saved.line1_text) == {"<b>a</b>", "b, 'c'"}


@pytest.mark.parametrize("change", [b"", b"\n// another version"])
def test_the_online_page_takes_only_the_pinned_files(page, exported, site, node_modules, change):
    bodies = {asset.url: asset.read(node_modules) + change for asset in ASSETS}

    def stand_in_for_the_cdn(route):
        kind = "text/css" if route.request.url.endswith(".css") else "text/javascript"
        headers = {"Access-Control-Allow-Origin": "*", "Content-Type": kind}
        route.fulfill(body=bodies[route.request.url], headers=headers)

    page.route(lambda url: url in bodies, stand_in_for_the_cdn)
    exported(TWO_CUES, jspsych=None)
    page.goto(f"{site}/study/task/index.html")
    expect(page.get_by_text("could not be loaded" if change else "Participant")).to_be_visible()
