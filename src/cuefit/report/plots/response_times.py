"""Whether a model has the shape of the RT distributions right, for errors too."""

from typing import TYPE_CHECKING

from cuefit.analysis.cells import Names
from cuefit.analysis.measures import OBSERVED
from cuefit.analysis.rt_distributions import OUTCOMES, QUANTILES, rt_quantiles
from cuefit.fitting.fits import Fits
from cuefit.report.charts.chart import Axis, Chart, Curve, Dots, Mark, spanning
from cuefit.report.labels import brief
from cuefit.report.palette import INK, colours

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FEWEST = 5
"""The responses of one kind that a participant needs for their quantiles to be drawn."""


def plot_rt_quantiles(
    fits: Fits, model: str, ax: "Axes | None" = None, *, where: Names = ()
) -> "Axes":
    """Draw observed and predicted RT quantiles of correct responses and errors, averaged over fits.

    Parameters
    ----------
    fits
        Of RT models, by their likelihood.
    model
        The one whose predictions are drawn.
    ax
        The axes to draw on. By default, those of a new figure.
    where
        Selectors of trials, such as "participant=3" or "colour=4,8".

    Returns
    -------
    matplotlib.axes.Axes
    """
    return rt_quantiles_chart(fits, model, where).on(ax)


def rt_quantiles_chart(fits: Fits, model: str, where: Names = ()) -> Chart:
    """Colour is left to the model, so errors differ from correct responses in shape."""
    table = rt_quantiles(fits, models=model, where=where)
    kind = [*fits.about.keys, "outcome"]
    complete = table["rt"].notna().groupby([table[key] for key in kind]).transform("all")
    drawn = table[complete & (table["n"] >= FEWEST)]
    key: dict[str, Mark] = {}
    for outcome, shape, dashes in zip(OUTCOMES, "o^", ((), (3.5, 1.5)), strict=True):
        rows = drawn[drawn["outcome"] == outcome]
        if rows.empty:
            continue
        seen = rows["source"] == OBSERVED
        observed, predicted = (rows[s].groupby("quantile")["rt"].mean() for s in (seen, ~seen))
        x, colour = observed.index.to_numpy(), colours(fits.models)[model]
        key[f"{outcome}, observed"] = Dots(x, observed.to_numpy(), INK, 6, shape)
        key[f"{outcome}, predicted"] = Curve(x, predicted.to_numpy(), colour, dashes=dashes)
    across = Axis("Quantile", (0, 1), {each: f"{each:g}" for each in QUANTILES})
    heights = [mark.y for mark in key.values() if isinstance(mark, Dots | Curve)]
    up = spanning(f"RT ({fits.plan.study.reading.rt_unit})", [], *heights)
    return Chart(across, up, list(key.values()), key, brief(model, 44))
