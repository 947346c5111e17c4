"""`model/GROUP.json`: a checked model with every default filled in, which opens without its sources."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from connlang.base.errors import Source, Span
from connlang.base.files import File
from connlang.corpus.items import Inventories
from connlang.corpus.tokenising import Tokeniser
from connlang.ir.graph import ALL_TICKS
from connlang.ir.optimisers import UpdateRule
from connlang.language import Grammar
from connlang.model.check import GrammarFile, Origin, Simulation
from connlang.model.data.code_options import CODES
from connlang.model.data.codes import Code, make_code
from connlang.model.data.corpus_language import CorpusLanguage, Reorderings
from connlang.model.data.settling import Settle
from connlang.model.data.source_options import SOURCES
from connlang.model.data.sources import CorpusSource, Sample
from connlang.model.data.vocabulary import Vocabulary
from connlang.model.network.graph import Layer, LayerGraph, Link, Target
from connlang.model.network.layer_kinds import LAYER_KINDS
from connlang.model.network.layer_options import UnitLabels, numbered_units
from connlang.model.network.link_options import BindOptions, Defaults, LinkOptions
from connlang.model.network.lowering import lower
from connlang.model.network.target_options import TARGETS
from connlang.model.protocol.expectations import Tally
from connlang.model.protocol.lesions import Lesion
from connlang.model.protocol.priming import Priming
from connlang.model.protocol.procedures import PROCEDURES
from connlang.model.protocol.stages import EarlyStop, Stage
from connlang.model.protocol.tests import ItemTestOptions, Test
from connlang.model.protocol.training_options import Start
from connlang.runs.store.stored_corpus import StoredCorpus, StoredLanguage
from connlang.runs.store.values_json import Decoder, encoded
from connlang.semantics.expressions import Parameters
from connlang.semantics.options import by_kind

Data = dict[str, Any]

_CONNECTIONS: Mapping[str, type[LinkOptions | BindOptions]] = by_kind(LinkOptions, BindOptions)
_OF_STAGE = (
    *("corpus", "updates", "epochs", "batch", "order", "continuous", "no_message", "producing"),
    *("test_every", "test_epochs"),
)
_OF_RULE = ("method", "momentum", "momentum_of", "decay", "l1", "bound", "beta1", "beta2", "epsilon")
_OF_GAINS = ("increase", "decrease")
_OF_ITEMS = ("clamp", "weight", "repeat", "chance", "first", "test_at")
_OF_CORPUS = ("shared", "meant_to_be_new", "unknown")


def model_data(simulation: Simulation, tallies: Sequence[Tally]) -> Data:
    """`tallies` are what the file's claims ask of this variant's tests."""
    graph, vocabulary = simulation.network.graph, simulation.vocabulary
    parameters = simulation.parameter_values
    return {
        "variant": simulation.variant,
        "subjects": {"count": simulation.subjects, "same_weights": simulation.same_weights},
        "vocabulary": {
            "units": vars(vocabulary.units),
            "columns": vocabulary.columns,
            "sets": dict(vocabulary.sets),
            "ends": vocabulary.ends,
            "unknown": vocabulary.unknown,
            "labels": vocabulary.labels,
            "has_sequences": vocabulary.has_sequences,
        },
        "codes": {name: code_data(code) for name, code in vocabulary.codes.items()},
        "settle": graph.settle and encoded(graph.settle),
        "defaults": encoded(graph.defaults),
        "layers": {
            name: encoded(layer.options) | _units_data(layer.units) for name, layer in graph.layers.items()
        },
        "links": [
            {"source": link.source, "target": link.target, **encoded(link.options), "omitted": link.omitted}
            for link in graph.links
        ],
        "targets": {
            name: encoded(each.options) | {"loss": each.loss, "labels": each.labels}
            for name, each in graph.targets.items()
        },
        "corpora": {name: _corpus_data(simulation, name) for name in simulation.corpora},
        "start": simulation.origin and encoded(simulation.origin.options),
        "stages": [
            stage_data(stage) | {"monitor": _tally_data(simulation.monitors.get(index))}
            for index, stage in enumerate(simulation.stages)
        ],
        "tests": {name: test_data(simulation, test) for name, test in simulation.tests.items()},
        "tallies": list(map(_tally_data, tallies)),
        "parameters": {name: encoded(parameters.held(name)) for name in parameters.names},
        "drawn": dict(simulation.drawn),
    }


def code_data(code: Code) -> Data:
    return encoded(code.options) | {"file": code.file and code.file.key}  # type: ignore[no-any-return]


def _units_data(units: UnitLabels) -> Data:
    """Labels are spelt out unless they are an inventory's, or the numbers from 1."""
    size = len(units.labels)
    is_plain = units.inventory is not None or units == numbered_units(size)
    return {"size": size, "inventory": units.inventory, "labels": None if is_plain else units.labels}


