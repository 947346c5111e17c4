"""One item through a network, tick by tick, and one message said aloud."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from connlang.base import limits
from connlang.base.errors import (
    Diagnostic,
    Mistake,
    RunFailure,
    counted,
    listing,
    suggest,
    warn,
)
from connlang.corpus.items import Cell, Item, Message, column_key
from connlang.corpus.notation import format_event, parse_message
from connlang.corpus.text_options import TokeniserChoice
from connlang.ir.arrays import Reals
from connlang.model.data.letter_case import has_capitals
from connlang.model.network.graph import LayerGraph
from connlang.model.stages import NO_OUTPUT
from connlang.model.trainable import Trainable
from connlang.procedures.attention import needed_names, shares_of
from connlang.procedures.language_cues import language_cues, uncued_warnings, with_cue
from connlang.procedures.targets import observed_target, target_names
from connlang.procedures.test_network import TestNetwork
from connlang.procedures.unknown_words import unknown_word_warnings
from connlang.training.subject import Subject

_ONE = np.zeros(1, np.int64)


@dataclass(frozen=True, eq=False)
class TracedItem:
    """One item's arrays by layer, each [ticks, units]. A loss has one number a tick.

    `fed_back` are the words that it heard: the item's or, while producing, its own. `for_attention` has the
    values from which any heads' attention follows.
    """

    item: Item
    activations: dict[str, Reals]
    errors: dict[str, Reals]
    targets: dict[str, Reals]
    losses: dict[str, Reals]
    fed_back: tuple[str, ...]
    for_attention: dict[str, Reals]

    def attention(self, graph: LayerGraph, head: str) -> Reals:
        """Returns a head's shares as [the tick that attends, the tick that it attends to]."""
        ticks = len(self.activations[head])
        matrix = np.zeros((ticks, ticks))
        for rows, values in shares_of(graph, [head], self.for_attention, np.array([ticks])):
            matrix[rows[-1], rows] = values[..., 0]
        return matrix


def typed_message(simulation: Trainable, message: str | None, event: str | None) -> Message | None:
    """Returns a message that the user typed.

    With no `event`, each filled role has its feature, and so has the first language of training.
    """
    if not isinstance(message, str | None) or not isinstance(event, str | None):
        raise Mistake('a message and its event are text, such as "ACTION=EATS AGENT=CAT" and "PAST"')
    parsed = parse_message(message or "", event)
    known = simulation.vocabulary.units.events
    network = simulation.network
    if parsed is None:
        return None
    if event and parsed.events and network.takes_bindings and not network.takes_events:
        warn([Diagnostic("this network has no `event()` layer, so it ignores the event", severity="warning")])
    if not network.takes_events:
        return parsed
    if event is not None:
        warn(uncued_warnings([Item((), parsed)], simulation, "yours"))
        return parsed
    roles = simulation.vocabulary.units.roles
    if lacking := [name for name, _ in parsed.events if name not in known and name in roles]:
        hint = f"give the event's features yourself; {suggest('', known)}"
        raise Mistake(f"`{lacking[0]}` is a role, but no event feature of this network", hint=hint)
    return _with_first_language(parsed, simulation)


def _with_first_language(message: Message, simulation: Trainable) -> Message:
    """Returns the message with its language's cue, and warns of all that the lack of `event` decides."""
    cues, units = language_cues(simulation), simulation.vocabulary.units
    cued = {name: with_cue(message, cue) for name, cue in cues.items()}
    chosen = next(iter(cued.values()), message)
    if others := [name for name, each in cued.items() if each != chosen]:
        text = f"no `event` says which language to speak, so the network is asked for `{next(iter(cued))}`"
        hint = "; ".join(f'for `{name}`, give the event "{format_event(cued[name])}"' for name in others)
        warn([Diagnostic(text, None, hint, "warning")])
    settled = {*units.roles, *(name for cue in cues.values() for name in cue)}
    if off := [name for name in units.events if name not in settled]:
        text = f"no `event` is given, so the message has none of the features {listing(off, 'or', most=8)}"
        hint = f'if it needs one, give the event in full, as in "{format_event(chosen)} {off[0]}"'
        warn([Diagnostic(text, None, hint, "warning")])
    return chosen


def typed_item(
    simulation: Trainable,
    sentence: str | Sequence[float] | Mapping[str, Any],
    message: str | None = None,
    event: str | None = None,
    lacking: float = 0.0,
) -> Item:
    """Returns a typed sentence or else a form or a pattern, whose targets may be left out.

    A single pattern has `lacking` in their place, and NaN is no target.
    In a sequence of patterns, `|` parts the ticks.
    """
    meant = typed_message(simulation, message, event)
    if meant and not (simulation.network.takes_messages or simulation.network.has_message_target):
        warn([Diagnostic("this network takes no message, so it ignores this one", severity="warning")])
    if not simulation.network.hears_words:
        if simulation.network.graph.needs.forms:
            return Item((), meant, _forms(simulation, sentence))
        if simulation.network.tick == "pattern":
            ticks = sentence.split("|") if isinstance(sentence, str) else [sentence]
            return Item((), meant, ticks=tuple(_pattern(simulation, tick, None) for tick in ticks))
        return Item((), meant, _pattern(simulation, sentence, lacking))
    if not isinstance(sentence, str) or not sentence.strip():
        raise Mistake("this network hears a sentence: give its words as text")
    vocabulary, units = simulation.vocabulary, simulation.vocabulary.numbers["words"]
    tokeniser = TokeniserChoice(simulation.tokeniser, known=units).for_texts([sentence])
    typed, fold = tokeniser.sentence(sentence)[0], replace(tokeniser, keep_case=False).fold
    item = Item(tuple(word if word in units else fold(word) for word in typed), meant)
    warn(unknown_word_warnings([item], vocabulary, f"`{sentence.strip()}`"))
    changed = [word for word in typed if word not in units and fold(word) in units]
    if changed and has_capitals(vocabulary.units.words):
        text = f"`{changed[0]}` has no unit, so the network hears `{fold(changed[0])}`"
        warn([Diagnostic(text, None, "training keeps letter case", "warning")])
    return item


