"""Where a kernel keeps one trial: a record for each tick, with a field for all that it computes."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator

from connlang.executors.native.call import Call
from connlang.executors.native.code import Code
from connlang.executors.native.matrices import Sparse
from connlang.executors.native.survey import Stages, is_input_of_item, only_binds, sparse_layers
from connlang.executors.native.values import I32, I64, Index, Operand, Pointer, Rows, Value, Variable
from connlang.plan import primitives as p
from connlang.plan.state import LAST_WORD, NO_WORD, Layout, Region

SPARE_TICKS = 2  # the last tick leaves its values for reads of up to this delay
_LINE_BITS = 512
_RECORD = "$record"


class Tape:
    """Fields are laid out as they are first asked for; the memory starts as 0, and padding stays so."""

    def __init__(self, code: Code, layout: Layout) -> None:
        self.code, self.layout, self.plan, self.call = code, layout, layout.plan, Call(code)
        self.stages, self._sparse = Stages.of(self.plan), sparse_layers(self.plan)
        self.loss_of = {loss.layer: loss for loss in self.plan.losses}
        self.published: dict[tuple[str, str], Rows] = {}  # the fields that Python can ask to have copied out
        self._offsets: dict[Hashable, int] = {}
        self._used = 0
        # The length of a record is known only at the end, when `with_record` writes it into the text.
        self._stride = Value(code, I64, _RECORD)

    @property
    def record(self) -> int:
        """The numbers in a record: an odd number of cache lines, so that ticks fall in different sets."""
        line = _LINE_BITS // self.code.real.bits
        return (-(-self._used // line) | 1) * line

    def with_record(self, text: str) -> str:
        return text.replace(_RECORD, str(self.record))

    def field(self, key: Hashable, size: int) -> Rows:
        if key not in self._offsets:
            self._offsets[key] = self._used
            self._used += -(-size // self.code.lanes) * self.code.lanes
        return Rows(Pointer(self.code, self.code.real, "%tape", self._offsets[key]), size, self._stride)

    def whole_record(self, t: Index) -> Pointer:
        return Pointer(self.code, self.code.real, "%tape") + t * self._stride

    def output(self, layer: p.Layer) -> Rows:
        return self.field(("output", layer.name), layer.size)

    def net(self, layer: p.Layer) -> Rows:
        """The output takes its place, unless the loss needs both."""
        kept = layer.name in self.loss_of and self.loss_of[layer.name].function == "perceptron"
        return self.field(("net", layer.name), layer.size) if kept else self.output(layer)

    def seen(self, read: p.Read) -> Rows:
        layer = self.plan.layer[read.layer]
        if read.delay:
            return self.field(read, layer.size)
        return self.field(("seen", layer.name), layer.size) if layer.is_altered else self.output(layer)

    def sparse(self, read: p.Read) -> Sparse | None:
        if read.layer not in self._sparse:
            return None
        x = self.seen(read)
        return Sparse(self.code, x, self.field(("active", read), x.size + 1))

    def is_steady(self, read: p.Read) -> Value | None:
        """Whether this trial reads the same at every tick, so that one product serves for all of them.

        None if no trial does.
        """
        layer = self.plan.layer[read.layer]
        if read.delay or not (only_binds(layer) or is_input_of_item(layer)):
            return None
        return self.binds_nothing() | is_input_of_item(layer)

    def binds_nothing(self) -> Value:
        return self.call["first_pair"].equals(self.call["last_pair"])

    def last_word(self, t: Index) -> Pointer:
        """The word before tick t."""
        return self.field("last word", 1)[t].holding(I32)

    def word(self, t: Index) -> Value:
        return self.call.array("words")[self.call["word_at"] + t]

    def weights(self, name: str, among: Pointer | None = None) -> Rows:
        """The named weights, or their place in an array that is laid out like them."""
        return _rows(among or Pointer(self.code, self.code.real, "%weights"), self.layout.weights[name])

    # What the trial brings

    def pairs(self) -> Iterator[tuple[Value, Value, Value]]:
        """The role, concept and strength of each binding."""
        roles, concepts, strengths = map(self.call.array, ("roles", "concepts", "strengths"))
        for i in self.code.range(self.call["first_pair"], self.call["last_pair"]):
            yield roles[i], concepts[i], self.code.cast(strengths[i], self.code.real)

    def through_bindings(self, into: Pointer, x: Pointer, weight: float, from_roles: bool) -> None:
        """into += weight x B from roles to concepts, or weight x Bᵀ the other way."""
        for role, concept, strength in self.pairs():
            source, unit = (role, concept) if from_roles else (concept, role)
            into[unit] = x[source].times_plus(weight * strength, into[unit])

    def events(self) -> Iterator[tuple[Value, Value]]:
        events, values = map(self.call.array, ("events", "values"))
        for i in self.code.range(self.call["first_event"], self.call["last_event"]):
            yield events[i], self.code.cast(values[i], self.code.real)

    def gather(self, row: Pointer, columns: p.Columns) -> None:
        pattern = self.call.array("patterns") + self.call["pattern_at"]
        indices = self.code.table(I32, columns.indices)
        for i in self.code.range(0, len(columns.indices)):
            row[i] = pattern[indices[i]]

    def drawn(self, place: int, size: int, t: Index, otherwise: float) -> Pointer:
        """A stretch of the tick's random numbers, or `otherwise` throughout if none were drawn."""
        row = self.field(("drawn", place, size, otherwise), size)[t]
        with self.code.when(self.call.lacks("draws")):
            self.fill(row, size, otherwise)
        with self.code.when(self.call.has("draws")):
            draws = self.call.array("draws") + (self.call["row"] + t) * self.plan.draws + place
            for i in self.code.range(0, size):
                row[i] = draws[i]
        return row

    def fill(self, row: Pointer, size: int, number: Operand) -> None:
        for span in self.code.spans(size):
            row[span] = number

    def copy(self, row: Pointer, source: Pointer, size: int) -> None:
        for span in self.code.spans(size):
            row[span] = source[span]

    def add(self, row: Pointer, source: Pointer, size: int) -> None:
        for span in self.code.spans(size):
            row[span] += source[span]

    # From one trial to the next

    def for_each_trial(self, body: Callable[[Index], None]) -> None:
        call = self.call
        for trial in self.code.range(call["first_trial"], call["last_trial"]):
            self.code.call("begin", self._begin, trial)
            body(trial)
            call["row"] += call.array("stop")[trial] - call.array("start")[trial]
            with self.code.when(call.has("continuous")):
                self.code.call("leave", self._leave_stream)

    def _begin(self, trial: Value) -> None:
        code, call = self.code, self.call
        item, start = call.array("item")[trial], call.array("start")[trial]
        call["ticks"] = call.array("stop")[trial] - start
        call["is_producing"] = call.array("producing")[trial]
        call["word_at"] = call.array("word_starts")[item] + start
        call["pattern_at"] = item * self.plan.columns
        has_message = call.array("message")[trial].differs(0)
        for name, starts in ("pair", call.array("binding_starts")), ("event", call.array("event_starts")):
            call[f"first_{name}"] = starts[item]
            call[f"last_{name}"] = has_message.where(starts[item + 1], starts[item])
        last_word = Variable(code, I64, NO_WORD)
        with code.when(start > 0):
            last_word.value = self.word(-1)
        streamed = call.array("counters")[LAST_WORD]
        self.last_word(0)[0] = call.has("continuous").where(streamed, last_word.value)
        call["fresh"] = code.cast(call.lacks("continuous") | streamed.equals(NO_WORD), I64)
        with code.when(call.has("fresh")):
            for read, t, _ in self._carried():
                self.fill(self.seen(read)[t], self.seen(read).size, read.reset)
        with code.when(call.lacks("fresh")):
            for read, t, carried in self._carried():
                self.copy(self.seen(read)[t], carried, self.seen(read).size)

    def _leave_stream(self) -> None:
        ticks = self.call["ticks"]
        self.call.array("counters")[LAST_WORD] = self.last_word(ticks)[0]
        for read, t, carried in self._carried():
            self.copy(carried, self.seen(read)[ticks + t], self.seen(read).size)

    def _carried(self) -> Iterator[tuple[p.Read, int, Pointer]]:
        for read, region in self.layout.carried.items():
            for t in range(read.delay):
                yield read, t, _rows(self.call.array("carried"), region)[t]


def _rows(array: Pointer, region: Region) -> Rows:
    return Rows(array + region.offset, region.size, region.stride)
