"""Checks `test` statements, and works out the columns of their tables."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from connlang.base import limits
from connlang.base.errors import Mistake, Span, counted, suggest
from connlang.model.data.corpus_language import CorpusLanguage
from connlang.model.data.sources import CorpusSource
from connlang.model.data.vocabulary import Vocabulary
from connlang.model.network.graph import LayerGraph
from connlang.model.network.losses import Copied, Loss
from connlang.model.network.lowering import LoweredNetwork
from connlang.model.protocol.columns import Columns, ColumnScope, Role, carried_names, unit_column
from connlang.model.protocol.stages import NO_OUTPUT, weights_of
from connlang.model.scope import Scope
from connlang.semantics.options import Arguments
from connlang.syntax.value_nodes import Expression, Name

COMPONENTS = 3  # principal components in a cluster table
BEGUN = "begun_structure", "produced.begun_structure"  # the second, if the first is a name of the user's
DEVICE_NAME = re.compile(r"con|prn|aux|nul|(com|lpt)[0-9]", re.IGNORECASE)


def _roles(role: Role, names: str) -> dict[str, Role]:
    return dict.fromkeys(names.split(), role)


_WORDS: Columns = {
    **{"item": "condition", "sentence": "text", "position": "number"},
    **_roles("text", "previous word class"),
    **{"critical": "number", "predicted": "text"},
    **_roles("measure", "correct probability"),
    **_roles("loss", "surprisal entropy loss squared_error"),
}
_AGAINST_GRAMMAR: Columns = {"divergence": "loss", "cosine": "measure", "city_block": "loss"}
_PATTERNS: Columns = {
    **{"item": "condition", "layer": "text", "unit": "text", "output": "number", "target": "number"},
    **{"correct": "measure", "loss": "loss"},
}
_SAYINGS: Columns = {
    "item": "condition",
    **_roles("text", "message event sentence produced"),
    **_roles("measure", "exact grammatical meaning words_correct"),
    **_roles("text", "produced_structure mistake"),
}
_CLUSTERS: Columns = {
    **{"word": "text", "class": "text", "count": "number", "group": "number", "purity": "measure"},
    **{"nearest": "text", **{f"pc{number + 1}": "number" for number in range(COMPONENTS)}},
}


@dataclass(frozen=True)
class Lesion:
    """`place` names the weights to cut, or the layer to silence."""

    kind: str
    place: str
    share: float

    def count(self, size: int) -> int:
        """How many it takes of so many weights or units."""
        return round(self.share * size)


@dataclass(frozen=True)
class Priming:
    """`carried` gives the table's name for each column of the primes."""

    arguments: Arguments
    carried: Mapping[str, str]
    where: Expression | None = None
    each: tuple[Expression, ...] = ()


@dataclass(frozen=True, eq=False)
class Test:
    """`carried` gives the table's name for each column of the corpus; `masses` the words of each set."""

    name: str
    arguments: Arguments
    corpus: CorpusSource
    columns: Columns
    carried: Mapping[str, str] = field(default_factory=dict)
    masses: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    against: CorpusLanguage | None = None
    lesions: tuple[Lesion, ...] = ()
    priming: Priming | None = None

    def recorded(self, kind: str) -> tuple[str, ...]:
        """The layers of `activation` or `error`."""
        records = self.arguments.get("record", ())
        return tuple(dict.fromkeys(record["layer"].name for record in records if record.kind == kind))

    @property
    def updates(self) -> tuple[int, ...]:
        """Those that `at=` lists."""
        at = self.arguments["at"]
        return at if isinstance(at, tuple) else ()

    @property
    def presented(self) -> list[str]:
        """The names of the corpora whose items it presents."""
        priming = self.priming.arguments if self.priming else None
        primes = (priming["corpus"], priming["fillers"]) if priming else ()
        return [self.corpus.name, *(name.name for name in primes if name)]

    def runs_at(self, update: int, is_last: bool) -> bool:
        at = self.arguments["at"]
        return at is None or (is_last if at == "end" else update in at)


def scored_losses(network: LoweredNetwork) -> list[Loss]:
    """The losses whose units are the rows of a table of patterns."""
    losses = network.losses
    return [loss for loss in losses if not (isinstance(loss.target, Copied) and loss.target.delay)]


