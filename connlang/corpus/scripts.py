"""Recognises the scripts that are written without spaces, and whether an author has added them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Literal

from connlang.corpus.analysers import word_ends

if TYPE_CHECKING:
    import regex

HAN = r"[\p{Han}〆]"
KATAKANA = r"[\p{Katakana}ーｰﾞﾟ]"
KANA = rf"[\p{{Hiragana}}{KATAKANA}]"
SOUTHEAST_ASIAN = r"\p{Line_Break=Complex_Context}"  # Thai, Lao, Khmer, Burmese and their like
UNSPACED = rf"[{HAN}{KANA}{SOUTHEAST_ASIAN}]"

_TOUCHING = rf"{UNSPACED}(?=[、。，]?\w)|\w(?={UNSPACED})"  # a letter that no space parts from the next
_SEVERAL_WORDS = rf"""(?x)  # what can hardly be one word
    (?: [{HAN}{KATAKANA}] \p{{Hiragana}}++ [{HAN}{KATAKANA}]*? ){{3}}  # three stems with their endings
  | \wを[{HAN}{KATAKANA}] | を\w{{1,20}}。  # the particle of an object, and its verb
  | [{HAN}{KANA}]{{20}}
"""
_WIDE = rf"[{HAN}{KANA}\p{{East_Asian_Width=W}}\p{{East_Asian_Width=F}}]"

Spacing = Literal["parted", "raw", "unclear"]


@cache
def pattern(text: str) -> regex.Pattern[str]:
    """Compiles a pattern that uses Unicode's properties. The library is imported only when it is needed."""
    import regex

    return regex.compile(text, regex.VERSION1)


def count(expression: str, text: str) -> int:
    """Returns how many matches of the pattern the text has."""
    return pattern(expression).subn("", text)[1]


def has_unspaced(text: str) -> bool:
    """Says whether the text has any letter of a script that is written without spaces."""
    return not text.isascii() and pattern(UNSPACED).search(text) is not None


def separator(before: str, after: str) -> str:
    """Returns what goes between two pieces of raw text: a space, unless their script has none there."""
    edges = before[-1:] + after[:1]
    return "" if pattern(rf"{_WIDE}|{SOUTHEAST_ASIAN}{{2}}").search(edges) else " "


def unspaced_texts(texts: Iterable[str]) -> list[str]:
    """Returns the texts that are in an unspaced script, and not those that only cite a word in one."""
    found = []
    for text in filter(has_unspaced, texts):
        letters = count(rf"{KATAKANA}+|{UNSPACED}", text)
        if letters > count(rf"[\p{{L}}--{UNSPACED}]+", text):
            found.append(text.replace("[", "").replace("]", "").strip())
    return found


def are_short_words(texts: Iterable[str]) -> bool:
    """Says whether each text is a few letters of one script, as in a list of words."""
    return all(map(pattern(rf"\p{{Hiragana}}{{1,4}}|{KATAKANA}+|{HAN}{{1,2}}").fullmatch, texts))


def spacing_of(texts: Sequence[str]) -> Spacing:
    """Judges whether the author of these lines or cells has put spaces between the words.

    Raw text has a few spaces too, so it is their share that counts. The end of a line is no evidence,
    since raw text wraps anywhere.
    """
    whole = "\n".join(texts)
    spaces = count(rf"{UNSPACED}[^\S\n]+(?=[{UNSPACED}、。，？！.?!])", whole)
    if not spaces:
        return "raw" if pattern(_TOUCHING).search(whole) else "parted"
    if count(SOUTHEAST_ASIAN, whole) > count(rf"[{HAN}{KANA}]", whole):
        # Here raw text has a space after every phrase, and words are long, so a dictionary must count them.
        stretches = pattern(rf"{SOUTHEAST_ASIAN}+").findall(whole)
        share = spaces / (spaces + sum(len(word_ends(each, "icu")) - 1 for each in stretches))
        return "parted" if share > 0.6 else "raw" if share <= 0.5 else "unclear"
    # Parted Japanese has a space after about every second letter, or every fourth if phrases are parted.
    # A run of katakana is nearly always one word, and so counts as one letter.
    share = spaces / (spaces + count(_TOUCHING, pattern(rf"{KATAKANA}+").sub("ア", whole)))
    if share <= 1 / 10:
        return "raw"
    return "parted" if share > 1 / 6 and not _has_raw_parts(texts) else "unclear"


def unparted_stretches(texts: Iterable[str]) -> list[str]:
    """Returns the stretches between spaces that plainly hold several words."""
    search = pattern(_SEVERAL_WORDS).search
    return [stretch for text in texts for stretch in text.split() if len(stretch) > 2 and search(stretch)]


def _has_raw_parts(texts: Sequence[str]) -> bool:
    """Says whether a whole line is unparted, or else more of the text than a few long words would explain."""
    stretches = unparted_stretches(texts)
    is_much = sum(map(len, stretches)) > sum(map(len, texts)) / 20
    return is_much or not set(stretches).isdisjoint(texts)
