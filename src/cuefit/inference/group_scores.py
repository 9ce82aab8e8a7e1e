"""Each participant's log evidence for each model, from fits or tables, one or several."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from os import PathLike, fspath
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from cuefit.analysis.participants import with_columns
from cuefit.data import files, values
from cuefit.data.reading import Reading
from cuefit.errors import InputError, unknown
from cuefit.fitting import comparison
from cuefit.fitting.fits import Fits
from cuefit.models.parameters import Array

EVIDENCE = {
    "cv_log_likelihood": 1.0,
    "cv_wssd": -0.5,
    "test_log_likelihood": 1.0,
    "test_wssd": -0.5,
    "bic": -0.5,
    "penalised_wssd": -0.5,
    "aic": -0.5,
}
"""The criteria that stand for a log evidence, each with its factor, in order of preference."""

SOURCE = "fit"
"""The column that names the fits, when they are themselves the conditions."""

Scored: TypeAlias = Fits | pd.DataFrame | str | PathLike[str]
Sources: TypeAlias = Scored | Iterable[Scored] | Mapping[str, Scored]


class Scores(NamedTuple):
    """The evidence of everyone, from all sources."""

    people: pd.DataFrame
    """A row per participant and level: `participant`, any columns of --by, and `between`."""
    models: list[str]
    evidence: Array
    """`(people, models)`"""
    sound: Array
    """Whether every model has a score, from data that are good enough to name a strategy."""
    criterion: str
    between: str | None


@dataclass(frozen=True, eq=False)
class _Part:
    """Fits that were made together, so that a participant's name always means one person."""

    name: str
    keys: pd.DataFrame
    """For each row of `table`, the columns of `Scores.people`."""
    table: pd.DataFrame
    """A row per participant and model, with `model`, `n`, `flags` and the scores."""

    @property
    def models(self) -> list[str]:
        return list(self.table["model"].unique())

    @property
    def criteria(self) -> list[str]:
        return [name for name in EVIDENCE if name in comparison.criteria(self.table)]


def scores_of(
    sources: Sources, between: str | None, criterion: str | None, participants: str | None
) -> Scores:
    """Gather the arguments of `groups` into one matrix, or say why they cannot be combined."""
    if participants not in (None, "same", "different"):
        raise unknown("choice of --participants", str(participants), ("same", "different"))
    named = _named(sources)
    parts = []
    for name, source in named.items():
        if isinstance(source, Fits):
            parts.append(_of_fits(name, source, between))
        else:
            parts += _of_table(name, source, between)
    if between is None and len(named) > 1:
        between = SOURCE + "_" * (SOURCE in parts[0].keys)
        parts = [replace(part, keys=part.keys.assign(**{between: part.name})) for part in parts]
    parts = _with_people_settled(_with_same_columns(parts), participants)
    models, criterion = _shared_models(parts), _shared_criterion(parts, criterion)
    people, evidence, sound = zip(*(_evidence(p, models, criterion) for p in parts), strict=True)
    everyone = pd.concat(people, ignore_index=True)
    if len(twice := everyone.loc[everyone.duplicated(), "participant"]):
        raise InputError(
            f"Participant {twice.iloc[0]!r} has two fits in one condition, and would count twice."
        )
    between = between and _checked_condition(everyone, between)
    return Scores(everyone, models, np.vstack(evidence), np.hstack(sound), criterion, between)


def _named(sources: Any) -> dict[str, Scored]:
    if isinstance(sources, Fits | str | PathLike) or files.is_frame(sources):
        sources = [sources]
    if not isinstance(sources, Iterable):
        raise InputError(f"Give fits or a table of scores, not {sources!r}.")
    pairs = sources.items() if isinstance(sources, Mapping) else enumerate(sources, 1)
    if not (named := {str(name): source for name, source in pairs}):
        raise InputError("There are no fits to compare.")
    return named


def _of_fits(name: str, fits: Fits, between: str | None) -> _Part:
    keys = fits.table[list(fits.about.keys)]
    if between is not None and _spelt(between, keys) is None:
        study = fits.plan.study
        column = str(study.column(between).name)
        if column == study.reading.participant:
            raise _not_a_condition()
        keys = with_columns(keys, fits, [column])
    return _Part(name, keys, fits.table)


def _of_table(name: str, source: Any, between: str | None) -> list[_Part]:
    """A part for each condition, since the table may have been joined from separate fits."""
    given = fspath(source) if isinstance(source, PathLike) else source
    read = files.load_beside(given, "scores", Reading(), verbatim=True)
    columns = {"participant": "participant", "model": "model"}
    if between is not None:
        columns.setdefault(between.casefold(), between)
    texts = {}
    for ours, asked in columns.items():
        codes, levels = values.levels(read[asked], ids=True)
        read.refuse(codes < 0, asked, "needs a value. Fill it in, or delete the row.")
        title = ours if ours in ("participant", "model") else read.name(asked)
        texts[title] = np.array(levels, object)[codes]
    labelled = pd.DataFrame(texts)
    read.refuse(
        labelled.duplicated().to_numpy(),
        "model",
        "has another row for this participant. Name the column that tells the two apart with "
        "--between, or keep only one of them.",
    )
    numeric = [*EVIDENCE, "n", "n_parameters", "wssd"]
    table = pd.DataFrame({each: _numbers(read, each) for each in numeric if each in read})
    table = table.reindex(index=labelled.index, columns=numeric).assign(
        model=labelled["model"], flags=read["flags"].map(values.clean) if "flags" in read else ""
    )
    keys = labelled.drop(columns="model")
    if len(keys.columns) == 1:
        return [_Part(name, keys, table)]
    conditions = keys.groupby(keys.columns[1], sort=False)
    return [_Part(str(level), own, table.loc[own.index]) for level, own in conditions]


