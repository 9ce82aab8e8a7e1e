"""The references that several families of models cite. The others stand beside their model."""

HELVERSEN_2009 = (
    "von Helversen, B., & Rieskamp, J. (2009). Models of quantitative estimations: Rule-based and"
    " exemplar-based processes compared. Journal of Experimental Psychology: Learning, Memory, "
    "and Cognition, 35, 867-889."
)
NOSOFSKY_STANTON = (
    "Nosofsky, R. M., & Stanton, R. D. (2005). Speeded classification in a probabilistic category"
    " structure: Contrasting exemplar-retrieval, decision-boundary, and prototype models. Journal"
    " of Experimental Psychology: Human Perception and Performance, 31, 608-629."
)
