"""`comprehend`: what the network takes a sentence to mean, word by word."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import permutations
from typing import ClassVar

import numpy as np

from connlang.base.errors import Mistake
from connlang.base.same_bits import highest
from connlang.corpus.items import Item
from connlang.ir.arrays import Flags, Indices, Reals
from connlang.ir.trials import Observation
from connlang.model.data.codings import (
    Material,
    QuestionCoding,
    SlotCoding,
    concept_vectors,
    readable_fillers,
)
from connlang.model.data.corpus_language import CorpusLanguage
from connlang.model.data.sources import CorpusSource
from connlang.model.network.graph import Target
from connlang.model.network.lowering import LoweredNetwork
from connlang.model.network.target_options import (
    AnswerTarget,
    SlotsTarget,
)
from connlang.model.network.wiring import at_question
from connlang.model.trainable import Trainable
from connlang.procedures.answers import Answers
from connlang.procedures.checking import Test, TestChecker
from connlang.procedures.common_columns import (
    WORD_ROWS,
)
from connlang.procedures.presenting import Presenting
from connlang.procedures.saturation import Output
from connlang.procedures.test_network import TestNetwork, ticks_of
from connlang.procedures.word_rows import WordRows
from connlang.tables.column import Column
from connlang.tables.table import Coded, Table, emptied
from connlang.training.subject import Subject

_COSINES_AT_A_TIME = 1_000_000

_HEARD = Column("heard.ROLE", "text", "The concept that the network takes to fill that role.")
_UNDERSTANDING = (
    Column(
        "roles_correct",
        "measure",
        "The share of the sentence's roles that have their right filler, after each word.",
        unit="share",
        prominence=2,
    ),
    Column(
        "understood",
        "measure",
        "Whether, after each word, every role that the sentence says has its right filler.",
        is_yes_or_no=True,
        unit="share",
        prominence=3,
    ),
)


class Comprehend(
    Presenting,
    name="comprehend",
    doc="The network hears each item: a row for each word, with what it takes the sentence to mean.",
    positional=1,
):
    scores = (SlotsTarget, AnswerTarget)
    catalogue: ClassVar = {"a row for each word": (*WORD_ROWS, _HEARD, *_UNDERSTANDING)}

    @classmethod
    def suits(cls, network: LoweredNetwork) -> bool:
        understands = any(isinstance(each.options, cls.scores) for each in network.graph.targets.values())
        return network.hears_words and network.output is None and understands

    def procedure(self, test: Test, subject: Subject) -> Comprehension:
        return Comprehension(test, subject)

    def answers(self, test: Test) -> Answers:
        return Answers(tuple(name for name in test.measured if name.startswith("heard.")), is_final=True)

    def columns(self, corpus: CorpusSource, checker: TestChecker) -> Sequence[Column]:
        network = checker.network
        target = self.checked_target(checker, "give a layer the target `slots(...)` or `answer(...)`")
        if not network.hears_words:
            raise Mistake(
                "this network hears no words to comprehend", self.span, "give it a `this_word()` layer"
            )
        if (
            isinstance(target.options, AnswerTarget)
            and (probe := network.graph.probe)
            and "role" not in probe.by
        ):
            raise Mistake("`comprehend` asks by role, but the probe never does", self.span)
        heard = (_HEARD.but(name=f"heard.{role}") for role in filler_coding(target, network).roles)
        recorded = self.recorded_columns(checker, has_ticks=True)
        return [*WORD_ROWS, *heard, *_UNDERSTANDING, *recorded]


def filler_coding(target: Target, network: LoweredNetwork) -> SlotCoding | QuestionCoding:
    """Returns the roles and the code of a target that is the message."""
    asking = target.options if isinstance(target.options, SlotsTarget) else network.graph.probe
    assert asking is not None
    return asking.coding(network.vocabulary)


def fillers_of(item: Item) -> dict[str, str]:
    """Returns each role's filler: the first that is bound to it. The rest, such as a number, qualify it."""
    return {role: concept for role, concept, _ in item.message.bindings[::-1]} if item.message else {}


def learned_languages(simulation: Trainable) -> list[CorpusLanguage]:
    return [each for corpus in simulation.training_corpora for each in corpus.languages]


