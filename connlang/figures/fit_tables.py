"""A run's fits laid out as tables of coefficients, for the terminal and the report."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from connlang.base.errors import counted
from connlang.claims.factors import TIMES
from connlang.claims.fit_records import Coefficient, FitRecord
from connlang.claims.number_text import digits_text
from connlang.figures.result_tables import place_in_table
from connlang.runs.store.manifest import Result

HEADER = ("term", "estimate", "error", "t", "95% interval")
_RECENT = 50


class FitTable(NamedTuple):
    """A result's `full` fit, and its `baseline` if it has one. `title` names the result and its cell."""

    title: str
    full: FitRecord
    baseline: FitRecord | None

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(map(_row, self.full.coefficients))

    @property
    def facts(self) -> list[str]:
        """What stands below the coefficients, line by line."""
        full, by_grouping = self.full, dict[str, list[str]]()
        for each in full.spreads:
            name = {"sd": f"SD of {each.term}" if each.term else "SD", "correlation": f"r of {each.term}"}[
                each.kind
            ]
            by_grouping.setdefault(each.grouping, []).append(f"{name} {digits_text(each.estimate)}")
        lines = ["; ".join(f"{grouping}: {', '.join(own)}" for grouping, own in by_grouping.items())]
        size = f"{counted(full.rows, 'row')} of {counted(full.sentences, 'sentence')}"
        lines.append(f"{size}; log-likelihood {self._likelihoods(held_out=False)}")
        if full.held_out_loglik is not None:
            lines.append(f"held-out log-likelihood {self._likelihoods(held_out=True)}")
        if full.networks > 1:
            lines.append(
                f"each number is the mean of {full.networks:,} fits, and so is each end of an interval"
            )
        return lines

    def _likelihoods(self, held_out: bool) -> str:
        own = (
            each.held_out_loglik if held_out else each.loglik for each in (self.full, self.baseline) if each
        )
        return ", and of the baseline ".join(f"{each:,.2f}" for each in own)


def _row(each: Coefficient) -> tuple[str, ...]:
    interval = "" if each.low is None else f"[{digits_text(each.low)}, {digits_text(each.high)}]"
    return (
        each.term,
        digits_text(each.estimate),
        digits_text(each.error),
        f"{each.estimate / each.error:z.2f}",
        interval,
    )


def fit_tables(results: Sequence[Result], has_variants: bool) -> list[FitTable]:
    """Returns a table for each different fit. Of a result by checkpoint, only the last has one."""
    latest: dict[tuple[str, str], Result] = {}
    for result in filter(lambda each: each.fits, results):
        cell = {name: level for name, level in result.cell.items() if name not in TIMES}
        latest[result.name, place_in_table(result.variant, result.swept, cell, has_variants)] = result
    tables: list[FitTable] = []
    for result in latest.values():
        place = place_in_table(result.variant, result.swept, result.cell, has_variants)
        for full, following in zip(result.fits, [*result.fits[1:], None], strict=True):
            if full.role == "full":
                baseline = following if following and following.role == "baseline" else None
                _add(tables, FitTable(result.name + (f" ({place})" if place else ""), full, baseline))
    return tables


def _add(tables: list[FitTable], new: FitTable) -> None:
    """Adds a table, or else its title to a recent one of the same fit, as a slope and a gain often have."""
    for number in range(max(0, len(tables) - _RECENT), len(tables)):
        old = tables[number]
        baselines = {_facts_of(each) for each in (old.baseline, new.baseline) if each}
        if _facts_of(old.full) == _facts_of(new.full) and len(baselines) < 2:
            titles = ", ".join(dict.fromkeys([old.title, new.title]))
            tables[number] = FitTable(titles, old.full, old.baseline or new.baseline)
            return
    tables.append(new)


def _facts_of(fit: FitRecord) -> tuple[object, ...]:
    terms = frozenset(each.term for each in fit.coefficients)
    return fit.outcome, terms, len(fit.spreads), fit.rows, round(fit.loglik, 3), fit.held_out_loglik
