"""What a design must satisfy, and the presets that repeat a paper's constraints."""

from dataclasses import dataclass, replace
from typing import Any

from cuefit.engine.settings import interval
from cuefit.errors import InputError
from cuefit.fitting.settings import ModelSettings
from cuefit.options import one_of, option, pairs, text, texts, whole, words

_HELVERSEN = {
    "environment": "job-candidates",
    "models": "mapping,exemplar-simple",
    "objective": "contrasts",
    "fix": {"s": 0.001},
    "directions": "+,+,+,+,+,+",
    "pairs": 5,
    "old": 8,
}
PRESETS: dict[str, dict[str, Any]] = {
    "helversen-rieskamp-2009-small": {
        **_HELVERSEN,
        "training_sums": "0=1,1=1,2=1,3=2,4=1,5=1,6=1",
        "test_sums": "2=6,4=4",
        "extras": 2,
        "confounds": "allow",  # as the paper did: its cues 2 and 4 are identical in training
    },
    "helversen-rieskamp-2009-large": {
        **_HELVERSEN,
        "training_sums": "0=1,1=2,2=5,3=8,4=5,5=2,6=1",
        "test_sums": "2=4,4=4",
        "extras": 4,
    },
    "helversen-rieskamp-2009-three-predictive": {
        **_HELVERSEN,
        "training_sums": "1=1,2=2,3=2,4=2,5=1",
        "correlation": {f"cue{n}": (0.5, 1) if n in (1, 4, 5) else (0, 0.2) for n in range(1, 7)},
        "test_sums": "2=3,4=4",
        "extras": 5,
    },
}


def _quotas(value: Any) -> dict[int, int]:
    counts = pairs(whole(0))(words(value) if isinstance(value, str) else value)
    return {whole(0)(total): count for total, count in counts.items()}


def _pairs(value: Any) -> int:
    if whole(0)(value) > 26:
        raise InputError("at most 26, one for each letter")
    return int(value)


@dataclass(frozen=True, kw_only=True)
class Request(ModelSettings):
    """What to design.

    These are the options of `design` and of `cuefit design`. The options of the models, such as
    `metric` and `errors`, are those of `fit`. Here `fix` and `bounds` describe the participants to
    expect, while rival models may take any values.

    Parameters
    ----------
    preset : str, optional
        The name of a paper's constraints. Other options override it.
    environment : str, optional
        A key of `ENVIRONMENTS`, to use in place of a table of candidates.
    features : str or sequence of str, optional
        The feature columns. By default, every column that has no other meaning.
    models : str or sequence of str
        Two or more models to tell apart.
    objective : {"discriminability", "contrasts"}, default "discriminability"
        The distance between a model and its refitted rivals, or the qualitative test of von
        Helversen and Rieskamp (2009).
    training : int, optional
        The number of training items. The default is half of the candidates, and at most 16, or
        all that may train if the table marks some for the test.
    training_sums, test_sums : str or mapping of int to int, optional
        For binary cues: how many training items, and how many new test items, have each cue sum.
    training_from, exclude : str or sequence of str, optional
        The only items that may train, and items that are never used.
    correlation : mapping of str to pair of float, optional
        The range of a cue's correlation with the criterion in training. "*" stands for every cue.
    confounds : {"avoid", "allow"}, default "avoid"
        Whether to prefer training sets in which no cue is constant, duplicated or misleading.
    pairs, extras, old : int, optional
        The test's pairs of opposite profiles, its other new items, and its training items.
    test_blocks : int, optional
        The showings of each test item. The default is 2 for estimation and 8 for classification.
    steps : int, optional
        The number of batches of training sets that the search scores.
    simulations : int, default 100
        The data sets for each model in the recovery check, which 0 leaves out.
    seed : int, default 0
        Fixes the search and the simulations.
    """

    preset: str | None = option(one_of(*PRESETS), "NAME", "a paper's constraints, listed above")
    environment: str | None = option(text, "NAME", "built-in stimuli, such as job-candidates")
    features: tuple[str, ...] = option(words, "A,B", "the feature columns", ())
    models: tuple[str, ...] = option(texts, "A,B", "two or more models to tell apart", ())
    objective: str | None = option(
        one_of("discriminability", "contrasts"),
        "discriminability|contrasts",
        "what to maximise (default: discriminability)",
    )

    training: int | None = option(whole(1), "N", "training items (default: half, at most 16)")
    training_sums: dict[int, int] = option(_quotas, "SUM=N,...", "of them, N of this cue sum", {})
    training_from: tuple[str, ...] = option(words, "ITEMS", "draw them only from these", ())
    correlation: dict[str, tuple[float, float]] = option(
        pairs(interval), "CUE=LOW..HIGH", "its correlation with the criterion in training", {}, True
    )
    confounds: str | None = option(
        one_of("avoid", "allow"),
        "avoid|allow",
        "training cues that are constant, alike or misleading (default: avoid)",
    )
    exclude: tuple[str, ...] = option(words, "ITEMS", "never use these, such as 000000,111111", ())

    test_sums: dict[int, int] = option(_quotas, "SUM=N,...", "N new test items of this cue sum", {})
    pairs: int | None = option(_pairs, "N", "new pairs of opposite profiles in the test")
    extras: int | None = option(whole(0), "N", "other new test items (default: 16, if no quotas)")
    old: int | None = option(whole(0), "N", "training items that are tested too (default: up to 8)")
    test_blocks: int | None = option(
        whole(1), "N", "showings of each test item (estimation: 2, else 8)"
    )

    steps: int | None = option(whole(1), "N", "of the search (default: 60; contrasts: 200)")
    simulations: int = option(whole(0), "N", "data sets per model for the recovery check", 100)
    seed: int = option(whole(0), "N", "fixes the search and the simulations", 0)

    def with_preset(self) -> "Request":
        """This request, with the preset's value for each option that was not given."""
        return Request.of(PRESETS[self.preset]).updated(self.given()) if self.preset else self

    @property
    def free(self) -> "Request":
        """For the models as rivals, and as they will be fitted."""
        return replace(self, fix={}, bounds={})