def said_fillers(item: Item, own: CorpusLanguage | None, learned: Sequence[CorpusLanguage]) -> dict[str, str]:
    """Return the fillers of the roles that the sentence says. With no grammar to tell, those are all.

    If the item has no language of its own that can say it, it is taken to be in one of the `learned`.
    """
    if own is None or (unsaid := own.unsaid_roles(item)) is None:
        unsaid = frozenset(role for language in learned for role in language.unsaid_roles(item) or ())
    return {role: filler for role, filler in fillers_of(item).items() if role not in unsaid}


class MeaningReader:
    """The reader of the concepts in a layer whose target is the message.

    `names` are those of the values that it needs. The `concepts` are those of training and of the `items`,
    less any that the items have only as a qualifier. The `readable` fillers have a vector that is not 0.
    """

    def __init__(self, subject: Subject, target: Target, items: Sequence[Item]) -> None:
        network, vocabulary = subject.simulation.network, subject.simulation.vocabulary
        coding, probe = filler_coding(target, network), network.graph.probe
        self.roles, self.names = coding.roles, [target.layer]
        if probe and target.layer in network.graph.asked:
            questions = enumerate(probe.questions(vocabulary))
            self.names = [at_question(target.layer, number) for number, (_, half) in questions if not half]
        self._is_asked = target.layer in network.graph.asked
        fillers = {
            each: None for item in items for role, each in fillers_of(item).items() if role in self.roles
        }
        bound = {
            each.concept
            for item in items
            if item.message
            for each in item.message.bindings
            if each.role in self.roles
        }
        known = [each for each in vocabulary.units.concepts if each in fillers or each not in bound]
        if coding.code:
            known = [each for each in known if vocabulary.codes[coding.code].parts(each.lower())]
        self.concepts = list(dict.fromkeys([*known, *fillers]))
        material = Material((), vocabulary, subject.encoder.seeds, None)
        self._vectors = concept_vectors(self.concepts, coding.code, material)
        self.readable = set(fillers)
        if coding.code:
            self.readable = readable_fillers(fillers, self.concepts, vocabulary.codes[coding.code], material)
        self._lengths = np.linalg.norm(self._vectors, axis=1)

    def in_parts(self, activations: Mapping[str, Reals]) -> Iterator[dict[str, Reals]]:
        """Yield the activations a few ticks at a time, so that each part's cosines take little memory."""
        ticks = max(1, _COSINES_AT_A_TIME // max(1, len(self.roles) * len(self.concepts)))
        for start in range(0, len(activations[self.names[0]]), ticks):
            yield {name: activations[name][start : start + ticks] for name in self.names}

    def nearest(self, activations: Mapping[str, Reals]) -> Indices:
        """Return [ticks, roles]: the concept of the highest cosine, or `len(concepts)` where all are 0."""
        return np.concatenate(list(map(self._nearest, self.in_parts(activations))))

    @np.errstate(all="ignore")
    def _nearest(self, activations: Mapping[str, Reals]) -> Indices:
        y = self._slots(activations).reshape(-1, self._vectors.shape[1])
        cosines = self.cosines(activations).reshape(len(y), -1)
        holding = np.flatnonzero(cosines.any(1))

        def exactly(rows: Indices, concept: int) -> Reals:
            own = y[holding[rows]]
            lengths = np.linalg.norm(own, axis=1) * self._lengths[concept]
            return np.where(lengths > 0, (own * self._vectors[concept]).sum(1) / lengths, 0)

        found = np.full(len(y), len(self.concepts))
        found[holding] = highest(cosines[holding], 1.0, exactly)
        return found.reshape(-1, len(self.roles))

    def numbered(self, item: Item, said: Collection[str]) -> Indices:
        """Returns [2, roles]: the concept of each role that the sentence says, and of each that it does not.

        A role that is not of that kind has -1, and so has a said one whose filler cannot be read.
        """
        fillers, numbers = fillers_of(item), self._numbers
        own = [
            numbers.get(fillers[role], len(self.concepts)) if role in fillers else -1 for role in self.roles
        ]
        is_said = np.array([role in said for role in self.roles])
        is_read = np.array(own) < len(self.concepts)
        return np.array([np.where(is_said & is_read, own, -1), np.where(is_said, -1, own)])

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {concept: number for number, concept in enumerate(self.concepts) if concept in self.readable}

    @np.errstate(all="ignore")
    def are_right(self, activations: Mapping[str, Reals], heard: Indices, meant: Indices) -> Flags:
        """Returns [ticks, roles]: whether a role that is said has its filler. `meant` is `numbered` by tick.

        A listener that puts a lone noun into two roles has not told which it has. So the filler must be
        stronger in its own role than in any unsaid one where it is wrongly heard too, and than in an empty
        one that holds over half of it.
        """
        (said, unsaid), slots = meant.swapaxes(0, 1), None
        right: Flags = heard == said
        for role, other in permutations(range(len(self.roles)), 2):
            is_guess = (said[:, other] < 0) & (unsaid[:, other] != heard[:, other])
            (ticks,) = (right[:, role] & is_guess & (heard[:, other] == said[:, role])).nonzero()
            if len(ticks):
                slots = self._slots(activations) if slots is None else slots
                vectors = self._vectors[said[ticks, role]]
                own, rival = ((slots[ticks, each] * vectors).sum(1) for each in (role, other))
                is_held = unsaid[ticks, other] >= 0
                if not self._is_asked:  # no probe asks for an empty role, so its answer means nothing
                    is_held |= rival > 0.5 * (vectors**2).sum(1)
                right[ticks, role] = (own > rival) | ~is_held
        return right

    def _slots(self, activations: Mapping[str, Reals]) -> Reals:
        """Returns [ticks, roles, units]."""
        size = self._vectors.shape[1]
        if self._is_asked:
            return np.stack([activations[name][:, :size] for name in self.names], 1).astype(np.float64)
        return activations[self.names[0]].reshape(-1, len(self.roles), size).astype(np.float64)

    @np.errstate(all="ignore")
    def cosines(self, activations: Mapping[str, Reals]) -> Reals:
        """Return [ticks, roles, concepts], with 0 where either vector is. For many ticks, use `in_parts`."""
        y = self._slots(activations)
        lengths = np.linalg.norm(y, axis=2, keepdims=True) * self._lengths
        return np.where(lengths > 0, y @ self._vectors.T / lengths, 0)

    @np.errstate(all="ignore")
    def strengths(self, activations: Mapping[str, Reals]) -> Reals:
        """Returns [ticks, roles, concepts]: y·c / c·c, which is 1 where a slot holds just that concept."""
        strengths: Reals = self._slots(activations) @ self._vectors.T / (self._vectors**2).sum(1)
        return np.nan_to_num(strengths)


class Comprehension(WordRows):
    """The procedure of `comprehend`."""

    def __init__(self, test: Test, subject: Subject) -> None:
        super().__init__(test, subject)
        self._reader = reader = MeaningReader(subject, self.target, self.sample.items)
        pairs = zip(self.sample.items, self.sample.languages, strict=True)
        learned = learned_languages(subject.simulation)
        self._fillers = np.array(
            [reader.numbered(item, said_fillers(item, own, learned)) for item, own in pairs]
        )

    @property
    def _activations(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*super()._activations, *self._reader.names]))

    def _measures(self, seen: Observation, items: Indices, outputs: Callable[[str], Output]) -> Table:
        heard = self._reader.nearest(seen.activations)
        meant = self._fillers[items][ticks_of(self.dataset, items)[0]]
        said, right = (meant[:, 0] >= 0).sum(1), self._reader.are_right(seen.activations, heard, meant).sum(1)
        concepts = [*self._reader.concepts, None]
        return {
            **super()._measures(seen, items, outputs),
            **{f"heard.{role}": Coded(concepts, heard[:, n]) for n, role in enumerate(self._reader.roles)},
            "roles_correct": right / np.where(said > 0, said, np.nan),
            "understood": emptied(right == said, said == 0),
        }

    def answer(self, table: Table) -> str:
        """Returns the roles and concepts that the network holds after the last word."""
        reader, only = self._reader, np.zeros(1, np.int64)
        seen = TestNetwork(self.subject).observe(self.dataset, only, tuple(reader.names)).activations
        seen = {name: values[-1:] for name, values in seen.items()}
        best, strengths = reader.nearest(seen)[-1], reader.strengths(seen)[-1]
        pairs = enumerate(zip(reader.roles, best, strict=True))
        heard = (
            f"{role}={reader.concepts[each]}"
            for n, (role, each) in pairs
            if each < len(reader.concepts) and strengths[n, each] > 0.5
        )
        return " ".join(heard) or "(nothing)"
