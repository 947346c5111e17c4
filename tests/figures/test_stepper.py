"""What the stepper offers and says, read from its data with no browser."""

from typing import NamedTuple

import pytest

import connlang
from connlang.figures.report.stepper.stepper import StepperExtent, stepper
from connlang.figures.selection import FigureOptions, Selection
from tests.figures import kinds
from tests.figures.conftest import trained
from tests.support import SPEAKER, SRN, slow
from tests.understanding import support as understanding
from tests.wired.support import NAMING


class Shown(NamedTuple):
    """One item in one network."""

    round: dict
    network: dict
    trace: dict
    parts: list

    def said(self, name):
        return self.parts[self.trace[name]]

    def phrases(self, kind, step=0):
        (steps,) = (self.parts[n]["steps"] for n in self.trace["lines"] if self.parts[n]["kind"] == kind)
        return steps[min(step, len(steps) - 1)]

    def row(self, name):
        return next(self.parts[n] for n in self.trace["rows"] if self.parts[n]["name"] == name)


def stepped(text, extent=None, **options):
    """Returns the run, and all that its stepper shows."""
    run = trained(connlang.loads(text), backend="numpy")
    data = stepper(Selection(run._saved, FigureOptions(**options)), StepperExtent(**extent or {}))
    return run, [
        Shown(round, network, data["parts"][number], data["parts"])
        for network, numbers in zip(data["networks"], data["traces"], strict=True)
        for round, number in zip(data["rounds"], numbers, strict=True)
    ]


def rows_of(run, each):
    rows = run.tests[each.round["test"].split()[1]]
    return rows[(rows["subject"] == each.network["subject"]) & (rows["update"] == each.network["update"])]


def first_rows(run, each):
    return rows_of(run, each).query("item == 1")


POINTS = """
corpus points = table(columns=["a", "yes", "no", "size", "sign"], rows=[
  [1, 1, 0, 5, 1], [-1, 0, 1, 9, -1], [2, 0, 1, 4, -1]])
layer input = columns("a")
link input -> output
train (on=points, epochs=8, rate=0.1)
test t = predict(points)
"""


@pytest.mark.parametrize(
    ("kind", "columns", "rule"),
    [
        ("tanh(1)", '"yes"', "side of 0"),
        ("linear(1)", '"size"', "side of 6.5."),
        ("step(1)", '"sign"', "side of 0."),
        ("logistic(2)", '"yes", "no"', "side of 0.5."),
        ("softmax(2)", '"yes", "no"', "The right answer is"),
    ],
)
def test_outputs_are_judged_as_the_test_judges_them(kind, columns, rule):
    run, shown = stepped(f"{POINTS}layer output = {kind}\ntarget output = columns({columns})")
    verdicts = set()
    for each in shown:
        rows = rows_of(run, each).query(f"a == {each.round['title']}")
        *judged, last = each.phrases("outputs")
        assert [phrase.is_right for phrase in judged] == list(rows["correct"])[: len(judged)]
        assert rule in last.text
        verdicts |= {phrase.is_right for phrase in judged}
    assert verdicts == {False, True}


