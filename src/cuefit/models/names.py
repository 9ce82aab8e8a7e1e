"""A model's name with its features and variants, such as `gcm[size,angle]+recency`."""

import re
from typing import NamedTuple

from cuefit.errors import InputError

MIXED = "~"
"""Joins the components of a mixture. Shells leave it alone within a word."""
_BETWEEN_COMPONENTS = re.compile(rf"{MIXED}(?![^\[]*\])")
_FORM = re.compile(r"([^\[+]*)(?:\[(.*)\])?((?:\+[^+]*)*)")


class Name(NamedTuple):
    family: str
    features: tuple[str, ...] = ()
    variants: tuple[str, ...] = ()

    @classmethod
    def parse(cls, text: str) -> "Name":
        parts = _FORM.fullmatch(text.strip())
        if not parts or _BETWEEN_COMPONENTS.search(text):  # a mixture is a family of its own
            return cls(text)
        family, listed, suffix = parts.groups()
        features = tuple(each.strip() for each in listed.split(",")) if listed else ()
        if len({each.casefold() for each in features}) < len(features):
            raise InputError(f"Model {text!r} names a feature twice.")
        return cls(family, features, tuple(suffix.casefold().split("+")[1:]))

    @property
    def components(self) -> tuple["Name", ...]:
        """Those of a mixture, or else only this name."""
        texts = _BETWEEN_COMPONENTS.split(self.family)
        return tuple(Name.parse(each.strip()) for each in texts) if len(texts) > 1 else (self,)

    @property
    def known_as(self) -> tuple[str, ...]:
        """The names by which settings may refer to the model, the most general first."""
        return self.family, str(self._replace(features=())), str(self)

    def __str__(self) -> str:
        features = f"[{','.join(self.features)}]" if self.features else ""
        return "+".join([self.family + features, *self.variants])
