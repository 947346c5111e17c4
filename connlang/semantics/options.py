"""Signatures: which options a kind takes, of which types, with which defaults.

The checkers, the suggestions in their errors and the reference pages all read the same signatures.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from connlang.base.errors import Diagnostics, Mistake, Span, listing, suggest
from connlang.semantics.expressions import Parameters, rewrite
from connlang.syntax.parser import parse_value
from connlang.syntax.value_nodes import (
    Argument,
    Call,
    Expression,
    LinkName,
    List,
    Literal,
    Name,
    SetName,
    Settings,
)

REQUIRED = "required"


class WrongType(Exception):
    """Raised by a type's reader; `read_value` words the message."""


@dataclass(frozen=True)
class Type:
    description: str
    read: Callable[[Expression, Parameters], Any]
    keywords: tuple[str, ...] = ()

    def __or__(self, other: Type) -> Type:
        """Either type. Put keywords first: to a number, any bare name is an unknown parameter."""

        def read(expression: Expression, parameters: Parameters) -> Any:
            try:
                return self.read(expression, parameters)
            except WrongType:
                return other.read(expression, parameters)

        return Type(f"{self.description}, or {other.description}", read, self.keywords + other.keywords)


@dataclass(frozen=True)
class Option:
    """`default` is written as in a file; it is None for no value, or `REQUIRED`."""

    name: str
    type: Type
    default: str | None
    doc: str


@dataclass(frozen=True)
class Signature:
    """The first `positional` options need no names; with `repeated`, the first takes all unnamed values."""

    name: str
    doc: str
    options: tuple[Option, ...] = ()
    positional: int = 0
    repeated: bool = False


@dataclass(frozen=True)
class Arguments(Mapping[str, Any]):
    """A checked use of a signature: a value for every option, and where the given ones stand."""

    kind: str
    held: Mapping[str, Any]
    span: Span = field(compare=False)
    given: Mapping[str, Span] = field(compare=False)

    def __getitem__(self, name: str) -> Any:
        return self.held[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.held)

    def __len__(self) -> int:
        return len(self.held)

    def at(self, name: str) -> Span:
        return self.given.get(name, self.span)


def bind(signature: Signature, given: Sequence[Argument], parameters: Parameters, span: Span) -> Arguments:
    """Check arguments against a signature. Raises all of their mistakes at once."""
    diagnostics = Diagnostics()
    written = _by_name(signature, given, diagnostics)
    misnamed, held = diagnostics.failures, {}
    for option in signature.options:
        with diagnostics.gather():
            if option.name in written:
                held[option.name] = read_value(option.name, option.type, written[option.name], parameters)
            elif option.default != REQUIRED:
                held[option.name] = default_of(option, span)
            elif not misnamed:
                raise Mistake(f"`{signature.name}` needs `{option.name}`: {option.doc}", span)
    diagnostics.raise_errors()
    return Arguments(signature.name, held, span, {name: value.span for name, value in written.items()})


def default_of(option: Option, span: Span) -> Any:
    """The value of an option that is not given, and is not required."""
    if option.default is None:
        return None
    return option.type.read(_default(option.default, span), Parameters({}))


def _default(text: str, span: Span) -> Expression:
    if text.isidentifier():
        return Literal(span, text == "true") if text in ("true", "false") else Name(span, text)
    return Literal(span, int(text)) if text.isdecimal() else parse_value(text, "default")


def _by_name(
    signature: Signature, given: Sequence[Argument], diagnostics: Diagnostics
) -> dict[str, Expression]:
    names = [option.name for option in signature.options]
    unnamed = [argument.value for argument in given if argument.name is None]
    if signature.repeated and len(unnamed) > 1:
        unnamed = [List(unnamed[0].span, tuple(unnamed))]
    written = dict(zip(names[: signature.positional], unnamed, strict=False))
    for extra in unnamed[signature.positional :]:
        hint = "options are written `name=value`"
        if isinstance(extra, Literal) and isinstance(extra.value, int):
            hint += "; a number has a decimal point and no commas: 0.5, 40000"
        diagnostics.error(f"`{signature.name}` does not know what `{extra}` is for", extra.span, hint)
    for argument in given:
        if argument.name in written:
            diagnostics.error(f"`{argument.name}` is given twice", argument.span)
        elif argument.name in names:
            written[argument.name] = argument.value
        elif argument.name is not None:
            message = f"`{signature.name}` has no option `{argument.name}`"
            diagnostics.error(message, argument.span, suggest(argument.name, names))
    return written


def read_value(name: str, type_: Type, expression: Expression, parameters: Parameters) -> Any:
    held = parameters.resolve(expression)
    stray = held.name if isinstance(held, Name | Call) else None
    try:
        return type_.read(expression, parameters)
    except Mistake as mistake:
        is_unknown_parameter = isinstance(held, Name) and bool(mistake.diagnostics)
        near = suggest(stray or "", [*type_.keywords, *parameters.names]) or ""
        if not (is_unknown_parameter and type_.keywords and near.startswith("did")):
            raise
    except WrongType:
        near = suggest(stray, [*type_.keywords, *parameters.names]) or "" if stray else ""
    shown = str(held) if len(str(held)) < 60 else str(held)[:57] + "..."
    hint = near if near.startswith("did") and f"`{stray}`" not in near else None
    raise Mistake(f"`{name}` must be {type_.description}, not `{shown}`", expression.span, hint)


