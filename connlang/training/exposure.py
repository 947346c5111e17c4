"""Counts the words with which training has presented a subject, by drawing its order of items again.

Each presentation adds one to a word's count, until that reaches a limit: 1, or what `repeat` or `chance` says
of its item. So further epochs add nothing, and nothing counts more often than it came.
"""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, count, pairwise
from weakref import WeakKeyDictionary

import numpy as np

from connlang.corpus.items import Item
from connlang.ir.arrays import Reals
from connlang.model.data.sources import CorpusSample
from connlang.model.stages import Stage
from connlang.training.growth import schedule_of
from connlang.training.item_values import item_values
from connlang.training.numbered_text import CountedTexts, NumberedText, type_counts
from connlang.training.subject import Subject

_TEXTS: WeakKeyDictionary[CorpusSample, NumberedText] = WeakKeyDictionary()  # subjects may share a sample


@dataclass(frozen=True)
class UnknownWords:
    """The words for which the unknown `word` stands in training, with their counts as they were written."""

    word: str | None = None
    counts: Mapping[str, float] = field(default_factory=dict)

    def surprisals(self, items: Sequence[Item], units: Collection[str]) -> Reals:
        """Returns the bits that each word of the items has beyond those of its unit."""
        text, total = NumberedText.of(items), max(1, sum(self.counts.values()))
        known = set(units) - {self.word}
        # P(word) = P(unknown) × max(1, c(word)) / c(unknown)
        shares = [
            1 if read in known or written == self.word else max(1, self.counts.get(written, 0)) / total
            for read, written in text.types
        ]
        bits: Reals = 0.0 - np.log2(shares)[text.tokens]
        return bits


@dataclass(frozen=True, eq=False)
class Exposure:
    """The `texts` that a network has been presented with, and the `words` for which it has units."""

    texts: CountedTexts = field(default_factory=dict)
    words: tuple[str, ...] = ()
    unknown: UnknownWords = field(default_factory=UnknownWords)

    @cached_property
    def digest(self) -> bytes:
        """A digest of all its content, which is the same for subjects that have had the same."""
        digest = hashlib.sha256(repr((self.words, self.unknown)).encode())
        for text, counts in self.texts.items():
            digest.update(text.digest + counts.tobytes())
        return digest.digest()


def updates_by_stage(subject: Subject) -> list[int]:
    """Returns how many updates the subject's weights have had in each stage, up to the latest to make any."""
    position, stages = subject.position, len(subject.simulation.stages)
    # A run of format 1 did not record where its stages ended.
    ends = position.ends or accumulate(schedule_of(subject, index).length for index in range(stages - 1))
    spans = enumerate(pairwise((0, *ends, position.update)))
    return [
        min(end, position.update) - start - dict(position.undone).get(index, 0)
        for index, (start, end) in spans
        if start < position.update
    ]


def unknown_words_by_stage(subject: Subject) -> list[dict[str, float]]:
    """Returns the counts of the unknown words in the corpora of the first stage, the first two, and so on.

    The whole of a corpus counts from the start of its stage, so that a word's share stays the same while a
    learning curve is drawn or early stopping watches.
    """
    vocabulary, texts, found = subject.simulation.vocabulary, dict(subject.prior_texts or {}), []
    for index, stage in enumerate(subject.simulation.stages):
        text, limits = _text_and_limits(subject, stage)
        texts = _carried_over(subject, index, texts)
        texts[text] = np.maximum(texts.get(text, 0), limits, out=limits)
        counts = defaultdict[str, float](float)
        for read, written, times in type_counts(texts):
            if read == vocabulary.unknown or read not in vocabulary.numbers["words"]:
                counts[written] += times
        found.append(dict(counts))
    return found


def _text_of(subject: Subject, corpus: str) -> NumberedText:
    sample = subject.sample(subject.simulation.corpora[corpus])
    if sample not in _TEXTS:
        _TEXTS[sample] = NumberedText.of(sample.items)
    return _TEXTS[sample]


def _text_and_limits(subject: Subject, stage: Stage) -> tuple[NumberedText, Reals]:
    """Returns the stage's corpus, and the most that each of its tokens can count."""
    sample = subject.sample(subject.simulation.corpora[stage.corpus])
    limits: Reals = np.ones(len(sample.items))
    if stage.repeat:
        limits = item_values(stage.repeat, sample.items, "repeat")
    elif stage.chance:
        # Only the proportions of `chance` matter to training, so the rarest item is made to count once.
        chances = item_values(stage.chance, sample.items, "chance")
        limits = np.round(chances / chances[chances > 0].min(), 9)
    text = _text_of(subject, stage.corpus)
    return text, np.repeat(limits, np.diff(text.starts))


