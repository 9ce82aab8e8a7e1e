"""Choose the options that were left out, to suit the preset, the items and the task."""

from cuefit.errors import InputError
from cuefit.experiments.items import Items
from cuefit.experiments.presets import PRESETS
from cuefit.experiments.procedure import DEFAULTS, Procedure
from cuefit.experiments.published import are_job_candidates

JOB_SCALE = {"answer_range": (1, 100), "error_cap": 50}
"""How von Helversen and Rieskamp scored their job candidates."""
SCALE_OPTIONS = ("answer_range", "break_even", "error_cap")


def complete(asked: Procedure, items: Items, from_preset: bool) -> Procedure:
    """Fill in what was not asked for: from the preset, then from the items, then from the task."""
    preset = PRESETS[asked.preset].options if asked.preset else {}
    task = asked.task or preset.get("task", items.task)
    if task != preset.get("task", task):
        raise InputError(f"{asked.preset} is not a preset for {task}: leave out --task.")
    foreign = {name for each in DEFAULTS.values() for name in each} - DEFAULTS[task].keys()
    for name in sorted(foreign & asked.given().keys()):
        raise InputError(f"--{name.replace('_', '-')} does not apply to {task}: leave it out.")
    defaults = {"task": task, "sessions": 1} | DEFAULTS[task]
    if task == "estimation":
        if not items.binary:
            defaults["directions"] = "hidden"  # a continuous cue need not have one direction
        if is_about_jobs(items, asked):
            defaults["title"] = "Evaluating job candidates"
        if are_job_candidates(items):
            defaults |= JOB_SCALE
        elif not from_preset:
            preset = {name: value for name, value in preset.items() if name not in SCALE_OPTIONS}
    return Procedure.of(defaults | preset | asked.given())


def is_about_jobs(items: Items, how: Procedure) -> bool:
    """Whether the cards carry the default wording, which describes job candidates."""
    return items.binary and how.cues is None
