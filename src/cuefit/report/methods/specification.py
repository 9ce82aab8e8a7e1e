"""Tables that say exactly which models were run, and with which options."""

import re
from collections import Counter
from collections.abc import Iterable
from math import isfinite

import numpy as np
import pandas as pd

from cuefit.engine.candidate import Candidate
from cuefit.engine.constraints import Slot
from cuefit.engine.layout import Layout
from cuefit.fitting.plan import Plan
from cuefit.models.catalogue import ERRORS
from cuefit.models.model import Model
from cuefit.models.parameters import Direction, Order, Parameter, Shares, Sign
from cuefit.report.labels import distinct_numbers
from cuefit.report.methods.options import changed, written
from cuefit.report.wording import paragraph, series, some

_WORDS = {
    "metric": "{} distance",
    "kernel": "{} similarity",
    "bins": "{} bins",
    "directions": "cue directions {}",
}
_PROTOTYPES = {
    "centroid": "at the means",
    "modal": "at the commonest values",
    "by-feature": "at the commonest value of a binary feature and the mean of any other",
    "given": "as given",
}
_VARIANTS = {
    "recency": "traces that decay with each trial",
    "lapse": "a share of guesses (lapse)",
    **{kind: f"{kind} errors" for kind in ERRORS},
}
_STAR_WALK = (
    "cuefit's own extension of the walk to three or more labels, in which a step for any other "
    "label lowers the counter of the one that leads"
)
SWITCHES = {
    "equal": "equal attention to all features",
    "double": "two units for each label",
    "triple": "three units for each label",
    "background": "a constant added to each summed similarity",
    "retrieval": "steps that take longer where the summed similarity is low",
    "strict": "teaching values that are always +1 or -1",
    "prototype": "a node for each category's prototype, in place of the exemplars",
    "hindsight": "prototypes from all of the training, later trials included",
    "wide": "one hidden unit more than there are features",
    "oriented": "only the rules by which low values mean the first label",
    "unscaled": "cues averaged in their own units",
    "intercept": "an input that is always 1",
    "configural": "an input for each combination of features",
}
"""The variants that only some models have."""
MOST_MEMBERS = 8
"""More parameters of one kind than this are named by the first and the last."""
MOST_FEATURES = 40


def models_table(plan: Plan) -> pd.DataFrame:
    own, rows = {model.family for model in plan.own}, []
    for candidate in plan.candidates:
        model, laid_out = candidate.model, layouts(plan, candidate)
        whose = "Defined by the user." if model.family in own else ""
        source = f"Source: {model.source}." if model.source else ""
        says = paragraph(model.about.replace("`", ""), whose, source)
        free = "; ".join(_free(plan, candidate, laid_out))
        as_run = "; ".join([*_options(candidate), *_constraints(candidate, laid_out)])
        rows.append((model.name, says, free, as_run))
    table = pd.DataFrame(rows, columns=["model", "what it says", "free parameters", "as run"])
    return table.loc[:, (table != "").any()]


def layouts(plan: Plan, candidate: Candidate) -> list[Layout]:
    """Its parameters as they were fitted. Participants may differ in their conditions."""
    problems = filter(None, plan.problems(candidate)) if candidate.settings.vary else ()
    found = dict.fromkeys(candidate.layout(problem.levels) for problem in problems)
    return list(found) or [candidate.layout([{}])]


def _options(candidate: Candidate) -> list[str]:
    """Those that this model takes, as given or by its own default."""
    model = candidate.model
    taken = {name: value for name, value in model.options.items() if value is not None}
    phrases = [_option(name, value, candidate) for name, value in taken.items()]
    for part in model.components:  # where their defaults differ, each keeps its own
        own = [(n, v) for n, v in part.options.items() if n not in taken and v is not None]
        phrases += [f"{words} in {part.name}" for o in own if (words := _option(*o, candidate))]
    for part in model.components or [model]:
        where = f" in {part.name}" if model.components else ""
        phrases += [SWITCHES[each] + where for each in part.parts.variants if each in SWITCHES]
    if any(getattr(p, "steps", False) and p.per == "label" for p in model.parameters.values()):
        phrases.append(_STAR_WALK)
    if shared := _shared(model):
        phrases.append(f"the components share {series(shared)}")
    if candidate.memory == "past" and model.memory != "none":
        phrases.append("learns from the trials in their order")
    phrases += [words for name, words in _VARIANTS.items() if name in model.variants]
    return list(filter(None, phrases))


def _option(name: str, value: object, candidate: Candidate) -> str:
    if name == "metric" and candidate.distances:
        return ""
    if name == "prototypes" and value in _PROTOTYPES:
        return f"prototypes {_PROTOTYPES[str(value)]}"
    return _WORDS.get(name, f"{name} {{}}").format(written(value))


