"""Fits the pages, which are written to be read as plain files too, to MkDocs."""

import re

_NAMED = ("conn", "lang", "csv", "tsv", "text")


def on_page_markdown(markdown, **_):
    def fence(match):
        kind, rest = match.groups()
        lexer = "text" if kind in ("output", "csv", "tsv") else kind
        return f"```{lexer}" + (f' title="{rest}"' if rest and kind in _NAMED else "")

    return re.sub(r"^```(\w+)(?: (.*))?$", fence, markdown, flags=re.MULTILINE)
