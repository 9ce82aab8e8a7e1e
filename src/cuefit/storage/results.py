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
from cuefit.folder import new_folder
from cuefit.models.model import Model
from cuefit.storage.analysis_file import (
    FITTED_WITH,
    NAME,
    load_document,
    read_analysis,
    write_analysis,
    write_plan,
)
from cuefit.storage.studies import reserve_folder
from cuefit.tables import read_csv, write_csv

_FILES = {
    "table": "fits.csv",
    "parameters": "parameters.csv",
    "predictions": "predictions.csv",
    "folds": "folds.csv",
    "exclusions": "exclusions.csv",
}


def save(result: Fits | Simulated, out: str | PathLike[str], *, report: bool = True) -> None:
    """Write the tables, `analysis.toml` and the report: all of them, or nothing."""
    if isinstance(result, Simulated):
        return _save_simulated(result, Path(out))
    with reserve_folder(out, "fit", result), new_folder(out, "fit") as folder:
        for field, name in _FILES.items():
            if field != "folds" or result.plan.settings.cross_validate:
                write_csv(getattr(result, field), folder / name)
        write_csv(result.best, folder / "best.csv")
        write_plan(folder, Path(out), result.plan, asdict(result.about))
        if report:
            cuefit.report.write_report(result, folder / "report.html")
    return None


def _save_simulated(simulated: Simulated, out: Path) -> None:
    with new_folder(out, "simulate") as folder:
        write_csv(simulated.trials, folder / "trials.csv")
        write_csv(simulated.parameters, folder / "parameters.csv")
        files = [str(out.resolve() / "trials.csv")]
        more = {"own_models": simulated.own_models}
        write_analysis(folder, out, files, Reading(**simulated.reading), simulated.settings, more)


def load(folder: str | PathLike[str], own: Sequence[Model] = ()) -> Fits:
    """Saved fits. Their tables need neither the data nor the code of the user's `own` models."""
    folder = Path(folder).resolve()
    folder = folder.parent if folder.is_file() else folder
    document = load_document(folder / NAME) if (folder / NAME).exists() else {}
    if not document.get("results"):
        raise InputError(f"{folder} holds no fits. Name the folder that `cuefit fit --out` wrote.")
    results: dict[str, Any] = {
        name: tuple(v) if isinstance(v, list) else v for name, v in document["results"].items()
    }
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
