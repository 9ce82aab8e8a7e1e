"""The task from disk in Firefox, whose storage and form fields differ from Chromium's."""

import os

import pandas as pd
import pytest
from experiments.taking_part import program

from cuefit.experiments import additive

webdriver = pytest.importorskip("selenium.webdriver")


class Firefox:
    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads

    def until(self, condition):
        from selenium.webdriver.support.wait import WebDriverWait

        return WebDriverWait(self.driver, 30, poll_frequency=0.1).until(lambda _: condition())

    def find(self, path):
        return self.until(lambda: self.driver.find_element("xpath", path))

    def press(self, name):
        self.find(f"//button[.='{name}' and not(@disabled)]").click()

    def type(self, field, text):
        self.find(f"//input[@id='{field}']").send_keys(text, webdriver.Keys.ENTER)

    def downloaded(self, pattern):
        # Firefox reserves the name with an empty file.
        found = self.until(lambda: [f for f in self.downloads.glob(pattern) if f.stat().st_size])
        return pd.read_csv(*found)


@pytest.fixture
def firefox(tmp_path):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", os.environ.get("CUEFIT_FIREFOX"))
    options.add_argument("--headless")
    options.set_preference("browser.download.folderList", 2)  # the folder named next
    options.set_preference("browser.download.dir", str(tmp_path))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    # The driver turns this off, but it is what gives each file a storage of its own for users.
    options.set_preference("security.fileuri.strict_origin_policy", True)
    service = webdriver.FirefoxService(program("geckodriver"))
    with webdriver.Firefox(options, service) as driver:
        driver.set_window_size(1366, 736)  # 650 pixels for the page
        yield Firefox(driver, tmp_path)


def test_estimation_and_classification(firefox, exported, tmp_path):
    """One test, since starting Firefox costs more than all of it."""
    driver, keys = firefox.driver, webdriver.Keys
    cues = pd.DataFrame({"name": [f"Cue {n}" for n in range(10)], "first": "a", "second": "b"})
    items = additive(range(1, 11)).iloc[[0, 300, 1023]]
    driver.get(exported(items, cues=cues, blocks=1, feedback_time=0))
    firefox.type("participant", "7")
    firefox.press("Continue")
    firefox.type("estimate", "2,5" + keys.ENTER)
    firefox.find("//button[.='Next' and not(@disabled)]")
    below = "return document.querySelector('button').getBoundingClientRect().bottom - innerHeight"
    assert driver.execute_script(below) <= 0
    driver.refresh()
    firefox.find("//b[.='Participant 7']")

    driver.get((tmp_path / "study/experimenter.html").as_uri())
    firefox.press("Download")
    assert firefox.downloaded("*-unfinished.csv").response.tolist() == [2.5]
    firefox.press("Start a participant")
    firefox.type("participant", "7")
    firefox.press("That was me")
    firefox.press("Continue")
    for typed in ("3.5", "40"):
        firefox.type("estimate", typed)
        firefox.press("Next")
    assert firefox.downloaded("*-007-*-1.csv").response.tolist() == [2.5, 3.5, 40]

    options = {"trials": 1, "blocks": 1, "fixation": 0, "feedback_time": 0, "gap": 0}
    driver.get(exported(environment="shepard-1", **options) + "?participant=1")
    firefox.find("//div[@class='keys']")
    webdriver.ActionChains(driver).send_keys(" ").perform()
    firefox.find("//*[name()='polygon']")
    shortcut = webdriver.ActionChains(driver).key_down(keys.ALT).send_keys("j").key_up(keys.ALT)
    shortcut.send_keys("f").perform()
    assert firefox.downloaded("*-001-*-1.csv").key.tolist() == ["f"]
