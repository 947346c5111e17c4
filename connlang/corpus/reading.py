"""Reads a corpus from any of the files that users have."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from connlang.base import limits
from connlang.base.errors import Mistake, Source, Span, counted, suggest
from connlang.base.files import File
from connlang.base.gc_tuning import collector_paused
from connlang.corpus.english import InflectionTest, has_regular_ending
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
from connlang.corpus.formats.minimal_pairs import USUAL_NAMES, pairs_of_table, read_blimp, usual_names_in
from connlang.corpus.formats.pairs import read_pairs
from connlang.corpus.formats.prose import read_prose
from connlang.corpus.formats.row_order import RowCheck, check_row_order
from connlang.corpus.formats.sentences import read_sentences
from connlang.corpus.formats.suites import read_syntaxgym
from connlang.corpus.formats.tick_rows import read_tick_rows
from connlang.corpus.formats.weakening import Weakening
from connlang.corpus.formats.word_rows import read_word_rows, with_plain_items
from connlang.corpus.items import Cell, Corpus
from connlang.corpus.notation import format_cell
from connlang.corpus.regions import warnings_of_marks
from connlang.corpus.tables.table import Row, Table, check_distinct, read_table, table_in_text
from connlang.corpus.tables.to_items import corpus_of_table, sentence_texts, with_sentences_in
from connlang.corpus.text_options import TextOptions, TokeniserChoice, tokeniser_for
from connlang.corpus.tokenising import Tokeniser
from connlang.corpus.trimming import limit_vocabulary, with_held_out
from connlang.semantics.options import (
    SHARE,
    TEXT,
    keyword,
    list_of,
    option,
    whole_number,
)

UNKNOWN = "<unk>"


class ReadOptions(TextOptions, name="read", doc="Reads items from a file."):
    """How a corpus file is read. A model's `read(...)` has these options among its own."""

    encoding: str | None = option(
        TEXT, default=None, doc='the encoding of a text file that is not UTF-8, such as "cp1252"'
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
    pair: tuple[str, ...] | None = option(
        list_of(TEXT, "two names in quotes"),
        default=None,
        doc="in minimal pairs, the columns of the good and of the bad sentence, if their names are unusual",
    )
    hold_out: float | None = option(
        SHARE, default=None, doc="the share of the different items to keep apart, for `held_out(...)`"
    )
    weaken: float | None = option(
        SHARE,
        default=None,
        doc="what a `-1` in a Dual-path file multiplies later event features by; unset, 0.5 with a warning",
    )


_PROSE_FORMATS = ("prose", "words", "syntaxgym", "blimp")  # whose punctuation is parted from words
_ONLY_FOR = {
    "sentence": (("table",), "a table with a row for each sentence"),
    "word": (("words",), "`format=words`"),
    "item": (("words", "ticks"), "`format=words` and `format=ticks`"),
    "regions": (("table", "text"), "tables and plain sentences"),
    "pair": (("blimp",), "minimal pairs in a table or a .jsonl file"),
    "weaken": (("lens", "pairs"), "LENS and Bilingual Dual-path files"),
    "speakers": (("chat",), "CHAT transcripts"),
}


class ReadingRules(NamedTuple):
    """The steps of reading that a release has changed. The sources of an old run are read by its own."""

    tokeniser: Callable[[TextOptions, Tokeniser | None, bool], Tokeniser]
    with_held_out: Callable[[Corpus, float, Span | None, Sequence[str], Mapping[str, str]], Corpus]
    with_plain_items: Callable[[Table, Sequence[str]], Table]
    check_row_order: RowCheck
    is_inflected: InflectionTest  # of the words that `monosyllables` leaves out


PRESENT_RULES = ReadingRules(
    tokeniser_for, with_held_out, with_plain_items, check_row_order, has_regular_ending
)


def read_corpus(
    file: File,
    options: ReadOptions,
    expected: Sequence[str] = (),
    like: Tokeniser | None = None,
    forms: Sequence[str] = (),
    known: Collection[str] = (),
    rules: ReadingRules = PRESENT_RULES,
    exchanges: Callable[[Collection[str], str], Mapping[str, str]] | None = None,
) -> Corpus:
    """Reads the items of a file.

    `expected` are the columns that must hold numbers, and `forms` those that hold symbols. `like` stands in
    for the format's own tokeniser. `known` are the words of that corpus, or of the trained network that the
    items are for. `exchanges` says, given the file's words and its language, which will be replaced later
    and by what, since that can make two sentences the same.
    """
    file = unpacked(file)
    format_, contents = _opened(file, options, [*expected, *forms])
    for name, (formats, what) in _ONLY_FOR.items():
        if getattr(options, name) is not None and format_ not in formats:
            raise Mistake(
                f"`{name}` is for {what}, and `{file.name}` is not read as one", options.span_of(name)
            )
    if format_ in ("lens", "ticks") and options.tokens not in ("auto", "spaced"):
        message = f"`tokens` is for text, and `{file.name}` gives each tick its units"
        raise Mistake(message, options.span_of("tokens"))
    choice = TokeniserChoice(rules.tokeniser(options, like, format_ in _PROSE_FORMATS), options.span, known)
    with collector_paused():
        if isinstance(contents, Table):
            corpus = _read_table(contents, format_, choice, options, expected, forms, rules)
        else:
            corpus = _read_text(contents, format_, choice, options, expected)
        if not corpus.items:
            hint = "; ".join(each.message for each in corpus.warnings) or None
            raise Mistake(f"`{file.name}` holds no items", hint=hint)
        if format_ in ("table", "text") and len(options.regions or "-") == 1:
            mark = options.regions[0] if options.regions else None
            corpus = replace(corpus, warnings=(*corpus.warnings, *warnings_of_marks(corpus, mark)))
        if options.regions:
            corpus = replace(corpus, region_columns=())
        tokeniser = corpus.tokeniser or replace(choice.asked, analyser=None)
        if options.hold_out is not None:
            exchanged: Mapping[str, str] = {}
            if exchanges:
                words = {word for item in corpus.items for word in item.words}
                exchanged = exchanges(words, tokeniser.written_in)
            corpus = rules.with_held_out(
                corpus, options.hold_out, options.span_of("hold_out"), [*expected, *forms], exchanged
            )
        unknown = _unknown_word(options, tokeniser)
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
        table = table_in_text(source, headings, repeats=True, is_saved=file.is_saved)
    if format_ in ("words", "ticks"):
        return format_, table
    is_chosen = options.sentence or options.regions or table.find("sentence") is not None
    has_pairs = options.pair or (not (is_chosen or expected) and usual_names_in(table.columns))
    return "blimp" if has_pairs or format_ == "blimp" else "table", table


def corpus_from_rows(
    columns: Sequence[str],
    rows: Sequence[tuple[Sequence[Cell], Span]],
    tokeniser: Tokeniser,
    expected: Sequence[str] = (),
    forms: Sequence[str] = (),
    known: Collection[str] = (),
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
    return _read_rows(table, TokeniserChoice(tokeniser, table.span, known), expected, None, forms)


def _headings(options: ReadOptions, expected: Sequence[str]) -> list[str]:
    """The names of the columns that the model reads."""
    if options.format == "words":
        return [options.word or "word", *(options.item or ["item"])]
    regions = options.regions if len(options.regions or ()) > 1 else None
    pair = options.pair or [bad for _, bad in USUAL_NAMES]
    return [*ITEM_COLUMNS, *expected, *filter(None, [options.sentence]), *(regions or ()), *pair]


def _read_table(
    table: Table,
    format_: str,
    choice: TokeniserChoice,
    options: ReadOptions,
    expected: Sequence[str],
    forms: Sequence[str],
    rules: ReadingRules,
) -> Corpus:
    if format_ in ("words", "ticks"):
        item = options.item or ["item"]
        table = rules.with_plain_items(table, item)
        if format_ == "ticks":
            return read_tick_rows(table, item, expected, options.span, rules.check_row_order)
        return _read_words(table, choice, options, rules.check_row_order)
    if format_ == "blimp":
        return pairs_of_table(table, choice, options.pair, options.span_of("pair"))
    if options.sentence is not None:
        table = with_sentences_in(table, options.sentence, options.span_of("sentence"))
    if len(options.regions or ()) < 2:
        return _read_rows(table, choice, expected, _mark(options), forms)
    columns = []
    for name in options.regions or ():
        if (column := table.find(name)) is None:
            message = f"this table has no column `{name}`"
            raise Mistake(message, options.span_of("regions"), suggest(name, table.columns))
        columns.append(column)
    return _read_rows(table, choice, expected, columns, ())


def _read_words(table: Table, choice: TokeniserChoice, options: ReadOptions, check: RowCheck) -> Corpus:
    """Reads a table that has a row for each word or region."""
    word = options.word or "word"
    column = table.find(word)
    tokeniser = choice.for_word_rows([] if column is None else (row.cells[column] for row in table.rows))
    corpus = read_word_rows(table, tokeniser, word, options.item or ["item"], options.span, check)
    return replace(corpus, tokeniser=replace(tokeniser, cuts_sentences=tokeniser.prose))


def _read_rows(
    table: Table,
    choice: TokeniserChoice,
    expected: Sequence[str],
    regions: str | Sequence[int] | None,
    forms: Sequence[str],
) -> Corpus:
    """Reads a table that has a row for each item."""
    tokeniser = choice.for_texts(sentence_texts(table, regions))
    return replace(corpus_of_table(table, tokeniser, expected, regions, forms), tokeniser=tokeniser)


def _mark(options: ReadOptions) -> str | None:
    if options.regions is None:
        return None
    if len(options.regions) != 1 or not re.fullmatch(r"[^\w\s\[\]]+|_+", options.regions[0]):
        message = '`regions` is a mark such as "|" or, for a table, a list of two or more columns'
        raise Mistake(message, options.span_of("regions"))
    return options.regions[0]


def _read_text(
    source: Source, format_: str, choice: TokeniserChoice, options: ReadOptions, expected: Sequence[str]
) -> Corpus:
    match format_:
        case "prose":
            return read_prose(source, choice)
        case "syntaxgym":
            return read_syntaxgym(source, choice)
        case "blimp":
            return read_blimp(source, choice, options.pair, options.span_of("pair"))
        case "lens":
            return read_lens(source, choice.asked, expected, Weakening(options.weaken))
        case "pairs":
            return read_pairs(source, choice, Weakening(options.weaken))
        case "chat":
            return read_chat(source, choice, options.speakers, options.span_of("speakers"))
    return read_sentences(source, choice, _mark(options), is_chosen=options.format == "text")


def _unknown_word(options: ReadOptions, tokeniser: Tokeniser) -> str | None:
    size, unknown = options.vocabulary, options.unknown
    if size is None and unknown is None:
        return None
    unknown = UNKNOWN if unknown is None else tokeniser.fold(unknown)
    if unknown.split() != [unknown] or "[" in unknown:
        message = "`unknown` must be one word, without square brackets"
        raise Mistake(message, options.span_of("unknown"), f'write unknown="{UNKNOWN}"')
    return unknown
