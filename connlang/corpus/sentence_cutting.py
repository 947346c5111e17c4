"""Finds where the sentences of a paragraph start.

sentencex decides most of it. Three things are added: a quotation of several sentences is cut, which sentencex
never does; `?` and `!` end sentences in text that has no capitals; and a quotation stays with the clause that
reports it.
"""

from __future__ import annotations

import unicodedata
from bisect import bisect
from collections.abc import Iterator
from itertools import pairwise

from connlang.corpus.scripts import UNSPACED, count, pattern

_MARK = r"""["'`_\p{Ps}\p{Pe}\p{Pi}\p{Pf}]"""  # quotation marks, brackets, and plain text's _italics_
_ENCLOSING = rf"""[{_MARK}--['‘’]]|(?<!\w)['‘’]|['‘’](?!\w)"""  # all but the apostrophes in words
_END = r"[\p{Sentence_Terminal}…]"
_REACH = 80  # characters on either side of a cut that are looked at

# A title, phrase or aside that is part of a longer sentence, as in: the sign "Stop. Look." was red.
_EMBEDDED = rf"""(?x)
    (?<=[\w,、]\ ?) (?: \([^()]{{1,400}}+\) | \[[^\[\]]{{1,400}}+\] | （[^（）]{{1,400}}+） )
  | (?<=[\w、]\ ?) (?: 「[^「」]{{1,400}}+」 | 『[^『』]{{1,400}}+』 ) (?=\ ?[\p{{Hiragana}}、。])
  | (?<=\w\ |{UNSPACED})
    (?: "\w[^"]{{1,200}}+" | '\w[^']{{1,200}}+' | “[^“”]{{1,200}}+” | ‘[^‘’]{{1,200}}+’
      | „[^„“”]{{1,200}}+[“”] | «[^«»]{{1,200}}+» | »\w[^«»]{{1,200}}+« )
    (?=\ \p{{Ll}}|[,.;:，。]|(?<![。！？].){UNSPACED})
"""

# The start of a clause that reports the quotation before it, where no small letter shows that.
_REPORTING = r"""(?x)
    (?!(?:He|She|It|We|You|They|The|A|An|Then|But|And|So|Nobody|Someone|Somebody)\ )
    (?:(?:Mrs?|Ms|Dr)\.\ )? (?:\p{Lu}\w*\ ){1,2}
    (?:said|asked|cried|shouted|called|exclaimed|replied|answered|whispered|demanded|yelled|screamed|inquired)
    (?:\ \w+ly|\ him|\ her)? (?:\ ?[.;]|\ ?,\ \p{Ll})
"""
_QUOTATIVE = r"""(?x)
    と(?!ても|ころ|うとう|にかく|もかく|りあえず|なり|つぜん|たん|くに|きどき) | って | など | を
  | [がのはも](?!\p{Hiragana}) | 이?라[고는며] | 하[고며]\b
"""


def sentence_starts(text: str, language: str) -> list[int]:
    """Returns the offset of each sentence of one paragraph. The first is 0."""
    found = [0, *_library_cuts(text, language)]
    has_capitals = _opens_sentences_with_capitals(text)
    quotes = [match.start() for match in pattern('"').finditer(text)]
    cuts = {_between_marks(text, cut, quotes) for cut in found[1:]}
    for start, end in pairwise([*found, len(text)]):
        for cut in _cuts_within(text[start:end], language):
            place = _between_marks(text, start + cut, quotes)
            if _can_open(text, place, has_capitals):
                cuts.add(place)
    return [0, *sorted(cut for cut in cuts if 0 < cut < len(text) and not _goes_on(text, cut, has_capitals))]


def _library_cuts(text: str, language: str) -> list[int]:
    """Returns where sentencex starts each sentence after the first."""
    from sentencex import segment

    starts, place = [], 0
    for sentence in filter(None, map(str.strip, segment(language, text))):
        if (found := text.find(sentence, place)) >= 0:
            starts.append(found)
            place = found + len(sentence)
    return starts[1:]


