"""The works that a report cites. Each model brings its own."""

import re
from collections.abc import Iterable

from cuefit.models.model import short_citation
from cuefit.models.papers import NOSOFSKY_STANTON

METHODS = (
    "Akaike, H. (1974). A new look at the statistical model identification. IEEE Transactions on "
    "Automatic Control, 19, 716-723.",
    "Busemeyer, J. R., & Wang, Y.-M. (2000). Model comparisons and model selection based on "
    "generalization criterion methodology. Journal of Mathematical Psychology, 44, 171-189.",
    "Raftery, A. E. (1995). Bayesian model selection in social research. Sociological "
    "Methodology, 25, 111-163.",
    "Rigoux, L., Stephan, K. E., Friston, K. J., & Daunizeau, J. (2014). Bayesian model selection "
    "for group studies - Revisited. NeuroImage, 84, 971-985.",
    "Stephan, K. E., Penny, W. D., Daunizeau, J., Moran, R. J., & Friston, K. J. (2009). Bayesian "
    "model selection for group studies. NeuroImage, 46, 1004-1017.",
    "Schwarz, G. (1978). Estimating the dimension of a model. Annals of Statistics, 6, 461-464.",
    "Wagenmakers, E.-J., & Farrell, S. (2004). AIC model selection using Akaike weights. "
    "Psychonomic Bulletin & Review, 11, 192-196.",
    NOSOFSKY_STANTON,
)


def in_brackets(source: str) -> str:
    """`Reed (1972)` as it is written between brackets."""
    return source.replace(" (", ", ").removesuffix(")")


def cited(texts: Iterable[str], references: Iterable[str]) -> list[str]:
    """These references, and those of the methods that the texts cite in either form."""
    text, works = "\n".join(texts), set(references)
    for work in METHODS:
        short = re.sub(r",.* (?=\()", " et al. ", short_citation(work))  # of three or more authors
        if short in text or in_brackets(short) in text:
            works.add(work)
    return sorted(works, key=str.casefold)
