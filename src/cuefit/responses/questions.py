"""Trials that ask different questions: a category, old or new, or a rating of typicality."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from cuefit.data.study import OLD_NEW, asking
from cuefit.errors import InputError
from cuefit.models.inputs import Seen
from cuefit.models.model import Model, Replies
from cuefit.models.parameters import Array, Parameter, Values, namespace
from cuefit.problems.problem import Answers, Problem
from cuefit.responses.response import Response
from cuefit.responses.sums import Arrays, Terms

_PLACES = 3
"""The most arrays by which a kind of response finds a trial among its outputs."""


def _under(question: str, arrays: Mapping[str, Any]) -> dict[str, Any]:
    return {f"{question} {name}": each for name, each in arrays.items()}


def _of(question: str, arrays: Arrays) -> Arrays:
    """The inverse of `_under`."""
    prefix = f"{question} "
    return {n.removeprefix(prefix): each for n, each in arrays.items() if n.startswith(prefix)}


def _answers_to(question: str, answers: Answers) -> Answers:
    """The other questions' trials count as unanswered."""
    own = asking(answers.asked, question)
    response, count = (np.where(own, each, 0) for each in (answers.response, answers.count))
    return answers._replace(response=response, count=count)


def _problem_of(question: str, problem: Problem) -> Problem:
    x = problem.inputs
    if question == "recognition":  # choices have as many labels as memory has columns
        x = x._replace(category=np.zeros((len(x.category), len(OLD_NEW))))
    return replace(problem, answers=_answers_to(question, problem.answers), inputs=x)


def _blank_for_others(question: str, asked: Array, columns: Arrays) -> Arrays:
    return {name: np.where(asking(asked, question), each, np.nan) for name, each in columns.items()}


def _labels(question: str, categories: Sequence[str]) -> Sequence[str]:
    return OLD_NEW if question == "recognition" else categories


