"""Realises one message as a sentence: one of its realisations by chance, or all of them."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from connlang.base import limits
from connlang.base.errors import Mistake
from connlang.language.cfg.nodes import (
    Branch,
    CallSymbol,
    CfgProduction,
    Lexical,
    Nonterminal,
    Symbol,
    Tree,
    bounds_of,
    value_at,
)
from connlang.language.check.marks import is_word
from connlang.language.check.spelling import Words
from connlang.language.messages.notes import Note
from connlang.language.messages.sets import Slot, key_of


class TooDeep(Exception):
    """The draw ran into the depth limit."""


class TooLong(Exception):
    """The draw has more words than a sentence may have."""


class Realisation(NamedTuple):
    """One sentence for a message. `notes` are those of the rules that were used, outermost first."""

    words: Words
    notes: tuple[Note, ...] = ()

    @property
    def conditions(self) -> dict[str, Any]:
        return {name: value for note in reversed(self.notes) for name, value in note.conditions}

    @property
    def structure(self) -> Any:
        return next(
            (value for note in self.notes for name, value in note.conditions if name == "structure"), None
        )


class Realiser:
    """A sampler of realisations.

    `random` gives uniform draws. The caller sets `steps` to 0 before each sentence.
    """

    def __init__(self, random: Callable[[], float]) -> None:
        self.random = random
        self.steps = 0
        self._bounds: dict[Slot, list[float]] = {}

    def realise(
        self, nonterminal: Nonterminal, arguments: tuple[Any, ...], words: list[str], notes: list[Note]
    ) -> None:
        """Add the nonterminal's words and notes. Every item passes here, so the loops are written out."""
        tree: Any = nonterminal.tree
        value: Any
        while (kind := type(tree)) is not CfgProduction:
            if kind is Branch:
                value = arguments
                for position in tree.path:
                    value = value[position]
                tree = tree.by_key[value[0] if type(value) is tuple else value]
            else:
                tree = tree.weighted[bisect(tree.bounds, self.random())][1]
        if tree.note:
            notes.append(tree.note)
        elif tree.is_too_deep:
            raise TooDeep
        for symbol in tree.symbols:
            if (kind := type(symbol)) is CallSymbol:
                given = []
                for path in symbol.paths:
                    value = arguments
                    for position in path:
                        value = value[position]
                    given.append(value)
                known = symbol.nonterminal.known
                if known is not None and (found := known.get(tuple(given))) is not None:
                    words += found
                else:
                    self._call(symbol, tuple(given), words, notes)
            elif kind is str:
                words.append(symbol)
            else:
                words += symbol.forms[
                    value_at(arguments, symbol.path) if symbol.path else self._draw(symbol.slot)
                ]

    def _call(
        self, call: CallSymbol, arguments: tuple[Any, ...], words: list[str], notes: list[Note]
    ) -> None:
        nonterminal, first_word, first_note = call.nonterminal, len(words), len(notes)
        self.steps += 1
        if self.steps > limits.SENTENCE_STEPS:
            raise Mistake(f"one sentence takes more than {limits.SENTENCE_STEPS:,} steps, which is the limit")
        self.realise(nonterminal, arguments, words, notes)
        if len(words) > 2 * limits.SENTENCE_WORDS:  # marks may be among them
            raise TooLong
        if nonterminal.known is not None:
            nonterminal.known[arguments] = tuple(words[first_word:])
        elif nonterminal.is_cued and call.paths != ((0,),):
            notes[first_note:] = [note.for_caller(call.paths) for note in notes[first_note:]]

    def _draw(self, slot: Slot) -> Any:
        if len(slot.options) == 1:
            return slot.options[0]
        if slot not in self._bounds:
            self._bounds[slot] = bounds_of(slot.weights)
        return slot.options[bisect(self._bounds[slot], self.random())]


