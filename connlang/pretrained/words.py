"""Turns the surprisals of tokens into those of a passage's pieces, with or without the correction.

A tokeniser such as GPT-2's puts a space at the start of the next word's token. So the sum over a word's
tokens leaves out that the word has ended, and counts that the one before it has (Pimentel & Meister 2024;
Oh & Schuler 2024).
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate

import numpy as np
import regex
from numpy.typing import NDArray

from connlang.pretrained.conventions import Passage

# The classes of tokens: those that begin with a space or end the text; those that begin with any white
# space, such as a line break, or end the text; and those that do not begin with a space.
SPACE, WHITE, UNSPACED = range(3)

_SCRIPT_WITHOUT_SPACES = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Tibetan}\p{Line_Break=SA}]")


def token_classes(spellings: Mapping[int, str], ends: set[int], size: int) -> NDArray[np.bool_]:
    """Returns which classes each token is in: (vocabulary, classes)."""
    classes = np.zeros((size, 3), bool)
    classes[[token for token, text in spellings.items() if text.startswith(" ")], SPACE] = True
    classes[[token for token, text in spellings.items() if text[:1].isspace()], WHITE] = True
    classes[:, UNSPACED] = ~classes[:, SPACE]
    classes[[token for token in ends if token < size]] = True
    return classes


def correction(text: str, spellings: Sequence[str], surprisals: NDArray[np.float64]) -> NDArray[np.float64]:
    """Returns what each token gains or loses, from the classes' surprisals: (1 + tokens, classes).

    Row i of `surprisals` is before token i. A token loses only the surprisal of a class that it is in, which
    is at most its own, so that none becomes negative.
    """
    # corrected = plain + B(the word's last token) - B(the token before the word)
    # B(t) = -log2 P(the next token begins with a space or ends the text | the tokens up to t)
    change = np.zeros(len(spellings))
    for number in range(1, len(spellings)):
        if spellings[number][:1].isspace() and not spellings[number - 1][-1:].isspace():
            boundary = surprisals[number, SPACE if spellings[number][0] == " " else WHITE]
            change[number - 1] += boundary
            change[number] -= boundary
    # Where words are written without spaces, as in Japanese, a space is not what begins or ends one.
    words = text.split() or [""]
    if not _SCRIPT_WITHOUT_SPACES.search(words[0]):
        change[0] -= surprisals[0, SPACE if spellings[0].startswith(" ") else UNSPACED]
    if not _SCRIPT_WITHOUT_SPACES.search(words[-1]) and not spellings[-1][-1:].isspace():
        change[-1] += surprisals[-1, SPACE]
    return change


def sum_by_piece(
    passage: Passage, offsets: Sequence[tuple[int, int]], bits: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Returns each piece's bits. A token counts where the first character from its start on is no space."""
    text = "".join(passage)
    starts = np.array([start for start, _ in offsets], int)
    solid = np.array([*(match.start() for match in regex.finditer(r"\S", text)), len(text)])
    places = solid[np.searchsorted(solid, starts)]
    # White space at the end of the text has no word after it, and stays where it is.
    places = np.where(places < len(text), places, np.minimum(starts, len(text) - 1))
    pieces = np.searchsorted(list(accumulate(map(len, passage))), places, side="right")
    return np.bincount(pieces, bits, len(passage)).astype(np.float64)


def first_word(passage: Passage, offsets: Sequence[tuple[int, int]]) -> NDArray[np.bool_]:
    """Returns which pieces hold some of the first word, or of the first token in a script without spaces."""
    word = regex.search(r"\S+", "".join(passage))
    if word is None:
        return np.zeros(len(passage), bool)
    start, stop = word.span()
    if _SCRIPT_WITHOUT_SPACES.search(word[0]):
        stop = max(start + 1, offsets[0][1])
    edges = np.array([0, *accumulate(map(len, passage))])
    return np.asarray(np.maximum(edges[:-1], start) < np.minimum(edges[1:], stop))
