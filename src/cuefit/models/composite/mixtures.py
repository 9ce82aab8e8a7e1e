"""Mixtures: on each trial one of several models answers, each with a probability of its own."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.errors import InputError, unknown
from cuefit.models.choice import safe_log
from cuefit.models.composite import naming
from cuefit.models.composite.views import View
from cuefit.models.inputs import Inputs, Seen
from cuefit.models.model import MEMORIES, Mixture, Model, Nested, Predict, Replies, Timed
from cuefit.models.names import MIXED
from cuefit.models.parameters import Array, Parameter, Shares, Values

DOMINANT = 0.8
"""A further start gives a contained model this share. At 1, the others' parameters are idle."""


def mixed(
    components: Sequence[Model], features: Sequence[str] | None = None, share: str = "share"
) -> Model:
    """The mixture of these models. It needs the study's `features` if a component has fewer."""
    _check(components)
    views, titles = _views(components, features), tuple(naming.titles(components))
    pairs = list(zip(components, views, strict=True))
    parameters: dict[str, Parameter] = {share: Shares(per=_Titles(titles))}
    for model, view in pairs:
        for name, declared in model.parameters.items():
            parameters.setdefault(view.outer(name), view.declared(declared))
    variants = frozenset().union(*(each.variants for each in components))
    # Only a learner has all of its parameters, whatever their names, follow --vary trial by trial.
    if any(model.learns or view.outer("decay") != "decay" for model, view in pairs):
        variants -= {"past"}
    strategies = {each.strategy for each in components} - {"guessing"} or {"guessing"}
    first, names = components[0], [each.name for each in components]
    return Model(
        MIXED.join(names),
        _Predict(tuple(each.predict for each in components), views, first.task, share),
        task=first.task,
        parameters=parameters,
        memory=max((each.memory for each in components), key=MEMORIES.index),
        sees_responses=any(each.sees_responses for each in components),
        n_labels=_n_labels(components),
        unit_free=not any(each.depends_on_units for each in components),
        feature_units=feature_units(components)[0],
        strategy=strategies.pop() if len(strategies) == 1 else "mixture",
        about=f"A mixture: each response comes from one of {', '.join(names)}, by their shares.",
        references=list(dict.fromkeys(work for each in components for work in each.references)),
        prepare=_Prepare(tuple(each.prepare for each in components), views),
        start=_Start(tuple(components), views, share),
        special_cases=[view.renamed(case) for model, view in pairs for case in model.special_cases],
        nests=list(_contained(components, views, features, share)),
        derive=_Derive(tuple(components), views, titles),
        features=tuple(features) if features and any(view.columns for view in views) else None,
        options=_common_options(components),
        variants=variants,
        asks=first.asks,
        components=tuple(components),
        sigmas=tuple(dict.fromkeys(view.outer("sigma") for view in views)),
    )


def feature_units(components: Sequence[Model]) -> list[str]:
    """The ways in which they rescale the features. Guessing ignores those, so it has no say."""
    looking = [each for each in components if each.strategy != "guessing"]
    return list(dict.fromkeys(each.feature_units for each in looking or components))


def with_each(model: Model, change: Callable[[Model], Model]) -> Model:
    """The changed model or, for a mixture, the mixture of its changed components."""
    if not model.components:
        return change(model)
    return mixed([change(each) for each in model.components], model.features)


def _check(components: Sequence[Model]) -> None:
    name = MIXED.join(each.name for each in components)
    if len({each.task for each in components}) > 1:
        kinds = ", ".join(f"{each.name} ({each.task})" for each in components)
        raise InputError(f"These models predict different things and cannot be mixed: {kinds}.")
    if len({each.asks for each in components}) > 1:
        raise InputError(f"The parts of {name!r} answer different questions. With --ask, mix gcm.")
    if all(any(kind in m.variants for m in components) for kind in ("lognormal", "truncated")):
        raise InputError(f"A mixture has one kind of error, and {name!r} names two.")
    for each in components:
        if each.response:
            raise InputError(
                f"Model {each.name!r} has a response of its own, so it cannot be mixed. Mix the "
                "models without it, and give the mixture that response with `with_response`."
            )


def _views(components: Sequence[Model], features: Sequence[str] | None) -> tuple[View, ...]:
    views, known = [], [each.casefold() for each in features or ()]
    for model, names in zip(components, naming.parameter_names(components), strict=True):
        view = View(tuple(names.items()), model.features)
        if model.features and features:
            for feature in model.features:
                if feature.casefold() not in known:
                    raise unknown("feature", feature, features, f"model {model.name!r}")
            columns = tuple(known.index(each.casefold()) for each in model.features)
            view = replace(view, features=tuple(features[i] for i in columns), columns=columns)
        views.append(view)
    return tuple(views)


def _n_labels(components: Sequence[Model]) -> int | range | None:
    needs = [each.n_labels for each in components if each.n_labels is not None]
    if not needs:
        return None
    first = needs[0] if isinstance(needs[0], range) else [needs[0]]
    counts = [n for n in first if not any(each.other_labels(n) for each in components)]
    if not counts:
        names = " and ".join(each.name for each in components)
        raise InputError(f"No number of categories suits all of {names}, so they cannot be mixed.")
    return counts[0] if len(counts) == 1 else range(counts[0], counts[-1] + 1)


def _common_options(components: Sequence[Model]) -> dict[str, Any]:
    """Where the components' defaults differ, each keeps its own, and the mixture has none."""
    options: dict[str, Any] = {}
    for model in components:
        for name, value in model.options.items():
            options[name] = value if options.get(name, value) == value else None
    return options


