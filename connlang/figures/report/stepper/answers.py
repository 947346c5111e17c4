"""Says what a network answers at each step of a trial, in the user's symbols and by its test's rules."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from connlang.corpus.items import Item
from connlang.corpus.notation import format_cell
from connlang.figures.drawing.tiles import number
from connlang.figures.report.stepper.trials import Showing, Trial
from connlang.figures.unit_names import unit_names
from connlang.ir.arrays import Reals
from connlang.model.data.corpus_language import CorpusLanguage
from connlang.model.data.sources import named_language
from connlang.model.data.stimulus_codings import column_texts
from connlang.model.network.graph import Link, Target
from connlang.model.network.target_options import (
    AnswerTarget,
    ColumnsTarget,
    FormTarget,
    LabelTarget,
    NextWordTarget,
    SlotsTarget,
)
from connlang.procedures.comprehend import MeaningReader, fillers_of, learned_languages, said_fillers
from connlang.procedures.predict_patterns import are_correct, middle_of
from connlang.procedures.read_back import nearest_rows
from connlang.procedures.respond import Respond, Responding
from connlang.procedures.targets import observed_target, target_names
from connlang.procedures.test_network import TestNetwork
from connlang.procedures.wired.responding import WiredResponding
from connlang.procedures.wired.responses import responding_layer
from connlang.syntax.value_nodes import Name
from connlang.tables.table import Table, cells

_MOST_OUTPUTS, _MOST_COMPETITORS = 4, 3


class Phrase(NamedTuple):
    """Some text, and whether what it tells of is right, if that can be judged."""

    text: str
    is_right: bool | None = None


@dataclass(frozen=True)
class Line:
    """A line of the stepper's status, with its phrases at each step.

    A line about a form has the symbols that each slot of its `layer` holds, as [slots][steps].
    """

    kind: str
    steps: Sequence[Sequence[Phrase]]
    layer: str = ""
    slots: Sequence[Sequence[str]] = field(default_factory=list)


class Reader:
    """The reader of one kind of answer, for one subject. It needs the main values and any more `names`."""

    names: Sequence[str] = ()

    def __init__(self, showing: Showing, layer: str) -> None:
        self.showing, self.layer, self.network = showing, layer, showing.network

    @property
    def target(self) -> Target:
        return self.network.graph.targets[self.layer]

    def lines(self, trial: Trial) -> Iterator[Line]:
        raise NotImplementedError


def readers_of(showing: Showing) -> list[Reader]:
    """Returns a reader for each of the network's answers."""
    network, graph = showing.network, showing.network.graph
    if graph.wired:
        return [Competitors(showing, responding_layer(graph))]
    found: list[Reader] = []
    for layer, target in graph.targets.items():
        match target.options:
            case NextWordTarget(code=code) if code or layer == network.output:
                found.append(NextWord(showing, layer))
            case LabelTarget():
                found.append(Label(showing, layer))
            case SlotsTarget() if network.hears_words:
                found.append(Meaning(showing, layer))
            case AnswerTarget() if network.hears_words and graph.probe and "role" in graph.probe.by:
                found.append(Meaning(showing, layer))
            case FormTarget() if Respond.suits(network):
                found.append(Response(showing, layer))
            case ColumnsTarget() if network.tick == "moment" or showing.respond:
                found += [Outputs(showing, layer), Response(showing, layer)]
            case options if isinstance(options, ColumnsTarget) or not (
                network.hears_words or target.is_delayed
            ):
                found.append(Outputs(showing, layer))
    binds = [
        link for link in graph.links if link.is_bind and graph.layers[link.source].units.inventory == "roles"
    ]
    return found + [Binding(showing, link) for link in binds[:1]]


