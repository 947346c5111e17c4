"""Checks `test` statements, and names the columns of their tables."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from connlang.base import limits
from connlang.base.errors import Mistake, Span, suggest
from connlang.model import option_types as t
from connlang.model.column_scope import ColumnScope
from connlang.model.data.corpus_language import CorpusLanguage
from connlang.model.data.sources import CorpusSource
from connlang.model.data.vocabulary import Vocabulary
from connlang.model.network.graph import LayerGraph
from connlang.model.network.losses import Loss
from connlang.model.network.lowering import LoweredNetwork
from connlang.model.scope import Scope
from connlang.model.stages import NO_OUTPUT
from connlang.model.training_options import TIMES, Time
from connlang.procedures import common_columns as common
from connlang.procedures.answers import Answers
from connlang.procedures.lesions import (
    INTACT,
    LESION,
    SILENCED,
    Cut,
    Lesion,
    Silence,
    Turn,
    check_cut,
    check_silence,
    silenced_column,
    turns_of,
)
from connlang.procedures.priming import Prime, Priming
from connlang.semantics import options as o
from connlang.semantics.options import Options, option
from connlang.syntax.value_nodes import Binary, Expression, Literal, Name
from connlang.tables.column import Column, Columns, Source, by_name, users_columns
from connlang.tables.naming import KEYS, named, parameter_column
from connlang.training.position import moments_of
from connlang.training.subject import Subject

if TYPE_CHECKING:
    from connlang.procedures.procedure import Procedure

DEVICE_NAME = re.compile(r"con|prn|aux|nul|(com|lpt)[0-9]", re.IGNORECASE)


class TestOptions(Options):
    """The options that every test has. A subclass is a procedure's, and checks what is its own.

    `hears_items` says that the network is given the items' sentences, and `has_pairs` that a row is of two
    items. `catalogue` has every column that the procedure can compute, under the headings by which the manual
    lists them.
    """

    hears_items: ClassVar[bool] = True
    has_pairs: ClassVar[bool] = False
    catalogue: ClassVar[Mapping[str, Sequence[Column]]] = {}

    corpus: Name = option(t.CORPUS, doc="the items")
    at: str | tuple[Time, ...] | None = option(
        TIMES, default=None, doc="only then; each is a checkpoint", last=True
    )
    lesion: tuple[Cut | Silence, ...] = option(
        o.list_of(LESION, "`cut(...)` or `silence(...)`"), default="[]", doc="damage", last=True
    )
    repeats: int = option(
        o.whole_number(1, limits.TRIALS),
        default="1",
        doc="times to run it, each with its own lesions and draws",
        last=True,
    )

    @property
    def layers(self) -> tuple[Name, ...]:
        """The layers and inner values that the test looks at."""
        return ()

    @property
    def stated_message(self) -> bool | None:
        """Whether the network is given the message, if the test says."""
        return None

    @classmethod
    def suits(cls, network: LoweredNetwork) -> bool:
        """Whether it tests what the network was made to do, and so scores items that a user brings later."""
        return False

    def like(self, others: Iterable[TestOptions], network: LoweredNetwork) -> TestOptions:
        """Returns these options with whatever the model's own tests say about how its answer is read."""
        return self

    def unused_names(self, network: LoweredNetwork) -> set[str]:
        """Returns the names in the `catalogue` that a record may take, since this network lacks them."""
        return set()

    def resolved(self, corpus: CorpusSource, checker: TestChecker) -> TestOptions:
        """Returns these options with the parameters put into any formulas of the items' columns."""
        return self

    def columns(self, corpus: CorpusSource, checker: TestChecker) -> Sequence[Column]:
        """Checks the procedure's own options, and returns the columns that it will compute."""
        raise NotImplementedError

    def answers(self, test: Test) -> Answers:
        """Returns which of the test's columns hold the network's answer, if it gives one."""
        return Answers()

    def procedure(self, test: Test, subject: Subject) -> Procedure[Any]:
        """Returns what runs the test on one subject."""
        raise NotImplementedError


