"""Fits agree with lme4 2.0.6, with `lm` and with the whole covariance matrix, in any units and order."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from connlang.regression import elimination, variances
from connlang.regression.design import Design, Grouping
from connlang.regression.deviance import Deviance
from connlang.regression.fit import fit
from connlang.regression.problem import problem_of
from tests.regression.lme4_answers import ANSWERS
from tests.regression.support import CASES, density_of, design_of

MIXED = [name for name, case in CASES.items() if case.random]


def deviance_of(design):
    problem = problem_of(design)
    return Deviance(problem, elimination.products_of(problem))


@pytest.mark.parametrize("name", CASES)
def test_a_fit_is_that_of_r(name):
    found, known = fit(design_of(name)), json.loads(ANSWERS.read_text(encoding="utf-8"))[name]
    assert found.terms == ("intercept", "a", "b")
    assert found.loglik == approx(known["loglik"][0], abs=1e-5)
    assert found.estimates == approx(known["estimates"], abs=1e-5)
    assert found.errors == approx(known["errors"], rel=1e-4)
    spreads = [each for grouping in [*CASES[name].random, "residual"] for each in known[grouping]]
    assert [spread for *_, spread in found.spreads] == approx(spreads, abs=1e-4)
    assert (found.is_singular, found.has_converged) == (bool(known["singular"][0]), True)


@pytest.mark.parametrize("name", MIXED)
def test_the_likelihood_is_that_of_the_reported_spreads_and_correlations(name):
    found = fit(design := design_of(name))
    assert found.loglik == approx(density_of(design, found), abs=1e-7)


@pytest.mark.parametrize("name", MIXED)
def test_the_gradient_is_the_slope_of_the_deviance(name):
    deviance = deviance_of(design_of(name))
    count = len(deviance.place_of([np.eye(block.width) for block in deviance.blocks]))
    place, step = np.random.default_rng(0).normal(size=(2, count)) * [[5], [1e-4]]
    rise = deviance.at(place + step).value - deviance.at(place - step).value
    assert rise / 2 == approx(deviance.at(place).gradient @ step, rel=1e-5)


@pytest.mark.parametrize("name", ["types", "slopes on two", "nested slopes"])
@pytest.mark.parametrize("share", [0, 2])
def test_dense_and_sparse_products_give_one_fit(name, share, monkeypatch):
    usual = fit(design_of(name))
    monkeypatch.setattr(elimination, "_DENSE", share)
    monkeypatch.setattr(elimination, "_NUMBERS", 500)
    assert fit(design_of(name)).errors == approx(usual.errors, rel=1e-6)


def test_a_search_leaves_a_variance_of_zero_that_is_not_the_best(monkeypatch):
    usual = fit(design_of("slope"))
    monkeypatch.setattr(variances, "_starts", lambda p, _: [[np.zeros((b.width,) * 2) for b in p.blocks]])
    assert fit(design_of("slope")).loglik == approx(usual.loglik, abs=1e-6)


def test_a_search_that_stops_short_says_so(monkeypatch):
    monkeypatch.setattr(variances, "_descent", lambda deviance, start: deviance.at(start))
    assert not fit(design_of("slope")).has_converged


def test_groupings_that_are_nested_stay_out_of_the_dense_matrix():
    design = design_of("types")
    problem = problem_of(design._replace(groupings=design.groupings[:3]))
    assert [design.groupings[block.place].name for block in problem.blocks[problem.nested :]] == ["reader"]


def test_the_random_effects_are_named_in_the_order_given():
    found = fit(design_of("slopes on two"))
    names = [("reader", "intercept"), ("reader", "a"), ("word", "intercept"), ("word", "c"), ("residual", "")]
    assert [each[:2] for each in found.spreads] == names
    assert [each[:3] for each in found.correlations] == [
        ("reader", "intercept", "a"),
        ("word", "intercept", "c"),
    ]


@pytest.mark.parametrize("name", ["least squares", "types", "correlation of one", "nested slopes"])
def test_the_order_of_rows_and_the_numbering_of_levels_change_nothing(name):
    random, usual = np.random.default_rng(0), fit(design_of(name))
    codes = dict.fromkeys(["reader", "word", "type"], lambda levels: random.permutation(99)[levels] * 10**15)
    design = design_of(name, sentence=lambda keys: keys * 7 + 2**62, **codes)
    found = fit(design.take(random.permutation(len(design.outcome))))
    assert found.sentences.tolist() == (usual.sentences * 7 + 2**62).tolist()
    for field in "estimates", "errors", "shifts", "logliks":
        assert getattr(found, field) == approx(getattr(usual, field), abs=1e-7)


@pytest.mark.parametrize(("unit", "offset"), [(1e-6, 0), (1e6, 0), (1, 1e8), (1e-150, 0), (1e150, 0)])
@pytest.mark.parametrize("name", ["least squares", "slope"])
def test_units_and_offsets_change_only_the_units_of_a_fit(name, unit, offset):
    usual, design = (
        fit(design_of(name)),
        design_of(name, a=lambda a: a * unit + offset, y=lambda y: 80 * y + 300),
    )
    found, units = fit(design), np.array([80 / unit, 80])
    assert found.estimates[1:] / units == approx(usual.estimates[1:], rel=1e-6)
    assert found.errors[1:] / units == approx(usual.errors[1:], rel=1e-6)
    assert found.shifts[:, 1:] / units == approx(usual.shifts[:, 1:], abs=1e-7)
    assert found.loglik + len(design.outcome) * np.log(80) == approx(usual.loglik, abs=1e-5)
    assert not found.is_singular


@pytest.mark.parametrize("name", ["least squares", "crossed"])
def test_a_fit_needs_no_predictor(name):
    found = fit(design_of(name)._replace(predictors={}))
    assert (found.terms, found.shifts.shape) == (("intercept",), (12, 1))


def test_a_level_may_have_a_single_row():
    assert fit(design_of("crossed", reader=lambda levels: np.append(99, levels[1:]))).has_converged


def test_effects_may_be_a_thousand_times_the_residuals():
    design = design_of("crossed")
    effects = np.random.default_rng(0).normal(0, 1000, 48)[design.groupings[1].levels]
    found = fit(design._replace(outcome=design.outcome + effects))
    assert found.has_converged
    assert found.spreads[-1][2] == approx(fit(design).spreads[-1][2], rel=0.01)


@pytest.mark.parametrize(
    ("slopes", "logliks", "estimates", "errors"),
    [
        (None, [-21567.0958, -21443.7114], [0.0084472, 0.0032318], None),
        ([], [-18620.9226, -18587.1569], [0.0083276, 0.0029104], [0.0011661, 0.0008484]),
        (["gpt2"], [-18533.8543, -18512.3388], [0.0081595, 0.0029087], [0.0014666, 0.0008480]),
    ],
)
def test_fits_to_reading_times_are_those_of_lme4(shared, slopes, logliks, estimates, errors):
    rows = pd.read_csv(shared / "text" / "ucl-eye.tsv.gz", sep="\t", keep_default_na=False, na_values=[""])
    words = rows.drop_duplicates("word_id").sort_values("position").set_index("word_id")
    lags = words.groupby("sentence_number").gpt2.shift()
    rows = rows.assign(lag=rows.word_id.map(lags), length=rows.word.str.len()).dropna()
    columns, groupings = {name: rows[name].to_numpy() for name in rows}, []
    if slopes is not None:
        groupings.append(Grouping("reader", columns["reader"], {name: columns[name] for name in slopes}))
        groupings.append(Grouping("word_id", columns["word_id"], {}))
    given, outcome = ["log_freq", "length", "position"], np.log(columns["first_pass"])
    baseline, full = (
        fit(Design(outcome, {name: columns[name] for name in names}, groupings, columns["sentence_number"]))
        for names in (given, [*given, "gpt2", "lag"])
    )
    assert [baseline.loglik, full.loglik] == approx(logliks, abs=1e-3)
    assert full.estimates[-2:] == approx(estimates, abs=1e-7)
    assert errors is None or full.errors[-2:] == approx(errors, abs=1e-7)
    assert full.has_converged and not full.is_singular
