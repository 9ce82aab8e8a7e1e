"""Selectors and reasons, which are written for the command line, as a reader would say them."""

import re
from collections.abc import Iterable

from cuefit.fitting.plan import Plan
from cuefit.report.wording import series

_REASONS = {
    "outside --where": "not among the rows selected",
    "in a group outside --fit-on": "in a participant or level with no trial to fit",
    "response not in --labels": "not one of the valid responses",
}
_COMPARISONS = {"<=": "at most", ">=": "at least", "<": "below", ">": "above"}
_MEASURES = {
    "error": "a mean absolute error",
    "invalid": "a share of invalid responses",
    "trials": "a number of responses",
}


def selected(selectors: Iterable[str]) -> str:
    """`block=8..10` and `type!=a,b` as "block 8 to 10 and type other than “a” or “b”"."""
    return series(map(_selector, selectors))


def _selector(selector: str) -> str:
    column, comparison, values = re.split(r"\s*(!=|==?)", selector, maxsplit=1)
    other = " other than" if comparison == "!=" else ""
    return f"{column}{other} {series(map(_value, values.split(',')), 'or')}"


def _value(text: str) -> str:
    text = text.strip()
    if ends := re.fullmatch(r"(-?[\d.]*\d)?\s*\.\.\s*(-?[\d.]+)?", text):
        low, high = ends.groups()
        return f"{low} to {high}" if low and high else f"{low} or more" if low else f"up to {high}"
    return text if re.fullmatch(r"-?[\d.]+", text) else f"“{text}”" if text else "blank"


def rule(text: str) -> str:
    """`accuracy<0.6 in phase=test` as "accuracy below 0.6 on trials with phase “test”"."""
    measure, comparison, rest = re.split(r"\s*([<>]=?)\s*", text, maxsplit=1)
    limit, *scope = re.split(r"\s+in\s+", rest, maxsplit=1)
    where = f" on trials with {selected(scope[0].split(' and '))}" if scope else ""
    return f"{_MEASURES.get(measure, measure)} {_COMPARISONS[comparison]} {limit}{where}"


def reason(text: str, plan: Plan) -> str:
    """Why trials were left out."""
    rules = plan.study.reading.exclude_if
    people = {f"participant with {each}": f"participant with {rule(each)}" for each in rules}
    return (_REASONS | people).get(text, text)


def memory(text: str, plan: Plan) -> str:
    """The description of memory, with its selectors in words."""
    reading = plan.study.reading
    for each in sorted({*reading.train_selectors, *reading.test_on}, key=len, reverse=True):
        text = text.replace(each, _selector(each))
    return text.replace("the --exemplars frame", "a table")
