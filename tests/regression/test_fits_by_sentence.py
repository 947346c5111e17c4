"""Each sentence's part in a fit, and its likelihood when it is held out, are what the slow ways give."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from connlang.regression import influence
from connlang.regression.fit import fit, held_out_logliks
from tests.regression.support import CASES, covariance_of, density_of, design_of, fixed_columns


def jackknife(design, found):
    """Returns the shifts by generalised least squares without each sentence, at the fit's variances."""
    x, covariance, shifts = fixed_columns(design), covariance_of(design, found), []
    for key in found.sentences:
        kept = design.sentences != key
        root = np.linalg.cholesky(covariance[np.ix_(kept, kept)])
        without = np.linalg.lstsq(
            np.linalg.solve(root, x[kept]), np.linalg.solve(root, design.outcome[kept])
        )[0]
        shifts.append(found.estimates - without)
    return np.array(shifts) * (1 - 1 / len(shifts))


def at_maximum_likelihood(design):
    """Returns the fit, with the residual SD that divides by n even in least squares."""
    found = fit(design)
    if design.groupings:
        return found
    spread = (design.outcome - fixed_columns(design) @ found.estimates).std()
    return replace(found, spreads=(("residual", "", spread),))


@pytest.mark.parametrize("name", ["least squares", "nested"])
def test_shifts_are_the_jackknife_where_no_effect_crosses_sentences(name, monkeypatch):
    monkeypatch.setattr(influence, "_NUMBERS", 50)
    found = fit(design := design_of(name))
    assert found.shifts == approx(jackknife(design, found), abs=1e-10)
    assert not found.crossing_errors.any()


@pytest.mark.parametrize("name", ["crossed", "slope", "nested slopes"])
def test_shifts_are_near_the_jackknife_where_readers_cross_sentences(name):
    found = fit(design := design_of(name))
    exact = jackknife(design, found)
    assert ((found.shifts - exact).std(axis=0) < 0.15 * exact.std(axis=0)).all()


def test_the_crossing_error_is_what_the_readers_slopes_add():
    found = fit(design_of("slope"))
    assert found.crossing_errors[1] == approx(found.spreads[1][2] / np.sqrt(12), rel=0.02)
    assert found.crossing_errors[2] < found.errors[2] / 10


@pytest.mark.parametrize("name", ["least squares", "crossed"])
def test_a_term_that_rests_on_one_sentence_has_no_shift_there(name):
    design = design_of(name)
    design = design._replace(predictors={"only": 1.0 * (design.sentences == 3), **design.predictors})
    found = fit(design)
    assert np.argwhere(np.isnan(found.shifts)).tolist() == [[3, 1]]
    assert found.shifts[:, 2:] == approx(
        jackknife(design, found)[:, 2:], abs=3e-3 if design.groupings else 1e-10
    )


@pytest.mark.parametrize("name", ["least squares", "crossed"])
def test_a_single_sentence_has_no_shifts(name):
    assert np.isnan(fit(design_of(name, sentence=np.zeros_like)).shifts).all()


@pytest.mark.parametrize("name", CASES)
def test_the_sentences_likelihoods_sum_to_the_whole(name):
    found = fit(design_of(name))
    assert found.logliks.sum() == approx(found.loglik, abs=1e-8)


@pytest.mark.parametrize("name", ["least squares", "nested"])
def test_independent_sentences_have_their_own_densities(name):
    found = at_maximum_likelihood(design := design_of(name))
    assert found.logliks == approx([density_of(design.take(design.sentences == s), found) for s in range(12)])


@pytest.mark.parametrize("name", ["least squares", "nested", "types", "slope"])
@pytest.mark.slow
def test_a_fold_has_its_density_given_the_other_folds(name):
    design = design_of(name, sentence=lambda keys: keys**2)
    held, folds = held_out_logliks(design, 3), np.sqrt(design.sentences) % 3
    fits = []
    for fold in range(3):
        fits.append(found := at_maximum_likelihood(training := design.take(folds != fold)))
        assert held.logliks[fold::3].sum() == approx(density_of(design, found) - density_of(training, found))
    assert (held.is_singular, held.has_converged) == (any(each.is_singular for each in fits), True)


def test_an_independent_sentence_that_is_held_out_has_its_own_density():
    design = design_of("nested")
    found = fit(design.take(design.sentences % 2 == 1))
    densities = [density_of(design.take(design.sentences == key), found) for key in range(0, 12, 2)]
    assert held_out_logliks(design, 2).logliks[::2] == approx(densities)
