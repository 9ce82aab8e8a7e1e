"""What a table of similarity ratings holds, and how to scale it."""

from dataclasses import dataclass

from cuefit.options import Options, one_of, option, switch, text, texts, whole, words


@dataclass(frozen=True, kw_only=True)
class Ratings(Options):
    """How to scale the ratings.

    Attributes
    ----------
    first, second, rating : str
        The columns of a pair's two stimuli and of its rating. By default they have these names.
    dissimilarity : bool
        Whether a higher rating means less similar.
    where : tuple of str
        Selectors for the rows to keep.
    missing : tuple of str
        Codes that stand for no rating.
    dimensions : int
        Those of the solution, 2 by default.
    level : {"ordinal", "interval"}
        Whether distance is any monotone function of the rating, or a linear one.
    seed : int
        For the random starts.
    """

    first: str = option(text, "COLUMN", "one stimulus of the pair", "first")
    second: str = option(text, "COLUMN", "the other stimulus", "second")
    rating: str = option(text, "COLUMN", "how similar they are", "rating")
    dissimilarity: bool = option(switch, "", "a higher rating means less similar", False)
    where: tuple[str, ...] = option(texts, "COLUMN=VALUES", "rows kept: block=2..10", (), True)
    missing: tuple[str, ...] = option(words, "CODES", "codes for no rating, as --missing=-1", ())
    dimensions: int = option(whole(1), "N", "of the solution", 2)
    level: str = option(
        one_of("ordinal", "interval"),
        "ordinal|interval",
        "whether distance is any monotone function of the rating, or a linear one",
        "ordinal",
    )
    seed: int = option(whole(0), "N", "of the random starts", 0)
