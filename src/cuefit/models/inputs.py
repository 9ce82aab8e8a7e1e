"""What a model sees: the stimuli to predict, and memory."""

from collections.abc import Callable, Iterator
from math import gcd
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.models.parameters import Array, Values, namespace

BLOCK = 2**15
"""Probes are taken in blocks of about this many probe-exemplar-feature triples."""


class Repeats(NamedTuple):
    """Of trials in order, in which a few stimuli come again and again."""

    strength: Array
    """`(probes, exemplars)`: how often each exemplar has occurred before each probe."""
    kind: Array
    """Probes of one kind have the same stimulus, and remember the same set of exemplars."""
    examples: Array
    """One probe of each kind."""


class Inputs(NamedTuple):
    """What a model's function sees of one participant: the stimuli to predict, and memory.

    Probes and exemplars are padded to a few sizes. Padding exemplars have strength 0.

    Attributes
    ----------
    probes : array of shape (probes, features)
        The stimuli to predict. With past-only memory, they are the trials in order.
    exemplars : array of shape (exemplars, features)
        The stimuli of the distinct pairs of stimulus and feedback.
    criterion : array of shape (exemplars,)
        Each exemplar's feedback in an estimation task.
    category : array of shape (exemplars, labels)
        1 for each exemplar's category and 0 for the others.
    strength : array of shape (exemplars,)
        How often each occurred in all. With past-only memory it is refused: use `recall`.
    hides : array of shape (probes,), or None with past-only memory
        The exemplar that only this very trial would have stored, or -1.
    stores : array of shape (probes,), or None without past-only memory
        The exemplar that each trial's feedback adds, or -1.
    first_guess : float
        The estimate while memory is empty.
    prepared
        What the model's `prepare` returned.
    previous : array of shape (probes,)
        For a model that `sees_responses`: the response on the trial before, or NaN. A choice is
        its label's position.
    distances : array of shape (probes, exemplars), or None
        If a matrix takes the place of features. The one feature is then a position in this array.
    condition, schedule
        If a parameter varies from trial to trial: each probe's level of --vary, and that
        parameter's value on each probe. `learn` and `recall` apply them.
    prototypes : array of shape (labels, features), or None
        Those of --prototype-table.
    asked : array of shape (probes,), or None without --ask
        The position of the category whose typicality is rated; below 0 for other questions.
    goes_on : array of shape (probes,), or None without both --ask and past-only memory
        Whether the next probe is a further question, or the lesson, of the same trial.
    repeats
        Tables with which `recall` and the built-in models save time, or None.
    constants : dict
        For `prepare` only: the value of each parameter that is not `estimable`.
    """

    probes: Array
    exemplars: Array
    criterion: Array
    category: Array
    strength: Array
    hides: Array | None
    stores: Array | None
    first_guess: Array
    prepared: Any = None
    previous: Array | None = None
    condition: Array | None = None
    schedule: Values | None = None
    prototypes: Array | None = None
    asked: Array | None = None
    constants: Values | None = None
    distances: Array | None = None
    repeats: Repeats | None = None
    goes_on: Array | None = None

    @property
    def xp(self) -> Any:
        """`numpy` or `jax.numpy`, for models that run under both."""
        return namespace(self.probes)

    def with_features(self, change: Callable[[Array], Array]) -> "Inputs":
        """With a function applied to each array of stimuli, whose last axis holds the features."""
        stimuli = {name: getattr(self, name) for name in ("probes", "exemplars", "prototypes")}
        return self._replace(**{n: change(each) for n, each in stimuli.items() if each is not None})

    def offsets(self, probes: Array) -> Array:
        """`(probes, exemplars, features)` differences. A matrix's distances are one feature."""
        if self.distances is None:
            return probes[:, None] - self.exemplars
        rows, columns = (each[:, 0].astype(int) for each in (probes, self.exemplars))
        return namespace(probes).asarray(self.distances)[rows][:, columns, None]

    def unfading(self, decay: Array) -> Repeats | None:
        """The `repeats`, if their strengths hold with this decay."""
        fades = not isinstance(decay, float) or decay or "decay" in (self.schedule or {})
        return None if fades or self.stores is None else self.repeats

    def recall(self, respond: Callable[[Array, Array], Any], decay: Array = 0.0) -> Any:
        """Call `respond(probes, strength)` with each probe's memory, `(probes, exemplars)`.

        This keeps unseen feedback out, and bounds the memory used by working in blocks. With
        past-only memory, each further trial multiplies a trace by `exp(-decay)`.
        """
        if repeats := self.unfading(decay):
            return respond(self.probes, repeats.strength)
        size, slots = len(self.probes), jnp.arange(len(self.exemplars))
        past = self.stores is not None

        def store(strength: Array, trial: tuple[Array, Array]) -> tuple[Array, Array]:
            slot, retained = trial
            return strength * retained + (slots == slot), strength

        def step(strength: Array, block: tuple[Array, Any]) -> tuple[Array, Any]:
            probes, own = block
            if not past:
                return strength, respond(probes, jnp.where(slots == own[:, None], 0, strength))
            strength, strengths = jax.lax.scan(store, strength, own)
            return strength, respond(probes, strengths)

        whole: tuple[Array, Any]
        if past:
            retained = jnp.exp(-(self.schedule or {}).get("decay", decay))
            if self.goes_on is not None:
                retained = jnp.where(self.goes_on, 1, retained)
            start = jnp.zeros(len(slots))
            whole = self.probes, (self.stores, jnp.broadcast_to(retained, size))
        else:
            start, whole = self.strength, (self.probes, self.hides)
        if size * self.exemplars.size <= BLOCK:
            return step(start, whole)[1]
        power_of_two = 2 ** (BLOCK // self.exemplars.size).bit_length()
        rows = gcd(size, power_of_two)
        blocks = jax.tree.map(lambda a: a.reshape(size // rows, rows, *a.shape[1:]), whole)
        results = jax.lax.scan(step, start, blocks)[1]
        return jax.tree.map(lambda a: a.reshape(size, *a.shape[2:]), results)

    def learn(
        self, trial: Callable[[Values, Any, Any], Any], p: Values, state: Any, lessons: Any
    ) -> tuple[Any, Any]:
        """Go through the trials in order, as `jax.lax.scan` does.

        `trial(p, state, lesson)` returns the next state and that trial's output. It gets one row
        of `lessons`, and the parameters as they are on that trial, which --vary may change. The
        result is the last state, and the outputs.
        """

        def step(state: Any, this: tuple[Values, Any]) -> Any:
            varied, lesson = this
            return trial({**p, **varied}, state, lesson)

        return jax.lax.scan(step, state, (self.schedule or {}, lessons))

    def remembered_sum(self, values: Array) -> Array:
        """For `prepare`: each probe's strength-weighted sum of `values`, one per exemplar."""
        padded = np.concatenate([values, np.zeros_like(values[:1])])
        if self.stores is not None:
            return np.cumsum(padded[np.r_[-1, self.stores[:-1]]], axis=0)
        return np.tensordot(self.strength, values, 1) - padded[self.hides]

    def memories(self) -> Iterator[tuple[Array, Array]]:
        """For `prepare`: the probes that share a set of exemplars, and a mask of that set."""
        slots = np.arange(len(self.exemplars))
        if self.stores is None:
            for hidden in np.unique(np.asarray(self.hides)):
                yield self.hides == hidden, (self.strength > 0) & (slots != hidden)
            return
        trials = np.arange(len(self.stores))
        first = np.full(len(slots) + 1, len(trials))
        np.minimum.at(first, self.stores, trials)
        known = np.searchsorted(np.sort(first[:-1]), trials)
        for count in np.unique(known):
            yield known == count, first[:-1] < np.argmax(known == count)


class Seen(NamedTuple):
    """A participant's responses to each probe, from which a model may work out its starts."""

    n: Array
    """(probes,): the number of trials."""
    mean: Array
    """The mean estimate, (probes,), or the share of each label, (probes, labels)."""
    lapses: bool = False
    """Whether the fit allows for random responses, so that a sharp bound may be best."""
