"""Numbers that stand for sentences and messages, by which a large corpus is known without its items."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from connlang.corpus.items import Item
from connlang.plan.data import Examples, Indices

Fingerprints = NDArray[np.uint64]


@dataclass(frozen=True, eq=False)
class CorpusSummary:
    """A training corpus's numbers of items and words, and the fingerprints that it has, sorted."""

    items: int
    words: int
    sentences: Fingerprints
    messages: Fingerprints

    @classmethod
    def of(cls, items: Sequence[Item], examples: Examples) -> CorpusSummary:
        sentences = sentence_fingerprints({item.written_words for item in items})
        return cls(
            len(examples),
            len(examples.words),
            np.unique(sentences),
            np.unique(message_fingerprints(examples)),
        )


def sentence_fingerprints(sentences: Iterable[Sequence[str]]) -> Fingerprints:
    texts = ("\n".join(words).encode(errors="surrogatepass") for words in sentences)
    return np.frombuffer(b"".join(hashlib.blake2b(text, digest_size=8).digest() for text in texts), "<u8")


def _scrambled(numbers: Indices) -> Fingerprints:
    """The finaliser of SplitMix64, which makes sums of different sets differ."""
    z: Fingerprints = numbers.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    z ^= z >> np.uint64(31)
    return z


def _summed(first: Indices, second: Indices | int, starts: Indices) -> Fingerprints:
    running = np.concatenate(
        [np.zeros(1, np.uint64), _scrambled((first.astype(np.int64) << 32) + second).cumsum()]
    )
    sums: Fingerprints = np.diff(running[starts])
    return sums


def message_fingerprints(examples: Examples) -> Fingerprints:
    """Strengths and the values of features are set aside: they cue an order, but mean the same."""
    bound = _summed(examples.roles, examples.concepts, examples.binding_starts)
    return bound + _summed(examples.events, 2**31, examples.event_starts)
