"""Cuts text into words."""

from __future__ import annotations

import re
import sys
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import accumulate, chain, groupby, pairwise
from typing import Literal

from connlang.base import limits
from connlang.base.errors import Mistake, Span
from connlang.corpus.analysers import LIBRARIES, Analyser, word_ends
from connlang.corpus.notation import ONE_CRITICAL_WORD, fold_words, parse_sentence
from connlang.corpus.scripts import has_unspaced, pattern, separator
from connlang.corpus.sentence_cutting import sentence_starts

Words = tuple[str, ...]
Tokens = Literal["auto", "words", "spaced", "characters", "unicode"]

_PLAIN_QUOTES = str.maketrans("“”„‘", '"""\'')
_PLACEHOLDER = re.compile(r"(<\w+>)")  # such as <unk>, in a corpus that has been through another program
_OUTER_UNDERSCORES = re.compile(r"(?<![^\W_])_+|_+(?![^\W_])")  # plain text's _italics_
_CRITICAL = re.compile(r"\[([^\[\]\s]+)\]")
# A word that its author has parted, with any mark that joins names or digits; or else one other character.
_PARTED_WORD = r"\w+(?:(?:[-‐・･=＝〜～&＆']|(?<=\d)[.,．，](?=\d))\w+)*[〜～]*|\.+|-+|\X"


@dataclass(frozen=True)
class Tokeniser:
    """The rules by which one corpus's text becomes words.

    Words are parted by spaces, and end marks from the last word. In `prose`, all punctuation is parted from
    words. `written_in` is the code of the language, which settles abbreviations and the folding of case.

    `tokens` is the option of that name. `analyser` finds the words of a sentence in an unspaced script; it is
    None if the corpus has no such sentence, or if its author has parted the words. `cuts_sentences` says that
    the corpus was running text, whose sentences had to be found.
    """

    keep_case: bool = False
    prose: bool = False
    written_in: str = "en"
    tokens: Tokens = "auto"
    analyser: Analyser | None = None
    cuts_sentences: bool = False

    def libraries(self) -> tuple[str, ...]:
        """Returns the distributions whose version can change how this corpus is cut."""
        names = []
        if self.cuts_sentences:
            names.append("sentencex")
        if self.prose or self.cuts_sentences or self.analyser or self.tokens in ("characters", "unicode"):
            names.append("regex")
        if self.analyser:
            names += LIBRARIES[self.analyser]
        return tuple(names)

    def fold(self, text: str) -> str:
        """Returns a word as this corpus spells it."""
        return fold_words(text, self.keep_case, self.written_in)

    def words(self, text: str) -> Words:
        """Returns the tokens of a part of a sentence. It uses no analyser, since that needs the whole."""
        if self.tokens == "characters":
            characters = pattern(r"<\w+>|\X").findall
            return self._folded([each for part in self._plain(text).split() for each in characters(part)])
        if self.prose or self.tokens == "unicode":
            parted = _cached_parting(self.keep_case, self.written_in, self.tokens == "unicode")
            return tuple(chain.from_iterable(map(parted, fold_words(text, keep_case=True).split())))
        return tuple(map(sys.intern, self.fold(text).split()))

    def sentence(self, text: str, span: Span | None = None) -> tuple[Words, int | None]:
        """Returns the words of one sentence, and the index of the one in square brackets."""
        words, _, critical = self.regions([text], span)
        return words, critical

    def regions(
        self, texts: Sequence[str], span: Span | None, marks: bool = True
    ) -> tuple[Words, list[int], int | None]:
        """Cuts a sentence that comes in several texts, none of which shares a word with the next.

        Returns its words, how many have come by the end of each text, and the index of the critical word.
        Without `marks`, square brackets are text.
        """
        if self.tokens == "characters" or self._is_raw(texts):
            parts, critical = self._cut_between_letters(texts, span, marks)
            words = tuple(chain.from_iterable(parts))
        elif marks and not self.prose and self.tokens != "unicode":
            whole, critical = parse_sentence(self.fold(" ".join(texts)), span, keep_case=True)
            parts, words = [tuple(text.split()) for text in texts], tuple(map(sys.intern, whole))
        else:
            parts, critical = self._cut_at_spaces(texts, marks)
            words = self._with_end_parted(tuple(chain.from_iterable(parts)))
        if len(words) > limits.SENTENCE_WORDS:
            noun = "characters" if self.tokens == "characters" else "words"
            message = f"this sentence has {len(words):,} {noun}; the limit is {limits.SENTENCE_WORDS:,}"
            raise Mistake(message, span)
        return words, _stops(list(map(len, parts)), words), critical

    def sentence_starts(self, text: str) -> list[int]:
        """Returns the offsets at which the sentences of one paragraph start."""
        return sentence_starts(text, self.written_in)

    def sentences(self, paragraph: str) -> Iterator[tuple[int, str, Words]]:
        """Yields the offset, the text and the words of each sentence of a paragraph."""
        for start, end in pairwise([*self.sentence_starts(paragraph), len(paragraph)]):
            text = paragraph[start:end]
            if self._is_raw([text]):
                yield start, text, self._analysed([text])[0]
            elif words := self.words(text):
                yield start, text, self._with_end_parted(words)

    def _is_raw(self, texts: Sequence[str]) -> bool:
        return self.analyser is not None and any(map(has_unspaced, texts))

    def _cut_at_spaces(self, texts: Sequence[str], marks: bool) -> tuple[list[Words], int | None]:
        """Returns the words of each text, and the index of the critical word."""
        critical, parts = None, list[Words]()
        has_mark = marks and sum(text.count("[") for text in texts) == 1
        for text in texts:
            if has_mark and (found := _CRITICAL.search(text)):
                critical = sum(map(len, parts)) + len(self.words(text[: found.start()]))
                text = _CRITICAL.sub(r"\1", text)
            parts.append(self.words(text))
        return parts, critical

    def _cut_between_letters(
        self, texts: Sequence[str], span: Span | None, marks: bool
    ) -> tuple[list[Words], int | None]:
        """Returns the tokens of each text and the index of the critical one, where no space shows them."""
        brackets = sum(text.count("[") for text in texts) if marks else 0
        marked = next((number for number, text in enumerate(texts) if _CRITICAL.search(text)), None)
        if brackets != 1 or marked is None:
            if brackets and not self.prose:
                raise Mistake(ONE_CRITICAL_WORD, span)
            return self._pieces(texts), None
        parts = self._pieces([*texts[:marked], *_CRITICAL.split(texts[marked]), *texts[marked + 1 :]])
        before, inside, after = parts[marked : marked + 3]
        if len(inside) > 1:
            message = f"square brackets mark one token, but these hold {len(inside)}: `{' '.join(inside)}`"
            raise Mistake(message, span, 'mark one of them, or score them together with regions="|"')
        parts[marked : marked + 3] = [before + inside + after]
        return parts, sum(map(len, parts[:marked])) + len(before)

    def _pieces(self, texts: Sequence[str]) -> list[Words]:
        return list(map(self.words, texts)) if self.tokens == "characters" else self._analysed(texts)

    def _analysed(self, texts: Sequence[str]) -> list[Words]:
        """Returns the words of each text. The analyser sees them as one sentence, for the context."""
        assert self.analyser is not None
        whole, stops = "", [0]
        for text in texts:
            if piece := self._plain(text).strip():
                whole += separator(whole, piece) + piece if whole else piece
            stops.append(len(whole))
        ends = {*word_ends(whole, self.analyser), *stops}
        for found in pattern(r"<[A-Za-z_]+>").finditer(whole):
            ends.difference_update(range(*found.span()))
            ends.update(found.span())
        cuts, parts = sorted(ends), []
        for start, stop in pairwise(stops):
            own = cuts[bisect_left(cuts, start) : bisect_left(cuts, stop) + 1]
            parts.append(self._folded([word for a, b in pairwise(own) for word in whole[a:b].split()]))
        return parts

    def _plain(self, text: str) -> str:
        """Returns the text with one spelling for accents and apostrophes, and in prose for quotes."""
        text = fold_words(text, keep_case=True)
        return text.translate(_PLAIN_QUOTES) if self.prose else text

    def _folded(self, words: Sequence[str]) -> Words:
        return tuple([sys.intern(self.fold(word)) for word in words])

    def _with_end_parted(self, words: Words) -> Words:
        if self.prose or not words or "[" in words[-1] or "]" in words[-1]:
            return words
        return words[:-1] + parse_sentence(words[-1], keep_case=True)[0]


