"""Reads a corpus from any of the files that users have."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from connlang.base import limits
from connlang.base.errors import Diagnostic, Mistake, Source, Span, counted
from connlang.base.files import File
from connlang.corpus.formats.chat import read_chat
from connlang.corpus.formats.decoding import filled_lines, is_workbook, read_each, text_of, unpacked
from connlang.corpus.formats.detect import FORMATS, ITEM_COLUMNS, format_of_text
from connlang.corpus.formats.lens.reading import read_lens
from connlang.corpus.formats.pairs import read_pairs
from connlang.corpus.items import Cell, Corpus, Item
from connlang.corpus.notation import END_MARKS, format_cell, parse_sentence
from connlang.corpus.tables.table import Row, Table, check_distinct, read_table, table_in_text
from connlang.corpus.tables.to_items import corpus_of_table
from connlang.semantics.options import TEXT, Arguments, Option, keyword, list_of, whole_number

UNKNOWN = "<unk>"

READ_OPTIONS: tuple[Option, ...] = (
    Option("encoding", TEXT, None, 'the encoding of a text file that is not UTF-8, such as "cp1252"'),
    Option("case", keyword("lower", "keep"), "lower", "whether words are folded to lower case"),
    Option("format", keyword("auto", *FORMATS), "auto", "the kind of file, if its name and content mislead"),
    Option("sheet", TEXT, None, "the sheet of a workbook; by default the first that has the columns"),
    Option(
        "speakers",
        list_of(TEXT, 'a list of speakers, such as ["MOT", "FAT"]'),
        None,
        "whose utterances to take from a CHAT transcript; by default everyone's",
    ),
    Option(
        "vocabulary",
        whole_number(1, limits.LAYER_UNITS - 1),
        None,
        "how many of the most frequent words to keep; the rest become the unknown word",
    ),
    Option("unknown", TEXT, None, f'the word that stands for all others; with `vocabulary`, "{UNKNOWN}"'),
)


def read_corpus(file: File, options: Mapping[str, Any], expected: Sequence[str] = ()) -> Corpus:
    """`options` holds any of `READ_OPTIONS`. `expected` are the columns that must hold numbers."""
    file = unpacked(file)
    format_, keep_case = options.get("format") or "auto", options.get("case") == "keep"
    if options.get("sheet") is not None and not is_workbook(file):
        raise Mistake(f"`sheet` is for xlsx workbooks, and `{file.name}` is not one", _at(options, "sheet"))
    if is_workbook(file):
        if format_ not in ("auto", "table"):
            raise Mistake(f"`{file.name}` is a workbook, so its format is `table`", _at(options, "format"))
        table = read_table(file, expected=[*ITEM_COLUMNS, *expected], sheet=options.get("sheet"))
        corpus = corpus_of_table(table, keep_case, expected)
    else:
        source = text_of(file, options.get("encoding"))
        format_ = format_of_text(source, expected) if format_ == "auto" else format_
        corpus = _read_text(source, format_, keep_case, options, expected)
    if options.get("speakers") is not None and format_ != "chat":
        message = f"`speakers` is for CHAT transcripts, and `{file.name}` is not one"
        raise Mistake(message, _at(options, "speakers"))
    if not corpus.items:
        raise Mistake(f"`{file.name}` holds no items")
    return _limited(corpus, options, keep_case)


def corpus_from_rows(
    columns: Sequence[str],
    rows: Sequence[tuple[Sequence[Cell], Span]],
    keep_case: bool = False,
    expected: Sequence[str] = (),
) -> Corpus:
    """A table typed in a model file. Its cells are read as those of a file are."""
    if not rows:
        raise Mistake("this table has no rows")
    check_distinct(columns, rows[0][1])

    def as_text(row: tuple[Sequence[Cell], Span]) -> Row:
        cells, span = row
        if len(cells) != len(columns):
            message = f"this row has {counted(len(cells), 'value')} for {counted(len(columns), 'column')}"
            hint = "a number has a decimal point: 0.5" if len(cells) > len(columns) else None
            raise Mistake(message, span, hint)
        return Row(tuple(format_cell(cell).strip() for cell in cells), span)

    table = Table(tuple(name.strip() for name in columns), tuple(read_each(rows, as_text)), rows[0][1])
    return corpus_of_table(table, keep_case, expected)


def _at(options: Mapping[str, Any], name: str) -> Span | None:
    return options.at(name) if isinstance(options, Arguments) else None


def _read_text(
    source: Source, format_: str, keep_case: bool, options: Mapping[str, Any], expected: Sequence[str]
) -> Corpus:
    if format_ in ("table", "text", "pairs") and sum(map(bool, source.lines)) > limits.CORPUS_ITEMS + 1:
        raise Mistake(f"`{source.name}` has more items than the limit of {limits.CORPUS_ITEMS:,}")
    if format_ == "table":
        return corpus_of_table(table_in_text(source, [*ITEM_COLUMNS, *expected]), keep_case, expected)
    if format_ == "lens":
        return read_lens(source, keep_case, expected)
    if format_ == "pairs":
        return read_pairs(source, keep_case)
    if format_ == "chat":
        return read_chat(source, keep_case, options.get("speakers"), _at(options, "speakers"))
    corpus = _read_sentences(source, keep_case)
    is_tabbed = corpus.items and all("\t" in line.strip() for line, _ in filled_lines(source))
    if is_tabbed and options.get("format") != "text":
        message = "every line has a tab, but no column is called `sentence`, so each line is one sentence"
        hint = "if this is a table, head the sentences' column `sentence`; if not, add format=text"
        return replace(corpus, warnings=(Diagnostic(message, corpus.items[0].span, hint, "warning"),))
    return corpus


def _read_sentences(source: Source, keep_case: bool) -> Corpus:
    def read(line: tuple[str, Span]) -> Item:
        words, critical = parse_sentence(*line, keep_case)
        return Item(words, critical=critical, span=line[1])

    return Corpus(tuple(read_each(filled_lines(source), read)))


def _limited(corpus: Corpus, options: Mapping[str, Any], keep_case: bool) -> Corpus:
    """Keeps the end marks and the most frequent words; among equals, the first in alphabetical order."""
    size, unknown = options.get("vocabulary"), options.get("unknown")
    if size is None and unknown is None:
        return corpus
    unknown = UNKNOWN if unknown is None else unknown if keep_case else unknown.lower()
    if unknown.split() != [unknown] or "[" in unknown:
        message = "`unknown` must be one word, without square brackets"
        raise Mistake(message, _at(options, "unknown"), f'write unknown="{UNKNOWN}"')
    counts = Counter(word for item in corpus.items for word in item.words if word != unknown)
    ranked = sorted(counts, key=lambda word: (word not in END_MARKS, -counts[word], word))
    rare = set(ranked[size:]).difference(END_MARKS) if size is not None else set()

    def limited(item: Item) -> Item:
        words = tuple(unknown if word in rare else word for word in item.words)
        return replace(item, words=words, before_unknown=item.words)

    items = tuple(item if rare.isdisjoint(item.words) else limited(item) for item in corpus.items)
    return replace(corpus, items=items, unknown=unknown)