@dataclass(frozen=True)
class TestChecker:
    scope: Scope
    network: LoweredNetwork
    vocabulary: Vocabulary
    corpora: Mapping[str, CorpusSource]

    def check(self, name: str, arguments: Arguments) -> Test | None:
        """None if the test's lesion went along with a dropped layer or link."""
        lesions = [self._lesion(lesion) for lesion in arguments["lesion"]]
        if None in lesions:
            return None
        if arguments["at"] == ():
            raise Mistake("this test would never run", arguments.at("at"), "list some updates, or `at=end`")
        corpus = self._corpus(arguments["corpus"], heard=arguments.kind != "produce")
        test = Test(name, arguments, corpus, {}, lesions=tuple(filter(None, lesions)))
        test = {"predict": self._predict, "produce": self._produce, "cluster": self._cluster}[arguments.kind](
            test
        )
        columns = {**_roles("number", "repeat" if arguments["repeats"] > 1 else ""), **test.columns}
        if arguments.kind == "cluster":
            return replace(test, columns=columns)
        if self.network.hears_words:
            columns |= _roles("measure", "seen_sentence" + " seen_message" * self.network.takes_messages)
        if arguments["after"]:
            columns |= _roles("number", "trial lag")
        carried = carried_names(corpus.columns, columns)
        test = replace(test, columns=columns | dict.fromkeys(carried.values(), "condition"), carried=carried)
        test = self._primed(test, arguments["after"]) if arguments["after"] else test
        if "produced_structure" in columns:
            is_taken = BEGUN[0] in {
                name.casefold() for name in (*corpus.columns, *self.scope.parameters.names)
            }
            test = replace(test, columns={**test.columns, BEGUN[is_taken]: "text"})
        return test

    def _corpus(self, name: Name, heard: bool) -> CorpusSource:
        corpus = self.scope.find(name, "corpus", self.corpora)
        if heard:
            require_sentences(corpus, self.network, name)
        return corpus

    def _lesion(self, arguments: Arguments) -> Lesion | None:
        if arguments.kind == "cut":
            place = weights_of(self.scope, arguments["link"], self.network)
        else:
            layer = arguments["layer"]
            is_gone = layer.name in self.scope.outline.dropped and layer.name not in self.network.graph.layers
            place = None if is_gone else self.scope.find(layer, "layer", self.network.graph.layers).name
        if not place:
            return None
        lesion = Lesion(arguments.kind, place, arguments["share"])
        if lesion.kind == "cut":
            size, noun = math.prod(self.network.ir.weights_named[place].shape), "weight"
        else:
            size, noun = self.network.graph.layers[place].size, "unit"
        if lesion.share and not lesion.count(size):
            message = f"this share of {counted(size, noun)} rounds to none, so the lesion does nothing"
            self.scope.diagnostics.warn(message, arguments.at("share"), "raise `share`")
        return lesion

    def _recordable(self, name: Name) -> str:
        return find_recordable(self.scope, name, self.network.graph)

    def _units(self, layer: Name) -> dict[str, Role]:
        labels = self.network.graph.labels(self._recordable(layer))
        return {unit_column(layer.name, label): "number" for label in labels}

    def _need_output(self, arguments: Arguments, option: str, purpose: str) -> None:
        if self.network.output is None:
            raise Mistake(f"this network has no layer of words {purpose}", arguments.at(option), NO_OUTPUT)

    def _predict(self, test: Test) -> Test:
        arguments, masses = test.arguments, {}
        if arguments["message"] is None and self.network.takes_messages:
            hint = "add `message=true` or `message=false`; the message gives the next word away"
            raise Mistake("say whether the network is given the message", arguments.span, hint)
        if arguments["producing"]:
            self._need_output(arguments, "producing", "to hear")
        if arguments["threshold"] is not None:
            self._need_output(arguments, "threshold", "to hold to a threshold")
        if arguments["rate"] is not None and arguments["after"]:
            raise Mistake("a test either adapts or is primed, not both", arguments.at("rate"))
        if self.network.output is None and (self.network.hears_words or not scored_losses(self.network)):
            raise Mistake("this network has nothing to predict", arguments.span, "give a layer a `target`")
        columns = dict(_WORDS if self.network.output else _PATTERNS)
        if self.vocabulary.unknown:
            columns["unknown"] = "number"
        against = arguments["against"]
        if self.network.output and test.corpus.speakers and str(against) != "none":
            columns |= _AGAINST_GRAMMAR
        for record in arguments["record"]:
            if record.kind == "activation":
                columns |= self._units(record["layer"])
            elif record.kind == "error":
                columns[f"error({self._recordable(record['layer'])})"] = "loss"
            else:
                self._need_output(record, "words", "to sum over")
                masses[f"mass({record['words']})"] = self.vocabulary.word_numbers(record["words"])
        columns |= dict.fromkeys(masses, "measure")
        return replace(test, columns=columns, masses=masses, against=self._against(test.corpus, against))

    def _against(self, corpus: CorpusSource, language: Name | None) -> CorpusLanguage | None:
        if language is None or language.name == "none":
            return None
        if not corpus.speakers:
            raise Mistake(f"`{corpus.name}` has no grammar", language.span, 'give it `grammar="..."`')
        speaker = corpus.speakers[0]
        return replace(speaker, language=speaker.grammar.language(language.name, language.span))

    def _produce(self, test: Test) -> Test:
        self._need_output(test.arguments, "corpus", "to speak with")
        unscored = () if test.corpus.speakers else ("grammatical", "meaning", "produced_structure", "mistake")
        if unscored and test.arguments["forgive"]:
            message = f"`forgive` is for `meaning`, but `{test.corpus.name}` has no grammar to judge that"
            raise Mistake(message, test.arguments.at("forgive"), 'give it `grammar="..."`')
        masses = {each.name: self.vocabulary.word_numbers(each) for each in test.arguments["forgive"]}
        columns = {name: role for name, role in _SAYINGS.items() if name not in unscored}
        return replace(test, columns=columns, masses=masses)

    def _cluster(self, test: Test) -> Test:
        if not self.network.hears_words:
            raise Mistake("this network hears no words to cluster", test.arguments.span)
        masses = {each.name: self.vocabulary.word_numbers(each) for each in test.arguments["classes"] or ()}
        return replace(test, columns={**_CLUSTERS, **self._units(test.arguments["layer"])}, masses=masses)

    def _primed(self, test: Test, arguments: Arguments) -> Test:
        primes = self._corpus(arguments["corpus"], heard=True)
        if arguments["fillers"]:
            self._corpus(arguments["fillers"], heard=True)
        elif any(arguments["lag"]):
            raise Mistake("a lag needs something to fill it", arguments.at("lag"), "add `fillers=CORPUS`")
        if not arguments["lag"] or len(arguments["lag"]) * (arguments["items"] or 1) > limits.TRIALS:
            raise Mistake(f"a test has from 1 to {limits.TRIALS:,} trials", arguments.at("lag"))
        carried = {name: f"prime.{name}" for name in ("item", "sentence", *primes.columns)}
        of_primes: Columns = dict.fromkeys(carried.values(), "condition")
        of_items: Columns = dict.fromkeys(["item", "sentence", *test.carried.values()], "condition")
        pairs = ColumnScope(test.name, {**of_items, **of_primes}, self.scope.parameters, self.vocabulary)
        where = arguments["where"] and pairs.condition(arguments["where"])
        priming = Priming(arguments, carried, where, tuple(map(pairs.value, arguments["each"])))
        return replace(test, columns={**test.columns, **of_primes}, priming=priming)


