"""The colours that every plot shares."""

from collections.abc import Iterable
from colorsys import hsv_to_rgb
from itertools import chain, count

INK, GREY, FAINT = "#222222", "#8a8a8a", "#dddddd"

# Okabe and Ito's colours, then Paul Tol's muted ones: both sets suit colour-blind readers.
PALETTE = (
    *("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9"),
    *("#332288", "#999933", "#882255", "#44AA99", "#117733", "#AA4499"),
)


def colours(names: Iterable[str]) -> dict[str, str]:
    """Give each name a colour, by its position.

    Parameters
    ----------
    names
        Pass `fits.models`, and a model has the colour that it has in the report.

    Returns
    -------
    dict
        Each name's colour.
    """
    # Steps of the golden angle keep any number of further hues apart.
    further = (_hex(*hsv_to_rgb(i * 0.382 % 1, 0.45, 0.7)) for i in count())
    return dict(zip(dict.fromkeys(names), chain(PALETTE, further), strict=False))


def _hex(*channels: float) -> str:
    return "#" + "".join(f"{round(255 * each):02x}" for each in channels)
