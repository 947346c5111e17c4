"""Turns items into the unit numbers that an executor reads."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from operator import itemgetter
from typing import Any

import numpy as np

from connlang.base.errors import Diagnostic, Mistake, Span, suggest
from connlang.corpus.items import Item, Message
from connlang.model.data.vocabulary import Vocabulary
from connlang.plan.data import Examples, Indices
from connlang.plan.plan import Plan
from connlang.semantics.expressions import as_number

_MOST_REPORTED = 10
_NOUNS = {"words": "word", "concepts": "concept", "roles": "role", "events": "event feature"}
_NO_MESSAGE = Message()


@dataclass(frozen=True, eq=False)
class Encoder:
    """What the plan has no use for, such as the messages of a plain recurrent network, is left out."""

    vocabulary: Vocabulary
    plan: Plan
    hears_words: bool

    def encode(self, items: Sequence[Item], span: Span | None = None) -> Examples:
        """`span` is blamed for items that were not written anywhere."""
        try:
            return self._encode(items)
        except KeyError:
            raise Mistake.of(list(islice(self._mistakes(items, span), _MOST_REPORTED))) from None

    def _encode(self, items: Sequence[Item]) -> Examples:
        numbers, messages = self.vocabulary.numbers, [item.message or _NO_MESSAGE for item in items]
        bindings = [message.bindings if self.plan.roles else () for message in messages]
        events = [message.events if self.plan.events else () for message in messages]

        def field(rows: Iterable[Iterable[Any]], index: int, inventory: str | None = None) -> Any:
            values = map(itemgetter(index), chain.from_iterable(rows))
            if inventory is None:
                return np.fromiter(values, np.float64)
            return np.fromiter(map(numbers[inventory].__getitem__, values), np.int32)

        return Examples(
            *self._words(items),
            _starts(bindings),
            field(bindings, 0, "roles"),
            field(bindings, 1, "concepts"),
            field(bindings, 2),
            _starts(events),
            field(events, 0, "events"),
            field(events, 1),
            self._patterns(items),
        )

    def _words(self, items: Sequence[Item]) -> tuple[Indices, Indices]:
        if not self.hears_words:
            return np.arange(len(items) + 1), np.zeros(len(items), np.int32)
        numbers, unknown = self.vocabulary.numbers["words"], self.vocabulary.unknown
        sentences = [item.words or self.vocabulary.units.words[:1] for item in items]
        words: Iterable[str] = chain.from_iterable(sentences)
        if unknown is not None:
            words = (word if word in numbers else unknown for word in words)
        return _starts(sentences), np.fromiter(map(numbers.__getitem__, words), np.int32)

    def _patterns(self, items: Sequence[Item]) -> Any:
        patterns = np.zeros((len(items), len(self.vocabulary.columns)))
        for index, name in enumerate(self.vocabulary.columns):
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
                    hint = suggest(label, known) or ""
                    if not hint.startswith("did"):
                        spare = f'units @{inventory} = [@{inventory}, "{label}"]'
                        hint = f"units come from training; a model adds a spare one with `{spare}`"
                    message = f"the {_NOUNS[inventory]} `{label}` has no unit in this network"
                    yield Diagnostic(message, item.span or span, hint)
            for name in self.vocabulary.columns:
                if _number(item, name) is None:
                    yield Diagnostic(f"this item has no number in the column `{name}`", item.span or span)

    def _labels(self, item: Item) -> Iterator[tuple[str, str]]:
        message = item.message or _NO_MESSAGE
        if self.hears_words and self.vocabulary.unknown is None:
            yield from (("words", word) for word in item.words)
        for role, concept, _ in message.bindings if self.plan.roles else ():
            yield from (("roles", role), ("concepts", concept))
        yield from (("events", name) for name, _ in message.events if self.plan.events)


def _number(item: Item, column: str) -> float | None:
    return as_number(item.columns.get(column))


def _starts(rows: Sequence[Sequence[object]]) -> Indices:
    starts = np.zeros(len(rows) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, rows), np.int64, len(rows)), out=starts[1:])
    return starts
