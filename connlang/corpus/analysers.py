"""Finds the words of raw text with a dictionary: Sudachi's for Japanese, and ICU's for other languages."""

from __future__ import annotations

from functools import cache
from itertools import accumulate
from typing import Any, Literal

from connlang.base.errors import Mistake

Analyser = Literal["sudachi", "icu"]

LIBRARIES: dict[Analyser, tuple[str, ...]] = {
    "sudachi": ("sudachipy", "sudachidict-core"),
    "icu": ("icu4py",),
}

# Sudachi takes at most 65,535 bytes once it has normalised them, and one character may become 33.
_WINDOW = 1_900
_LOOKAHEAD = 20  # words at the end of a window that are cut again, with the text that follows them


def word_ends(text: str, analyser: Analyser) -> list[int]:
    """Returns the offset at which each word, mark or run of spaces ends."""
    if analyser == "icu":
        from icu4py.breakers import WordBreaker

        # The script chooses the dictionary, whatever the locale.
        return list(accumulate(map(len, WordBreaker(text, "und"))))
    tokeniser, ends, start = sudachi_dictionary().tokenizer(), list[int](), 0
    while start < len(text):
        found = [start + morpheme.end() for morpheme in tokeniser.tokenize(text[start : start + _WINDOW])]
        if start + _WINDOW < len(text) and len(found) > 2 * _LOOKAHEAD:
            del found[-_LOOKAHEAD:]
        ends += found
        start = ends[-1]
    return ends


@cache
def sudachi_dictionary() -> Any:
    """Loads Sudachi's core dictionary, or refuses if the extra is not installed."""
    try:
        from sudachipy import Dictionary

        return Dictionary(dict="core")
    except ImportError:
        message = "this Japanese has no spaces between its words, and finding them needs the extra `japanese`"
        hint = 'in the connlang folder, pip install ".[japanese]"; if it needs no cutting, add tokens=spaced'
        raise Mistake(message, hint=hint) from None