def _leading(values: Reals, labels: Sequence[str], most: int) -> str:
    """Returns the most active unit, and any others that are above 0 and at least half as active."""
    order = np.argsort(-np.nan_to_num(values, nan=-np.inf), kind="stable")[: most + 1]
    rivals = [
        order[0],
        *(unit for unit in order[1:] if values[unit] > 0 and 2 * values[unit] >= values[order[0]]),
    ]
    text = ", ".join(f"{labels[unit]} ({number(values[unit])})" for unit in rivals[:most])
    return text + (" and others" if len(rivals) > most else "")


class NextWord(Reader):
    """The words that the network expects, and the one that comes."""

    @cached_property
    def _words(self) -> list[str]:
        return [f"“{word}”" for word in self.network.vocabulary.units.words]

    @cached_property
    def _patterns(self) -> Reals | None:
        options, vocabulary = self.target.options, self.network.vocabulary
        assert isinstance(options, NextWordTarget)
        if options.code is None:
            return None
        vectors = vocabulary.codes[options.code.name].vectors(
            vocabulary.units.words, self.showing.subject.encoder.seeds
        )
        return options.off + (options.on - options.off) * vectors

    def lines(self, trial: Trial) -> Iterator[Line]:
        y, words = trial.activations[self.layer], trial.item.words
        numbers, unknown = self.network.vocabulary.numbers["words"], self.network.vocabulary.unknown
        coming = np.array([numbers[word if word in numbers else str(unknown)] for word in words])
        if (patterns := self._patterns) is not None:
            # Of several words with the nearest vector, the one that comes is chosen, as in a test.
            best = nearest_rows(y, patterns)
            pairs = zip(
                np.where((patterns[best] == patterns[coming]).all(1), coming, best), words, strict=True
            )
            texts = [f"Expects {self._words[unit]}. Next comes “{word}”." for unit, word in pairs]
        else:
            texts = [
                f"Expects {_leading(row, self._words, 3)}. Next comes “{word}” ({number(row[unit])})."
                for row, word, unit in zip(y, words, coming, strict=True)
            ]
        yield Line("word", [[Phrase(text)] for text in texts])


class Binding(Reader):
    """The role that is active, and the concept that the message binds to it."""

    def __init__(self, showing: Showing, bind: Link) -> None:
        super().__init__(showing, bind.target)
        self._roles = bind.source

    def lines(self, trial: Trial) -> Iterator[Line]:
        graph = self.network.graph
        roles, concepts = (
            [
                _leading(row, graph.labels(layer), 2) if row.max() > 0 else "none"
                for row in trial.activations[layer]
            ]
            for layer in (self._roles, self.layer)
        )
        texts = map("Active role: {}. Active concept: {}.".format, roles, concepts)
        yield Line("binding", [[Phrase(text)] for text in texts])


class Label(Reader):
    """The label that the network gives each word."""

    def lines(self, trial: Trial) -> Iterator[Line]:
        labels, steps = self.network.vocabulary.labels, []
        for y, t in zip(trial.activations[self.layer], trial.targets[self.layer], strict=True):
            is_right = None if np.isnan(t[0]) else bool(y.argmax() == t.argmax())
            steps.append([Phrase(f"Label: {labels[y.argmax()]} ({number(y.max())})", is_right)])
            if is_right is False:
                steps[-1].append(Phrase(f"The right label is {labels[t.argmax()]}."))
        yield Line("label", steps)