def test_every_condition_of_every_test_is_offered():
    rows = [[n, n % 2, "abc"[n // 20], 1000 * (n == 17)] for n in range(60)]
    text = f"""corpus points = table(columns=["a", "out", "group", "count"], rows={rows})
corpus many = table(columns=["a", "out", "count"], rows={[[n, 0, n * n] for n in range(60)]})
layer input  = columns("a")
layer output = logistic(1)
link input -> output
target output = columns("out")
test grouped = predict(points)
test again   = predict(points)
test counted = predict(many)
result rare = mean(counted.loss, count > 3400 and correct)
""".replace("'", '"')
    _, shown = stepped(text)
    offered = {(each.round["test"], each.round["condition"]) for each in shown}
    groups = ["group: a, count: 0", "group: a, count: 1000", "group: b, count: 0", "group: c, count: 0"]
    assert offered == {
        *((f"test {test}", group) for test in ("grouped", "again") for group in groups),
        *(("test counted", condition) for condition in ("", "count > 3400")),
    }
    _, fewer = stepped(text, {"items": 2})
    assert fewer[0].said("notes") == ["The menu leaves out 2 conditions of this test."]


@pytest.mark.slow
def test_training_is_told_for_each_subject_as_the_tables_tell_it():
    text = (
        SPEAKER.replace("count=1", "count=3")
        + """param updates = 2
corpus common = generate("animals", language=japanese, items=12, shared=true)
train (on=few, updates=2)
test t = produce(common)
"""
    )
    run, shown = stepped(text, {"items": 12})
    told = set()
    for each in shown:
        row = rows_of(run, each).query(f"sentence == '{each.round['title']}'").iloc[0]
        said = each.said("trained")
        assert ("has this sentence" in said) == row["seen_sentence"]
        assert ("has this message" in said or "and this message" in said) == row["seen_message"]
        assert ("not begun" in said) == (each.network["update"] == 0)
        told.add(said)
    assert len(told) > 2


def test_a_growing_corpus_has_not_reached_its_later_items():
    text = """corpus points = table(columns=["a", "out"], rows=[[1, 1], [2, 0], [3, 1]])
corpus others = table(columns=["a", "out"], rows=[[1.0, 0], [4, 0]])
layer input  = columns("a")
layer output = logistic(1)
link input -> output
target output = columns("out")
train (on=points, epochs=3, first=2)
test t = predict(points)
test u = predict(others)
"""
    _, shown = stepped(text)
    assert [each.said("trained").removeprefix("This subject's training ") for each in shown[-5:]] == [
        *["has this item."] * 2,
        "has this item, but its growing corpus has not reached it yet.",
        "has this input, but with another target.",
        "does not have this item.",
    ]


def test_a_lesion_is_that_of_the_tests_first_repeat():
    text = (
        SRN
        + """train (on=heard, updates=30, rate=rate)
test hurt  = predict(heard, lesion=[silence(hidden, share=0.5), cut(hidden -> output, share=0.3)])
test turns = predict(heard, lesion=silence(hidden, each=unit))
"""
    )
    run, (hurt, turns) = stepped(text, {"items": 1, "checkpoints": 1})
    assert hurt.row("hidden")["values"][0].count(0) == 3
    for step, row in enumerate(first_rows(run, hurt).itertuples()):
        assert hurt.phrases("word", step)[0].text.endswith(f"“{row.word}” ({row.probability:.2f}).")
    assert "has the test's lesion, silence(hidden) and cut(hidden->output)" in hurt.said("notes")[0]
    assert turns.said("notes")[0].startswith("Not applied here") and "in turn" in turns.said("notes")[0]


@pytest.mark.slow
def test_what_is_not_applied_is_named():
    text = (
        SPEAKER
        + """param updates = 2
test plain  = produce(few)
test guided = produce(few, events=[AGENT=0.5], after=prime(few, rate=0.1))
test deaf   = predict(few, message=false, rate=0.1, against=none)
"""
    )
    _, (plain, guided, deaf) = stepped(text, {"items": 1, "checkpoints": 1})
    assert "Not applied" not in " ".join(plain.said("notes"))
    assert "may differ: its prime; its events, AGENT=0.5." in " ".join(guided.said("notes"))
    assert all(part in " ".join(deaf.said("notes")) for part in ("not given the message", "its learning"))
    assert plain.trace["said"] and not deaf.trace["said"]


def test_a_variant_with_other_items_offers_its_own():
    text = """corpus heard = sentences("owls hoot .")
layer input  = previous_word()
layer output = softmax(@words)
link input -> output
target output = next_word()
train (on=heard, updates=1)
test t = predict(heard)
variant same  { layer output = logistic(@words) }
variant other { corpus heard = sentences("crows caw .") }
"""
    _, shown = stepped(text, {"checkpoints": 1})
    assert [(each.round["test"], each.round["title"]) for each in shown[:2]] == [
        ("test t", "owls hoot ."),
        ("test t of other", "crows caw ."),
    ]
    assert ["refusal" in each.trace for each in shown] == [False, True, False, True, True, False]


@pytest.mark.parametrize("own", [{}, slow({"sentence": ("cat",)})])
def test_a_noisy_trial_is_the_tests_first(own):
    test = """test t = respond(pictures, layer=[onset, vowel, coda], per=cycle,
                               record=[cat=activation(words, "cat")])"""
    run, (*typed, shown) = stepped(NAMING + test, **own)
    words, rows = shown.row("words"), rows_of(run, shown)
    levels = [each[words["labels"].index("cat")] / 1000 for each in words["values"]]
    assert levels == pytest.approx(list(rows["cat"]), abs=0.00051)
    assert [shown.phrases("response", n)[0].text for n in range(16)] == [
        f"Answers “{r}”" for r in rows["response"]
    ]
    assert "noisy" in shown.said("notes")[0]
    assert [len(each.said("steps")) for each in typed] == [16] * len(own)


@pytest.mark.slow
def test_a_typed_form_has_an_answer_but_no_verdict():
    run, shown = stepped(kinds.FORMS, {"checkpoints": 1}, sentence=("h | i | n t",))
    typed = [each for each in shown if each.round["test"] == "your own"]
    assert [each.phrases("response", 3)[0].is_right for each in typed] == [None, None]
    assert typed[0].phrases("response")[0].text == f"Answers “{run.network().ask('h | i | n t')}”"
    assert [slot["name"] for slot in typed[0].row("spelling")["slots"]] == [
        "letter 1",
        "letter 2",
        "letter 3",
    ]


def test_labels_are_those_of_the_table():
    run, shown = stepped(
        understanding.LABELS + "train (on=heard, updates=3)\ntest t = predict(heard)", {"items": 1}
    )
    for each in shown:
        for step, row in enumerate(first_rows(run, each).itertuples()):
            told = each.phrases("label", step)[0]
            assert told.text.startswith(f"Label: {row.predicted} (")
            assert told.is_right == (row.correct if isinstance(row.label, str) else None)


def test_a_predicted_vector_is_read_as_the_table_reads_it():
    run, shown = stepped(
        understanding.VECTORS + "train (on=heard, updates=3)\ntest t = predict(heard)", {"items": 1}
    )
    for each in shown:
        rows = first_rows(run, each)
        told = [each.phrases("word", step)[0].text for step in range(len(rows))]
        assert told == list(map("Expects “{}”. Next comes “{}”.".format, rows["predicted"], rows["word"]))


def test_a_sequence_of_patterns_goes_tick_by_tick(here):
    (here / "moves.csv").write_text("item,a,out\n1,1,0\n1,0,1\n1,1,1\n2,0,0\n")
    run, shown = stepped("""corpus moves = read("moves.csv", format=ticks)
layer input  = columns("a")
layer output = logistic(1)
link input -> output
target output = columns("out")
train (on=moves, epochs=2)
test t = predict(moves)
""")
    first, rows = shown[-2], first_rows(run, shown[-2])
    assert first.trace["step"] == "Tick" and first.said("steps") == ["1", "2", "3"]
    assert [first.phrases("outputs", step)[0].is_right for step in range(3)] == list(rows["correct"])
    assert first.said("trained") == "This subject's training has this item."


@pytest.mark.slow
def test_a_message_with_no_sentence_gets_the_networks_own():
    text = """param updates = 100
corpus meant = table(columns=["message"], rows=[["ACTION=EATS AGENT=CAT PATIENT=CAKE"]])
test t = produce(meant, limit=25)
"""
    run, (shown,) = stepped(SPEAKER + text, {"checkpoints": 1})
    assert " ".join(shown.said("steps")) == first_rows(run, shown)["produced"].item()


def test_a_network_whose_numbers_overflow_gives_no_answer():
    text = POINTS.replace("train (on=points, epochs=8, rate=0.1)", "defaults (init=uniform(1))")
    text += 'layer output = linear(1)\ntarget output = columns("size")'
    _, (typed, *_) = stepped(text, sentence=("1e300",))
    assert "has no answer" in typed.phrases("diverged")[0].text
    assert typed.row("output")["values"] == [[None]]
