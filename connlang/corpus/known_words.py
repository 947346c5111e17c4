"""Finds the words of a known vocabulary, such as a grammar's, in text that has no spaces."""

from __future__ import annotations

from collections.abc import Collection

from connlang.base import limits
from connlang.base.errors import Mistake
from connlang.corpus.scripts import has_unspaced


def in_known_words(text: str, known: Collection[str]) -> tuple[str, ...]:
    """Returns the known words that make up a stretch between spaces, or else the stretch as one word.

    Only scripts that are written without spaces are cut. A stretch that can be cut in two ways is refused.
    """
    if text in known or not has_unspaced(text):
        return (text,)
    longest = max(map(len, known), default=0)
    # For each offset, up to two ways to cut the text before it.
    ways: list[list[tuple[str, ...]]] = [[()]]
    for end in range(1, len(text) + 1):
        starts = [start for start in range(max(0, end - longest), end) if text[start:end] in known]
        ways.append([(*way, text[start:end]) for start in starts for way in ways[start]][:2])
        if any(len(way) > limits.SENTENCE_WORDS for way in ways[-1]):
            raise Mistake(f"this sentence has more words than the limit of {limits.SENTENCE_WORDS:,}")
    if len(ways[-1]) > 1:
        first, second = map(" ".join, ways[-1])
        raise Mistake(f"`{text}` could be `{first}` or `{second}`", hint="put a space between all its words")
    return ways[-1][0] if ways[-1] else (text,)
