"""The reference pages work some rules through in tables. Those tables say what connlang does."""

import re
from pathlib import Path

import pytest

import connlang

DOCS = Path(__file__).parents[1] / "docs"


def text_of(page):
    return (DOCS / page).read_text(encoding="utf-8")


def table(page, header):
    """The cells of the table whose first line begins so, without the header or the marks of code."""
    lines = re.search(rf"^\| {re.escape(header)}.*\n(\|.*\n)+", text_of(page), re.MULTILINE)[0].splitlines()
    return [[cell.strip(" `") for cell in line.strip("|").split("|")] for line in lines[2:]]


def model_file(page, name):
    return re.search(rf"^```conn {name}\n(.*?)^```", text_of(page), re.MULTILINE | re.DOTALL)[1]


@pytest.mark.slow
def test_the_updates_of_each_way_to_train():
    rows = table("conn-training.md", "`train (on=heard, ...)`")
    variants = [f"variant v{k} {{ train (on=heard, {row[0]}) }}" for k, row in enumerate(rows)]
    model = connlang.loads(model_file("conn-training.md", "five.conn") + "\n".join(variants))
    run = model.train(backend="numpy", jobs=1)
    last = run.summary.groupby("variant", observed=True)["update"].max()
    assert [last[f"v{k}"] for k in range(len(rows))] == [int(row[1]) for row in rows]


def test_balanced_draws_are_crossed(here):
    (here / "small.conn").write_text(model_file("conn.md", "small.conn"), encoding="utf-8")
    text = model_file("conn.md", "groups.conn").replace("updates=length", "updates=floor(length / 100)")
    subjects = connlang.loads(text).train(backend="numpy", jobs=1).summary.groupby("subject").first()
    rows = table("conn.md", "Subject")
    assert [[name, *map(str, subjects[name])] for name, *_ in rows] == rows


def test_how_outputs_are_scored():
    english = connlang.load_grammar("animals").language("english")
    rows = table("conn-tests.md", "The network says")
    scores = [english.score("ACTION=CHASES AGENT=DOG PATIENT=CAT", row[0]) for row in rows]
    shown = {True: "yes", False: "no", None: "empty"}
    found = [(each.meaning, each.grammatical, each.structure, each.begun_structure) for each in scores]
    assert [[shown.get(cell, cell) for cell in cells] for cells in found] == [row[2:] for row in rows]
