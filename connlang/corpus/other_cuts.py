"""Refuses text whose words are cut otherwise than those of the corpus that it is to be like.

An author and an analyser often disagree on what a word is. The network would then hear unknown words in a
sentence of which it knows every part, and only the user can say which cut is meant.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from itertools import pairwise

from connlang.base.errors import Mistake, Span
from connlang.corpus.analysers import Analyser, word_ends
from connlang.corpus.scripts import has_unspaced

_MOST_PIECES = 6  # into which an analyser cuts what an author takes for one word


def refuse_unparted_words(
    words: Iterable[str], analyser: Analyser, known: Collection[str], span: Span | None
) -> None:
    """Refuses an unknown word, as its author parted it, that the analyser would cut into known ones."""
    for word in dict.fromkeys(words):
        if word in known or not has_unspaced(word):
            continue
        pieces = _pieces(word, analyser)
        if all(piece in known for piece in pieces):
            message = f"`{word}` is one word here, but the text that this must match has `{' '.join(pieces)}`"
            hint = (
                "take out the spaces, or add tokens=words, to have it cut in the same way; "
                "or add tokens=spaced to keep your words"
            )
            raise Mistake(message, span, hint)


def refuse_parted_words(
    texts: Iterable[str], analyser: Analyser, known: Collection[str], span: Span | None
) -> None:
    """Refuses raw text in which the analyser would cut a known word into pieces that are not all known."""
    for text in texts:
        pieces = _pieces(text, analyser)
        for start in range(len(pieces) - 1):
            for stop in range(start + 2, min(start + _MOST_PIECES, len(pieces)) + 1):
                run = pieces[start:stop]
                if (word := "".join(run)) in known and not all(piece in known for piece in run):
                    message = (
                        f"this would be cut into `{' '.join(run)}`, "
                        f"but the text that it must match has `{word}` as one word"
                    )
                    hint = (
                        "put spaces between the words as that text does, or add tokens=words to cut it anyway"
                    )
                    raise Mistake(message, span, hint)


def _pieces(text: str, analyser: Analyser) -> list[str]:
    return [text[start:end] for start, end in pairwise([0, *word_ends(text, analyser)])]
