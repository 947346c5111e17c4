"""`comprehend`, `respond`, labels and sequences, and the saved runs of such networks."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import connlang
from connlang.figures.diagram.pathways import depths
from tests.support import command
from tests.understanding.support import (
    FORMS,
    LABELS,
    QUESTIONS,
    SETTLING,
    SLOTS,
    VECTORS,
    load,
    network,
    refusal,
)

pytestmark = pytest.mark.filterwarnings("ignore::connlang.ConnlangWarning")

LEARN = "train (on=heard, epochs=150, batch=all, method=adam, rate=0.1)\n"


def wide(text):
    return (
        text.replace("random(5)", "random(12)")
        .replace("(15)", "(36)")
        .replace("(4)", "(12)")
        .replace("(3)", "(12)")
    )


@pytest.mark.parametrize("text", [SLOTS, QUESTIONS], ids=["slots", "questions"])
def test_comprehension_of_sentences_and_of_fragments(text):
    tests = 'corpus bits = sentences("owl sees")\ntest t = comprehend(heard)\ntest bare = comprehend(bits)'
    net = network(wide(text) + LEARN + tests)
    assert not net.test("t").understood.any()
    table, bare = net.train().test("t"), net.test("bare")
    last = table[table["last"]]
    assert list(last["heard.AGENT"]) == ["OWL", "FOX"] and last["heard.PATIENT"].iloc[0] == "FOX"
    assert last.understood.all() and list(last.roles_correct) == [1, 1]
    assert list(bare["heard.ACTION"]) == list(table["heard.ACTION"][:2])
    assert bare[["loss", "understood", "roles_correct"]].isna().all(axis=None)
    assert {"ACTION=SEES", "AGENT=OWL", "PATIENT=FOX"} == set(net.ask("owl sees fox .").split())


def test_change_is_the_distance_from_the_last_tick():
    net = network(SLOTS + "test t = comprehend(heard, record=[change(hidden), change(output, by=cosine)])")
    table, seen = net.test("t"), net.trace("owl sees fox .").activations
    assert list(table.position[table["change(hidden)"].isna()]) == [1, 1]
    assert_allclose(table["change(hidden)"][1:4], np.abs(np.diff(seen["hidden"], axis=0)).sum(1))
    units = seen["output"] / np.linalg.norm(seen["output"], axis=1, keepdims=True)
    assert_allclose(table["change(output)"][1:4], 1 - (units[1:] * units[:-1]).sum(1))


def test_a_trained_network_responds_from_one_layer():
    assert len(network(FORMS + "test t = respond(heard, layer=[output])").test("t")) == 3
    with pytest.raises(connlang.Mistake, match="only a hand-wired network responds from several"):
        network(FORMS + "test t = respond(heard, layer=[output, hidden])")


def test_a_response_is_read_back_by_slots():
    net = network(FORMS + "test t = respond(heard)\nresult r = mean(t.correct.2)")
    net.weights.update({"hidden->output": 0, "bias->output": [-1, 1, -3, -2, -1]})
    table = net.test("t")
    assert set(table.response) == {"T IY"} and list(table.correct) == [False, True, False]
    assert list(table.target) == ["S T | AE", "T EH / T IY", "| AE"]
    assert (list(table["correct.1"]), set(table["response.2"])) == ([False, True, False], {"IY"})


def test_a_layer_that_never_settles_has_no_reaction_time():
    with pytest.warns(connlang.ConnlangWarning, match="still moving"):
        assert network(SETTLING + "test t = respond(heard, settled=0.0001)").test("t").rt.isna().all()


def test_labels_and_word_vectors_are_predicted():
    table = network(LABELS + LEARN + "test t = predict(heard)").train().test("t")
    assert (
        list(table.label) == list(table.predicted) == ["noun", "verb", "noun", "end", "noun", "verb", "end"]
    )
    table = network(wide(VECTORS) + LEARN + "test t = predict(heard)").train().test("t")
    assert list(table.predicted[table.word == "sees"]) == ["sees"]


def test_a_grammars_innermost_tag_is_the_label(here):
    rules = 'Sentence -> subject:["the" "owl" genitive:"\'s" "egg"] verb:"fell" "off"\n'
    (here / "g.lang").write_text(
        f"grammar (labels=[subject, genitive, verb, none])\n{rules}", encoding="utf-8"
    )
    (item,) = connlang.generate("g", items=1)
    assert item.columns["labels"] == "subject subject genitive subject verb none end"


def test_sequences_from_a_lens_file(here):
    (here / "s.ex").write_text(";\n2\nI: 1 T: 0\nI: 0 T: 1;\n1\nI: 0 T: 0;\n", encoding="utf-8")
    text = 'corpus c = read("s.ex")\nlayer a = columns("in0")\nlayer b = logistic(1)\nlink a -> b\n'
    table = network(text + 'target b = columns("out0")\ntest t = predict(c)').test("t")
    assert table[["item", "position", "target"]].to_numpy().tolist() == [[1, 1, 0], [1, 2, 1], [2, 1, 0]]


def test_a_wrong_unit_is_named():
    said = refusal(
        SLOTS
        + "test t = predict(heard, record=[activation(hidden)])\nresult r = mean(t.activation(hidden, 9))"
    )
    assert "no unit `9`" in said and "record=" not in said.splitlines()[-1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "procedure", "question", "figure"),
    [
        (QUESTIONS, "comprehend", "owl sees", "meaning"),
        (SETTLING, "respond", "s | e", "timecourse"),
        (FORMS, "respond", "s | e", "activations"),
    ],
    ids=["questions", "settling", "forms"],
)
def test_a_saved_run_gives_its_rows_again_and_can_be_asked_and_drawn(here, text, procedure, question, figure):
    model = load(f"{text}train (on=heard, epochs=3)\ntest t = {procedure}(heard, at=end)")
    run = model.train(2, out="run", backend="numpy", jobs=1)
    saved, again = run.tests["t"].query("subject == 2"), connlang.open_run("run").network(2).test("t")
    assert_allclose(again.loss, saved.loss)
    assert command("ask", "run", question, "--subject", 2).out.strip() == run.network(2).ask(question)
    assert b"<svg" in run.plot(figure, sentence=question).encoded("svg")
    assert f" {figure}" in run.report().read_text(encoding="utf-8")


def test_the_diagram_of_a_settling_network_rises_from_its_input():
    graph = network(SETTLING)._subject.simulation.network.graph
    assert depths(graph) == {"input": 0, "hidden": 1, "output": 2}


def test_a_changed_code_cannot_extend_a_run(here):
    lines = "train (on=heard, epochs={})\ntest t = comprehend(heard)"
    options = {"backend": "numpy", "jobs": 1}
    load(SLOTS + lines.format(2)).train(out="run", **options)
    with pytest.raises(connlang.Mistake, match="the code `meanings` had `share="):
        load(SLOTS.replace("random(5)", "random(5, share=0.4)") + lines.format(2)).train(
            out="run", extend=True
        )
    longer = load(SLOTS + lines.format(4))
    extended = longer.train(out="run", extend=True).tests["t"]
    assert sorted(set(extended["update"])) == [0, 4, 8]  # the old end stays
    pd.testing.assert_frame_equal(
        extended[extended["update"] != 4].reset_index(drop=True), longer.train(**options).tests["t"]
    )
