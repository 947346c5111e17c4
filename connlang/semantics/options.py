"""Signatures: which options a kind takes, of which types, with which defaults.

A subclass of `Options` declares a signature and, at once, the record in which its values reach the code:

    class LexiconOptions(Options, name="lexicon", doc="Words from a spreadsheet.", positional=1):
        file: str = option(TEXT, doc="the file")
        sheet: str | None = option(TEXT, default=None, doc="the sheet of a workbook")

    options = bind_options(LexiconOptions, statement.options, parameters, statement.span)

mypy checks each annotation against the option's `Type`. The checkers, the suggestions in their errors and the
reference pages all read the same `LexiconOptions.signature`.
"""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar, dataclass_transform, overload

from connlang.base.errors import Diagnostics, Mistake, Source, Span, did_you_mean, listing, nearest, suggest
from connlang.semantics.expressions import FUNCTIONS, Parameters, rewrite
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

if (
    TYPE_CHECKING
):  # a default, which lets a bare `Type` mean `Type[Any]`, is in `typing` only from Python 3.13
    import typing_extensions

    _Value = typing_extensions.TypeVar("_Value", covariant=True, default=Any)
else:
    _Value = TypeVar("_Value", covariant=True)
_T = TypeVar("_T")
_Node = TypeVar("_Node", bound=Expression)
_Record = TypeVar("_Record", bound="Options")
_Word = TypeVar("_Word", bound=str)

REQUIRED = "required"
_NOWHERE = Span(Source("default", ""), 1)


class WrongType(Exception):
    """A value that a type's reader refuses; `read_value` words the message."""


@dataclass(frozen=True)
class Type(Generic[_Value]):
    """The values that an option accepts.

    `read` turns an expression into the Python value. `keywords` are the bare names that it knows, and
    `calls` those of them that take brackets.
    `refers_to` are the kinds of thing that any other name in the value may stand for, such as `layer`.
    """

    description: str
    read: Callable[[Expression, Parameters], _Value]
    keywords: tuple[str, ...] = ()
    refers_to: tuple[str, ...] = ()
    calls: tuple[str, ...] = ()

    def __or__(self, other: Type[_T]) -> Type[_Value | _T]:
        """Either type. Put keywords first: to a number, any bare name is an unknown parameter."""

        def read(expression: Expression, parameters: Parameters) -> _Value | _T:
            try:
                return self.read(expression, parameters)
            except WrongType:
                return other.read(expression, parameters)

        description = f"{self.description}, or {other.description}"
        keywords, refers_to = self.keywords + other.keywords, self.refers_to + other.refers_to
        return Type(description, read, keywords, refers_to, self.calls + other.calls)


@dataclass(frozen=True)
class Option:
    """One option of a signature. `default` is as in a file, None for no value, or `REQUIRED`."""

    name: str
    type: Type
    default: str | None
    doc: str


@dataclass(frozen=True)
class Signature:
    """The options of one kind of statement or call.

    The first `positional` options need no names; with `repeated`, the first takes all unnamed values.
    A single list then stands for its items, unless `keeps_lists`.
    """

    name: str
    doc: str
    options: tuple[Option, ...] = ()
    positional: int = 0
    repeated: bool = False
    keeps_lists: bool = False


