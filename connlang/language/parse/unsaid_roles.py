"""Finds the roles of a message that a sentence does not say, by parsing the sentence against the message.

A part of the message is known by its path. It is said if a rule gives its word, or a form of it, or puts
other words in its place, as with a pronoun. It is unsaid if a rule lists it under `omit`, or if it only
reaches rules that give it no word, such as `NP(x) -> nothing` or `Clause(_, verb) -> verb`.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from connlang.language.cfg.nodes import (
    CallSymbol,
    CfgProduction,
    Lexical,
    Nonterminal,
    Symbol,
    condition_of,
    value_at,
)
from connlang.language.check.formulas import MessageFormula
from connlang.language.check.lexicon import HEAD
from connlang.language.check.marks import is_word
from connlang.language.check.rules import Piece, Quoted, Rule, RuleCall, WordsOf
from connlang.language.check.spelling import Words
from connlang.language.generate.realise import levelled, open_productions
from connlang.language.messages.case_split import Path
from connlang.language.messages.flatten import role_paths
from connlang.language.messages.sets import Node


class _Referent(NamedTuple):
    """The filler that a variable stands for. `is_attribute` holds for `x.plural` or `x.gender`."""

    path: Path
    is_attribute: bool = False


_Scope = Mapping[str, _Referent | None]
_Referents = tuple[_Referent | None, ...]
_Arguments = tuple[Any, ...]
# For each end and structure, what is said by all the parses that have them.
_Parses = dict[tuple[int, Any], frozenset[Path]]


def unsaid_by_structure(
    start: Nonterminal, message: Node, words: Words, exchanged: Mapping[str, str]
) -> dict[Any, frozenset[str]]:
    """Return, for each structure under which the words say the message, the roles that are left out.

    Of several parses, the first of those that say least counts.
    The words have no end markers. `exchanged` gives the word that stands in them for one of the grammar.
    """
    chart = _Chart(message, words, exchanged)
    parses = chart.call(start, (message,), (_Referent((0,)),), 0)
    roles = role_paths(message)
    return {
        structure: frozenset(role for role, path in roles.items() if not chart.is_said(path, said))
        for (end, structure), said in parses.items()
        if end == len(words)
    }


def _add(parses: _Parses, end: int, structure: Any, said: frozenset[Path]) -> None:
    parses[end, structure] = min(parses.get((end, structure), said), said, key=len)


class _Chart:
    """The parses of one sentence as a saying of one message."""

    def __init__(self, message: Node, words: Words, exchanged: Mapping[str, str]) -> None:
        self._root, self._words, self._exchanged = (message,), words, exchanged
        self._found: dict[tuple[Nonterminal, _Arguments, _Referents, int], _Parses] = {}

    def is_said(self, role: Path, said: frozenset[Path]) -> bool:
        """Tell whether a role is said. A `head` is, if both its phrase and something of its clause are."""
        if value_at(self._root, role) != HEAD:
            return role in said
        clause = role[:-1]
        return self._through_head(role) in said and any(path[: len(clause)] == clause for path in said)

    def call(self, nonterminal: Nonterminal, arguments: _Arguments, given: _Referents, start: int) -> _Parses:
        """Return the parses of a nonterminal from a word onwards. `given` are for its rules' variables."""
        if (key := (nonterminal, arguments, given, start)) not in self._found:
            parses: _Parses = {}
            for _, production in open_productions(nonterminal.tree, arguments, 1.0):
                if rule := production.rule:
                    scope = dict(zip(rule.variables, given, strict=True))
                    for (end, structure), said in self._sequence(production, arguments, scope, start).items():
                        _add(
                            parses, end, structure, self._of_rule(rule, scope, said) if end > start else said
                        )
            self._found[key] = parses
        return self._found[key]

    def _sequence(
        self, production: CfgProduction, arguments: _Arguments, scope: _Scope, start: int
    ) -> _Parses:
        reached: _Parses = {(start, condition_of(production, "structure")): frozenset()}
        for symbol, piece in zip(production.symbols, production.origins, strict=True):
            if reached and is_word(symbol):
                longer: _Parses = {}
                for (middle, outer), before in reached.items():
                    for (end, inner), own in self._symbol(symbol, piece, arguments, scope, middle).items():
                        _add(longer, end, inner if outer is None else outer, before | own)
                reached = longer
        return reached

    def _symbol(
        self, symbol: Symbol, piece: Piece, arguments: _Arguments, scope: _Scope, start: int
    ) -> _Parses:
        if isinstance(symbol, CallSymbol):
            assert isinstance(piece, RuleCall)
            values = tuple(value_at(arguments, path) for path in symbol.paths)
            given = tuple(self._referent(each, scope) for each in piece.arguments)
            return self.call(symbol.nonterminal, values, given, start)
        referent = self._referent(piece.formula, scope) if isinstance(piece, WordsOf) else None
        return {
            (start + len(form), None): frozenset([referent.path] if referent and form else [])
            for form in _forms(symbol, arguments)
            if self._words[start : start + len(form)] == levelled(form, self._exchanged)
        }

    def _of_rule(self, rule: Rule, scope: _Scope, by_pieces: frozenset[Path]) -> frozenset[Path]:
        """Return what a rule says, given what its pieces say, and that they have at least one word."""
        omitted = {self._referent(each, scope, through_head=False) for each in rule.omitted}
        said = by_pieces.union(self._replaced(rule, scope, by_pieces))
        return said - {each.path for each in omitted if each}

    def _replaced(self, rule: Rule, scope: _Scope, by_pieces: frozenset[Path]) -> Iterator[Path]:
        """Yield the fillers that the rule neither names nor hands on, but for which its words stand.

        So it is in `NP(x) if x.det == pro -> "it"`, which says nothing else, and in `VP(die, x) -> "kick" x`,
        whose words were chosen for that concept.
        """
        for variable, referent in scope.items():
            if referent is None or referent.is_attribute or self._is_clause(referent.path):
                continue
            is_tested = any((variable,) in test.paths for test in (*rule.tests, rule.guard) if test)
            is_ignored = variable.startswith("#") and not is_tested  # it is `_`
            if is_ignored or (variable,) in _passed_on(rule):
                continue
            path = referent.path
            says_nothing_else = all(each[: len(path)] == path for each in by_pieces)
            if says_nothing_else or (is_tested and any(isinstance(each, Quoted) for each in rule.pieces)):
                yield path

    def _referent(
        self, formula: MessageFormula, scope: _Scope, through_head: bool = True
    ) -> _Referent | None:
        """Return the filler to which a formula such as `c.AGENT` leads; None for a feature or a constant."""
        if formula.operator != "path":
            return None
        variable, *steps = formula.paths[0]
        if (referent := scope.get(variable)) is None or referent.is_attribute:
            return referent
        path = referent.path
        for step in steps:
            path = self._through_head(path)
            value = value_at(self._root, path)
            if type(value) is not tuple or step not in value[0].positions:
                return None if step.isupper() else _Referent(path, is_attribute=True)
            if step not in value[0].roles:
                return None
            path = (*path, value[0].positions[step])
        return _Referent(self._through_head(path) if through_head else path)

    def _through_head(self, path: Path) -> Path:
        """Return the path itself or, if `head` stands there, that of the phrase around its clause."""
        if value_at(self._root, path) != HEAD:
            return path
        path = path[:-1]
        while len(path) > 1 and self._is_clause(path):
            path = path[:-1]
        return path

    def _is_clause(self, path: Path) -> bool:
        value = value_at(self._root, path)
        return type(value) is tuple and not value[0].is_phrase


def _passed_on(rule: Rule) -> list[tuple[str, ...]]:
    """Return what the rule gives the words of, or hands to other rules, as variables with their steps."""
    formulas = [piece.formula for piece in rule.pieces if isinstance(piece, WordsOf)]
    formulas += [argument for call in rule.calls() for argument in call.arguments]
    return [formula.paths[0] for formula in formulas if formula.operator == "path"]


def _forms(symbol: str | Lexical, arguments: _Arguments) -> Sequence[Words]:
    if isinstance(symbol, str):
        return [(symbol,)]
    return [symbol.forms[value_at(arguments, symbol.path)]] if symbol.path else list(symbol.forms.values())
