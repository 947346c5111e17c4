"""A language unfolded into a finite, weighted context-free grammar without cycles.

A `Nonterminal` is a rule's name with the sets of messages that its arguments come from. Its tree first looks
at the message (`Branch`), then picks a rule (`Choice`), and ends in a right side (`Production`) whose symbols
depend on separate parts of the message. With a message in hand, the tree says it; with the branches'
probabilities in place of a message, it is the grammar of the whole language.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, NamedTuple

from connlang.language.check.lexicon import Constant
from connlang.language.messages.case_split import Groups, Path
from connlang.language.messages.sets import Slot

Words = tuple[str, ...]
Events = tuple[tuple[str, float], ...]
CRITICAL = ""  # stands before the critical word; no word is empty


@dataclass(eq=False, slots=True)
class Lexical:
    """The words for what is at `path` or, with no path, for a draw from the slot."""

    path: Path | None
    slot: Slot
    steps: tuple[str, ...]
    forms: Mapping[Any, Words]


@dataclass(eq=False, slots=True)
class Call:
    """`paths` lead from the caller's arguments to those of the unit."""

    unit: Nonterminal
    paths: tuple[Path, ...]


Symbol = str | Lexical | Call


class Note(NamedTuple):
    """What a rule adds to its item. `cue` is for the clause at `path`, or else for the main clause."""

    conditions: tuple[tuple[str, Constant], ...]
    cue: Events
    path: Path | None

    def seen_from(self, call: Call) -> Note:
        return (
            Note(self.conditions, self.cue, call.paths[self.path[0]] + self.path[1:]) if self.path else self
        )


@dataclass(eq=False, slots=True)
class Production:
    symbols: tuple[Symbol, ...]
    note: Note | None = None
    is_too_deep: bool = False


@dataclass(eq=False, slots=True)
class Branch:
    path: Path
    by_key: Mapping[object, Tree]
    weighted: tuple[tuple[float, Tree], ...]


@dataclass(eq=False, slots=True)
class Choice:
    weighted: tuple[tuple[float, Tree], ...]
    bounds: list[float] = field(init=False)

    def __post_init__(self) -> None:
        self.bounds = bounds_of([weight for weight, _ in self.weighted])


Tree = Production | Branch | Choice
Observed = dict[Path, tuple[Slot, Groups | None]]


@dataclass(eq=False, slots=True)
class Nonterminal:
    """`observed` are the slots on which its words depend, with the groups that it tells apart (None: all).

    It `can_finish` if it does so for all of its arguments, and is `fixed` if they settle its words.
    `known` keeps the words of a fixed unit that has few possible arguments.
    """

    tree: Tree
    observed: Observed
    can_finish: bool
    is_fixed: bool
    is_cued: bool
    known: dict[tuple[Any, ...], Words] | None


def bounds_of(weights: list[float] | tuple[float, ...]) -> list[float]:
    """For `bisect` with a uniform draw, which then never lands on a weight of 0."""
    sums = list(accumulate(weights))
    return [each / sums[-1] for each in sums]


def bodies(tree: Tree, weight: float = 1.0) -> Iterator[tuple[float, Production]]:
    if isinstance(tree, Production):
        yield weight, tree
    else:
        for share, inner in tree.weighted:
            yield from bodies(inner, weight * share)


def structure_of(body: Production) -> Any:
    return dict(body.note.conditions).get("structure") if body.note else None


def value_at(arguments: tuple[Any, ...], path: Path) -> Any:
    value: Any = arguments
    for position in path:
        value = value[position]
    return value