@overload
def option(type_: Type[_T], *, default: None, doc: str, last: bool = False) -> _T | None: ...
@overload
def option(type_: Type[_T], *, default: str = REQUIRED, doc: str, last: bool = False) -> _T: ...
def option(type_: Type, *, default: str | None = REQUIRED, doc: str, last: bool = False) -> Any:
    """Declares a field of an `Options` class. `default` is written as in a file, or is None for no value.

    With `last`, the option comes after those that subclasses add.
    """
    declared = Option("", type_, default, doc)
    metadata = {"option": declared, "last": last}
    if default == REQUIRED:
        return field(metadata=metadata)
    return field(default_factory=lambda: default_of(declared, _NOWHERE), metadata=metadata)


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(option,))
class _MakesDataclasses:
    """A base whose subclasses are frozen dataclasses, with no need of the decorator."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)


class Options(_MakesDataclasses):
    """A checked use of a signature, as a typed and frozen record. A subclass has a field for each option.

    `span` is where the statement or call stands, and `given` where each option that it states does. A record
    that is made in Python has neither. An option called `from`, `span` or the like is the field `from_` or
    `span_`. Inherited options come first, unless they are marked `last`. A class with no `name` is only a
    base for the options that several kinds share.
    """

    signature: ClassVar[Signature]
    _by_field: ClassVar[Mapping[str, Option]]
    span: Span | None = field(default=None, compare=False, repr=False)
    given: Mapping[str, Span] = field(default_factory=dict, compare=False, repr=False)

    def __init_subclass__(
        cls,
        *,
        name: str = "",
        doc: str = "",
        positional: int = 0,
        repeated: bool = False,
        keeps_lists: bool = False,
    ) -> None:
        for attribute in cls.__annotations__:
            if attribute in Options.__annotations__ or attribute in vars(Options):
                raise TypeError(f"every record has `{attribute}`: call the field `{attribute}_`")
        super().__init_subclass__()
        for each in fields(cls):
            if each.name in cls.__annotations__ and "option" not in each.metadata:
                raise TypeError(f"`{cls.__name__}.{each.name}` must be declared with `option(...)`")
        cls._by_field = _options_by_field(cls)
        cls.signature = Signature(name, doc, tuple(cls._by_field.values()), positional, repeated, keeps_lists)

    @property
    def kind(self) -> str:
        """The name by which a file calls it."""
        return self.signature.name

    @property
    def place(self) -> Span:
        """`span`, for code that needs one. A record that is made in Python gets an empty one."""
        return self.span or _NOWHERE

    def span_of(self, name: str) -> Span | None:
        """Where an option stands or, if it is not given, where the statement does."""
        if not any(each.name == name for each in self.signature.options):
            raise KeyError(f"`{self.signature.name}` has no option `{name}`")
        return self.given.get(name, self.span)

    def first_given(self, *names: str) -> str | None:
        """Returns the first of these options that the statement or call states, if any."""
        return next((name for name in names if name in self.given), None)


def _options_by_field(record: type[Options]) -> dict[str, Option]:
    declared = {each.name: each.metadata for each in fields(record) if "option" in each.metadata}
    upwards = [name for base in record.__mro__ for name in inspect.get_annotations(base) if name in declared]
    names = [name for name in declared if not declared[name]["last"]]
    names += [name for name in upwards if declared[name]["last"]]
    return {name: replace(declared[name]["option"], name=name.removesuffix("_")) for name in names}


def by_kind(*records: type[_Record]) -> Mapping[str, type[_Record]]:
    """The records, by the names that a file calls them."""
    return {record.signature.name: record for record in records}


def bind_options(
    record: type[_Record], given: Sequence[Argument], parameters: Parameters, span: Span
) -> _Record:
    """Check arguments against a record's signature. Raises all of their mistakes at once."""
    signature, diagnostics = record.signature, Diagnostics()
    stated = _by_name(signature, given, diagnostics)
    misnamed, held = diagnostics.failures, {}
    for option in signature.options:
        with diagnostics.gather():
            if option.name in stated:
                held[option.name] = read_value(option.name, option.type, stated[option.name], parameters)
            elif option.default != REQUIRED:
                held[option.name] = default_of(option, span)
            elif not misnamed:
                raise Mistake(f"`{signature.name}` needs `{option.name}`: {option.doc}", span)
    diagnostics.raise_errors()
    return from_arguments(record, held, span, {name: value.span for name, value in stated.items()})


def from_arguments(
    record: type[_Record], values: Mapping[str, Any], span: Span, given: Mapping[str, Span]
) -> _Record:
    """Returns the record that has these values, by its options' names. Those that are `given` were stated."""
    by_field = {attribute: values[each.name] for attribute, each in record._by_field.items()}
    return record(span=span, given=given, **by_field)


