"""The manual as a site: it reads as the plain pages do on a forge, fits a screen, and finds its glossary."""

import difflib
import functools
import os
import re
import subprocess
import sys
import threading
from html.parser import HTMLParser
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.figures import browsers

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
SOURCES = {
    page.relative_to(DOCS).with_suffix(".html").as_posix(): page for page in sorted(DOCS.rglob("*.md"))
}
SOURCES["changelog.html"] = ROOT / "CHANGELOG.md"
FORGE = MarkdownIt("commonmark").enable("table")
TERMS = re.findall(r"^\| \*\*`?(.*?)`?\*\* \|", SOURCES["glossary.html"].read_text(encoding="utf-8"), re.M)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Builds it with no `--quiet`, which would hide from `--strict` the warnings of broken links."""
    if not all(map(find_spec, ("mkdocs", "material"))):
        pytest.skip("the extra `docs` is not installed")
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder]
    built = subprocess.run(
        command, cwd=ROOT, capture_output=True, encoding="utf-8", env=os.environ | {"PYTHONUTF8": "1"}
    )
    assert built.returncode == 0, built.stderr
    return folder


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def address(site):
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(QuietHandler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def tab(address):
    with browsers.chromium() as browser:
        opened = browser.new_page(base_url=address, viewport={"width": 1280, "height": 720})
        opened.set_default_timeout(120_000)
        yield opened


class Reading(HTMLParser):
    """A page as a reader gets it: its words, and the marks of its headings, lists, tables and code."""

    MARKS = (
        "h1",
        "h2",
        "h3",
        "h4",
        "ul",
        "ol",
        "li",
        "table",
        "tr",
        "th",
        "td",
        "pre",
        "code",
        "em",
        "strong",
    )

    def __init__(self, html):
        super().__init__()
        self.text = ""
        self.feed(re.sub(r'<a class="headerlink".*?</a>|<span class="filename">.*?</span>', "", html))
        self.words = self.text.split()

    def handle_starttag(self, tag, _):
        self.text += f" <{tag}> " if tag in self.MARKS else ""

    def handle_endtag(self, tag):
        self.text += f" </{tag}> " if tag in self.MARKS else ""

    def handle_data(self, data):
        self.text += data


def article(site, name):
    return re.search(r"<article.*?>(.*)</article>", (site / name).read_text(encoding="utf-8"), re.DOTALL)[1]


def differences(markdown, html):
    """Where the site differs from what a forge makes of the same text, with a few words around each place."""
    forge, shown = Reading(FORGE.render(markdown)).words, Reading(html).words
    return [] if forge == shown else list(difflib.unified_diff(forge, shown, "forge", "site", lineterm=""))


def swallowed(markdown):
    """What a browser would take for a tag, and so not show, such as an `<unk>` outside code."""
    tokens = [each for block in FORGE.parse(markdown) for each in (block, *(block.children or ()))]
    tags = [each.content for each in tokens if each.type in ("html_block", "html_inline")]
    return [tag for tag in tags if not re.fullmatch(r"<!--[^>]*-->\s*|<br>", tag)]


def cut_rows(markdown):
    """The rows of tables that have another number of cells than their header, as after a bare `|` in code."""
    lines = markdown.splitlines()
    tables = [lines[slice(*each.map)] for each in FORGE.parse(markdown) if each.type == "table_open"]
    bars = re.compile(r"(?<!\\)\|").findall
    return [row for rows in tables for row in rows if len(bars(row)) != len(bars(rows[0]))]


def test_every_page_reads_as_on_a_forge(site):
    found = {
        name: differences(page.read_text(encoding="utf-8"), article(site, name))
        for name, page in SOURCES.items()
    }
    assert not any(found.values()), "\n".join(
        f"{name}: {' '.join(each)}" for name, each in found.items() if each
    )


def test_a_bar_in_a_table_has_no_backslash(site):
    assert "<code>+ (1 | reader) + (1 | item)</code>" in article(site, "regression.html")
    tables = [
        table for name in SOURCES for table in re.findall(r"(?s)<table>.*?</table>", article(site, name))
    ]
    assert [table for table in tables if "\\|" in table] == []


@pytest.mark.parametrize("page", [ROOT / "README.md", *SOURCES.values()], ids=lambda page: page.name)
def test_no_page_loses_text(page):
    text = page.read_text(encoding="utf-8")
    assert swallowed(text) + cut_rows(text) == []


def test_such_faults_are_noticed():
    assert swallowed("Rare words become <unk>, or `<unk>`.") == ["<unk>"]
    assert cut_rows("| a | b |\n|---|---|\n| `x | y` | z |\n| `x \\| y` | z |") == ["| `x | y` | z |"]
    assert differences("Two:\n- a\n- b", "<p>Two:\n- a\n- b</p>")
    assert not differences("Two:\n- a\n- b", "<p>Two:</p><ul><li>a</li><li>b</li></ul>")


def test_a_search_for_each_term_of_the_glossary_lands_on_it(tab):
    assert len(TERMS) == SOURCES["glossary.html"].read_text(encoding="utf-8").count("\n| ") - 1
    tab.goto("/index.html")
    box, hits = tab.locator(".md-search__input"), tab.locator(".md-search-result__link")
    first = {}
    for term in TERMS:
        box.fill("")
        box.press("End")  # the search begins when a key comes up
        hits.first.wait_for(state="detached")
        box.fill(term)
        box.press("End")
        first[term] = hits.first.evaluate("hit => [hit.querySelector('h1').textContent, hit.href]")
    assert {term: title for term, (title, _) in first.items() if title != term} == {}

    # Loading the glossary for every term would take minutes, so each hit's page is only read.
    tab.goto("/glossary.html")
    for term, (_, link) in first.items():
        anchor = re.search(r'url=\.\./glossary\.html#(.*?)"', tab.request.get(link).text())[1]
        assert tab.evaluate("id => document.getElementById(id).cells[0].textContent", anchor) == term


@pytest.mark.parametrize("start", ["/studies/elman1990.html", "/glossary.html"])
def test_enter_in_the_search_shows_the_term(tab, start):
    tab.goto(start)
    tab.locator(".md-search__input").press_sequentially("softmax")
    tab.locator(".md-search-result__link[href*='glossary/softmax']").wait_for()
    tab.keyboard.press("Enter")
    tab.wait_for_url("**/glossary.html#softmax")
    row, header = (tab.locator(each).bounding_box() for each in ("tr:target", ".md-header"))
    assert header["height"] <= row["y"] < 720 - row["height"]


def test_the_button_copies_a_command_without_its_prompt(tab):
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab.goto("/install.html")
    tab.locator(".highlight", has_text="connlang list").locator("button").click()
    assert tab.evaluate("navigator.clipboard.readText()").strip() == "connlang list"


def test_tables_fit_a_laptop_and_pages_fit_a_phone(tab, site):
    """On a phone, a wide table scrolls by itself. To save loading each page, one takes all the articles."""
    tab.goto("/index.html")
    show = """html => {
        const page = document.querySelector("article");
        const frame = window.frame ??= page.querySelector(".md-typeset__scrollwrap");
        page.innerHTML = html;
        for (const table of page.querySelectorAll("table")) {
            const framed = frame.cloneNode(true);
            table.replaceWith(framed);
            framed.querySelector("table").replaceWith(table);
        }
        const wide = (each) => each.scrollWidth > each.clientWidth + 1;
        const tables = [...page.querySelectorAll(".md-typeset__scrollwrap")].filter(wide);
        const headers = tables.map((each) => each.querySelector("tr").innerText);
        return {page: wide(document.documentElement), tables: headers};
    }"""
    tab.locator(".md-typeset__scrollwrap").first.wait_for()
    assert [row for name in SOURCES for row in tab.evaluate(show, article(site, name))["tables"]] == []
    tab.set_viewport_size({"width": 390, "height": 720})
    assert [name for name in SOURCES if tab.evaluate(show, article(site, name))["page"]] == []
