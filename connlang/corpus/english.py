"""English words with their frequencies: those of some length, those of one syllable, and nonwords like those.

The sounds are those of the CMU dictionary, as pocketsphinx has it, and the frequencies are wordfreq's. Both
come with the extra `english`. Monosyllables suit the codes in models/parts/monosyllable_codes.conn.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from importlib.metadata import PackageNotFoundError, distribution
from itertools import pairwise, product
from pathlib import Path
from typing import NamedTuple

from connlang.base.errors import MissingExtra, Mistake, Span
from connlang.base.seeds import Seed
from connlang.corpus.items import Cell, Corpus, Item

_GRAPHEMES = (
    "y s p t k q c b d g f v j z l m n r w h ch gh gn ph ps rh sh th ts wh",
    "e i o u a y ai au aw ay ea ee ei eu ew ey ie oa oe oi oo ou ow oy ue ui uy",
    "h r l m n b d g c x f v j s z p t k q bb ch ck dd dg ff gg gh gn ks ll ng nn ph pp ps rr"
    " sh sl ss tch th ts tt zz u e es ed",
)
_ONSET_SOUNDS = ("S SH CH", "Z ZH JH F V TH DH P B T D K G M N HH", "L R W Y")
_VOWEL_SOUNDS = {"AA", "EH", "IH", "AO", "UH", "AE", "AH", "EY", "IY", "AY", "OW", "UW", "AW", "OY"}
_CODA_SOUNDS = "R L M N NG B G D PS KS TS S Z F V P K T SH ZH TH DH CH JH"
_ONSET_RANK = {sound: rank for rank, group in enumerate(_ONSET_SOUNDS) for sound in group.split()}
_PARTS = re.compile(r"(y(?=[aeiou])|[^aeiouy]*)([aeiouy][aeiouyw]*)([^aioyw]*)")
_PLAIN_WORD = re.compile("[a-z][a-z]+")
_NOT_INFLECTED = ("its", "lens", "news", "oops")  # these only look like another word with -s
_FEWEST_NEIGHBOURS, _FEWEST_OF_AN_ONSET = 4, 10

Sounds = tuple[str, ...]
InflectionTest = Callable[[str, Mapping[str, Sounds]], bool]


class _Word(NamedTuple):
    """A word. `letters` and `sounds` are each an onset, a vowel and a coda. `frequency` is per million."""

    letters: tuple[str, ...]
    sounds: tuple[Sounds, ...]
    frequency: float

    @property
    def body(self) -> str:
        return "".join(self.letters[1:])


@cache
def _dictionary() -> dict[str, Sounds]:
    """Each word's first pronunciation."""
    try:
        distribution("wordfreq")
        path = distribution("pocketsphinx").locate_file("pocketsphinx/model/en-us/cmudict-en-us.dict")
    except PackageNotFoundError:
        raise MissingExtra(
            'English words need the extra `english`: in the connlang folder, pip install ".[english]"'
        ) from None
    lines = Path(str(path)).read_text(encoding="utf-8").replace(" ER", " AH R").splitlines()
    return {word: tuple(sounds) for word, *sounds in map(str.split, lines) if _PLAIN_WORD.fullmatch(word)}


@cache
def _frequencies() -> dict[str, float]:
    """The frequency per million of each word with a pronunciation: the commonest first, then by spelling."""
    dictionary = _dictionary()
    from wordfreq import get_frequency_dict

    shares = get_frequency_dict("en")
    known = sorted(dictionary.keys() & shares, key=lambda word: (-shares[word], word))
    return {word: float(f"{shares[word] * 1e6:.4g}") for word in known}


def english_words(count: int, letters: int | None, span: Span | None) -> Corpus:
    """Returns the commonest words, of so many letters if that is given.

    A word's neighbours are those others among them that differ from it in just one position.
    """
    words = [word for word in _frequencies() if letters in (None, len(word))]
    if count > len(words):
        raise Mistake(f"there are only {len(words):,} such words", span)
    frequencies = {word: _frequencies()[word] for word in words[:count]}
    frames = {word: [f"{word[:at]}_{word[at + 1 :]}" for at in range(len(word))] for word in frequencies}
    sharing = defaultdict[str, list[str]](list)
    for word, own in frames.items():
        for frame in own:
            sharing[frame].append(word)

    def cells(word: str) -> dict[str, Cell]:
        near = [frequencies[other] for frame in frames[word] for other in sharing[frame] if other != word]
        commoner = sum(each > frequencies[word] for each in near)
        return {"word": word, "frequency": frequencies[word], "neighbours": len(near), "commoner": commoner}

    return _corpus(list(map(cells, frequencies)))


@cache
def _words(is_inflected: InflectionTest) -> list[_Word]:
    """Returns the words of one syllable, the most frequent first."""
    frequencies, words = _frequencies(), []
    known = {word: _dictionary()[word] for word in frequencies}
    for word in filter(_PARTS.fullmatch, known):
        letters, sounds = _letters(word), _syllable(known[word])
        if letters and sounds and not is_inflected(word, known):
            words.append(_Word(letters, sounds, frequencies[word]))
    return words


def _letters(word: str) -> tuple[str, ...] | None:
    found = _PARTS.fullmatch(word)
    return found.groups() if found else None


