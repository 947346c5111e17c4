"""Answers a misspelt name or keyword, or an argument of the wrong type, with a `Mistake` and a hint.

Each such mistake is also the error that Python would raise, so `hasattr` and `except TypeError` work.
"""

from __future__ import annotations

import inspect
import reprlib
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from types import UnionType
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from connlang.base.errors import Mistake, did_you_mean, nearest, suggest

_Function = TypeVar("_Function", bound=Callable[..., Any])


class WrongCall(Mistake, TypeError):
    """Arguments that a function does not take."""


class UnknownAttribute(Mistake, AttributeError):
    """A name that an object lacks."""


class UnknownName(Mistake, KeyError):
    """A name that a mapping lacks."""


class UnknownPlace(Mistake, IndexError):
    """A place that a sequence lacks."""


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


def check_type(name: str, value: object, wanted: type | UnionType, example: str) -> None:
    """Refuses a value of another type. `example` is a sound one, as the user would write it."""
    if not isinstance(value, wanted):
        raise wrong_type(name, value, example)


def check_switch(name: str, value: object) -> None:
    check_type(name, value, bool | np.bool_, "True")


def check_progress(progress: object) -> None:
    if progress is not None and not callable(progress):
        raise wrong_type("progress", progress, "print")


def check_by_name(name: str, value: object, example: str) -> None:
    if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
        raise wrong_type(name, value, example)


def shown(value: object) -> str:
    is_plain = isinstance(value, str | bytes | int | float | list | tuple | dict | None)
    return reprlib.repr(value) if is_plain else f"this {type(value).__name__}"


def unknown_attribute(owner: str, name: str, known: Iterable[str]) -> AttributeError:
    if name.startswith("_"):
        return AttributeError(f"{owner} has no attribute {name!r}")
    hint = _ELSEWHERE.get(name) or suggest(name, (each for each in known if not each.startswith("_")))
    return UnknownAttribute(f"{owner} has no `{name}`", hint=hint)


class Hinting:
    """A base for public classes, which answers a misspelt attribute or a wrong call with a hint.

    If users should get an instance from the function `made_by`, a wrong call of the class points them there.
    """

    def __init_subclass__(cls, made_by: str | None = None) -> None:
        for name, member in list(vars(cls).items()):
            if name == "__init__" and made_by:
                setattr(cls, name, checked(member, f"use `{made_by}`"))
            elif inspect.isfunction(member) and not name.startswith("_"):
                setattr(cls, name, checked(member))

    if not TYPE_CHECKING:  # or a type checker would take any name for an attribute

        def __getattr__(self, name):
            if hasattr(type(self), name):  # a property that failed: let its own error through
                return object.__getattribute__(self, name)
            raise unknown_attribute(f"this {type(self).__name__}", name, dir(self))


def checked(function: _Function, usage: str | None = None) -> _Function:
    """Gives a hint when the arguments are too few, too many or misnamed: `usage`, or else the signature."""
    signature = inspect.signature(function)

    @wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        try:
            signature.bind(*arguments, **named)
        except TypeError as error:
            raise _misfit(function, named, str(error), usage) from None
        return function(*arguments, **named)

    return cast(_Function, call)


def _misfit(function: Callable[..., Any], named: Iterable[str], error: str, usage: str | None) -> WrongCall:
    title = function.__qualname__.removesuffix(".__init__")
    taken = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    names = [each.name for each in taken]
    bare = inspect.Signature([each.replace(annotation=each.empty) for each in taken])
    usage = usage or f"it is called as {function.__name__}{bare}"
    if not any(each.kind is each.VAR_KEYWORD for each in taken):
        for name in named:
            if name not in names:
                near = nearest(name, names)
                hint = f"{did_you_mean(near)} {usage}" if near else usage
                return WrongCall(f"`{title}` takes no `{name}`", hint=hint)
    return WrongCall(f"`{title}`: {error}", hint=usage)
