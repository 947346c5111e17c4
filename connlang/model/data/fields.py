"""The fields in which a network is given its items."""

from __future__ import annotations

from typing import NamedTuple

from connlang.ir.dataset import Field
from connlang.model.data.vocabulary import Vocabulary

WORD, BINDINGS, EVENTS, PATTERN = "word", "bindings", "events", "pattern"


class Fields(NamedTuple):
    """Each tick's word; the message's bindings of roles to concepts and its event features; a pattern."""

    word: Field
    bindings: Field
    events: Field
    pattern: Field

    @classmethod
    def of(cls, vocabulary: Vocabulary) -> Fields:
        units = vocabulary.units
        return cls(
            Field(WORD, "index", (len(units.words),), "tick"),
            Field(BINDINGS, "pairs", (len(units.roles), len(units.concepts)), "item", in_message=True),
            Field(EVENTS, "sparse", (len(units.events),), "item", in_message=True),
            Field(PATTERN, "dense", (len(vocabulary.columns),), "item"),
        )