def _syllable(sounds: Sounds) -> tuple[Sounds, ...] | None:
    """Returns onset, vowel and coda, if there is one vowel and the marks keep the order of the sounds."""
    vowels = [place for place, sound in enumerate(sounds) if sound in _VOWEL_SOUNDS]
    if len(vowels) != 1:
        return None
    onset, vowel, coda = sounds[: vowels[0]], sounds[vowels[0]], sounds[vowels[0] + 1 :]
    ranks = [_ONSET_RANK.get(sound, -1) for sound in onset]
    if -1 in ranks or ranks != sorted(set(ranks)):
        return None
    # A stop before S has a mark for the two together as well, since the units have S first.
    pairs = [first + second for first, second in pairwise(coda) if first + second in ("PS", "KS", "TS")]
    marks = tuple(filter({*coda, *pairs}.__contains__, _CODA_SOUNDS.split()))
    spoken = [sound for sound in marks if sound not in pairs]
    for pair in pairs:
        spoken.remove(pair[0])
        spoken.insert(spoken.index("S"), pair[0])
    return (onset, (vowel,), marks) if tuple(spoken) == coda else None


def has_regular_ending(word: str, known: Mapping[str, Sounds]) -> bool:
    """Return whether a word of one syllable is another word with a regular -s or -ed.

    The dictionary has names such as `nee` and `bree`, and may give a stem another vowel, as in `dog` and
    `dogs`. So spelling decides wherever it can.
    """
    sounds = known[word]
    if word.endswith("ed") and sounds[-1] in ("T", "D"):
        if word.endswith("eed"):  # `seed` takes an ending of its own, and `freed` does not
            return known.get(word[:-1]) == sounds[:-1] and word + "s" not in known
        return _has_vowel(word[:-2])  # in `shed`, the `e` is the vowel
    if (
        not word.endswith("s")
        or word.endswith("ss")
        or sounds[-1] not in ("S", "Z")
        or word in _NOT_INFLECTED
    ):
        return False
    stem = word[:-1]
    if re.fullmatch(".*[aeiouy].*[^aeiouyw]e?", stem):  # it ends in a consonant, or in a silent `e`
        return stem in known
    stems = [stem, word.removesuffix("ies") + "y"]  # `flies` has the sounds of `fly`, and `does` not of `doe`
    return len(word) > 3 and any(known.get(each) == sounds[:-1] for each in stems)


def _has_vowel(letters: str) -> bool:
    return any(letter in "aeiouy" for letter in letters)


def _cell(slots: Iterable[Iterable[str]]) -> str:
    return " ".join(" | ".join(map(" ".join, slots)).split())


def _written(letters: Sequence[str], sound: str) -> dict[str, Cell]:
    """Returns a word's cells. Every grapheme that is in a part is marked, so `ch` also marks `c` and `h`."""
    spelling = _cell(
        (each for each in listed.split() if each in part)
        for listed, part in zip(_GRAPHEMES, letters, strict=True)
    )
    return {"item": "".join(letters), "spelling": spelling, "sound": sound}


def _commonest(
    count: int, span: Span | None, is_inflected: InflectionTest
) -> tuple[list[_Word], dict[str, Counter[tuple[Sounds, ...]]]]:
    """Returns so many words, and how many of them say each body in each way."""
    words = _words(is_inflected)
    if count > len(words):
        raise Mistake(f"there are only {len(words):,} such words", span)
    rimes: dict[str, Counter[tuple[Sounds, ...]]] = defaultdict(Counter)
    for word in words[:count]:
        rimes[word.body][word.sounds[1:]] += 1
    return words[:count], {body: each for body, each in rimes.items() if each.total() >= _FEWEST_NEIGHBOURS}


def monosyllables(count: int, span: Span | None, is_inflected: InflectionTest = has_regular_ending) -> Corpus:
    """Returns the commonest words of one syllable.

    A word is `consistent` if all with its body rhyme with it, and an `exception` if up to 1/4 do.
    """
    words, rimes = _commonest(count, span, is_inflected)

    def consistency(word: _Word) -> str | None:
        if not (ways := rimes.get(word.body)):
            return None
        share = ways[word.sounds[1:]] / ways.total()
        return "consistent" if share == 1 else "exception" if share <= 0.25 else "mixed"

    def cells(word: _Word) -> dict[str, Cell]:
        written = _written(word.letters, _cell(word.sounds))
        return {**written, "frequency": word.frequency, "consistency": consistency(word)}

    return _corpus(list(map(cells, words)))


def nonwords(
    count: int, among: int, span: Span | None, is_inflected: InflectionTest = has_regular_ending
) -> Corpus:
    """Returns new pairs of a common onset and body, always the same ones.

    Each part may be said as any word says it, the commonest way first. No nonword begins with `q`: its `u`
    counts with the vowel, and so would be missing.
    """
    words, rimes = _commonest(among, span, is_inflected)
    onsets: dict[str, Counter[Sounds]] = defaultdict(Counter)
    for word in words:
        onsets[word.letters[0]][word.sounds[0]] += 1
    rows: list[dict[str, Cell]] = []
    for onset, said in sorted(onsets.items()):
        if said.total() < _FEWEST_OF_AN_ONSET or onset.endswith("q"):
            continue
        for body, ways in sorted(rimes.items()):
            letters = _letters(onset + body)
            if letters and letters[0] == onset and onset + body not in _dictionary():
                pairs = product(said.most_common(), ways.most_common())
                sounds = (_cell([beginning, *rime]) for (beginning, _), (rime, _) in pairs)
                rows.append(_written(letters, " / ".join(sounds)))
    if count > len(rows):
        raise Mistake(f"these words make only {len(rows):,} nonwords", span)
    return _corpus(
        [rows[row] for row in sorted(Seed(0).at("nonwords").stream().permutation(len(rows))[:count])]
    )


def _corpus(rows: Sequence[dict[str, Cell]]) -> Corpus:
    return Corpus(tuple(Item((), None, row) for row in rows), tuple(rows[0]))
