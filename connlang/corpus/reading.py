"""Reads a corpus from any of the files that users have."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from connlang.base import limits
from connlang.base.errors import Mistake, Source, Span, counted, suggest
from connlang.base.files import File
from connlang.base.gc_tuning import collector_paused
from connlang.corpus.formats.chat import read_chat
from connlang.corpus.formats.decoding import (
    is_workbook,
    read_each,
    suffix_of,
    text_of,
    unpacked,
)
from connlang.corpus.formats.detect import FORMATS, ITEM_COLUMNS, format_of_text
from connlang.corpus.formats.foreign import refuse_foreign
from connlang.corpus.formats.lens.reading import read_lens
from connlang.corpus.formats.pairs import read_pairs
from connlang.corpus.formats.prose import read_prose
from connlang.corpus.formats.sentences import read_sentences
from connlang.corpus.formats.suites import PAIR, pairs_of_table, read_blimp, read_syntaxgym
from connlang.corpus.formats.tick_rows import read_tick_rows
from connlang.corpus.formats.weakening import Weakening
from connlang.corpus.formats.word_rows import read_word_rows
from connlang.corpus.items import Cell, Corpus
from connlang.corpus.notation import format_cell
from connlang.corpus.regions import warnings_of_marks
from connlang.corpus.tables.table import Row, Table, check_distinct, read_table, table_in_text
from connlang.corpus.tables.to_items import corpus_of_table, with_sentences_in
from connlang.corpus.tokenising import Tokeniser
from connlang.corpus.trimming import limit_vocabulary, with_held_out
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
    word: str | None = option(
        TEXT, default=None, doc="with `format=words`, the column of the words, if it is not `word`"
    )
    item: tuple[str, ...] | None = option(
        list_of(TEXT, "names of columns in quotes"),
        default=None,
        doc="with `format=words` or `ticks`, the columns that group the rows into items, if not `item`",
    )
    regions: tuple[str, ...] | None = option(
        list_of(TEXT, 'a mark such as "|", or a list of columns'),
        default=None,
        doc="the mark that parts each sentence's regions, or the columns that hold them",
    )
    written_in: str | None = option(
        TEXT,
        default=None,
        doc='the language whose abbreviations end no sentence, such as "de"; unset, English',
    )
    hold_out: float | None = option(
        SHARE, default=None, doc="the share of the items to keep apart, for `held_out(...)`"
    )
    weaken: float | None = option(
        SHARE,
        default=None,
        doc="what a `-1` in a Dual-path file multiplies later event features by; unset, 0.5 with a warning",
    )


READ_OPTIONS = ReadOptions.signature.options


_PROSE_FORMATS = ("prose", "words", "syntaxgym", "blimp")  # whose punctuation is parted from words
_ONLY_FOR = {
    "sentence": (("table",), "a table with a row for each sentence"),
    "word": (("words",), "`format=words`"),
    "item": (("words", "ticks"), "`format=words` and `format=ticks`"),
    "regions": (("table", "text"), "tables and plain sentences"),
    "weaken": (("lens", "pairs"), "LENS and Bilingual Dual-path files"),
    "speakers": (("chat",), "CHAT transcripts"),
}


def read_corpus(
    file: File,
    options: ReadOptions | Arguments,
    expected: Sequence[str] = (),
    like: Tokeniser | None = None,
    forms: Sequence[str] = (),
) -> Corpus:
    """`expected` are the columns that must hold numbers, and `forms` those that hold symbols.

    `like` stands in for the format's own tokeniser.
    """
    if isinstance(options, Arguments):
        options = from_arguments(ReadOptions, options)
    file = unpacked(file)
    format_, contents = _opened(file, options, [*expected, *forms])
    for name, (formats, what) in _ONLY_FOR.items():
        if getattr(options, name) is not None and format_ not in formats:
            raise Mistake(
                f"`{name}` is for {what}, and `{file.name}` is not read as one", options.span_of(name)
            )
    tokeniser = like or Tokeniser(
        options.case == "keep", format_ in _PROSE_FORMATS, options.written_in or "en"
    )
    with collector_paused():
        if isinstance(contents, Table):
            corpus = _read_table(contents, format_, tokeniser, options, expected, forms)
        else:
            corpus = _read_text(contents, format_, tokeniser, options, expected)
        if not corpus.items:
            hint = "; ".join(each.message for each in corpus.warnings) or None
            raise Mistake(f"`{file.name}` holds no items", hint=hint)
        if format_ in ("table", "text") and len(options.regions or "-") == 1:
            mark = options.regions[0] if options.regions else None
            corpus = replace(corpus, warnings=(*corpus.warnings, *warnings_of_marks(corpus, mark)))
        if options.regions:
            corpus = replace(corpus, region_columns=())
        if options.hold_out is not None:
            corpus = with_held_out(corpus, options.hold_out, options.span_of("hold_out"))
        unknown = _unknown_word(options, tokeniser.keep_case)
        # The corpus lets go of its items, so that each one that is replaced can be freed at once.
        items, corpus = list(corpus.items), replace(corpus, items=(), tokeniser=tokeniser)
        if unknown and options.vocabulary is not None:
            limit_vocabulary(items, options.vocabulary, unknown)
        return replace(corpus, items=tuple(items), unknown=unknown or corpus.unknown)


def _opened(file: File, options: ReadOptions, expected: Sequence[str]) -> tuple[str, Table | Source]:
    """The file's format, and its table or else its text."""
    format_, headings = options.format, _headings(options, expected)
    if is_workbook(file):
        if format_ not in ("auto", "table", "words", "ticks", "blimp"):
            raise Mistake(f"`{file.name}` is a workbook, so its format is `table`", options.span_of("format"))
        table = read_table(file, expected=headings, sheet=options.sheet, repeats=True)
    else:
        if options.sheet is not None:
            message = f"`sheet` is for xlsx workbooks, and `{file.name}` is not one"
            raise Mistake(message, options.span_of("sheet"))
        long_lines = format_ in ("prose", "syntaxgym") or suffix_of(file.name) == ".json"
        source = text_of(file, options.encoding, long_lines)
        if format_ == "auto":
            refuse_foreign(source)
            format_ = format_of_text(source, headings)
        if format_ in ("table", "text", "pairs") and sum(map(bool, source.lines)) > limits.CORPUS_ITEMS + 1:
            raise Mistake(f"`{source.name}` has more items than the limit of {limits.CORPUS_ITEMS:,}")
        if format_ not in ("table", "words", "ticks"):
            return format_, source
        table = table_in_text(source, headings, repeats=True)
    if format_ in ("words", "ticks"):
        return format_, table
    is_chosen = options.sentence or options.regions or table.find("sentence") is not None
    has_pairs = not (is_chosen or expected) and None not in map(table.find, PAIR)
    return "blimp" if has_pairs or format_ == "blimp" else "table", table