class ItemTestOptions(TestOptions):
    """The options of a test whose rows each belong to an item, and so carry the item's columns."""

    after: Prime | None = option(o.record_of(Prime), default=None, doc="priming", last=True)

    def region_columns(self, corpus: CorpusSource, checker: TestChecker) -> Sequence[str]:
        """Returns the user's columns of regions or ticks that the rows carry."""
        return ()

    def copied_columns(self, corpus: CorpusSource) -> Collection[str]:
        """Returns those of its `region_columns` that have the cells of the computed column of their name."""
        return ()


@dataclass(frozen=True, eq=False)
class Test:
    """A test, checked. Its `columns` are those of its table, by the names that they have there."""

    name: str
    options: TestOptions
    corpus: CorpusSource
    columns: Columns
    lesions: tuple[Lesion, ...] = ()
    priming: Priming | None = None

    @property
    def draws_lesions(self) -> bool:
        """Whether it damages a random share, which differs by subject and by repeat."""
        return any(0 < each.share < 1 for each in self.lesions)

    @cached_property
    def turns(self) -> tuple[Turn, ...]:
        """What it silences in turn, after it has run with none of them silenced."""
        return turns_of(self.lesions)

    @property
    def silenced(self) -> str | None:
        """The table's name for the column that tells its turns apart, if it has any."""
        return self.measured[SILENCED.name] if self.turns else None

    @property
    def when_intact(self) -> tuple[Expression, ...]:
        """The conditions that leave out the rows of its turns."""
        if self.silenced is None:
            return ()
        span = self.options.place
        return (Binary(span, "==", Name(span, self.silenced), Literal(span, INTACT)),)

    def names_from(self, source: Source) -> dict[str, str]:
        """Returns the table's name for each column of that source, by the source's own name for it."""
        return {each.own_name: name for name, each in self.columns.items() if each.source == source}

    @cached_property
    def measured(self) -> dict[str, str]:
        """The table's name for each column that the procedure computes."""
        return self.names_from("computed")

    @property
    def carried(self) -> dict[str, str]:
        """The table's name for each column of the corpus."""
        return self.names_from("item")

    @property
    def of_regions(self) -> dict[str, str]:
        """The table's name for each column of the corpus's regions."""
        return self.names_from("region")

    @property
    def drawn(self) -> dict[str, str]:
        """The drawn parameter that each column holds, if it holds one."""
        return {name: parameter for parameter, name in self.names_from("param").items()}

    @property
    def times(self) -> tuple[Time, ...]:
        """The times that `at=` lists. Format 2 stored `end` with no list around it."""
        at = self.options.at
        return (at,) if isinstance(at, str) else at or ()

    @property
    def presented(self) -> list[str]:
        """The names of the corpora whose items it presents."""
        primes = (self.priming.options.corpus, self.priming.options.fillers) if self.priming else ()
        return [self.corpus.name, *(name.name for name in primes if name)]

    def runs_at(self, update: int, is_last: bool, epoch: float | None = None) -> bool:
        is_listed = not moments_of(self.times).isdisjoint([("update", update), ("epoch", epoch)])
        return not self.times or is_listed or (is_last and "end" in self.times)


def scored_losses(network: LoweredNetwork) -> list[Loss]:
    """Returns the losses whose units are the rows of a table of patterns."""
    return [loss for loss in network.losses if not network.graph.targets[loss.layer].is_delayed]


