"""The one way in which a kind of response is defined, built-in or not."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import jax
import numpy as np

from cuefit.errors import InputError
from cuefit.models.inputs import Seen
from cuefit.models.model import Model
from cuefit.models.parameters import Array, Parameter, Values, namespace
from cuefit.problems.arrays import number_rows
from cuefit.problems.problem import Answers, Problem
from cuefit.responses.sums import (
    Arrays,
    Terms,
    by_condition,
    moments,
    squared_errors,
    summed_scores,
)

ONE_RESPONSE = "one response only"


class Response:
    """How answers scatter around a model's prediction.

    A kind of your own needs `log_density` and `draw`, and `parameters` if it has any. Its
    answers are numbers; the other methods then follow from those two. The built-in kinds replace
    more of the methods, because they can pool trials or know their curvature.

    Attributes
    ----------
    parameters : dict
        Its own parameters, which every model that is fitted with it gains.
    scale : str
        What its likelihood is a density or probability of. One run compares models only if
        their responses have the same scale.

    Examples
    --------
    >>> import cuefit
    >>> from jax.scipy.stats import laplace
    >>> class Laplace(cuefit.Response):
    ...     '''Laplace errors.'''
    ...     parameters = {"width": cuefit.Range(0, typical=(1, 10), log=True)}
    ...     def log_density(self, prediction, p, response):
    ...         return laplace.logpdf(response, prediction, p["width"])
    ...     def draw(self, prediction, p, rng):
    ...         return rng.laplace(prediction, p["width"])
    >>> cuefit.find_model("regression").with_response(Laplace()).name
    'regression-laplace'
    """

    task: ClassVar[str] = "estimation"
    scale: ClassVar[str] = "estimates"
    objective: ClassVar[str] = "likelihood"
    """As --objective names it."""
    score_names: ClassVar[tuple[str, ...]] = ("log_likelihood", "rmsd")
    summaries: ClassVar[tuple[str, ...]] = ("estimate",)
    """The outputs that have one row per probe, from which `columns` makes the tables."""
    noise: ClassVar[str | None] = None
    """The parameter that is the SD of least squares, if any. Intervals are then t intervals."""
    least_squares: ClassVar[bool] = False
    """Whether its curvature stays finite, and so meaningful, at the end of a range."""
    censors: ClassVar[bool] = False
    """Whether it scores the trials that passed the deadline."""
    rt_curves: ClassVar[Callable[..., Array] | None] = None
    """If it has a distribution of RTs: `rt_curves(prediction, p, times, cumulative)` gives that for
    every probe, label and time."""
    needs: ClassVar[type | None] = None
    """The one type of prediction that it can score, if the task's models may return others."""

    @property
    def parameters(self) -> Mapping[str, Parameter]:
        return {}

    @property
    def resting(self) -> Mapping[str, float]:
        """Values of its parameters for a prediction that is given none."""
        shapes_mean = type(self).mean is not Response.mean
        return {} if shapes_mean else dict.fromkeys(self.parameters, np.nan)

    # What a kind of your own defines. Each prediction has one row per trial.

    def log_density(self, prediction: Any, p: Values, response: Array) -> Array:
        """Each trial's log density or log probability, computed with `jax.numpy`."""
        raise InputError(f"{type(self).__name__} needs `log_density(prediction, p, response)`.")

    def draw(self, prediction: Any, p: Values, rng: np.random.Generator) -> Array:
        """One random response for each trial, computed with NumPy."""
        raise InputError(f"To simulate, {type(self).__name__} needs `draw(prediction, p, rng)`.")

    def mean(self, prediction: Any, p: Values) -> Array:
        """The expected response, for the tables. By default it is the prediction itself."""
        if getattr(prediction, "ndim", None) != 1:
            raise InputError(
                f"The prediction is not one number per probe, so {type(self).__name__} needs "
                "`mean(prediction, p)`, the expected response."
            )
        return prediction

    def variance(self, prediction: Any, p: Values) -> Array:
        """The variance of one trial's response, computed with `jax.numpy`. `design` needs it."""
        raise InputError(
            f"To choose items for it, give {type(self).__name__} a method "
            "`variance(self, prediction, p)` that returns the variance of a response."
        )

    def _checked(self, method: str, prediction: Any, *more: Any) -> Array:
        """Call one of these. A result of another shape would be broadcast without a word."""
        name = f"`{method}` of {type(self).__name__}"
        try:
            result = getattr(self, method)(prediction, *more)
        except InputError:
            raise
        except Exception as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"{name} failed with {type(error).__name__}: {cause}") from error
        rows = len(jax.tree.leaves(prediction)[0])
        shape = (rows, *np.shape(result)[-1:]) if method == "log_p" else (rows,)
        if np.shape(result) != shape:
            raise InputError(
                f"{name} must give one result for each of the prediction's {rows} rows, not "
                f"{'None' if result is None else f'the shape {np.shape(result)}'}."
            )
        return result

    # What the model needs and returns.

    def adapt(self, model: Model) -> Model:
        """The model as it is fitted with this response. Its formulas assume normal errors."""
        return replace(model, search="global" if model.search == "global" else "adaptive")

    def expects(self, prediction: Any, n_probes: int, n_labels: int) -> str:
        """What the model should have returned, or "" if this prediction will do."""
        if any(np.shape(part)[:1] != (n_probes,) for part in jax.tree.leaves(prediction)):
            return f"arrays with one row for each of the {n_probes} probes"
        return ""

    def refuses(self, response: Array) -> tuple[Array, str]:
        """A mask of the responses that it cannot give, and why not."""
        return np.zeros(len(response), bool), ""

    def sizes(self, answers: Answers, weight: Array) -> tuple[float, float, float]:
        """The centre, spread and resolution of the responses, which size its parameters."""
        share = weight / (weight.sum() or 1)
        center, step = share @ answers.response, _resolution(answers.response[weight > 0])
        return center, max(np.sqrt(share @ (answers.response - center) ** 2), step), step

    # Scoring.

    def observe(self, problem: Problem, chosen: Array) -> Arrays:
        """Reduce the chosen trials to arrays with a first axis of conditions, `n` among them.

        Their shapes, and whatever `outputs` reads, must not depend on which trials are chosen.
        """
        answers, weight = problem.answers, problem.answers.count * chosen
        n, mean, squares = moments(problem, weight, answers.response)
        # A trial without an answer borrows one, so that its unused density is finite too.
        response = np.where(
            answers.count > 0, answers.response, answers.response[answers.count.argmax()]
        )
        columns = {"probe": problem.probe, "response": response}
        listed = by_condition(problem.level, self._places(problem), columns, weight)
        return {"n": n, "mean": mean, "squares": squares, **listed}

    def _places(self, problem: Problem) -> Array:
        """Each trial's place in its condition's list. Equal answers to a probe share one."""
        kind, first = number_rows(problem.level, problem.probe, problem.answers.response)
        level = problem.level[first]
        return (np.arange(len(first)) - np.searchsorted(level, level))[kind]

    def outputs(self, prediction: Any, p: Values, observed: Arrays) -> Arrays:
        """What a model's prediction implies for one condition."""
        per_trial = jax.tree.map(lambda part: part[observed["probe"]], prediction)
        log_density = self._checked("log_density", per_trial, p, observed["response"])
        return {**self.summary(prediction, p), "log_density": log_density}

    def summary(self, prediction: Any, p: Values) -> Arrays:
        """The outputs that need no answers: one row per probe."""
        return {"estimate": self._checked("mean", prediction, p)}

    def terms(self, outputs: Arrays, observed: Arrays) -> Terms:
        """The loss, in units of negative log likelihood."""
        return summed_scores(outputs, {"log_density": observed["weight"]})

    def places(self, problem: Problem) -> tuple[Array, ...]:
        """For `pointwise`: where each trial is found among the outputs."""
        return problem.level, self._places(problem)

    def pointwise(self, outputs: Arrays, *places: Array) -> Array:
        """The log likelihood of single trials."""
        return outputs["log_density"][places]

    def scores(self, outputs: Arrays, observed: Arrays) -> dict[str, float]:
        rmsd = np.sqrt(squared_errors(outputs, observed).sum() / observed["n"].sum())
        return {"log_likelihood": -self.terms(outputs, observed).loss, "rmsd": rmsd}

    def flags(self, outputs: Arrays, observed: Arrays) -> list[str]:
        return [ONE_RESPONSE] if self.is_constant(observed) else []

    def is_constant(self, observed: Arrays) -> bool:
        """Whether every answer was the same."""
        means = observed["mean"][observed["n"] > 0]
        rounding = 1e-12 * abs(means).max()
        return np.ptp(means) <= rounding and observed["squares"].max() <= rounding**2

    # For the search and the intervals.

    def seen(self, observed: Arrays) -> Seen:
        """The answers, as a model's `start` takes them."""
        n = observed["n"].sum(0)
        return Seen(n, (observed["n"] * observed["mean"]).sum(0) / np.where(n > 0, n, 1))

    def best(self, outputs: Arrays, observed: Arrays) -> Values:
        """Its own parameters' best values for these outputs, if there is a formula."""
        return {}

    def kinks(self, model: Model) -> Sequence[str]:
        """The parameters at each of whose whole values the loss has a kink."""
        return ()

    def aliases(self, values: Values) -> Sequence[Mapping[str, float]]:
        """Factors on some parameters that lead from one optimum to the neighbourhood of another."""
        return ()

    def dispersion(self, outputs: Arrays, observed: Arrays, n_parameters: int) -> float:
        """By how much the curvature understates the variance of the estimates."""
        return 1.0

    # Drawing.

    def simulate(
        self, prediction: Any, p: Values, probe: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """A response and an RT, which may be NaN, for each entry of `probe`."""
        per_trial = jax.tree.map(lambda part: part[probe], prediction)
        return self._checked("draw", per_trial, p, rng), np.nan

    def recorded(self, asked: Answers, response: Array, rt: Array) -> Answers:
        """Simulated responses as the experiment would have recorded them."""
        count = (asked.count > 0) * 1.0
        return Answers(response, count, None, None, np.zeros_like(count))

    def resampler(self, problem: Problem) -> Callable[[np.random.Generator], Answers] | None:
        """For a bootstrap that cannot simulate from the fit."""
        return None

    # Choosing items.

    def signal(self, prediction: Any, p: Values) -> Array:
        """`(probes, channels)`: what the answers can reveal, with equal noise in every channel.

        Numbers have two channels: their mean, and their SD times the root of 2, since a sample's
        SD has half the variance of its mean.
        """
        mean = self.mean(prediction, p)
        xp = namespace(mean)
        spread = xp.sqrt(2 * self.variance(prediction, p))
        return xp.stack([mean, xp.broadcast_to(spread, mean.shape)], axis=-1)

    def signal_noise(self, signal: Array) -> Array:
        """The SD of one trial's noise at each probe, from a `signal` with any leading axes."""
        return signal[..., 1] / np.sqrt(2)

    # Tables and words.

    def columns(self, summary: Arrays, labels: Sequence[str], rt_unit: float) -> Arrays:
        """The tables' predicted columns, from outputs that have one row per trial."""
        return {"estimate": summary["estimate"]}

    def measured(self, answers: Answers, labels: Sequence[str], rt_unit: float) -> Arrays:
        """What was observed on each trial, under the names of `columns`."""
        return {"estimate": answers.response}

    @property
    def description(self) -> str:
        """What is optimised, as the methods of a paper say it."""
        about = (type(self).__doc__ or type(self).__name__).strip().partition("\n")[0]
        return f"the likelihood of a response of the user's own ({about.rstrip('.')})"

    @property
    def resampling(self) -> str:
        return "data simulated from each fit"

    @property
    def correction(self) -> str:
        """What is done to the curvature's intervals, as a clause, or ""."""
        return ""

    @property
    def assumptions(self) -> list[str]:
        """Sentences for the run's notes, on what it takes for granted that the data do not say."""
        return []

    @property
    def caveats(self) -> list[str]:
        """Flags that hold whatever the answers."""
        return []


def _resolution(responses: Array) -> float:
    """The largest power of ten, up to 1, of which every response is a multiple."""
    for digits in range(12):
        scaled = responses * 10.0**digits
        if (abs(scaled - scaled.round()) <= 1e-9 * abs(scaled)).all():
            break
    return 10.0**-digits