def _carried_over(subject: Subject, index: int, texts: CountedTexts) -> dict[NumberedText, Reals]:
    """Returns the counts, with those of the items that a stage shares with earlier ones moved to its text.

    So an item counts once, though it comes first alone and then in a `mix`. The run that this one started
    from may have been trained on any of the file's corpora.
    """
    corpora, stages = subject.simulation.corpora, subject.simulation.stages
    own, found = stages[index].corpus, dict(texts)
    for earlier in corpora if subject.prior_texts else dict.fromkeys(each.corpus for each in stages[:index]):
        if not any("corpus" in corpora[each].columns for each in (own, earlier)):
            continue
        here, there = _text_of(subject, own), _text_of(subject, earlier)
        if here == there or there not in found:
            continue
        new, old = np.array(found.get(here, np.zeros(len(here.tokens)))), found[there].copy()
        places, earlier_places = _places(subject, own), _places(subject, earlier)
        for key in places.keys() & earlier_places.keys():
            tokens = slice(*there.starts[earlier_places[key] :][:2])
            new[slice(*here.starts[places[key] :][:2])] += old[tokens]
            old[tokens] = 0
        found |= {here: new, there: old}
    return found


def _places(subject: Subject, corpus: str) -> dict[tuple[object, int], int]:
    """Returns each item's number, by the corpus that it comes from, its words, and which such item it is."""
    copies = defaultdict[object, Iterator[int]](count)
    items = subject.sample(subject.simulation.corpora[corpus]).items
    keys = ((item.columns.get("corpus", corpus), item.written_words) for item in items)
    return {(key, next(copies[key])): number for number, key in enumerate(keys)}


class _StageCounter:
    """The counts of one stage's corpus, which go on from those of the texts `before` it."""

    def __init__(self, subject: Subject, index: int, before: CountedTexts) -> None:
        self._schedule, self.updates = schedule_of(subject, index), 0
        self._text, limits = _text_and_limits(subject, self._schedule.stage)
        before = _carried_over(subject, index, before)
        self._counts = np.array(before.get(self._text, np.zeros(len(limits))))
        self._limits = np.maximum(limits, self._counts)
        self.texts = {**before, self._text: self._counts}

    def advance(self, updates: int) -> None:
        """Adds what the stage presents up to that update, in place."""
        starts, counts = self._text.starts, self._counts
        for trials in self._schedule.trials_between(self.updates, updates):
            if np.array_equal(counts, self._limits):
                break
            first = starts[trials.item] + trials.start
            lengths = np.minimum(trials.ticks, starts[trials.item + 1] - first)  # an item may have no words
            tokens = np.repeat(first - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())
            np.add.at(counts, tokens, 1)
            counts[tokens] = np.minimum(counts[tokens], self._limits[tokens])
        self.updates = updates


class ExposureCounter:
    """The counter of what one subject has been presented with. It goes on from its previous answer."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._stages: list[_StageCounter] = []

    @cached_property
    def _unknown_words(self) -> list[dict[str, float]]:
        saved = self._subject.saved
        return (saved.unknown_words() if saved else None) or unknown_words_by_stage(self._subject)

    def unknown_words(self) -> UnknownWords:
        """Returns the unknown words of the stages that have begun, of which the first is always one."""
        subject = self._subject
        if (word := subject.simulation.vocabulary.unknown) is None:
            return UnknownWords()
        stage = subject.reached[0] if subject.reached else max(0, len(updates_by_stage(subject)) - 1)
        return UnknownWords(word, self._unknown_words[stage])

    def texts(self) -> CountedTexts | None:
        """Returns the counts for the subject's present weights, or None if its past was not recorded."""
        if (texts := self._subject.prior_texts) is None:
            return None
        for index, updates in enumerate(updates_by_stage(self._subject)):
            if index < len(self._stages) and updates != self._stages[index].updates:
                # Later stages rest on these counts. If early stopping has gone back, they start afresh too.
                del self._stages[index + (updates > self._stages[index].updates) :]
            if index == len(self._stages):
                self._stages.append(_StageCounter(self._subject, index, texts))
            self._stages[index].advance(updates)
            texts = self._stages[index].texts
        return {text: counts.copy() for text, counts in texts.items() if counts.any()}

    def exposure(self) -> Exposure | None:
        texts, words = self.texts(), self._subject.simulation.vocabulary.units.words
        return None if texts is None else Exposure(texts, words, self.unknown_words())
