"""The one way in which a model is defined, built-in or not."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from inspect import getdoc
from typing import Any, NamedTuple

from cuefit.errors import InputError, unknown
from cuefit.models.inputs import Inputs, Seen
from cuefit.models.names import Name
from cuefit.models.parameters import Array, Parameter, Values, namespace

Predict = Callable[[Values, Inputs], Any]

TASKS = ("estimation", "classification", "speeded")
SEARCHES = ("global", "adaptive", "local", "exact")
MEMORIES = ("none", "all", "past")


class Timed(NamedTuple):
    """A prediction of choice and mean RT.

    Attributes
    ----------
    log_p : array of shape (probes, labels)
        The log probability of each label.
    mean_rt : array of shape (probes,)
        In milliseconds.
    """

    log_p: Array
    mean_rt: Array


class Mixture(NamedTuple):
    """A prediction that one of several values is retrieved, and answered with an error.

    Attributes
    ----------
    log_p : array of shape (probes, items)
        The log probability that each item is the one retrieved.
    values : array of shape (probes, items)
        The estimate that each would suggest.
    sigma : array of shape (probes, items), optional
        The SD of the errors around each, in place of the parameter `sigma`.
    """

    log_p: Array
    values: Array
    sigma: Array | None = None

    @property
    def mean(self) -> Array:
        """The suggestions, blended."""
        return (namespace(self.log_p).exp(self.log_p) * self.values).sum(-1)


class Nested(NamedTuple):
    """A simpler model, whose solution is a start for the model that contains it.

    Attributes
    ----------
    model : Model
    embed : callable
        `embed(p, x)` writes the simpler model's parameters as those of the larger one.
    features : tuple of int, optional
        The positions, among the larger model's features, of those that it uses.
    """

    model: "Model"
    embed: Callable[[Values, Inputs], Values]
    features: tuple[int, ...] | None = None


class Evidence(NamedTuple):
    """How like each category a probe is. Recognition and typicality are predicted from it.

    Attributes
    ----------
    predict : callable or None
        `predict(p, x)` is the log of the summed similarity to each category, `(probes, labels)`,
        and -inf for one that is not in memory. None stands for a model that ignores the stimulus.
    parameters : dict
        Those of the model's parameters that it uses. They alone are fitted if no row asks for
        a classification.
    counts_exemplars : bool
        Whether the sums grow with the exemplars' strengths, which then size `k` and `slope`.
    """

    predict: Predict | None
    parameters: Mapping[str, Parameter]
    counts_exemplars: bool = True


class Replies(NamedTuple):
    """A prediction for each question that a study asks, on every probe."""

    asked: Array
    """What each probe does ask, as in `Inputs`."""
    to: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Model:
    """A pure function `predict(p, x)` with declared parameters. It holds no data.

    Make one with the decorator `cuefit.model`, whose keywords are these attributes.

    Attributes
    ----------
    name : str
    predict : callable
        From the parameters `p` and the `Inputs` `x`, it returns what `task` says.
    task : {"estimation", "classification", "speeded"}
        The function returns one estimate per probe, the log probability of each label, or a
        `Walk` or `Timed`. With a `response`, it returns what that takes.
    parameters : dict
        A `Range`, `Shares`, `Similarity`, `Direction` or `Sign` for each name.
    response : Response, optional
        How answers scatter around the prediction. By default it is the task's usual one.
    competes : bool
        Whether an estimation model returns a `Mixture`, in place of one estimate per probe.
    memory : {"all", "past", "none"}
        "all" if it uses a store of exemplars, "past" if it must go through the trials in order,
        and "none" if it uses no feedback.
    sees_responses : bool
        Whether it reads `x.previous`, the participant's response on the trial before.
    presence : bool
        Whether it takes only features that are cues, coded 1 if present and 0 if absent.
    n_features, n_labels : int, optional
        The number that it needs, if it is particular. For labels, it may be a range.
    takes_distances : bool
        Whether it can do without features: it compares stimuli only through `x.offsets`, if at all.
    unit_free : bool, optional
        Whether it fits equally well whatever the features' relative units. By default, it does
        if it has a parameter per feature.
    feature_units : str
        How its features are rescaled unless --feature-units says otherwise.
    strategy : str
        The family by which a participant is labelled when this model wins.
    about : str
        What it says, in one line. By default, the first line of the function's docstring.
    references : sequence of str
        The full reference of each work that the report should cite for it.
    source : str
        The short citation. By default it is made from `references`.
    prepare : callable, optional
        `prepare(x)` is NumPy work that needs no parameter. Its result is `x.prepared`.
    start : callable, optional
        `start(x, seen)` returns starting values from the data, as a list of dictionaries. Each
        may name only some of the parameters.
    search : {"global", "adaptive", "local", "exact"}
        "adaptive" if a few starts that agree can be believed; "local" if its own starts lead to
        the optimum; "exact" if the first is the optimum and `predict` runs under NumPy too.
    special_cases : sequence of dict
        Parameter values that give a simpler model, which this one must never fit worse than.
    nests : sequence of Nested
        The same for separate models.
    runaway : callable, optional
        `runaway(p, x, seen, predicted)` returns values to hold, if the optimum `p` lies so far
        along a ridge that its parameters have lost their meaning, and otherwise nothing.
    derive : callable, optional
        `derive(p)` returns further quantities to report, by name.
    bound : callable, optional
        `bound(p, x)` is a number per probe that changes sign at the decision bound, or a column
        of them for each region. The report calls it with NumPy arrays, to draw the bound.
    evidence : Evidence, optional
        With it, a classification model can also answer recognition and typicality (--ask).
    """

    name: str
    predict: Predict
    _: KW_ONLY
    task: str = ""
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    response: Any = None
    competes: bool = False
    memory: str = "all"
    sees_responses: bool = False
    presence: bool = False
    n_features: int | None = None
    n_labels: int | range | None = None
    takes_distances: bool = False
    unit_free: bool | None = None
    feature_units: str = "given"
    strategy: str = "other"
    about: str = ""
    references: Sequence[str] = ()
    source: str = ""
    prepare: Callable[[Inputs], Any] | None = None
    start: Callable[[Inputs, Seen], Sequence[Values]] | None = None
    search: str = "global"
    special_cases: Sequence[Mapping[str, float]] = ()
    nests: Sequence[Nested] = ()
    runaway: Callable[[Values, Inputs, Seen, Values], Values] | None = None
    derive: Callable[[Values], Mapping[str, Array]] | None = None
    bound: Predict | None = None
    evidence: Evidence | None = None

    features: tuple[str, ...] | None = None
    """The features that it uses, if not all."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Those that it takes, such as `metric`, as it was made with them."""
    variants: frozenset[str] = frozenset()
    """Those that the catalogue has applied to it, by its name or by an option."""
    asks: tuple[str, ...] = ()
    """The questions of --ask that it answers, in which case it returns `Replies`."""
    components: tuple["Model", ...] = ()
    """The models that it is a mixture of."""
    sigmas: tuple[str, ...] = ("sigma",)
    """The names of its errors' SDs, of which a mixture may have one for each component."""

    def __post_init__(self) -> None:
        if self.response is not None and not hasattr(self.response, "log_density"):
            raise InputError(f"The response of model {self.name!r} must be a cuefit.Response.")
        if isinstance(self.response, type):
            object.__setattr__(self, "response", self.response())
        object.__setattr__(self, "task", self.response.task if self.response else self.task)
        cited = "; ".join(map(short_citation, self.references))
        object.__setattr__(self, "source", self.source or cited)
        allowed = {"task": TASKS, "memory": MEMORIES, "search": SEARCHES}
        for name, values in allowed.items():
            if getattr(self, name) not in values:
                raise unknown(name, str(getattr(self, name)), values, f"model {self.name!r}")
        for name, declared in self.parameters.items():
            if not isinstance(declared, Parameter):
                raise InputError(
                    f"Parameter {name!r} of model {self.name!r} is {declared!r}: "
                    "declare it as a Range, Shares, Similarity, Direction or Sign."
                )

    def __repr__(self) -> str:
        return f"Model({self.name!r}, {self.task}, parameters: {', '.join(self.parameters)})"

    def with_response(self, response: Any, name: str | None = None) -> "Model":
        """The same model with another kind of response.

        Parameters
        ----------
        response : Response
        name : str, optional
            By default, this model's name and that of the response's class, joined by hyphens.

        Returns
        -------
        Model
            A model of your own, which `fit` takes beside any others. It keeps the options, such
            as `metric`, that `find_model` was given, and those of a run do not change it.
        """
        made = replace(self, response=response, options={}, components=())
        kind = type(made.response).__name__
        if made.task != self.task:
            raise InputError(
                f"Model {self.name!r} is for {self.task}, but {kind} is for {made.task}. Subclass "
                "cuefit.Response for estimation, and cuefit.Choices for classification."
            )
        for variant in sorted(self.variants - {"past", "recency"}):
            raise InputError(
                f"+{variant} is part of the response, which {kind} replaces. Leave it out of "
                f"{self.name!r}, and write it into {kind}."
            )
        parts = [self.family, *self.parts.features, *self.parts.variants, kind.lower()]
        return replace(made, name=name or "-".join(parts))

    @cached_property
    def parts(self) -> Name:
        return Name.parse(self.name)

    @property
    def family(self) -> str:
        """Its name without features and variants."""
        return self.parts.family

    @property
    def data_task(self) -> str:
        """The task as the data see it: speeded or not, a classification has labels."""
        return "estimation" if self.task == "estimation" else "classification"

    @property
    def estimates(self) -> bool:
        """Whether any of its answers are numbers, and so have errors with an SD."""
        return self.task == "estimation" or "typicality" in self.asks

    def other_labels(self, count: int) -> str:
        """The number of labels that it takes, in words, or "" if `count` will do."""
        if isinstance(self.n_labels, range):
            return "" if count in self.n_labels else f"{self.n_labels[0]} to {self.n_labels[-1]}"
        return "" if self.n_labels in (None, count) else str(self.n_labels)

    @property
    def learns(self) -> bool:
        """Whether it carries a state of its own from trial to trial."""
        return self.memory == "past" and "past" not in self.variants

    @property
    def depends_on_units(self) -> bool:
        if self.unit_free is None:
            return not any(each.per == "feature" for each in self.parameters.values())
        return not self.unit_free


