"""Names the way in which an output misses its message."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import combinations
from typing import Any

from connlang.language.cfg.nodes import value_at
from connlang.language.cfg.word_classes import SpokenWords
from connlang.language.check.lexicon import HEAD
from connlang.language.check.spelling import Words
from connlang.language.generate.realise import Realisation
from connlang.language.messages.case_split import Path
from connlang.language.messages.sets import Node, concept_of

MISTAKES = ("role_exchange", "wrong_word", "feature", "omission", "other")


def exchanges(node: Node, words: Words, spoken_words: SpokenWords) -> Iterator[Node]:
    """The message with two fillers exchanged, whole or as concepts, if that may explain the words."""
    meant = set(_values(node))
    if any(meant.isdisjoint(spoken_words.concepts[word]) for word in words if word in spoken_words.concepts):
        return
    for first, second in combinations(_fillers(node, ()), 2):
        if not spoken_words.share_category(
            *(str(concept_of(value_at(node, path))) for path in (first, second))
        ):
            continue
        concepts = [(*path, 1) if type(value_at(node, path)) is tuple else path for path in (first, second)]
        for a, b in dict.fromkeys([(first, second), (concepts[0], concepts[1])]):
            is_nested = a[: len(b)] == b or b[: len(a)] == a
            if not is_nested and value_at(node, a) != value_at(node, b):
                yield _with(_with(node, a, value_at(node, b)), b, value_at(node, a))


def _values(node: Node) -> Iterator[Any]:
    for value in node[1:]:
        yield from _values(value) if type(value) is tuple else [value]


def _fillers(node: Node, path: Path) -> Iterator[Path]:
    for name, position in node[0].positions.items():
        if name in node[0].roles:
            if not node[0].is_phrase and concept_of(node[position]) not in (None, HEAD):
                yield (*path, position)
            if type(node[position]) is tuple:
                yield from _fillers(node[position], (*path, position))


def _with(node: Node, path: Path, value: Any) -> Any:
    return (*node[: path[0]], _with(node[path[0]], path[1:], value), *node[path[0] + 1 :]) if path else value


def nearest(
    words: Words,
    realisations: Sequence[Realisation],
    spoken_words: SpokenWords,
    is_well_placed: Callable[[], bool],
) -> tuple[str, Realisation | None]:
    """The mistake, and the realisation that the output is a near miss of.

    Both are first reduced to their skeletons, without the words and forms that only mark a feature. That
    counts only if the output `is_well_placed`, since any number of such words, anywhere, leave no trace.
    """
    said = _skeleton(words, spoken_words)
    skeletons = [(realisation, _skeleton(realisation.words, spoken_words)) for realisation in realisations]

    def is_substitution(own: Words) -> bool:
        pairs = zip(own, said, strict=False)
        return len(own) == len(said) and all(a == b or spoken_words.share_category(a, b) for a, b in pairs)

    found = {
        "feature": [realisation for realisation, own in skeletons if own == said and words],
        "role_exchange": [
            s for s, own in skeletons if own != said and sorted(own) == sorted(said) and is_substitution(own)
        ],
        "wrong_word": [realisation for realisation, own in skeletons if own != said and is_substitution(own)],
    }
    if any(found.values()) and not is_well_placed():
        found.clear()
    found["omission"] = [realisation for realisation in realisations if _is_part(words, realisation.words)]
    for mistake, near in found.items():
        if near:
            return mistake, max(
                near, key=lambda realisation: SequenceMatcher(None, realisation.words, words).ratio()
            )
    return "other", None


def _skeleton(words: Words, spoken_words: SpokenWords) -> Words:
    concepts = spoken_words.concepts
    kept = (word for word in words if word in concepts or word not in spoken_words.feature_words)
    return tuple(concepts[word][0] if word in concepts else word for word in kept)


def _is_part(part: Words, whole: Words) -> bool:
    remaining = iter(whole)
    return all(word in remaining for word in part)
