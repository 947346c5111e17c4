"""`predict`: its options, checks and columns. Each kind of row has a module that works it out."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import ClassVar

from connlang.base.errors import Mistake
from connlang.baselines.baseline import BaselineOptions
from connlang.model import option_types as t
from connlang.model.data.corpus_language import CorpusLanguage
from connlang.model.data.sources import CorpusSource
from connlang.model.network.graph import Target
from connlang.model.network.lowering import LoweredNetwork
from connlang.model.network.target_options import (
    LabelTarget,
    NextWordTarget,
)
from connlang.procedures.answers import Answers
from connlang.procedures.checking import Test, TestChecker, scored_losses
from connlang.procedures.common_columns import (
    CLASS,
    CORRECT,
    CRITICAL,
    ITEM,
    LAST,
    LOSS,
    POSITION,
    PREDICTED,
    PREVIOUS,
    REGION,
    SENTENCE,
    WORD,
    WORD_ROWS,
)
from connlang.procedures.predict_patterns import PatternPrediction
from connlang.procedures.predict_text import TextPrediction
from connlang.procedures.predict_words import WordPrediction
from connlang.procedures.presenting import Presenting
from connlang.procedures.procedure import Procedure
from connlang.procedures.word_rows import WordRows
from connlang.semantics import options as o
from connlang.semantics.options import option
from connlang.syntax.value_nodes import Name
from connlang.tables.column import Column
from connlang.tables.table import Table
from connlang.training.subject import Subject

_WORDS = (
    *(ITEM, SENTENCE, POSITION, PREVIOUS, WORD, CLASS, CRITICAL, PREDICTED, CORRECT),
    Column(
        "probability", "measure", "The network's probability for the word.", range=(0, 1), gathers="product"
    ),
    Column(
        "surprisal",
        "loss",
        "How unexpected the word is, in bits. Each bit is a halving of its probability.",
        unit="bits",
        gathers="sum",
        prominence=1,
    ),
    Column(
        "entropy", "loss", "How unsure the network is of the word, in bits.", unit="bits", widest="region"
    ),
    LOSS.but(prominence=0),
    Column("squared_error", "loss", "The summed squares of the outputs' misses.", gathers="sum"),
)
_AGAINST_GRAMMAR = (
    Column(
        "divergence",
        "loss",
        "The Kullback-Leibler divergence of the predictions from the grammar's own probabilities, in nats.",
        unit="nats",
        gathers="mean",
        prominence=1,
    ),
    Column(
        "cosine",
        "measure",
        "How like the grammar's own probabilities the predictions are. 1 is a perfect match.",
        range=(0, 1),
        gathers="mean",
        prominence=1,
    ),
    Column(
        "city_block",
        "loss",
        "The summed differences from the grammar's probabilities.",
        range=(0, 2),
        gathers="mean",
    ),
    Column("gpe", "loss", "Grammatical prediction error, from 0 to 1.", range=(0, 1), gathers="mean"),
)
_UNKNOWN = Column(
    "unknown",
    "number",
    "Whether a word is taken for the unknown word.",
    is_of_items=True,
    is_yes_or_no=True,
    gathers="any",
)
_OF_STRETCHES = (
    Column("length", "number", "The number of characters, as written.", is_of_items=True),
    Column("tokens", "number", "The number of tokens that the network hears.", is_of_items=True),
    _UNKNOWN,
)
_LABEL = Column("label", "text", "The word's own label.", is_of_items=True)
_PATTERNS = (
    ITEM,
    Column("layer", "text", "The layer that has the unit.", is_of_items=True),
    Column("unit", "text", "The unit's label.", is_of_items=True),
    Column("output", "number", "The unit's value."),
    Column("target", "number", "The value that it should have.", is_of_items=True),
    CORRECT,
    LOSS,
)
_PURPOSES = {"producing": "to hear", "threshold": "to hold to a threshold", "per": "to sum over"}


class Predict(
    Presenting,
    name="predict",
    doc="The network hears each item: a row for each word, or for each pattern and unit.",
    positional=1,
):
    catalogue: ClassVar = {
        "a row for each word": _WORDS,
        "with a grammar": _AGAINST_GRAMMAR,
        "with `per=region` or `per=sentence`": (REGION, *_OF_STRETCHES),
        "on a layer that is not the layer of words": (LAST, _LABEL),
        "on patterns, a row for each pattern and unit": _PATTERNS,
    }

    producing: bool = option(o.BOOLEAN, default="false", doc="it hears its own words")
    threshold: float | None = option(
        o.NUMBER, default=None, doc="a word whose unit is weaker is not `predicted`, nor `correct`"
    )
    against: Name | None = option(
        t.LANGUAGE, default=None, doc="whose true distribution to compare with; `none` saves the time"
    )
    per: str = option(o.keyword("word", "region", "sentence"), default="word", doc="what has a row")

    @property
    def hears_itself(self) -> bool:
        return self.producing

    @classmethod
    def suits(cls, network: LoweredNetwork) -> bool:
        return True

    def procedure(self, test: Test, subject: Subject) -> Procedure[Table]:
        network = subject.simulation.network
        if network.is_absent:
            return TextPrediction(test, subject)
        if (target := self.scored(network)) and target.layer == network.output:
            return WordPrediction(test, subject)
        return WordRows(test, subject) if network.hears_words else PatternPrediction(test, subject)

    def columns(self, corpus: CorpusSource, checker: TestChecker) -> Sequence[Column]:
        network = checker.network
        if network.is_absent:
            return self._of_text(corpus, checker)
        asked = {
            "producing": self.producing,
            "threshold": self.threshold is not None,
            "per": self.per != "word",
        }
        of_words = [name for name, is_asked in asked.items() if is_asked]
        for name in of_words:
            checker.require_output(self.span_of(name), _PURPOSES[name])
        target = self.checked_target(checker, "give a layer a `target`")
        if network.graph.settle:
            raise Mistake(
                "this network settles, so it has no one output for an item", self.span, "use `respond`"
            )
        if target.layer == network.output:
            return self._of_words(corpus, checker)
        if of_words:
            raise Mistake(
                f"`{of_words[0]}` is for the layer of words, `{network.output}`", self.span_of(of_words[0])
            )
        has_ticks = network.tick != "item"
        return [*self._of_other_targets(target, checker), *self.recorded_columns(checker, has_ticks)]

    def answers(self, test: Test) -> Answers:
        if "output" in test.measured:
            return Answers(("output",), "target")
        if PREDICTED.name not in test.measured:
            return Answers()
        return Answers((PREDICTED.name,), _LABEL.name if _LABEL.name in test.measured else WORD.name)

    def region_columns(self, corpus: CorpusSource, checker: TestChecker) -> Sequence[str]:
        target = self.scored(checker.network)
        is_of_words = checker.network.is_absent or (target and target.layer == checker.network.output)
        has_them = self.per != "sentence" if is_of_words else checker.network.tick == "pattern"
        return corpus.region_columns or () if has_them else ()

    def copied_columns(self, corpus: CorpusSource) -> Collection[str]:
        if self.per != "region" or not any(item.regions for item in corpus.written):
            return ()
        regions = [each for item in corpus.written for each in enumerate(item.regions, 1)]
        agreeing = {
            "position": all(region.columns.get("position") == number for number, region in regions),
            "length": all(region.columns.get("length") == len(region.text) for _, region in regions),
        }
        return [name for name, agrees in agreeing.items() if agrees]

    def _of_text(self, corpus: CorpusSource, checker: TestChecker) -> list[Column]:
        """Returns the columns of a test in a file that has no network."""
        if name := next((each for each in self.given if each not in ("corpus", "record", "per")), None):
            raise Mistake(f"`{name}` is for a network, and this file has no layers", self.span_of(name))
        for record in self.record.values():
            if not isinstance(record, BaselineOptions) or record.learns:
                raise Mistake(f"`{record.kind}` needs a network, and this file has no layers", record.span)
        recorded = self.recorded_columns(checker, has_ticks=True, has_output=True)
        columns = self._of_rows([ITEM, SENTENCE, POSITION, PREVIOUS, WORD, CRITICAL, *recorded], corpus)
        return [each for each in columns if each is not _UNKNOWN]

    def _of_other_targets(self, target: Target, checker: TestChecker) -> Sequence[Column]:
        if not checker.network.hears_words:
            if not scored_losses(checker.network):
                hint = "a target that copies the last tick needs sentences; use `copy(L, delay=0)`"
                raise Mistake("this network has nothing to predict", self.span, hint)
            if self.layer:
                raise Mistake("on patterns, every layer with a target has its rows", self.span_of("layer"))
            return (*_PATTERNS, POSITION) if checker.network.tick == "pattern" else _PATTERNS
        if isinstance(target.options, LabelTarget):
            return *WORD_ROWS, _LABEL, PREDICTED.but(spelling=None), CORRECT
        if isinstance(target.options, NextWordTarget) and target.options.code:
            return *WORD_ROWS, PREDICTED, CORRECT
        return WORD_ROWS

    def _of_words(self, corpus: CorpusSource, checker: TestChecker) -> list[Column]:
        classes = CLASS.but(values=checker.class_names(corpus))
        columns = [classes if each is CLASS else each for each in _WORDS]
        if checker.vocabulary.unknown:
            columns.append(_UNKNOWN)
        if corpus.languages and str(self.against) != "none":
            columns += _AGAINST_GRAMMAR
        columns += self.recorded_columns(checker, has_ticks=True, has_output=True)
        learners = [each for each in self.recorded(BaselineOptions).values() if each.learns]
        if learners and not checker.is_trained:
            message = f"`{learners[0].kind}` learns from the training corpus, but there is none"
            raise Mistake(message, self.span_of("record"))
        self.compared_language(corpus)
        return self._of_rows(columns, corpus)

    def _of_rows(self, of_words: list[Column], corpus: CorpusSource) -> list[Column]:
        """Returns the columns that a row has, given those of a word: it may be for a region or a sentence."""
        has_regions = corpus.region_columns is not None and self.per != "sentence"
        if self.per == "region" and not has_regions:
            hint = 'read it with `format=words` or `regions="|"`, or give its grammar `regions=[...]`'
            raise Mistake(f"`{corpus.name}` has no regions", self.span_of("per"), hint)
        if has_regions:
            of_words.insert(of_words.index(WORD), REGION)
        if self.per == "word":
            return of_words
        kept = (self.per, "sentence")
        if lost := [each for each in self.record.values() if each.column.widest not in kept]:
            raise Mistake(f"a whole {self.per} has no one `{lost[0].kind}`", lost[0].span, "use `per=word`")
        columns = (WORD.but(spelling="written") if each is WORD else each for each in of_words)
        return [*(each for each in columns if each.widest in kept), *_OF_STRETCHES]

    def compared_language(self, corpus: CorpusSource) -> CorpusLanguage | None:
        """Returns the language that `against` names, if it names one."""
        if self.against is None or self.against.name == "none":
            return None
        if not corpus.languages:
            raise Mistake(f"`{corpus.name}` has no grammar", self.against.span, 'give it `grammar="..."`')
        own = corpus.languages[0]
        return CorpusLanguage(
            own.grammar, own.grammar.language(self.against.name, self.against.span), own.exchanged
        )
