"""An experiment: items and a procedure, from which every participant's trials follow."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import comb
from typing import Any, Unpack

import numpy as np
import pandas as pd

from cuefit.errors import InputError
from cuefit.experiments import cards, pictures, schedule
from cuefit.experiments.checks import check_items
from cuefit.experiments.completion import complete, is_about_jobs
from cuefit.experiments.environments import given_or_built_in
from cuefit.experiments.items import Items, read_items
from cuefit.experiments.payoff import answer_range, payoff
from cuefit.experiments.presets import PRESETS
from cuefit.experiments.procedure import Procedure
from cuefit.experiments.published import ITEMS, are_job_candidates
from cuefit.fitting.settings import Settings
from cuefit.keywords import ExperimentOptions
from cuefit.models.catalogue import find_model
from cuefit.options import takes

MOST_TRIALS_A_SESSION = 20_000
MOST_TRIALS = 2_000_000
MOST_LISTS = 5_000


@dataclass(frozen=True, eq=False)
class Experiment:
    """Seeded, counterbalanced trials. One person's do not depend on how many take part.

    `experiment` makes one, and `export` writes it out.

    Attributes
    ----------
    items : Items
        The checked items. `items.table` holds them as a data frame.
    procedure : Procedure
        The options, completed from the preset and the task's defaults.
    """

    items: Items
    procedure: Procedure

    @cached_property
    def groups(self) -> list[dict[str, Any]]:
        """The cells of the counterbalancing, which participants fill in turn."""
        how = self.procedure
        factors: dict[str, list[Any]] = {"condition": self.items.conditions}
        if how.task == "similarity":
            factors["condition"] = [""]
        elif how.task == "estimation":
            both = how.directions == "both"
            factors["directions"] = ["shown", "hidden"] if both else [how.directions]
        else:
            keys, names = self._keys(), self.items.categories
            turns = range(len(keys) if how.key_order == "counterbalanced" else 1)
            factors["keys"] = [dict(zip(names, keys[n:] + keys[:n], strict=True)) for n in turns]
        return [dict(zip(factors, cell, strict=True)) for cell in product(*factors.values())]

    def assignment(self, participant: int) -> dict[str, Any]:
        """What stays the same in all of a participant's sessions.

        Parameters
        ----------
        participant : int
            The participant's number, from 1.

        Returns
        -------
        dict
            Their `condition`, with their `keys`, or with their `directions` and `card` of cues.
        """
        group = self._group(participant)
        if self.procedure.task != "estimation":
            return group
        return group | {"card": cards.shuffled(self._wording, self._random(participant))}

    def trials(self, participant: int, session: int = 1) -> pd.DataFrame:
        """The trials of one session, in order.

        Parameters
        ----------
        participant : int
            The participant's number, from 1.
        session : int, default 1
            The session's number, from 1.

        Returns
        -------
        pandas.DataFrame
            A row for each trial: its place in the session, its item, and how that is shown.
        """
        order = schedule.as_table(self.blocks(participant, session))
        shown = self.displays(participant).iloc[order.pop("item")].reset_index(drop=True)
        numbers = {"list_number": participant, "session": session, "trial_number": order.index + 1}
        return pd.concat([pd.DataFrame(numbers), order, shown], axis=1)

    def displays(self, participant: int) -> pd.DataFrame:
        """Everything that a trial can show to a participant.

        Parameters
        ----------
        participant : int
            The participant's number, from 1.

        Returns
        -------
        pandas.DataFrame
            A row for each item or, in a similarity task, for each ordered pair of stimuli.
        """
        how, assigned = self.procedure, self.assignment(participant)
        if how.task == "similarity":
            names = self.items.table["stimulus"].drop_duplicates()
            looks = self._pictures(participant).loc[names.index]
            first, second = (
                pd.concat([names.rename(side), looks.add_prefix(f"{side}_")], axis=1)
                for side in ("first", "second")
            )
            return first.merge(second, how="cross")
        items = self._conditions[assigned["condition"]]
        if how.task == "estimation":
            look = {"directions": assigned["directions"]} | cards.columns(items, assigned["card"])
        else:
            keys = [assigned["keys"].get(name, "") for name in items.table["category"]]
            look = {"correct_key": keys, **self._pictures(participant)}
        named = ["condition"] if "condition" in items.table else []
        described = items.table[[*named, "stimulus", "label", *items.features, items.outcome]]
        return pd.DataFrame({**described, **look}, items.table.index)

    def blocks(self, participant: int, session: int = 1) -> list[schedule.Block]:
        """The order of one session, from which `trials` makes its table.

        Parameters
        ----------
        participant : int
            The participant's number, from 1.
        session : int, default 1
            The session's number, from 1.

        Returns
        -------
        list of Block
            For each block, the `columns` that its trials share, and the rows of `displays` that
            are `shown` in it.
        """
        how, rng = self.procedure, self._random(participant, session)
        if how.task != "similarity":
            return schedule.draw(self._phases[self._group(participant)["condition"]], rng)
        stimuli = self.items.table["stimulus"].nunique()
        _limit(comb(stimuli, 2) * how.blocks, how)
        return schedule.paired_blocks(stimuli, how.blocks, rng)

    @property
    def models(self) -> list[str]:
        """The names of the models that the exported analysis fits."""
        return list(Settings(models=",".join(self.procedure.models)).models)  # type: ignore[arg-type]

    @property
    def picture(self) -> str:
        """What is shown: a "card", "colour", "approximate colour", "figure" or "line"."""
        if self.procedure.task == "estimation":
            return "card"
        return pictures.picture_kind(self.items, self.procedure)

    @property
    def feature_units(self) -> str | None:
        """Those in which a card shows its cues, since every bar is equally wide. Else None."""
        if self.picture != "card":
            return None
        return "given" if cards.on_one_scale(self._wording) else "range"

    @property
    def analyses(self) -> dict[str, str | None]:
        """The exported analysis files, and whether each one's models are "shown" the directions.

        One analysis has one set of directions, so those who had to learn them get their own.
        With the paper's job candidates, both groups are compared under the true directions.
        """
        how = self.procedure
        if how.task == "similarity":
            return {}
        if not any("directions" in find_model(name).options for name in self.models):
            return {"analysis.toml": None}
        if how.directions != "both":
            return {"analysis.toml": how.directions}
        if are_job_candidates(self.items):
            return {"analysis.toml": "shown"}
        return {"analysis.toml": "shown", "analysis-hidden.toml": "hidden"}

    @property
    def notes(self) -> list[str]:
        """What the experimenter should know before running it."""
        how, notes = self.procedure, []
        if how.participants % len(self.groups):
            notes.append(
                f"{how.participants} participants do not fill {len(self.groups)} groups equally."
            )
        if len(self.analyses) > 1:
            notes.append(
                "analysis.toml fits those who are told the directions, and analysis-hidden.toml "
                "those who have to learn them. Run both."
            )
        if self.picture == "approximate colour":
            saturation, brightness = self.items.features
            notes.append(
                f"The colours are approximations: a red whose saturation follows {saturation} and "
                f"whose brightness follows {brightness}, on an uncalibrated screen. Give --colours."
            )
        elif self.picture == "line":
            length, angle = self._pictures(1)["line_length"], self._pictures(1)["line_angle"]
            notes.append(
                f"The lines are {length.min():g} to {length.max():g} pixels long, at "
                f"{angle.min():g} to {angle.max():g} degrees. See --line-lengths and --line-angles."
            )
        elif self.picture == "card":
            notes += [
                f"{line['cue']} is shown as {line['name']!r}, on a bar from {line['lowest']:g} to "
                f"{line['highest']:g}. See --cues."
                for line in self._wording
                if "words" not in line
            ]
            if not are_job_candidates(self.items):
                notes.append(self._scoring_note())
                if is_about_jobs(self.items, how):
                    notes.append("The items are described as job candidates. See --cues.")
        return notes

    def _scoring_note(self) -> str:
        lowest, highest = answer_range(self.items, self.procedure)
        each = [payoff(items, self.procedure)["break_even"] for items in self._conditions.values()]
        errors = " or ".join(dict.fromkeys(f"{error:.4g}" for error in each))
        return (
            f"Answers run from {lowest:g} to {highest:g}, and an error of {errors} earns no "
            "points. See --answer-range and --break-even."
        )

    def _keys(self) -> tuple[str, ...]:
        count = len(self.items.categories)
        keys = self.procedure.keys or tuple("fj" if count == 2 else "123456789"[:count])
        if count < 2:
            raise InputError(f"{self.items.source} has one category: it needs at least two.")
        if len(keys) != count:
            raise InputError(f"There are {count} categories: give --keys one key for each.")
        return keys

    def _group(self, participant: int) -> dict[str, Any]:
        return self.groups[(participant - 1) % len(self.groups)]

    def _random(self, participant: int, session: int = 0) -> np.random.Generator:
        """Session 0 draws what stays the same in all of a participant's sessions."""
        return np.random.default_rng([self.procedure.seed, participant, session])

    def _pictures(self, participant: int) -> pd.DataFrame:
        return pictures.pictures(self.items, self.procedure, self._random(participant))

    @cached_property
    def _wording(self) -> list[cards.Line]:
        return cards.wording(self.items, self.procedure.cues)

    @cached_property
    def _conditions(self) -> dict[str, Items]:
        return {name: self.items.within(name) for name in self.items.conditions}

    @cached_property
    def _phases(self) -> dict[str, list[schedule.Phase]]:
        how, plans = self.procedure, {}
        for name, items in self._conditions.items():
            count = how.trials or schedule.training_trials(items, how.blocks)
            if count < how.blocks:
                raise InputError(f"{count} trials cannot fill {how.blocks} blocks: lower --blocks.")
            _limit(count + int(items.tested.sum()) * how.test_blocks, how)
            plans[name] = schedule.phases(items, count, how.blocks, how.test_blocks)
        return plans


