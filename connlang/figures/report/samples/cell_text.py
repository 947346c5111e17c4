"""A saved table's cells as text."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from connlang.claims.number_text import number_text
from connlang.corpus.notation import format_cell


def cell_text(cell: Any) -> str:
    """Returns a cell as the user would write it, or nothing if it is empty."""
    if pd.isna(cell):
        return ""
    cell = cell.item() if isinstance(cell, np.generic) else cell
    return format_cell(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def short_text(cell: Any) -> str:
    """Returns a cell with no more digits than a reader needs."""
    text = cell_text(cell)
    if not text or not isinstance(cell, float | np.floating):
        return text
    return min(text, number_text(float(cell)), key=len)
