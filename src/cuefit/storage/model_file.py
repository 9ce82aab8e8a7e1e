"""Load the user's own models. This runs their code, so only a file that they name is loaded."""

import sys
import traceback
from importlib.machinery import SourceFileLoader
from os import PathLike, fspath
from pathlib import Path
from types import ModuleType

from cuefit.errors import InputError
from cuefit.models.model import Model


def load_models(path: str | PathLike[str]) -> list[Model]:
    """Run a Python file, and collect the models that it defines.

    Parameters
    ----------
    path : path
        A file that you trust, since its code is run.

    Returns
    -------
    list of Model
    """
    file, module = fspath(path), ModuleType("cuefit_own_models")
    module.__file__ = file
    # As when Python runs a file, it can import its neighbours, and dataclasses can find it.
    folder = str(Path(file).absolute().parent)
    sys.path.insert(0, folder)
    sys.modules[module.__name__] = module
    try:
        SourceFileLoader(module.__name__, file).exec_module(module)
    except Exception as error:
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
        place = f"{file}, line {lines[-1]}" if lines else file
        raise InputError(f"{place}: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(folder)
        del sys.modules[module.__name__]  # so that a cluster is sent its code, not its name
    models = [value for value in vars(module).values() if isinstance(value, Model)]
    if not models:
        raise InputError(f"{file} defines no model. Decorate its function with @cuefit.model(...).")
    return models
