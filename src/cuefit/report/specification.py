"""Tables that say exactly which models were run, and with which options."""

import re
from pathlib import PurePath
from typing import Any

import pandas as pd

from cuefit.engine.candidate import Candidate
from cuefit.engine.constraints import Slot
from cuefit.fitting.plan import Plan
from cuefit.models.catalogue import ERRORS
from cuefit.options import Options
from cuefit.report.wording import paragraph

_WORDS = {
    "metric": "{} distance",
    "kernel": "{} similarity",
    "prototypes": "{} prototypes",
    "bins": "{} bins",
    "directions": "cue directions {}",
}


def models_table(plan: Plan) -> pd.DataFrame:
    own, rows = {model.family for model in plan.own}, []
    for candidate in plan.candidates:
        model = candidate.model
        whose = "Defined by the user." if model.family in own else ""
        as_run = "; ".join([*_options(candidate), *_constraints(plan, candidate)])
        rows.append(
            (model.name, paragraph(model.about.replace("`", ""), whose), as_run, model.source)
        )
    table = pd.DataFrame(rows, columns=["model", "what it says", "as run", "source"])
    return table.loc[:, (table != "").any()]


def _options(candidate: Candidate) -> list[str]:
    """Those that this model takes, as given or by its own default."""
    model = candidate.model
    taken = {name: value for name, value in model.options.items() if value is not None}
    phrases = [_WORDS.get(name, f"{name} {{}}").format(_text(v)) for name, v in taken.items()]
    phrases += [f"{kind} errors" for kind in ERRORS if kind in model.variants]
    if candidate.memory == "past" and model.memory != "none":
        phrases.append("memory of earlier trials only")
    if "recency" in model.variants:
        phrases.append("traces that decay with each trial")
    if "lapse" in model.variants:
        phrases.append("a share of guesses (lapse)")
    return phrases


def _constraints(plan: Plan, candidate: Candidate) -> list[str]:
    """From the layout, since a general setting may concern only some of the models."""
    problems = list(filter(None, plan.problems(candidate))) if candidate.settings.vary else []
    layouts = {candidate.layout(problem.levels): None for problem in problems} or [
        candidate.layout([{}])
    ]
    slots = [slot for layout in layouts for slot in layout.slots]
    phrases = [phrase for slot in slots if (phrase := _constraint(slot))]
    if varied := dict.fromkeys(slot.member for slot in slots if slot.name != slot.member):
        columns = dict.fromkeys(candidate.settings.vary.values())
        phrases.append(f"{', '.join(varied)} estimated per level of {' or '.join(columns)}")
    return list(dict.fromkeys(phrases))


def _constraint(slot: Slot) -> str:
    if slot.fixed is not None:
        return f"{slot.name} fixed at {slot.fixed:g}"
    if slot.tie:
        names = slot.tie.names
        formula = re.sub(r"\b_(\d+)", lambda found: names[int(found[1])], slot.tie.formula)
        return f"{slot.name} = {formula}"
    return f"{slot.name} from {slot.low:g} to {slot.high:g}" if slot.bounded else ""


def options_table(plan: Plan) -> pd.DataFrame:
    """Every option that is not at its default, spelt as on the command line."""
    changed = _changed(plan.study.reading) | _changed(plan.settings)
    for name in {"exemplars", "stimuli", "key_table"} & changed.keys():
        changed[name] = (
            PurePath(changed[name]).name if isinstance(changed[name], str) else "a table"
        )
    if "scale" in changed:
        changed["scale"] = "..".join(map(_text, changed["scale"]))
    rows = [("--" + name.replace("_", "-"), _text(value)) for name, value in changed.items()]
    return pd.DataFrame(rows, columns=["option", "value"])


def _changed(options: Options) -> dict[str, Any]:
    usual = type(options)().given()
    return {n: v for n, v in options.given().items() if n not in usual or v != usual[n]}


def _text(value: Any) -> str:
    if isinstance(value, Options):
        return f"({_text(_changed(value))})"
    if isinstance(value, dict):
        return "; ".join(f"{name}: {_text(each)}" for name, each in value.items())
    if isinstance(value, tuple):
        return ", ".join(map(_text, value))
    return f"{value:.10g}" if isinstance(value, float) else str(value)