def _stops(counts: Sequence[int], words: Words) -> list[int]:
    """Returns where each text stops. End marks that were parted belong to the last one that has any words."""
    total = sum(counts)
    return [len(words) if done == total else done for done in accumulate(counts)]


@lru_cache(maxsize=4)
def _cached_parting(keep_case: bool, written_in: str, is_unicode_alone: bool) -> Callable[[str], Words]:
    """Returns `_parted` for these rules, with a memory of the stretches that it has met."""
    return lru_cache(maxsize=200_000)(partial(_parted, keep_case, written_in, is_unicode_alone))


def _parted(keep_case: bool, written_in: str, is_unicode_alone: bool, stretch: str) -> Words:
    """Parts the punctuation from a stretch between spaces.

    Each word is folded once it stands alone, since the small form of Σ depends on what follows it.
    """
    pieces = []
    for part in _PLACEHOLDER.split(stretch.translate(_PLAIN_QUOTES)):
        if _PLACEHOLDER.fullmatch(part):
            pieces.append(part)
            continue
        for bare in _OUTER_UNDERSCORES.sub(r" \g<0> ", part).split():
            if has_unspaced(bare) and not is_unicode_alone:
                pieces += pattern(_PARTED_WORD).findall(bare)
            else:
                pieces += _by_unicode(bare)
    return tuple(sys.intern(fold_words(piece, keep_case, written_in)) for piece in pieces)


def _by_unicode(text: str) -> list[str]:
    """Cuts at Unicode's word boundaries (UAX 29). `haven't` and `3.5` stay whole, as do `--` and `...`."""
    pieces: list[str] = []
    # An opening ' is named too, since some versions of the library keep it on a vowel.
    for piece, run in groupby(filter(None, pattern(r"(?w)\b|(?<=(?<!\w)')(?=\p{L})").split(text))):
        alike = list(run)
        pieces += ["".join(alike)] if piece in ("-", ".") else alike
    return pieces
