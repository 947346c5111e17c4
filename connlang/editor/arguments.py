"""Which of the checker's signatures a bracket has, and so which option a token belongs to."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from pygments.token import Keyword, Number, String

from connlang.editor.tokens import Statement, Token
from connlang.language import SIGNATURES
from connlang.model.network.layer_kinds import LAYER_KINDS
from connlang.semantics.options import Option, Signature
from connlang.study.reference import RECORDS
from connlang.syntax.keywords import CONN_STATEMENTS


def _signatures(*groups: str) -> dict[str, Signature]:
    return {each.signature.name: each.signature for group in groups for each in RECORDS[group]}


_GROUPS = {"corpus": "Corpora", "code": "Codes", "target": "Targets", "test": "Tests", "figure": "Figures"}
# Of a layer and a target of one name, this has the layer. A figure's kind stands only after its `=`.
_ALL = _signatures(*(group for group in reversed(list(RECORDS)) if group != "Figures"))

# What may follow the `=` of each statement. The group "Layers" also has calls that stand within a layer.
KINDS: Mapping[str, Mapping[str, Signature]] = {
    **{keyword: _signatures(group) for keyword, group in _GROUPS.items()},
    "layer": {name: kind.signature for name, kind in LAYER_KINDS.items()},
}
CALLS = {name: each for name, each in _ALL.items() if name not in CONN_STATEMENTS}
STATEMENTS: Mapping[str, Mapping[str, Signature]] = {
    ".conn": {name: each for name, each in _ALL.items() if name in CONN_STATEMENTS},
    ".lang": SIGNATURES,
}


class ArgumentPlace(NamedTuple):
    """A token's place in a call or among a statement's options.

    `outermost` is the token itself, or the list or formula around it that stands directly in that bracket.
    """

    signature: Signature
    option: Option | None
    outermost: Token


def argument_of(token: Token, suffix: str) -> ArgumentPlace | None:
    for each in token.outward():
        if each.opener and (signature := _signature(each.opener, suffix)):
            return ArgumentPlace(signature, _option(each, signature), each)
    return None


def _option(token: Token, signature: Signature) -> Option | None:
    if token.option:
        return next((each for each in signature.options if each.name == token.option), None)
    position = 0 if signature.repeated else token.argument
    return signature.options[position] if position < signature.positional else None


def _signature(opener: Token, suffix: str) -> Signature | None:
    before, statement = opener.previous, opener.statement
    if opener.text != "(" or before is None:
        return None
    if before.is_name and (before.line, before.end) == (opener.line, opener.column):
        return called(before) if suffix == ".conn" else None
    ends_value = before.is_name or before.kind in (String, Number, Keyword.Constant) or before.text in ")]"
    opens_statement = before.previous is None and before.kind is Keyword and before.text != "expect"
    if opener.opener or not (ends_value or opens_statement):
        return None
    if suffix == ".conn" and statement.keyword in KINDS:
        return _kind(statement)
    return STATEMENTS[suffix].get(statement.keyword or "rule")


def called(name: Token) -> Signature | None:
    """Returns the signature of a call in a model."""
    is_kind = name.statement.keyword in KINDS and name.opener is None
    return _kind(name.statement) if is_kind else CALLS.get(name.text)


def _kind(statement: Statement) -> Signature | None:
    name = statement.after("=")
    return KINDS[statement.keyword].get(name.text) if name else None


def file_suffix(token: Token, suffix: str) -> str | None:
    """Returns the suffix of the file that the token should name: empty for data, and None for no file."""
    if token.previous and token.previous.kind is Keyword:
        return {"include": ".conn", "lexicon": ""}.get(token.previous.text)
    argument = argument_of(token, suffix)
    if argument and argument.option and "file" in argument.option.type.refers_to:
        return ".lang" if argument.option.name == "grammar" else ""
    return None