def _contained(
    components: Sequence[Model], views: Sequence[View], features: Sequence[str] | None, share: str
) -> Iterator[Nested]:
    """Whatever is left without one component, and the mixture in which nothing is parted."""
    everyone = range(len(components))
    simpler = [
        (kept, [components[i] for i in kept]) for kept in combinations(everyone, len(views) - 1)
    ]
    joined = [_unparted(each) for each in components]
    if joined != list(components) and len({each.name for each in joined}) == len(joined):
        simpler.append((tuple(everyone), joined))
    for kept, models in simpler:
        # Shares that the user fixes for all of the components would not sum to 1 over fewer.
        theirs = share if len(kept) == len(views) else f"inner_{share}"
        if len(models) == 1:
            (model,), columns = models, views[kept[0]].columns
            inner: Sequence[View] = [View(tuple((name, name) for name, _ in views[kept[0]].names))]
        else:
            model, columns, inner = mixed(models, features, theirs), None, _views(models, features)
        for total in (1.0, DOMINANT) if len(kept) < len(views) else (1.0,):
            yield Nested(
                model, _Embed(tuple(inner), tuple(views), kept, (theirs, share), total), columns
            )


def _unparted(model: Model) -> Model:
    variants = tuple(each for each in model.parts.variants if not naming.is_own(each))
    name = str(model.parts._replace(variants=variants))
    return model if variants == model.parts.variants else replace(model, name=name)


# These are frozen dataclasses and not closures, so that equal mixtures share their compiled code.


@dataclass(frozen=True)
class _Titles:
    titles: tuple[str, ...]

    def __call__(self, features: Sequence[str]) -> Sequence[str]:
        return self.titles


@dataclass(frozen=True)
class _Prepare:
    prepares: tuple[Callable[[Inputs], Any] | None, ...]
    views: tuple[View, ...]

    def __call__(self, x: Inputs) -> tuple[Any, ...]:
        if any(view.features and not view.columns for view in self.views):
            raise InputError(
                "A mixture of models with different features needs its usual response."
            )
        pairs = zip(self.prepares, self.views, strict=True)
        return tuple(prepare and prepare(view.inputs(x)) for prepare, view in pairs)


@dataclass(frozen=True)
class _Predict:
    predicts: tuple[Predict, ...]
    views: tuple[View, ...]
    task: str
    share: str

    def __call__(self, p: Values, x: Inputs) -> Any:
        each = [
            predict(view.values(p), view.inputs(x, prepared))
            for predict, view, prepared in zip(self.predicts, self.views, x.prepared, strict=True)
        ]
        if isinstance(each[0], Replies):
            to = {}
            for question in each[0].to:
                mix = self._estimates if question == "typicality" else self._choices
                to[question] = mix([one.to[question] for one in each], p)
            return each[0]._replace(to=to)
        if self.task == "speeded":
            mean_rt = p[self.share] @ jnp.stack([one.mean_rt for one in each])
            return Timed(self._choices([one.log_p for one in each], p), mean_rt)
        return (self._estimates if self.task == "estimation" else self._choices)(each, p)

    def _choices(self, each: Sequence[Array], p: Values) -> Array:
        return jax.nn.logsumexp(jnp.stack(each) + safe_log(p[self.share])[:, None, None], axis=0)

    def _estimates(self, each: Sequence[Any], p: Values) -> Mixture:
        """Every value that some component may suggest, with that component's `sigma`."""
        parts = []
        for i, (one, view) in enumerate(zip(each, self.views, strict=True)):
            if not isinstance(one, Mixture):
                one = Mixture(jnp.zeros((len(one), 1)), one[:, None])
            log_p = one.log_p + safe_log(p[self.share][i])
            parts.append(jnp.broadcast_arrays(log_p, one.values, p[view.outer("sigma")]))
        return Mixture(*(jnp.concatenate(field, axis=-1) for field in zip(*parts, strict=True)))


@dataclass(frozen=True)
class _Start:
    components: tuple[Model, ...]
    views: tuple[View, ...]
    share: str

    def __call__(self, x: Inputs, seen: Seen) -> Sequence[Values]:
        """Equal shares, and each component's first start. The earlier one sets what is shared."""
        start = {self.share: np.full(len(self.views), 1 / len(self.views))}
        for model, view, prepared in zip(self.components, self.views, x.prepared, strict=True):
            if model.start:
                start = view.renamed(model.start(view.inputs(x, prepared), seen)[0]) | start
        return [start]


@dataclass(frozen=True)
class _Embed:
    """Writes the solution for the components that are `kept` as values of the whole mixture."""

    inner: tuple[View, ...]
    outer: tuple[View, ...]
    kept: tuple[int, ...]
    shares: tuple[str, str]
    """The name of the shares among those, and in the whole mixture."""
    total: float
    """What they get together."""

    def __call__(self, p: Values, x: Inputs) -> Values:
        share = np.full(len(self.outer), 1 - self.total)
        share[list(self.kept)] = self.total * (p[self.shares[0]] if len(self.kept) > 1 else 1)
        values = {name: p[name] for name in ("lapse", "sigma") if name in p}
        for view, i in zip(self.inner, self.kept, strict=True):
            values |= self.outer[i].renamed(view.values(p))
        return values | {self.shares[1]: share}


@dataclass(frozen=True)
class _Derive:
    components: tuple[Model, ...]
    views: tuple[View, ...]
    titles: tuple[str, ...]

    def __call__(self, p: Values) -> Values:
        return {
            f"{title}_{name}": value
            for model, view, title in zip(self.components, self.views, self.titles, strict=True)
            if model.derive
            for name, value in model.derive(view.values(p)).items()
        }
