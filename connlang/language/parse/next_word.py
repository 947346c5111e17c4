"""The true distribution of the next word, and the true share of each structure.

Draws that pass the depth or length limit are thrown away, so each stack is weighed by its chance to finish:
P(w | prefix) ∝ Σ over stacks s that remain after w, weight(s) × P(s finishes within the limits).
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from connlang.base.same_bits import sum_in_order
from connlang.language.cfg.nodes import Nonterminal
from connlang.language.check.spelling import Words
from connlang.language.parse.prefix_parser import Element, ParserState, PrefixParser, Stack, Terminal

Vector = NDArray[np.float64]
# Where in a sentence a stream may be, with the chance of each place.
Places = Mapping[tuple[ParserState, int], float]
_KEPT = 300_000  # stacks whose lengths are remembered


class Predictor:
    """The exact next-word model of a context-free grammar.

    `index` gives each word's column. With no `longest`, lengths do not matter and all count as 0.
    """

    def __init__(self, root: Nonterminal, index: Mapping[str, int], end: Words, longest: int | None) -> None:
        self._root, self._index, self._end, self._longest = root, index, end, longest
        self._parser = PrefixParser(root)
        self._size = (longest or 0) + 1
        self._empty = np.eye(1, self._size)[0]
        self._structures: dict[Element, dict[Any, Vector]] = {}
        self._lengths: dict[Stack, Vector] = {}
        self._columns: dict[Terminal, tuple[NDArray[np.intp], Vector]] = {}

    def structures(self) -> dict[Any, float]:
        """The chance that a draw is kept and has each structure."""
        return {name: float(lengths.sum()) for name, lengths in self._by_structure(self._root).items()}

    def _by_structure(self, element: Element) -> dict[Any, Vector]:
        """Returns, for each structure, the chance of finishing with each number of words."""
        if element not in self._structures:
            found: dict[Any, Vector] = {}
            if isinstance(element, Terminal):
                found[None] = sum_in_order(element.words.values()) * np.roll(self._empty, 1)
            for weight, stack, named in self._parser.expansions(element):
                starts = {named: weight * self._empty}
                for inner in stack:
                    starts = self._joined(starts, self._by_structure(inner))
                for name, lengths in starts.items():
                    found[name] = found.get(name, 0) + lengths
            self._structures[element] = found
        return self._structures[element]

    def _joined(self, starts: Mapping[Any, Vector], endings: Mapping[Any, Vector]) -> dict[Any, Vector]:
        found: dict[Any, Vector] = {}
        for named, first in starts.items():
            for name, second in endings.items():
                found[named or name] = found.get(named or name, 0) + self._added(first, second)
        return found

    def _added(self, first: Vector, second: Vector) -> Vector:
        return np.convolve(first, second)[: self._size] if self._longest else first * second

    def _within(self, stack: Stack) -> Vector:
        """The chance that a stack finishes in at most 0, 1, 2 ... words."""
        if stack not in self._lengths:
            if not stack:
                return np.ones(self._size)
            own = sum(self._by_structure(stack[0]).values(), np.zeros(self._size))
            self._lengths[stack] = self._added(own, self._within(stack[1:]))
        return self._lengths[stack]

    def rows(self, words: Sequence[str], alone: bool = False) -> Vector:
        """Returns each word's distribution. With no end marker, a next sentence may begin, unless `alone`."""
        if len(self._lengths) > _KEPT:
            self._lengths = {}
        rows = np.zeros((len(words), len(self._index)))
        state: ParserState | None = self._parser.start()
        for position, word in enumerate(words):
            if state is None:
                break
            rows[position] = self._row(state, position, alone)
            if word not in self._index or not rows[position, self._index[word]]:
                break
            if self._end and word == self._end[0]:
                fill_end(rows, words, position, self._end, self._index)
                break
            state = self._parser.step(state, word)
        return rows

    def stream(self, words: Sequence[str], places: Places) -> tuple[Vector, Places]:
        """The rows for one sentence of a stream with no end markers, and the places after it.

        A listener is not told where sentences begin: P(w | past) = Σ P(place | past) P(w | place).
        """
        rows, start = np.zeros((len(words), len(self._index))), (self._parser.start(), 0)
        # The parser may have let its states go since then.
        places = {(self._parser.state_of(state.shares), at): chance for (state, at), chance in places.items()}
        if not any(self._choices(*place)[1] for place in places):
            places = {start: 1.0}  # nothing, or no whole sentence, came before
        for row, word in zip(rows, words, strict=True):
            ended = sum_in_order(
                chance * self._choices(*place)[1] for place, chance in places.items() if place != start
            )
            after: dict[tuple[ParserState, int], float] = {}
            for (state, position), chance in [*places.items(), (start, ended)]:
                joint = chance * self._choices(state, position)[0]
                row += joint
                fit = joint[self._index[word]] if word in self._index else 0
                if fit and (following := self._parser.step(state, word)):
                    place = following, position + 1 if self._longest else 1
                    after[place] = after.get(place, 0) + fit
            row /= row.sum() or 1
            total = sum_in_order(after.values())
            places = {place: chance / total for place, chance in after.items()}
        return rows, places

    def _row(self, state: ParserState, position: int, alone: bool) -> Vector:
        row, ending = self._choices(state, position)
        if not ending:
            return row
        if position and not alone:
            row = row + ending * self._row(self._parser.start(), 0, alone)
        return row / (row.sum() or 1)

    def _choices(self, state: ParserState, position: int) -> tuple[Vector, float]:
        """The chance of each word, and that of ending here with no marker."""
        room = self._longest - position - 1 if self._longest else 0
        if room not in state.rows:
            row = np.zeros(len(self._index))
            for terminal, remaining in state.moves.items():
                if terminal and room >= 0:
                    columns, shares = self._columns_of(terminal)
                    row[columns] += shares * sum_in_order(
                        p * self._within(stack)[room] for (stack, _), p in remaining.items()
                    )
            whole = sum_in_order(state.moves.get(None, {}).values())
            total = row.sum() + whole or 1
            if self._end:
                row[self._index[self._end[0]]] += whole
            state.rows[room] = row / total, 0.0 if self._end else whole / total
            self._parser.kept += len(row) // 8
        return state.rows[room]  # type: ignore[no-any-return]

    def _columns_of(self, terminal: Terminal) -> tuple[NDArray[np.intp], Vector]:
        if terminal not in self._columns:
            columns = np.array([self._index[word] for word in terminal.words], dtype=np.intp)
            self._columns[terminal] = columns, np.array(list(terminal.words.values()))
        return self._columns[terminal]


def fill_end(rows: Vector, words: Sequence[str], position: int, end: Words, index: Mapping[str, int]) -> None:
    """Makes the end markers certain that follow the first, which is at `position`."""
    for at, marker in zip(range(position + 1, len(words)), end[1:], strict=False):
        rows[at, index[marker]] = 1
        if words[at] != marker:
            break


def rows_among(
    sentences: Sequence[tuple[Words, float]], words: Sequence[str], index: Mapping[str, int]
) -> Vector:
    """The same rows, for a few sentences with their weights."""
    rows = np.zeros((len(words), len(index)))
    for position, word in enumerate(words):
        sentences = [(each, weight) for each, weight in sentences if len(each) > position]
        for each, weight in sentences:
            if each[position] in index:
                rows[position, index[each[position]]] += weight
        rows[position] /= rows[position].sum() or 1
        sentences = [(each, weight) for each, weight in sentences if each[position] == word]
    return rows
