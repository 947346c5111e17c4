"""Rows that are missing or out of order, and numbers whose mark could be for thousands."""

from dataclasses import replace

import pytest

from connlang.api.reading import read_options
from connlang.base.errors import Mistake
from connlang.base.files import Files, Snapshot
from connlang.corpus.first_rules import FIRST_RULES
from connlang.corpus.reading import read_corpus
from connlang.corpus.tables.numeric_columns import with_numbers
from connlang.corpus.tables.table import read_table
from tests.corpus.support import read, refusal


def rows(name, *items):
    lines = (f"{number},w,{place}\n" for number, item in enumerate(items, 1) for place in item.split())
    return f"item,word,{name}\n" + "".join(lines)


@pytest.mark.parametrize("format_", ["words", "ticks"])
@pytest.mark.parametrize(
    ("name", "items", "message"),
    [
        ("Word_Number", ["2 3", "2 3"], "begins where `word_number` is 2"),
        ("position", ["1 2 3", "2 3"], "a.csv:5:1: error: this item begins"),
        ("position", ["0 1", "0 1", "1 2"], "count from 0"),
        ("position", ["1.0 4.0 2.0 3.0"], "goes from 4 to 2"),
        ("position", ["1.0 3.0"], "goes from 1 to 3"),
        ("position", ["01 03"], "goes from 1 to 3"),
        ("position", ["１ ３ ２"], "goes from 3 to 2"),
        ("position", ["w1 w10 w2"], "goes from 10 to 2"),
        ("position", ["1 NA 4"], "goes from 1 to 4"),
        ("position", ["0.5 0.25"], "goes from 0.5 to 0.25"),
        ("Word Number", ["1 3"], "goes from 1 to 3"),
        ("WordNum", ["1 2 1 2"], "a row for each reader"),
        ("IA_ID", ["2 3"], "begins where"),
        ("tick", ["1.0 3.0"], "goes from 1 to 3"),
    ],
)
def test_rows_out_of_their_place(format_, name, items, message):
    assert message in refusal("a.csv", rows(name, *items), format=format_)


@pytest.mark.parametrize("format_", ["words", "ticks"])
def test_an_item_is_the_same_in_full_width_digits(format_):
    corpus = read("a.csv", "item,word\n１,a\n1,b\n2,c\n", format=format_)
    assert [item.columns["item"] for item in corpus.items] == [1, 2]


@pytest.mark.parametrize("format_", ["words", "ticks"])
def test_the_rows_of_an_old_run_are_read_as_they_were(tmp_path, format_):
    (path := tmp_path / "a.csv").write_text(
        "item,word,position\n１,a,2.0\n1,b,4.0\n1,c,3.0\n", encoding="utf-8"
    )
    corpus = read_corpus(Files().open(str(path)), read_options({"format": format_}), rules=FIRST_RULES)
    assert [len(item.words or item.ticks) for item in corpus.items] == [1, 2]


def test_the_ambiguous_numbers_of_an_old_run_are_read_as_they_were(tmp_path):
    (path := tmp_path / "a.csv").write_text("item;word;f\n1;a;2.000\n1;b;15\n", encoding="utf-8")
    file = replace(Files().open(str(path)), is_saved=True)
    (item,) = read_corpus(file, read_options({"format": "words"}), rules=FIRST_RULES).items
    assert [region.columns["f"] for region in item.regions] == [2, 15]


@pytest.mark.parametrize(
    "items", [["1 4 2 3"], ["1 2 3", "1 3 4"], ["2 3 4", "2 3"], ["101 103 102", "201 202"]]
)
def test_words_that_are_numbered_under_any_name(items):
    assert "If `stelle` is no position" in refusal("a.csv", rows("Stelle", *items), format="words")


@pytest.mark.parametrize("items", [["2 1 3"], ["1 2", "2 1"], ["R1 R10 R2"]])
def test_numbered_regions_that_are_out_of_order(items):
    assert "If `region` is no position" in refusal("a.csv", rows("Region", *items), format="words")


@pytest.mark.parametrize(("name", "items"), [("time", ["0 20 10"]), ("step", ["1 2 4"])])
def test_ticks_that_are_numbered_under_another_name(name, items):
    assert f"`{name}` goes from" in refusal("a.csv", rows(name, *items), format="ticks")