def find_recordable(scope: Scope, name: Name, graph: LayerGraph) -> str:
    """The name of a layer or of an inner value, once it is known to be there."""
    owner, _, inner = name.name.partition(".")
    layer = scope.find(Name(name.span, owner), "layer", graph.layers)
    if name.name not in graph.recordable:
        message = f"the `{layer.arguments.kind}` layer `{owner}` has no `{inner}`"
        raise Mistake(message, name.span, suggest(name.name, graph.recordable))
    return name.name


def check_file_name(test: str, others: Iterable[str], span: Span) -> None:
    """A test's table is `NAME.csv`, in a folder that must open on any system."""
    if twin := next((each for each in others if each.casefold() == test.casefold()), None):
        raise Mistake(f"`{test}` and `{twin}` differ only in letter case, so they would share a file", span)
    if DEVICE_NAME.fullmatch(test):
        raise Mistake(f"Windows allows no file `{test}.csv`", span, "give the test a longer name")
    if len(test.encode()) > 200:
        raise Mistake("this name is too long for the test's file", span)


def require_sentences(corpus: CorpusSource, network: LoweredNetwork, use: Name) -> None:
    silent = next((item for item in corpus.written if not item.words), None) if network.hears_words else None
    if silent:
        message = f"this network hears sentences, but an item of `{corpus.name}` has none"
        raise Mistake(
            message, silent.span or use.span, "a table holds its sentences in the column `sentence`"
        )
