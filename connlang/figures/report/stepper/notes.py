"""What the stepper says beside an item: whether training held it, and what of its test is left out."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property

from connlang.corpus.items import Item, column_key
from connlang.corpus.notation import format_cell
from connlang.figures.report.stepper.trials import Showing
from connlang.model.network.input_kinds import FormLayer
from connlang.procedures.checking import ItemTestOptions
from connlang.procedures.item_columns import overlap
from connlang.procedures.presenting import Presenting
from connlang.procedures.produce import Produce
from connlang.runs.store.stored_corpus import CorpusLost
from connlang.semantics.expressions import as_number
from connlang.tables.table import cells
from connlang.training.growth import items_in_use
from connlang.training.subject import Subject

_OF_SENTENCES = {
    (True, None): "has this sentence",
    (False, None): "does not have this sentence",
    (True, True): "has this sentence and this message",
    (True, False): "has this sentence, but not this message",
    (False, True): "has this message, but not this sentence",
    (False, False): "has neither this sentence nor this message",
}


class TrainingNotes:
    """The teller of which items one subject's training holds."""

    def __init__(self, subject: Subject) -> None:
        self._subject, self._simulation = subject, subject.simulation
        network = subject.simulation.network
        forms = (each.options for each in network.graph.layers.values())
        self._inputs = [
            *network.input_columns,
            *(column_key(f.column) for f in forms if isinstance(f, FormLayer)),
        ]
        self._targets = [
            name
            for name in (*network.vocabulary.columns, *network.graph.needs.forms)
            if name not in self._inputs
        ]

    def of(self, items: Sequence[Item], network: Subject) -> list[str]:
        """Returns a sentence for each item. `network` is the subject at a checkpoint."""
        if not self._simulation.stages:
            return [""] * len(items)
        try:
            if self._simulation.network.hears_words:
                found = self._of_sentences(items)
            else:
                growing = {stage.corpus for stage in self._simulation.stages if stage.first}
                reached = {corpus: items_in_use(network, corpus) for corpus in growing}
                found = [self._of_pattern(item, reached) for item in items]
        except CorpusLost:
            return ["The run no longer says whether this subject was trained on this item."] * len(items)
        begun = "" if network.position.update else " It has not begun yet."
        return [f"This subject's training {each}.{begun}" for each in found]

    def _of_sentences(self, items: Sequence[Item]) -> list[str]:
        subject = self._subject
        trained = list(map(subject.summary, self._simulation.training_corpora))
        seen = overlap(items, subject.encoder.encode(items), trained, subject.prior_corpora)
        messages = (
            cells(seen["seen_message"]) if self._simulation.network.takes_messages else [None] * len(items)
        )
        pairs = zip(cells(seen["seen_sentence"]), messages, strict=True)
        return [_OF_SENTENCES[bool(said), None if meant is None else bool(meant)] for said, meant in pairs]

    def _of_pattern(self, item: Item, reached: dict[str, int]) -> str:
        answers = self._trained.get(_cells(item, self._inputs))
        if not answers:
            return "does not have this item"
        places = answers.get(_cells(item, self._targets))
        if places is None:
            has_target = any(item.columns.get(name) is not None for name in self._targets) or item.ticks
            return "has this input, but with another target" if has_target else "has this input"
        is_reached = any(place < reached.get(corpus, place + 1) for corpus, place in places.items())
        return "has this item" + ("" if is_reached else ", but its growing corpus has not reached it yet")

    @cached_property
    def _trained(self) -> dict[Hashable, dict[Hashable, dict[str, int]]]:
        """The first place that each input has in each corpus of training, with each of its targets."""
        found: dict[Hashable, dict[Hashable, dict[str, int]]] = {}
        for corpus in self._simulation.training_corpora:
            for place, item in enumerate(self._subject.sample(corpus).items):
                answers = found.setdefault(_cells(item, self._inputs), {})
                answers.setdefault(_cells(item, self._targets), {}).setdefault(corpus.name, place)
        return found


def _cells(item: Item, columns: Sequence[str]) -> Hashable:
    """Returns an item's cells in some columns, tick by tick. Spacing does not count, and 1 is 1.0."""
    found = (
        tick.get(name, item.columns.get(name)) for tick in item.ticks or [item.columns] for name in columns
    )
    return tuple(
        " ".join(format_cell(cell).split()) if (n := as_number(cell)) is None else n for cell in found
    )


def notes_on_test(showing: Showing) -> Iterator[str]:
    """Yields a sentence for each way in which the trials differ from the plain ones, or from their test's."""
    simulation, test = showing.subject.simulation, showing.test
    if any(each.kind == "intrinsic" for each in showing.network.noise_specs):
        yield "The network is noisy, and this is one trial: another may go otherwise."
    if simulation.stages and simulation.stages[-1].continuous:
        yield "Here the item starts afresh. In a test it goes on from the item before."
    if showing.network.takes_messages and not showing.gives_message:
        yield "As in the test, the network is not given the message."
    if test is None:
        return
    if places := [f"{each.kind}({each.place})" for each in test.lesions if not each.turns]:
        drawn = ", as it was drawn for the first repeat" if test.draws_lesions else ""
        yield f"The network has the test's lesion, {' and '.join(places)}{drawn}."
    if left_out := list(_not_applied(showing)):
        yield f"Not applied here, so the test's rows may differ: {'; '.join(left_out)}."


def _not_applied(showing: Showing) -> Iterator[str]:
    assert showing.test is not None
    options = showing.test.options
    if showing.test.turns:
        yield "its silencing of each unit or head in turn"
    if isinstance(options, ItemTestOptions) and options.after:
        yield "its prime"
    if isinstance(options, Presenting):
        if options.rate is not None:
            yield "its learning from the items before"
        if options.hears_itself:
            yield "the network's hearing its own words"
    if isinstance(options, Produce):
        if options.events:
            yield "its events, " + ", ".join(f"{name}={value:g}" for name, value in options.events.items())
        if options.given_:
            yield "the first words that it gives the speaker"
        if options.choose != "best":
            yield "its drawing of words at random"
        if options.threshold is not None:
            yield "its threshold"
