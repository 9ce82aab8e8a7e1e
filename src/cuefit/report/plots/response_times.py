"""Whether a model has the shape of the RT distributions right, for errors too."""

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from cuefit.analysis.cells import Names
from cuefit.analysis.measures import OBSERVED
from cuefit.analysis.rt_distributions import OUTCOMES, QUANTILES, rt_quantiles
from cuefit.fitting.fits import Fits
from cuefit.report.style import GREY, canvas, colours, legend, plain

FEWEST = 5
"""The responses of one kind that a participant needs for their quantiles to be drawn."""


def plot_rt_quantiles(fits: Fits, model: str, ax: Axes | None = None, *, where: Names = ()) -> Axes:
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
    table = rt_quantiles(fits, models=model, where=where)
    kind = [*fits.about.keys, "outcome"]
    complete = table["rt"].notna().groupby([table[key] for key in kind]).transform("all")
    drawn = table[complete & (table["n"] >= FEWEST)]
    key = {}
    with canvas(ax, size=(3.6, 2.8)) as ax:
        for outcome, colour in colours(OUTCOMES).items():
            rows = drawn[drawn["outcome"] == outcome]
            if rows.empty:
                continue
            seen = rows["source"] == OBSERVED
            observed, predicted = (rows[s].groupby("quantile")["rt"].mean() for s in (seen, ~seen))
            ax.plot(observed, "o", color=colour)
            (key[outcome],) = ax.plot(predicted, color=colour)
        key["observed"] = Line2D([], [], color=GREY, marker="o", linestyle="")
        key["predicted"] = Line2D([], [], color=GREY)
        legend(ax, key, loc="upper left")
        ax.set(xticks=QUANTILES, xlabel="Quantile", title=plain(model))
        ax.set_ylabel(f"RT ({fits.plan.study.reading.rt_unit})")
    return ax
