import re
from base64 import b64decode
from html import escape, unescape
from html.parser import HTMLParser
from xml.etree import ElementTree

import pandas as pd
import pytest

import cuefit

CHOICES = {"features": "length,angle", "response": "response", "feedback": "category"}
CUES = {
    "features": "cue1,cue2,cue3,cue4,cue5,cue6",
    "response": "response",
    "feedback": "criterion",
}


@cuefit.model(task="classification", memory="none", search="exact")
def tilted(p, x):
    z = 0.1 * (x.probes[:, 1] - 0.8 * x.probes[:, 0] - 10)
    return -x.xp.logaddexp(0, x.xp.stack([-z, z], -1))


def plot_texts(svg):
    texts = ElementTree.fromstring(svg).iterfind(".//{*}text")
    return [(each.text or "").replace("\N{ZERO WIDTH SPACE}", "") for each in texts]


class Page(HTMLParser):
    """What a reader sees: the text, the headings, the tables and the text in each plot."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.parts, self.plots, self.links = [], [], [], []
        self.html = path.read_text(encoding="utf-8")
        self.feed(self.html)
        for svg in re.findall("<svg .*?</svg>", self.html):
            self.plots.append(plot_texts(svg))
        self.text = " ".join(text for tag, text in self.parts if tag not in ("style", "text"))
        self.headings = [text for tag, text in self.parts if tag == "h2"]
        self.cells = [text for tag, text in self.parts if tag == "td"]

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]
        if tag == "img":
            self.plots.append(plot_texts(b64decode(dict(attrs)["src"].partition(",")[2])))

    def person(self, name):
        """The text of a participant's section, found by following the link on their name."""
        (anchor,) = set(
            re.findall(f'<a href="#([\\w-]+)">{re.escape(escape(name))}</a>', self.html)
        )
        section = re.search(f'id="{anchor}">(.*?)</article>', self.html, re.DOTALL)[1]
        return unescape(" ".join(re.sub("<[^>]+>", " ", section).split()))

    def handle_data(self, data):
        if data.strip():
            self.parts.append((self.tags[-1], data.strip()))


@pytest.fixture
def page_of(tmp_path):
    """Write the report on some fits, or a page of sections, and read it back."""

    def write(shown, **options):
        path = tmp_path / "page.html"
        if isinstance(shown, cuefit.Fits):
            cuefit.report.write_report(shown, path, **options)
        elif isinstance(shown, cuefit.inference.Groups):
            cuefit.report.write_groups(shown, path, **options)
        else:
            cuefit.report.write_page(path, "Title", shown, **options)
        return Page(path)

    return write


@pytest.fixture(scope="session")
def categories():
    return pd.read_csv(cuefit.example("categories"))


@pytest.fixture(scope="session")
def judgments():
    return pd.read_csv(cuefit.example("judgments"))


@pytest.fixture(scope="session")
def fit_choices(categories):
    def fit(models, trials=categories, **options):
        return cuefit.fit(trials, models, participant="participant", **CHOICES | options)

    return fit


@pytest.fixture(scope="session")
def fit_estimates(judgments):
    def fit(models="mapping,regression,mean", trials=judgments, **options):
        return cuefit.fit(trials, models, participant="participant", **CUES | options)

    return fit


@pytest.fixture(scope="session")
def estimates(fit_estimates):
    return fit_estimates()


@pytest.fixture(scope="session")
def bounds(fit_choices):
    """Each kind of bound that is drawn in a way of its own, and a model without one."""
    kinds = ("1d", "interval[length]", "conjunctive", "linear", "quadratic", "optimal")
    return fit_choices([*(f"bound-{kind}" for kind in kinds), tilted, "guessing"])


@pytest.fixture(scope="session")
def blocks(fit_choices, categories):
    """Each participant twice, with the shapes of `bounds`. In block 10, p01 guesses like p06."""
    guessed = categories.query("participant == 'p06'").assign(participant="p01")
    late = pd.concat([guessed, categories.query("participant != 'p01'")])
    trials = pd.concat([late.assign(block=10), categories.assign(block=2)])
    return fit_choices("bound-1d,bound-linear,guessing", trials, by="block")