@dataclass(frozen=True)
class Questions(Response):
    """Each question has a kind of response of its own, and their log likelihoods add up."""

    kinds: tuple[tuple[str, Response], ...]

    task: ClassVar[str] = "classification"
    scale: ClassVar[str] = "answers to the questions of --ask"
    score_names: ClassVar[tuple[str, ...]] = ("log_likelihood",)
    summaries: ClassVar[tuple[str, ...]] = (
        "asked",
        "classification log_p",
        "recognition log_p",
        "typicality estimate",
    )

    @property
    def parameters(self) -> Mapping[str, Parameter]:
        return {name: each for _, kind in self.kinds for name, each in kind.parameters.items()}

    @property
    def resting(self) -> Mapping[str, float]:
        return {name: each for _, kind in self.kinds for name, each in kind.resting.items()}

    def adapt(self, model: Model) -> Model:
        for kind in dict.fromkeys(kind for _, kind in self.kinds):
            model = kind.adapt(model)
        return model

    def expects(self, prediction: Any, n_probes: int, n_labels: int) -> str:
        sizes = {"recognition": len(OLD_NEW)}
        wanted = (
            kind.expects(prediction.to[question], n_probes, sizes.get(question, n_labels))
            for question, kind in self.kinds
        )
        return next(filter(None, wanted), "")

    def sizes(self, answers: Answers, weight: Array) -> tuple[float, float, float]:
        question, kind = self.kinds[-1]  # typicality, if it is asked
        return kind.sizes(_answers_to(question, answers), weight * asking(answers.asked, question))

    def observe(self, problem: Problem, chosen: Array) -> Arrays:
        observed: Arrays = {"n": 0}
        for question, kind in self.kinds:
            own = kind.observe(_problem_of(question, problem), chosen)
            observed |= _under(question, own) | {"n": observed["n"] + own["n"]}
        return observed

    def outputs(self, prediction: Replies, p: Values, observed: Arrays) -> Arrays:
        outputs = {"asked": prediction.asked * 1.0}
        for question, kind in self.kinds:
            own = kind.outputs(prediction.to[question], p, _of(question, observed))
            outputs |= _under(question, own)
        return outputs

    def summary(self, prediction: Replies, p: Values) -> Arrays:
        summary = {"asked": prediction.asked * 1.0}
        for question, kind in self.kinds:
            summary |= _under(question, kind.summary(prediction.to[question], p))
        return summary

    def terms(self, outputs: Arrays, observed: Arrays) -> Terms:
        loss = 0.0
        derivatives: dict[str, tuple[Array, Array]] = {}
        for question, kind in self.kinds:
            own = kind.terms(_of(question, outputs), _of(question, observed))
            loss, derivatives = loss + own.loss, derivatives | _under(question, own.derivatives)
        return Terms(loss, derivatives)

    def places(self, problem: Problem) -> tuple[Array, ...]:
        places = [problem.answers.asked]
        for question, kind in self.kinds:
            places += kind.places(_problem_of(question, problem))
        return tuple(places)

    def pointwise(self, outputs: Arrays, *places: Array) -> Array:
        asked, rest, found = places[0], places[1:], 0.0
        for question, kind in self.kinds:  # only the last kind can have fewer places
            own, rest = kind.pointwise(_of(question, outputs), *rest[:_PLACES]), rest[_PLACES:]
            found = namespace(own).where(asking(asked, question), own, found)
        return found

    def _answered(
        self, outputs: Arrays, observed: Arrays
    ) -> Iterator[tuple[str, Response, Arrays, Arrays]]:
        for question, kind in self.kinds:
            if (own := _of(question, observed))["n"].any():
                yield question, kind, _of(question, outputs), own

    def scores(self, outputs: Arrays, observed: Arrays) -> dict[str, float]:
        """With several questions, also each one's part of the log likelihood."""
        parts = {f"log_likelihood_{question}": 0.0 for question, _ in self.kinds}
        for question, kind, *own in self._answered(outputs, observed):
            parts[f"log_likelihood_{question}"] = kind.scores(*own)["log_likelihood"]
        return {"log_likelihood": sum(parts.values())} | (parts if len(self.kinds) > 1 else {})

    def flags(self, outputs: Arrays, observed: Arrays) -> list[str]:
        found = {q: kind.flags(*own) for q, kind, *own in self._answered(outputs, observed)}
        absent = [f"no trials of {question}" for question, _ in self.kinds if question not in found]
        return [*dict.fromkeys(flag for flags in found.values() for flag in flags), *absent]

    def is_constant(self, observed: Arrays) -> bool:
        return any(kind.is_constant(own) for _, kind, _, own in self._answered({}, observed))

    def seen(self, observed: Arrays) -> Seen:
        question, kind = self.kinds[0]  # classification, if it is asked
        return kind.seen(_of(question, observed))

    def simulate(
        self, prediction: Replies, p: Values, probe: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        response = np.zeros(len(probe))
        for question, kind in self.kinds:
            if (own := asking(prediction.asked[probe], question)).any():
                response[own], _ = kind.simulate(prediction.to[question], p, probe[own], rng)
        return response, np.nan

    def recorded(self, asked: Answers, response: Array, rt: Array) -> Answers:
        return super().recorded(asked, response, rt)._replace(asked=asked.asked)

    def signal(self, prediction: Any, p: Values) -> Array:
        raise InputError(
            "Items can be chosen for classification, but not for the questions of --ask."
        )

    def columns(self, summary: Arrays, labels: Sequence[str], rt_unit: float) -> Arrays:
        columns: Arrays = {}
        for question, kind in self.kinds:
            own = kind.columns(_of(question, summary), _labels(question, labels), rt_unit)
            columns |= _blank_for_others(question, summary["asked"], own)
        return columns

    def measured(self, answers: Answers, labels: Sequence[str], rt_unit: float) -> Arrays:
        columns: Arrays = {}
        for question, kind in self.kinds:
            own = kind.measured(answers._replace(rt=None), _labels(question, labels), rt_unit)
            columns |= _blank_for_others(question, answers.asked, own)
        return columns

    @property
    def description(self) -> str:
        words = {
            "classification": "the choices of a category",
            "recognition": "the old-new judgments",
            "typicality": "the typicality ratings, with normal errors whose SD (sigma) is fitted",
        }
        return "the likelihood of " + " and of ".join(words[question] for question, _ in self.kinds)