@pytest.mark.parametrize(
    ("format_", "name", "items"),
    [
        ("words", "position", ["1.0 2.0", "1.0 2.0"]),
        ("words", "position", ["0 1", "0 1"]),
        ("words", "zone", ["1 2", "3 4", "1 2"]),
        ("words", "position", ["-2 -1 0 1", "0 1"]),
        ("words", "position", ["NA 2 3 NA"]),
        ("words", "region_number", ["2 4"]),
        ("words", "region", ["1 3 4", "R1 R2"]),
        ("words", "region", ["0 0 1 2 0"]),
        ("words", "region", ["NP2 NP1 V"]),
        ("words", "position,region", ["1,2 2,1 3,3"]),
        ("words", "pos", ["DT NN VB NN"]),
        ("words", "word_id", ["101 102 103", "201 202"]),
        ("words", "fixations", ["1 2 1 3"]),
        ("words", "rt", ["300 250 410 280"]),
        ("words", "position,other_order", ["1,2 2,1 3,4 4,3"]),
        ("ticks", "time", ["100 120 140"]),
        ("ticks", "key", ["2 1 4 3"]),
    ],
)
def test_rows_in_their_place(format_, name, items):
    corpus = read("a.csv", rows(name, *items), format=format_)
    assert [len(item.regions or item.ticks) for item in corpus.items] == [len(each.split()) for each in items]


def counts(kind, cells, delimiter):
    """The numbers of a column `count`, as a model gets them from this kind of table."""
    header, row, options = {
        "sentences": ("sentence", "a{} .", {}),
        "regions": ("one;two", "a{};b", {"regions": ("one", "two")}),
        "pairs": ("sentence_good;sentence_bad", "a{};b", {}),
        "words": ("item;word", "1;a{}", {"format": "words"}),
        "ticks": ("item;note", "1;a{}", {"format": "ticks"}),
    }[kind]
    lines = [f"{header};count", *(f"{row.format(number)};{cell}" for number, cell in enumerate(cells))]
    items = with_numbers(read("a.csv", "\n".join(lines).replace(";", delimiter), **options)).items
    if kind == "words":
        return [region.columns["count"] for region in items[0].regions]
    if kind == "ticks":
        return [tick["count"] for tick in items[0].ticks]
    return [item.columns["count"] for item in items[:: 2 if kind == "pairs" else 1]]


KINDS = pytest.mark.parametrize("kind", ["sentences", "regions", "pairs", "words", "ticks"])


@KINDS
@pytest.mark.parametrize(
    ("cells", "delimiter", "numbers"),
    [
        (["2.000", "0,5"], ";", [2000, 0.5]),
        (["2.000", "1.234.567", "56"], ";", [2000, 1234567, 56]),
        (["2.125", "0.5"], ";", [2.125, 0.5]),
        (["2,125", "1.000,0"], ";", [2.125, 1000]),
        (["2,000", "0.5"], "\t", [2000, 0.5]),
        (["2.125", "56"], "\t", [2.125, 56]),
    ],
)
def test_clear_numbers_settle_the_others_in_any_column(kind, cells, delimiter, numbers):
    assert counts(kind, cells, delimiter) == numbers


@KINDS
@pytest.mark.parametrize(
    ("cells", "delimiter"), [(["2.000", "56"], ";"), (["2.000", "NA"], ";"), (["2,000", "56"], "\t")]
)
def test_an_ambiguous_number_is_refused_in_any_column(kind, cells, delimiter):
    with pytest.raises(Mistake, match="in column `count` could be 2 or 2000"):
        counts(kind, cells, delimiter)


def test_text_that_looks_like_numbers_stays_text():
    corpus = read("a.csv", "sentence;id;note\n2.000;1.1;2.000\n56;1.10;many\n")
    assert [(*item.words, *item.columns.values()) for item in with_numbers(corpus).items] == [
        ("2.000", "1.1", "2.000"),
        ("56", "1.10", "many"),
    ]


def test_a_saved_runs_file_is_not_refused():
    saved = Files(Snapshot((("a.csv", b"sentence;count\na;2.000\nb;56\n"),), ()))["a.csv"]
    assert read_table(saved, repeats=True).rows[0].cells == ("a", "2.000")
