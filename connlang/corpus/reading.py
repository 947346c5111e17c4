"""Reads a corpus from any of the files that users have."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from connlang.base import limits
from connlang.base.errors import Mistake, Span, counted
from connlang.base.files import File
from connlang.base.gc_tuning import collector_paused
from connlang.corpus.english import InflectionTest, has_regular_ending
from connlang.corpus.formats.decoding import is_workbook, read_each, suffix_of, text_of, unpacked
from connlang.corpus.formats.foreign import refuse_foreign
from connlang.corpus.formats.minimal_pairs import USUAL_NAMES, usual_names_in
from connlang.corpus.formats.reader import ReadRequest
from connlang.corpus.formats.registry import BY_SUFFIX, FORMATS, FileFormat, format_of_text
from connlang.corpus.items import Cell, Corpus
from connlang.corpus.notation import format_cell
from connlang.corpus.regions import with_warnings_of_marks
from connlang.corpus.tables.delimited import Row
from connlang.corpus.tables.table import TextTable, check_distinct, read_table, table_in_text
from connlang.corpus.tables.to_items import ITEM_COLUMNS, corpus_of_table
from connlang.corpus.text_options import TextOptions, TokeniserChoice, tokeniser_for
from connlang.corpus.tokenising import Tokeniser
from connlang.corpus.trimming import limit_vocabulary, with_held_out
from connlang.semantics.expressions import Parameters
from connlang.semantics.options import SHARE, TEXT, Type, keyword, list_of, option, whole_number
from connlang.syntax.value_nodes import Expression

UNKNOWN = "<unk>"


def _read_reader(expression: Expression, parameters: Parameters) -> str | None:
    name = (keyword("none") | TEXT).read(expression, parameters)
    return None if name == "none" else name


READER = Type("a column's name in quotes, or `none`", _read_reader, ("none",))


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
        TEXT, default=None, doc=f'the word that stands for all others; with `vocabulary`, `"{UNKNOWN}"`'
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
    reader: str | None = option(
        READER,
        default=None,
        doc="with `format=words`, the column of the readers, if each has their own rows",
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


_ONLY_FOR = {
    "sentence": "a table with a row for each sentence",
    "word": "`format=words`",
    "item": "`format=words` and `format=ticks`",
    "reader": "`format=words`",
    "regions": "tables and plain sentences",
    "pair": "minimal pairs in a table or a .jsonl file",
    "weaken": "LENS and Bilingual Dual-path files",
    "speakers": "CHAT transcripts",
}


class ReadingRules(NamedTuple):
    """The steps of reading that a release has changed. The sources of an old run are read by its own."""

    tokeniser: Callable[[TextOptions, Tokeniser | None, bool], Tokeniser]
    with_held_out: Callable[[Corpus, float, Span | None, Sequence[str], Mapping[str, str]], Corpus]
    checks_rows: bool  # an item's rows must be in order, and its number may have digits of any width
    is_inflected: InflectionTest  # of the words that `monosyllables` leaves out


PRESENT_RULES = ReadingRules(tokeniser_for, with_held_out, True, has_regular_ending)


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
    format_, read = _opened(file, options, [*expected, *forms])
    for name, what in _ONLY_FOR.items():
        if getattr(options, name) is not None and name not in format_.options:
            message = f"`{name}` is for {what}, and `{file.name}` is not read as one"
            raise Mistake(message, options.span_of(name))
    if not format_.has_text and options.tokens not in ("auto", "spaced"):
        message = f"`tokens` is for text, and `{file.name}` gives each tick its units"
        raise Mistake(message, options.span_of("tokens"))
    choice = TokeniserChoice(rules.tokeniser(options, like, format_.is_prose), options.span, known)
    reading = ReadRequest(options, choice, expected, forms, rules.checks_rows)
    with collector_paused():
        corpus = read(reading)
        if not corpus.items:
            hint = "; ".join(each.message for each in corpus.warnings) or None
            raise Mistake(f"`{file.name}` holds no items", hint=hint)
        if "regions" in format_.options and len(options.regions or ()) < 2:
            corpus = with_warnings_of_marks(corpus, reading.region_mark)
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


def _opened(
    file: File, options: ReadOptions, expected: Sequence[str]
) -> tuple[FileFormat, Callable[[ReadRequest], Corpus]]:
    """Returns the file's format, and that format's reader for the file's table or else its text."""
    name, headings = options.format, _headings(options, expected)
    if is_workbook(file):
        name = "table" if name == "auto" else name
        if not FORMATS[name].from_table:
            raise Mistake(f"`{file.name}` is a workbook, so its format is `table`", options.span_of("format"))
        table = read_table(file, expected=headings, sheet=options.sheet, repeats=True)
    else:
        if options.sheet is not None:
            message = f"`sheet` is for xlsx workbooks, and `{file.name}` is not one"
            raise Mistake(message, options.span_of("sheet"))
        likely = (name, BY_SUFFIX.get(suffix_of(file.name)))
        long_lines = any(FORMATS[each].has_long_lines for each in likely if each in FORMATS)
        source = text_of(file, options.encoding, long_lines)
        if name == "auto":
            refuse_foreign(source)
            name = format_of_text(source, headings)
        if FORMATS[name].has_item_a_line and sum(map(bool, source.lines)) > limits.CORPUS_ITEMS + 1:
            raise Mistake(f"`{source.name}` has more items than the limit of {limits.CORPUS_ITEMS:,}")
        if from_text := FORMATS[name].from_text:
            return FORMATS[name], partial(from_text, source)
        table = table_in_text(source, headings, repeats=True, is_saved=file.is_saved)
    is_chosen = options.sentence or options.regions or table.find("sentence") is not None
    if name == "table" and (options.pair or (not (is_chosen or expected) and usual_names_in(table.columns))):
        name = "blimp"
    from_table = FORMATS[name].from_table
    assert from_table is not None
    return FORMATS[name], partial(from_table, table)


