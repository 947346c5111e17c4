"""A grammar's language as a corpus uses it, with any words that `replace=` exchanged."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from connlang.corpus.items import Item
from connlang.ir.arrays import Reals
from connlang.language import Grammar, Language, Score
from connlang.language.parse.next_word import Places


@dataclass(frozen=True, eq=False)
class CorpusLanguage:
    """A grammar's language, as a corpus uses it.

    `exchanged` gives the corpus's word for a word of the grammar.
    """

    grammar: Grammar
    language: Language
    exchanged: Mapping[str, str] = field(default_factory=dict)

    def replacing(self, words: Mapping[str, str]) -> CorpusLanguage:
        now = {old: words.get(new, new) for old, new in self.exchanged.items()}
        return replace(self, exchanged={**words, **now}) if words else self

    @cached_property
    def _original(self) -> dict[str, str]:
        return {new: old for old, new in self.exchanged.items()}

    def _as_grammar(self, words: Sequence[str]) -> list[str]:
        return [self._original.get(word, word) for word in words]

    def _as_corpus(self, words: Sequence[str]) -> tuple[str, ...]:
        return tuple(self.exchanged.get(word, word) for word in words)

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The labels of the columns of `next_words`."""
        return self._as_corpus(self.language.inventories.words)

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

    def score(self, item: Item, words: Sequence[str], forgiven: Sequence[Sequence[str]] = ()) -> Score:
        meant = item if item.message or item.meaning else None
        return self.language.score(meant, self._as_grammar(words), list(map(self._as_grammar, forgiven)))

    def next_words(self, item: Item, with_message: bool) -> Reals:
        """[words of the item, self.words]"""
        meant = item if with_message and item.message else None
        if meant is None:
            return self.language.predictor.rows(self._as_grammar(item.words), alone=True)
        return self.language.next_words(self._as_grammar(item.words), meant)

    def next_in_stream(self, item: Item, places: Places) -> tuple[Reals, Places]:
        """The same, where no marker parts the item from those before it; `places` are what they left."""
        return self.language.predictor.stream(self._as_grammar(item.words), places)
