"""Small files of simulated trials, each with an analysis file that fits it."""

from pathlib import Path

from cuefit.errors import unknown


def example(name: str) -> Path:
    """Find a bundled file of simulated trials.

    Parameters
    ----------
    name : {"judgments", "categories", "speeded"}

    Returns
    -------
    pathlib.Path
        A CSV file, whose column `generated_by` names each participant's model. An analysis file
        for it has the same name, with the suffix `.toml`.

    Examples
    --------
    >>> import cuefit
    >>> cuefit.example("judgments").name
    'judgments.csv'
    """
    files = {file.stem: file for file in sorted(Path(__file__).parent.glob("*.csv"))}
    if name not in files:
        raise unknown("example", name, files)
    return files[name]
