"""Letter case in forms and codes, and vectors that must differ."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import connlang
from connlang.base.seeds import Seed
from connlang.model.data.codes import RandomCode, Seeds
from connlang.model.data.codings import Material, readable_fillers
from connlang.model.data.forms import FormReader
from tests.understanding.support import load, network, refusal

LETTERS = 'marks("s", "h", "i", "p")'
SAMPA = 'marks("s", "S", "I", "p")'


def reader(rows, sounds=SAMPA, letters=LETTERS, size=12):
    return f"""
corpus words = table(columns=["spelling", "sound"], rows={rows!r})
code letters = {letters}
code sounds  = {sounds}
layer input  = form("spelling", [letters, letters, letters])
layer output = logistic({size})
link input -> output
target output = form("sound", [sounds, sounds, sounds])
train (on=words, epochs=40, rate=1)
test t = respond(words, at=end)
"""


def codes_of(text):
    return load(text)._study.simulation("base").vocabulary.codes


@pytest.mark.parametrize(
    ("sounds", "size"),
    [(SAMPA, 12), ("features([s=[], S=[], I=[], p=[]], own=true)", 12), ('random(6, blank=["S"])', 18)],
)
def test_a_capital_is_another_symbol(sounds, size):
    rows = [["s | i | p", "s I p"], ["s h | i | p", "S I p"]]
    table = network(reader(rows, sounds, size=size)).train().test("t")
    assert list(table.response) == list(table.target) == ["s I p", "S I p"]


@pytest.mark.parametrize(
    ("sounds", "sound", "lacking"),
    [
        ('marks("s", "I", "p")', "S I p", "S"),
        ('marks("S", "I", "p")', "s I p", "s"),
        ('marks("s", "i", "p")', "S i p", "S"),
        ("features([s=[a], I=[b], p=[c]])", "S+p I p", "S+p"),
    ],
)
def test_a_symbol_in_another_case_is_not_scored_as_the_listed_one(sounds, sound, lacking):
    said = refusal(reader([["s | i | p", sound]], sounds, size=9))
    assert f"no vector for the symbol `{lacking}`" in said and "letter case matters" in said


def test_a_whole_column_may_be_in_the_other_case():
    rows = [["S H | I | P", "sh ih p"], ["H | I | P", "hh ih p"], ["P | I | P", "p ih p"]]
    net = network(reader(rows, 'marks("SH", "HH", "IH", "P")'))
    assert list(net.train().test("t").response) == ["SH IH P", "HH IH P", "P IH P"]
    assert_array_equal(*(net.trace(each).activations["input"] for each in ("S | I | P", "s | i | p")))


@pytest.mark.parametrize("spelling", ["S i p", "p i S", "S I P"])
def test_a_capital_in_an_input_is_not_heard_as_the_small_letter(spelling):
    said = refusal(reader([["s i p", "s I p"], [spelling, "S I p"]]))
    assert "no vector for the symbol `S`" in said and "letter case matters" in said


def results(folder, text, *measures):
    text += "subjects (count=1)\n" + "".join(
        f"result r{n} = mean({each})\n" for n, each in enumerate(measures)
    )
    return list(load(text).train(out=folder / "run", jobs=1, backend="numpy").results.value)


@pytest.mark.parametrize(("sounds", "size"), [(SAMPA, 12), ("random(6)", 18)])
def test_a_condition_on_a_form_tells_a_capital_from_its_small_letter(tmp_path, sounds, size):
    # The spelling is the same, so the network answers with the commoner sound.
    text = reader([["s i p", "s I p"]] * 3 + [["s i p", "S I p"]], sounds, size=size).replace("=1)", "=0.1)")
    measures = ["t.correct", "t.response == sound", "t.target == response", '"s I p" == t.sound']
    measures += ['t.response.1 in ["S", "p"]', 't.spelling == "S I P"']
    assert results(tmp_path, text, *measures) == [0.75, 0.75, 0.75, 0.75, 0, 1]


def test_a_condition_ignores_case_where_the_code_does(tmp_path):
    text = reader([["s i p", "sh ih p"]], 'marks("SH", "HH", "IH", "P")')
    assert results(tmp_path, text, "t.response == sound") == [1]


@pytest.mark.parametrize(
    "code", ["features([the=[det], a=[det], owl=[noun]])", 'features([owl=[noun]], blank=["a", "the"])']
)
def test_a_predicted_vector_is_right_for_each_word_that_has_it(code):
    net = network(f"""