def _numbers(read: files.InputTable, column: str) -> Array:
    """A score is infinite where a model finds some response impossible."""
    infinite = read[column].astype(str).str.casefold().map({"inf": np.inf, "-inf": -np.inf})
    finite = read.having({read.name(column): read[column].mask(infinite.notna())}).numbers(column)
    return np.where(infinite.notna(), infinite, finite)


def _with_same_columns(parts: list[_Part]) -> list[_Part]:
    """In the first part's letter case and order."""
    first, aligned = parts[0], []
    for part in parts:
        own = [_spelt(name, part.keys) for name in first.keys]
        if None in own or len(own) != len(part.keys.columns):
            raise InputError(
                f"The fits {first.name!r} are per {values.listed(first.keys)}, but {part.name!r} "
                f"are per {values.listed(part.keys)}. Fit them with the same --by."
            )
        aligned.append(replace(part, keys=part.keys[own].set_axis(first.keys.columns, axis=1)))
    return aligned


def _with_people_settled(parts: list[_Part], participants: str | None) -> list[_Part]:
    """Studies often number their participants from 1 in each condition."""
    owners: dict[str, str] = {}
    for part in parts:
        for person in part.keys["participant"].unique():
            if person in owners and participants is None:
                raise InputError(
                    f"Participant {person!r} is in both {owners[person]!r} and {part.name!r}. Give "
                    "--participants same if that is one person, or --participants different if "
                    "each has its own people."
                )
            owners[person] = part.name
    if participants != "different" or len(parts) == 1:
        return parts
    return [
        replace(
            part, keys=part.keys.assign(participant=f"{part.name}: " + part.keys["participant"])
        )
        for part in parts
    ]


def _shared_models(parts: list[_Part]) -> list[str]:
    models = list(dict.fromkeys(model for part in parts for model in part.models))
    for part in parts:
        if missing := [model for model in models if model not in part.models]:
            raise InputError(
                f"The fits {part.name!r} lack {values.listed(missing)}. Frequencies can be "
                "compared only if the same models were fitted in every condition."
            )
    if len(models) < 2:
        raise InputError("Model frequencies need fits of two or more models.")
    return models


def _shared_criterion(parts: list[_Part], asked: str | None) -> str:
    for part in parts:
        where = f"the fits {part.name!r}" if len(parts) > 1 else "these fits"
        if not part.criteria:
            raise InputError(f"There is no score in {where}, such as {values.listed(EVIDENCE)}.")
        if asked and asked not in part.criteria:
            raise unknown("log evidence", asked, part.criteria, where)
    usual = {part.criteria[0]: part.name for part in parts}
    if asked or len(usual) == 1:
        return asked or next(iter(usual))
    each = " and ".join(f"{criterion} in {name!r}" for criterion, name in usual.items())
    shared = [name for name in EVIDENCE if all(name in part.criteria for part in parts)]
    remedy = (
        f"Choose one that all have, as --criterion {shared[0]}." if shared else "Fit them alike."
    )
    raise InputError(f"These fits are judged by different criteria: {each}. {remedy}")


def _evidence(part: _Part, models: list[str], criterion: str) -> tuple[pd.DataFrame, Array, Array]:
    """The part's `people`, `evidence` and `sound`."""
    person = part.keys.groupby(list(part.keys), sort=False, dropna=False).ngroup().to_numpy()
    table = part.table.assign(person=person)
    compared = comparison.compare(table, ["person"], criterion)
    evidence = np.full((person.max() + 1, len(models)), np.nan)
    position = pd.Index(models).get_indexer(table["model"])
    evidence[person, position] = EVIDENCE[criterion] * compared["score"].astype(float)
    poor = person[comparison.undecided(compared, ["person"], table["flags"]).to_numpy()]
    scored = ~np.isnan(evidence).any(1) & np.isfinite(evidence).any(1)
    sound = scored & ~np.isin(np.arange(len(evidence)), poor)
    return part.keys.drop_duplicates(), evidence, sound


def _checked_condition(people: pd.DataFrame, between: str) -> str:
    """The column's name as the table spells it."""
    name = _spelt(between, people) or people.columns[-1]
    if name == "participant":
        raise _not_a_condition()
    blank = people.loc[people[name].isna() | (people[name] == "NA"), "participant"]
    if len(blank):
        raise InputError(
            f"Participant {blank.iloc[0]!r} has no value of {name!r}. Fill it in, or leave those "
            "rows out of the fit with --where."
        )
    if people[name].nunique() < 2:
        raise InputError(f"--between needs two or more conditions, and {name!r} has one.")
    return name


def _spelt(name: str, table: pd.DataFrame) -> str | None:
    return next((each for each in table if each.casefold() == name.casefold()), None)


def _not_a_condition() -> InputError:
    return InputError("--between needs a column of conditions, not that of the participants.")
