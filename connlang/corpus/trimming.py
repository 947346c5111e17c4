"""What is done to a corpus once it is read: a share is held out, and rare words become the unknown word."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from itertools import chain, compress

from connlang.base.errors import Mistake, Span, counted
from connlang.base.seeds import Seed
from connlang.corpus.items import Corpus, Item
from connlang.corpus.notation import END_MARKS


def with_held_out(corpus: Corpus, share: float, span: Span | None) -> Corpus:
    """The same items whatever the run's seed. Those that share an `item`, as a pair does, stay together."""
    keys = [item.columns.get("item", number) for number, item in enumerate(corpus.items)]
    distinct = list(dict.fromkeys(keys))
    if (count := round(share * len(distinct))) in (0, len(distinct)):
        outcome = "all of them" if count else "none"
        raise Mistake(f"this share of {counted(len(distinct), 'item')} is {outcome}", span)
    chosen = {distinct[place] for place in Seed(0).at("held out").stream().permutation(len(distinct))[:count]}
    is_held = [key in chosen for key in keys]
    kept = tuple(item for item, flag in zip(corpus.items, is_held, strict=True) if not flag)
    return replace(corpus, items=kept, held_out=tuple(compress(corpus.items, is_held)))


def limit_vocabulary(items: list[Item], size: int, unknown: str) -> None:
    """Keeps the end marks and the most frequent words; among equals, the first in alphabetical order.

    It works in place, so that a large corpus is never held twice.
    """
    counts = Counter(chain.from_iterable(item.words for item in items))
    del counts[unknown]
    ranked = sorted(counts, key=lambda word: (word not in END_MARKS, -counts[word], word))
    rare = set(ranked[size:]).difference(END_MARKS)
    for place, item in enumerate(items):
        if not rare.isdisjoint(item.words):
            words = tuple([unknown if word in rare else word for word in item.words])
            items[place] = replace(item, words=words, before_unknown=item.words)
