"""The options of each kind of `code`."""

from __future__ import annotations

from collections.abc import Mapping

from connlang.base import limits
from connlang.model import option_types as t
from connlang.semantics import options as o
from connlang.semantics.options import Options, by_kind, option
from connlang.syntax.value_nodes import Literal, Name, SetName

_SYMBOLS = o.list_of(t.SET | o.TEXT, "symbols in quotes, lists of them, or sets")


class CodeOptions(Options):
    """The options that every kind of code has."""

    blank: tuple[str, ...] = option(
        o.list_of(o.TEXT, "symbols in quotes"), default="[]", doc="symbols whose vector is all 0", last=True
    )


class Random(CodeOptions, name="random", doc="A vector of random bits for any symbol.", positional=1):
    size: int = option(o.whole_number(1, limits.LAYER_UNITS), doc="how many units")
    share: float = option(o.SHARE, default="0.5", doc="the chance that a bit is on")
    shared: bool = option(o.BOOLEAN, default="false", doc="all subjects get the same vectors")


class Features(CodeOptions, name="features", doc="A unit for each feature that is named.", positional=1):
    entries: Mapping[Name, tuple[Name, ...]] = option(
        o.settings(o.list_of(o.name_of("a feature"), "a list of features"), "`[egg=[food, white], ...]`"),
        doc="each symbol's features",
    )
    own: bool = option(o.BOOLEAN, default="false", doc="each symbol also has a unit of its own")


class FromFile(CodeOptions):
    """The options of a code that is read from a file."""

    file: Literal = option(t.PATH, doc="the file")
    encoding: str | None = option(o.TEXT, default=None, doc="the encoding, if it is not UTF-8")


class Vectors(FromFile, name="vectors", doc="A vector for each symbol, from a file.", positional=1):
    file: Literal = option(
        t.PATH, doc="a table whose first column has the symbols, or word2vec or GloVe text"
    )


class Dimensions(
    FromFile, name="dimensions", doc="A unit for each level of each column of a table.", positional=1
):
    file: Literal = option(
        t.PATH, doc="a table whose first column has the symbols, and whose other cells list levels: `8 7:0.2`"
    )
    sheet: str | None = option(o.TEXT, default=None, doc="the sheet of a workbook")


class Marks(
    CodeOptions,
    name="marks",
    doc="A unit for each symbol, of which several can be on at once.",
    positional=1,
    repeated=True,
    keeps_lists=True,
):
    symbols: tuple[tuple[SetName | str, ...], ...] = option(
        o.list_of(_SYMBOLS, _SYMBOLS.description), doc="the symbols; those in one list or set are rivals"
    )
    always: bool = option(
        o.BOOLEAN, default="false", doc="in a response, the most active rival counts even below 0.5"
    )


CODES = by_kind(Random, Features, Vectors, Dimensions, Marks)
