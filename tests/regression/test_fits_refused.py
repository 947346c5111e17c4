"""A design that cannot be fitted is refused with its cause."""

import numpy as np
import pytest

from connlang.regression.design import Design, Grouping, Unfittable
from connlang.regression.fit import fit, held_out_logliks

ROW = np.arange(60)
READER, WORD = np.divmod(ROW, 12)
SENTENCE = WORD // 3
A, B, C, Y = np.random.default_rng(0).normal(size=(4, 60))


def design(*groupings, y=Y, **predictors):
    return Design(y, predictors, groupings, SENTENCE)


def by(name, levels, **slopes):
    return Grouping(name, levels, slopes)


REFUSALS = {
    "the predictors are collinear: `b` is a multiple of `a`": design(a=A, c=C, b=A * 1e-9),
    "the predictors are collinear: `b` is a multiple of `a` plus a constant": design(a=A, b=1e10 - A),
    "the predictors are collinear: `d` is a weighted sum of `a` and `c`": design(
        a=A, b=B, c=C * 1e6, d=A - C
    ),
    "the predictor `a` is constant: it is 0.3 in every row": design(a=np.where(A > 0, 0.3, 0.1 + 0.2)),
    "the predictor `a` is not finite in every row": design(a=np.append(np.inf, A[1:])),
    "the outcome is constant: it is 0 in every row": design(y=0 * Y, a=A),
    "the fit is perfect: the outcome is a weighted sum of `a` and `b` plus a constant": design(
        y=A + B + 1, a=A, b=B, c=C
    ),
    "the fit is perfect: the outcome never varies within a level of `word`": design(
        by("word", WORD), y=Y[WORD]
    ),
    "the fit is perfect: the predictors and the random effects leave no residuals": design(
        by("word", WORD), by("reader", READER), y=Y[WORD] + B[READER] + A, a=A
    ),
    "too few rows: a fit of 3 coefficients needs at least 4, and has 3": design(a=A, b=B).take(ROW[:3]),
    "too few rows: a fit of 1 coefficient needs at least 2, and has 0": design().take(ROW[:0]),
    "the grouping `list` has only one level, and a random effect needs two or more": design(
        by("list", ROW * 0)
    ),
    "each level of `row` has only one row, so its effects cannot be told from the residuals": design(
        by("row", ROW)
    ),
    "with slopes of `a`, `pair` has 60 random effects for 60 rows, "
    "so they cannot be told from the residuals": (design(by("pair", ROW // 2, a=A))),
    "`word` and `token` group the rows in the same way, so their effects cannot be told apart": design(
        by("word", WORD), by("reader", READER), by("token", 99 - 3 * WORD)
    ),
    "`a`, which has a random slope by `word`, is constant: it is 1 in every row": design(
        by("word", WORD, a=np.ones(60))
    ),
    "`a` never varies within a level of `word`, so it can have no random slope there": design(
        by("word", WORD, a=A[WORD])
    ),
    "the random slopes by `reader` are collinear: `b` is a multiple of `a`": design(
        by("reader", READER, a=A, b=2 * A)
    ),
}


def refusal(function, *arguments):
    with pytest.raises(Unfittable) as caught:
        function(*arguments)
    return str(caught.value)


@pytest.mark.parametrize("message", REFUSALS)
def test_a_refusal_names_its_cause(message):
    assert refusal(fit, REFUSALS[message]) == message
    assert refusal(held_out_logliks, REFUSALS[message], 2).endswith(message)


def test_predictors_that_are_only_nearly_collinear_are_fitted():
    assert np.isfinite(fit(design(a=A, b=A + 1e-5 * B)).errors).all()


def test_folds_need_sentences():
    assert refusal(held_out_logliks, design(), 5) == "5 folds need as many sentences, and the rows have 4"
    assert refusal(held_out_logliks, design(), 1) == "cross-validation needs at least 2 folds, and has 1"


def test_a_fold_is_named_if_the_others_cannot_be_fitted():
    assert refusal(held_out_logliks, design(a=1.0 * (SENTENCE == 1)), 2) == (
        "without the sentences of fold 2 of 2, the predictor `a` is constant: it is 0 in every row"
    )
