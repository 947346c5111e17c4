"""The fields in which a network is given its items."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from connlang.corpus.items import column_key
from connlang.ir.dataset import Field
from connlang.model.data.vocabulary import Vocabulary
from connlang.syntax.value_nodes import Name

WORD, BINDINGS, EVENTS, PATTERN = "word", "bindings", "events", "pattern"
ITEM_WEIGHT = Field("item weight", "dense", (1,), "item")


class CodeUse(NamedTuple):
    """Some codes, and what they are used for: the `words`, the `concepts`, or the slots of a `form`."""

    codes: tuple[str, ...]
    symbols: Literal["words", "concepts", "form"]
    column: str = ""


def code_uses(code: Name | None, symbols: Literal["words", "concepts"]) -> tuple[CodeUse, ...]:
    """Return the use of an option `code=`, if it was given."""
    return (CodeUse((code.name,), symbols),) if code else ()


def form_needs(column: str, codes: Sequence[Name]) -> Needs:
    use = CodeUse(tuple(code.name for code in codes), "form", column_key(column))
    return Needs(forms=(use.column,), code_uses=(use,))


class Needs(NamedTuple):
    """What a network's layers and targets ask of its corpora.

    `columns` hold numbers, and `forms` symbols. If it `codes_all_words`, no layer has a unit for each word.
    `stimuli` are those of the forms that hand-wired layers are shown, and `lexicon` the columns that name
    such layers' units.
    """

    columns: tuple[str, ...] = ()
    forms: tuple[str, ...] = ()
    labels: bool = False
    codes_all_words: bool = False
    events: bool = False
    code_uses: tuple[CodeUse, ...] = ()
    stimuli: tuple[str, ...] = ()
    lexicon: tuple[str, ...] = ()

    @classmethod
    def of_stimuli(cls, columns: Sequence[str]) -> Needs:
        keys = tuple(map(column_key, columns))
        return cls(forms=keys, stimuli=keys)

    def __or__(self, other: Needs) -> Needs:
        columns, forms, stimuli, lexicon = (
            tuple(dict.fromkeys(getattr(self, name) + getattr(other, name)))
            for name in ("columns", "forms", "stimuli", "lexicon")
        )
        return Needs(
            columns,
            forms,
            self.labels or other.labels,
            self.codes_all_words or other.codes_all_words,
            self.events or other.events,
            self.code_uses + other.code_uses,
            stimuli,
            lexicon,
        )


class StandardFields(NamedTuple):
    """Each tick's word; the message's bindings of roles to concepts and its event features; a pattern."""

    word: Field
    bindings: Field
    events: Field
    pattern: Field

    @classmethod
    def of(cls, vocabulary: Vocabulary) -> StandardFields:
        units = vocabulary.units
        return cls(
            Field(WORD, "index", (len(units.words),), "tick"),
            Field(BINDINGS, "pairs", (len(units.roles), len(units.concepts)), "item", in_message=True),
            Field(EVENTS, "sparse", (len(units.events),), "item", in_message=True),
            Field(PATTERN, "dense", (len(vocabulary.columns),), "item"),
        )
