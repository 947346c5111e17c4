"""What a network hears and what it means."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from connlang.base.errors import Diagnostic, Span

if TYPE_CHECKING:
    from connlang.corpus.tokenising import Tokeniser

Cell = str | int | float | bool | None


class Binding(NamedTuple):
    """A concept in a role. Both are upper case."""

    role: str
    concept: str
    strength: float = 1.0


class Message(NamedTuple):
    """What the network is given: role-concept bindings, and event features (upper case) with their values."""

    bindings: tuple[Binding, ...] = ()
    events: tuple[tuple[str, float], ...] = ()


class Region(NamedTuple):
    """A stretch of a sentence that is scored as one: the words before `stop` that no earlier region has.

    `text` is as it was written. `columns` are its own, such as a reading time.
    """

    name: Cell
    text: str
    stop: int
    columns: Mapping[str, Cell]


class Readings(NamedTuple):
    """The readers' rows for one item: whose each is, the index of its region, and its cell in each column."""

    readers: Sequence[Cell]
    regions: Sequence[int]
    columns: Mapping[str, Sequence[Cell]]


class Place(NamedTuple):
    """What tells an item from all others: the file or corpus that it comes from, and its number there.

    `sentence` counts the sentences of a story from 1, and is 0 outside one. `story` tells the stories of one
    item apart, since each of its conditions may be one.
    """

    corpus: str
    number: Cell
    sentence: int = 0
    story: int = 0


LABELS, END_LABEL = "labels", "end"  # the column with a label for each word, and that of an end marker
NO_CELLS: Mapping[str, Cell] = {}  # shared by the millions of items that have none


@dataclass(frozen=True, slots=True)
class Item:
    """A sentence with or without its message or, with no words, a numeric pattern of one tick.

    `words` include the end markers, and `critical` is an index into them. `columns` are the item's
    conditions and numbers. `span` is where it was written. `meaning` is the grammar's own record of what
    was meant, which may hold more than the network is given; nothing but the grammar looks inside it.
    `before_unknown` are the words before the rare ones became the unknown word, if any did. If there are
    `regions`, they cover all the words. A sequence of patterns has the numbers of each of its `ticks`.
    It has a `place` only if its column `item` could be another item's too, or it is part of a story.
    `text` is the sentence as it was written, if it was in one piece. `in_prose` is its number among
    the sentences of a running text, from 1. `readings` are what each reader did at its regions.
    """

    words: tuple[str, ...]
    message: Message | None = None
    columns: Mapping[str, Cell] = field(default_factory=lambda: NO_CELLS)
    critical: int | None = None
    span: Span | None = field(default=None, compare=False, repr=False)
    meaning: object = field(default=None, compare=False, repr=False)
    before_unknown: tuple[str, ...] | None = field(default=None, compare=False, repr=False)
    regions: tuple[Region, ...] = ()
    ticks: tuple[Mapping[str, Cell], ...] = ()
    place: Place | None = field(default=None, compare=False, repr=False)
    text: str | None = field(default=None, compare=False, repr=False)
    in_prose: int = field(default=0, compare=False, repr=False)
    readings: Readings | None = field(default=None, repr=False)

    @property
    def written_words(self) -> tuple[str, ...]:
        return self.before_unknown or self.words


def whole_region(item: Item) -> Region:
    """Returns a whole sentence as one region, which has no name."""
    texts = item.text.split() if item.text else [region.text for region in item.regions if region.text]
    return Region(None, " ".join(texts or item.written_words), len(item.words), NO_CELLS)


def column_key(heading: str) -> str:
    """Returns the name under which an item holds a column: in lower case, with single spaces."""
    return " ".join(heading.lower().split())


def place_of_item(item: Item, corpus: str, number: int) -> Place:
    """Returns the place of the item that is that corpus's first, second or later one."""
    if item.place:
        return item.place._replace(corpus=item.place.corpus or corpus)
    named = item.columns.get("item")
    return Place(corpus, f"row {number}" if named is None else named)


@dataclass(frozen=True)
class Corpus:
    """A sequence of items.

    `columns` names every column that an item may have, in order; an item may lack some. `unknown` is the word
    that stands for all those outside the vocabulary, whether or not an item has it. `region_columns` are
    those of the regions, or None if the items have no regions. `held_out` are further items, kept apart for
    tests. `tokeniser` cut its text, if it was read.
    """

    items: tuple[Item, ...]
    columns: tuple[str, ...] = ()
    warnings: tuple[Diagnostic, ...] = ()
    unknown: str | None = None
    region_columns: tuple[str, ...] | None = None
    held_out: tuple[Item, ...] = ()
    tokeniser: Tokeniser | None = field(default=None, compare=False)

    def with_warning(self, message: str, span: Span | None, hint: str | None = None) -> Corpus:
        return replace(self, warnings=(*self.warnings, Diagnostic(message, span, hint, "warning")))


@dataclass(frozen=True)
class Inventories:
    """The labels of `@words`, `@concepts`, `@roles` and `@events`, in the order of their units."""

    words: tuple[str, ...] = ()
    concepts: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()
    events: tuple[str, ...] = ()

    @classmethod
    def of(cls, items: Iterable[Item]) -> Inventories:
        """Everything that occurs, sorted, so that the order of the items does not matter."""
        words: set[str] = set()
        bindings: set[Binding] = set()
        events: set[str] = set()
        for item in items:
            words.update(item.words)
            if item.message:
                bindings.update(item.message.bindings)
                events.update(name for name, _ in item.message.events)
        concepts, roles = {each.concept for each in bindings}, {each.role for each in bindings}
        return cls(*(tuple(sorted(labels)) for labels in (words, concepts, roles, events)))

    def __or__(self, other: Inventories) -> Inventories:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Inventories(*(tuple(dict.fromkeys(mine + theirs)) for mine, theirs in pairs))
