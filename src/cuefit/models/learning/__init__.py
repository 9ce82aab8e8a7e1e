"""Models that learn trial by trial."""

from cuefit.models.learning import alcove, covis, delta_rule, diva, exit, sustain

MODELS = (
    alcove.alcove,
    sustain.sustain,
    delta_rule.delta_rule,
    exit.exit_model,
    diva.diva,
    covis.covis,
)