def short_citation(reference: str) -> str:
    """`Reed (1972)` from `Reed, S. K. (1972). Pattern recognition ...`."""
    parts = re.match(r"(.+?) (\(\d{4}[a-z]?\))", reference)
    if not parts:
        return reference
    initials = r", (?:\w\.[ -]?)+(?=,|$)"
    return f"{re.sub(initials, '', parts[1]).replace(', &', ' &')} {parts[2]}"


def model(name: str | None = None, **declarations: Any) -> Callable[[Predict], Model]:
    """Turn a prediction function into a `Model`.

    Parameters
    ----------
    name : str, optional
        By default the function's name, with hyphens for underscores.
    **declarations
        The attributes of `Model`: at least `task` or `response`, and usually `parameters`.

    Returns
    -------
    callable
        A decorator for a function of the parameters `p` and the `Inputs` `x`.

    Examples
    --------
    >>> import cuefit
    >>> slope = cuefit.Range(typical=(0, 10))
    >>> @cuefit.model(task="estimation", memory="none", parameters={"slope": slope})
    ... def first_cue(p, x):
    ...     return p["slope"] * x.probes[:, 0]
    >>> first_cue
    Model('first-cue', estimation, parameters: slope)
    """

    def define(predict: Predict) -> Model:
        about = (getdoc(predict) or "").partition("\n")[0]
        title = name or predict.__name__.replace("_", "-")
        return Model(title, predict, **{"about": about, **declarations})

    return define
