"""The codings of what a hand-wired network is given: timed displays, speech, and the units of a pulse."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from connlang.base import limits
from connlang.base.errors import Mistake, Span, counted, listing, suggest
from connlang.corpus.items import Item, column_key
from connlang.corpus.notation import format_cell
from connlang.ir.arrays import Indices, Reals
from connlang.ir.dataset import Field, FieldData
from connlang.model.data.alphabets import Alphabet, Blend
from connlang.model.data.codings import Coding, Material, check_coded_size
from connlang.model.data.vocabulary import Vocabulary
from connlang.semantics.expressions import as_number

_NEVER = limits.SENTENCE_WORDS + 1  # a cycle that no trial reaches


@dataclass(frozen=True)
class Repertoire:
    """What an input layer can show: a code's symbols by their vectors, or else `units` one by one.

    `owner` is the code, or the layer whose units they are.
    """

    owner: str
    units: tuple[str, ...]
    is_code: bool

    def reader(self, material: Material, cells: Sequence[str]) -> tuple[Alphabet, Callable[[str], Reals]]:
        """Return the reader of a column's cells, and what gives a symbol's vector."""
        if self.is_code:
            code = material.vocabulary.codes[self.owner]
            alphabet = Alphabet(code.listed, cells, f"the code `{self.owner}` has no features for")
            return alphabet, cache(lambda symbol: code.vectors([symbol], material.seeds, any_case=False)[0])
        numbers = {name: unit for unit, name in enumerate(self.units)}
        alphabet = Alphabet(numbers, cells, f"the layer `{self.owner}` has no unit")
        return alphabet, lambda symbol: np.eye(1, len(numbers), numbers[symbol])[0]


def column_texts(items: Sequence[Item], column: str) -> list[str]:
    """Return each item's cell in a column, as text with no spaces around it."""
    key = column_key(column)
    return [format_cell(item.columns.get(key)).strip() for item in items]


def _require_some(material: Material, columns: Sequence[str], cells: Sequence[Sequence[str]]) -> None:
    """Refuse an item that has nothing in any of the columns."""
    items, named = material.items, listing(columns, "or")
    if items and not any(column_key(name) in item.columns for item in items for name in columns):
        raise Mistake(
            f"these items have no column {named}", material.span, suggest(columns[0], items[0].columns)
        )
    for item, *own in zip(items, *cells, strict=True):
        if not any(own):
            raise Mistake(f"this item has nothing in {named}", item.span or material.span)


def _mixed(blend: Blend, vector: Callable[[str], Reals]) -> Reals:
    """Return the sum of the symbols' vectors, each times its share."""
    first, *others = (share * vector(symbol) for symbol, share in blend.items())
    return sum(others, first)


def _sparse_rows(
    cells: Sequence[str], material: Material, pattern: Callable[[str, Span | None], Reals]
) -> FieldData:
    """Return each cell's pattern without its zeros. An empty cell has none."""
    known: dict[str, tuple[Indices, Reals]] = {"": (np.zeros(0, np.int32), np.zeros(0))}
    starts = [0]
    for item, cell in zip(material.items, cells, strict=True):
        if cell not in known:
            values = pattern(cell, item.span or material.span).ravel()
            known[cell] = (units := np.flatnonzero(values).astype(np.int32)), values[units]
        starts.append(starts[-1] + len(known[cell][0]))
        check_coded_size(starts[-1], 1, material.span)
    indices, strengths = zip(*(known[cell] for cell in ("", *cells)), strict=True)
    return FieldData(np.concatenate(indices), np.concatenate(strengths), np.array(starts, np.int64))


@dataclass(frozen=True)
class DisplayCoding(Coding):
    """For each display, its pattern slot by slot, and then its first cycle and the one after its last.

    `onsets` has each display's column, with its first cycle or the column that holds that.
    """

    layer: str
    repertoire: Repertoire
    slots: int
    onsets: tuple[tuple[str, int | str], ...]

    def fields(self, vocabulary: Vocabulary) -> tuple[Field, ...]:
        width = len(self.repertoire.units) * max(1, self.slots)
        patterns = (
            Field(f"{column} on {self.layer}", "sparse", (width,), "item") for column, _ in self.onsets
        )
        return *patterns, Field(f"cycles of {self.layer}", "dense", (2 * len(self.onsets),), "item")

    def data(self, material: Material) -> Iterator[FieldData]:
        columns = [column for column, _ in self.onsets]
        cells = [column_texts(material.items, column) for column in columns]
        _require_some(material, columns, cells)
        for own in cells:
            yield _sparse_rows(own, material, self._patterns(material, own))
        firsts = np.array(
            [list(_first_cycles(material, own, at)) for own, (_, at) in zip(cells, self.onsets, strict=True)]
        ).T.reshape(-1, len(columns))
        # A display lasts until the next begins. Of two that begin together, the later in the list is shown.
        order, ends = np.argsort(firsts, 1, kind="stable"), np.full_like(firsts, _NEVER)
        np.put_along_axis(ends, order[:, :-1], np.take_along_axis(firsts, order[:, 1:], 1), 1)
        yield FieldData(values=np.stack([firsts, ends], 2).reshape(len(firsts), -1).astype(np.float64))

    def _patterns(self, material: Material, cells: Sequence[str]) -> Callable[[str, Span | None], Reals]:
        alphabet, vector = self.repertoire.reader(material, cells)

        def pattern(cell: str, span: Span | None) -> Reals:
            if not self.slots:
                return _mixed(alphabet.listed(cell, span), vector)
            if len(blends := alphabet.blends(cell, span)) > self.slots:
                raise too_long(cell, len(blends), self.layer, counted(self.slots, "slot"), span)
            return np.array([_mixed(blend, vector) for blend in blends])

        return pattern


