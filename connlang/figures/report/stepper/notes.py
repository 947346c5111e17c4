"""What the stepper says beside an item: whether training held it, and what of its test is left out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from connlang.corpus.items import Item
from connlang.figures.report.stepper.trials import Showing
from connlang.figures.report.training_items import TrainingItems
from connlang.procedures.checking import ItemTestOptions
from connlang.procedures.item_columns import overlap
from connlang.procedures.presenting import Presenting
from connlang.procedures.produce import Produce
from connlang.runs.store.stored_corpus import CorpusLost
from connlang.study.simulation import simulation_of
from connlang.tables.table import cells
from connlang.training.subject import Subject

_OF_SENTENCES = {
    (True, None): "has this sentence",
    (False, None): "does not have this sentence",
    (True, True): "has this sentence and this message",
    (True, False): "has this sentence, but not this message",
    (False, True): "has this message, but not this sentence",
    (False, False): "has neither this sentence nor this message",
}
_HELD_BACK = {
    "waiting": ", but its growing corpus has not reached it yet",
    "idle": ", but never learns from it",
}


class TrainingNotes:
    """The teller of which items one subject's training holds."""

    def __init__(self, subject: Subject) -> None:
        self._subject, self._simulation, self._items = subject, subject.simulation, TrainingItems(subject)

    def of(self, items: Sequence[Item], network: Subject) -> list[str]:
        """Returns a sentence for each item. `network` is the subject at a checkpoint."""
        if not self._simulation.stages:
            return [""] * len(items)
        hears, has_start = (
            self._simulation.network.hears_words,
            simulation_of(self._subject).origin is not None,
        )
        try:
            found = (
                self._of_sentences(items, network) if hears else [self._of_pattern(i, network) for i in items]
            )
        except CorpusLost:
            return ["The run no longer says whether this subject was trained on this item."] * len(items)
        more = "" if network.position.update else " It has not begun yet."
        more += " The run that it started from is not counted." if has_start and not hears else ""
        return [f"This subject's training {each}.{more}" for each in found]

    def _of_sentences(self, items: Sequence[Item], network: Subject) -> list[str]:
        subject, own = self._subject, self._simulation.network
        trained = list(map(subject.summary, self._simulation.training_corpora))
        seen = overlap(items, subject.encoder.encode(items), trained, subject.prior_corpora)
        messages = cells(seen["seen_message"]) if own.takes_messages else [None] * len(items)
        pairs = zip(cells(seen["seen_sentence"]), messages, strict=True)
        found = [_OF_SENTENCES[bool(said), None if meant is None else bool(meant)] for said, meant in pairs]
        if not self._items.may_hold_back or subject.prior_corpora:
            return found
        held = (_HELD_BACK.get(self._items.standing(item, network), "") for item in items)
        return [text + more for text, more in zip(found, held, strict=True)]

    def _of_pattern(self, item: Item, network: Subject) -> str:
        if (of_input := self._items.standing(item, network)) == "absent":
            return "does not have this item"
        if not self._items.has_targets(item):
            return "has this input" + _HELD_BACK.get(of_input, "")
        if (standing := self._items.standing(item, network, with_targets=True)) == "absent":
            return "has this input, but with another target"
        return "has this item" + _HELD_BACK.get(standing, "")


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
