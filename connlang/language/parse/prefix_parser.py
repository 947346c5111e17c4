"""What can follow a beginning of a sentence.

A state holds the stacks of symbols that may still be to come, with their weights. Equal stacks are merged
after every word, and equal states are one object, so most steps are look-ups. States count as equal only if
their weights have the same bits and order, so no result depends on what the parser has read before.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from connlang.base import limits
from connlang.base.errors import Mistake
from connlang.base.same_bits import sum_in_order
from connlang.language.cfg.nodes import (
    CallSymbol,
    CfgProduction,
    Lexical,
    Nonterminal,
    Symbol,
    condition_of,
    productions,
)
from connlang.language.check.marks import is_word
from connlang.language.check.spelling import Words

_KEPT = 2_000_000  # stacks and probabilities that are remembered between sentences


@dataclass(frozen=True, eq=False)
class Terminal:
    """One word, out of several."""

    words: Mapping[str, float]


@dataclass(frozen=True, eq=False)
class Phrases:
    """Words for a slot in which some concept has none, or more than one."""

    weighted: tuple[tuple[float, Stack], ...]


Element = Nonterminal | Terminal | Phrases
Stack = tuple[Element, ...]
Entry = tuple[Stack, Any]  # with the first structure that has been named
Shares = Collection[tuple[Entry, float]]


@dataclass(eq=False)
class ParserState:
    """All parses of one beginning of a sentence.

    `shares` are its stacks. `moves` has, for each terminal, the stacks that remain after it; under None, the
    sentence is whole. `after` keeps the state that follows each word, and `rows` the predictor's results.
    """

    shares: Shares
    moves: dict[Terminal | None, dict[Entry, float]]
    after: dict[str, ParserState | None] = field(default_factory=dict)
    rows: dict[int | None, Any] = field(default_factory=dict)


class PrefixParser:
    """A top-down parser that takes one word at a time, and keeps every parse.

    With `stand_ins` for each slot's words, weights are set aside and structures are kept. Another
    `condition` of the rules can be kept in place of their structure.
    """

    def __init__(
        self,
        root: Nonterminal,
        stand_ins: Callable[[Lexical], Iterable[Words]] | None = None,
        condition: str = "structure",
    ) -> None:
        self._root, self._stand_ins, self._condition = root, stand_ins, condition
        self._elements: dict[Any, Element] = {}
        self._expansions: dict[Element, list[tuple[float, Stack, Any]]] = {}
        self._openings: dict[Element, dict[tuple[Terminal | None, Stack, Any], float]] = {}
        self._states: dict[Shares, ParserState] = {}
        self.kept = 0

    def start(self) -> ParserState:
        if self.kept > _KEPT:
            self._states, self.kept = {}, 0
        return self._state({((self._root,), None): 1.0})

    def step(self, state: ParserState, word: str) -> ParserState | None:
        if word not in state.after:
            entries: dict[Entry, float] = {}
            for terminal, remaining in state.moves.items():
                if terminal and (share := terminal.words.get(word)):
                    for entry, weight in remaining.items():
                        entries[entry] = entries.get(entry, 0) + share * weight
            state.after[word] = self._state(entries) if any(entries.values()) else None
            self.kept += 1
        return state.after[word]

    def _state(self, entries: dict[Entry, float]) -> ParserState:
        if self._stand_ins:  # with no weights to add, the order does not matter
            return self.state_of(frozenset((entry, 1.0) for entry in entries))
        total = sum_in_order(entries.values())
        return self.state_of(tuple((entry, weight / total) for entry, weight in entries.items()))

    def state_of(self, shares: Shares) -> ParserState:
        """Returns the one state that has these stacks."""
        if (state := self._states.get(shares)) is None:
            moves: dict[Terminal | None, dict[Entry, float]] = {}
            size = 0
            for (stack, named), share in shares:
                for (terminal, rest, structure), weight in self._opening(stack):
                    remaining, entry = moves.setdefault(terminal, {}), (rest, named or structure)
                    remaining[entry] = remaining.get(entry, 0) + share * weight
                    size += 1
                _check(size)
            self._states[shares] = state = ParserState(shares, moves)
            self.kept += size
        return state

    def _opening(self, stack: Stack) -> Iterator[tuple[tuple[Terminal | None, Stack, Any], float]]:
        """Yields each first terminal of a stack with what remains, and None if the stack may say nothing."""
        silent: dict[Any, float] = {None: 1.0}
        for index, element in enumerate(stack):
            below, reached, silent = stack[index + 1 :], silent, {}
            for (terminal, rest, structure), weight in self._first(element).items():
                for named, share in reached.items():
                    if terminal:
                        yield (terminal, rest + below, named or structure), share * weight
                    else:
                        silent[named or structure] = silent.get(named or structure, 0) + share * weight
            if not silent:
                return
        yield from (((None, (), named), share) for named, share in silent.items())

    def _first(self, element: Element) -> dict[tuple[Terminal | None, Stack, Any], float]:
        if element not in self._openings:
            found: dict[tuple[Terminal | None, Stack, Any], float] = {}
            if isinstance(element, Terminal):
                found[element, (), None] = 1.0
            for share, stack, named in self.expansions(element):
                for (terminal, rest, structure), weight in self._opening(stack):
                    key = (terminal, rest, (named or structure) if self._stand_ins else None)
                    found[key] = 1.0 if self._stand_ins else found.get(key, 0) + share * weight
                _check(len(found))
            self._openings[element] = found
        return self._openings[element]

    def expansions(self, element: Element) -> list[tuple[float, Stack, Any]]:
        """The right sides, each with its probability and its structure."""
        if isinstance(element, Terminal):
            return []
        if isinstance(element, Phrases):
            return [(weight, stack, None) for weight, stack in element.weighted]
        if element not in self._expansions:
            self._expansions[element] = [
                (
                    weight,
                    tuple(self._element(each) for each in production.symbols if is_word(each)),
                    self._condition_of(production),
                )
                for weight, production in productions(element.tree)
                if not production.is_too_deep and (weight or self._stand_ins)
            ]
        return self._expansions[element]

    def _condition_of(self, production: CfgProduction) -> Any:
        """Returns a production's value of the condition; in a tuple, unless a structure, so that 0 counts."""
        value = condition_of(production, self._condition)
        return value if self._condition == "structure" or value is None else (value,)

    def _element(self, symbol: Symbol) -> Element:
        if isinstance(symbol, CallSymbol):
            return symbol.nonterminal
        key = symbol if isinstance(symbol, str) else (symbol.slot, symbol.steps)
        if key not in self._elements:
            self._elements[key] = (
                Terminal({symbol: 1.0}) if isinstance(symbol, str) else self._lexical_element(symbol)
            )
        return self._elements[key]

    def _lexical_element(self, lexical: Lexical) -> Element:
        forms: dict[Words, float] = {}
        if self._stand_ins:
            forms = dict.fromkeys(self._stand_ins(lexical), 1.0)
        else:
            for option, weight in lexical.slot.drawable:
                forms[lexical.forms[option]] = forms.get(lexical.forms[option], 0) + weight
        key = frozenset(forms.items()) if self._stand_ins else tuple(forms.items())
        if key not in self._elements:
            single = Terminal({words[0]: weight for words, weight in forms.items() if len(words) == 1})
            others = [(p, tuple(map(self._element, words))) for words, p in forms.items() if len(words) != 1]
            self._elements[key] = Phrases(((1.0, (single,)), *others)) if others else single
        return self._elements[key]


def _check(size: int) -> None:
    if size > limits.OPEN_PARSES:
        message = (
            f"a sentence can go on in more than {limits.OPEN_PARSES:,} ways at one word, which is the limit"
        )
        raise Mistake(message, hint="lower the grammar's `depth`")