@dataclass(frozen=True)
class TestChecker:
    """The checks that all tests share, and what a procedure's own checks may ask of the model.

    `growing` are the corpora of the stages that have `first`, and `languages` those of all stages.
    """

    scope: Scope
    network: LoweredNetwork
    corpora: Mapping[str, CorpusSource]
    is_trained: bool
    growing: Collection[str] = ()
    languages: Collection[CorpusLanguage] = ()

    @property
    def vocabulary(self) -> Vocabulary:
        return self.network.vocabulary

    def check(self, name: str, options: TestOptions) -> Test | None:
        """Returns the checked test, or None if its lesion went along with a dropped layer or link."""
        if self.network.is_absent and options.kind != "predict":
            raise Mistake(f"`{options.kind}` tests a network, and this file has no layers", options.span)
        if self.network.graph.wired and options.kind != "respond":
            raise Mistake(
                f"a hand-wired network is tested by `respond`, and not `{options.kind}`", options.span
            )
        if (lesions := self._lesions(options)) is None:
            return None
        if options.at == ():
            raise Mistake(
                "this test would never run", options.span_of("at"), "list some updates, or `at=end`"
            )
        corpus = self._corpus(options.corpus, heard=options.hears_items)
        options = options.resolved(corpus, self)
        columns = [common.REPEAT] if options.repeats > 1 else []
        if turns := turns_of(lesions):
            columns.append(silenced_column(turns, self.vocabulary.complete))
        columns += map(self._with_words, options.columns(corpus, self))
        if isinstance(options, ItemTestOptions):
            columns += self._of_items(options, corpus)
        columns += map(parameter_column, self.scope.drawn)
        if self.vocabulary.keeps_case:
            columns = [
                each.but(spelling="cased") if each.role in ("text", "condition") else each for each in columns
            ]
        own = list(named([*KEYS, *columns]).values())[len(KEYS) :]
        test = Test(name, options, corpus, by_name(own), lesions)
        if isinstance(options, ItemTestOptions) and options.after:
            return replace(test, priming=self._priming(test, options.after))
        return test

    def _lesions(self, options: TestOptions) -> tuple[Lesion, ...] | None:
        """Returns the test's lesions, or None if the layer or link of one was dropped."""
        in_turn = [lesion for lesion in options.lesion if isinstance(lesion, Silence) and lesion.each]
        if len(in_turn) > 1:
            hint = "give the other a test of its own"
            raise Mistake("only one lesion of a test can have `each`", in_turn[1].span_of("each"), hint)
        lesions = list(map(self._lesion, options.lesion))
        return None if None in lesions else tuple(filter(None, lesions))

    def _lesion(self, options: Cut | Silence) -> Lesion | None:
        if isinstance(options, Cut):
            return check_cut(self.scope, options, self.network)
        layer = options.layer.name.partition(".")[0]
        if layer in self.scope.statements.dropped and layer not in self.network.graph.layers:
            return None
        find_recordable(self.scope, options.layer, self.network.graph)
        return check_silence(self.scope, options, self.network)

    def _of_items(self, options: ItemTestOptions, corpus: CorpusSource) -> list[Column]:
        """Returns the columns that every test with rows of items has, besides its procedure's."""
        columns = []
        if self.network.hears_words:
            columns.append(common.SEEN_SENTENCE)
            if self.network.takes_messages:
                columns.append(common.SEEN_MESSAGE)
        if corpus.name in self.growing:
            columns.append(common.TRAINED)
        if options.after:
            columns += [common.TRIAL, common.LAG]
        cased, languages = self.cased_forms(), tuple({each.language.name for each in corpus.languages})
        for column in users_columns(corpus.columns):
            if column.name == "language" and len(languages) == 1 and not corpus.written:  # it is generated
                columns.append(column.but(values=languages))
            elif column.name != common.ITEM.name:
                columns.append(column.but(spelling="cased") if column.name in cased else column)
        copies = options.copied_columns(corpus)
        of_regions = users_columns(options.region_columns(corpus, self), "region")
        columns += (each.but(is_copy=each.name in copies) for each in of_regions)
        if options.after:
            columns += _of_primes(self._corpus(options.after.corpus, heard=True)).values()
        return columns

    def cased_forms(self) -> list[str]:
        """Returns the corpus's columns of forms in which a code tells `S` from `s`."""
        codes = self.vocabulary.codes
        return [
            use.column
            for use in self.network.graph.needs.code_uses
            if use.symbols == "form" and any(codes[name].has_twins_in_case for name in use.codes)
        ]

    def _corpus(self, name: Name, heard: bool) -> CorpusSource:
        corpus = self.scope.find(name, "corpus", self.corpora)
        if heard:
            require_sentences(corpus, self.network, name)
        return corpus

    def recordable(self, name: Name) -> str:
        if find_recordable(self.scope, name, self.network.graph) in self.network.graph.asked:
            raise Mistake(f"`{name}` has a value for each question, so it cannot be recorded", name.span)
        return name.name

    def class_names(self, corpus: CorpusSource) -> tuple[str, ...]:
        """Returns all that a word's class or language can be; nothing for a corpus with no grammar."""
        languages = [each.language.name for each in corpus.languages]
        return tuple(dict.fromkeys([*self.vocabulary.sets, *languages])) if languages else ()

    def _with_words(self, column: Column) -> Column:
        """Returns a column of words with all that it can hold, unless it may hold unknown words too."""
        is_known = column.spelling == "units" and self.vocabulary.unknown is None
        return column.but(values=tuple(self.vocabulary.units.words)) if is_known else column

    def require_stated_message(self, options: TestOptions, reason: str = "the states depend on it") -> None:
        if options.stated_message is None and self.network.takes_messages:
            hint = f"add `message=true` or `message=false`; {reason}"
            raise Mistake("say whether the network is given the message", options.span, hint)

    def require_output(self, span: Span | None, purpose: str) -> None:
        if self.network.output is None:
            raise Mistake(f"this network has no layer of words {purpose}", span, NO_OUTPUT)

    def _priming(self, test: Test, options: Prime) -> Priming:
        of_primes = _of_primes(self.corpora[options.corpus.name])
        if options.fillers:
            self._corpus(options.fillers, heard=True)
        elif any(options.lag):
            raise Mistake("a lag needs something to fill it", options.span_of("lag"), "add `fillers=CORPUS`")
        if not options.lag or len(options.lag) * (options.items or 1) > limits.TRIALS:
            raise Mistake(f"a test has from 1 to {limits.TRIALS:,} trials", options.span_of("lag"))
        theirs = (each for each in test.columns.values() if each.source == "item")
        columns = by_name([common.ITEM, common.SENTENCE, *theirs, *of_primes.values()])
        pairs = ColumnScope(
            test.name, columns, self.scope.parameters, self.vocabulary, (), self.scope.is_saved
        )
        where = pairs.condition(options.where) if options.where else None
        carried = {name: each.name for name, each in of_primes.items()}
        return Priming(options, carried, where, tuple(map(pairs.value, options.each)))


