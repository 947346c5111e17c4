"""The one argument of a kernel: an array of 64-bit numbers, each an address or a count."""

from __future__ import annotations

from connlang.executors.native.code import Code
from connlang.executors.native.values import ADDRESS, DOUBLE, I8, I32, I64, Index, Pointer, Type, Value

_REAL = None  # the executor's own precision

_ARRAYS: dict[str, Type | None] = {
    # `Code.finish` looks for these two here.
    **dict.fromkeys(("tape", "weights"), _REAL),
    # The rest of the state, and the sums of a batch, laid out as the weights are.
    **dict.fromkeys(("first", "second", "carried", "gradients"), _REAL),
    "counters": I64,
    # Examples
    **dict.fromkeys(("word_starts", "binding_starts", "event_starts"), I64),
    **dict.fromkeys(("words", "roles", "concepts", "events"), I32),
    **dict.fromkeys(("strengths", "values", "patterns"), DOUBLE),
    # Trials. `draws` and `choices` are 0 where there are none.
    **dict.fromkeys(("item", "start", "stop"), I64),
    **dict.fromkeys(("message", "producing"), I8),
    "draws": DOUBLE,
    # Learning
    "ends": I64,
    "rates": DOUBLE,
    "measured": I8,
    "total": DOUBLE,
    # Observing: `records` has a field's offset, its size and an address, for each thing to copy out.
    "records": I64,
    # Producing: `final` has a flag for each word.
    "final": I8,
    "choices": DOUBLE,
    "said": I32,
    "said_strengths": _REAL,
}
_GIVEN = ("first_trial", "last_trial", "continuous", "record_count", "longest")
_PROGRESS = ("update", "row")  # they start at 0, and go on from one stretch of trials to the next
_OF_TRIAL = (
    *("ticks", "fresh", "is_producing", "word_at", "pattern_at"),
    *("first_pair", "last_pair", "first_event", "last_event"),
)
SLOTS = {name: index for index, name in enumerate((*_ARRAYS, *_GIVEN, *_PROGRESS, *_OF_TRIAL))}


class Call:
    def __init__(self, code: Code) -> None:
        self._code, self._slots = code, Pointer(code, I64, "%call")

    def __getitem__(self, name: str) -> Value:
        return self._slots[SLOTS[name]]

    def __setitem__(self, name: str, number: Index) -> None:
        self._slots[SLOTS[name]] = number

    def has(self, name: str) -> Value:
        return self[name].differs(0)

    def lacks(self, name: str) -> Value:
        return self[name].equals(0)

    def array(self, name: str) -> Pointer:
        return self.at(self[name], _ARRAYS[name] or self._code.real)

    def at(self, address: Value, kind: Type) -> Pointer:
        return Pointer(self._code, kind, self._code.value(ADDRESS, f"inttoptr {address} to ptr").name)
