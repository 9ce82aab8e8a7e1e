"""The keyword options as types, so that an editor can complete and check them.

scripts/make_keywords.py writes this file from the `Options` classes. Do not edit it.
"""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypedDict

Several = str | float | Iterable[Any] | None
"""One value, several, or text such as "a,b" or "0..1"."""
Pairs = str | Iterable[str] | Mapping[str, Any] | None
"""A mapping, or text such as "c=2"."""


class RecoverOptions(TypedDict, total=False):
    simulations: int | None
    """data sets from each model"""
    ranges: Pairs
    """draw a generating parameter from a range, or set it with NAME=VALUE; refits stay free"""
    criterion: str | int | None
    """what picks a winner (default: as in the fit)"""
    lengths: Several
    """for power: multiples of the trials; 1 for no others"""
    length_simulations: int | None
    """data sets from each model at each other length, at most"""
    power: float | None
    """the chance of a right answer to plan for"""
    prevalence: float | None
    """for power: the share of people who use the model sought"""
    seed: int | None
    """of the simulations (default: the analysis's)"""


class ScaleOptions(TypedDict, total=False):
    first: str | int | None
    """one stimulus of the pair"""
    second: str | int | None
    """the other stimulus"""
    rating: str | int | None
    """how similar they are"""
    dissimilarity: bool | None
    """a higher rating means less similar"""
    where: Several
    """rows kept: block=2..10"""
    missing: Several
    """codes for no rating, as --missing=-1"""
    dimensions: int | None
    """of the solution"""
    level: Literal["ordinal", "interval"] | None
    """whether distance is any monotone function of the rating, or a linear one"""
    seed: int | None
    """of the random starts"""


class ExperimentOptions(TypedDict, total=False):
    preset: str | int | None
    """a published procedure, listed above"""
    environment: str | int | None
    """built-in items, such as 5-4 or shepard-2"""
    task: Literal["estimation", "classification", "similarity"] | None
    """the task (default: what the items' columns imply)"""
    features: Several
    """the items' feature columns"""
    participants: int | None
    """how many trial lists to write"""
    sessions: int | None
    """sessions per participant (default: 1)"""
    seed: int | None
    """fixes every random choice"""
    blocks: int | None
    """blocks of training or of ratings in a session"""
    trials: int | None
    """training trials in a session, over all blocks"""
    test_blocks: int | None
    """showings of each test item (estimation: 2, else 8)"""
    directions: Literal["shown", "hidden", "both"] | None
    """estimation: mark the favourable cue values, or do so for half of the participants"""
    answer_range: Several
    """estimation: the answers accepted (default: around the criterion)"""
    break_even: float | None
    """estimation: the error that earns no points (default: the criterion's SD)"""
    error_cap: float | None
    """estimation: larger errors cost no more (default: twice --break-even)"""
    cues: Any
    """estimation: each cue's name, with first, second or lowest, highest, unit"""
    colours: Several
    """one colour per stimulus"""
    line_lengths: Several
    """pixels for the smallest and largest length (default: as given)"""
    line_angles: Several
    """degrees for the smallest and largest angle (default: as given)"""
    keys: Several
    """classification: one key per category"""
    key_order: Literal["fixed", "counterbalanced"] | None
    """classification: who gets which"""
    fixation: int | None
    """classification: fixation point (default: 500)"""
    feedback_time: int | None
    """how long feedback stays; in estimation, at least (default: 1000)"""
    gap: int | None
    """blank screen between trials (default: 500)"""
    deadline: int | None
    """classification: time allowed for an answer"""
    bonus: float | None
    """classification: won or lost on each trial"""
    currency: str | int | None
    """classification: the bonus's currency (default: $)"""
    title: str | int | None
    """the page's heading"""
    instructions: str | int | None
    """replaces the opening paragraph"""
    models: Several
    """the models that analysis.toml fits"""
    jspsych: str | int | None
    """a node_modules folder to copy, for offline use"""


