"""`throughout` counts each sentence once."""

import connlang
from tests.support import SRN


def test_a_sentence_counts_only_if_every_chosen_word_is_right():
    text = (
        SRN
        + """
train (on=heard, updates=100, rate=rate)
test next = predict(heard, repeats=2)
result late  = throughout(next.probability > 0.1, position > 2)
result words = mean(next.probability > 0.1, position > 2)
result none  = throughout(next.correct, position > 50)
"""
    )
    run = connlang.loads(text).train(jobs=1)
    rows = run.tests["next"].query("update == 100")
    rows = rows.assign(presentation=(rows.position == 1).cumsum()).query("position > 2")
    expected = (rows.probability > 0.1).groupby(rows.presentation).all()
    late, words, none = run.results.itertuples()
    assert len(expected) == 60
    assert 0 < late.value == expected.mean() < words.value
    assert none.subjects == 0
