"""The statements of a `.lang` file."""

from __future__ import annotations

from dataclasses import dataclass

from connlang.syntax.value_nodes import Argument, Expression, Literal, Name, Node, SetName

Options = tuple[Argument, ...]


@dataclass(frozen=True)
class Param(Node):
    name: str
    value: Expression


@dataclass(frozen=True)
class Block(Node):
    """`grammar (...)`, or `lexicon "file" (...)` with the file as its first option."""

    keyword: str
    options: Options


@dataclass(frozen=True)
class Member(Node):
    """`tea*6`, `@drink` or `owl(plural="owls")`."""

    name: str
    is_class: bool = False
    attributes: Options = ()
    weight: Expression | None = None


@dataclass(frozen=True)
class Listing(Node):
    """`class`, `feature` or `words`, with the span of the name."""

    keyword: str
    name: str
    members: tuple[Member, ...]
    options: Options


@dataclass(frozen=True)
class Field(Node):
    """`AGENT=Person`, or a feature alone."""

    name: str
    filler: Filler | None


@dataclass(frozen=True)
class Fields(Node):
    """A clause, `(ACTION=push, tense)`, or a concept with its features, `@person(number)`."""

    concept: Name | SetName | None
    fields: tuple[Field, ...]


@dataclass(frozen=True)
class Alternatives(Node):
    """`[@adjective, nothing*3]`."""

    weighted: tuple[tuple[Filler, Expression | None], ...]


Filler = Name | Literal | SetName | Fields | Alternatives


@dataclass(frozen=True)
class Definition(Node):
    """`message` or `phrase`, with the span of the name."""

    keyword: str
    name: str
    filler: Filler
    options: Options


@dataclass(frozen=True)
class Part(Node):
    """One piece of a rule's right side, or several in square brackets."""

    tags: tuple[str, ...]
    content: Expression | tuple[Part, ...]


@dataclass(frozen=True)
class Production(Node):
    """One right side of a rule. `siblings` are all the sides that `|` joins, this one included."""

    name: str
    patterns: Options
    loops: tuple[tuple[Name, Expression], ...]
    guard: Expression | None
    otherwise: bool
    parts: tuple[Part, ...]
    options: Options
    siblings: tuple[tuple[tuple[Part, ...], Options], ...]


@dataclass(frozen=True)
class Spelling(Node):
    """`dog = "犬"` or `dog.plural = "Hunde"`."""

    name: str
    attribute: str
    text: str


@dataclass(frozen=True)
class End(Node):
    text: str


@dataclass(frozen=True)
class Reordering(Node):
    """`move PART PLACE [OTHER]`, or `swap PART OTHER` with the place `swap`."""

    part: Name
    place: Name
    other: Name | None


Saying = Production | Spelling | Listing | End | Reordering


@dataclass(frozen=True)
class LanguageBlock(Node):
    name: str
    parent: Name | None
    options: Options
    statements: tuple[Saying, ...]


Statement = Param | Block | Definition | LanguageBlock | Saying