def _of_primes(primes: CorpusSource) -> dict[str, Column]:
    """Returns the column that shows each of the primes' own."""
    return {
        name: Column(f"prime.{name}", "condition", f"The prime's `{name}`.", is_of_items=True)
        for name in ("item", "sentence", *primes.columns)
    }


def find_recordable(scope: Scope, name: Name, graph: LayerGraph) -> str:
    """Returns the name of a layer or of an inner value, once it is known to be there."""
    owner, _, inner = name.name.partition(".")
    layer = scope.find(Name(name.span, owner), "layer", graph.layers)
    if name.name not in graph.recordable:
        message = f"the `{layer.kind}` layer `{owner}` has no `{inner}`"
        raise Mistake(message, name.span, suggest(name.name, graph.recordable))
    return name.name


def check_file_name(
    name: str, others: Iterable[str], span: Span | None, what: str = "test", suffix: str = ".csv"
) -> None:
    """Raises a mistake unless a test or a figure of that name can have a file of its own on any system."""
    if twin := next((each for each in others if each.casefold() == name.casefold()), None):
        raise Mistake(f"`{name}` and `{twin}` differ only in letter case, so they would share a file", span)
    if DEVICE_NAME.fullmatch(name):
        raise Mistake(f"Windows allows no file `{name}{suffix}`", span, f"give the {what} a longer name")
    if len(name.encode()) > 200:
        raise Mistake(f"this name is too long for the {what}'s file", span)


def require_sentences(corpus: CorpusSource, network: LoweredNetwork, use: Name) -> None:
    needs_words = network.hears_words or network.is_absent
    silent = next((item for item in corpus.written if not item.words), None) if needs_words else None
    if silent:
        need = "a baseline scores" if network.is_absent else "this network hears"
        message = f"{need} sentences, but an item of `{corpus.name}` has none"
        raise Mistake(
            message, silent.span or use.span, "a table holds its sentences in the column `sentence`"
        )
