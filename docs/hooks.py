"""Fits the pages, which are written to be read as plain files too, to MkDocs."""

import json
import re
from pathlib import Path

from markdown.extensions.toc import slugify
from mkdocs.plugins import event_priority
from mkdocs.structure.files import File

_NAMED = ("conn", "lang", "csv", "tsv", "text")
_GLOSSARY_ROW = re.compile(r"<tr>\s*(<td><strong>(.*?)</strong></td>\s*<td>(.*?)</td>)", re.DOTALL)
_FORWARD = '<!doctype html><title>Glossary</title><meta http-equiv="refresh" content="0; url={}">\n'

_terms = {}


def on_files(files, config):
    """Adds the changelog, which lies outside docs/. A search is for today's product, and leaves it out."""
    text = (Path(config.docs_dir).parent / "CHANGELOG.md").read_text(encoding="utf-8")
    content = "---\nsearch: {exclude: true}\n---\n" + text.replace("](docs/", "](")
    files.append(File.generated(config, "changelog.md", content=content))


def on_page_markdown(markdown, **_):
    def fence(match):
        kind, rest = match.groups()
        lexer = "text" if kind in ("output", "csv", "tsv") else kind
        return f"```{lexer}" + (f' title="{rest}"' if rest and kind in _NAMED else "")

    markdown = markdown.replace("](../CHANGELOG.md", "](changelog.md")
    return re.sub(r"^```(\w+)(?: (.*))?$", fence, markdown, flags=re.MULTILINE)


def on_page_content(html, page, **_):
    # A forge needs `\|` for a bar in a table, even in code. There, Python-Markdown keeps the backslash.
    html = re.sub(r"<table>.*?</table>", lambda table: table[0].replace("\\|", "|"), html, flags=re.DOTALL)
    if page.file.src_uri != "glossary.md":
        return html
    _terms.clear()
    _terms.update({_plain(term): _plain(meaning) for _, term, meaning in _GLOSSARY_ROW.findall(html)})
    return _GLOSSARY_ROW.sub(lambda row: f'<tr id="{slugify(_plain(row[2]), "-")}">{row[1]}', html)


@event_priority(-100)  # after the search has written its index
def on_post_build(config):
    """Makes each term of the glossary a hit of its own, which comes before all others.

    The search lists sections under their page, whose top is then the first hit. So each term gets a page,
    which forwards to its row. A tag outweighs any title, and the boost puts `layer` before `hidden layer`.
    """
    site = Path(config.site_dir)
    path = site / "search" / "search_index.json"
    index = json.loads(path.read_text(encoding="utf-8"))
    for entry in index["docs"]:
        if entry["location"] == "glossary.html":
            entry["text"] = ""
    (site / "glossary").mkdir(exist_ok=True)
    for term, meaning in _terms.items():
        anchor = slugify(term, "-")
        location = f"glossary/{anchor}.html"
        (site / location).write_text(_FORWARD.format(f"../glossary.html#{anchor}"), encoding="utf-8")
        entry = {"location": location, "title": term, "text": f"<p>{meaning}</p>"}
        index["docs"].append(entry | {"tags": [term], "boost": len(term) ** -0.25})
    path.write_text(json.dumps(index), encoding="utf-8")


def _plain(html):
    return re.sub(r"<a [^>]*>More</a>|<.*?>", "", html).strip()