def _constant(expression: Expression, parameters: Parameters) -> bool | int | float | str:
    held = parameters.resolve(expression)
    if isinstance(held, List | Settings | SetName | LinkName) or (
        isinstance(held, Call) and held.name not in ("abs", "sqrt", "log")
    ):
        raise WrongType
    return parameters.literal(expression).value


def number(
    description: str = "a number", low: float = -1e30, high: float = 1e30, whole: bool = False
) -> Type:
    """From `low` to `high`, both included."""

    def read(expression: Expression, parameters: Parameters) -> float:
        value = _constant(expression, parameters)
        if whole and isinstance(value, float) and abs(value - round(value)) <= 8 * math.ulp(value):
            value = round(value)  # in binary, 100 * 0.07 is not quite 7
        if isinstance(value, bool | str) or not low <= value <= high or (whole and value != int(value)):
            raise WrongType
        return int(value) if whole else float(value)

    return Type(description, read)


def whole_number(low: int, high: int) -> Type:
    return number(f"a whole number from {low:,} to {high:,}", low, high, whole=True)


def _read_boolean(expression: Expression, parameters: Parameters) -> bool:
    value = _constant(expression, parameters)
    if not isinstance(value, bool):
        raise WrongType
    return value


def _read_text(expression: Expression, parameters: Parameters) -> str:
    held = parameters.resolve(expression)
    if isinstance(held, Name) and held is not expression:
        return held.name
    if isinstance(held, Literal) and isinstance(held.value, str):
        return held.value
    raise WrongType


def _read_name(expression: Expression, parameters: Parameters) -> Name:
    held = parameters.resolve(expression)
    if isinstance(held, Literal) and isinstance(held.value, str):
        return Name(held.span, held.value)
    for candidate in (held, expression):  # a layer may share its name with a parameter that holds its size
        if isinstance(candidate, Name):
            return candidate
    raise WrongType


def keyword(*keywords: str) -> Type:
    def read(expression: Expression, parameters: Parameters) -> str:
        name = _read_name(expression, parameters).name
        if name not in keywords:
            raise WrongType
        return name

    return Type(listing(keywords, "or"), read, keywords)


def name_of(what: str) -> Type:
    """A bare name that picks something declared. The value is a `Name`, which knows its place."""
    return Type(f"the name of {what}", _read_name)


def node(kind: type[Expression], description: str) -> Type:
    """A value of one shape, as its node."""

    def read(expression: Expression, parameters: Parameters) -> Expression:
        held = parameters.resolve(expression)
        if not isinstance(held, kind):
            raise WrongType
        return held

    return Type(description, read)


def list_of(item: Type, description: str) -> Type:
    """A tuple. One item may go without brackets."""

    def read(expression: Expression, parameters: Parameters) -> tuple[Any, ...]:
        held = parameters.resolve(expression)
        items = held.items if isinstance(held, List) else (expression,)
        return tuple(item.read(each, parameters) for each in items)

    return Type(description, read, item.keywords)


def settings(value: Type, description: str) -> Type:
    """`[NAME=value, ...]`, as a dict by `Name`."""

    def read(expression: Expression, parameters: Parameters) -> dict[Name, Any]:
        held = parameters.resolve(expression)
        if held == List(held.span, ()):
            return {}
        if not isinstance(held, Settings):
            raise WrongType
        found: dict[Name, Any] = {}
        for entry in held.entries:
            name = Name(entry.span, entry.name or "")
            if name in found:
                raise Mistake(f"`{name}` is given twice", entry.span)
            found[name] = read_value(name.name, value, entry.value, parameters)
        return found

    return Type(description, read)


def call_of(*signatures: Signature) -> Type:
    """A call of one of the signatures, as `Arguments`."""
    by_name = {signature.name: signature for signature in signatures}

    def read(expression: Expression, parameters: Parameters) -> Arguments:
        held = parameters.resolve(expression)
        if not isinstance(held, Call) or held.name not in by_name:
            raise WrongType
        return bind(by_name[held.name], held.arguments, parameters, held.span)

    return Type(listing([f"{name}(...)" for name in by_name], "or"), read, tuple(by_name))


def _read_any(expression: Expression, parameters: Parameters) -> Expression:
    return rewrite(expression, lambda part: parameters.resolve(part) if isinstance(part, Name) else None)


NUMBER = number()
POSITIVE = number("a number above 0", math.ulp(0))
NOT_NEGATIVE = number("a number, 0 or more", 0)
SHARE = number("a share from 0 to 1", 0, 1)
BOOLEAN = Type("`true` or `false`", _read_boolean, ("true", "false"))
TEXT = Type("text in quotes", _read_text)
CONDITION = Type("a condition", lambda expression, parameters: parameters.fill(expression))
ANY = Type("any value", _read_any)
