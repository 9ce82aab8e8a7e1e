"""What stimuli look like: cards of cues, colour patches, lines and figures."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cuefit.data.files import load_beside
from cuefit.data.reading import Reading
from cuefit.errors import InputError
from cuefit.experiments.items import Items
from cuefit.experiments.procedure import HEX_COLOUR

JOB_CUES = (
    ("Programming language", "C++", "Java"),
    ("Foreign language", "French", "Turkish"),
    ("Additional skill", "SAP", "Web design"),
    ("Work experience", "Software development", "System administration"),
    ("Previous employment", "Business", "Academia"),
    ("Operating system", "UNIX", "Windows"),
)
FIGURES: dict[str, tuple[Any, Any]] = {
    "figure_shape": ("square", "triangle"),
    "figure_colour": ("#e69f00", "#56b4e9"),  # distinct with any common colour blindness
    "figure_size": (70, 130),
    "figure_count": (1, 2),
}


def cue_wording(items: Items, given: Any) -> list[tuple[str, ...]]:
    """For each cue, a name and the words for its two values."""
    for cue in items.features:
        items.refuse(~items.table[cue].isin([0, 1]), cue, "cannot go on a card: give 0 or 1.")
    wording: list[tuple[str, ...]] = list(JOB_CUES)
    if given is not None:
        table = load_beside(given, "cues", Reading())
        name, first, second = (
            table[each].astype("string").fillna("").astype(str).str.strip()
            for each in ("name", "first", "second")
        )
        for column, cells in (("name", name), ("first", first), ("second", second)):
            table.refuse((cells == "").to_numpy(), column, "needs words.")
        table.refuse((first == second).to_numpy(), "second", "should differ from the first.")
        wording = list(zip(name, first, second, strict=True))
    if len(wording) < len(items.features):
        raise InputError(
            f"There is wording for {len(wording)} of {len(items.features)} cues: give --cues a "
            "file with the columns name, first and second, and a row for each cue."
        )
    return wording[: len(items.features)]


def card(
    items: Items, wording: list[tuple[str, ...]], rng: np.random.Generator
) -> list[dict[str, Any]]:
    """One participant's card, from top to bottom: each cue, its name and its words for 0 and 1.

    Which name a cue gets, which word is the favourable one, and the order are all random.
    """
    cues = rng.permutation(len(wording))
    return [
        {"cue": items.features[cue], "name": name, "words": words[:: rng.choice([1, -1])]}
        for cue, (name, *words) in zip(cues, rng.permutation(wording).tolist(), strict=True)
    ]


def card_columns(items: Items, lines: list[dict[str, Any]]) -> pd.DataFrame:
    columns = {}
    for place, line in enumerate(lines, 1):
        columns[f"line{place}_cue"] = line["cue"]
        columns[f"line{place}_name"] = line["name"]
        columns[f"line{place}_text"] = items.table[line["cue"]].map(dict(enumerate(line["words"])))
    return pd.DataFrame(columns, index=items.table.index)


def picture_kind(items: Items, colours: tuple[str, ...]) -> str:
    if colours or "colour" in items.table:
        return "colour"
    if items.binary and len(items.features) <= len(FIGURES):
        return "figure"
    if set(items.features) == {"length", "angle"}:
        return "line"
    if len(items.features) == 2:
        return "approximate colour"
    raise InputError(
        f"There is no default picture for {', '.join(items.features)}: give --colours, "
        f"or use two continuous features or up to {len(FIGURES)} binary ones."
    )


def pictures(items: Items, colours: tuple[str, ...], rng: np.random.Generator) -> pd.DataFrame:
    """The columns that say how to draw each item. Only figures differ between participants."""
    table, kind = items.table, picture_kind(items, colours)
    if kind == "colour":
        return _given_colours(items, colours).to_frame("colour")
    if kind == "figure":
        columns: dict[str, Any] = {name: levels[0] for name, levels in FIGURES.items()}
        cues = rng.permutation(items.stimuli, axis=1).astype(int).T
        for name, values in zip(FIGURES, cues, strict=False):
            columns[name] = rng.permutation(FIGURES[name])[values]
        return pd.DataFrame(columns, index=table.index)
    # One scale for both features keeps the stimuli's geometry.
    values = items.stimuli - (items.stimuli.min(axis=0) + items.stimuli.max(axis=0)) / 2
    unit = pd.DataFrame(0.5 + values / (np.ptp(values) or 1), table.index, list(items.features))
    if kind == "line":
        drawn = {"line_length": 60 + 240 * unit["length"], "line_angle": 90 * unit["angle"]}
        return pd.DataFrame(drawn).round(1)
    saturation, brightness = unit.to_numpy().T
    return pd.DataFrame({"colour": srgb(32 + 32 * brightness, 16 + 32 * saturation)}, table.index)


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
