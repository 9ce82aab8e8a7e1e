"""Formulas that tie one parameter to others. They are parsed as arithmetic, never run as code."""

import ast
import operator
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cuefit.errors import InputError, unknown
from cuefit.models.parameters import Array

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
}
_FUNCTIONS = ("exp", "log", "sqrt", "abs")


@dataclass(frozen=True)
class Tie:
    formula: str
    """With `_0`, `_1`, ... in place of the `names`, which need not be identifiers."""
    names: tuple[str, ...]

    @classmethod
    def parse(cls, formula: str, known: Iterable[str]) -> "Tie":
        known = sorted(known, key=len, reverse=True)
        name = re.compile(rf"(?<![\w.])(?:{'|'.join(map(re.escape, known))})(?!\w)")
        names = tuple(dict.fromkeys(name.findall(formula)))
        for word in re.findall(r"(?<![\w.])[^\W\d]\w*", name.sub(" ", formula)):
            if word not in _FUNCTIONS:
                raise unknown("parameter", word, known, f"the tie {formula!r}")
        tie = cls(name.sub(lambda found: f"_{names.index(found[0])}", formula).strip(), names)
        try:
            with np.errstate(all="ignore"):
                tie.value(np, lambda _: np.float64(1))
        except (SyntaxError, ValueError, KeyError, RecursionError, MemoryError, OverflowError):
            raise InputError(
                f"The tie {formula!r} is not arithmetic. Use parameters, numbers, "
                f"+ - * / ** and {', '.join(_FUNCTIONS)}."
            ) from None
        return tie

    def value(self, xp: Any, look_up: Callable[[str], Array]) -> Array:
        def walk(node: ast.expr) -> Array:
            match node:
                case ast.Constant(value=int() | float() as number):
                    return xp.asarray(float(number))
                case ast.Name(id=name):
                    return look_up(self.names[int(name[1:])])
                case ast.UnaryOp(op=sign, operand=operand):
                    return _OPERATORS[type(sign)](walk(operand))
                case ast.BinOp(left=left, op=sign, right=right):
                    return _OPERATORS[type(sign)](walk(left), walk(right))
                case ast.Call(func=ast.Name(id=name), args=[one], keywords=[]) if (
                    name in _FUNCTIONS
                ):
                    return getattr(xp, name)(walk(one))
            raise ValueError

        return walk(ast.parse(self.formula, mode="eval").body)
