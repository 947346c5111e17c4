"""Codes, forms, and the files of vectors that people have."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from connlang.corpus.formats.vectors import read_vectors
from tests.corpus.support import file, workbook
from tests.understanding.support import FORMS, LABELS, QUESTIONS, SETTLING, SLOTS, load, network, refusal

ROWS = {"the": [0.5, -1, 2], "NA": [0, 0.25, 1e-3]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", "the 0.5 -1 2\nNA 0 0.25 1e-3\n"),
        ("word2vec.txt", "2 3\nthe 0.5 -1 2 \nNA 0 0.25 1e-3 \n"),
        ("a.tsv", "\ufeffword\ta\tb\tc\r\nthe\t0.5\t-1\t2\r\n\r\nNA\t0\t0.25\t0.001\r\n"),
        ("pandas.csv", ",0,1,2\nthe,0.5,-1,2\nNA,0,0.25,0.001\n"),
        ("r.csv", '"word","V1","V2","V3"\n"the",0.5,-1,2\n"NA",0,0.25,0.001\n'),
        ("spaced.csv", "word, a, b, c\nthe, 0.5, -1, 2\nNA, 0, 0.25, 0.001\n"),
        ("german.csv", "Wort;a;b;c\nthe;0,5;-1;2\nNA;0;0,25;0,001\n;;;\n"),
        ("a.xlsx", workbook(codes=[["word", "a", "b", "c"], *([key, *row] for key, row in ROWS.items())])),
    ],
    ids=lambda each: each if isinstance(each, str) and "\n" not in each else "",
)
def test_files_of_vectors(name, content):
    table = read_vectors(file(name, content))
    assert {symbol: list(table.vector(symbol)) for symbol in table.lines} == ROWS


def test_punctuation_is_a_word_in_glove():
    assert list(read_vectors(file("g.txt", 'the 1 2\n" 3 4\n; 5 6\n, 7 8\n')).lines) == ["the", '"', ";", ","]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("b 1 2 3\na 1 2\nc 1 2 3\n", "v.txt:2:1: error: `a` has 2 numbers, where 3"),
        ("c 1 2 3\nb 1 2 3\na 1 2\n", "v.txt:3:1: error: `a` has 2 numbers, where 3"),
        ("a 1 2\nb 1 2 3\nc 1 2 3\nA 1 2 3\n", "v.txt:1:1: error: `a` has 2 numbers, where 3"),
        ("word;x;y\na;2.000;56\n", "`2.000` in column `x` could be 2 or 2000"),
        ("word\tx\ty\na\t2,000\t56\n", "`2,000` in column `x` could be 2 or 2000"),
        (b"2 2\na \0\0\x80?\0\0\0\xc0\nb \0\0\0?\0\0\0@\n", "is a binary word2vec file"),
        (b"2 2\na 0.5 1\n\xe9 1 2\n", "name its encoding"),
        ("3 2\na 1 2\nb 1 2\n", "promises 3 vectors"),
        ("a 1 2\na 3 4\n", "already has a vector, on line 1"),
        ("My vectors,,\nword,x,y\na,1,2\n", "v.txt:1:1: error: this line is neither a header nor a vector"),
        ("word,x,y\nb,1,2\n,3,4\n", "no vector for the word `a`"),
    ],
)
def test_faulty_files_of_vectors(here, content, message):
    (here / "v.txt").write_bytes(file("v.txt", content).data)
    assert message in refusal(
        'corpus c = sentences("a")\ncode v = vectors("v.txt")\nlayer i = this_word(code=v)'
    )


@pytest.mark.parametrize(
    "odd",
    [
        "however, 7 8",
        "; 7 8",
        '" 7 8',
        ". . . 7 8",
        "a b@c.org 7 8",
        "\u200b 7 8",
        "a\u200e 7 8",
        "b 7 8",
        "c 7",
    ],
)
@pytest.mark.parametrize("place", [0, 1, 3])
def test_an_odd_entry_spoils_no_other(odd, place):
    lines = ["a 0.5 2", "b 3 4", "d 5 6"]
    lines.insert(place, odd)
    for header in ("", "4 2\n"):
        table = read_vectors(file("v.txt", header + "\n".join(lines)))
        assert (list(table.vector("a")), list(table.vector("d"))) == ([0.5, 2], [5, 6])


@pytest.mark.parametrize(
    ("content", "numbers"),
    [
        ("w;x;y\na;2.000;1\nb;0,5;1.234,5\n", [2000, 1]),
        ("w;x;y\na;2.125;1\nb;0.5;1\n", [2.125, 1]),
        ("w;x;y\na;1.234,5;1,125\n", [1234.5, 1.125]),
        ("a 1,125 0,5\n", [1.125, 0.5]),
        ('"x"\t"y"\n"a"\t1.125\t2\n', [1.125, 2]),
    ],
)
def test_the_files_clear_numbers_settle_the_others(content, numbers):
    assert list(read_vectors(file("v.csv", content)).vector("a")) == numbers


def test_a_run_saved_by_1_1_keeps_its_reading_of_a_point():
    assert list(read_vectors(file("v.csv", "w;x;y\na;2.000;56\n")).vector("a", has_thousands=False)) == [
        2,
        56,
    ]


def test_a_role_has_the_largest_of_the_vectors_of_its_words():
    net = network(SLOTS + 'corpus more = sentences("big")\ntrain (on=heard, updates=0)')
    owl, sees, fox, big = net.trace("owl sees fox big").activations["input"]
    target = net.trace("owl", "ACTION=SEES AGENT=OWL PATIENT=FOX,BIG:0.5").targets["output"][0]
    assert_array_equal(target, np.concatenate([owl, sees, np.maximum(fox, 0.5 * big)]))
    assert not net.trace("owl", "ACTION=SEES AGENT=OWL").targets["output"][0, 10:].any()
    assert not net.trace("owl").losses["output"].any()


@pytest.mark.parametrize("shared", [False, True])
def test_random_codes_are_each_subjects_own_unless_shared(shared):
    code = f'random(4000, share=0.2, blank=["."], shared={str(shared).lower()})'
    model = load(SLOTS.replace("random(5)", code).replace("logistic(15)", "logistic(12000)"))
    first, second = (
        model.network(subject=k, backend="numpy").trace("owl .").activations["input"] for k in (1, 2)
    )
    assert np.array_equal(first, second) == shared and not first[1].any()
    assert_allclose(first[0].mean(), 0.2, atol=0.02)


def test_a_forms_pattern_is_its_slots_end_to_end():
    net = network(FORMS)
    assert net.labels["input"] == ("1.s", "1.t", "2.a", "2.low", "2.e", "2.front")
    trace = net.trace("t | e, T | EH")
    assert_array_equal(trace.activations["input"], [[0, 1, 0, 0, 1, 1]])
    assert_array_equal(trace.targets["output"], [[0, 1, 0, 1, 0]])
    assert_array_equal(net.trace("s | a+e").activations["input"], [[1, 0, 1, 1, 1, 1]])


def test_a_grammars_languages_are_forms(here):
    grammar = "end none\nclass letter = x1..x3\nmessage verb = (A=@letter)\n"
    grammar += 'language stem { Sentence -> A }\nlanguage past { Sentence -> A "d" }\n'
    (here / "g.lang").write_text(grammar, encoding="utf-8")
    text = 'corpus c = generate("g", language=[stem, past], items=all)\ncode bits = random(8)\n'
    text += 'layer a = form("stem", bits)\nlayer b = logistic(16)\nlink a -> b\n'
    text += 'target b = form("past", [bits, bits])\n'
    table = network(text + "train (on=c, epochs=50, rate=1)\ntest t = respond(c)").train().test("t")
    assert sorted(zip(table.stem, table.response, strict=True)) == [(f"x{n}", f"x{n} d") for n in (1, 2, 3)]


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (
            SLOTS,
            "random(5)",
            "features([owl=[a], sees=[b, c, d, e]])",
            "no vector for the words `.`, `fox` and `hoots`",
        ),
        (SLOTS, "logistic(15)", "logistic(14)", "`output` has 14 units, but `slots(...)` has 15"),
        (SLOTS, "AGENT, ACTION", "AGNET, ACTION", "did you mean `AGENT`"),
        (SLOTS, "code=meanings)\nlayer", "code=meaning)\nlayer", "there is no code `meaning`"),
        (FORMS, '"t | e"', '"t | o"', "no vector for the symbol `o`"),
        (FORMS, '"t | e"', '"t s e"', "fills 3 slots, but the form has 2"),
        (FORMS, '"t | e"', '"t | a e"', "has 2 symbols, and needs one"),
        (FORMS, 'form("sound"', 'form("suond"', "no column `suond`"),
        (LABELS, "noun verb noun", "noun verb", "2 labels for 4 words"),
        (QUESTIONS, "copy(hidden)", "copy(decode)", "a value for each question"),
        (SETTLING, "step=0.25", "step=0.3", "not a whole number of steps"),
        (SETTLING, "settle (", "# (", "no time passes"),
        (
            SLOTS,
            "target output = slots(",
            "layer w = softmax(@words)\nlink hidden -> w\ntarget w = next_word()\n#",
            "very word",
        ),
    ],
    ids=lambda each: each[:30] if "\n" not in each else "",
)
def test_mistakes_are_located(text, old, new, message):
    said = refusal(text.replace(old, new) + "\ntrain (on=heard, updates=1)")
    assert message in said and said.startswith("model.conn:")
