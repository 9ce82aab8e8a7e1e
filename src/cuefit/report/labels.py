"""Names and numbers made short enough to read, and kept distinct."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import zip_longest
from unicodedata import east_asian_width

_NARROW, _SLIM, _WIDE = "ijl.,:;'!|/ I", "frt()[]-", "mwMW@%…—"
_SIGNS = "\N{MINUS SIGN}+=<>~≤≥∞"


def printable(text: str) -> str:
    """Control characters would make an SVG file invalid."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


@lru_cache(maxsize=4096)
def text_width(text: str) -> float:
    """About how wide a text is set, in units of the font's size.

    It holds for DejaVu Sans, which Linux may put in Arial's place and which is a tenth wider.
    """
    return sum(map(_letter_width, text))


def _letter_width(letter: str) -> float:
    if letter in _NARROW or letter in _SLIM:
        return 0.32 if letter in _NARROW else 0.4
    if letter in _WIDE or east_asian_width(letter) in "WF":
        return 1.0
    if letter in _SIGNS:
        return 0.84
    if letter.isascii() and not letter.isupper():
        return 0.64 if letter.isdigit() else 0.62
    return 0.76 if letter.isupper() else 0.68


def wrapped(text: str, width: float) -> list[str]:
    """Lines no wider than this, in the same units, unless a single word is."""
    lines: list[str] = []
    for word in text.split():
        if lines and text_width(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def brief(text: object, most: int = 28) -> str:
    """A label without its middle, if it would leave the plot no room."""
    text, half = str(text), most // 2
    return text if len(text) <= most else f"{text[: half - 1]}…{text[-half:]}"


def distinct(names: Iterable[object], most: int = 28) -> list[str]:
    """Labels of about `most` letters at most, which differ wherever the names do.

    Those that would lose their difference with their middle keep that part instead.
    """
    texts = [str(name) for name in names]
    alike: dict[str, list[str]] = {}
    for text in dict.fromkeys(texts):
        alike.setdefault(brief(text, most), []).append(text)
    labels: dict[str, str] = {}
    for short, same in alike.items():
        shorts = [short] if len(same) == 1 else _differing(same, most)
        labels.update(zip(same, shorts, strict=True))
    if len(set(labels.values())) < len(labels):  # they differ in several places, far apart
        labels = {text: f"{label} ({i})" for i, (text, label) in enumerate(labels.items(), 1)}
    return [labels[text] for text in texts]


def _differing(texts: list[str], most: int) -> list[str]:
    """From a little before the first letter in which they differ."""
    first = next(i for i, letters in enumerate(zip_longest(*texts)) if len(set(letters)) > 1)
    start = max(first - most // 3, 0)
    tails = [f"…{text[start:]}" if start else text for text in texts]
    return [tail if len(tail) <= most else f"{tail[: most - 1]}…" for tail in tails]


def number(value: float, digits: int | None = None) -> str:
    """For reading: by default three significant figures, or one decimal place if that is more."""
    if digits is not None:
        text = f"{value:z,.{digits}f}"
    elif 99.95 <= abs(value) < 1e7:
        text = f"{value:,.1f}"
    else:
        text = f"{value:#.3g}" if value else "0"
    return text.replace("-", "\N{MINUS SIGN}").replace("inf", "∞")


def distinct_numbers(values: Sequence[float], least: int = 3) -> list[str]:
    """With the fewest significant figures, from `least`, that tell unequal values apart."""
    # Below 1e7, "g" would otherwise write a number that has more digits than figures as a power.
    whole = max((len(f"{abs(value):.0f}") for value in values if abs(value) < 1e7), default=0)
    for figures in range(max(least, whole), 18):  # 17 figures tell any two floats apart
        texts = [f"{value:z.{figures}g}".replace("-", "\N{MINUS SIGN}") for value in values]
        if len(set(texts)) == len(set(values)):
            break
    return texts
