"""The `.npz` file that holds a subject's state at one checkpoint, under the names of `State.arrays`."""

from __future__ import annotations

from typing import Any

import numpy as np

from connlang.ir.ops import Delay
from connlang.ir.state import State, stream_names
from connlang.runs.store.storage import from_npz, to_npz

_OPTIMISER = ("first:", "second:", "steps:")


def packed(state: State) -> bytes:
    """Returns a state as an `.npz` file, byte for byte alike. The optimiser's arrays are left out if 0."""
    arrays = {
        name: array
        for name, array in state.arrays().items()
        if not name.startswith(_OPTIMISER) or array.any() or np.signbit(array).any()
    }
    return to_npz(arrays)


def unpack(data: bytes, state: State) -> None:
    """Loads a file into the state, and raises ValueError or KeyError if it does not fit."""
    saved = from_npz(data)
    if "counters" in saved:
        saved = _from_format_1(dict(saved))
    for name, array in state.arrays().items():
        if name.startswith(_OPTIMISER) and name not in saved:
            array[...] = 0
            continue
        # Reads of one layer at one delay were saved as one if their reset values were then equal.
        stored = saved[name if name in saved else name.partition("#")[0]]
        if stored.shape != array.shape:
            raise ValueError(f"`{name}` has the shape {stored.shape}, where {array.shape} is needed")
        array[...] = stored


def weights_in(data: bytes) -> dict[str, Any]:
    """Returns the weights of a file of any format, without the state of the optimiser or the stream."""
    saved, others = from_npz(data), (*_OPTIMISER, "stream:")
    names = (name for name in saved if name not in ("last_word", "counters") and not name.startswith(others))
    return {name: saved[name] for name in names}


def _from_format_1(arrays: dict[str, Any]) -> dict[str, Any]:
    """Returns the arrays of a checkpoint of format 1 under their present names.

    Format 1 had `stream:LAYER:DELAY:RESET` for carried state, and `counters`, which held one step count
    for all links and then the last word. A link with no `second` had not yet learned, so it gets no count.
    """
    steps, arrays["last_word"] = arrays.pop("counters").reshape(2, 1)
    streams = {}
    for name in list(arrays):
        kind, _, rest = name.partition(":")
        if kind == "stream":
            layer, delay, reset = rest.split(":")
            streams[Delay(layer, int(delay), float(reset))] = arrays.pop(name)
        elif kind == "second":
            arrays[f"steps:{rest}"] = steps
    return arrays | {name: streams[read] for read, name in stream_names(streams).items()}
