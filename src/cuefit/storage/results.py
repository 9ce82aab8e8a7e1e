"""Save results as plain files, and load them again."""

from collections.abc import Sequence
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import cuefit
from cuefit.data.reading import Reading
from cuefit.errors import InputError
from cuefit.fitting.fits import About, Fits
from cuefit.fitting.simulate import Simulated
from cuefit.folder import checksum, new_folder
from cuefit.models.model import Model
from cuefit.options import words
from cuefit.storage import defaults, format_1, frames
from cuefit.storage.analysis_file import read_analysis
from cuefit.storage.document import (
    FITTED_WITH,
    NAME,
    Document,
    document_of,
    load_document,
    settings_digest,
    write_document,
)
from cuefit.storage.studies import relative, reserve_folder
from cuefit.tables import read_csv, write_csv

_FILES = {
    "table": "fits.csv",
    "parameters": "parameters.csv",
    "predictions": "predictions.csv",
    "folds": "folds.csv",
    "exclusions": "exclusions.csv",
}


def save(
    result: Fits | Simulated,
    out: str | PathLike[str],
    *,
    report: bool = True,
    columns: str | Sequence[str] = (),
) -> None:
    """Write the tables, `analysis.toml` and the report: all of them, or nothing.

    Parameters
    ----------
    result
        What `fit`, `run` or `simulate` returned.
    out
        A new folder, or one with earlier results of the same study that have not been edited.
    report
        Whether to write `report.html` for fits, with its figures as SVG files in `figures`.
    columns
        If a data frame was fitted, the rows and columns that the analysis uses are stored. Name
        any others here that you will need later, such as a condition for `inference.groups`.
        Trials simulated from real ones lose the unused columns that describe the people.
    """
    if isinstance(result, Simulated):
        return _save_simulated(result, Path(out), words(columns))
    with reserve_folder(out, "fit", result), new_folder(out, "fit") as folder:
        for field, name in _FILES.items():
            if field != "folds" or result.plan.settings.cross_validate:
                write_csv(getattr(result, field), folder / name)
        write_csv(result.best, folder / "best.csv")
        write_document(_with_data(result, folder, Path(out).resolve(), words(columns)), folder)
        if report:
            cuefit.report.write_report(result, folder / "report.html", figures=folder / "figures")
    return None


def _with_data(fits: Fits, folder: Path, home: Path, columns: Sequence[str]) -> Document:
    """The analysis file of fits, whose data frames are stored in the folder that becomes `home`."""
    plan, study = fits.plan, fits.plan.study
    files, reading = study.origin, study.reading
    if not isinstance(files[0], str):
        reading = frames.store_trials(folder / "trials.csv.gz", plan, columns)
        files = (str(home / "trials.csv.gz"),)
    used = [*frames.columns_used(reading, plan.settings), *columns]
    reading = frames.store_side_tables(folder, home, reading, used)
    document = document_of(files, reading, plan.settings, home)
    checksums = {relative(name, home): sha for name, sha in study.sources.items()}
    return document | {
        "own_models": [model.name for model in plan.own],
        "defaults": defaults.section(plan, reading, document),
        "checksums": checksums | {file.name: checksum(file) for file in folder.glob("*.csv.gz")},
        "results": {**asdict(fits.about), FITTED_WITH: settings_digest(document)},
    }


def _save_simulated(simulated: Simulated, out: Path, columns: Sequence[str]) -> None:
    reading, settings, home = Reading(**simulated.reading), simulated.settings, out.resolve()
    with reserve_folder(out, "simulate", simulated), new_folder(out, "simulate") as folder:
        trials, used = simulated.trials, [*frames.columns_used(reading, settings), *columns]
        if simulated.of_people:
            trials = frames.without_personal_columns(trials, reading, used)
        write_csv(trials, folder / "trials.csv")
        write_csv(simulated.parameters, folder / "parameters.csv")
        reading = frames.store_side_tables(folder, home, reading, used)
        document = document_of([str(home / "trials.csv")], reading, settings, home)
        write_document(document | {"own_models": simulated.own_models}, folder)


def load(folder: str | PathLike[str], own: Sequence[Model] = ()) -> Fits:
    """Read saved fits, of any format that cuefit has written.

    Parameters
    ----------
    folder
        What `save` or `cuefit fit` wrote.
    own
        Your own models among the fits. The tables need neither these nor the data; predictions,
        simulations and the report do.

    Returns
    -------
    Fits
    """
    folder = Path(folder).resolve()
    folder = folder.parent if folder.is_file() else folder
    document = load_document(folder / NAME) if (folder / NAME).exists() else {}
    if not document.get("results"):
        raise InputError(f"{folder} holds no fits. Name the folder that `cuefit fit --out` wrote.")
    saved = document["results"]
    if document["format"] == 1:
        saved = format_1.results_section(saved)
    results: dict[str, Any] = {n: tuple(v) if isinstance(v, list) else v for n, v in saved.items()}
    results.pop(FITTED_WITH, None)
    about = About(**results)
    texts = [*about.keys, "model", "parameter", "flags", "reason"]
    tables = {
        field: read_csv(folder / name, texts)
        for field, name in _FILES.items()
        if field != "folds" or document["fit"].get("cross_validate")
    }
    tables.setdefault(
        "folds",
        tables["table"][[*about.keys[:1], "model", *about.keys[1:]]][:0].assign(repeat=[], fold=[]),
    )
    return Fits(**tables, about=about, get_plan=lambda: read_analysis(folder, own, unchanged=True))