def _forms(simulation: Trainable, given: object) -> dict[str, Cell]:
    """Returns the forms that the user typed, by their columns.

    As text, the forms come in the order of the model, with commas between them.
    """
    columns = simulation.network.graph.needs.forms
    if isinstance(given, Mapping):
        return {column_key(str(name)): str(cell) for name, cell in given.items()}
    if not isinstance(given, str) or len(cells := given.split(",")) > len(columns):
        raise Mistake(
            f"cannot read the form `{given}`", hint=f"give {listing(columns)} as text, with commas between"
        )
    return dict(zip(columns, cells, strict=False))


def _pattern(
    simulation: Trainable, given: str | Sequence[float] | Mapping[str, float], lacking: float | None
) -> dict[str, Cell]:
    columns = simulation.vocabulary.columns
    needed = set(simulation.network.input_columns)
    form = f"a pattern is a number for each of the columns {', '.join(columns)}"
    try:
        if isinstance(given, Mapping):
            pattern = {str(name).lower(): float(value) for name, value in given.items()}
        else:
            numbers = [float(number) for number in (given.split() if isinstance(given, str) else given)]
            pattern = dict(zip(columns[: len(numbers)], numbers, strict=True))
    except (TypeError, ValueError):
        raise Mistake(f"cannot read the pattern `{given}`", hint=form) from None
    if not needed <= set(pattern) <= set(columns):
        raise Mistake(f"the pattern `{given}` does not fit this network", hint=form)
    return {**dict.fromkeys(columns, lacking), **pattern}


def trace(subject: Subject, item: Item, producing: bool = False, *, warns: bool = True) -> TracedItem:
    """Returns every layer at each tick of an item. With `warns`, it warns of numbers that are not finite."""
    network = subject.simulation.network
    if producing and network.output is None:
        raise Mistake("this network has no words of its own to hear", hint=NO_OUTPUT)
    dataset, names = subject.encoder.encode([item]), tuple(network.graph.recordable)
    of_heads = needed_names(network.graph.heads)
    watched = (*names, *of_heads, *target_names(network.graph.targets))
    seen = TestNetwork(subject).observe(dataset, _ONE, watched, names, producing=producing)
    activations = {name: seen.activations[name] for name in names}
    if warns:
        _warn_of_divergence(item, activations)
    targets = {name: observed_target(seen, name) for name in network.graph.targets}
    losses = dict(zip(network.graph.targets, seen.losses.T, strict=True))
    words, units = item.words, network.vocabulary.units.words
    if producing:
        words = tuple(units[each] for each in activations[network.output or ""].argmax(1))
    for_attention = {name: seen.activations[name] for name in of_heads}
    return TracedItem(item, activations, seen.errors, targets, losses, words, for_attention)


def _warn_of_divergence(item: Item, activations: Mapping[str, Reals]) -> None:
    """Warns of the first layer that is not finite.

    A trace is still given, since it shows where that starts.
    """
    lost = np.argwhere(np.stack([~np.isfinite(y).all(1) for y in activations.values()], 1))
    if len(lost):
        tick, layer = lost[0].tolist()
        place = f" at word {tick + 1}, `{item.words[tick]}`" if item.words else ""
        message = (
            f"the layer `{list(activations)[layer]}` diverged{place}: its numbers grew without "
            "bound, so what follows from it means nothing"
        )
        warn([Diagnostic(message, severity="warning")])


def say(subject: Subject, message: Message | None, limit: int = 100) -> tuple[str, ...]:
    simulation = subject.simulation
    if simulation.network.output is None:
        raise Mistake("this network has no layer of words to speak with", hint=NO_OUTPUT)
    if message and not simulation.network.takes_messages:
        raise Mistake(
            "this network takes no message", hint="a `bind`, `event()` or `slots()` would give it one"
        )
    if (words := say_each(subject, [message], limit)[0]) is None:
        raise RunFailure(
            "the network diverged as it spoke: its numbers grew without bound, so it has no sentence. "
            "Take an earlier update, or train it with a lower rate."
        )
    if simulation.vocabulary.ends and words[-1] not in simulation.vocabulary.ends:
        text = f"the network said no end marker, and was stopped after {counted(len(words), 'word')}"
        warn([Diagnostic(text, severity="warning")])
    return words


def say_each(
    subject: Subject, messages: Sequence[Message | None], limit: int, altered: TestNetwork | None = None
) -> list[tuple[str, ...] | None]:
    """Returns the sentence that the network says for each message, or that an `altered` copy says.

    Each sentence is said as if it were the first. None stands for one in which the network diverged.
    """
    dataset = subject.encoder.encode([Item((), message) for message in messages])
    test_network, units = altered or TestNetwork(subject), subject.simulation.vocabulary.units.words
    test_network.continuous = False
    speech = test_network.produce(dataset, np.arange(len(messages)), min(limit, limits.SENTENCE_WORDS))
    if test_network.has_diverged():
        return [None] * len(messages)
    return [
        tuple(units[word] for word in words if word >= 0) if np.isfinite(strengths).all() else None
        for words, strengths in zip(speech.words, speech.strengths, strict=True)
    ]