def _opens_sentences_with_capitals(text: str) -> bool:
    """Says whether most of the paragraph's sentences seem to start with a capital."""
    opening = r"(?:^|\. )\W{0,6}"
    return count(opening + r"(?!I\b)\p{Lu}", text) >= count(opening + r"\p{Ll}", text)


def _cuts_within(sentence: str, language: str) -> Iterator[int]:
    """Yields the places where one of sentencex's sentences might be cut further."""
    if not pattern(rf"{_END}\W{{0,{_REACH}}}\w").search(sentence):
        return
    bare, marks = pattern(_ENCLOSING).subn(" ", sentence)
    cuts = [match.end() for match in pattern(r"(?: [?!]+|។) +(?=\w)").finditer(bare)]
    if marks:
        # Spaces in the place of marks would look like those of tokenised text, so they are closed up.
        kept = [
            match.start() for match in pattern(r"\S|(?<=\S) (?! *[\p{Sentence_Terminal},;:])").finditer(bare)
        ]
        cuts += [kept[cut] for cut in _library_cuts("".join(bare[place] for place in kept), language)]
    edges = [
        edge for match in pattern(_EMBEDDED).finditer(sentence) for edge in (match.start(), match.end() + 2)
    ]
    edges.sort()
    for cut in cuts:
        if bisect(edges, cut) % 2 == 0:
            yield cut


def _between_marks(text: str, cut: int, quotes: list[int]) -> int:
    """Moves a cut so that closing marks come before it, and opening marks after.

    `quotes` are the offsets of the straight quotation marks, which open and close in turn.
    """
    is_in_gap = pattern(rf"{_MARK}|\s").match
    start = end = cut
    while start > max(0, cut - _REACH) and is_in_gap(text[start - 1]):
        start -= 1
    while end < min(len(text), cut + _REACH) and is_in_gap(text[end]):
        end += 1
    gap = text[start:end]
    for place in range(start, end):
        if text[place] == " ":
            continue
        touches_last, touches_next = " " not in gap[: place - start], " " not in gap[place - start :]
        if touches_last != touches_next and text[place] not in "「『（」』）":
            opens = touches_next
        elif text[place] == '"':
            opens = bisect(quotes, place) % 2 == 1
        else:
            opens = text[place] == "`" or unicodedata.category(text[place]) in ("Ps", "Pi")
        if opens and end < len(text):
            return place
    return end


def _can_open(text: str, place: int, has_capitals: bool) -> bool:
    """Says whether a sentence may start at a place where sentencex starts none."""
    first = pattern(rf"[{_MARK}\p{{Pd}}\s¿¡]{{0,{_REACH}}}+(\w)").match(text, place)
    if first is None:
        return False
    if not first[1].islower():
        return True
    # Without capitals, what follows a quoted question or cry is taken to report it.
    follows_quotation = pattern(rf"(?<=[?!] ?{_MARK}+ ?)\w").match(text, place)
    return not has_capitals and not follows_quotation


def _goes_on(text: str, cut: int, has_capitals: bool) -> bool:
    """Says whether the text after a cut belongs to the sentence before, as `Alice asked` does to `"Who?"`."""
    before, after = text[max(0, cut - _REACH) : cut].rstrip(), text[cut : cut + _REACH]
    if before[-1:] == ".":
        return False
    if after[0] in ",;、，":
        return True
    if has_capitals and pattern(r"\p{Pd}+ ?\p{Ll}").match(after):  # —¿Sí? —dijo él.
        return True
    if not pattern(_MARK).match(before[-1:]):
        return False
    is_question_or_cry = pattern(rf"[?!] ?{_MARK}+$").search(before)
    return bool(pattern(_QUOTATIVE).match(after) or (is_question_or_cry and pattern(_REPORTING).match(after)))
