"""Cuts text into sentences and words."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, groupby, pairwise

from connlang.base import limits
from connlang.base.errors import Mistake, Span
from connlang.corpus.notation import fold_words, parse_sentence

Words = tuple[str, ...]

_PLAIN_QUOTES = str.maketrans("“”„‘", '"""\'')
_PLACEHOLDER = re.compile(r"(<\w+>)")  # such as <unk>, in a corpus that has been through another program
_OUTER_UNDERSCORES = re.compile(r"(?<![^\W_])_+|_+(?![^\W_])")  # plain text's _italics_
_CRITICAL = re.compile(r"\[([^\[\]\s]+)\]")
_ENCLOSING = re.compile(r"""["“”„«»()\[\]_]|(?<!\w)['‘’]|['‘’](?!\w)""")


@dataclass(frozen=True)
class Tokeniser:
    """The rules by which a corpus's text becomes words.

    Words are parted by spaces, and end marks from the last word. In `prose`, all punctuation is parted from
    words, and sentences are found by the abbreviations of the language that it is `written_in`.
    """

    keep_case: bool = False
    prose: bool = False
    written_in: str = "en"

    def words(self, text: str) -> Words:
        """Of a stretch of a sentence. No word spans a space, so a sentence's are those of its stretches."""
        stretches = fold_words(text, self.keep_case).split()
        return tuple(
            chain.from_iterable(map(_parted, stretches)) if self.prose else map(sys.intern, stretches)
        )

    def sentence(self, text: str, span: Span | None = None) -> tuple[Words, int | None]:
        """The words, and the index of the one in square brackets."""
        words, _, critical = self.regions([text], span)
        return words, critical

    def regions(
        self, texts: Sequence[str], span: Span | None, marks: bool = True
    ) -> tuple[Words, list[int], int | None]:
        """The words of all the texts; how many have come by the end of each; and the critical word's index.

        Without `marks`, square brackets are text.
        """
        if marks and not self.prose:
            whole, critical = parse_sentence(" ".join(texts), span, self.keep_case)
            return (
                tuple(map(sys.intern, whole)),
                _stops([len(each.split()) for each in texts], whole),
                critical,
            )
        critical, parts = None, list[Words]()
        has_mark = marks and sum(text.count("[") for text in texts) == 1
        for text in texts:
            if has_mark and (found := _CRITICAL.search(text)):
                critical = sum(map(len, parts)) + len(self.words(text[: found.start()]))
                text = _CRITICAL.sub(r"\1", text)
            parts.append(self.words(text))
        words = self._with_end_parted(tuple(chain.from_iterable(parts)))
        if len(words) > limits.SENTENCE_WORDS:
            message = f"this sentence has {len(words):,} words; the limit is {limits.SENTENCE_WORDS:,}"
            raise Mistake(message, span)
        return words, _stops(list(map(len, parts)), words), critical

    def _with_end_parted(self, words: Words) -> Words:
        if self.prose or not words or "[" in words[-1] or "]" in words[-1]:
            return words
        return words[:-1] + parse_sentence(words[-1], keep_case=True)[0]

    def sentence_starts(self, text: str) -> list[int]:
        """The offsets at which the sentences of one paragraph start."""
        from sentencex import segment

        # The library ends no sentence inside quotation marks or brackets, so it is shown none.
        bare, starts, place = _ENCLOSING.sub(" ", text), [], 0
        for sentence in filter(None, map(str.strip, segment(self.written_in, bare))):
            if (found := bare.find(sentence, place)) >= 0:
                # A mark that touches the sentence's first word opens that sentence.
                stretch = text.rfind(" ", place, found) + 1
                starts.append(stretch or found)
                place = found + len(sentence)
        return [0, *starts[1:]]

    def sentences(self, paragraph: str) -> Iterator[tuple[int, Words]]:
        """Each with its offset."""
        for start, end in pairwise([*self.sentence_starts(paragraph), len(paragraph)]):
            if words := self.words(paragraph[start:end]):
                yield start, self._with_end_parted(words)


def _stops(counts: Sequence[int], words: Words) -> list[int]:
    """End marks that were parted from the last word belong to the last stretch that has any words."""
    total, stops, done = sum(counts), [], 0
    for count in counts:
        done += count
        stops.append(len(words) if done == total else done)
    return stops


@lru_cache(maxsize=200_000)
def _parted(stretch: str) -> Words:
    """By Unicode's word boundaries (UAX 29), which keep `haven't` and `3.5` whole; so are `--` and `...`."""
    import regex

    pieces = []
    for part in _PLACEHOLDER.split(stretch.translate(_PLAIN_QUOTES)):
        if _PLACEHOLDER.fullmatch(part):
            pieces.append(part)
            continue
        for bare in _OUTER_UNDERSCORES.sub(r" \g<0> ", part).split():
            for piece, run in groupby(filter(None, regex.split(r"(?wV1)\b", bare))):
                alike = list(run)
                pieces += ["".join(alike)] if piece in ("-", ".") else alike
    return tuple(map(sys.intern, pieces))
