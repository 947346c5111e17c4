"""The values of both languages. Nodes are equal if they say the same, wherever they stand."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

from connlang.base.errors import Mistake, Span


@dataclass(frozen=True)
class Node:
    """A piece of a parsed file, which knows its place."""

    span: Span = field(compare=False, repr=False)


@dataclass(frozen=True)
class Literal(Node):
    """A number, a string, `true` or `false`."""

    value: bool | int | float | str

    def __str__(self) -> str:
        if isinstance(self.value, str):
            return '"' + self.value.replace("\\", "\\\\").replace('"', '\\"') + '"'
        return str(self.value).lower()


@dataclass(frozen=True)
class Name(Node):
    """A bare name."""

    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Dotted(Node):
    """Names joined by dots, as in `AGENT.number`."""

    parts: tuple[str, ...]

    def __str__(self) -> str:
        return ".".join(self.parts)


@dataclass(frozen=True)
class SetName(Node):
    """The name of a set, as in `@words`, held without the sign."""

    name: str

    def __str__(self) -> str:
        return f"@{self.name}"


@dataclass(frozen=True)
class LinkName(Node):
    """The name of a link, as in `input -> hidden`."""

    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.source} -> {self.target}"


@dataclass(frozen=True)
class Argument(Node):
    """One argument: `name=value`, with the span of the name, or a value alone."""

    name: str | None
    value: Expression

    def with_value(self, value: Expression) -> Self:
        return self if value is self.value else type(self)(self.span, self.name, value)

    def __str__(self) -> str:
        return str(self.value) if self.name is None else f"{self.name}={self.value}"


@dataclass(frozen=True)
class List(Node):
    """Values in square brackets."""

    items: tuple[Expression, ...]

    def __str__(self) -> str:
        return f"[{', '.join(map(str, self.items))}]"


@dataclass(frozen=True)
class Settings(Node):
    """Named values in square brackets: `[NAME=value, ...]`. Only what a test records may lack some names."""

    entries: tuple[Argument, ...]

    def require_names(self) -> None:
        if unnamed := [each for each in self.entries if each.name is None]:
            raise Mistake("in a list of settings, every entry is NAME=value", unnamed[0].span)

    def __str__(self) -> str:
        return f"[{', '.join(map(str, self.entries))}]"


@dataclass(frozen=True)
class Call(Node):
    """A call, `name(arguments)`, with the span of the name."""

    name: str
    arguments: tuple[Argument, ...]

    def __str__(self) -> str:
        return f"{self.name}({', '.join(map(str, self.arguments))})"


# The checker puts these operators on a column whose text is compared by another rule of letter case than the
# usual one. No file can write them, and they are never shown.
KEEP_CASE, TURKIC_CASE = "keep case", "Turkic case"


@dataclass(frozen=True)
class Unary(Node):
    """An operator with one operand."""

    operator: str
    operand: Expression

    def __str__(self) -> str:
        if self.operator in (KEEP_CASE, TURKIC_CASE):
            return str(self.operand)
        space = " " if self.operator == "not" else ""
        return f"{self.operator}{space}{_bracketed(self.operand, _tightness(self))}"


@dataclass(frozen=True)
class Binary(Node):
    """An operator with two operands."""

    operator: str
    left: Expression
    right: Expression

    def __str__(self) -> str:
        tightness = _tightness(self)
        left = _bracketed(self.left, tightness + (self.operator in COMPARISONS))
        right = _bracketed(self.right, tightness + 1)
        if self.operator == "or":  # not every reader knows that `and` binds tighter
            left, right = (
                f"({text})" if _tightness(side) == _TIGHTNESS["and"] else text
                for side, text in ((self.left, left), (self.right, right))
            )
        return f"{left} {self.operator} {right}"


Expression = Literal | Name | Dotted | SetName | LinkName | List | Settings | Call | Unary | Binary

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=", "in", "not in")
_TIGHTNESS = {"or": 1, "and": 2, **dict.fromkeys(COMPARISONS, 4), "+": 5, "-": 5, "*": 6, "/": 6}


def _tightness(expression: Expression) -> int:
    if isinstance(expression, Binary):
        return _TIGHTNESS[expression.operator]
    return 3 if isinstance(expression, Unary) and expression.operator == "not" else 7


def _bracketed(expression: Expression, tightness: int) -> str:
    return f"({expression})" if _tightness(expression) < tightness else str(expression)


def children(expression: Expression) -> tuple[Expression, ...]:
    match expression:
        case List(items=items):
            return items
        case Settings(entries=arguments) | Call(arguments=arguments):
            return tuple(argument.value for argument in arguments)
        case Unary(operand=operand):
            return (operand,)
        case Binary(left=left, right=right):
            return (left, right)
    return ()


def walk(expression: Expression) -> Iterator[Expression]:
    """The expression and all that is inside it."""
    yield expression
    for child in children(expression):
        yield from walk(child)
