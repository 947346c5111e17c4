"""A run's fits laid out as tables of coefficients, for the terminal and the report."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count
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
    """A result's `full` fit, and its `baseline` if it has one. `title` names the result and its cell.

    `labels` are those that the file gives the results.
    """

    title: str
    full: FitRecord
    baseline: FitRecord | None
    labels: tuple[str, ...] = ()

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(map(_row, self.full.coefficients))

    @property
    def facts(self) -> list[str]:
        """What stands below the coefficients, line by line."""
        full, by_grouping = self.full, dict[str, list[str]]()
        for each in full.spreads:
            name = ("SD" if each.kind == "sd" else "r") + (f" of {each.term}" if each.term else "")
            by_grouping.setdefault(each.grouping, []).append(f"{name} {digits_text(each.estimate)}")
        lines = ["; ".join(f"{grouping}: {', '.join(own)}" for grouping, own in by_grouping.items())]
        lines.append(f"{self.size}; log-likelihood {self._likelihoods(held_out=False)}")
        if full.held_out_loglik is not None:
            lines.append(f"held-out log-likelihood {self._likelihoods(held_out=True)}")
        if full.networks > 1:
            lines.append(self.averaging)
        return lines

    @property
    def size(self) -> str:
        return f"{counted(self.full.rows, 'row')} of {counted(self.full.sentences, 'sentence')}"

    @property
    def averaging(self) -> str:
        """What the numbers are, if several networks were fitted."""
        return (
            f"each number is the mean of {self.full.networks:,} fits, one for each network, but t is the "
            "ratio of two means; only a result's own interval also runs over the networks"
        )

    @property
    def spreads(self) -> list[tuple[str, str, str]]:
        """Each random effect's grouping, what is estimated of it, and the estimate. The residual is last."""
        order = list(dict.fromkeys(each.grouping for each in self.full.spreads))
        return [
            (
                each.grouping,
                ("SD" if each.kind == "sd" else "correlation") + (f" of {each.term}" if each.term else ""),
                digits_text(each.estimate),
            )
            for each in sorted(self.full.spreads, key=lambda each: order.index(each.grouping))
        ]

    @property
    def troubles(self) -> list[str]:
        """What a reader must know before trusting the numbers."""
        fits = [each for each in (self.full, self.baseline) if each]
        whose = "A fit" if len(fits) > 1 or self.full.networks > 1 or fits[0].held_out_loglik else "The fit"
        found = []
        if not all(each.has_converged for each in fits):
            found.append(f"{whose} has not converged, so the numbers may be off. Try fewer random slopes.")
        if any(each.is_singular for each in fits):
            found.append(
                f"{whose} is singular: a random effect has no variance, or two are perfectly correlated."
            )
        return found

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
        f"{each.estimate / each.error:z.2f}" if each.error else "-",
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
        formulas = [each.formula for each in result.fits if each.role == "full"]
        numbers = count(1)
        for full, following in zip(result.fits, [*result.fits[1:], None], strict=True):
            if full.role == "full":
                baseline = following if following and following.role == "baseline" else None
                title, labels = result.name + (f" ({place})" if place else ""), filter(None, [result.label])
                number = next(numbers)
                if formulas.count(full.formula) > 1:  # the same regression, on other rows
                    title += f", fit {number} in its formula"
                _add(tables, FitTable(title, full, baseline, tuple(labels)))
    return tables


def _add(tables: list[FitTable], new: FitTable) -> None:
    """Adds a table, or else its title to a recent one of the same fit, as a slope and a gain often have."""
    for number in range(max(0, len(tables) - _RECENT), len(tables)):
        old = tables[number]
        baselines = {_facts_of(each) for each in (old.baseline, new.baseline) if each}
        if _facts_of(old.full) == _facts_of(new.full) and len(baselines) < 2:
            titles = ", ".join(dict.fromkeys([old.title, new.title]))
            labels = tuple(dict.fromkeys(old.labels + new.labels))
            tables[number] = FitTable(titles, old.full, old.baseline or new.baseline, labels)
            return
    tables.append(new)


def _facts_of(fit: FitRecord) -> tuple[object, ...]:
    terms = frozenset(each.term for each in fit.coefficients)
    return fit.outcome, terms, len(fit.spreads), fit.rows, round(fit.loglik, 3), fit.held_out_loglik
