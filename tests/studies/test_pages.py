"""Each study's page agrees with its file, and a reader who runs a reported seed gets the page's figures."""

import importlib
import re
from pathlib import Path

import pytest

from connlang.base import resources
from connlang.base.errors import Diagnostics
from connlang.base.files import text_source
from connlang.executors import same_bits_warning
from connlang.syntax.conn import Expect, Variant, parse_conn
from tests.support import command

ROOT = Path(__file__).parents[2]
STUDIES = [path.stem for path in sorted(ROOT.glob("models/studies/*.conn"))]
QUICKEST = ["plunkett1993", "gordon2003", "macdonald2002", "mcclelland1981", "mcclelland1986", "foygel2000"]


@pytest.fixture
def pages(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "docs")
    return importlib.import_module("replications")


def expects_in(statements):
    for each in statements:
        if isinstance(each, Variant):
            yield from expects_in(each.statements)
        elif isinstance(each, Expect) and not each.is_result:
            yield each


@pytest.mark.parametrize("name", STUDIES)
def test_a_page_has_each_criterion_of_its_file_as_a_sentence_over_its_code(name, pages):
    text = resources.bundled("models")[f"{name}.conn"].read_text(encoding="utf-8")
    statements = parse_conn(text_source(name, text), Diagnostics()).statements
    written = {
        (next(option.value.value for option in each.options if option.name == "label"), str(each.claim))
        for each in expects_in(statements)
    }
    rows = pages.cells_of(pages.blocks_of(name)["criteria()"])
    assert {re.fullmatch(r"(.*?)(?: \(.*\))?\.<br>`(.*)`", row[0]).groups() for row in rows} == written


def test_the_overview_and_the_readme_agree_with_the_pages(pages):
    assert sorted(pages.summaries()) == STUDIES
    for page in (ROOT / "README.md", ROOT / "docs" / "replications.md"):
        text = page.read_text(encoding="utf-8")
        assert pages.with_overviews(text) == text, "run docs/replications.py"


def test_a_study_that_misses_a_criterion_on_every_seed_says_what_we_find(pages):
    listed = " ".join(command("list").out.split())
    for name in STUDIES:
        rows = pages.cells_of(pages.blocks_of(name)["criteria()"])
        _, finding = resources.opening(resources.bundled("models")[f"{name}.conn"])
        assert finding or all("met" in row[2:] for row in rows), name
        assert finding in listed


@pytest.mark.slow
@pytest.mark.parametrize("name", QUICKEST)
def test_a_reported_seed_gives_the_figures_and_verdicts_of_the_page(name, pages, here):
    if reason := same_bits_warning():
        pytest.skip(reason)
    study = pages.Study(name, here, seeds=(201,))
    tables = {
        call: shown for call, shown in pages.blocks_of(name).items() if re.match("results|criteria", call)
    }
    assert len(tables) == 2
    for call, shown in tables.items():
        assert "| Seed 201 | Seed 202 |" in shown
        assert pages.cells_of(pages.rendered(study, call)) == [row[:3] for row in pages.cells_of(shown)]


@pytest.mark.parametrize("name", STUDIES)
def test_a_page_shows_the_figure_that_its_study_declares(name, pages):
    declared = re.findall(
        r"(?m)^figure (\w+)", resources.bundled("models")[f"{name}.conn"].read_text("utf-8")
    )
    assert [f'figure("{each}")' in pages.blocks_of(name) for each in declared] == [True]