def corpus_from_rows(
    columns: Sequence[str],
    rows: Sequence[tuple[Sequence[Cell], Span]],
    tokeniser: Tokeniser,
    expected: Sequence[str] = (),
    forms: Sequence[str] = (),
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
    return replace(corpus_of_table(table, tokeniser, expected, forms=forms), tokeniser=tokeniser)


def _headings(options: ReadOptions, expected: Sequence[str]) -> list[str]:
    """The names of the columns that the model reads."""
    if options.format == "words":
        return [options.word or "word", *(options.item or ["item"])]
    regions = options.regions if len(options.regions or ()) > 1 else None
    return [*ITEM_COLUMNS, *expected, *filter(None, [options.sentence]), *(regions or ())]


def _read_table(
    table: Table,
    format_: str,
    tokeniser: Tokeniser,
    options: ReadOptions,
    expected: Sequence[str],
    forms: Sequence[str],
) -> Corpus:
    if format_ == "ticks":
        return read_tick_rows(table, options.item or ["item"], expected, options.span)
    if format_ == "words":
        return read_word_rows(
            table, tokeniser, options.word or "word", options.item or ["item"], options.span
        )
    if format_ == "blimp":
        return pairs_of_table(table, tokeniser)
    if options.sentence is not None:
        table = with_sentences_in(table, options.sentence, options.span_of("sentence"))
    if len(options.regions or ()) < 2:
        return corpus_of_table(table, tokeniser, expected, _mark(options), forms)
    columns = []
    for name in options.regions or ():
        if (column := table.find(name)) is None:
            message = f"this table has no column `{name}`"
            raise Mistake(message, options.span_of("regions"), suggest(name, table.columns))
        columns.append(column)
    return corpus_of_table(table, tokeniser, expected, columns)


def _mark(options: ReadOptions) -> str | None:
    if options.regions is None:
        return None
    if len(options.regions) != 1 or not re.fullmatch(r"[^\w\s\[\]]+|_+", options.regions[0]):
        message = '`regions` is a mark such as "|" or, for a table, a list of two or more columns'
        raise Mistake(message, options.span_of("regions"))
    return options.regions[0]


def _read_text(
    source: Source, format_: str, tokeniser: Tokeniser, options: ReadOptions, expected: Sequence[str]
) -> Corpus:
    match format_:
        case "prose":
            return read_prose(source, tokeniser)
        case "syntaxgym":
            return read_syntaxgym(source, tokeniser)
        case "blimp":
            return read_blimp(source, tokeniser)
        case "lens":
            return read_lens(source, tokeniser.keep_case, expected, Weakening(options.weaken))
        case "pairs":
            return read_pairs(source, tokeniser.keep_case, Weakening(options.weaken))
        case "chat":
            return read_chat(source, tokeniser.keep_case, options.speakers, options.span_of("speakers"))
    return read_sentences(source, tokeniser, _mark(options), is_chosen=options.format == "text")


def _unknown_word(options: ReadOptions, keep_case: bool) -> str | None:
    size, unknown = options.vocabulary, options.unknown
    if size is None and unknown is None:
        return None
    if unknown is None:
        unknown = UNKNOWN
    elif not keep_case:
        unknown = unknown.lower()
    if unknown.split() != [unknown] or "[" in unknown:
        message = "`unknown` must be one word, without square brackets"
        raise Mistake(message, options.span_of("unknown"), f'write unknown="{UNKNOWN}"')
    return unknown