class DesignOptions(TypedDict, total=False):
    fix: Pairs
    """fix a parameter"""
    bounds: Pairs
    """keep a parameter within bounds"""
    tie: Pairs
    """compute a parameter from others: s_x=exp(-b_x)"""
    start: Pairs
    """add a starting point of your own"""
    vary: Pairs
    """one value per level of the column"""
    metric: Literal["euclidean", "city-block", "cosine"] | None
    """distance (default: euclidean; city-block for alcove)"""
    kernel: Literal["exponential", "gaussian"] | None
    """how similarity falls with distance (default: exponential)"""
    directions: Several
    """each cue's direction, as --directions=-,+ (default: its correlation with the criterion)"""
    bins: int | None
    """categories of mapping (default: 7), or prototypes of estimates (3)"""
    prototypes: Literal["centroid", "modal", "by-feature", "given"] | None
    """means, commonest values, modal on binary features only (default), or --prototype-table"""
    memory: Literal["all", "past", "recency"] | None
    """remember earlier trials (default, where there is an order), all training, or with decay"""
    errors: Literal["normal", "lognormal", "truncated"] | None
    """how estimates scatter (default: normal)"""
    scale: Several
    """the response scale, for truncated errors and lapses of estimates"""
    lapse: bool | float | None
    """give the models a share of random responses, estimated unless you fix `lapse`"""
    feature_units: Literal["given", "range", "sd", "trained"] | None
    """take the features as they are, or divide each by its range, SD or range in training"""
    preset: str | int | None
    """a paper's constraints, listed above"""
    environment: str | int | None
    """built-in stimuli, such as job-candidates"""
    features: Several
    """the feature columns"""
    models: Several
    """two or more models to tell apart"""
    objective: Literal["discriminability", "contrasts"] | None
    """what to maximise (default: discriminability)"""
    training: int | None
    """training items (default: half, at most 16)"""
    training_sums: Pairs
    """of them, N of this cue sum"""
    training_from: Several
    """draw them only from these"""
    correlation: Pairs
    """its correlation with the criterion in training"""
    confounds: Literal["avoid", "allow"] | None
    """training cues that are constant, alike or misleading (default: avoid)"""
    exclude: Several
    """never use these, such as 000000,111111"""
    test_sums: Pairs
    """N new test items of this cue sum"""
    pairs: int | None
    """new pairs of opposite profiles in the test"""
    extras: int | None
    """other new test items (default: 16, if no quotas)"""
    old: int | None
    """training items that are tested too (default: up to 8)"""
    test_blocks: int | None
    """showings of each test item (estimation: 2, else 8)"""
    steps: int | None
    """of the search (default: 60; contrasts: 200)"""
    simulations: int | None
    """data sets per model for the recovery check"""
    seed: int | None
    """fixes the search and the simulations"""


class ReadOptions(TypedDict, total=False):
    features: Several
    """columns of the features or cues"""
    response: str | int | None
    """the participant's answer; a,b if one a phase"""
    feedback: str | int | None
    """the criterion value or category shown"""
    accuracy: str | int | None
    """right or wrong, in place of the category"""
    participant: str | int | None
    """who answered (default: one person a file)"""
    rt: str | int | None
    """the response time"""
    rt_unit: Literal["ms", "s"] | None
    """unit of the response times"""
    task: Literal["estimation", "classification"] | None
    """the task; alone, it fits its standard models"""
    ask: Several
    """answers that are no categories: recognition:phase=test, typicality:COLUMN"""
    where: Several
    """rows kept at all: phase=test, block=8..10, type=a,b"""
    train: Several
    """rows whose feedback fills memory, or `all`"""
    fit_on: Several
    """rows fitted (default: all kept)"""
    test_on: Several
    """rows only predicted"""
    by: Several
    """a separate fit per level"""
    pool: bool | None
    """one fit for everyone, each with their own memory"""
    memory_by: Several
    """a separate memory per level; `none` if it is one memory"""
    trial_order: Several
    """columns that count the trials; `rows` if the rows are in order"""
    block_size: int | None
    """number each person's trials in a column `block`"""
    exemplars: Any
    """memory for everyone: features, feedback, strength"""
    prototype_table: Any
    """the prototypes: features and category of each"""
    stimuli: Any
    """a table in which to look the features up"""
    similarities: Any
    """a matrix of similarities, in place of features"""
    distances: Any
    """a matrix of distances, in place of features"""
    stimulus: str | int | None
    """the column that names the stimulus"""
    columns: Several
    """names for a file with no header"""
    count: str | int | None
    """a row stands for that many trials"""
    missing: Several
    """codes for no answer, as --missing=-1"""
    real: Several
    """values that only look like codes"""
    labels: Several
    """the valid responses, as A,B or 0..33; others are excluded"""
    proportion: str | int | None
    """summary table: share of the first label"""
    rt_sd: str | int | None
    """summary table: SD of the response times"""
    deadline: float | None
    """response deadline, in the RTs' unit"""
    label_counts: Several
    """columns that count each label; --count gives the rest"""
    exclude_if: Several
    """exclude people: 'accuracy<0.6', 'invalid>10% in phase=test'"""
    min_rt: float | None
    """exclude faster trials, in the RTs' unit"""
    trim_sd: float | None
    """exclude RTs beyond N SD of a person's mean"""
    trim_by: Several
    """trim within each level"""
    keys: Several
    """what each key means: f=A,j=B"""
    key_table: Any
    """counterbalanced keys: participant, key, label"""
    positive_words: Several
    """the cue words that count as 1"""
    order: Several
    """a cue's words, coded 0, 1, 2"""
    participant_columns: Several
    """wide table, a column a person: p1..p20 or 'p*'"""
    stimulus_columns: Several
    """wide table, a column a stimulus: i1..i16 or 'item_{}'"""
    split: Several
    """columns from a code: 'image=s*_{size}-{angle}'"""
    summary_rows: Literal["skip", "keep"] | None
    """settles rows that may be means or totals"""
    short_rows: str | int | None
    """short rows lack only their last cells"""
    copies: str | int | None
    """files that look like copies are not"""
    stimuli_by: Literal["name", "row"] | None
    """row: --stimuli is joined by position, and has no names"""
    file_names: str | int | None
    """columns from names: 's{participant}_{day}'"""
    sheet: str | int | None
    """the sheet, R object or MATLAB variable to read"""
    decimal: Literal["point", "comma"] | None
    """the decimal mark"""
    encoding: str | int | None
    """a text encoding, such as cp1251"""


