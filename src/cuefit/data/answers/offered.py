"""Notice categories that only some people, or some problems, had to choose from."""

import numpy as np

from cuefit.data import values
from cuefit.data.answers.outcomes import as_option
from cuefit.data.study import Study, asking

_ENOUGH = 40
"""Among fewer lessons and answers than this, a category may be missing by chance."""


def question(study: Study) -> dict[str, str]:
    """For `Study.questions`. A model guesses a category that it has not been taught.

    It would so keep giving answers that the participant could not give, and lose to guessing.
    """
    if len(study.labels) < 3 or study.reading.labels or study.exemplars:
        return {}
    memory, first = values.combinations([study.person, study.memory_level])
    sorts = study.fitted | study.tested
    if study.asked is not None:
        sorts = sorts & asking(study.asked, "classification")

    def tally(rows: values.Mask, label: values.Floats) -> values.Floats:
        rows, counts = rows & ~np.isnan(label), np.zeros((len(first), len(study.labels)))
        np.add.at(counts, (memory[rows], label[rows].astype(int)), study.count[rows])
        return counts

    taught, chosen = tally(study.trains, study.feedback), tally(sorts, study.response)
    absent = taught + chosen == 0
    telling = (taught.sum(1) > 0) & ((taught + chosen).sum(1) >= _ENOUGH)
    for each in np.flatnonzero(telling & absent.any(1) & np.isin(range(len(first)), memory[sorts])):
        names = values.listed(np.array(study.labels)[absent[each]].tolist())
        table = "" if study.prototypes is None else ", and leave it out of --prototype-table"
        return {
            "labels": f"{study.place(first[each])}: the trials that start here never teach or "
            f"choose {names}, yet a model with memory would keep guessing that. If people or "
            "problems differ only in the categories' names, give those the same names in the file. "
            "If a category was not on offer, fit each set of categories in a run of its own"
            f"{table}. If all were always on offer, give {as_option(study.labels)}."
        }
    return {}
