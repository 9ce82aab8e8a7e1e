"""Small pieces of English."""

from collections.abc import Iterable


def counted(n: float, noun: str) -> str:
    """The number with its noun: "1 trial", "2,400 trials"."""
    return f"1 {noun}" if round(n) == 1 else f"{n:,.0f} {noun}s"


def series(items: Iterable[str], last: str = "and") -> str:
    """The items as in a sentence: "a, b and c"."""
    *first, final = list(items) or [""]
    return f"{', '.join(first)} {last} {final}" if first else final


def some(names: Iterable[str], most: int = 8) -> str:
    """A `series` that is cut short if it is long: "a, b and 298 more"."""
    names = list(names)
    if len(names) > most:
        names[most - 2 :] = [f"{len(names) - most + 2:,} more"]
    return series(names)


def capital(text: str) -> str:
    """Unlike `str.capitalize`, this leaves "BIC" as it is."""
    return text[:1].upper() + text[1:]


def paragraph(*sentences: str) -> str:
    """The sentences that are not empty, joined."""
    return " ".join(filter(None, sentences))
