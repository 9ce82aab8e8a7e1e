"""Where the methods tell of each option.

Every field of `Reading` and `Settings` is in one of three registers here, and a test holds that.
Should one be in none, the methods quote its help, so that no option can go unmentioned.
"""

from collections.abc import Callable
from dataclasses import fields
from pathlib import PurePath
from typing import Any

from cuefit.data.reading import Reading
from cuefit.fitting.plan import Plan
from cuefit.options import Options
from cuefit.report.methods.phrases import rule, selected
from cuefit.report.wording import series


def _trimmed(reading: Reading) -> str:
    within = f" at that {series(reading.trim_by)}" if reading.trim_by else ""
    return (
        f"Responses whose RT was more than {reading.trim_sd:g} SD from the participant's "
        f"mean{within} were excluded."
    )


def _asked(reading: Reading) -> str:
    return " ".join(
        f"The trials with {selected([where])} asked for {question}."
        for question, where in reading.asks.items()
        if "=" in where
    )


def _pairs(texts: tuple[str, ...], verb: str) -> str:
    return series(f" {verb} ".join(text.split("=", 1)) for text in texts)


SENTENCES: dict[str, Callable[[Reading], str]] = {
    "stimuli": lambda r: f"The features were looked up in {table_name(r.stimuli)}.",
    "prototype_table": lambda r: f"The prototypes were given in {table_name(r.prototype_table)}.",
    "ask": _asked,
    "positive_words": lambda r: (
        f"Cues in words were coded 1 for {series(r.positive_words, 'or')}, and otherwise 0."
    ),
    "order": lambda r: (
        f"Ordered cues were coded 0, 1, 2 and so on: {_pairs(r.order, 'in the order')}."
    ),
    "keys": lambda r: f"Of the response keys, {_pairs(r.keys, 'meant')}.",
    "key_table": lambda r: (
        f"Each participant's response keys were translated by {table_name(r.key_table)}."
    ),
    "accuracy": lambda r: (
        "Where the correct category was not recorded, it was inferred from whether the response "
        "was right."
    ),
    "count": lambda r: "Each row of the data stood for several trials, whose number it gave.",
    "proportion": lambda r: "The choices were given as proportions.",
    "label_counts": lambda r: "The choices were given as counts of each response.",
    "rt_sd": lambda r: "The response times were given as means and standard deviations.",
    "trial_order": lambda r: (
        "The trials were taken in the order of the rows."
        if r.rows_in_order
        else f"The trials were put in order by {series(r.trial_order)}."
    ),
    "block_size": lambda r: f"Each participant's trials were cut into blocks of {r.block_size}.",
    "where": lambda r: f"Only trials with {selected(r.where)} were used.",
    "missing": lambda r: f"An entry of {series(r.missing, 'or')} stood for no answer.",
    "labels": lambda r: "Responses other than the valid ones were excluded.",
    "exclude_if": lambda r: (
        f"Participants with {series(map(rule, r.exclude_if), 'or')} were excluded."
    ),
    "deadline": lambda r: f"The response deadline was {r.deadline:g} {r.rt_unit}.",
    "min_rt": lambda r: f"Responses faster than {r.min_rt:g} {r.rt_unit} were excluded.",
    "trim_sd": _trimmed,
}
"""Each is said if its option was given, in this order."""

TOLD_WITH = {
    "the data": "features rt rt_unit task trim_by fit_on test_on pool similarities distances",
    "memory": "train memory_by exemplars memory",
    "each model": "models metric kernel directions bins prototypes fix bounds tie vary per_model",
    "the estimation": "by objective errors scale lapse feature_units start starts seed bootstrap",
    "the comparison": "cross_validate folds repeats split_by",
}
"""Options whose effect is described from what ran, since a default or a model may settle it."""

FORM = (
    "response feedback participant stimulus columns real participant_columns stimulus_columns "
    "split summary_rows short_rows copies stimuli_by file_names sheet decimal encoding"
)
"""Options that only say where in the files the data are. The table of options lists them."""

WORDED = {*SENTENCES, *" ".join([*TOLD_WITH.values(), FORM]).split()}


def sentences(reading: Reading) -> list[str]:
    given = changed(reading)
    return [say(reading) for name, say in SENTENCES.items() if name in given]


def unworded(plan: Plan) -> list[str]:
    """A sentence from its own help for any option that was given and is in no register."""
    return [
        f"The setting “{each.metadata['help']}” was {written(given[each.name])}."
        for options in (plan.study.reading, plan.settings)
        for given in [changed(options)]
        for each in fields(options)
        if each.name in given.keys() - WORDED
    ]


def changed(options: Options) -> dict[str, Any]:
    """Those that are not at their default. A table is named without its folder."""
    usual = type(options)().given()
    tables = {each.name for each in fields(options) if each.metadata["metavar"] == "FILE"}
    return {
        name: table_name(value) if name in tables else value
        for name, value in options.given().items()
        if name not in usual or value != usual[name]
    }


def table_name(table: Any) -> str:
    return PurePath(table).name if isinstance(table, str) else "a table"


def written(value: Any) -> str:
    if isinstance(value, Options):
        return f"({written(changed(value))})"
    if isinstance(value, dict):
        return "; ".join(f"{name}: {written(each)}" for name, each in value.items())
    if isinstance(value, tuple):
        return ", ".join(map(written, value))
    return f"{value:.10g}" if isinstance(value, float) else str(value)
