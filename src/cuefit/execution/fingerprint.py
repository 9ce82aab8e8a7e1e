"""A digest of data and code that is the same in every process, and changes when they do.

It keeps a resumed run, or a notebook, from reusing the work of a model that has since been edited.
A pickle would not serve: it names an importable function without holding its code, and its bytes
depend on which objects happen to be shared.
"""

import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any
from uuid import uuid4

import jax
import numpy as np

_PACKAGE = Path(__file__).resolve().parents[1]


@cache
def own_code() -> str:
    """A digest of this package's source, which changes more often than its version."""
    files = sorted(_PACKAGE.rglob("*.py"), key=Path.as_posix)
    return sha256("".join(file.read_text(encoding="utf-8") for file in files).encode()).hexdigest()


@cache
def _installed(name: str | None) -> str | None:
    """What stands for the code of a library's module. None for one of the user's own."""
    if name and name.partition(".")[0] in sys.builtin_module_names:
        return sys.version
    file = getattr(sys.modules.get(name or ""), "__file__", None)
    if not file or name == "__main__":
        return None
    path = Path(file).resolve()
    if path.is_relative_to(_PACKAGE):
        return f"{own_code()} {jax.__version__} {np.__version__}"
    homes = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    installed = any(path.is_relative_to(Path(home).resolve()) for home in homes)
    return f"{path.stat().st_mtime}" if installed else None


def own_modules() -> list[ModuleType]:
    """The imported modules that are the user's own files, and not of an installed package."""
    from importlib.metadata import packages_distributions

    packages = packages_distributions()  # also those outside site-packages, as on many clusters
    return [
        module
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] not in packages and type(module) is ModuleType
        if module.__name__ == name != "__main__" and not _installed(name)
        if str(vars(module).get("__file__")).endswith(".py")
    ]


class Fingerprints:
    """Call it on any object. What it has seen once, it does not read again."""

    def __init__(self) -> None:
        self._seen: dict[int, tuple[Any, str]] = {}

    def __call__(self, value: Any) -> str:
        value = value.item() if isinstance(value, np.generic) else value  # as JSON returns it
        if value is None or isinstance(value, str | bytes | int | float | complex):
            return repr(value)
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "itself"  # holding it keeps its id from being reused
            digest = sha256(type(value).__qualname__.encode())
            for part in self._parts(value):
                digest.update(part if isinstance(part, memoryview) else f"{self(part)},".encode())
            self._seen[id(value)] = value, digest.hexdigest()
        return self._seen[id(value)][1]

    def _parts(self, value: Any) -> Iterator[Any]:
        if isinstance(value, np.ndarray | jax.Array):
            array = np.asarray(value)
            yield from (str(array.dtype), array.shape)
            yield array.tolist() if array.dtype.hasobject else memoryview(array.tobytes())
        elif isinstance(value, list | tuple):
            yield from value
        elif isinstance(value, set | frozenset):
            yield from sorted(map(self, value))
        elif isinstance(value, Mapping):
            yield from value.items()
        elif isinstance(value, CodeType):
            yield from (value.co_code, value.co_consts, value.co_names, value.co_varnames)
        elif isinstance(value, FunctionType):
            yield from _function(value)
        elif isinstance(value, ModuleType):
            yield from (value.__name__, _installed(value.__name__) or _members(value))
        elif isinstance(value, type):
            yield from (value.__qualname__, value.__bases__)
            yield _installed(value.__module__) or _members(value)
        elif hasattr(value, "__wrapped__"):  # such as a function under jax.jit, or a static method
            yield value.__wrapped__
        elif isinstance(value, property):
            yield value.fget
        elif is_dataclass(value) and _installed(type(value).__module__):
            yield from (getattr(value, each.name) for each in fields(value) if each.init)
        else:
            yield from _state(value)


def _function(function: FunctionType) -> Iterator[Any]:
    """A library's function by name; the user's by its code and all that the code refers to."""
    yield from (function.__qualname__, function.__code__, function.__defaults__)
    yield function.__kwdefaults__
    home = function.__globals__.get("__name__")
    library = _installed(home)
    yield library
    if library is None:
        for name in _names(function.__code__):
            if name in function.__globals__:
                yield function.__globals__[name]
            elif name in sys.modules and not _installed(name):  # imported inside the function
                yield sys.modules[name]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # a variable that was never set
            yield cell.cell_contents


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        yield from _names(inner) if isinstance(inner, CodeType) else ()


def _members(holder: Any) -> dict[str, Any]:
    """Methods such as `__call__` count; the rest of Python's own entries do not."""
    return {
        name: member
        for name, member in vars(holder).items()
        if (isinstance(member, FunctionType) and not name.startswith("__annotate"))
        or not name.startswith(("__", "_abc_"))
    }


def _state(value: Any) -> Iterator[Any]:
    try:
        state = value.__reduce_ex__(4)
    except Exception:  # What cannot be read may have changed, so it matches nothing.
        state = uuid4().hex
    parts = [state] if isinstance(state, str) else state
    yield from (list(part) if isinstance(part, Iterator) else part for part in parts)
