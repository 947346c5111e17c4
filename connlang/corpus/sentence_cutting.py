"""Finds where the sentences of a paragraph start.

sentencex decides most of it. Three things are added: a quotation of several sentences is cut, which sentencex
never does; `?` and `!` end sentences in text that has no capitals; and a quotation stays with the clause that
reports it.
"""

from __future__ import annotations

import unicodedata
from bisect import bisect
from itertools import pairwise

from connlang.corpus.scripts import UNSPACED, count, pattern

_MARK = r"""["'`_\p{Ps}\p{Pe}\p{Pi}\p{Pf}]"""  # quotation marks, brackets, and plain text's _italics_
_ENCLOSING = rf"""[{_MARK}--['‘’]]|(?<!\w)['‘’]|['‘’](?!\w)"""  # all but the apostrophes in words
_END = r"[\p{Sentence_Terminal}…]"
_REACH = 80  # characters on either side of a cut that are looked at
# sentencex is given so many characters at a time, since unclosed quotations take it quadratic time.
_WINDOW, _OVERLAP = 20_000, 3_000

# The particles by which Japanese and Korean take a quotation into a sentence.
_QUOTATIVE = r"""
    と(?!ても|ころ|うとう|にかく|もかく|りあえず|なり|つぜん|たん|くに|きどき) | って | など | を
  | [がのはも](?!\p{Hiragana}) | 이?라[고는며] | 하[고며]\b
"""

# A title, phrase or aside that is part of a longer sentence, as in: the sign "Stop. Look." was red.
_EMBEDDED = rf"""(?x)
    (?<=[\w,、]\ ?) (?: \([^()]{{1,400}}+\) | \[[^\[\]]{{1,400}}+\] | （[^（）]{{1,400}}+） )
  | (?: 「[^「」]{{1,400}}+」 | 『[^『』]{{1,400}}+』 ) (?=\ ?(?:{_QUOTATIVE}|[、。]))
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


def sentence_starts(text: str, language: str) -> list[int]:
    """Returns the offset of each sentence of one paragraph. The first is 0."""
    found = _library_cuts(text, language)
    has_capitals = _opens_sentences_with_capitals(text)
    cuts = {_between_marks(text, cut) for cut in found}
    further = [
        start + cut
        for start, end in pairwise([0, *found, len(text)])
        for cut in _cuts_within(text[start:end], language, has_capitals)
    ]
    if further:
        quotes, embedded = [match.start() for match in pattern('"').finditer(text)], _embedded_places(text)
        places = (_between_marks(text, cut, quotes) for cut in further if cut not in embedded)
        cuts.update(place for place in places if _can_open(text, place, has_capitals))
    return [0, *sorted(cut for cut in cuts if 0 < cut < len(text) and not _goes_on(text, cut, has_capitals))]


def _library_cuts(text: str, language: str) -> list[int]:
    """Returns where sentencex starts each sentence after the first."""
    from sentencex import segment

    cuts, start = list[int](), 0
    while True:
        window, found, place = text[start : start + _WINDOW], list[int](), 0
        for sentence in filter(None, map(str.strip, segment(language, window))):
            if (offset := window.find(sentence, place)) >= 0:
                found.append(start + offset)
                place = offset + len(sentence)
        if start + _WINDOW >= len(text):
            return cuts + found[1:]
        # The end of the window is cut again, with the text that follows it.
        settled = [cut for cut in found[1:] if cut < start + _WINDOW - _OVERLAP]
        cuts += settled
        start = settled[-1] if settled else start + _WINDOW - 2 * _OVERLAP


def _opens_sentences_with_capitals(text: str) -> bool:
    """Says whether a fair share of the paragraph's sentences seem to start with a capital."""
    opening, text = r"\. \W{0,6}", f". {text}"
    small = count(opening + r"\p{Ll}", text)
    return not small or count(opening + r"(?!I\b)\p{Lu}", text) >= small / 4


def _cuts_within(sentence: str, language: str, has_capitals: bool) -> list[int]:
    """Returns the places where one of sentencex's sentences might be cut further.

    sentencex is asked again, with the quotation marks and brackets taken out and any missing capitals put in.
    """
    if not pattern(rf"{_END}\W{{0,{_REACH}}}\w").search(sentence):
        return []
    bare = pattern(_ENCLOSING).sub(" ", sentence)
    places = [match.start() for match in pattern(rf"\S|(?<=\S) (?! *(?:{_END}|[,;:]))").finditer(bare)]
    shown = "".join(bare[place] for place in places)
    if not has_capitals:
        shown = pattern(r"(?<=(?:[?!]|\p{Ll}{2}\.) )\p{Ll}").sub(lambda letter: letter[0].upper()[0], shown)
    khmer_stops = [match.end() for match in pattern("។ +").finditer(sentence)]
    return [places[cut] for cut in _library_cuts(shown, language)] + khmer_stops


def _embedded_places(text: str) -> set[int]:
    """Returns the offsets within and just after each quotation or aside that is part of a longer sentence."""
    matches = pattern(_EMBEDDED).finditer(text)
    return {place for match in matches for place in range(match.start() + 1, match.end() + 2)}


def _between_marks(text: str, cut: int, quotes: list[int] | None = None) -> int:
    """Moves a cut so that closing marks come before it, and opening marks after.

    A straight mark between spaces could be either. It stays on its side of the cut, unless `quotes` gives
    the offsets of all the straight double quotes, which open and close in turn.
    """
    if text[cut - 2 : cut] == ". " and text[cut : cut + 1].isalpha():  # by far the commonest case
        return cut
    is_in_gap = pattern(rf"{_MARK}|\s").match
    start = end = cut
    while start > max(0, cut - _REACH) and is_in_gap(text[start - 1]):
        start -= 1
    while end < min(len(text), cut + _REACH) and is_in_gap(text[end]):
        end += 1
    for place in range(start, end):
        mark = text[place]
        if mark.isspace():
            continue
        touches_last, touches_next = " " not in text[start:place], " " not in text[place:end]
        if touches_last != touches_next and mark not in "「『（」』）":
            opens = touches_next
        elif mark not in "\"'_":
            opens = mark == "`" or unicodedata.category(mark) in ("Ps", "Pi")
        elif quotes is None:
            opens = place >= cut
        else:
            opens = mark == '"' and bisect(quotes, place) % 2 == 1
        if opens and end < len(text):
            return place
    return end


def _can_open(text: str, place: int, has_capitals: bool) -> bool:
    """Says whether a sentence may start at a place where sentencex starts none."""
    first = pattern(rf"[{_MARK}\p{{Pd}}\s¿¡]{{0,{_REACH}}}+(\w)").match(text, place)
    is_reference_or_decimal = pattern(r'[\[(]?\d|(?<=["”»] )\(').match(text, place)
    if first is None or is_reference_or_decimal:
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
    if before[-1:] == "．" and pattern(r"(?<=\d．)\d").match(text, cut):  # ３．５％
        return True
    if has_capitals and pattern(r"\p{Pd}+ ?\p{Ll}").match(after):  # —¿Sí? —dijo él.
        return True
    if not pattern(_MARK).match(before[-1:]):
        return False
    is_question_or_cry = pattern(rf"[?!] ?{_MARK}+$").search(before)
    return bool(
        pattern("(?x)" + _QUOTATIVE).match(after) or (is_question_or_cry and pattern(_REPORTING).match(after))
    )