def to_arguments(options: Options) -> dict[str, Any]:
    """Returns a record's values by its options' names, for code that treats all options alike."""
    return {each.name: getattr(options, attribute) for attribute, each in options._by_field.items()}


def as_written(value: Any) -> str:
    """A checked option's value, much as a file would have it."""
    match value:
        case Options():
            held = to_arguments(value)
            given = (f"{name}={as_written(held[name])}" for name in held if name in value.given)
            return f"{value.kind}({', '.join(given)})"
        case tuple() | list():
            return f"[{', '.join(map(as_written, value))}]"
        case Mapping():
            return f"[{', '.join(f'{name}={as_written(each)}' for name, each in value.items())}]"
        case bool() | None:
            return str(value).lower()
        case float():
            return repr(value).removesuffix(".0")
    return str(value)


def default_of(option: Option, span: Span) -> Any:
    """The value of an option that is not given, and is not required."""
    if option.default is None:
        return None
    return option.type.read(_default(option.default, span), _no_parameters())


@cache
def _no_parameters() -> Parameters:
    return Parameters({})


def _default(text: str, span: Span) -> Expression:
    if text.isidentifier():
        return Literal(span, text == "true") if text in ("true", "false") else Name(span, text)
    return Literal(span, int(text)) if text.isdecimal() else _parsed_default(text)


@cache
def _parsed_default(text: str) -> Expression:
    return parse_value(text, "default")


def _by_name(
    signature: Signature, given: Sequence[Argument], diagnostics: Diagnostics
) -> dict[str, Expression]:
    names = [option.name for option in signature.options]
    unnamed = [argument.value for argument in given if argument.name is None]
    if signature.repeated and len(unnamed) > (0 if signature.keeps_lists else 1):
        unnamed = [List(unnamed[0].span, tuple(unnamed))]
    stated = dict(zip(names[: signature.positional], unnamed, strict=False))
    for extra in unnamed[signature.positional :]:
        hint = "options are written `name=value`"
        if isinstance(extra, Literal) and isinstance(extra.value, int):
            hint += "; a number has a decimal point and no commas: 0.5, 40000"
        diagnostics.error(f"`{signature.name}` does not know what `{extra}` is for", extra.span, hint)
    for argument in given:
        if argument.name in stated:
            diagnostics.error(f"`{argument.name}` is given twice", argument.span)
        elif argument.name in names:
            stated[argument.name] = argument.value
        elif argument.name is not None:
            message = f"`{signature.name}` has no option `{argument.name}`"
            diagnostics.error(message, argument.span, suggest(argument.name, names))
    return stated


def read_value(name: str, type_: Type[_T], expression: Expression, parameters: Parameters) -> _T:
    held = parameters.resolve(expression)
    stray = held.name if isinstance(held, Name | Call) else None

    def near_name() -> str | None:
        return nearest(stray, [*type_.keywords, *parameters.names]) if stray else None

    try:
        return type_.read(expression, parameters)
    except Mistake as mistake:
        is_unknown_parameter = isinstance(held, Name) and bool(mistake.diagnostics)
        if not (is_unknown_parameter and type_.keywords and near_name()):
            raise
    except WrongType:
        pass
    shown = str(held) if len(str(held)) < 60 else str(held)[:57] + "..."
    near = near_name()
    hint = did_you_mean(near) if near and near != stray else None
    raise Mistake(f"`{name}` must be {type_.description}, not `{shown}`", expression.span, hint)


def _constant(expression: Expression, parameters: Parameters) -> bool | int | float | str:
    held = parameters.resolve(expression)
    if isinstance(held, List | Settings | SetName | LinkName) or (
        isinstance(held, Call) and held.name not in FUNCTIONS
    ):
        raise WrongType
    return parameters.literal(expression).value


