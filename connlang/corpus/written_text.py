"""An item's text as it was written, with its capitals and spaces, and where each of its tokens lies in it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from connlang.corpus.items import Item, Region, whole_region
from connlang.corpus.scripts import has_unspaced, pattern, separator

_CLINGS = re.compile(r"[.,;:!?)](?!\w)|(['’]s|n['’]t)\b")


def pieces_of(item: Item) -> list[str]:
    """Returns the text of each token, with any space before it. Together they are the sentence."""
    words = item.written_words
    if item.text:
        parts = [(item.text, words)]
    elif item.regions:
        bounds = pairwise([0, *(each.stop for each in item.regions)])
        parts = [
            (each.text, words[start:stop]) for each, (start, stop) in zip(item.regions, bounds, strict=True)
        ]
    else:
        parts = [(word, (word,)) for word in words]
    pieces: list[str] = []
    for text, tokens in parts:
        own = _aligned(text, tokens)
        if own and pieces:
            own[0] = space_between(pieces[-1], own[0]) + own[0]
        pieces += own
    return pieces


def space_between(before: str, after: str) -> str:
    """Returns what stands between two texts that a file gives apart, such as regions or sentences."""
    if _CLINGS.match(after):
        return ""
    edges = before[-1:] + after[:1]
    return " " if edges.isascii() or pattern(r"\p{Hangul}").search(edges) else separator(before, after)


def _aligned(text: str, tokens: Sequence[str]) -> list[str]:
    """Cuts a text where its tokens begin. Folding changes no token's number of letters, accents aside."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    starts = list(_starts_of_letters(text))
    counts = accumulate((sum(1 for _ in _starts_of_letters(token)) for token in tokens[:-1]), initial=0)
    cuts = [starts[count] if count < len(starts) else len(text) for count in counts]
    return [text[start:stop] for start, stop in pairwise([0, *cuts[1:], len(text)])][: len(tokens)]


def _starts_of_letters(text: str) -> Iterator[int]:
    """Yields the offset of each character that is no space or accent, or else of the space before it."""
    for offset, character in enumerate(text):
        if character != " " and not unicodedata.combining(character):
            yield offset - (text[offset - 1 : offset] == " ")


def text_of(item: Item) -> str:
    return "".join(pieces_of(item))


def in_written_words(item: Item) -> Item:
    """Returns the item with a region for each word as written, such as `fell.`, in place of any that it had.

    A word keeps the name and the columns of its region.
    """
    pieces, words, first = pieces_of(item), list[Region](), 0
    for region in item.regions or [whole_region(item)]:
        later = (
            n for n in range(first + 1, region.stop) if pieces[n][:1] == " " or has_unspaced(pieces[n][:1])
        )
        for start, stop in pairwise([first, *later, region.stop] if first < region.stop else []):
            name = region.name if item.regions else len(words) + 1
            words.append(Region(name, "".join(pieces[start:stop]).strip(), stop, region.columns))
        first = region.stop
    return replace(item, text="".join(pieces), regions=tuple(words))


def with_text_exchanged(item: Item, words: Mapping[str, str]) -> Item:
    """Returns the item with other words in its written text and its regions. Its tokens stay."""
    if words.keys().isdisjoint(item.written_words) or not (item.text or item.regions):
        return item
    pieces = [
        " " * piece.startswith(" ") + words[token] if token in words else piece
        for piece, token in zip(pieces_of(item), item.written_words, strict=True)
    ]
    bounds = pairwise([0, *(each.stop for each in item.regions)])
    regions = tuple(
        each
        if words.keys().isdisjoint(item.written_words[a:b])
        else each._replace(text="".join(pieces[a:b]).strip())
        for each, (a, b) in zip(item.regions, bounds, strict=True)
    )
    return replace(item, text=item.text and "".join(pieces), regions=regions)
