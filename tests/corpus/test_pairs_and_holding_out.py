"""The names of minimal pairs, and what is held out together."""

import json

import pytest

from tests.corpus.support import read, refusal, sentences, workbook


def files(good, bad):
    yield "a.jsonl", json.dumps({bad: "Owls hoots.", "ID": 7, good: "Owls hoot."})
    yield "a.csv", f"My pairs\n\n{bad},ID,{good}\nOwls hoots.,7,Owls hoot.\n"
    yield "a.txt", f"{bad}\tID\t{good}\nOwls hoots.\t7\tOwls hoot.\n"
    yield "a.xlsx", workbook(pairs=[[bad, "ID", good], ["Owls hoots.", 7, "Owls hoot."]])


@pytest.mark.parametrize(
    ("good", "bad", "pair"),
    [
        ("sentence_good", "sentence_bad", None),
        ("Good_Sentence", "Bad_Sentence", None),
        ("sen", "wrong_sen", None),
        ("sentence", "Foil", ("sentence", "foil")),
    ],
)
def test_pairs_are_read_under_other_names(good, bad, pair):
    for name, content in files(good, bad):
        corpus = read(name, content, pair=pair)
        assert sentences(corpus) == ["owls hoot .", "owls hoots ."]
        assert [item.columns["acceptable"] for item in corpus.items] == [True, False]
        assert corpus.columns == ("item", "id", "acceptable")


def test_names_that_are_unknown_or_in_doubt_are_refused():
    line = json.dumps({"right": "a", "wrong": "b"})
    assert 'pair=["...", "..."]' in refusal("a.jsonl", line)
    assert "no `rihgt`" in refusal("a.jsonl", line, pair=("rihgt", "wrong"))
    assert "two different names" in refusal("a.jsonl", line, pair=("right",))
    assert "cannot tell" in refusal("a.csv", "sen,wrong_sen,good_sentence,bad_sentence\na,b,c,d")


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.txt", "".join(f"W{n % 10} .\nw{n % 10}.\n" for n in range(30)), ()),
        ("a.csv", "item,sentence\n" + "".join(f"{n},w{n % 10}\n" for n in range(60)), ()),
        ("a.csv", "item,sentence\n" + "".join(f",w{n % 10}\n" for n in range(60)), ()),
        ("a.csv", "sen,wrong_sen\n" + "".join(f"good{n % 10},bad{n}\n" for n in range(30)), ()),
        ("a.csv", "message\n" + "".join(f"AGENT=A{n % 10}\n" for n in range(60)), ()),
        ("a.csv", "name,X\n" + "".join(f"n{n},{n % 10}\n" for n in range(60)), ("X",)),
    ],
    ids=["lines", "numbered", "unnumbered", "pairs", "messages", "patterns"],
)
def test_copies_are_held_out_together(name, text, expected):
    corpus = read(name, text, expected, hold_out=0.3)
    kept, held = (
        {(item.words, item.message, item.columns.get("x")) for item in part}
        for part in (corpus.items, corpus.held_out)
    )
    assert kept.isdisjoint(held) and len(corpus.held_out) == 18
