"""Every subject's items are checked, and each kind of warning comes once."""

import pytest

import connlang

GRAMMAR = """
class noun = owl fox cat
message m = (AGENT=@noun, PATIENT=@noun)
Sentence -> AGENT (omit=[PATIENT])
"""
MODEL = """
corpus heard = generate("own.lang", items=1)
corpus novel = generate("own.lang", items=1, disjoint_from=heard)
layer input  = previous_word()
layer output = softmax(@words)
link input -> output
target output = next_word()
train (on=heard, updates=1)
test t = predict(novel, per=sentence, at=end)
"""


def test_an_overlap_is_told_once_whichever_subjects_have_it(here):
    (here / "own.lang").write_text(GRAMMAR, encoding="utf-8")
    with pytest.warns(connlang.ConnlangWarning) as told:
        rows = connlang.loads(MODEL).train(12, seed=2, backend="numpy", jobs=1).tests["t"]
    first, *others = rows.subject[rows.seen_sentence]
    assert first > 1 and others
    (warning,) = (str(each.message) for each in told if "overlaps" in str(each.message))
    assert f"subject {first} of base; it holds for {1 + len(others)} networks" in warning


def test_a_target_out_of_range_is_refused_whichever_subject_draws_it(here):
    (here / "own.lang").write_text(GRAMMAR, encoding="utf-8")
    model = """
        corpus heard = generate("own.lang", items=1)
        code v = vectors("v.txt")
        layer input   = this_word()
        layer meaning = logistic(v)
        link input -> meaning
        target meaning = slots([AGENT], code=v)
        train (on=heard, updates=1)
        """
    passed_the_checker = 0
    for odd in "owl", "fox", "cat":
        rows = "".join(f"{word} {2 if word == odd else 1} 0\n" for word in ("owl", "fox", "cat"))
        (here / "v.txt").write_text(rows, encoding="utf-8")
        with pytest.raises(connlang.Mistake, match="has the value 2"):
            checked = connlang.loads(model)
            passed_the_checker += 1
            checked.train(12, backend="numpy", jobs=1)
    assert passed_the_checker == 2
