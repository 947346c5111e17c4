"""Digests of all that a test's rows or a corpus's items depend on, by which an extension knows them again."""

from __future__ import annotations

from collections.abc import Iterator

import msgspec

from connlang.evaluation.runner import PreparedTest
from connlang.model.check import Simulation
from connlang.model.protocol.presenting import Presenting
from connlang.model.protocol.stages import Stage
from connlang.model.protocol.tests import Test
from connlang.runs.environment import versions_here
from connlang.runs.spec import RunSpec
from connlang.runs.store.folder import digest_of, table_path
from connlang.runs.store.items_file import conditions_digest, presentation_data, training_digest
from connlang.runs.store.manifest import Group
from connlang.runs.store.model_file import language_data, test_data
from connlang.runs.store.values_json import encoded
from connlang.version import __version__


def corpus_key(spec: RunSpec, simulation: Simulation, name: str) -> str:
    """Under one seed, equal keys mean equal items and equal datasets. Unequal ones may give them too."""
    facts: dict[str, object] = {}
    parameters, fields = simulation.parameter_values, simulation.network.ir.field
    waiting = [name]
    while waiting:  # any text in a definition might name a corpus, a parameter or a file
        if (text := waiting.pop()) not in facts:
            corpus = encoded(simulation.definitions[text]) if text in simulation.corpora else None
            value = encoded(parameters.held(text)) if text in parameters.names else None
            files = [key for _, named, key in spec.snapshot.mentions if named in (text, f"{text}.lang")]
            units = corpus and vars(simulation.corpora[text].inventories)
            facts[text] = corpus, units, value, [_file_digests(spec, key) for key in files]
            waiting += _texts_in([corpus, value])
    words = simulation.vocabulary
    encoding = vars(words.units), simulation.learned_columns, dict(words.sets), words.unknown, sorted(fields)
    return digest_of(
        msgspec.json.encode([versions_here("numpy"), facts, encoding, simulation.network.hears_words])
    )


def _texts_in(data: object) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list | tuple):
        for each in data.values() if isinstance(data, dict) else data:
            yield from _texts_in(each)


def prepared_key(spec: RunSpec, group: Group, prepared: PreparedTest) -> str:
    """It leaves out the weights."""
    test, subject = prepared.test, prepared.subject
    simulation, definition = subject.simulation, test_data(subject.simulation, test)
    del definition["options"]["at"], definition["given"]
    corpora = [simulation.corpora[name] for name in test.presented]
    samples = [subject.sample(corpus) for corpus in corpora]
    # Where a test's items have no grammar, the model's first gives their words' classes.
    first = [
        corpus_language for corpus in simulation.corpora.values() for corpus_language in corpus.languages
    ][:1]
    languages = [
        language_data(simulation, corpus_language) for corpus_language in (*test.corpus.languages, *first)
    ]
    facts: list[object] = [
        __version__,
        [group.variant, group.swept, dict(simulation.drawn), spec.header(table_path(test.name)), definition],
        [(training_digest(each.items, ()), conditions_digest(each.items)) for each in samples],
        [
            corpus_language and test.corpus.languages.index(corpus_language)
            for corpus_language in samples[0].languages
        ],
        [languages, [_file_digests(spec, each["grammar"]) for each in languages]],
        presentation_data(prepared.presentation()),
        _of_last_stage(simulation.stages[-1], test) if simulation.stages else None,
    ]
    if isinstance(test.options, Presenting) and test.options.ngrams:
        facts.append([corpus_key(spec, simulation, corpus.name) for corpus in simulation.training_corpora])
    return digest_of(msgspec.json.encode(facts))


def _of_last_stage(stage: Stage, test: Test) -> list[object]:
    """What a test takes from it: the stream, the reach through time and, if the test learns, the rule."""
    learns = test.priming is not None or (isinstance(test.options, Presenting) and bool(test.options.rate))
    return [stage.continuous, stage.rule if learns else stage.rule.through_time]


def _file_digests(spec: RunSpec, key: str) -> list[str]:
    """Of a file and, if it is a grammar, of the lexicons that it names."""
    contents = dict(spec.snapshot.contents)
    named = [found for by, _, found in spec.snapshot.mentions if by == key]
    return [digest_of(contents[each].replace(b"\r\n", b"\n")) for each in (key, *named)]
