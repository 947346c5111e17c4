"""Saves what a subject will be shown, before it trains."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial

from connlang.base.errors import Diagnostic
from connlang.corpus.items import Cell, column_key
from connlang.model.data.codings import FormCoding
from connlang.model.data.sources import CorpusSource
from connlang.model.network.target_range import check_target_ranges
from connlang.procedures.runner import TestRunner
from connlang.runs.store import items_file
from connlang.runs.store.check_file import items_to_check
from connlang.runs.store.manifest import Group
from connlang.runs.store.records import ItemsRecord, TrainingCorpus
from connlang.runs.store.storage import Store
from connlang.training.exposure import unknown_words_by_stage
from connlang.training.subject import Subject


def save_items(group: Group, runner: TestRunner, subject: Subject, store: Store) -> ItemsRecord:
    """Writes the subject's files in `items/`, and returns what its first record says of them."""
    simulation, tests = subject.simulation, runner.prepared_tests
    corpora, trained = simulation.corpora, [corpus.name for corpus in simulation.training_corpora]
    samples = {name: subject.sample(corpora[name]) for name in (*trained, *group.items)}
    for name in samples:  # the checker has seen one draw of the items, and each subject may have others
        encoded = partial(subject.dataset, corpora[name])
        check_target_ranges(simulation.network, name, encoded, name in trained)
    for name in group.items:
        if not store.has(path := items_file.items_path(group, corpora[name], subject.number)):
            store.write(path, items_file.packed_items(corpora[name], samples[name]))
    presentations = {name: test.presentation() for name, test in tests.items()}
    if any(each.seen or each.pairs for each in presentations.values()):
        path = items_file.presentations_path(group.folder, subject.number)
        store.write(path, items_file.packed_presentations(presentations))
    found = [warning for name in trained for warning in samples[name].warnings]
    found += [warning for test in tests.values() for warning in test.warnings()]
    found += _overlaps_of_forms(subject, [test.test.corpus for test in tests.values()])
    warnings: dict[str, list[str]] = {}
    for text, warning in {str(warning): warning for warning in found}.items():
        warnings.setdefault(f"{warning.span} {warning.hint}", []).append(text)
    return ItemsRecord(
        {
            name: items_file.training_digest(each.items, simulation.learned_columns)
            for name, each in samples.items()
        },
        {
            name: TrainingCorpus(items_file.write_summary(store, subject.summary(corpora[name])))
            for name in trained
        },
        items_to_check(
            next(iter(samples.values())).items if samples and not simulation.network.is_absent else ()
        ),
        warnings,
        unknown_words_by_stage(subject) if simulation.vocabulary.unknown else None,
    )


def _overlaps_of_forms(subject: Subject, tested: Iterable[CorpusSource]) -> Iterator[Diagnostic]:
    """Yields a warning for each corpus that is meant to be new, but has input forms that training has too.

    Different messages may have one form. A network that hears words is warned by its test, of sentences.
    """
    network = subject.simulation.network
    inputs = [
        column_key(each.column) for each in network.codings if isinstance(each, FormCoding) and each.is_input
    ]
    new = [corpus for corpus in tested if corpus.meant_to_be_new]
    if not (inputs and new) or network.hears_words:
        return

    def forms(corpus: CorpusSource) -> list[tuple[Cell, ...]]:
        return [tuple(map(item.columns.get, inputs)) for item in subject.sample(corpus).items]

    trained = {form for corpus in subject.simulation.training_corpora for form in forms(corpus)}
    for corpus in new:
        own = forms(corpus)
        if seen := sum(form in trained for form in own):
            share = f"of its {len(own):,} items, a subject trains on {seen:,} of the forms"
            hint = "`disjoint_from` keeps out messages, and two messages may have one form"
            yield Diagnostic(f"`{corpus.name}` overlaps training: {share}", corpus.span, hint, "warning")
