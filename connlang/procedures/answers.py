"""Where a test's table has the network's answers, which the report sets beside the right ones."""

from __future__ import annotations

from typing import NamedTuple


class Answers(NamedTuple):
    """The columns of a test that hold an answer, by the procedure's own names. The test may lack some.

    `given` are the network's. `wanted` has the right answer, or else the items' column `wanted_of_items` has.
    `kind` says what kind of answer or mistake it is. `slots` has, for each slot of a form, the column of its
    symbols and that of its verdict. If the answer `is_final`, an item's last row has it.
    """

    given: tuple[str, ...] = ()
    wanted: str | None = None
    wanted_of_items: str | None = None
    kind: str | None = None
    slots: tuple[tuple[str, str], ...] = ()
    is_final: bool = False
