import csv
import errno
import io
import os

import numpy as np
import openpyxl
import pandas as pd
import pytest

from connlang.base.atomic import replacing
from connlang.base.errors import Mistake, RunFailure
from connlang.corpus.items import Binding, Corpus, Item, Message
from connlang.corpus.tables import workbooks
from connlang.corpus.writing import corpus_rows, write_rows, write_workbook
from tests.corpus.support import read

MESSAGE = Message((Binding("AGENT", "NULL"), Binding("AGENT", "THE", 0.1 + 0.2)), (("PAST", 0.3),))
WORDS = ("null", "nan", "NA", "None", "true", "007", "=cmd", "-ing", "#N/A", "ふくろう", '"a,b;c"', "1,5")
AWKWARD = Corpus(
    (
        *(Item((word,), None, {"note": word, "x": 0.1 + 0.2}) for word in WORDS),
        Item(WORDS, MESSAGE, {"note": 'two\nlines, "quoted"', "x": 1.234}, critical=2),
        Item((), Message(MESSAGE.bindings), {"note": None, "x": -1e-20}),
    ),
    ("note", "x"),
)
SUFFIXES = [".tsv", ".csv", ".txt", ".xlsx", ".TSV.gz", ".csv.gz", ".xlsx.gz", ".gz"]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    ("corpus", "numeric"),
    [
        (AWKWARD, ["x"]),
        (Corpus(tuple(Item((word,)) for word in WORDS)), []),
        (Corpus((Item(("sentence",)), Item(("message",)))), []),
        (Corpus((Item((), MESSAGE),)), []),
        (Corpus((Item((), None, {"a": 0.9, "b": -1.0}),), ("a", "b")), ["a", "b"]),
    ],
    ids=["awkward", "words", "header-like", "messages", "patterns"],
)
def test_what_is_written_reads_back(tmp_path, suffix, corpus, numeric):
    path = tmp_path / f"Lab 1 é{suffix}"
    write_rows(*corpus_rows(corpus), path)
    assert read(path.name, path.read_bytes(), numeric, case="keep") == corpus
    assert list(tmp_path.iterdir()) == [path]


def test_a_stream_gets_tsv():
    stream = io.StringIO()
    write_rows(
        "abcdefg", [[np.float32(0.1), np.int64(3), np.True_, np.nan, pd.NA, None, np.float64(2)]], stream
    )
    assert stream.getvalue() == "a\tb\tc\td\te\tf\tg\n0.1\t3\ttrue\t\t\t\t2\n"


def test_sentences_alone_are_plain_text(tmp_path):
    write_rows(["sentence"], [['"owls" hoot .']], tmp_path / "s.txt")
    assert (tmp_path / "s.txt").read_bytes() == b'"owls" hoot .\n'


def test_an_unknown_suffix(tmp_path):
    with pytest.raises(Mistake, match=r"end its name in \.tsv"):
        write_rows(["a"], [], tmp_path / "s.json")


def test_a_workbook_keeps_text_and_numbers_apart(tmp_path):
    row = ["=cmd", "007", "NA", "#N/A", 7, 0.1 + 0.2, True, np.float64(0.5), float("inf"), float("nan")]
    write_workbook({"results": (list("abcdefghij"), [row])}, tmp_path / "r.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "r.xlsx")["results"][2]
    assert [cell.value for cell in cells] == [*row[:8], "inf", None]
    assert "".join(cell.data_type for cell in cells) == "ssssnnbnsn"


def test_long_tables_go_on_in_further_sheets_with_legal_names(tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "SHEET_ROWS", 3)
    sheets = {"a/b": (["n"], ([n] for n in range(5))), "A:B": (["n"], [[8], [9]]), "x" * 40: (["n"], [])}
    write_workbook(sheets, tmp_path / "r.xlsx")
    assert {
        sheet.title: [n for (n,) in sheet.values] for sheet in openpyxl.load_workbook(tmp_path / "r.xlsx")
    } == {
        "a_b": ["n", 0, 1],
        "a_b (2)": ["n", 2, 3],
        "a_b (3)": ["n", 4],
        "A_B (4)": ["n", 8, 9],
        "x" * 31: ["n"],
    }


@pytest.mark.parametrize("text", ["a\x01", "a" * 40_000], ids=["control", "long"])
def test_text_that_no_workbook_holds(tmp_path, text):
    with pytest.raises(Mistake, match="a workbook cannot hold"):
        write_rows(["a"], [[text]], tmp_path / "r.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old.tsv").write_bytes(b"old")
    return tmp_path / "old.tsv"


def test_a_file_is_replaced_only_at_the_end(old):
    with replacing(old) as partial:
        partial.write_bytes(b"new")
        assert (old.read_bytes(), partial.suffix) == (b"old", ".tsv")
    assert old.read_bytes() == b"new"


def test_an_interruption_leaves_the_old_file_whole(old):
    with pytest.raises(KeyboardInterrupt), replacing(old) as partial:
        partial.write_bytes(b"ne")
        raise KeyboardInterrupt
    assert [path.read_bytes() for path in old.parent.iterdir()] == [b"old"]


def test_a_full_disk_leaves_the_old_file_whole(old, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(RunFailure, match="the disk is full"):
        write_rows(["a"], [[1]], old)
    assert [path.read_bytes() for path in old.parent.iterdir()] == [b"old"]


def test_a_path_that_cannot_be_a_file(tmp_path):
    with pytest.raises(Mistake, match="there is no folder"):
        write_rows(["a"], [], tmp_path / "absent" / "s.tsv")
    with pytest.raises(Mistake, match="it is a folder"), replacing(tmp_path):
        pass


def test_a_workbook_tells_equal_values_of_different_types_apart(tmp_path):
    row = [1, True, "1", None, " a<b> & \r\n", "-ing", 10**15, 1e-20, *range(30)]
    write_workbook({"a": (["x"], [row]), "b": (["y"], [["=1"]])}, tmp_path / "r.xlsx")
    book = openpyxl.load_workbook(tmp_path / "r.xlsx")
    cells = book["a"][2]
    assert [cell.value for cell in cells] == [*row[:6], str(10**15), *row[7:]]
    assert "".join(cell.data_type for cell in cells[:3]) == "nbs"
    assert [cell.value for cell in (*cells, *book["b"][2]) if cell.quotePrefix] == ["-ing", "=1"]
    assert [sheet.freeze_panes for sheet in book] == ["A2", "A2"]


@pytest.mark.parametrize(
    "row", [["a", "b c"], ["a\tb", ""], ['"', "a"], ["a\nb"], ["a\rb"], [""], ["", ""], []]
)
def test_quotation_marks_stand_where_csv_puts_them(row):
    ours, theirs = io.StringIO(), io.StringIO()
    write_rows(["h"], [row], ours)
    csv.writer(theirs, delimiter="\t", lineterminator="\n").writerows([["h"], row])
    assert ours.getvalue() == theirs.getvalue()