class Meaning(Reader):
    """The concept that the network takes to fill each role: those of the message, and any other it holds."""

    def __init__(self, showing: Showing, layer: str) -> None:
        super().__init__(showing, layer)
        self._reader = MeaningReader(showing.subject, self.target, showing.with_own_items)
        self.names = self._reader.names

    def lines(self, trial: Trial) -> Iterator[Line]:
        reader, item, steps = self._reader, trial.item, []
        test, meant = self.showing.test, fillers_of(item)
        own = _language_of(item, test.corpus.languages if test else ())
        said = said_fillers(item, own, learned_languages(self.showing.subject.simulation))
        fillers = reader.numbered(item, said)
        for part in reader.in_parts(trial.activations):
            nearest = reader.nearest(part)
            verdicts = reader.are_right(
                part, nearest, np.broadcast_to(fillers, (len(nearest), *fillers.shape))
            )
            for concepts, flags, strengths in zip(nearest, verdicts, reader.strengths(part), strict=True):
                phrases = []
                for n, (role, concept) in enumerate(zip(reader.roles, concepts, strict=True)):
                    if concept < len(reader.concepts) and (role in meant or strengths[n, concept] > 0.5):
                        text = f"{role}={reader.concepts[concept]} ({number(strengths[n, concept])})"
                        if concept == fillers[0, n] and not flags[n]:
                            text += ", but stronger in another role"
                        is_judged = fillers[0, n] >= 0 or (bool(meant) and role not in meant)
                        phrases.append(Phrase(text, bool(flags[n]) if is_judged else None))
                steps.append([Phrase("Understands" if phrases else "Understands nothing."), *phrases])
        yield Line("meaning", steps)


def _language_of(item: Item, languages: Sequence[CorpusLanguage]) -> CorpusLanguage | None:
    named = (
        each for each in languages if len(languages) == 1 or each.name.casefold() == named_language(item)
    )
    return next(named, None)


class Outputs(Reader):
    """The outputs beside their targets. Unless a response is read, they are judged as by `predict`."""

    @cached_property
    def _targets(self) -> Reals:
        """The targets of all the test's items, which settle the middle of an output with no bounds."""
        subject, items = self.showing.subject, self.showing.with_own_items
        dataset, names = subject.encoder.encode(items), target_names([self.layer])
        return observed_target(
            TestNetwork(subject).observe(dataset, np.arange(len(items)), names), self.layer
        )

    def lines(self, trial: Trial) -> Iterator[Line]:
        activation = self.network.graph.layers[self.layer].activation
        y, t = trial.activations[self.layer], trial.targets[self.layer]
        is_judged = not (self.network.tick == "moment" or self.showing.respond)
        among = self._targets if activation.middle is None and is_judged else t
        right, middle = are_correct(activation, y, t, among), middle_of(activation, among)
        describe = self._winner if activation.is_distribution else self._each
        steps = []
        for outputs, targets, flags in zip(y, t, right, strict=True):
            has_answer = not np.isnan(targets[0]) and (targets.any() or not activation.is_distribution)
            steps.append(describe(outputs, targets, flags.tolist() if is_judged and has_answer else None))
            if is_judged and has_answer and not activation.is_distribution:
                rule = f"An output is right on its target's side of {middle:.4g}"
                near = f", or within 0.5 of a target of {middle:.4g}" if (targets == middle).any() else ""
                steps[-1].append(Phrase(f"{rule}{near}."))
        yield Line("outputs", steps)

    def _winner(self, y: Reals, t: Reals, right: Sequence[bool] | None) -> list[Phrase]:
        labels = self.network.graph.labels(self.layer)
        phrases = [
            Phrase(f"Most active in {self.layer}: {_leading(y, labels, 1)}", right[0] if right else None)
        ]
        return [*phrases, Phrase(f"The right answer is {labels[t.argmax()]}.")] if right else phrases

    def _each(self, y: Reals, t: Reals, right: Sequence[bool] | None) -> list[Phrase]:
        labels, phrases = self.network.graph.labels(self.layer), []
        if len(y) > _MOST_OUTPUTS and right:
            phrases.append(
                Phrase(f"In {self.layer}, {sum(right):,} of {len(y):,} outputs are right", all(right))
            )
        units = range(len(y)) if len(y) <= _MOST_OUTPUTS else [int(np.nan_to_num(np.abs(y - t)).argmax())]
        for unit in units:
            name = "Furthest off:" if len(y) > _MOST_OUTPUTS else "Output"
            target = "no target" if np.isnan(t[unit]) else f"target {number(t[unit])}"
            phrases.append(
                Phrase(
                    f"{name} “{labels[unit]}” is {number(y[unit])}, with {target}",
                    right[unit] if right else None,
                )
            )
        return phrases


