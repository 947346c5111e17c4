"""A grammar at a glance."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from connlang.base.seeds import Seed
from connlang.corpus.items import Item
from connlang.language.generate.corpus import draw
from connlang.language.generate.request import Request, kind_counts
from connlang.language.language import Language
from connlang.language.load import Grammar

_SAMPLES = 4


@dataclass(frozen=True)
class LanguageDescription:
    """One language at a glance.

    `structures` are exact shares, largest first; sentences without a structure are under None.
    """

    name: str
    words: int
    structures: Mapping[str | None, float]
    samples: tuple[Item, ...]


@dataclass(frozen=True)
class Description:
    """A grammar at a glance.

    `messages` counts those that are drawn unasked, and is None for a grammar without any. `kinds` counts each
    message by its name, and `on_request` names those of frequency 0.
    """

    name: str
    classes: Mapping[str, tuple[str, ...]]
    features: Mapping[str, tuple[str, ...]]
    messages: int | None
    kinds: Mapping[str, int]
    on_request: tuple[str, ...]
    languages: tuple[LanguageDescription, ...]


def describe(grammar: Grammar) -> Description:
    kinds = grammar.messages.kinds
    drawn = [kind for kind in kinds if kind.frequency] or kinds
    return Description(
        grammar.name,
        grammar.classes,
        {name: tuple(feature.weights) for name, feature in grammar.lexicon.features.items()},
        sum(kind.slot.count for kind in drawn) if kinds else None,
        kind_counts(kinds),
        tuple(name for name in kind_counts(kinds) if name not in kind_counts(drawn)),
        tuple(_describe(grammar, grammar.language(name)) for name in grammar.languages),
    )


def _describe(grammar: Grammar, language: Language) -> LanguageDescription:
    masses = {name: mass for name, mass in language.structures().items() if mass}
    shares = {
        name: masses[name] / sum(masses.values()) for name in sorted(masses, key=lambda name: -masses[name])
    }
    samples = draw(grammar, Request((language,), _SAMPLES), Seed(1)).items
    return LanguageDescription(language.name, len(language.inventories.words), shares, samples)
