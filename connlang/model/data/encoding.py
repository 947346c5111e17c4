"""Turns items into the unit numbers that an executor reads."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from operator import itemgetter
from typing import Any

import numpy as np

from connlang.base.errors import Diagnostic, Mistake, Span, did_you_mean, nearest
from connlang.corpus.items import Item, Message
from connlang.corpus.regions import BARS
from connlang.ir.arrays import Indices
from connlang.ir.dataset import Dataset, FieldData
from connlang.model.data.codes import Seeds
from connlang.model.data.codings import Coding, Material
from connlang.model.data.fields import BINDINGS, EVENTS, PATTERN, WORD
from connlang.model.data.settling import SCORED, STEP, Settle, ticks_in, time_fields
from connlang.model.data.vocabulary import Vocabulary
from connlang.semantics.expressions import as_number

_MOST_REPORTED = 10
_NOUNS = {"words": "word", "concepts": "concept", "roles": "role", "events": "event feature"}
_NO_MESSAGE = Message()


@dataclass(frozen=True, eq=False)
class Encoder:
    """The encoder of items.

    It makes the pattern and the `fields` that a network reads; one with no use for messages gets none.
    `seeds` are those of the subject whose codes it uses.
    """

    vocabulary: Vocabulary
    fields: Collection[str]
    codings: tuple[Coding, ...] = ()
    settle: Settle | None = None
    seeds: Seeds = field(default_factory=Seeds)

    def encode(self, items: Sequence[Item], span: Span | None = None) -> Dataset:
        """Returns the items as numbers. `span` is blamed for items that were not written anywhere."""
        try:
            dataset = self._encode(items)
        except KeyError:
            raise Mistake.of(list(islice(self._mistakes(items, span), _MOST_REPORTED))) from None
        fields, material = dict(dataset.fields), Material(items, self.vocabulary, self.seeds, span)
        for coding in self.codings:
            names = (each.name for each in coding.fields(self.vocabulary))
            fields.update(zip(names, coding.data(material), strict=True))
        return Dataset(dataset.tick_starts, fields)

    def _encode(self, items: Sequence[Item]) -> Dataset:
        messages = [item.message or _NO_MESSAGE for item in items]
        tick_starts: Indices = np.arange(len(items) + 1)
        fields = {PATTERN: FieldData(values=self._patterns(items))}
        if self.settle:
            tick_starts = tick_starts * ticks_in(self.settle.time, self.settle.step, span=None)
            if STEP.name in self.fields or SCORED.name in self.fields:
                fields |= time_fields(self.settle, len(items))
        elif self.vocabulary.has_sequences:
            tick_starts = _starts([item.ticks or [item.columns] for item in items])
        if WORD in self.fields:
            tick_starts, words = self._words(items)
            fields[WORD] = FieldData(words)
        if BINDINGS in self.fields:
            bindings = [message.bindings for message in messages]
            pairs = np.column_stack([self._units(bindings, 0, "roles"), self._units(bindings, 1, "concepts")])
            fields[BINDINGS] = FieldData(
                pairs, np.fromiter(_each(bindings, 2), np.float64), _starts(bindings)
            )
        if EVENTS in self.fields:
            events = [message.events for message in messages]
            values = np.fromiter(_each(events, 1), np.float64)
            fields[EVENTS] = FieldData(self._units(events, 0, "events"), values, _starts(events))
        return Dataset(tick_starts, fields)

    @property
    def _columns(self) -> tuple[str, ...]:
        """The columns of the pattern. A sequence's numbers come by a coding."""
        return () if self.vocabulary.has_sequences else self.vocabulary.columns

    def _units(self, rows: Iterable[Iterable[Any]], place: int, inventory: str) -> Indices:
        return np.fromiter(map(self.vocabulary.numbers[inventory].__getitem__, _each(rows, place)), np.int32)

    def _words(self, items: Sequence[Item]) -> tuple[Indices, Indices]:
        numbers, unknown = self.vocabulary.numbers["words"], self.vocabulary.unknown
        sentences = [item.words or self.vocabulary.units.words[:1] for item in items]
        words: Iterable[str] = chain.from_iterable(sentences)
        if unknown is not None:
            words = (word if word in numbers else unknown for word in words)
        return _starts(sentences), np.fromiter(map(numbers.__getitem__, words), np.int32)

    def _patterns(self, items: Sequence[Item]) -> Any:
        patterns = np.zeros((len(items), len(self.vocabulary.columns)))
        for index, name in enumerate(self._columns):
            values = [_number(item, name) for item in items]
            if None in values:
                raise KeyError(name)
            patterns[:, index] = values
        return patterns

    def _mistakes(self, items: Sequence[Item], span: Span | None) -> Iterator[Diagnostic]:
        reported: set[tuple[str, str]] = set()
        for item in items:
            for inventory, label in self._labels(item):
                known = self.vocabulary.numbers[inventory]
                if label not in known and (inventory, label) not in reported:
                    reported.add((inventory, label))
                    if label == "|":
                        hint = BARS
                    elif (near := nearest(label, known)) is not None:
                        hint = did_you_mean(near)
                    else:
                        spare = f'units @{inventory} = [@{inventory}, "{label}"]'
                        hint = f"units come from training; a model adds a spare one with `{spare}`"
                    message = f"the {_NOUNS[inventory]} `{label}` has no unit in this network"
                    yield Diagnostic(message, item.span or span, hint)
            for name in self._columns:
                if _number(item, name) is None:
                    yield Diagnostic(f"this item has no number in the column `{name}`", item.span or span)

    def _labels(self, item: Item) -> Iterator[tuple[str, str]]:
        message = item.message or _NO_MESSAGE
        if WORD in self.fields and self.vocabulary.unknown is None:
            yield from (("words", word) for word in item.words)
        if BINDINGS in self.fields:
            for role, concept, _ in message.bindings:
                yield from (("roles", role), ("concepts", concept))
        if EVENTS in self.fields:
            yield from (("events", name) for name, _ in message.events)


def _each(rows: Iterable[Iterable[Any]], place: int) -> Iterator[Any]:
    """Yields that part of every entry of every row."""
    return map(itemgetter(place), chain.from_iterable(rows))


def _number(item: Item, column: str) -> float | None:
    return as_number(item.columns.get(column))


def _starts(rows: Sequence[Sequence[object]]) -> Indices:
    starts = np.zeros(len(rows) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, rows), np.int64, len(rows)), out=starts[1:])
    return starts
