"""Finds the nested messages that flatten to a user's bindings and events."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from connlang.base.same_bits import sum_in_order
from connlang.corpus.items import Message
from connlang.language.check.lexicon import HEAD
from connlang.language.messages.flatten import Flattener, numbered
from connlang.language.messages.sets import MessageFrame, Node, Slot

T = TypeVar("T")

MOST_READINGS = 20_000  # that are looked at, where a message leaves much unbound


class Readings(NamedTuple):
    """The nested messages that a flat one may stand for, and whether the search came to its end."""

    nodes: list[Node]
    are_all: bool


class _Place(NamedTuple):
    """Where a filler stands in the flat message.

    `role` is None where nothing is bound. `is_core` is false for what only hangs on a phrase.
    """

    role: str | None
    is_core: bool = True


def unflatten(message: Message, slot: Slot, flattener: Flattener, known_events: Collection[str]) -> Readings:
    """Returns a flat message's readings. What it leaves open, such as the tense, takes every value.

    A message that the grammar would never draw, such as a cake that eats, is read with the grammar's frames
    and its own concepts.
    """
    wanted = {(binding.role, binding.concept): binding.strength for binding in message.bindings}
    events = {name for name, value in message.events if value and name in known_events}

    def distance(own: Message) -> tuple[float, int]:
        strengths = sum_in_order(abs(binding.strength - wanted[binding[:2]]) for binding in own.bindings)
        return round(strengths, 6), len(events.symmetric_difference(name for name, _ in own.events))

    are_all = True
    for is_strict in (True, False):
        search = _Search(wanted, events, flattener, is_strict)
        nodes = (node for frame in slot.frames for node, _ in search.clause(frame, 0))
        flat = ((node, flattener.message(node)) for node in search.first(nodes))
        fitting = [
            (node, distance(own)) for node, own in flat if {b[:2] for b in own.bindings} == wanted.keys()
        ]
        are_all &= not search.was_cut
        if fitting:
            least = min(each for _, each in fitting)
            return Readings([node for node, each in fitting if each == least], are_all)
    return Readings([], are_all)


class _Search:
    """A search for the values that bind just what is wanted, each with the number of the next clause."""

    def __init__(
        self, wanted: Mapping[tuple[str, str], float], events: set[str], flattener: Flattener, is_strict: bool
    ):
        self.flattener, self.lexicon = flattener, flattener.lexicon
        self.events, self.is_strict = events, is_strict
        self.by_role: dict[str, dict[str, float]] = {}
        for (role, concept), strength in wanted.items():
            self.by_role.setdefault(role, {})[concept] = strength
        self._found: dict[tuple[Slot, _Place, int, int], list[tuple[Any, int]]] = {}
        self.was_cut = False

    def first(self, found: Iterable[T]) -> Iterator[T]:
        """Yields as many readings as are looked at."""
        rest = iter(found)
        yield from islice(rest, MOST_READINGS)
        self.was_cut |= next(rest, None) is not None

    def clause(self, frame: MessageFrame, number: int) -> Iterator[tuple[Node, int]]:
        return self._fields(frame, (frame.shape,), number, None, number + 1)

    def _fields(
        self, frame: MessageFrame, start: Node, number: int, place: _Place | None, following: int
    ) -> Iterator[tuple[Node, int]]:
        """Yields the readings of a frame's fields. `place` is that of the phrase, if the frame is one."""
        shape, index = frame.shape, len(start) - 1
        if index == len(shape.fields):
            yield start, following
            return
        name, slot = shape.fields[index], frame.slots[index]
        values: Iterable[tuple[Any, int]]
        if name and name not in shape.roles:
            values = ((value, following) for value in self._feature(name, slot, number, place))
        else:
            role = place.role if place else numbered(name, number)
            inner = _Place(None if name in shape.unbound else role, not place or (place.is_core and not name))
            values = (self._filler if place else self._whole)(slot, inner, number, following)
        for value, after in values:
            yield from self._fields(frame, (*start, value), number, place, after)

    def _feature(self, name: str, slot: Slot, number: int, place: _Place | None) -> list[str]:
        feature = self.lexicon.features[name]
        values = [str(each) for each in slot.options] if self.is_strict else list(feature.weights)
        if place is None:
            stated = [value for value in feature.weights if numbered(value.upper(), number) in self.events]
            return [value for value in values if value in stated] if stated and feature.is_event else values
        if place.role is None:
            return values
        given = self.by_role.get(place.role, {})

        def is_nearest(concept: str, strength: float) -> bool:
            rivals = (
                abs(other - given[concept]) for name, other in feature.bound.values() if name == concept
            )
            return concept in given and abs(strength - given[concept]) == min(rivals)

        return [value for value in values if value not in feature.bound or is_nearest(*feature.bound[value])]

    def _whole(self, slot: Slot, place: _Place, number: int, following: int) -> Iterable[tuple[Any, int]]:
        """The fillers of a clause's role."""
        if (key := (slot, place, number, following)) not in self._found:
            wanted = self.by_role.get(place.role or "", {}).keys()
            self._found[key] = [
                (value, after)
                for value, after in self.first(self._filler(*key))
                if not place.role or value == HEAD or dict(self.flattener.concepts(value)).keys() == wanted
            ]
        return self._found[key]

    def _filler(self, slot: Slot, place: _Place, number: int, following: int) -> Iterable[tuple[Any, int]]:
        for value in self._plain(slot, place):
            yield value, following
        for frame in slot.frames:
            if frame.shape.is_phrase:
                yield from self._fields(frame, (frame.shape,), number, place, following)
            else:
                yield from self.clause(frame, following)

    def _plain(self, slot: Slot, place: _Place) -> list[Any]:
        if place.role is None:
            return [each for each in slot.options if not isinstance(each, MessageFrame)]
        silent = [each for each in (None, HEAD, *sorted(self.lexicon.conceptless)) if each in slot.by_key]
        given = [self.lexicon.bound_as.get(concept) for concept in self.by_role.get(place.role, ())]
        takes_any = (
            not self.is_strict and place.is_core and any(type(o) is str and o != HEAD for o in slot.options)
        )
        return silent + [each for each in given if each and (takes_any or each in slot.by_key)]
