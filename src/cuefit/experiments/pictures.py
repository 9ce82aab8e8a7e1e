"""What a stimulus looks like when it is classified or rated: a patch, a figure or a line."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuefit.errors import InputError
from cuefit.experiments.items import Items
from cuefit.experiments.procedure import HEX_COLOUR, Procedure

FIGURES: dict[str, tuple[Any, Any]] = {
    "figure_shape": ("square", "triangle"),
    "figure_colour": ("#e69f00", "#56b4e9"),  # distinct with any common colour blindness
    "figure_size": (70, 130),
    "figure_count": (1, 2),
}
SHORTEST_LINE, LONGEST_LINE = 10, 320
"""In pixels. A shorter line shows no angle, and a longer one leaves the picture."""
USUAL_LENGTHS, USUAL_ANGLES = (60, 300), (0, 90)
LEAST_SPAN = {"length": 10, "angle": 2 * np.pi}
"""Lines that all lie within so many pixels or degrees look alike. Angles in radians always do."""
MOST_UNEQUAL_SPANS = 5
"""On one scale with a feature that spans more than this many times as much, a colour is lost."""


def picture_kind(items: Items, how: Procedure) -> str:
    if how.colours or "colour" in items.table:
        return "colour"
    if items.binary and len(items.features) <= len(FIGURES):
        return "figure"
    if sorted(map(str.casefold, items.features)) == ["angle", "length"]:
        return "line"
    if len(items.features) == 2:
        return "approximate colour"
    raise InputError(
        f"There is no default picture for {', '.join(items.features)}: give --colours, "
        f"or use two continuous features or up to {len(FIGURES)} binary ones."
    )


def pictures(items: Items, how: Procedure, rng: np.random.Generator) -> pd.DataFrame:
    """The columns that say how to draw each item. Only figures differ between participants."""
    kind = picture_kind(items, how)
    if kind != "line" and (how.line_lengths or how.line_angles):
        raise InputError(f"These items are drawn as {kind}s: leave out the options for lines.")
    if kind == "colour":
        return _given_colours(items, how.colours).to_frame("colour")
    if kind == "figure":
        return _figures(items, rng)
    return _lines(items, how) if kind == "line" else _approximate_colours(items)


def _figures(items: Items, rng: np.random.Generator) -> pd.DataFrame:
    columns: dict[str, Any] = {name: levels[0] for name, levels in FIGURES.items()}
    cues = rng.permutation(items.stimuli, axis=1).astype(int).T
    for name, values in zip(FIGURES, cues, strict=False):
        columns[name] = rng.permutation(FIGURES[name])[values]
    return pd.DataFrame(columns, index=items.table.index)


def _shared_scale(items: Items) -> pd.DataFrame:
    """The features within 0 to 1, each centred, and on one scale to keep the stimuli's geometry."""
    centred = items.stimuli - (items.stimuli.min(axis=0) + items.stimuli.max(axis=0)) / 2
    names = [name.casefold() for name in items.features]
    return pd.DataFrame(0.5 + centred / (np.ptp(centred) or 1), items.table.index, names)


def usual_lines(items: Items) -> dict[str, tuple[float, ...]]:
    """The options that draw lines whose two features have one arbitrary unit."""
    ends = _shared_scale(items).agg(["min", "max"])
    return {
        "line_lengths": tuple(np.interp(ends["length"], (0, 1), USUAL_LENGTHS).tolist()),
        "line_angles": tuple(np.interp(ends["angle"], (0, 1), USUAL_ANGLES).tolist()),
    }


def _lines(items: Items, how: Procedure) -> pd.DataFrame:
    """Lengths are pixels and angles are degrees, unless an option stretches them over a range."""
    given = items.table[list(items.features)].rename(columns=str.casefold).astype(float)
    drawn = {}
    for name, stretch in (("length", how.line_lengths), ("angle", how.line_angles)):
        least, most = given[name].min(), given[name].max()
        drawn[name] = np.interp(given[name], (least, most), stretch) if stretch else given[name]
        if problem := _undrawable(name, drawn[name].min(), drawn[name].max(), bool(stretch)):
            usual = "{}..{}".format(*(USUAL_LENGTHS if name == "length" else USUAL_ANGLES))
            raise InputError(
                f"{items.source}: {problem}. Say how to draw the smallest and the largest {name}, "
                f"as in --line-{name}s {usual}."
            )
    return pd.DataFrame(drawn, items.table.index).round(1).add_prefix("line_")


def _undrawable(name: str, least: float, most: float, asked_for: bool) -> str | None:
    lines = f"{name}s of {least:g} to {most:g} {'pixels' if name == 'length' else 'degrees'}"
    if name == "length" and (least < SHORTEST_LINE or most > LONGEST_LINE):
        return f"{lines} cannot be drawn, since a line has {SHORTEST_LINE} to {LONGEST_LINE}"
    if name == "angle" and most - least >= 180:
        return f"{lines} cannot be told apart, since a line looks the same after half a turn"
    if 0 < most - least <= LEAST_SPAN[name] and not asked_for:
        return f"{lines} would all look alike"
    return None


def _approximate_colours(items: Items) -> pd.DataFrame:
    spans = pd.Series(np.ptp(items.stimuli, axis=0), items.features)
    if 0 < spans.min() < spans.max() / MOST_UNEQUAL_SPANS:
        raise InputError(
            f"{items.source}: {spans.idxmin()!r} spans {spans.min():g} and {spans.idxmax()!r} "
            f"{spans.max():g}, so a colour would hardly show the first. Put both in one unit, or "
            "give --colours."
        )
    saturation, brightness = _shared_scale(items).to_numpy().T
    # These lightnesses and chromas of the red lie within what every sRGB screen can show.
    colours = srgb(32 + 32 * brightness, 16 + 32 * saturation)
    return pd.DataFrame({"colour": colours}, items.table.index)


def _given_colours(items: Items, colours: tuple[str, ...]) -> pd.Series:
    if not colours:
        valid = items.table["colour"].str.fullmatch(HEX_COLOUR)
        items.refuse(~valid, "colour", "should be a colour such as #a0522d.")
        return items.table["colour"]
    names = items.table["stimulus"].unique()
    if len(colours) != len(names):
        raise InputError(f"--colours has {len(colours)} for {len(names)} stimuli: give one each.")
    return items.table["stimulus"].map(dict(zip(names, colours, strict=True)))


def srgb(lightness: NDArray[np.float64], chroma: NDArray[np.float64], hue: float = 35) -> list[str]:
    """Screen colours for CIE LCh values under D65. The default hue is a red near Munsell 7.5R."""
    y = (lightness + 16) / 116
    a, b = chroma * np.cos(np.radians(hue)), chroma * np.sin(np.radians(hue))
    xyz = np.stack([y + a / 500, y, y - b / 200], axis=1) ** 3 * (0.95047, 1, 1.08883)
    to_rgb = [[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]]
    # The colours used here are too light for the linear segments of CIELAB and sRGB.
    channels = np.rint(255 * (1.055 * (xyz @ np.transpose(to_rgb)) ** (1 / 2.4) - 0.055))
    return ["#" + bytes(row).hex() for row in channels.astype(int).tolist()]
