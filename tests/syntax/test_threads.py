"""Several threads can load files at once."""

import gc
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

import connlang
from connlang.base.errors import Diagnostics, Source
from connlang.base.gc_tuning import collector_paused
from connlang.corpus.tables.table import read_table
from connlang.syntax.conn import parse_conn
from connlang.syntax.lang import parse_lang
from tests.corpus.support import file, workbook
from tests.support import SRN

# Line ends inside brackets and outside them, so that a parse goes wrong under another's brackets.
PARAMETERS = "".join(f"param p{n} = [\n1,\n2]\nparam q{n} = 3\n" for n in range(20))


@pytest.fixture(autouse=True)
def frequent_switches():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(usual)


def at_once(work, arguments):
    barrier = Barrier(len(arguments))

    def started_together(argument):
        barrier.wait()
        return work(argument)

    with ThreadPoolExecutor(len(arguments)) as pool:
        return list(pool.map(started_together, arguments))


@pytest.mark.parametrize("parse", [parse_conn, parse_lang])
def test_each_parse_has_its_own_brackets(parse):
    def outcome(text):
        diagnostics = Diagnostics()
        program = parse(Source("file", text), diagnostics)
        return program, list(map(str, diagnostics.errors))

    texts = [PARAMETERS, PARAMETERS + "param open = [1,\nparam last = 2\n"] * 2
    alone = list(map(outcome, texts))
    assert alone[0][1] == []
    assert "this `[` is never closed" in alone[1][1][0]
    assert at_once(outcome, texts) == alone


def test_models_load_at_once():
    def described(text):
        return connlang.loads(text).describe()

    text = PARAMETERS + SRN + "train (on=heard,\nupdates=2)"
    assert at_once(described, [text] * 3) == [described(text)] * 3


def test_reading_workbooks_at_once_leaves_the_warning_filters_alone():
    book = file("words.xlsx", workbook(words=[["word"], ["owl"]]))
    assert read_table(book).columns == ("word",)
    before = list(warnings.filters)
    at_once(read_table, [book] * 4)
    assert warnings.filters == before


def test_the_collector_is_on_after_pauses_that_overlap(monkeypatch):
    first, is_enabled = collector_paused(), gc.isenabled
    first.__enter__()

    def answers_and_ends_the_first():
        answer = is_enabled()
        first.__exit__(None, None, None)
        return answer

    monkeypatch.setattr(gc, "isenabled", answers_and_ends_the_first)
    with collector_paused():
        pass
    was_left_on = is_enabled()
    gc.enable()
    assert was_left_on
