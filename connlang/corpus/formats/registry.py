"""The formats of corpus files, and how to tell which one a text is in."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from connlang.base.errors import Source
from connlang.corpus.formats.chat import read_chat
from connlang.corpus.formats.decoding import filled_lines, suffix_of
from connlang.corpus.formats.grouped_rows import read_tick_rows
from connlang.corpus.formats.lens.reading import read_lens
from connlang.corpus.formats.minimal_pairs import pairs_of_table, read_blimp
from connlang.corpus.formats.pairs import read_pairs
from connlang.corpus.formats.prose import read_prose
from connlang.corpus.formats.reader import ReadRequest
from connlang.corpus.formats.reader_rows import read_words
from connlang.corpus.formats.sentences import read_sentences
from connlang.corpus.formats.suites import read_syntaxgym
from connlang.corpus.items import Corpus
from connlang.corpus.tables.delimited import SEARCHED, find_delimiter
from connlang.corpus.tables.table import TextTable
from connlang.corpus.tables.to_items import ITEM_COLUMNS, read_item_rows

_CHAT_LINE = r"@(UTF8|Begin)\s*$|@Participants:|\*[A-Z0-9]{2,7}:\s"
_PAIRS_LINE = r"[^#\t]*##\s*[\w-]+\s*=[^\t]*$"
_LENS_LINE = r"#lexicon:|\s*(name|proc):\s*\{|\s*I:\s*[-\d.({][^;]*\bT:"


class FileFormat(NamedTuple):
    """One value of `format=`: its reader for a text, for a table or for both, and how it is recognised."""

    from_text: Callable[[Source, ReadRequest], Corpus] | None = None
    from_table: Callable[[TextTable, ReadRequest], Corpus] | None = None
    options: tuple[str, ...] = ()  # those of `read` that only some formats take
    suffixes: tuple[str, ...] = ()
    telling_line: str = ""  # a pattern for a line near the top of such a file
    is_prose: bool = False  # its punctuation is parted from its words
    has_text: bool = True  # it has text that `tokens=` can cut
    has_item_a_line: bool = False
    has_long_lines: bool = False


FORMATS = {
    "table": FileFormat(
        None, read_item_rows, ("sentence", "regions"), (".tsv", ".csv", ".tab"), has_item_a_line=True
    ),
    "text": FileFormat(read_sentences, None, ("regions",), has_item_a_line=True),
    "lens": FileFormat(read_lens, None, ("weaken",), (".ex",), _LENS_LINE, has_text=False),
    "pairs": FileFormat(read_pairs, None, ("weaken",), (), _PAIRS_LINE, has_item_a_line=True),
    "chat": FileFormat(read_chat, None, ("speakers",), (".cha",), _CHAT_LINE),
    "prose": FileFormat(read_prose, is_prose=True, has_long_lines=True),
    "words": FileFormat(None, read_words, ("word", "item", "reader"), is_prose=True),
    "ticks": FileFormat(None, read_tick_rows, ("item",), has_text=False),
    "syntaxgym": FileFormat(read_syntaxgym, suffixes=(".json",), is_prose=True, has_long_lines=True),
    "blimp": FileFormat(read_blimp, pairs_of_table, ("pair",), (".jsonl",), is_prose=True),
}
BY_SUFFIX = {suffix: name for name, each in FORMATS.items() for suffix in each.suffixes}


def format_of_text(source: Source, expected: Sequence[str]) -> str:
    """Returns the name of a text's format, by its suffix or else by its first lines."""
    if by_suffix := BY_SUFFIX.get(suffix_of(source.name)):
        return by_suffix
    if found := find_delimiter(source, [*ITEM_COLUMNS, *expected]):
        delimiter, header = found
        # Further down, one such word between commas is more likely to be prose.
        is_clear = not header.position or len(header.found) > 1 or (header.regular and delimiter != ",")
        if header.found and is_clear:
            return "table"
    for line, _ in islice(filled_lines(source), SEARCHED):
        for name, each in reversed(FORMATS.items()):  # if two fit one line, the later counts
            if each.telling_line and re.match(each.telling_line, line):
                return name
    return "text"
