"""Reads a corpus from any of the files that users have."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from connlang.base import limits
from connlang.base.errors import Diagnostic, Mistake, Source, Span, counted
from connlang.base.files import File
from connlang.corpus.formats.chat import read_chat
from connlang.corpus.formats.decoding import filled_lines, is_workbook, read_each, text_of, unpacked
from connlang.corpus.formats.detect import FORMATS, ITEM_COLUMNS, format_of_text
from connlang.corpus.formats.foreign import refuse_foreign
from connlang.corpus.formats.lens.reading import read_lens
from connlang.corpus.formats.pairs import read_pairs
from connlang.corpus.formats.weakening import Weakening
from connlang.corpus.items import Cell, Corpus, Item
from connlang.corpus.notation import END_MARKS, format_cell, parse_sentence
from connlang.corpus.tables.table import Row, Table, check_distinct, read_table, table_in_text
from connlang.corpus.tables.to_items import corpus_of_table, with_sentences_in
from connlang.semantics.options import (
    SHARE,
    TEXT,
    Arguments,
    Options,
    from_arguments,
    keyword,
    list_of,
    option,
    whole_number,
)

UNKNOWN = "<unk>"


class ReadOptions(Options, name="read", doc="Reads items from a file."):
    """How a corpus file is read. A model's `read(...)` has these options among its own."""

    encoding: str | None = option(
        TEXT, default=None, doc='the encoding of a text file that is not UTF-8, such as "cp1252"'
    )
    case: str = option(
        keyword("lower", "keep"), default="lower", doc="whether words are folded to lower case"
    )
    format: str = option(
        keyword("auto", *FORMATS), default="auto", doc="the kind of file, if its name and content mislead"
    )
    sheet: str | None = option(
        TEXT, default=None, doc="the sheet of a workbook; by default the first that has the columns"
    )
    speakers: tuple[str, ...] | None = option(
        list_of(TEXT, 'a list of speakers, such as ["MOT", "FAT"]'),
        default=None,
        doc="whose utterances to take from a CHAT transcript; by default everyone's",
    )
    vocabulary: int | None = option(
        whole_number(1, limits.LAYER_UNITS - 1),
        default=None,
        doc="how many of the most frequent words to keep; the rest become the unknown word",
    )
    unknown: str | None = option(
        TEXT, default=None, doc=f'the word that stands for all others; with `vocabulary`, "{UNKNOWN}"'
    )
    sentence: str | None = option(
        TEXT, default=None, doc="the column of a table that holds the sentences, if it is not `sentence`"
    )
    weaken: float | None = option(
        SHARE,
        default=None,
        doc="what a `-1` in a Dual-path file multiplies later event features by; unset, 0.5 with a warning",
    )


READ_OPTIONS = ReadOptions.signature.options


def read_corpus(file: File, options: ReadOptions | Arguments, expected: Sequence[str] = ()) -> Corpus:
    """`expected` are the columns that must hold numbers."""
    if isinstance(options, Arguments):
        options = from_arguments(ReadOptions, options)
    file = unpacked(file)
    format_, keep_case = options.format, options.case == "keep"
    if options.sheet is not None and not is_workbook(file):
        raise Mistake(
            f"`sheet` is for xlsx workbooks, and `{file.name}` is not one", options.span_of("sheet")
        )
    if is_workbook(file):
        if format_ not in ("auto", "table"):
            raise Mistake(f"`{file.name}` is a workbook, so its format is `table`", options.span_of("format"))
        format_ = "table"
        table = read_table(file, expected=_headings(options, expected), sheet=options.sheet, repeats=True)
        corpus = _read_table(table, options, expected)
    else:
        source = text_of(file, options.encoding)
        if format_ == "auto":
            refuse_foreign(source)
            format_ = format_of_text(source, _headings(options, expected))
        corpus = _read_text(source, format_, keep_case, options, expected)
    if options.sentence is not None and format_ != "table":
        message = f"`{file.name}` is not a table with a column `{options.sentence}`"
        raise Mistake(message, options.span_of("sentence"))
    if options.weaken is not None and format_ not in ("lens", "pairs"):
        message = f"`weaken` is for LENS and Bilingual Dual-path files, and `{file.name}` is neither"
        raise Mistake(message, options.span_of("weaken"))
    if options.speakers is not None and format_ != "chat":
        message = f"`speakers` is for CHAT transcripts, and `{file.name}` is not one"
        raise Mistake(message, options.span_of("speakers"))
    if not corpus.items:
        raise Mistake(
            f"`{file.name}` holds no items", hint="; ".join(each.message for each in corpus.warnings) or None
        )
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


