"""The `.npz` file that holds a subject's state at one checkpoint, under the names of `State.arrays`."""

from __future__ import annotations

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from connlang.ir.ops import Delay
from connlang.ir.state import State, stream_names

_OPTIMISER = ("first:", "second:", "steps:")


def packed(state: State) -> bytes:
    """An `.npz` file, the same for the same state. The optimiser's arrays are left out if they are all 0."""
    arrays = {
        name: array
        for name, array in state.arrays().items()
        if not name.startswith(_OPTIMISER) or array.any() or np.signbit(array).any()
    }
    file = io.BytesIO()
    np.savez(file, **arrays)  # type: ignore[arg-type]
    return file.getvalue()


def unpack(data: bytes, state: State) -> None:
    """Raises ValueError or KeyError if the file does not fit the state."""
    with np.load(io.BytesIO(data), allow_pickle=False) as file:
        saved: Mapping[str, NDArray[Any]] = _converted_from_format_1(file) if "counters" in file else file
        for name, array in state.arrays().items():
            if name.startswith(_OPTIMISER) and name not in saved:
                array[...] = 0
                continue
            # Reads of one layer at one delay were saved as one if their reset values were then equal.
            stored = saved[name if name in saved else name.partition("#")[0]]
            if stored.shape != array.shape:
                raise ValueError(f"`{name}` has the shape {stored.shape}, where {array.shape} is needed")
            array[...] = stored


def _converted_from_format_1(old: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """The arrays of a checkpoint of run format 1, under their present names.

    That format had `stream:LAYER:DELAY:RESET` for carried state, and `counters`, which held one step count
    for all links and then the last word. A link with no `second` had not yet learned, so it gets no count.
    """
    steps, last_word = old["counters"].reshape(2, 1)
    arrays, streams = {"last_word": last_word}, {}
    for name in old:
        kind, _, rest = name.partition(":")
        if kind == "stream":
            layer, delay, reset = rest.split(":")
            streams[Delay(layer, int(delay), float(reset))] = old[name]
        elif kind != "counters":
            arrays[name] = old[name]
        if kind == "second":
            arrays[f"steps:{rest}"] = steps
    return arrays | {name: streams[read] for read, name in stream_names(streams).items()}