def _corpus_data(simulation: Simulation, name: str) -> Data:
    source = simulation.corpora[name]
    return encoded(simulation.definitions[name]) | {  # type: ignore[no-any-return]
        **{each: getattr(source, each) for each in _OF_CORPUS},
        "columns": source.columns,
        "inventories": vars(source.inventories),
        "region_columns": source.region_columns,
        "tokeniser": source.tokeniser and vars(source.tokeniser),
        "speakers": [language_data(simulation, corpus_language) for corpus_language in source.languages],
    }


def language_data(simulation: Simulation, corpus_language: CorpusLanguage) -> Data:
    file = simulation.grammars[corpus_language.grammar]
    return {
        "grammar": file.key,
        "set": encoded(file.settings),
        "language": corpus_language.language.name,
        "exchanged": dict(corpus_language.exchanged),
        "reorderings": corpus_language.reorderings,
    }


def stage_data(stage: Stage) -> Data:
    rule = stage.rule
    return {
        **{name: getattr(stage, name) for name in _OF_STAGE},
        **{name: getattr(rule, name) for name in _OF_RULE + _OF_GAINS},
        **{name: encoded(getattr(stage, name)) for name in _OF_ITEMS},
        "through_time": "all" if rule.through_time == ALL_TICKS else rule.through_time,
        "rates": dict(zip(rule.learning, encoded(stage.rates), strict=True)),
        "memory": stage.memory,
        "stop": stage.stop and {"measure": encoded(stage.stop.measure), "patience": stage.stop.patience},
    }


def test_data(simulation: Simulation, test: Test) -> Data:
    priming = test.priming
    return encoded(test.options) | {  # type: ignore[no-any-return]
        "columns": dict(test.columns),
        "carried": dict(test.carried),
        "of_regions": dict(test.of_regions),
        "drawn": dict(test.drawn),
        "masses": dict(test.masses),
        "against": test.against and language_data(simulation, test.against),
        "lesions": [vars(lesion) for lesion in test.lesions],
        "priming": priming
        and {
            "carried": dict(priming.carried),
            "where": encoded(priming.where),
            "each": encoded(priming.each),
        },
    }


def _tally_data(tally: Tally | None) -> Data | None:
    if tally is None:
        return None
    data = {"test": tally.test, "measure": encoded(tally.measure), "conditions": encoded(tally.conditions)}
    return data | {"statistic": tally.statistic, "others": encoded(tally.others)}


@dataclass(frozen=True)
class StoredModel:
    """A group's model, as a run folder holds it."""

    simulation: Simulation
    tallies: tuple[Tally, ...]