def _headings(options: ReadOptions, expected: Sequence[str]) -> list[str]:
    """The names of the columns that the model reads."""
    return [*ITEM_COLUMNS, *expected, *filter(None, [options.sentence])]


def _read_table(table: Table, options: ReadOptions, expected: Sequence[str]) -> Corpus:
    if options.sentence is not None:
        table = with_sentences_in(table, options.sentence, options.span_of("sentence"))
    return corpus_of_table(table, options.case == "keep", expected)


def _read_text(
    source: Source, format_: str, keep_case: bool, options: ReadOptions, expected: Sequence[str]
) -> Corpus:
    if format_ in ("table", "text", "pairs") and sum(map(bool, source.lines)) > limits.CORPUS_ITEMS + 1:
        raise Mistake(f"`{source.name}` has more items than the limit of {limits.CORPUS_ITEMS:,}")
    if format_ == "table":
        return _read_table(
            table_in_text(source, _headings(options, expected), repeats=True), options, expected
        )
    if format_ == "lens":
        return read_lens(source, keep_case, expected, Weakening(options.weaken))
    if format_ == "pairs":
        return read_pairs(source, keep_case, Weakening(options.weaken))
    if format_ == "chat":
        return read_chat(source, keep_case, options.speakers, options.span_of("speakers"))
    corpus = _read_sentences(source, keep_case)
    is_tabbed = bool(corpus.items) and all("\t" in line.strip() for line, _ in filled_lines(source))
    if is_tabbed and options.format != "text":
        message = "every line has a tab, but no column is called `sentence`, so each line is one sentence"
        hint = "if this is a table, head the sentences' column `sentence`; if not, add format=text"
        return replace(corpus, warnings=(Diagnostic(message, corpus.items[0].span, hint, "warning"),))
    return corpus


def _read_sentences(source: Source, keep_case: bool) -> Corpus:
    def read(line: tuple[str, Span]) -> Item:
        words, critical = parse_sentence(*line, keep_case)
        return Item(words, critical=critical, span=line[1])

    return Corpus(tuple(read_each(filled_lines(source), read)))


def _limited(corpus: Corpus, options: ReadOptions, keep_case: bool) -> Corpus:
    """Keeps the end marks and the most frequent words; among equals, the first in alphabetical order."""
    size, unknown = options.vocabulary, options.unknown
    if size is None and unknown is None:
        return corpus
    if unknown is None:
        unknown = UNKNOWN
    elif not keep_case:
        unknown = unknown.lower()
    if unknown.split() != [unknown] or "[" in unknown:
        message = "`unknown` must be one word, without square brackets"
        raise Mistake(message, options.span_of("unknown"), f'write unknown="{UNKNOWN}"')
    counts = Counter(word for item in corpus.items for word in item.words if word != unknown)
    ranked = sorted(counts, key=lambda word: (word not in END_MARKS, -counts[word], word))
    rare = set(ranked[size:]).difference(END_MARKS) if size is not None else set()

    def limited(item: Item) -> Item:
        words = tuple(unknown if word in rare else word for word in item.words)
        return replace(item, words=words, before_unknown=item.words)

    items = tuple(item if rare.isdisjoint(item.words) else limited(item) for item in corpus.items)
    return replace(corpus, items=items, unknown=unknown)
