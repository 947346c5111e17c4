"""The table `coefficients.csv`, which has every term of every fit of a run."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from connlang.claims.fit_records import FitRecord
from connlang.claims.tally import Tallied
from connlang.corpus.items import Cell
from connlang.corpus.notation import format_cell
from connlang.runs.store.manifest import CellKind
from connlang.study.check import Study

KINDS_OF_COEFFICIENTS: dict[str, CellKind] = {
    **dict.fromkeys(("result", "cell", "fit", "effect", "grouping", "term"), "text"),
    **dict.fromkeys(("estimate", "error", "t", "low", "high", "loglik", "held_out_loglik"), "number"),
    **dict.fromkeys(("rows", "sentences"), "integer"),
    **dict.fromkeys(("singular", "converged"), "boolean"),
    "formula": "text",
}

Owners = dict[str, tuple[str, str, tuple[str, ...]]]


def owners_of_fits(study: Study, variant: str) -> Owners:
    """Returns for the key of each tally that fits a regression the first result or claim that reads it.

    That comes with the cell that it fixes and the tally's own factors.
    """
    found: Owners = {}
    for claim in sorted(study.claims, key=lambda each: not each.is_result):
        cell = ", ".join(f"{name}={level}" for name, level in claim.cell.items() if name != "variant")
        for query in claim.all_queries:
            if query.tally.regression and query.variant == variant:
                found.setdefault(query.tally.key, (claim.text, cell, query.by))
    return found


def coefficient_rows(tallies: Mapping[str, Tallied], owners: Owners) -> Iterator[list[Cell]]:
    """Yields the rows of one test at one checkpoint."""
    for key in filter(owners.__contains__, tallies):
        name, fixed, factors = owners[key]
        for cell in tallies[key].cells.values():
            levels = (
                f"{factor}={format_cell(level)}" for factor, level in zip(factors, cell.levels, strict=True)
            )
            place = ", ".join(filter(None, [fixed, *levels]))
            yield from ([name, place, *row] for each in cell.fits for row in _rows(each))


def _rows(fit: FitRecord) -> Iterator[list[Cell]]:
    whole = (
        fit.loglik,
        fit.held_out_loglik,
        fit.rows,
        fit.sentences,
        fit.is_singular,
        fit.has_converged,
        fit.formula,
    )
    for each in fit.coefficients:
        numbers = each.estimate, each.error, each.estimate / each.error, each.low, each.high
        yield [fit.role, "fixed", None, each.term, *numbers, *whole]
    for spread in fit.spreads:
        yield [fit.role, spread.kind, spread.grouping, spread.term, spread.estimate, *[None] * 4, *whole]