def _flags(table: Table, count: int) -> list[bool | None]:
    found = cells(table["correct"]) if "correct" in table else [None] * count
    return [None if cell is None else bool(cell) for cell in found]


def _quoted(answer: str) -> str:
    return f"“{answer}”" if answer else "nothing"


def _texts(table: Table, name: str) -> list[str]:
    return list(map(format_cell, cells(table[name])))


class Response(Reader):
    """The form that a layer holds at each moment and, if it settles, what the test makes of that."""

    def __init__(self, showing: Showing, layer: str) -> None:
        super().__init__(showing, layer)
        test = showing.responding_test(showing.with_own_items)
        assert isinstance(test.options, Respond)
        options = replace(test.options, layer=Name(test.options.place, layer), record={}, rate=None)
        self._procedure = Responding(replace(test, options=options), showing.subject)

    def lines(self, trial: Trial) -> Iterator[Line]:
        ticks = np.arange(len(trial.activations[self.layer]))
        table = self._procedure.responses(trial.seen, np.full(len(ticks), trial.place), ticks)
        answer, flags = _texts(table, "target")[0], _flags(table, len(ticks))
        wanted = [] if flags[0] is None else [Phrase(f"The right answer is {_quoted(answer)}.")]
        steps = [
            [Phrase(f"Answers {_quoted(response)}", is_right), *wanted]
            for response, is_right in zip(_texts(table, "response"), flags, strict=True)
        ]
        slots = [_texts(table, name) for name in table if name.startswith("response.")]
        yield Line("response", steps, self.layer, slots)
        if settle := self.network.graph.settle:
            (time,) = cells(self._procedure.reaction_times(trial.activations[self.layer][None].astype(float)))
            settled = "It is still moving at the end." if time is None else f"It settles at time {time:g}."
            text = f"The test reads the answer at time {settle.time:g}. {settled}"
            yield Line("settling", [[Phrase(text)]] * len(ticks))


class Competitors(Reader):
    """A hand-wired network's most active units at each cycle, and the response that it would give then."""

    def __init__(self, showing: Showing, layer: str) -> None:
        super().__init__(showing, layer)
        test = showing.responding_test(showing.items)
        assert isinstance(test.options, Respond)
        self._options = replace(test.options, per="cycle", record={})
        self._procedure = WiredResponding(replace(test, options=self._options), showing.subject)

    def lines(self, trial: Trial) -> Iterator[Line]:
        pool, y = self.network.graph.wired[self.layer], trial.activations[self.layer]
        labels: Sequence[str] = pool.names
        if pool.slots:
            labels = list(map(str, unit_names(self.network, self.layer, range(pool.width))))
        texts = []
        for row in y[:, pool.grid].max(2) if pool.slices else y:
            active = [unit for unit in np.argsort(-row, kind="stable")[:_MOST_COMPETITORS] if row[unit] > 0]
            texts.append(
                ", ".join(f"{labels[unit]} ({row[unit]:.3f})" for unit in active) or "none is above 0"
            )
        yield Line("competitors", [[Phrase(f"Most active in {self.layer}: {text}.")] for text in texts])
        only = np.array([trial.place])
        parts = self._procedure.present(self.showing.copy_of(trial.network), only, trial.network.seed)
        table, _ = self._procedure.table(parts, only)
        responses = list(map(_quoted, _texts(table, "response")))
        if "class" in table:
            responses = list(map("{} ({})".format, responses, _texts(table, "class")))
        (answer,) = column_texts([trial.item], self._options.answer) if self._options.answer else ("",)
        wanted = [Phrase(f"The right answer is {_quoted(answer)}.")] if answer else []
        pairs = zip(responses, _flags(table, len(y)), strict=True)
        yield Line("response", [[Phrase(f"Answers {each}", is_right), *wanted] for each, is_right in pairs])