@dataclass(frozen=True)
class ModelReader:
    """The reader of a stored model's data, with no check that a later version might have made stricter.

    `grammar` loads a grammar, and `sample` gives a corpus's items for a subject, when they are first needed.
    `file` gives one of the run's sources by its key.
    """

    name: str
    grammar: Callable[[GrammarFile], Grammar]
    sample: Callable[[CorpusSource, int], Sample]
    file: Callable[[str], File]

    @property
    def _span(self) -> Span:
        return Span(Source(self.name, ""), 1)

    def read(self, data: Data) -> StoredModel:
        decoder, stored = Decoder(self._span), data["vocabulary"]
        sets = {name: tuple(members) for name, members in stored["sets"].items()}
        units, columns, ends = _inventories(stored["units"]), tuple(stored["columns"]), tuple(stored["ends"])
        labels, has_sequences = tuple(stored.get("labels", ())), stored.get("has_sequences", False)
        vocabulary = Vocabulary(units, columns, sets, ends, stored["unknown"], True, labels, has_sequences)
        codes = {
            name: self._code(name, each, vocabulary, decoder) for name, each in data.get("codes", {}).items()
        }
        vocabulary = replace(vocabulary, codes=codes)
        network = lower(_graph(data, vocabulary, decoder), vocabulary)
        corpora = {name: self._corpus(name, each, decoder) for name, each in data["corpora"].items()}
        held = {name: decoder.value(each) for name, each in data["parameters"].items()}
        monitors = enumerate(stage["monitor"] for stage in data["stages"])
        simulation = Simulation(
            variant=data["variant"],
            parameters={name: str(value) for name, value in held.items()},
            network=network,
            encoder=network.encoder,
            corpora=corpora,
            stages=tuple(_stage(each, decoder) for each in data["stages"]),
            monitors={index: _tally(each, decoder) for index, each in monitors if each},
            tests={name: self._test(name, each, corpora, decoder) for name, each in data["tests"].items()},
            subjects=data["subjects"]["count"],
            same_weights=data["subjects"]["same_weights"],
            parameter_values=Parameters(held),
            definitions={name: decoder.options(each, SOURCES) for name, each in data["corpora"].items()},
            origin=data["start"] and Origin(decoder.options(data["start"], by_kind(Start)), Path()),
            drawn=data.get("drawn", {}),
        )
        return StoredModel(simulation, tuple(_tally(each, decoder) for each in data["tallies"]))

    def _code(self, name: str, data: Data, vocabulary: Vocabulary, decoder: Decoder) -> Code:
        return make_code(
            name, decoder.options(data, CODES), vocabulary.members, lambda _: self.file(data["file"])
        )

    def _corpus_language(self, data: Data, decoder: Decoder) -> CorpusLanguage:
        file = GrammarFile(data["grammar"], decoder.value(data["set"]))
        reorderings = Reorderings(*decoder.value(data.get("reorderings", [])))
        return StoredLanguage(lambda: self.grammar(file), data["language"], data["exchanged"], reorderings)

    def _corpus(self, name: str, data: Data, decoder: Decoder) -> CorpusSource:
        corpus = StoredCorpus(name, decoder.span, self.sample)
        for each in _OF_CORPUS:
            setattr(corpus, each, data[each])
        corpus.columns, corpus.inventories = tuple(data["columns"]), _inventories(data["inventories"])
        if (of_regions := data.get("region_columns")) is not None:
            corpus.region_columns = tuple(of_regions)
        corpus.tokeniser = Tokeniser(**data["tokeniser"]) if data.get("tokeniser") else None
        corpus.languages = tuple(self._corpus_language(each, decoder) for each in data["speakers"])
        return corpus

    def _test(self, name: str, data: Data, corpora: Mapping[str, CorpusSource], decoder: Decoder) -> Test:
        options, priming = decoder.options(data, PROCEDURES), None
        if stored := data["priming"]:
            where, each = decoder.value(stored["where"]), decoder.value(stored["each"])
            assert isinstance(options, ItemTestOptions) and options.after
            priming = Priming(options.after, stored["carried"], where, each)
        return Test(
            name,
            options,
            corpora[options.corpus.name],
            data["columns"],
            data["carried"],
            {name: tuple(words) for name, words in data["masses"].items()},
            data["against"] and self._corpus_language(data["against"], decoder),
            tuple(Lesion(**each) for each in data["lesions"]),
            priming,
            data.get("of_regions", {}),
            data.get("drawn", {}),
        )


def _inventories(data: Data) -> Inventories:
    return Inventories(**{name: tuple(labels) for name, labels in data.items()})


def _graph(data: Data, vocabulary: Vocabulary, decoder: Decoder) -> LayerGraph:
    def units(layer: Data) -> UnitLabels:
        if inventory := layer["inventory"]:
            return UnitLabels(getattr(vocabulary.units, inventory), inventory)
        return UnitLabels(tuple(layer["labels"])) if layer["labels"] else numbered_units(layer["size"])

    layers = {
        name: Layer(name, decoder.options(each, LAYER_KINDS), units(each), decoder.span)
        for name, each in data["layers"].items()
    }
    links = tuple(
        Link(each["source"], each["target"], decoder.options(each, _CONNECTIONS), tuple(each["omitted"]))
        for each in data["links"]
    )
    targets = {
        name: Target(name, decoder.options(each, TARGETS), each["loss"], decoder.value(each.get("labels")))
        for name, each in data["targets"].items()
    }
    settle = decoder.options(data["settle"], by_kind(Settle)) if data.get("settle") else None
    return LayerGraph(layers, links, targets, decoder.options(data["defaults"], by_kind(Defaults)), settle)


def _stage(data: Data, decoder: Decoder) -> Stage:
    stop = data["stop"]
    rule = UpdateRule(
        tuple(data["rates"]),
        **{name: data[name] for name in _OF_RULE + _OF_GAINS if name in data},
        through_time=ALL_TICKS if data["through_time"] == "all" else data["through_time"],
        per_word=data["batch"] == "word",
    )
    return Stage(
        **{name: data[name] for name in _OF_STAGE},
        **{name: decoder.value(data[name]) for name in _OF_ITEMS if name in data},
        rule=rule,
        rates=tuple(map(decoder.value, data["rates"].values())),
        memory=decoder.value(data["memory"]),
        stop=stop and EarlyStop(decoder.value(stop["measure"]), stop["patience"]),
        span=decoder.span,
    )


def _tally(data: Data, decoder: Decoder) -> Tally:
    measure, conditions = decoder.value(data["measure"]), decoder.value(data["conditions"])
    return Tally(
        data["test"],
        measure,
        conditions,
        data.get("statistic", "mean"),
        decoder.value(data.get("others", [])),
    )
