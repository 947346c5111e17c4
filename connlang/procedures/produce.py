"""`produce`: the network says each message, and the grammar judges what it said."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import takewhile
from typing import ClassVar

import numpy as np

from connlang.base import limits
from connlang.base.errors import Diagnostic, Mistake, counted, suggest
from connlang.base.seeds import Seed
from connlang.corpus.items import Cell
from connlang.corpus.notation import format_event, format_message
from connlang.ir.arrays import Indices, Reals
from connlang.ir.trials import Speech
from connlang.language import Score
from connlang.language.parse.error_types import MISTAKES
from connlang.model import option_types as t
from connlang.model.data.corpus_language import CorpusLanguage
from connlang.model.data.sources import CorpusSource
from connlang.model.network.guidance import guiding_numbers
from connlang.procedures.answers import Answers
from connlang.procedures.checking import ItemTestOptions, Test, TestChecker
from connlang.procedures.common_columns import (
    CLASS,
    ITEM,
    SENTENCE,
)
from connlang.procedures.procedure import DIVERGED, NO_WORD, Procedure
from connlang.procedures.records import SwitchedAt, check_records
from connlang.procedures.switching import Languages, Switching
from connlang.procedures.test_network import TestNetwork, in_parts
from connlang.semantics import options as o
from connlang.semantics.options import option
from connlang.syntax.value_nodes import Name, SetName
from connlang.tables.column import Column
from connlang.tables.record import records_of
from connlang.tables.table import Coded, Table, cells, coded, distinct
from connlang.training.subject import Subject

_PRODUCED = "produced."  # stands before the name of a condition that the rules give an output


def _verdict(name: str, meaning: str, prominence: int) -> Column:
    return Column(name, "measure", meaning, is_yes_or_no=True, unit="share", prominence=prominence)


_SAID = (
    ITEM,
    Column("message", "text", "The item's roles and their concepts.", is_of_items=True),
    Column("event", "text", "The item's event features.", is_of_items=True),
    SENTENCE,
    Column("produced", "text", "What the network said."),
    _verdict(
        "exact",
        "Whether the output is word for word the item's sentence. Another right order is not exact.",
        1,
    ),
)
_WORDS_CORRECT = Column(
    "words_correct", "measure", "The share of the item's words that are said in their place.", unit="share"
)
_VERDICTS = (
    _verdict("grammatical", "Whether the output is a sentence of the language, whatever it means.", 2),
    _verdict("meaning", "Whether the output conveys the message, in any way that the language allows.", 4),
)
_STRUCTURE = Column("produced_structure", "text", "The structure of the output.")
_MISTAKE = Column("mistake", "text", "How the output is wrong.", values=MISTAKES)
_BEGUN = Column("begun_structure", "text", "The structure that the output began, however it ends.")
_CONDITION = Column(_PRODUCED + "NAME", "condition", "A condition that the grammar's rules give the output.")
_SWITCHES = (
    Column(
        "foreign",
        "measure",
        "The share of words that the wanted language does not have.",
        unit="share",
        prominence=1,
    ),
    Column(
        "switch",
        "text",
        "How the output changes language.",
        values=("none", "insertion", "final", "alternation", "whole"),
    ),
    Column("switch_position", "number", "The place of the first foreign word, from 1."),
)
_CATEGORY = Column("switch_category", "text", "The category of the first foreign word.")
_MIXED = _verdict(
    "mixed_meaning",
    "Whether the output conveys the message, with words and rules from any of the languages.",
    3,
)
_PLACE = Column("position", "number", "The word's place in the output, from 1.")
_WORD = Column("word", "text", "The word that was said.", spelling="units")
_CLASS = CLASS.but(is_of_items=False)
_LANGUAGE = Column("word_language", "text", "The languages that have the word.")
_PROBABILITY = Column("probability", "measure", "The word's probability, at a softmax output.", range=(0, 1))
_ACTIVATION = Column("activation", "number", "The value of the word's unit, at any other output.")


_SCORES = (
    "produced",
    "exact",
    "words_correct",
    "grammatical",
    "meaning",
    "produced_structure",
    "mistake",
    "begun_structure",
)
_KEPT_SCORES = 200_000

_NOTHING_TO_DRAW = (
    f"no output unit is above 0, so `choose=sample` has no word to draw, and `{NO_WORD}` is shown"
)
_UNSAYABLE = (
    "the grammar has no way to say the message, so `meaning` and `mistake` are empty and left out of means"
)
_CUT_OFF = (
    "the network reached `limit` with no end marker, and what it had said by then is scored as a whole, "
    "grammatical sentence. Raise `limit` to see how it goes on"
)
_NO_ROOM = (
    "no prime changed the structure of any item. With `choose=best` a prime shows only where two structures "
    "are nearly tied, so there may be no room for an effect: try `choose=sample`, or a higher `rate`"
)
_UNCOMPARED = (
    "the message has too many sayings to compare a wrong output with them all, "
    "so its `mistake` is `other`, though it may be a near miss"
)


class Produce(
    ItemTestOptions, name="produce", doc="The network says each message: a row for each.", positional=1
):
    catalogue: ClassVar = {
        "a row for each message": (*_SAID, _WORDS_CORRECT),
        "with a grammar": (*_VERDICTS, _STRUCTURE, _MISTAKE, _BEGUN, _CONDITION),
        "after training on several languages": (*_SWITCHES, _CATEGORY, _MIXED),
        "with `per=word`, a row for each word said": (
            _PLACE,
            _WORD,
            _CLASS,
            _LANGUAGE,
            _PROBABILITY,
            _ACTIVATION,
        ),
    }

    choose: str = option(
        o.keyword("best", "sample"), default="best", doc="the most active word, or one drawn"
    )
    threshold: float | None = option(
        o.NUMBER, default=None, doc="a word whose unit is weaker counts as no word"
    )
    limit: int = option(t.WORDS, default="100", doc="the most words, if no end marker comes")
    forgive: tuple[SetName, ...] = option(
        o.list_of(t.SET, "a list of sets"),
        default="[]",
        doc="in `meaning`, any word of a set may stand for another of it",
    )
    given_: int = option(
        o.whole_number(0, limits.SENTENCE_WORDS),
        default="0",
        doc="it hears so many of the item's words, and goes on alone",
    )
    events: Mapping[Name, float] = option(
        o.settings(o.NUMBER, "`[NAME=number, ...]`"),
        default="[]",
        doc="event features that have these values in place of the item's",
    )
    from_: int = option(t.WORDS, default="1", doc="the word from which `events` hold")
    per: str = option(o.keyword("sentence", "word"), default="sentence", doc="what a row is for")
    record: Mapping[Name, SwitchedAt] = option(
        records_of(SwitchedAt), default="[]", doc="more columns; `NAME=` names one"
    )

    hears_items = False

    def procedure(self, test: Test, subject: Subject) -> Producing:
        return Producing(test, subject)

    def columns(self, corpus: CorpusSource, checker: TestChecker) -> Sequence[Column]:
        checker.require_output(self.span_of("corpus"), "to speak with")
        self._check_events(checker)
        self._check_given(corpus)
        languages = corpus.languages
        if self.forgive and not languages:
            message = f"`forgive` is for `meaning`, but `{corpus.name}` has no grammar to judge that"
            raise Mistake(message, self.span_of("forgive"), 'give it `grammar="..."`')
        for each in self.forgive:
            checker.vocabulary.word_numbers(each)
        check_records(self.record, self, checker)
        structures = tuple(sorted({name for each in languages for name in each.structures}))
        columns = [*_SAID, _WORDS_CORRECT]
        if languages:
            columns = [*_SAID, *_VERDICTS, _WORDS_CORRECT, _STRUCTURE.but(values=structures), _MISTAKE]
        columns += self._of_switches(corpus, checker) + self._of_words(corpus, checker)
        columns += [
            _CONDITION.but(name=_PRODUCED + name) for each in languages for name in each.rule_conditions
        ]
        if languages:
            columns.append(_BEGUN.but(values=structures))
        if self.per == "word":  # a mean over words would give long sentences more weight
            columns = [
                each.but(role="number") if each.is_averaged and each is not _PROBABILITY else each
                for each in columns
            ]
        return columns

    def answers(self, test: Test) -> Answers:
        return Answers(("produced",), SENTENCE.name, kind=_MISTAKE.name, is_final=True)

    def _check_events(self, checker: TestChecker) -> None:
        if "from" in self.given and not self.events:
            raise Mistake("`from` says when `events` begin, but there are none", self.span_of("from"))
        if self.from_ > self.limit:
            raise Mistake("this word lies past the `limit`", self.span_of("from"))
        if self.events and not checker.network.takes_events:
            raise Mistake("this network has no `event()` layer", self.span_of("events"))
        known = checker.vocabulary.units.events
        for name in self.events:
            if name.name.upper() not in known:
                raise Mistake(f"there is no event feature `{name}`", name.span, suggest(name.name, known))

    def _check_given(self, corpus: CorpusSource) -> None:
        if self.given_ >= self.limit:
            raise Mistake("this leaves no word within the `limit`", self.span_of("given"))
        silent = next((item for item in corpus.written if not item.words), None)
        if self.given_ and silent:
            message = f"an item of `{corpus.name}` has no words to give"
            raise Mistake(message, silent.span or self.span_of("given"))

    def _of_switches(self, corpus: CorpusSource, checker: TestChecker) -> list[Column]:
        trained = {each.language.name for each in checker.languages}
        if self.record and len(trained) < 2:
            hint = "train on a `mix` of languages, or on one after another"
            raise Mistake("this network has no two languages to switch between", self.span_of("record"), hint)
        columns: list[Column] = []
        if len(trained) > 1 and corpus.languages:
            columns += [*_SWITCHES, _CATEGORY.but(values=checker.class_names(corpus))]
            # Rules of different grammars cannot call one another.
            if all(trained <= set(each.grammar.languages) for each in corpus.languages):
                columns.append(_MIXED)
        return columns + [each.column_called(name.name) for name, each in self.record.items()]

    def _of_words(self, corpus: CorpusSource, checker: TestChecker) -> list[Column]:
        if self.per != "word":
            return []
        network, names = checker.network, checker.class_names(corpus)
        is_softmax = network.graph.layers[network.output or ""].activation.is_distribution
        strength = _PROBABILITY if is_softmax else _ACTIVATION
        return [_PLACE, _WORD, _CLASS.but(values=names), _LANGUAGE.but(values=names), strength]


class Producing(Procedure[Speech]):
    """The procedure of `produce`. A part holds the words that were said, and their strengths."""

    options: Produce

    def __init__(self, test: Test, subject: Subject) -> None:
        super().__init__(test, subject)
        self._scores: dict[tuple[int, tuple[int, ...]], tuple[Cell, ...]] = {}
        self._uncompared: set[int] = set()  # items with more sayings than a wrong output is compared with
        self._labels = (*self.vocabulary.units.words, NO_WORD)
        sets = map(self.vocabulary.word_numbers, self.options.forgive)
        self._forgiven = [[self._labels[number] for number in each] for each in sets]
        self._conditions = [
            name.removeprefix(_PRODUCED) for name in test.measured if name.startswith(_PRODUCED)
        ]
        self._switching = Switching._fields if "switch" in test.measured else ()
        self._names = (
            *_SCORES,
            *(_PRODUCED + name for name in self._conditions),
            *self._switching,
            *(name.name for name in self.options.record),
        )

    @cached_property
    def _languages(self) -> Languages:
        corpora = (*self.subject.simulation.training_corpora, self.test.corpus)
        return Languages(
            [each for corpus in corpora for each in corpus.languages], self.vocabulary.ends, self._forgiven
        )

    @property
    def is_guided(self) -> bool:
        return bool(self.options.given_ or self.options.events)

    def _given(self, index: int) -> list[int]:
        """Returns the units of the words that an item gives, which stop at its end marker."""
        words, numbers = (
            self.sample.items[index].words[: self.options.given_],
            self.vocabulary.numbers["words"],
        )
        spoken = takewhile(lambda word: word not in self.vocabulary.ends, words)
        return [numbers[word if word in numbers else self.vocabulary.unknown or word] for word in spoken]

    def _guiding(self, items: Indices) -> Reals | None:
        if not self.is_guided:
            return None
        options, features = self.options, self.vocabulary.numbers["events"]
        imposed = {features[name.name.upper()]: value for name, value in options.events.items()}
        words = list(map(self._given, items.tolist()))
        return guiding_numbers(words, options.limit, len(features), imposed, options.from_ - 1)

    def cells(self, items: Indices) -> int:
        rows = self.options.limit if self.options.per == "word" else 1
        return len(items) * (rows * len(self.test.columns) + self.options.limit)

    def present(self, test_network: TestNetwork, items: Indices, seed: Seed) -> list[Speech]:
        limit, width = self.options.limit, test_network.executor.graph.draws + 2
        parts = [items] if len(items) == 1 else in_parts(items, np.full(len(items), limit), width)
        random = seed.at("choices").stream() if self.options.choose == "sample" else None
        records = [
            test_network.produce(
                self.dataset, p, limit, random.random((len(p), limit)) if random else None, self._guiding(p)
            )
            for p in parts
        ]
        if test_network.has_diverged():
            return [Speech(each.words, np.full_like(each.strengths, np.nan)) for each in records]
        return records

    def warnings(self) -> list[Diagnostic]:
        limit, ends = self.options.limit, self.vocabulary.ends
        sentences = [self._to_first_end(item.words) for item in self.sample.items if item.words]
        too_long = [words for words in sentences if len(words) > limit]
        unmarked = [
            words
            for words in sentences
            if len(words) <= limit
            and (any(word in ends for word in words[:-1]) or (len(words) < limit and words[-1] not in ends))
        ]
        found = self.warnings_of_readings()
        given = self.options.given_
        if short := sum(len(self._given(index)) < given for index in range(len(self.sample.items))):
            message = f"{counted(short, 'item')} of `{self.test.corpus.name}` cannot give {given} words"
            found.append(
                Diagnostic(message, self.options.span_of("given"), "they give what they have", "warning")
            )
        for lost, reason, hint in (
            (too_long, f"it is cut at the limit of {counted(limit, 'word')}", "raise `limit`"),
            (unmarked, "it stops only at its first end marker", "give each sentence one, as its last word"),
        ):
            if lost:
                message = (
                    f"the network can never say {counted(len(lost), 'sentence')} "
                    f"of `{self.test.corpus.name}` exactly, such as `{' '.join(lost[0])}`: {reason}"
                )
                found.append(Diagnostic(message, self.options.span, hint, "warning"))
        return found

    @cached_property
    def _messages(self) -> Table:
        messages = [item.message for item in self.sample.items]
        return {
            "message": Coded.of(format_message(message) or None for message in messages),
            "event": Coded.of(format_event(message) or None for message in messages),
        }

    def table(self, parts: Sequence[Speech], items: Indices) -> tuple[Table, Indices]:
        words = np.concatenate([speech.words for speech in parts])
        strengths = np.concatenate([speech.strengths for speech in parts])
        lengths, diverged = (words >= 0).sum(1), ~np.isfinite(strengths).all(1)
        self.notice(DIVERGED, diverged)
        if self.options.choose == "sample":
            undrawn = (words >= 0) & (strengths <= 0)
            self.notice(_NOTHING_TO_DRAW, undrawn.any(1) & ~diverged)
            words = np.where(undrawn, len(self._labels) - 1, words)
        if (threshold := self.options.threshold) is not None:
            words = np.where(strengths >= threshold, words, len(self._labels) - 1)
        if len(self._scores) > _KEPT_SCORES:
            self._scores.clear()
        said = zip(items.tolist(), words[:, : lengths.max()].tolist(), lengths.tolist(), strict=True)
        rows = [
            (None,) * len(self._names) if is_lost else self._scored(item, tuple(numbers[:length]))
            for (item, numbers, length), is_lost in zip(said, diverged.tolist(), strict=True)
        ]
        table: Table = dict(zip(self._names, map(Coded.of, zip(*rows, strict=True)), strict=True))
        self._notice_unsayable(items, table)
        self._notice_cut_off(items, words, table)
        if self._uncompared:
            is_other = np.array([cell == "other" for cell in cells(table["mistake"])])
            self.notice(_UNCOMPARED, is_other & np.isin(items, list(self._uncompared)))
        self._notice_no_room(items, table)
        table |= {name: column[items] for name, column in self._messages.items()}
        if self.options.per == "sentence":
            return table, np.arange(len(items))
        trial, position = np.nonzero(np.arange(words.shape[1]) < np.where(diverged, 1, lengths)[:, None])
        said_words = np.where(diverged[trial], len(self._labels) - 1, words[trial, position])
        given = np.array([len(self._given(index)) for index in items.tolist()])
        strength = np.where(diverged[trial] | (position < given[trial]), np.nan, strengths[trial, position])
        of_words: Table = {"position": position + 1, "probability": strength, "activation": strength}
        of_words |= {name: column[said_words] for name, column in self._of_words.items()}
        return {name: column[trial] for name, column in table.items()} | of_words, trial

    @cached_property
    def _of_words(self) -> Table:
        """The columns of a word, with a row for each unit."""
        speakers = [(word, self._languages.speaker_of(word)) for word in self._labels]
        return {
            "word": Coded.of(self._labels),
            "class": Coded.of(speaker.class_of(word) if speaker else None for word, speaker in speakers),
            "word_language": Coded.of(
                " ".join(self._languages.of_word(word)) or None for word in self._labels
            ),
        }

    def _notice_no_room(self, items: Indices, table: Table) -> None:
        """Gives notice if items follow several primes but always come out in one structure."""
        priming = self.test.priming
        if not (priming and priming.options.rate and self.options.choose == "best"):
            return
        is_right = np.array([cell is True for cell in cells(table["meaning"])])
        tested, structures = items[is_right], coded(table["produced_structure"])[is_right]
        count = len(np.unique(tested))
        outcomes, _ = distinct([coded(tested), structures], len(tested)) if count else ((), ())
        if count and len(tested) >= 1.5 * count * len(set(priming.options.lag)) and len(outcomes) == count:
            self.notice(_NO_ROOM, is_right)

    def _notice_unsayable(self, items: Indices, table: Table) -> None:
        judged = zip(items.tolist(), cells(table["grammatical"]), cells(table["meaning"]), strict=True)
        rows = [
            grammatical is not None and meaning is None and self.sample.items[index].message is not None
            for index, grammatical, meaning in judged
        ]
        self.notice(_UNSAYABLE, np.array(rows))

    def _notice_cut_off(self, items: Indices, words: Indices, table: Table) -> None:
        ends = [self.vocabulary.numbers["words"][word] for word in self.vocabulary.ends]
        rows, grammatical = np.asarray(~np.isin(words, ends).any(1)), cells(table["grammatical"])
        for row in np.flatnonzero(rows).tolist():
            corpus_language = self.sample.languages[items[row]]
            rows[row] = bool(grammatical[row] and corpus_language and corpus_language.end)
        self.notice(_CUT_OFF, rows)

    def _scored(self, index: int, numbers: tuple[int, ...]) -> tuple[Cell, ...]:
        if (index, numbers) not in self._scores:
            item, corpus_language = self.sample.items[index], self.sample.languages[index]
            words, wanted = tuple(self._labels[number] for number in numbers), self._to_first_end(item.words)
            right = sum(said == word for said, word in zip(words, wanted, strict=False))
            matched = (words == wanted, right / len(wanted)) if wanted else (None, None)
            judged: tuple[Cell, ...] = (None,) * (5 + len(self._conditions) + len(self._switching))
            if corpus_language:
                score = corpus_language.score(item, words, self._forgiven)
                judged = (
                    score.grammatical,
                    score.meaning,
                    score.structure,
                    score.mistake,
                    score.begun_structure,
                    *self._conditions_of(score, corpus_language, words),
                )
                if self._switching:
                    judged += self._languages.switching(item, corpus_language, words, score.meaning)
                if not score.compared_with_all:
                    self._uncompared.add(index)
            switched = (
                each.cell(words, self._languages, self.vocabulary) for each in self.options.record.values()
            )
            self._scores[index, numbers] = " ".join(words), *matched, *judged, *switched
        return self._scores[index, numbers]

    def _conditions_of(self, score: Score, language: CorpusLanguage, words: Sequence[str]) -> list[Cell]:
        if score.conditions is not None:
            return list(map(score.conditions.get, self._conditions))
        if not score.grammatical:
            return [None] * len(self._conditions)
        return [language.language.condition_of(name, language.as_grammar(words)) for name in self._conditions]

    def _to_first_end(self, words: tuple[str, ...]) -> tuple[str, ...]:
        """Returns the words without any second end marker, since production stops at the first."""
        while len(words) > 1 and words[-1] in self.vocabulary.ends and words[-2] in self.vocabulary.ends:
            words = words[:-1]
        return words
