"""The keywords of both languages, read from the lark grammars in `grammar/`."""

from __future__ import annotations

import re

from connlang.base import resources

# A keyword's terminal is its letters and then a condition on what follows them.
_TERMINAL = re.compile(r'^[A-Z_]+(?:\.\d)?: "([a-z]+)" (\S+)', re.MULTILINE)


def _terminals(grammar: str) -> dict[str, str]:
    return dict(_TERMINAL.findall(resources.bundled("grammar")[grammar].read_text(encoding="utf-8")))


_LANG = _terminals("lang.lark")

CONN_STATEMENTS = tuple(_terminals("conn.lark"))
LANG_STATEMENTS = tuple(word for word, condition in _LANG.items() if condition != "_WHOLE")
LANG_CLAUSES = tuple(word for word in _LANG if word not in LANG_STATEMENTS)  # within a statement, as `if` is
OPERATORS = tuple(_terminals("values.lark"))
