"""Tests a saved run's networks again, or on the user's own items, for `Run.score` and `connlang test`."""

from __future__ import annotations

from collections.abc import Mapping

from connlang.api.reading import file_of, read_options
from connlang.base.errors import warn
from connlang.corpus.reading import read_corpus
from connlang.runs.retest import OwnItems, Retest, retest
from connlang.runs.store.reader import SavedRun


def own_items(
    saved: SavedRun,
    corpus: object,
    message: bool | None,
    record: str,
    per: str,
    reading: Mapping[str, object],
) -> OwnItems:
    """Reads the user's items as the run's own corpora were read."""
    simulation, options = saved.simulation(saved.group()), read_options(reading)
    columns, forms = simulation.vocabulary.columns, simulation.network.graph.needs.forms
    known = simulation.vocabulary.numbers["words"]
    items = read_corpus(
        file_of(corpus, "corpus", options), options, columns, simulation.tokeniser, forms, known
    )
    warn(items.warnings)
    return OwnItems(items, message, f"[{record}]", per)


def retest_variant(
    saved: SavedRun, items: OwnItems | None, subject: int | None, variant: str | None, update: int | None
) -> Retest:
    """Tests the networks of that variant, or else of all, and issues the warnings."""
    wanted = saved.group(variant).variant if variant else variant
    groups = [group for group in saved.manifest.groups if wanted in (None, group.variant)]
    found = retest(saved, groups, subject, update, items)
    warn(found.warnings)
    return found
