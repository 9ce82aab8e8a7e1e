"""What labs call their columns and phases, in several languages.

A name only ever nominates a column. Its values decide, and an unknown name leads to a question.
"""

import re
import unicodedata

_TRIAL = "trials?|trl|durchgang|essai|ensayo|ensaio|prova|tentativa|poging|proba|forsok"
_SESSION = "session|sess|ses|day|week|visit|sitzung|tag|seance|jour|sesion|dia|sessie|dag|giorno"
_BLOCK = "(mini ?)?blocks?|blk|bloc|bloque|bloco|blocco|blok|run|round|runde|epoch|cycle"
_REPEAT = "sub ?block|rep|repetition"
_NUMBER = "n|nr|no|num|number|nummer|numero|index|idx|count|counter|id|order|i|this|this ?n"
_SCOPE = f"{_NUMBER}|total|overall|global|abs|cum|in|within|of|exp|phase|{_SESSION}|{_BLOCK}"


def _with(word: str, others: str) -> re.Pattern[str]:
    return re.compile(f"(({others}) ?)*({word})( ?({others}))*")


COUNTER = re.compile(f"{_with(_TRIAL, _SCOPE).pattern}|.* this (trial )?n|presentation order")
"""Counts trials. PsychoPy's `loop.thisN` does, but its `thisIndex` is a row of the conditions."""
PEOPLE = re.compile(r"(participant|subject|subj|sub|ppt?|vp)[_. ]?(id|nr|no|num)?", re.IGNORECASE)
SESSION = _with(_SESSION, _NUMBER)
BLOCK = _with(_BLOCK, f"{_NUMBER}|loop|list|sample")
REPEAT = re.compile(f"{_with(_REPEAT, _NUMBER).pattern}|.* this rep n")
STAGE = re.compile(r".*\b([pf]h?ase|teil|stage|part\b|test|train|learn).*")
PHASE = re.compile(rf"{STAGE.pattern}|.*\b(task|cond|practice|block).*")
"""Whatever could begin a new count of trials."""
FLAG = _with(
    "test|transfer|probe|train(ing|ed)?|learn(ing)?|feedback|fb|ruckmeldung|rueckmeldung",
    "is|has|with|no|without|on|present|shown?|given|trial|item",
)
"""Says of each trial whether it is a test, or whether it had feedback."""
ITEM = re.compile(r"(stim|item|image|img|pic|exemplar).*|.* this index")
CLOCK = re.compile(r".*\b(date|datum|time|timestamp)\b.*")
STAMP = re.compile(r"time elapsed|(.* )?(time ?stamp|date ?time|zeitstempel)|(creat|record)ed at")
"""A clock that runs through the session, and not from the start of a trial."""
OUTCOME = re.compile(
    r"(.*(resp|response|key|keyboard|stim|stimulus|is|trial) )?"
    r"(rt|(reaction|response) ?time|latency|correct|corr|acc|accuracy|error|outlier)( m?s)?"
)
"""Says how a trial went, and so names no task."""

TRAINING = re.compile(r"(?<![a-z])(train|learn|lern|study)", re.IGNORECASE)
TESTING = re.compile(r"(?<![a-z])((pre|post|re)?test|transfer|generali[sz]|probe)", re.IGNORECASE)


def words(name: str) -> str:
    """A name as lower-case words without accents: `TrialNr.` is `trial nr`."""
    letters = unicodedata.normalize("NFKD", name)
    plain = "".join(each for each in letters if not unicodedata.combining(each))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain)
    return " ".join(re.findall(r"[^\W\d_]+", spaced)).lower()


def is_a(kind: re.Pattern[str], name: str) -> bool:
    """Whether a name is of this kind. None is long, and a long one would be slow to match."""
    return len(name) <= 60 and bool(kind.fullmatch(words(name)))


def counts_parts(name: str) -> bool:
    """Whether this is a name for sessions, blocks or repetitions."""
    return any(is_a(kind, name) for kind in (SESSION, BLOCK, REPEAT))