def number(
    description: str = "a number", low: float = -1e30, high: float = 1e30, whole: bool = False
) -> Type[float]:
    """From `low` to `high`, both included."""

    def read(expression: Expression, parameters: Parameters) -> float:
        value = _constant(expression, parameters)
        if whole and isinstance(value, float) and abs(value - round(value)) <= 8 * math.ulp(value):
            value = round(value)  # in binary, 100 * 0.07 is not quite 7
        if isinstance(value, bool | str) or not low <= value <= high or (whole and value != int(value)):
            raise WrongType
        return int(value) if whole else float(value)

    return Type(description, read)


def whole_number(low: int, high: int) -> Type[int]:
    whole = number(f"a whole number from {low:,} to {high:,}", low, high, whole=True)
    return Type(whole.description, lambda expression, parameters: int(whole.read(expression, parameters)))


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


def keyword(*keywords: _Word) -> Type[_Word]:
    def read(expression: Expression, parameters: Parameters) -> _Word:
        name = _read_name(expression, parameters).name
        for each in keywords:
            if each == name:
                return each
        raise WrongType

    return Type(listing(keywords, "or"), read, keywords)


def name_of(what: str) -> Type[Name]:
    """A bare name that picks something declared. The value is a `Name`, which knows its place."""
    return Type(f"the name of {what}", _read_name, refers_to=(what.partition(" ")[2],))


def node(kind: type[_Node], description: str, *refers_to: str) -> Type[_Node]:
    """A value of one shape, as its node."""

    def read(expression: Expression, parameters: Parameters) -> _Node:
        held = parameters.resolve(expression)
        if not isinstance(held, kind):
            raise WrongType
        return held

    return Type(description, read, refers_to=refers_to)


def list_of(item: Type[_T], description: str) -> Type[tuple[_T, ...]]:
    """A tuple. One item may go without brackets."""

    def read(expression: Expression, parameters: Parameters) -> tuple[_T, ...]:
        held = parameters.resolve(expression)
        items = held.items if isinstance(held, List) else (expression,)
        return tuple(item.read(each, parameters) for each in items)

    return Type(description, read, item.keywords, item.refers_to, item.calls)


def settings(value: Type[_T], description: str) -> Type[Mapping[Name, _T]]:
    """`[NAME=value, ...]`, as a dict by `Name`."""

    def read(expression: Expression, parameters: Parameters) -> dict[Name, _T]:
        held = parameters.resolve(expression)
        if held == List(held.span, ()):
            return {}
        if not isinstance(held, Settings):
            raise WrongType
        held.require_names()
        found: dict[Name, _T] = {}
        for entry in held.entries:
            name = Name(entry.span, entry.name or "")
            if name in found:
                raise Mistake(f"`{name}` is given twice", entry.span)
            found[name] = read_value(name.name, value, entry.value, parameters)
        return found

    return Type(description, read, refers_to=value.refers_to)


def record_of(*records: type[_Record]) -> Type[_Record]:
    """A call of one of the records' signatures, as that record."""
    kinds = by_kind(*records)

    def read(expression: Expression, parameters: Parameters) -> _Record:
        held = parameters.resolve(expression)
        if not isinstance(held, Call) or held.name not in kinds:
            raise WrongType
        return bind_options(kinds[held.name], held.arguments, parameters, held.span)

    return Type(listing([f"{name}(...)" for name in kinds], "or"), read, tuple(kinds), calls=tuple(kinds))


def _read_any(expression: Expression, parameters: Parameters) -> Expression:
    return rewrite(expression, lambda part: parameters.resolve(part) if isinstance(part, Name) else None)


NUMBER = number()
POSITIVE = number("a number above 0", math.ulp(0))
NOT_NEGATIVE = number("a number, 0 or more", 0)
SHARE = number("a share from 0 to 1", 0, 1)
BOOLEAN = Type("`true` or `false`", _read_boolean, ("true", "false"))
TEXT = Type("text in quotes", _read_text)
CONDITION = Type(
    "a condition", lambda expression, parameters: parameters.fill(expression), refers_to=("role", "feature")
)
ANY = Type("any value", _read_any)
