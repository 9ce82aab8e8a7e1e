"""Qualitative tests: the difference between two sets of items (von Helversen & Rieskamp, 2009)."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from cuefit.analysis import measures
from cuefit.analysis.cells import (
    Data,
    Names,
    TrialCells,
    beside,
    chosen,
    stimulus_numbers,
    study_of,
)
from cuefit.data.reading import Reading
from cuefit.data.study import Study
from cuefit.data.values import Floats, Mask
from cuefit.errors import InputError, unknown
from cuefit.fitting.forward import predict
from cuefit.fitting.plan import parsed, plan_for
from cuefit.models.model import Model

Contrasts = Mapping[str, tuple[Names, Names]]
"""For each name, the selectors of two sets of items. The contrast is the first minus the second."""


def contrast(
    data: Data, contrasts: Contrasts, *, measure: str | None = None, where: Names = ()
) -> pd.DataFrame:
    """Subtract the mean answer to one set of items from that to another.

    Parameters
    ----------
    data : Study or Fits
        The result of `cuefit.read` or `cuefit.fit`.
    contrasts : dict
        For each name, the selectors of two sets of items, as `{"ends": ("size=4", "size=1")}`.
        Within a set every distinct stimulus counts alike, however often it was shown.
    measure : str, optional
        "estimate", "p_<label>" or "mean_rt". By default it is the first of these that there is.
    where : str or list of str
        Selectors, such as "block=8..10", for the trials to use.

    Returns
    -------
    pandas.DataFrame
        The `difference`, first set minus second, for each participant, `contrast` and `source`,
        which is "observed" or a model. `items_first` and `items_second` count the stimuli.

    Examples
    --------
    >>> import cuefit, pandas as pd
    >>> trials = pd.DataFrame({"size": [1, 2, 3, 4], "said": [12, 18, 33, 41]})
    >>> study = cuefit.read(trials, features="size", response="said", task="estimation")
    >>> cuefit.analysis.contrast(study, {"ends": ("size=4", "size=1")})["difference"].tolist()
    [29.0]
    """
    study = study_of(data)
    rows, found = chosen(study, where), dict(measures.sources(data))
    name = _measure(measure, found[measures.OBSERVED])
    tables = [
        table
        for source, measured in found.items()
        if name in measured
        for table in _differences(study, rows, contrasts, measured[name], {"source": source})
    ]
    table = pd.concat(tables, ignore_index=True)
    if name == "mean_rt":
        table.attrs["rt_unit"] = study.reading.rt_unit  # for a plot's axis
    return table


def sweep(
    source: Any,
    model: str | Model,
    parameter: str,
    values: Iterable[float],
    contrasts: Contrasts,
    *,
    measure: str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Show how the contrasts that a model predicts for a design change with one parameter.

    Parameters
    ----------
    source : Study, data frame, path or list of paths
        The stimuli and any training, as for `cuefit.predict`. Responses are not needed.
    model : str or Model
    parameter : str
        The one to change. The others need values in `fix`.
    values : iterable of float
        The parameter's values.
    contrasts : dict
        For each name, the selectors of two sets of items, as `{"ends": ("size=4", "size=1")}`.
        Within a set every distinct stimulus counts alike, however often it was shown.
    measure : str, optional
        "estimate", "p_<label>" or "mean_rt". By default it is the first of these that there is.
    **options
        As for `cuefit.predict`.

    Returns
    -------
    pandas.DataFrame
        The table of `contrast`, with the `parameter` and its `value`.
    """
    plan = plan_for(source, *parsed(model, options), job="predict")
    settings = {name: value for name, value in options.items() if name not in Reading.names()}
    study, candidate = plan.study, plan.candidates[0]
    tables: list[pd.DataFrame] = []
    for value in values:
        settings["fix"] = plan.settings.fix | {parameter: value}
        trials = predict(study, model, **settings)
        measured = measures.predicted(study, trials, candidate.model.task)
        keys = {"source": candidate.name, "parameter": parameter, "value": float(value)}
        predicted = measured[_measure(measure, measured)]
        tables += _differences(study, chosen(study, ()), contrasts, predicted, keys)
    if not tables:
        raise InputError(f"Give at least one value of {parameter!r} to sweep over.")
    return pd.concat(tables, ignore_index=True)


def _measure(asked: str | None, known: measures.Measures) -> str:
    if asked is not None and asked not in known:
        raise unknown("measure", asked, known)
    return asked or next(iter(known))


def _differences(
    study: Study, rows: Mask, contrasts: Contrasts, value: Floats, keys: Mapping[str, Any]
) -> Iterator[pd.DataFrame]:
    if not contrasts:
        raise InputError('Give a contrast, such as {"4 vs 2": ("cue_sum=4", "cue_sum=2")}.')
    stimulus, n_groups = stimulus_numbers(study.stimuli), len(study.groups)

    def mean_of_items(name: str, selectors: Names) -> tuple[Floats, Any]:
        picked = rows & study.select(selectors)
        if not picked.any():
            raise InputError(
                f"Contrast {name!r}: no trial that is fitted or tested meets {selectors!r}."
            )
        cells = TrialCells(study, picked, stimulus=stimulus)
        means = pd.Series(cells.mean(value)).groupby(cells.group).mean()
        n = np.bincount(cells.group, minlength=n_groups)
        return means.reindex(range(n_groups)).to_numpy(), n

    for name, sides in contrasts.items():
        if isinstance(sides, str) or len(sides) != 2:
            raise InputError(f'Contrast {name!r} needs two sets of items, as ("type=a", "type=b").')
        (first, n_first), (second, n_second) = (mean_of_items(name, side) for side in sides)
        columns = {"difference": first - second, "items_first": n_first, "items_second": n_second}
        yield beside(study.groups, {**keys, "contrast": name, **columns})
