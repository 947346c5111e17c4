"""Turns lark's trees for values.lark into nodes. Each language's builder adds its statements."""

from __future__ import annotations

import math
import re
from typing import Any

from lark import Token, v_args
from lark.tree import Meta
from lark.visitors import Transformer_NonRecursive

from connlang.base.errors import Mistake, Source, Span
from connlang.syntax import value_nodes
from connlang.syntax.value_nodes import Argument, Expression

_EXACT_INTEGERS = 2**53


def unquote(token: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", token[1:-1]) if token[0] == '"' else token[1:-1]


@v_args(inline=True, meta=True)
class ValueBuilder(Transformer_NonRecursive[Token, Any]):
    """The transformer from lark's trees to nodes. A method is named after its rule in the grammar."""

    def __init__(self, source: Source) -> None:
        super().__init__()
        self.source = source

    def span(self, place: Meta | Token) -> Span:
        line, column = place.line or 1, place.column or 1
        end_line, end_column = place.end_line or line, place.end_column or column
        if end_line == line:
            return Span(self.source, line, column, end_column - column)
        rest_of_line = len(self.source.lines[line - 1]) + 1 - column
        return Span(self.source, line, column, rest_of_line, (end_line, end_column))

    def number(self, meta: Meta, token: Token) -> Expression:
        value = float(token)
        if not math.isfinite(value):
            raise Mistake("this number is too large", self.span(token))
        whole = token.replace("_", "").isdigit() and value < _EXACT_INTEGERS
        return value_nodes.Literal(self.span(token), int(value) if whole else value)

    def string(self, meta: Meta, token: Token) -> Expression:
        return value_nodes.Literal(self.span(token), unquote(token))

    def name(self, meta: Meta, token: Token) -> Expression:
        if token in ("true", "false"):
            return value_nodes.Literal(self.span(token), token == "true")
        return value_nodes.Name(self.span(token), str(token))

    def dotted(self, meta: Meta, *parts: Token | value_nodes.Call) -> Expression:
        return value_nodes.Dotted(self.span(meta), tuple(str(part).removeprefix(".") for part in parts))

    def set_name(self, meta: Meta, token: Token) -> Expression:
        return value_nodes.SetName(self.span(token), token[1:])

    def link_value(self, meta: Meta, *names: Token) -> Expression:
        source = ".".join(name.removeprefix(".") for name in names[:-1])
        return value_nodes.LinkName(self.span(meta), source, str(names[-1]))

    def unary(self, meta: Meta, operator: Token, operand: Expression) -> Expression:
        return value_nodes.Unary(self.span(meta), str(operator), operand)

    def binary(self, meta: Meta, left: Expression, operator: Token, right: Expression) -> Expression:
        return value_nodes.Binary(self.span(meta), str(operator), left, right)

    def not_in(self, meta: Meta, left: Expression, _not: Token, _in: Token, right: Expression) -> Expression:
        return value_nodes.Binary(self.span(meta), "not in", left, right)

    def call(self, meta: Meta, name: Token, *arguments: Argument) -> Expression:
        return value_nodes.Call(self.span(name), str(name), arguments)

    def bracketed(self, meta: Meta, *arguments: Argument) -> Expression:
        unnamed = [argument for argument in arguments if argument.name is None]
        if len(unnamed) == len(arguments):
            return value_nodes.List(self.span(meta), tuple(argument.value for argument in arguments))
        settings = value_nodes.Settings(self.span(meta), arguments)
        if not all(isinstance(each.value, value_nodes.Call) for each in arguments if each.name is not None):
            settings.require_names()
        return settings

    def positional(self, meta: Meta, value: Expression) -> Argument:
        return Argument(value.span, None, value)

    def named(self, meta: Meta, name: Token, value: Expression) -> Argument:
        return Argument(self.span(name), unquote(name) if name.type == "STRING" else str(name), value)

    def options(self, meta: Meta, *arguments: Argument) -> tuple[Argument, ...]:
        return arguments
