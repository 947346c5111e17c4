"""Marks the words in which an answer differs from the right one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Literal, NamedTuple

MOST_WORDS = 24
_LEAD = 8  # right words that are shown before a late first mistake


class Piece(NamedTuple):
    """Some text and how it is set. `current` is the word that a row is about; a `note` is the report's."""

    text: str
    mark: Literal["plain", "wrong", "missing", "current", "note"] = "plain"


def clipped(pieces: Sequence[Piece], start: int = 0, count: int | None = None) -> list[Piece]:
    """Returns a few pieces from `start` on, and says how many of all `count` are left out."""
    shown, rest = pieces[start : start + MOST_WORDS], (count or len(pieces)) - start - MOST_WORDS
    before = [Piece(f"({start:,} before)", "note")] if start else []
    return [*before, *shown, *([Piece(f"({rest:,} more)", "note")] if rest > 0 else [])]


def plain(text: str) -> list[Piece]:
    return clipped(list(map(Piece, text.split())))


def side_by_side(
    said: Sequence[str], wanted: Sequence[str], alike: Mapping[str, str]
) -> tuple[list[Piece], list[Piece]]:
    """Returns the words that were said, marked, and those that were wanted, from near the first mistake."""
    pairs = zip(said, wanted, strict=False)
    agreeing = len(list(takewhile(lambda pair: len({alike.get(w, w) for w in pair}) == 1, pairs)))
    start = agreeing - _LEAD if agreeing > MOST_WORDS - _LEAD and len(said) > MOST_WORDS else 0
    stop = start + 3 * MOST_WORDS
    pieces = [*map(Piece, said[:start]), *compared(said[start:stop], wanted[start:stop], alike)]
    unshown = max(0, len(said) - stop)
    return clipped(pieces, start, len(pieces) + unshown), clipped(list(map(Piece, wanted)), start)


def compared(said: Sequence[str], wanted: Sequence[str], alike: Mapping[str, str]) -> list[Piece]:
    """Returns the words that were said, and those that are missing, by the fewest edits.

    Words that `alike` gives one stand-in count as the same. Exchanges come first.
    """
    a, b = ([alike.get(word, word) for word in words] for words in (said, wanted))
    # edits[i][j] is the Levenshtein distance between what is left from a[i] and from b[j] on.
    edits = [[len(a) - i + len(b) - j for j in range(len(b) + 1)] for i in range(len(a) + 1)]
    for i in reversed(range(len(a))):
        for j in reversed(range(len(b))):
            edits[i][j] = min(edits[i + 1][j + 1] + (a[i] != b[j]), edits[i + 1][j] + 1, edits[i][j + 1] + 1)
    pieces: list[Piece] = []
    i = j = 0
    while i < len(a) or j < len(b):
        if i < len(a) and j < len(b) and edits[i][j] == edits[i + 1][j + 1] + (a[i] != b[j]):
            pieces.append(Piece(said[i], "plain" if a[i] == b[j] else "wrong"))
            i, j = i + 1, j + 1
        elif j < len(b) and edits[i][j] == edits[i][j + 1] + 1:
            pieces.append(Piece(wanted[j], "missing"))
            j += 1
        else:
            pieces.append(Piece(said[i], "wrong"))
            i += 1
    return pieces
