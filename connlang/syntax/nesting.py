"""Stops the parser at the token where a text passes the limit of nesting, so that the rest is never read.

Brackets and prefix operators are counted before the parser sees them. A chain such as `1 + 1 + 1` nests too,
but by how much depends on its operators' precedence, so each tree counts its own height as it is built.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from lark import Token, Tree
from lark.tree import Meta

from connlang.base import limits

_OPENING = ("LPAR", "LSQB", "LBRACE")
_CLOSING = ("RPAR", "RSQB", "RBRACE")
_PREFIXES = ("PLUS", "MINUS", "NOT")


class NestedTooDeeply(Exception):
    """The text has passed the limit. `token` is where, if that is known."""

    def __init__(self, token: Token | None = None) -> None:
        self.token = token


def within_limit(tokens: Iterator[Token]) -> Iterator[Token]:
    """Yield the tokens, and raise at one that has too many open brackets or operators in a row before it."""
    brackets = prefixes = 0
    for token in tokens:
        if token.type in _OPENING:
            brackets += 1
        elif token.type in _CLOSING:
            brackets -= 1
        elif token.type in _PREFIXES:
            prefixes += 1
        else:
            prefixes = 0
        if max(brackets, prefixes) > limits.NESTING:
            raise NestedTooDeeply(token)
        yield token


class BoundedTree(Tree[Token]):
    """A parse tree that raises if it would be higher than the limit."""

    def __init__(self, data: str, children: list[Any], meta: Meta | None = None) -> None:
        super().__init__(data, children, meta)
        self.height = 0
        if not data.startswith("_"):  # lark dissolves such a tree into its parent, which then counts
            inner = (child.height for child in children if isinstance(child, BoundedTree))
            self.height = 1 + max(inner, default=0)
        if self.height > limits.NESTING:
            raise NestedTooDeeply