class RealisationLister:
    """A lister of all realisations with their probabilities, 0 included.

    With `within`, it lists only those inside these words. If `marked`, the marks among the words stay in.
    `alike` gives the word that is listed in place of another.
    """

    def __init__(
        self,
        within: Sequence[str] | None = None,
        marked: bool = False,
        most: int = limits.LISTED,
        alike: Mapping[str, str] | None = None,
    ) -> None:
        self._alike = alike
        self._within = None if within is None else f" {' '.join(within)} "
        self._marked, self._most = marked, most
        self._found: dict[tuple[Nonterminal, tuple[Any, ...]], dict[Realisation, float]] = {}

    def of(self, nonterminal: Nonterminal, arguments: tuple[Any, ...]) -> dict[Realisation, float]:
        if (nonterminal, arguments) not in self._found:
            found: dict[Realisation, float] = {}
            for weight, production in open_productions(nonterminal.tree, arguments, 1.0):
                for realisation, share in self._production(production, arguments).items():
                    found[realisation] = found.get(realisation, 0) + weight * share
                self._check(len(found))
            self._found[nonterminal, arguments] = found
        return self._found[nonterminal, arguments]

    def _check(self, count: int) -> None:
        if count > self._most:
            raise Mistake(f"there are more than {self._most:,} sentences to list, which is the limit")

    def _production(self, production: CfgProduction, arguments: tuple[Any, ...]) -> dict[Realisation, float]:
        starts = {Realisation((), (production.note,) if production.note else ()): 1.0}
        for symbol in production.symbols:
            if not starts:
                break
            endings = self._symbol(symbol, arguments)
            if (alike := self._alike) and not isinstance(symbol, CallSymbol):
                endings = [(Realisation(levelled(each.words, alike)), share) for each, share in endings]
            longer: dict[Realisation, float] = {}
            for start, weight in starts.items():
                for ending, share in endings:
                    words = start.words + ending.words
                    if max(len(words), len(start.notes) + len(ending.notes)) > limits.SENTENCE_WORDS:
                        continue
                    if self._within is None or not words or f" {' '.join(words)} " in self._within:
                        realisation = Realisation(words, start.notes + ending.notes)
                        longer[realisation] = longer.get(realisation, 0) + weight * share
                self._check(len(longer))
            starts = longer
        return starts

    def _symbol(self, symbol: Symbol, arguments: tuple[Any, ...]) -> list[tuple[Realisation, float]]:
        if isinstance(symbol, str):
            return [(Realisation((symbol,) if is_word(symbol) or self._marked else ()), 1.0)]
        if isinstance(symbol, Lexical):
            if symbol.path:
                return [(Realisation(symbol.forms[value_at(arguments, symbol.path)]), 1.0)]
            return [
                (Realisation(symbol.forms[o]), p)
                for o, p in zip(symbol.slot.options, symbol.slot.weights, strict=True)
            ]
        given = tuple([value_at(arguments, path) for path in symbol.paths])
        if (known := symbol.nonterminal.known) and (words := known.get(given)) is not None:
            words = words if self._marked else tuple(filter(is_word, words))
            return [(Realisation(levelled(words, self._alike) if self._alike else words), 1.0)]
        inner = self.of(symbol.nonterminal, given)
        if not symbol.nonterminal.is_cued:
            return list(inner.items())
        return [
            (Realisation(s.words, tuple(note.for_caller(symbol.paths) for note in s.notes)), p)
            for s, p in inner.items()
        ]


def levelled(words: Words, alike: Mapping[str, str]) -> Words:
    return tuple(alike.get(word, word) for word in words)


def open_productions(
    tree: Tree, arguments: tuple[Any, ...], weight: float
) -> Iterator[tuple[float, CfgProduction]]:
    """Yields the productions that can say these arguments, with their probabilities."""
    while isinstance(tree, Branch):
        tree = tree.by_key[key_of(value_at(arguments, tree.path))]
    if not isinstance(tree, CfgProduction):
        for share, inner in tree.weighted:
            yield from open_productions(inner, arguments, weight * share)
    elif not tree.is_too_deep:
        yield weight, tree
