"""Counts a test's right and wrong answers, in all, by condition and by kind of mistake."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from connlang.base.errors import counted, listing
from connlang.figures.report.samples.cases import Cases, are
from connlang.figures.report.samples.cell_text import cell_text
from connlang.language.parse.error_types import MISTAKES

NOTHING = "(nothing)"
_MOST_KINDS, _MOST_CONFUSIONS, _MOST_CHARACTERS = 8, 4, 30
_MEANINGS = dict(
    zip(
        MISTAKES,
        (
            "the right words, in each other's roles",
            "another word of the right kind",
            "a wrong ending, article or auxiliary",
            "a right sentence with words missing",
            "wrong in some other way, or in several",
        ),
        strict=True,
    )
)


class Count(NamedTuple):
    """How many cases are of some kind, perhaps out `of` how many, and what that kind means."""

    name: str
    number: int
    of: int | None = None
    meaning: str = ""


class Breakdown(NamedTuple):
    title: str
    counts: list[Count]


def breakdowns(cases: Cases) -> Iterator[Breakdown]:
    """Yields the kinds of mistake or of answer, the mistakes in each condition, and other verdicts."""
    layout, is_judged = cases.layout, cases.verdict is not None
    if layout.kind:
        cells = cases.frame[layout.kind][cases.wrong] if is_judged else cases.frame[layout.kind]
        if kinds := _tallied(cells):
            is_of_grammar = all(each in _MEANINGS for each in kinds)
            title = "Kinds of mistake" if is_judged else "Kinds of answer"
            yield Breakdown(title, _commonest(kinds, _MEANINGS if is_of_grammar else {}))
    if not cases.wrong.any():
        yield from _other_verdicts(cases)
        return
    if len(layout.slots) > 1:
        yield Breakdown("Where it is wrong", _commonest(_wrong_slots(cases), {}))
    elif confusions := _confusions(cases):
        yield Breakdown("Commonest mistakes", confusions)
    for name in cases.conditions[:1]:
        codes, levels = pd.factorize(cases.frame[name], use_na_sentinel=False)
        wrong, judged = np.bincount(codes, cases.wrong), np.bincount(codes, cases.wrong | cases.right)
        rows = zip(map(cell_text, levels), wrong.tolist(), judged.tolist(), strict=True)
        yield Breakdown(f"Wrong, by {name}", [Count(a or "(empty)", int(b), int(c)) for a, b, c in rows if c])
    yield from _other_verdicts(cases)


def _tallied(cells: pd.Series) -> Counter[str]:
    return Counter({cell_text(cell): int(count) for cell, count in cells.value_counts().items()})


def _commonest(kinds: Counter[str], meanings: dict[str, str]) -> list[Count]:
    counts = [Count(name, number, None, meanings.get(name, "")) for name, number in kinds.most_common()]
    if len(rest := counts[_MOST_KINDS:]) < 2:
        return counts
    return [*counts[:_MOST_KINDS], Count(counted(len(rest), "other kind"), sum(each.number for each in rest))]


def slots_text(is_wrong: list[bool]) -> str:
    """Returns which slots of a form are wrong."""
    numbers = [str(slot) for slot, wrong in enumerate(is_wrong, 1) if wrong]
    if len(numbers) == len(is_wrong):
        return "every slot"
    return f"slot {numbers[0]}" if len(numbers) == 1 else f"slots {listing(numbers).replace('`', '')}"


def _wrong_slots(cases: Cases) -> Counter[str]:
    flags = pd.DataFrame({name: are(cases.frame[name], False) for _, name in cases.layout.slots})
    counts = flags[cases.wrong].value_counts().reset_index().to_numpy().tolist()
    found = Counter[str]()
    for *own, count in counts:
        found[slots_text(own)] += count
    return found


def _confusions(cases: Cases) -> list[Count]:
    """Returns the short answers that were most often given in place of each other one."""
    layout = cases.layout
    if layout.units or layout.wanted is None or len(layout.given) != 1:
        return []
    pairs = cases.frame[[layout.given[0], layout.wanted]][cases.wrong].value_counts(dropna=False)
    counts = []
    for *cells, count in pairs.head(_MOST_CONFUSIONS).reset_index(name=" count").to_numpy().tolist():
        given, wanted = map(cell_text, cells)
        if " " in wanted or max(len(given), len(wanted)) > _MOST_CHARACTERS:
            return []
        if count > 1:
            counts.append(Count(f"{f'“{given}”' if given else NOTHING} for “{wanted}”", count))
    return counts


def _other_verdicts(cases: Cases) -> Iterator[Breakdown]:
    """Yields how often each further verdict disagrees with the one that counts."""
    counts = []
    for name in cases.layout.verdicts:
        if name != cases.verdict:
            cells = cases.frame[name]
            counts.append(Count(f"wrong, yet {name}", int((cases.wrong & are(cells, True)).sum())))
            counts.append(Count(f"right, yet not {name}", int((cases.right & are(cells, False)).sum())))
    if counts := [each for each in counts if each.number]:
        yield Breakdown("By other standards", counts)
