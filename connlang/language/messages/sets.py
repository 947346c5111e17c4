"""Sets of messages with their probabilities, held as a tree of choices and never listed.

A `Slot` is a weighted choice among concepts, feature values and `MessageFrame`s. A `MessageFrame` is a clause
or a phrase, with one independent slot for each field. One message is a `Node`: a tuple of the frame's `Shape`
and a value for each field.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, product
from typing import Any, Literal

from connlang.base.errors import Span
from connlang.base.same_bits import sum_in_order
from connlang.language.check.lexicon import HEAD, Constant

Node = tuple[Any, ...]
Measure = Literal["count", "mass"]

CONCEPT = ""  # the first field of every phrase


@dataclass(frozen=True, eq=False)
class Shape:
    """What all nodes of one frame share. `labels` are its `kind` and its conditions."""

    name: str
    fields: tuple[str, ...]
    roles: frozenset[str]
    labels: Mapping[str, Constant]
    span: Span = field(repr=False)
    unbound: frozenset[str] = frozenset()
    role_events: frozenset[str] = frozenset()
    events: tuple[tuple[str, float], ...] = ()

    @cached_property
    def is_phrase(self) -> bool:
        return self.fields[0] == CONCEPT

    @cached_property
    def positions(self) -> dict[str, int]:
        """The place of each field in a node."""
        return {name: position for position, name in enumerate(self.fields, 1)}


@dataclass(frozen=True, eq=False)
class MessageFrame:
    """A set of clauses or phrases of one shape, with a slot for each field.

    `distinct` are pairs of slots that never hold the same concept.
    """

    shape: Shape
    slots: tuple[Slot, ...]
    distinct: tuple[tuple[int, int], ...] = ()

    @cached_property
    def count(self) -> int:
        return int(self._total("count"))

    @cached_property
    def acceptance(self) -> float:
        """The chance that independent draws from the slots are distinct where they must be."""
        return max(self._total("mass"), 1e-300) if self.distinct else 1.0

    def _total(self, measure: Measure) -> float:
        """Sums by inclusion and exclusion: Σ over sets S of pairs, (-1)^|S| × total with all of S equal."""
        total: float = 0
        for size in range(len(self.distinct) + 1):
            for pairs in combinations(self.distinct, size):
                groups = _joined(pairs, len(self.slots))
                total += (-1) ** size * math.prod(self._alike(group, measure) for group in groups)
        return total

    def _alike(self, group: Sequence[int], measure: Measure) -> float:
        if len(group) == 1:
            return self.slots[group[0]].count if measure == "count" else 1
        first, *others = (self.slots[index].by_concept[measure] for index in group)
        return sum_in_order(
            amount * math.prod(each.get(name, 0) for each in others) for name, amount in first.items()
        )

    def allows(self, node: Node) -> bool:
        concepts = [(concept_of(node[a + 1]), concept_of(node[b + 1])) for a, b in self.distinct]
        return all(first is None or first != second for first, second in concepts)

    def listing(self) -> list[tuple[Node, float]]:
        found = [
            ((self.shape, *(value for value, _ in row)), math.prod(p for _, p in row) / self.acceptance)
            for row in product(*(slot.listing for slot in self.slots))
        ]
        return [entry for entry in found if self.allows(entry[0])] if self.distinct else found


SlotOption = str | MessageFrame | None


@dataclass(frozen=True, eq=False)
class Slot:
    """A weighted choice among concepts, feature values and frames.

    Weights sum to 1. An option of weight 0 can be said and scored, but is never drawn or counted.
    `categories` are those of concepts that here have another category than their usual one.
    """

    options: tuple[SlotOption, ...]
    weights: tuple[float, ...]
    categories: tuple[tuple[str, str], ...] = ()

    @cached_property
    def frames(self) -> tuple[MessageFrame, ...]:
        return tuple(option for option in self.options if isinstance(option, MessageFrame))

    @cached_property
    def is_plain(self) -> bool:
        return not self.frames and HEAD not in self.options

    @cached_property
    def drawable(self) -> list[tuple[SlotOption, float]]:
        return [(option, weight) for option, weight in zip(self.options, self.weights, strict=True) if weight]

    @cached_property
    def by_key(self) -> dict[object, int]:
        """The index of each option, under what `key_of` gives for its values."""
        keys = (option.shape if isinstance(option, MessageFrame) else option for option in self.options)
        return {key: index for index, key in enumerate(keys)}

    @cached_property
    def count(self) -> int:
        return sum(option.count if isinstance(option, MessageFrame) else 1 for option, _ in self.drawable)

    @cached_property
    def height(self) -> int:
        return max((1 + slot.height for frame in self.frames for slot in frame.slots), default=0)

    @cached_property
    def largest(self) -> int:
        """The most clauses and phrases that one value has."""
        return max((1 + sum(slot.largest for slot in frame.slots) for frame in self.frames), default=0)

    @cached_property
    def is_open(self) -> bool:
        """Whether it has a `head` that stands for a phrase outside it."""
        clauses = (frame for frame in self.frames if not frame.shape.is_phrase)
        return HEAD in self.options or any(slot.is_open for frame in clauses for slot in frame.slots)

    @cached_property
    def by_concept(self) -> dict[Measure, dict[str, float]]:
        counts: dict[str, float] = {}
        masses: dict[str, float] = {}
        for option, weight in self.drawable:
            shares: list[tuple[SlotOption, float]] = [(option, 1.0)]
            each = 1
            if isinstance(option, MessageFrame):
                shares = option.slots[0].drawable if option.shape.is_phrase else []
                each = option.count // option.slots[0].count
            for concept, share in shares:
                if isinstance(concept, str):
                    counts[concept] = counts.get(concept, 0) + each
                    masses[concept] = masses.get(concept, 0) + weight * share
        return {"count": counts, "mass": masses}

    @cached_property
    def listing(self) -> list[tuple[Any, float]]:
        """Returns every value that can be drawn, with its probability."""
        return [
            (value, weight * share)
            for option, weight in self.drawable
            for value, share in (option.listing() if isinstance(option, MessageFrame) else [(option, 1.0)])
        ]

    def probability(self, value: Any) -> float | None:
        """Returns a value's probability, or None if it is not among the options."""
        if (index := self.by_key.get(key_of(value))) is None:
            return None
        option, probability = self.options[index], self.weights[index]
        if not isinstance(option, MessageFrame):
            return probability
        for slot, held in zip(option.slots, value[1:], strict=True):
            if (share := slot.probability(held)) is None:
                return None
            probability *= share
        return probability / option.acceptance if option.allows(value) else None


