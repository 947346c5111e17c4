"""Answers a misspelt name or keyword, or an argument of the wrong type, with a `Mistake` and a hint.

Each such mistake is also the error that Python would raise, so `hasattr` and `except TypeError` work.
"""

from __future__ import annotations

import inspect
import reprlib
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from connlang.base.errors import Mistake, suggest

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Class = TypeVar("_Class", bound=type)


class WrongCall(Mistake, TypeError):
    """Arguments that a function does not take."""


class UnknownAttribute(Mistake, AttributeError):
    """A name that an object lacks."""


class UnknownName(Mistake, KeyError):
    """A name that a mapping lacks."""


class UnknownPlace(Mistake, IndexError):
    """A place that a sequence lacks."""


def _is(*kinds: Any) -> Callable[[object], bool]:
    return lambda value: isinstance(value, kinds)


def _is_named(value: object) -> bool:
    return isinstance(value, Mapping) and all(isinstance(name, str) for name in value)


_TEXT, _SWITCH = _is(str), _is(bool, np.bool_)

# A parameter's name means the same throughout: the test of its value, and an example of a sound one.
_WANTED: Mapping[str, tuple[Callable[[object], bool], str]] = {
    "encoding": (_TEXT, '"cp1252"'),
    "extend": (_SWITCH, "True"),
    "layer": (_TEXT, '"hidden"'),
    "move": (_is(Iterable), '{"verb": "first"}'),
    "name": (_TEXT, '"a name in quotes"'),
    "overwrite": (_SWITCH, "True"),
    "producing": (_SWITCH, "True"),
    "progress": (callable, "print"),
    "record": (_is(str, list, tuple), '"error(hidden), mass(@food)"'),
    "resume": (_SWITCH, "True"),
    "set": (_is_named, '{"NAME": 0.5}'),
    "swap": (_is(Iterable), '[("subject", "object")]'),
    "sweep": (_is_named, '{"hidden_size": [5, 10]}'),
    "swept": (_is_named, '{"hidden_size": 10}'),
    "unique": (_SWITCH, "True"),
    "weights": (_is_named, '{"input->hidden": 0.1}'),
    "where": (_TEXT, "\"AGENT != 'dog'\""),
}

# Where to find what is often sought on the wrong object.
_ELSEWHERE = {
    "train": 'a model has it: `connlang.load("dualpath").train()`',
    "plot": "a run has it: `run = model.train()`",
    "report": "a run has it: `run = model.train()`",
    "say": "a network has it: `run.network()` gives a trained one",
    "trace": "a network has it: `run.network()` gives a trained one",
    "weights": "a network has it: `run.network()` gives a trained one",
    "next_words": "a language has it: `grammar.language()`",
}


def wrong_type(name: str, value: object, example: str) -> WrongCall:
    return WrongCall(f"`{name}` cannot be {shown(value)}", hint=f"write it like this: {name}={example}")


def shown(value: object) -> str:
    is_plain = isinstance(value, str | bytes | int | float | list | tuple | dict | None)
    return reprlib.repr(value) if is_plain else f"this {type(value).__name__}"


def unknown_attribute(owner: str, name: str, known: Iterable[str]) -> AttributeError:
    if name.startswith("_"):
        return AttributeError(f"{owner} has no attribute {name!r}")
    hint = _ELSEWHERE.get(name) or suggest(name, (each for each in known if not each.startswith("_")))
    return UnknownAttribute(f"{owner} has no `{name}`", hint=hint)


class Hinting:
    """Answers a misspelt attribute with the nearest one."""

    if not TYPE_CHECKING:  # or a type checker would take any name for an attribute

        def __getattr__(self, name):
            if hasattr(type(self), name):  # a property that failed: let its own error through
                return object.__getattribute__(self, name)
            raise unknown_attribute(f"this {type(self).__name__}", name, dir(self))


def checked(function: _Function, usage: str | None = None) -> _Function:
    """`usage` is the hint for arguments that do not fit; by default it is the signature."""
    signature = inspect.signature(function)

    @wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        try:
            given = signature.bind(*arguments, **named).arguments
        except TypeError as error:
            raise _misfit(function, named, str(error), usage) from None
        for name, value in given.items():
            is_default = value is signature.parameters[name].default
            if name in _WANTED and not is_default and not _WANTED[name][0](value):
                raise wrong_type(name, value, _WANTED[name][1])
        return function(*arguments, **named)

    return cast(_Function, call)


def checked_methods(kind: _Class) -> _Class:
    """The class's docstring begins by saying what makes one."""
    for name, member in list(vars(kind).items()):
        if inspect.isfunction(member) and not name.startswith("_"):
            setattr(kind, name, checked(member))
        elif name == "__init__" and (kind.__doc__ or "").startswith("Made by"):
            maker = str(kind.__doc__).split("`")[1]
            setattr(kind, name, checked(member, f"use `{maker}`"))
    return kind


def _misfit(function: Callable[..., Any], named: Iterable[str], error: str, usage: str | None) -> WrongCall:
    title = function.__qualname__.removesuffix(".__init__")
    taken = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    names = [each.name for each in taken]
    bare = inspect.Signature([each.replace(annotation=each.empty) for each in taken])
    usage = usage or f"it is called as {function.__name__}{bare}"
    if not any(each.kind is each.VAR_KEYWORD for each in taken):
        for name in named:
            if name not in names:
                near = suggest(name, names) or ""
                hint = f"{near} {usage}" if near.startswith("did") else usage
                return WrongCall(f"`{title}` takes no `{name}`", hint=hint)
    return WrongCall(f"`{title}`: {error}", hint=usage)
