"""The one argument of a kernel: an array of 64-bit numbers, each an address or a count."""

from __future__ import annotations

from connlang.executors.native.code import KernelCode
from connlang.executors.native.values import (
    ADDRESS,
    DOUBLE,
    I8,
    I32,
    I64,
    Index,
    LlvmType,
    LlvmValue,
    Pointer,
)
from connlang.ir.graph import Graph

_REAL = None  # the executor's own precision

_ARRAYS: dict[str, LlvmType | None] = {
    # `Code.finish` looks for these two here.
    **dict.fromkeys(("tape", "weights"), _REAL),
    # The rest of the state, and the sums of a batch, laid out as the weights are.
    **dict.fromkeys(("moment1", "moment2", "carried", "gradients"), _REAL),
    "counters": I64,
    # The dataset. Each field adds the arrays of its `FieldData`, as `FIELD.indices` and so on.
    "tick_starts": I64,
    # Trials. `draws` and `choices` are 0 where there are none.
    **dict.fromkeys(("item", "start", "stop"), I64),
    **dict.fromkeys(("message", "producing"), I8),
    "draws": DOUBLE,
    # Learning
    "ends": I64,
    "rates": DOUBLE,
    "measured": I8,
    "total": DOUBLE,
    # Learning from a batch: each thread's room to pack matrices in, and to list records of the tape.
    "room": _REAL,
    "records": I64,
    # Observing: `columns` has the offset, stride and size of each column to copy out, and an address.
    # Tapping: it has each tap's offset, first and last tick, size, and the addresses of its units and result.
    "columns": I64,
    # Producing: `final` has a flag for each word.
    "final": I8,
    "choices": DOUBLE,
    "said": I32,
    "said_strengths": _REAL,
}
_OF_FIELD = {"indices": I32, "values": DOUBLE, "starts": I64}
_GIVEN = ("first_trial", "last_trial", "continuous", "column_count", "longest")
# Learning from a batch: `first_row` is the number of ticks before the first trial.
_OF_ROUND = ("phases", "first_row", "part", "parts")
_PROGRESS = ("update", "row")  # they start at 0, and go on from one stretch of trials to the next
# `item_row` and `tick_row` are the trial's first rows in the fields. An `Advance` reads 0 from `horizon` on.
_OF_TRIAL = ("ticks", "fresh", "is_producing", "has_message", "item_row", "tick_row", "horizon")


def slots(graph: Graph) -> dict[str, int]:
    """The place of each number in the array."""
    of_fields = (f"{field.name}.{array}" for field in graph.fields for array in _OF_FIELD)
    return {
        name: place
        for place, name in enumerate((*_ARRAYS, *_GIVEN, *_OF_ROUND, *_PROGRESS, *_OF_TRIAL, *of_fields))
    }


class KernelCall:
    """The array of a kernel's arguments, as the code being written sees it."""

    def __init__(self, code: KernelCode, graph: Graph) -> None:
        self._code, self._numbers, self._slots = code, Pointer(code, I64, "%call"), slots(graph)

    def __getitem__(self, name: str) -> LlvmValue:
        return self._numbers[self._slots[name]]

    def __setitem__(self, name: str, number: Index) -> None:
        self._numbers[self._slots[name]] = number

    def has(self, name: str) -> LlvmValue:
        return self[name].differs(0)

    def lacks(self, name: str) -> LlvmValue:
        return self[name].equals(0)

    def array(self, name: str) -> Pointer:
        return self.at(self[name], _ARRAYS[name] or self._code.real)

    def of_field(self, field: str, array: str) -> Pointer:
        return self.at(self[f"{field}.{array}"], _OF_FIELD[array])

    def at(self, address: LlvmValue, kind: LlvmType) -> Pointer:
        return Pointer(self._code, kind, self._code.value(ADDRESS, f"inttoptr {address} to ptr").name)
