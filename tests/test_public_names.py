"""Every public parameter has a type, and an entry in a docstring."""

import inspect
import re
from typing import Any

import pytest

import roughcut as rc
from roughcut import estimators, measures
from roughcut.table.options import TableKeywords


def public_callables():
    for module in (rc, measures, estimators):
        for name in module.__all__:
            thing = getattr(module, name)
            if inspect.isfunction(thing):
                yield pytest.param(thing, thing.__doc__, id=name)
            elif inspect.isclass(thing):
                for member, function in inspect.getmembers(thing, inspect.isfunction):
                    if function.__module__.startswith("roughcut") and not member.startswith("_"):
                        yield pytest.param(function, function.__doc__, id=f"{name}.{member}")
                if inspect.isfunction(thing.__init__) and thing is not rc.Result:
                    yield pytest.param(thing.__init__, thing.__doc__, id=name)


@pytest.mark.parametrize(("function", "docstring"), list(public_callables()))
def test_parameters_are_typed_and_described(function, docstring):
    for name, parameter in inspect.signature(function).parameters.items():
        if name != "self":
            assert re.search(rf"\b{name}:|`{name}`", docstring or ""), name
            assert parameter.annotation is not Any or parameter.kind is parameter.VAR_KEYWORD, name


def test_every_option_for_a_table_is_described():
    assert all(f" {name}: " in TableKeywords.__doc__ for name in TableKeywords.__annotations__)
