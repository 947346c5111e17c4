"""Checks a file's `result` and `expect` lines against its variants."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from connlang.base.errors import Diagnostics, Mistake
from connlang.base.files import File, Files
from connlang.claims.check import check_claim
from connlang.claims.claim import Claim
from connlang.claims.tally import Tally
from connlang.claims.tested import Tested
from connlang.model.includes import IncludeResolver, Statements
from connlang.model.scope import Scope
from connlang.study.checkpoints import warn_of_missed_updates
from connlang.study.simulation import Simulation


def check_claims(file: File, files: Files, simulations: Mapping[str, Simulation]) -> list[Claim]:
    """Returns a file's claims about `simulations` that are checked already, such as those of a saved run.

    No corpus is read, so a later release's stricter checks of one cannot refuse the claims. A variant that is
    not among the simulations has no results, and any other stands in for it.
    """
    resolver, written = IncludeResolver(files, Diagnostics()), list[Claim]()
    by_variant, tested = resolver.by_variant(file), dict[str, Tested | None]()
    for name, statements in by_variant.items():
        own = simulations.get(name) or next(iter(simulations.values()))
        scope = Scope(statements, resolver, own.parameter_values, Diagnostics(), own.drawn)
        counts_epochs = any(each.counts_epochs for each in own.stages)
        tested[name] = Tested(
            scope, own.vocabulary, own.tests, counts_epochs, any(s.stop for s in own.stages)
        )
    for name, statements in by_variant.items():
        for expect in statements.expects:
            with suppress(Mistake):  # it is about a variant that was not run
                written += check_claim(expect, name, tested)
    return written + results_of_variants(by_variant, written, tested)


def results_of_variants(
    by_variant: Mapping[str, Statements], written: Sequence[Claim], tested: Mapping[str, Tested | None]
) -> list[Claim]:
    """Returns each `result` of the plain model that names no variant, for each variant that has its tests.

    A variant that has it under another name, as with `result own = plain`, does not get it again.
    """
    own = {(each.variant, each.text): each for each in written if each.is_result}
    found, plain_model = list[Claim](), next(iter(by_variant))
    for variant, statements in by_variant.items():
        reported = [name for of, name in own if of == variant]
        # A table with a cell for each variant is reported under variants that do not define it.
        defined = statements.definitions["param"]
        renamed = [str(defined[name].value) for name in reported if name in defined]
        for expect in by_variant[plain_model].expects:
            plain = own.get((plain_model, str(expect.claim)))
            if (
                plain
                and expect.is_result
                and not plain.names_variant
                and plain.text not in reported + renamed
            ):
                with suppress(Mistake):
                    found += [replace(each, published=None) for each in check_claim(expect, variant, tested)]
    return found


def tallies_of(claims: Iterable[Claim], variant: str) -> tuple[Tally, ...]:
    """Returns what the claims need to know of each of a variant's tables."""
    queries = [query for claim in claims for query in claim.all_queries]
    return tuple(dict.fromkeys(query.tally for query in queries if query.variant == variant))


def warn_of_missed_checkpoints(
    written: Iterable[Claim], simulations: Mapping[str, Simulation], found: Diagnostics
) -> None:
    """Warns of each update that a claim reads, and at which its test does not run."""
    for query in (query for claim in written for query in claim.all_queries):
        if query.update is not None and query.variant in simulations:
            warn_of_missed_updates(query.update, query.tally.test, simulations[query.variant], found)
