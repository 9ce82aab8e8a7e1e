"""Run each page's examples in order, in an empty folder.

An `output` block straight after an example must be an excerpt of what its last command printed.
"""

import re
from pathlib import Path

import pytest

import cuefit

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(
    r'^```(python|sh|toml|csv)(?: title="([^"]+)")?\n(.*?)^```\n(?:\n```output\n(.*?)^```)?',
    re.MULTILINE | re.DOTALL,
)
DECIMAL = re.compile(r"-?\d+\.(\d+)")
REFUSAL = "cuefit: "


def words(text):
    return text.replace("─", " ").split()


def alike(shown, printed):
    """Another processor may round the last digit of a number the other way."""
    number = DECIMAL.fullmatch(shown)
    if number and DECIMAL.fullmatch(printed):
        return abs(float(shown) - float(printed)) < 1.5 * 10 ** -len(number[1])
    return shown == printed


def is_excerpt(shown, printed):
    """Whether the passages between the lines of `...` were printed, in that order."""
    rest = words(printed)
    for passage in map(words, re.split(r"^ ?\.\.\.$", shown, flags=re.MULTILINE)):
        starts = range(len(rest) - len(passage) + 1)
        start = next((i for i in starts if all(map(alike, passage, rest[i:]))), None)
        if start is None:
            return False
        rest = rest[start + len(passage) :]
    return True


def test_shown_output_may_be_shortened_but_not_wrong():
    printed = "model  bic\n────\na  1.25\nb  2.50\nDone."
    assert is_excerpt("model bic\na 1.26\n...\nDone.", printed)
    for wrong in ("a 1.27", "b 1.25", "Done.\n...\nmodel", "model bic\nb 2.50", "Done. Really."):
        assert not is_excerpt(wrong, printed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_print_what_is_shown(page, command, capsys):
    text, names = page.read_text(encoding="utf-8"), {}
    blocks = BLOCK.findall(text)
    assert sum(bool(shown) for *_, shown in blocks) == text.count("```output\n")
    for language, file, code, shown in blocks:
        printed = ""
        if file:
            Path(file).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(compile(code, page.name, "exec"), names)
            printed = capsys.readouterr().out
        elif language == "sh":
            for line in re.findall(r"^cuefit (.*)", code.replace("\\\n", " "), re.MULTILINE):
                status, printed = command(line.partition("  #")[0])
                assert status == (2 if shown.startswith(REFUSAL) else 0), printed
        assert is_excerpt(shown, printed), printed


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_every_option_is_in_the_manual():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    for name in [*cuefit.Reading.names(), *cuefit.Settings.names()]:
        assert f"--{name.replace('_', '-')}" in manual or f"`{name}`" in manual


def test_every_public_name_is_in_the_reference():
    reference = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    packages = ["analysis", "bayes", "experiments", "inference", "papers", "report"]
    names = [
        *cuefit.__all__,
        *(name for each in packages for name in getattr(cuefit, each).__all__),
    ]
    assert [name for name in names if not re.search(rf"`(cuefit\.)?{name}\b", reference)] == []
