"""Gathers the vocabulary from the training corpora and from `units` statements."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from operator import or_

from connlang.base.errors import Mistake, suggest
from connlang.corpus.items import END_LABEL, Inventories
from connlang.corpus.notation import END_MARKS, fold_words
from connlang.model.data.code_options import CODES, CodeOptions, FromFile, Random
from connlang.model.data.coded_symbols import symbols_to_draw
from connlang.model.data.codes import Code, RandomCode, make_code
from connlang.model.data.codings import labels_of
from connlang.model.data.corpora import CorpusCache
from connlang.model.data.fields import Needs
from connlang.model.data.sources import CorpusSource
from connlang.model.data.vocabulary import INVENTORIES, Vocabulary
from connlang.model.scope import Scope
from connlang.syntax.conn import Definition
from connlang.syntax.value_nodes import List, Literal, SetName


def gather_vocabulary(
    scope: Scope,
    training: Sequence[CorpusSource],
    every: Collection[CorpusSource],
    needs: Needs,
    complete: bool,
    cache: CorpusCache,
) -> Vocabulary:
    gathered = reduce(or_, (source.inventories for source in training), Inventories())
    if needs.codes_all_words:
        gathered = reduce(or_, (Inventories(source.inventories.words) for source in every), gathered)
    sets: dict[str, tuple[str, ...]] = {}
    for each in dict.fromkeys(each for source in every for each in source.languages):
        for name, members in each.sets().items():
            sets[name] = tuple(dict.fromkeys(sets.get(name, ()) + members))
    sets = _words_by_language(training) | sets | vars(gathered)
    spelt = {word for source in every for word in source.inventories.words}
    written_in = next((source.tokeniser.written_in for source in training if source.tokeniser), "en")
    failures = scope.diagnostics.failures
    for definition in sorted(scope.statements.definitions["units"].values(), key=_is_set):
        with scope.diagnostics.gather():
            sets[definition.name] = _listed(scope, definition, sets, spelt, complete, written_in)
    units = Inventories(*(sets.pop(name) for name in INVENTORIES))
    markers = [word for source in training for each in source.languages for word in each.end]
    ends = tuple(word for word in dict.fromkeys(markers or END_MARKS) if word in units.words)
    unknown = next((source.unknown for source in training if source.unknown in units.words), None)
    complete &= scope.diagnostics.failures == failures
    labels = _labels(training, ends) if needs.labels else ()
    has_sequences = any(item.ticks for source in every for item in source.written[:1])
    vocabulary = Vocabulary(
        units,
        needs.columns,
        sets,
        ends,
        unknown,
        complete,
        labels,
        has_sequences,
        written_in=written_in,
        stimuli=needs.stimuli,
    )
    return _with_codes(scope, vocabulary, [*training, *every], needs, cache)


def _words_by_language(training: Sequence[CorpusSource]) -> dict[str, tuple[str, ...]]:
    """Returns the words of each language of training, if there are several."""
    found: dict[str, set[str]] = {}
    for each in (each for source in training for each in source.languages):
        found.setdefault(each.name, set()).update(each.spoken)
    return {name: tuple(sorted(words)) for name, words in found.items()} if len(found) > 1 else {}


def _labels(training: Sequence[CorpusSource], ends: Sequence[str]) -> tuple[str, ...]:
    """Returns the labels of words: a grammar's in its own order, and then a file's alphabetically."""
    found: list[str] = []
    for each in (each for source in training for each in source.languages if each.grammar.labels):
        found += [*each.grammar.labels, *([END_LABEL] if each.end else [])]
    written = (labels_of(item, ends, source.span) for source in training for item in source.written)
    return tuple(dict.fromkeys(found + sorted({label for labels in written for label in labels or ()})))


def _with_codes(
    scope: Scope, vocabulary: Vocabulary, sources: Sequence[CorpusSource], needs: Needs, cache: CorpusCache
) -> Vocabulary:
    """Returns the vocabulary with the model's codes. The `sources` of training come first."""

    def make(name: str, options: CodeOptions) -> Code:
        apart: tuple[str, ...] = ()
        if isinstance(options, Random):
            with suppress(Mistake):  # it is reported when the corpus is checked
                apart = symbols_to_draw(
                    RandomCode(name, options, ()), sources, vocabulary.units, needs.code_uses
                )
        return make_code(name, options, vocabulary.members, lambda each: scope.open(each.file), apart)

    codes, failures = {}, scope.diagnostics.failures
    for name, definition in scope.statements.definitions["code"].items():
        with scope.diagnostics.gather():
            if isinstance(options := scope.call(definition, CODES), FromFile):  # its file is slow to read
                key = name, options, scope.open(options.file).key
                codes[name] = cache.get(key, partial(make, name, options))
            else:
                codes[name] = make(name, options)
    return replace(
        vocabulary, codes=codes, complete=vocabulary.complete and scope.diagnostics.failures == failures
    )


def _is_set(definition: Definition) -> bool:
    return definition.name not in INVENTORIES


def _listed(
    scope: Scope,
    definition: Definition,
    sets: dict[str, tuple[str, ...]],
    spelt: set[str],
    complete: bool,
    written_in: str,
) -> tuple[str, ...]:
    """Returns the labels that a `units` statement lists.

    A set in the list stands for its members, so `["null", @words]` adds a unit to the gathered ones.
    `spelt` are the words of all the corpora, whether or not they are trained on.
    """
    listed = scope.parameters.resolve(definition.value)
    if not isinstance(listed, List) or not listed.items:
        raise Mistake('units are a list of labels, such as `["a", "b"]`', definition.value.span)
    known = {label for name in INVENTORIES for label in sets[name]}
    labels: dict[str, None] = {}
    written: set[str] = set()
    for entry in map(scope.parameters.resolve, listed.items):
        if isinstance(entry, SetName):
            if entry.name not in sets and complete:
                hint = suggest(str(entry), [f"@{name}" for name in sets])
                raise Mistake(f"there is no set `{entry}`", entry.span, hint)
            labels |= dict.fromkeys(sets.get(entry.name, ()))
            continue
        if not (
            isinstance(entry, Literal) and isinstance(entry.value, str) and len(entry.value.split()) == 1
        ):
            raise Mistake(f"a unit's label is one word in quotes, not `{entry}`", entry.span)
        label = _folded(definition.name, entry.value.strip(), known, spelt, written_in)
        if label in written:
            raise Mistake(f"`{label}` is listed twice", entry.span)
        if _is_set(definition) and complete and label not in known and label.upper() not in known:
            raise Mistake(f"`{label}` has no unit in this network", entry.span, suggest(label, sorted(known)))
        written.add(label)
        labels[label] = None
    return tuple(labels)


def _folded(inventory: str, label: str, known: set[str], spelt: set[str], written_in: str) -> str:
    """Returns a label in the letter case that the corpora give it."""
    if inventory in INVENTORIES[1:]:
        return label.upper()
    folded = fold_words(label, written_in=written_in)
    is_spare_as_written = inventory == "words" and label in spelt and (folded in known or folded not in spelt)
    return label if label in known or is_spare_as_written else folded
