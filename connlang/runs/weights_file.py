"""The `.npz` file that holds a subject's state at one checkpoint."""

from __future__ import annotations

import io
from collections.abc import Mapping

import numpy as np

from connlang.plan.state import State


def packed(state: State) -> bytes:
    """An `.npz` file. Of the optimiser's numbers, those that are all 0 are left out."""
    arrays = {
        name: array
        for name, array in state.arrays().items()
        if not name.startswith(("first:", "second:")) or array.any() or np.signbit(array).any()
    }
    file = io.BytesIO()
    np.savez(file, **arrays)  # type: ignore[arg-type]
    return file.getvalue()


def unpack(data: bytes, state: State) -> None:
    """Raises ValueError or KeyError if the file does not fit the state."""
    with np.load(io.BytesIO(data), allow_pickle=False) as saved:
        arrays: Mapping[str, np.ndarray] = saved
        for name, array in state.arrays().items():
            if name.startswith(("first:", "second:")) and name not in arrays:
                array[...] = 0
            elif (stored := arrays[name]).shape == array.shape:
                array[...] = stored
            else:
                raise ValueError(f"`{name}` has the shape {stored.shape}, where {array.shape} is needed")
