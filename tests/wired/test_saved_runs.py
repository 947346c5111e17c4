"""A hand-wired network's run opens again, answers, and is drawn."""

import json
import re

import numpy as np
import pytest

import connlang
from connlang.figures.diagram.diagram import arrows_of
from tests.support import command
from tests.wired.support import HEARING, NAMING, READING

MODELS = {
    "reading": READING + "test t = respond(lexicon, record=[time=time_to(activation(words, word), 0.3)])",
    "hearing": HEARING + 'test t = respond(lexicon, omit="-", answer="word")',
    "naming": NAMING + 'test t = respond(pictures, layer=[onset, vowel, coda], class="class", repeats=20)',
}


def saved(here, name):
    (here / "m.conn").write_text(MODELS[name], encoding="utf-8")
    connlang.load(here / "m.conn").train(out=here / "run", backend="numpy", jobs=1)
    return connlang.open_run(here / "run")


@pytest.mark.parametrize("name", MODELS)
def test_a_run_gives_its_rows_again(here, name):
    run = saved(here, name)
    again = run.network().test("t")
    assert list(again.response) == list(run.tests["t"].response)
    assert command("rerun", here / "run").status == 0


@pytest.mark.parametrize(
    ("name", "question", "answer"),
    [("reading", "wor[k d:3]", "word"), ("hearing", "Si", "she"), ("naming", "dog", r"\w+ \w+ \w+ \(\w+\)")],
)
def test_ask_reads_the_answer_as_the_models_test_does(here, name, question, answer):
    saved(here, name)
    assert re.fullmatch(answer, command("ask", here / "run", question).out.strip())


def test_a_users_own_items_can_be_scored(here):
    run = saved(here, "reading")
    (here / "mine.csv").write_text("word,unit\nfork,work\nweak,weak\n", encoding="utf-8")
    rows = run.score(here / "mine.csv", record="a=activation(words, unit)")
    assert list(rows.response) == ["fork", "weak"]
    assert rows.a[0] < 0.2 < rows.a[1]


def test_the_figures_show_the_traces_numbers(here):
    run = saved(here, "hearing")
    words = run.network().trace("sit").frame("words")
    lines = run.plot("timecourse", sentence="sit").numbers
    np.testing.assert_allclose(lines[lines.series == "seat"].value, words.filter(like=".seat").max(axis=1))
    bars = run.plot("slices", sentence="sit", cycle=[30, 45]).numbers
    assert {(row.series, row.x) for row in bars.itertuples()} >= {("seat", 4), ("-", 2)}
    for row in bars.itertuples():
        assert row.value == words.loc[int(row.panel.split()[1]), f"{row.x}.{row.series}"]
    with pytest.raises(connlang.Mistake, match="from 1 to 45"):
        run.plot("slices", cycle=46)


def test_a_small_weight_is_not_drawn_as_zero(here):
    model = READING.replace("match=0.07, mismatch=-0.15", "match=0.005, mismatch=-0.0002")
    run = connlang.loads(model + "test t = respond(lexicon)").train(out=here / "run", backend="numpy", jobs=1)
    shown = {text.get_text() for text in run.plot("weights", layer="letters").axes[0].texts}
    assert {"0.005", "−2e−04", "0.30"} <= shown


def test_the_diagram_tells_excitation_from_inhibition():
    graph = connlang.loads(READING).network(backend="numpy")._subject.simulation.network.graph
    kinds = {arrow[:2]: arrow.kind for arrow in arrows_of(graph)}
    assert (kinds["words", "letters"], kinds["words", "words"]) == ("excites", "inhibits")
    assert kinds["letters", "words"] == "excites what matches, inhibits the rest"


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_the_report_steps_through_the_cycles(here, name):
    run = saved(here, name)
    page = run.report().read_text(encoding="utf-8")
    data = json.loads(re.search(r'id="trace" type="application/json">(.*?)</script>', page, re.DOTALL)[1])
    trace = data["parts"][data["traces"][0][0]]
    (words,) = (row for row in map(data["parts"].__getitem__, trace["rows"]) if row["name"] == "words")
    labels = [".".join(reversed(label.split(" at "))) for label in words["labels"]]
    expected = run.network().trace(data["rounds"][0]["title"]).frame("words")[labels]
    assert trace["step"] == "Cycle"
    assert ("noisy" in " ".join(data["parts"][trace["notes"]])) == (name == "naming")
    if name != "naming":  # whose trial has the noise of its test
        np.testing.assert_allclose(np.array(words["values"]) / 1000, expected, atol=0.00051)
    assert "plot RUN timecourse" in page and ("plot RUN slices" in page) == (name == "hearing")
    assert "plot RUN learning" not in page and "plot RUN weight_change" not in page