corpus c = sentences("the owl", "a owl")
code k = {code}
layer input  = previous_word()
layer output = logistic(k)
link input -> output
target output = next_word(code=k)
train (on=c, epochs=20, rate=1)
test t = predict(c)
""")
    table = net.train().test("t")
    assert list(table.predicted) == ["the", "owl", "a", "owl"] and table.correct.all()


def test_a_code_saved_by_1_1_ignores_case():
    code = codes_of(reader([["s | i | p", "s I p"]], 'marks("s", "I", "p")', size=9))["sounds"]
    code.apart = None
    assert FormReader([code], ["S"]).forms("S I", None) == [(("s", "I"),)]


def listener(code, concepts=("DOG",), tested=("DOG",)):
    def corpus(names):
        return f'table(columns=["sentence", "message"], rows={[["w", f"AGENT={each}"] for each in names]!r})'

    return f"""
corpus heard = {corpus(concepts)}
corpus new   = {corpus(tested)}
code meanings = {code}
layer input  = this_word()
layer output = logistic(meanings)
link input -> output
target output = slots([AGENT], code=meanings)
train (on=heard, updates=0)
"""


@pytest.mark.parametrize("blank", ["THE", "the"])
@pytest.mark.parametrize("code", ["random(12", "features([the=[a], dog=[b]]", 'vectors("v.txt"'])
def test_blank_concepts(here, code, blank):
    (here / "v.txt").write_text("the 1 0\ndog 0 1\n", encoding="utf-8")
    net = network(listener(f'{code}, blank=["{blank}"])', ["THE", "DOG"]))
    assert not net.trace("w", "AGENT=THE").targets["output"].any()
    assert net.trace("w", "AGENT=DOG").targets["output"].any()


def test_words_that_a_code_of_both_cases_would_merge():
    text = 'corpus c = sentences("{} s I", case=keep)\ncode k = marks("s", "I", "the")\n'
    text += "layer a = this_word(code=k)"
    assert "no vector for the word `S`" in refusal(text.format("S"))
    the, capital = network(text.format("the The")).trace("the The").activations["a"]
    assert_array_equal(the, capital)


NAMES = [f"C{number}" for number in range(15)]
SYMBOLS = [name.lower() for name in NAMES]


@pytest.mark.parametrize("share", [0.001, 0.5, 0.999])
def test_a_random_code_can_be_filled_to_the_last_vector(share):
    code = codes_of(listener(f"random(4, share={share})", NAMES[:10], NAMES[5:]))["meanings"]
    vectors = code.vectors(SYMBOLS, Seeds())
    assert sorted(vectors @ [1, 2, 4, 8]) == list(range(1, 16))
    with pytest.raises(connlang.Mistake, match="has room for 15 vectors, but is needed for 16"):
        code.vectors(["late"], Seeds())


@pytest.mark.parametrize("code", ["random(3)", "random(20, share=0)", "random(20, share=1)"])
def test_a_random_code_that_is_too_small(code):
    assert "has room for" in refusal(listener(code, NAMES[:8], NAMES[:1]))


def test_only_vectors_that_clash_are_drawn_again():
    code = codes_of(listener("random(20, share=0.1)", NAMES, NAMES))["meanings"]
    changed = 0
    for subject in range(10):
        seeds = Seeds(own=Seed(subject))
        old, new = (
            each.vectors(code.apart, seeds) for each in (RandomCode("meanings", code.options, None), code)
        )
        for row, vector in enumerate(old):
            clashes = not vector.any() or (new[:row] == vector).all(1).any()
            assert clashes == (vector != new[row]).any()
            changed += clashes
    assert changed


def test_a_test_changes_no_trained_vector():
    plain, tested = (
        codes_of(listener("random(4)", NAMES[7:], others))["meanings"] for others in (NAMES[7:], NAMES)
    )
    assert_array_equal(plain.vectors(SYMBOLS[7:], Seeds()), tested.vectors(SYMBOLS[7:], Seeds()))


def test_symbols_from_outside_the_model_avoid_its_vectors_and_each_other():
    code = codes_of(listener("random(2)", ["A", "B"], ["A"]))["meanings"]
    assert sorted(code.vectors(["a", "b", "c"], Seeds()) @ [1, 2]) == [1, 2, 3]
    with pytest.raises(connlang.Mistake, match="one vector for the new symbols `c` and `d`"):
        code.vectors(["c", "d"], Seeds())


def test_given_vectors_stand_and_others_avoid_them():
    code = codes_of(listener("random(2)", ["A", "B"], ["A"]))["meanings"]
    given = {"b": np.array([1.0, 0]), "gone": np.array([1.0, 1])}
    assert_array_equal(code.vectors(["a", "b"], Seeds(given={"meanings": given})), [[0, 1], [1, 0]])
    shared = RandomCode("meanings", replace(code.options, shared=True), None)
    assert_array_equal(shared.vectors(["b"], Seeds(given={"meanings": given})), [[1, 0]])


def test_each_slot_of_a_grammars_form_needs_room_for_its_own_symbols_only(here):
    grammar = (
        'end none\nclass letter = x1..x7\nmessage verb = (A=@letter)\nlanguage past { Sentence -> A "d" }\n'
    )
    (here / "g.lang").write_text(grammar, encoding="utf-8")
    text = 'corpus c = generate("g", language=past, items=all)\ncode stem = random(3)\ncode end = random(1)\n'
    codes = codes_of(text + 'layer a = form("past", [stem, end])')
    assert (len(codes["stem"].apart), codes["end"].apart) == (7, ("d",))


def test_a_response_needs_answers_with_different_vectors():
    twins = "features([z=[a], s=[a], I=[b], p=[c]])"
    assert list(network(reader([["s | i | p", "s I p"]], twins, size=9)).train().test("t").correct) == [True]
    net = network(reader([["s | i | p", "s I p"], ["h | i | p", "z I p"]], twins, size=9))
    with pytest.raises(connlang.Mistake, match="cannot tell `s` from `z` by the code `sounds`"):
        net.test("t")


def test_fillers_that_a_cosine_cannot_pick_out(here):
    (here / "v.txt").write_text("dog 1 0\nhound 3 0\ncat 0 1\nthe 0 0\n", encoding="utf-8")
    vocabulary = load(listener('vectors("v.txt")'))._study.simulation("base").vocabulary
    rest = (
        ["DOG", "HOUND", "CAT", "THE"],
        vocabulary.codes["meanings"],
        Material((), vocabulary, Seeds(), None),
    )
    assert readable_fillers(["CAT", "THE"], *rest) == {"CAT"}
    with pytest.raises(connlang.Mistake, match="cannot tell `DOG` from `HOUND`"):
        readable_fillers(["HOUND"], *rest)


def test_comprehend_judges_no_blank_filler_and_refuses_twins():
    test = "test t = comprehend(heard)"
    table = network(listener('random(4, blank=["THE"])', ["THE", "DOG"]) + test).test("t")
    assert list(table.understood.isna()) == [True, False]
    net = network(listener("features([dog=[a], cat=[a]])", ["CAT", "DOG"]) + test)
    with pytest.raises(connlang.Mistake, match="cannot tell `CAT` from `DOG`"):
        net.test("t")
