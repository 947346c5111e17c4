"""The units that words, concepts, roles and event features have, and the named sets of words."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from connlang.base.errors import Mistake, Span, already_reported, suggest
from connlang.corpus.items import LABELS, Inventories, column_key
from connlang.corpus.notation import fold_words
from connlang.model.data.codes import Code
from connlang.syntax.value_nodes import SetName

INVENTORIES = ("words", "concepts", "roles", "events")


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The labels of a network's units, and the named sets of them.

    `columns` are the numeric columns that the network reads, and `unknown` stands for words with no unit.
    `labels` are those that words can have. With `has_sequences`, patterns last for several ticks.
    `stimuli` are the columns that a hand-wired network is shown. If such a network tells `S` from `s`, it
    `keeps_case` in every column.

    Unless it is `complete`, a corpus was mistaken: the labels are stand-ins, and no more is said of them.
    """

    units: Inventories
    columns: tuple[str, ...] = ()
    sets: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    ends: tuple[str, ...] = ()
    unknown: str | None = None
    complete: bool = True
    labels: tuple[str, ...] = ()
    has_sequences: bool = False
    codes: Mapping[str, Code] = field(default_factory=dict)
    written_in: str = "en"  # the language of the training text, by whose rules words are folded
    stimuli: tuple[str, ...] = ()
    keeps_case: bool = False

    @cached_property
    def numbers(self) -> dict[str, dict[str, int]]:
        """Unit numbers, by inventory and label."""
        return {name: {label: n for n, label in enumerate(getattr(self.units, name))} for name in INVENTORIES}

    def inventory(self, name: str, span: Span) -> tuple[str, ...]:
        if name == LABELS:
            if self.complete and not self.labels:
                advice = "give a table the column `labels`, or a grammar `grammar (labels=[...])`"
                raise Mistake("@labels is empty, since the training corpora have no labels", span, advice)
            return self.labels or ("?",)
        if name not in INVENTORIES:
            hint = suggest(f"@{name}", [f"@{each}" for each in INVENTORIES])
            raise Mistake(f"a layer cannot take its size from `@{name}`", span, hint)
        labels: tuple[str, ...] = getattr(self.units, name)
        if not self.complete:
            return ("?",)
        if not labels:
            lacking = "sentences" if name == "words" else "event features" if name == "events" else "messages"
            hint = f'train on items that have them, or list the units: `units @{name} = ["...", "..."]`'
            raise Mistake(f"@{name} is empty, since the training corpora have no {lacking}", span, hint)
        return labels

    def word(self, written: str) -> str | None:
        """The unit of a word that is named in the model, whose letter case may have been folded."""
        folded = fold_words(written, written_in=self.written_in)
        return next((word for word in (written, folded) if word in self.numbers["words"]), None)

    def column_numbers(self, names: Sequence[str]) -> tuple[int, ...]:
        return tuple(self.columns.index(column_key(name)) for name in names)

    def members(self, named: SetName) -> tuple[str, ...]:
        """A class's members as concepts and as words, or the labels of an inventory."""
        if named.name in INVENTORIES:
            labels: tuple[str, ...] = getattr(self.units, named.name)
            return labels
        if named.name in self.sets:
            return self.sets[named.name]
        if named.name == LABELS and self.labels:
            return self.labels
        if not self.complete:
            raise already_reported()
        hint = suggest(str(named), [f"@{name}" for name in self.sets])
        define = f'define it with `units {named} = ["...", "..."]`'
        raise Mistake(f"there is no set `{named}`", named.span, hint or define)

    def word_numbers(self, named: SetName) -> tuple[int, ...]:
        numbers = self.numbers["words"]
        found = sorted({numbers[word] for word in self.members(named) if word in numbers})
        if not found and self.complete:
            raise Mistake(f"no word of `{named}` has a unit in this network", named.span)
        return tuple(found)
