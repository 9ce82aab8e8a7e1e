"""Pages on paper and on a phone, as Chromium lays them out."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest
from experiments.taking_part import program
from playwright.sync_api import sync_playwright

from cuefit.inference import groups
from cuefit.report import Plot, Section, Table, canvas, write_groups, write_page, write_report

A4 = 680
"""Its width in pixels, within margins of 15 mm."""
WIDER_THAN_THEIR_PLACE = """[...document.querySelectorAll("table, figure")]
    .filter(each => each.getBoundingClientRect().right
        > each.parentElement.closest(".card, body").getBoundingClientRect().right + 0.5)
    .map(each => each.innerText.slice(0, 80))"""
CUT_OFF = """[...document.querySelectorAll("svg text")].filter(text => {
    const own = text.getBoundingClientRect(), all = text.ownerSVGElement.getBoundingClientRect();
    return own.left < all.left - 1 || own.right > all.right + 1
        || own.top < all.top - 1 || own.bottom > all.bottom + 1;
}).map(text => text.textContent)"""
SMALLEST_TEXT = """Math.min(...[...document.querySelectorAll("svg text")]
    .map(text => parseFloat(getComputedStyle(text).fontSize)
        * text.ownerSVGElement.getScreenCTM().a))"""


@pytest.fixture(scope="module")
def tab():
    preferred = os.environ.get("CUEFIT_CHROMIUM") or shutil.which("chromium-headless-shell")
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program("chromium", preferred), args=flags)
        yield browser.new_page()
        browser.close()


@pytest.fixture(scope="module")
def pages(tmp_path_factory, blocks, fit_estimates, judgments):
    folder = tmp_path_factory.mktemp("pages")
    write_report(blocks, folder / "blocks.html")
    trials = judgments.query("participant <= 'p03'").replace("p01", "W" * 90)
    held_out = fit_estimates(trials=trials, test_on="phase=test", folds=2)
    write_report(held_out, folder / "held-out.html")
    write_groups(groups(blocks, "block"), folder / "groups.html")
    rng = np.random.default_rng(0)
    wide = pd.DataFrame(rng.normal(size=(3, 30)) * 10.0 ** rng.integers(-9, 20, 30))
    wide = wide.add_prefix("a_heading_without_any_space_").assign(note="some words " * 20)
    wide.insert(0, "name", ["被験者" * 9, "M" * 12, "c"])
    with canvas(size=(8, 2)) as ax:
        ax.plot([0, 1])
    blocks = [Table(wide), Table(wide, digits=4), Plot(ax)]
    write_page(folder / "own.html", "Own", [Section("Wide", blocks)])
    return folder


def opened(tab, path, width, media):
    tab.set_viewport_size({"width": width, "height": 800})
    tab.emulate_media(media=media)
    tab.goto(path.as_uri())
    tab.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    tab.evaluate("document.querySelectorAll('input').forEach(each => each.checked = true)")
    tab.add_style_tag(content=".person { content-visibility: visible }")


@pytest.mark.parametrize("name", ["blocks", "held-out", "groups", "own"])
def test_every_table_and_figure_fits_on_a4(tab, pages, name):
    opened(tab, pages / f"{name}.html", A4, "print")
    assert tab.locator("table:visible").count() == tab.locator("table").count() > 1
    assert tab.evaluate(WIDER_THAN_THEIR_PLACE) == []
    assert tab.evaluate(CUT_OFF) == []


@pytest.mark.parametrize("name", ["blocks", "held-out", "groups"])
def test_a_phone_shows_plots_large_enough_to_read(tab, pages, name):
    opened(tab, pages / f"{name}.html", 390, "screen")
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390
    assert 9.5 < tab.evaluate(SMALLEST_TEXT) < 20


def test_a_wide_figure_of_ones_own_scrolls_on_a_phone(tab, pages):
    opened(tab, pages / "own.html", 390, "screen")
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390
    assert tab.locator("img").bounding_box()["width"] > 0.89 * 8 * 96


def test_a_link_leads_to_a_participant_who_is_then_printed(tab, pages):
    asked, page = [], (pages / "blocks.html").as_uri()
    tab.on("request", lambda request: asked.append(request.url))
    tab.set_viewport_size({"width": 1000, "height": 800})
    tab.emulate_media(media="screen")
    tab.goto(page)
    tab.locator("td a", has_text="p04").first.click()
    assert 0 <= tab.locator("h3", has_text="p04").bounding_box()["y"] < 100
    tab.emulate_media(media="print")
    assert tab.locator("h3:visible").all_inner_texts() == ["Participant p04"]
    assert not tab.locator("details table:visible").count()
    assert asked == [page]