def _limit(trials: int, how: Procedure) -> None:
    lists = how.participants * how.sessions
    if trials > MOST_TRIALS_A_SESSION or lists > MOST_LISTS or trials * lists > MOST_TRIALS:
        raise InputError(
            f"{lists:,} sessions of {trials:,} trials are too many. The limits are {MOST_LISTS:,} "
            f"sessions, {MOST_TRIALS_A_SESSION:,} trials in each, and {MOST_TRIALS:,} in all."
        )


@takes(Procedure)
def experiment(items: Any = None, **options: Unpack[ExperimentOptions]) -> Experiment:
    """Plan an experiment on a table of items, a built-in `environment` or a `preset`'s own items.

    Parameters
    ----------
    items : path or data frame, optional
        A row for each stimulus and feedback: its features, its `criterion` or `category`, and
        optionally `set`, `label`, `frequency`, `stimulus`, `colour` and `condition`.
    **options
        The fields of `Procedure`.

    Returns
    -------
    Experiment
        Gives any participant's `trials`, and can be written out with `export`.

    Examples
    --------
    >>> planned = experiment(environment="shepard-2", participants=2, trials=32)
    >>> len(planned.trials(participant=1))
    32
    """
    asked = Procedure.of(options)
    from_preset = items is None and not asked.environment
    if from_preset and asked.preset:
        source = ITEMS[PRESETS[asked.preset].items]()
    else:
        source = given_or_built_in(items, asked.environment)
    checked = read_items(source, asked.features)
    how = complete(asked, checked, from_preset)
    check_items(checked, how)
    if asked.environment and Experiment(checked, how).picture == "line":
        # Built-in lines are not in pixels and degrees.
        how = Procedure.of(pictures.usual_lines(checked) | how.given())
    planned = Experiment(checked, how)
    for model in map(find_model, planned.models):
        if model.data_task != how.task:
            raise InputError(f"Model {model.name!r} is for {model.data_task}: change --models.")
    for participant in range(1, len(planned.groups) + 1):
        planned.trials(participant)  # so that a fault shows now, not while files are written
    return planned
