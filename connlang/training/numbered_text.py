"""Sentences as arrays of numbers, in which words can be counted whatever units a network has."""

from __future__ import annotations

import hashlib
import itertools
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from connlang.corpus.items import Item
from connlang.ir.arrays import Indices, Reals


@dataclass(frozen=True, eq=False)
class NumberedText:
    """Sentences end to end. Sentence i has the `tokens` from starts[i] to before starts[i + 1].

    A token is a place in `types`, each of which is a word as it was read and as it was written. The two
    differ where `vocabulary` made it the unknown word. Texts with the same content are equal.
    """

    types: Sequence[tuple[str, str]]
    tokens: Indices
    starts: Indices

    @classmethod
    def of(cls, items: Sequence[Item]) -> NumberedText:
        places = defaultdict[tuple[str, str], int](itertools.count().__next__)
        read = itertools.chain.from_iterable(item.words for item in items)
        written = itertools.chain.from_iterable(item.written_words for item in items)
        tokens = np.fromiter(map(places.__getitem__, zip(read, written, strict=True)), np.int32)
        return cls(list(places), tokens, np.cumsum([0, *(len(item.words) for item in items)]))

    @cached_property
    def digest(self) -> bytes:
        digest = hashlib.sha256(json.dumps(self.types).encode())
        for numbers in (self.tokens, self.starts):
            digest.update(np.ascontiguousarray(numbers).data)
        return digest.digest()

    def __hash__(self) -> int:
        return hash(self.digest)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NumberedText) and self.digest == other.digest


CountedTexts = Mapping[NumberedText, Reals]  # how often each token of each text counts


def type_counts(texts: CountedTexts) -> Iterator[tuple[str, str, float]]:
    """Yields each word of each text, as it was read and as it was written, with its summed count."""
    for text, counts in texts.items():
        sums = np.zeros(len(text.types))
        np.add.at(sums, text.tokens, counts)  # `bincount` would copy the tokens, at twice their size
        for (read, written), count in zip(text.types, sums, strict=True):
            yield read, written, float(count)
