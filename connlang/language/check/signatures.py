"""The options of each statement of a `.lang` file."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

from connlang.base import limits
from connlang.base.errors import Mistake
from connlang.semantics.expressions import Parameters
from connlang.semantics.options import (
    BOOLEAN,
    NOT_NEGATIVE,
    NUMBER,
    REQUIRED,
    SHARE,
    TEXT,
    Option,
    Signature,
    Type,
    WrongType,
    keyword,
    list_of,
    name_of,
    settings,
    whole_number,
)
from connlang.syntax.value_nodes import Dotted, Expression, List, Literal, Name, SetName, Settings


def _read_constant(expression: Expression, parameters: Parameters) -> Any:
    held = parameters.resolve(expression)
    if isinstance(held, Name | SetName):
        return str(held)
    if isinstance(held, List | Settings | Dotted):
        raise WrongType
    return parameters.literal(expression).value


def _graded(what: str, description: str, value: Type = NUMBER) -> Type:
    """Names, each at 1, or names with their values; as a dict by `Name`."""
    names, valued = list_of(name_of(what), description), settings(value, description)

    def read(expression: Expression, parameters: Parameters) -> Any:
        if isinstance(parameters.resolve(expression), Settings):
            return valued.read(expression, parameters)
        return dict.fromkeys(names.read(expression, parameters), 1.0)

    return Type(description, read)


def _read_role_events(expression: Expression, parameters: Parameters) -> Any:
    held = parameters.resolve(expression)
    if isinstance(held, Literal) and isinstance(held.value, bool):
        return held.value
    return _ROLES.read(expression, parameters)


def _read_conditions(value: Type, expression: Expression, parameters: Parameters) -> Any:
    found = settings(value, "").read(expression, parameters)
    for name in found:
        if name.name in ("item", "language", "kind", "structure") or name.name.isupper():
            hint = "upper-case names are roles; `item`, `language`, `kind` and `structure` are filled for you"
            raise Mistake(f"`{name}` cannot be the name of a condition", name.span, hint)
    return {name.name: held for name, held in found.items()}


def _as_written(description: str) -> Type:
    """For what may speak of a message or of a rule's variables, and so has no value yet."""
    return Type(description, lambda expression, parameters: expression)


CONSTANT = Type("a name, a number, text or a class", _read_constant)
_ROLES = list_of(name_of("a role"), "a list of roles")
_EVENTS = _graded("an event feature", "`[NAME, ...]` or `[NAME=number, ...]`")
_VALUES = _graded("a value", "`[value, ...]` or `[value=number, ...]`")
_ROLE_EVENTS = Type("`true`, `false` or a list of roles", _read_role_events)
_CONDITIONS, _RULE_CONDITIONS = (
    Option(
        "conditions",
        Type("`[name=value, ...]`", partial(_read_conditions, value)),
        None,
        "columns for its items",
    )
    for value in (CONSTANT, _as_written("a value"))
)
_CUE = _graded("an event feature", "`[NAME, ...]` or `[NAME=formula, ...]`", _as_written("a formula"))
_WHERE = Option("where", _as_written("a condition"), None, "a condition on its roles and features")
_OWN_EVENTS = Option("events", _EVENTS, None, "event features that it switches on")
_UNBOUND = Option("unbound", _ROLES, None, "roles that are spoken, but stay out of the message")
_OWN_ROLE_EVENTS = Option("role_events", _ROLE_EVENTS, None, "in place of the grammar's `role_events`")
DEFAULT_DEPTH = 5

GRAMMAR = Signature(
    "grammar",
    "Settings for the whole file.",
    (
        Option(
            "depth",
            whole_number(0, limits.RECURSION_DEPTH),
            None,
            f"how often a phrase or rule may be inside itself; if unstated, {DEFAULT_DEPTH} and a warning",
        ),
        Option(
            "longest",
            whole_number(1, limits.SENTENCE_WORDS),
            None,
            "sentences of more words, end markers aside, are drawn again",
        ),
        Option("role_events", _ROLE_EVENTS, "true", "which filled roles switch on an event feature"),
        Option("case", keyword("lower", "keep"), "lower", "whether words are folded to lower case"),
    ),
)
LEXICON = Signature(
    "lexicon",
    "Words from a spreadsheet.",
    (
        Option("file", TEXT, REQUIRED, "a TSV, CSV or xlsx file, relative to the grammar"),
        Option("encoding", TEXT, None, "the encoding, if it is not UTF-8"),
        Option("sheet", TEXT, None, "the sheet of a workbook"),
    ),
    positional=1,
)
CLASS = Signature(
    "class",
    "A weighted set of concepts. Any other option is an attribute of its members.",
    (
        Option("category", name_of("a category"), None, "words of one category may stand for each other"),
        Option("concept", keyword("own", "none"), "own", "with `none`, its words are never bound to a role"),
    ),
)
FEATURE = Signature(
    "feature",
    "A weighted set of values.",
    (
        Option("bind", _VALUES, None, "on a phrase, the values that are bound to its role, and how strongly"),
        Option(
            "concept", name_of("a concept"), None, "one concept for all bound values, in place of their own"
        ),
        Option("weaken", _VALUES, None, "for these values, the strength of the phrase's own concept"),
        Option("event", BOOLEAN, "true", "on a clause, whether its value is an event feature"),
    ),
)
WORDS = Signature(
    "words",
    "A named set of spoken words, for measures and conditions.",
    (Option("spare", BOOLEAN, "false", "give the words a unit although no sentence has them"),),
)
MESSAGE = Signature(
    "message",
    "What a sentence can mean.",
    (
        Option("frequency", NOT_NEGATIVE, "1", "its weight among the messages; 0 is only on request"),
        _WHERE,
        Option("at_least", whole_number(0, limits.CORPUS_ITEMS), "0", "items that a corpus has by design"),
        _UNBOUND,
        _OWN_EVENTS,
        _OWN_ROLE_EVENTS,
        _CONDITIONS,
    ),
    positional=1,
)
PHRASE = Signature(
    "phrase",
    "What can fill a role.",
    (
        Option("frequency", NOT_NEGATIVE, "1", "its weight among the phrases of its name"),
        _WHERE,
        _UNBOUND,
        _OWN_EVENTS,
        _OWN_ROLE_EVENTS,
    ),
    positional=1,
)
LANGUAGE = Signature(
    "language",
    "One way of saying the messages.",
    (
        Option(
            "messages", list_of(name_of("a message"), "a list of messages"), None, "the only ones it says"
        ),
        Option("events", _EVENTS, None, "event features added to every message"),
        _CONDITIONS,
    ),
)
RULE = Signature(
    "rule",
    "One way of saying something.",
    (
        Option(
            "frequency", _as_written("a number, or a formula"), "1", "its weight among the rules that apply"
        ),
        Option(
            "structure",
            name_of("a structure"),
            None,
            "the sentence's structure, unless an outer rule names it",
        ),
        Option("cue", _CUE, None, "event features that are set in the message when this rule is used"),
        Option("miscue", SHARE, "0", "the share of uses that get the cue of a rival rule"),
        Option(
            "omit", list_of(_as_written("a role"), "a list of roles"), None, "filled roles that go unsaid"
        ),
        _RULE_CONDITIONS,
    ),
    positional=1,
)

SIGNATURES: Mapping[str, Signature] = {
    signature.name: signature
    for signature in (GRAMMAR, LEXICON, CLASS, FEATURE, WORDS, MESSAGE, PHRASE, LANGUAGE, RULE)
}
