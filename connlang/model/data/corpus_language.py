"""A grammar's language as a corpus uses it, with any words that `replace=` exchanged."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from connlang.corpus.items import Item
from connlang.ir.arrays import Reals
from connlang.language import CheckedGrammar, CompiledLanguage, Score
from connlang.language.parse.next_word import Places


class Reorderings(NamedTuple):
    """A generated corpus's `move=`, `swap=` and `order=`, as `CheckedGrammar.language` takes them."""

    moves: tuple[tuple[str, str], ...] = ()
    swaps: tuple[tuple[str, str], ...] = ()
    order: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class CorpusLanguage:
    """A grammar's language, as a corpus uses it.

    `exchanged` gives the corpus's word for a word of the grammar.
    """

    grammar: CheckedGrammar
    language: CompiledLanguage
    exchanged: Mapping[str, str] = field(default_factory=dict)
    reorderings: Reorderings = field(default_factory=Reorderings)

    @property
    def name(self) -> str:
        return self.language.name

    def replacing(self, words: Mapping[str, str]) -> CorpusLanguage:
        now = {old: words.get(new, new) for old, new in self.exchanged.items()}
        return replace(self, exchanged={**words, **now}) if words else self

    @cached_property
    def _original(self) -> dict[str, str]:
        return {new: old for old, new in self.exchanged.items()}

    def as_grammar(self, words: Sequence[str]) -> list[str]:
        return [self._original.get(word, word) for word in words]

    def _as_corpus(self, words: Sequence[str]) -> tuple[str, ...]:
        return tuple(self.exchanged.get(word, word) for word in words)

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The labels of the columns of `next_words`."""
        return self._as_corpus(self.language.inventories.words)

    @cached_property
    def spoken(self) -> frozenset[str]:
        """The words that its sentences can have, end markers aside."""
        return frozenset(self._as_corpus(list(self.language.findings.words)))

    @property
    def merged(self) -> list[str]:
        """The corpus's words that stand for more than one word that the language says."""
        said = Counter(self._as_corpus(list(dict.fromkeys(self.language.findings.words))))
        return [word for word, count in said.items() if count > 1]

    @property
    def end(self) -> tuple[str, ...]:
        return self._as_corpus(self.language.end)

    @property
    def structures(self) -> set[str]:
        named = (*self.language.findings.conditions, *self.language.conditions.items())
        return {str(value) for name, value in named if name == "structure"}

    @property
    def rule_conditions(self) -> list[str]:
        """The names of the `conditions` that its rules have."""
        names = (name for name, _ in self.language.findings.conditions if name != "structure")
        return list(dict.fromkeys(names))

    def sets(self) -> dict[str, tuple[str, ...]]:
        """Each class's members, as concepts and as words."""
        sets = {name: tuple(members) for name, members in self.grammar.classes.items()}
        for name, words in self.language.word_classes.items():
            sets[name] = sets.get(name, ()) + self._as_corpus(sorted(words))
        return sets

    def class_of(self, word: str) -> str | None:
        return self.language.class_of(self._original.get(word, word))

    def category_of(self, word: str) -> str | None:
        return self.language.category_of(self._original.get(word, word))

    def meant(self, item: Item) -> Item | None:
        """The item as the grammar takes it, if it has a message."""
        return item if item.message or item.meaning else None

    def score(self, item: Item, words: Sequence[str], forgiven: Sequence[Sequence[str]] = ()) -> Score:
        return self.language.score(
            self.meant(item), self.as_grammar(words), list(map(self.as_grammar, forgiven))
        )

    def nearest_saying(
        self, item: Item, words: Sequence[str], forgiven: Sequence[Sequence[str]] = ()
    ) -> tuple[str, ...] | None:
        """Returns the right sentence that some wrong words miss most narrowly, if the grammar can tell."""
        said, alike = self.as_grammar(words), list(map(self.as_grammar, forgiven))
        saying = self.language.nearest_saying(item, said, alike) if self.meant(item) else None
        return None if saying is None else self._as_corpus(saying) + self.end[:1]

    def unsaid_roles(self, item: Item) -> frozenset[str] | None:
        """Return the roles that the item's sentence leaves out, or None if the language cannot say it so."""
        meant = self.meant(item)
        return self.language.unsaid_roles(meant, item.written_words, self.exchanged) if meant else None

    def next_words(self, item: Item, with_message: bool) -> Reals:
        """[words of the item, self.words]"""
        meant = self.meant(item) if with_message and item.message else None
        if meant is None:
            return self.language.predictor.rows(self.as_grammar(item.words), alone=True)
        return self.language.next_words(self.as_grammar(item.words), meant)

    def next_in_stream(self, item: Item, places: Places) -> tuple[Reals, Places]:
        """The same, where no marker parts the item from those before it; `places` are what they left."""
        return self.language.predictor.stream(self.as_grammar(item.words), places)
