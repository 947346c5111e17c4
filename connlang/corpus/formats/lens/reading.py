"""An example file as sentences or as numeric patterns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from connlang.base.errors import Diagnostic, Source
from connlang.corpus.formats.decoding import read_each
from connlang.corpus.formats.lens.examples import Example, ExampleFile
from connlang.corpus.formats.lens.patterns import pattern_table
from connlang.corpus.formats.lens.sentences import Labels, empty_endings, sentence_items
from connlang.corpus.formats.tick_rows import sequences
from connlang.corpus.formats.weakening import Weakening
from connlang.corpus.items import Corpus, Item
from connlang.corpus.notation import format_cell
from connlang.corpus.tables.to_items import corpus_of_table
from connlang.corpus.tokenising import Tokeniser


def read_lens(source: Source, tokeniser: Tokeniser, expected: Sequence[str], weakening: Weakening) -> Corpus:
    examples = read_each(ExampleFile(source), lambda example: example)
    labels = Labels.of(source)
    if not examples:
        return Corpus(())
    has_words = "lexicon" in labels.named or any(each.procedures for each in examples)
    if expected and not has_words and any(len(each.events) > 1 for each in examples):
        ticks = [replace(each, events=[event]) for each in examples for event in each.events]
        stops = list(accumulate((len(each.events) for each in examples), initial=0))
        table = pattern_table(ticks, expected)
        corpus = replace(sequences(table, list(map(slice, stops, stops[1:])), expected), region_columns=())
    elif has_words or any(len(each.events) > 1 for each in examples):
        items = sentence_items(examples, labels, tokeniser, weakening)
        corpus = Corpus(tuple(items), warnings=empty_endings(examples) + weakening.warnings())
    else:
        corpus = corpus_of_table(pattern_table(examples, expected), tokeniser, expected)
    return _labelled(corpus, examples)


def _labelled(corpus: Corpus, examples: Sequence[Example]) -> Corpus:
    """Adds the columns `name` and `freq`, where they say something."""
    pairs = list(zip(corpus.items, examples, strict=True))
    is_named = any(each.name and each.name.lower() != " ".join(item.words).lower() for item, each in pairs)
    weighted = next((each for each in examples if each.frequency != 1), None)
    added: tuple[str, ...] = ("name",) if is_named else ()
    if weighted:
        added += ("freq",)
    if not added:
        return corpus

    def label(item: Item, example: Example) -> Item:
        cells = {"name": example.name or None, "freq": format_cell(example.frequency) or None}
        return replace(item, columns={**item.columns, **{name: cells[name] for name in added}})

    message = "`freq:` becomes a column, and does not by itself change how often an example is presented"
    warnings = (
        (Diagnostic(message, weighted.span, "for that, train with `chance=freq`", "warning"),)
        if weighted
        else ()
    )
    items = tuple(label(*pair) for pair in pairs)
    return replace(corpus, items=items, columns=corpus.columns + added, warnings=corpus.warnings + warnings)