def corpus_from_rows(
    columns: Sequence[str],
    rows: Sequence[tuple[Sequence[Cell], Span]],
    tokeniser: Tokeniser,
    expected: Sequence[str] = (),
    forms: Sequence[str] = (),
    known: Collection[str] = (),
) -> Corpus:
    """Reads a table typed in a model file. Its cells are read as those of a file are."""
    if not rows:
        raise Mistake("this table has no rows")
    check_distinct(columns, rows[0][1])

    def as_text(row: tuple[Sequence[Cell], Span]) -> Row:
        cells, span = row
        if len(cells) != len(columns):
            message = f"this row has {counted(len(cells), 'cell')} for {counted(len(columns), 'column')}"
            hint = "a number has a decimal point: 0.5" if len(cells) > len(columns) else None
            raise Mistake(message, span, hint)
        return Row(tuple(format_cell(cell).strip() for cell in cells), span)

    table = TextTable(tuple(name.strip() for name in columns), tuple(read_each(rows, as_text)), rows[0][1])
    return corpus_of_table(table, TokeniserChoice(tokeniser, table.span, known), expected, forms)


def _headings(options: ReadOptions, expected: Sequence[str]) -> list[str]:
    """Returns the names of the columns that the model reads."""
    if options.format == "words":
        return [options.word or "word", *(options.item or ["item"]), *filter(None, [options.reader])]
    regions = options.regions if len(options.regions or ()) > 1 else None
    pair = options.pair or [bad for _, bad in USUAL_NAMES]
    return [*ITEM_COLUMNS, *expected, *filter(None, [options.sentence]), *(regions or ()), *pair]


def _unknown_word(options: ReadOptions, tokeniser: Tokeniser) -> str | None:
    size, unknown = options.vocabulary, options.unknown
    if size is None and unknown is None:
        return None
    unknown = UNKNOWN if unknown is None else tokeniser.fold(unknown)
    if unknown.split() != [unknown] or "[" in unknown:
        message = "`unknown` must be one word, without square brackets"
        raise Mistake(message, options.span_of("unknown"), f'write unknown="{UNKNOWN}"')
    return unknown