def _shared(model: Model) -> list[str]:
    """A parameter that a component has to itself has gained that component's name."""
    owners = Counter(name for part in model.components for name in part.parameters)
    parted = {name: sum(own.endswith(f"_{name}") for own in model.parameters) for name in owners}
    return [name for name, n in owners.items() if name in model.parameters and n - parted[name] > 1]


def _free(plan: Plan, candidate: Candidate, laid_out: list[Layout]) -> list[str]:
    """Each kind of parameter that was estimated, with its range."""
    kinds: dict[tuple[str, str], dict[str, None]] = {}
    for layout in laid_out:
        for name, block in layout.blocks.items():
            floors = _floors(plan, candidate, block.declared)
            for slot in (slot for row in block.slots for slot in row if slot.free):
                words = _range(slot, block.declared, floors)
                kinds.setdefault((name, words), {})[slot.name] = None
    return [paragraph(_listed(names), words) for (_, words), names in kinds.items()]


def _listed(names: Iterable[str]) -> str:
    names = list(names)
    if len(names) > MOST_MEMBERS:
        return f"{len(names):,} values, {names[0]} to {names[-1]}"
    return series(names)


def _floors(plan: Plan, candidate: Candidate, declared: Parameter) -> list[float]:
    """A lower limit that depends on the data: its least and its greatest value over the fits."""
    if not (floor := getattr(declared, "floor", None)):
        return []
    each = [
        floor(scales, candidate.layout(problem.levels).reference(scales))
        for problem in filter(None, plan.problems(candidate))
        for scales in [candidate.scales(problem)]
    ]
    return [min(map(np.min, each)), max(map(np.max, each))] if each else []


def _range(slot: Slot, declared: Parameter, floors: list[float]) -> str:
    if isinstance(declared, Sign):
        return "(an order)" if isinstance(declared, Order) else "(a sign)"
    if isinstance(declared, Shares | Direction) and not slot.bounded:
        return "(summing to 1)" if isinstance(declared, Shares) else "(of length 1)"
    low, high = distinct_numbers([slot.low, slot.high], least=6)
    if floors and slot.low <= declared.low:  # a lower bound of the user's replaces the floor
        low, highest = (f"{each:.3g}" for each in floors)
        low += "" if low == highest else f" to {highest}, depending on the participant's responses"
    elif not isfinite(slot.low):
        return f"(at most {high})" if isfinite(slot.high) else ""
    return f"(from {low} to {high})" if isfinite(slot.high) else f"(at least {low})"


def _constraints(candidate: Candidate, laid_out: list[Layout]) -> list[str]:
    """From the layout, since a general setting may concern only some of the models."""
    slots = [slot for layout in laid_out for slot in layout.slots]
    fixed: dict[tuple[str, str], dict[str, None]] = {}
    for layout in laid_out:
        for name, block in layout.blocks.items():
            preset = getattr(block.declared, "preset", None)
            for slot in (slot for row in block.slots for slot in row):
                if slot.fixed is not None:
                    how = "preset to" if slot.fixed == preset else "fixed at"
                    fixed.setdefault((name, f"{how} {slot.fixed:g}"), {})[slot.name] = None
    phrases = [f"{some(names)} {value}" for (_, value), names in fixed.items()]
    phrases += [phrase for slot in slots if (phrase := _constraint(slot))]
    if varied := dict.fromkeys(slot.member for slot in slots if slot.name != slot.member):
        columns = dict.fromkeys(candidate.settings.vary.values())
        phrases.append(f"{some(varied)} estimated per level of {' or '.join(columns)}")
    return list(dict.fromkeys(phrases))


def _constraint(slot: Slot) -> str:
    if slot.tie:
        names = slot.tie.names
        formula = re.sub(r"\b_(\d+)", lambda found: names[int(found[1])], slot.tie.formula)
        return f"{slot.name} = {formula}"
    return "" if slot.start is None else f"one search began with {slot.name} at {slot.start:g}"


def options_table(plan: Plan) -> pd.DataFrame:
    """Every option that is not at its default, spelt as on the command line."""
    given = changed(plan.study.reading_as_given) | changed(plan.settings)
    if "scale" in given:
        given["scale"] = "..".join(map(written, given["scale"]))
    if len(given.get("features", ())) > MOST_FEATURES:
        given["features"] = some(given["features"])
    rows = [("--" + name.replace("_", "-"), written(value)) for name, value in given.items()]
    return pd.DataFrame(rows, columns=["option", "value"])