class FitOptions(ReadOptions, total=False):
    fix: Pairs
    """fix a parameter"""
    bounds: Pairs
    """keep a parameter within bounds"""
    tie: Pairs
    """compute a parameter from others: s_x=exp(-b_x)"""
    start: Pairs
    """add a starting point of your own"""
    vary: Pairs
    """one value per level of the column"""
    metric: Literal["euclidean", "city-block", "cosine"] | None
    """distance (default: euclidean; city-block for alcove)"""
    kernel: Literal["exponential", "gaussian"] | None
    """how similarity falls with distance (default: exponential)"""
    directions: Several
    """each cue's direction, as --directions=-,+ (default: its correlation with the criterion)"""
    bins: int | None
    """categories of mapping (default: 7), or prototypes of estimates (3)"""
    prototypes: Literal["centroid", "modal", "by-feature", "given"] | None
    """means, commonest values, modal on binary features only (default), or --prototype-table"""
    memory: Literal["all", "past", "recency"] | None
    """remember earlier trials (default, where there is an order), all training, or with decay"""
    errors: Literal["normal", "lognormal", "truncated"] | None
    """how estimates scatter (default: normal)"""
    scale: Several
    """the response scale, for truncated errors and lapses of estimates"""
    lapse: bool | float | None
    """give the models a share of random responses, estimated unless you fix `lapse`"""
    feature_units: Literal["given", "range", "sd", "trained"] | None
    """take the features as they are, or divide each by its range, SD or range in training"""
    objective: Literal["likelihood", "wssd"] | None
    """what to optimise (default: likelihood; wssd for RT models unless memory is past-only)"""
    cross_validate: bool | None
    """also score each model on folds held out"""
    folds: str | int | None
    """split halves, one item left out, or K folds"""
    repeats: int | None
    """random splits (default: 10 of halves, else 1)"""
    split_by: Literal["stimulus", "trial"] | None
    """what the folds hold out"""
    starts: int | None
    """descend from this many random starts, always"""
    bootstrap: int | None
    """take the intervals from N refits (default: from the curvature)"""
    seed: int | None
    """of the starts, folds and simulations"""
    per_model: Pairs


class AnalysisOptions(FitOptions, total=False):
    models: Several
    """see `cuefit models`"""


class SampleOptions(FitOptions, total=False):
    prior: Pairs
    """where the typical participant's value lies, with 95% prior probability"""
    prior_spread: Pairs
    """expect people to differ this many times as much as by default"""
    chains: int | None
    """independent chains"""
    warmup: int | None
    """tuning steps per chain"""
    draws: int | None
    """per chain (default: from 300 to 2,000, until the chains converge)"""
    acceptance: float | None
    """raise it to avoid divergences"""
