"""`predict` on sentences: how well the network foresees each word."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from connlang.base.errors import Diagnostic
from connlang.baselines.baseline import BaselineOptions
from connlang.ir.arrays import Flags, Indices, Reals
from connlang.ir.trials import Observation
from connlang.language.parse.next_word import Places
from connlang.model.data.corpus_language import CorpusLanguage
from connlang.model.data.fields import WORD
from connlang.model.network.losses import SMALLEST
from connlang.model.network.target_options import NextWordTarget
from connlang.procedures.checking import Test
from connlang.procedures.predict_text import TextPrediction
from connlang.procedures.presenting import HAS_DIVERGED, Prediction
from connlang.procedures.procedure import DIVERGED, NO_WORD
from connlang.procedures.records import Mass
from connlang.procedures.saturation import Output, word_distribution
from connlang.procedures.test_network import ticks_of
from connlang.procedures.tick_columns import word_classes
from connlang.tables.table import Coded, Table, coded, emptied, joined
from connlang.training.exposure import ExposureCounter
from connlang.training.subject import Subject

if TYPE_CHECKING:
    from connlang.procedures.predict import Predict

_TOKEN, _TRUE_MASS = "token number", "true mass"  # working columns, whose names no record can be given
_KEPT_NUMBERS = 20_000_000  # of true distributions, from one checkpoint to the next
_BITS_PAST_GUESSING = 10  # a probability about a thousand times smaller

_NO_ACTIVITY = (
    "no output unit is active, so the network gives no probabilities: "
    "the measures that need them are empty and left out of means"
)
_IMPOSSIBLE_WORD = (
    "the network gives the word a probability of 0, so its `surprisal` is infinite: "
    "the cell is empty and left out of means, which are therefore too low"
)
_IMPOSSIBLE_CHOICE = (
    "the network gives a probability of 0 to a word that the grammar allows, so `divergence` is infinite: "
    "the cell is empty and left out of means, which are therefore too low"
)
_LACKS_UNITS = (
    "the grammar allows words here that have no unit, and `divergence`, `cosine`, `city_block` and `gpe` "
    "leave them out. Add the words to `units @words`"
)
_WORSE_THAN_GUESSING = (
    "the network does far worse than guessing: its mean surprisal is over 10 bits above that of a random "
    "choice of word. If the items are like those of training, it may be diverging: try a lower rate"
)


class WordPrediction(Prediction, TextPrediction):
    """A test of the layer of words, which scores each word that comes and sets the baselines beside it."""

    options: Predict

    def __init__(self, test: Test, subject: Subject) -> None:
        super().__init__(test, subject)
        losses, output = self.network.losses, self.network.output
        self._loss = next(index for index, loss in enumerate(losses) if loss.layer == output)
        self.watched = (losses[self._loss].layer,)
        self._counter = ExposureCounter(subject)
        self._truths: dict[bytes, Reals] = {}
        self._units: dict[CorpusLanguage, tuple[Indices, Indices]] = {}
        stages = subject.simulation.stages
        self._is_stream = bool(stages) and stages[-1].continuous and not test.priming
        # The grammar's places for the item that comes next in the stream
        self._places: dict[tuple[CorpusLanguage, int], Places] = {}

    def warnings(self) -> list[Diagnostic]:
        asks_grammar = self.options.message and "cosine" in self.test.measured
        return super().warnings() + (self.warnings_of_readings() if asks_grammar else [])

    @cached_property
    def _against(self) -> CorpusLanguage | None:
        return self.options.compared_language(self.test.corpus)

    def _measures(self, seen: Observation, items: Indices, outputs: Callable[[str], Output]) -> Table:
        owner, position = ticks_of(self.dataset, items)
        tokens = self.dataset.tick_starts[items][owner] + position
        words = self.dataset.fields[WORD].indices[tokens]
        output, ticks = outputs(self.watched[0]), np.arange(len(owner))
        coding = self.network.graph.targets[self.watched[0]].options
        assert isinstance(coding, NextWordTarget)
        is_word = words[:, None] == np.arange(self.network.words)
        truth = self._truth(items) if "cosine" in self.test.measured else None
        q, log_q = word_distribution(output, coding.off, is_word if truth is None else is_word | (truth > 0))
        best, miss = output.y.argmax(1), output.y - coding.off
        miss[ticks, words] -= coding.on - coding.off
        if (threshold := self.options.threshold) is not None:
            best = np.where(output.y.max(1) >= threshold, best, self.network.words)
        measures: Table = {
            _TOKEN: tokens,
            "predicted": best,
            "correct": best == words,
            "probability": q[ticks, words],
            # -log2 q(word)
            "surprisal": 0.0 - log_q[ticks, words] / np.log(2),
            # -Σ q log2 q
            "entropy": 0.0 - _dots(q, np.where(q == 0, 0, log_q)) / np.log(2),
            "loss": seen.losses[:, self._loss],
            # Σ (y - t)²
            "squared_error": _dots(miss, miss),
        }
        if truth is not None:
            measures |= _distances(truth, q, log_q) | {_TRUE_MASS: truth.sum(1)}
        masses = self.options.recorded(Mass)
        return measures | {name: each.cells(q, self.vocabulary) for name, each in masses.items()}

    def _truth(self, items: Indices) -> Reals:
        """Returns the grammar's own distribution at each tick, or zeros where it has none."""
        if (kept := self._truths.get(items.tobytes())) is not None:
            return kept
        lengths = self.dataset.lengths(items)
        truth = np.zeros((int(lengths.sum()), self.network.words))
        for index, end, length in zip(items.tolist(), np.cumsum(lengths), lengths, strict=True):
            if corpus_language := self._against or self.sample.languages[index]:
                theirs, ours = self._unit_numbers(corpus_language)
                rows = self._next_words(corpus_language, index)[:, theirs]
                if corpus_language.exchanged or self.vocabulary.unknown:
                    # Two of the grammar's words may share a unit.
                    np.add.at(truth[end - length : end].T, ours, rows.T)
                else:
                    truth[end - length : end, ours] = rows
        if self.dataset.ticks * self.network.words <= _KEPT_NUMBERS:
            self._truths[items.tobytes()] = truth
        return truth

    def _next_words(self, corpus_language: CorpusLanguage, index: int) -> Reals:
        item, with_message = self.sample.items[index], bool(self.options.message)
        if with_message and (own := self.sample.languages[index]):
            item = own.meant(item) or item  # only the item's own language can read a meaning that a run saved
        if not self._is_stream or corpus_language.end or (with_message and item.message):
            return corpus_language.next_words(item, with_message)
        rows, places = corpus_language.next_in_stream(item, self._places.get((corpus_language, index), {}))
        self._places = {(corpus_language, index + 1): places}
        return rows

    def _unit_numbers(self, corpus_language: CorpusLanguage) -> tuple[Indices, Indices]:
        if corpus_language not in self._units:
            numbers = self.vocabulary.numbers["words"]
            units = [word if word in numbers else self.vocabulary.unknown for word in corpus_language.words]
            pairs = [(theirs, numbers[word]) for theirs, word in enumerate(units) if word is not None]
            self._units[corpus_language] = tuple(np.array(pairs, np.int64).reshape(-1, 2).T)  # type: ignore[assignment]
        return self._units[corpus_language]

    @cached_property
    def _of_vocabulary(self) -> Table:
        """For each word of the corpus, its class and whether it is unknown."""
        words, known = coded(self.tokens["word"]), self.vocabulary.numbers["words"]
        is_unknown = [word not in known or word == self.vocabulary.unknown for word in words.levels]
        return {
            "class": word_classes(self),
            "unknown": np.array(is_unknown)[words.codes],
        }

    def table(self, parts: Sequence[Table], items: Indices) -> tuple[Table, Indices]:
        learns = any(each.learns for each in self.options.recorded(BaselineOptions).values())
        exposure = self._counter.exposure() if learns else None
        return self.with_text(self.measured(parts), items, exposure, self._of_vocabulary)

    def measured(self, parts: Sequence[Table]) -> Table:
        """Returns the network's measures. A cell with no finite value is empty, and gets a notice."""
        table = dict(joined(parts))
        table["predicted"] = Coded((*self.vocabulary.units.words, NO_WORD), np.asarray(table["predicted"]))
        diverged, tokens = np.asarray(table.pop(HAS_DIVERGED)), np.asarray(table.pop(_TOKEN))
        table = {name: emptied(column, diverged) for name, column in table.items()}
        self.notice(DIVERGED, diverged)
        self.notice(_NO_ACTIVITY, np.isnan(np.asarray(table["probability"])) & ~diverged)
        for name, text in (("surprisal", _IMPOSSIBLE_WORD), ("divergence", _IMPOSSIBLE_CHOICE)):
            if name in table:
                infinite = np.isinf(np.asarray(table[name]))
                table[name] = emptied(table[name], infinite)
                self.notice(text, infinite)
        if _TRUE_MASS in table:
            mass = np.asarray(table.pop(_TRUE_MASS))
            self.notice(_LACKS_UNITS, (mass > 0) & (mass < 1 - 1e-6))
        bits = np.asarray(table["surprisal"])
        known = ~np.isnan(bits)
        # A random choice among n words has a surprisal of log2 n.
        if known.any() and bits[known].mean() > np.log2(self.network.words) + _BITS_PAST_GUESSING:
            self.notice(_WORSE_THAN_GUESSING, known)
        if self.vocabulary.unknown and np.asarray(self._of_vocabulary["unknown"]).any():
            unknown = self._counter.unknown_words()
            more = unknown.surprisals(self.sample.items, self.vocabulary.units.words)[tokens]
            table |= {"surprisal": bits + more, "probability": np.asarray(table["probability"]) / 2**more}
        return table


def _dots(a: Reals, b: Reals | Flags) -> Reals:
    dots: Reals = np.einsum("ij,ij->i", a, b)
    return dots


def _distances(truth: Reals, q: Reals, log_q: Reals) -> Table:
    defined = np.where(truth.any(1), 1, np.nan)
    return {
        # Σ p ln(p / q), in nats
        "divergence": _dots(truth, np.log(np.maximum(truth, SMALLEST)) - np.where(truth > 0, log_q, 0))
        * defined,
        # Σ p q / √(Σ p² Σ q²)
        "cosine": _dots(truth, q) / np.sqrt(_dots(truth, truth) * _dots(q, q)),
        # Σ |p - q|
        "city_block": np.abs(truth - q).sum(1) * defined,
        # Grammatical prediction error (Christiansen & Chater 1999): 1 - H / (1 + M),
        # with the hits H = Σ q where p > 0, and the misses M = Σ max(0, p - q)
        "gpe": (1 - _dots(q, truth > 0) / (1 + np.maximum(truth - q, 0).sum(1))) * defined,
    }
