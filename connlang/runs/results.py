"""A run's results and verdicts, and the table `results.csv`."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from connlang.base.errors import listing
from connlang.claims.claim import Claim
from connlang.claims.networks import History, Networks
from connlang.claims.published import named_in
from connlang.claims.verdicts import absent_group, judge, measure
from connlang.corpus.items import Cell
from connlang.runs.claims import placed_claims
from connlang.runs.spec import RunSpec
from connlang.runs.store.manifest import CellKind, Judgement, Result
from connlang.tables.naming import parameter_column, prefixed

Histories = Mapping[str, Mapping[int, History]]  # by a group's folder, and by subject

KINDS_OF_RESULTS: dict[str, CellKind] = {
    "variant": "text",
    "result": "text",
    **dict.fromkeys(("value", "low", "high"), "number"),
    "subjects": "integer",
    "notes": "text",
    "label": "text",
    "published": "number",
    "published_as": "text",
    "over": "text",
    "rows_left_out": "integer",
    "subjects_left_out": "integer",
}


def _placed(
    spec: RunSpec, histories: Histories, results: bool
) -> Iterator[tuple[dict[str, str], Claim, Networks]]:
    return placed_claims(
        spec.manifest.groups,
        lambda group: (each for each in spec.study(group).claims if each.is_result == results),
        lambda group: histories[group.folder],
    )


def _whole_cell(claim: Claim, swept: Mapping[str, str], cell: Mapping[str, Cell]) -> dict[str, Cell]:
    """Returns the level of each of the claim's factors in their order. A sweep keeps its own spelling."""
    return {
        name: swept[name].strip('"') if name in claim.cell and name in swept else cell.get(name)
        for name in claim.by
    }


def results_of(spec: RunSpec, histories: Histories) -> tuple[tuple[Result, ...], list[str]]:
    """Returns the value of each `result` in each cell, and notes of what the run has no value for."""
    results, notes, unshown = [], dict[str, None](), dict[tuple[str, tuple[str, ...]], bool]()
    for swept, claim, networks in _placed(spec, histories, results=True):
        absent = absent_group(claim, networks)
        if absent and all(query.variant in networks for query in claim.queries.values()):
            setting = absent.partition(", ")[2]
            notes[f"note: there is no result `{claim.text}`, since {setting} was not run"] = None
        for found in measure(claim, networks):
            cell = _whole_cell(claim, swept, found.cell)
            key = named_in(claim.published, list(cell.values()))
            value, text = claim.published[key] if claim.published and key is not None else (None, None)
            for each in claim.published or ():
                unshown[claim.text, each] = unshown.get((claim.text, each), True) and each != key
            result = Result(
                swept, claim.shown_under, claim.text, found.estimate, found.notes, claim.label, text, value
            )
            results.append(
                replace(
                    result,
                    best=claim.best,
                    cell=cell,
                    over=found.over,
                    left_out=found.left_out,
                    fits=found.fits,
                )
            )
    if not (spec.manifest.variants or spec.manifest.parameters):  # else only a part of a table may be meant
        for name, levels in filter(unshown.get, unshown):
            notes[f"warning: `{name}` has no cell for the value that is published for {listing(levels)}"] = (
                None
            )
    return tuple(results), list(notes)


def judgements_of(spec: RunSpec, histories: Histories) -> tuple[Judgement, ...]:
    """Returns the verdict on each `expect` in each cell."""
    return tuple(
        Judgement(swept, replace(verdict, cell=_whole_cell(claim, swept, verdict.cell)))
        for swept, claim, networks in _placed(spec, histories, results=False)
        for verdict in judge(claim, networks)
    )


def factor_columns(
    cells: Sequence[Mapping[str, Cell]], swept: Collection[str], taken: Collection[str]
) -> dict[str, str]:
    """Returns the heading of each factor that has no column yet. One whose name is `taken` is `by.NAME`."""
    names = dict.fromkeys(name for cell in cells for name in cell if name != "variant" and name not in swept)
    return {name: f"by.{name}" if name in taken else name for name in names}


def results_table(swept: Collection[str], results: Sequence[Result]) -> tuple[list[str], list[list[Cell]]]:
    """Returns the header and the rows of `results.csv`."""
    factors = factor_columns([each.cell for each in results], swept, KINDS_OF_RESULTS)
    variant, name, *rest = KINDS_OF_RESULTS
    return [variant, *(prefixed(parameter_column(each)) for each in swept), name, *factors.values(), *rest], [
        [
            each.variant,
            *each.swept.values(),
            each.name,
            *map(each.cell.get, factors),
            *each.estimate,
            "; ".join(each.notes),
            each.label,
            each.published_value,
            each.published,
            None if each.estimate.low is None else " and ".join(each.over),
            *(each.left_out or (None, None))[:2],
        ]
        for each in results
    ]
