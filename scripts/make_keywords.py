"""Write src/cuefit/keywords.py from the declared options. Run it after you change one."""

import inspect
import json
import textwrap
import typing
from collections.abc import Callable, Iterator
from dataclasses import Field
from pathlib import Path
from typing import Any

import cuefit

PACKAGES = (cuefit, cuefit.analysis, cuefit.bayes, cuefit.experiments, cuefit.inference)
TARGET = Path(__file__).parents[1] / "src" / "cuefit" / "keywords.py"
HEAD = '''"""The keyword options as types, so that an editor can complete and check them.

scripts/make_keywords.py writes this file from the `Options` classes. Do not edit it.
"""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypedDict

Several = str | float | Iterable[Any] | None
"""One value, several, or text such as "a,b" or "0..1"."""
Pairs = str | Iterable[str] | Mapping[str, Any] | None
"""A mapping, or text such as "c=2"."""
'''


def accepted(option: Field) -> str:
    """The type that the option takes, which is more generous than the one that it holds."""
    choices = getattr(option.metadata["convert"], "choices", None)
    if choices and "|" in option.metadata["metavar"]:
        return f"Literal[{', '.join(map(json.dumps, choices))}] | None"
    union = typing.get_args(option.type) if " | " in str(option.type) else [option.type]
    kinds = [typing.get_origin(each) or each for each in union if each is not type(None)]
    generous = {tuple: "Several", dict: "Pairs", Any: "Any", str: "str | int | None"}
    return generous.get(kinds[0]) or " | ".join([*(kind.__name__ for kind in kinds), "None"])


def functions() -> Iterator[Callable[..., Any]]:
    for package in PACKAGES:
        members = (getattr(package, name) for name in package.__all__)
        yield from (each for each in members if inspect.isfunction(each) and hasattr(each, "takes"))


def source() -> str:
    """A class for each set of options, which extends the largest set that it contains."""
    sets = {
        typing.get_args(each.__annotations__["options"])[0].__name__: each.takes
        for each in functions()
    }
    text, written = HEAD, {"TypedDict": []}
    for name, options in sorted(sets.items(), key=lambda pair: (len(pair[1]), pair[0])):
        base = [each for each in written if set(written[each]) <= set(options)][-1]
        text += f"\n\nclass {name}({base}, total=False):\n"
        for option in (each for each in options if each not in written[base]):
            text += f"    {option.name}: {accepted(option)}\n"
            if help := option.metadata["help"]:
                text += textwrap.indent(textwrap.fill(f'"""{help}"""', 96), "    ") + "\n"
        written[name] = options
    return text


if __name__ == "__main__":
    TARGET.write_text(source(), encoding="utf-8")
