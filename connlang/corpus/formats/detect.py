"""Tells which kind of corpus a text is."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice

from connlang.base.errors import Source
from connlang.corpus.formats.decoding import filled_lines, suffix_of
from connlang.corpus.tables.delimited import SEARCHED, find_delimiter

FORMATS = ("table", "text", "lens", "pairs", "chat", "prose", "words", "ticks", "syntaxgym", "blimp")
ITEM_COLUMNS = ("sentence", "message", "event")

BY_SUFFIX = {
    ".tsv": "table",
    ".csv": "table",
    ".tab": "table",
    ".ex": "lens",
    ".cha": "chat",
    ".json": "syntaxgym",
    ".jsonl": "blimp",
}
_BY_LINE = {
    "chat": re.compile(r"@(UTF8|Begin)\s*$|@Participants:|\*[A-Z0-9]{2,7}:\s"),
    "pairs": re.compile(r"[^#\t]*##\s*[\w-]+\s*=[^\t]*$"),
    "lens": re.compile(r"#lexicon:|\s*(name|proc):\s*\{|\s*I:\s*[-\d.({][^;]*\bT:"),
}


def format_of_text(source: Source, expected: Sequence[str]) -> str:
    """By the suffix, or else by the first lines."""
    if by_suffix := BY_SUFFIX.get(suffix_of(source.name)):
        return by_suffix
    if found := find_delimiter(source, [*ITEM_COLUMNS, *expected]):
        delimiter, header = found
        # Further down, one such word between commas is more likely to be prose.
        is_clear = not header.position or len(header.found) > 1 or (header.regular and delimiter != ",")
        if header.found and is_clear:
            return "table"
    for line, _ in islice(filled_lines(source), SEARCHED):
        for name, form in _BY_LINE.items():
            if form.match(line):
                return name
    return "text"
