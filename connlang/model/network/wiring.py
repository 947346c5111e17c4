"""What a kind of layer works with as it lowers, and the names that a layer's values have in the IR.

`L` is what others read of the layer L. `L.output` is that before any noise, dropout, lesion or winner, and
`L.net` is its net input. A gated layer remembers `L.state`, which is its output after any lesion.
`L.target` is its target before any noise. At later questions, a layer is `L#1`, `L#2` and so on.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from connlang.ir.builder import Builder, Value
from connlang.ir.graph import Weights
from connlang.model.data.codings import Coding, LabelCoding, TickCoding
from connlang.model.data.fields import StandardFields
from connlang.model.data.vocabulary import Vocabulary
from connlang.model.network.guidance import Guidance
from connlang.model.network.wired.pool import Pool
from connlang.syntax.value_nodes import Name

_CYCLE = "this cycle"


def net_name(layer: str) -> str:
    return f"{layer}.net"


def output_name(layer: str) -> str:
    return f"{layer}.output"


def state_name(layer: str) -> str:
    return f"{layer}.state"


def target_name(layer: str) -> str:
    return f"{layer}.target"


def presence_name(layer: str) -> str:
    """Return the name of the flag that says whether a layer has a target at this tick."""
    return f"{layer}.has_target"


def at_question(layer: str, question: int) -> str:
    return f"{layer}#{question}" if question else layer


class Initialiser(NamedTuple):
    """The start of some weights: within ±spread, with that deviation, or all at that value.

    `added` is then added to them: one number, or one for each receiving unit.
    """

    distribution: Literal["uniform", "normal", "fixed"]
    spread: float
    added: tuple[float, ...] | float = 0.0


class Inputs:
    """The maker of what a network is given. It notes the `codings` that it uses.

    A code for words is a fixed matrix. `word_codes` has the code of each, by the name of its weights.
    `guidance` is there if a test steers the network as it speaks.
    """

    def __init__(self, builder: Builder, vocabulary: Vocabulary) -> None:
        self.builder, self.vocabulary, self.fields = builder, vocabulary, StandardFields.of(vocabulary)
        self.codings: dict[Coding, None] = {}
        self.word_codes: dict[str, str] = {}
        self.guidance: Guidance | None = None

    def events(self) -> Value:
        own = self.builder.input(self.fields.events)
        return self.guidance.events(own) if self.guidance else own

    def producing(self) -> Value:
        """Whether the last word was the network's own."""
        flag = self.builder.flag("producing")
        return self.guidance.producing(flag) if self.guidance else flag

    def given(self, coding: Coding) -> list[Value]:
        """Return a value for each of the coding's fields, and note that the network uses it."""
        self.codings[coding] = None
        return list(map(self.builder.input, coding.fields(self.vocabulary)))

    def cycle(self) -> Value:
        """Return the number of the tick, from 1."""
        if _CYCLE not in self.builder.names:
            self.builder.name(_CYCLE, self.builder.delay(_CYCLE, 1) + 1)
        return self.builder.named(_CYCLE)

    def is_cycle(self, number: Value | int) -> Value:
        return abs(self.cycle() - number) < 0.5

    def word(self) -> Value:
        return self.builder.input(self.fields.word)

    def word_vector(self, word: Value, code: Name | None, layer: str) -> Value:
        """One unit for a word's index or, with a code, its vector."""
        words = len(self.vocabulary.units.words)
        if code is None:
            return word.one_hot(words)
        name = f"code:{code}"
        self.word_codes[name] = code.name
        shape = words, len(self.vocabulary.codes[code.name].labels)
        weights = self.builder.weights.get(name) or Weights(name, layer, shape, learned=False)
        return self.builder.matmul(word.one_hot(words), weights)

    def columns(self, names: tuple[str, ...], is_input: bool) -> tuple[Value, Value]:
        """Return the columns' numbers, and a flag for whether there are any at this tick."""
        if self.vocabulary.has_sequences:
            numbers, present = self.given(TickCoding(names, is_input))
            return numbers, present
        pattern = self.builder.input(self.fields.pattern)
        return pattern.gather(self.vocabulary.column_numbers(names)), self.builder.const(1)

    def label(self, is_input: bool) -> tuple[Value, Value]:
        """One unit for this word's label, and a flag for whether it has one."""
        self.word()  # an item's words are its ticks
        index, present = self.given(LabelCoding(is_input))
        return index.one_hot(len(self.vocabulary.labels)), present


@dataclass(frozen=True)
class Wiring:
    """The layer that is being lowered. `net()` sums its bias and what its links and binds bring.

    For a gated layer, that leaves out its link to itself: `recurrence()` gives its last state h', and h' U.
    `read` gives another layer's value so many ticks ago, and `question` is the probe's, counted from 0.
    `starts` gathers how each of the network's weights begins. `mask` gives the factors by which a lesion
    silences the named value.

    For a hand-wired layer, `last()` gives the activations from which the cycle starts, and `normal_draws()` a
    standard normal number for each unit. `pool` gives such a layer's pool, by its name.
    """

    name: str
    size: int
    builder: Builder
    vocabulary: Vocabulary
    inputs: Inputs
    read: Callable[[Name, int], Value]
    question: int
    net: Callable[[], Value]
    recurrence: Callable[[], tuple[Value, Value]]
    starts: dict[str, Initialiser]
    last: Callable[[], Value]
    normal_draws: Callable[[], Value]
    pool: Callable[[str], Pool]
    mask: Callable[[str], Value | float]

    def inner(self, part: str, value: Value) -> Value:
        """Return one of the kind's inner values after any lesion, and name it `LAYER.PART`."""
        name = f"{self.name}.{part}"
        return self.builder.name(name, value * self.mask(name))

    def weights(self, part: str, start: Initialiser, size: int | None = None) -> Value:
        """Return a learned vector that the layer owns, by default with a weight for each of its units.

        Its name is `PART->LAYER`, by which it is frozen, cut, saved and drawn as a link is. So a kind at
        which links can end must give it a `part` that no layer can be called, as `bias` is.
        """
        return self.builder.param(self._declare(part, start, (size or self.size,)))

    def times_weights(self, x: Value, part: str, start: Initialiser, size: int | None = None) -> Value:
        """Return x W, for a learned matrix [x's units, size] that the layer owns, named as in `weights`."""
        return self.builder.matmul(x, self._declare(part, start, (x.width, size or self.size)))

    def _declare(self, part: str, start: Initialiser, shape: tuple[int, ...]) -> Weights:
        weights = Weights(f"{part}->{self.name}", self.name, shape)
        self.starts[weights.name] = start
        return weights


def coded(x: Value, on: float, off: float) -> Value:
    """Return `on` where x is 1, and `off` where it is 0."""
    return off + x * (on - off)
