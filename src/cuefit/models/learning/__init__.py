"""Models that learn trial by trial."""

from cuefit.models.learning import alcove, delta_rule, sustain

MODELS = (alcove.alcove, sustain.sustain, delta_rule.delta_rule)