def key_of(value: Any) -> object:
    return value[0] if type(value) is tuple else value


def concept_of(value: Any) -> str | None:
    """The concept of a phrase, or a concept itself; a clause has none."""
    if type(value) is tuple:
        return value[1] if value[0].is_phrase else None
    return value  # type: ignore[no-any-return]


def _joined(pairs: Iterable[tuple[int, int]], size: int) -> list[tuple[int, ...]]:
    groups: list[tuple[int, ...]] = [(index,) for index in range(size)]
    for first, second in pairs:
        merged = tuple(sorted({*groups[first], *groups[second]}))
        for index in merged:
            groups[index] = merged
    return list(dict.fromkeys(groups))


class Interner:
    """The table that makes each slot and frame once, so that equal sets of messages are one object."""

    def __init__(self) -> None:
        self._slots: dict[tuple[Any, ...], Slot] = {}
        self._frames: dict[tuple[Any, ...], MessageFrame] = {}
        self._parts: dict[tuple[Slot, tuple[int, ...]], tuple[float, Slot]] = {}

    def slot(
        self, weighted: Iterable[tuple[SlotOption, float]], categories: Iterable[tuple[str, str]] = ()
    ) -> Slot:
        """Options that all have weight 0 are equally likely, for whoever asks for them."""
        weights: dict[SlotOption, float] = {}
        for option, weight in weighted:
            weights[option] = weights.get(option, 0) + weight
        total = sum_in_order(weights.values())
        shares = tuple(weight / total if total else 1 / len(weights) for weight in weights.values())
        key = (
            tuple(weights),
            shares,
            tuple(pair for pair in dict.fromkeys(categories) if pair[0] in weights),
        )
        return self._slots.setdefault(key, Slot(*key))

    def frame(
        self, shape: Shape, slots: tuple[Slot, ...], distinct: tuple[tuple[int, int], ...] = ()
    ) -> MessageFrame:
        return self._frames.setdefault((shape, slots, distinct), MessageFrame(shape, slots, distinct))

    def only(self, value: Any) -> Slot:
        """The slot that holds one value."""
        if type(value) is tuple:
            value = self.frame(value[0], tuple(map(self.only, value[1:])))
        return self.slot([(value, 1.0)])

    def part(self, slot: Slot, indices: tuple[int, ...]) -> tuple[float, Slot]:
        """The probability of some of the options, and the slot that has only those."""
        if (slot, indices) not in self._parts:
            weighted = [(slot.options[index], slot.weights[index]) for index in indices]
            self._parts[slot, indices] = (
                sum_in_order(w for _, w in weighted),
                self.slot(weighted, slot.categories),
            )
        return self._parts[slot, indices]

    def narrow(self, slot: Slot, path: Sequence[int], indices: tuple[int, ...]) -> tuple[float, Slot] | None:
        """Returns `part` of an inner slot, below slots of one frame each; None if no value is left."""
        if not path:
            return self.part(slot, indices)
        frame, position = slot.frames[0], path[0]
        if (inner := self.narrow(frame.slots[position - 1], path[1:], indices)) is None:
            return None
        slots = (*frame.slots[: position - 1], inner[1], *frame.slots[position:])
        narrowed = self.frame(frame.shape, slots, frame.distinct)
        if frame.distinct and not narrowed.count:
            return None
        return inner[0] * narrowed.acceptance / frame.acceptance, self.slot([(narrowed, 1.0)])
