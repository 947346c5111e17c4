"""Targets that their layer cannot reach."""

import pytest

import connlang
from connlang.model.data.coded_symbols import refuse_folded_forms
from connlang.model.network.target_range import check_target_ranges
from tests.understanding.support import load

NUMBERS = 'corpus c = table(columns=["x", "a", "b"], rows=[[1, 0, 1], [-2, {}]])\nlayer input = columns("x")'
MESSAGE = """corpus c = table(columns=["sentence", "message", "event"],
  rows=[["dog", "AGENT=DOG:{}", "PAST={}"]])
code v = vectors("v.txt")
code bits = random(2)
layer input = this_word()
layer past = event()
layer question = probe(code=bits)"""
WORDS = 'corpus c = sentences("dog cat")\ncode v = vectors("v.txt")\nlayer input = previous_word()'
FORMS = 'corpus c = table(columns=["f"], rows=[["dog cat"]])\ncode v = vectors("v.txt")\n'
FORMS += 'code m = marks("dog", "cat")\nlayer input = form("f", [m, m])'
TICKS = 'corpus c = read("t.csv", format=ticks, item="trial")\nlayer input = columns("x")'
LENS = 'corpus c = read("n.ex")\nlayer input = columns("in0")'


def inner(kind):
    return f"{WORDS}\nlayer inner = {kind}(2)\nlink input -> inner\nlayer sum = history(inner)\n" + (
        "layer mean = history(inner, keep=0.5, take=0.5)\nlayer square = product(inner, inner)"
    )


def check(start, layer, target):
    text = f"{start}\nlayer out = {layer}\nlink input -> out\ntarget out = {target}\ntrain (on=c, updates=1)"
    if "answer" in target:
        text += "\nlink question -> out"
    simulation = load(text)._study.simulation("base")
    corpus = simulation.corpora["c"]
    refuse_folded_forms(corpus, simulation.network.graph.needs.code_uses, simulation.vocabulary.codes)
    check_target_ranges(
        simulation.network, "c", lambda: simulation.encoder.encode(corpus.sample(1, 1).items), True
    )


@pytest.fixture(autouse=True)
def _files(here):
    (here / "v.txt").write_text("dog -0.5 1\ncat 0 0.5\n. 0 0\nunused 9 9\n", encoding="utf-8")
    (here / "t.csv").write_text("trial,x,a\n1,0,\n1,1,-1\n", encoding="utf-8")
    (here / "n.ex").write_text("I: 1 T: -1;\nI: 0 T: 1;\n", encoding="utf-8")


@pytest.mark.parametrize(
    ("start", "layer", "target", "message"),
    [
        (
            NUMBERS.format("-1, 1"),
            "logistic(2)",
            'columns("a", "b")',
            "-1, but a logistic layer gives only 0 to 1",
        ),
        (NUMBERS.format("-1, 1"), "logistic(2)", 'columns("a", "b", loss=squared)', "make `out` a `tanh`"),
        (NUMBERS.format("-1, 1"), "relu(2)", 'columns("a", "b")', "only 0 or more"),
        (NUMBERS.format("3, 1"), "tanh(2)", 'columns("a", "b")', "make `out` a `linear`"),
        (NUMBERS.format("3, 1"), "gru(2)", 'columns("a", "b")', "only -1 to 1"),
        (NUMBERS.format("-1, 1"), "step(2)", 'columns("a", "b")', "value 0, but a step layer"),
        (NUMBERS.format("0.2, 0.3"), "softmax(2)", 'columns("a", "b")', "sums to 0.5"),
        (NUMBERS.format("0, 1"), "logistic(1)", "copy(input, delay=0)", "value -2"),
        (TICKS, "logistic(1)", 'columns("a")', "value -1"),
        (LENS, "logistic(1)", 'columns("out0")', "value -1"),
        (MESSAGE.format(1, 1), "logistic(2)", "slots([AGENT], code=v)", "in the corpus `c`, .* -0.5"),
        (MESSAGE.format(2, 1), "logistic(1)", "slots([AGENT])", "value 2"),
        (MESSAGE.format(2, 1), "logistic(3)", "answer(question)", "value 2"),
        (MESSAGE.format(1, 3), "logistic(1)", "copy(past)", "value 3"),
        (WORDS, "logistic(@words)", "next_word(off=-1)", "set `on` and `off`"),
        (WORDS, "softmax(@words)", "next_word(on=0.9)", "sums to 0.9"),
        (WORDS, "logistic(v)", "next_word(code=v)", "value -0.5"),
        (FORMS, "relu(4)", 'form("f", [v, v])', "value -0.5"),
        (FORMS, "softmax(4)", 'form("f", [m, m])', "sums to 2"),
        (inner("tanh"), "logistic(2)", "copy(inner)", "can be -1"),
        (inner("relu"), "logistic(2)", "copy(inner)", "has no bound"),
        (inner("logistic"), "softmax(2)", "copy(inner)", "need not sum to 1"),
        (inner("logistic"), "logistic(2)", "copy(sum)", "has no bound"),
    ],
    ids=lambda each: "" if "\n" in each else each,
)
def test_refused(start, layer, target, message):
    with pytest.raises(connlang.Mistake, match=message):
        check(start, layer, target)


@pytest.mark.parametrize(
    ("start", "layer", "target"),
    [
        (NUMBERS.format("-9, 9"), "linear(2)", 'columns("a", "b")'),
        (NUMBERS.format("1.1, 0"), "logistic(2)", 'columns("a", "b", target_radius=0.1)'),
        (NUMBERS.format("0.33, 0.66"), "softmax(2)", 'columns("a", "b")'),
        (NUMBERS.format("1, 1"), "softmax(2)", 'columns("a", "b")'),
        (NUMBERS.format("0, 0"), "softmax(2)", 'columns("a", "b")'),
        (TICKS, "step(1)", 'columns("a")'),
        (WORDS, "tanh(v)", "next_word(code=v)"),
        (inner("tanh"), "logistic(2)", "copy(inner, loss=squared)"),
        (inner("softmax"), "softmax(2)", "copy(inner)"),
        (inner("logistic"), "logistic(2)", "copy(mean)"),
        (inner("logistic"), "logistic(2)", "copy(square)"),
    ],
    ids=lambda each: "" if "\n" in each else each,
)
def test_accepted(start, layer, target):
    assert check(start, layer, target) is None


def test_a_grammar_may_not_lower_the_symbols_of_a_form(here):
    grammar = 'end none\nclass sound = p\nmessage m = (A=@sound)\nlanguage word { Sentence -> "S" A }\n'
    start = 'corpus c = generate("g", language=word, items=all)\ncode k = marks("s", "S", "p")\n'
    arguments = start + 'layer input = form("word", [k, k])', "logistic(6)", 'form("word", [k, k])'
    (here / "g.lang").write_text("grammar (case=keep)\n" + grammar, encoding="utf-8")
    check(*arguments)
    (here / "g.lang").write_text(grammar, encoding="utf-8")
    with pytest.raises(connlang.Mistake, match="turns `S` into `s`"):
        check(*arguments)


def test_the_checker_refuses_such_a_model():
    text = NUMBERS.format("-1, 1") + '\nlayer out = logistic(1)\nlink input -> out\ntarget out = columns("a")'
    with pytest.raises(connlang.Mistake, match="has the value -1"):
        load(text + "\ntrain (on=c, updates=1)")
