"""`help()` is enough to use the library, and its examples are true."""

import doctest
import inspect
import runpy
import typing
from importlib import import_module
from pathlib import Path

import pytest

import cuefit

ROOT = Path(__file__).parents[1]
PACKAGES = ["analysis", "bayes", "experiments", "inference", "papers", "report"]
PUBLIC = {
    f"{package.__name__}.{name}": getattr(package, name)
    for package in [cuefit, *(getattr(cuefit, each) for each in PACKAGES)]
    for name in package.__all__
}
FUNCTIONS = {name: each for name, each in PUBLIC.items() if inspect.isfunction(each)}
WITH_EXAMPLES = [
    ".".join(file.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")
    for file in sorted((ROOT / "src").rglob("*.py"))
    if ">>> " in file.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_parameter_is_described(name):
    lines = inspect.getdoc(FUNCTIONS[name]).splitlines()
    described = {each.strip(" *") for line in lines for each in line.split(" :")[0].split(",")}
    assert set(inspect.signature(FUNCTIONS[name]).parameters) <= described


def test_each_class_lists_its_parameters_or_attributes():
    classes = {name: each for name, each in PUBLIC.items() if inspect.isclass(each)}
    bare = [name for name, each in classes.items() if "----" not in inspect.getdoc(each)]
    assert bare == ["cuefit.InputError"]


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_examples_run(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.testmod(import_module(module), optionflags=flags).failed == 0


def test_the_types_of_the_options_are_up_to_date():
    script = runpy.run_path(str(ROOT / "scripts" / "make_keywords.py"))
    assert script["TARGET"].read_text(encoding="utf-8") == script["source"]()
    for function in script["functions"]():
        (typed,) = typing.get_args(function.__annotations__["options"])
        assert typed.__optional_keys__ == {each.name for each in function.takes}