def too_long(cell: str, symbols: int, layer: str, room: str, span: Span | None, hint: str = "") -> Mistake:
    """Return the mistake of a cell whose symbols do not fit the `room` that a layer has."""
    return Mistake(f"`{cell}` has {counted(symbols, 'symbol')}, but `{layer}` has {room}", span, hint or None)


def _first_cycles(material: Material, cells: Iterable[str], onset: int | str) -> Iterator[int]:
    for item, cell in zip(material.items, cells, strict=True):
        first = as_number(item.columns.get(column_key(onset))) if isinstance(onset, str) else onset
        if cell and (first is None or first < 1 or first != int(first)):
            message = f"this item needs a cycle in the column `{onset}`: a whole number from 1"
            typed = f"type {listing(material.vocabulary.stimuli)} in that order, with commas between"
            raise Mistake(message, item.span or material.span, None if item.span else typed)
        yield int(min(first, _NEVER)) if cell and first else _NEVER


@dataclass(frozen=True)
class SpeechCoding(Coding):
    """A string of symbols that overlap in time, as [features, slices]."""

    layer: str
    repertoire: Repertoire
    column: str
    slices: int
    every: int
    silence: str | None

    def fields(self, vocabulary: Vocabulary) -> tuple[Field, ...]:
        width = len(self.repertoire.units) * self.slices
        return (Field(f"{self.column} on {self.layer}", "sparse", (width,), "item"),)

    def data(self, material: Material) -> Iterator[FieldData]:
        cells = column_texts(material.items, self.column)
        _require_some(material, [self.column], [cells])
        alphabet, vector = self.repertoire.reader(material, cells)
        room = (self.slices - 1) // self.every
        distances = np.abs(np.arange(self.slices) - self.every * np.arange(1, room + 1)[:, None])
        ramps = np.maximum(0, 1 - distances / self.every)

        def pattern(cell: str, span: Span | None) -> Reals:
            # X(i, t) = min(1, Σ over m of V(symbol m, i) × max(0, 1 - |t - every × m| / every))
            blends = self._between_silences(alphabet.blends(cell, span))
            if len(blends) > room:
                hint = (
                    f"{'with its silences, ' if self.silence else ''}it needs {len(blends) * self.every + 1}"
                )
                raise too_long(cell, len(blends), self.layer, f"slices for {room}", span, f"{hint} slices")
            x = np.zeros((len(self.repertoire.units), self.slices))
            for m, blend in enumerate(blends):
                near = slice(self.every * m + 1, self.every * (m + 2))
                x[:, near] += _mixed(blend, vector)[:, None] * ramps[m, near]
            return np.minimum(x, 1)

        yield _sparse_rows(cells, material, pattern)

    def _between_silences(self, blends: list[Blend]) -> list[Blend]:
        if self.silence is None:
            return blends
        silence = [{self.silence: 1.0}]
        before, after = ([] if end == silence else silence for end in (blends[:1], blends[-1:]))
        return before + blends + after


@dataclass(frozen=True)
class PulseCoding(Coding):
    """The units that an item's cell names. `targets` has the units and strengths of each name."""

    layer: str
    width: int
    column: str
    owner: str
    targets: tuple[tuple[str, tuple[tuple[int, float], ...]], ...]

    def fields(self, vocabulary: Vocabulary) -> tuple[Field, ...]:
        return (Field(f"{self.column} of {self.owner} on {self.layer}", "sparse", (self.width,), "item"),)

    def data(self, material: Material) -> Iterator[FieldData]:
        cells = column_texts(material.items, self.column)
        if len(material.vocabulary.stimuli) == 1:  # beside other input, it may be left out
            _require_some(material, [self.column], [cells])
        targets: Mapping[str, tuple[tuple[int, float], ...]] = dict(self.targets)
        alphabet = Alphabet(targets, cells, f"the layer `{self.owner}` has no unit")

        def pattern(cell: str, span: Span | None) -> Reals:
            values = np.zeros(self.width)
            for name, share in alphabet.listed(cell, span).items():
                for unit, strength in targets[name]:
                    values[unit] += share * strength
            return values

        yield _sparse_rows(cells, material, pattern)
