"""Runs lark over a text, and goes on after a slip so that the user hears of them all."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, cast

from lark import Lark, Token, Tree, UnexpectedInput
from lark.exceptions import VisitError
from lark.lark import PostLex
from platformdirs import user_cache_path

from connlang.base import limits, resources
from connlang.base.errors import Diagnostics, Mistake, Source, Span
from connlang.base.files import text_source
from connlang.syntax import syntax_errors as slips
from connlang.syntax.builder import ValueBuilder
from connlang.syntax.value_nodes import Expression

_MOST_SLIPS = 20


class Lines(PostLex):
    """Joins lines inside ( ) and [ ], and keeps track of where the statement began."""

    always_accept = ("_NL",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        self.open_brackets: list[Token] = []
        self.first: Token | None = None
        for token in stream:
            if token.type == "_NL" and self.open_brackets:
                continue
            self.first = self.first or token
            yield token
            if token.type in ("LPAR", "LSQB"):
                self.open_brackets.append(token)
            elif token.type in ("RPAR", "RSQB") and self.open_brackets:
                self.open_brackets.pop()
            elif token.type == "_NL":
                self.first = None


@dataclass(frozen=True)
class Dialect:
    """One of the two languages. `statement_start` matches a line that surely begins a statement."""

    grammar: str
    builder: type[ValueBuilder]
    keywords: tuple[str, ...]
    statement_start: re.Pattern[str]
    lines: type[Lines] = Lines


@dataclass(frozen=True)
class Parsed:
    """What the builder made of the sound statements, and the text of each that had to be skipped."""

    result: Any
    skipped: tuple[str, ...] = ()


@cache
def _lark(grammar: str, lines: type[Lines]) -> Lark:
    """Making the tables is the slowest part of `connlang compile`, so lark keeps them for next time."""
    files = resources.bundled("grammar")
    text = "\n".join(files[name].read_text(encoding="utf-8") for name in (grammar, "values.lark"))
    kept: str | bool = False
    with suppress(OSError, RuntimeError):  # lark's own choice is a folder that others can write to
        kept = str(user_cache_path("connlang", ensure_exists=True) / f"{grammar}.cache")
    options = {"parser": "lalr", "start": ["start", "value"], "regex": True, "propagate_positions": True}
    return Lark(text, postlex=lines(), cache=kept, **options)


def parse(source: Source, dialect: Dialect, diagnostics: Diagnostics) -> Parsed:
    """Report each slip, blank out its statement and try again."""
    lark = _lark(dialect.grammar, dialect.lines)
    state = cast(Lines, lark.options.postlex)
    lines = list(source.lines)
    skipped: list[str] = []
    for _ in range(_MOST_SLIPS):
        try:
            return Parsed(
                _build(lark.parse("\n".join(lines), "start"), dialect.builder(source)), tuple(skipped)
            )
        except UnexpectedInput as error:
            broken = _report(error, state, source, dialect, diagnostics)
        if not any(lines[broken]):
            break
        skipped.append("\n".join(lines[broken]))
        lines[broken] = [""] * len(lines[broken])
    raise Mistake.of([])


def _report(
    error: UnexpectedInput, state: Lines, source: Source, dialect: Dialect, diagnostics: Diagnostics
) -> slice:
    """Note the slip, and return the lines of its statement."""
    starts = [n for n, text in enumerate(source.lines, 1) if dialect.statement_start.match(text)]
    line = max(error.line, 1)
    first = state.first.line if state.first and state.first.line else line
    bracket = state.open_brackets[-1] if state.open_brackets else None
    overrun = [n for n in starts if first < n <= line]
    if bracket and (overrun or slips.at_end(error)):
        diagnostics.add(slips.unclosed(bracket, source))
    else:
        diagnostics.add(slips.explain(error, source, dialect.keywords if state.first is None else ()))
    return slice(first - 1, next((n - 1 for n in starts if n > first), len(source.lines)))


def parse_value(text: str, name: str) -> Expression:
    """A value typed outside a file; `name` says where, such as `--where`."""
    source = text_source(name, " ".join(text.splitlines()))
    try:
        tree = _lark("conn.lark", Lines).parse(source.text, "value")
    except UnexpectedInput as error:
        raise Mistake.of([slips.explain(error, source, ())]) from None
    expression: Expression = _build(tree, ValueBuilder(source))
    return expression


def _build(tree: Tree[Token], builder: ValueBuilder) -> Any:
    level = [tree]
    for _ in range(limits.NESTING):
        level = [child for parent in level for child in parent.children if isinstance(child, Tree)]
    if level:
        span = Span(builder.source, getattr(level[0].meta, "line", 1), getattr(level[0].meta, "column", 1))
        raise Mistake(f"this is nested more than {limits.NESTING} deep, which is the limit", span)
    try:
        return builder.transform(tree)
    except VisitError as error:
        raise error.orig_exc from None
