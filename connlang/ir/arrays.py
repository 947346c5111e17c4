"""Names for the types of arrays, and the indices of rows that lie end to end."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Reals = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def owners_and_positions(lengths: Indices) -> tuple[Indices, Indices]:
    """Returns for each entry of rows of these lengths its row, and its position there, from 0."""
    owner = np.repeat(np.arange(len(lengths)), lengths)
    return owner, np.arange(len(owner)) - (np.cumsum(lengths) - lengths)[owner]
